"""TOSA's reductions along one axis."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

import numpy as np

from eqopt.dialects.common.kernels import doubles
from eqopt.dialects.tosa.common import (
    AXIS,
    FLOATS,
    NAN_MODE,
    NAN_MODES,
    NUMBERS,
    Draft,
    Types,
    operand,
    record,
    require,
)
from eqopt.dialects.tosa.elementwise import maximum, minimum
from eqopt.dialects.tosa.layout import RANKED
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.types import I1, I32, Type, tensor_of
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, moved, wrap

_WITH_NAN_MODE = {"axis": AXIS, "nan_mode": NAN_MODE}


def on_integers(head: Head) -> bool:
    """TOSA leaves the order of a float sum open."""
    return head.type.is_int


def extreme(op: Op, head: Head, x: Value, axis: int) -> Value:
    """Reduce by `maximum` or `minimum`, halving the axis. Overlapping halves do no harm."""
    if not x.data.shape[axis]:
        raise Undefined(f"{head.op} of no elements")
    any_shape = tensor_of(None, head.type.element)
    pairwise = Head.of(op, (any_shape, any_shape), {"nan_mode": head["nan_mode"]}, any_shape)
    assert op.compute is not None
    while (count := x.data.shape[axis]) > 1:
        halves = range((count + 1) // 2), range(count // 2, count)
        x = op.compute(pairwise, *(_taken(x, half, axis) for half in halves))
    return x


def _taken(x: Value, positions: range, axis: int) -> Value:
    return moved(lambda data: data.take(positions, axis), x)


def _poison_along(head: Head, x: Value, keepdims: bool = True) -> np.ndarray | None:
    return None if x.poison is None else np.asarray(x.mask.any(head["axis"], keepdims=keepdims))


def _accumulating(combine: np.ufunc, unit: int) -> Callable[[Head, Value], Value]:
    """From the unit on, in the order of the axis, whatever the layout in memory."""

    def compute(head: Head, x: Value) -> Value:
        axis = head["axis"]
        start = np.full((*x.data.shape[:axis], 1, *x.data.shape[axis + 1 :]), unit, x.data.dtype)
        total = combine.accumulate(np.concatenate([start, x.data], axis), axis).take([-1], axis)
        total = wrap(total, head.type.width) if head.type.is_int else total
        return Value(total, _poison_along(head, x))

    return compute


def _reduced(inputs: Types, attrs: Attrs) -> Type:
    (x,), axis = inputs, attrs["axis"]
    require(0 <= axis < x.rank)
    return x.with_shape((*x.dims[:axis], 1, *x.dims[axis + 1 :]))


def _along_axis(
    name: str, compute: Callable[..., Value], elements: Sequence[Type], **fields: Any
) -> Op:
    fields = {"attrs": {"axis": AXIS}, "infer": _reduced, "traits": ["reduce"], **fields}

    def sample(rng: Random, type_: Type) -> Draft:
        x = operand(rng, type_, elements, RANKED)
        drawn = {"axis": rng.randrange(x.rank), "nan_mode": rng.choice(NAN_MODES)}
        return (x,), {name: drawn[name] for name in fields["attrs"]}

    return record(
        name, compute, sample, arity=1, work=lambda head: head.inputs[0].nominal_bytes, **fields
    )


def _logical(name: str, combine: np.ufunc, unit: int) -> Op:
    compute = _accumulating(combine, unit)
    return _along_axis(name, compute, [I1], accepts=lambda head: head.type.element is I1)


def _extremum(name: str, op: Op) -> Op:
    return _along_axis(
        name, lambda head, x: extreme(op, head, x, head["axis"]), NUMBERS, attrs=_WITH_NAN_MODE
    )


reduce_sum = _along_axis("reduce_sum", _accumulating(np.add, 0), (*FLOATS, I32), exact=on_integers)
reduce_product = _along_axis(
    "reduce_product", _accumulating(np.multiply, 1), (*FLOATS, I32), exact=on_integers
)
reduce_all = _logical("reduce_all", np.bitwise_and, -1)
reduce_any = _logical("reduce_any", np.bitwise_or, 0)
reduce_max = _extremum("reduce_max", maximum)
reduce_min = _extremum("reduce_min", minimum)


def _without_axis(inputs: Types, attrs: Attrs) -> Type:
    (x,), axis = inputs, attrs["axis"]
    require(0 <= axis < x.rank)
    return tensor_of((*x.dims[:axis], *x.dims[axis + 1 :]), I32)


def _position(name: str, first_best: Callable[..., Any]) -> Op:
    def compute(head: Head, x: Value) -> Value:
        (source,), axis, data = head.inputs, head["axis"], x.data
        if source.is_unsigned or source.width == 1:
            raise Unsupported(f"{head.op} on {source.element}")
        if not data.shape[axis]:
            raise Undefined(f"{head.op} of no elements")
        if source.is_float:
            data = doubles(data)
        if source.is_float and head["nan_mode"] == "IGNORE":
            skip_nan = np.fmax if first_best is np.argmax else np.fmin
            found = np.argmax(data == skip_nan.reduce(data, axis, keepdims=True), axis)
        else:
            found = first_best(data, axis)  # numpy too takes the first NaN
        return Value(wrap(found, head.type.width), _poison_along(head, x, keepdims=False))

    return _along_axis(
        name,
        compute,
        NUMBERS,
        infer=_without_axis,
        converts=True,
        accepts=lambda head: head.type.is_signless and head.type.width in (32, 64),
        attrs=_WITH_NAN_MODE,
        traits=[],
    )


argmax = _position("argmax", np.argmax)
argmin = _position("argmin", np.argmin)
