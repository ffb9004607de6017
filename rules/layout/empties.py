"""Tensors without elements."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.operators import algebra_of
from eqopt.egraph.terms.roles import role_of, spell
from eqopt.rules import Literal, Node, Program, Unfit, normal_form
from eqopt.rules.layout.layouts import dims, playing

_SHRINKING = (roles.Slice, roles.Pad, roles.Reduce, roles.Contraction, roles.Broadcast)


def _is_empty(x: Node) -> bool:
    return x.type.is_tensor and x.type.is_static and not x.type.size


def _without_reading(node: Node) -> Node:
    head, shape = node.head, dims(node.type)
    if _is_empty(node):
        number = 0
    elif not _is_empty(node.args[0]):
        raise Unfit("there are elements to read")
    elif role_of(head, roles.Pad):
        filler = spell(roles.Reshape(()), head, node.args[1])
        return spell(roles.Broadcast((), shape), head, filler)
    elif reduce := role_of(head, roles.Reduce):
        is_sum = reduce.operator == "addf"  # which starts from 0.0, not from its unit -0.0
        number = 0 if is_sum else algebra_of(reduce.operator).element("unit", node.type)
    elif (product := role_of(head, roles.Contraction)) and not product.accumulates:
        number = 0
    else:
        raise Unfit("it has other operands")
    return spell(roles.Constant(Literal.of(node.type, number)), head)


@normal_form(playing("emptying", *_SHRINKING))
def no_elements(program: Program) -> Iterator[tuple[Node, Node]]:
    """A result without elements is a constant. So is a sum of none, and a pad of none is filler."""
    for node in program.nodes:
        if node.args and (_is_empty(node) or _is_empty(node.args[0])) and node.type.is_static:
            with suppress(Unfit):
                yield node, _without_reading(node)
