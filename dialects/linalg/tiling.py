"""`linalg.pack` cuts a tensor into tiles, and `linalg.unpack` joins them."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np

from eqopt.dialects.common.extents import (
    MIXED,
    SEGMENTS,
    Mixed,
    are_alike,
    are_indices,
    as_shape,
    filled,
    random_tensor,
    without,
)
from eqopt.egraph.terms.attributes import dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, OpState, Signature
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type, compatible, tensor_of
from eqopt.egraph.terms.values import Undefined, Value, moved


class Tiling(NamedTuple):
    axes: tuple[int, ...]  # those that are cut, in the order of the tile's own axes
    tiles: Mixed
    perm: tuple[int, ...]  # of the outer axes


def _packed_shape(shape: Sequence[int], tiling: Tiling, tiles: Sequence[int]) -> tuple[int, ...]:
    outer = list(shape)
    for axis, tile in zip(tiling.axes, tiles):
        outer[axis] = DYNAMIC if DYNAMIC in (shape[axis], tile) else -(-shape[axis] // tile)
    return (*(outer[axis] for axis in tiling.perm), *tiles)


def _fits(tiling: Tiling, plain: Type, packed: Type, operands: Sequence[Type]) -> bool:
    axes, tiles = range(plain.rank), as_shape(tiling.tiles)
    return (
        are_alike(plain, packed)
        and plain.is_plain
        and sorted(tiling.perm) == list(axes)
        and len(set(tiling.axes) & set(axes)) == len(tiling.axes) == len(tiles)
        and all(tile is None or tile > 0 for tile in tiling.tiles)
        and packed.dims[plain.rank :] == tiles
        and compatible(packed, plain.with_shape(_packed_shape(plain.dims, tiling, tiles)))
        and are_indices(operands, tiles.count(DYNAMIC))
    )


def _has_whole_tiles(tiling: Tiling, plain: Type, packed: Type) -> bool:
    """Whether the types leave that possible."""
    for axis, tile in zip(tiling.axes, tiling.tiles):
        divisor = tile or packed.dims[tiling.perm.index(axis)]
        if plain.dims[axis] != DYNAMIC and (not divisor or plain.dims[axis] % divisor):
            return False
    return True


def _check_pack(head: Head) -> bool:
    (plain, packed, *rest), tiling = head.inputs, head["tiling"]
    padded = len(rest) > tiling.tiles.count(None)
    return (
        packed is head.type
        and _fits(tiling, plain, packed, rest[padded:])
        and (rest[0] is plain.element if padded else _has_whole_tiles(tiling, plain, packed))
    )


def _origins(tiling: Tiling, plain: Value, packed: Value, operands: Sequence[Value]) -> Any:
    """Which positions of the packed tensor lie inside the plain one, and where."""
    (tiles,) = filled([tiling.tiles], [operand.index() for operand in operands])
    shape = plain.data.shape
    if min(tiles, default=1) < 1 or _packed_shape(shape, tiling, tiles) != packed.data.shape:
        raise Undefined(f"tiles of {list(tiles)} do not make {list(packed.data.shape)}")
    grid = np.indices(packed.data.shape)
    origin = [grid[tiling.perm.index(axis)] for axis in range(len(shape))]
    for axis, tile, within in zip(tiling.axes, tiles, grid[len(shape) :]):
        origin[axis] = origin[axis] * tile + within
    inside = np.all([at < extent for at, extent in zip(origin, shape)], axis=0)
    return inside, tuple(at[inside] for at in origin)


def _pack(head: Head, x: Value, init: Value, *rest: Value) -> Value:
    padded = len(rest) > head["tiling"].tiles.count(None)
    inside, origin = _origins(head["tiling"], x, init, rest[padded:])
    if not padded and not inside.all():
        raise Undefined("a partial tile, and no padding value")

    def gather(data: np.ndarray, filler: np.ndarray) -> np.ndarray:
        result = np.broadcast_to(filler, init.data.shape).copy()
        result[inside] = data[origin]
        return result

    return moved(gather, x, rest[0] if padded else init)


def _unpack(head: Head, x: Value, init: Value, *tiles: Value) -> Value:
    inside, origin = _origins(head["tiling"], init, x, tiles)

    def scatter(data: np.ndarray) -> np.ndarray:
        result = np.empty(init.data.shape, data.dtype)
        result[origin] = data[inside]
        return result

    return moved(scatter, x)


def _read(state: OpState) -> OpState:
    axes, tiles, perm = (state.attrs[name] for name in Tiling._fields)
    rank = min(operand.type.rank for operand in state.operands[:2])
    tiling = Tiling(axes, tiles, perm or tuple(range(rank)))
    return without(state, "segments", *Tiling._fields, tiling=tiling)


def _write(state: OpState) -> OpState:
    axes, tiles, perm = state.attrs["tiling"]
    segments = (1, 1, len(state.operands) - 2 - tiles.count(None), tiles.count(None))
    perm = () if list(perm) == sorted(perm) else perm
    return without(state, "tiling", axes=axes, tiles=tiles, perm=perm, segments=segments)


def _sample_unpack(rng: Random, hint: Type) -> Signature:
    plain = tensor_of(random_tensor(rng, hint, (1, 2, 2)).dims, hint.element)
    axes = tuple(rng.sample(range(plain.rank), rng.randint(1, plain.rank)))
    tiles = tuple(rng.choice((1, 2, 2, 2, 3, None)) for _ in axes)
    tiling = Tiling(axes, tiles, tuple(rng.sample(range(plain.rank), plain.rank)))
    packed = plain.with_shape(_packed_shape(plain.dims, tiling, as_shape(tiles)))
    return (packed, plain, *(INDEX,) * tiles.count(None)), {"tiling": tiling}, plain


def _sample_pack(rng: Random, hint: Type) -> Signature:
    (packed, plain, *tiles), attrs, _ = _sample_unpack(rng, hint)
    padded = rng.random() < 0.3 or not _has_whole_tiles(attrs["tiling"], plain, packed)
    return (plain, packed, *(plain.element,) * padded, *tiles), attrs, packed


_ATTRS = {
    "axes": dense_array("i64").called("inner_dims_pos"),
    "tiles": MIXED.called("static_inner_tiles"),
    "perm": dense_array("i64").called("outer_dims_perm").optional(()),
    "segments": SEGMENTS,
}

pack = Op(
    "linalg.pack",
    check=_check_pack,
    infer=lambda inputs, attrs: inputs[1],
    compute=_pack,
    attrs=_ATTRS,
    read=_read,
    write=_write,
    sample=_sample_pack,
)
"""The source, the init, the padding value if any, then an operand for each None in `tiling`."""

unpack = Op(
    "linalg.unpack",
    check=lambda head: (
        head.inputs[1:2] == (head.type,)
        and _fits(head["tiling"], head.type, head.inputs[0], head.inputs[2:])
    ),
    infer=lambda inputs, attrs: inputs[1],
    compute=_unpack,
    attrs={**_ATTRS, "segments": SEGMENTS.optional()},
    read=_read,
    write=lambda state: without(_write(state), "segments"),
    sample=_sample_unpack,
)
"""Its parser leaves `operandSegmentSizes` on it, which it does not need."""
