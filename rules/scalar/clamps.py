"""Clamps, and minima and maxima against a uniform constant, which clamp on one side."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from eqopt.dialects.common.kernels import limits
from eqopt.egraph.terms.uses import Use
from eqopt.rules import (
    Law,
    Literal,
    Node,
    Operators,
    Type,
    Unfit,
    Var,
    computed,
    const,
    equal,
    improve,
    role,
    rule,
)

_DROPS_NAN = ("minimumnumf", "maximumnumf")
Extremum = Operators(
    "extremum", "minsi", "maxsi", "minui", "maxui", "minimumf", "maximumf", *_DROPS_NAN
)
Second = Extremum.other("second")
Widen = Operators("widen", "extsi", "extui", "sitofp", "uitofp")


class Limit(NamedTuple):
    """The function that moves a number into [low, high], and turns NaN into `nan`."""

    low: Any
    high: Any
    nan: Any = math.nan

    def __call__(self, number: Any) -> Any:
        if number != number:
            return self.nan
        return min(max(number, self.low, key=_rank), self.high, key=_rank)


def _rank(number: Any) -> tuple[Any, bool]:
    return number, repr(number) != "-0.0"


def _require(condition: object, what: str) -> None:
    if not condition:
        raise Unfit(what)


def _number(literal: Literal) -> Any:
    """A clamp orders integers as their type says: a signless one is signed."""
    return literal.unsigned if literal.type.is_unsigned else literal.scalar


def _whole_range(type_: Type) -> tuple[Any, Any]:
    _require(type_.is_float or (type_.is_int and type_.width > 1), "no number")
    return limits(type_.width, not type_.is_unsigned) if type_.is_int else (-math.inf, math.inf)


def clamp(x: Any, low: Var, high: Var, nan_mode: Var) -> Any:
    return role.clamp_to(x, min_val=low, max_val=high, nan_mode=nan_mode)


@computed
def clamping(low: Literal, high: Literal, nan_mode: str) -> Limit:
    """A clamp that ignores NaN gives its lower limit for it."""
    _whole_range(low.type)
    a, b = _number(low), _number(high)
    _require(a <= b and _rank(a) <= _rank(b), "the limits are out of order")
    return Limit(a, b, a if low.type.is_float and nan_mode == "IGNORE" else math.nan)


@computed
def bounding(op: Use, constant: Literal) -> Limit:
    """A minimum or maximum that ignores NaN gives the constant for it."""
    bound, (least, most) = _number(constant), _whole_range(op.type)
    _require(bound == bound and op.operator.endswith("ui") == op.type.is_unsigned, "no order")
    low, high = (bound, most) if op.operator.startswith("max") else (least, bound)
    return Limit(low, high, bound if op.operator in _DROPS_NAN else math.nan)


@computed
def one_clamp(x: Node, first: Limit, second: Limit) -> Any:
    """Both are monotonic, so the limits of the pair are what the second makes of the first's."""
    low, high, nan = (second(number) for number in first)
    if x.type.is_int and low == high:
        return low
    _require(nan != nan or _rank(nan) == _rank(low), "no clamp treats NaN so")
    min_val, max_val = (Literal.of(x.type.element, limit) for limit in (low, high))
    _require((_number(min_val), _number(max_val)) == (low, high), "the type has no infinity")
    nan_mode = "PROPAGATE" if nan != nan else "IGNORE"
    return role.clamp_to(x, min_val=min_val, max_val=max_val, nan_mode=nan_mode)


@computed
def changes_nothing(limit: Limit, span: tuple[Any, Any]) -> bool:
    return all(repr(limit(number)) == repr(number) for number in span)


@computed
def any_value(x: Node) -> tuple[Any, ...]:
    """The extremes of a type, and NaN if it has one."""
    return (*_whole_range(x.type), *([math.nan] if x.type.is_float else []))


@computed
def widened_values(op: Use) -> tuple[Any, ...]:
    """The extremes of what a conversion from an integer gives, unless it wraps or overflows."""
    source, target = op.inputs[0], op.type
    _require(source.width <= 64, "too wide")
    low, high = limits(source.width, op.operator in ("extsi", "sitofp"))
    if target.is_float:
        extremes = tuple(Literal.of(target.element, float(n)).scalar for n in (low, high))
        _require(not any(map(math.isnan, extremes)), "the type overflows to NaN")
        return extremes
    least, most = _whole_range(target)
    _require(least <= low and high <= most, "it wraps")
    return low, high


@rule
def bounds_to_clamp(x: Var, c: Var, d: Var) -> Law:
    """Two bounds make a clamp."""
    return equal(
        Second(Extremum(x, const(c)), const(d)),
        one_clamp(x, bounding(Extremum, c), bounding(Second, d)),
        drops_flags=True,
    )


@rule
def clamp_of_clamp(x: Var, a: Var, b: Var, m: Var, c: Var, d: Var, n: Var) -> Law:
    """Two clamps make one, if a NaN stays NaN or ends at the new lower limit."""
    return equal(
        clamp(clamp(x, a, b, m), c, d, n), one_clamp(x, clamping(a, b, m), clamping(c, d, n))
    )


@rule
def clamp_of_bound(x: Var, c: Var, a: Var, b: Var, m: Var) -> Law:
    """A clamp takes in a bound before it."""
    return equal(
        clamp(Extremum(x, const(c)), a, b, m),
        one_clamp(x, bounding(Extremum, c), clamping(a, b, m)),
        drops_flags=True,
    )


@rule
def bound_of_clamp(x: Var, a: Var, b: Var, m: Var, c: Var) -> Law:
    """A clamp takes in a bound after it."""
    return equal(
        Extremum(clamp(x, a, b, m), const(c)),
        one_clamp(x, clamping(a, b, m), bounding(Extremum, c)),
    )


@rule
def clamp_to_type_range(x: Var, a: Var, b: Var, m: Var) -> Law:
    """Nothing lies outside the type's own range. For floats that ends at the infinities."""
    return equal(clamp(x, a, b, m), x, changes_nothing(clamping(a, b, m), any_value(x)))


@rule
def clamp_of_widened(x: Var, wide: Var, a: Var, b: Var, m: Var) -> Law:
    """A widened integer stays in the range of the type that it came from."""
    unchanged = changes_nothing(clamping(a, b, m), widened_values(Widen))
    return equal(clamp(Widen(x).named(wide), a, b, m), wide, unchanged)


@rule
def bound_of_widened(x: Var, wide: Var, c: Var) -> Law:
    """A bound outside the range that an integer came from stops nothing."""
    unchanged = changes_nothing(bounding(Extremum, c), widened_values(Widen))
    return improve(Extremum(Widen(x).named(wide), const(c)), wide, unchanged)


@rule
def clamp_to_point(x: Var, c: Var, m: Var) -> Law:
    """An integer between equal limits is that limit."""
    return improve(clamp(x, c, c, m), c.scalar, x.type.is_int)
