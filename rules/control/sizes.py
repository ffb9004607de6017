"""Edits of the ops that ask for a memref's rank, sizes, strides and offset."""

from __future__ import annotations

from eqopt.dialects.memref import layout_of, shape_of
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Effect, Operation, Value
from eqopt.egraph.terms.types import INDEX, scalar
from eqopt.rules.control.walking import (
    Extent,
    as_value,
    dominates,
    extents,
    forward,
    known,
    made_by,
    replace,
    set_if_valid,
)


def size_of(memref: Value, axis: int) -> Extent | None:
    """From its type, or from the op that made it."""
    shape, maker = shape_of(memref.type), memref.op
    if shape is None or not 0 <= axis < len(shape):
        return None
    if shape[axis] is not None or maker is None:
        return shape[axis]
    place = shape[:axis].count(None)
    if maker.name in ("memref.alloc", "memref.alloca"):
        return maker.operands[place]
    if maker.name == "memref.view":
        return maker.operands[2 + place]
    if maker.name == "memref.subview":  # it drops only axes of a static size
        return maker.groups[2][place]
    if maker.name == "memref.reinterpret_cast":
        return extents(maker.attrs["static_sizes"], maker.groups[2])[axis]
    if maker.name == "memref.expand_shape":
        return extents(maker.attrs["static_output_shape"], maker.operands[1:])[axis]
    return None


@edit("memref.dim", "memref.rank", "memref.extract_strided_metadata")
def known_size(op: Operation) -> int:
    """A size, stride or rank that a type tells, or that the memref was made with, is known."""
    source = op.operands[0]
    found: list[Extent | None] = []
    if op.name == "memref.rank":
        found = [] if (shape := shape_of(source.type)) is None else [len(shape)]
    elif op.name == "memref.dim":
        found = [] if (axis := op.operands[1].integer) is None else [size_of(source, axis)]
    elif layout := layout_of(source.type):
        found = [None, *layout.numbers]
    count = sum(
        forward(result, as_value(extent, op))
        for result, extent in zip(op.results, found)
        if extent is not None and result.is_used
    )
    if count and len(op.results) == 1:
        op.erase()
    return count


@edit("memref.extract_strided_metadata")
def metadata_of_cast(op: Operation) -> bool:
    """A cast changes no size or stride. Those that only its type tells are taken first."""
    cast, layout = made_by(op.operands[0], "memref.cast"), layout_of(op.operands[0].type)
    if cast is None or layout is None:
        return False
    told = [result for result, n in zip(op.results[1:], layout.numbers) if n is not None]
    return not any(result.is_used for result in told) and set_if_valid(op, 0, cast.operands[0])


@edit("memref.dim")
def size_of_reshape(op: Operation) -> bool:
    """The sizes of a reshaped memref are those that its shape operand held at that time."""
    reshape, axis = made_by(op.operands[0], "memref.reshape"), known(op.operands[1])
    if reshape is None or reshape.block != op.block:
        return False
    if not isinstance(axis, int) and axis.op is not None and not dominates(axis.op, reshape):
        return False
    shape, ops = reshape.operands[1], op.block.ops
    layout, between = layout_of(shape.type), ops[ops.index(reshape) : ops.index(op)]
    if layout is None or any(Effect.OTHER in other.effect for other in between):
        return False
    element = scalar(layout.element)
    size = reshape.insert("memref.load", [shape, as_value(axis, reshape)], [element]).result
    if element is not INDEX:
        size = reshape.insert("arith.index_cast", [size], [INDEX]).result
    return replace(op, [size])
