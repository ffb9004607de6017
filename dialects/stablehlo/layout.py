"""StableHLO's ops that move elements by fixed amounts, and `iota`."""

from __future__ import annotations

import builtins
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects.stablehlo.common import (
    INT,
    INTS,
    NUMBERS,
    Axes,
    Draft,
    Types,
    agreed,
    are_axes,
    operand,
    picked,
    record,
    require,
    scalar_of,
    some_axes,
)
from eqopt.dialects.stablehlo.kernels import converted
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, OpState, Signature, no_work
from eqopt.egraph.terms.types import DYNAMIC, I64, Type
from eqopt.egraph.terms.values import Undefined, Value, moved

RANKED = range(1, 7)


def _keeps_element(head: Head) -> bool:
    return head.type.element is head.inputs[0].element


def counting(type_: Type, shape: Axes, axis: int) -> Value:
    positions = converted(np.arange(shape[axis]), type_.with_element(I64), type_)
    return Value(spread(positions, (axis,), shape))


def _sample_iota(rng: Random, type_: Type) -> Signature:
    result = operand(rng, type_, NUMBERS, ranks=RANKED, static=True)
    return (), {"axis": rng.randrange(result.rank)}, result


iota = record(
    "iota",
    lambda head: counting(head.type, head.type.dims, head["axis"]),
    _sample_iota,
    arity=0,
    accepts=lambda head: (
        head.type.is_static and head.type.width != 1 and 0 <= head["axis"] < head.type.rank
    ),
    traits=["static"],
    attrs={"axis": INT.called("iota_dimension")},
)


def _transposed(inputs: Types, attrs: Attrs) -> Type:
    (x,), perm = inputs, attrs["perm"]
    require(sorted(perm) == list(range(x.rank)))
    return x.with_shape(picked(x.dims, perm))


def _sample_transpose(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_)
    return (x,), {"perm": tuple(rng.sample(range(x.rank), x.rank))}


transpose = record(
    "transpose",
    lambda head, x: moved(lambda data: data.transpose(head["perm"]), x),
    _sample_transpose,
    arity=1,
    infer=_transposed,
    traits=["transpose"],
    attrs={"perm": INTS.called("permutation")},
)


def reshaped(x: Value, shape: Axes) -> Value:
    try:
        return moved(lambda data: data.reshape(shape), x)
    except ValueError:
        raise Undefined(f"shape {x.data.shape} cannot become {shape}") from None


def _sample_reshape(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, static=True)
    factors = [f for n in x.dims for f in ((2, n // 2) if n > 2 and n % 2 == 0 else (n,))]
    if rng.random() < 0.2:
        rng.shuffle(factors)
    shape: list[int] = []
    for factor in factors:
        if shape and rng.random() < 0.4:
            shape[-1] *= factor
        elif factor != 1 or rng.random() < 0.5:
            shape.append(factor)
    if rng.random() < 0.3:
        shape.insert(rng.randint(0, len(shape)), 1)
    return (x,), {}, x.with_shape(shape)


reshape = record(
    "reshape",
    lambda head, x: reshaped(x, head.type.dims),
    _sample_reshape,
    arity=1,
    accepts=lambda head: _keeps_element(head) and head.type.size == head.inputs[0].size,
    traits=["reshape"],
    work=no_work,
)


def spread(data: np.ndarray, axes: Axes, shape: Axes) -> np.ndarray:
    """Axis `i` of the data becomes axis `axes[i]` of `shape`. It takes no memory."""
    extents = dict(zip(axes, data.shape))
    ordered = data.transpose(sorted(range(len(axes)), key=axes.__getitem__))
    return np.broadcast_to(ordered.reshape([extents.get(i, 1) for i in range(len(shape))]), shape)


def _can_broadcast(head: Head) -> bool:
    (x,), axes, result = head.inputs, head["axes"], head.type
    require(x.is_static and result.is_static and _keeps_element(head))
    require(len(axes) == x.rank and are_axes(axes, result.rank))
    return all(extent in (1, result.dims[axis]) for extent, axis in zip(x.dims, axes))


def sample_broadcast(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, static=True)
    rank = x.rank + rng.choice((0, 1, 1, 2) if x.rank < 3 else (0, 0, 1))
    axes = rng.sample(range(rank), x.rank)
    if rng.random() < 0.8:
        axes.sort()
    extents = {axis: n for axis, n in zip(axes, x.dims) if n != 1}
    shape = [extents.get(axis, rng.choice((1, 2, 2, 3))) for axis in range(rank)]
    return (x,), {"axes": tuple(axes)}, x.with_shape(shape)


broadcast_in_dim = record(
    "broadcast_in_dim",
    lambda head, x: moved(lambda data: spread(data, head["axes"], head.type.dims), x),
    sample_broadcast,
    arity=1,
    accepts=_can_broadcast,
    attrs={"axes": INTS.called("broadcast_dimensions")},
)


# slice: `start` and `strides`. The limits follow from the result type.


def _limits(attrs: Attrs, result: Type) -> Axes:
    steps = zip(attrs["start"], attrs["strides"], result.dims)
    return tuple(
        start + (count - 1) * stride + 1 if count else start for start, stride, count in steps
    )


def _can_slice(head: Head) -> bool:
    (x,), starts, strides = head.inputs, head["start"], head["strides"]
    require(x.rank == head.type.rank == len(starts) == len(strides) and head.type.is_static)
    require(_keeps_element(head) and min(starts, default=0) >= 0 and min(strides, default=1) > 0)
    return all(
        n == DYNAMIC or limit <= n for limit, n in zip(_limits(head.attrs, head.type), x.dims)
    )


def _slice(head: Head, x: Value) -> Value:
    limits = _limits(head.attrs, head.type)
    if any(limit > extent for limit, extent in zip(limits, x.data.shape)):
        raise Undefined("a slice reaches out of its operand")
    box = tuple(map(builtins.slice, head["start"], limits, head["strides"]))
    return moved(lambda data: data[box], x)


def _sample_slice(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, ranks=RANKED, static=True)
    spans = []
    for extent in x.dims:
        start = rng.randrange(extent) if extent and rng.random() < 0.4 else 0
        limit = rng.randint(start + 1, extent) if extent and rng.random() < 0.4 else extent
        spans.append(range(start, limit, rng.choice((1, 1, 1, 1, 1, 2, 3))))
    attrs = {"start": tuple(s.start for s in spans), "strides": tuple(s.step for s in spans)}
    return (x,), attrs, x.with_shape(map(len, spans))


slice = record(
    "slice",
    _slice,
    _sample_slice,
    arity=1,
    accepts=_can_slice,
    attrs={
        "start": INTS.called("start_indices"),
        "limit": INTS.called("limit_indices").optional(),
        "strides": INTS,
    },
    read=lambda state: replace(state, attrs={**state.attrs, "limit": None}),
    write=lambda state: OpState(
        state.operands, {**state.attrs, "limit": _limits(state.attrs, state.type)}, state.type
    ),
)


def _concatenated(inputs: Types, attrs: Attrs) -> Type:
    require(inputs)
    first, axis = inputs[0], attrs["axis"]
    require(0 <= axis < first.rank)
    require(all(x.rank == first.rank and x.element is first.element for x in inputs))
    columns = list(zip(*(x.dims for x in inputs)))
    total = DYNAMIC if DYNAMIC in columns[axis] else sum(columns[axis])
    return first.with_shape(total if i == axis else agreed(*ns) for i, ns in enumerate(columns))


def _sample_concatenate(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED)
    axis, parts = rng.randrange(x.rank), [x]
    for _ in range(rng.choice((0, 1, 1, 1, 2))):
        extent = rng.choice((x.dims[axis], x.dims[axis], 1, 2))
        part = x.with_shape((*x.dims[:axis], extent, *x.dims[axis + 1 :]))
        parts.insert(rng.randint(0, len(parts)), part)
    return tuple(parts), {"axis": axis}


concatenate = record(
    "concatenate",
    lambda head, *xs: moved(lambda *parts: np.concatenate(parts, head["axis"]), *xs),
    _sample_concatenate,
    arity=None,
    infer=_concatenated,
    traits=["concat"],
    attrs={"axis": INT.called("dimension")},
)


def padded_shape(shape: Axes, low: Axes, high: Axes, interior: Axes) -> Axes:
    require(len(shape) == len(low) == len(high) == len(interior) and min(interior, default=0) >= 0)
    spans = list(zip(shape, low, high, interior))
    extents = [a + n + max(n - 1, 0) * gap + b for n, a, b, gap in spans]
    require(all(extent >= 0 or n == DYNAMIC for extent, n in zip(extents, shape)))
    return tuple(DYNAMIC if n == DYNAMIC else extent for extent, n in zip(extents, shape))


def padded(x: Value, filler: Value, low: Axes, high: Axes, interior: Axes) -> Value:
    shape = padded_shape(x.data.shape, low, high, interior)
    if shape == x.data.shape and not any((*low, *interior)):
        return x
    sources, targets = [], []
    for count, start, gap, extent in zip(x.data.shape, low, interior, shape):
        step = gap + 1
        first = max(0, -(start // step))
        end = max(first, min(count, -((start - extent) // step)))
        sources.append(builtins.slice(first, end))
        targets.append(builtins.slice(start + first * step, start + end * step, step))

    def surround(data: np.ndarray, fill: np.ndarray) -> np.ndarray:
        result = np.full(shape, fill, data.dtype)
        result[tuple(targets)] = data[tuple(sources)]
        return result

    return moved(surround, x, filler)


def _padded(inputs: Types, attrs: Attrs) -> Type:
    require(len(inputs) == 2 and inputs[1] is scalar_of(inputs[0]))
    shape = padded_shape(inputs[0].dims, attrs["low"], attrs["high"], attrs["interior"])
    return inputs[0].with_shape(shape)


def _sample_pad(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED)
    low = tuple(rng.choice((0, 0, 0, 1, 2, -1 if n > 0 else 0)) for n in x.dims)
    high = tuple(rng.choice((0, 0, 0, 1, 2, -1 if n > 1 else 0)) for n in x.dims)
    interior = tuple(rng.choice((0,) * 6 + (1, 2)) for _ in x.dims)
    return (x, scalar_of(x)), {"low": low, "high": high, "interior": interior}


pad = record(
    "pad",
    lambda head, x, filler: padded(x, filler, head["low"], head["high"], head["interior"]),
    _sample_pad,
    arity=2,
    infer=_padded,
    work=lambda head: head.type.nominal_bytes + 1,  # more than a broadcast of the filler
    attrs={
        "low": INTS.called("edge_padding_low"),
        "high": INTS.called("edge_padding_high"),
        "interior": INTS.called("interior_padding"),
    },
)


def _reversed(inputs: Types, attrs: Attrs) -> Type:
    require(are_axes(attrs["axes"], inputs[0].rank))
    return inputs[0]


def _sample_reverse(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED)
    return (x,), {"axes": some_axes(rng, x.rank, 1)}


reverse = record(
    "reverse",
    lambda head, x: moved(lambda data: np.flip(data, head["axes"]), x),
    _sample_reverse,
    arity=1,
    infer=_reversed,
    attrs={"axes": INTS.called("dimensions")},
)
