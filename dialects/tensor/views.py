"""The layout roles that the tensor ops play, and how they spell each."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from operator import mul

from eqopt.dialects.common.extents import Groups, Window
from eqopt.dialects.tensor import moves
from eqopt.egraph.terms.axis_roles import SliceAt, Update
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.roles import (
    Axes,
    Concat,
    Pad,
    Reshape,
    Role,
    Slice,
    Speller,
    plays,
    spells,
)
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, Unfit


def _spells(kind: type[Role]) -> Callable[[Speller], Speller]:
    """The dialects that compute on tensors have no moves of their own."""

    def register(speller: Speller) -> Speller:
        for dialect in ("tensor", "linalg", "arith", "math"):
            spells(kind, dialect)(speller)
        return speller

    return register


@plays(Reshape, moves.collapse_shape, moves.expand_shape)
def _reshape(head: Head) -> Reshape | None:
    shape = dims(head.type)
    return Reshape(shape) if shape.count(DYNAMIC) <= 1 and 0 not in shape else None


def groups(fine: Axes, coarse: Axes) -> Groups:
    """Which axes of `fine` merge into each axis of `coarse`. A `?` takes what the others leave."""
    if not coarse:
        return ()
    free = coarse.index(DYNAMIC) if DYNAMIC in coarse else len(coarse) - 1
    before = _lengths(fine, coarse[:free])
    after = _lengths(fine[::-1], coarse[:free:-1])[::-1]
    lengths = [*before, len(fine) - sum(before) - sum(after), *after]
    if min(lengths) < 1:
        raise Unfit(f"{fine} has too few axes for {coarse}")
    return tuple(tuple(range(end - n, end)) for n, end in zip(lengths, accumulate(lengths)))


def _lengths(fine: Axes, coarse: Axes) -> list[int]:
    lengths = []
    for extent in coarse:
        sizes = list(accumulate(fine[: (*fine, DYNAMIC).index(DYNAMIC)], mul))
        if extent < 1 or extent not in sizes:
            raise Unfit(f"{fine} does not start with a group of {extent}")
        lengths.append(sizes.index(extent) + 1)
        fine = fine[lengths[-1] :]
    return lengths


def _regrouped(x: Node, shape: Axes) -> Node:
    source, result = dims(x.type), x.type.with_shape(shape)
    if source == shape:
        return x
    if len(source) > len(shape):
        return make(moves.collapse_shape, (x,), result, groups=groups(source, shape))
    return make(moves.expand_shape, (x,), result, groups=groups(shape, source))


@_spells(Reshape)
def _spell_reshape(role: Reshape, like: Head, x: Node) -> Node:
    """One collapse or expansion, or else a collapse to the boundaries that both shapes have."""
    if not x.type.is_tensor or role.shape.count(DYNAMIC) > 1:
        raise Unfit("the shape is not determined")
    with suppress(Unfit):
        return _regrouped(x, role.shape)
    if not x.type.size or x.type.size != math.prod(role.shape):
        raise Unfit("the sizes differ")
    cuts = sorted({*accumulate(x.type.dims, mul)} & {*accumulate(role.shape, mul)})
    coarse = tuple(high // low for low, high in zip([1, *cuts], cuts))
    return _regrouped(_regrouped(x, coarse), role.shape)


@plays(Slice, moves.extract_slice)
def _slice(head: Head) -> Slice | None:
    offsets, sizes, strides = head["window"]
    is_plain = len(head.inputs) == 1 and sizes == dims(head.type)
    return Slice(offsets, strides, sizes) if is_plain else None


@_spells(Slice)
def _spell_slice(role: Slice, like: Head, x: Node) -> Node:
    if dims(x.type) == role.shape and not any(role.start):
        return x
    window = Window(role.start, role.shape, role.strides)
    return make(moves.extract_slice, (x,), x.type.with_shape(role.shape), window=window)


@plays(SliceAt, moves.extract_slice)
def _slice_at(head: Head) -> SliceAt | None:
    """It has starts only for the axes that it cuts."""
    offsets, sizes, strides = head["window"]
    source = dims(head.inputs[0])
    if len(head.inputs) == 1 or sizes != dims(head.type) or set(strides) != {1}:
        return None
    cuts = tuple(0 if size == extent else None for size, extent in zip(sizes, source))
    return SliceAt(sizes) if offsets == cuts else None


@_spells(SliceAt)
def _spell_slice_at(role: SliceAt, like: Head, x: Node, *starts: Node) -> Node:
    offsets = tuple(0 if size == extent else None for size, extent in zip(role.shape, dims(x.type)))
    given = [start for start, offset in zip(starts, offsets, strict=True) if offset is None]
    window = Window(offsets, role.shape, (1,) * len(offsets))
    return make(moves.extract_slice, (x, *given), x.type.with_shape(role.shape), window=window)


@plays(Update, moves.insert_slice)
def _update(head: Head) -> Update | None:
    offsets, sizes, strides = head["window"]
    is_plain = len(head.inputs) == 2 and sizes == dims(head.inputs[0]) and set(strides) == {1}
    return Update(offsets) if is_plain and head.type.is_static else None


@_spells(Update)
def _spell_update(role: Update, like: Head, part: Node, whole: Node) -> Node:
    window = Window(role.start, dims(part.type), (1,) * len(role.start))
    return make(moves.insert_slice, (part, whole), window=window)


@plays(Concat, moves.concat)
def _concat(head: Head) -> Concat:
    return Concat(head["axis"])


@_spells(Concat)
def _spell_concat(role: Concat, like: Head, *parts: Node) -> Node:
    return parts[0] if len(parts) == 1 else make(moves.concat, parts, axis=role.axis)


@plays(Pad, moves.pad)
def _pad(head: Head) -> Pad | None:
    if len(head.inputs) > 2 or head["nofold"]:
        return None
    return Pad(head["low"], head["high"], (0,) * len(head["low"]))


@_spells(Pad)
def _spell_pad(role: Pad, like: Head, x: Node, fill: Node) -> Node:
    if any(role.interior):
        raise Unfit("tensor.pad has no interior padding")
    if not any((*role.low, *role.high)):
        return x
    return make(moves.pad, (x, fill), low=role.low, high=role.high)
