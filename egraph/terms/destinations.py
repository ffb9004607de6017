"""An op that is told where to write keeps that place when a law spells it anew.

A role says nothing of such an operand, but bufferisation and tiled code depend on it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import Unfit

Redirector = TypeVar("Redirector", bound=Callable[[Node, Node], Node])

_REDIRECTORS: dict[Op, Callable[[Node, Node], Node]] = {}


def redirects(*ops: Op) -> Callable[[Redirector], Redirector]:
    """Register `redirector(old, new)`, which gives `new` the destination of `old`, one of `ops`."""

    def register(redirector: Redirector) -> Redirector:
        _REDIRECTORS.update(dict.fromkeys(ops, redirector))
        return redirector

    return register


def in_place_of(old: Node, new: Node) -> Node:
    try:
        return _REDIRECTORS[old.op](old, new) if old.op in _REDIRECTORS else new
    except Unfit:
        return new
