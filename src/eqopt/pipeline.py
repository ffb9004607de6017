"""Optimising a module: lift it, let the engine settle its terms, and write them back."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass, field
from typing import Any

from eqopt.dialects import records
from eqopt.dialects.statements import STATEMENTS
from eqopt.egraph.engine import Engine, Limits
from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.extract.search import Solver
from eqopt.egraph.language.edits import run_edits
from eqopt.egraph.language.laws import AnyRule, Contradiction, Edit
from eqopt.egraph.observer import Observer
from eqopt.egraph.saturate.contradictions import Clash
from eqopt.egraph.saturate.saturation import SATURATED
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.units import Loops
from eqopt.egraph.watchdog import interrupting_users_code
from eqopt.frontend.mlir.affine_scopes import respell_applies
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.editing import Editor
from eqopt.frontend.mlir.effects import KNOWS_EFFECTS
from eqopt.frontend.mlir.lift import Function, lift, lift_again
from eqopt.frontend.mlir.other_versions import only_ops_of_this_mlir
from eqopt.frontend.mlir.write_back import write_back
from eqopt.frontend.text import printing
from eqopt.hlo.calls import inline_calls
from eqopt.options import Options


class Spare(Exception):
    """Some functions must be left as they were: their places in the module, with a message each."""

    def __init__(self, messages: dict[int, str]) -> None:
        self.messages = messages


class FalseRule(Spare):
    """The guard has tripped."""


class Invalid(Spare):
    """What was made of them does not verify."""


@dataclass
class Progress:
    """What a run has done."""

    cost_before: Cost = field(default_factory=Cost)
    cost_after: Cost = field(default_factory=Cost)
    stop_reason: str = SATURATED
    rules_fired: Counter[str] = field(default_factory=Counter)
    rounds: int = 0
    iterations: int = 0
    nodes: int = 0
    rules_needed: Counter[str] = field(default_factory=Counter)


class _Prover(Observer):
    wants_proofs = True


class Optimiser:
    def __init__(
        self,
        rules: Sequence[AnyRule],
        costs: CostModel,
        options: Options,
        stage: Stopwatch | None = None,
    ) -> None:
        self.rules, self.costs, self.options = rules, costs, options
        self.stage = stage or Stopwatch(Observer())
        self.enabled = bool(rules)
        # Bindings that know no effects also lack the means to edit blocks.
        self.edits = [rule for rule in rules if isinstance(rule, Edit) and KNOWS_EFFECTS]

    def run(self, module: Any, spared: Collection[int] = ()) -> Progress:
        """Optimise in place, but for the functions at the places in `spared`."""
        converter, engine = Converter(module.context, records()), self.new_engine(self.stage)
        with module.context, closing(engine.database), self._watchdog(engine):
            with self.stage("lift"):
                if self.enabled and 0 not in spared and (calls := inline_calls(module)):
                    self._count(engine, {"inline_calls": calls})
                functions = lift(module, converter)
                placed = [function.placed_heads() for function in functions]
            cost_before = self.cost(placed)
            places = [p for p in range(len(functions)) if p not in spared and self.enabled]
            with only_ops_of_this_mlir(converter):
                self._optimise(engine, converter, functions, places)
            with self.stage("verify"):
                _verify(module, functions, places)
            for place in places:
                placed[place] = (
                    engine.functions[place].placed_heads() + functions[place].pinned_heads
                )
            sizes = engine.rounds, engine.saturation.iterations, engine.saturation.size
            return Progress(
                cost_before, self.cost(placed), engine.stop_reason, engine.fired, *sizes
            )

    def _watchdog(self, engine: Engine) -> AbstractContextManager[None]:
        is_ours = all(rule.builtin for rule in self.rules) and isinstance(self.options.cost, str)
        if is_ours and ".py" not in str(self.options.cost):
            return nullcontext()
        return interrupting_users_code(engine.limits.deadline)

    def _optimise(
        self, engine: Engine, converter: Converter, functions: list[Function], places: list[int]
    ) -> None:
        """A function is lifted again only if it reads otherwise than its terms say."""
        for place in places:
            if self._edit(engine, converter, functions[place]):
                functions[place] = self._lift_again(functions[place], converter)
        with self.stage("lift"):
            engine.functions = [Revision(function) for function in functions]
        while places:
            try:
                engine.settle([engine.functions[place] for place in places])
            except Contradiction as clash:
                raise FalseRule(self._blame(functions, places, converter, engine, clash)) from None
            stale = []
            for place in places:
                function, revision = functions[place], engine.functions[place]
                with self.stage("write back"):
                    reads_otherwise = write_back(function, revision, converter)
                if self._edit(engine, converter, function) or reads_otherwise:
                    functions[place] = self._lift_again(function, converter)
                    engine.functions[place] = Revision(functions[place])
                    stale.append(place)
            places = stale if engine.stop_reason == SATURATED else []

    def new_engine(self, stage: Stopwatch, scheduled: bool = False) -> Engine:
        options = self.options
        deadline = time.monotonic() + options.timeout
        limits = Limits(
            options.node_limit, options.iteration_limit, deadline, options.memory_factor
        )
        solvers: list[Solver] = []
        if options.extract == "ilp":
            from eqopt.egraph.extract.ilp import solver

            solvers.append(solver(options.timeout))
        return Engine(self.rules, records(), self.costs, limits, stage, solvers, scheduled)

    def cost(self, placed: Iterable[Counter[tuple[Head, Loops]]]) -> Cost:
        return self.costs.total(entry for some in placed for entry in some.items())

    def _edit(self, engine: Engine, converter: Converter, function: Function) -> bool:
        """Run the rules for the ops that are no terms, and tell whether any fired."""
        if not function.has_more_than_terms():
            return False
        with self.stage("control flow"):
            respelled = function.has_affine_loops and respell_applies(function.op)
            editor = Editor(function.op, converter, STATEMENTS)
            counts = run_edits(self.edits, editor, engine.limits.deadline)
            if counts and function.has_affine_loops:
                respell_applies(function.op)
        self._count(engine, counts)
        return bool(counts) or respelled

    def _count(self, engine: Engine, counts: dict[str, int]) -> None:
        engine.fired.update(counts)
        self.stage.observer.edited(counts)

    def _lift_again(self, function: Function, converter: Converter) -> Function:
        with self.stage("lift"):
            return lift_again(function, converter)

    def _blame(
        self,
        functions: list[Function],
        places: list[int],
        converter: Converter,
        failed: Engine,
        clash: Contradiction,
    ) -> dict[int, str]:
        """Settle each function alone, keeping proofs. If none clashes, blame all."""
        clashes = {}
        for place in places:
            engine = self.new_engine(Stopwatch(_Prover()))
            engine.functions = [Revision(lift_again(functions[place], converter))]
            try:
                with closing(engine.database):
                    engine.settle(engine.functions)
            except Contradiction as own:
                if isinstance(own, Clash) and engine.proofs:
                    own.rules = sorted(engine.proofs.rules_between(*own.constants))
                clashes[place] = own
        return {
            place: f"{functions[place].name} is left as it was: the {cause} met in one class, "
            f"so one of these rules is false: {', '.join(cause.rules or sorted(failed.fired))}"
            for place, cause in (clashes or dict.fromkeys(places, clash)).items()
        }


def _verify(module: Any, functions: list[Function], places: list[int]) -> None:
    """Blame the functions that fail alone; if none does, all that were optimised."""

    def fault(op: Any) -> str:
        try:
            printing.verify(op)
        except EqoptError as error:
            return str(error)
        return ""

    whole = fault(module)
    if whole and not places:
        raise EqoptError(f"error: the program does not verify, so eqopt has a bug:\n{whole}")
    if whole:
        faults = {p: fault(functions[p].op) for p in places if functions[p].op != module.operation}
        faults = {p: text for p, text in faults.items() if text} or dict.fromkeys(places, whole)
        raise Invalid(
            {
                place: f"{functions[place].name} is left as it was, since a rule or eqopt itself "
                f"has a bug: what it became does not verify:\n{text}"
                for place, text in faults.items()
            }
        )
