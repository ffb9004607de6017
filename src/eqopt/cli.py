"""The `eqopt` command: find the subcommand, and turn failures into one message."""

from __future__ import annotations

import contextvars
import gc
import importlib
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from eqopt.commands import RULES_SUBCOMMANDS, SUBCOMMANDS
from eqopt.egraph.terms.errors import EqoptError, UsageError


def main(argv: Sequence[str] | None = None) -> int:
    try:
        module, rest = _command(list(sys.argv[1:] if argv is None else argv))
        command = importlib.import_module(f"eqopt.commands.{module}")
        status: int = contextvars.copy_context().run(command.main, rest)  # it may install ops
        sys.stdout.flush()
    except EqoptError as error:
        print(error, file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except BrokenPipeError:
        return 0  # the reader has all that it wants, as `head` does
    except MemoryError:
        print("eqopt: error: out of memory", file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error.filename or 'eqopt'}: error: {error.strerror or error}", file=sys.stderr)
        return 1
    return status


def _command(argv: list[str]) -> tuple[str, list[str]]:
    if not argv or argv[0] not in SUBCOMMANDS:
        return "optimize", argv
    if argv[0] != "rules":
        return argv[0], argv[1:]
    if argv[1:] and argv[1] in RULES_SUBCOMMANDS:
        return f"rules_{argv[1]}", argv[2:]
    return "rules", argv[1:]


def run() -> NoReturn:
    """The console script."""
    # KeyboardInterrupt would wait for egglog or MLIR to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads takes 50 ms
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    if sys.argv[1:2] and sys.argv[1] in SUBCOMMANDS:
        sys.exit(main())
    # The main job is short and keeps all that it makes: collecting or freeing any is time lost.
    gc.disable()
    status = main()
    sys.stderr.flush()
    os._exit(status)
