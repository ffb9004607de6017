"""Enzyme-JAX's whole pipeline as a filter, told like our `fast-math` that values are finite."""

from __future__ import annotations

import importlib.util
import subprocess
import sys

IS_INSTALLED = importlib.util.find_spec("enzyme_ad") is not None


def optimised(text: str) -> str:
    """In a process of its own, since it brings its own LLVM. Empty if it fails."""
    command = [sys.executable, __file__]
    return subprocess.run(command, input=text, capture_output=True, text=True).stdout


if __name__ == "__main__":
    from enzyme_ad.jax import enzyme_call, full_optimization_pass_pipeline

    pipeline = full_optimization_pass_pipeline(no_nan=True, all_finite=True)
    _, output = enzyme_call.run_pass_pipeline([], sys.stdin.read(), pipeline)
    print(output.replace("func.func private @main(", "func.func public @main("))
