"""Edits of allocations, and of the ops that read or write memory."""

from __future__ import annotations

from eqopt.dialects.memref import forgets, layout_of, shape_of
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.egraph.terms.types import Unfit
from eqopt.egraph.terms.values import Literal, Undefined
from eqopt.rules.control.masks import VECTOR_ACCESSES, holds_lanes, unmasked
from eqopt.rules.control.walking import made_by, replace, set_if_valid

VIEWS = (
    *("memref.cast", "memref.collapse_shape", "memref.expand_shape", "memref.reinterpret_cast"),
    *("memref.subview", "memref.transpose", "memref.view"),
)
_ELEMENTARY = (
    *("memref.atomic_rmw", "memref.dealloc", "memref.load", "memref.prefetch", "memref.store"),
    *("affine.load", "affine.prefetch", "affine.store"),
)
SEEING_PAST_CASTS = (
    *(*_ELEMENTARY, *VECTOR_ACCESSES, "affine.vector_load", "affine.vector_store"),
    *("affine.dma_start", "affine.dma_wait", "memref.dma_start", "memref.dma_wait"),
    *("memref.copy", "memref.dim", "memref.rank", "memref.view"),
    "memref.extract_aligned_pointer_as_index",
)
_STORES = ("memref.store", "affine.store", "affine.vector_store", "vector.store")


@edit(*SEEING_PAST_CASTS, "vector.mask", "linalg")
def access_of_cast(op: Operation) -> int:
    """An access goes by what a memref is at run time, and a cast leaves that as it is."""
    op, count = unmasked(op), 0
    if op.name not in SEEING_PAST_CASTS and not (op.name.startswith("linalg.") and op.regions):
        return 0
    for position, operand in enumerate(op.operands):
        cast = made_by(operand, "memref.cast")
        if cast is None or (op.name in _STORES and position == 0):
            continue
        source = cast.operands[0]
        if forgets(source.type, operand.type) and _takes(op, source):
            count += set_if_valid(op, position, source)
    return count


def _takes(op: Operation, memref: Value) -> bool:
    """Not every access to a vector takes every layout."""
    layout = layout_of(memref.type)
    if "vector" not in op.name or layout is None:
        return "vector" not in op.name
    return holds_lanes(layout) and all(stride is None or stride >= 0 for stride in layout.strides)


@edit("memref.cast")
def cast_only_accessed(cast: Operation) -> bool:
    """A cast can go if only single elements are accessed through it, in no loop that it speeds."""
    is_idle = all(
        user.name in _ELEMENTARY
        and user.block == cast.block
        and (position or user.name not in _STORES)
        for user, position in cast.result.uses
    )
    return is_idle and shape_of(cast.operands[0].type) is not None and replace(cast, cast.operands)


@edit("memref.copy", "linalg.copy")
def self_copy(op: Operation) -> bool:
    """A copy onto itself, or of no elements, changes nothing."""
    source, target = op.operands[:2]
    layouts = [layout_of(value.type) for value in (source, target)]
    is_empty = any(layout and 0 in layout.sizes for layout in layouts)
    return not op.results and (source == target or is_empty) and replace(op, [])


@edit("memref.load", "affine.load")
def load_of_constant(op: Operation) -> bool:
    """An element of a constant global is a constant."""
    memref, *indices = op.operands
    getter = made_by(memref, "memref.get_global")
    source = getter and getter.symbol(getter.attrs["name"])
    if not (source and source.name == "memref.global" and source.attrs["constant"]):
        return False
    literal, position = source.attrs["initial_value"], [index.integer for index in indices]
    if literal is None or not (op.result.type.is_signless or op.result.type.is_float):
        return False
    if not literal.is_splat and None in position:
        return False
    try:
        element = literal.data if literal.is_splat else _element(literal, op, position)
        return replace(op, [op.insert_constant(Literal.of(op.result.type, element))])
    except (Unfit, Undefined):
        return False


def _element(literal: Literal, load: Operation, indices: list) -> object:
    position = load.attrs["map"](indices) if "map" in load.attrs else indices
    if not all(0 <= index < size for index, size in zip(position, literal.type.dims)):
        raise Undefined("a load out of bounds")
    return literal.array[tuple(position)]


@edit("memref.alloc", "memref.alloca", "memref.realloc")
def unread_memory(op: Operation) -> bool:
    """Memory that is only written need not be there."""
    views, writes = [op], []
    for view in views:
        for user, position in view.result.uses:
            if user.name in VIEWS and position == 0:
                views.append(user)
            elif _only_writes(user, position):
                writes.append(user)
            else:
                return False
    if op.name == "memref.realloc" and any(user.name == "memref.dealloc" for user in writes):
        op.insert("memref.dealloc", op.operands[:1])
    for doomed in [*writes, *reversed(views)]:
        doomed.erase()
    return True


def _only_writes(user: Operation, position: int) -> bool:
    is_target = position == 1 and user.name in (*_STORES, "memref.copy", "linalg.fill")
    return is_target or user.name == "memref.dealloc"
