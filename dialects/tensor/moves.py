"""The tensor ops that move elements: reshapes, slices, concat and pad."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from eqopt.dialects.common.extents import (
    MIXED,
    SEGMENTS,
    Groups,
    Mixed,
    Window,
    are_alike,
    are_indices,
    as_mixed,
    as_shape,
    blurred,
    checked,
    common_extent,
    filled,
    fitting,
    product,
    random_shape,
    random_tensor,
    sharpened,
    sized,
    without,
)
from eqopt.egraph.terms.attributes import NESTED_INTS, UNIT, integer
from eqopt.egraph.terms.nodes import Head, Node, leaf, postorder
from eqopt.egraph.terms.ops import Attrs, Block, Op, OpState, Signature, no_work
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type, Unfit, compatible, erases, tensor_of
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, moved

_GROUPS = NESTED_INTS.called("reassociation")


def collapsed(type_: Type, groups: Groups) -> Type:
    axes = [axis for group in groups for axis in group]
    covered = all(groups) and axes == list(range(type_.rank))
    if not type_.is_tensor or not type_.is_plain:
        raise Unfit(f"{type_} cannot be regrouped")
    if not covered and (groups or set(type_.dims) != {1}):
        raise Unfit(f"{groups} are no groups of {type_}")
    return type_.with_shape(product([type_.dims[axis] for axis in group]) for group in groups)


def _collapsed_shape(shape: Sequence[int], groups: Groups) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis] for axis in group) for group in groups)


def _sample_collapse(rng: Random, hint: Type) -> Signature | None:
    source = random_tensor(rng, hint, (1, 2, 2, 3, 3, 4))
    if not source.is_plain:
        return None
    groups: list[tuple[int, ...]] = []
    if set(source.dims) != {1} or rng.random() < 0.5:
        for axis in range(source.rank):
            groups.append((*groups.pop(), axis) if groups and rng.random() < 0.6 else (axis,))
    return (source,), {"groups": tuple(groups)}, collapsed(source, tuple(groups))


collapse_shape = Op(
    "tensor.collapse_shape",
    check=lambda head: (
        len(head.inputs) == 1 and collapsed(head.inputs[0], head["groups"]) is head.type
    ),
    infer=lambda inputs, attrs: collapsed(inputs[0], attrs["groups"]),
    compute=lambda head, x: moved(
        lambda data: data.reshape(_collapsed_shape(data.shape, head["groups"])), x
    ),
    work=no_work,
    attrs={"groups": _GROUPS},
    traits=frozenset({"regroup"}),
    sample=_sample_collapse,
)


def _expand(head: Head, x: Value, *sizes: Value) -> Value:
    shape = sized(head, sizes)
    if _collapsed_shape(shape, head["groups"]) != x.data.shape:
        raise Undefined(f"the shape {list(x.data.shape)} does not expand to {list(shape)}")
    return moved(lambda data: data.reshape(shape), x)


def _sample_expand(rng: Random, hint: Type) -> Signature | None:
    source = random_tensor(rng, hint, (0, 1, 1, 2, 2))
    if not source.is_plain:
        return None
    shape: list[int] = [] if source.rank else [1] * rng.randint(0, 2)
    groups = []
    for extent in source.dims:
        if extent == DYNAMIC:
            parts = [rng.choice((1, 1, 2, DYNAMIC)), DYNAMIC]
        else:
            factor = rng.choice([n for n in (1, 2, 3) if extent % n == 0])
            parts = [factor, extent // factor]
        rng.shuffle(parts)
        parts = parts if rng.random() < 0.6 else [extent]
        groups.append(tuple(range(len(shape), len(shape) + len(parts))))
        shape += parts
    result = source.with_shape(shape)
    return (source, *(INDEX,) * result.dynamic_dims), {"groups": tuple(groups)}, result


expand_shape = Op(
    "tensor.expand_shape",
    check=lambda head: (
        head.inputs[:1] == (collapsed(head.type, head["groups"]),)
        and are_indices(head.inputs[1:], head.type.dynamic_dims)
    ),
    compute=_expand,
    work=no_work,
    attrs={"groups": _GROUPS, "sizes": MIXED.called("static_output_shape")},
    traits=frozenset({"regroup"}),
    read=lambda state: (
        without(state, "sizes") if state.attrs["sizes"] == as_mixed(state.type.dims) else None
    ),
    write=lambda state: without(state, sizes=as_mixed(state.type.dims)),
    sample=_sample_expand,
)
"""The source, then an operand for each `?` of the result."""


def _check_reshape(head: Head) -> bool:
    (source, shape), result = head.inputs, head.type
    return (
        all(type_.is_tensor and type_.encoding is None for type_ in (source, shape, result))
        and source.element is result.element
        and shape.rank == 1
        and shape.is_signless
        and (not result.is_ranked or shape.dims == (result.rank,))
        and (not (source.is_static and result.is_static) or source.size == result.size)
    )


def _reshape(head: Head, x: Value, sizes: Value) -> Value:
    if sizes.mask.any():
        raise Undefined("poison used as a size")
    shape = checked(head, sizes.data.tolist())
    if math.prod(shape) != x.data.size:
        raise Undefined(f"{x.data.size} elements do not make the shape {list(shape)}")
    return moved(lambda data: data.reshape(shape), x)


def _sample_reshape(rng: Random, hint: Type) -> Signature:
    source, rank = random_tensor(rng, hint), rng.randint(1, 2)
    result = tensor_of(None if rng.random() < 0.2 else (DYNAMIC,) * rank, source.element)
    return (tensor_of(source.shape, source.element), tensor_of((rank,), INDEX)), {}, result


reshape = Op(
    "tensor.reshape",
    check=lambda head: len(head.inputs) == 2 and _check_reshape(head),
    compute=_reshape,
    work=no_work,
    sample=_sample_reshape,
)


def _copying(moved_part: Type, head: Head) -> int:
    """The bytes that move, and a step for each offset or size that is not static."""
    return max(1, moved_part.nominal_bytes) + head.inputs.count(INDEX)


def kept_axes(sizes: Mixed, part: Type) -> tuple[int, ...]:
    """The axes of a window that a slice's type keeps. It may leave out those of size 1."""
    kept: list[int] = []
    for axis, size in enumerate(as_shape(sizes)):
        if part.dims[len(kept) : len(kept) + 1] == (size,):
            kept.append(axis)
        elif size != 1:
            raise Unfit(f"{part} is no slice of sizes {sizes}")
    if len(kept) < part.rank:
        raise Unfit(f"{part} is no slice of sizes {sizes}")
    return tuple(kept)


def _check_window(window: Window, whole: Type, part: Type, operands: Sequence[Type]) -> bool:
    if not are_alike(whole, part) or any(len(numbers) != whole.rank for numbers in window):
        return False
    kept_axes(window.sizes, part)
    for extent, offset, size, stride in zip(whole.dims, *window):
        if (offset or 0) < 0 or (size or 0) < 0 or (stride is not None and stride < 1):
            return False
        if extent != DYNAMIC and offset is not None:
            span = (size - 1) * stride if size and stride else 0
            if offset + span >= extent:
                return False
    return are_indices(operands, sum(numbers.count(None) for numbers in window))


def _selection(head: Head, whole: Value, operands: Sequence[Value]) -> Any:
    selection = []
    window = filled(head["window"], [operand.index() for operand in operands])
    for extent, offset, size, stride in zip(whole.data.shape, *window):
        last = offset + (size - 1) * stride
        if size < 0 or not 0 <= offset <= extent or (size and max(offset, last) >= extent):
            raise Undefined("a slice out of bounds")
        if size > 1 and stride < 1:
            raise Unsupported("a slice whose stride is not positive")
        selection.append(slice(offset, last + 1, max(stride, 1)) if size else slice(0))
    return (*selection, ...)  # the ellipsis keeps a rank of 0 an array


def _extract_slice(head: Head, x: Value, *operands: Value) -> Value:
    selection, kept = _selection(head, x, operands), kept_axes(head["window"].sizes, head.type)

    def take(data: np.ndarray) -> np.ndarray:
        part = data[selection]
        return part.reshape([part.shape[axis] for axis in kept])

    return moved(take, x)


def _insert_slice(head: Head, part: Value, whole: Value, *operands: Value) -> Value:
    selection = _selection(head, whole, operands)
    shape = whole.data[selection].shape
    kept = kept_axes(head["window"].sizes, head.inputs[0])
    if part.data.shape != tuple(shape[axis] for axis in kept):
        raise Undefined(f"the shape {list(part.data.shape)} does not fill a slice of {list(shape)}")

    def put(data: np.ndarray, patch: np.ndarray) -> np.ndarray:
        result = data.copy()
        result[selection] = patch.reshape(shape)
        return result

    return moved(put, whole, part)


def _read_window(state: OpState) -> OpState:
    window = Window(*(state.attrs[name] for name in Window._fields))
    return without(state, "segments", *Window._fields, window=window)


def _write_window(state: OpState) -> OpState:
    window = state.attrs["window"]
    counts = [numbers.count(None) for numbers in window]
    tensors = [1] * (len(state.operands) - sum(counts))
    return without(state, "window", segments=(*tensors, *counts), **window._asdict())


def _sample_extract_slice(rng: Random, hint: Type) -> Signature:
    whole = random_tensor(rng, hint, (1, 2, 2, 3))
    whole = whole.with_shape(extent or DYNAMIC for extent in whole.dims)
    axes = []
    for extent in whole.dims:
        extent = 2 if extent == DYNAMIC else extent
        offset, stride = rng.choice((0, rng.randrange(extent))), rng.choice((1, 1, 1, 2))
        most = (extent - offset - 1) // stride + 1
        size = rng.choice((most, most, 1, rng.randint(0, most)))
        axes.append([None if rng.random() < 0.12 else n for n in (offset, size, stride)])
    window = Window(*zip(*axes))
    part = whole.with_shape(n for n in as_shape(window.sizes) if n != 1 or rng.random() < 0.7)
    count = sum(numbers.count(None) for numbers in window)
    return (whole, *(INDEX,) * count), {"window": window}, part


def _sample_insert_slice(rng: Random, hint: Type) -> Signature:
    inputs, attrs, part = _sample_extract_slice(rng, hint)
    return (part, *inputs), attrs, inputs[0]


_WINDOW_ATTRS = {
    "segments": SEGMENTS,
    **{name: MIXED.called(f"static_{name}") for name in Window._fields},
}

extract_slice = Op(
    "tensor.extract_slice",
    check=lambda head: _check_window(head["window"], head.inputs[0], head.type, head.inputs[1:]),
    compute=_extract_slice,
    work=lambda head: _copying(head.type, head),
    attrs=_WINDOW_ATTRS,
    read=_read_window,
    write=_write_window,
    sample=_sample_extract_slice,
)
"""The source, then an operand for each None in `window`."""

insert_slice = Op(
    "tensor.insert_slice",
    check=lambda head: (
        head.inputs[1:2] == (head.type,)
        and _check_window(head["window"], head.type, head.inputs[0], head.inputs[2:])
    ),
    infer=lambda inputs, attrs: inputs[1],
    compute=_insert_slice,
    work=lambda head: _copying(head.inputs[0], head),
    attrs=_WINDOW_ATTRS,
    read=_read_window,
    write=_write_window,
    sample=_sample_insert_slice,
)
"""The part, the whole, then an operand for each None in `window`."""


def _concatenated(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    if not inputs or not are_alike(*inputs) or len({type_.rank for type_ in inputs}) > 1:
        raise Unfit("no tensors of one kind")
    if not inputs[0].is_plain or not 0 <= attrs["axis"] < inputs[0].rank:
        raise Unfit("no such axis")
    return inputs[0].with_shape(
        _total(extents) if axis == attrs["axis"] else common_extent(*extents)
        for axis, extents in enumerate(zip(*(type_.dims for type_ in inputs)))
    )


def _total(extents: Sequence[int]) -> int:
    return DYNAMIC if DYNAMIC in extents else sum(extents)


def _concat(head: Head, *parts: Value) -> Value:
    axis = head["axis"]
    if len({p.data.shape[:axis] + p.data.shape[axis + 1 :] for p in parts}) > 1:
        raise Undefined("the parts of a concatenation differ across its axis")
    return fitting(head, moved(lambda *arrays: np.concatenate(arrays, axis), *parts))


def _sample_concat(rng: Random, hint: Type) -> Signature | None:
    first = random_tensor(rng, hint, (1, 2, 2, 3))
    if not first.is_plain:
        return None
    axis = rng.randrange(first.rank)
    inputs = [first]
    for extent in random_shape(rng, rng.choice((0, 1, 1, 1, 2))):
        shape = (*first.dims[:axis], extent, *first.dims[axis + 1 :])
        inputs.append(blurred(rng, first.with_shape(shape), 0.1))
    result = _concatenated(tuple(inputs), {"axis": axis})
    return tuple(inputs), {"axis": axis}, blurred(rng, sharpened(rng, result, 0.1), 0.15)


concat = Op(
    "tensor.concat",
    check=lambda head: (
        compatible(_concatenated(head.inputs, head.attrs), head.type)
        and are_alike(head.inputs[0], head.type)
    ),
    infer=_concatenated,
    compute=_concat,
    attrs={"axis": integer("i64").called("dim")},
    traits=frozenset({"concat"}),
    sample=_sample_concat,
)


def uniform_value(state: OpState) -> Node | None:
    """What a body yields, if that does not depend on the position."""
    body = state.body
    if body is None or len(body.results) != 1 or set(body.args) & set(postorder(body.results)):
        return None
    return body.results[0]


def uniform_body(result: Type, value: Node) -> Block:
    return Block(tuple(leaf(INDEX) for _ in result.dims), (value,), "tensor.yield")


def _padded(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    source, low, high = inputs[0], attrs["low"], attrs["high"]
    if not len(low) == len(high) == source.rank or any((n or 0) < 0 for n in (*low, *high)):
        raise Unfit(f"no padding of {source}")
    return source.with_shape(map(_total, zip(as_shape(low), source.dims, as_shape(high))))


def _check_pad(head: Head) -> bool:
    return (
        head.inputs[1:2] == (head.type.element,)
        and are_alike(head.inputs[0], head.type)
        and head.type.is_plain
        and erases(head.type, _padded(head.inputs, head.attrs))
        and are_indices(head.inputs[2:], (*head["low"], *head["high"]).count(None))
    )


def _pad(head: Head, x: Value, value: Value, *amounts: Value) -> Value:
    low, high = filled((head["low"], head["high"]), [amount.index() for amount in amounts])
    if min((*low, *high), default=0) < 0:
        raise Undefined("negative padding")
    shape = checked(head, [sum(parts) for parts in zip(low, x.data.shape, high)])

    def surround(data: np.ndarray, filler: np.ndarray) -> np.ndarray:
        result = np.broadcast_to(filler, shape).copy()
        inside: Any = (*(slice(at, at + n) for at, n in zip(low, data.shape)), ...)
        result[inside] = data
        return result

    return moved(surround, x, value)


def _read_pad(state: OpState) -> OpState | None:
    value, (source, *amounts) = uniform_value(state), state.operands
    if value is None:
        return None
    return replace(without(state, "segments"), operands=(source, value, *amounts), body=None)


def _write_pad(state: OpState) -> OpState:
    source, value, *amounts = state.operands
    segments = (1, state.attrs["low"].count(None), state.attrs["high"].count(None))
    body = uniform_body(state.type, value)
    return replace(without(state, segments=segments), operands=(source, *amounts), body=body)


def _sample_pad(rng: Random, hint: Type) -> Signature | None:
    source = random_tensor(rng, hint, (1, 2, 2, 3))
    if not source.is_plain:
        return None
    amounts = rng.choice(((0,), (0, None), (0, 0, 1, 2), (0, 0, 0, 1, 1, 2, None)))
    low, high = (tuple(rng.choice(amounts) for _ in source.dims) for _ in range(2))
    attrs = {"low": low, "high": high, "nofold": rng.random() < 0.1}
    inputs = (source, source.element, *(INDEX,) * (*low, *high).count(None))
    return inputs, attrs, sharpened(rng, _padded(inputs, attrs), 0.2)


pad = Op(
    "tensor.pad",
    check=_check_pad,
    infer=_padded,
    compute=_pad,
    work=lambda head: _copying(head.type, head),
    attrs={
        "segments": SEGMENTS,
        "low": MIXED.called("static_low"),
        "high": MIXED.called("static_high"),
        "nofold": UNIT,
    },
    read=_read_pad,
    write=_write_pad,
    sample=_sample_pad,
)
"""The source, the value that the body yields, then an operand for each None in `low` and `high`."""
