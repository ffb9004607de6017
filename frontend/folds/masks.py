"""Folds of the vector ops that stay out of the e-graph: `vector.mask`, and accesses to memory."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from eqopt.frontend.bindings import ir
from eqopt.frontend.folds.editor import Editor, Evaluate, folds
from eqopt.frontend.folds.walking import (
    DYNAMIC,
    create,
    made_by,
)

_PLAIN = {
    "vector.maskedload": "vector.load",
    "vector.expandload": "vector.load",
    "vector.maskedstore": "vector.store",
    "vector.compressstore": "vector.store",
}
_CONTIGUOUS = {"vector.gather": "vector.maskedload", "vector.scatter": "vector.maskedstore"}
_TRANSFERS = ("vector.transfer_read", "vector.transfer_write")


class Fold(NamedTuple):
    name: str
    values: Sequence[ir.Value] | None = None  # for the results; None if the op changed in place


@folds("vector.mask", "vector.load", "vector.store", *_PLAIN, *_CONTIGUOUS, *_TRANSFERS)
def _vector(editor: Editor, op: ir.Operation) -> None:
    for name, values in _folds_of(op, editor.evaluate):
        if values is None:
            editor.done[name] += 1
        else:
            editor.replace(op, values, name)


def _folds_of(op: ir.Operation, evaluate: Evaluate) -> Iterator[Fold]:
    """One with values is the last."""
    if op.name == "vector.mask":
        yield from _fold_region(op)
        return
    base = op.operands[op.name in ("vector.store", "vector.transfer_write")]
    if not isinstance(base.type, ir.MemRefType):
        return
    if _skip_cast(op, base):
        yield Fold("access_of_cast")
    if op.name in _TRANSFERS and _mark_in_bounds(op, evaluate):
        yield Fold("transfer_in_bounds")
    if op.parent.name == "vector.mask":
        return
    if op.name in _TRANSFERS:
        yield from _fold_transfer(op)
    elif op.name in _PLAIN or op.name in _CONTIGUOUS:
        yield from _fold_masked_access(op)


def _fold_region(op: ir.Operation) -> Iterator[Fold]:
    mask, *otherwise = op.operands
    *body, terminator = (inner.operation for inner in op.regions[0].blocks[0].operations)
    values = list(terminator.operands)
    if _uniform(mask) is True or not (body or otherwise):
        for inner in body:
            inner.move_before(op)
        yield Fold("needless_mask", values)
    elif not body and _has_lanes_of(mask, values[0]):
        select = _create("arith.select", [mask, values[0], otherwise[0]], op)
        yield Fold("mask_to_select", [select.result])


def _has_lanes_of(mask: ir.Value, value: ir.Value) -> bool:
    a, b = mask.type, value.type
    return isinstance(b, ir.VectorType) and (a.shape, a.scalable_dims) == (b.shape, b.scalable_dims)


def _fold_transfer(op: ir.Operation) -> Iterator[Fold]:
    *segments, masked = op.attributes["operandSegmentSizes"]
    *operands, mask = op.operands
    if not masked or (enabled := _uniform(mask)) is None:
        return
    if enabled:
        attributes = dict(op.attributes.items())
        attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([*segments, 0])
        yield Fold("needless_mask", list(_create(op.name, operands, op, attributes).results))
    elif not len(op.results):
        yield Fold("empty_mask", [])
    elif not isinstance(operands[-1].type, ir.VectorType):
        yield Fold("empty_mask", [_create("vector.broadcast", operands[-1:], op).result])


def _fold_masked_access(op: ir.Operation) -> Iterator[Fold]:
    *address, mask, data = op.operands
    enabled = _uniform(mask)
    if enabled is False:
        yield Fold("empty_mask", [data] * len(op.results))
        return
    if data.type.rank != 1 or not _is_packed(address[0].type):
        return
    attributes = dict(op.attributes.items())
    if op.name in _CONTIGUOUS:
        if "alignment" in attributes or not _counts_up(address.pop()):
            return
        name, reason = _CONTIGUOUS[op.name], "contiguous_lanes"
    elif enabled:
        name, reason = op.name, "needless_mask"
    else:
        return
    if not enabled:
        new = _create(name, [*address, mask, data], op, attributes)
    else:
        new = _create(
            _PLAIN[name], address if len(op.results) else [data, *address], op, attributes
        )
    yield Fold(reason, list(new.results))


def _is_packed(memref: ir.MemRefType) -> bool:
    """Whether neighbours along the last axis lie in memory as the lanes of a vector do."""
    width = getattr(memref.element_type, "width", 64 if str(memref.element_type) == "index" else 0)
    if width not in (8, 16, 32, 64) or not memref.rank:
        return False
    if isinstance(memref.layout, ir.StridedLayoutAttr):
        return bool(memref.layout.strides[-1] == 1)
    return bool(memref.affine_map == ir.AffineMap.get_identity(memref.rank))


def _skip_cast(op: ir.Operation, base: ir.Value) -> bool:
    cast = made_by(base, "memref.cast")
    if cast is None or not isinstance((source := cast.operands[0]).type, ir.MemRefType):
        return False
    strides = getattr(source.type.layout, "strides", ())
    if not _is_packed(source.type) or any(DYNAMIC < stride < 0 for stride in strides):
        return False  # not every access takes every layout
    op.operands[list(op.operands).index(base)] = source
    return True


def _mark_in_bounds(op: ir.Operation, evaluate: Evaluate) -> bool:
    is_write = op.name == "vector.transfer_write"
    memref, vector = op.operands[is_write].type, op.operands[0].type if is_write else op.result.type
    old = [flag.value for flag in op.attributes["in_bounds"]]
    new = list(old)
    for dim, axis in enumerate(op.attributes["permutation_map"].value.results):
        if not new[dim] and isinstance(axis, ir.AffineDimExpr) and not vector.scalable_dims[dim]:
            start = evaluate(op.operands[1 + is_write + axis.position])
            last = memref.shape[axis.position] - vector.shape[dim]  # negative if dynamic
            new[dim] = start is not None and 0 <= start <= last
    if new != old:
        op.attributes["in_bounds"] = ir.ArrayAttr.get([ir.BoolAttr.get(flag) for flag in new])
    return new != old


def _uniform(mask: ir.Value) -> bool | None:
    """True or False if every lane is known to be that."""
    if (op := made_by(mask, "vector.constant_mask")) is not None:
        bounds = list(op.attributes["mask_dim_sizes"])
        return False if 0 in bounds else True if bounds == (mask.type.shape or [1]) else None
    numbers = _numbers(mask)
    if numbers is None or not numbers.is_splat:
        return None
    return bool(numbers.get_splat_value().value)


def _counts_up(offsets: ir.Value) -> bool:
    """Whether the lanes are 0, 1, 2 and so on."""
    type_, numbers = offsets.type, _numbers(offsets)
    if type_.scalable or type_.shape[0] > 2 ** (getattr(type_.element_type, "width", 32) - 1):
        return False
    if numbers is None:
        return made_by(offsets, "vector.step") is not None
    counted = [ir.IntegerAttr.get(type_.element_type, n) for n in range(type_.shape[0])]
    return bool(numbers == ir.DenseElementsAttr.get(counted, type_))


def _numbers(value: ir.Value) -> ir.DenseElementsAttr | None:
    op = made_by(value, "arith.constant")
    attribute = None if op is None else op.attributes["value"]
    return attribute if isinstance(attribute, ir.DenseElementsAttr) else None


def _create(
    name: str,
    operands: Sequence[ir.Value],
    instead_of: ir.Operation,
    attributes: dict[str, ir.Attribute] | None = None,
) -> ir.Operation:
    types = [result.type for result in instead_of.results]
    return create(name, operands, types, instead_of, attributes=attributes)
