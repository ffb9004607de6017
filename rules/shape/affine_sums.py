"""Affine maps compose, and take in their constant operands."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from eqopt.dialects import affine, arith
from eqopt.dialects.affine.maps import AffineMap, Sum
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.types import INDEX
from eqopt.rules import Literal, Node, Program, Unfit, normal_form

_MOST_TERMS = 24
"""A larger map is not copied into its users: nested divisions would double it at each step."""


class _Operands:
    """Names each value once. It is a symbol only if every map took it as one."""

    def __init__(self) -> None:
        self._names: dict[Node, str] = {}
        self._symbols: dict[Node, bool] = {}

    def results(self, map_: AffineMap, args: Sequence[Node], composes: bool) -> list[Sum]:
        values = {name: self._value(x, name, composes) for name, x in zip(map_.variables, args)}
        return [result.substituted(values) for result in map_.results]

    def _value(self, node: Node, name: str, composes: bool) -> Sum:
        if node.literal and node.literal.is_splat:
            return Sum(node.literal.scalar)
        if composes and node.op is affine.apply:
            inner = node.attrs["map"]
            if inner.is_pure and len(inner.atoms) <= _MOST_TERMS:
                return self.results(inner, node.args, composes=False)[0]
        self._symbols[node] = self._symbols.get(node, True) and name.startswith("s")
        return Sum.of(self._names.setdefault(node, f"v{len(self._names)}"))

    def closed(self, results: Sequence[Sum]) -> tuple[AffineMap, list[Node]]:
        """A map with these results, and the operands that they use."""
        atoms = {atom for result in results for atom in result.atoms()}
        used = [node for node, name in self._names.items() if name in atoms]
        dims = [node for node in used if not self._symbols[node]]
        symbols = [node for node in used if self._symbols[node]]
        names = AffineMap(len(dims), len(symbols), ()).variables
        renamed = {self._names[node]: Sum.of(name) for node, name in zip(dims + symbols, names)}
        sums = tuple(result.substituted(renamed) for result in results)
        return AffineMap(len(dims), len(symbols), sums), dims + symbols


def _candidates(node: Node, results: Sequence[Sum]) -> list[Sum]:
    """The results of a minimum or maximum: each once, and of the constants only the winner."""
    constants = [result.constant for result in results if not result.terms]
    winner = Sum((min if node.op is affine.min else max)(constants, default=0))
    return [result for result in dict.fromkeys(results) if result.terms or result == winner]


def _simplified(node: Node, args: Sequence[Node]) -> Node:
    operands, old = _Operands(), node.attrs["map"]
    results = _candidates(node, operands.results(old, args, composes=old.is_pure))
    map_, used = operands.closed(results)
    if len(results) > 1:
        return make(node.op, used, map=map_)
    if not results[0].terms:
        return make(arith.constant, (), INDEX, value=Literal.of(INDEX, results[0].constant))
    if len(used) == 1 and map_.results[0] == Sum.of(map_.variables[0]):
        return used[0]
    return make(affine.apply, used, map=map_)


@normal_form(affine.apply, affine.min, affine.max)
def affine_composition(program: Program) -> Iterator[tuple[Node, Any]]:
    """An affine map of affine maps and constants is an affine map."""
    simplest: dict[Node, Node] = {}
    for node in program.nodes:
        if affine_composition.concerns(node.op):
            with suppress(Unfit):
                new = _simplified(node, [simplest.get(arg, arg) for arg in node.args])
                if new.head is not node.head or new.args != node.args:
                    simplest[node] = new
                    yield node, new
