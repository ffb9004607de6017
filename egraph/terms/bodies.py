"""The regions of pure ops, as terms over bound arguments that compare up to renaming."""

from __future__ import annotations

import hashlib
import weakref
from collections.abc import Iterable, Sequence
from typing import Any

from eqopt.egraph.terms.nodes import Head, Node, leaf, postorder, with_args
from eqopt.egraph.terms.ops import LEAF, Block, Op
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import Unsupported

_OUTER = Op("outer")

_BODIES: weakref.WeakValueDictionary[tuple, Body] = weakref.WeakValueDictionary()


class Body:
    """A region that reads nothing but its leaves. Interned: use `close` or `Body.of`.

    `args` are the block's own. `captures` stand for the op's last operands, which are the outer
    values that its regions read. `nodes` are the ops, operands first, each computed once.
    """

    __slots__ = ("__weakref__", "args", "captures", "key", "nodes", "results", "terminator")

    args: tuple[Node, ...]
    captures: tuple[Node, ...]
    nodes: tuple[Node, ...]
    results: tuple[Node, ...]
    terminator: str
    key: str

    @classmethod
    def of(
        cls,
        args: Sequence[Node],
        results: Sequence[Node],
        terminator: str,
        captures: Sequence[Node] = (),
    ) -> Body:
        """The body that computes `results` from `args` and `captures`, which may be any nodes."""
        given = (*args, *captures)
        nodes = [leaf(node.type) for node in given]
        numbers = {node: number for number, node in enumerate(given)}
        steps: dict[tuple[Head, tuple[int, ...]], int] = {}
        for node in postorder(results, known=given):
            if node.op is LEAF:
                raise ValueError(f"the body reads {node}, which is no argument and no capture")
            operands = tuple([numbers[arg] for arg in node.args])
            copy = with_args(node, tuple([nodes[number] for number in operands]))
            numbers[node] = steps.setdefault((copy.head, operands), len(nodes))
            if numbers[node] == len(nodes):
                nodes.append(copy)
        yielded = tuple([numbers[result] for result in results])
        identity = (tuple([n.type for n in given]), len(args), tuple(steps), yielded, terminator)
        body = _BODIES.get(identity)
        if body is None:
            body = _BODIES[identity] = cls()
            body.args = tuple(nodes[: len(args)])
            body.captures = tuple(nodes[len(args) : len(given)])
            body.nodes = tuple(nodes[len(given) :])
            body.results = tuple([nodes[number] for number in yielded])
            body.terminator = terminator
            body.key = hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
        return body

    @property
    def result_types(self) -> tuple[Type, ...]:
        return tuple(result.type for result in self.results)

    def inlined(self, *operands: Node) -> tuple[Node, ...]:
        """The results, with `operands` in the place of the arguments and then the captures."""
        copies = dict(zip((*self.args, *self.captures), operands, strict=True))
        for node in self.nodes:
            copies[node] = with_args(node, tuple([copies[arg] for arg in node.args]))
        return tuple([copies[result] for result in self.results])

    def opened(self, captured: Sequence[Node]) -> Block:
        """The region as MLIR has it, reading the outer values themselves."""
        args = tuple(leaf(arg.type) for arg in self.args)
        return Block(args, self.inlined(*args, *captured), self.terminator)

    def compute(self, *operands: Any) -> tuple[Any, ...]:
        """The values of the results, given those of the arguments and then the captures."""
        values = dict(zip((*self.args, *self.captures), operands, strict=True))
        for node in self.nodes:
            if node.op.compute is None:
                raise Unsupported(f"{node.op} has no meaning")
            values[node] = node.op.compute(node.head, *[values[arg] for arg in node.args])
        return tuple([values[result] for result in self.results])

    def __repr__(self) -> str:
        names = {node: f"%{i}" for i, node in enumerate((*self.args, *self.captures, *self.nodes))}

        def listed(nodes: Iterable[Node]) -> str:
            return ", ".join(names[node] for node in nodes)

        steps = [f"{names[n]} = {n.literal or f'{n.op}({listed(n.args)})'}; " for n in self.nodes]
        return f"{{({listed(self.args)}): {''.join(steps)}yield {listed(self.results)}}}"


class _Outer(Node):
    __slots__ = ("original",)

    original: Node


def outer(node: Node) -> Node:
    """Stands in a block for a value that is computed outside it, until `close` captures that."""
    stand_in = _Outer(Head.of(_OUTER, (), {}, node.type))
    stand_in.original = node
    return stand_in


def close(blocks: Sequence[Block]) -> tuple[list[Body], list[Node]]:
    """The bodies of one op's blocks, and the `outer` values that they capture between them."""
    results = [result for block in blocks for result in block.results]
    places: dict[Node, Node] = {}
    copies: dict[Node, Node] = {}
    for node in postorder(results):
        if isinstance(node, _Outer):
            copies[node] = places.setdefault(node.original, node)
        else:
            copies[node] = (
                Node(node.head, tuple(map(copies.__getitem__, node.args))) if node.args else node
            )
    captures = list(places.values())
    bodies = [
        Body.of(block.args, [copies[node] for node in block.results], block.terminator, captures)
        for block in blocks
    ]
    return bodies, list(places)
