"""The tools under comparison, each timed as a whole process."""

from __future__ import annotations

import importlib.util
import os
import shutil
import subprocess
import sys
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
    """Of CPU time, with that of its children."""
    megabytes: float
    wall_seconds: float


# A child's peak memory starts from its parent's, so each tool gets a small parent of its own.
_LAUNCHER = """
import os, signal, sys, time
timeout, *command = sys.argv[1:]
quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
start = time.perf_counter()
child = os.posix_spawn(command[0], command, os.environ, file_actions=quiet)
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(int(timeout))
_, status, usage = os.wait4(child, 0)
print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, time.perf_counter() - start)
"""


def measure(command: Command, *, repeats: int = 1, timeout: int = 300) -> Usage | None:
    """The quickest of some runs. None if the tool fails."""
    if shutil.which(command[0]) is None:
        return None
    launcher = [sys.executable, "-I", "-S", "-c", _LAUNCHER, str(timeout), *command]
    runs = []
    for _ in range(repeats):
        status, *usage = map(float, subprocess.check_output(launcher).split())
        if status:
            return None
        runs.append(Usage(*usage))
    return min(runs)
