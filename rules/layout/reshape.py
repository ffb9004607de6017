"""Reshapes of reshapes. `through.py` moves them past other ops."""

from __future__ import annotations

from eqopt.rules import Law, Type, Var, computed, equal, improve, rule
from eqopt.rules.layout import axes
from eqopt.rules.layout.layouts import Reshape, dims, reshaped, shape_of

Inner = Reshape.other("inner_reshape")


@computed
def always_fits(source: Type, target: Type) -> bool:
    return axes.always_fits(dims(source), dims(target))


@rule
def reshape_identity(x: Var) -> Law:
    """The shape is the one that the value has: one `?` can only take the extent it had."""
    return equal(Reshape(x)[x.type], x, always_fits(x.type, x.type))


@rule
def reshape_of_reshape(x: Var, M: Var, T: Var) -> Law:
    """Neither changes the order of elements, and the shape between them asserts nothing new."""
    return equal(
        Reshape(Inner(x)[M])[T],
        reshaped(x, shape_of(T), Reshape, Inner),
        always_fits(x.type, M) | always_fits(T, M),
        always_fits(T, T),
    )


@rule
def reshape_of_asserting_reshape(x: Var, M: Var, T: Var) -> Law:
    """Neither changes the order of elements. That their number fits `M` is no longer checked."""
    return improve(
        Reshape(Inner(x)[M])[T],
        reshaped(x, shape_of(T), Reshape, Inner),
        ~(always_fits(x.type, M) | always_fits(T, M)),
        always_fits(T, T),
    )


@rule
def reshape_there_and_back(x: Var, M: Var) -> Law:
    """A reshape can be undone."""
    undone = Reshape(Inner(x)[M])[x.type]
    return equal(undone, x, always_fits(x.type, M), always_fits(x.type, x.type))
