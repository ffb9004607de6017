"""Roles of the ops that read or write at positions which are data."""

from __future__ import annotations

from dataclasses import dataclass

from eqopt.egraph.terms.roles import Role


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
