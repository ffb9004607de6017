"""Run-time values in numpy, and the literals that constants hold.

Integers of every signedness are held as their bits read in two's complement (so an i1 `true`
is -1): in `int64` up to 64 bits, as Python integers beyond. Floats and complex numbers
have their own dtype.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from eqopt.egraph.terms.types import Type, Unfit

SMALL = 64
"""Literals of at most this many elements are compared by content and folded in the e-graph."""

_NUMPY_FLOATS = {"f16": "float16", "f32": "float32", "f64": "float64"}
_NUMPY_COMPLEX = {"complex<f32>": "complex64", "complex<f64>": "complex128"}
_ML_FLOATS = {"bf16": "bfloat16", "f8E4M3FN": "float8_e4m3fn", "f8E5M2": "float8_e5m2"}

_LITERALS: weakref.WeakValueDictionary[str, Literal] = weakref.WeakValueDictionary()
_SERIALS = itertools.count()


class Undefined(Exception):
    """The program has undefined behaviour on these inputs."""


class Unsupported(Unfit):
    """The evaluator does not know what this means."""


class TooLarge(Unsupported):
    """The value has a meaning, but would not fit in memory."""


@dataclass(frozen=True, slots=True)
class Value:
    """A scalar (rank 0), tensor or vector. `poison` marks lanes; None means none."""

    data: np.ndarray
    poison: np.ndarray | None = None

    @property
    def mask(self) -> np.ndarray:
        """Which lanes are poison, in the shape of the data."""
        return np.broadcast_to(False if self.poison is None else self.poison, self.data.shape)

    def index(self) -> int:
        """A scalar that is used as a size or position, where poison is undefined behaviour."""
        if self.mask.any():
            raise Undefined("poison used as a size or position")
        return int(self.data.reshape(()))


def moved(move: Callable[..., Any], *values: Value) -> Value:
    """Apply a function that only rearranges lanes, to the data and the poison alike."""
    data = np.asarray(move(*(value.data for value in values)), values[0].data.dtype)
    if all(value.poison is None for value in values):
        return Value(data)
    return Value(data, np.asarray(move(*(value.mask for value in values))))


def all_poison(type_: Type, shape: tuple[int, ...]) -> Value:
    return Value(np.zeros(shape, dtype_of(type_)), np.ones(shape, bool))


def dtype_of(type_: Type) -> np.dtype:
    name = type_.element.text
    if type_.is_int and type_.width:
        return np.dtype(np.int64 if type_.width <= 64 else object)
    if name in _NUMPY_FLOATS:
        return np.dtype(_NUMPY_FLOATS[name])
    if name in _NUMPY_COMPLEX:
        return np.dtype(_NUMPY_COMPLEX[name])
    if name in _ML_FLOATS:
        import ml_dtypes

        return np.dtype(getattr(ml_dtypes, _ML_FLOATS[name]))
    raise Unsupported(f"values of type {name}")


def wrap(numbers: Any, width: int) -> np.ndarray:
    """Keep the low `width` bits of integers, in the form described above."""
    data = np.asarray(numbers, object if isinstance(numbers, (int, list, tuple)) else None)
    if width > 64 or data.dtype == object:
        half = 1 << (width - 1)
        exact = (data.astype(object) + half) % (2 * half) - half
        return np.asarray(exact, np.int64 if width <= 64 else object)
    return np.asarray((data.astype(np.int64) << (64 - width)) >> (64 - width))


def unsigned(data: np.ndarray, width: int) -> np.ndarray:
    """Read the bits as unsigned: `uint64` up to 64 bits, Python integers beyond."""
    if width > 64:
        return np.asarray(data % (1 << width), object)
    return np.asarray(data.astype(np.uint64) & np.uint64((1 << width) - 1))


class Literal:
    """The payload of a constant. Splats and small ones are interned by content.

    A large one is a handle on the frontend's attribute, read only if someone asks.
    """

    __slots__ = ("__weakref__", "_data", "_read", "handle", "is_splat", "key", "type")

    def __init__(self, type_: Type, read: Callable[[], np.ndarray | None], handle: Any = None):
        """A literal whose data `read` gives on demand, or None if there is none."""
        self.type = type_
        self.handle = handle
        self.is_splat = False
        self.key = f"#{next(_SERIALS):012} : {type_}"
        self._read: Callable[[], np.ndarray | None] | None = read
        self._data: np.ndarray | None = None

    @classmethod
    def of(cls, type_: Type, numbers: Any) -> Literal:
        """From one number, for a splat, or an array of the type's shape. Integers wrap."""
        if type_.shape is None or -1 in type_.shape:
            raise Unfit(f"{type_} cannot be a constant")
        dtype = dtype_of(type_)
        with np.errstate(all="ignore"):
            data = wrap(numbers, type_.width) if type_.is_int else np.asarray(numbers, dtype)
        if data.ndim and (type_.scalable or data.shape != type_.shape):
            raise Unfit(f"data of shape {data.shape} is no {type_}")
        if 0 in type_.shape:  # without elements, every splat is the same value
            data = np.zeros(type_.shape, dtype)
        if data.ndim and data.size:
            parts = (data.real, data.imag) if type_.is_complex else (data,)
            bits = [part if type_.is_int else part.view(f"u{part.itemsize}") for part in parts]
            if all((part == part.flat[0]).all() for part in bits):
                data = np.asarray(data.flat[0], dtype)
        literal = cls(type_, lambda: data)
        literal.is_splat = data.ndim == 0
        if data.size > SMALL:
            return literal
        literal.key = f"{data.tolist() if type_.is_int else data.tobytes().hex()} : {type_}"
        return _LITERALS.setdefault(literal.key, literal)

    @property
    def is_small(self) -> bool:
        """Whether the data is at hand: a splat, or at most `SMALL` elements."""
        return self.key[0] != "#"

    @property
    def data(self) -> np.ndarray | None:
        """Rank 0 for a splat; None if elided. This reads a weight."""
        if self._read is not None:
            self._data, self._read = self._read(), None
        return self._data

    @property
    def array(self) -> np.ndarray:
        """The data in the type's shape (a splat takes no memory); `Unfit` if elided."""
        if self.data is None:
            raise Unsupported("a constant without data")
        return np.broadcast_to(self.data, self.type.dims)

    @property
    def scalar(self) -> Any:
        """The number that a splat repeats, signed if an integer; `Unfit` for other literals."""
        if not self.is_splat or self.data is None:
            raise Unfit("not a splat")
        if self.type.is_complex:
            return complex(self.data)
        return int(self.data) if self.type.is_int else float(self.data)

    @property
    def unsigned(self) -> int:
        return int(self.scalar % (1 << self.type.width))

    def __repr__(self) -> str:
        if self.is_splat:
            return f"{self.scalar} : {self.type}"
        return f"{self.array.tolist() if self.is_small else '...'} : {self.type}"
