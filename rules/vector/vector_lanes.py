"""One normal form for every chain of ops that only rearrange the lanes of fixed-size vectors.

Each lane of a value is traced back to the lane it is a copy of. `vector_spelling` then looks for
the shortest way to say that.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from eqopt.dialects import ub, vector
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.values import Value
from eqopt.rules import Node, OpClass, Program, Type, normal_form
from eqopt.rules.vector.vector_spelling import POISON, Lanes, Picture, new_ops, spellings

Move = OpClass("move", lambda op: "moves" in op.traits)

_MOST_LANES = 4096
_NEAR = 5
"""Origins are tried this many ops back, and then as far back as they go."""


def is_traceable(type_: Type) -> bool:
    return type_.is_static and type_.size <= _MOST_LANES


def _routes(head: Head) -> list[np.ndarray] | None:
    """For each result, which of the operands' lanes, numbered in one run, each lane copies."""
    if head.op not in Move or None in head.attrs.get("position", ()):
        return None
    if not all(map(is_traceable, (*head.inputs, *(head.type.parts or [head.type])))):
        return None
    starts = itertools.accumulate((type_.size for type_ in head.inputs), initial=0)
    numbers = [
        Value(np.arange(start, start + type_.size).reshape(type_.dims))
        for start, type_ in zip(starts, head.inputs)
    ]
    if -1 in head.attrs.get("position", ()):
        return [np.full(head.type.size, POISON)]
    assert head.op.compute is not None
    results = head.op.compute(head, *numbers)
    return [
        np.where(result.mask, POISON, result.data).reshape(-1)
        for result in (results if head.type.parts else [results])
    ]


class _Tracer:
    """Names a lane by one number: its node's place in the program, and its own in the node."""

    def __init__(self, program: Program) -> None:
        self.nodes = program.nodes
        self.numbers = {node: number for number, node in enumerate(program.nodes)}
        self.routes = cache(_routes)
        self.near: dict[Node, Lanes] = {}  # in terms of the operands
        self.far: dict[Node, Lanes] = {}  # in terms of values that are not moves
        self.ops: dict[Node, int] = {}  # at most how many moves lie between

    def own(self, node: Node) -> Lanes:
        if node.op is ub.poison:
            return np.full(node.type.size, POISON)
        return self.numbers[node] * _MOST_LANES + np.arange(node.type.size)

    def trace(self, node: Node) -> bool:
        move, index = (node.args[0], node.attrs["index"]) if node.op is RESULT else (node, 0)
        if move.op not in Move or node.type.parts or (routes := self.routes(move.head)) is None:
            return False
        own = [self.own(arg) for arg in move.args]
        far = [self.far.get(arg, lanes) for arg, lanes in zip(move.args, own)]
        # POISON is -1, so it picks the lane that is added at the end.
        self.near[node] = np.concatenate([*own, [POISON]])[routes[index]]
        self.far[node] = np.concatenate([*far, [POISON]])[routes[index]]
        self.ops[node] = min(_MOST_LANES, 1 + sum(self.ops.get(arg, 0) for arg in set(move.args)))
        return True

    def picture(self, node: Node, lanes: Lanes) -> Picture:
        numbers, places = np.divmod(lanes, _MOST_LANES)
        used = sorted(set(numbers.tolist()) - {POISON})
        which = np.where(lanes == POISON, POISON, np.searchsorted(used, numbers))
        return Picture(node, [self.nodes[number] for number in used], which, places)

    def pictures(self, node: Node) -> Iterator[tuple[Picture, int]]:
        """Ever earlier origins of a node's lanes, each with the number of ops it looks through."""
        lanes, ops = self.near[node].copy(), 1
        for _ in range(_NEAR):
            picture = self.picture(node, lanes)
            yield picture, ops
            moves = [source for source in picture.sources if source in self.near]
            if not moves:
                return
            for source in [move for move in moves if not move.type.is_vector] or moves[-1:]:
                its = picture.which == picture.sources.index(source)
                lanes[its] = self.near[source][picture.places[its]]
                ops += 1
        yield self.picture(node, self.far[node]), self.ops[node]


@normal_form(Move)
def trace_lanes(program: Program) -> Iterator[tuple[Node, Any]]:
    """Only where a lane comes from matters, not its way there. Poison may become anything."""
    tracer = _Tracer(program)
    links = {
        node.args[1]
        for node in program.nodes
        if node.op is vector.insert and program.uses[node.args[1]] == 1
    }
    for node in program.nodes:
        if not tracer.trace(node) or (node in links and node.op is vector.insert):
            continue  # a chain of insertions is spelled once, at its end
        for picture, ops in tracer.pictures(node):
            best = min(spellings(picture), key=lambda new: new_ops(new, picture), default=None)
            if best is None or new_ops(best, picture) > ops:
                continue
            if best.head is not node.head or best.args != node.args:
                yield node, best
