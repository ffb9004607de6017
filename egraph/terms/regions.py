"""An op's regions as functions of their own, for rules to run in."""

from __future__ import annotations

from eqopt.egraph.terms.bodies import Body, close, outer
from eqopt.egraph.terms.nodes import Head, Node, leaf, postorder
from eqopt.egraph.terms.ops import LEAF, Block
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.units import Scope, Unit

Capture = Head | int
"""A small constant; or the position of the first operand that is the same value."""


def bodies_of(head: Head) -> list[Body]:
    """The regions that an op spells out."""
    if "implied_region" in head.op.traits:
        return []
    return [body for name in head.op.regions if (body := head.attrs.get(name))]


def captures_of(node: Node, bodies: list[Body]) -> tuple[Capture, ...]:
    """All that the bodies can know of the values that they capture."""
    start = len(node.args) - len(bodies[0].captures)
    return tuple(
        arg.head if arg.literal and arg.literal.is_small else node.args.index(arg, start) - start
        for arg in node.args[start:]
    )


class Regions:
    """The bodies of one op, opened. Ops that have the same bodies and captures share this."""

    def __init__(self, bodies: list[Body], captures: tuple[Capture, ...]) -> None:
        self.bodies = bodies
        self._captured = [leaf(node.type) for node in bodies[0].captures]
        self._blocks, self.revisions = [], []
        for body in bodies:
            given = [self._captured[c] if isinstance(c, int) else Node(c) for c in captures]
            own = {node: leaf(node.type) if node.op is LEAF else node for node in given}
            block, scope = body.opened([own[node] for node in given]), Scope()
            ops = [node for node in postorder(block.results) if node.op is not LEAF]
            unit = Unit("a region", dict.fromkeys(ops, scope), list(block.results))
            self._blocks.append((block, {new: old for old, new in own.items() if new is not old}))
            self.revisions.append(Revision(unit))
        self._closed: tuple[list[Body], list[int]] | None = None

    def rebuilt(self, node: Node) -> Node | None:
        """`node` with the bodies as they are now; None if that changes nothing."""
        bodies, kept = self._closed = self._closed or self._close()
        if bodies == self.bodies:
            return None
        head, start = node.head, len(node.args) - len(self._captured)
        args = (*node.args[:start], *(node.args[start + position] for position in kept))
        names = [name for name in head.op.regions if head.attrs.get(name)]
        attrs = {**head.attrs, **dict(zip(names, bodies))}
        inputs, statics = tuple(a.type for a in args), tuple(a.static for a in args)
        changed = Head.of(head.op, inputs, attrs, head.type, statics, head.tags)
        return Node(changed, args) if changed.is_valid else None

    def _close(self) -> tuple[list[Body], list[int]]:
        blocks = []
        for (block, captured), revision in zip(self._blocks, self.revisions):
            copies = {inner: outer(node) for inner, node in captured.items()}
            for node in revision.nodes():
                if node.op is not LEAF:
                    copies[node] = Node(node.head, tuple([copies.get(a, a) for a in node.args]))
            results = [revision.current(result) for result in block.results]
            blocks.append(
                Block(block.args, tuple(copies.get(r, r) for r in results), block.terminator)
            )
        bodies, kept = close(blocks)
        return bodies, [self._captured.index(node) for node in kept]
