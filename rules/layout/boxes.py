"""Parts of a tensor that are chosen axis by axis, and how to cut one out."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from eqopt.egraph.terms.axis_roles import SliceAt
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.roles import Axes, Reshape, Slice, Take, spell
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, Unfit, nominal
from eqopt.rules.layout.along import role

T = TypeVar("T")


@dataclass(frozen=True)
class Picks:
    """Positions that only the run time knows: all in `node`, or a run that starts there."""

    node: Node
    count: int
    is_run: bool
    like: Head = field(compare=False)

    def __len__(self) -> int:
        return self.count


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


def cut(x: Node, box: Box, like: Head) -> Node:
    ranges = tuple(span if isinstance(span, range) else None for span in box)
    if any(ranges):
        starts = tuple(span.start if span else 0 for span in ranges)
        strides = tuple(span.step if span else 1 for span in ranges)
        x = spell(Slice(starts, strides, extents(ranges, dims(x.type))), like, x)
    for axis, span in enumerate(box):
        if isinstance(span, Picks) and span.is_run:
            shape = replaced(dims(x.type), axis, span.count)
            x = spell(SliceAt(shape), span.like, x, *[span.node] * len(shape))
        elif isinstance(span, Picks):
            row = spell(Reshape((span.count,)), span.like, span.node)
            x = spell(Take(axis), span.like, x, row)
    return x
