"""The types that a declaration may give an attribute, and random values of them."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import numpy as np

from eqopt.egraph.terms.attributes import BOOL, TEXT, UNIT, Attr, dense_array, integer
from eqopt.egraph.terms.types import Type, scalar
from eqopt.egraph.terms.values import dtype_of

_NAMES = "i32 and its like, f32, f64, bool, unit, string, array<i64>, [i64] or any"


class AttributeType(NamedTuple):
    codec: Attr
    holds: Callable[[Any], bool]
    draw: Callable[[Random], Any]
    as_argument: Callable[[Any], Any] = lambda value: value
    """What a meaning gets for a value."""


def attribute_type(spelling: str) -> AttributeType:
    """A trailing `?` makes it optional, and None where it is absent."""
    if spelling.endswith("?"):
        codec, holds, draw, as_argument = attribute_type(spelling[:-1])
        return AttributeType(
            codec.optional(),
            lambda value: value is None or holds(value),
            lambda rng: rng.choice((None, draw(rng))),
            lambda value: None if value is None else as_argument(value),
        )
    if spelling in ("bool", "i1", "unit"):
        codec = UNIT if spelling == "unit" else BOOL
        return AttributeType(codec, _is_a(bool, np.bool_), lambda rng: rng.random() < 0.5)
    if spelling == "string":
        return AttributeType(_STRING, _is_a(str), lambda rng: rng.choice("ab"))
    if spelling == "any":
        return AttributeType(TEXT, _is_a(str), lambda rng: "unit")
    if listed := re.fullmatch(r"array<(i\d+)>|\[([su]?i\d+)]", spelling):
        element = listed[1] or listed[2]
        return _list(dense_array(element) if listed[1] else _boxed(element), scalar(element))
    type_ = scalar(spelling)
    if type_.is_int:
        return AttributeType(integer(spelling), _fits(type_), _draw_integer)
    if spelling in ("f16", "f32", "f64"):
        return _float(type_)
    raise ValueError(f"'{spelling}' is no type for an attribute; use {_NAMES}")


_STRING = Attr(json.loads, lambda text: json.dumps(text, ensure_ascii=False))


def _is_a(*kinds: type) -> Callable[[Any], bool]:
    return lambda value: isinstance(value, kinds)


def _fits(type_: Type) -> Callable[[Any], bool]:
    least = 0 if type_.is_unsigned else -1 << type_.width - 1
    return lambda n: isinstance(n, (int, np.integer)) and 0 <= int(n) - least < 1 << type_.width


def _draw_integer(rng: Random) -> int:
    return rng.choice((0, 0, 1, 1, 2, 2, 3, 4, 7, -1, -2))


def _boxed(element: str) -> Attr:
    """`[1, 2]` as (1, 2)."""
    return Attr(
        lambda text: tuple(int(item.partition(":")[0]) for item in text[1:-1].split(",") if item),
        lambda numbers: f"[{', '.join(f'{number} : {element}' for number in numbers)}]",
    )


def _list(codec: Attr, element: Type) -> AttributeType:
    def draw(rng: Random) -> tuple[int, ...]:
        rank = rng.randint(0, 3)
        return tuple(rng.sample(range(rank), rng.choice((rank, rng.randint(0, rank)))))

    return AttributeType(
        codec, lambda items: isinstance(items, tuple) and all(map(_fits(element), items)), draw
    )


def _float(type_: Type) -> AttributeType:
    dtype = dtype_of(type_)
    bits = f"u{dtype.itemsize}"

    def read(text: str) -> float:
        number = text.partition(" ")[0]
        is_bits = number.startswith("0x")
        return float(np.array(int(number, 16), bits).view(dtype) if is_bits else number)

    def holds(value: Any) -> bool:
        """Heads compare attributes with `==`, to which -0.0 is 0.0 and a NaN is nothing."""
        is_number = isinstance(value, (int, float, np.number)) and not math.isnan(value)
        return is_number and (value != 0 or math.copysign(1, value) > 0)

    return AttributeType(
        Attr(read, lambda value: f"0x{int(np.array(value, dtype).view(bits)):X} : {type_}"),
        holds,
        lambda rng: rng.choice((0.0, 1.0, -1.0, 0.5, 2.0, 3.0, 0.1)),
        dtype.type,
    )
