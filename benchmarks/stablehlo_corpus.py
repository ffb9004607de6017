"""Optimise exported StableHLO models, and compare with IREE's canonicalizer after inlining.

    python benchmarks/stablehlo_corpus.py [FOLDER] [--only TEXT] [--seconds S]

Exits with 1 unless fewer run-time ops are left in sum, `--check` finds that each output refines
its input, and XLA gives the same results, and not surely 3% slower.
XLA runs a dynamic extent as 16.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from iree.compiler.tools.binaries import find_tool
from time_pair import speed_ups

import eqopt
from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse
from eqopt.hlo.calls import inline_calls

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpus" / "stablehlo"
PEER = (
    "builtin.module(inline,symbol-dce,func.func(iree-stablehlo-canonicalize,cse,"
    "iree-stablehlo-canonicalize,canonicalize,cse))"
)
_NOISE = 0.97
_SOURCES = ("stablehlo.constant", "stablehlo.iota", "chlo.constant")
_CONTROL = ("stablehlo.while", "stablehlo.if", "stablehlo.case")


def run_time_ops(text: str) -> int:
    """Ops on constants alone do not count. A call counts as its callee, and a body once."""
    module, known = parse(text, "<model>"), set[Any]()
    inline_calls(module)

    def count(parent: Any) -> int:
        total = 0
        for region in parent.regions:
            for op in list(region.blocks[0].operations)[:-1]:
                computes = len(op.operands) and len(op.results) and op.name not in _CONTROL
                if op.name in _SOURCES or (computes and known.issuperset(op.operands)):
                    known.update(op.results)
                else:
                    total += 1 + (count(op) if op.name in _CONTROL else 0)
        return total

    return sum(map(count, module.body.operations))


def specialised(text: str) -> str:
    """For fixed sizes, as JAX does it when an exported function is called."""
    if "tensor<?" not in text:
        return text
    from jax._src.interpreters import mlir
    from jaxlib.mlir.dialects import stablehlo
    from jaxlib.mlir.passmanager import PassManager

    stablehlo.register_stablehlo_passes()
    with mlir.make_ir_context():
        module = mlir.ir.Module.parse(text)
        inputs = mlir.ir.SymbolTable(module.operation)["main"].type.inputs
        types = ",".join(map(str, inputs)).replace("?", "16")
        refine = f"builtin.module(stablehlo-refine-arguments{{types='{types}'}})"
        PassManager.parse(refine).run(module.operation)
        return str(mlir.refine_polymorphic_shapes(module))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--only", default="", help="the models with this in their names")
    parser.add_argument("--seconds", type=float, default=2, help="for timing each model")
    arguments = parser.parse_args(argv)
    print("| model | exported | IREE | eqopt | eqopt's seconds | `--check` | speed-up in XLA |")
    print("|---|--:|--:|--:|--:|---|--:|")
    totals, failed = [0, 0, 0], False
    for path in sorted(arguments.folder.glob(f"*{arguments.only}*.mlir".replace("**", "*"))):
        text, start = path.read_text(), time.process_time()
        result = eqopt.optimize(text)
        seconds = time.process_time() - start
        command = [find_tool("iree-opt"), f"--pass-pipeline={PEER}", path]
        peer = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        counts = [run_time_ops(program) for program in (text, peer, result.ir)]
        status = check_modules(parse(text, path.name), result.module).status
        rivals = {"eqopt": specialised(result.ir)}
        speed = speed_ups("xla", specialised(text), rivals, arguments.seconds)["eqopt"]
        cells = [path.name.partition(".")[0], *counts, f"{seconds:.1f}", status, speed]
        print("|", " | ".join(map(str, cells)), "|", flush=True)
        totals = [total + count for total, count in zip(totals, counts)]
        failed = failed or status != "refines" or isinstance(speed, str) or speed.high < _NOISE
    print("| sum |", " | ".join(map(str, totals)), "| | | |")
    return int(failed or totals[2] >= totals[1])


if __name__ == "__main__":
    sys.exit(main())
