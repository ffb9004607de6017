"""Optimising a module: lift, saturate, extract and write back, until nothing changes."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from eqopt.egraph.answers import Oracle
from eqopt.egraph.cost import Cost, CostModel
from eqopt.egraph.extract import Choice, Solver, extract
from eqopt.egraph.guard import Witnessed, differ, find_clash
from eqopt.egraph.laws import AnyRule, Contradiction, NormalForm, Program, Rule
from eqopt.egraph.saturation import (
    ITERATION_LIMIT,
    NODE_LIMIT,
    SATURATED,
    TIMEOUT,
    Budget,
    Saturation,
)
from eqopt.egraph.slots import Slots
from eqopt.egraph.snapshot import Snapshot, read_back
from eqopt.egraph.terms import Node, postorder
from eqopt.frontend import regions
from eqopt.frontend.forms import Forms
from eqopt.frontend.known import KnownScalars
from eqopt.frontend.lift import Function, lift, lift_again
from eqopt.frontend.other_versions import only_ops_of_this_mlir
from eqopt.frontend.write_back import write_back
from eqopt.options import Options
from eqopt.rules.ops import records

_LEAST_NODE_LIMIT = 100_000
_NODES_PER_OP = 10

# Copying parents over `improve` edges costs more than a round, so it waits until rounds pile up.
_ROUNDS_WITHOUT_COPYING = 3

_DEEP_CHAIN = 32


class FalseRule(Exception):
    """The guard has tripped in some functions: their places in the module, with a message each."""

    def __init__(self, messages: dict[int, str]) -> None:
        self.messages = messages


@dataclass
class Progress:
    """What a run has done so far."""

    cost_before: Cost = field(default_factory=Cost)
    cost_after: Cost = field(default_factory=Cost)
    stop_reason: str = SATURATED
    rules_fired: Counter[str] = field(default_factory=Counter)
    rounds: int = 0
    iterations: int = 0
    nodes: int = 0


_IDLE: dict[Oracle, Saturation] = {}
"""The last small e-graph, for the next round or module to take over."""


@lru_cache(maxsize=4)
def _oracle_for(rules: tuple[Rule, ...]) -> Oracle:
    return Oracle(rules, records())


def _folded_depth(proposals: Sequence[tuple[Node, Node]]) -> int:
    """The longest chain of ops on constants that one of the proposals replaces by a constant."""
    depths: dict[Node, int] = {}
    for node in postorder([node for node, better in proposals if node.static and not better.args]):
        depths[node] = 1 + max([depths[arg] for arg in node.args], default=0)
    return max(depths.values(), default=0)


class Optimiser:
    def __init__(self, rules: Sequence[AnyRule], costs: CostModel, options: Options) -> None:
        self.costs, self.options = costs, options
        self.enabled = bool(rules)
        self.oracle = _oracle_for(tuple(rule for rule in rules if isinstance(rule, Rule)))
        self.normal_forms = sorted(
            (rule for rule in rules if isinstance(rule, NormalForm)), key=lambda rule: rule.name
        )
        self.inexact = {rule.name for rule in rules if rule.pack != "default"}
        self.solvers: list[Solver] = []
        if options.extract == "ilp":
            from eqopt.egraph.ilp import solver

            self.solvers.append(solver(options.timeout))

    def cost(self, functions: Sequence[Function]) -> Cost:
        placed: Counter[Any] = Counter()
        for function in functions:
            placed.update(function.placed_heads())
        return self.costs.total(placed.items())

    def run(self, module: Any, spared: Collection[int] = ()) -> Progress:
        """Optimise in place, but for the functions at the places in `spared`."""
        try:
            with module.context:
                return self._run(module, spared)
        finally:
            self.oracle.forget()

    def _run(self, module: Any, spared: Collection[int]) -> Progress:
        self.deadline = time.monotonic() + self.options.timeout
        self.forms = Forms(module.context, records())
        self.progress = progress = Progress()
        self.functions = functions = lift(module, self.forms)
        progress.cost_before = self.cost(functions)
        places = [place for place in range(len(functions)) if place not in spared and self.enabled]
        with only_ops_of_this_mlir(self.forms):
            self._settle(places)
        progress.cost_after = self.cost(functions)
        return progress

    def _settle(self, places: list[int]) -> None:
        """Run rounds on each function until one leaves it unchanged."""
        rounds, may_copy = 0, True
        while places and self.progress.stop_reason == SATURATED:
            copying = may_copy and rounds >= _ROUNDS_WITHOUT_COPYING
            rounds += 1
            changed = self._round(places, copying=copying)
            if copying and self.progress.stop_reason == NODE_LIMIT:
                self.progress.stop_reason, may_copy = SATURATED, False
            else:
                places = sorted({*changed, *self._round(places, late=True)})

    def _round(self, places: list[int], *, copying: bool = False, late: bool = False) -> list[int]:
        """One saturation and extraction. Gives the places of the functions that changed."""
        functions = [self.functions[place] for place in places]
        oracle, reason = _oracle_for(()) if late else self.oracle, self.progress.stop_reason
        is_reused = oracle in _IDLE and not copying
        saturation = self.new_saturation(oracle, copying)
        try:
            snapshot = self.saturate(saturation, functions, late=late)
            if is_reused and self.progress.stop_reason in (NODE_LIMIT, ITERATION_LIMIT):
                # Short of a fixed point, the result would depend on what ran here before.
                self.progress.stop_reason = reason
                saturation = self.new_saturation(oracle, copying)
                snapshot = self.saturate(saturation, functions)
        except Contradiction as clash:
            clash.rules = clash.rules or sorted(saturation.fired)
            raise FalseRule(self._blame(places, copying, clash)) from None
        if snapshot is None:
            return []
        progress = self.progress
        progress.rounds += 1
        progress.iterations += saturation.iterations
        progress.nodes = max(progress.nodes, saturation.size)
        progress.rules_fired += saturation.fired

        changed = []
        for place, function in zip(places, functions):
            slots = Slots(function, snapshot, self.costs)
            choice = extract(slots, self.solvers)
            self.functions[place], folds = self.rewrite(function, saturation, slots, choice)
            progress.rules_fired += folds
            if self.functions[place] is not function:
                changed.append(place)
        if not late and type(saturation) is Saturation and saturation.is_worth_reusing:
            _IDLE.clear()
            _IDLE[oracle] = saturation
        if changed and time.monotonic() > self.deadline:
            progress.stop_reason = TIMEOUT
        return changed

    def new_saturation(self, oracle: Oracle, copying: bool) -> Saturation:
        idle = None if copying else _IDLE.pop(oracle, None)
        if idle is None:
            return Saturation(oracle, copying=copying)
        idle.empty()
        return idle

    def rewrite(
        self, function: Function, saturation: Saturation, slots: Slots, choice: Choice
    ) -> tuple[Function, Counter[str]]:
        """The function lifted anew if it changed, and the folds of the ops that are no terms."""
        edited = write_back(function, slots, choice, self.forms)
        folds = regions.simplify(function.op, function.pinned, KnownScalars(self.forms).integer)
        return lift_again(function, self.forms) if edited or folds else function, folds

    def saturate(
        self, saturation: Saturation, functions: Sequence[Function], *, late: bool = False
    ) -> Snapshot | None:
        """None if the late normal forms, which run alone, have nothing to propose."""
        programs = [Program.over(function.live_nodes(), function.roots) for function in functions]
        proposals = [
            (form.name, pairs)
            for program in programs
            for ops in [{node.head.op for node in program.nodes}]
            for form in self.normal_forms
            if form.late == late
            and any(map(form.concerns, ops))
            and (pairs := form.propose(program, records()))
        ]
        if late and not proposals:
            return None
        for program in programs:
            saturation.add(program.nodes)
        for name, pairs in proposals:
            saturation.propose(name, pairs)

        ops = sum(len(program.nodes) for program in programs)
        nodes = self.options.node_limit or max(_LEAST_NODE_LIMIT, _NODES_PER_OP * ops)
        if saturation.copying:
            nodes = min(nodes, 1000 + 2 * _NODES_PER_OP * ops)
        # Rules would fold such a chain again, at one op an iteration. They get the next round.
        waits = _folded_depth([pair for _, pairs in proposals for pair in pairs]) > _DEEP_CHAIN
        iterations = 0 if waits else self.options.iteration_limit

        def rounding_may_change() -> bool:
            return not self.inexact.isdisjoint(saturation.fired)

        reason = saturation.run(
            Budget(nodes, iterations, self.deadline),
            lambda a, b: differ(a, b, rounding_may_change()),
        )
        if reason != SATURATED and not waits:
            self.progress.stop_reason = reason
        snapshot = read_back(saturation.database)
        clash = find_clash(snapshot, rounding_may_change())
        if clash:
            number, what = clash
            if isinstance(saturation, Witnessed):
                raise Contradiction(what, saturation.rules_behind(snapshot, number))
            raise Contradiction(what)
        return snapshot

    def _blame(self, places: list[int], copying: bool, clash: Contradiction) -> dict[int, str]:
        """Saturate each function alone, noting where rules fire. If none clashes, blame all."""
        clashes = {}
        for place in places:
            try:
                self.saturate(Witnessed(self.oracle, copying=copying), [self.functions[place]])
            except Contradiction as own:
                clashes[place] = own
        return {
            place: f"{self.functions[place].name} is left as it was: the {cause} met in one "
            f"class, so one of these rules is false: {', '.join(cause.rules)}"
            for place, cause in (clashes or dict.fromkeys(places, clash)).items()
        }
