"""`optimize`: from a source to its optimised text, with all that the options ask for."""

from __future__ import annotations

import gc
import os
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from eqopt.costs import work_function
from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.observer import Observer
from eqopt.egraph.saturate.saturation import FALSE_RULE, SATURATED
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.files import Stream
from eqopt.frontend.bindings import ir
from eqopt.frontend.hlo import portable
from eqopt.frontend.text import parse, printing
from eqopt.frontend.text.source import BytecodeFile
from eqopt.options import Options
from eqopt.own.library import Library
from eqopt.pipeline import FalseRule, Invalid, Optimiser, Progress

ONE_AT_A_TIME = threading.RLock()  # runs share MLIR's context and the rules' caches
# A thread that held it at a fork does not exist in the child.
os.register_at_fork(after_in_child=ONE_AT_A_TIME._at_fork_reinit)  # type: ignore[attr-defined]
_CHUNKS_PER_COLLECTION = 64  # the command turns the collector off
_SEPARATOR = "\n// -----\n"


@dataclass(frozen=True, kw_only=True)
class Result:
    """What `optimize` gives. With `split_input_file`, the chunks are joined and summed."""

    ir: Any = ""
    """The output: text, or bytes with `emit_bytecode`."""
    module: Any = field(default=None, repr=False)
    """The output as an `ir.Module`; None with `split_input_file`."""
    cost_before: Cost = field(default_factory=Cost)
    cost_after: Cost = field(default_factory=Cost)
    stop_reason: str = SATURATED
    """`saturated`, `node-limit`, `iteration-limit`, `timeout` or `false-rule`."""
    rules_fired: Mapping[str, int] = field(default_factory=dict)
    statistics: Mapping[str, int] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    """Warnings and remarks."""
    errors: tuple[str, ...] = ()
    """Failures that cost only a part of the output: a bad chunk, a false rule."""
    check: str | None = None
    """With `check`: `refines`, `counterexample` or `undecided`."""
    rules_needed: Mapping[str, int] = field(default_factory=dict)
    """With `stats`: the steps of each rule on the way from the input to the output."""
    seconds: Mapping[str, float] = field(default_factory=dict, compare=False)
    """CPU time by stage."""


def optimize(source: Any, options: Options | None = None, /, **settings: Any) -> Result:
    """Optimise MLIR text, bytecode, a path or an `ir.Module`, which is left as it is.

    Keywords are the fields of `Options`. Bad input raises `EqoptError`.
    """
    with ONE_AT_A_TIME:
        return _run(Job(replace(options or Options(), **settings)), source)


def _run(job: Job, source: Any) -> Result:
    if isinstance(source, ir.Module):
        printing.verify(source)
        return job.run_module(lambda note: _copy(source), "<module>")
    return job.run(*_read(source))


def module_of(source: Any, options: Options) -> Any:
    """A fresh module of what `optimize` takes."""
    if isinstance(source, ir.Module):
        return _copy(source)
    data, name = _read(source)
    unregistered = options.allow_unregistered_dialect
    return parse.parse(parse.decode(data, name), name, allow_unregistered=unregistered)


def _read(source: Any) -> tuple[bytes, str]:
    if isinstance(source, os.PathLike) or (isinstance(source, str) and _names_a_file(source)):
        return parse.read_source(source), os.fspath(source)
    if isinstance(source, str):
        return source.encode(errors="surrogateescape"), "<string>"
    if isinstance(source, bytes):
        return source, "<bytes>"
    if type(source).__name__ == "Module" and hasattr(source, "operation"):  # jaxlib's
        return portable.text_of(source).encode(), "<module>"
    raise UsageError(f"error: cannot optimise a {type(source).__name__}")


def _names_a_file(text: str) -> bool:
    return "\n" not in text and (text.endswith((".mlir", ".mlirbc")) or os.path.isfile(text))


def _copy(module: Any) -> Any:
    copy = ir.Module.create(module.operation.location)
    attributes = module.operation.attributes
    for named in (attributes[i] for i in range(len(attributes))):
        copy.operation.attributes[named.name] = named.attr
    scratch = module.operation.clone(ip=False)  # whole, because its ops may use one another
    for op in list(scratch.regions[0].blocks[0].operations):
        copy.body.append(op)
    return copy


Note = Callable[[str], None]


class Job:
    """Options made ready: bad ones are refused here, before any input is read."""

    def __init__(self, options: Options, *, streams: bool = False) -> None:
        """With `streams`, bytecode comes as a `Stream` for `write_output`."""
        self.options, self.streams = options, streams
        self.library = Library(options.load_rules, options.pure)
        self.rules = self.library.select(options.rules)
        self.work = work_function(options.cost)
        self.stage = Stopwatch(Observer())
        self.widths = None
        if options.convert_int_bitwidth is not None:
            from eqopt.passes.bitwidth import parse_mapping

            self.widths = parse_mapping(options.convert_int_bitwidth)

    def run(self, data: bytes | BytecodeFile, name: str) -> Result:
        source = parse.decode(data, name) if isinstance(data, bytes) else data
        if self.options.emit_bytecode and (version := portable.version_of(source)):
            result = self._run_source(source, name, 1)
            text = printing.render(result.module, debuginfo=True)
            return replace(result, ir=portable.as_artifact(text, version, name))
        if not self.options.split_input_file or not isinstance(source, str):
            return self._run_source(source, name, 1)
        results = []
        for number, chunk in enumerate(parse.split(source), start=1):
            if number % _CHUNKS_PER_COLLECTION == 0:
                gc.collect()
            try:
                result = self._run_source(chunk.text, name, chunk.first_line)
                results.append(replace(result, module=None))
            except EqoptError as error:
                results.append(Result(errors=(str(error),)))
        return _joined(results)

    def _run_source(self, source: str | bytes | BytecodeFile, name: str, first_line: int) -> Result:
        unregistered = self.options.allow_unregistered_dialect
        return self.run_module(
            lambda note: parse.parse(
                source, name, allow_unregistered=unregistered, first_line=first_line, note=note
            ),
            name if first_line == 1 else f"{name}:{first_line}",
        )

    def run_module(self, load: Callable[[Note], Any], name: str) -> Result:
        """`load` makes a fresh module each time, since optimising edits it."""
        warnings: dict[str, Any] = {}
        with self.library.in_force(warnings.setdefault):
            result = self._run_module(load, name)
        return replace(result, notes=(*warnings, *(n for n in result.notes if n not in warnings)))

    def _run_module(self, load: Callable[[Note], Any], name: str) -> Result:
        options, notes = self.options, dict[str, None]()
        if options.tune:
            from eqopt.tuning.tuner import tuned

            return tuned(
                options, lambda o: Job(o, streams=self.streams).run_module(load, name), name
            )

        def note(message: str) -> None:
            notes[message] = None

        def converted() -> Any:
            with stage("parse"):
                return self._converted(load(note), note)

        self.stage = stage = Stopwatch(Observer())
        with _without_collection():
            module, progress, errors = self._optimise(converted, name, note)
            if options.canonicalize and not errors:
                module, progress = self._try_canonicalizer(converted, module, progress, name, note)
            if options.tosa_to_linalg:
                module, progress, errors = self._lower(module, progress, errors, name, note)
            if options.extract == "ilp" and not errors:
                module, progress = self._try_solver(module, progress, name, note)
        if progress.stop_reason != SATURATED:
            note(
                f"{name}: warning: stopped early ({progress.stop_reason}); "
                "the output is the best program found"
            )
        verdict = None
        if options.check:
            from eqopt.check import check_accuracy, check_modules

            before = converted()
            inputs, tolerance = options.inputs, options.tolerance
            with stage("check"):
                if inputs is None:
                    verdict = check_modules(before, module, tolerance=tolerance)
                else:
                    verdict = check_accuracy(before, module, inputs, tolerance=tolerance)
            note(verdict.report.rstrip())
        return replace(
            self.result(module, progress),
            stop_reason=FALSE_RULE if errors else progress.stop_reason,
            notes=tuple(notes),
            errors=tuple(f"{name}: error: {message}" for message in errors),
            check=verdict.status if verdict else None,
        )

    def result(self, module: Any, progress: Progress) -> Result:
        with self.stage("print"):
            output = self._render(module)
        return Result(
            ir=output,
            module=module,
            cost_before=progress.cost_before,
            cost_after=progress.cost_after,
            stop_reason=progress.stop_reason,
            rules_fired=dict(sorted(progress.rules_fired.items())),
            statistics=progress.statistics,
            rules_needed=dict(sorted(progress.rules_needed.items())),
            seconds=dict(self.stage.seconds),
        )

    def _converted(self, module: Any, note: Note) -> Any:
        """Widths change first, because they change what the program means."""
        if self.widths is None:
            return module
        from eqopt.passes.bitwidth import convert

        return convert(module, self.widths, note)

    def _optimise(
        self, load: Callable[[], Any], name: str, note: Note, extract: str = "greedy"
    ) -> tuple[Any, Progress, list[str]]:
        """Where a function goes wrong, start again from the input and spare it."""
        options, spared, errors = replace(self.options, extract=extract), set[int](), list[str]()
        while True:
            module, needs = load(), None
            if self.options.stats:
                from eqopt.study.needs import Needs

                self.stage.observer = needs = Needs()
            optimiser = Optimiser(self.rules, CostModel(self.work), options, self.stage)
            try:
                progress = optimiser.run(module, spared)
            except FalseRule as failure:
                spared.update(failure.messages)
                errors += failure.messages.values()
            except Invalid as failure:
                spared.update(failure.messages)
                for message in failure.messages.values():
                    note(f"{name}: warning: {message}")
            else:
                if progress.stop_reason != SATURATED and progress.cost_after > progress.cost_before:
                    # It stopped between two edits that pay only together.
                    return load(), replace(progress, cost_after=progress.cost_before), errors
                progress.rules_needed.update(needs.needed if needs else {})
                return module, progress, errors

    def _try_canonicalizer(
        self, load: Callable[[], Any], module: Any, progress: Progress, name: str, note: Note
    ) -> tuple[Any, Progress]:
        from eqopt.passes.canonicalizer import canonicalized

        try:
            with self.stage("canonicalize"):
                theirs = canonicalized(before := load())
        except EqoptError as error:
            note(f"{name}: warning: {error}; its result is not used")
            return module, progress
        candidate, further, errors = self._optimise(lambda: _copy(theirs), name, note)
        if errors or further.cost_after >= progress.cost_after:
            return module, progress

        from eqopt.check import check_modules

        with self.stage("check"):
            verdict = check_modules(before, theirs, tolerance=self.options.tolerance)
        if verdict.status == "counterexample":
            cause = "MLIR's canonicalizer changes a value, so its result is not used"
            note(f"{name}: warning: {cause}:\n{verdict.report.rstrip()}")
            return module, progress
        further.rules_fired["mlir_canonicalize"] += 1
        further.rules_needed.update(["mlir_canonicalize"] if self.options.stats else [])
        return candidate, replace(further, cost_before=progress.cost_before)

    def _lower(
        self, module: Any, progress: Progress, errors: list[str], name: str, note: Note
    ) -> tuple[Any, Progress, list[str]]:
        """Lower what TOSA's own rules have left, then simplify the bodies."""
        from eqopt.passes.tosa_to_linalg import lower

        lower(module, note)
        lowered, further, more = self._optimise(lambda: _copy(module), name, note)
        return lowered, further.following(progress), errors or more

    def _try_solver(
        self, module: Any, progress: Progress, name: str, note: Note
    ) -> tuple[Any, Progress]:
        """It starts from the default's output, since a better step may lead to a worse end."""
        solved, further, errors = self._optimise(lambda: _copy(module), name, note, "ilp")
        if errors or further.cost_after >= progress.cost_after:
            return module, replace(progress, stop_reason=further.following(progress).stop_reason)
        return solved, further.following(progress)

    def _render(self, module: Any) -> str | bytes | Stream:
        options = self.options
        if options.emit_bytecode and self.streams:
            return lambda write: printing.stream_bytecode(module, write)
        if options.emit_bytecode:
            return printing.bytecode(module)
        return printing.render(
            module, generic=options.mlir_print_op_generic, debuginfo=options.mlir_print_debuginfo
        )


@contextmanager
def _without_collection() -> Iterator[None]:
    """Python's collector would walk the growing graph again and again, and find nothing."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


def _once_each_warning(notes: Iterable[str]) -> tuple[str, ...]:
    """Every chunk repeats those on the rules."""
    keyed = {note if ": warning: " in note else at: note for at, note in enumerate(notes)}
    return tuple(keyed.values())


def _joined(results: list[Result]) -> Result:
    def total(name: str) -> dict[str, Any]:
        return dict(sum((Counter(getattr(result, name)) for result in results), Counter()))

    stopped = [result.stop_reason for result in results if result.stop_reason != SATURATED]
    verdicts = {result.check for result in results}
    return Result(
        ir=_SEPARATOR.join(result.ir for result in results),
        cost_before=Cost(*map(sum, zip(*(result.cost_before for result in results)))),
        cost_after=Cost(*map(sum, zip(*(result.cost_after for result in results)))),
        stop_reason=stopped[0] if stopped else SATURATED,
        rules_fired=total("rules_fired"),
        statistics=total("statistics"),
        rules_needed=total("rules_needed"),
        seconds=total("seconds"),
        notes=_once_each_warning(note for result in results for note in result.notes),
        errors=tuple(error for result in results for error in result.errors),
        check=next((v for v in ("counterexample", "undecided", "refines") if v in verdicts), None),
    )
