"""Optimising a module: lift it, let the engine settle its terms, and write them back."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from eqopt.dialects import records
from eqopt.dialects.statements import STATEMENTS
from eqopt.egraph.engine import Engine, Limits
from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.extract.search import Solver
from eqopt.egraph.language.edits import memory_factor, run_edits
from eqopt.egraph.language.laws import AnyRule, Contradiction, Edit
from eqopt.egraph.observer import Observer
from eqopt.egraph.saturate.contradictions import Clash
from eqopt.egraph.saturate.saturation import SATURATED
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.index_width import index_width, is_modelled_width
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.timing import Profile
from eqopt.egraph.watchdog import interrupting_users_code
from eqopt.frontend.mlir.affine_scopes import respell_applies
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.data_layouts import have_width_in_force, index_widths_in
from eqopt.frontend.mlir.editing import Editor
from eqopt.frontend.mlir.effects import KNOWS_EFFECTS
from eqopt.frontend.mlir.lift import lift, lift_again
from eqopt.frontend.mlir.other_versions import only_ops_of_this_mlir
from eqopt.frontend.mlir.write_back import write_back
from eqopt.frontend.text import printing
from eqopt.hlo.calls import inline_calls
from eqopt.hlo.polymorphism import sizes_stay_computable
from eqopt.hlo.transposes import keep_transposes_apart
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

    cost_before: Cost
    cost_after: Cost
    stop_reason: str
    rules_fired: Counter[str]
    statistics: dict[str, int]
    rules_needed: Counter[str] = field(default_factory=Counter)

    def following(self, earlier: Progress) -> Progress:
        """With the run whose output this one started from."""
        return replace(
            self,
            cost_before=earlier.cost_before,
            stop_reason=earlier.stop_reason if self.stop_reason == SATURATED else self.stop_reason,
            rules_fired=earlier.rules_fired + self.rules_fired,
            rules_needed=earlier.rules_needed + self.rules_needed,
        )

    def then(self, later: Progress) -> Progress:
        """With a run on other functions of the module."""
        parts = zip(self.cost_after, later.cost_before, later.cost_after)
        return Progress(
            self.cost_before,
            Cost(*(left - before + after for left, before, after in parts)),
            later.stop_reason if self.stop_reason == SATURATED else self.stop_reason,
            self.rules_fired + later.rules_fired,
            {name: count + later.statistics[name] for name, count in self.statistics.items()},
        )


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

    def run(self, module: Any, spared: Collection[int] = ()) -> Progress:
        """Optimise in place, but for the functions at the places in `spared`."""
        turns = []
        for width in list(filter(is_modelled_width, index_widths_in(module))) or [None]:
            with index_width(width):
                turns.append(self._run_under_layout(module, spared))
        return reduce(Progress.then, turns)

    def _run_under_layout(self, module: Any, spared: Collection[int]) -> Progress:
        engine = self.new_engine(self.stage)
        with (
            module.context,
            closing(engine.database),
            interrupting_users_code(engine.limits.deadline),
        ):
            run = Run(self, engine, module, spared)
            with run.only_valid_ops():
                places = run.places
                while places:
                    run.settle(places)
                    # A function goes round again only if it now reads otherwise than its terms.
                    stale = [place for place in places if run.write_back(place)]
                    places = stale if engine.stop_reason == SATURATED else []
            progress, work = run.progress(), self.costs.work
            has_changed = progress.cost_after < progress.cost_before
            if has_changed and not spared and isinstance(work, Profile) and work.folds_transposes:
                keep_transposes_apart(module)
            run.verify()
            return progress

    def new_engine(self, stage: Stopwatch) -> Engine:
        options = self.options
        deadline = time.monotonic() + options.timeout
        limits = Limits(
            options.node_limit, options.iteration_limit, deadline, options.memory_factor
        )
        solvers: list[Solver] = []
        if options.extract == "ilp":
            from eqopt.egraph.extract.ilp import solver

            solvers.append(solver(options.timeout))
        return Engine(self.rules, records(), self.costs, limits, stage, solvers)


class _Prover(Observer):
    wants_proofs = True


class Run:
    """One module, lifted. A function's place is its number in the module."""

    def __init__(
        self, optimiser: Optimiser, engine: Engine, module: Any, spared: Collection[int] = ()
    ) -> None:
        self.optimiser, self.engine, self.stage = optimiser, engine, engine.stage
        self.module, self.converter = module, Converter(module.context, records())
        # Bindings that know no effects also lack the means to edit blocks.
        self.edits = [rule for rule in optimiser.rules if isinstance(rule, Edit) and KNOWS_EFFECTS]
        with self.stage("lift"):
            if optimiser.enabled and 0 not in spared and (calls := inline_calls(module)):
                self._count({"inline_calls": calls})
            self.functions = functions = lift(module, self.converter)
            self._placed = [function.placed_heads() for function in functions]
            self.cost_before = self._cost()
            due = enumerate(have_width_in_force(function.op for function in functions))
            self.places = [p for p, fits in due if fits and optimiser.enabled and p not in spared]
            with self.only_valid_ops():
                for place in self.places:
                    if self._edit(place):
                        functions[place] = lift_again(functions[place], self.converter)
            engine.functions = [Revision(function) for function in functions]

    @contextmanager
    def only_valid_ops(self) -> Iterator[None]:
        """Within this, rules build only what the user's MLIR and its back end take."""
        with only_ops_of_this_mlir(self.converter), sizes_stay_computable(self.module):
            yield

    def settle(self, places: list[int]) -> None:
        try:
            self.engine.settle([self.engine.functions[place] for place in places])
        except Contradiction as clash:
            raise FalseRule(self._blame(places, clash)) from None

    def write_back(self, place: int) -> bool:
        """Tell whether the function had to be lifted again."""
        function, revision = self.functions[place], self.engine.functions[place]
        with self.stage("write back"):
            reads_otherwise = write_back(function, revision, self.converter)
        if not (self._edit(place) or reads_otherwise):
            self._placed[place] = revision.placed_heads() + function.pinned_heads
            return False
        with self.stage("lift"):
            self.functions[place] = function = lift_again(function, self.converter)
            self._placed[place] = function.placed_heads()
            self.engine.renew(place, Revision(function))
        return True

    def verify(self) -> None:
        """Blame the functions that fail alone; if none does, all that were optimised."""
        with self.stage("verify"):
            whole = _fault_of(self.module)
        if not whole:
            return
        if not self.places:
            raise EqoptError(f"error: the program does not verify, so eqopt has a bug:\n{whole}")
        faults = {p: fault for p in self.places if p and (fault := _fault_of(self.functions[p].op))}
        raise Invalid(
            {
                place: f"{self.functions[place].name} is left as it was, since a rule or eqopt "
                f"itself has a bug: what it became does not verify:\n{fault}"
                for place, fault in (faults or dict.fromkeys(self.places, whole)).items()
            }
        )

    def progress(self) -> Progress:
        engine, saturation = self.engine, self.engine.saturation
        sizes = {
            "rounds": engine.rounds,
            "iterations": saturation.iterations,
            "nodes": saturation.size,
        }
        return Progress(self.cost_before, self._cost(), engine.stop_reason, engine.fired, sizes)

    def _cost(self) -> Cost:
        return self.engine.costs.total(entry for some in self._placed for entry in some.items())

    def _edit(self, place: int) -> bool:
        """Run the rules for the ops that are no terms, and tell whether anything changed."""
        function = self.functions[place]
        if not function.has_more_than_terms():
            return False
        with self.stage("control flow"):
            respelled = function.has_affine_loops and respell_applies(function.op)
            editor = Editor(function.op, self.converter, STATEMENTS)
            memory_factor.set(self.engine.limits.memory_factor)
            counts = run_edits(self.edits, editor, self.engine.limits.deadline)
            if counts and function.has_affine_loops:
                respell_applies(function.op)
        self._count(counts)
        return bool(counts) or respelled

    def _count(self, counts: Mapping[str, int]) -> None:
        self.engine.fired.update(counts)
        self.stage.observer.edited(counts)

    def _blame(self, places: list[int], clash: Contradiction) -> dict[int, str]:
        """Settle each function alone, keeping proofs. If none clashes, blame all."""
        clashes = {}
        for place in places:
            engine = self.optimiser.new_engine(Stopwatch(_Prover()))
            engine.functions = [Revision(lift_again(self.functions[place], self.converter))]
            try:
                with closing(engine.database):
                    engine.settle(engine.functions)
            except Contradiction as own:
                if isinstance(own, Clash) and engine.proofs:
                    own.rules = sorted(engine.proofs.rules_between(*own.constants))
                clashes[place] = own
        return {
            place: f"{self.functions[place].name} is left as it was: the {cause} met in one class, "
            f"so one of these rules is false: {', '.join(cause.rules or sorted(self.engine.fired))}"
            for place, cause in (clashes or dict.fromkeys(places, clash)).items()
        }


def _fault_of(op: Any) -> str:
    try:
        printing.verify(op)
    except EqoptError as error:
        return str(error)
    return ""
