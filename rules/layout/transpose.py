"""Transposes of transposes, and those that move nothing. `through.py` moves them past other ops."""

from __future__ import annotations

from eqopt.egraph.terms.nodes import Head
from eqopt.rules import Law, Node, Var, computed, equal, rule
from eqopt.rules.layout.conversions import converted
from eqopt.rules.layout.layouts import Transpose, reshaped
from eqopt.rules.layout.view_laws import view
from eqopt.rules.layout.views import View, composed

Inner = Transpose.other("inner_transpose")


@computed
def moves_nothing(*chain: Node) -> bool:
    """Whether the chain keeps each element in its place."""
    whole = _view(*chain)
    return not whole.reorders and whole.source == whole.shape


def _view(first: Node, *others: Node) -> View:
    return composed(view(first), _view(*others)) if others else view(first)


@computed
def in_one_step(inner: Node, outer: Node, like: Head) -> Node | None:
    x = inner.args[0]
    result = converted(x, _view(inner, outer), like)
    return result if result is x or result.args[0] is x else None


@computed
def as_reshape(node: Node) -> Node | None:
    return None if view(node).reorders else reshaped(node.args[0], node.type.dims, node.head)


@rule
def transpose_identity(x: Var, node: Var) -> Law:
    """The identity permutation moves nothing."""
    return equal(Transpose(x)[x.type].named(node), x, moves_nothing(node))


@rule
def transpose_of_transpose(x: Var, inner: Var, outer: Var) -> Law:
    """Permutations compose."""
    chain = Transpose(Inner(x).named(inner)).named(outer)
    return equal(chain, in_one_step(inner, outer, Transpose))


@rule
def transpose_there_and_back(x: Var, inner: Var, outer: Var) -> Law:
    """A transpose can be undone."""
    chain = Transpose(Inner(x).named(inner))[x.type].named(outer)
    return equal(chain, x, moves_nothing(inner, outer))


@rule
def transpose_of_unit_axes(x: Var, node: Var) -> Law:
    """Moving only axes of extent 1 leaves the elements in their order."""
    return equal(Transpose(x).named(node), as_reshape(node), node.type.dynamic_dims <= 1)
