"""MLIR's types, as plain interned objects: two types are the same if they are one object."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field

DYNAMIC = -1
"""A `?` in a shape."""

# Cost takes `?` for more than any real extent, so that forgetting a size never looks like a gain.
_NOMINAL_EXTENT = 2**40
_NOMINAL_RANK = 8

_INTERNED: dict[str, Type] = {}

USUAL_INDEX = 64
stated_index_width: ContextVar[int | None] = ContextVar("index_width", default=None)
"""What the data layout around the ops at hand says of `index`. See `index_width.py`."""


@dataclass(eq=False, repr=False, slots=True)
class Type:
    """Make one with `scalar`, `tensor_of`, `vector_of` or `results_of`."""

    text: str
    kind: str  # int, index, float, complex, tensor, vector, results, or other
    bits: int = 0  # of an element whose width is fixed
    shape: tuple[int, ...] | None = ()  # None if unranked
    encoding: str | None = None
    scalable: tuple[bool, ...] = ()  # empty unless some dimension is scalable
    parts: tuple[Type, ...] = ()  # of an op with several results
    element: Type = field(init=False)  # the type itself unless it is shaped

    def __repr__(self) -> str:
        return self.text

    @property
    def width(self) -> int:
        """Bits of the element; 0 if it is no number."""
        if self.bits or self.element.kind != "index":
            return self.bits
        return stated_index_width.get() or USUAL_INDEX

    @property
    def is_tensor(self) -> bool:
        return self.kind == "tensor"

    @property
    def is_vector(self) -> bool:
        return self.kind == "vector"

    @property
    def is_shaped(self) -> bool:
        return self.element is not self

    @property
    def is_int(self) -> bool:
        """Whether the elements are integers of any signedness, or `index`."""
        return self.element.kind in ("int", "index")

    @property
    def is_index(self) -> bool:
        return self.element.kind == "index"

    @property
    def is_signless(self) -> bool:
        return self.is_int and self.element.text[0] == "i"

    @property
    def is_unsigned(self) -> bool:
        return self.is_int and self.element.text[0] == "u"

    @property
    def is_float(self) -> bool:
        return self.element.kind == "float"

    @property
    def is_complex(self) -> bool:
        """Whether the elements are pairs of floats."""
        return self.element.kind == "complex"

    @property
    def real(self) -> Type:
        """The type of the real parts; the type itself unless it is complex."""
        if not self.is_complex:
            return self
        return self.with_element(scalar(self.element.text[len("complex<") : -1]))

    @property
    def is_ranked(self) -> bool:
        return self.shape is not None

    @property
    def dims(self) -> tuple[int, ...]:
        """The shape. Asking an unranked type raises `Unfit`, which keeps a rule from firing."""
        if self.shape is None:
            raise Unfit(f"{self} has no rank")
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def is_static(self) -> bool:
        """Whether the number of elements is known: no `?`, no `*`, nothing scalable."""
        return self.shape is not None and DYNAMIC not in self.shape and not self.scalable

    @property
    def is_plain(self) -> bool:
        """Whether the shape tells the whole layout, so that axes may be moved.

        An encoding or a per-axis quantised element may refer to axes, and a scalable
        dimension is longer than it reads.
        """
        per_axis = self.element.kind == "other" and "{" in self.element.text
        return self.is_ranked and self.encoding is None and not self.scalable and not per_axis

    @property
    def size(self) -> int:
        """The number of elements; `Unfit` unless static."""
        if not self.is_static:
            raise Unfit(f"{self} has no static size")
        return math.prod(self.dims)

    @property
    def nominal_size(self) -> int:
        """The number of elements that cost assumes."""
        if self.parts:
            return sum(part.nominal_size for part in self.parts)
        if self.shape is None:
            return _NOMINAL_EXTENT**_NOMINAL_RANK
        return math.prod(nominal(extent) for extent in self.shape)

    @property
    def nominal_bytes(self) -> int:
        if self.parts:
            return sum(part.nominal_bytes for part in self.parts)
        return self.nominal_size * max(1, (self.width + 7) // 8)

    @property
    def dynamic_dims(self) -> int:
        if self.parts:
            return sum(part.dynamic_dims for part in self.parts)
        return _NOMINAL_RANK + 1 if self.shape is None else self.shape.count(DYNAMIC)

    def with_shape(self, shape: Iterable[int] | None) -> Type:
        """The same kind of container with another shape. `Unfit` if scalable or a scalar."""
        if self.is_tensor:
            return tensor_of(shape, self.element, self.encoding)
        if self.is_vector and shape is not None and not self.scalable:
            return vector_of(shape, self.element)
        raise Unfit(f"{self} cannot take another shape")

    def with_element(self, element: Type) -> Type:
        if self.is_tensor:
            return tensor_of(self.shape, element, self.encoding)
        return vector_of(self.dims, element, self.scalable) if self.is_vector else element


class Unfit(Exception):
    """The thing asked for does not exist. Inside a rule it means: do not fire."""


def nominal(extent: int) -> int:
    """The extent that cost assumes."""
    return _NOMINAL_EXTENT if extent == DYNAMIC else extent


def scalar(text: str) -> Type:
    """A type by its spelling. Anything but a number is opaque."""
    if known := _INTERNED.get(text):
        return known
    if text == "index":
        return _intern(Type(text, "index"))
    if number := re.fullmatch(r"[su]?i(\d+)", text):
        return _intern(Type(text, "int", int(number[1])))
    if number := re.fullmatch(r"[bt]?f(\d+)(E\w+)?", text):
        return _intern(Type(text, "float", int(number[1])))
    if number := re.fullmatch(r"complex<[bt]?f(\d+)(E\w+)?>", text):
        return _intern(Type(text, "complex", 2 * int(number[1])))
    return _intern(Type(text, "other"))


def complex_of(part: Type) -> Type:
    """The type whose real parts are of this one, a float or a container of floats."""
    if not part.is_float:
        raise Unfit(f"{part} is no part of a complex number")
    return part.with_element(scalar(f"complex<{part.element}>"))


def tensor_of(shape: Iterable[int] | None, element: Type, encoding: str | None = None) -> Type:
    dims = None if shape is None else tuple(map(int, shape))
    if dims is None and encoding is not None:
        raise Unfit("an unranked tensor has no encoding")
    if dims and not DYNAMIC <= min(dims) <= max(dims) < 2**63:
        raise Unfit(f"{dims} is no shape")
    spelled = "*x" if dims is None else "".join("?x" if d == DYNAMIC else f"{d}x" for d in dims)
    text = f"tensor<{spelled}{element}{'' if encoding is None else ', ' + encoding}>"
    return _INTERNED.get(text) or _intern(
        Type(text, "tensor", element.bits, dims, encoding), element
    )


def vector_of(shape: Iterable[int], element: Type, scalable: Iterable[bool] = ()) -> Type:
    dims, flags = tuple(map(int, shape)), tuple(scalable)
    if dims and min(dims) < 1:
        raise Unfit(f"{dims} is no vector shape")
    flags = flags if any(flags) else ()
    spelled = "".join(f"[{d}]x" if flags and flags[i] else f"{d}x" for i, d in enumerate(dims))
    text = f"vector<{spelled}{element}>"
    return _INTERNED.get(text) or _intern(
        Type(text, "vector", element.bits, dims, scalable=flags), element
    )


def results_of(parts: Iterable[Type]) -> Type:
    """The type of an op with several results, which `result` takes apart."""
    parts = tuple(parts)
    text = f"results({', '.join(part.text for part in parts)})"
    return _INTERNED.get(text) or _intern(Type(text, "results", parts=parts))


def compatible(a: Type, b: Type) -> bool:
    """Whether one run-time shape could fit both."""
    if a.shape is None or b.shape is None:
        return True
    return len(a.shape) == len(b.shape) and all(
        x == y or DYNAMIC in (x, y) for x, y in zip(a.shape, b.shape)
    )


def erases(tight: Type, loose: Type) -> bool:
    """Whether every shape that fits `tight` fits `loose`, so that a cast asserts nothing."""
    if loose.shape is None or tight.shape is None:
        return loose.shape is None
    return len(tight.shape) == len(loose.shape) and all(
        y in (x, DYNAMIC) for x, y in zip(tight.shape, loose.shape)
    )


def _intern(new: Type, element: Type | None = None) -> Type:
    new.element = element or new
    return _INTERNED.setdefault(new.text, new)


I1, I8, I16, I32, I64 = (scalar(f"i{width}") for width in (1, 8, 16, 32, 64))
F16, BF16, F32, F64 = map(scalar, ("f16", "bf16", "f32", "f64"))
INDEX = scalar("index")
