"""The ops that read a shape, or take one as an operand.

Each of the latter is a static op once those operands are known: `static_twin` gives it.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np

from eqopt.dialects.stablehlo import layout
from eqopt.dialects.stablehlo.common import (
    INT,
    INTEGERS,
    INTS,
    Axes,
    Draft,
    Types,
    are_axes,
    kind_of,
    numbers_in,
    operand,
    record,
    require,
)
from eqopt.dialects.stablehlo.indexing import GATHER_ATTRS, gather, slices_shape
from eqopt.dialects.stablehlo.windows import convolution
from eqopt.egraph.terms.nodes import Head, Node, leaf, make
from eqopt.egraph.terms.ops import Attrs, Op, Signature, bytes_written
from eqopt.egraph.terms.types import DYNAMIC, I32, Type, Unfit, erases, tensor_of
from eqopt.egraph.terms.values import TooLarge, Undefined, Value, wrap

_MOST_ELEMENTS = 2**26

Twin = Callable[..., Node]
_TWINS: dict[Op, tuple[int, Twin]] = {}


def _size(inputs: Types, attrs: Attrs) -> Type:
    require(0 <= attrs["axis"] < inputs[0].rank)
    return tensor_of((), I32)


def _sample_size(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=layout.RANKED)
    return (x,), {"axis": rng.randrange(x.rank)}


get_dimension_size = record(
    "get_dimension_size",
    lambda head, x: Value(wrap(x.data.shape[head["axis"]], 32)),
    _sample_size,
    arity=1,
    infer=_size,
    work=lambda _: 1,
    attrs={"axis": INT.called("dimension")},
)


def data_count(op: Op) -> int:
    """How many operands come before those that hold sizes."""
    return _TWINS[op][0]


def static_twin(head: Head, data: Sequence[Node], sizes: Sequence[Axes]) -> Node:
    """The op without operands for sizes, or `Unfit` if these do not suit it."""
    node = _TWINS[head.op][1](head, *data, *sizes)
    require(erases(node.type, head.type), "the sizes are not those of the result")
    return node


def _sized(
    name: str, like: Op, data: int, lists: int, twin: Twin, fits: Callable[..., Any], **fields: Any
) -> Op:
    """`twin(head, *data, *lists)` builds the op `like`. `fits(head, length)` checks the rest."""
    rank = 2 if like is convolution else 1  # its margins come in pairs

    def accepts(head: Head) -> bool:
        sizes = head.inputs[data:]
        require(all(x.rank == rank and x.is_static and kind_of(x) in INTEGERS for x in sizes))
        require(not data or head.type.element is head.inputs[0].element)
        return len(set(sizes)) == 1 and bool(fits(head, sizes[0].size))

    def compute(head: Head, *values: Value) -> Value:
        known = [leaf(t.with_shape(v.data.shape)) for t, v in zip(head.inputs, values[:data])]
        numbers = map(numbers_in, values[data:], head.inputs[data:])
        try:
            node = static_twin(head, known, [tuple(array.ravel().tolist()) for array in numbers])
        except Unfit as error:
            raise Undefined(f"{head.op}: {error}") from None
        if np.prod(np.maximum(node.type.dims, 1), dtype=float) > _MOST_ELEMENTS:
            raise TooLarge(f"a value of more than {_MOST_ELEMENTS} elements")
        assert node.op.compute is not None
        result: Value = node.op.compute(node.head, *values[:data])
        return result

    def sample(rng: Random, type_: Type) -> Signature:
        drawn = like.sample and like.sample(rng, type_)
        if not drawn:
            raise Unfit("no sample")
        inputs, attrs, result = drawn
        sizes = tensor_of([inputs[0].rank if name == "dynamic_gather" else result.rank], I32)
        sizes = sizes.with_shape((result.rank - 2, 2)) if like is convolution else sizes
        vague = [DYNAMIC if rng.random() < 0.3 else extent for extent in result.dims]
        own = {key: attrs[key] for key in attrs.keys() & op.attrs.keys()}
        return (*inputs, *[sizes] * lists), own, result.with_shape(vague)

    fields.setdefault("work", lambda head: bytes_written(head) + 1)
    op = record(name, compute, sample, arity=data + lists, accepts=accepts, **fields)
    _TWINS[op] = data, twin
    return op


def _shaped(head: Head, shape: Axes) -> Type:
    require(min(shape, default=0) >= 0, "a negative size")
    return head.type.with_shape(shape)


def _has_rank(head: Head, length: int) -> bool:
    return head.type.rank == length


def _can_broadcast(head: Head, length: int) -> bool:
    x, axes = head.inputs[0], head["axes"]
    require(_has_rank(head, length) and len(axes) == x.rank and are_axes(axes, length))
    pairs = [(n, head.type.dims[axis]) for n, axis in zip(x.dims, axes)]
    return all(n in (1, wanted) or min(n, wanted) < 0 for n, wanted in pairs)


dynamic_broadcast_in_dim = _sized(
    "dynamic_broadcast_in_dim",
    layout.broadcast_in_dim,
    1,
    1,
    lambda head, x, shape: make(
        layout.broadcast_in_dim, [x], _shaped(head, shape), axes=head["axes"]
    ),
    _can_broadcast,
    attrs={
        "axes": INTS.called("broadcast_dimensions"),
        "known_expanding_dimensions": INTS.optional(),
        "known_nonexpanding_dimensions": INTS.optional(),
    },
)
dynamic_reshape = _sized(
    "dynamic_reshape",
    layout.reshape,
    1,
    1,
    lambda head, x, shape: make(layout.reshape, [x], _shaped(head, shape)),
    _has_rank,
    work=lambda _: 1,
)
dynamic_iota = _sized(
    "dynamic_iota",
    layout.iota,
    0,
    1,
    lambda head, shape: make(layout.iota, (), _shaped(head, shape), axis=head["axis"]),
    lambda head, length: _has_rank(head, length) and 0 <= head["axis"] < length,
    attrs={"axis": INT.called("iota_dimension")},
)


def _slice(head: Head, x: Node, start: Axes, limit: Axes, strides: Axes) -> Node:
    require(min(strides, default=1) > 0)
    require(all(a <= b <= n for a, b, n in zip(start, limit, x.type.dims)), "out of bounds")
    shape = tuple(map(len, map(range, start, limit, strides)))
    return make(layout.slice, [x], _shaped(head, shape), start=start, strides=strides)


def _keeps_rank(head: Head, length: int) -> bool:
    return head.inputs[0].rank == head.type.rank == length


real_dynamic_slice = _sized("real_dynamic_slice", layout.slice, 1, 3, _slice, _keeps_rank)
dynamic_pad = _sized(
    "dynamic_pad",
    layout.pad,
    2,
    3,
    lambda head, x, filler, low, high, interior: make(
        layout.pad, [x, filler], low=low, high=high, interior=interior
    ),
    lambda head, length: _keeps_rank(head, length) and head.inputs[1] is head.type.with_shape(()),
)


def _can_gather(head: Head, length: int) -> bool:
    (x, positions, _), axes = head.inputs, head["axes"]
    shape = slices_shape(x, positions, axes, (DYNAMIC,) * len(axes.within))
    return x.rank == length and erases(head.type, x.with_shape(shape))


dynamic_gather = _sized(
    "dynamic_gather",
    gather,
    2,
    1,
    lambda head, x, positions, sizes: make(gather, [x, positions], axes=head["axes"], sizes=sizes),
    _can_gather,
    work=lambda head: 2 * head.type.nominal_bytes + 3,
    attrs=GATHER_ATTRS,
)


def _convolution(head: Head, x: Node, kernel: Node, margins: Axes) -> Node:
    padding = tuple(zip(margins[::2], margins[1::2])) if any(margins) else None
    return make(convolution, [x, kernel], **{**head.attrs, "padding": padding})


def _can_convolve(head: Head, _: int) -> bool:
    x, kernel, margins = head.inputs
    require(margins.dims == (head.type.rank - 2, 2) and kernel.is_static)
    unpadded = _convolution(head, leaf(x), leaf(kernel), ()).type
    pairs = [(unpadded.dims[axis], head.type.dims[axis]) for axis in head["layouts"].output[:2]]
    return all(ours == theirs or DYNAMIC in (ours, theirs) for ours, theirs in pairs)


dynamic_conv = _sized(
    "dynamic_conv",
    convolution,
    2,
    1,
    _convolution,
    _can_convolve,
    exact=convolution.exact,
    work=lambda head: convolution.work(head) + 1,
    attrs={name: it for name, it in convolution.attrs.items() if name != "padding"},
)

SIZED = tuple(_TWINS)
