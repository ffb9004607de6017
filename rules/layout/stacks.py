"""A loop that was unrolled before the export: the same steps on each row, and a concatenation.

That is those steps on all the rows at once, with one more axis.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.roles import Axes, role_of, spell
from eqopt.rules import Node, Program, Unfit, normal_form
from eqopt.rules.layout.along import role
from eqopt.rules.layout.boxes import replaced
from eqopt.rules.layout.conversions import converted
from eqopt.rules.layout.layouts import Concat, dims
from eqopt.rules.layout.views import composed, transposing, unchanged

_MOST_STEPS = 128

Twins = tuple[Node, ...]
"""One value for each row, all of one type."""


@normal_form(Concat)
def concat_of_twins(program: Program) -> Iterator[tuple[Node, Node]]:
    """Parts that are made alike from the rows of a tensor, or from the same, are made together."""
    for node in program.nodes:
        concat, parts = role_of(node.head, roles.Concat), node.args
        if concat and len(parts) > 1 and node.type.is_static and not node.static:
            with suppress(Unfit):
                yield node, _joined(_stacked(parts, node.head), concat.axis, node.head)


def _joined(stack: Node, axis: int, concat: Head) -> Node:
    shape = dims(stack.type)
    view = transposing(shape, (*range(1, axis + 1), 0, *range(axis + 1, len(shape))))
    return converted(stack, view._replace(shape=dims(concat.type)), concat)


def _stacked(parts: Twins, like: Head) -> Node:
    """The parts along a new first axis."""
    stacks: dict[Twins, Node | None] = {}
    pending = [parts]
    while pending:
        twins = pending[-1]
        first = twins[0]
        if len(stacks) + len(pending) > _MOST_STEPS or any(x.type is not first.type for x in twins):
            raise Unfit("too many steps, or not alike")
        if all(x is first or (x.literal and x.head is first.head) for x in twins):
            stacks[pending.pop()] = None
        elif not (first.type.is_tensor and first.type.is_static and first.type.size and first.args):
            raise Unfit("they differ")
        elif any(x.head is not first.head for x in twins):
            stacks[pending.pop()] = _rows(twins)
        else:
            operands = list(zip(*(x.args for x in twins)))
            if missing := [each for each in operands if each not in stacks]:
                pending.append(missing[0])
            else:
                stacks[pending.pop()] = on_stacks(first, [stacks[each] for each in operands])
    return stacks[parts] or copies(parts[0], len(parts), like)


def copies(x: Node, count: int, like: Head) -> Node:
    shape = dims(x.type)
    if not (x.type.is_static and x.type.size):
        raise Unfit("an extent is not known, or there is no element")
    return spell(roles.Broadcast(_shifted(range(len(shape))), (count, *shape)), like, x)


def _shifted(axes: Sequence[int]) -> Axes:
    return tuple(axis + 1 for axis in axes)


def _rows(cuts: Twins) -> Node:
    """From slices of one tensor that follow each other along one axis."""
    first, like, x = role(cuts[0].head, roles.Slice), cuts[0].head, cuts[0].args[0]
    taken = [role(cut.head, roles.Slice) for cut in cuts]
    moves = [b - a for a, b in zip(first.start, taken[1].start)]
    axis = next((axis for axis, move in enumerate(moves) if move), None)
    if axis is None or any(cut.args[0] is not x for cut in cuts):
        raise Unfit("no rows of one tensor")
    size, gap = first.shape[axis], moves[axis]
    for number, found in enumerate(taken):
        start = replaced(first.start, axis, first.start[axis] + number * gap)
        if found != replace(first, start=start):
            raise Unfit("they are not evenly spaced")
    if gap < 0 or (size > 1 and gap != size * first.strides[axis]):
        raise Unfit("they overlap, or leave gaps")
    shape = replaced(first.shape, axis, len(cuts) * size)
    whole = spell(
        roles.Slice(first.start, replaced(first.strides, axis, gap // size), shape), like, x
    )
    split = (*shape[:axis], len(cuts), *first.shape[axis:])
    to_front = transposing(split, (axis, *range(axis), *range(axis + 1, len(split))))
    return converted(whole, composed(unchanged(shape)._replace(shape=split), to_front), like)


def on_stacks(node: Node, stacks: Sequence[Node | None]) -> Node | None:
    """The op on stacks. None stands for an operand, or a result, that is the same in every row."""
    head, lead = node.head, next(filter(None, stacks), None)
    if lead is None:
        return None
    count = lead.type.dims[0]
    shape = (count, *dims(node.type))
    if head.tags:
        raise Unfit("its tags would be lost")
    if lanes := head.op.lanes:
        if any(stacks[lanes:]) or any(x.type.rank != node.type.rank for x in node.args[:lanes]):
            raise Unfit("an operand is no lane")
        spread = [stack or copies(x, count, head) for stack, x in zip(stacks[:lanes], node.args)]
        return make(
            head.op, [*spread, *node.args[lanes:]], node.type.with_shape(shape), **head.attrs
        )
    if concat := role_of(head, roles.Concat):
        parts = [stack or copies(x, count, head) for stack, x in zip(stacks, node.args)]
        return spell(roles.Concat(concat.axis + 1), head, *parts)
    if (product := role_of(head, roles.Contraction)) and not (
        product.accumulates or any(stacks[2:])
    ):
        row = (1 + max((0, *product.left, *product.right)),)
        left, right = (
            (row if stack else ()) + labels
            for stack, labels in zip(stacks, (product.left, product.right))
        )
        factors = [stack or x for stack, x in zip(stacks[:2], node.args)]
        return spell(roles.Contraction(left, right, row + product.result), head, *factors)
    if any(stacks[1:]):
        raise Unfit("no way to map it is known")
    return spell(_with_rows(head, shape), head, lead)


def _with_rows(head: Head, shape: Axes) -> roles.Role:
    if role_of(head, roles.Reshape):
        return roles.Reshape(shape)
    if transpose := role_of(head, roles.Transpose):
        return roles.Transpose((0, *_shifted(transpose.perm)))
    if broadcast := role_of(head, roles.Broadcast):
        return roles.Broadcast((0, *_shifted(broadcast.axes)), shape)
    if cut := role_of(head, roles.Slice):
        return roles.Slice((0, *cut.start), (1, *cut.strides), shape)
    if reverse := role_of(head, roles.Reverse):
        return roles.Reverse(_shifted(reverse.axes))
    reduce = role(head, roles.Reduce)
    return replace(reduce, axes=_shifted(reduce.axes))
