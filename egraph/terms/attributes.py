"""How a record's attributes are spelled in MLIR.

The frontend hands over an attribute's printed form. One that does not read and write back
to the same text comes from another MLIR version, and its op is left alone.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from eqopt.egraph.terms.types import scalar

REQUIRED: Any = object()


@dataclass(frozen=True)
class Attr:
    """One attribute. Its values must be hashable, with a stable `repr`."""

    read: Callable[[str], Any]
    write: Callable[[Any], str]
    default: Any = REQUIRED  # what an absent attribute means; never written
    mlir_name: str | None = None  # if it differs from the name that rules use

    def optional(self, default: Any = None) -> Attr:
        return replace(self, default=default)

    def called(self, mlir_name: str) -> Attr:
        return replace(self, mlir_name=mlir_name)


def integer(type_: str) -> Attr:
    """`3 : i32` as 3."""
    return Attr(lambda text: int(text.split(":")[0]), lambda number: f"{number} : {type_}")


def dense_array(type_: str) -> Attr:
    """`array<i64: 1, 2>` as (1, 2)."""
    return Attr(
        lambda text: tuple(int(n) for n in text[:-1].partition(":")[2].split(",") if n),
        lambda ns: f"array<{type_}{': ' if ns else ''}{', '.join(str(int(n)) for n in ns)}>",
    )


def enum(template: str) -> Attr:
    """With `#tosa.nan_mode<{}>`, `#tosa.nan_mode<IGNORE>` as "IGNORE"."""
    before, after = template.split("{}")
    return Attr(
        lambda text: text.removeprefix(before).removesuffix(after),
        lambda name: f"{before}{name}{after}",
    )


def numbered(type_: str, *names: str) -> Attr:
    """An enum that is stored as an integer, by its name."""
    number = integer(type_)
    return Attr(lambda text: names[number.read(text)], lambda name: number.write(names.index(name)))


def _tuples(item: Any) -> Any:
    return tuple(map(_tuples, item)) if isinstance(item, list) else item


NESTED_INTS = Attr(lambda text: _tuples(json.loads(text)), json.dumps)
"""`[[0, 1], [2]]` as ((0, 1), (2,))."""

BOOL = Attr(lambda text: text == "true", lambda flag: "true" if flag else "false")
UNIT = Attr(lambda _: True, lambda _: "unit", default=False)
SCALAR_TYPE = Attr(scalar, str)
TEXT = Attr(str, str)

LITERAL = Attr(lambda text: text, str)
"""A typed number or elements attribute, as a `Literal`. The frontend converts it."""
