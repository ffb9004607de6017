"""What only TOSA has: a cast that is told its operand's sign, and `tosa.rescale`."""

from __future__ import annotations

from eqopt.dialects import tosa
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import Law, Literal, OpClass, Var, computed, const, equal, improve, rule

Rescale = OpClass("rescale", tosa.rescale)


@rule
def tosa_narrowing_ignores_sign(x: Var, T: Var) -> Law:
    """Dropping bits, or testing for zero, does not ask what the top bit means."""
    return equal(
        tosa.cast(x, input_unsigned=True)[T],
        tosa.cast(x)[T],
        T.is_int & (T.width < x.type.width),
        creates=False,
    )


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
