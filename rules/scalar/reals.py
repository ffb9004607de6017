"""Identities of the real numbers, which floats obey but for rounding: the pack `fast-math`."""

from __future__ import annotations

from eqopt.rules import (
    ANY,
    Law,
    Operators,
    Var,
    const,
    equal,
    improve,
    role,
    rule,
)
from eqopt.rules.scalar.floats import Divide, Multiply, Power

Exp = Operators("exp", "exp", "exp2")
NaturalExp = Operators("exp", "exp")
Log = Operators("log", "log")
Sqrt = Operators("sqrt", "sqrt")


@rule(pack="fast-math", family="polynomials")
def power_to_root(x: Var) -> Law:
    """They differ only at -0.0 and minus infinity."""
    return improve(Power(x, 0.5), role.sqrt(x))


@rule(pack="fast-math", family="polynomials")
def power_to_inverse_root(x: Var) -> Law:
    """They differ only at -0.0 and minus infinity."""
    return improve(Power(x, -0.5), role.rsqrt(x))


@rule(pack="fast-math", family="polynomials")
def power_to_reciprocal(x: Var, c: Var) -> Law:
    """The power -1 is the reciprocal."""
    return improve(Power(x, const(c)), role.recipf(x), c.scalar == -1)


@rule(pack="fast-math", family="polynomials")
def divide_by_root(x: Var, y: Var) -> Law:
    """One inverse root is cheaper than a root and a division."""
    return equal(
        Divide(x, Sqrt(y), rounding=None),
        role.mulf(x, role.rsqrt(y)),
        backwards="reusing",
        drops_flags=True,
    )


@rule(pack="fast-math", family="polynomials")
def square_of_root(x: Var) -> Law:
    """True of every real that has a root."""
    return improve(Multiply(Sqrt(x), Sqrt(x)), x)


@rule(pack="fast-math", family="polynomials")
def root_of_square(x: Var) -> Law:
    """True unless the square overflows or underflows."""
    return improve(Sqrt(Multiply(x, x)), role.absf(x))


@rule(pack="fast-math", family="polynomials")
def product_of_exponentials(x: Var, y: Var) -> Law:
    """Exponents add."""
    return improve(Multiply(Exp(x), Exp(y)), Exp(role.addf(x, y)))


@rule(pack="fast-math", family="polynomials")
def logarithm_of_exponential(x: Var) -> Law:
    """True unless the exponential overflows or underflows."""
    return improve(Log(NaturalExp(x)), x)


@rule(pack="fast-math", family="polynomials")
def common_denominator(x: Var, y: Var, z: Var) -> Law:
    """Division distributes over sums and differences."""
    op = Operators("op", "addf", "subf")
    return equal(
        op(Divide(x, z), Divide(y, z)),
        role.divf(op(x, y, fastmath=()), z),
        backwards="reusing",
        drops_flags=True,
    )


@rule(pack="fast-math", family="polynomials")
def cancel_divisor(x: Var, y: Var) -> Law:
    """True of all reals but a zero divisor."""
    return improve(Divide(Multiply(x, y), y), x)


@rule(pack="fast-math")
def exponential_of_logarithm(x: Var) -> Law:
    """True but for rounding, wherever the logarithm is a number."""
    return improve(NaturalExp(Log(x)), x)


@rule(pack="fast-math")
def reciprocal_twice(x: Var) -> Law:
    """True but for rounding and overflow."""
    return improve(role.recipf(role.recipf(x, fastmath=ANY), fastmath=ANY), x)


@rule(pack="fast-math")
def reciprocal_of_root(x: Var) -> Law:
    """One inverse root is cheaper than a root and a division."""
    return equal(
        role.recipf(Sqrt(x), fastmath=ANY), role.rsqrt(x), backwards="reusing", drops_flags=True
    )


@rule(pack="fast-math")
def add_either_zero(x: Var, c: Var) -> Law:
    """True but for the sign of a zero."""
    return improve(Operators("sum", "addf", "subf")(x, const(c)), x, c.scalar == 0)


@rule(pack="fast-math")
def multiply_by_zero(x: Var) -> Law:
    """True for finite numbers, but for the sign of the zero."""
    return improve(Multiply(x, 0.0), 0.0)
