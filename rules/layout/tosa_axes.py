"""Reductions, reversals and gathers along one axis."""

from __future__ import annotations

from eqopt.dialects import tosa
from eqopt.rules import Law, OpClass, Var, const, improve, rule

Reduce = OpClass("reduce", lambda op: "reduce" in op.traits and op.name.startswith("tosa."))
Position = OpClass("position", tosa.argmax, tosa.argmin)


@rule
def tosa_reduce_unit_axis(x: Var, axis: Var) -> Law:
    """There is one element to reduce. But a float sum starts from 0.0, which hides a -0.0."""
    is_exact = ~x.type.is_float | (Reduce.op != tosa.reduce_sum)
    return improve(Reduce(x, axis=axis), x, x.type.dims[axis] == 1, is_exact)


@rule(pack="fast-math")
def tosa_sum_unit_axis(x: Var, axis: Var) -> Law:
    """True but for the sign of a zero."""
    return improve(tosa.reduce_sum(x, axis=axis), x, x.type.dims[axis] == 1, x.type.is_float)


@rule
def tosa_unit_sum_after_sum(x: Var, axis: Var, total: Var) -> Law:
    """Adding one number to 0.0 changes only a -0.0, which no sum gives."""
    return improve(
        tosa.reduce_sum(tosa.reduce_sum(x).named(total), axis=axis),
        total,
        total.type.dims[axis] == 1,
    )


@rule
def tosa_unit_sum_before_sum(x: Var, unit: Var, axis: Var) -> Law:
    """Adding one number to 0.0 changes only a -0.0, which a sum does not tell from 0.0."""
    return improve(
        tosa.reduce_sum(tosa.reduce_sum(x, axis=unit), axis=axis),
        tosa.reduce_sum(x, axis=axis),
        x.type.dims[unit] == 1,
    )


@rule
def tosa_position_on_unit_axis(x: Var, axis: Var) -> Law:
    """There is one position to choose."""
    return improve(Position(x, axis=axis), 0, x.type.dims[axis] == 1)


@rule
def tosa_reverse_unit_axis(x: Var, axis: Var) -> Law:
    """One element has one order."""
    return improve(tosa.reverse(x, axis=axis), x, x.type.dims[axis] == 1)


@rule
def tosa_reverse_twice(x: Var, axis: Var) -> Law:
    """The order is restored."""
    return improve(tosa.reverse(tosa.reverse(x, axis=axis), axis=axis), x)


@rule
def tosa_reduce_reversed(x: Var, axis: Var) -> Law:
    """The order matters only to the rounding of floats."""
    return improve(
        Reduce(tosa.reverse(x, axis=axis), axis=axis), Reduce(x, axis=axis), Reduce.op.exact(Reduce)
    )


@rule
def tosa_gather_single_rows(rows: Var, indices: Var) -> Law:
    """It takes one row at each index."""
    return improve(tosa.row_gather(rows, indices), tosa.gather(rows, indices))


@rule
def tosa_gather_uniform(c: Var, indices: Var) -> Law:
    """Every row is the same."""
    return improve(tosa.gather(const(c), indices), c.scalar)
