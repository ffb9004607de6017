"""A program with each chain of reshapes and transposes as one view of the value at its start."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.rules.layout.conversions import Price, spelling
from eqopt.rules.layout.passages import Moved
from eqopt.rules.layout.views import View, between, fits, unchanged

NEVER = 1 << 4096
"""The price of a conversion that cannot be spelled."""


class Conversion(NamedTuple):
    price: int
    start: int
    end: int
    heads: tuple[Head, ...]


class Layouts:
    """The layouts that values of one type are seen in. They are numbered, and a set is a mask.

    `likes` are ops of the dialects that conversions are spelled in, the preferred first.
    """

    def __init__(
        self, type_: Type, static: bool, multiple: int, likes: tuple[Head, ...], price: Price
    ) -> None:
        self.type, self.static, self.multiple = type_, static, multiple
        self.likes, self._price_of = likes, price
        self.views = [unchanged(dims(type_))]
        self._numbers = {self.views[0]: 0}
        self._conversions: dict[tuple[int, int], Conversion] = {}
        self._routes: dict[tuple[int, int], tuple[int, list[Conversion]]] = {}

    def number(self, view: View) -> int:
        if view not in self._numbers:
            if not fits(self.type.dims, view, self.multiple):
                raise Unfit("the value may not have the layout")
            self._numbers[view] = len(self.views)
            self.views.append(view)
        return self._numbers[view]

    def conversion(self, have: int, want: int) -> Conversion:
        found = self._conversions.get((have, want))
        if found is None:
            found = Conversion(NEVER, have, want, ())
            with suppress(Unfit):
                view = between(self.views[have], self.views[want])
                if heads := spelling(self.type, self.static, view, self.likes):
                    found = Conversion(sum(map(self._price_of, heads)), have, want, heads)
            self._conversions[have, want] = found
        return found

    def route(self, have: int, wanted: int) -> tuple[int, list[Conversion]]:
        """The price of the wanted layouts, and their conversions, each from the nearest at hand."""
        found = self._routes.get((have, wanted))
        if found is None:
            left = [self.conversion(have, want) for want in members(wanted & ~(1 << have))]
            steps: list[Conversion] = []
            while left:
                steps.append(last := min(left))
                left = [min(it, self.conversion(last.end, it.end)) for it in left if it is not last]
            found = self._routes[have, wanted] = sum([step.price for step in steps]), steps
        return found


def members(mask: int) -> list[int]:
    return [number for number in range(mask.bit_length()) if mask >> number & 1]


@dataclass(eq=False, slots=True)
class Placement:
    """One way to compute a value: in which layout, and from which layouts of its operands."""

    layout: int
    needs: tuple[tuple[Family, int], ...] = ()
    """For each operand that a view applies to."""
    price: int = 0
    """Beyond that of the op as it stands."""
    moved: Moved | None = None
    """None if it is the op as it stands."""
    laws: frozenset[str] = frozenset()


class Family:
    """A value that is no view, with all its layouts."""

    def __init__(self, base: Node, layouts: Layouts) -> None:
        self.base, self.layouts = base, layouts
        self.members: list[tuple[Node, int]] = [(base, 0)]
        """The program's own nodes, with their layouts."""
        self.placements = [Placement(0)]
        self.operands: tuple[int, ...] = ()
        """The places of the operands that `Placement.needs` speaks of."""
        self.fixed = 0
        """The layouts that users without a choice read."""
        self.is_open = not base.static
        """Whether its price depends on what all users want. Ops on constants cost next to none."""
        self._ways: list[tuple[int, int]] = []
        self._least: dict[int, int] = {}

    def price(self, have: int, wanted: int) -> int:
        return self.layouts.route(have, wanted)[0]

    def look_above(self) -> None:
        """Estimate what each placement adds to the price of the values above, which come first."""
        extras = [
            way.price + sum([f.least_price(1 << n) for f, n in way.needs if f.is_open])
            for way in self.placements
        ]
        self._ways = sorted(zip(extras, [way.layout for way in self.placements]))
        least = self.least_price(0)
        self._ways, self._least = [(extra - least, layout) for extra, layout in self._ways], {}

    def least_price(self, wanted: int) -> int:
        """An estimate of what these layouts add to the price of this value and those above."""
        price = self._least.get(wanted)
        if price is None:
            price, route, every = 2 * NEVER, self.layouts.route, wanted | self.fixed
            for extra, layout in self._ways:
                if extra >= price:
                    break
                price = min(price, extra + route(layout, every)[0])
            self._least[wanted] = price
        return price
