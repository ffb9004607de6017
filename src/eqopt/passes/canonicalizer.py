"""MLIR's own `--canonicalize --cse`, in a child process, because it can crash or never stop."""

from __future__ import annotations

import os
import signal
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend import bindings
from eqopt.frontend.text import parse, printing

_SECONDS = 60


def canonicalized(module: Any, *, top_down: bool = True) -> Any:
    """A new module; `module` stays as it is."""
    pipeline = f"builtin.module(canonicalize{{top-down={str(top_down).lower()}}}, cse)"
    manager = bindings.passmanager().PassManager.parse(pipeline, module.context)
    reading, writing = os.pipe()
    child = os.fork()
    if child == 0:
        status = 1
        try:
            os.close(reading)
            os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            for crash in (signal.SIGALRM, signal.SIGSEGV, signal.SIGABRT):
                signal.signal(crash, signal.SIG_DFL)
            signal.alarm(_SECONDS)
            manager.run(module.operation)
            with open(writing, "wb") as pipe:
                pipe.write(printing.bytecode(module))
            status = 0
        finally:
            os._exit(status)
    os.close(writing)
    with open(reading, "rb") as pipe:
        output = pipe.read()
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status:
        how = "failed" if status > 0 else f"died ({signal.strsignal(-status)})"
        raise EqoptError(f"MLIR's canonicalizer {how}")
    unregistered = module.context.allow_unregistered_dialects
    try:
        return parse.parse(output, "<canonicalized>", allow_unregistered=unregistered)
    except EqoptError:
        raise EqoptError("MLIR's canonicalizer gave invalid IR") from None
