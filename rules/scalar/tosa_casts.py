"""`tosa.cast` and `tosa.rescale`: conversions that change nothing, and chains of them."""

from __future__ import annotations

from typing import Any

from eqopt.dialects import tosa
from eqopt.dialects.tosa.common import limits, require
from eqopt.dialects.tosa.lanes import reads_unsigned
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import BF16, F16, F32, F64, I1, I8, I16, I32
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    Node,
    OpClass,
    Type,
    Var,
    computed,
    const,
    improve,
    rule,
)

Inner = OpClass("inner", tosa.cast)
Outer = Inner.other("outer")
Rounding = OpClass("rounding", tosa.floor, tosa.ceil)
Rescale = OpClass("rescale", tosa.rescale)

_PRECISION = {BF16: 8, F16: 11, F32: 24, F64: 53}
_INTS = (I8, I16, I32)
_IN_PROFILES = {
    frozenset(pair)
    for pair in (
        *((narrow, other) for narrow in _INTS for other in (I1, *_INTS, F16, BF16, F32)),
        (F16, F32),
        (BF16, F32),
    )
}


def _is_available(source: Type, middle: Type, target: Type) -> bool:
    """Whether whatever profile has the two casts has the direct one."""
    if F64 in (source, middle, target):  # none has
        return True
    needs_integer_profile = source.is_int and target.is_int and middle.is_float
    return frozenset((source, target)) in _IN_PROFILES and not needs_integer_profile


def _within(inner: tuple[int, int], outer: tuple[int, int]) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def _middle_is_harmless(inner: Head, outer: Head) -> bool:
    source, middle, target = (t.element for t in (inner.inputs[0], inner.type, outer.type))
    if source.is_float:
        return source in _PRECISION and middle in (F32, F64) and source.width < middle.width
    span = limits(source, reads_unsigned(inner))
    if middle.is_float:
        exact = 1 << _PRECISION.get(middle, 0)
        # From a float an integer saturates, where from an integer it wraps.
        stays = target.is_float or target is I1 or _within(span, limits(target))
        return middle in _PRECISION and _within(span, (-exact, exact)) and stays
    if target is I1:
        return middle is I1 or middle.width >= source.width
    keeps_low_bits = target.is_int and target.width <= middle.width
    return keeps_low_bits or _within(span, limits(middle, reads_unsigned(outer)))


@computed
def direct_cast(x: Node, inner: Head, outer: Head) -> Any:
    types = x.type, inner.type, outer.type
    require(not any(type_.is_unsigned for type_ in types) and _middle_is_harmless(inner, outer))
    if x.type is outer.type:
        return x
    if x.type.element is outer.type.element:
        return tosa.identity(x)
    require(_is_available(*(type_.element for type_ in types)))
    sign_shows = outer.type.is_float or outer.type.width > x.type.width
    return tosa.cast(x, input_unsigned=inner["input_unsigned"] and sign_shows)


@rule
def tosa_cast_to_same_type(x: Var) -> Law:
    """There is nothing to convert."""
    return improve(tosa.cast(x, input_unsigned=ANY), x)


@rule
def tosa_cast_of_cast(x: Var) -> Law:
    """The middle type does not show if it holds every value, or every bit that is kept."""
    return improve(Outer(Inner(x)), direct_cast(x, Inner, Outer))


@rule
def tosa_narrowing_ignores_sign(x: Var, T: Var) -> Law:
    """Dropping bits, or testing for zero, does not ask what the top bit means."""
    return improve(
        tosa.cast(x, input_unsigned=True)[T], tosa.cast(x), T.is_int & (T.width < x.type.width)
    )


@rule
def tosa_round_integer(x: Var, whole: Var) -> Law:
    """A float that was an integer is whole."""
    return improve(Rounding(Inner(x).named(whole)), whole, x.type.is_int)


@computed
def scales_by_one(rescale: Head, multiplier: Literal, shift: Literal) -> bool:
    attrs = rescale.attrs
    same = all(attrs[f"input_{name}"] == attrs[f"output_{name}"] for name in ("zp", "unsigned"))
    # Double rounding adds to the half only for shifts above 31, which no multiplier can match.
    return same and 2 <= shift.scalar <= 30 and multiplier.scalar == 1 << shift.scalar


@rule
def tosa_rescale_by_one(x: Var, multiplier: Var, shift: Var) -> Law:
    """The multiplier is undone by the shift, and the zero point is put back."""
    return improve(
        Rescale(x, const(multiplier), const(shift)), x, scales_by_one(Rescale, multiplier, shift)
    )
