"""Products with a one-hot: a gather, a sum by segments, or at worst the one-hot written out."""

from __future__ import annotations

import math
from collections.abc import Collection

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.elementwise import conversion
from eqopt.egraph.terms.lookups import SegmentSum
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.types import I1, Unfit
from eqopt.rules.contraction.planner.products import Labels, Mode
from eqopt.rules.contraction.planner.writing import Tensor, Writer, labelled

_EQUAL = roles.Elementwise("cmpi", "eq")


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


def written_out(writer: Writer, mask: Tensor) -> Tensor:
    if mask.mode is Mode.SELECTING:
        raise Unfit("a product with zero would not hide a NaN")
    shape = mask.node.type.size, mask.size // mask.node.type.size
    positions = writer.spell(roles.Broadcast((0,), shape), writer.reshaped(mask.node, shape[:1]))
    hits = writer.spell(_EQUAL, positions, writer.spell(roles.Iota(positions.type, 1)))
    widening = conversion(I1, writer.element)
    assert widening is not None
    return mask._replace(node=writer.spell(widening, hits), mode=Mode.PLAIN)


def _clamped(writer: Writer, positions: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The nearest positions in range, and whether each was in range."""
    node = given = writer.shaped(positions)
    if not node.type.is_unsigned:
        node = writer.spell(roles.Elementwise("maxsi"), node, writer.splat(node.type, 0))
    least = roles.Elementwise("minui" if node.type.is_unsigned else "minsi")
    node = writer.spell(least, node, writer.splat(node.type, count - 1))
    return positions._replace(node=node), positions._replace(node=writer.spell(_EQUAL, node, given))


def _zeroed(writer: Writer, x: Tensor, valid: Tensor) -> Tensor:
    node, condition = writer.shaped(x), writer.shaped(writer.arranged(valid, x.labels, x.axes))
    zeros = writer.splat(node.type, 0)
    return x._replace(node=writer.spell(roles.Elementwise("select"), condition, node, zeros))


def _in_rows(writer: Writer, positions: Tensor, rows: Labels, count: int) -> Node:
    """Positions in a table that has `count` places for each value of the labels `rows`."""
    node, axes = positions.node, positions.axes
    for label in reversed(rows):
        if count * axes[label] > 1 << node.type.width - 1:
            raise Unfit("the positions would wrap")
        row = writer.spell(roles.Iota(node.type, positions.labels.index(label)))
        start = writer.spell(roles.Elementwise("muli"), row, writer.splat(node.type, count))
        node, count = writer.spell(roles.Elementwise("addi"), node, start), count * axes[label]
    return node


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
    positions, valid = _clamped(writer, positions, count)
    flat = writer.reshaped(_in_rows(writer, positions, rows, count), (positions.size,))
    node = writer.spell(roles.Take(place), writer.reshaped(table.node, shape), flat)
    taken = labelled(node, (*before, *positions.labels, *after), {**table.axes, **mask.axes})
    return _zeroed(writer, taken, valid)


def segmented(writer: Writer, mask: Tensor, values: Tensor, kept: Collection[int]) -> Tensor:
    """Their product, summed over the labels of the positions."""
    positions, hot, count = _split(mask)
    rows = positions.labels
    if any(n in kept or n not in values.labels for n in rows) or set(hot) & set(values.labels):
        raise Unfit("the positions are not summed here")
    others = tuple([label for label in values.labels if label not in rows])
    positions, valid = _clamped(writer, positions, count)
    values = _zeroed(writer, writer.arranged(values, (*rows, *others)), valid)
    table = writer.reshaped(values.node, (positions.size, *values.extents[len(rows) :]))
    flat = writer.reshaped(positions.node, (positions.size,))
    node = writer.spell(SegmentSum(count), table, flat)
    return labelled(node, (*hot, *others), {**values.axes, **mask.axes})
