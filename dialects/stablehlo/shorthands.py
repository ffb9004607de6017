"""Ops that TensorFlow and PyTorch/XLA still export, though general ones can say the same."""

from __future__ import annotations

from functools import partial
from random import Random

import numpy as np

from eqopt.dialects.common.kernels import doubles, to_float
from eqopt.dialects.stablehlo.common import (
    FLOAT,
    INT,
    INTS,
    SIGNED,
    Draft,
    Types,
    operand,
    other_axes,
    record,
    require,
)
from eqopt.dialects.stablehlo.contractions import (
    PRECISION,
    DotAxes,
    can_multiply,
    dot_general,
    sums_exactly,
    without_default_precision,
)
from eqopt.dialects.stablehlo.layout import RANKED, spread
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.attributes import TEXT
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, never
from eqopt.egraph.terms.types import Type, results_of
from eqopt.egraph.terms.values import Undefined, Value, moved


def _general_attrs(inputs: Types, attrs: Attrs) -> Attrs:
    require(all(x.rank in (1, 2) for x in inputs))
    return {**attrs, "axes": DotAxes((), (), (inputs[0].rank - 1,), (0,))}


def _general(head: Head) -> Head:
    return Head.of(dot_general, head.inputs, _general_attrs(head.inputs, head.attrs), head.type)


def _sample_dot(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (SIGNED, FLOAT), ranks=range(1, 3))
    return (x, x.with_shape((x.dims[-1], rng.randint(1, 3))[: rng.randint(1, 2)])), {}


assert dot_general.compute is not None and dot_general.infer is not None
_dot, _contracted = dot_general.compute, dot_general.infer
dot = record(
    "dot",
    lambda head, a, b: _dot(_general(head), a, b),
    _sample_dot,
    arity=2,
    infer=lambda inputs, attrs: _contracted(inputs, _general_attrs(inputs, attrs)),
    accepts=can_multiply,
    converts=True,
    exact=sums_exactly,
    work=lambda head: dot_general.work(_general(head)),
    attrs={"precision": PRECISION},
    read=without_default_precision,
)
roles.plays(roles.Contraction, dot)(lambda head: roles.role_of(_general(head), roles.Contraction))


def _repeated(inputs: Types, attrs: Attrs) -> Type:
    require(inputs[0].is_static and min(attrs["sizes"], default=0) >= 0)
    return inputs[0].with_shape((*attrs["sizes"], *inputs[0].dims))


broadcast = record(
    "broadcast",
    lambda head, x: moved(lambda data: np.broadcast_to(data, head.type.dims), x),
    lambda rng, type_: ((operand(rng, type_, static=True),), {"sizes": (rng.randint(1, 3),)}),
    arity=1,
    infer=_repeated,
    attrs={"sizes": INTS.called("broadcast_sizes")},
)


@roles.plays(roles.Broadcast, broadcast)
def _broadcast(head: Head) -> roles.Broadcast:
    return roles.Broadcast(tuple(range(len(head["sizes"]), head.type.rank)), head.type.dims)


def _normalised(inputs: Types, attrs: Attrs) -> Type:
    x, axis = inputs[0], attrs["axis"]
    require(x.is_float and 0 <= axis < x.rank and set(inputs[1:]) == {x.with_shape([x.dims[axis]])})
    return x if len(inputs) == 5 else results_of(inputs)


def _epsilon(head: Head) -> float:
    return float(head["epsilon"].partition(" ")[0])


def _batch_norm(head: Head, *values: Value) -> Value | tuple[Value, ...]:
    """In training, the mean and the variance are the batch's own, and are results too."""
    if any(value.mask.any() for value in values):
        raise Undefined("poison in a batch norm")
    x, scale, offset, *moments = (doubles(value.data) for value in values)
    if not moments:
        batch = other_axes(x.ndim, head["axis"])
        count = x.size // max(1, len(scale))
        mean = x.sum(batch) / count
        moments = [mean, ((x - spread(mean, (head["axis"],), x.shape)) ** 2).sum(batch) / count]
    scale, offset, mean, variance = (
        spread(it, (head["axis"],), x.shape) for it in (scale, offset, *moments)
    )
    results = [(x - mean) / np.sqrt(variance + _epsilon(head)) * scale + offset, *moments]
    y, *rest = (Value(to_float(result, head.inputs[0])) for result in results)
    return (y, *rest) if head.type.parts else y


def _sample_norm(rng: Random, type_: Type, vectors: int) -> Draft:
    x = operand(rng, type_, (FLOAT,), ranks=RANKED, static=True)
    axis = rng.randrange(x.rank)
    return (x, *[x.with_shape([x.dims[axis]])] * vectors), {
        "axis": axis,
        "epsilon": "2.500000e-01 : f32",
    }


batch_norm_inference, batch_norm_training = (
    record(
        f"batch_norm_{name}",
        _batch_norm,
        partial(_sample_norm, vectors=vectors),
        arity=1 + vectors,
        infer=_normalised,
        exact=never,
        work=lambda head: 4 * head.inputs[0].nominal_bytes,
        attrs={"axis": INT.called("feature_index"), "epsilon": TEXT},
    )
    for name, vectors in (("inference", 4), ("training", 2))
)


def _gradients_type(inputs: Types, attrs: Attrs) -> Type:
    x, scale, *_ = inputs
    require(inputs[4] is x)
    _normalised(inputs[:4], attrs)
    return results_of((x, scale, scale))


def _gradients(head: Head, *values: Value) -> tuple[Value, ...]:
    """Those of the operand, the scale and the offset."""
    if any(value.mask.any() for value in values):
        raise Undefined("poison in a batch norm")
    x, *vectors, given = (doubles(value.data) for value in values)
    scale, mean, variance = (spread(it, (head["axis"],), x.shape) for it in vectors)
    batch, count = other_axes(x.ndim, head["axis"]), x.size // max(1, len(vectors[0]))
    deviation = np.sqrt(variance + _epsilon(head))
    normal = (x - mean) / deviation
    of_scale, of_offset = (it.sum(batch, keepdims=True) for it in (given * normal, given))
    of_x = scale / deviation * (given - (of_offset + normal * of_scale) / count)
    results = (of_x, of_scale.ravel(), of_offset.ravel())
    return tuple(Value(to_float(result, head.inputs[0])) for result in results)


def _sample_gradients(rng: Random, type_: Type) -> Draft:
    inputs, attrs = _sample_norm(rng, type_, 3)
    return (*inputs, inputs[0]), attrs


batch_norm_grad = record(
    "batch_norm_grad",
    _gradients,
    _sample_gradients,
    arity=5,
    infer=_gradients_type,
    exact=never,
    work=lambda head: 8 * head.inputs[0].nominal_bytes,
    attrs=batch_norm_training.attrs,
)
