"""How each kind of op makes a part of its result from parts of its operands."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import SliceAt, Sliding, Tile, Update, Window
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.picks import Pick
from eqopt.egraph.terms.roles import Axes, role_of, spell
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, Unfit
from eqopt.rules.layout import axes, parted_gathers
from eqopt.rules.layout.along import is_lanewise, mapped_axes, resized, role, shape_of
from eqopt.rules.layout.boxes import (
    Box,
    Folded,
    Member,
    Picks,
    RunAt,
    Span,
    box_of,
    extents,
    folded,
    follows,
    members,
    picked,
    positions_of,
    replaced,
    span_of,
    torn,
    unfolded,
    whole,
    within_bounds,
    without,
)
from eqopt.rules.layout.gathers import Diagonal, Gather, GatherOp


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
    wanted = without(wanted, torn(wanted))
    rule = next((rule for kind, rule in _RULES if role_of(node.head, kind)), _mapped)
    found = rule(node, wanted)
    return _with_whole_gathers(node, wanted, found) if members(wanted) else found


def _with_whole_gathers(node: Node, wanted: Box, found: Step) -> Step:
    """A gather passes to the operands that have all its member axes, or none that it picks from."""
    reads = {index: without(box, _mere_batches(box)) for index, box in found.reads.items()}
    lost = torn(found.made)
    parted = set[Gather]().union(*map(torn, reads.values()))
    if not lost and not parted:
        return found._replace(reads=reads)
    if not lost and len(parted) == 1 and not any(isinstance(s, Folded) for s in found.made):
        (gather,) = parted
        if build := parted_gathers.builder(node.head, gather, follows(found.made, gather)):
            # An op that works lane by lane keeps the layout, so whole gathers go on from there.
            passes = is_lanewise(node.head)
            left = [at for at, box in reads.items() if torn(box) or not passes]
            reads.update({at: without(reads[at], parted) for at in left})
            shape = extents(found.made, dims(node.type))
            return Step(found.made, reads, partial(build, left, shape))
    return step(node, without(wanted, lost or parted))


def _mere_batches(box: Box) -> set[Gather]:
    spans = members(box)
    picking = {span.gather for span in spans if span.axis in span.gather.picked}
    return {span.gather for span in spans} - picking


def _mapped(node: Node, wanted: Box) -> Step:
    """A map along an axis needs the same positions of the operands that run along it."""
    in_steps = mapped_axes(node.head)
    made = tuple(span if in_step else None for span, in_step in zip(wanted, in_steps))
    reads: dict[int, list[Span]] = {
        index: [None] * len(shape_of(x.type)) if x.type.is_plain else []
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
    made, read = list[Span](), list[Span]()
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
    sizes = list(zip(node.type.dims, x.type.dims))
    given = [at for at, (n, m) in enumerate(sizes) if len(starts) == len(sizes) or n != m]
    start = dict(zip(given, starts))
    own = [None if n == m else RunAt(n, start[at], node.head) for at, (n, m) in enumerate(sizes)]
    made = tuple(None if picks else span for picks, span in zip(own, wanted))
    read = tuple(picks or span for picks, span in zip(own, wanted))
    kept = dict.fromkeys(range(1, len(node.args)), ())
    return Step(made, {0: read, **kept}, lambda part, *_: part)


def _of_pick(node: Node, wanted: Box) -> Step:
    """A gather of few positions is itself a part of its source."""
    pick = role(node.head, Pick)
    reads: dict[int, Box] = dict.fromkeys(range(len(node.args)), ())
    source = dims(node.args[pick.source].type)
    if any(wanted[at] for at in pick.points):
        mapped = _mapped(node, wanted)
        if any(mapped.made):
            return mapped
    gather = GatherOp(node)
    made = tuple(None if at in pick.points else span for at, span in enumerate(wanted))
    box = tuple(None if at is None else made[at] for at in pick.axes)
    is_part = gather.is_short and not members(box)
    own = picked(gather, len(source)) if is_part else whole(len(source))
    reads[pick.source] = tuple(member or span for member, span in zip(own, box))
    shape = extents(made, node.type.dims)

    def build(*operands: Node) -> Node:
        x = operands[pick.source]
        part = x if is_part else gather.in_place(x, {axis: axis for axis in gather.members})
        return gather.as_result(part, shape)

    return Step(made, reads, build)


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


def _of_concat(node: Node, wanted: Box) -> Step:
    """Only the parts that overlap the box matter."""
    concat = role(node.head, roles.Concat)
    made, moved = _along(node, wanted)
    sizes = [dims(part.type)[concat.axis] for part in node.args]
    if [axis for axis, _, _ in moved] != [concat.axis] or DYNAMIC in sizes:
        return _mapped(node, wanted)
    reads, low = {}, 0
    for index, size in enumerate(sizes):
        if inside := within_bounds(moved[0][1], low, low + size):
            reads[index] = replaced(made, concat.axis, span_of(inside, size))
        low += size
    if not all(0 <= end <= low for end in (moved[0][1][0], moved[0][1][-1] + 1)):
        raise Unfit("out of bounds at run time")
    return Step(made, reads, partial(spell, concat, node.head))


def _of_update(node: Node, wanted: Box) -> Step:
    """A box needs only what was written, if it lies inside that; and nothing of it, if apart."""
    made = tuple(None if isinstance(span, Picks) else span for span in wanted)
    sizes, starts, read = dims(node.args[0].type), role(node.head, Update).start, list[Span]()
    offsets, counts = [], []
    for span, extent, start, size in zip(made, node.type.dims, starts, sizes):
        positions = positions_of(span, extent)
        if not (inside := within_bounds(positions, start, start + size)):
            return Step(made, {1: made}, lambda whole: whole)
        read.append(span_of(inside, size))
        offsets.append(positions.index(inside.start + start))
        counts.append(len(inside))
    if tuple(counts) == extents(made, node.type.dims):
        return Step(made, {0: tuple(read)}, lambda part: part)
    return Step(made, {0: tuple(read), 1: made}, partial(spell, Update(tuple(offsets)), node.head))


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
            found = within_bounds(places, positions.start, positions.stop)
            first = (found.start + positions.start - low[axis]) // gap
            inside, before = range(first, first + len(found)), found.start
        else:
            inside = within_bounds(positions, low[axis], low[axis] + extent)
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
            inside = within_bounds(positions, low, low + extent)
            read, multiples = (
                replaced(read, axis, span_of(inside, extent)),
                replaced(multiples, axis, 1),
            )
        else:
            made, read = replaced(made, axis, None), replaced(read, axis, None)
    return Step(made, {0: read}, partial(spell, Tile(multiples), node.head))


def _of_windows(node: Node, wanted: Box) -> Step:
    """Some windows need the run of the operand that they cover, and only their own margins."""
    made, reads, build = _mapped(node, wanted)
    windows = role(node.head, Sliding).windows
    for axis, (span, window) in enumerate(zip(wanted, windows)):
        if window is None or made[axis] or not isinstance(span, range):
            continue
        extent = dims(node.args[0].type)[window.axis]
        start = span[0] * window.stride - window.low
        end = span[-1] * window.stride - window.low + window.extent
        if max(start, 0) < min(end, extent):
            made = replaced(made, axis, span)
            covered = span_of(range(max(start, 0), min(end, extent)), extent)
            reads[0] = replaced(reads[0], window.axis, covered)
            for init in range(2, len(node.args)):
                if node.args[init].type is node.type:
                    reads[init] = replaced(reads[init], axis, span)
            stride = window.stride * span.step
            less = Window(*window[:2], stride, max(-start, 0), max(end - extent, 0))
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
    if made != wanted and node.type.is_static and node.args[0].type.is_static:
        with suppress(Unfit):
            made, read = wanted, _refolded(wanted, node.head)
    reshape = roles.Reshape(extents(made, target))
    return Step(made, {0: read}, partial(spell, reshape, node.head))


def _refolded(box: Box, reshape: Head) -> Box:
    """Where the operand splits only axes that are taken whole, or along a diagonal."""
    pending = [part for part in zip(*unfolded(box, reshape.type.dims)) if part[1] != 1][::-1]
    found = []
    for extent in reshape.inputs[0].dims:
        spans, sizes = list[Span](), list[int]()
        while (left := extent // math.prod(sizes)) > 1:
            span, size = pending.pop()
            if max(size, left) % min(size, left) or (isinstance(span, Picks) and size > left):
                raise Unfit("a cut runs across an axis")
            if size > left:
                span, inner = _parted(span, size // left, left, reshape)
                pending.append((inner, size // left))
            spans.append(span)
            sizes.append(min(size, left))
        found.append(folded(tuple(spans), tuple(sizes)))
    return tuple(found)


def _parted(span: Span, width: int, height: int, like: Head) -> Box:
    if not isinstance(span, range):
        return None, None
    with suppress(Unfit):
        return _regrouped((span,), (height * width,), (height, width))
    line = Diagonal(span, width, like)
    return Member(len(span), line, 0), Member(1, line, 1)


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
    if runs:
        raise Unfit("two cuts fall on one axis")
    return tuple(reversed(found))


_RULES: Sequence[tuple[type[roles.Role], Callable[[Node, Box], Step]]] = (
    (roles.Slice, _of_slice),
    (SliceAt, _of_slice_at),
    (Pick, _of_pick),
    (roles.Concat, _of_concat),
    (Update, _of_update),
    (roles.Pad, _of_pad),
    (roles.Reverse, _of_reverse),
    (Tile, _of_tile),
    (Sliding, _of_windows),
    (roles.Reshape, _of_reshape),
)
