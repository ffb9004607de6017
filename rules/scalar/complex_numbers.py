"""Complex numbers, in the `complex` dialect and in StableHLO."""

from __future__ import annotations

from typing import Any

from eqopt.dialects.complex import bitcast, div, exp, log, mul
from eqopt.rules import (
    Law,
    Literal,
    Node,
    OpClass,
    Operators,
    Type,
    Var,
    computed,
    const,
    equal,
    improve,
    role,
    rule,
)

Real, Imaginary = Operators("real", "real"), Operators("imag", "imag")
Negate, Conjugate = Operators("negate", "negc"), Operators("conjugate", "conj")
Add, Subtract = Operators("add", "addc"), Operators("subtract", "subc")


@rule
def real_part(a: Var, b: Var) -> Law:
    """It is the first of the pair."""
    return improve(Real(role.complex(a, b)), a)


@rule
def imaginary_part(a: Var, b: Var) -> Law:
    """It is the second of the pair."""
    return improve(Imaginary(role.complex(a, b)), b)


@rule
def parts_make_whole(z: Var) -> Law:
    """A number is the pair of its parts."""
    return equal(role.complex(Real(z), Imaginary(z)), z, drops_flags=True)


@rule
def mirror_complex_twice(z: Var) -> Law:
    """Negating and conjugating only flip sign bits."""
    mirror = Operators("mirror", "negc", "conj")
    again = mirror.other("again")
    return equal(again(mirror(z)), z, again.operator == mirror.operator, drops_flags=True)


@rule
def part_of_negation(z: Var) -> Law:
    """Each part is negated."""
    part = Operators("part", "real", "imag")
    return equal(part(Negate(z)), role.negf(part(z)), backwards="reusing", drops_flags=True)


@rule
def real_part_of_conjugate(z: Var) -> Law:
    """It is left as it is."""
    return equal(Real(Conjugate(z)), Real(z), backwards="reusing", drops_flags=True)


@rule
def imaginary_part_of_conjugate(z: Var) -> Law:
    """It is negated."""
    return equal(
        Imaginary(Conjugate(z)), role.negf(Imaginary(z)), backwards="reusing", drops_flags=True
    )


@computed
def is_unit(operator: str, c: Literal) -> bool:
    zero = "-0.0" if operator == "addc" else "0.0"
    return repr(c.scalar.real) == repr(c.scalar.imag) == zero


Sum = Operators("sum", "addc", "subc")


@rule
def add_complex_zero(z: Var, c: Var) -> Law:
    """Each part is a float sum, whose unit is -0.0."""
    return equal(Sum(z, const(c)), z, is_unit(Sum.operator, c), drops_flags=True)


@rule
def complex_bitcast_to_same(z: Var) -> Law:
    """The same bits in the same type."""
    return equal(bitcast(z), z)


@computed
def reinterpreted(x: Node, type_: Type) -> Any:
    if x.type is type_:
        return x
    return bitcast(x) if x.type.is_complex or type_.is_complex else role.bitcast(x)


@rule
def complex_bitcast_twice(x: Var, T: Var) -> Law:
    """The bits never change."""
    return equal(bitcast(bitcast(x))[T], reinterpreted(x, T))


@rule(pack="fast-math")
def add_any_complex_zero(z: Var, c: Var) -> Law:
    """True but for the signs of zeros."""
    return improve(Sum(z, const(c)), z, c.scalar == 0)


@rule(pack="fast-math")
def scale_complex_by_one(z: Var, c: Var) -> Law:
    """True of finite numbers, but for the signs of zeros."""
    return improve(OpClass("scale", mul, div)(z, const(c)), z, c.scalar == 1)


@rule(pack="fast-math")
def add_then_subtract_complex(z: Var, w: Var) -> Law:
    """True but for rounding."""
    return improve(Subtract(Add(z, w), w), z)


@rule(pack="fast-math")
def subtract_then_add_complex(z: Var, w: Var) -> Law:
    """True but for rounding."""
    return improve(Add(Subtract(z, w), w), z)


@rule(pack="fast-math")
def complex_exponential_of_logarithm(z: Var) -> Law:
    """True but for rounding. The other order would lose whole turns."""
    return improve(OpClass("exp", exp)(OpClass("log", log)(z)), z)
