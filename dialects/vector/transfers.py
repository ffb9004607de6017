"""Vector reads and writes of tensors. On memrefs they have effects, and do not fit these records.

As terms they are `transfer_read(tensor, padding, *indices)` and
`transfer_write(vector, tensor, *indices)`, with a mask last if `masked`. `axes` says along which
axis of the tensor each dimension of the vector runs, or None if it is broadcast.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects.vector.types import (
    UNIT,
    extents,
    is_fixed,
    some_element,
    some_vector,
    vector_with,
)
from eqopt.egraph.terms.attributes import NESTED_INTS, TEXT, dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op, OpState, Signature, bytes_written
from eqopt.egraph.terms.types import DYNAMIC, I1, I32, INDEX, Type, tensor_of
from eqopt.egraph.terms.values import Undefined, Value, moved

Axes = tuple[int | None, ...]

_ATTRS = {
    "in_bounds": NESTED_INTS,
    "map": TEXT.called("permutation_map"),
    "segments": dense_array("i32").called("operandSegmentSizes"),
}


def axes_of(permutation_map: str) -> Axes | None:
    """`affine_map<(d0, d1) -> (d1, 0)>` as (1, None)."""
    results = re.fullmatch(r"affine_map<\([d\d, ]*\) -> \(((?:d\d+|0|, )*)\)>", permutation_map)
    if results is None:
        return None
    return tuple(None if r == "0" else int(r[1:]) for r in results[1].split(", ") if r)


def _read_attrs(state: OpState, base: Type) -> Attrs | None:
    axes = axes_of(state.attrs["map"])
    if axes is None or not base.is_tensor:
        return None
    masked = bool(state.attrs["segments"][-1])
    return {"axes": axes, "in_bounds": state.attrs["in_bounds"], "masked": masked}


def _write_attrs(attrs: Attrs, rank: int, segments: Sequence[int]) -> Attrs:
    dims = ", ".join(f"d{axis}" for axis in range(rank))
    results = ", ".join("0" if axis is None else f"d{axis}" for axis in attrs["axes"])
    return {
        "in_bounds": tuple(map(bool, attrs["in_bounds"])),
        "map": f"affine_map<({dims}) -> ({results})>",
        "segments": (*segments, int(attrs["masked"])),
    }


def _mask_type(vector: Type, axes: Axes) -> Type:
    """A mask is laid out as the tensor is, and has at least one dimension."""
    moving = sorted((axis, dim) for axis, dim in zip(axes, extents(vector)) if axis is not None)
    return vector_with([dim for _, dim in moving] or [UNIT], I1)


def _fits(head: Head, vector: Type, base: Type) -> bool:
    axes = head["axes"]
    moving = [axis for axis in axes if axis is not None]
    return (
        vector.is_vector
        and base.is_tensor
        and vector.element is base.element
        and len(axes) == len(head["in_bounds"]) == vector.rank
        and len(set(moving)) == len(moving)
        and all(0 <= axis < base.rank for axis in moving)
        and list(head.inputs[2:])
        == [INDEX] * base.rank + ([_mask_type(vector, axes)] if head["masked"] else [])
    )


def _enabled(mask: Value) -> np.ndarray:
    if mask.mask.any():
        raise Undefined("poison in the mask of a memory access")
    return np.asarray(mask.data != 0)


def _footprint(
    head: Head, vector: Type, base: Value, rest: Sequence[Value]
) -> tuple[np.ndarray, np.ndarray]:
    """Which lanes touch the tensor, and for those the flat offset of their element."""
    shape, axes = base.data.shape, head["axes"]
    lanes = np.indices(vector.dims, dtype=np.int64)
    along = {axis: lanes[dim] for dim, axis in enumerate(axes) if axis is not None}
    active = np.ones(vector.dims, bool)
    if head["masked"]:
        active &= _enabled(rest[-1])[tuple(along[axis] for axis in sorted(along)) or 0]
    offset, stray = np.zeros(vector.dims, np.int64), np.zeros(vector.dims, bool)
    for axis, size in enumerate(shape):
        start = rest[axis].index()
        if start < 0:
            raise Undefined("a transfer from a negative index")  # lowerings check only the end
        at = min(start, size) + along.get(axis, 0)
        if axis in along and not head["in_bounds"][axes.index(axis)]:
            active &= at < size
        else:
            stray |= at >= size
        offset = offset * size + at
    if (stray & active).any():
        raise Undefined("a transfer that was said to be in bounds is not")
    return active, np.asarray(offset)[active]


def _load(base: Value, otherwise: Value, active: np.ndarray, offsets: np.ndarray) -> Value:
    def load(memory: np.ndarray, default: np.ndarray) -> np.ndarray:
        result = np.broadcast_to(default, active.shape).copy()
        result[active] = memory.reshape(-1)[offsets]
        return result

    return moved(load, base, otherwise)


def _read_read(state: OpState) -> OpState | None:
    base, *rest = state.operands
    attrs = _read_attrs(state, base.type)
    if attrs is None:
        return None
    padding = rest.pop(base.type.rank)
    return replace(state, operands=(base, padding, *rest), attrs=attrs)


def _write_read(state: OpState) -> OpState:
    base, padding, *rest = state.operands
    rank = base.type.rank
    rest.insert(rank, padding)
    return replace(
        state, operands=(base, *rest), attrs=_write_attrs(state.attrs, rank, (1, rank, 1))
    )


def _some_transfer(
    rng: Random, like: Type, broadcasts: bool
) -> tuple[Type, Type, tuple[Type, ...], Attrs]:
    """A vector, a tensor, the operands after the first two, and the attributes."""
    element = some_element(like)
    if like.is_tensor and like.is_plain and like.element is element:
        base = like
        vector = some_vector(rng, like, range(min(like.rank, 1), like.rank + 1))
    else:
        vector = some_vector(rng, like)
        rank = vector.rank + rng.randrange(2)
        base = tensor_of(rng.choices((2, 4, 4, DYNAMIC), k=rank), vector.element)
    axes: list[int | None] = [*range(base.rank - vector.rank, base.rank)]
    if rng.random() < 0.4:
        axes = [*rng.sample(range(base.rank), vector.rank)]
    if broadcasts and axes and rng.random() < 0.2:
        axes[rng.randrange(len(axes))] = None
    in_bounds = tuple(axis is None or rng.random() < 0.6 for axis in axes)
    masked = vector.rank > 0 and rng.random() < 0.25
    rest = (INDEX,) * base.rank + ((_mask_type(vector, tuple(axes)),) if masked else ())
    return vector, base, rest, {"axes": tuple(axes), "in_bounds": in_bounds, "masked": masked}


def _sample_read(rng: Random, like: Type) -> Signature:
    vector, base, rest, attrs = _some_transfer(rng, like, broadcasts=True)
    return (base, base.element, *rest), attrs, vector


def _checks(head: Head) -> int:
    """A mask, and each bound that must be tested, add to a transfer's work."""
    return int(head["masked"] + head["in_bounds"].count(False))


transfer_read = Op(
    "vector.transfer_read",
    check=lambda head: (
        len(head.inputs) >= 2
        and _fits(head, head.type, head.inputs[0])
        and head.inputs[1] is head.type.element
    ),
    compute=lambda head, base, padding, *rest: _load(
        base, padding, *_footprint(head, head.type, base, rest)
    ),
    exact=is_fixed,
    work=lambda head: 4 * bytes_written(head) + _checks(head),  # memory is dearer than registers
    attrs=_ATTRS,
    read=_read_read,
    write=_write_read,
    defaults={"masked": False},
    sample=_sample_read,
)


def _store(vector: Value, base: Value, active: np.ndarray, offsets: np.ndarray) -> Value:
    def store(new: np.ndarray, old: np.ndarray) -> np.ndarray:
        result = old.flatten()
        result[offsets] = new[active]
        return result.reshape(old.shape)

    return moved(store, vector, base)


def _read_write(state: OpState) -> OpState | None:
    attrs = _read_attrs(state, state.operands[1].type)
    return None if attrs is None else replace(state, attrs=attrs)


def _write_write(state: OpState) -> OpState:
    rank = state.type.rank
    return replace(state, attrs=_write_attrs(state.attrs, rank, (1, 1, rank)))


def _sample_write(rng: Random, like: Type) -> Signature:
    vector, base, rest, attrs = _some_transfer(rng, like, broadcasts=False)
    return (vector, base, *rest), attrs, base


transfer_write = Op(
    "vector.transfer_write",
    check=lambda head: (
        len(head.inputs) >= 2
        and _fits(head, head.inputs[0], head.inputs[1])
        and None not in head["axes"]
        and head.type is head.inputs[1]
    ),
    infer=lambda inputs, _: inputs[1],
    compute=lambda head, vector, base, *rest: _store(
        vector, base, *_footprint(head, head.inputs[0], base, rest)
    ),
    exact=is_fixed,
    work=lambda head: 4 * head.inputs[0].nominal_bytes + _checks(head),
    attrs=_ATTRS,
    read=_read_write,
    write=_write_write,
    defaults={"masked": False},
    sample=_sample_write,
)


def _fits_lanes(inputs: tuple[Type, ...]) -> bool:
    """The operands of a gather or scatter: tensor, indices, offsets, mask and a vector."""
    if len(inputs) < 4:
        return False
    base, *starts, offsets, mask, data = inputs
    return (
        base.is_tensor
        and data.is_vector
        and base.rank > 0 < data.rank
        and starts == [INDEX] * base.rank
        and base.element is data.element
        and offsets.is_signless
        and offsets is data.with_element(offsets.element)
        and mask is data.with_element(I1)
    )


def _addressed(base: Value, *address: Value) -> tuple[np.ndarray, np.ndarray]:
    """Like `_footprint`, for lanes that each have an offset along the last axis."""
    *starts, offsets, mask = address
    active = _enabled(mask)
    if offsets.mask[active].any():
        raise Undefined("poison used as a position")
    *outer, inner = (start.index() for start in starts)
    places = [(*outer, inner + int(offset)) for offset in offsets.data[active]]
    if not all(0 <= at < size for place in places for at, size in zip(place, base.data.shape)):
        raise Undefined("an offset out of bounds")
    return active, np.array([np.ravel_multi_index(p, base.data.shape) for p in places], np.int64)


def _scatter(_: Head, base: Value, *rest: Value) -> Value:
    active, offsets = _addressed(base, *rest[:-1])
    if len(set(offsets)) < len(offsets):
        raise Undefined("two lanes scattered to one element")
    return _store(rest[-1], base, active, offsets)


def _some_lanes(rng: Random, like: Type) -> tuple[Type, ...]:
    data = some_vector(rng, like, range(1, 3))
    base = tensor_of(rng.choices((4, DYNAMIC), k=rng.randint(1, 2)), data.element)
    offsets = data.with_element(rng.choice((I32, INDEX)))
    return base, *[INDEX] * base.rank, offsets, data.with_element(I1), data


gather = Op(
    "vector.gather",
    check=lambda head: _fits_lanes(head.inputs) and head.type is head.inputs[-1],
    infer=lambda inputs, _: inputs[-1],
    compute=lambda _, base, *rest: _load(base, rest[-1], *_addressed(base, *rest[:-1])),
    exact=is_fixed,
    work=lambda head: 8 * bytes_written(head),
    sample=lambda rng, like: (inputs := _some_lanes(rng, like), {}, inputs[-1]),
)

scatter = Op(
    "vector.scatter",
    check=lambda head: _fits_lanes(head.inputs) and head.type is head.inputs[0],
    infer=lambda inputs, _: inputs[0],
    compute=_scatter,
    exact=is_fixed,
    work=lambda head: 8 * head.inputs[-1].nominal_bytes,
    sample=lambda rng, like: (inputs := _some_lanes(rng, like), {}, inputs[0]),
)
