"""Inputs to time a program on, and how far two programs' results are apart."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import ml_dtypes
import numpy as np

_LOOSEST = 0.05


class Argument(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype


def sample_inputs(arguments: Sequence[Argument]) -> Iterator[list[np.ndarray]]:
    """Signed numbers first. A logarithm needs positive ones, and a Cholesky factor the last."""
    random = np.random.default_rng(0)
    signed = [_draw(random, argument) for argument in arguments]
    yield signed
    positive = [np.asarray(abs(array), array.dtype) for array in signed]
    yield positive
    yield list(map(_definite, positive))


def _is_exact(dtype: np.dtype) -> bool:
    return dtype.kind in "biu" or "int" in dtype.name


def _draw(random: np.random.Generator, argument: Argument) -> np.ndarray:
    shape, dtype = argument
    if _is_exact(dtype):  # small, since they may be positions or trip counts
        return np.asarray(random.integers(2 if dtype.kind == "b" else 8, size=shape), dtype)
    # Scaled as weights are, or a deep model would blow rounding up.
    scale = 1 / math.sqrt(max((1, *shape[-2:]))) if len(shape) > 1 else 1
    numbers = random.standard_normal(shape)
    if dtype.kind == "c":
        numbers = numbers + 1j * random.standard_normal(shape)
    return np.asarray(scale * numbers, dtype)


def _definite(array: np.ndarray) -> np.ndarray:
    if _is_exact(array.dtype) or array.ndim < 2 or array.shape[-1] != array.shape[-2]:
        return array
    size = array.shape[-1]
    return np.asarray((array + array.swapaxes(-1, -2)) / size + np.eye(size), array.dtype)


def finite_share(results: Sequence[np.ndarray]) -> float:
    """That of the result with the least."""
    return min((float(np.isfinite(_wide(r)).mean()) for r in results if r.size), default=1.0)


def agree(expected: np.ndarray, actual: np.ndarray, tolerance: float | None = None) -> bool:
    """Floats may differ by `tolerance` times the largest magnitude: by default, half the digits."""
    if expected.shape != actual.shape or _is_exact(expected.dtype):
        return np.array_equal(expected, actual)
    if tolerance is None:
        tolerance = min(4 * math.sqrt(ml_dtypes.finfo(expected.dtype).eps), _LOOSEST)
    expected, actual = _wide(expected), _wide(actual)
    largest = abs(expected[np.isfinite(expected)]).max(initial=0)
    return np.allclose(actual, expected, rtol=0, atol=tolerance * largest, equal_nan=True)


def _wide(array: np.ndarray) -> np.ndarray:
    return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
