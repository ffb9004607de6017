"""What the dialects share in spelling the layout roles."""

from __future__ import annotations

from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.roles import Axes, Broadcast, Reshape, Transpose, spell
from eqopt.egraph.terms.types import Type, Unfit


def dims(type_: Type) -> Axes:
    """The shape of a type whose axes may be moved."""
    if not (type_.is_shaped and type_.is_plain):
        raise Unfit(f"{type_} is more than a shape and an element")
    return type_.dims


def aligned(role: Broadcast, like: Head, x: Node) -> Node:
    """`x` with the axes of the broadcast's result, so that only unit axes are left to stretch."""
    extents = dict(zip(role.axes, dims(x.type), strict=True))
    shape = tuple(extents.get(axis, 1) for axis in range(len(role.shape)))
    if any(old not in (1, new) for old, new in zip(shape, role.shape)):
        raise Unfit(f"{x.type} does not stretch to {role.shape}")
    wide = [axis for axis in role.axes if extents[axis] != 1]
    if wide != sorted(wide):
        order = sorted(range(len(role.axes)), key=role.axes.__getitem__)
        x = spell(Transpose(tuple(order)), like, x)
    return x if x.type.dims == shape else spell(Reshape(shape), like, x)
