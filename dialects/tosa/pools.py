"""TOSA's pools."""

from __future__ import annotations

import math
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects.tosa.common import (
    FLOATS,
    NAN_MODE,
    NAN_MODES,
    Draft,
    Types,
    absorbing,
    is_zero_point,
    like_first,
    like_result,
    limits,
    operand,
    record,
    require,
    sample_zero_point,
    shape_in,
    shape_operand,
)
from eqopt.dialects.tosa.convolutions import (
    as_result,
    centred,
    poison_of,
    positions,
    sample_window,
    taps,
)
from eqopt.dialects.tosa.elementwise import maximum
from eqopt.dialects.tosa.reductions import extreme, on_integers
from eqopt.egraph.terms.attributes import SCALAR_TYPE, dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op, OpState
from eqopt.egraph.terms.types import BF16, F16, F32, I8, I16, I32, Type
from eqopt.egraph.terms.values import Unsupported, Value, moved

_INTS = dense_array("i64")
_WINDOW = ("kernel", "stride", "pad")
_AVERAGES = {(I8, I32), (I16, I32), (F16, F16), (F16, F32), (BF16, F32), (F32, F32)}


def _pooled(inputs: Types, attrs: Attrs) -> Type:
    (x,), kernel = inputs, attrs["kernel"]
    require(x.rank == 4)
    counts = positions(x.dims[1:3], kernel, attrs)
    require(all(amount < kernel[side // 2] for side, amount in enumerate(attrs["pad"])))
    return x.with_shape((x.dims[0], *counts, x.dims[3]))


def _pool_work(head: Head) -> int:
    return int(math.prod(head["kernel"])) * head.type.nominal_bytes


def _max_pool(head: Head, x: Value) -> Value:
    neutral = np.nan if head["nan_mode"] == "IGNORE" else -np.inf
    neutral = limits(head.type)[0] if head.type.is_int else neutral

    def stacked(data: np.ndarray) -> np.ndarray:
        filler = False if data.dtype == bool else neutral
        return np.stack([met for _, met in taps(data, head["kernel"], head.attrs, filler)])

    if head.type.is_float and head.type.width < 16:
        raise Unsupported(f"{head.op} on {head.type.element}")
    return moved(lambda data: data[0], extreme(maximum, head, moved(stacked, x), 0))


def _sample_max_pool(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (*FLOATS, I8, I16), range(4, 5))
    _, window = sample_window(rng, x.dims[1:3], is_pool=True)
    return (x,), {**window, "nan_mode": rng.choice(NAN_MODES)}


max_pool2d = record(
    "max_pool2d",
    _max_pool,
    _sample_max_pool,
    arity=1,
    infer=_pooled,
    work=_pool_work,
    attrs={**dict.fromkeys(_WINDOW, _INTS), "nan_mode": NAN_MODE},
)


def _avg_pool(head: Head, x: Value) -> Value:
    """Padding does not count. Integers are divided by a fixed-point reciprocal."""

    def summed(data: np.ndarray) -> np.ndarray:
        met_by_window = [met for _, met in taps(data, head["kernel"], head.attrs)]
        return sum(met_by_window, np.zeros_like(met_by_window[0]))

    total = summed(centred(x, head["input_zp"], head["acc_type"]))
    count = summed(np.ones((1, *x.data.shape[1:3], 1), np.int64))
    if head.type.is_float:
        mean = total / count.astype(total.dtype)
    else:
        bits = np.frexp(count - 1)[1].astype(np.int64)
        scaled = total * ((((1 << 30) + 1) << bits) // count) + (1 << (29 + bits))
        mean = np.clip((scaled >> (30 + bits)) + head["output_zp"], *limits(head.type))
    return Value(as_result(mean, head.type), poison_of(summed, x))


def _sample_avg_pool(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (*FLOATS, I8, I16), range(4, 5))
    _, window = sample_window(rng, x.dims[1:3], is_pool=True)
    zero_points = {name: sample_zero_point(rng, x) for name in ("input_zp", "output_zp")}
    return (x,), {**window, **zero_points, "acc_type": I32 if x.is_int else F32}


avg_pool2d = record(
    "avg_pool2d",
    _avg_pool,
    _sample_avg_pool,
    arity=1,
    infer=_pooled,
    accepts=lambda head: (
        (head.type.element, head["acc_type"]) in _AVERAGES
        and all(is_zero_point(head[name], head.type) for name in ("input_zp", "output_zp"))
    ),
    exact=on_integers,
    work=_pool_work,
    attrs={**dict.fromkeys(_WINDOW, _INTS), "acc_type": SCALAR_TYPE},
    **absorbing(1, input_zp=like_first, output_zp=like_result),
)


def _adaptive(pool: Op) -> Op:
    """The form of a pool that takes its window as three shape operands, if they are constants."""

    def read(state: OpState) -> OpState | None:
        window = dict(zip(_WINDOW, map(shape_in, state.operands[-3:])))
        plain = OpState(state.operands[:-3], {**state.attrs, **window}, state.type)
        return pool.read(plain) if pool.read else plain

    def write(state: OpState) -> OpState:
        plain = pool.write(state) if pool.write else state
        window = [shape_operand(state.attrs[name]) for name in _WINDOW]
        return OpState((*plain.operands, *window), plain.attrs, state.type)

    return replace(
        pool,
        name=f"{pool.name}_adaptive",
        work=lambda head: _pool_work(head) + 1,  # it reads its window at run time
        attrs={name: codec for name, codec in pool.attrs.items() if name not in _WINDOW},
        read=read,
        write=write,
    )


max_pool2d_adaptive = _adaptive(max_pool2d)
avg_pool2d_adaptive = _adaptive(avg_pool2d)
