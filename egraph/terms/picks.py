"""The role of a gather, whatever way its dialect has to say which positions it takes."""

from __future__ import annotations

from dataclasses import dataclass

from eqopt.egraph.terms.axis_roles import InStep
from eqopt.egraph.terms.roles import Axes, Role


@dataclass(frozen=True)
class Pick(Role):
    """A gather: each element is one of operand `source`, and all extents are known.

    `axes` has, for each axis of the source, the axis of the result that runs with it, or None
    where the other operands choose the position. They choose anew only along the result's axes
    `points`. An axis of the result that is in neither has extent 1.
    """

    source: int
    axes: InStep
    points: Axes


@dataclass(frozen=True)
class Repick(Role):
    """The gather `like`, on its own operands but for another source.

    `follows` has, for each axis of the new source, the axis of the old one whose position it
    takes, or None if it is taken whole. The result has the points of `like` at the ascending
    `points`, and the whole axes, in their order, elsewhere.
    """

    follows: InStep
    points: Axes
