"""The `vector` dialect."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

import numpy as np

from eqopt.dialects.common import kernels
from eqopt.dialects.common.numeric import FLOATS
from eqopt.dialects.vector import views as views
from eqopt.dialects.vector.moves import (
    broadcast,
    deinterleave,
    extract,
    extract_strided_slice,
    from_elements,
    insert,
    insert_strided_slice,
    interleave,
    shape_cast,
    shuffle,
    to_elements,
    transpose,
)
from eqopt.dialects.vector.reductions import multi_reduction, outerproduct, reduction
from eqopt.dialects.vector.transfers import gather, scatter, transfer_read, transfer_write
from eqopt.dialects.vector.types import UNIT, extents, is_fixed, some_vector, vector_with
from eqopt.egraph.terms.attributes import dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature, always, bytes_written, never, no_work
from eqopt.egraph.terms.types import F16, F32, I1, I8, I16, I32, I64, INDEX, Type
from eqopt.egraph.terms.values import Value, all_poison, dtype_of, wrap

__all__ = [
    "bitcast",
    "broadcast",
    "constant_mask",
    "create_mask",
    "deinterleave",
    "extract",
    "extract_strided_slice",
    "fma",
    "from_elements",
    "gather",
    "insert",
    "insert_strided_slice",
    "interleave",
    "multi_reduction",
    "outerproduct",
    "reduction",
    "scatter",
    "shape_cast",
    "shuffle",
    "step",
    "to_elements",
    "transfer_read",
    "transfer_write",
    "transpose",
    "vscale",
]

_STATIC = frozenset({"static"})


def _check_bitcast(head: Head) -> bool:
    types = (*head.inputs, head.type)
    if len(types) != 2 or not all(t.is_vector and t.width and not t.is_index for t in types):
        return False
    layouts = {
        (t.rank, t.scalable, t.dims[:-1], t.width * (t.dims[-1] if t.rank else 1)) for t in types
    }
    return len(layouts) == 1


def reinterpret(source: Type, result: Type, x: Value) -> Value:
    """The same bits in other lanes, little-endian. One poison bit poisons its lane."""
    numbers = x.data.view(f"i{x.data.itemsize}") if source.is_float else x.data
    bits = (numbers.astype(object).reshape(-1, 1) >> np.arange(source.width, dtype=object)) & 1
    lanes = (bits.reshape(-1, result.width) << np.arange(result.width, dtype=object)).sum(-1)
    data, dtype = wrap(lanes, result.width), dtype_of(result)
    if result.is_float:
        data = data.astype(f"i{dtype.itemsize}").view(dtype)
    poison = np.repeat(x.mask, source.width).reshape(*result.dims, result.width).any(-1)
    return Value(data.reshape(result.dims), np.asarray(poison) if poison.any() else None)


def _is_endian_free(head: Head) -> bool:
    return is_fixed(head) and head.inputs[0].width == head.type.width


def _sample_bitcast(rng: Random, like: Type) -> Signature | None:
    source = some_vector(rng, like)
    *outer, (size, scales) = extents(source) or (UNIT,)
    bits = 0 if source.is_index else size * source.width
    elements = [
        element
        for element in (I1, I8, I16, I32, I64, F16, F32)
        if bits % element.width == 0 and 1 <= bits // element.width <= (8 if source.rank else 1)
    ]
    if not elements:
        return None
    element = rng.choice(elements)
    dims = [*outer, (bits // element.width, scales)][: source.rank]
    return (source,), {}, vector_with(dims, element)


bitcast = Op(
    "vector.bitcast",
    check=_check_bitcast,
    compute=lambda head, x: reinterpret(head.inputs[0], head.type, x),
    exact=_is_endian_free,
    work=no_work,
    sample=_sample_bitcast,
)


def _check_step(head: Head) -> bool:
    type_ = head.type
    numbers = type_.is_signless and type_.width >= 8
    return not head.inputs and type_.is_vector and type_.rank == 1 and numbers


step = Op(
    "vector.step",
    check=_check_step,
    compute=lambda head: Value(wrap(np.arange(head.type.dims[0]), head.type.width)),
    exact=is_fixed,
    work=no_work,
    traits=_STATIC,
    sample=lambda rng, _: ((), {}, some_vector(rng, rng.choice((INDEX, I8)), range(1, 2))),
)


vscale = Op(
    "vector.vscale",
    check=lambda head: not head.inputs and head.type is INDEX,
    infer=lambda *_: INDEX,
    compute=lambda _: Value(np.array(1, np.int64)),
    exact=never,
    sample=lambda *_: ((), {}, INDEX),
)


def _box(type_: Type, bounds: Sequence[int]) -> Value:
    data = np.zeros(type_.dims or (1,), np.int64)
    data[tuple(slice(max(bound, 0)) for bound in bounds)] = -1
    return Value(data.reshape(type_.dims))


def _is_mask(type_: Type, bounds: int) -> bool:
    """A mask of rank 0 still takes one bound."""
    return type_.is_vector and type_.element is I1 and bounds == max(type_.rank, 1)


def _create_mask(head: Head, *bounds: Value) -> Value:
    if any(bound.mask.any() for bound in bounds):
        return all_poison(head.type, head.type.dims)
    return _box(head.type, [bound.index() for bound in bounds])


def _sample_create_mask(rng: Random, like: Type) -> Signature:
    result = some_vector(rng, like).with_element(I1)
    return (INDEX,) * max(result.rank, 1), {}, result


create_mask = Op(
    "vector.create_mask",
    check=lambda head: _is_mask(head.type, len(head.inputs)) and set(head.inputs) == {INDEX},
    compute=_create_mask,
    exact=is_fixed,
    sample=_sample_create_mask,
)


def _check_constant_mask(head: Head) -> bool:
    bounds = head["bounds"]
    return (
        not head.inputs
        and _is_mask(head.type, len(bounds))
        and (all(bounds) or not any(bounds))
        and all(
            bound in (0, size) if scales else 0 <= bound <= size
            for bound, (size, scales) in zip(bounds, extents(head.type) or (UNIT,))
        )
    )


def _sample_constant_mask(rng: Random, like: Type) -> Signature:
    result = some_vector(rng, like).with_element(I1)
    bounds = [n if scales else rng.randint(1, n) for n, scales in extents(result) or (UNIT,)]
    return (), {"bounds": tuple([0] * len(bounds) if rng.random() < 0.15 else bounds)}, result


constant_mask = Op(
    "vector.constant_mask",
    check=_check_constant_mask,
    compute=lambda head: _box(head.type, head["bounds"]),
    exact=is_fixed,
    work=no_work,
    attrs={"bounds": dense_array("i64").called("mask_dim_sizes")},
    traits=_STATIC,
    sample=_sample_constant_mask,
)


def _sample_fma(rng: Random, like: Type) -> Signature:
    type_ = some_vector(rng, like)
    type_ = type_ if FLOATS.accepts(type_) else type_.with_element(F32)
    return (type_,) * 3, {}, type_


fma = Op(
    "vector.fma",
    check=lambda head: (
        head.inputs == (head.type,) * 3 and head.type.is_vector and FLOATS.accepts(head.type)
    ),
    infer=lambda inputs, _: inputs[0],
    compute=kernels.lanewise(lambda head, a, b, c: kernels.fma(head.type, a, b, c)),
    work=lambda head: 2 * bytes_written(head),
    lanes=3,
    commutes=always,
    sample=_sample_fma,
)
