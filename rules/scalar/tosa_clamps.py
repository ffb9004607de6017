"""Clamps, and minima and maxima against a uniform constant, which clamp on one side."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from eqopt.dialects import tosa
from eqopt.dialects.tosa.common import limits, number_in, require
from eqopt.dialects.tosa.lanes import reads_unsigned
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import ANY, Law, Literal, Node, OpClass, Type, Var, computed, const, improve, rule
from eqopt.rules.scalar.stretching import covers

Extremum = OpClass("extremum", tosa.maximum, tosa.minimum)
Second = Extremum.other("second")
Clamp = OpClass("clamp", tosa.clamp)
Outer = Clamp.other("outer")
Cast = OpClass("cast", tosa.cast)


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


def _whole_range(type_: Type) -> tuple[Any, Any]:
    require(type_.is_float or (type_.is_int and type_.width > 1))
    return limits(type_) if type_.is_int else (-math.inf, math.inf)


def _limit(head: Head, low: Any, high: Any, nan: Any) -> Limit:
    drops_nan = head.type.is_float and head["nan_mode"] == "IGNORE"
    return Limit(low, high, nan if drops_nan else math.nan)


@computed
def clamping(head: Head) -> Limit:
    """A clamp that ignores NaN gives its lower limit for it."""
    low = number_in(head["min_val"])
    return _limit(head, low, number_in(head["max_val"]), low)


@computed
def bounding(head: Head, x: Node, constant: Literal) -> Limit:
    """A minimum or maximum that ignores NaN gives the constant for it."""
    bound, (least, most) = number_in(constant), _whole_range(head.type)
    require(bound == bound and covers(x, constant))
    low, high = (bound, most) if head.op is tosa.maximum else (least, bound)
    return _limit(head, low, high, bound)


@computed
def one_clamp(x: Node, first: Limit, second: Limit) -> Any:
    """Both are monotonic, so the limits of the pair are what the second makes of the first's."""
    low, high, nan = (second(number) for number in first)
    require(nan != nan or _rank(nan) == _rank(low), "no clamp treats NaN so")
    min_val, max_val = (Literal.of(x.type.element, limit) for limit in (low, high))
    require((number_in(min_val), number_in(max_val)) == (low, high), "the type has no infinity")
    nan_mode = "PROPAGATE" if nan != nan else "IGNORE"
    return tosa.clamp(x, min_val=min_val, max_val=max_val, nan_mode=nan_mode)


@computed
def changes_nothing(limit: Limit, span: tuple[Any, Any]) -> bool:
    return all(repr(limit(number)) == repr(number) for number in span)


@computed
def any_value(x: Node) -> tuple[Any, ...]:
    """The extremes of a type, and NaN if it has one."""
    return (*_whole_range(x.type), *([math.nan] if x.type.is_float else []))


@computed
def cast_values(cast: Head) -> tuple[Any, ...]:
    """The extremes of what a cast from an integer gives, unless it wraps or overflows."""
    (source,), target = cast.inputs, cast.type
    require(source.is_int and source.width <= 64)
    low, high = limits(source, reads_unsigned(cast))
    if target.is_float:
        extremes = tuple(Literal.of(target.element, float(n)).scalar for n in (low, high))
        require(not any(map(math.isnan, extremes)), "the type overflows to NaN")
        return extremes
    least, most = _whole_range(target)
    require(least <= low and high <= most and target.is_signless)
    return low, high


@rule
def tosa_min_max_to_clamp(x: Var, c: Var, d: Var) -> Law:
    """Two bounds make a clamp. TOSA's profiles have none for wide integers."""
    return improve(
        Second(Extremum(x, const(c)), const(d)),
        one_clamp(x, bounding(Extremum, x, c), bounding(Second, x, d)),
        x.type.is_float | (x.type.width <= 16),
    )


@rule
def tosa_clamp_of_clamp(x: Var) -> Law:
    """Two clamps make one, if a NaN stays NaN or ends at the new lower limit."""
    return improve(Outer(Clamp(x)), one_clamp(x, clamping(Clamp), clamping(Outer)))


@rule
def tosa_clamp_of_min_max(x: Var, c: Var) -> Law:
    """A clamp takes in a bound before it."""
    return improve(
        Clamp(Extremum(x, const(c))), one_clamp(x, bounding(Extremum, x, c), clamping(Clamp))
    )


@rule
def tosa_min_max_of_clamp(x: Var, c: Var) -> Law:
    """A clamp takes in a bound after it."""
    return improve(
        Extremum(Clamp(x), const(c)), one_clamp(x, clamping(Clamp), bounding(Extremum, x, c))
    )


@rule
def tosa_clamp_to_type_range(x: Var) -> Law:
    """Nothing lies outside the type's own range. For floats that ends at the infinities."""
    return improve(Clamp(x), x, changes_nothing(clamping(Clamp), any_value(x)))


@rule
def tosa_min_max_at_type_range(x: Var, c: Var) -> Law:
    """A bound at the end of the type's range stops nothing."""
    return improve(
        Extremum(x, const(c)), x, changes_nothing(bounding(Extremum, x, c), any_value(x))
    )


@rule
def tosa_clamp_of_widened(x: Var, wide: Var) -> Law:
    """A widened integer stays in the range of the type that it came from."""
    return improve(
        Clamp(Cast(x).named(wide)), wide, changes_nothing(clamping(Clamp), cast_values(Cast))
    )


@rule
def tosa_min_max_of_widened(x: Var, wide: Var, c: Var) -> Law:
    """A bound outside the range that an integer came from stops nothing."""
    return improve(
        Extremum(Cast(x).named(wide), const(c)),
        wide,
        changes_nothing(bounding(Extremum, wide, c), cast_values(Cast)),
    )


@rule
def tosa_clamp_to_point(x: Var, c: Var) -> Law:
    """An integer between equal limits is that limit."""
    return improve(tosa.clamp(x, min_val=c, max_val=c, nan_mode=ANY), c.scalar, x.type.is_int)
