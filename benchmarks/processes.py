"""The tools under comparison, each timed as a whole process."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = Sequence[str | Path]

_SCRIPTS = Path(sys.executable).parent
_IREE = importlib.util.find_spec("iree.compiler")
assert _IREE and _IREE.origin
_CLEAN_UP = ["--canonicalize", "--cse"]
# The pipeline that does best on most exported models: "A" in the corpus's baseline.
_TUNING = [
    "--tosa-layerwise-constant-fold=aggressive-reduce-constant",
    "--tosa-reduce-transposes",
    *_CLEAN_UP,
] * 3

EQOPT: Command = [sys.executable, "-m", "eqopt"]
NATIVE: Command = [Path(_IREE.origin).parent / "_mlir_libs" / "iree-opt", *_CLEAN_UP]
PIP_IREE_OPT: Command = [_SCRIPTS / "iree-opt", *_CLEAN_UP]
XDSL: Command = [_SCRIPTS / "xdsl-opt", "-p", "canonicalize,cse"]
TUNED: Command = [Path(os.environ.get("MLIR_BIN", "/usr/lib/llvm-22/bin")) / "mlir-opt", *_TUNING]


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def measure(command: Command, *, repeats: int = 1, timeout: float = 300) -> Usage | None:
    """The best wall-clock time of some runs, with its peak memory. None if the tool fails."""
    if shutil.which(command[0]) is None:
        return None
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        watchdog = threading.Timer(timeout, process.kill)
        watchdog.start()
        _, status, usage = os.wait4(process.pid, 0)
        watchdog.cancel()
        process.returncode = status
        if status:
            return None
        runs.append(Usage(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return min(runs)
