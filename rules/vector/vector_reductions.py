"""Reductions that have nothing to reduce."""

from __future__ import annotations

from typing import Any

from eqopt.dialects import vector
from eqopt.dialects.vector.reductions import combiner
from eqopt.dialects.vector.types import UNIT, extents
from eqopt.rules import ANY, Law, Node, Type, Var, computed, equal, improve, rule


@computed
def _squeezed(x: Node, result: Type) -> Any:
    """`x` as a `result`, if that takes only dimensions of size 1 away."""
    if [d for d in extents(x.type) if d != UNIT] != [d for d in extents(result) if d != UNIT]:
        return None
    if not result.is_vector:
        return vector.extract(x, position=(0,) * x.type.rank)
    return x if x.type is result else vector.shape_cast(x)[result]


@computed
def _combined(kind: str, fastmath: tuple[str, ...], acc: Node, x: Node) -> Any:
    op, attrs = combiner(kind, acc.type, fastmath)
    return op(acc, x, **attrs)


@rule
def reduce_one_lane(x: Var, T: Var) -> Law:
    """There is nothing to combine it with."""
    return improve(vector.reduction(x, kind=ANY, fastmath=ANY)[T], _squeezed(x, T))


@rule
def accumulate_one_lane(x: Var, acc: Var, kind: Var, flags: Var) -> Law:
    """One lane takes one step."""
    return equal(
        vector.reduction(x, acc, kind=kind, fastmath=flags),
        _combined(kind, flags, acc, _squeezed(x, acc.type)),
    )


@rule
def accumulate_unit_axes(x: Var, acc: Var, kind: Var, flags: Var) -> Law:
    """Reducing axes of size 1 takes one step in each lane."""
    return equal(
        vector.multi_reduction(x, acc, kind=kind, axes=ANY, fastmath=flags),
        _combined(kind, flags, acc, _squeezed(x, acc.type)),
    )
