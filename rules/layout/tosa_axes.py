"""TOSA's sums, positions and gathers along one axis."""

from __future__ import annotations

from eqopt.dialects import tosa
from eqopt.rules import Law, OpClass, Var, const, improve, rule

Position = OpClass("position", tosa.argmax, tosa.argmin)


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
def tosa_gather_single_rows(rows: Var, indices: Var) -> Law:
    """It takes one row at each index."""
    return improve(tosa.row_gather(rows, indices), tosa.gather(rows, indices))


@rule
def tosa_gather_uniform(c: Var, indices: Var) -> Law:
    """Every row is the same."""
    return improve(tosa.gather(const(c), indices), c.scalar)
