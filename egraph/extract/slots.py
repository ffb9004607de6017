"""An e-graph as one function sees it: a slot for each class in each block that may need it.

A block reuses a class that an earlier op in a dominating block computes, and otherwise has
its own slot for it. So nothing is hoisted, and a value is paid for once per place.
"""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.saturate.snapshot import Snapshot
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.units import Scope, Unit


class Option(NamedTuple):
    """One way to fill a slot: an op on other slots, or with no head, one slot that improves it."""

    price: int
    head: Head | None
    operands: tuple[int, ...]


class Slots:
    def __init__(self, unit: Unit, snapshot: Snapshot, costs: CostModel) -> None:
        self.snapshot, self.costs = snapshot, costs
        self.places: list[tuple[int, Scope | None]] = []
        self.options: list[list[Option]] = []
        self.leaves: dict[int, Node] = {}
        self.original: dict[int, Node] = {}
        """The first of the input's nodes in a slot."""
        self.own: dict[int, Option] = {}
        """The input's own choice."""
        self.slot_of: dict[Node, int] = {}
        self._slots: dict[tuple[int, Scope | None], int] = {}
        self._first: dict[tuple[int, Scope], int] = {}
        self._leaf_slots: dict[int, int] = {}

        self._place_input(unit)
        self.roots = list(dict.fromkeys(self.slot_of[root] for root in unit.roots))
        self.uses = Counter([slot for option in self.own.values() for slot in option.operands])
        while len(self.options) < len(self.places):
            self.options.append(self._options(len(self.options)))

    def _place_input(self, unit: Unit) -> None:
        class_of, slot_of = self.snapshot.class_of, self.slot_of
        for root in unit.roots:
            self._place_leaf(root)
        for position, (node, scope) in enumerate(unit.definitions.items()):
            number = class_of.get(node)
            if number is None:
                continue
            for arg in node.args:
                if arg not in slot_of:
                    self._place_leaf(arg)
            slot = slot_of[node] = self._slot(number, scope)
            if slot not in self.own:
                self._first[number, scope] = position
                self.original[slot] = node
                price = self.costs.price(node.head, scope.loop_depth)
                self.own[slot] = Option(price, node.head, tuple([slot_of[a] for a in node.args]))

    def _place_leaf(self, node: Node) -> None:
        if node.head.op is LEAF and node not in self.slot_of:
            slot = self.slot_of[node] = len(self.places)
            number = self.snapshot.class_of[node]
            self.places.append((number, None))
            self._leaf_slots[number] = slot
            self.leaves[slot] = node
            self.own[slot] = Option(0, node.head, ())

    def _slot(self, number: int, scope: Scope) -> int:
        slot = self._slots.get((number, scope))
        if slot is None:
            slot = self._leaf_slots.get(number)
        if slot is None:
            outer = scope.parent
            while outer and self._first.get((number, outer), scope.start) >= scope.start:
                outer = outer.parent
            if outer:
                slot = self._slots[number, outer]
            else:
                slot = len(self.places)
                self.places.append((number, scope))
            self._slots[number, scope] = slot
        return slot

    def _options(self, slot: int) -> list[Option]:
        number, scope = self.places[slot]
        own = self.own.get(slot)
        members, better = self.snapshot.nodes[number], self.snapshot.better.get(number, ())
        if own and (scope is None or (len(members) == 1 and not better)):
            return [own]
        assert scope is not None
        # Whatever the input did not choose costs one more, so only strict gains are taken.
        options = [Option(1, None, (self._slot(other, scope),)) for other in better]
        constants = [member for member in members if member[0].literal]
        for head, operands in constants or members:
            price = self.costs.price(head, scope.loop_depth) + 1
            options.append(Option(price, head, tuple([self._slot(c, scope) for c in operands])))
        if own:
            options.insert(0, own)
        options.sort(key=lambda option: option.price)
        cheapest: dict[frozenset[int], Option] = {}
        for option in options:
            if slot not in option.operands:
                cheapest.setdefault(frozenset(option.operands), option)
        return list(cheapest.values())

    def needed(self, choice: dict[int, Option]) -> dict[int, Option]:
        """The part of a choice that the roots use."""
        needed, stack = {}, list(self.roots)
        while stack:
            slot = stack.pop()
            if slot not in needed:
                needed[slot] = option = choice[slot]
                stack += option.operands
        return needed
