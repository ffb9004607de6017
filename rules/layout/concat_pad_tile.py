"""The ops that make a tensor larger by copying: dropped, merged, or left to broadcasting."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from eqopt.egraph.language.laws import RuleInstance
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import Tile, Update
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.roles import role_of, spell
from eqopt.rules import (
    DYNAMIC,
    Law,
    Node,
    Program,
    Unfit,
    Var,
    computed,
    equal,
    improve,
    normal_form,
    rule,
    tensor,
)
from eqopt.rules.layout.along import role
from eqopt.rules.layout.boxes import replaced
from eqopt.rules.layout.layouts import Concat, Elementwise, Pad, at_run_time, dims, playing

_MOST_PARTS = 64  # of TOSA's 8K level


Copies = playing("tile", Tile)
InnerCopies = Copies.other("inner_tile")
InnerPad = Pad.other("inner_pad")


@computed
def without_empty_parts(concat: Head, parts: Sequence[Node]) -> Node | None:
    joining = role(concat, roles.Concat)
    kept = [part for part in parts if dims(part.type)[joining.axis]]
    return spell(joining, concat, *kept) if 0 < len(kept) < len(parts) else None


@computed
def adds_nothing(pad: Head) -> bool:
    margins = role(pad, roles.Pad)
    gaps = (gap for gap, extent in zip(margins.interior, dims(pad.inputs[0])) if extent != 1)
    return not any((*margins.low, *margins.high, *gaps))


@computed
def cropped(x: Node, pad: Head) -> Node | None:
    margins, shape = role(pad, roles.Pad), dims(pad.type)
    if max((*margins.low, *margins.high, *margins.interior), default=1) > 0 or DYNAMIC in shape:
        return None
    return spell(roles.Slice(tuple(-n for n in margins.low), (1,) * len(shape), shape), pad, x)


@computed
def padded_once(x: Node, fill: Node, inner: Head, outer: Head) -> Node | None:
    """What the first pad cuts away, the second would bring back."""
    first, second = role(inner, roles.Pad), role(outer, roles.Pad)
    if min((*first.low, *first.high), default=0) < 0 or any(second.interior):
        return None
    low, high = (
        tuple(map(operator.add, *pair))
        for pair in ((first.low, second.low), (first.high, second.high))
    )
    return spell(roles.Pad(low, high, first.interior), outer, x, fill)


@computed
def copies_once(tile: Head) -> bool:
    return set(role(tile, Tile).multiples) <= {1}


@computed
def tiled_once(x: Node, inner: Head, outer: Head) -> Node:
    multiples = map(operator.mul, role(inner, Tile).multiples, role(outer, Tile).multiples)
    return spell(Tile(tuple(multiples)), outer, x)


@computed
def before_tiling(
    op: Head, operands: Sequence[Node], x: Node, tile: Head, others: Sequence[Node]
) -> Node | None:
    """The op on `x` as it is, tiled along the axes that no other operand fills."""
    shapes, multiples = [dims(y.type) for y in others], role(tile, Tile).multiples
    if any(len(shape) != len(multiples) for shape in (*shapes, dims(op.type))):
        return None
    if others and "broadcasts" not in op.op.traits:
        return None
    shape, left = list(dims(op.type)), list(multiples)
    for axis, (extent, times) in enumerate(zip(dims(x.type), multiples)):
        beside = {other[axis] for other in shapes} - {1}
        if times == 1:
            continue
        if DYNAMIC in (extent, shape[axis], *beside) or (beside and extent != 1):
            return None
        shape[axis], left[axis] = (shape[axis], 1) if beside else (extent, times)
    inner = make(op.op, operands, op.type.with_shape(shape), **op.attrs)
    return spell(Tile(tuple(left)), tile, inner)


@rule
def concat_of_one(x: Var) -> Law:
    """There is nothing to join."""
    return equal(Concat(x)[x.type], x)


@rule(example={"parts": ("tensor<0x2xf32>", "tensor<3x2xf32>")})
def concat_of_nothing(parts: Var) -> Law:
    """A part with no extent along the axis adds no element."""
    return improve(Concat(*parts), without_empty_parts(Concat, parts))


tensor_concat_of_nothing = RuleInstance(
    "tensor_concat_of_nothing", "tensor_parts", [concat_of_nothing], dialect="tensor"
)


@normal_form(Concat)
def concat_of_concats(program: Program) -> Iterator[tuple[Node, Any]]:
    """Joining along one axis is associative, so a part that nothing else uses need not be made."""
    flattened: dict[Node, list[Node]] = {}
    for node in program.nodes:
        if node.op not in Concat:
            continue
        parts: list[Node] = []
        for index, arg in enumerate(node.args):
            nested = arg.op is node.op and arg.attrs == node.attrs and program.uses[arg] == 1
            room = _MOST_PARTS - len(parts) - len(node.args[index + 1 :])
            parts += flattened[arg] if nested and len(flattened[arg]) <= room else [arg]
        flattened[node] = parts
        if len(parts) > len(node.args):
            yield node, node.op(*parts, **node.attrs)


@normal_form(playing("update", Update))
def updates_as_concat(program: Program) -> Iterator[tuple[Node, Any]]:
    """Updates that fill one axis side by side leave nothing of what was there."""
    for node in program.where(lambda head: role_of(head, Update)):
        with suppress(Unfit):
            yield node, _side_by_side(node)


def _side_by_side(node: Node) -> Node:
    whole, like, parts = node.type.dims, node.head, dict[int, Node]()
    cut = [axis for axis, size in enumerate(node.args[0].type.dims) if size != whole[axis]]
    if len(cut) != 1 or 0 in whole:
        raise Unfit("it is no slab")
    (axis,), filled = cut, 0
    while filled < whole[axis] and len(parts) < _MOST_PARTS:
        start, (part, node) = role(node.head, Update).start[axis], node.args
        if start in parts or replaced(part.type.dims, axis, whole[axis]) != whole:
            raise Unfit("it is no slab of its own")
        parts[start], filled = part, filled + part.type.dims[axis]
    starts = sorted(parts)
    if [0, *(at + parts[at].type.dims[axis] for at in starts)] != [*starts, whole[axis]]:
        raise Unfit("the slabs overlap or leave a gap")
    return spell(roles.Concat(axis), like, *map(parts.__getitem__, starts))


@rule
def pad_nothing(x: Var, fill: Var) -> Law:
    """There is no margin to fill."""
    return improve(Pad(x, fill)[x.type], x, adds_nothing(Pad))


@rule
def pad_as_slice(x: Var, fill: Var) -> Law:
    """Margins that only cut need no filling."""
    return improve(Pad(x, fill), cropped(x, Pad))


@rule
def pad_of_pad(x: Var, fill: Var) -> Law:
    """Margins of the same value add up."""
    # `tensor_pad_of_pad` merges a whole chain of tensor pads at once.
    once = padded_once(x, fill, InnerPad, Pad)
    return improve(Pad(InnerPad(x, fill), fill), once, Pad.op != tensor.pad)


@rule
def tile_once(x: Var) -> Law:
    """One copy is the value itself."""
    return equal(Copies(x)[x.type], x, copies_once(Copies))


@rule
def tile_of_tile(x: Var) -> Law:
    """Copies of copies multiply."""
    return improve(Copies(InnerCopies(x)), tiled_once(x, InnerCopies, Copies))


@rule
def tile_below_elementwise(before: Var, x: Var, after: Var, node: Var) -> Law:
    """Copies give the same results, and a unit axis stretches to another operand's by itself."""
    rest = node.args[Elementwise.op.lanes :]
    return improve(
        Elementwise(*before, Copies(x), *after).named(node),
        before_tiling(Elementwise, (*before, x, *after, *rest), x, Copies, (*before, *after)),
        at_run_time(*before, x, *after),
    )
