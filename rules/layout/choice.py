"""Choosing a layout for each op, so that the conversions between them cost the least.

Values are decided from the results up. What is undecided is a table of alternatives, each with
the layouts that it wants of the values above. Tables are joined only when they want the same
value, and end where nothing above has a choice. This is exact while they stay within the limits.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import compress
from typing import Any

from eqopt.rules.layout.families import NEVER, Family, Placement

_BEAM = 24  # alternatives in a table
_WIDEST = 12  # values in a table. A training step reads most of its forward pass much later.

Choice = dict[Family, Placement]
"""How each value whose op has a choice is computed."""

# For each family the layouts that are wanted -> (the price so far, the choices as a tree of pairs).
_Alternatives = dict[tuple[int, ...], tuple[int, Any]]


class _Table:
    def __init__(self, families: list[Family], alternatives: _Alternatives) -> None:
        self.families, self.alternatives = families, alternatives

    def joined(self, other: _Table) -> _Table:
        families = list(dict.fromkeys((*self.families, *other.families)))
        more = (0,) * (len(families) - len(self.families))
        places = [families.index(family) for family in other.families]
        product: _Alternatives = {}
        for theirs, (extra, rest) in other.alternatives.items():
            for ours, (price, trail) in self.alternatives.items():
                both = [*ours, *more]
                for place, layouts in zip(places, theirs):
                    both[place] |= layouts
                key = tuple(both)
                if key not in product or price + extra < product[key][0]:
                    product[key] = price + extra, (trail, rest)
        return _Table(families, product).pruned()

    def decided(self, family: Family) -> _Table:
        """With each way to compute `family` in the place of what is wanted of it."""
        at = self.families.index(family)
        kept = [other for other in self.families if other is not family]
        above = [other for other, _ in family.placements[0].needs if other.is_open]
        families = list(dict.fromkeys((*kept, *above)))
        more = (0,) * (len(families) - len(kept))
        ways = [
            (way, [(families.index(f), 1 << n & ~f.fixed) for f, n in way.needs if f.is_open])
            for way in family.placements
        ]
        extended: _Alternatives = {}
        for wants, (price, trail) in self.alternatives.items():
            rest, wanted = [*wants[:at], *wants[at + 1 :], *more], wants[at] | family.fixed
            for way, needs in ways:
                total = price + way.price + family.price(way.layout, wanted)
                if total < NEVER:
                    new = rest.copy()
                    for place, layouts in needs:
                        new[place] |= layouts
                    key = tuple(new)
                    if key not in extended or total < extended[key][0]:
                        extended[key] = total, (trail, {family: way})
        return _Table(families, extended).pruned()

    def pruned(self) -> _Table:
        if len(self.alternatives) > _BEAM:
            self.alternatives = dict(sorted(self.alternatives.items(), key=self._outlook)[:_BEAM])
        return self

    def _outlook(self, item: tuple[tuple[int, ...], tuple[int, Any]]) -> int:
        return item[1][0] + sum(map(Family.least_price, self.families, item[0]))

    def parted(self) -> list[_Table]:
        """A value of which all alternatives want the same needs only a table of its own.

        In a table that is too wide, the best alternative decides for the longest waiting values.
        """
        if (excess := len(self.families) - _WIDEST) > 0 and self.alternatives:
            best = min(self.alternatives.items(), key=self._outlook)[0][:excess]
            self.alternatives = {k: v for k, v in self.alternatives.items() if k[:excess] == best}
        columns = list(zip(*self.alternatives))
        is_open = [len(set(column)) > 1 for column in columns]
        if all(is_open):
            return [self]
        rest = {tuple(compress(wants, is_open)): it for wants, it in self.alternatives.items()}
        settled = [
            _Table([family], {column[:1]: (0, None)})
            for family, column, varies in zip(self.families, columns, is_open)
            if not varies
        ]
        return [_Table(list(compress(self.families, is_open)), rest), *settled]


def cheapest(families: Sequence[Family]) -> Choice:
    """`families` are in the order of the program."""
    waiting: dict[Family, list[_Table]] = {family: [] for family in families}
    trails = []
    for family in families:
        if family.is_open:
            family.look_above()
    for family in reversed(families):
        tables = [table for table in waiting.pop(family) if table.families]
        if not tables and len(family.placements) == 1:
            continue
        table = _Table([], {(): (0, None)}) if tables else _Table([family], {(0,): (0, None)})
        for other in tables:
            table = table.joined(other)
            other.families = []  # it lives on in the join
        for part in table.decided(family).parted():
            for above in part.families:
                waiting[above].append(part)
            if not part.families:
                trails += [trail for _, trail in part.alternatives.values()]
    choice: Choice = {}
    while trails:
        if isinstance(trail := trails.pop(), dict):
            choice.update(trail)
        elif trail:
            trails += trail
    return choice


def sunk(families: Sequence[Family]) -> Choice:
    """Each op works in the layout that an operand has, so conversions come as late as they can."""
    choice: Choice = {}
    for family in families:
        choice[family] = min(
            family.placements,
            key=lambda way: (
                sum(f.price(choice[f].layout, 1 << n) for f, n in way.needs if f.is_open),
                way.price,
            ),
        )
    return choice


def risen(families: Sequence[Family]) -> Choice:
    """Each op works in the layout that its users want, so conversions come as early as they can."""
    choice: Choice = {}
    wanted = {family: family.fixed for family in families}
    for family in reversed(families):
        prices = [
            (family.price(way.layout, wanted[family]), way.price) for way in family.placements
        ]
        choice[family] = family.placements[prices.index(min(prices))]
        for above, layout in choice[family].needs:
            wanted[above] |= 1 << layout
    return choice
