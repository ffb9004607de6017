"""A program with each chain of reshapes and transposes as one view of the value at its start."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import Unfit
from eqopt.rules.layout.conversions import Conversion, Conversions
from eqopt.rules.layout.passages import Moved
from eqopt.rules.layout.views import View, between, fits, unchanged

NEVER = 1 << 4096
"""The price of a conversion that cannot be spelled."""


@dataclass(eq=False)
class Placement:
    """One way to compute a value: in which layout, and from which layouts of its operands."""

    layout: int
    needs: tuple[tuple[Family, int], ...] = ()
    """For each operand that a view applies to."""
    price: int = 0
    """Beyond that of the op as it stands."""
    moved: Moved | None = None
    """None if it is the op as it stands."""
    laws: set[str] = field(default_factory=set)


class Family:
    """A value that is no view, and its layouts. These are numbered, and a set of them is a mask."""

    def __init__(self, base: Node, multiple: int, conversions: Conversions) -> None:
        self.base, self.multiple, self.conversions = base, multiple, conversions
        self.views = [unchanged(dims(base.type))]
        self.numbers = {self.views[0]: 0}
        self.likes: tuple[Head, ...] = ()
        """Ops whose dialects the conversions are spelled in."""
        self.members: list[tuple[Node, int]] = [(base, 0)]
        """The program's own nodes, with their layouts."""
        self.placements = [Placement(0)]
        self.operands: tuple[int, ...] = ()
        """The places of the operands that `Placement.needs` speaks of."""
        self.fixed = 0
        """The layouts that users without a choice read."""
        self.is_open = not base.static
        """Whether its price depends on what all users want. Ops on constants cost next to none."""
        self._steps: dict[tuple[int, int], Conversion | None] = {}
        self._prices: dict[tuple[int, int], int] = {}
        self._least: dict[int, int] = {}

    def number(self, view: View) -> int:
        if view not in self.numbers:
            if not fits(self.base.type.dims, view, self.multiple):
                raise Unfit("the value may not have the layout")
            self.numbers[view] = len(self.views)
            self.views.append(view)
        return self.numbers[view]

    def conversion(self, have: int, want: int) -> Conversion | None:
        if (have, want) not in self._steps:
            self._steps[have, want] = None
            with suppress(Unfit):
                view, base = between(self.views[have], self.views[want]), self.base
                self._steps[have, want] = self.conversions.of(
                    base.type, base.static, view, self.likes
                )
        return self._steps[have, want]

    def route(self, have: int, wanted: int) -> Iterator[tuple[int, int, int]]:
        """Conversions that give the wanted layouts, each from the nearest that is there by then.

        One is a price, the layout that it starts from, and the layout that it gives.
        """
        left = {
            n: (NEVER, have) for n in range(wanted.bit_length()) if wanted >> n & 1 and n != have
        }
        while left:
            for want, (price, _) in left.items():
                if (step := self.conversion(have, want)) and step.price < price:
                    left[want] = step.price, have
            have = min(left, key=left.__getitem__)
            yield *left.pop(have), have

    def price(self, have: int, wanted: int) -> int:
        price = self._prices.get((have, wanted))
        if price is None:
            price = self._prices[have, wanted] = sum([step[0] for step in self.route(have, wanted)])
        return price

    def least_price(self, wanted: int) -> int:
        price = self._least.get(wanted)
        if price is None:
            layouts = {way.layout for way in self.placements}
            price = self._least[wanted] = min(self.price(n, wanted | self.fixed) for n in layouts)
        return price
