"""The roles that StableHLO's layout ops play, and how it spells them."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.dialects.stablehlo import layout
from eqopt.dialects.stablehlo.common import DIALECT, picked, scalar_of
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.roles import (
    Broadcast,
    Concat,
    Iota,
    Pad,
    Reshape,
    Reverse,
    Slice,
    Transpose,
    plays,
    spells,
)


def _ascends(axes: Sequence[int]) -> bool:
    return list(axes) == sorted(axes)


@plays(Iota, layout.iota)
def _iota(head: Head) -> Iota:
    return Iota(head.type, head["axis"])


@spells(Iota, DIALECT)
def _spell_iota(role: Iota, like: Head) -> Node:
    return make(layout.iota, (), role.type, axis=role.axis)


@plays(Transpose, layout.transpose)
def _transpose(head: Head) -> Transpose:
    return Transpose(head["perm"])


@spells(Transpose, DIALECT)
def _spell_transpose(role: Transpose, like: Head, x: Node) -> Node:
    node = make(layout.transpose, [x], perm=role.perm)
    return x if _ascends(role.perm) else node


@plays(Reshape, layout.reshape)
def _reshape(head: Head) -> Reshape:
    return Reshape(head.type.dims)


@spells(Reshape, DIALECT)
def _spell_reshape(role: Reshape, like: Head, x: Node) -> Node:
    result = x.type.with_shape(role.shape)
    return x if result is x.type and result.is_static else make(layout.reshape, [x], result)


@plays(Broadcast, layout.broadcast_in_dim)
def _broadcast(head: Head) -> Broadcast:
    return Broadcast(head["axes"], head.type.dims)


@spells(Broadcast, DIALECT)
def _spell_broadcast(role: Broadcast, like: Head, x: Node) -> Node:
    node = make(layout.broadcast_in_dim, [x], x.type.with_shape(role.shape), axes=role.axes)
    return x if node.type is x.type and _ascends(role.axes) else node


@plays(Reshape, layout.broadcast_in_dim)
def _broadcast_that_reshapes(head: Head) -> Reshape | None:
    (x,), result = head.inputs, head.type
    long_axes = [axis for axis, extent in zip(head["axes"], x.dims) if extent != 1]
    return Reshape(result.dims) if x.size == result.size and _ascends(long_axes) else None


@plays(Transpose, layout.broadcast_in_dim)
def _broadcast_that_transposes(head: Head) -> Transpose | None:
    (x,), axes = head.inputs, head["axes"]
    if x.rank != head.type.rank:
        return None
    perm = tuple(map(axes.index, range(x.rank)))
    return Transpose(perm) if picked(x.dims, perm) == head.type.dims else None


@plays(Slice, layout.slice)
def _slice(head: Head) -> Slice | None:
    if not head.inputs[0].is_static:  # it also asserts that the operand is large enough
        return None
    return Slice(head["start"], head["strides"], head.type.dims)


@spells(Slice, DIALECT)
def _spell_slice(role: Slice, like: Head, x: Node) -> Node:
    result = x.type.with_shape(role.shape)
    node = make(layout.slice, [x], result, start=role.start, strides=role.strides)
    return x if result is x.type else node


@plays(Reverse, layout.reverse)
def _reverse(head: Head) -> Reverse:
    return Reverse(tuple(sorted(head["axes"])))


@spells(Reverse, DIALECT)
def _spell_reverse(role: Reverse, like: Head, x: Node) -> Node:
    return make(layout.reverse, [x], axes=role.axes) if role.axes else x


@plays(Concat, layout.concatenate)
def _concat(head: Head) -> Concat:
    return Concat(head["axis"])


@spells(Concat, DIALECT)
def _spell_concat(role: Concat, like: Head, *parts: Node) -> Node:
    return make(layout.concatenate, parts, axis=role.axis) if len(parts) != 1 else parts[0]


@plays(Pad, layout.pad)
def _pad(head: Head) -> Pad:
    return Pad(head["low"], head["high"], head["interior"])


@spells(Pad, DIALECT)
def _spell_pad(role: Pad, like: Head, x: Node, filler: Node) -> Node:
    if not any((*role.low, *role.high, *role.interior)):
        return x
    if filler.type is not scalar_of(x.type):
        filler = make(layout.reshape, [filler], scalar_of(x.type))
    return make(layout.pad, [x, filler], low=role.low, high=role.high, interior=role.interior)
