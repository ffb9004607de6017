"""`tosa.select`. Its three operands stretch one another, the one that is not chosen too."""

from __future__ import annotations

from eqopt.dialects import tosa
from eqopt.egraph.terms.types import I1
from eqopt.rules import Law, OpClass, Var, const, improve, rule
from eqopt.rules.scalar.stretching import covers

Order = OpClass("order", tosa.greater, tosa.greater_equal)


@rule
def tosa_select_same(p: Var, x: Var) -> Law:
    """Either way it is the same value."""
    return improve(tosa.select(p, x, x), x, covers(x, p))


@rule
def tosa_select_true(c: Var, x: Var, y: Var) -> Law:
    """Every lane takes the first value."""
    return improve(tosa.select(const(c), x, y), x, c.scalar != 0, covers(x, c, y))


@rule
def tosa_select_false(c: Var, x: Var, y: Var) -> Law:
    """Every lane takes the second value."""
    return improve(tosa.select(const(c), x, y), y, c.scalar == 0, covers(y, c, x))


@rule
def tosa_select_not(p: Var, x: Var, y: Var) -> Law:
    """The opposite condition swaps the values."""
    return improve(tosa.select(tosa.logical_not(p), x, y), tosa.select(p, y, x))


@rule
def tosa_select_condition(p: Var, c: Var, d: Var) -> Law:
    """True where the condition holds and false elsewhere is the condition."""
    return improve(
        tosa.select(p, const(c), const(d)),
        p,
        (c.type.element == I1) & (c.scalar != 0) & (d.scalar == 0),
        covers(p, c, d),
    )


@rule
def tosa_select_opposite(p: Var, c: Var, d: Var) -> Law:
    """False where the condition holds and true elsewhere is its opposite."""
    return improve(
        tosa.select(p, const(c), const(d)),
        tosa.logical_not(p),
        (c.type.element == I1) & (c.scalar == 0) & (d.scalar != 0),
        covers(p, c, d),
    )


@rule
def tosa_select_again_if_true(p: Var, x: Var, y: Var, z: Var) -> Law:
    """Where the outer condition holds, so does the inner one."""
    return improve(
        tosa.select(p, tosa.select(p, x, y), z),
        tosa.select(p, x, z),
        covers(p, y) | covers(x, y) | covers(z, y),
    )


@rule
def tosa_select_again_if_false(p: Var, x: Var, y: Var, z: Var) -> Law:
    """Where the outer condition fails, so does the inner one."""
    return improve(
        tosa.select(p, x, tosa.select(p, y, z)),
        tosa.select(p, x, z),
        covers(p, y) | covers(x, y) | covers(z, y),
    )


@rule
def tosa_select_if_equal(x: Var, y: Var) -> Law:
    """Equal integers are the same. Equal floats may be two zeros."""
    return improve(tosa.select(tosa.equal(x, y), x, y), y, x.type.is_int, covers(y, x))


@rule
def tosa_select_greater(x: Var, y: Var) -> Law:
    """The greater of two integers is their maximum."""
    return improve(tosa.select(Order(x, y), x, y), tosa.maximum(x, y), x.type.is_int)


@rule
def tosa_select_lesser(x: Var, y: Var) -> Law:
    """The lesser of two integers is their minimum."""
    return improve(tosa.select(Order(x, y), y, x), tosa.minimum(x, y), x.type.is_int)
