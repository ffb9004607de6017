"""Drifts in the ops around buffers, shapes and addresses."""

import re

from eqopt.frontend.bindings import ir
from eqopt.frontend.text.syntax import VALUE, Cursor, Mismatch, split_items
from eqopt.frontend.text.upgrade.statement import Statement, Unsupported, integer_array
from eqopt.frontend.text.upgrade.table import before_22, drift, reader

_DYNAMIC = -(1 << 63)


@before_22
@reader("bufferization.to_tensor", "bufferization.to_buffer")
def both_types(op: Statement, cursor: Cursor) -> str:
    start = cursor.position
    cursor.expect(VALUE)
    while cursor.accept("restrict|writable|read_only"):
        pass
    cursor.dictionary()
    cursor.expect(":")
    head, buffer = op.source.text[start : cursor.position], cursor.type()
    if cursor.accept(r"to\b"):
        raise Mismatch
    type = op.shaped(buffer)
    tensor = (
        ir.RankedTensorType.get(type.shape, type.element_type)
        if type.has_rank
        else ir.UnrankedTensorType.get(type.element_type)
    )
    types = f"{buffer} to {tensor}" if op.name.endswith("tensor") else f"{tensor} to {buffer}"
    op.custom = f"{op.name}{head} {types}"
    return "both types are written out"


@before_22
@reader("tensor.expand_shape", "memref.expand_shape")
def output_shape(op: Statement, cursor: Cursor) -> str:
    source, groups = cursor.expect(VALUE), cursor.group("[")
    start = cursor.position
    cursor.dictionary()
    cursor.expect(":")
    cursor.type()
    cursor.expect("into")
    result = op.shaped(cursor.type())
    if not result.has_static_shape:
        raise Unsupported("'output_shape' is required, and the result's shape is dynamic")
    rest = op.source.text[start : cursor.position]
    op.custom = f"{op.name} {source} [{groups}] output_shape {result.shape}{rest}"
    return "'output_shape' is required, and set from the result's type"


@reader("memref.reinterpret_cast")
def dynamic_layout(op: Statement, cursor: Cursor) -> str:
    source = cursor.expect(VALUE)
    lists = []
    for keyword in (r"to\s+offset", r",\s*sizes", r",\s*strides"):
        cursor.expect(keyword + r"\s*:")
        lists.append(split_items(cursor.group("[")))
    start = cursor.position
    cursor.dictionary()
    cursor.expect(":")
    cursor.type()
    cursor.expect("to")
    result = op.source.type(cursor.type())
    if not isinstance(result, ir.MemRefType):
        raise Mismatch
    try:
        strides, offset = result.get_strides_and_offset()
    except RuntimeError:
        raise Mismatch from None

    changed = False
    for given, declared in zip(lists, ([offset], result.shape, strides)):
        for index, (entry, extent) in enumerate(zip(given, declared)):
            if extent == _DYNAMIC and not entry.startswith("%"):
                given[index] = op.emit("arith.constant", [], "index", value=f"{entry} : index").name
                changed = True
    if not changed:
        raise Mismatch
    op.custom = "{} {} to offset: [{}], sizes: [{}], strides: [{}]{}".format(
        op.name, source, *map(", ".join, lists), op.source.text[start : cursor.position]
    )
    return "what is dynamic in the result's type is given by an operand"


@before_22
@drift("memref.assume_alignment")
def aligned_result(op: Statement) -> str | None:
    if op.result_types:
        return None
    op.result_types = [op.operands[0].type]
    return "it has a result"


@before_22
@drift("affine.delinearize_index")
def static_basis(op: Statement) -> str | None:
    if "static_basis" in op.attributes:
        return None
    op.attributes["static_basis"] = integer_array([_DYNAMIC] * (len(op.operands) - 1))
    return "'static_basis' is required, and marks every operand as dynamic"


@reader("llvm.mlir.constant")
def constant_syntax(op: Statement, cursor: Cursor) -> None:
    op.attributes = {"value": cursor.group("("), **cursor.dictionary()}
    cursor.expect(":")
    op.result_types = [cursor.type()]


@drift("llvm.mlir.constant")
def constant_of_its_own_type(op: Statement) -> str | None:
    given = re.fullmatch(r"\s*(-?\d+)\s*(?::\s*(index|i\d+))?\s*", op.attributes["value"])
    wanted = op.result_types[0]
    if not given or not re.fullmatch(r"i\d+", wanted) or (given[2] or "i64") == wanted:
        return None
    widths = [64 if type in (None, "index") else int(type[1:]) for type in (given[2], wanted)]
    value = int(given[1])
    if value and max(value, ~value).bit_length() >= min(widths) - (min(widths) == 1):
        return None  # it would matter how the value is extended or cut
    op.attributes["value"] = f"{value} : {wanted}"
    return "the value has the result's type"
