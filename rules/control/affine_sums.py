"""Affine maps compose, and take in their constant operands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from eqopt.dialects import affine, arith
from eqopt.dialects.affine.digits import GIVEN
from eqopt.dialects.affine.maps import AffineMap, Sum
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.types import INDEX
from eqopt.rules import Literal, Node, Program, Unfit, normal_form
from eqopt.rules.control.affine_algebra import Span
from eqopt.rules.control.composition import Composer, Digit


class _Terms(Composer[Node]):
    def __init__(self, simplest: dict[Node, Node]) -> None:
        super().__init__()
        self.simplest = simplest

    def operands(self, node: Node) -> list[Node]:
        return [self.simplest.get(arg, arg) for arg in node.args]

    def constant(self, value: Node) -> int | None:
        return value.literal.scalar if value.literal and value.literal.is_splat else None

    def definition(self, value: Node, name: str) -> tuple[AffineMap, Sequence[Node]] | None:
        return (value.attrs["map"], value.args) if value.op.name == name else None

    def digit(self, value: Node) -> Digit[Node] | None:
        if value.op is not RESULT or (source := value.args[0]).op is not affine.delinearize_index:
            return None
        extents = source.attrs["static_basis"][1 - len(source.type.parts) :]
        return None if GIVEN in extents else Digit(source.args[0], extents, value.attrs["index"])

    def span(self, value: Node) -> Span:
        return Span(*value.attrs.get("counts", ()))


def _simplified(node: Node, terms: _Terms) -> Node:
    map_, operands = node.attrs["map"], terms.operands(node)
    if node.op is affine.apply:
        results = terms.results(map_, operands)
    else:
        results = terms.extremes(map_, operands, node.op.name)
    map_, used = terms.closed(results)
    if len(results) > 1:
        return make(node.op, used, map=map_)
    if not results[0].terms:
        return make(arith.constant, (), INDEX, value=Literal.of(INDEX, results[0].constant))
    if len(used) == 1 and map_.results[0] == Sum.of(map_.variables[0]):
        return used[0]
    return make(affine.apply, used, map=map_)


@normal_form(affine.apply, affine.min, affine.max)
def affine_composition(program: Program) -> Iterator[tuple[Node, Any]]:
    """An affine map of affine maps and constants is an affine map. Minima of minima merge."""
    simplest: dict[Node, Node] = {}
    for node in program.nodes:
        if node.op in (affine.apply, affine.min, affine.max):
            with suppress(Unfit):
                new = _simplified(node, _Terms(simplest))
                if new.head is not node.head or new.args != node.args:
                    simplest[node] = new
                    yield node, new
