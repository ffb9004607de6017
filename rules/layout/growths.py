"""A value as another of the same rank, its core, and how each axis comes from the core's."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from operator import mul
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.roles import Axes, spell
from eqopt.rules import Literal, Node, Unfit
from eqopt.rules.layout.boxes import cut, replaced, span_of, whole, within_bounds
from eqopt.rules.layout.gathers import Gather, GatherOp
from eqopt.rules.layout.layouts import dims


class Copies(NamedTuple):
    """`each` copies of each element, and `times` copies of all that."""

    times: int
    each: int


class Gathered(NamedTuple):
    """One of the neighbouring axes that a gather's points fill in order, and those before it.

    In the core, the first of them has all the rows and the rest have one.
    """

    gather: Gather
    before: int
    extent: int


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
        for axis, run in _runs(growths).items():
            x = _gathered(x, axis, run)
        return x


def _run(growths: Sequence[Growth], first: int) -> list[Gathered]:
    """The axes that one gather fills."""
    start, run = growths[first], list[Gathered]()
    assert isinstance(start, Gathered)
    for growth in growths[first:]:
        filled = math.prod(it.extent for it in run)
        if not isinstance(growth, Gathered) or growth[:2] != (start.gather, filled):
            break
        run.append(growth)
    if math.prod(it.extent for it in run) != math.prod(start.gather.counts.values()):
        raise Unfit("the axes of the positions have been parted")
    return run


def _runs(growths: Sequence[Growth]) -> dict[int, list[Gathered]]:
    """By their first axes."""
    own = {axis: it for axis, it in enumerate(growths) if isinstance(it, Gathered)}
    runs = {axis: _run(growths, axis) for axis, it in own.items() if it.before == 1}
    if sum(map(len, runs.values())) != len(own):
        raise Unfit("the axes of the positions have been parted")
    return runs


def _filling(gather: Gather, extents: Sequence[int]) -> list[Gathered]:
    return [Gathered(gather, math.prod(extents[:at]), n) for at, n in enumerate(extents)]


def _gathered(x: Node, axis: int, run: Sequence[Gathered]) -> Node:
    gather, shape, end = run[0].gather, x.type.dims, axis + len(run)
    order = [*range(axis), *gather.counts, *range(end, len(shape))]
    grown = (*shape[:axis], *(it.extent for it in run), *shape[end:])
    return gather.taken(x, {axis: gather.picked[0]}, order, grown)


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
    axis, sizes = gather.picked[0], gather.node.type.dims
    own = _filling(gather, [count for count in gather.counts.values() if count != 1])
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
    runs: list[tuple[bool, int]] = []  # whether they are copies, and how many
    for own, growth in zip(source, x.growths):
        times, each = growth if isinstance(growth, Copies) else (1, 1)
        for are_copies, count in ((True, times), (False, own // times // each), (True, each)):
            if count > 1:
                follows = bool(runs) and runs[-1][0] == are_copies
                runs.append((are_copies, count * runs.pop()[1] if follows else count))
    found: dict[int, tuple[int, Growth]] = {}
    for axis, extent in enumerate(target):
        counts = [1, 1, 1]
        while (left := extent // math.prod(counts)) > 1:
            are_copies, count = runs.pop(0)
            if max(count, left) % min(count, left) or (counts[2] > 1 and not are_copies):
                raise Unfit("copies and elements are interleaved")
            counts[2 * (counts[1] > 1) if are_copies else 1] = min(count, left)
            runs[:0] = [(are_copies, count // left)] * (count > left)
        found[axis] = counts[1], Copies(counts[0], counts[2])
    found.update(_picked_axes(x, source, target))
    shape = tuple(extent for extent, _ in found.values())
    growths = tuple(growth for _, growth in found.values())
    return Grown(x.source, shape, growths, like)


def _picked_axes(x: Grown, source: Axes, target: Axes) -> Iterator[tuple[int, tuple[int, Growth]]]:
    """A selection keeps its axis. A gather's axes may be split and merged among themselves."""

    def covering(first: int, size: int) -> list[int]:
        low, starts = math.prod(source[:first]), list(accumulate(target, mul, initial=1))
        own = [at for at, n in enumerate(target) if n > 1 and low <= starts[at] < low * size]
        if not own or (starts[own[0]], starts[own[-1] + 1]) != (low, low * size):
            raise Unfit("the picked axis is merged with another")
        return own

    for axis, growth in enumerate(x.growths):
        if isinstance(growth, Selected):
            place, *more = covering(axis, source[axis])
            if more:
                raise Unfit("the selected axis is split")
            yield place, (x.shape[axis], growth)
    for axis, run in _runs(x.growths).items():
        places = covering(axis, math.prod(it.extent for it in run))
        rows = [x.shape[axis], *[1] * len(places)]
        yield from zip(places, zip(rows, _filling(run[0].gather, [target[a] for a in places])))
