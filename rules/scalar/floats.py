"""Float identities that hold for every input, or for all that an op's own flags allow.

They are improvements, because dropping an op also drops the poison of its `nnan` and `ninf`.
"""

from __future__ import annotations

import math as real

from eqopt.dialects.common.kernels import float_info
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    OpClass,
    Var,
    arith,
    computed,
    const,
    equal,
    improve,
    math,
    rule,
)

Add = OpClass("add", arith.addf)
Subtract = OpClass("subtract", arith.subf)
Multiply = OpClass("multiply", arith.mulf)
Divide = OpClass("divide", arith.divf)
Scale = OpClass("scale", arith.mulf, arith.divf)
Negate = OpClass("negate", arith.negf)

_MINIMA = (arith.minimumf, arith.minnumf, arith.minimumnumf)
_MAXIMA = (arith.maximumf, arith.maxnumf, arith.maximumnumf)
_KEEP_NAN = (arith.minimumf, arith.maximumf)
MinMax = OpClass("min_max", *_MINIMA, *_MAXIMA)
ToWhole = OpClass("to_whole", math.ceil, math.floor, math.trunc, math.round, math.roundeven)


@computed
def flagged(head: Head, *names: str) -> bool:
    """Whether an op has these flags. One on constants is left to folding, which is exact."""
    return not head.static and all(name in head["fastmath"] for name in names)


@computed
def is_negative(c: Literal) -> bool:
    return real.copysign(1, c.scalar) < 0


@computed
def is_neutral(head: Head, c: Literal) -> bool:
    """Adding -0.0 keeps the sign of a zero. When rounding down, it is 0.0 that does."""
    adds_negative = is_negative(c) == (head.op is arith.addf)
    keeps_sign = adds_negative != (head["rounding"] == "downward")
    return c.scalar == 0 and (keeps_sign or flagged(head, "nsz"))


@rule
def add_float_zero(x: Var, c: Var) -> Law:
    """One of the two zeros is the unit of addition; with `nsz`, both are."""
    op = OpClass("op", arith.addf, arith.subf)
    return improve(op(x, const(c)), x, is_neutral(op, c))


@rule
def subtract_from_zero(x: Var, c: Var) -> Law:
    """-0.0 - x is -x, even for a zero; 0.0 - x is that only with `nsz`."""
    negative = is_negative(c) != (Subtract.attrs["rounding"] == "downward")
    return improve(
        Subtract(const(c), x), arith.negf(x), c.scalar == 0, negative | flagged(Subtract, "nsz")
    )


@rule
def scale_by_one(x: Var) -> Law:
    """The result is exact, so no rounding matters."""
    return improve(Scale(x, 1.0), x)


@rule
def scale_by_minus_one(x: Var) -> Law:
    """Only the sign changes."""
    return improve(Scale(x, -1.0), arith.negf(x))


@rule
def multiply_float_zero(x: Var, c: Var) -> Law:
    """Without NaN, and with the sign of zero set aside, zero times anything is zero."""
    return improve(Multiply(x, const(c)), const(c), c.scalar == 0, flagged(Multiply, "nnan", "nsz"))


@rule
def subtract_float_from_itself(x: Var) -> Law:
    """The difference is 0.0 unless it is NaN, or rounding is downward."""
    upwards = Subtract.attrs["rounding"] != "downward"
    return improve(Subtract(x, x), 0.0, flagged(Subtract, "nnan"), upwards)


@rule
def divide_float_by_itself(x: Var) -> Law:
    """The quotient is 1.0 unless it is NaN."""
    return improve(Divide(x, x), 1.0, flagged(Divide, "nnan"))


@computed
def exact_reciprocal(c: Literal) -> float | None:
    """Subnormal numbers are left out, because some targets flush them."""
    info, size = float_info(c.type), abs(c.scalar)
    if real.frexp(size)[0] != 0.5 or min(size, 1 / size) < float(info.smallest_normal):
        return None
    return 1 / c.scalar if 1 / size <= float(info.max) else None


@rule
def divide_by_power_of_two(x: Var, c: Var, f: Var, r: Var) -> Law:
    """The reciprocal is exact, so both round the same number."""
    return equal(
        arith.divf(x, const(c), fastmath=f, rounding=r),
        arith.mulf(x, exact_reciprocal(c), fastmath=f, rounding=r),
    )


# Signs


@rule
def negate_float_twice(x: Var) -> Law:
    """Negation only flips the sign bit."""
    return improve(Negate(Negate.other("inner")(x)), x)


@rule
def add_negated(x: Var, y: Var, f: Var, r: Var) -> Law:
    """IEEE 754 defines subtraction so."""
    return improve(
        arith.addf(x, Negate(y), fastmath=f, rounding=r), arith.subf(x, y, fastmath=f, rounding=r)
    )


@rule
def subtract_negated(x: Var, y: Var, f: Var, r: Var) -> Law:
    """IEEE 754 defines subtraction so."""
    return improve(
        arith.subf(x, Negate(y), fastmath=f, rounding=r), arith.addf(x, y, fastmath=f, rounding=r)
    )


@rule
def scale_both_negated(x: Var, y: Var) -> Law:
    """Two signs cancel before anything is rounded."""
    return improve(Scale(Negate(x), Negate.other("second")(y)), Scale(x, y))


@rule
def scale_negated_by_constant(x: Var, c: Var) -> Law:
    """The constant can carry the sign."""
    return improve(Scale(Negate(x), const(c)), Scale(x, -c.scalar))


@rule
def negate_scaled(x: Var, c: Var) -> Law:
    """Rounding to nearest is symmetric, so the constant can carry the sign."""
    return improve(Negate(Scale(x, const(c), rounding=None)), Scale(x, -c.scalar, rounding=None))


SignChange = OpClass("sign_change", arith.negf, math.absf)


@rule
def sign_does_not_matter(x: Var) -> Law:
    """These ops do not look at the sign."""
    even = OpClass("even", math.absf, math.isnan, math.isinf, math.isfinite, math.isnormal)
    return improve(even(SignChange(x)), even(x))


@rule
def square_of_either_sign(x: Var) -> Law:
    """A square has no sign."""
    return improve(Multiply(SignChange(x), SignChange(x)), Multiply(x, x))


@rule
def copy_own_sign(x: Var) -> Law:
    """The sign is already there."""
    return improve(math.copysign(x, x, fastmath=ANY), x)


@rule
def copy_sign_over_sign(x: Var, y: Var, f: Var) -> Law:
    """The first operand's sign is overwritten."""
    return improve(math.copysign(SignChange(x), y, fastmath=f), math.copysign(x, y, fastmath=f))


@rule
def copy_positive_sign(x: Var, c: Var) -> Law:
    """That clears the sign."""
    return improve(math.copysign(x, const(c), fastmath=ANY), math.absf(x), c.scalar > 0)


# Minima, maxima and whole numbers


@rule
def min_max_of_itself(x: Var) -> Law:
    """There is nothing to choose, NaN or not."""
    return improve(MinMax(x, x), x)


@rule
def min_max_again(x: Var, y: Var, n: Var) -> Law:
    """An operand that has been considered once changes nothing."""
    return improve(MinMax(MinMax(x, y, fastmath=ANY).named(n), y, fastmath=ANY), n)


@computed
def wins(head: Head, c: Literal) -> bool | None:
    """Whether a NaN or an infinity is the result whatever the other operand is, or never is."""
    keeps_nan = head.op in _KEEP_NAN
    if real.isnan(c.scalar):
        return keeps_nan
    if real.isfinite(c.scalar):
        return None
    beats_numbers = (c.scalar < 0) == (head.op in _MINIMA)
    return beats_numbers if beats_numbers != keeps_nan or flagged(head, "nnan") else None


@rule
def min_max_unit(x: Var, c: Var) -> Law:
    """Infinity is the unit of a minimum that keeps NaN, and NaN of one that ignores it."""
    return improve(MinMax(x, const(c)), x, ~wins(MinMax, c))


@rule
def min_max_absorbed(x: Var, c: Var) -> Law:
    """NaN absorbs a minimum that keeps it, and minus infinity one that ignores NaN."""
    return improve(MinMax(x, const(c)), const(c), wins(MinMax, c))


@rule
def already_whole(x: Var, n: Var) -> Law:
    """A whole number needs no rounding. Floats too large to hold an integer exactly are whole."""
    whole = OpClass("whole", *ToWhole.members, arith.sitofp, arith.uitofp)
    return improve(ToWhole(whole(x).named(n)), n)


@rule
def applied_twice(x: Var, n: Var) -> Law:
    """The second time there is nothing left to do."""
    op = OpClass("op", arith.flush_denormals, math.absi)
    return improve(op(op(x, fastmath=ANY).named(n), fastmath=ANY), n)


# Fused products and powers


@rule
def fma_by_one(x: Var, y: Var, f: Var, r: Var) -> Law:
    """The product is exact, so only the sum is rounded."""
    return equal(
        math.fma(x, 1.0, y, fastmath=f, rounding=r),
        arith.addf(x, y, fastmath=f, rounding=r),
        backwards=False,
    )


@rule
def fma_with_zero(x: Var, y: Var, f: Var) -> Law:
    """Adding -0.0 changes nothing, so only the product is rounded."""
    return equal(math.fma(x, y, -0.0, fastmath=f), arith.mulf(x, y, fastmath=f), backwards=False)


Power = OpClass("power", math.powf, math.fpowi)


@rule
def float_power_zero(x: Var, c: Var) -> Law:
    """Anything to the power zero is one, even NaN."""
    return improve(Power(x, const(c)), 1.0, c.scalar == 0)


@rule
def float_power_one(x: Var, c: Var) -> Law:
    """The result is exact."""
    return improve(Power(x, const(c)), x, c.scalar == 1)
