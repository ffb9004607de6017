"""TOSA's ops that move elements and compute nothing."""

from __future__ import annotations

import builtins
import math
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects.tosa.common import (
    AXIS,
    Draft,
    Types,
    agreed,
    const,
    operand,
    record,
    require,
    shape_in,
    shape_operand,
)
from eqopt.egraph.terms.attributes import dense_array
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.ops import Attrs, OpState, Signature, bytes_written, no_work
from eqopt.egraph.terms.types import DYNAMIC, I32, I64, Type, tensor_of
from eqopt.egraph.terms.values import Literal, Undefined, Value, moved

RANKED = range(1, 7)


def sample_axis(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED)
    return (x,), {"axis": rng.randrange(x.rank)}


def _per_axis(x: Type, *lists: tuple[int, ...]) -> None:
    require(x.rank > 0 and all(len(numbers) == x.rank for numbers in lists))


def _same_element(head: Head) -> bool:
    return head.inputs[0].element is head.type.element


# reshape: the result type says all, so it has at most one `?`.


def _can_reshape(head: Head) -> bool:
    (x,), shape = head.inputs, head.type.dims
    if not _same_element(head) or shape.count(DYNAMIC) > 1:
        return False
    known = abs(math.prod(shape))
    return not x.is_static or (x.size % known == 0 if DYNAMIC in shape else x.size == known)


def _reshape(head: Head, x: Value) -> Value:
    try:
        return moved(lambda data: data.reshape(head.type.dims), x)
    except ValueError:
        raise Undefined(f"shape {x.data.shape} cannot become {head.type}") from None


def _read_reshape(state: OpState) -> OpState:
    x, shape = state.operands
    shape_in(shape)
    return OpState((x,), {}, state.type)


def _sample_reshape(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_)
    extents = [DYNAMIC] if x.shape is None else x.shape
    factors = [f for n in extents for f in ((2, n // 2) if n > 2 and n % 2 == 0 else (n,))]
    if rng.random() < 0.2:
        rng.shuffle(factors)
    shape: list[int] = []
    for factor in factors:
        if factor == 1 and rng.random() < 0.5:
            continue
        if factor == DYNAMIC and DYNAMIC in shape:
            continue
        if shape and rng.random() < 0.4:
            shape[-1] = DYNAMIC if DYNAMIC in (factor, shape[-1]) else shape[-1] * factor
        else:
            shape.append(factor)
    if rng.random() < 0.3:
        shape.insert(rng.randint(0, len(shape)), 1)
    return (x,), {}, x.with_shape(shape)


reshape = record(
    "reshape",
    _reshape,
    _sample_reshape,
    arity=1,
    accepts=_can_reshape,
    traits=["reshape"],
    work=no_work,
    read=_read_reshape,
    write=lambda state: OpState((*state.operands, shape_operand(state.type.dims)), {}, state.type),
)


def _transposed(inputs: Types, attrs: Attrs) -> Type:
    (x,), perm = inputs, attrs["perm"]
    require(perm and sorted(perm) == list(range(x.rank)))
    return x.with_shape(x.dims[axis] for axis in perm)


def _sample_transpose(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED)
    return (x,), {"perm": tuple(rng.sample(range(x.rank), x.rank))}


transpose = record(
    "transpose",
    lambda head, x: moved(lambda data: data.transpose(head["perm"]), x),
    _sample_transpose,
    arity=1,
    infer=_transposed,
    traits=["transpose"],
    attrs={"perm": dense_array("i32").called("perms")},
)


# slice: the sizes are the result type's. A `?` there stands for the whole of a dynamic axis.


def _can_slice(head: Head) -> bool:
    (x,), starts, sizes = head.inputs, head["start"], head.type.dims
    _per_axis(x, starts, sizes)
    return _same_element(head) and all(
        (start == 0 and extent == DYNAMIC)
        if size == DYNAMIC
        else start >= 0 and (extent == DYNAMIC or start + size <= extent)
        for start, size, extent in zip(starts, sizes, x.dims)
    )


def _slice(head: Head, x: Value) -> Value:
    window = tuple(
        builtins.slice(start, None if size == DYNAMIC else start + size)
        for start, size in zip(head["start"], head.type.dims)
    )
    return moved(lambda data: data[window], x)


def _read_slice(state: OpState) -> OpState | None:
    x, start, sizes = state.operands
    if any(size not in (extent, -1) for size, extent in zip(shape_in(sizes), state.type.dims)):
        return None
    return OpState((x,), {"start": shape_in(start)}, state.type)


def _write_slice(state: OpState) -> OpState:
    window = shape_operand(state.attrs["start"]), shape_operand(state.type.dims)
    return OpState((*state.operands, *window), {}, state.type)


def _sample_slice(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, ranks=RANKED)
    starts, sizes = [], []
    for extent in x.dims:
        room = 2 if extent == DYNAMIC else extent
        size = extent if rng.random() < 0.5 else rng.randint(1, room)
        starts.append(0 if size == extent else rng.randint(0, room - size))
        sizes.append(size)
    return (x,), {"start": tuple(starts)}, x.with_shape(sizes)


slice = record(
    "slice",
    _slice,
    _sample_slice,
    arity=1,
    accepts=_can_slice,
    traits=["slice"],
    read=_read_slice,
    write=_write_slice,
)


def _concatenated(inputs: Types, attrs: Attrs) -> Type:
    require(inputs)
    first, axis = inputs[0], attrs["axis"]
    require(0 <= axis < first.rank)
    require(all(x.rank == first.rank and x.element is first.element for x in inputs))
    return first.with_shape(
        agreed(*extents) if i != axis else DYNAMIC if DYNAMIC in extents else sum(extents)
        for i, extents in enumerate(zip(*(x.dims for x in inputs)))
    )


def _sample_concat(rng: Random, type_: Type) -> Draft:
    (x,), attrs = sample_axis(rng, type_)
    axis, parts = attrs["axis"], [x]
    for _ in range(rng.choice((0, 1, 1, 1, 2))):
        extent = rng.choice((x.dims[axis], 1, 2))
        part = x.with_shape((*x.dims[:axis], extent, *x.dims[axis + 1 :]))
        parts.insert(rng.randint(0, len(parts)), part)
    return tuple(parts), attrs


concat = record(
    "concat",
    lambda head, *xs: moved(lambda *parts: np.concatenate(parts, head["axis"]), *xs),
    _sample_concat,
    arity=None,
    infer=_concatenated,
    traits=["concat"],
    attrs={"axis": AXIS},
)


def _padded(inputs: Types, attrs: Attrs) -> Type:
    (x, filler), low, high = inputs, attrs["low"], attrs["high"]
    _per_axis(x, low, high)
    require(filler is tensor_of([1], x.element) and min(*low, *high) >= 0)
    return x.with_shape(n if n == DYNAMIC else a + n + b for a, n, b in zip(low, x.dims, high))


def _pad(head: Head, x: Value, filler: Value) -> Value:
    def surround(data: np.ndarray, fill: np.ndarray) -> np.ndarray:
        spans = list(zip(head["low"], data.shape, head["high"]))
        result = np.full([sum(span) for span in spans], fill[0], data.dtype)
        result[tuple(builtins.slice(low, low + n) for low, n, _ in spans)] = data
        return result

    return moved(surround, x, filler)


def _read_pad(state: OpState) -> OpState:
    x, padding, filler = state.operands
    amounts = shape_in(padding)
    return OpState((x, filler), {"low": amounts[::2], "high": amounts[1::2]}, state.type)


def _write_pad(state: OpState) -> OpState:
    x, filler = state.operands
    amounts = [n for pair in zip(state.attrs["low"], state.attrs["high"]) for n in pair]
    return OpState((x, shape_operand(amounts), filler), {}, state.type)


def _sample_pad(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED)
    is_image = x.rank == 4 and rng.random() < 0.5
    choices = [(0,) if is_image and axis in (0, 3) else (0, 0, 1, 2) for axis in range(x.rank)]
    low, high = (tuple(map(rng.choice, choices)) for _ in range(2))
    return (x, x.with_shape([1])), {"low": low, "high": high}


pad = record("pad", _pad, _sample_pad, arity=2, infer=_padded, read=_read_pad, write=_write_pad)


def _tiled(inputs: Types, attrs: Attrs) -> Type:
    (x,), multiples = inputs, attrs["multiples"]
    _per_axis(x, multiples)
    require(min(multiples) >= 1)
    return x.with_shape(n if n == DYNAMIC else n * times for n, times in zip(x.dims, multiples))


def _sample_tile(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED)
    return (x,), {
        "multiples": tuple(rng.choice((1, 1, 2, 3) if n == 1 else (1, 1, 2)) for n in x.dims)
    }


tile = record(
    "tile",
    lambda head, x: moved(lambda data: np.tile(data, head["multiples"]), x),
    _sample_tile,
    arity=1,
    infer=_tiled,
    read=lambda state: OpState(
        state.operands[:1], {"multiples": shape_in(state.operands[1])}, state.type
    ),
    write=lambda state: OpState(
        (*state.operands, shape_operand(state.attrs["multiples"])), {}, state.type
    ),
)


def _reversed(inputs: Types, attrs: Attrs) -> Type:
    require(0 <= attrs["axis"] < inputs[0].rank)
    return inputs[0]


reverse = record(
    "reverse",
    lambda head, x: moved(lambda data: np.flip(data, head["axis"]), x),
    sample_axis,
    arity=1,
    infer=_reversed,
    attrs={"axis": AXIS},
)


def _gathered(inputs: Types, _: Attrs) -> Type:
    rows, indices = inputs
    require(rows.rank == 3 and indices.rank == 2 and indices.element in (I32, I64))
    return rows.with_shape((agreed(rows.dims[0], indices.dims[0]), indices.dims[1], rows.dims[2]))


def _positions(indices: Value, count: int) -> tuple[np.ndarray, np.ndarray]:
    if indices.mask.any() or ((indices.data < 0) | (indices.data >= count)).any():
        raise Undefined("an index is out of bounds")
    return np.arange(len(indices.data))[:, None], indices.data


def _gather(_: Head, rows: Value, indices: Value) -> Value:
    positions = _positions(indices, rows.data.shape[1])
    return moved(lambda data: data[positions], rows)


def _sample_gather(rng: Random, type_: Type) -> Draft:
    rows = operand(rng, type_, ranks=range(3, 4))
    return (rows, tensor_of((rows.dims[0], rng.randint(1, 2)), I32)), {}


gather = record("gather", _gather, _sample_gather, arity=2, infer=_gathered)


def _read_row_gather(state: OpState) -> OpState | None:
    rows, indices, count = state.operands
    return OpState((rows, indices), {}, state.type) if shape_in(count) == (1,) else None


def _write_row_gather(state: OpState) -> OpState:
    one = make(const, value=Literal.of(tensor_of([1], I32), 1))
    return OpState((*state.operands, one), {}, state.type)


# Only for one row at each index. It reads that count at run time.
row_gather = replace(
    gather,
    name="tosa.row_gather",
    work=lambda head: bytes_written(head) + 1,
    read=_read_row_gather,
    write=_write_row_gather,
)


def _scattered(inputs: Types, attrs: Attrs) -> Type:
    rows, _, updates = inputs
    picked = _gathered(inputs[:2], attrs)
    require(updates.rank == 3 and updates.element is rows.element)
    batch, count, width = map(agreed, picked.dims, updates.dims)
    require(rows.dims[1] == DYNAMIC or count <= rows.dims[1])
    return rows.with_shape((batch, rows.dims[1], width))


def _scatter(_: Head, rows: Value, indices: Value, updates: Value) -> Value:
    positions = _positions(indices, rows.data.shape[1])
    if (np.diff(np.sort(indices.data)) == 0).any():
        raise Undefined("an index is written twice")

    def update(old: np.ndarray, new: np.ndarray) -> np.ndarray:
        result = old.copy()
        result[positions] = new
        return result

    return moved(update, rows, updates)


def _sample_scatter(rng: Random, type_: Type) -> Draft:
    inputs, attrs = _sample_gather(rng, type_)
    return (*inputs, _gathered(inputs, attrs)), attrs


scatter = record("scatter", _scatter, _sample_scatter, arity=3, infer=_scattered)
