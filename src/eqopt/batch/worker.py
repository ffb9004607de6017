"""The process that optimises, one file after another. It reads and writes only its two pipes."""

from __future__ import annotations

import copy
import gc
import hashlib
import os
import pickle
import signal
import sys
import threading
import time
import warnings
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import eqopt
from eqopt.batch.report import FileReport, failed
from eqopt.egraph.terms.errors import EqoptError

if TYPE_CHECKING:
    from eqopt.api import Job
    from eqopt.batch.recipe import Recipe


class Outcome(NamedTuple):
    report: FileReport
    output: bytes | None = None


def serve(supervisor: int) -> NoReturn:
    """Answer a recipe with the build or an error, and then each file with an Outcome."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # a user's rule may print
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a job scheduler's is for the supervisor
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
    threading.Thread(target=_end_with, args=(supervisor,), daemon=True).start()

    def reply(message: Any) -> None:
        sys.stdout.flush()
        pickle.dump(message, replies, pickle.HIGHEST_PROTOCOL)
        replies.flush()

    try:
        recipe: Recipe = pickle.load(requests)
        try:
            job = _prepare(recipe)
        except EqoptError as error:
            reply(error)
            requests.read()
        else:
            reply(_build())
            gc.freeze()  # what start-up made stays, and need not be searched for cycles
            while True:
                reply(_optimise(job, recipe, *pickle.load(requests)))
    except (EOFError, BrokenPipeError, pickle.UnpicklingError):
        pass  # the supervisor has gone
    os._exit(0)


def _end_with(supervisor: int) -> None:
    while os.getppid() == supervisor or os.name != "posix":
        time.sleep(0.5)
    os._exit(1)


def _prepare(recipe: Recipe) -> Job:
    os.environ["EQOPT_MLIR_PACKAGE"] = recipe.mlir_package
    from eqopt.api import Job
    from eqopt.frontend.text.reading import supplied_files

    supplied_files.update({os.path.normpath(path): data for path, data in recipe.files.items()})
    return Job(recipe.options)


def _build() -> str:
    """Names the code that does the work: eqopt's and its plug-ins' sources, and MLIR's version."""
    from eqopt import dialects, egraph, frontend, rules
    from eqopt.frontend.text.bytecode import mlir_version
    from eqopt.own.files import installed

    packages = (eqopt, dialects, egraph, frontend, rules)
    folders = [Path(package.__path__[0]).resolve() for package in packages]
    files = {file.resolve() for folder in folders for file in folder.rglob("*.py")}
    files |= {*folders[0].glob("profiles/*.toml")}
    files |= {Path(name) for each in installed() if (name := each.module.__file__)}
    sources = hashlib.sha256(b"".join(sorted(file.read_bytes() for file in files)))
    return f"eqopt {eqopt.__version__} ({sources.hexdigest()[:12]}) on {mlir_version()}"


def _optimise(job: Job, recipe: Recipe, name: str, data: bytes) -> Outcome:
    from eqopt.frontend.text.source import BYTECODE_MAGIC

    if recipe.in_place and data.startswith(BYTECODE_MAGIC):  # bytecode stays bytecode
        job = copy.copy(job)
        job.options = replace(job.options, emit_bytecode=True, split_input_file=False)
    try:
        result = job.run(data, name)
    except EqoptError as error:
        return Outcome(failed(name, "error", str(error)))
    except MemoryError:
        return Outcome(failed(name, "memory-limit", f"{name}: error: out of memory"))
    except BaseException as error:  # a panic in Rust is no Exception
        cause = f"{type(error).__name__}: {error}"
        return Outcome(failed(name, "crash", f"{name}: error: internal error: {cause}"))

    refuted = result.check == "counterexample"
    failure = "counterexample" if refuted else "error" if result.errors else None
    report = FileReport(
        input=name,
        status="failed" if failure else "optimised",
        failure=failure,
        cost_before=result.cost_before._asdict(),
        cost_after=result.cost_after._asdict(),
        stop_reason=result.stop_reason,
        rules_fired=dict(result.rules_fired),
        check=result.check,
        messages=(*result.notes, *result.errors),
    )
    if refuted or (failure and recipe.in_place):  # the output of a file with a bad chunk lacks it
        return Outcome(report)
    output = result.ir
    return Outcome(
        report, output.encode(errors="surrogateescape") if isinstance(output, str) else output
    )
