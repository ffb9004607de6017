"""Reshapes and transposes past each other, as in attention heads, windows and shuffles."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce

from eqopt.rules import Law, Node, Var, computed, equal
from eqopt.rules.layout.conversions import (
    Route,
    followed,
    transposing_between,
    transposing_first,
    transposing_last,
)
from eqopt.rules.layout.layouts import Reshape, Transpose
from eqopt.rules.layout.view_laws import ViewLaw, view
from eqopt.rules.layout.views import View, composed

Inner = Transpose.other("inner_transpose")


def _respelled(route: Callable[[View], Route], *chain: Node) -> Node:
    whole = reduce(composed, map(view, chain))
    return followed(chain[0].args[0], whole, route(whole), [node.head for node in chain])


@computed
def reshaped_first(*chain: Node) -> Node:
    return _respelled(transposing_last, *chain)


@computed
def transposed_first(*chain: Node) -> Node:
    return _respelled(transposing_first, *chain)


@computed
def transposed_once(*chain: Node) -> Node:
    return _respelled(transposing_between, *chain)


@ViewLaw
def reshape_of_transpose(x: Var, inner: Var, outer: Var) -> Law:
    """The reshape can come first if it only splits axes or merges those that were neighbours."""
    return equal(Reshape(Transpose(x).named(inner)).named(outer), reshaped_first(inner, outer))


@ViewLaw
def transpose_of_reshape(x: Var, inner: Var, outer: Var) -> Law:
    """The transpose can come first if it keeps the parts of each split axis together."""
    return equal(Transpose(Reshape(x).named(inner)).named(outer), transposed_first(inner, outer))


@ViewLaw
def transposes_around_reshape(x: Var, inner: Var, middle: Var, outer: Var) -> Law:
    """With each axis split wherever either shape splits it, the two permutations compose."""
    chain = Transpose(Reshape(Inner(x).named(inner)).named(middle)).named(outer)
    return equal(chain, transposed_once(inner, middle, outer))
