"""Vectors that are written to a tensor and read back."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from eqopt.dialects import arith, tensor, vector
from eqopt.dialects.vector.transfers import Axes
from eqopt.dialects.vector.types import UNIT, Extent, extents, vector_with
from eqopt.egraph.terms.nodes import make, with_args
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    Node,
    OpClass,
    Program,
    Type,
    Var,
    computed,
    const,
    each,
    equal,
    improve,
    normal_form,
    rule,
)

_LOOK_BACK = 64


def _spans(vector_type: Type, axes: Axes, rank: int) -> list[Extent]:
    """How far a transfer reaches along each axis of its tensor."""
    along = dict(zip(axes, extents(vector_type)))
    return [along.get(axis, UNIT) for axis in range(rank)]


@computed
def _covers(vector_type: Type, axes: Axes, whole: Type) -> bool:
    return _spans(vector_type, axes, whole.rank) == [(size, False) for size in whole.dims]


@computed
def _as_read(x: Node, written: Axes, read: Axes, rank: int, result: Type) -> Any:
    """`x` in the layout in which a read of the same elements finds it."""
    if _spans(x.type, written, rank) != _spans(result, read, rank):
        return None
    if written == read:
        return x
    # Bring `x` to the rank of the result, with the axes that it keeps still in their order.
    kept = [(axis, dim) for axis, dim in zip(written, extents(x.type)) if axis in read]
    added = [dim for dim, axis in enumerate(read) if axis not in written]
    order = added + [read.index(axis) for axis, _ in kept]
    padded = vector_with([UNIT] * len(added) + [dim for _, dim in kept], result.element)
    leading = len(added) if order[: len(added)] == list(range(len(added))) else 0
    if leading:  # the broadcast adds these
        padded = vector_with(extents(padded)[leading:], result.element)
        order = [dim - leading for dim in order[leading:]]
    value = x if padded is x.type else make(vector.shape_cast, [x], padded)
    if order != sorted(order):
        value = make(vector.transpose, [value], perm=tuple(map(order.index, range(len(order)))))
    return value if value.type is result else make(vector.broadcast, [value], result)


@computed
def _either_in_bounds(a: tuple[bool, ...], b: tuple[bool, ...]) -> bool:
    return all(a) or all(b)


@rule
def read_what_was_written(
    x: Var, t: Var, pad: Var, at: Var, w: Var, r: Var, a: Var, b: Var, T: Var
) -> Law:
    """The same elements come back, perhaps turned or repeated, if none fell off the edge."""
    written = vector.transfer_write(x, t, *at, axes=w, in_bounds=a)
    return improve(
        vector.transfer_read(written, pad, *at, axes=r, in_bounds=b)[T],
        _as_read(x, w, r, t.type.rank, T),
        _either_in_bounds(a, b),
    )


@rule
def write_what_was_read(t: Var, pad: Var, at: Var, axes: Var) -> Law:
    """Each element goes back to its place, and the padding falls off the edge again."""
    read = vector.transfer_read(t, pad, *at, axes=axes, in_bounds=ANY)
    return improve(vector.transfer_write(read, t, *at, axes=axes, in_bounds=ANY), t)


@computed
def _all_zero(indices: tuple[Literal, ...]) -> bool:
    return all(index.scalar == 0 for index in indices)


@rule
def transfer_whole_tensor(t: Var, old: Var, pad: Var, axes: Var, T: Var, zeros: Var) -> Law:
    """A vector that holds all of one tensor makes any other like it."""
    origin = each(const(zeros), zeros)
    read = vector.transfer_read(t, pad, *origin, axes=axes, in_bounds=ANY)[T]
    return improve(
        vector.transfer_write(read, old, *origin, axes=axes, in_bounds=ANY),
        t,
        _covers(T, axes, t.type),
        _all_zero(zeros),
    )


@rule
def transfer_read_of_cast(t: Var, rest: Var, axes: Var, b: Var, masked: Var) -> Law:
    """A read goes by the run-time shape, which a cast keeps."""
    attrs = {"axes": axes, "in_bounds": b, "masked": masked}
    return improve(
        vector.transfer_read(tensor.cast(t), *rest, **attrs),
        vector.transfer_read(t, *rest, **attrs),
    )


@rule
def transfer_write_into_cast(x: Var, t: Var, rest: Var, axes: Var, b: Var, masked: Var) -> Law:
    """A write goes by the run-time shape, and keeps it."""
    attrs = {"axes": axes, "in_bounds": b, "masked": masked}
    return equal(
        vector.transfer_write(x, tensor.cast(t), *rest, **attrs),
        tensor.cast(vector.transfer_write(x, t, *rest, **attrs)),
        backwards="reusing",
    )


Transfer = OpClass("transfer", vector.transfer_read, vector.transfer_write)


@rule
def transfer_every_lane(xs: Var, mask: Var) -> Law:
    """A mask that is all true masks nothing."""
    return equal(
        Transfer(*xs, const(mask), masked=True), Transfer(*xs, masked=False), mask.scalar == -1
    )


@rule
def read_no_lane(t: Var, pad: Var, at: Var) -> Law:
    """Every lane is padding."""
    read = vector.transfer_read(t, pad, *at, 0, axes=ANY, in_bounds=ANY, masked=True)
    return improve(read, vector.broadcast(pad))


@rule
def write_no_lane(x: Var, t: Var, at: Var) -> Law:
    """Nothing is written."""
    return improve(vector.transfer_write(x, t, *at, 0, axes=ANY, in_bounds=ANY, masked=True), t)


@rule
def gather_no_lane(address: Var, otherwise: Var) -> Law:
    """Every lane is passed through."""
    return improve(vector.gather(*address, 0, otherwise), otherwise)


@rule
def scatter_no_lane(t: Var, address: Var, x: Var) -> Law:
    """Nothing is written."""
    return improve(vector.scatter(t, *address, 0, x), t)


def _sides(transfer: Node) -> tuple[Type, Type]:
    """The types of the vector and of the tensor."""
    if transfer.op is vector.transfer_write:
        return transfer.args[0].type, transfer.type
    return transfer.type, transfer.args[0].type


@normal_form(Transfer)
def transfers_in_bounds(program: Program) -> Iterator[tuple[Node, Any]]:
    """A bound that a constant index and a static size are known to keep needs no test."""
    for node in program.nodes:
        if node.op not in Transfer:
            continue
        (lanes, whole), flags = _sides(node), list(node.attrs["in_bounds"])
        for dim, (axis, (size, scales)) in enumerate(zip(node.attrs["axes"], extents(lanes))):
            if axis is not None and not scales and (start := node.args[2 + axis].literal):
                flags[dim] |= 0 <= start.scalar <= whole.dims[axis] - size
        if tuple(flags) != node.attrs["in_bounds"]:
            yield node, node.op(*node.args, **{**node.attrs, "in_bounds": tuple(flags)})


class _Region:
    """The elements that a transfer may touch."""

    def __init__(self, transfer: Node) -> None:
        lanes, whole = _sides(transfer)
        self.spans = _spans(lanes, transfer.attrs["axes"], whole.rank)
        self.starts = [_offset_from(index) for index in transfer.args[2 : 2 + whole.rank]]

    def _axes(self, other: _Region) -> Iterator[tuple[int | None, Extent, Extent]]:
        """Along each axis: how far the other starts after this one, if known; and both spans."""
        for (a, i), (b, j), *spans in zip(self.starts, other.starts, self.spans, other.spans):
            yield (j - i if a is b else None), spans[0], spans[1]

    def avoids(self, other: _Region) -> bool:
        return any(
            gap is not None
            and abs(gap) < 2**31  # however wide `index` is, and however the sums wrap
            and ((gap >= mine[0] and not mine[1]) or (-gap >= its[0] and not its[1]))
            for gap, mine, its in self._axes(other)
        )

    def holds(self, other: _Region) -> bool:
        return all(
            (gap == 0 and mine == its)
            or (gap is not None and not its[1] and 0 <= gap <= mine[0] - its[0])
            for gap, mine, its in self._axes(other)
        )


def _offset_from(index: Node) -> tuple[Node | None, int]:
    if index.literal is not None:
        return None, index.literal.scalar
    if index.op is arith.addi:
        for base, offset in (index.args, index.args[::-1]):
            if offset.literal is not None:
                return base, offset.literal.scalar
    return index, 0


@normal_form(Transfer)
def unrelated_writes(program: Program) -> Iterator[tuple[Node, Any]]:
    """A read does not see writes to other elements, and a write hides earlier ones to its own."""
    for node in program.nodes:
        if node.op is vector.transfer_read:
            region, base = _Region(node), node.args[0]
            for _ in range(_LOOK_BACK):
                if base.op is not vector.transfer_write or not region.avoids(_Region(base)):
                    break
                base = base.args[1]
            if base is not node.args[0]:
                yield node, with_args(node, (base, *node.args[1:]))
        elif node.op is vector.transfer_write and not node.attrs["masked"]:
            yield from _without_hidden_write(node, program)


def _without_hidden_write(last: Node, program: Program) -> Iterator[tuple[Node, Node]]:
    region, chain = _Region(last), [last]
    while (base := chain[-1].args[1]).op is vector.transfer_write and len(chain) < _LOOK_BACK:
        if region.holds(_Region(base)):
            base = base.args[1]
            for write in reversed(chain):
                base = with_args(write, (write.args[0], base, *write.args[2:]))
            yield last, base
            return
        if program.uses[base] > 1:
            return
        chain.append(base)
