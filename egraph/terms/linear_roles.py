"""Roles of linear ops that are more than one contraction or reduction."""

from __future__ import annotations

from dataclasses import dataclass

from eqopt.egraph.terms.roles import Axes, Contraction, Role


@dataclass(frozen=True)
class BlockSum(Role):
    """Each element is the sum of a block of these sizes, and the blocks tile the first operand.

    With `averages` it is their mean. With `starts`, the second operand is added to each.
    """

    sizes: Axes
    averages: bool = False
    starts: bool = False


@dataclass(frozen=True)
class Biased(Role):
    """A contraction, plus a third operand that runs along the last axis or has one element."""

    product: Contraction
