"""An e-graph as one function sees it: a slot for each class in each block that may need it.

A block reuses a class that an earlier op in a dominating block computes, and otherwise has
its own slot for it. So nothing is hoisted, and a value is paid for once per place.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from copy import copy
from typing import NamedTuple

from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.extract.reach import Reach
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.types import I1
from eqopt.egraph.terms.units import Scope


class Option(NamedTuple):
    """One way to fill a slot: an op on other slots, or with no head, one slot that improves it."""

    price: int
    head: Head | None
    operands: tuple[int, ...]


Choice = dict[int, Option]

_GIVEN = Option(0, Head.of(LEAF, (), {"static": False}, I1), ())


class Slots:
    def __init__(self, reach: Reach, costs: CostModel) -> None:
        self.reach, self.costs = reach, costs
        self.revision = revision = reach.revision
        self.snapshot = reach.snapshot
        self.places: list[tuple[int, Scope | None]] = []
        self.options: list[list[Option]] = []
        self.given: dict[int, Node] = {}
        """Leaves, and the nodes that stay whatever is chosen."""
        self.original: dict[int, Node] = {}
        """The first of the function's nodes in a slot."""
        self.own: Choice = {}
        """The function's own choice."""
        self.slot_of: dict[Node, int] = {}
        self._slots: dict[tuple[int, Scope], int] = {}
        self._first: dict[int, dict[Scope, Node]] = defaultdict(dict)

        self.nodes = revision.in_order(reach.nodes)
        """The nodes to decide."""
        self._place_nodes()
        used_outside = [n for n in self.nodes if revision.uses[n] > reach.inner_uses[n]]
        self.roots = list(dict.fromkeys([self.slot_of[node] for node in used_outside]))
        self.uses = Counter([slot for option in self.own.values() for slot in option.operands])
        while len(self.options) < len(self.places):
            self.options.append(self._options(len(self.options)))

    def _place_nodes(self) -> None:
        scopes, slot_of, number_of = self.revision.scopes, self.slot_of, self.snapshot.number
        for node in self.nodes:
            number, scope = number_of(node), scopes[node]
            slot = slot_of[node] = self._slot(number, scope)
            if slot not in self.given and self.original.setdefault(slot, node) is node:
                self._first[number][scope] = node
        for slot, node in self.original.items():
            operands = [slot_of[a] if a in slot_of else self._give(a) for a in node.args]
            price = self.costs.price(node.head, scopes[node].loops)
            self.own[slot] = Option(price, node.head, tuple(operands))

    def _give(self, node: Node) -> int:
        if node not in self.slot_of:
            slot = self.slot_of[node] = len(self.places)
            self.places.append((self.snapshot.number(node), None))
            self.given[slot], self.own[slot] = node, _GIVEN
        return self.slot_of[node]

    def _slot(self, number: int, scope: Scope) -> int:
        slot = self._slots.get((number, scope))
        if slot is None:
            slot = self._slots[number, scope] = self._find_slot(number, scope)
        return slot

    def _find_slot(self, number: int, scope: Scope) -> int:
        scopes, anchors = self.revision.scopes, self.revision.anchors
        for node in self.reach.holders(number)[:1]:
            if node not in self.reach.nodes:
                home = scopes.get(node, scope)
                if home is scope or (anchors[node] < scope.start and scope.is_inside(home)):
                    return self._give(node)
        if scope.parent and (first := self._first.get(number)):
            for outer in scope.ancestors_among(first):
                if anchors[first[outer]] < scope.start:
                    return self.slot_of[first[outer]]
        self.places.append((number, scope))
        return len(self.places) - 1

    def _options(self, slot: int) -> list[Option]:
        number, scope = self.places[slot]
        own, better = self.own.get(slot), self.snapshot.better.get(number, ())
        if own and (scope is None or not (better or self.snapshot.rows[number])):
            return [own]
        options = [self.option(slot, None, (other,)) for other in better]
        members = self.snapshot.members(number)
        constants = [member for member in members if member[0].literal]
        options += [self.option(slot, head, operands) for head, operands in constants or members]
        if own:
            options.insert(0, own)
        options.sort(key=lambda option: option.price)
        cheapest: dict[frozenset[int], Option] = {}
        for option in options:
            if slot not in option.operands:
                cheapest.setdefault(frozenset(option.operands), option)
        return list(cheapest.values())

    def option(self, slot: int, head: Head | None, classes: tuple[int, ...]) -> Option:
        """It costs one more than the function's own choice, so only strict gains are taken."""
        scope = self.places[slot][1]
        assert scope is not None
        price = self.costs.price(head, scope.loops) if head else 0
        return Option(price + 1, head, tuple([self._slot(number, scope) for number in classes]))

    def with_proposals_alone(self) -> Slots:
        """The function's own nodes can only stay, or give way to what a normal form proposes."""
        fewer = copy(self)
        fewer.options = [
            [self.own[slot]]
            if slot in self.own and number not in self.snapshot.proposed
            else options
            for slot, ((number, _), options) in enumerate(zip(self.places, self.options))
        ]
        return fewer

    def needed(self, choice: Choice) -> Choice:
        """The part of a choice that the roots use."""
        needed, stack = {}, list(self.roots)
        while stack:
            slot = stack.pop()
            if slot not in needed:
                needed[slot] = option = choice[slot]
                stack += option.operands
        return needed
