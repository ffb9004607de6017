"""What a run holds besides plain values, and the ways in which it ends early."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eqopt.egraph.terms.values import Undefined, Value


class Exhausted(Exception):
    """The run needs more steps or memory than it may have."""


class Aborted(Exception):
    """An assertion failed. Unlike undefined behaviour, that must be kept."""


@dataclass(frozen=True)
class Token:
    """A value of a type that has no meaning here. It can only be passed on."""

    origin: str


@dataclass(frozen=True)
class Packed(Token):
    """A tuple that the program has made."""

    parts: tuple[Value | Token, ...]


@dataclass
class Allocation:
    data: np.ndarray
    poison: np.ndarray
    is_freed: bool = False


@dataclass(frozen=True)
class Buffer:
    """A memref, as numpy views of its allocation."""

    data: np.ndarray
    poison: np.ndarray
    allocation: Allocation

    @classmethod
    def holding(cls, value: Value) -> Buffer:
        data, poison = value.data.copy(), value.mask.copy()
        return cls(data, poison, Allocation(data.reshape(-1), poison.reshape(-1)))

    def view(self, move: Callable[[np.ndarray], np.ndarray]) -> Buffer:
        return replace(self, data=move(self.data), poison=move(self.poison))

    def read(self, where: Any = ...) -> Value:
        self._require_alive()
        poison = np.array(self.poison[where])
        return Value(np.array(self.data[where], self.data.dtype), poison if poison.any() else None)

    def write(self, value: Value, where: Any = ...) -> None:
        self._require_alive()
        self.data[where], self.poison[where] = value.data[()], value.mask

    def _require_alive(self) -> None:
        if self.allocation.is_freed:
            raise Undefined("a memref is used after it is freed")


Held = Value | Buffer | Token


def unpacked(items: Iterable[Held]) -> Iterator[Held]:
    for item in items:
        yield from unpacked(item.parts) if isinstance(item, Packed) else [item]


def observed(held: Held) -> Value | Token:
    """What an onlooker sees of it now."""
    if isinstance(held, Buffer):
        return Token("freed memory") if held.allocation.is_freed else held.read()
    return held


@dataclass(frozen=True)
class Event:
    """A call that leaves the program, or an op of an unregistered dialect."""

    name: str
    operands: list[Value | Token]
    is_call: bool
