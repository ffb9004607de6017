"""Slots that can be made from one another, such as the layouts of one value, chosen together."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eqopt.egraph.extract.slots import Option, Slots

_MOST_ENTRIES = 16
_LARGEST_SHARED = 96


class Way(NamedTuple):
    """Choices that fill some slots of a group, their price, and what they need from outside."""

    price: int
    needs: frozenset[int]
    choices: tuple[tuple[int, Option], ...]


def groups_of(slots: Slots) -> list[list[int]]:
    """Strongly connected components, operands first (Tarjan's algorithm, without recursion).

    networkx has this too, but takes longer to import than most programs take to optimise.
    """
    options, done = slots.options, len(slots.options) + 1
    index, low = [0] * len(options), [0] * len(options)
    groups: list[list[int]] = []
    open_slots, count = [], 0
    work = [(-1, iter(slots.roots))]
    while True:
        slot, operands = work[-1]
        for operand in operands:
            if not index[operand]:
                count += 1
                index[operand] = low[operand] = count
                open_slots.append(operand)
                work.append((operand, iter([s for o in options[operand] for s in o.operands])))
                break
            if slot >= 0 and low[operand] < low[slot]:
                low[slot] = low[operand]
        else:
            work.pop()
            if slot < 0:
                return groups
            if low[slot] == index[slot]:
                group: list[int] = []
                while not group or group[-1] != slot:
                    group.append(open_slots.pop())
                    low[group[-1]] = done
                groups.append(group)
            elif low[slot] < low[work[-1][0]]:
                low[work[-1][0]] = low[slot]


class Cycle:
    """A group of several slots. `estimate` prices the slots outside it."""

    def __init__(self, group: Sequence[int], slots: Slots, estimate: Sequence[int]) -> None:
        self.members = frozenset(group)
        self.own = slots.own
        self.entries: list[tuple[int, int, Option]] = []  # options that need nothing inside
        self._users: dict[int, list[tuple[int, int, Option, list[int]]]] = defaultdict(list)
        for slot in sorted(group):
            for option in slots.options[slot]:
                operands = dict.fromkeys(option.operands)
                inner = [s for s in operands if s in self.members]
                price = option.price + sum([estimate[s] for s in operands if s not in self.members])
                if not inner:
                    self.entries.append((price, slot, option))
                for operand in inner:
                    self._users[operand].append((price, slot, option, inner))
        self.entries.sort(key=lambda entry: entry[:2])
        self.prices, self.best = self._spread(self.entries)
        self._from_entry: list[tuple[dict[int, int], dict[int, Option]]] = []

    def _spread(
        self, starts: Iterable[tuple[int, int, Option]]
    ) -> tuple[dict[int, int], dict[int, Option]]:
        """The cheapest way to each slot from `starts` (Knuth's form of Dijkstra's algorithm)."""
        prices: dict[int, int] = {}
        chosen: dict[int, Option] = {}
        heap = [(price, n, slot, option) for n, (price, slot, option) in enumerate(starts)]
        heapq.heapify(heap)
        count = len(heap)
        while heap:
            price, _, slot, option = heapq.heappop(heap)
            if slot in prices:
                continue
            prices[slot], chosen[slot] = price, option
            for step, user, option, inner in self._users.get(slot, ()):
                if user in prices:
                    continue
                if len(inner) == 1:
                    step += price
                elif all(operand in prices for operand in inner):
                    step += sum(prices[operand] for operand in inner)
                else:
                    continue
                count += 1
                heapq.heappush(heap, (step, count, user, option))
        return prices, chosen

    def choices(self, wanted: frozenset[int]) -> list[dict[int, Option]]:
        """Good ways to fill `wanted`: the input's, the cheapest, and one from each entry."""
        found = [self._closure(wanted, self.best)]
        if wanted <= self.own.keys():
            found.insert(0, self._closure(wanted, self.own))
        if not self._from_entry:
            entries = self.entries[:_MOST_ENTRIES]
            self._from_entry = [self._spread([(0, slot, option)]) for _, slot, option in entries]
        for prices, chosen in self._from_entry:
            if not wanted <= prices.keys():
                if not wanted.isdisjoint(prices):
                    found.append(self._closure(wanted, {**self.best, **chosen}))
                continue
            found.append(self._closure(wanted, chosen))
            if len(wanted) > 1 and len(self.members) <= _LARGEST_SHARED:
                found.append(self._sharing(wanted, prices, chosen))
        return found

    def _sharing(
        self, wanted: frozenset[int], prices: dict[int, int], chosen: dict[int, Option]
    ) -> dict[int, Option]:
        """Fill the nearest slot first, and let each next one start from all that is there."""
        built: dict[int, Option] = {}
        while True:
            nearest = min(wanted - built.keys(), key=lambda slot: (prices[slot], slot))
            built = self._closure([*built, nearest], chosen)
            if wanted <= built.keys():
                return built
            prices, chosen = self._spread([(0, slot, option) for slot, option in built.items()])

    def _closure(self, wanted: Iterable[int], chosen: Mapping[int, Option]) -> dict[int, Option]:
        closure, stack = {}, list(wanted)
        while stack:
            slot = stack.pop()
            if slot not in closure and slot in self.members:
                closure[slot] = chosen[slot]
                stack += chosen[slot].operands
        return closure
