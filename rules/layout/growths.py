"""A value as another of the same rank, its core, and how each axis comes from the core's."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.roles import Axes, spell
from eqopt.rules import Literal, Node, Unfit
from eqopt.rules.layout import axes
from eqopt.rules.layout.boxes import cut, replaced, span_of, whole, within_bounds
from eqopt.rules.layout.gathers import Gather, GatherOp
from eqopt.rules.layout.layouts import dims


class Copies(NamedTuple):
    """`each` copies of each element, and `times` copies of all that."""

    times: int
    each: int


class Gathered(NamedTuple):
    """One of a gather's long points. In the core, the first has all the rows and the rest one."""

    gather: Gather
    label: int


@dataclass(frozen=True)
class Selected:
    """Ranges of positions, one after another. A range may run backwards."""

    ranges: tuple[range, ...]

    @classmethod
    def of(cls, ranges: Iterable[range]) -> Selected:
        joined: list[range] = []
        for new in filter(None, ranges):
            new = new if len(new) > 1 else range(new[0], new[0] + 1)
            if joined and joined[-1].step == new.step == new[0] - joined[-1][-1]:
                new = range(joined.pop().start, new.stop, new.step)
            joined.append(new)
        return cls(tuple(joined))

    def sliced(self, positions: range) -> Selected:
        parts, low = [], 0
        for own in self.ranges:
            places = within_bounds(positions, low, low + len(own))
            parts.append(own[places.start :: places.step][: len(places)])
            low += len(own)
        return Selected.of(parts)

    def reversed(self) -> Selected:
        return Selected.of(own[::-1] for own in self.ranges[::-1])

    def applied(self, x: Node, axis: int, like: Head) -> Node:
        parts = []
        for own in self.ranges:
            span = span_of(own if own.step > 0 else own[::-1], x.type.dims[axis])
            part = cut(x, replaced(whole(x.type.rank), axis, span), like)
            parts.append(part if own.step > 0 else spell(roles.Reverse((axis,)), like, part))
        return spell(roles.Concat(axis), like, *parts)


Growth = Copies | Gathered | Selected | None


class Grown:
    def __init__(self, source: Node, shape: Axes, growths: tuple[Growth, ...], like: Head) -> None:
        self.source, self.shape, self.like = source, shape, like
        self.growths = tuple(map(plainest, growths, shape))

    @classmethod
    def plain(cls, x: Node, like: Head) -> Grown:
        shape = dims(x.type) if x.type.is_shaped else ()
        if x.literal and x.literal.is_splat and shape:
            return cls(x, (1,) * len(shape), tuple(Copies(n, 1) for n in shape), like)
        return cls(x, shape, (None,) * len(shape), like)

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
        for axis, growth in enumerate(growths):
            if isinstance(growth, Selected):
                x = growth.applied(x, axis, self.like)
        end = len(growths)
        while end:
            last, end = growths[end - 1], end - 1
            if isinstance(last, Gathered):
                own = _gathered_axes(last.gather)
                end -= len(own) - 1
                if growths[max(end, 0) : end + len(own)] != own:
                    raise Unfit("the axes of the positions have been parted")
                x = _gathered(x, end, own)
        return x


def _gathered_axes(gather: Gather) -> tuple[Gathered, ...]:
    return tuple(Gathered(gather, label) for label, count in gather.counts.items() if count != 1)


def _gathered(x: Node, axis: int, points: tuple[Gathered, ...]) -> Node:
    gather, order, shape = points[0].gather, list(range(x.type.rank)), list(x.type.dims)
    for at, (_, label) in enumerate(points, start=axis):
        order[at], shape[at] = label, gather.counts[label]
    return gather.taken(x, {axis: gather.picked[0]}, order, shape)


def plainest(growth: Growth, extent: int) -> Growth:
    if not isinstance(growth, Copies):
        return None if growth == Selected((range(extent),)) else growth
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


def stretched(x: Grown, broadcast: roles.Broadcast, like: Head) -> Grown:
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


def gathered(x: Grown, gather: GatherOp) -> Grown:
    """For a gather along one axis, whose long points take the place of that axis."""
    axis, own, sizes = gather.picked[0], _gathered_axes(gather), gather.node.type.dims
    if len(gather.members) > 1 or x.growths[axis] or not own:
        raise Unfit("it picks from more than plain rows")
    places = {at: a for a, at in enumerate(gather.pick.axes) if at not in gather.pick.points}
    points = dict(zip([at for at in gather.pick.points if sizes[at] != 1], own))
    order = [axis if at in points else places[at] for at, n in enumerate(sizes) if n != 1]
    if order != sorted(order):
        raise Unfit("it also transposes")
    shape = [x.shape[places[at]] if at in places else 1 for at in range(len(sizes))]
    shape[min(points)] = x.shape[axis]
    growths = [
        x.growths[places[at]] if at in places else points.get(at) for at in range(len(sizes))
    ]
    return Grown(x.source, tuple(shape), tuple(growths), gather.like)


def regrouped(x: Grown, source: Axes, target: Axes, like: Head) -> Grown:
    """Each axis of the new shape must be copies, then elements, then copies."""
    kept = axes.kept_axes(source, target)
    runs: list[tuple[bool, int]] = []  # whether they are copies, and how many
    for axis, (extent, growth) in enumerate(zip(x.shape, x.growths)):
        is_picked = isinstance(growth, Gathered | Selected)
        if is_picked and axis not in kept.values():
            raise Unfit("the picked axis is split or merged")
        times, each = growth if isinstance(growth, Copies) else (1, 1)
        own = source[axis] if is_picked else extent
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
