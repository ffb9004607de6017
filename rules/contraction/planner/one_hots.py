"""Products with a one-hot: a gather or slice, a sum by segments or padding, or at worst in full."""

from __future__ import annotations

import math
from collections.abc import Collection

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.lookups import SegmentSum
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.roles import Axes
from eqopt.egraph.terms.types import Unfit
from eqopt.rules.contraction.planner.masks import range_in
from eqopt.rules.contraction.planner.products import Labels, Mode
from eqopt.rules.contraction.planner.writing import Tensor, Writer, labelled

_EQUAL = roles.Elementwise("cmpi", "eq")
_SELECT = roles.Elementwise("select")


def hot_labels(mask: Tensor) -> Labels:
    """The last ones, which the positions lack."""
    count, size = 0, mask.node.type.size
    while math.prod(mask.extents[:count]) < size:
        count += 1
    return mask.labels[count:]


def _split(mask: Tensor) -> tuple[Tensor, Labels, int]:
    """The positions, the labels that they index, and how many places those have."""
    hot = hot_labels(mask)
    positions = labelled(mask.node, mask.labels[: -len(hot)], mask.axes)
    if len(mask.axes) < len(mask.labels):
        raise Unfit("the diagonal of a one-hot")
    return positions, hot, mask.size // positions.size


def _spelled(writer: Writer, positions: Node) -> Node:
    if (run := range_in(positions)) is None:
        return positions
    type_ = positions.type
    steps = writer.spell(roles.Iota(type_, 0)), writer.splat(type_, run.step)
    offsets = writer.spell(roles.Elementwise("muli"), *steps)
    return writer.spell(roles.Elementwise("addi"), offsets, writer.splat(type_, run.start))


def _require_room(positions: Node, count: int) -> None:
    if count > 1 << positions.type.width - 1:
        raise Unfit("the positions would wrap")


def written_out(writer: Writer, mask: Tensor) -> Tensor:
    if mask.mode is not Mode.ONE_HOT:
        raise Unfit("a product with zero would not hide a NaN")
    shape = mask.node.type.size, mask.size // mask.node.type.size
    _require_room(mask.node, shape[1])
    flat = writer.reshaped(_spelled(writer, mask.node), shape[:1])
    positions = writer.spell(roles.Broadcast((0,), shape), flat)
    hits = writer.spell(_EQUAL, positions, writer.spell(roles.Iota(positions.type, 1)))
    return mask._replace(node=writer.as_numbers(hits), mode=Mode.PLAIN)


def _clamped(writer: Writer, positions: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The nearest positions in range, and whether each was in range."""
    _require_room(positions.node, count)
    node = given = writer.reshaped(_spelled(writer, positions.node), positions.extents)
    if not node.type.is_unsigned:
        node = writer.spell(roles.Elementwise("maxsi"), node, writer.splat(node.type, 0))
    least = roles.Elementwise("minui" if node.type.is_unsigned else "minsi")
    node = writer.spell(least, node, writer.splat(node.type, count - 1))
    return positions._replace(node=node), positions._replace(node=writer.spell(_EQUAL, node, given))


def _in_rows(writer: Writer, positions: Tensor, rows: Labels, count: int) -> Node:
    """Positions in a table that has `count` places for each value of the labels `rows`."""
    node, axes = positions.node, positions.axes
    for label in reversed(rows):
        _require_room(node, count * axes[label])
        row = writer.spell(roles.Iota(node.type, positions.labels.index(label)))
        start = writer.spell(roles.Elementwise("muli"), row, writer.splat(node.type, count))
        node, count = writer.spell(roles.Elementwise("addi"), node, start), count * axes[label]
    return node


def joined(writer: Writer, a: Tensor, b: Tensor) -> Tensor:
    """The product of two one-hots with the same rows, as one along both their axes."""
    (first, hot, count), (second, more, inner) = _split(a), _split(b)
    is_alike = first.labels == second.labels and a.node.type.element is b.node.type.element
    if not is_alike or set(hot) & set(more) or range_in(a.node) or range_in(b.node):
        raise Unfit("they are looked up apart")
    _require_room(a.node, count * inner + 1)
    first, is_row = _clamped(writer, first, count)
    second, is_column = _clamped(writer, second, inner)
    type_ = first.node.type
    start = writer.spell(roles.Elementwise("muli"), first.node, writer.splat(type_, inner))
    place = writer.spell(roles.Elementwise("addi"), start, second.node)
    valid = writer.spell(roles.Elementwise("andi"), is_row.node, is_column.node)
    node = writer.spell(_SELECT, valid, place, writer.splat(type_, count * inner))
    return labelled(node, (*a.labels, *more), {**a.axes, **b.axes})._replace(mode=Mode.ONE_HOT)


def _moved(writer: Writer, x: Node, axis: int, source: range, target: range, extent: int) -> Node:
    """Zeros, but for the `source` positions along an axis, which go to `target`."""
    shape = x.type.dims

    def only(number: int, others: Axes) -> Axes:
        return (*others[:axis], number, *others[axis + 1 :])

    zeros, ones = (0,) * len(shape), (1,) * len(shape)
    if not source:
        return writer.splat(x.type.with_shape(only(extent, shape)), 0)
    if len(source) < shape[axis]:
        part = only(source.start, zeros), only(source.step, ones), only(len(source), shape)
        x = writer.spell(roles.Slice(*part), x)
    if len(target) < extent:
        margins = target.start, extent - 1 - target[-1], target.step - 1
        filler = writer.splat(x.type.with_shape(()), 0)
        x = writer.spell(roles.Pad(*[only(margin, zeros) for margin in margins]), x, filler)
    return x


def _in_range(run: range, count: int) -> tuple[range, range]:
    """Which of the positions lie in `range(count)`, and where."""
    first, end = (min(len(run), max(0, -((run.start - n) // run.step))) for n in (0, count))
    return range(first, end), run[first:end]


def gathered(writer: Writer, mask: Tensor, table: Tensor, kept: Collection[int]) -> Tensor:
    """Their product, summed over the one-hot's own labels."""
    positions, hot, count = _split(mask)
    if any(label in kept or label not in table.labels for label in hot):
        raise Unfit("the one-hot's axis is not summed here")
    rows = tuple([label for label in table.labels if label in positions.labels])
    place = min(map(table.labels.index, (*rows, *hot)))
    before = table.labels[:place]
    after = tuple([label for label in table.labels[place:] if label not in (*rows, *hot)])
    table = writer.arranged(table, (*before, *rows, *hot, *after))
    shape = list(table.extents)
    indexed = slice(place, len(shape) - len(after))
    shape[indexed] = [math.prod(shape[indexed])]
    labels, axes = (*before, *positions.labels, *after), {**table.axes, **mask.axes}
    if (run := range_in(mask.node)) and not rows:
        which, where = _in_range(run, count)
        node = _moved(writer, writer.reshaped(table.node, shape), place, where, which, len(run))
        return labelled(node, labels, axes)
    positions, valid = _clamped(writer, positions, count)
    flat = writer.reshaped(_in_rows(writer, positions, rows, count), (positions.size,))
    node = writer.spell(roles.Take(place), writer.reshaped(table.node, shape), flat)
    taken = labelled(node, labels, axes)
    return taken if mask.mode is Mode.SLICING else writer.zeroed(taken, valid)


def segmented(writer: Writer, mask: Tensor, values: Tensor, kept: Collection[int]) -> Tensor:
    """Their product, summed over the labels of the positions."""
    positions, hot, count = _split(mask)
    rows, axes, run = positions.labels, {**values.axes, **mask.axes}, range_in(mask.node)
    if any(label in kept for label in rows) or not set(hot).isdisjoint(values.labels):
        raise Unfit("the positions are not summed here")
    if mask.mode is Mode.SLICING:
        raise Unfit("a product with zero would not hide a NaN")
    others = tuple([label for label in values.labels if label not in rows])
    if run:
        place = min([values.labels.index(n) for n in rows if n in values.labels], default=0)
        before, after = others[:place], others[place:]
        node = writer.arranged(values, (*before, *rows, *after), axes).node
        shape = [axes[label] for label in others]
        node = writer.reshaped(node, (*shape[:place], len(run), *shape[place:]))
        node = _moved(writer, node, place, *_in_range(run, count), count)
        return labelled(node, (*before, *hot, *after), axes)
    nearest, valid = _clamped(writer, positions, count)
    _require_room(nearest.node, count + 1)
    spare = writer.splat(nearest.node.type, count)  # a row for what is out of range
    flat = writer.spell(_SELECT, valid.node, nearest.node, spare)
    values = writer.arranged(values, (*rows, *others), axes)
    table = writer.reshaped(values.node, (positions.size, *values.extents[len(rows) :]))
    sums = writer.spell(SegmentSum(count + 1), table, writer.reshaped(flat, (positions.size,)))
    node = _moved(writer, sums, 0, range(count), range(count), count)
    return labelled(node, (*hot, *others), axes)
