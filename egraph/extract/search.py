"""Choosing the cheapest DAG, with shared values paid for once.

Slots are decided from the roots down. An undecided choice is a table of alternatives, each
with the slots that it still needs. Tables are joined only when they need the same slot, and
shrink to one alternative where all need the same: at a class that every solution uses. This
is exact while tables stay within `_BEAM` and `_WIDEST`, apart from the shortlist within a cycle.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from eqopt.egraph.extract.cost import TIER, Cost
from eqopt.egraph.extract.cycles import Cycle, Way, groups_of
from eqopt.egraph.extract.slots import Choice, Option, Slots
from eqopt.egraph.terms.ops import LEAF

Solver = Callable[[Slots], Choice]

_BEAM = 48
_WIDEST = 256  # undecided slots in an alternative, each of which costs a pass over the others
_NOTHING: frozenset[int] = frozenset()

# What is still needed -> (the price so far, the ways taken as a tree of pairs).
_Alternatives = dict[frozenset[int], tuple[int, Any]]


def extract(slots: Slots, solvers: Iterable[Solver] = ()) -> Choice:
    """The needed slots with their options: the input's own, unless others are strictly better."""
    best = slots.needed(slots.own)
    if all(options == [slots.own.get(slot)] for slot, options in enumerate(slots.options)):
        return best
    for choice in map(slots.needed, chain(_searches(slots), (solve(slots) for solve in solvers))):
        if price_of(choice) < price_of(best) and cost_of(slots, choice) <= cost_of(slots, best):
            best = choice
    return best


def _searches(slots: Slots) -> Iterator[Choice]:
    search = _Search(slots)
    yield search.run()
    if search.has_overflowed and slots.snapshot.proposed:
        # What earlier rounds have left in the e-graph must not crowd out a plan of this one.
        yield _Search(slots.with_proposals_alone()).run()


def price_of(choice: Choice) -> int:
    return sum([option.price for option in choice.values()]) >> TIER


def cost_of(slots: Slots, choice: Choice) -> Cost:
    placed = Counter(
        [
            (option.head, scope.loops)
            for slot, option in choice.items()
            if option.head and (scope := slots.places[slot][1])
        ]
    )
    return slots.costs.total(placed.items())


class _Table:
    __slots__ = ("alternatives",)

    def __init__(self, alternatives: _Alternatives) -> None:
        self.alternatives = alternatives  # emptied when the table is replaced


class _Search:
    def __init__(self, slots: Slots) -> None:
        count = len(slots.options)
        self.slots = slots
        self.groups = groups_of(slots)
        self.group_of = [0] * count
        self.cycles: dict[int, Cycle] = {}
        self.estimate = [0] * count
        """A slot's price with its operands', divided among its users."""
        self.choice: Choice = {}
        self.has_overflowed = False
        self.settled: set[int] = set()
        """Leaves and values made from constants. They do no work, so each user is simply
        charged its estimate, which keeps weights out of the tables."""
        self.certain = set(slots.roots)
        self.waiting: dict[int, list[_Table]] = defaultdict(list)

    def run(self) -> Choice:
        for number, group in enumerate(self.groups):
            self._estimate(number, group)
        for number in reversed(range(len(self.groups))):
            if self.groups[number][0] not in self.settled:
                self._decide(number, self.groups[number])
        return self.choice

    def _estimate(self, number: int, group: list[int]) -> None:
        slots, estimate = self.slots, self.estimate
        if len(group) == 1:
            price, best = -1, None
            for option in slots.options[group[0]]:
                total = option.price
                for operand in set(option.operands):
                    total += estimate[operand]
                if best is None or total < price:
                    price, best = total, option
            assert best is not None
            prices, chosen = {group[0]: price}, {group[0]: best}
        else:
            cycle = self.cycles[number] = Cycle(group, slots, estimate)
            prices, chosen = cycle.prices, cycle.best
        for slot in group:
            self.group_of[slot] = number
            estimate[slot] = prices[slot] // (slots.uses.get(slot) or 1)
        if all(self._is_settled(option, chosen) for option in chosen.values()):
            self.settled.update(group)
            self.choice.update(chosen)

    def _is_settled(self, option: Option, group: Choice) -> bool:
        if option.head is None or option.head.static:
            return all(slot in self.settled or slot in group for slot in option.operands)
        return option.head.op is LEAF

    def _decide(self, number: int, group: list[int]) -> None:
        tables = [table for table in self.waiting.pop(number, ()) if table.alternatives]
        certain = frozenset([slot for slot in group if slot in self.certain])
        if certain and len(group) == 1:
            for table in tables:  # the slot is needed anyway, so it ties no tables together
                self._settle(self._take(table))
            tables = []
            options = self.slots.options[group[0]]
            if len(options) == 1:
                self.choice[group[0]] = options[0]
                self.certain.update(options[0].operands)
                return
        if not tables and not certain:
            return

        members = frozenset(group)
        ways = {_NOTHING: [Way(0, _NOTHING, ())]}
        extended: _Alternatives = {}
        for needs, (price, trail) in self._join(tables).items():
            wanted, rest = needs & members | certain, needs - members
            if wanted not in ways:
                ways[wanted] = self._ways(number, wanted)
            for way in ways[wanted]:
                key, total = rest | way.needs, price + way.price
                if key not in extended or total < extended[key][0]:
                    extended[key] = total, (trail, way)
        self._settle(extended)

    def _ways(self, number: int, wanted: frozenset[int]) -> list[Way]:
        if number in self.cycles:
            candidates = self.cycles[number].choices(wanted)
        else:
            [slot] = wanted
            candidates = [{slot: option} for option in self.slots.options[slot]]
        ways: dict[frozenset[int], Way] = {}
        for choices in candidates:
            outside = {s for option in choices.values() for s in option.operands} - choices.keys()
            price = sum([option.price for option in choices.values()])
            price += sum([self.estimate[s] for s in outside if s in self.settled])
            needs = frozenset(s for s in outside if s not in self.settled and s not in self.certain)
            if needs not in ways or price < ways[needs].price:
                ways[needs] = Way(price, needs, tuple(choices.items()))
        return list(ways.values())

    @staticmethod
    def _take(table: _Table) -> _Alternatives:
        alternatives, table.alternatives = table.alternatives, {}
        return alternatives

    def _join(self, tables: list[_Table]) -> _Alternatives:
        joined: _Alternatives = self._take(tables[0]) if tables else {_NOTHING: (0, None)}
        for table in tables[1:]:
            product: _Alternatives = {}
            for more, (extra, other) in self._take(table).items():
                for needs, (price, trail) in joined.items():
                    key = needs | more
                    if key not in product or price + extra < product[key][0]:
                        product[key] = price + extra, (trail, other)
            joined = self._prune(product)
        return joined

    def _prune(self, alternatives: _Alternatives) -> _Alternatives:
        """Drop what needs more for no less; then keep the most promising."""
        kept: _Alternatives = {}
        certain = self.certain
        ordered = sorted(alternatives.items(), key=lambda item: item[1][0])
        if len(ordered) > _BEAM:
            ordered.sort(key=lambda item: item[1][0] + self._outlook(item[0]))
        for needs, entry in ordered:
            if not needs.isdisjoint(certain):
                needs = frozenset([slot for slot in needs if slot not in certain])
            for other, (price, _) in kept.items():
                if other <= needs and price <= entry[0]:
                    break
            else:
                kept[needs] = entry
                if len(kept) == _BEAM:
                    self.has_overflowed = True
                    break
        return kept

    def _outlook(self, needs: frozenset[int]) -> int:
        """A guess at what is left to pay. A group's slots share nearly all that is below them."""
        dearest: dict[int, int] = {}
        for slot in needs:
            if slot not in self.certain:
                group = self.group_of[slot]
                dearest[group] = max(dearest.get(group, 0), self.estimate[slot])
        return sum(dearest.values())

    def _settle(self, alternatives: _Alternatives) -> None:
        alternatives = self._prune(alternatives)
        common = frozenset.intersection(*alternatives)
        if max(map(len, alternatives)) > len(common) + _WIDEST:
            common = min(alternatives, key=lambda it: alternatives[it][0] + self._outlook(it))
            alternatives, self.has_overflowed = {common: alternatives[common]}, True
        self.certain |= common
        if len(alternatives) == 1:
            [(_, trail)] = alternatives.values()
            self._commit(trail)
            return
        table = _Table({needs - common: entry for needs, entry in alternatives.items()})
        for group in {self.group_of[slot] for slot in _NOTHING.union(*table.alternatives)}:
            self.waiting[group].append(table)

    def _commit(self, trail: Any) -> None:
        stack = [trail]
        while stack:
            item = stack.pop()
            if isinstance(item, Way):
                self.choice.update(item.choices)
            elif item is not None:
                stack += item
