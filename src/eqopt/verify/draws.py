"""Random types and constants, biased towards those on which guards hold and rules break."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from eqopt.egraph.terms.type_text import parse_type as parse_type
from eqopt.egraph.terms.types import (
    BF16,
    DYNAMIC,
    F16,
    F32,
    F64,
    I1,
    I8,
    I16,
    I32,
    I64,
    INDEX,
    Type,
    scalar,
    tensor_of,
    vector_of,
)
from eqopt.egraph.terms.values import SMALL, Literal, dtype_of

_ELEMENTS = (
    I1,
    I1,
    I8,
    I8,
    I8,
    I16,
    I32,
    I32,
    I32,
    I64,
    INDEX,
    INDEX,
    F16,
    BF16,
    F32,
    F32,
    F32,
    F64,
)
_QUANTISED = "!quant.uniform<i8:f32, 5.000000e-01:3>"
_RARE_ELEMENTS = tuple(
    map(scalar, ("i2", "i4", "i48", "i128", "ui8", "ui32", "f8E4M3FN", "f8E5M2", _QUANTISED))
)
_EXTENTS = (1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 4, 6)
_CONTAINERS = {
    "tosa": ("tensor",),
    "stablehlo": ("tensor",),
    "linalg": ("tensor",),
    "tensor": ("tensor",) * 5 + ("scalar",),
    "vector": ("vector",) * 5 + ("scalar",),
    "index": ("scalar",),
    "affine": ("scalar",),
}
_FLOATS = (0.0, -0.0, 1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 3.0, 4.0, 0.25, 1.5, 0.1, 6.0, -7.0, 255.0)


def random_type(rng: Random, dialect: str = "") -> Type:
    """A small type, in a container that the dialect's ops are likely to take."""
    element = rng.choice(_RARE_ELEMENTS if rng.random() < 0.07 else _ELEMENTS)
    container = rng.choice(_CONTAINERS.get(dialect, ("scalar", "scalar", "vector", "tensor")))
    if not element.width:
        container = "tensor"
    if container == "scalar":
        return element
    shape = [rng.choice(_EXTENTS) for _ in range(rng.choice((0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4)))]
    # Where extents are equal, a rule that mixes up axes still passes the type check.
    if rng.random() < 0.3:
        shape = [rng.choice((2, 2, 2, 2, 2, 1)) for _ in range(rng.choice((2, 3, 3, 3, 4)))]
    while math.prod(shape) > 96:
        shape.pop()
    oddity = rng.random()
    if container == "vector":
        return vector_of(shape, element, [oddity < 0.12 and rng.random() < 0.6 for _ in shape])
    if oddity < 0.03:
        return tensor_of(None, element)
    if oddity < 0.3:
        odd = 0 if oddity < 0.06 else DYNAMIC
        shape = [odd if rng.random() < 0.5 else extent for extent in shape]
    return tensor_of(shape, element, '"layout"' if oddity > 0.98 else None)


def reworded(rng: Random, type_: Type) -> Type:
    """A tensor type that knows more or less of the shape than this one."""
    if not type_.is_tensor or not type_.shape:
        return type_
    if type_.encoding is None and rng.random() < 0.1:
        return type_.with_shape(None)
    shape, axis = list(type_.dims), rng.randrange(type_.rank)
    shape[axis] = rng.randint(1, 3) if shape[axis] == DYNAMIC else DYNAMIC
    return type_.with_shape(shape)


def _integer(rng: Random, type_: Type, nearby: Sequence[Any] = ()) -> int:
    """`nearby` holds numbers that the instance mentions already."""
    width, kind = type_.width, rng.random()
    related = [number for number in nearby if isinstance(number, int)]
    if related and kind < 0.25:
        n = rng.choice(related)
        return rng.choice((n, n, n, n + 1, n - 1, -n, ~n, 2 * n, width - n, 1 << n % width))
    if kind < (0.8 if type_.is_index else 0.55):
        return rng.choice((0, 0, 0, 1, 1, 1, -1, -1, 2, 2, 3, 4, -2, 5, 8))
    power = 1 << rng.choice((rng.randrange(width), width - 1, width - 1, width // 2, 7, 8))
    if kind < 0.9:
        return rng.choice((power, power, power - 1, power - 1, -power, power + 1))
    return rng.choice((width - 1, width, width // 2, rng.randrange(width), rng.getrandbits(width)))


def _float(rng: Random, type_: Type, nearby: Sequence[Any] = ()) -> float:
    kind = rng.random()
    related = [number for number in nearby if isinstance(number, float)]
    if related and kind < 0.15:
        n = rng.choice(related)
        return rng.choice((n, n, -n, 1 / n if n else n))
    if kind < 0.7:
        return rng.choice(_FLOATS)
    if kind < 0.85:
        return rng.choice((math.inf, -math.inf, math.nan))
    import ml_dtypes

    info = ml_dtypes.finfo(dtype_of(type_))
    extremes = (info.max, info.smallest_normal, info.smallest_subnormal, 2.0 ** (info.maxexp - 1))
    return rng.choice((1, -1)) * float(rng.choice((*extremes, rng.random() * 8)))


def random_literal(rng: Random, type_: Type, nearby: Sequence[Any] = ()) -> Literal:
    """Raises `Unfit` if no constant has the type."""
    dtype_of(type_)
    draw = _integer if type_.is_int else _float
    if not type_.is_static or type_.size < 2 or rng.random() < (0.6 if type_.size < 256 else 0.1):
        return Literal.of(type_, draw(rng, type_, nearby))
    size, kind = type_.size, rng.random()
    numbers: list[Any]
    if kind < 0.2 or (size > SMALL and kind < 0.7):
        start = rng.choice((0, 0, 1, -(size // 2)))
        numbers = list(range(start, start + size))
    elif kind < 0.35:
        box = tuple(slice(rng.randint(0, extent)) for extent in type_.dims)
        mask = np.zeros(type_.dims, int)
        mask[box] = 1
        numbers = mask.ravel().tolist()
    else:
        palette = [draw(rng, type_, nearby) for _ in range(rng.choice((2, 3, 8)))]
        numbers = Random(rng.random()).choices(palette, k=size)
    return Literal.of(
        type_, np.array(numbers, object if type_.is_int else float).reshape(type_.dims)
    )
