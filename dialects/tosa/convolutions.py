"""TOSA's matrix product and convolutions, and the sliding windows that pools share.

Sums run in a fixed order, whatever the layout in memory, so that moving a transpose changes no
bit of what the evaluator gives.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np

from eqopt.dialects.tosa.common import (
    Draft,
    Types,
    absorbing,
    agreed,
    is_zero_point,
    like_first,
    like_second,
    operand,
    record,
    require,
    sample_zero_point,
    stretched,
)
from eqopt.dialects.tosa.reductions import on_integers
from eqopt.egraph.terms.attributes import BOOL, SCALAR_TYPE, dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.types import (
    BF16,
    DYNAMIC,
    F16,
    F32,
    I8,
    I16,
    I32,
    Type,
    Unfit,
    nominal,
    scalar,
    tensor_of,
)
from eqopt.egraph.terms.values import Value, dtype_of, wrap

I4, I48 = scalar("i4"), scalar("i48")
_INTS = dense_array("i64")
_ACCUMULATION = {"acc_type": SCALAR_TYPE, "local_bound": BOOL.optional(False)}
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


def poison_of(kernel: Callable[..., np.ndarray], *values: Value) -> np.ndarray | None:
    """Poison spreads through sums of products as NaN does."""
    if all(value.poison is None for value in values):
        return None
    return np.isnan(kernel(*(np.where(value.mask, np.nan, 0.0) for value in values)))


def centred(value: Value, zero_point: int, accumulator: Type) -> np.ndarray:
    data = value.data.astype(dtype_of(accumulator))
    return data - zero_point if zero_point else data


def as_result(data: np.ndarray, type_: Type) -> np.ndarray:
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
    total = _multiply(centred(a, head["a_zp"], head.type), centred(b, head["b_zp"], head.type))
    return Value(as_result(total, head.type), poison_of(_multiply, a, b))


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


def positions(image: Sequence[int], kernel: Sequence[int], attrs: Attrs) -> list[int]:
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


def taps(
    data: np.ndarray, kernel: Sequence[int], attrs: Attrs, filler: object = 0
) -> Iterator[tuple[tuple[int, ...], np.ndarray]]:
    """Each offset in the kernel, and the element that it meets at every position of the window."""
    batch, *image, channels = data.shape
    spans = list(zip(attrs["pad"][::2], image, attrs["pad"][1::2]))
    padded = np.full((batch, *map(sum, spans), channels), filler, data.dtype)
    padded[:, *(slice(low, low + extent) for low, extent, _ in spans)] = data
    counts, dilations = positions(image, kernel, attrs), attrs.get("dilation", (1,) * len(image))
    for offset in itertools.product(*map(range, kernel)):
        steps = zip(offset, dilations, counts, attrs["stride"])
        yield offset, padded[:, *(slice(k * d, k * d + (n - 1) * s + 1, s) for k, d, n, s in steps)]


def sample_window(rng: Random, image: Sequence[int], is_pool: bool) -> tuple[list[int], Attrs]:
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


def _can_convolve(head: Head) -> bool:
    x, weights, _ = head.inputs
    return (
        (x.element, weights.element, head["acc_type"], head.type.element) in _CONVOLUTIONS
        and is_zero_point(head["input_zp"], x)
        and is_zero_point(head["weight_zp"], weights)
    )


def _convolved(
    convolve: Callable[..., np.ndarray], head: Head, x: Value, weights: Value, bias: Value
) -> Value:
    total = convolve(
        centred(x, head["input_zp"], head["acc_type"]),
        centred(weights, head["weight_zp"], head["acc_type"]),
        bias.data,
    )
    return Value(as_result(total, head.type), poison_of(convolve, x, weights, bias))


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
        return bias.with_shape((x.dims[0], *positions(x.dims[1:-1], kernel, attrs), outputs))

    def compute(head: Head, x: Value, weights: Value, bias: Value) -> Value:
        def convolve(image: np.ndarray, filters: np.ndarray, offsets: np.ndarray) -> np.ndarray:
            kernel = filters.shape[:-2] if depthwise else filters.shape[1:-1]
            outputs = math.prod(filters.shape[-2:]) if depthwise else len(filters)
            counts = positions(image.shape[1:-1], kernel, head.attrs)
            total = np.zeros((len(image), *counts, outputs), image.dtype)
            for offset, met in taps(image, kernel, head.attrs):
                if depthwise:
                    total += (met[..., None] * filters[offset]).reshape(total.shape)
                    continue
                for channel, column in enumerate(
                    np.ascontiguousarray(np.moveaxis(filters, 0, -1)[offset])
                ):
                    total += met[..., channel, None] * column
            return total.astype(offsets.dtype) + offsets

        return _convolved(convolve, head, x, weights, bias)

    def work(head: Head) -> int:
        weights = head.inputs[1].dims
        per_result = math.prod(map(nominal, weights[:-2] if depthwise else weights[1:]))
        return per_result * head.type.nominal_size

    def sample(rng: Random, type_: Type) -> Draft:
        x = operand(rng, type_, (F32, F32, F16, I8), range(rank, rank + 1))
        kernel, window = sample_window(rng, x.dims[1:-1], is_pool=False)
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
        accepts=_can_convolve,
        exact=on_integers,
        work=work,
        attrs={**dict.fromkeys(("pad", "stride", "dilation"), _INTS), **_ACCUMULATION},
        **absorbing(3, input_zp=like_first, weight_zp=like_second),
    )


conv2d = _convolution("conv2d", 4)
conv3d = _convolution("conv3d", 5)
depthwise_conv2d = _convolution("depthwise_conv2d", 4, depthwise=True)


def _spread(inputs: Types, attrs: Attrs) -> Type:
    (x, weights, bias), pad, strides = inputs, attrs["out_pad"], attrs["stride"]
    require(x.rank == weights.rank == 4 and bias.rank == 1)
    require(len(pad) == 4 and len(strides) == 2 and min(strides) >= 1)
    outputs, *kernel, channels = weights.dims
    agreed(channels, x.dims[3])
    require(DYNAMIC not in kernel and all(n > -kernel[side // 2] for side, n in enumerate(pad)))
    image = []
    for extent, size, stride, low, high in zip(x.dims[1:], kernel, strides, pad[::2], pad[1::2]):
        image.append(DYNAMIC if extent == DYNAMIC else (extent - 1) * stride + low + high + size)
        require(extent == DYNAMIC or min(extent, image[-1]) > 0)
    outputs = outputs if bias.dims == (1,) else agreed(outputs, bias.dims[0])
    return bias.with_shape((x.dims[0], *image, outputs))


def _transpose_conv(head: Head, x: Value, weights: Value, bias: Value) -> Value:
    """Each pixel adds a copy of the kernel. A negative `out_pad` crops."""
    down, across = head["stride"]
    top, bottom, left, right = head["out_pad"]

    def convolve(image: np.ndarray, filters: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        outputs, *kernel, channels = filters.shape
        rows, columns = (image.shape[1] - 1) * down + 1, (image.shape[2] - 1) * across + 1
        shape = len(image), rows + kernel[0] - 1, columns + kernel[1] - 1, outputs
        total = np.zeros(shape, image.dtype)
        for i, j, c in itertools.product(*map(range, (*kernel, channels))):
            reached = total[:, i : i + rows : down, j : j + columns : across]
            reached += image[..., c, None] * filters[:, i, j, c]
        total = np.pad(total, np.maximum([(0, 0), (top, bottom), (left, right), (0, 0)], 0))
        total = total[
            :, max(-top, 0) : min(bottom, 0) or None, max(-left, 0) : min(right, 0) or None
        ]
        return total.astype(offsets.dtype) + offsets

    return _convolved(convolve, head, x, weights, bias)


def _sample_transpose_conv(rng: Random, type_: Type) -> Draft:
    assert conv2d.sample is not None
    signature = conv2d.sample(rng, type_)
    if signature is None:
        raise Unfit("no convolution")
    inputs, attrs, _ = signature
    kept = {name: value for name, value in attrs.items() if name not in ("pad", "dilation")}
    return inputs, {**kept, "out_pad": attrs["pad"]}


transpose_conv2d = record(
    "transpose_conv2d",
    _transpose_conv,
    _sample_transpose_conv,
    arity=3,
    infer=_spread,
    accepts=_can_convolve,
    exact=on_integers,
    work=lambda head: (
        head.inputs[0].nominal_size * math.prod(map(nominal, head.inputs[1].dims[:3]))
    ),
    attrs={**dict.fromkeys(("out_pad", "stride"), _INTS), **_ACCUMULATION},
    **absorbing(3, input_zp=like_first, weight_zp=like_second),
)
