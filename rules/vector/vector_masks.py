"""Masks that are true in a box, and stay so when they are cut, turned or reshaped."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from eqopt.dialects import arith, vector
from eqopt.dialects.vector.types import UNIT, Extent, extents
from eqopt.egraph.terms.types import INDEX
from eqopt.rules import Node, OpClass, Program, Type, const, normal_form

Bound = int | Node | None
"""Where a mask ends along one axis. None is the end of the axis, however long that is."""

MakesMask = OpClass("mask", vector.create_mask, vector.constant_mask)


def _clamped(bound: int, dim: Extent) -> Bound:
    size, scales = dim
    return None if bound >= size and not scales else max(bound, 0)


def _given(operand: Node, dim: Extent) -> Bound:
    if operand.literal is not None:
        return _clamped(operand.literal.scalar, dim)
    factors = operand.args if operand.op is arith.muli else ()
    for scale, count in (factors, factors[::-1]) if factors else ():
        if scale.op is vector.vscale and count.literal and dim[0] <= count.literal.scalar < 2**31:
            return None
    return None if operand.op is vector.vscale and dim[0] == 1 else operand


def _made(node: Node) -> list[Bound]:
    dims = extents(node.type) or (UNIT,)
    if node.op is vector.create_mask:
        return [_given(operand, dim) for operand, dim in zip(node.args, dims)]
    return [None if n == size else n for n, (size, _) in zip(node.attrs["bounds"], dims)]


def _extracted(box: list[Bound], position: tuple[int | None, ...]) -> list[Bound] | None:
    outer = list(zip(position, box))
    if any(isinstance(bound, int) and at is not None and at >= bound for at, bound in outer):
        return [0]
    inside = (bound is None or (isinstance(bound, int) and at is not None) for at, bound in outer)
    return box[len(position) :] if all(inside) else None


def _sliced(box: list[Bound], start: tuple[int, ...], type_: Type) -> list[Bound] | None:
    if any(isinstance(bound, Node) and at for bound, at in zip(box, start)):
        return None  # `bound - at` could wrap round
    return [
        _clamped(bound - at, dim) if isinstance(bound, int) else bound
        for bound, at, dim in zip(box, start, extents(type_))
    ]


def _reshaped(box: list[Bound], old: Type, new: Type) -> list[Bound] | None:
    """Dimensions of size 1 that are true come and go freely."""
    if any(bound is not None for bound, dim in zip(box, extents(old)) if dim == UNIT):
        return None
    if [dim for dim in extents(old) if dim != UNIT] != [d for d in extents(new) if d != UNIT]:
        return None
    bounds = (bound for bound, dim in zip(box, extents(old)) if dim != UNIT)
    return [None if dim == UNIT else next(bounds) for dim in extents(new)]


def _moved(node: Node, box: list[Bound]) -> list[Bound] | None:
    source = node.args[0].type
    if node.op is vector.extract:
        return _extracted(box, node.attrs["position"])
    if node.op is vector.transpose:
        return [box[axis] for axis in node.attrs["perm"]]
    if node.op is vector.extract_strided_slice:
        return _sliced(box, node.attrs["start"], node.type)
    return _reshaped(box, source, node.type) if node.op is vector.shape_cast else None


def _spelled(box: list[Bound], type_: Type) -> Any:
    if 0 in box or all(bound is None for bound in box):
        return const(0 if 0 in box else -1)[type_]
    dims = extents(type_) or (UNIT,)
    sizes = [size if bound is None else bound for bound, (size, _) in zip(box, dims)]
    scaled = {bound is None for bound, (_, scales) in zip(box, dims) if scales}
    if False not in scaled and not any(isinstance(bound, Node) for bound in box):
        return vector.constant_mask(bounds=tuple(sizes))
    if True in scaled:
        return None
    return vector.create_mask(*(n if isinstance(n, Node) else const(n)[INDEX] for n in sizes))


@normal_form(
    MakesMask, vector.extract, vector.transpose, vector.extract_strided_slice, vector.shape_cast
)
def mask_boxes(program: Program) -> Iterator[tuple[Node, Any]]:
    """A part of a box, a turned box and a box with other unit dimensions are boxes."""
    boxes: dict[Node, list[Bound]] = {}
    for node in program.nodes:
        if node.op in MakesMask:
            box: list[Bound] | None = _made(node)
        elif node.args and node.args[0] in boxes:
            box = _moved(node, boxes[node.args[0]])
        else:
            continue
        if box is None:
            continue
        if len(box) == node.type.rank > 0:
            boxes[node] = box
        spelling = _spelled(box, node.type)
        if spelling is not None and spelling.op is not node.op:
            yield node, spelling
