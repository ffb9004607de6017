"""`optimize_batch`: hand the files out, and write what comes back."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eqopt.batch.journal import Journal, digest
from eqopt.batch.plan import Item, plan
from eqopt.batch.recipe import make_recipe
from eqopt.batch.report import FileReport, failed, json_lines
from eqopt.batch.supervisor import Crew
from eqopt.batch.worker import Outcome
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.files import require_writable, uninterrupted, write_output
from eqopt.frontend.text.reading import read_source
from eqopt.options import Options

if TYPE_CHECKING:
    from eqopt.batch.cluster import Cluster

Path = str | os.PathLike[str]

_LEAST_DEFAULT_TIME_LIMIT = 600.0


def optimize_batch(
    inputs: Path | Iterable[Path],
    output_dir: Path | None = None,
    options: Options | None = None,
    *,
    jobs: int | None = None,
    in_place: bool = False,
    report: Path | None = None,
    scheduler: str | None = None,
    time_limit: float | None = None,
    memory_limit: int | None = None,
    force: bool = False,
    progress: Callable[[FileReport, int], None] | None = None,
    **settings: Any,
) -> list[FileReport]:
    """Optimise files and folders into `output_dir`, and report on each, in order of their names.

    Keywords are the flags of `eqopt batch`, and the fields of `Options`. `progress` is called with
    each file's report and the number of files. A file that fails raises nothing: see its `status`.
    """
    options = replace(options or Options(), **settings)
    for flag, number in {
        "-j": jobs,
        "--time-limit": time_limit,
        "--memory-limit": memory_limit,
    }.items():
        if number is not None and not number > 0:
            raise UsageError(f"error: {flag} must be above 0, not {number}")
    if in_place == bool(output_dir):
        raise UsageError("error: give either a folder for the outputs (-o) or --in-place")
    paths = [
        os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)
    ]
    if not paths or "-" in paths:
        raise UsageError("error: a batch takes files and folders")
    items = plan(
        paths, os.fspath(output_dir) if output_dir else None, bytecode=options.emit_bytecode
    )
    time_limit = time_limit or max(_LEAST_DEFAULT_TIME_LIMIT, 5 * options.timeout)
    recipe = make_recipe(options, in_place, time_limit, memory_limit)
    if report is not None:
        _check_report_path(report, items, recipe.files)

    with ExitStack() as stack:
        crew = Crew(recipe)
        stack.callback(crew.dismiss)
        # Even for a cluster one worker starts here, to refuse bad options and name the build.
        jobs = 1 if scheduler else min(jobs or _cores(), len(items))
        try:
            build = crew.start(jobs)
        except KeyboardInterrupt:
            if report is not None:
                write_output(report, "")
            raise
        pool: _Local | Cluster
        if scheduler:
            from eqopt.batch import cluster

            crew.dismiss()
            pool = cluster.Cluster(scheduler, recipe, build)
        else:
            pool = _Local(crew, jobs)
        stack.callback(pool.close)

        journals = {
            root: stack.enter_context(closing(Journal(root)))
            for root in dict.fromkeys(item.root for item in items if os.path.lexists(item.input))
        }
        batch = _Batch(items, journals, recipe.key(build), options, force, progress)
        if report is not None:  # an interrupted batch reports too
            stack.callback(lambda: write_output(report, json_lines(batch.reports())))
        batch.run(pool)
    return batch.reports()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _check_report_path(report: Path, items: list[Item], others: Iterable[str]) -> None:
    taken = [*others, *(path for item in items for path in (item.input, item.output))]
    if os.path.realpath(report) in map(os.path.realpath, taken):
        raise UsageError(f"{report}: error: the report would overwrite an input or an output")
    try:
        os.makedirs(os.path.dirname(report) or ".", exist_ok=True)
        require_writable(report)
    except OSError as error:
        raise EqoptError(f"{report}: error: cannot write: {error.strerror}") from None


class _Local:
    """A thread for each worker, which only waits for it."""

    def __init__(self, crew: Crew, jobs: int) -> None:
        self._crew, self._jobs = crew, jobs
        self._threads = ThreadPoolExecutor(jobs)

    def capacity(self) -> int:
        return 2 * self._jobs

    def submit(self, name: str, data: bytes) -> Future[Outcome]:
        return self._threads.submit(self._crew.optimise, name, data)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class _Batch:
    def __init__(
        self,
        items: list[Item],
        journals: dict[str, Journal],
        key: str,
        options: Options,
        force: bool,
        progress: Callable[[FileReport, int], None] | None,
    ) -> None:
        self._items, self._journals, self._key = items, journals, key
        self._force, self._progress = force, progress
        self._outputs_name_inputs = options.mlir_print_debuginfo or options.emit_bytecode
        self._reports: dict[Item, FileReport] = {}

    def reports(self) -> list[FileReport]:
        return [self._reports[item] for item in self._items if item in self._reports]

    def run(self, pool: _Local | Cluster) -> None:
        waiting = sorted(self._items, key=_size)  # the largest first, for a short tail
        running: dict[Future[Outcome], tuple[Item, str]] = {}
        while waiting or running:
            while len(running) < pool.capacity() and waiting:
                item = waiting.pop()
                try:
                    data = read_source(item.input)
                except EqoptError as error:
                    self._finish(item, failed(item.input, "error", str(error)))
                    continue
                content = digest(data)
                if not self._skip(item, content):
                    running[pool.submit(item.input, data)] = item, content
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                item, content = running.pop(future)
                with uninterrupted():  # or the report could lack a file that was written
                    self._finish(item, self._store(item, content, _outcome(future, item)))

    def _key_of(self, item: Item) -> str:
        if not self._outputs_name_inputs or item.input == item.output:
            return self._key
        return digest(os.fsencode(self._key + item.input))

    def _skip(self, item: Item, content: str) -> bool:
        journal = self._journals[item.root]
        earlier = journal.recall(item.input, item.output, self._key_of(item), content)
        if earlier is None or self._force:
            return False
        self._finish(item, earlier)
        return True

    def _store(self, item: Item, content: str, outcome: Outcome) -> FileReport:
        report, data = outcome
        if data is None:
            return report
        try:
            if not report.failure:
                journal = self._journals[item.root]
                journal.record(item.output, self._key_of(item), content, data, report)
            os.makedirs(os.path.dirname(item.output) or ".", exist_ok=True)
            is_input = item.input == item.output
            write_output(item.output, data, lambda: not is_input or _holds(item.input, content))
        except OSError as error:
            return failed(
                item.input, "error", f"{item.output}: error: cannot write: {error.strerror}"
            )
        except EqoptError as error:
            return failed(item.input, "error", str(error))
        return replace(report, output=item.output)

    def _finish(self, item: Item, report: FileReport) -> None:
        self._reports[item] = report
        if self._progress:
            self._progress(report, len(self._items))


def _holds(path: str, content: str) -> bool:
    return os.path.isfile(path) and digest(read_source(path)) == content


def _size(item: Item) -> int:
    with suppress(OSError):
        return os.path.getsize(item.input)
    return 0


def _outcome(future: Future[Outcome], item: Item) -> Outcome:
    try:
        return future.result()
    except EqoptError as error:
        cause = str(error).removeprefix("error: ")
    except Exception as error:  # Dask's: its workers died of the task, or lack eqopt
        cause = f"the file was lost: {type(error).__name__}: {error}"
    return Outcome(failed(item.input, "crash", f"{item.input}: error: {cause}"))
