"""Optimising a module: lift, saturate, extract and write back, until nothing changes."""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any

from eqopt.dialects import records
from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.extract.search import Choice, Solver, extract
from eqopt.egraph.extract.slots import Slots
from eqopt.egraph.language.laws import AnyRule, Contradiction, NormalForm, Program, Rule
from eqopt.egraph.saturate.answers import Oracle
from eqopt.egraph.saturate.contradictions import Witnessed, differ, find_clash
from eqopt.egraph.saturate.saturation import (
    ITERATION_LIMIT,
    NODE_LIMIT,
    SATURATED,
    TIMEOUT,
    Budget,
    Saturation,
)
from eqopt.egraph.saturate.snapshot import Snapshot, read_back
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.folds import simplify
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.known import KnownScalars
from eqopt.frontend.mlir.lift import Function, lift, lift_again
from eqopt.frontend.mlir.other_versions import only_ops_of_this_mlir
from eqopt.frontend.mlir.windows import window
from eqopt.frontend.mlir.write_back import write_back
from eqopt.hlo.calls import inline_calls
from eqopt.options import Options

_LEAST_NODE_LIMIT = 100_000
_NODES_PER_OP = 10

# Copying parents over `improve` edges costs more than a round, so it waits until rounds pile up.
_ROUNDS_WITHOUT_COPYING = 3

_DEEP_CHAIN = 32

_MOST_WINDOWS = 6  # in a row, since each still lifts the whole function again
_LARGEST_WINDOW = 0.75  # as a share of its function

Proposals = list[tuple[str, list[tuple[Node, Node]]]]
"""For each normal form, pairs of a node and what may replace it."""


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
    least_windowed = 2000
    """Up to this many ops, a window saves too little."""

    def __init__(self, rules: Sequence[AnyRule], costs: CostModel, options: Options) -> None:
        self.costs, self.options = costs, options
        self.enabled = bool(rules)
        self.oracle = _oracle_for(tuple(rule for rule in rules if isinstance(rule, Rule)))
        self.normal_forms = sorted(
            (rule for rule in rules if isinstance(rule, NormalForm)), key=lambda rule: rule.name
        )
        self._forms_for = cache(self._concerned_forms)
        self.inexact = {rule.name for rule in rules if rule.pack != "default"}
        self.solvers: list[Solver] = []
        if options.extract == "ilp":
            from eqopt.egraph.extract.ilp import solver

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
        self.converter = Converter(module.context, records())
        self.progress = progress = Progress()
        if self.enabled and (calls := inline_calls(module)):
            progress.rules_fired["inline_calls"] = calls
        self.functions = functions = lift(module, self.converter)
        progress.cost_before = self.cost(functions)
        places = [place for place in range(len(functions)) if place not in spared and self.enabled]
        with only_ops_of_this_mlir(self.converter):
            self._settle(places)
        progress.cost_after = self.cost(functions)
        return progress

    def _settle(self, places: list[int]) -> None:
        """Run rounds on each function until one over all of it leaves it unchanged."""
        rounds, may_copy = 0, True
        while places and self.progress.stop_reason == SATURATED:
            copying = may_copy and rounds >= _ROUNDS_WITHOUT_COPYING
            rounds += 1
            changed, reason = self._round(self._whole(places), copying=copying)
            if copying and reason == NODE_LIMIT:
                may_copy = False
                continue
            if reason == SATURATED:
                self._follow_up(changed)
            changed_late, late_reason = self._round(self._whole(places), late=True)
            self.progress.stop_reason = late_reason if reason == SATURATED else reason
            places = sorted({*changed, *changed_late})
            if places and time.monotonic() > self.deadline:
                self.progress.stop_reason = TIMEOUT

    def _whole(self, places: list[int]) -> dict[int, Function]:
        return {place: self.functions[place] for place in places}

    def _follow_up(self, places: list[int]) -> None:
        """In a large function, take what the last changes have exposed without reading the rest."""
        for _ in range(_MOST_WINDOWS):
            windows = {
                place: part
                for place, function in self._whole(places).items()
                if len(function.definitions) >= self.least_windowed
                for part in [window(function, function.touched)]
                if 0 < len(part.definitions) <= _LARGEST_WINDOW * len(function.definitions)
            }
            if not windows or time.monotonic() > self.deadline:
                return
            places, _reason = self._round(windows)

    def _round(
        self, functions: dict[int, Function], *, copying: bool = False, late: bool = False
    ) -> tuple[list[int], str]:
        """One saturation and extraction: the places that changed, and why saturation stopped."""
        shared = self._shared_weights() if late else {}
        programs = [
            Program.over(function.live_nodes(), [*function.roots, *shared.get(place, ())])
            for place, function in functions.items()
        ]
        proposals = self._proposals(programs, late)
        if late and not proposals:
            return [], SATURATED
        try:
            saturation, reason = self._saturated(programs, proposals, copying, late)
            snapshot = self._read_back(saturation)
        except Contradiction as clash:
            raise FalseRule(self._blame(list(functions), copying, clash)) from None
        progress = self.progress
        progress.rounds += 1
        progress.iterations += saturation.iterations
        progress.nodes = max(progress.nodes, saturation.size)
        progress.rules_fired.update(saturation.fired)

        changed = []
        for place, function in functions.items():
            slots = Slots(function, snapshot, self.costs)
            choice = extract(slots, self.solvers)
            rewritten, folds = self.rewrite(function, saturation, slots, choice)
            progress.rules_fired.update(folds)
            if rewritten is not function:
                self.functions[place] = rewritten
                changed.append(place)
        if not late and type(saturation) is Saturation and saturation.is_worth_reusing:
            _IDLE.clear()
            _IDLE[saturation.oracle] = saturation
        return changed, reason

    def _shared_weights(self) -> dict[int, list[Node]]:
        """Each function's large constants that another has too. Folding one would not free it."""
        holders: dict[Literal, dict[int, Node]] = defaultdict(dict)
        for place, function in enumerate(self.functions):
            for node in function.definitions:
                if (literal := node.head.literal) and not literal.is_small:
                    holders[literal][place] = node
        shared = defaultdict(list)
        for nodes in holders.values():
            for place in nodes if len(nodes) > 1 else ():
                shared[place].append(nodes[place])
        return shared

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
        touched = write_back(function, slots, choice, self.converter)
        # Writing back may have erased any of the pure ops. If so, another round follows.
        ops = [*(function.on_memrefs() if touched is None else ()), *function.pinned]
        folds = simplify(function.op, ops, KnownScalars(self.converter).integer)
        if touched is not None or folds:
            function = lift_again(function, self.converter)
            function.touched = touched or set()
        return function, folds

    def _proposals(self, programs: list[Program], late: bool = False) -> Proposals:
        return [
            (form.name, pairs)
            for program in programs
            for form in self._forms_for(frozenset([node.head.op for node in program.nodes]))
            if form.late == late and (pairs := form.propose(program, records()))
        ]

    def _concerned_forms(self, ops: frozenset[Op]) -> list[NormalForm]:
        return [form for form in self.normal_forms if any(map(form.concerns, ops))]

    def _saturated(
        self, programs: list[Program], proposals: Proposals, copying: bool, late: bool
    ) -> tuple[Saturation, str]:
        """Late normal forms run alone."""
        oracle = _oracle_for(()) if late else self.oracle
        while True:
            saturation = self.new_saturation(oracle, copying)
            reason = self._saturate(saturation, programs, proposals)
            # Short of a fixed point, the result would depend on what ran in the e-graph before.
            if not (saturation.is_reused and reason in (NODE_LIMIT, ITERATION_LIMIT)):
                return saturation, reason

    def _saturate(
        self, saturation: Saturation, programs: list[Program], proposals: Proposals
    ) -> str:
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
        reason = saturation.run(
            Budget(nodes, 0 if waits else self.options.iteration_limit, self.deadline),
            lambda a, b: differ(a, b, self._may_have_rounded(saturation)),
        )
        return SATURATED if waits else reason

    def _may_have_rounded(self, saturation: Saturation) -> bool:
        return not self.inexact.isdisjoint(saturation.fired)

    def _read_back(self, saturation: Saturation) -> Snapshot:
        snapshot = read_back(saturation.database)
        if clash := find_clash(snapshot, self._may_have_rounded(saturation)):
            number, what = clash
            if isinstance(saturation, Witnessed):
                raise Contradiction(what, saturation.rules_behind(snapshot, number))
            raise Contradiction(what, saturation.fired)
        return snapshot

    def _blame(self, places: list[int], copying: bool, clash: Contradiction) -> dict[int, str]:
        """Saturate each function alone, noting where rules fire. If none clashes, blame all."""
        clashes = {}
        for place in places:
            function, saturation = self.functions[place], Witnessed(self.oracle, copying=copying)
            programs = [Program.over(function.live_nodes(), function.roots)]
            try:
                self._saturate(saturation, programs, self._proposals(programs))
                self._read_back(saturation)
            except Contradiction as own:
                clashes[place] = own
        return {
            place: f"{self.functions[place].name} is left as it was: the {cause} met in one "
            f"class, so one of these rules is false: {', '.join(cause.rules)}"
            for place, cause in (clashes or dict.fromkeys(places, clash)).items()
        }
