"""Along which axes an op is a map, by its roles; and the same op with other extents there."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import TypeVar

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import InStep, Mapped, Resized, Tile
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.roles import Axes, Role, role_of, spell
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import Type, Unfit, results_of

R = TypeVar("R", bound=Role)


def role(head: Head, kind: type[R]) -> R:
    if (found := role_of(head, kind)) is None:
        raise Unfit(f"{head.op} is no {kind.__name__} here")
    return found


def shape_of(type_: Type) -> Axes:
    """Also of an op's several results, if they have one shape."""
    shapes = {dims(part) for part in type_.parts or (type_,)}
    if len(shapes) != 1:
        raise Unfit("the results differ in shape")
    return shapes.pop()


def with_shape(type_: Type, shape: Axes) -> Type:
    if type_.parts:
        return results_of(part.with_shape(shape) for part in type_.parts)
    return type_.with_shape(shape)


def is_lanewise(head: Head) -> bool:
    return bool(head.op.lanes or head.op is RESULT or role_of(head, roles.Elementwise))


@lru_cache(maxsize=4096)
def mapped_axes(head: Head) -> tuple[InStep | None, ...]:
    """As in `Mapped`. An operand's axis that stretches from 1 does not count as running along."""
    shape = shape_of(head.type)
    return tuple(
        in_step and _checked(head, in_step, extent)
        for in_step, extent in zip(_claimed(head, shape), shape, strict=True)
    )


def _checked(head: Head, in_step: InStep, extent: int) -> InStep | None:
    spare = (None,) * (len(head.inputs) - len(in_step))
    found = [None if axis is None else shape_of(x)[axis] for x, axis in zip(head.inputs, in_step)]
    if not set(found) <= {None, 1, extent}:
        return None
    return (*(axis if own == extent else None for axis, own in zip(in_step, found)), *spare)


def _claimed(head: Head, shape: Axes) -> Iterable[InStep | None]:
    if declared := role_of(head, Mapped):
        return declared.axes
    axes = range(len(shape))
    if is_lanewise(head):
        lanes = [x.is_shaped or bool(x.parts) for x in head.inputs[: head.op.lanes or None]]
        ranks = [len(shape_of(x)) if is_lane else 0 for x, is_lane in zip(head.inputs, lanes)]
        if not set(ranks) <= {0, len(shape)}:
            raise Unfit("the ranks differ")
        return [tuple(axis if rank else None for rank in ranks) for axis in axes]
    if concat := role_of(head, roles.Concat):
        return [None if axis == concat.axis else (axis,) * len(head.inputs) for axis in axes]
    count, claimed = _claimed_by_role(head, shape)
    # A further operand is an init, which has the result's shape.
    if not all(x is head.type or not x.is_shaped for x in head.inputs[count:]):
        raise Unfit("an operand has no known use")
    return [
        in_step and (*in_step, *(axis if x is head.type else None for x in head.inputs[count:]))
        for axis, in_step in enumerate(claimed)
    ]


def _claimed_by_role(head: Head, shape: Axes) -> tuple[int, Sequence[InStep | None]]:
    """How many operands the role speaks of, and their axes."""
    axes = range(len(shape))

    def place(items: Axes, item: int) -> int | None:
        return items.index(item) if item in items else None

    if product := role_of(head, roles.Contraction):
        labels = (product.left, product.right)
        return 2, [
            None
            if any(side.count(label) > 1 for side in labels)
            else tuple(place(side, label) for side in labels)
            for label in product.result
        ]
    if broadcast := role_of(head, roles.Broadcast):
        return 1, [(place(broadcast.axes, axis),) for axis in axes]
    if transpose := role_of(head, roles.Transpose):
        return 1, [(axis,) for axis in transpose.perm]
    if reduce := role_of(head, roles.Reduce):
        if reduce.keeps_axes:
            return 1, [None if axis in reduce.axes else (axis,) for axis in axes]
        return 1, [(axis,) for axis in range(head.inputs[0].rank) if axis not in reduce.axes]
    if pad := role_of(head, roles.Pad):
        margins = zip(pad.low, pad.high, pad.interior)
        return 2, [None if any(amounts) else (a, None) for a, amounts in enumerate(margins)]
    return 1, [(axis,) if is_kept else None for axis, is_kept in enumerate(_kept(head, shape))]


def _kept(head: Head, shape: Axes) -> list[bool]:
    if reverse := role_of(head, roles.Reverse):
        return [axis not in reverse.axes for axis in range(len(shape))]
    if tile := role_of(head, Tile):
        return [times == 1 for times in tile.multiples]
    spans = zip(role(head, roles.Slice).start, shape, dims(head.inputs[0]))
    return [start == 0 and size == extent for start, size, extent in spans]


def resized(head: Head, operands: Sequence[Node], shape: Axes) -> Node:
    """The op on operands whose extents along its mapped axes are those of `shape`."""
    if slice_ := role_of(head, roles.Slice):
        return spell(replace(slice_, shape=shape), head, operands[0])
    if broadcast := role_of(head, roles.Broadcast):
        return spell(replace(broadcast, shape=shape), head, operands[0])
    with suppress(Unfit):
        return spell(Resized(shape), head, *operands)
    return make(head.op, operands, with_shape(head.type, shape), **head.attrs)
