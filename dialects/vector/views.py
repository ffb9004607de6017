"""The layout roles that the vector ops play, and how they spell each."""

from __future__ import annotations

from collections.abc import Callable

from eqopt.dialects.vector import moves, reductions
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.roles import (
    Axes,
    Broadcast,
    Concat,
    Reduce,
    Reshape,
    Reverse,
    Role,
    Slice,
    Speller,
    Transpose,
    plays,
    spells,
)
from eqopt.egraph.terms.spelling import aligned, dims
from eqopt.egraph.terms.types import Unfit, vector_of


def _spells(kind: type[Role]) -> Callable[[Speller], Speller]:
    """The dialects that compute on vectors have no moves of their own."""

    def register(speller: Speller) -> Speller:
        for dialect in ("vector", "arith", "math"):
            spells(kind, dialect)(speller)
        return speller

    return register


def _lanes(x: Node) -> Axes:
    if not x.type.is_vector:
        raise Unfit(f"{x.type} is no vector")
    return dims(x.type)


@plays(Reshape, moves.shape_cast)
def _reshape(head: Head) -> Reshape:
    return Reshape(dims(head.type))


@_spells(Reshape)
def _spell_reshape(role: Reshape, like: Head, x: Node) -> Node:
    if _lanes(x) == role.shape:
        return x
    return make(moves.shape_cast, (x,), x.type.with_shape(role.shape))


@plays(Transpose, moves.transpose)
def _transpose(head: Head) -> Transpose:
    return Transpose(head["perm"])


@_spells(Transpose)
def _spell_transpose(role: Transpose, like: Head, x: Node) -> Node:
    if x.type.is_vector and role.perm == tuple(range(x.type.rank)):
        return x
    return make(moves.transpose, (x,), perm=role.perm)


@plays(Broadcast, moves.broadcast)
def _broadcast(head: Head) -> Broadcast:
    shape = dims(head.type)
    return Broadcast(tuple(range(len(shape) - head.inputs[0].rank, len(shape))), shape)


@_spells(Broadcast)
def _spell_broadcast(role: Broadcast, like: Head, x: Node) -> Node:
    if x.type.is_tensor or not (x.type.is_vector or like.type.is_vector):
        raise Unfit("no vector is wanted")
    rank = len(role.shape)
    if role.axes != tuple(range(rank - x.type.rank, rank)):
        x = aligned(role, like, x)
    result = vector_of(role.shape, x.type.element)
    return x if x.type is result else make(moves.broadcast, (x,), result)


@plays(Slice, moves.extract_strided_slice)
def _slice(head: Head) -> Slice:
    return Slice(head["start"], (1,) * head.type.rank, dims(head.type))


@_spells(Slice)
def _spell_slice(role: Slice, like: Head, x: Node) -> Node:
    if any(step != 1 and size != 1 for step, size in zip(role.strides, role.shape)):
        raise Unfit("a vector slice has unit strides")
    if _lanes(x) == role.shape and not any(role.start):
        return x
    return make(moves.extract_strided_slice, (x,), x.type.with_shape(role.shape), start=role.start)


@_spells(Reverse)
def _spell_reverse(role: Reverse, like: Head, x: Node) -> Node:
    if role.axes != (0,):
        raise Unfit("a shuffle moves whole rows")
    return make(moves.shuffle, (x, x), mask=tuple(reversed(range(_lanes(x)[0]))))


@_spells(Concat)
def _spell_concat(role: Concat, like: Head, whole: Node, *parts: Node) -> Node:
    if parts and role.axis:
        raise Unfit("a shuffle moves whole rows")
    for part in parts:
        rows = _lanes(whole)[0] + _lanes(part)[0]
        whole = make(moves.shuffle, (whole, part), mask=tuple(range(rows)))
    return whole


@plays(Reduce, reductions.reduction)
def _reduce(head: Head) -> Reduce | None:
    """Without an accumulator, only the integer kinds are known to start from their unit."""
    if len(head.inputs) > 1 or not head.type.is_int or len(dims(head.inputs[0])) != 1:
        return None
    op, _ = reductions.combiner(head["kind"], head.type)
    return Reduce(op.name.partition(".")[2], (0,))


@spells(Reduce, "vector")
def _spell_reduce(role: Reduce, like: Head, x: Node) -> Node:
    if role.keeps_axes or role.axes != (0,) or len(_lanes(x)) != 1 or not x.type.is_int:
        raise Unfit("no reduction of one row of integers")
    kind = role.operator if role.operator.startswith(("min", "max")) else role.operator[:-1]
    return make(reductions.reduction, (x,), kind=kind)
