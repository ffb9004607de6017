"""Pools, resizes and convolutions: those that change nothing, and their padding."""

from __future__ import annotations

import math
from typing import Any

from eqopt.dialects import tosa
from eqopt.dialects.tosa.common import limits, number_in, require
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import Law, Literal, Node, OpClass, Var, computed, const, equal, improve, rule

Convolution = OpClass("convolution", tosa.conv2d, tosa.conv3d, tosa.depthwise_conv2d)
Pool = OpClass("pool", tosa.max_pool2d, tosa.avg_pool2d)
MaxPool = OpClass("max_pool", tosa.max_pool2d)
Adaptive = OpClass("adaptive", tosa.max_pool2d_adaptive, tosa.avg_pool2d_adaptive)
Resize = OpClass("resize", tosa.resize)

_MOST_PADDING = 8192  # at TOSA's level 8K


@computed
def sums_floats(pool: Head) -> bool:
    """Such a sum starts from 0.0, so it turns a lone -0.0 into 0.0."""
    return pool.type.is_float and pool.op is tosa.avg_pool2d


@computed
def sees_one_element(pool: Head) -> bool:
    """Whether each window holds just the element at its own position, and padding."""
    attrs, image, pooled = pool.attrs, pool.inputs[0].dims[1:3], pool.type.dims[1:3]
    return attrs.get("input_zp") == attrs.get("output_zp") and all(
        extent == count == 1 or size == stride == 1
        for extent, count, size, stride in zip(image, pooled, attrs["kernel"], attrs["stride"])
    )


@computed
def widened(pad: tuple[int, ...], low: tuple[int, ...], high: tuple[int, ...]) -> tuple[int, ...]:
    """A window's own padding, with that of the image added."""
    require(not (low[0] or high[0] or low[-1] or high[-1]), "batch or channels are padded")
    added = [amount for pair in zip(low[1:-1], high[1:-1]) for amount in pair]
    total = tuple(own + amount for own, amount in zip(pad, added))
    require(max(total) <= _MOST_PADDING)
    return total


@computed
def never_wins(filler: Literal, max_pool: Head) -> bool:
    """Where NaN is ignored, even -inf wins against it."""
    if filler.type.is_int:
        return bool(number_in(filler) == limits(filler.type)[0])
    if max_pool["nan_mode"] == "IGNORE":
        return math.isnan(filler.scalar)
    return bool(filler.scalar == -math.inf)


@computed
def keeps_positions(resize: Head, x: Node) -> bool:
    rows, per_row, columns, per_column = resize["scale"]
    is_still = not any((*resize["offset"], *resize["border"]))
    return rows == per_row and columns == per_column and is_still and x.type is resize.type


@computed
def fixed(adaptive: Head, x: Node) -> Any:
    pool = tosa.max_pool2d if adaptive.op is tosa.max_pool2d_adaptive else tosa.avg_pool2d
    return pool(x, **adaptive.attrs)


@rule
def tosa_pool_constant_window(x: Var) -> Law:
    """The window of this adaptive pool is known."""
    return equal(Adaptive(x), fixed(Adaptive, x))


@rule
def tosa_pool_one_element(x: Var) -> Law:
    """The maximum or the mean of one element is that element."""
    return improve(Pool(x), x, sees_one_element(Pool), ~sums_floats(Pool))


@rule(pack="fast-math")
def tosa_average_one_float(x: Var) -> Law:
    """True but for the sign of a zero."""
    return improve(Pool(x), x, sees_one_element(Pool), sums_floats(Pool))


@rule
def tosa_resize_to_same_size(x: Var) -> Law:
    """Each result lies on its own pixel. A bilinear one still adds 0 times a neighbour's NaN."""
    return improve(
        Resize(x), x, keeps_positions(Resize, x), Resize.attrs["mode"] == "NEAREST_NEIGHBOR"
    )


@rule(pack="fast-math")
def tosa_interpolate_to_same_size(x: Var) -> Law:
    """True for finite floats, but for the sign of a zero."""
    return improve(Resize(x), x, keeps_positions(Resize, x), Resize.attrs["mode"] == "BILINEAR")


@rule
def tosa_pad_into_convolution(
    x: Var, c: Var, low: Var, high: Var, weights: Var, bias: Var, pad: Var
) -> Law:
    """A convolution pads with its input's zero point by itself."""
    return improve(
        Convolution(tosa.pad(x, const(c), low=low, high=high), weights, bias, pad=pad),
        Convolution(x, weights, bias, pad=widened(pad, low, high)),
        c.scalar == Convolution.attrs["input_zp"],
    )


@rule
def tosa_pad_into_max_pool(x: Var, c: Var, low: Var, high: Var, pad: Var) -> Law:
    """Padding that never wins may as well be skipped. An average would count it."""
    return improve(
        MaxPool(tosa.pad(x, const(c), low=low, high=high), pad=pad),
        MaxPool(x, pad=widened(pad, low, high)),
        never_wins(c, MaxPool),
    )
