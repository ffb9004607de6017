"""Computing each thing once: repeats, broadcasts and long gathers moved down.

An op that maps an axis gives copies where its operands hold copies along that axis.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import Mapped, Tile
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.roles import Axes, role_of, spell
from eqopt.rules import DYNAMIC, Literal, Node, Program, Unfit, normal_form
from eqopt.rules.layout import axes
from eqopt.rules.layout.along import mapped_axes, resized, role
from eqopt.rules.layout.boxes import replaced
from eqopt.rules.layout.layouts import dims, playing


class Copies(NamedTuple):
    """Along one axis: `each` copies of each element, and `times` copies of all that."""

    times: int
    each: int


class Gathered(NamedTuple):
    """One axis of a gather's positions. Before it, the first has all the rows and the rest one."""

    positions: Node
    axis: int


Growth = Copies | Gathered | None
"""How an axis comes from a shorter one."""


class Grown:
    """A value as a smaller one of the same rank, and how each axis grows."""

    def __init__(self, source: Node, shape: Axes, growths: tuple[Growth, ...], like: Head) -> None:
        self.source, self.shape, self.like = source, shape, like
        self.growths = tuple(map(_plainest, growths, shape))

    @cached_property
    def core(self) -> Node:
        """Most are never needed, so a source that only differs in shape is reshaped late."""
        literal = self.source.literal
        if literal and literal.is_splat and literal.type.is_shaped:
            small = Literal.of(literal.type.with_shape(self.shape), literal.data)
            return make(self.source.op, (), small.type, value=small)
        return _reshaped(self.source, self.shape, self.like)

    def is_uniform_along(self, axis: int) -> bool:
        return self.shape[axis] == 1 and not isinstance(self.growths[axis], Gathered)

    def with_growths(self, growths: tuple[Growth, ...]) -> Node:
        x = self.core
        copies = {a: it for a, it in enumerate(growths) if isinstance(it, Copies) and it != (1, 1)}
        try:
            x = _copied(x, copies, self.like)
        except Unfit:  # a dialect may limit the rank
            for axis, counts in copies.items():
                x = _copied(x, {axis: counts}, self.like)
        end = len(growths)
        while end:
            last, end = growths[end - 1], end - 1
            if isinstance(last, Gathered):
                positions, shape, rank = last.positions, dims(x.type), last.positions.type.rank
                end -= rank - 1
                if growths[end : end + rank] != tuple(Gathered(positions, a) for a in range(rank)):
                    raise Unfit("the axes of the positions have been parted")
                x = _reshaped(x, (*shape[: end + 1], *shape[end + rank :]), self.like)
                x = spell(roles.Take(end), self.like, x, positions)
        return x


def _plainest(growth: Growth, extent: int) -> Growth:
    if not isinstance(growth, Copies):
        return growth
    total = growth.times * growth.each
    return None if total == 1 else Copies(total, 1) if extent == 1 else growth


def _reshaped(x: Node, shape: Axes, like: Head) -> Node:
    if not x.type.is_shaped:
        return spell(roles.Broadcast((), shape), like, x)
    return x if dims(x.type) == shape else spell(roles.Reshape(shape), like, x)


def _copied(x: Node, copies: dict[int, Copies], like: Head) -> Node:
    if not copies:
        return x
    fine, places, shape = list[int](), [], []
    for axis, extent in enumerate(dims(x.type)):
        times, each = copies.get(axis, (1, 1))
        fine += [times] * (times > 1 and extent > 1)
        places.append(len(fine))
        fine += [times * each] if extent == 1 else [extent, *[each] * (each > 1)]
        shape.append(times * extent * each)
    spread = spell(roles.Broadcast(tuple(places), tuple(fine)), like, x)
    return _reshaped(spread, tuple(shape), like)


class _Growing:
    def __init__(self) -> None:
        self.grown: dict[Node, Grown] = {}

    def proposals(self, program: Program) -> Iterator[tuple[Node, Node]]:
        grown = self.grown
        for node in program.nodes:
            is_source = node.op in _Source
            if not (is_source or (grown and any(arg in grown for arg in node.args))):
                continue
            with suppress(Unfit):
                if DYNAMIC in dims(node.type) or 0 in dims(node.type):
                    continue
                found = self._moved(node) if is_source or node.op in _Reshape else None
                computes = found is None
                found = found or self._mapped(node)
                if computes and not node.static:
                    yield node, found.with_growths(found.growths)
                if any(found.growths):
                    grown[node] = found

    def _of(self, x: Node, like: Head) -> Grown:
        if x in self.grown:
            return self.grown[x]
        shape = dims(x.type) if x.type.is_shaped else ()
        if x.literal and x.literal.is_splat and shape:
            return Grown(x, (1,) * len(shape), tuple(Copies(n, 1) for n in shape), like)
        return Grown(x, shape, (None,) * len(shape), like)

    def _moved(self, node: Node) -> Grown | None:
        head, shape = node.head, dims(node.type)
        x = self._of(node.args[0], head)
        if role_of(head, roles.Reshape):
            return _regrouped(x, dims(node.args[0].type), shape, head)
        if broadcast := role_of(head, roles.Broadcast):
            return _stretched(x, broadcast, head)
        if take := role_of(head, roles.Take):
            return _taken(x, take.axis, node)
        if any(isinstance(growth, Gathered) for growth in x.growths):
            x = Grown(node.args[0], dims(node.args[0].type), (None,) * len(shape), head)
        if concat := role_of(head, roles.Concat):
            if len(set(node.args)) > 1:
                return None
            multiples = replaced((1,) * len(shape), concat.axis, len(node.args))
        else:
            multiples = role(head, Tile).multiples
        old = [growth if isinstance(growth, Copies) else Copies(1, 1) for growth in x.growths]
        new = tuple(Copies(it.times * times, it.each) for it, times in zip(old, multiples))
        return Grown(x.source, x.shape, new, head)

    def _mapped(self, node: Node) -> Grown:
        like = next((self.grown[arg].like for arg in node.args if arg in self.grown), node.head)
        operands = [self._of(arg, like) for arg in node.args]
        left = [list(x.growths) for x in operands]  # what must be done before the op
        shape, growths = list(dims(node.type)), list[Growth]()
        for axis, in_step in enumerate(mapped_axes(node.head)):
            running = [(i, a) for i, a in enumerate(in_step or ()) if a is not None]
            varied = [(operands[i], a) for i, a in running if not operands[i].is_uniform_along(a)]
            kinds = {(x.shape[a], x.growths[a]) for x, a in varied} or {(1, Copies(shape[axis], 1))}
            if not running or len(kinds) > 1:
                growths.append(None)
                continue
            shape[axis], growth = kinds.pop()
            growths.append(growth)
            for i, a in running:
                left[i][a] = Copies(shape[axis], 1) if operands[i].is_uniform_along(a) else None
        if not any(map(_plainest, growths, shape)):
            raise Unfit("nothing is repeated")
        if any(isinstance(it, Gathered) for it in growths) and not _is_total(node):
            raise Unfit("it may be undefined on a row that is never taken")
        smaller = [
            arg if tuple(rest) == x.growths else x.with_growths(tuple(rest))
            for arg, x, rest in zip(node.args, operands, left)
        ]
        return Grown(resized(node.head, smaller, tuple(shape)), tuple(shape), tuple(growths), like)


def _stretched(x: Grown, broadcast: roles.Broadcast, like: Head) -> Grown:
    wide = [place for axis, place in enumerate(broadcast.axes) if not x.is_uniform_along(axis)]
    if wide != sorted(wide):
        raise Unfit("it also transposes")
    axes_ = [broadcast.axes.index(at) if at in wide else None for at in range(len(broadcast.shape))]
    return Grown(
        x.source,
        tuple(1 if axis is None else x.shape[axis] for axis in axes_),
        tuple(Copies(n, 1) if a is None else x.growths[a] for a, n in zip(axes_, broadcast.shape)),
        like,
    )


def _taken(x: Grown, axis: int, node: Node) -> Grown | None:
    """A gather of more positions than there are repeats some."""
    positions = node.args[1]
    if x.growths[axis] or positions.type.size <= x.shape[axis] or x.is_uniform_along(axis):
        return None
    gathered = [Gathered(positions, at) for at in range(positions.type.rank)]
    shape = (*x.shape[: axis + 1], *[1] * (len(gathered) - 1), *x.shape[axis + 1 :])
    return Grown(x.source, shape, (*x.growths[:axis], *gathered, *x.growths[axis + 1 :]), node.head)


def _is_total(node: Node) -> bool:
    return all(type_.is_float for type_ in (node.type, *node.head.inputs))


def _regrouped(x: Grown, source: Axes, target: Axes, like: Head) -> Grown:
    """Each axis of the new shape must be copies, then elements, then copies."""
    kept = axes.kept_axes(source, target)
    runs: list[tuple[bool, int]] = []  # whether they are copies, and how many
    for axis, (extent, growth) in enumerate(zip(x.shape, x.growths)):
        if isinstance(growth, Gathered) and axis not in kept.values():
            raise Unfit("the gathered axis is split or merged")
        times, each = growth if isinstance(growth, Copies) else (1, 1)
        own = source[axis] if isinstance(growth, Gathered) else extent
        for are_copies, count in ((True, times), (False, own), (True, each)):
            if count > 1:
                follows = bool(runs) and runs[-1][0] == are_copies
                runs.append((are_copies, count * runs.pop()[1] if follows else count))
    shape, growths = list[int](), list[Growth]()
    for axis, extent in enumerate(target):
        counts = [1, 1, 1]
        while (left := extent // math.prod(counts)) > 1:
            are_copies, count = runs.pop(0)
            if max(count, left) % min(count, left) or (counts[2] > 1 and not are_copies):
                raise Unfit("copies and elements are interleaved")
            counts[2 * (counts[1] > 1) if are_copies else 1] = min(count, left)
            runs[:0] = [(are_copies, count // left)] * (count > left)
        shape.append(x.shape[kept[axis]] if axis in kept else counts[1])
        growths.append(x.growths[kept[axis]] if axis in kept else Copies(counts[0], counts[2]))
    return Grown(x.source, tuple(shape), tuple(growths), like)


_Source = playing("repeat", roles.Broadcast, roles.Take, roles.Concat, Tile)
_Reshape = playing("reshape", roles.Reshape)
_Users = playing("user", roles.Elementwise, roles.Contraction, roles.Reduce, Mapped)


@normal_form(_Source, _Reshape, _Users)
def repeat_below_map(program: Program) -> Iterator[tuple[Node, Node]]:
    """What an op would compute for each copy, it computes once, and then that is copied."""
    return _Growing().proposals(program)
