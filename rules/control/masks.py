"""Edits of the vector ops that are no terms: `vector.mask`, and accesses to memory."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eqopt.dialects.affine.maps import Sum
from eqopt.dialects.memref import MemRef, layout_of
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.rules.control.walking import inline, literal_of, made_by, replace, types_of

_PLAIN = {
    "vector.maskedload": "vector.load",
    "vector.expandload": "vector.load",
    "vector.maskedstore": "vector.store",
    "vector.compressstore": "vector.store",
}
_CONTIGUOUS = {"vector.gather": "vector.maskedload", "vector.scatter": "vector.maskedstore"}
_TRANSFERS = ("vector.transfer_read", "vector.transfer_write")
VECTOR_ACCESSES = ("vector.load", "vector.store", *_PLAIN, *_CONTIGUOUS, *_TRANSFERS)


def unmasked(op: Operation) -> Operation:
    """The op that a `vector.mask` holds. Only its operands and attributes may change."""
    return op.body.ops[0] if op.name == "vector.mask" else op


def _memory(op: Operation) -> MemRef | None:
    return layout_of(op.operands[op.name in ("vector.store", "vector.transfer_write")].type)


def holds_lanes(memref: MemRef | None) -> bool:
    """Whether neighbours along the last axis lie in memory as the lanes of a vector do."""
    if memref is None or memref.strides[-1:] != (1,):
        return False
    return memref.element in ("index", "bf16") or memref.element[1:] in ("8", "16", "32", "64")


def _uniform(mask: Value) -> bool | None:
    """True or False if every lane is known to be that."""
    if op := made_by(mask, "vector.constant_mask"):
        bounds = op.attrs["bounds"]
        return False if 0 in bounds else True if bounds == (mask.type.dims or (1,)) else None
    literal = literal_of(mask)
    return bool(literal.scalar) if literal and literal.is_splat else None


def _enabled(op: Operation) -> bool | None:
    if _memory(op) is None or (op.name in _TRANSFERS and not op.groups[-1]):
        return None
    return _uniform(op.operands[-1 if op.name in _TRANSFERS else -2])


def _become(
    op: Operation, name: str, operands: Sequence[Value | Sequence[Value]], **attrs: Any
) -> bool:
    return replace(op, op.insert(name, operands, types_of(op.results), like=op, **attrs).results)


@edit("vector.mask", *_TRANSFERS, *_PLAIN)
def needless_mask(op: Operation) -> bool:
    """A mask that is true in every lane, or masks nothing, can go."""
    if op.name == "vector.mask":
        is_idle = len(op.body.ops) == 1 and len(op.operands) == 1
        return bool(is_idle or _uniform(op.operands[0])) and inline(op, op.regions[0])
    if not _enabled(op):
        return False
    if op.name in _TRANSFERS:
        return _become(op, op.name, [*op.groups[:-1], []])
    *address, _, data = op.operands
    if data.type.rank != 1 or not holds_lanes(_memory(op)):
        return False
    return _become(op, _PLAIN[op.name], address if op.results else [data, *address])


@edit("vector.mask")
def mask_to_select(op: Operation) -> bool:
    """A mask around no op picks between the value and the one to pass through."""
    if len(op.body.ops) != 1 or len(op.operands) != 2:
        return False
    (mask, otherwise), value = op.operands, op.body.terminator.operands[0]
    if not value.type.is_vector or value.type.with_element(mask.type.element) is not mask.type:
        return False
    return replace(op, op.insert("arith.select", [mask, value, otherwise], [value.type]).results)


@edit(*_TRANSFERS, *_PLAIN, *_CONTIGUOUS)
def empty_mask(op: Operation) -> bool:
    """An access under a mask that is false in every lane touches no memory."""
    if _enabled(op) is not False:
        return False
    if op.name != "vector.transfer_read":
        return replace(op, op.operands[-1:] * len(op.results))
    padding, type_ = op.operands[-2], op.result.type
    if padding.type is not type_.element:
        return False
    return replace(op, op.insert("vector.broadcast", [padding], [type_]).results)


@edit(*_CONTIGUOUS)
def contiguous_lanes(op: Operation) -> bool:
    """Offsets of 0, 1, 2 and so on address one run of elements."""
    *address, offsets, mask, data = op.operands
    type_, literal = offsets.type, literal_of(offsets)
    if type_.rank != 1 or type_.scalable or type_.size > 2 ** (type_.width - 1):
        return False
    if not holds_lanes(_memory(op)):
        return False
    counts_up = literal and literal.array.tolist() == list(range(type_.size))
    if not (counts_up or made_by(offsets, "vector.step")):
        return False
    # The alignment is promised only of the lanes that are enabled.
    return _become(op, _CONTIGUOUS[op.name], [*address, mask, data], alignment=None)


@edit("vector.mask", *_TRANSFERS)
def transfer_in_bounds(op: Operation) -> bool:
    """A transfer from a constant position that fits is in bounds."""
    op = unmasked(op)
    if op.name not in _TRANSFERS or (memref := _memory(op)) is None:
        return False
    is_write = op.name == "vector.transfer_write"
    vector, map_ = (op.operands[0] if is_write else op.result).type, op.attrs["permutation_map"]
    axes = list(map(Sum.of, map_.variables))
    flags = list(op.attrs["in_bounds"])
    for dim, result in enumerate(map_.results):
        if result in axes and not (vector.scalable and vector.scalable[dim]):
            axis = axes.index(result)
            start, size = op.groups[1 + is_write][axis].integer, memref.sizes[axis]
            flags[dim] |= start is not None and 0 <= start <= (size or 0) - vector.dims[dim]
    if tuple(flags) == op.attrs["in_bounds"]:
        return False
    new = op.insert(op.name, op.groups, types_of(op.results), like=op, in_bounds=tuple(flags))
    return replace(op, new.results)
