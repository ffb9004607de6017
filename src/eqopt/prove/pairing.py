"""Two functions as terms over the same leaves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.attributes import attributes_of
from eqopt.frontend.mlir.lift import Function


@dataclass(frozen=True)
class Pair:
    """B refines A if each of its roots refines the one in the same place."""

    a: list[Node]
    b: list[Node]
    names: dict[Node, str]
    """Those of the leaves."""


def paired(a: Function, b: Function) -> Pair | None:
    """None unless each is one block, and the two have the same effects in the same order."""
    outlines = _outline(a), _outline(b)
    if outlines[0] is None or outlines[0] != outlines[1]:
        return None
    ours, theirs = ([node for node in f.values if node.op is LEAF] for f in (a, b))
    if [node.type for node in ours] != [node.type for node in theirs]:
        return None
    state = ir.AsmState(a.op, use_local_scope=True)
    names = {node: a.values[node].get_name(state) for node in ours}
    return Pair(copied(a.roots), copied(b.roots, dict(zip(theirs, ours))), names)


def copied(roots: Sequence[Node], leaves: Mapping[Node, Node] | None = None) -> list[Node]:
    """The engine edits nodes in place."""
    copies = dict(leaves or {})
    for node in postorder(roots, known=list(copies)):
        args = tuple(copies[arg] for arg in node.args)
        copies[node] = node if node.op is LEAF else Node(node.head, args)
    return [copies[root] for root in roots]


def _outline(function: Function) -> list[Any] | None:
    if len(function.op.regions[0].blocks) != 1 or any(len(op.regions) for op in function.pinned):
        return None
    return [(op.name, attributes_of(op), [v.type for v in op.operands]) for op in function.pinned]
