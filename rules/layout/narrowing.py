"""Computing only what is used: slices and gathers moved up, as far as all users want a part.

These are improvements: an element that is left out may have had undefined behaviour.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import Mapped, SliceAt
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.picks import Pick
from eqopt.egraph.terms.roles import Axes, role_of
from eqopt.rules import Node, Program, Unfit, normal_form
from eqopt.rules.layout.along import shape_of
from eqopt.rules.layout.boxes import Box, cut, hull, volume, whole, within
from eqopt.rules.layout.layouts import playing
from eqopt.rules.layout.steps import Step, step

_MOST_BOXES = 4  # of one value, each of which is computed by ops of its own

_PARTS = roles.Slice, Pick, SliceAt

Proposals = Iterator[tuple[Node, Node]]


class _Narrowing:
    """One pass from the results up, which finds what is wanted; and one down, which builds it."""

    def __init__(self, program: Program, passes: Callable[[Head], bool]) -> None:
        self.program, self.passes = program, passes
        self.wanted: dict[Node, dict[Box, Head]] = defaultdict(dict)
        """The boxes that users want of a value, each with the op that first asked."""
        self.partial_uses: Counter[Node] = Counter()
        self.steps: dict[Node, list[tuple[Step, Head]]] = {}
        self.made: dict[Node, list[tuple[Box, Node]]] = defaultdict(list)

    def proposals(self) -> Proposals:
        for node in reversed(self.program.nodes):
            if node in self.partial_uses or _is_part(node.head):
                with suppress(Unfit):
                    self._plan(node)
        for node, steps in reversed(self.steps.items()):
            for (made, reads, build), like in steps:
                with suppress(Unfit):
                    part = build(*(self._part(node.args[i], box, like) for i, box in reads.items()))
                    self.made[node].append((made, part))
                    if not any(made) and any(node.args[i] in self.made for i in reads):
                        yield node, part

    def _plan(self, node: Node) -> None:
        shape, wanted, steps = shape_of(node.type), self.wanted[node], []
        if node.static or not self.passes(node.head):
            return
        if self.partial_uses[node] == self.program.uses[node]:
            like = next(iter(wanted.values()), node.head)
            possible = [step(node, box).made for box in wanted]
            steps = [(step(node, box), like) for box in _few(possible, shape)]
        if self.partial_uses[node] < self.program.uses[node] or not all(
            any(found.made) for found, _ in steps
        ):
            if not _is_part(node.head):
                return
            steps = [(step(node, whole(len(shape))), node.head)]
        self.steps[node] = steps
        for index, arg in enumerate(node.args):
            asked = {found.reads[index]: like for found, like in steps if index in found.reads}
            if all(map(any, asked)):
                self.partial_uses[arg] += 1
                self.wanted[arg].update(asked)

    def _part(self, x: Node, box: Box, like: Head) -> Node:
        for made, part in self.made.get(x, ()) if any(box) else ():
            with suppress(Unfit):
                return cut(part, within(box, made), like)
        return cut(x, box, like)


@lru_cache(maxsize=4096)
def _is_part(head: Head) -> bool:
    return any(role_of(head, kind) for kind in _PARTS)


def _few(boxes: list[Box], shape: Axes) -> list[Box]:
    """Boxes that cover these: joined where that adds no work, and all joined if they are many."""
    kept: list[Box] = []
    for box in boxes:
        for other in list(kept):
            both = hull((box, other), shape)
            if volume(both, shape) <= volume(box, shape) + volume(other, shape):
                kept.remove(other)
                box = both
        kept.append(box)
        if len(kept) > _MOST_BOXES:
            return [hull(boxes, shape)]
    return kept


def _is_light(head: Head) -> bool:
    """Whether the op's work is in step with the size of its operands."""
    if role_of(head, roles.Contraction):
        return False
    return not role_of(head, Mapped) or bool(role_of(head, roles.Reduce) or _is_part(head))


@normal_form(playing("part", *_PARTS), family="slices")
def slice_above_elementwise(program: Program) -> Proposals:
    """Lanes and rows that every user slices away need not be computed."""
    return _Narrowing(program, _is_light).proposals()


@normal_form(playing("part", *_PARTS, roles.Contraction, Mapped))
def slice_above_contraction(program: Program) -> Proposals:
    """Nor need the rows of a product, or the windows of a convolution, and what feeds only them."""
    return _Narrowing(program, lambda _: True).proposals()
