"""An optimisation run that keeps, for each value that it changes, the rules that it needed."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.extract.search import Choice
from eqopt.egraph.extract.slots import Slots
from eqopt.egraph.language.laws import AnyRule
from eqopt.egraph.saturate.answers import Oracle
from eqopt.egraph.saturate.saturation import Saturation
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import LEAF
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.lift import Function
from eqopt.options import Options
from eqopt.pipeline import Optimiser
from eqopt.study.derivation import Chain, Derivation, firings_in
from eqopt.study.notation import expression
from eqopt.study.proofs import Logged, Transcript


@dataclass
class Change:
    """One value, as text."""

    value: str
    place: str
    old: str
    new: str
    steps: list[dict[str, str]]


@dataclass
class Round:
    """One saturation and extraction, for one function."""

    function: Function
    log: Logged
    slots: Slots
    choice: Choice
    chains: list[Chain]
    """One for each of the function's roots."""
    names: dict[Node, str]
    changes: list[Change]
    cost_before: Cost
    cost_after: Cost = field(default_factory=Cost)
    folds: Counter[str] = field(default_factory=Counter)
    """Folds of ops with regions or effects, which are made outside the e-graph."""


class Explainer(Optimiser):
    least_windowed = sys.maxsize  # each round is shown whole

    def __init__(
        self, rules: Sequence[AnyRule], costs: CostModel, options: Options, transcript: bool = False
    ) -> None:
        super().__init__(rules, costs, options)
        self.transcript = transcript
        self.rounds: list[Round] = []
        self._names: dict[Any, str] = {}
        self._made = 0

    def new_saturation(self, oracle: Oracle, copying: bool) -> Saturation:
        """Never copies parents: more rounds get as far, and each can be explained."""
        return Logged(oracle, Transcript() if self.transcript and not self.rounds else None)

    def rewrite(
        self, function: Function, saturation: Saturation, slots: Slots, choice: Choice
    ) -> tuple[Function, Counter[str]]:
        assert isinstance(saturation, Logged)
        derivation = Derivation(saturation, slots, choice)
        names = self._name(function)
        changes = _changes(function, derivation, names)
        chains = [derivation.chain_of(root) for root in function.roots]
        cost = self.cost([function])
        self.rounds.append(Round(function, saturation, slots, choice, chains, names, changes, cost))
        for node, value in function.values.items():  # an erased value's address may be used again
            slot = slots.slot_of.get(node, -1)
            stays = slot in choice and slots.original.get(slot) is node
            if node.op is not LEAF and not (stays and choice[slot] is slots.own[slot]):
                self._names.pop(value, None)
        rewritten, folds = super().rewrite(function, saturation, slots, choice)
        self.rounds[-1].cost_after, self.rounds[-1].folds = self.cost([rewritten]), folds
        return rewritten, folds

    def _name(self, function: Function) -> dict[Node, str]:
        """Values keep the names that MLIR prints for the input. New ones are numbered on."""
        is_first = all(earlier.function.op is not function.op for earlier in self.rounds)
        state = ir.AsmState(function.op, use_local_scope=True) if is_first else None
        names = {}
        for node, value in function.values.items():
            if node.type.parts:
                continue
            if state is not None:
                self._names[value] = value.get_name(state)
            elif value not in self._names:
                self._made += 1
                self._names[value] = f"%new{self._made}"
            names[node] = self._names[value]
        return names


def _changes(function: Function, derivation: Derivation, names: dict[Node, str]) -> list[Change]:
    slots, choice = derivation.slots, derivation.choice
    survivors = [n for n in names if slots.slot_of.get(n) in choice]
    shown: dict[Node, str] = {}
    for node in survivors:
        shown.setdefault(derivation.term_of[node], names[node])
    for node in survivors:
        shown.setdefault(derivation.chosen[slots.slot_of[node]], names[node])

    def spelled(term: Node, own_name: str) -> str:
        """Ops that go are spelled out, but not beyond the values that stay."""
        return expression(term, shown.get, depth=int(shown.get(term, own_name) != own_name))

    changes, done = [], set[Chain]()
    for node in survivors:
        chain, name = derivation.chain_of(node), names[node]
        steps = [
            {
                "rule": step.firing.rule,
                "direction": step.direction,
                "before": expression(step.before, shown.get),
                "after": spelled(step.after, name),
            }
            for step in firings_in(chain, done)
            if step.firing
        ]
        if steps:
            owner = function.ops.get(node)
            place = _place(owner.location) if owner else ""
            old, new = expression(chain.start, shown.get), spelled(chain.end, name)
            changes.append(Change(name, place, old, new, steps))
    return changes


def _place(location: Any) -> str:
    line = getattr(location, "start_line", None) if "fused" not in str(location) else None
    return f"line {line}" if line else ""
