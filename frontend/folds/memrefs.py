"""Folds of memrefs: known sizes, views that change nothing, and writes that nobody reads."""

from __future__ import annotations

from eqopt.frontend.bindings import ir
from eqopt.frontend.folds.editor import Editor, folds
from eqopt.frontend.folds.walking import (
    DYNAMIC,
    constant_before,
    definer_of,
    made_by,
    verifies,
)

_ALLOCATIONS = ("memref.alloc", "memref.alloca")
_REGROUPINGS = ("memref.collapse_shape", "memref.expand_shape")


@folds("memref.dim")
def _dim(editor: Editor, op: ir.Operation) -> None:
    source, axis = op.operands[0], editor.evaluate(op.operands[1])
    if axis is None or not isinstance(source.type, ir.MemRefType):
        return
    shape, maker = source.type.shape, definer_of(source)
    if not 0 <= axis < len(shape):
        return
    if shape[axis] != DYNAMIC:
        editor.replace(op, [constant_before(op, op.result.type, shape[axis])], "known_size")
    elif maker is not None and maker.name in _ALLOCATIONS:
        editor.replace(op, [maker.operands[shape[:axis].count(DYNAMIC)]], "known_size")
    elif maker is not None and maker.name == "memref.subview":
        # Only axes of a static size of 1 are dropped, so the dynamic ones keep their order.
        first = 1 + maker.attributes["operandSegmentSizes"][1]
        editor.replace(op, [maker.operands[first + shape[:axis].count(DYNAMIC)]], "known_size")


@folds("memref.rank")
def _rank(editor: Editor, op: ir.Operation) -> None:
    if isinstance(type_ := op.operands[0].type, ir.MemRefType):
        editor.replace(op, [constant_before(op, op.result.type, type_.rank)], "known_size")


@folds("memref.load", "memref.store", "memref.atomic_rmw", "memref.dim", "memref.rank")
@folds("memref.dealloc", "memref.copy", "memref.cast")
def _cast_operands(editor: Editor, op: ir.Operation) -> None:
    """These go by what a memref is at run time, and a cast leaves that as it is."""
    for place, operand in enumerate(op.operands):
        cast = made_by(operand, "memref.cast")
        is_stored = op.name == "memref.store" and place == 0
        if cast is None or is_stored or not _forgets(cast.operands[0].type, operand.type):
            continue
        op.operands[place] = cast.operands[0]
        if verifies(op):
            editor.done["access_of_cast"] += 1
        else:
            op.operands[place] = operand


def _forgets(source: ir.Type, target: ir.Type) -> bool:
    """Whether a cast tells less of sizes and strides than its source does, and nothing new."""
    if not isinstance(source, ir.MemRefType) or not isinstance(target, ir.MemRefType):
        return isinstance(source, ir.MemRefType)
    try:
        old, new = (
            [*type_.shape, *strides, offset]
            for type_ in (source, target)
            for strides, offset in [type_.get_strides_and_offset()]
        )
    except RuntimeError:  # the layout has no strides
        return False
    return old != new and all(now in (was, DYNAMIC) for was, now in zip(old, new))


@folds("memref.cast", "memref.subview", "memref.transpose", *_REGROUPINGS)
def _same_view(editor: Editor, op: ir.Operation) -> None:
    source = op.operands[0]
    if op.name == "memref.subview" and not _takes_all(op):
        return
    if op.name == "memref.transpose":
        if op.attributes["permutation"].value != ir.AffineMap.get_identity(source.type.rank):
            return
    elif source.type != op.result.type and (maker := definer_of(source)) and _undoes(op, maker):
        source = maker.operands[0]
    if source.type == op.result.type:
        editor.replace(op, [source], "same_view")


def _takes_all(op: ir.Operation) -> bool:
    source = op.operands[0].type
    offsets, sizes, strides = (
        op.attributes[f"static_{n}"] for n in ("offsets", "sizes", "strides")
    )
    is_whole = source.has_static_shape and list(sizes) == source.shape
    return bool(is_whole and set(offsets) <= {0} and set(strides) <= {1})


def _undoes(op: ir.Operation, maker: ir.Operation) -> bool:
    """Whether the op gives back what the maker read, provided that it has the same type."""
    if op.name == maker.name == "memref.cast":
        return True
    if {op.name, maker.name} != set(_REGROUPINGS):
        return False
    groups = op.attributes["reassociation"]
    if groups != maker.attributes["reassociation"]:
        return False
    # Two unknown sizes in a group could be split otherwise than they were merged.
    return op.name == "memref.collapse_shape" or bool(op.result.type.has_static_shape)


@folds("memref.copy", "linalg.copy")
def _copy(editor: Editor, op: ir.Operation) -> None:
    if not len(op.results) and op.operands[0] == op.operands[1]:
        editor.replace(op, [], "self_copy")


@folds(*_ALLOCATIONS)
def _never_read(editor: Editor, op: ir.Operation) -> None:
    uses = [(use.owner.operation, use.operand_number) for use in op.result.uses]
    if all(
        (user.name, place) in {("memref.store", 1), ("memref.dealloc", 0)} for user, place in uses
    ):
        for user, _ in uses:
            if editor.is_alive(user):
                editor.replace(user, [], "unread_memory")
