"""What the scalar normal forms share: reading operators off a program, and spelling them again.

A *tree* is an op with the ops below it that nothing else uses: only those go away when it is
rewritten.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.roles import Constant, spell
from eqopt.egraph.terms.uses import stretches, use_of
from eqopt.rules import Literal, Program


def operator_of(head: Head) -> str | None:
    """None where the algebra may not hold: under a rounding mode, or if a `?` may stretch."""
    return _operator_of(head) if head.inputs else None


@lru_cache(maxsize=2**14)
def _operator_of(head: Head) -> str | None:
    use = use_of(head)
    if use is None or use["rounding"] is not None:
        return None
    is_static = all(type_.is_static for type_ in (head.type, *head.inputs))
    return use.operator if is_static or not stretches(head.op) else None


def constant_for(like: Head, value: Any) -> Node:
    """A literal, or a number for every lane of `like`, in the dialect of `like`."""
    if not isinstance(value, Literal):
        type_ = like.type
        value = Literal.of(
            type_.with_shape([1] * type_.rank) if stretches(like.op) else type_, value
        )
    return spell(Constant(value), like)


def inner_nodes(
    program: Program, same_tree: Callable[[Node, Node], bool], among: Iterable[Node] | None = None
) -> set[Node]:
    """The nodes of trees other than their roots. `among` holds all the ops of such trees."""
    uses = program.uses
    return {
        arg
        for node in (program.nodes if among is None else among)
        for arg in node.args
        if uses[arg] == 1 and same_tree(node, arg)
    }


def leaves(root: Node, inner: set[Node]) -> list[Node]:
    found, stack = [], list(reversed(root.args[:2]))
    while stack:
        node = stack.pop()
        if node in inner:
            stack += reversed(node.args[:2])
        else:
            found.append(node)
    return found
