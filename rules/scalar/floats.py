"""Float identities that hold for every input, or for all that an op's own flags allow.

Dropping an op also drops the poison of its `nnan` and `ninf`, and arithmetic may change a NaN.
"""

from __future__ import annotations

import math as real

from eqopt.dialects.common.kernels import float_info
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    Operators,
    Var,
    computed,
    const,
    define,
    equal,
    improve,
    role,
    rule,
)
from eqopt.rules.scalar.flags import flagged

Add = Operators("add", "addf")
Subtract = Operators("subtract", "subf")
Multiply = Operators("multiply", "mulf")
Divide = Operators("divide", "divf")
Scale = Operators("scale", "mulf", "divf")
Negate = Operators("negate", "negf")

ToWhole = Operators("to_whole", "ceil", "floor", "trunc", "round", "roundeven")


@computed
def is_negative(c: Literal) -> bool:
    return real.copysign(1, c.scalar) < 0


@rule
def subtract_from_zero(x: Var, c: Var) -> Law:
    """-0.0 - x is -x, even for a zero; 0.0 - x is that only with `nsz`."""
    negative = is_negative(c) != (Subtract.attrs["rounding"] == "downward")
    return improve(
        Subtract(const(c), x), role.negf(x), c.scalar == 0, negative | flagged(Subtract, "nsz")
    )


@rule
def scale_by_minus_one(x: Var) -> Law:
    """Only the sign changes."""
    return improve(Scale(x, -1.0), role.negf(x))


@rule
def multiply_float_zero(x: Var, c: Var) -> Law:
    """Without NaN, and with the sign of zero set aside, zero times anything is zero."""
    return improve(Multiply(x, const(c)), c.scalar, c.scalar == 0, flagged(Multiply, "nnan", "nsz"))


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
def exact_reciprocal(c: Literal) -> Literal | None:
    """Subnormal numbers are left out, because some targets flush them."""
    info, size = float_info(c.type), abs(c.scalar)
    if real.frexp(size)[0] != 0.5 or min(size, 1 / size) < float(info.smallest_normal):
        return None
    return Literal.of(c.type, 1 / c.scalar) if max(size, 1 / size) <= float(info.max) else None


@rule
def divide_by_power_of_two(x: Var, c: Var, d: Var, f: Var, r: Var) -> Law:
    """The reciprocal is exact, so both round the same number."""
    return equal(
        role.divf(x, const(c), fastmath=f, rounding=r),
        role.mulf(x, const(d), fastmath=f, rounding=r),
        define(d, exact_reciprocal(c)),
        define(c, exact_reciprocal(d)),
    )


# Signs


@rule
def negate_float_twice(x: Var) -> Law:
    """Negation only flips the sign bit."""
    return equal(Negate(Negate.other("inner")(x)), x, drops_flags=True)


@rule
def add_negated(x: Var, y: Var, f: Var, r: Var) -> Law:
    """IEEE 754 defines subtraction so."""
    return equal(
        role.addf(x, Negate(y), fastmath=f, rounding=r),
        role.subf(x, y, fastmath=f, rounding=r),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def subtract_negated(x: Var, y: Var, f: Var, r: Var) -> Law:
    """IEEE 754 defines subtraction so."""
    return equal(
        role.subf(x, Negate(y), fastmath=f, rounding=r),
        role.addf(x, y, fastmath=f, rounding=r),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def scale_both_negated(x: Var, y: Var) -> Law:
    """Two signs cancel before anything is rounded."""
    return equal(
        Scale(Negate(x), Negate.other("second")(y)),
        Scale(x, y),
        backwards="reusing",
        drops_flags=True,
    )


@computed
def negated(c: Literal) -> Literal | None:
    return Literal.of(c.type, -c.scalar if c.is_splat else -c.array) if c.is_small else None


@rule
def scale_negated_by_constant(x: Var, c: Var, d: Var) -> Law:
    """The constant can carry the sign."""
    opposite = define(d, negated(c)), define(c, negated(d))
    return equal(
        Scale(Negate(x), const(c)),
        Scale(x, const(d)),
        *opposite,
        backwards="reusing",
        drops_flags=True,
    )


@rule
def negate_scaled(x: Var, c: Var, d: Var) -> Law:
    """Rounding to nearest is symmetric, so the constant can carry the sign."""
    return equal(
        Negate(Scale(x, const(c), rounding=None)),
        Scale(x, const(d), rounding=None),
        define(d, negated(c)),
        backwards="reusing",
        drops_flags=True,
    )


SignChange = Operators("sign_change", "negf", "absf")


@rule
def sign_does_not_matter(x: Var) -> Law:
    """These ops do not look at the sign."""
    even = Operators("even", "absf", "isnan", "isinf", "isfinite", "isnormal")
    return equal(even(SignChange(x)), even(x), backwards="reusing", drops_flags=True)


@rule
def square_of_either_sign(x: Var) -> Law:
    """A square has no sign."""
    return equal(
        Multiply(SignChange(x), SignChange(x)),
        Multiply(x, x),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def copy_own_sign(x: Var) -> Law:
    """The sign is already there."""
    return equal(role.copysign(x, x, fastmath=ANY), x, drops_flags=True)


@computed
def _keeps_nan_bits(head: Head) -> bool:
    return not head.op.name.startswith("tosa.")


@rule
def copy_sign_over_sign(x: Var, y: Var, f: Var) -> Law:
    """The first operand's sign is overwritten."""
    return equal(
        role.copysign(SignChange(x), y, fastmath=f),
        role.copysign(x, y, fastmath=f),
        _keeps_nan_bits(SignChange),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def copy_positive_sign(x: Var, c: Var) -> Law:
    """That clears the sign."""
    return improve(role.copysign(x, const(c), fastmath=ANY), role.absf(x), c.scalar > 0)


# Whole numbers


@rule
def already_whole(x: Var, n: Var) -> Law:
    """A whole number needs no rounding. Floats too large to hold an integer exactly are whole."""
    whole = Operators("whole", *ToWhole.wanted, "sitofp", "uitofp")
    return improve(ToWhole(whole(x).named(n)), n)


@rule
def applied_twice(x: Var, n: Var) -> Law:
    """The second time there is nothing left to do."""
    op = Operators("op", "flush_denormals", "absi")
    return improve(op(op(x, fastmath=ANY).named(n), fastmath=ANY), n)


# Fused products and powers


@rule
def fma_by_one(x: Var, y: Var, f: Var, r: Var) -> Law:
    """The product is exact, so only the sum is rounded."""
    return equal(
        role.fma(x, 1.0, y, fastmath=f, rounding=r),
        role.addf(x, y, fastmath=f, rounding=r),
        swamps="1.6 times the nodes on 3,000 random float ops, and nothing cheaper",
    )


@rule
def fma_with_zero(x: Var, y: Var, f: Var) -> Law:
    """Adding -0.0 changes nothing, so only the product is rounded."""
    return equal(
        role.fma(x, y, -0.0, fastmath=f),
        role.mulf(x, y, fastmath=f),
        swamps="1.2 times the nodes on a linalg model, and nothing cheaper",
    )


Power = Operators("power", "powf", "fpowi")


@rule
def float_power_zero(x: Var, c: Var) -> Law:
    """Anything to the power zero is one, even NaN."""
    return improve(Power(x, const(c)), 1.0, c.scalar == 0)


@rule
def float_power_one(x: Var, c: Var) -> Law:
    """The result is exact."""
    return improve(Power(x, const(c)), x, c.scalar == 1)
