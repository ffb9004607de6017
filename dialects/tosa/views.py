"""The layout roles that TOSA's ops play, and how TOSA spells each."""

from __future__ import annotations

import math

from eqopt.dialects.tosa import layout, reductions
from eqopt.dialects.tosa.common import require
from eqopt.egraph.terms.axis_roles import Tile
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.roles import (
    Axes,
    Broadcast,
    Concat,
    Pad,
    Reduce,
    Reshape,
    Reverse,
    Slice,
    Take,
    Transpose,
    plays,
    spell,
    spells,
)
from eqopt.egraph.terms.spelling import aligned, dims
from eqopt.egraph.terms.types import DYNAMIC, Type

_HIGHEST_RANK = 6  # of TOSA's 8K level

# The op, and its `nan_mode` if that is not the default.
_REDUCERS: dict[str, tuple[Op, dict[str, str]]] = {
    "addf": (reductions.reduce_sum, {}),
    "addi": (reductions.reduce_sum, {}),
    "mulf": (reductions.reduce_product, {}),
    "muli": (reductions.reduce_product, {}),
    "andi": (reductions.reduce_all, {}),
    "ori": (reductions.reduce_any, {}),
    "maxsi": (reductions.reduce_max, {}),
    "minsi": (reductions.reduce_min, {}),
    "maximumf": (reductions.reduce_max, {}),
    "minimumf": (reductions.reduce_min, {}),
    "maxnumf": (reductions.reduce_max, {"nan_mode": "IGNORE"}),
    "minnumf": (reductions.reduce_min, {"nan_mode": "IGNORE"}),
}


def _moved(op: Op, operands: tuple[Node, ...], like: Head, result: Type, **attrs: object) -> Node:
    """TOSA casts and rescales more element types than its profiles let it move."""
    is_usual = result.width in (1, 8, 16, 32, 64) and not result.is_unsigned
    require(is_usual or not (like.op.lanes or like.type.element is not result.element))
    require(
        result.rank <= max(_HIGHEST_RANK, *(len(t.shape or ()) for t in (like.type, *like.inputs)))
    )
    return make(op, operands, result, **attrs)


@plays(Reshape, layout.reshape)
def _reshape(head: Head) -> Reshape:
    return Reshape(dims(head.type))


@spells(Reshape, "tosa")
def _spell_reshape(role: Reshape, like: Head, x: Node) -> Node:
    if dims(x.type) == role.shape and role.shape.count(DYNAMIC) <= 1:
        return x
    return _moved(layout.reshape, (x,), like, x.type.with_shape(role.shape))


@plays(Transpose, layout.transpose)
def _transpose(head: Head) -> Transpose:
    return Transpose(head["perm"])


@spells(Transpose, "tosa")
def _spell_transpose(role: Transpose, like: Head, x: Node) -> Node:
    shape = dims(x.type)
    require(len(shape) == len(role.perm))
    if list(role.perm) == sorted(role.perm):
        return x
    result = x.type.with_shape(shape[axis] for axis in role.perm)
    return _moved(layout.transpose, (x,), like, result, perm=role.perm)


@plays(Broadcast, layout.tile)
def _broadcast(head: Head) -> Broadcast | None:
    source, shape = dims(head.inputs[0]), dims(head.type)
    axes = zip(source, head["multiples"], shape)
    stretches = all(new == (old if times == 1 else times * (old == 1)) for old, times, new in axes)
    return Broadcast(tuple(range(len(shape))), shape) if stretches else None


@spells(Broadcast, "tosa")
def _spell_broadcast(role: Broadcast, like: Head, x: Node) -> Node:
    x = aligned(role, like, x)
    multiples = tuple(1 if old == new else new for old, new in zip(x.type.dims, role.shape))
    if set(multiples) <= {1}:
        return x
    return _moved(layout.tile, (x,), like, x.type.with_shape(role.shape), multiples=multiples)


@plays(Tile, layout.tile)
def _tile(head: Head) -> Tile:
    return Tile(head["multiples"])


@spells(Tile, "tosa")
def _spell_tile(role: Tile, like: Head, x: Node) -> Node:
    if set(role.multiples) <= {1}:
        return x
    tiled = make(layout.tile, (x,), multiples=role.multiples)
    return _moved(layout.tile, (x,), like, tiled.type, multiples=role.multiples)


@plays(Slice, layout.slice)
def _slice(head: Head) -> Slice:
    return Slice(head["start"], (1,) * head.type.rank, dims(head.type))


@spells(Slice, "tosa")
def _spell_slice(role: Slice, like: Head, x: Node) -> Node:
    if dims(x.type) == role.shape and not any(role.start):
        return x
    for axis, (step, size) in enumerate(zip(role.strides, role.shape)):
        if step > 1 and size > 1:
            return _strided(role, like, x, axis)
    return _moved(layout.slice, (x,), like, x.type.with_shape(role.shape), start=role.start)


def _strided(role: Slice, like: Head, x: Node, axis: int) -> Node:
    """Every nth element is a column of the matrix whose rows have n."""

    def at_axis(items: Axes, *new: int) -> Axes:
        return (*items[:axis], *new, *items[axis + 1 :])

    shape, zeros, ones = x.type.dims, (0,) * x.type.rank, (1,) * x.type.rank
    start, step, size = role.start[axis], role.strides[axis], role.shape[axis]
    first = min(start, shape[axis] - size * step)
    require(first >= 0)
    x = spell(Slice(at_axis(zeros, first), ones, at_axis(shape, size * step)), like, x)
    x = spell(Reshape(at_axis(shape, size, step)), like, x)
    starts, strides = at_axis(role.start, 0, start - first), at_axis(role.strides, 1, 1)
    column = spell(Slice(starts, strides, at_axis(role.shape, size, 1)), like, x)
    return spell(Reshape(role.shape), like, column)


@plays(Reverse, layout.reverse)
def _reverse(head: Head) -> Reverse | None:
    return Reverse((head["axis"],)) if head.type is head.inputs[0] else None


@spells(Reverse, "tosa")
def _spell_reverse(role: Reverse, like: Head, x: Node) -> Node:
    for axis in role.axes:
        x = _moved(layout.reverse, (x,), like, x.type, axis=axis)
    return x


@plays(Concat, layout.concat)
def _concat(head: Head) -> Concat:
    return Concat(head["axis"])


@spells(Concat, "tosa")
def _spell_concat(role: Concat, like: Head, *parts: Node) -> Node:
    if len(parts) == 1:
        return parts[0]
    joined = make(layout.concat, parts, axis=role.axis)
    return _moved(layout.concat, parts, like, joined.type, axis=role.axis)


@plays(Pad, layout.pad)
def _pad(head: Head) -> Pad:
    return Pad(head["low"], head["high"], (0,) * len(head["low"]))


@spells(Pad, "tosa")
def _spell_pad(role: Pad, like: Head, x: Node, fill: Node) -> Node:
    require(not any(role.interior))
    if not any((*role.low, *role.high)):
        return x
    operands = x, spell(Reshape((1,)), like, fill)
    padded = make(layout.pad, operands, low=role.low, high=role.high)
    return _moved(layout.pad, operands, like, padded.type, low=role.low, high=role.high)


@spells(Take, "tosa")
def _spell_take(role: Take, like: Head, x: Node, positions: Node) -> Node:
    """`tosa.gather` takes rows of a batch of matrices, so the axis is made the first."""
    shape, axis = dims(x.type), role.axis
    require(x.type.is_static)
    others = [at for at in range(len(shape)) if at != axis]
    before, count, after = math.prod(shape[:axis]), positions.type.size, shape[axis + 1 :]
    rows = spell(Transpose((axis, *others)), like, x) if before > 1 else x
    rows = spell(Reshape((1, shape[axis], before * math.prod(after))), like, rows)
    taken = make(layout.gather, (rows, spell(Reshape((1, count)), like, positions)))
    if before > 1:
        taken = spell(Reshape((count, before, math.prod(after))), like, taken)
        taken = spell(Transpose((1, 0, 2)), like, taken)
    return spell(Reshape((*shape[:axis], *positions.type.dims, *after)), like, taken)


def _fits(operator: str, type_: Type) -> bool:
    if operator in ("andi", "ori"):
        return type_.width == 1
    return type_.is_float if operator.endswith("f") else type_.is_signless and type_.width > 1


@plays(Reduce, *dict.fromkeys(op for op, _ in _REDUCERS.values()))
def _reduce(head: Head) -> Reduce | None:
    ignores_nan = head.type.is_float and head.attrs.get("nan_mode") == "IGNORE"
    for operator, (op, attrs) in _REDUCERS.items():
        if op is head.op and bool(attrs) == ignores_nan and _fits(operator, head.type):
            return Reduce(operator, (head["axis"],), keeps_axes=True)
    return None


@spells(Reduce, "tosa")
def _spell_reduce(role: Reduce, like: Head, x: Node) -> Node:
    require(role.operator in _REDUCERS and _fits(role.operator, x.type) and role.axes)
    op, attrs = _REDUCERS[role.operator]
    for axis in sorted(role.axes, reverse=True):
        x = make(op, (x,), axis=axis, **attrs)
    if role.keeps_axes:
        return x
    kept = tuple(extent for axis, extent in enumerate(x.type.dims) if axis not in role.axes)
    return spell(Reshape(kept), like, x)
