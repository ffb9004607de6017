"""How many bits an `index` has: 64, unless a data layout says otherwise."""

from __future__ import annotations

from eqopt.egraph.terms.ops import Op

NARROWEST_INDEX = 32


def is_of_any_width(op: Op) -> bool:
    """Whether a rewrite of the op must be right at 32 bits too, since no layout gives a width."""
    return "any_width" in op.traits
