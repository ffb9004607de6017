"""Linalg's named ops that became forms of `linalg.elementwise` and `linalg.matmul`."""

import re
from typing import Any

from eqopt.frontend.bindings import ir
from eqopt.frontend.text.syntax import Cursor, Mismatch, split_items
from eqopt.frontend.text.upgrade import assumptions
from eqopt.frontend.text.upgrade.statement import Statement, Unsupported, Value, dictionary
from eqopt.frontend.text.upgrade.table import before_22, drift, reader

_SAME_KIND = (
    "abs add ceil div div_unsigned erf exp floor log mul negf powf reciprocal round rsqrt select "
    "sqrt square sub tanh"
)
_KINDS = {
    **{f"linalg.{kind}": kind for kind in _SAME_KIND.split()},
    "linalg.max": "max_signed",
    "linalg.min": "min_signed",
    "linalg.elemwise_unary": "exp",  # for these two, the default of 'fun'
    "linalg.elemwise_binary": "add",
}
_TRANSPOSED = {
    "linalg.matmul_transpose_a": ("m, n, k", ["k, m", "k, n", "m, n"]),
    "linalg.matmul_transpose_b": ("m, n, k", ["m, k", "n, k", "m, n"]),
    "linalg.batch_matmul_transpose_a": ("b, m, n, k", ["b, k, m", "b, k, n", "b, m, n"]),
    "linalg.batch_matmul_transpose_b": ("b, m, n, k", ["b, m, k", "b, n, k", "b, m, n"]),
}


@reader(*_KINDS, *_TRANSPOSED, "linalg.fill")
def structured(op: Statement, cursor: Cursor) -> None:
    op.attributes = cursor.dictionary()
    op.operands = _operands(cursor, "ins") + _operands(cursor, "outs")
    op.attributes |= cursor.dictionary()
    if cursor.accept("->"):
        op.result_types = cursor.types()


@reader("linalg.elementwise")
def kind_keyword(op: Statement, cursor: Cursor) -> str:
    cursor.expect(r"kind\s*=\s*#linalg\.elementwise_kind")
    op.custom = f"linalg.elementwise <{cursor.group('<')}>"
    return "the kind is written without 'kind='"


@drift(*_KINDS)
def elementwise(op: Statement) -> str:
    kind = _KINDS[op.name]
    if op.name.startswith("linalg.elemwise"):
        if function := re.search(r"<\s*(\w+)\s*>", op.source.expand(op.attributes.pop("fun", ""))):
            kind = function[1]
        op.attributes.pop("cast", None)  # has no effect on operands of one type
    types = [op.source.type(operand.type) for operand in op.operands]
    if len({_element(type) for type in types[kind == "select" :]}) > 1:
        raise Unsupported("linalg.elementwise does not convert between element types")

    loops = ", ".join(f"d{axis}" for axis in range(_rank(types[-1])))
    maps = _maps(loops, [loops if _rank(type) else "" for type in types])
    _write(op, f"linalg.elementwise <{kind}> {maps}")
    return "it is now linalg.elementwise"


@before_22
@drift(*_TRANSPOSED)
def transposed_matmul(op: Statement) -> str:
    name = op.name.partition("_transpose")[0]
    _write(op, f"{name} {_maps(*_TRANSPOSED[op.name])}")
    return f"it is now {name} with indexing maps"


@before_22
@drift("linalg.fill")
def converted_fill_value(op: Statement) -> str | None:
    value, destination = op.operands[0], op.operands[1]
    given, wanted = op.source.type(value.type), _element(op.source.type(destination.type))
    if given == wanted:
        return None
    op.operands[0] = op.emit(_signed_cast(given, wanted), [value], str(wanted))
    _write(op, "linalg.fill")
    return "the conversion of its value is an op of its own"


@before_22
@reader("linalg.map")
def map_arguments(op: Statement, cursor: Cursor) -> str:
    op.operands = (_operands(cursor, "ins") if cursor.at("ins") else []) + _operands(cursor, "outs")
    cursor.dictionary()
    start = cursor.next_token()
    op.custom = op.source.text[op.start : start] + _with_init_argument(op, cursor.group("("))
    return "its body has an argument for the destination"


@before_22
@drift("linalg.map")
def generic_map_arguments(op: Statement) -> str:
    cursor = Cursor(op.source.text, op.regions[0] if op.regions else op.start)
    cursor.expect(r"\(\s*\{")
    start = cursor.position
    label, arguments = cursor.accept(r"\^\w+") or "^entry", ""
    if cursor.position != start:
        arguments = cursor.group("(") if cursor.at("(") else ""
        cursor.expect(":")
    op.replace(start, cursor.position, f" {label}{_with_init_argument(op, arguments)}:")
    return "its body has an argument for the destination"


def _with_init_argument(op: Statement, arguments: str) -> str:
    given = split_items(arguments)
    if len(given) != len(op.operands) - 1:
        raise Mismatch
    added = f"{op.source.fresh_name()}: {_element(op.source.type(op.operands[-1].type))}"
    return f"({', '.join([*given, added])})"


def _operands(cursor: Cursor, keyword: str) -> list[Value]:
    cursor.expect(keyword)
    names, _, types = cursor.group("(").partition(":")
    if len(split_items(names)) != len(split_items(types)):
        raise Mismatch
    return [Value(*pair) for pair in zip(split_items(names), split_items(types))]


def _write(op: Statement, head: str) -> None:
    """Use the custom form, from which MLIR builds the body."""
    for implied in ("operandSegmentSizes", "linalg.memoized_indexing_maps"):
        op.attributes.pop(implied, None)
    if op.regions and not head.startswith("linalg.fill"):  # its conversion has left the body
        body = assumptions.outline(op.source.text[slice(*op.regions)])
        op.attributes[assumptions.BODY] = f'"{body}"'
    *inputs, output = op.operands
    names, types = (", ".join(column) for column in zip(*inputs))
    op.custom = (
        f"{head} {dictionary(op.attributes)} ins({names} : {types}) "
        f"outs({output.name} : {output.type})" + "".join(f" -> {type}" for type in op.result_types)
    )


def _maps(loops: str, results: list[str]) -> str:
    maps = ", ".join(f"affine_map<({loops}) -> ({result})>" for result in results)
    return f"indexing_maps = [{maps}]"


def _is_container(type: Any) -> bool:
    return isinstance(type, ir.RankedTensorType | ir.MemRefType)


def _element(type: Any) -> Any:
    return type.element_type if _is_container(type) else type


def _rank(type: Any) -> int:
    return type.rank if _is_container(type) else 0


def _signed_cast(source: Any, target: Any) -> str:
    match source, target:
        case (ir.IndexType(), ir.IntegerType()) | (ir.IntegerType(), ir.IndexType()):
            return "arith.index_cast"
        case ir.IntegerType(), ir.IntegerType():
            return "arith.extsi" if source.width < target.width else "arith.trunci"
        case ir.IntegerType(), ir.FloatType():
            return "arith.sitofp"
        case ir.FloatType(), ir.IntegerType():
            return "arith.fptosi"
        case ir.FloatType(), ir.FloatType():
            return "arith.extf" if source.width < target.width else "arith.truncf"
    raise Mismatch
