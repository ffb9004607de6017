"""Telling tensors that only say where: identity matrices, one-hots and reads of a diagonal."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.lookups import Lookup
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.roles import Axes, role_of
from eqopt.egraph.terms.types import I32, Type, Unfit, tensor_of
from eqopt.egraph.terms.values import Undefined, Unsupported, Value

_DEEPEST = 12  # views between a mask and its iota
_MOST_POSITIONS = 2**20
_MOST_STEPS = 64  # in the making of constant positions
_SAME_NUMBER = ("identity", "extsi", "extui", "trunci", "bitcast", "index_cast", "index_castui")


class Seen(NamedTuple):
    """A tensor as it shows through views."""

    node: Node
    axes: dict[int, int]
    """Where each of its long axes lies in the view."""


class Mask(NamedTuple):
    """True where the position along `axis` equals that along `other`, or an element of `other`."""

    axis: int
    other: int | Seen
    negated: bool = False


@lru_cache(maxsize=4096)
def evenly(positions: range) -> Node:
    """A stand-in for evenly spaced positions, which a plan spells as a slice or a padding."""
    if max(abs(positions.start), abs(positions.stop)) >= 2**31:
        raise Unfit("the positions would wrap")
    attrs = {"static": True, "positions": positions}
    return Node(Head.of(LEAF, (), attrs, tensor_of((len(positions),), I32)))


def range_in(node: Node) -> range | None:
    return node.attrs.get("positions") if node.op is LEAF else None


def long_axes(type_: Type) -> Axes:
    return tuple([axis for axis, extent in enumerate(type_.dims) if extent != 1])


def operator_of(node: Node) -> str | None:
    role = role_of(node.head, roles.Elementwise)
    return role.operator if role else None


def _operand_axes(node: Node) -> dict[int, int] | None:
    """For a view that splits and merges no axis, where each axis of its operand goes."""
    if not (node.args and node.type.is_static and node.args[0].type.is_static):
        return None
    if broadcast := role_of(node.head, roles.Broadcast):
        return dict(enumerate(broadcast.axes))
    if transpose := role_of(node.head, roles.Transpose):
        return {old: new for new, old in enumerate(transpose.perm)}
    before, after = node.args[0].type, node.type
    keeps_order = role_of(node.head, roles.Reshape) or operator_of(node) == "identity"
    if keeps_order and [n for n in before.dims if n != 1] == [n for n in after.dims if n != 1]:
        return dict(zip(long_axes(before), long_axes(after)))
    return None


def seen_through_views(node: Node, axes: dict[int, int] | None = None) -> Seen:
    axes = {axis: axis if axes is None else axes[axis] for axis in long_axes(node.type)}
    for _ in range(_DEEPEST):
        places = _operand_axes(node)
        if places is None:
            break
        node = node.args[0]
        axes = {axis: axes[places[axis]] for axis in long_axes(node.type)}
    return Seen(node, axes)


def number_in(node: Node) -> float | None:
    """What every element is, if that is known."""
    literal = seen_through_views(node).node.literal if node.static else None
    is_number = literal and literal.is_splat and (node.type.is_float or node.type.is_int)
    return literal.scalar if literal and is_number else None


def _holds(type_: Type, count: int) -> bool:
    return type_.is_int and count <= 1 << type_.width - 1


def _counter(seen: Seen) -> tuple[int, int] | None:
    """The axis of the view along which the elements count up by one, and the first of them."""
    most, first = max(seen.node.type.dims, default=1), 0
    for _ in range(_DEEPEST):
        node, axes = seen
        if not (node.static and _holds(node.type, most + abs(first))):
            return None
        if iota := role_of(node.head, roles.Iota):
            return (axes[iota.axis], first) if iota.axis in axes else None
        if node.literal:
            counts = len(axes) == 1 and np.array_equal(node.literal.array.ravel(), np.arange(most))
            return (min(axes.values()), first) if counts else None
        operator, place = operator_of(node), 0
        if operator in ("addi", "subi"):
            place = int(operator == "addi" and number_in(node.args[0]) is not None)
            if (step := number_in(node.args[1 - place])) is None:
                return None
            first += int(step if operator == "addi" else -step)
        elif operator not in _SAME_NUMBER:
            return None
        elif node.args[0].type.width != node.type.width:
            inner = _counter(seen_through_views(node.args[0], axes))
            return (inner[0], first) if inner and not inner[1] else None  # it is never negative
        seen = seen_through_views(node.args[place], axes)
    return None


def mask_of(condition: Node) -> Mask | None:
    """What a tensor of booleans says, in its own axes."""
    node, axes = seen_through_views(condition)
    if node.literal:
        pair = identity_in(node)
        return Mask(axes[pair[0]], axes[pair[1]]) if pair else None
    role = role_of(node.head, roles.Elementwise)
    if not (role and role.operator == "cmpi" and role.predicate in ("eq", "ne")):
        return None
    sides, shape = [seen_through_views(arg, axes) for arg in node.args[:2]], condition.type.dims
    counters, negated = list(map(_counter, sides)), role.predicate == "ne"
    if counters[0] and counters[1]:
        (along, first), (axis, second) = sorted(filter(None, counters))
        if axis == along:
            return None
        if (first, shape[along]) == (second, shape[axis]):
            return Mask(axis, along, negated)
        positions = evenly(range(first - second, first - second + shape[along]))
        return Mask(axis, Seen(positions, {0: along}), negated)
    for counter, other in zip(counters, sides[::-1]):
        if counter and not counter[1] and counter[0] not in other.axes.values():
            return Mask(counter[0], other, negated) if other.node.type.is_tensor else None
    return None


def identity_in(node: Node) -> Axes | None:
    """The two axes of a constant that is an identity matrix."""
    axes, literal = long_axes(node.type), node.literal
    if not literal or len(axes) != 2 or len({node.type.dims[axis] for axis in axes}) != 1:
        return None
    if literal.is_splat or node.type.size > _MOST_POSITIONS or literal.data is None:
        return None
    matrix, one = literal.array.squeeze(), -1 if node.type.width == 1 else 1
    is_identity = (matrix.diagonal() == one).all() and np.count_nonzero(matrix) == len(matrix)
    return axes if is_identity else None


def _constant_values(nodes: list[Node]) -> list[Value]:
    values: dict[Node, Value] = {}
    steps = postorder(nodes)
    for node in steps:
        is_small = len(steps) <= _MOST_STEPS and node.type.nominal_size <= _MOST_POSITIONS
        if not is_small or node.op.compute is None or node.op is LEAF:
            raise Unsupported("positions that are not worth computing")
        values[node] = node.op.compute(node.head, *[values[arg] for arg in node.args])
    return [values[node] for node in nodes]


def counted_along(node: Node) -> int | None:
    """The axis of a constant along which each element is its own position."""
    if node.static and _holds(node.type, max(node.type.dims, default=1)):
        with suppress(Unfit, Undefined):
            [value], wanted = _constant_values([node]), np.indices(node.type.dims, sparse=True)
            for axis in long_axes(node.type):
                if (value.data == wanted[axis]).all() and not value.mask.any():
                    return axis
    return None


def diagonal_read(node: Node, lookup: Lookup) -> dict[int, int]:
    """For a lookup that runs along whole axes of its source, the result's axis for each."""
    source, shape = node.args[lookup.source].type, node.type.dims
    others = [arg for at, arg in enumerate(node.args) if at != lookup.source]
    if not all(arg.static for arg in others) or node.type.size > _MOST_POSITIONS:
        raise Unfit("the positions are not known")
    wanted, found = np.indices(shape, sparse=True), {}
    try:
        operands = _constant_values(others)
        for axis in long_axes(source):
            own = np.broadcast_to(np.indices(source.dims, sparse=True)[axis], source.dims)
            given = (*operands[: lookup.source], Value(own), *operands[lookup.source :])
            assert node.op.compute is not None
            read = node.op.compute(node.head, *given)
            for at in long_axes(node.type):
                is_whole = shape[at] == source.dims[axis] and not read.mask.any()
                if is_whole and (read.data == wanted[at]).all():
                    found[axis] = at
            if axis not in found:
                raise Unfit("it reads a part of an axis")
    except Undefined:
        raise Unfit("a position is out of range") from None
    return found
