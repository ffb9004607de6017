"""A pure `scf.if` and `arith.select`, each in the other's place where that is cheaper."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from eqopt.dialects import arith, scf
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.ops import LEAF, OPAQUE, RESULT
from eqopt.egraph.terms.types import I1
from eqopt.rules import Node, Program, Unfit, normal_form

_LEAST_SAVING = 1024
"""Below this much work, a select is quicker than a branch that may be mispredicted."""


@normal_form(scf.if_)
def if_as_value(program: Program) -> Iterator[tuple[Node, Any]]:
    """A pure `scf.if` is the branch that a constant takes, or a select of values that both have."""
    for node in program.nodes:
        source = node.args[0] if node.op is RESULT else node
        if source.op is not scf.if_ or node.type.parts:
            continue
        condition, *captured = source.args
        index = 0 if node is source else node.attrs["index"]
        bodies = scf.branches(source.head)
        if condition.literal and condition.literal.is_splat:
            yield node, bodies[not condition.literal.scalar].inlined(*captured)[index]
        elif not any(body.results[index].args for body in bodies):
            with suppress(Unfit):
                sides = [body.inlined(*captured)[index] for body in bodies]
                yield node, make(arith.select, [condition, *sides], node.type)


def _is_never_poison(condition: Node) -> bool:
    """Whether it compares only constants, sizes and the counters of loops."""
    sides = condition.args if condition.op is arith.cmpi else [condition]
    return all(n.literal or "counts" in n.attrs or _is_size(n) for n in sides)


def _is_size(node: Node) -> bool:
    return node.op.name == "tensor.dim" and all(arg.literal for arg in node.args[1:])


def _only_for(root: Node, program: Program) -> list[Node]:
    """The ops that nothing but the one user of `root` needs."""
    found, seen, pending = [], Counter[Node](), [root]
    while pending:
        seen[node := pending.pop()] += 1
        is_term = node.args and node.op not in (LEAF, OPAQUE, RESULT) and not node.static
        if is_term and seen[node] == program.uses[node]:
            found.append(node)
            pending += node.args
    return found


@normal_form(arith.select)
def select_as_if(program: Program) -> Iterator[tuple[Node, Any]]:
    """A select of dear tensors need compute only one, if its condition cannot be poison."""
    claimed: set[Node] = set()
    for node in reversed(program.nodes):
        if node.op is not arith.select or node in claimed or node.args[0].type is not I1:
            continue
        condition, *sides = node.args
        if not (node.type.is_tensor and _is_never_poison(condition)):
            continue
        own = dict.fromkeys(inner for side in sides for inner in _only_for(side, program))
        claimed.update(own)
        if sum(inner.op.work(inner.head) for inner in own) < _LEAST_SAVING:
            continue
        read = [*sides, *(arg for inner in own for arg in inner.args)]
        captured = list(dict.fromkeys(value for value in read if value not in own))
        then, otherwise = (Body.of((), [side], scf.YIELD, captured) for side in sides)
        with suppress(Unfit):
            yield (
                node,
                make(scf.if_, [condition, *captured], node.type, then=then, otherwise=otherwise),
            )
