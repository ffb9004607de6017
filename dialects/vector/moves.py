"""Vector ops that only rearrange lanes, which is what the trait `moves` says.

A `position` holds None where an index operand gives it. A position that is -1, poison or out of
bounds makes the whole result poison.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects.vector.types import (
    UNIT,
    extents,
    is_fixed,
    some_extent,
    some_vector,
    vector_or_scalar,
    vector_with,
)
from eqopt.egraph.terms.attributes import NESTED_INTS, Attr, dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op, OpState, Signature, bytes_written, no_work
from eqopt.egraph.terms.types import INDEX, Type, Unfit, results_of
from eqopt.egraph.terms.values import Value, all_poison, moved

Position = tuple[int | None, ...]
POISON_INDEX = -1

_MOVES = frozenset({"moves"})
_RANKED = range(1, 8)
_INTS = dense_array("i64")
_DYNAMIC = -(2**63)
_POSITION = Attr(
    lambda text: tuple(None if n == _DYNAMIC else n for n in _INTS.read(text)),
    lambda position: _INTS.write([_DYNAMIC if n is None else n for n in position]),
    mlir_name="static_position",
)


def _inferred(head: Head) -> bool:
    """The check of an op whose `infer` refuses all that is invalid."""
    return head.op.infer is not None and head.type is head.op.infer(head.inputs, head.attrs)


def _require(condition: object) -> None:
    if not condition:
        raise Unfit("invalid vector op")


def _vectors(types: Sequence[Type], count: int) -> Sequence[Type]:
    _require(len(types) == count)
    _require(all(t.is_vector and t.element is types[0].element for t in types))
    return types


def _assembling(head: Head) -> int:
    """Lanes that are placed one by one cost more than lanes that move as a block."""
    return 2 * bytes_written(head)


def _storing(head: Head) -> int:
    return 2 * head.inputs[0].nominal_bytes


def _check_broadcast(head: Head) -> bool:
    if len(head.inputs) != 1 or not head.type.is_vector:
        return False
    source, result = extents(head.inputs[0]), extents(head.type)
    return (
        head.inputs[0].element is head.type.element
        and len(source) <= len(result)
        and all(old in (new, UNIT) for old, new in zip(source[::-1], result[::-1]))
    )


def _sample_broadcast(rng: Random, like: Type) -> Signature:
    keeps_scalar = not like.is_shaped and (like.is_int or like.is_float)
    source = like if keeps_scalar else some_vector(rng, like)
    added = [some_extent(rng) for _ in range(rng.randrange(3))]
    stretched = [some_extent(rng) if dim == UNIT else dim for dim in extents(source)]
    return (source,), {}, vector_with(added + stretched, source.element)


broadcast = Op(
    "vector.broadcast",
    check=_check_broadcast,
    compute=lambda head, x: moved(lambda a: np.broadcast_to(a, head.type.dims), x),
    exact=is_fixed,
    traits=_MOVES,
    sample=_sample_broadcast,
)


def _check_shape_cast(head: Head) -> bool:
    source, result = _vectors((*head.inputs, head.type), 2)
    same_scale = sum(source.scalable) == sum(result.scalable)
    return same_scale and math.prod(source.dims) == math.prod(result.dims)


def _sample_shape_cast(rng: Random, like: Type) -> Signature:
    source = some_vector(rng, like)
    left = math.prod(source.dims)
    sizes: list[int] = []
    while left > 1 and len(sizes) < 2:
        sizes.append(rng.choice([n for n in range(1, left + 1) if left % n == 0]))
        left //= sizes[-1]
    if left > 1 or rng.random() < 0.4:
        sizes.append(left)
    scales = sum(source.scalable)
    sizes += [1] * (scales - len(sizes))
    dims = [(size, axis < scales) for axis, size in enumerate(sizes)]
    rng.shuffle(dims)
    return (source,), {}, vector_with(dims, source.element)


shape_cast = Op(
    "vector.shape_cast",
    check=_check_shape_cast,
    compute=lambda head, x: moved(lambda a: a.reshape(head.type.dims), x),
    exact=is_fixed,
    work=no_work,
    traits=_MOVES | {"reshape"},
    sample=_sample_shape_cast,
)


def _infer_transpose(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    (source,) = _vectors(inputs, 1)
    _require(sorted(attrs["perm"]) == list(range(source.rank)))
    return vector_with([extents(source)[axis] for axis in attrs["perm"]], source.element)


def _sample_transpose(rng: Random, like: Type) -> Signature:
    source = some_vector(rng, like)
    attrs = {"perm": tuple(rng.sample(range(source.rank), source.rank))}
    return (source,), attrs, _infer_transpose((source,), attrs)


transpose = Op(
    "vector.transpose",
    check=_inferred,
    infer=_infer_transpose,
    compute=lambda head, x: moved(lambda a: a.transpose(head["perm"]), x),
    exact=is_fixed,
    attrs={"perm": _INTS.called("permutation")},
    traits=_MOVES | {"transpose"},
    sample=_sample_transpose,
)


def _part_at(whole: Type, position: Position, indices: Sequence[Type]) -> Type:
    _require(whole.is_vector and len(position) <= whole.rank)
    _require(list(indices) == [INDEX] * position.count(None))
    _require(all(at is None or POISON_INDEX <= at < n for at, n in zip(position, whole.dims)))
    return vector_or_scalar(extents(whole)[len(position) :], whole.element)


def _locate(position: Position, indices: Sequence[Value], whole: Value) -> tuple[int, ...] | None:
    """The position at run time, or None if it makes poison."""
    if any(index.mask.any() for index in indices):
        return None
    given = (index.index() for index in indices)
    place = tuple(next(given) if at is None else at for at in position)
    return place if all(0 <= at < n for at, n in zip(place, whole.data.shape)) else None


def _some_position(rng: Random, whole: Type) -> Position:
    def one(size: int) -> int | None:
        return rng.choices((rng.randrange(size), None, POISON_INDEX), (16, 4, 1))[0]

    depth = rng.randint(1, whole.rank) if whole.rank and rng.random() < 0.9 else 0
    return tuple(one(size) for size in whole.dims[:depth])


def _infer_extract(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    _require(inputs)
    return _part_at(inputs[0], attrs["position"], inputs[1:])


def _extract(head: Head, whole: Value, *indices: Value) -> Value:
    place = _locate(head["position"], indices, whole)
    if place is None:
        return all_poison(head.type, head.type.dims)
    return moved(lambda a: a[place], whole)


def _sample_extract(rng: Random, like: Type) -> Signature:
    whole = some_vector(rng, like)
    attrs = {"position": _some_position(rng, whole)}
    inputs = (whole, *[INDEX] * attrs["position"].count(None))
    return inputs, attrs, _infer_extract(inputs, attrs)


extract = Op(
    "vector.extract",
    check=_inferred,
    infer=_infer_extract,
    compute=_extract,
    exact=is_fixed,
    work=lambda head: bytes_written(head) + len(head.inputs) - 1,
    attrs={"position": _POSITION},
    traits=_MOVES,
    sample=_sample_extract,
)


def _infer_insert(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    _require(len(inputs) >= 2 and inputs[0] is _part_at(inputs[1], attrs["position"], inputs[2:]))
    return inputs[1]


def _stored(part: Value, whole: Value, place: tuple[int | slice, ...]) -> Value:
    def store(new: np.ndarray, old: np.ndarray) -> np.ndarray:
        result = old.copy()
        result[(*place, ...)] = new
        return result

    return moved(store, part, whole)


def _insert(head: Head, part: Value, whole: Value, *indices: Value) -> Value:
    place = _locate(head["position"], indices, whole)
    return all_poison(head.type, head.type.dims) if place is None else _stored(part, whole, place)


def _sample_insert(rng: Random, like: Type) -> Signature:
    (whole, *indices), attrs, part = _sample_extract(rng, like)
    return (part, whole, *indices), attrs, whole


insert = Op(
    "vector.insert",
    check=_inferred,
    infer=_infer_insert,
    compute=_insert,
    exact=is_fixed,
    work=lambda head: _storing(head) + len(head.inputs) - 2,
    attrs={"position": _POSITION},
    traits=_MOVES,
    sample=_sample_insert,
)


def _fits_within(part: Type, whole: Type, start: Sequence[int]) -> bool:
    """Whether a box of at most the whole's rank lies in it. A scalable side must be entire."""
    _vectors((part, whole), 2)
    sides = (UNIT,) * (whole.rank - part.rank) + extents(part)
    return len(start) == len(sides) == whole.rank and all(
        (at, side) == (0, limit) or (not (side[1] or limit[1]) and 0 <= at <= limit[0] - side[0])
        for at, side, limit in zip(start, sides, extents(whole))
    )


def window(start: Sequence[int], part: Type) -> tuple[slice, ...]:
    """The lanes that a box of type `part` covers from `start`."""
    sizes = (1,) * (len(start) - part.rank) + part.dims
    return tuple(slice(at, at + size) for at, size in zip(start, sizes))


def _read_slice(state: OpState) -> OpState | None:
    offsets, sizes, strides = (state.attrs[name] for name in ("offsets", "sizes", "strides"))
    listed = len(offsets)
    if strides != (1,) * listed or sizes != state.type.dims[:listed]:
        return None
    return replace(state, attrs={"start": offsets + (0,) * (state.type.rank - listed)})


def _write_slice(state: OpState) -> OpState:
    strides = (1,) * state.type.rank
    attrs = {"offsets": state.attrs["start"], "sizes": state.type.dims, "strides": strides}
    return replace(state, attrs=attrs)


def _slicing(head: Head) -> int:
    """Rows that are cut short are each put together anew."""
    *outer, width = head.type.dims
    rows = math.prod(outer)
    is_cut = rows > 1 and width < head.inputs[0].dims[-1]
    return _assembling(head) + rows if is_cut else bytes_written(head)


def _some_box(rng: Random, whole: Type) -> tuple[tuple[int, ...], Type]:
    sides = [
        (size, scales) if scales or rng.random() < 0.4 else (rng.randint(1, size), False)
        for size, scales in extents(whole)
    ]
    start = tuple(rng.randint(0, n - size) for n, (size, _) in zip(whole.dims, sides))
    return start, vector_with(sides, whole.element)


def _sample_slice(rng: Random, like: Type) -> Signature:
    whole = some_vector(rng, like, _RANKED)
    start, part = _some_box(rng, whole)
    return (whole,), {"start": start}, part


extract_strided_slice = Op(
    "vector.extract_strided_slice",
    check=lambda head: (
        len(head.inputs) == 1
        and head.inputs[0].rank == head.type.rank > 0
        and _fits_within(head.type, head.inputs[0], head["start"])
    ),
    compute=lambda head, x: moved(lambda a: a[window(head["start"], head.type)], x),
    exact=is_fixed,
    work=_slicing,
    attrs={"offsets": NESTED_INTS, "sizes": NESTED_INTS, "strides": NESTED_INTS},
    traits=_MOVES | {"slice"},
    read=_read_slice,
    write=_write_slice,
    sample=_sample_slice,
)


def _infer_insert_slice(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    part, whole = _vectors(inputs, 2)
    _require(part.rank > 0 and _fits_within(part, whole, attrs["start"]))
    return whole


def _read_insert_slice(state: OpState) -> OpState | None:
    if any(stride != 1 for stride in state.attrs["strides"]):
        return None
    return replace(state, attrs={"start": state.attrs["offsets"]})


def _write_insert_slice(state: OpState) -> OpState:
    strides = (1,) * state.operands[0].type.rank
    return replace(state, attrs={"offsets": state.attrs["start"], "strides": strides})


def _sample_insert_slice(rng: Random, like: Type) -> Signature:
    whole = some_vector(rng, like, _RANKED)
    start, part = _some_box(rng, whole)
    while part.rank > 1 and extents(part)[0] == UNIT and rng.random() < 0.5:
        part = vector_with(extents(part)[1:], part.element)
    return (part, whole), {"start": start}, whole


insert_strided_slice = Op(
    "vector.insert_strided_slice",
    check=_inferred,
    infer=_infer_insert_slice,
    compute=lambda head, part, whole: _stored(part, whole, window(head["start"], head.inputs[0])),
    exact=is_fixed,
    work=lambda head: _storing(head) + 1,  # where `insert` can say the same, it is preferred
    attrs={"offsets": NESTED_INTS, "strides": NESTED_INTS},
    traits=_MOVES,
    read=_read_insert_slice,
    write=_write_insert_slice,
    sample=_sample_insert_slice,
)


def _rows(type_: Type) -> int:
    return type_.dims[0] if type_.rank else 1


def _infer_shuffle(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    a, b = _vectors(inputs, 2)
    _require(a.is_static and b.is_static and a.rank == b.rank and a.dims[1:] == b.dims[1:])
    _require(all(POISON_INDEX <= row < _rows(a) + _rows(b) for row in attrs["mask"]))
    return a.with_shape((len(attrs["mask"]), *a.dims[1:]))


def _shuffle(head: Head, a: Value, b: Value) -> Value:
    rows = np.array(head["mask"])
    picked = moved(lambda x, y: np.concatenate(np.atleast_1d(x, y))[rows], a, b)
    if POISON_INDEX not in rows:
        return picked
    poison = picked.mask.copy()
    poison[rows == POISON_INDEX] = True
    return Value(picked.data, poison)


def _sample_shuffle(rng: Random, like: Type) -> Signature:
    a = b = some_vector(rng, like, scalable=False)
    if a.rank and rng.random() < 0.5:
        b = a.with_shape((rng.randint(1, 3), *a.dims[1:]))
    rows = [*range(_rows(a) + _rows(b))] * 3 + [POISON_INDEX]
    attrs = {"mask": tuple(rng.choices(rows, k=rng.randint(1, 4)))}
    return (a, b), attrs, _infer_shuffle((a, b), attrs)


shuffle = Op(
    "vector.shuffle",
    check=_inferred,
    infer=_infer_shuffle,
    compute=_shuffle,
    work=_assembling,
    attrs={"mask": _INTS},
    traits=_MOVES,
    sample=_sample_shuffle,
)


def _sample_from_elements(rng: Random, like: Type) -> Signature:
    result = some_vector(rng, like, range(3), scalable=False)
    return (result.element,) * result.size, {}, result


from_elements = Op(
    "vector.from_elements",
    check=lambda head: (
        head.type.is_vector
        and len(head.inputs) == head.type.size
        and all(type_ is head.type.element for type_ in head.inputs)
    ),
    compute=lambda head, *xs: moved(lambda *lanes: np.stack(lanes).reshape(head.type.dims), *xs),
    work=_assembling,
    traits=_MOVES,
    sample=_sample_from_elements,
)


def _infer_to_elements(inputs: tuple[Type, ...], _: Attrs) -> Type:
    (source,) = _vectors(inputs, 1)
    return source.element if source.size == 1 else results_of([source.element] * source.size)


def _to_elements(head: Head, x: Value) -> Value | tuple[Value, ...]:
    lanes = tuple(moved(lambda a, at=at: a[at], x) for at in np.ndindex(x.data.shape))
    return lanes if head.type.parts else lanes[0]


def _sample_to_elements(rng: Random, like: Type) -> Signature:
    inputs = (some_vector(rng, like, scalable=False),)
    return inputs, {}, _infer_to_elements(inputs, {})


to_elements = Op(
    "vector.to_elements",
    check=_inferred,
    infer=_infer_to_elements,
    compute=_to_elements,
    traits=_MOVES,
    sample=_sample_to_elements,
)


def _infer_interleave(inputs: tuple[Type, ...], _: Attrs) -> Type:
    a, b = _vectors(inputs, 2)
    _require(a is b)
    *outer, (size, scales) = extents(a) or (UNIT,)
    return vector_with([*outer, (2 * size, scales)], a.element)


def _sample_interleave(rng: Random, like: Type) -> Signature:
    inputs = (some_vector(rng, like),) * 2
    return inputs, {}, _infer_interleave(inputs, {})


interleave = Op(
    "vector.interleave",
    check=_inferred,
    infer=_infer_interleave,
    compute=lambda head, a, b: moved(lambda *xs: np.stack(xs, -1).reshape(head.type.dims), a, b),
    exact=is_fixed,
    traits=_MOVES,
    sample=_sample_interleave,
)


def _infer_deinterleave(inputs: tuple[Type, ...], _: Attrs) -> Type:
    (source,) = _vectors(inputs, 1)
    _require(source.rank and source.dims[-1] % 2 == 0)
    *outer, (size, scales) = extents(source)
    return results_of([vector_with([*outer, (size // 2, scales)], source.element)] * 2)


def _sample_deinterleave(rng: Random, like: Type) -> Signature:
    source = some_vector(rng, like, _RANKED)
    if source.dims[-1] % 2:
        source = _infer_interleave((source, source), {})
    return (source,), {}, _infer_deinterleave((source,), {})


deinterleave = Op(
    "vector.deinterleave",
    check=_inferred,
    infer=_infer_deinterleave,
    compute=lambda _, x: (moved(lambda a: a[..., ::2], x), moved(lambda a: a[..., 1::2], x)),
    exact=is_fixed,
    traits=_MOVES,
    sample=_sample_deinterleave,
)
