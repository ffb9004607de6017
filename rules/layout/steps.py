"""How each kind of op makes a part of its result from parts of its operands."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import SliceAt, Sliding, Tile, Window
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.roles import Axes, role_of, spell
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, Unfit
from eqopt.rules.layout import axes
from eqopt.rules.layout.along import mapped_axes, resized, role, shape_of
from eqopt.rules.layout.boxes import (
    Box,
    Picks,
    Span,
    box_of,
    extents,
    positions_of,
    replaced,
    span_of,
)


class Step(NamedTuple):
    """`build` makes the box `made` of an op's result from a box of each operand in `reads`."""

    made: Box
    reads: dict[int, Box]
    build: Callable[..., Node]


def step(node: Node, wanted: Box) -> Step:
    """A way to a box that holds `wanted`. It is larger along the axes that the op needs whole."""
    if node.type.dynamic_dims and not role_of(node.head, roles.Slice):
        # Only the run time knows which operand stretches along a `?`.
        spans = zip(wanted, shape_of(node.type))
        wanted = tuple(None if extent == DYNAMIC else span for span, extent in spans)
    for kind, rule in _RULES:
        if role_of(node.head, kind):
            return rule(node, wanted)
    return _mapped(node, wanted)


def _mapped(node: Node, wanted: Box) -> Step:
    """A map along an axis needs the same positions of the operands that run along it."""
    in_steps = mapped_axes(node.head)
    made = tuple(span if in_step else None for span, in_step in zip(wanted, in_steps))
    reads = {
        index: [None] * len(shape_of(x.type)) if x.type.is_plain else list[Span]()
        for index, x in enumerate(node.args)
        if x.type.is_shaped or x.type.parts
    }
    for span, in_step in zip(made, in_steps):
        for index, axis in enumerate(in_step or ()):
            if axis is not None:
                reads[index][axis] = span
    shape = extents(made, shape_of(node.type))
    boxes = {index: tuple(reads.get(index, ())) for index in range(len(node.args))}
    return Step(made, boxes, lambda *operands: resized(node.head, operands, shape))


def _of_slice(node: Node, wanted: Box) -> Step:
    """Offsets add and strides multiply."""
    made, read = [], []
    for span, own, extent in zip(wanted, box_of(node.head), dims(node.args[0].type)):
        made.append(None if own and isinstance(span, Picks) else span)
        if isinstance(own, range) and isinstance(span, range):
            read.append(span_of(own[span.start : span.stop : span.step], extent))
        else:
            read.append(own or span)
    return Step(tuple(made), {0: tuple(read)}, lambda x: x)


def _of_slice_at(node: Node, wanted: Box) -> Step:
    x, *starts = node.args
    if not x.type.is_static or not node.type.size:
        raise Unfit("the slice may not fit")
    own = [
        None if size == extent else Picks(start, size, True, node.head)
        for start, size, extent in zip(starts, node.type.dims, x.type.dims)
    ]
    made = tuple(None if picks else span for picks, span in zip(own, wanted))
    read = tuple(picks or span for picks, span in zip(own, wanted))
    kept = dict.fromkeys(range(1, len(node.args)), ())
    return Step(made, {0: read, **kept}, lambda part, *_: part)


def _of_take(node: Node, wanted: Box) -> Step:
    """A gather of few positions is itself a part of its operand."""
    (x, positions), axis = node.args[:2], role(node.head, roles.Take).axis
    end = axis + positions.type.rank
    if any(wanted[axis:end]) or not 0 < positions.type.size < dims(x.type)[axis]:
        return _mapped(node, wanted)
    read = (*wanted[:axis], Picks(positions, positions.type.size, False, node.head), *wanted[end:])
    reshape = roles.Reshape(extents(wanted, dims(node.type)))
    return Step(wanted, {0: read, 1: ()}, lambda part, _: spell(reshape, node.head, part))


def _along(node: Node, wanted: Box) -> tuple[Box, list[tuple[int, range, int]]]:
    """What can be made by an op that moves positions; and the axes along which it must be told how.

    Each of those comes with the wanted positions and the first operand's extent.
    """
    made, moved, source = list(wanted), [], dims(node.args[0].type)
    for axis, (span, in_step) in enumerate(zip(wanted, mapped_axes(node.head))):
        if in_step is None and (isinstance(span, Picks) or source[axis] == DYNAMIC):
            made[axis] = None
        elif in_step is None and isinstance(span, range):
            moved.append((axis, span, source[axis]))
    return tuple(made), moved


def _inside(positions: range, low: int, high: int) -> range:
    """Those from `low` up to `high`, counted from `low`."""
    first, end = (max(0, -((positions.start - n) // positions.step)) for n in (low, high))
    found = positions[first:end]
    return range(found.start - low, found.stop - low, found.step)


def _of_concat(node: Node, wanted: Box) -> Step:
    """Only the parts that overlap the box matter."""
    concat = role(node.head, roles.Concat)
    made, moved = _along(node, wanted)
    sizes = [dims(part.type)[concat.axis] for part in node.args]
    if [axis for axis, _, _ in moved] != [concat.axis] or DYNAMIC in sizes:
        return _mapped(node, wanted)
    reads, low = {}, 0
    for index, size in enumerate(sizes):
        if inside := _inside(moved[0][1], low, low + size):
            reads[index] = replaced(made, concat.axis, span_of(inside, size))
        low += size
    if not all(0 <= end <= low for end in (moved[0][1][0], moved[0][1][-1] + 1)):
        raise Unfit("out of bounds at run time")
    return Step(made, reads, partial(spell, concat, node.head))


def _of_pad(node: Node, wanted: Box) -> Step:
    """Margins that lie outside the box need not be added."""
    pad, (made, moved) = role(node.head, roles.Pad), _along(node, wanted)
    read, low, high = made, pad.low, pad.high
    for axis, positions, extent in moved:
        gap = pad.interior[axis] + 1
        if gap > 1:
            positions = range(positions[0], positions[-1] + 1)
            made = replaced(made, axis, span_of(positions, node.type.dims[axis]))
            places = range(low[axis], low[axis] + extent * gap, gap)
            found = _inside(places, positions.start, positions.stop)
            first = (found.start + positions.start - low[axis]) // gap
            inside, before = range(first, first + len(found)), found.start
        else:
            inside = _inside(positions, low[axis], low[axis] + extent)
            before = (inside.start + low[axis] - positions.start) // positions.step
        if not inside:
            shape = extents(made, node.type.dims)
            return Step(made, {1: ()}, partial(_filled, node, shape))
        read = replaced(read, axis, span_of(inside, extent))
        low = replaced(low, axis, before)
        high = replaced(high, axis, len(positions) - before - (len(inside) - 1) * gap - 1)
    less = replace(pad, low=low, high=high)
    return Step(made, {0: read, 1: ()}, partial(spell, less, node.head))


def _filled(pad: Node, shape: Axes, fill: Node) -> Node:
    if DYNAMIC in shape:
        raise Unfit("an extent is not known")
    kept = tuple(range(len(shape) - fill.type.rank, len(shape)))
    return spell(roles.Broadcast(kept, shape), pad.head, fill)


def _of_reverse(node: Node, wanted: Box) -> Step:
    """The box is taken from the other end."""
    made, moved = _along(node, wanted)
    read = made
    for axis, positions, extent in moved:
        mirrored = range(extent - 1 - positions[-1], extent - positions[0], positions.step)
        read = replaced(read, axis, span_of(mirrored, extent))
    shape = extents(made, node.type.dims)
    turned = tuple(axis for axis in role(node.head, roles.Reverse).axes if shape[axis] != 1)
    return Step(made, {0: read}, partial(spell, roles.Reverse(turned), node.head))


def _of_tile(node: Node, wanted: Box) -> Step:
    """A box within one copy needs no other."""
    if role_of(node.head, roles.Broadcast):
        return _mapped(node, wanted)
    made, moved = _along(node, wanted)
    read, multiples = made, role(node.head, Tile).multiples
    for axis, positions, extent in moved:
        low = positions[0] // extent * extent
        if positions[-1] < low + extent:
            inside = _inside(positions, low, low + extent)
            read, multiples = (
                replaced(read, axis, span_of(inside, extent)),
                replaced(multiples, axis, 1),
            )
        else:
            made, read = replaced(made, axis, None), replaced(read, axis, None)
    return Step(made, {0: read}, partial(spell, Tile(multiples), node.head))


def _of_windows(node: Node, wanted: Box) -> Step:
    """A run of windows needs the run of the operand that they cover, and only their margins."""
    made, reads, build = _mapped(node, wanted)
    windows = role(node.head, Sliding).windows
    for axis, (span, window) in enumerate(zip(wanted, windows)):
        if window is None or made[axis] or not isinstance(span, range):
            continue
        extent = dims(node.args[0].type)[window.axis]
        start = span[0] * window.stride - window.low
        end = span[-1] * window.stride - window.low + window.extent
        if max(start, 0) < min(end, extent):
            made = replaced(made, axis, span_of(range(span[0], span[-1] + 1), node.type.dims[axis]))
            covered = span_of(range(max(start, 0), min(end, extent)), extent)
            reads[0] = replaced(reads[0], window.axis, covered)
            less = Window(*window[:3], max(-start, 0), max(end - extent, 0))
            windows = replaced(windows, axis, less)
            build = partial(spell, Sliding(windows), node.head)
    return Step(made, reads, build)


def _of_reshape(node: Node, wanted: Box) -> Step:
    """The same elements are a box of the other shape, unless a cut runs across its axes."""
    source, target = dims(node.args[0].type), dims(node.type)
    kept = axes.kept_axes(source, target)
    made: Box = (None,) * len(target)
    read: Box = (None,) * len(source)
    for axis, span in enumerate(wanted):
        if isinstance(span, range) and axis not in kept and target[axis] != DYNAMIC:
            with suppress(Unfit):
                read = _regrouped(replaced(made, axis, span), target, source)
                made = replaced(made, axis, span)
    for axis, place in kept.items():
        made, read = replaced(made, axis, wanted[axis]), replaced(read, place, wanted[axis])
    reshape = roles.Reshape(extents(made, target))
    return Step(made, {0: read}, partial(spell, reshape, node.head))


def _regrouped(box: Box, shape: Axes, other: Axes) -> Box:
    shape, numbers = axes.solved(shape, other)
    start, runs = 0, list[tuple[int, int]]()  # each a count and a stride, the innermost last
    for axis, span in enumerate(box):
        stride, positions = math.prod(shape[axis + 1 :]), positions_of(span, shape[axis])
        count = -((positions.start - positions.stop) // positions.step)
        start += positions.start * stride
        if count > 1:
            follows = bool(runs) and runs[-1][1] == count * positions.step * stride
            runs.append((count * runs.pop()[0] if follows else count, positions.step * stride))
    found, stride = list[Span](), 1
    for extent, known in zip(reversed(numbers), reversed(other)):
        first, count, step_ = start // stride % extent, 1, 1
        if runs and runs[-1][1] < stride * extent:
            count, step_ = runs[-1][0], runs.pop()[1]
            step_, rest = divmod(step_, stride)
            if not rest and first + (count - 1) * step_ >= extent:
                rest = extent % step_ or first // step_ or count % (extent // step_)
                runs.append((count // (extent // step_), stride * extent))
                count = extent // step_
            if rest:
                raise Unfit("a cut runs across an axis")
        if count < extent and known == DYNAMIC:
            raise Unfit("a cut of an unknown extent")
        positions = range(first, first + count * step_, step_)
        found.append(None if count == extent else span_of(positions, extent))
        stride *= extent
    return tuple(reversed(found))


_RULES: Sequence[tuple[type[roles.Role], Callable[[Node, Box], Step]]] = (
    (roles.Slice, _of_slice),
    (SliceAt, _of_slice_at),
    (roles.Take, _of_take),
    (roles.Concat, _of_concat),
    (roles.Pad, _of_pad),
    (roles.Reverse, _of_reverse),
    (Tile, _of_tile),
    (Sliding, _of_windows),
    (roles.Reshape, _of_reshape),
)
