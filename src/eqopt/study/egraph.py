"""The public e-graph: saturate step by step, read the classes, and bring your own extractor."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from eqopt.api import ONE_AT_A_TIME, Job, Result, module_of
from eqopt.egraph.extract.adoption import adopt
from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.extract.reach import Reach
from eqopt.egraph.extract.slots import Choice, Slots
from eqopt.egraph.language.laws import Contradiction
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.snapshot import Snapshot
from eqopt.options import Options
from eqopt.pipeline import Optimiser, Run, Spare
from eqopt.study.trace import Iteration, Tracer

IMPROVES = "improves to"


@dataclass(frozen=True)
class ENode:
    """One way to compute a class, from the classes that are its `children`."""

    op: str
    """Its name in MLIR; `leaf` for an argument or an effect's result; or `improves to`."""
    children: tuple[int, ...]
    attributes: Mapping[str, Any] = field(compare=False)
    type: str
    cost: Cost
    _head: Head | None = field(repr=False)


Classes = Mapping[int, Sequence[ENode]]
Extractor = Callable[[Classes, Sequence[int]], Mapping[int, ENode]]
Scheduler = Callable[[Sequence[Iteration]], Collection[str]]


class EGraph:
    """Takes what `optimize` takes. Use it from the thread that made it."""

    def __init__(self, source: Any, options: Options | None = None, /, **settings: Any) -> None:
        self._job = Job(replace(options or Options(), **settings))
        self._thread, self._tracer = threading.get_ident(), Tracer()
        self._history: list[Callable[[EGraph], object]] = []
        job = self._job
        with ONE_AT_A_TIME, job.library.in_force(lambda warning: None):
            self._source = module_of(source, job.options)
            module = module_of(self._source, job.options)
            optimiser = Optimiser(job.rules, CostModel(job.work), job.options)
            self._engine = optimiser.new_engine(optimiser.stage)
            with module.context:
                self._run = Run(optimiser, self._engine, module)
        with self._in_force():
            self._begin_round()

    @property
    def trace(self) -> list[Iteration]:
        return self._tracer.trace

    def step(self, held_back: Collection[str] = ()) -> Iteration:
        """One iteration. Rules that are held back apply their matches in a later one."""
        names = frozenset([held_back] if isinstance(held_back, str) else held_back)
        if unknown := names - {rule.name for rule in self._job.rules}:
            raise UsageError(f"error: cannot hold back '{min(unknown)}', which is no rule in use")
        with self._in_force():
            self._step(names)
            self._history.append(lambda copy: copy._step(names))
            return self._tracer.note(self._engine, self._engine.functions)

    def run(self, scheduler: Scheduler | None = None) -> str:
        """Step until there is a reason to stop. `scheduler(trace)` names the rules to hold back."""
        deadline = time.monotonic() + self._job.options.timeout
        while self.stop_reason is None:
            self.step(scheduler(self.trace) if scheduler else ())
            if self.stop_reason is None and time.monotonic() > deadline:
                return "timeout"
        return self.stop_reason

    def classes(self) -> dict[int, list[ENode]]:
        """The numbers hold until the next step."""
        with self._in_force():
            return self._classes(self._snapshot())

    def roots(self) -> list[int]:
        """The classes that the module's other ops use."""
        with self._in_force():
            return self._roots(self._snapshot())

    def extract(self, extractor: Extractor | None = None) -> Result:
        """The best program so far, or the one that `extractor(classes, roots)` picks.

        Writing a program back uses its terms up, so this repeats the steps on a copy.
        """
        copy = EGraph(self._source, self._job.options)
        with copy._in_force():
            for event in self._history:
                event(copy)
            copy._choose(extractor)
            for place in copy._run.places:
                copy._run.write_back(place)
            copy._run.verify()
            progress = replace(copy._run.progress(), stop_reason=self.stop_reason or "unfinished")
            return self._job.result(copy._run.module, progress)

    def adopt(self) -> bool:
        """Begin another round from the best program, so that rules see its improvements.

        Tells whether that differs from the last. `optimize` does this until it does not.
        """
        with self._in_force():
            self._history.append(EGraph._adopt)
            return self._adopt()

    def _adopt(self) -> bool:
        before = sum(revision.edits for revision in self._engine.functions)
        self._engine.conclude(self._engine.functions)
        self._begin_round()
        return sum(revision.edits for revision in self._engine.functions) > before

    def _begin_round(self) -> None:
        engine = self._engine
        engine.rounds += 1
        self.stop_reason: str | None = None
        self._budget = engine.load(engine.functions, engine.prepare(engine.functions))

    def _step(self, held_back: Collection[str]) -> None:
        budget = replace(self._budget, deadline=float("inf"))
        self.stop_reason = self._engine.saturation.step(budget, held_back)

    @contextmanager
    def _in_force(self) -> Iterator[None]:
        if threading.get_ident() != self._thread:
            raise UsageError("error: an EGraph can be used only from the thread that made it")
        engine, run = self._engine, self._run
        engine.limits = replace(
            engine.limits, deadline=time.monotonic() + self._job.options.timeout
        )
        with ONE_AT_A_TIME, self._job.library.in_force(lambda warning: None), run.module.context:
            try:
                with run.only_valid_ops():
                    yield
            except Contradiction as clash:
                raise EqoptError(
                    f"error: the {clash} met in one class, so a rule is false"
                ) from None
            except Spare as failure:
                raise EqoptError(f"error: {min(failure.messages.values())}") from None

    def _snapshot(self) -> Snapshot:
        engine = self._engine
        return engine.mirror.snapshot(engine.database.contents(), set(engine.functions))

    def _classes(self, snapshot: Snapshot) -> dict[int, list[ENode]]:
        classes, costs = {}, self._engine.costs
        for number in range(len(snapshot.rows)):
            nodes = classes[number] = [
                ENode(head.name, children, dict(head.attrs), head.type.text, costs.of(head), head)
                for head, children in snapshot.members(number)
            ]
            for better in snapshot.better.get(number, ()):
                nodes.append(ENode(IMPROVES, (better,), {}, nodes[0].type, Cost(), None))
        return classes

    def _roots(self, snapshot: Snapshot) -> list[int]:
        roots = [r.current(root) for r in self._engine.functions for root in r.unit.roots]
        return list(dict.fromkeys(map(snapshot.number, roots)))

    def _choose(self, extractor: Extractor | None) -> None:
        engine = self._engine
        if extractor is None:
            engine.conclude(engine.functions)
            return
        snapshot = self._snapshot()
        classes = self._classes(snapshot)
        picks = extractor(classes, self._roots(snapshot))
        for revision in engine.functions:
            slots = Slots(Reach(revision, snapshot), engine.costs)
            adopt(slots, _as_choice(slots, classes, picks))


def _as_choice(slots: Slots, classes: Classes, picks: Mapping[int, ENode]) -> Choice:
    choice: Choice = {}
    done: set[int] = set()
    stack = [(root, False) for root in slots.roots]
    while stack:
        slot, is_leaving = stack.pop()
        number = slots.places[slot][0]
        if is_leaving or slot in done:
            done.add(slot)
            continue
        if slot in choice:
            raise UsageError(f"error: the extractor's choice has a cycle through class {number}")
        if slot in slots.given:
            choice[slot] = slots.own[slot]
        elif picks.get(number) not in classes[number]:
            raise UsageError(f"error: the extractor chose no node of class {number}")
        else:
            option = slots.option(slot, picks[number]._head, picks[number].children)
            own = slots.own.get(slot)
            choice[slot] = own if own and own[1:] == option[1:] else option
        stack += [(slot, True), *((operand, False) for operand in choice[slot].operands)]
    return choice
