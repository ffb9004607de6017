"""Parts of a tensor that are chosen axis by axis, and how to cut one out."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from eqopt.egraph.terms.axis_roles import SliceAt
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.roles import Axes, Reshape, Slice, spell
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, Unfit, nominal
from eqopt.rules.layout.along import role
from eqopt.rules.layout.gathers import Gather

T = TypeVar("T")


@dataclass(frozen=True)
class Picks:
    """Positions that are no range. They pass only where an op treats all positions alike."""

    count: int

    def __len__(self) -> int:
        return self.count


@dataclass(frozen=True)
class RunAt(Picks):
    """A run from a position that only the run time knows."""

    start: Node
    like: Head = field(compare=False)


@dataclass(frozen=True)
class Member(Picks):
    """What a gather takes of one of its member axes. It means nothing without the others."""

    gather: Gather
    axis: int


@dataclass(frozen=True)
class Folded(Picks):
    """A box of the axes that a reshape has merged into this one."""

    shape: Axes
    box: Box


Span = range | Picks | None
"""What is taken of one axis. None is all of it."""

Box = tuple[Span, ...]


def replaced(items: tuple[T, ...], axis: int, item: T) -> tuple[T, ...]:
    return (*items[:axis], item, *items[axis + 1 :])


def whole(rank: int) -> Box:
    return (None,) * rank


def span_of(positions: range, extent: int) -> range | None:
    """The one way to say it."""
    if not positions:
        raise Unfit("nothing is taken")
    if positions == range(extent):
        return None
    return range(positions[0], positions[-1] + 1, positions.step if len(positions) > 1 else 1)


def positions_of(span: Span, extent: int) -> range:
    if isinstance(span, Picks) or (span is None and extent == DYNAMIC):
        raise Unfit("the positions are not known")
    return range(extent) if span is None else span


def within_bounds(positions: range, low: int, high: int) -> range:
    """Those from `low` up to `high`, counted from `low`."""
    first, end = (max(0, -((positions.start - n) // positions.step)) for n in (low, high))
    found = positions[first:end]
    return range(found.start - low, found.stop - low, found.step)


def box_of(slice_: Head) -> Box:
    taken = role(slice_, Slice)
    return tuple(
        None if size == DYNAMIC else span_of(range(start, start + size * step, step), extent)
        for start, step, size, extent in zip(
            taken.start, taken.strides, taken.shape, dims(slice_.inputs[0])
        )
    )


def extents(box: Box, shape: Axes) -> Axes:
    return tuple(extent if span is None else len(span) for span, extent in zip(box, shape))


def volume(box: Box, shape: Axes) -> int:
    return math.prod(map(nominal, extents(box, shape)))


def hull(boxes: Iterable[Box], shape: Axes) -> Box:
    """The least box that holds them all."""
    return tuple(_hull(set(spans), extent) for spans, extent in zip(zip(*boxes), shape))


def _hull(spans: set[Span], extent: int) -> Span:
    if len(spans) == 1:
        return spans.pop()
    ranges = [span for span in spans if isinstance(span, range)]
    if len(ranges) < len(spans):
        return None
    first, last = min(r[0] for r in ranges), max(r[-1] for r in ranges)
    step = math.gcd(*(r[0] - first for r in ranges), *(r.step for r in ranges if len(r) > 1))
    return span_of(range(first, last + 1, step), extent)


def within(inner: Box, outer: Box) -> Box:
    """Where `inner` lies in the tensor that `outer` cuts out."""
    return tuple(map(_within, inner, outer))


def _within(inner: Span, outer: Span) -> Span:
    if outer is None or inner == outer:
        return None if inner == outer else inner
    if not (isinstance(inner, range) and isinstance(outer, range)):
        raise Unfit("it may lie outside")
    if not all(position in outer for position in (*inner[:2], inner[-1])):
        raise Unfit("it lies outside")
    step = max(1, inner.step // outer.step)
    return span_of(range(outer.index(inner[0]), outer.index(inner[-1]) + 1, step), len(outer))


def folded(box: Box, shape: Axes) -> Span:
    if len(box) == 1 or not any(box):
        return next(iter(box), None)
    return Folded(volume(box, shape), shape, box)


def unfolded(box: Box, shape: Axes) -> tuple[Box, Axes]:
    parts = [
        (span.box, span.shape) if isinstance(span, Folded) else ((span,), (extent,))
        for span, extent in zip(box, shape)
    ]
    return sum((part for part, _ in parts), ()), sum((part for _, part in parts), ())


def members(box: Box) -> list[Member]:
    spans = [part for span in box for part in (span.box if isinstance(span, Folded) else (span,))]
    return [span for span in spans if isinstance(span, Member)]


def without(box: Box, gathers: Collection[Gather]) -> Box:
    """All of each axis that these gathers pick from."""

    def freed(span: Span) -> Span:
        if isinstance(span, Folded):
            return folded(without(span.box, gathers), span.shape)
        return None if isinstance(span, Member) and span.gather in gathers else span

    return tuple(map(freed, box))


def torn(box: Box) -> set[Gather]:
    """The gathers of which the box lacks a member axis, or has one twice."""
    found: dict[Gather, list[int]] = defaultdict(list)
    for span in members(box):
        found[span.gather].append(span.axis)
    return {gather for gather, own in found.items() if tuple(sorted(own)) != gather.members}


def picked(gather: Gather, rank: int) -> Box:
    """The box of its source that a gather takes."""
    return tuple(
        Member(gather.count_along(axis), gather, axis) if axis in gather.members else None
        for axis in range(rank)
    )


def follows(box: Box, gather: Gather) -> dict[int, int]:
    """For each axis that the gather picks from, the member that it stands for."""
    spans = enumerate(box)
    return {at: s.axis for at, s in spans if isinstance(s, Member) and s.gather == gather}


def cut(x: Node, box: Box, like: Head) -> Node:
    if x.type.parts and any(box):
        raise Unfit("several results are not cut at once")
    if any(isinstance(span, Folded) for span in box):
        fine, shape = unfolded(box, dims(x.type))
        part = cut(spell(Reshape(shape), like, x), fine, like)
        return spell(Reshape(extents(box, dims(x.type))), like, part)
    ranges = tuple(span if isinstance(span, range) else None for span in box)
    if any(ranges):
        starts = tuple(span.start if span else 0 for span in ranges)
        strides = tuple(span.step if span else 1 for span in ranges)
        x = spell(Slice(starts, strides, extents(ranges, dims(x.type))), like, x)
    for axis, span in enumerate(box):
        if isinstance(span, RunAt):
            shape = replaced(dims(x.type), axis, span.count)
            x = spell(SliceAt(shape), span.like, x, *[span.start] * len(shape))
    for gather in dict.fromkeys(span.gather for span in members(box)):
        x = gather.in_place(x, follows(box, gather))
    return x
