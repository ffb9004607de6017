"""Roles that say how an op treats single axes, so that it can be asked for part of its result.

The roles in `roles.py` imply these. Only ops that they do not describe need to play them.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from eqopt.egraph.terms.roles import Axes, Role

InStep = tuple[int | None, ...]
"""For each operand, its axis that runs with one of the result's; None if it has no such axis."""


@dataclass(frozen=True)
class Mapped(Role):
    """Along some axes of the result, the op does the same at every position, and to that alone.

    `axes` has an entry for each axis of the result, which is None if that does not hold of it.
    """

    axes: tuple[InStep | None, ...]


@dataclass(frozen=True)
class Resized(Role):
    """The op `like`, on operands with other extents along its `Mapped` axes.

    A dialect spells this only for ops whose attributes mention those extents.
    """

    shape: Axes


class Window(NamedTuple):
    """Position `i` reads `extent` places of the first operand's `axis`, from `i * stride - low`."""

    axis: int
    extent: int
    stride: int
    low: int
    high: int


@dataclass(frozen=True)
class Sliding(Role):
    """A convolution or a pool, with a window or None for each axis of the result.

    It is spelled as the op `like` with these margins.
    """

    windows: tuple[Window | None, ...]


@dataclass(frozen=True)
class SliceAt(Role):
    """A slice whose starts are the further operands, one for each axis."""

    shape: Axes


@dataclass(frozen=True)
class Tile(Role):
    """So many copies of the whole along each axis."""

    multiples: Axes


@dataclass(frozen=True)
class Update(Role):
    """The second operand, with the first one written into it from `start` on."""

    start: Axes
