"""The part of a function around some values, as a function of its own.

Ops outside the window stay where they are, as ops with effects do: their results are leaves,
and what they use is a root.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from eqopt.egraph.terms.nodes import Node, leaf
from eqopt.egraph.terms.ops import LEAF, RESULT
from eqopt.frontend.mlir.lift import Function

# Patterns look a short way through any value. Normal forms look further, where nothing is shared.
_LEVELS_UP, _LEVELS_DOWN, _LEVELS_UNSHARED = 1, 2, 5
_MOST_USERS = 8  # of a value whose users join the window


def window(function: Function, values: Collection[Any]) -> Function:
    users: dict[Node, list[Node]] = defaultdict(list)
    for node in function.definitions:
        for arg in node.args:
            users[arg].append(node)

    inside = edge = {node for node, value in function.values.items() if value in values}
    for level in range(_LEVELS_UNSHARED):
        most = _MOST_USERS if level < _LEVELS_UP else 1
        edge = {user for node in edge if len(users[node]) <= most for user in users[node]}
        inside = inside | edge
    edge = inside
    for level in range(_LEVELS_UNSHARED):
        edge = {a for node in edge for a in node.args if level < _LEVELS_DOWN or len(users[a]) == 1}
        inside = inside | edge

    # No leaf can stand for these: rules read constants, and the others have no value of their own.
    pending = list(inside)
    while pending:
        node = pending.pop()
        tied = [a for a in node.args if a.literal or a.type.parts or a not in function.values]
        tied += [user for user in users[node] if node.type.parts and user.op is RESULT]
        pending += [other for other in tied if other not in inside]
        inside.update(tied)
    return _cut(function, inside, users)


def _cut(function: Function, inside: set[Node], users: dict[Node, list[Node]]) -> Function:
    part = Function(function.name, op=function.op, pinned=function.pinned)
    copies: dict[Node, Node] = {}

    def copy_of(node: Node) -> Node:
        if node not in copies:
            copies[node] = node if node.op is LEAF else leaf(node.type, node.static)
            part.values[copies[node]] = function.values[node]
        return copies[node]

    for node, scope in function.definitions.items():
        if node in inside:
            copy = copies[node] = Node(node.head, tuple(map(copy_of, node.args)))
            part.definitions[copy] = scope
            if node in function.ops:
                part.ops[copy], part.values[copy] = function.ops[node], function.values[node]
                part.roots += [copy for user in users[node] if user not in inside]
    part.roots += [copy_of(root) for root in function.roots if root in inside]
    return part
