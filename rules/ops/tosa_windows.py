"""TOSA's matrix product, convolutions and pools.

Sums run in a fixed order, whatever the layout in memory, so that moving a transpose changes no
bit of what the evaluator gives.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np

from eqopt.egraph.attributes import BOOL, SCALAR_TYPE, dense_array
from eqopt.egraph.ops import Attrs, Op
from eqopt.egraph.terms import Head
from eqopt.egraph.types import (
    BF16,
    DYNAMIC,
    F16,
    F32,
    I8,
    I16,
    I32,
    Type,
    nominal,
    scalar,
    tensor_of,
)
from eqopt.egraph.values import Unsupported, Value, dtype_of, moved, wrap
from eqopt.rules.ops.tosa_common import (
    FLOATS,
    NAN_MODE,
    NAN_MODES,
    Draft,
    Types,
    absorbing,
    agreed,
    is_zero_point,
    like_first,
    like_result,
    like_second,
    limits,
    operand,
    record,
    require,
    sample_zero_point,
    stretched,
)
from eqopt.rules.ops.tosa_elementwise import maximum
from eqopt.rules.ops.tosa_reductions import extreme, on_integers

I4, I48 = scalar("i4"), scalar("i48")
_INTS = dense_array("i64")
_PRODUCT_OF = {I8: I32, I16: I48}

_CONVOLUTIONS = {  # input, weight, accumulator, result
    (I8, I8, I32, I32),
    (I8, I4, I32, I32),
    (I16, I8, I48, I48),
    (F16, F16, F16, F16),
    (F16, F16, F32, F16),
    (BF16, BF16, F32, BF16),
    (F32, F32, F32, F32),
}
_AVERAGES = {(I8, I32), (I16, I32), (F16, F16), (F16, F32), (BF16, F32), (F32, F32)}


def _poison_of(kernel: Callable[..., np.ndarray], *values: Value) -> np.ndarray | None:
    """Poison spreads through sums of products as NaN does."""
    if all(value.poison is None for value in values):
        return None
    return np.isnan(kernel(*(np.where(value.mask, np.nan, 0.0) for value in values)))


def _centred(value: Value, zero_point: int, accumulator: Type) -> np.ndarray:
    data = value.data.astype(dtype_of(accumulator))
    return data - zero_point if zero_point else data


def _as_result(data: np.ndarray, type_: Type) -> np.ndarray:
    return wrap(data, type_.width) if type_.is_int else data.astype(dtype_of(type_))


def _product_type(inputs: Types, _: Attrs) -> Type:
    a, b = inputs
    require(a.rank == b.rank == 3 and a.element is b.element)
    agreed(a.dims[2], b.dims[1])
    shape = stretched(a.dims[0], b.dims[0]), a.dims[1], b.dims[2]
    return tensor_of(shape, _PRODUCT_OF.get(a.element, a.element))


def _can_matmul(head: Head) -> bool:
    (a, b), result = head.inputs, head.type
    agreed(a.dims[0], b.dims[0])  # TOSA 1.0 does not stretch the batch
    if not (is_zero_point(head["a_zp"], a) and is_zero_point(head["b_zp"], b)):
        return False
    if a.is_float:
        return result.element is a.element or (result.element is F32 and a.width < 32)
    return a.is_signless and result.is_signless and 1 < a.width <= result.width


def _multiply(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    total = np.zeros(np.broadcast_shapes((len(a), a.shape[1], 1), (len(b), 1, b.shape[2])), a.dtype)
    for k in range(a.shape[2]):
        total += a[:, :, k, None] * b[:, None, k, :]
    return total


def _matmul(head: Head, a: Value, b: Value) -> Value:
    total = _multiply(_centred(a, head["a_zp"], head.type), _centred(b, head["b_zp"], head.type))
    return Value(_as_result(total, head.type), _poison_of(_multiply, a, b))


def _sample_matmul(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (F32, F32, F16, I8, I32), range(3, 4))
    batch, rows, columns = x.dims
    other = rng.randint(1, 4)
    inputs = rng.choice(
        [(x, x.with_shape((batch, columns, other))), (x.with_shape((batch, other, rows)), x)]
    )
    return inputs, {"a_zp": sample_zero_point(rng, x), "b_zp": sample_zero_point(rng, x)}


matmul = record(
    "matmul",
    _matmul,
    _sample_matmul,
    arity=2,
    infer=_product_type,
    accepts=_can_matmul,
    converts=True,
    exact=on_integers,
    work=lambda head: head.inputs[0].nominal_size * nominal(head.inputs[1].dims[2]),
    **absorbing(2, a_zp=like_first, b_zp=like_second),
)


def _positions(image: Sequence[int], kernel: Sequence[int], attrs: Attrs) -> list[int]:
    """How often the window fits along each axis. The last one must end at the edge."""
    pad, strides = attrs["pad"], attrs["stride"]
    dilations = attrs.get("dilation", (1,) * len(image))
    require(
        len(pad) == 2 * len(image) and len(image) == len(kernel) == len(strides) == len(dilations)
    )
    require(min(pad) >= 0 and min(*strides, *dilations) >= 1)
    counts = []
    for axis, (extent, size) in enumerate(zip(image, kernel)):
        if DYNAMIC in (extent, size):
            counts.append(DYNAMIC)
            continue
        travel = extent + pad[2 * axis] + pad[2 * axis + 1] - (size - 1) * dilations[axis] - 1
        require(size and travel >= 0 and travel % strides[axis] == 0, "no whole stride")
        counts.append(travel // strides[axis] + 1)
    return counts


def _taps(
    data: np.ndarray, kernel: Sequence[int], attrs: Attrs, filler: object = 0
) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Each offset in the kernel, and the element that it meets at every position of the window."""
    batch, *image, channels = data.shape
    spans = list(zip(attrs["pad"][::2], image, attrs["pad"][1::2]))
    padded = np.full((batch, *map(sum, spans), channels), filler, data.dtype)
    padded[:, *(slice(low, low + extent) for low, extent, _ in spans)] = data
    counts, dilations = _positions(image, kernel, attrs), attrs.get("dilation", (1,) * len(image))
    for offset in itertools.product(*map(range, kernel)):
        steps = zip(offset, dilations, counts, attrs["stride"])
        yield offset, padded[:, *(slice(k * d, k * d + (n - 1) * s + 1, s) for k, d, n, s in steps)]


def _sample_window(rng: Random, image: Sequence[int], is_pool: bool) -> tuple[list[int], Attrs]:
    kernel, pad, strides, dilations = [], [], [], []
    is_unit = rng.random() < 0.25
    for extent in image:
        size = 1 if is_unit else rng.randint(1, 3)
        dilation = 1 if is_pool else rng.choice((1, 1, 2))
        low, high = (rng.choice((0, rng.randrange(size))) for _ in range(2))
        travel = extent + low + high - (size - 1) * dilation - 1
        if travel < 0:
            size, low, high, travel = 1, 0, 0, extent - 1
        kernel.append(size)
        pad += [low, high]
        strides.append(rng.choice((1, 2)) if travel % 2 == 0 and not is_unit else 1)
        dilations.append(dilation)
    rest = {"kernel": tuple(kernel)} if is_pool else {"dilation": tuple(dilations)}
    return kernel, {"pad": tuple(pad), "stride": tuple(strides), **rest}


def _convolution(name: str, rank: int, depthwise: bool = False) -> Op:
    """Weights are (outputs, *kernel, channels), or if depthwise (*kernel, channels, multiplier)."""

    def infer(inputs: Types, attrs: Attrs) -> Type:
        x, weights, bias = inputs
        require(x.rank == weights.rank == rank and bias.rank == 1)
        if depthwise:
            *kernel, channels, multiplier = weights.dims
            channels = agreed(channels, x.dims[-1])
            outputs = DYNAMIC if DYNAMIC in (channels, multiplier) else channels * multiplier
        else:
            outputs, *kernel, channels = weights.dims
            agreed(channels, x.dims[-1])
        if bias.dims != (1,):
            outputs = agreed(outputs, bias.dims[0])
        return bias.with_shape((x.dims[0], *_positions(x.dims[1:-1], kernel, attrs), outputs))

    def accepts(head: Head) -> bool:
        x, weights, _ = head.inputs
        return (
            (x.element, weights.element, head["acc_type"], head.type.element) in _CONVOLUTIONS
            and is_zero_point(head["input_zp"], x)
            and is_zero_point(head["weight_zp"], weights)
        )

    def compute(head: Head, x: Value, weights: Value, bias: Value) -> Value:
        def convolve(image: np.ndarray, filters: np.ndarray, offsets: np.ndarray) -> np.ndarray:
            kernel = filters.shape[:-2] if depthwise else filters.shape[1:-1]
            outputs = math.prod(filters.shape[-2:]) if depthwise else len(filters)
            counts = _positions(image.shape[1:-1], kernel, head.attrs)
            total = np.zeros((len(image), *counts, outputs), image.dtype)
            for offset, met in _taps(image, kernel, head.attrs):
                if depthwise:
                    total += (met[..., None] * filters[offset]).reshape(total.shape)
                    continue
                for channel, column in enumerate(
                    np.ascontiguousarray(np.moveaxis(filters, 0, -1)[offset])
                ):
                    total += met[..., channel, None] * column
            return total.astype(offsets.dtype) + offsets

        total = convolve(
            _centred(x, head["input_zp"], head["acc_type"]),
            _centred(weights, head["weight_zp"], head["acc_type"]),
            bias.data,
        )
        return Value(_as_result(total, head.type), _poison_of(convolve, x, weights, bias))

    def work(head: Head) -> int:
        weights = head.inputs[1].dims
        per_result = math.prod(map(nominal, weights[:-2] if depthwise else weights[1:]))
        return per_result * head.type.nominal_size

    def sample(rng: Random, type_: Type) -> Draft:
        x = operand(rng, type_, (F32, F32, F16, I8), range(rank, rank + 1))
        kernel, window = _sample_window(rng, x.dims[1:-1], is_pool=False)
        channels, count = 2 if x.dims[-1] == DYNAMIC else x.dims[-1], rng.randint(1, 3)
        weights = (*kernel, channels, count) if depthwise else (count, *kernel, channels)
        outputs = rng.choice((1, *3 * [channels * count if depthwise else count]))
        bias = tensor_of([outputs], I32 if x.is_int else x.element)
        zero_points = {name: sample_zero_point(rng, x) for name in ("input_zp", "weight_zp")}
        attrs = {**window, **zero_points, "acc_type": I32 if x.is_int else F32}
        return (x, x.with_shape(weights), bias), attrs

    return record(
        name,
        compute,
        sample,
        arity=3,
        infer=infer,
        accepts=accepts,
        exact=on_integers,
        work=work,
        attrs={
            **dict.fromkeys(("pad", "stride", "dilation"), _INTS),
            "acc_type": SCALAR_TYPE,
            "local_bound": BOOL.optional(False),
        },
        **absorbing(3, input_zp=like_first, weight_zp=like_second),
    )


conv2d = _convolution("conv2d", 4)
conv3d = _convolution("conv3d", 5)
depthwise_conv2d = _convolution("depthwise_conv2d", 4, depthwise=True)


def _pooled(inputs: Types, attrs: Attrs) -> Type:
    (x,), kernel = inputs, attrs["kernel"]
    require(x.rank == 4)
    counts = _positions(x.dims[1:3], kernel, attrs)
    require(all(amount < kernel[side // 2] for side, amount in enumerate(attrs["pad"])))
    return x.with_shape((x.dims[0], *counts, x.dims[3]))


def _pool_work(head: Head) -> int:
    return int(math.prod(head["kernel"])) * head.type.nominal_bytes


def _max_pool(head: Head, x: Value) -> Value:
    neutral = np.nan if head["nan_mode"] == "IGNORE" else -np.inf
    neutral = limits(head.type)[0] if head.type.is_int else neutral

    def stacked(data: np.ndarray) -> np.ndarray:
        filler = False if data.dtype == bool else neutral
        return np.stack([met for _, met in _taps(data, head["kernel"], head.attrs, filler)])

    if head.type.is_float and head.type.width < 16:
        raise Unsupported(f"{head.op} on {head.type.element}")
    return moved(lambda data: data[0], extreme(maximum, head, moved(stacked, x), 0))


def _sample_max_pool(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (*FLOATS, I8, I16), range(4, 5))
    _, window = _sample_window(rng, x.dims[1:3], is_pool=True)
    return (x,), {**window, "nan_mode": rng.choice(NAN_MODES)}


max_pool2d = record(
    "max_pool2d",
    _max_pool,
    _sample_max_pool,
    arity=1,
    infer=_pooled,
    work=_pool_work,
    attrs={**dict.fromkeys(("kernel", "stride", "pad"), _INTS), "nan_mode": NAN_MODE},
)


def _avg_pool(head: Head, x: Value) -> Value:
    """Padding does not count. Integers are divided by a fixed-point reciprocal."""

    def summed(data: np.ndarray) -> np.ndarray:
        taps = [met for _, met in _taps(data, head["kernel"], head.attrs)]
        return sum(taps, np.zeros_like(taps[0]))

    total = summed(_centred(x, head["input_zp"], head["acc_type"]))
    count = summed(np.ones((1, *x.data.shape[1:3], 1), np.int64))
    if head.type.is_float:
        mean = total / count.astype(total.dtype)
    else:
        bits = np.frexp(count - 1)[1].astype(np.int64)
        scaled = total * ((((1 << 30) + 1) << bits) // count) + (1 << (29 + bits))
        mean = np.clip((scaled >> (30 + bits)) + head["output_zp"], *limits(head.type))
    return Value(_as_result(mean, head.type), _poison_of(summed, x))


def _sample_avg_pool(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (*FLOATS, I8, I16), range(4, 5))
    _, window = _sample_window(rng, x.dims[1:3], is_pool=True)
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
    attrs={**dict.fromkeys(("kernel", "stride", "pad"), _INTS), "acc_type": SCALAR_TYPE},
    **absorbing(1, input_zp=like_first, output_zp=like_result),
)
