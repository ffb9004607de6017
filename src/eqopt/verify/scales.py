"""The records take a scalable dimension to be as long as it reads. This doubles it."""

from __future__ import annotations

from eqopt.dialects import arith, vector
from eqopt.egraph.terms.nodes import Node, leaf, make, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.types import Type, Unfit, results_of, vector_of
from eqopt.egraph.terms.values import Literal
from eqopt.verify.search import Instance

_SCALE = 2


def at_larger_scale(instance: Instance) -> Instance | None:
    """The instance on fixed vectors, for a `vscale` of 2; None if it has nothing scalable."""
    nodes = postorder([instance.before, instance.after])
    if not any(node.type.scalable or node.op is vector.vscale for node in nodes):
        return None
    copies: dict[Node, Node] = {}
    try:
        for node in nodes:
            copies[node] = _scaled(node, [copies[arg] for arg in node.args])
    except Unfit:
        return None
    return Instance(copies[instance.before], copies[instance.after], instance.unions)


def _scaled(node: Node, args: list[Node]) -> Node:
    type_, attrs = _fixed(node.type), dict(node.attrs)
    if node.op is LEAF:
        return leaf(type_, node.static)
    if node.op is vector.vscale:
        return make(arith.constant, value=Literal.of(type_, _SCALE))
    if node.type.scalable and node.literal is not None:
        attrs["value"] = Literal.of(type_, node.literal.scalar)
    if node.type.scalable and node.op is vector.constant_mask:
        attrs["bounds"] = _stretched(attrs["bounds"], node.type)
    return make(node.op, args, type_, **attrs)


def _stretched(sizes: tuple[int, ...], type_: Type) -> tuple[int, ...]:
    return tuple(size * _SCALE if scales else size for size, scales in zip(sizes, type_.scalable))


def _fixed(type_: Type) -> Type:
    if type_.parts:
        return results_of(map(_fixed, type_.parts))
    return vector_of(_stretched(type_.dims, type_), type_.element) if type_.scalable else type_
