"""What the laws of nests share: which ops they concern, and how a changed nest is written."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from eqopt.dialects import linalg
from eqopt.dialects.linalg.drafts import Access, Draft
from eqopt.dialects.linalg.nests import is_structured
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.roles import Broadcast, Transpose, role_of
from eqopt.rules import Node, OpClass, Program, Unfit

Structured = OpClass("structured", is_structured)

GENERAL = (linalg.generic, linalg.map, linalg.reduce, linalg.elementwise)
VIEWS = (linalg.copy, linalg.transpose, linalg.broadcast)
"""These two kinds may become generics. Back ends have kernels for the other named ops."""

Results = Sequence[Node | None]


def results_of(node: Node) -> list[Node]:
    return [make(RESULT, (node,), index=at) for at in range(len(node.type.parts))] or [node]


def rewritten(program: Program, rewrite: Callable[[Node], Results]) -> Iterator[tuple[Node, Node]]:
    """Proposals from `rewrite(nest)`, which gives a value or None for each result."""
    better: dict[Node, Results] = {}
    for node in program.nodes:
        if is_structured(node.head.op):
            with suppress(Unfit):
                better[node] = rewrite(node)
        source, at = (node.args[0], node.attrs["index"]) if node.op is RESULT else (node, 0)
        if not node.type.parts and better.get(source) and (new := better[source][at]):
            yield node, new


def written(draft: Draft, like: Head) -> Node:
    """The draft as the op `like` if that can say it, or else as a generic."""
    try:
        return draft.closed_like(like)
    except Unfit:
        if like.op not in (*GENERAL, *VIEWS):
            raise
    node = draft.closed()
    if not draft.inputs:
        return node
    with suppress(Unfit):
        source, init = draft.inputs[0].value, draft.outputs[0].value
        if turn := role_of(node.head, Transpose):
            return make(linalg.transpose, (source, init)[: len(node.args)], perm=turn.perm)
        if (spread := role_of(node.head, Broadcast)) and list(spread.axes) == sorted(spread.axes):
            added = tuple(axis for axis in range(init.type.rank) if axis not in spread.axes)
            return make(linalg.broadcast, (source, init), dimensions=added)
    return node


def with_input(draft: Draft, old: Access, *new: Access) -> Draft:
    at = draft.inputs.index(old)
    return replace(draft, inputs=(*draft.inputs[:at], *new, *draft.inputs[at + 1 :]))


def each_input(node: Node, change: Callable[[Draft, Access], Draft]) -> Results:
    """The nest with `change` made to every input where that leaves a valid op."""
    draft, best = Draft.of(node), None
    for access in draft.inputs:
        with suppress(Unfit):
            trial = change(draft, access)
            best, draft = written(trial, node.head), trial
    return results_of(best) if best else ()
