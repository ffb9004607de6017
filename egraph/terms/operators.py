"""The algebra of the scalar operators that an `Elementwise` or `Reduce` role names."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal

Element = int | float | Callable[..., int] | None
"""A special element of an operator: a number, or a function of the type.

That of an op's own operator is given the op's settings too.
"""


@dataclass(frozen=True)
class Operator:
    """What holds of a binary operator, bit for bit, once poison is set aside."""

    name: str
    commutes: bool = False
    associates: bool = False
    idempotent: bool = False
    unit: Element = None
    """`x op unit` is `x`."""
    absorbing: Element = None
    """`absorbing op x` is `absorbing`."""
    on_equals: Element = None
    """`x op x` is this."""
    inverse: str | None = None
    """The operator that undoes it: `(x op y) inverse y` is `x`."""
    dual: str | None = None
    """The other half of a lattice: `x op (x dual y)` is `x`."""
    distributes_over: tuple[str, ...] = ()
    """`x op (y other z)` is `(x op y) other (x op z)`."""
    partial: bool = False
    """Some operands have no result, and all the above holds only of the others."""

    def element(self, which: str, type_: Type, /, **settings: Any) -> Any:
        """The "unit", "absorbing" or "on_equals" element in a type; `Unfit` if there is none."""
        found = getattr(self, which)
        if found is None or (isinstance(found, float) and not type_.is_float):
            raise Unfit(f"{self.name} has no {which} element")
        number = found(type_, **settings) if callable(found) else found
        if not type_.is_float:
            return number
        held = Literal.of(type_.element, float(number)).scalar
        if repr(held) != repr(float(number)):
            raise Unfit(f"{type_.element} cannot hold {number}")
        return held


def _least(type_: Type) -> int:
    return -1 << type_.width - 1


def _greatest(type_: Type) -> int:
    return ~_least(type_)


def _monoid(name: str, unit: Element, **more: Any) -> Operator:
    return Operator(name, commutes=True, associates=True, unit=unit, **more)


def _lattice(meet: str, join: str, bottom: Element, top: Element) -> list[Operator]:
    return [
        _monoid(a, unit, absorbing=zero, idempotent=True, dual=b, distributes_over=(b,))
        for a, b, unit, zero in ((meet, join, top, bottom), (join, meet, bottom, top))
    ]


_AND, _OR = _lattice("andi", "ori", 0, -1)
_DIVISIONS = ("divsi", "divui", "ceildivsi", "ceildivui", "floordivsi")

OPERATORS = {
    operator.name: operator
    for operator in (
        _monoid("addi", 0, inverse="subi"),
        Operator("subi", unit=0, on_equals=0, inverse="addi"),
        _monoid("muli", 1, absorbing=0, distributes_over=("addi", "subi")),
        _monoid("xori", 0, on_equals=0, inverse="xori"),
        replace(_AND, distributes_over=("ori", "xori")),
        _OR,
        *_lattice("minsi", "maxsi", _least, _greatest),
        *_lattice("minui", "maxui", 0, -1),
        *(Operator(name, unit=1, absorbing=0, on_equals=1, partial=True) for name in _DIVISIONS),
        *(Operator(name, absorbing=0, on_equals=0, partial=True) for name in ("remsi", "remui")),
        Operator("shli", unit=0, absorbing=0, partial=True),
        *(Operator(n, unit=0, absorbing=0, on_equals=0, partial=True) for n in ("shrsi", "shrui")),
        Operator("addf", commutes=True, unit=-0.0),
        Operator("subf", unit=0.0),
        Operator("mulf", commutes=True, unit=1.0),
        Operator("divf", unit=1.0),
        _monoid("minimumf", math.inf, absorbing=math.nan, idempotent=True),
        _monoid("maximumf", -math.inf, absorbing=math.nan, idempotent=True),
        _monoid("minimumnumf", math.nan, absorbing=-math.inf, idempotent=True),
        _monoid("maximumnumf", math.nan, absorbing=math.inf, idempotent=True),
        _monoid("minnumf", math.nan, absorbing=-math.inf, idempotent=True),
        _monoid("maxnumf", math.nan, absorbing=math.inf, idempotent=True),
    )
}

_OVER_THE_REALS: dict[str, dict[str, Any]] = {
    "addf": {"associates": True, "inverse": "subf"},
    "subf": {"on_equals": 0.0, "inverse": "addf"},
    "mulf": {
        "associates": True,
        "absorbing": 0.0,
        "inverse": "divf",
        "distributes_over": ("addf", "subf"),
    },
    "divf": {"absorbing": 0.0, "on_equals": 1.0, "inverse": "mulf", "partial": True},
}


def algebra_of(name: str, *, reals: bool = False) -> Operator:
    """What is known of an operator. With `reals`, also what only `fast-math` may assume."""
    operator = OPERATORS.get(name) or Operator(name)
    return replace(operator, **_OVER_THE_REALS.get(name, {})) if reals else operator
