"""Roles of the ops that read or write at positions which are data."""

from __future__ import annotations

from dataclasses import dataclass

from eqopt.egraph.terms.roles import Axes, Role


@dataclass(frozen=True)
class Lookup(Role):
    """Each element is one of operand `source`, and the other operands alone say which.

    Where those are constants, a law finds the positions by evaluating the op.
    """

    source: int = 0


@dataclass(frozen=True)
class SegmentSum(Role):
    """Row `i` of the result is the sum of the first operand's rows whose position is `i`.

    The second operand has one position for each row, and each is in `range(count)`.
    """

    count: int


@dataclass(frozen=True)
class ScatterSum(Role):
    """The first operand, with each element of the third added at a place that the second gives.

    An element whose place is out of range is lost. With `replaces` it is written, not added.
    """

    along: tuple[int | None, ...]
    """For each axis of the result, the axis of the elements that runs with it, if one does."""
    indexed: Axes
    """The axis of the result for each number of a position."""
    counted: tuple[int | None, ...]
    """For each axis of the positions, that of the elements; None where the numbers lie."""
    replaces: bool = False
