"""The tensor dialect: casts, sizes, and the ops that make tensors or touch one element."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects.common.extents import (
    are_indices,
    blurred,
    checked,
    fitting,
    is_ranked_tensor,
    random_shape,
    random_tensor,
    sharpened,
    sized,
    spread,
)
from eqopt.dialects.tensor.moves import (
    collapse_shape,
    concat,
    expand_shape,
    extract_slice,
    insert_slice,
    pad,
    reshape,
    uniform_body,
    uniform_value,
)
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op, OpState, Signature, no_work
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type, compatible, scalar, tensor_of
from eqopt.egraph.terms.values import (
    Undefined,
    Unsupported,
    Value,
    all_poison,
    dtype_of,
    moved,
    unsigned,
    wrap,
)

__all__ = [
    "bitcast",
    "cast",
    "collapse_shape",
    "concat",
    "dim",
    "empty",
    "expand_shape",
    "extract",
    "extract_slice",
    "from_elements",
    "generate",
    "insert",
    "insert_slice",
    "pad",
    "rank",
    "reshape",
    "splat",
]


def _index_type(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    return INDEX


def _check_cast(head: Head) -> bool:
    """A cast that changes the encoding changes more than what is known, and has no record."""
    (source,), result = head.inputs, head.type
    return (
        source.is_tensor
        and result.is_tensor
        and source.element is result.element
        and source.encoding == result.encoding
        and compatible(source, result)
    )


def _sample_cast(rng: Random, hint: Type) -> Signature:
    source = hint if hint.is_tensor else random_tensor(rng, hint)
    if not source.is_ranked:
        return (source,), {}, source.with_shape(random_shape(rng))
    if source.encoding is None and rng.random() < 0.15:
        return (source,), {}, source.with_shape(None)
    return (source,), {}, blurred(rng, sharpened(rng, source), 0.5)


cast = Op(
    "tensor.cast",
    check=lambda head: len(head.inputs) == 1 and _check_cast(head),
    compute=fitting,
    work=no_work,
    traits=frozenset({"cast"}),
    sample=_sample_cast,
)


def _check_bitcast(head: Head) -> bool:
    types = (*head.inputs, head.type)
    return (
        len(types) == 2
        and all(t.is_tensor and t.element.kind in ("int", "float") for t in types)
        and types[0].width == head.type.width
        and types[0].with_element(head.type.element) is head.type
    )


def _bitcast(head: Head, x: Value) -> Value:
    source, width = head.inputs[0], head.type.width
    if source.is_int and head.type.is_int:
        return x
    if width not in (8, 16, 32, 64):
        raise Unsupported(f"the bits of a {head.type}")
    raw = f"u{width // 8}"
    bits = unsigned(x.data, width).astype(raw) if source.is_int else x.data.view(raw)
    return Value(
        wrap(bits, width) if head.type.is_int else bits.view(dtype_of(head.type)), x.poison
    )


def _sample_bitcast(rng: Random, hint: Type) -> Signature:
    source = random_tensor(rng, hint)
    if source.element.kind not in ("int", "float"):
        source = source.with_element(scalar("i32"))
    kinds = ("i", "ui", "f") if source.width in (16, 32, 64) else ("i", "ui")
    return (source,), {}, source.with_element(scalar(f"{rng.choice(kinds)}{source.width}"))


bitcast = Op(
    "tensor.bitcast",
    check=_check_bitcast,
    compute=_bitcast,
    work=no_work,
    sample=_sample_bitcast,
)


def _dim(head: Head, x: Value, axis: Value) -> Value:
    if not 0 <= axis.index() < x.data.ndim:
        raise Undefined(f"a tensor of rank {x.data.ndim} has no axis {axis.index()}")
    return Value(wrap(x.data.shape[axis.index()], 64))


dim = Op(
    "tensor.dim",
    check=lambda head: (
        are_indices((*head.inputs[1:], head.type), 2)
        and head.inputs[0].is_tensor
        and head.inputs[0].shape != ()
    ),
    infer=_index_type,
    compute=_dim,
    sample=lambda rng, hint: ((random_tensor(rng, hint, (1, 2, 3)), INDEX), {}, INDEX),
)

rank = Op(
    "tensor.rank",
    check=lambda head: len(head.inputs) == 1 and head.inputs[0].is_tensor and head.type is INDEX,
    infer=_index_type,
    compute=lambda head, x: Value(wrap(x.data.ndim, 64)),
    sample=lambda rng, hint: ((hint if hint.is_tensor else random_tensor(rng, hint),), {}, INDEX),
)


def _takes_sizes(head: Head, skipped: int) -> bool:
    result = head.type
    return is_ranked_tensor(result) and are_indices(head.inputs[skipped:], result.dynamic_dims)


def _sample_empty(rng: Random, hint: Type) -> Signature:
    result = random_tensor(rng, hint)
    return (INDEX,) * result.dynamic_dims, {}, result


empty = Op(
    "tensor.empty",
    check=lambda head: _takes_sizes(head, 0),
    compute=lambda head, *sizes: all_poison(head.type, sized(head, sizes)),
    work=no_work,
    traits=frozenset({"static"}),
    sample=_sample_empty,
)


def _check_uniform(head: Head) -> bool:
    return head.inputs[:1] == (head.type.element,) and _takes_sizes(head, 1)


def _uniform(head: Head, value: Value, *sizes: Value) -> Value:
    return moved(spread(sized(head, sizes)), value)


def _sample_uniform(rng: Random, hint: Type) -> Signature:
    sizes, _, result = _sample_empty(rng, hint)
    return (result.element, *sizes), {}, result


splat = Op(
    "tensor.splat",
    check=lambda head: _check_uniform(head) and head.type.element.kind != "other",
    compute=_uniform,
    traits=frozenset({"splat"}),
    sample=_sample_uniform,
)


def _read_generate(state: OpState) -> OpState | None:
    value = uniform_value(state)
    return None if value is None else replace(state, operands=(value, *state.operands), body=None)


generate = Op(
    "tensor.generate",
    check=_check_uniform,
    compute=_uniform,
    traits=frozenset({"splat"}),
    read=_read_generate,
    write=lambda state: replace(
        state, operands=state.operands[1:], body=uniform_body(state.type, state.operands[0])
    ),
    sample=_sample_uniform,
)
"""Only with a body that yields one value everywhere, which is the first operand."""


def _from_elements(head: Head, *elements: Value) -> Value:
    shape = checked(head, head.type.dims)
    if not elements:
        return Value(np.zeros(shape, dtype_of(head.type)))
    return moved(lambda *items: np.stack(items).reshape(shape), *elements)


def _sample_from_elements(rng: Random, hint: Type) -> Signature:
    shape = rng.choice(((), (1,), (2,), (3,), (2, 2), (1, 2), (2, 1, 2)))
    result = tensor_of(shape, hint.element)
    return (result.element,) * result.size, {}, result


from_elements = Op(
    "tensor.from_elements",
    check=lambda head: (
        head.type.is_tensor
        and len(head.inputs) == head.type.size
        and all(type_ is head.type.element for type_ in head.inputs)
    ),
    compute=_from_elements,
    sample=_sample_from_elements,
)


def _position(x: Value, indices: Sequence[Value]) -> tuple[int, ...]:
    position = tuple(index.index() for index in indices)
    if not all(0 <= at < extent for at, extent in zip(position, x.data.shape)):
        raise Undefined(f"{list(position)} is outside a tensor of shape {list(x.data.shape)}")
    return position


def _addresses(types: Sequence[Type], element: Type) -> bool:
    return (
        bool(types)
        and is_ranked_tensor(types[0])
        and types[0].element is element
        and are_indices(types[1:], types[0].rank)
    )


def _sample_extract(rng: Random, hint: Type) -> Signature:
    source = random_tensor(rng, hint)
    source = source.with_shape(extent or DYNAMIC for extent in source.dims)
    return (source, *(INDEX,) * source.rank), {}, source.element


extract = Op(
    "tensor.extract",
    check=lambda head: _addresses(head.inputs, head.type),
    infer=lambda inputs, attrs: inputs[0].element,
    compute=lambda head, x, *indices: moved(lambda data: data[_position(x, indices)], x),
    sample=_sample_extract,
)


def _insert(head: Head, value: Value, x: Value, *indices: Value) -> Value:
    def put(whole: np.ndarray, item: np.ndarray) -> np.ndarray:
        result = whole.copy()
        result[_position(x, indices)] = item[()]
        return result

    return moved(put, x, value)


def _sample_insert(rng: Random, hint: Type) -> Signature:
    inputs, _, element = _sample_extract(rng, hint)
    return (element, *inputs), {}, inputs[0]


insert = Op(
    "tensor.insert",
    check=lambda head: (
        head.inputs[1:2] == (head.type,) and _addresses(head.inputs[1:], head.inputs[0])
    ),
    infer=lambda inputs, attrs: inputs[1],
    compute=_insert,
    work=lambda head: head.type.element.nominal_bytes,
    sample=_sample_insert,
)
