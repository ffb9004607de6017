"""What a `?` is known to be a multiple of, as when it is a batch merged with a known axis."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress

from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.roles import Reshape, role_of
from eqopt.egraph.terms.types import DYNAMIC, Unfit
from eqopt.rules.layout.along import mapped_axes


def known_multiples(nodes: Iterable[Node]) -> dict[Node, int]:
    """For the values with one `?`, where that is more than 1. Operands come first."""
    multiples: dict[Node, int] = {}
    for node in nodes:
        shape = node.head.type.shape
        if shape and node.args and shape.count(DYNAMIC) == 1:
            with suppress(Unfit):
                if (factor := _factor(node, multiples)) > 1:
                    multiples[node] = factor
    return multiples


def _factor(node: Node, multiples: dict[Node, int]) -> int:
    x = node.args[0]
    if role_of(node.head, Reshape) and x.type.dims.count(DYNAMIC) == 1:
        total = abs(math.prod(x.type.dims)) * multiples.get(x, 1)
        return total and total // math.gcd(total, math.prod(node.type.dims))
    if multiples.keys().isdisjoint(node.args):
        return 1
    # An operand whose extent is a multiple of something is not the one that stretches.
    in_step = mapped_axes(node.head)[node.type.dims.index(DYNAMIC)] or ()
    return math.lcm(
        *(multiples.get(x, 1) for x, axis in zip(node.args, in_step) if axis is not None)
    )
