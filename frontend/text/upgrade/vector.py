"""Vector ops that changed their syntax, or gave way to more general ones."""

from eqopt.frontend.text.syntax import VALUE, Cursor, Mismatch
from eqopt.frontend.text.upgrade.statement import Statement, Value, integer_array
from eqopt.frontend.text.upgrade.table import before_22, drift, reader

_DYNAMIC = -(1 << 63)
_DENSE_ARRAYS = {
    "vector.constant_mask": "mask_dim_sizes",
    "vector.multi_reduction": "reduction_dims",
    "vector.shuffle": "mask",
}
_KEYWORDS = {
    "vector.extract_strided_slice": ("offsets", "sizes", "strides"),
    "vector.insert_strided_slice": ("offsets", "strides"),
    "vector.scan": ("reduction_dim", "inclusive"),
}


@reader(*_KEYWORDS)
def attributes_in_braces(op: Statement, cursor: Cursor) -> str:
    if op.name == "vector.scan":
        cursor.accept(r"#vector\.kind")
        op.attributes["kind"] = f"#vector.kind<{cursor.group('<')}>"
        cursor.expect(",")
    names = cursor.values()
    op.attributes |= cursor.dictionary()
    if not all(key in op.attributes for key in _KEYWORDS[op.name]):
        raise Mismatch
    cursor.expect(":")
    first, _, second = cursor.type(), cursor.expect("to|into|,"), cursor.type()
    op.set_operands(names, [first, second][: len(names)])
    op.result_types = [first, second] if op.name == "vector.scan" else [second]
    return "attributes are no longer in braces"


@before_22
@drift(*_DENSE_ARRAYS)
def dense_array(op: Statement) -> str | None:
    key = _DENSE_ARRAYS[op.name]
    if not op.attributes[key].startswith("["):
        return None
    op.attributes[key] = integer_array(op.take_integers(key))
    return f"'{key}' is a dense array"


@reader("vector.splat")
def splat_syntax(op: Statement, cursor: Cursor) -> None:
    scalar = cursor.expect(VALUE)
    vector = _vector_type(op, cursor)
    op.operands, op.result_types = [Value(scalar, _element(op, vector))], [vector]


@before_22
@drift("vector.splat")
def splat(op: Statement) -> str:
    op.name = "vector.broadcast"
    return "it is now vector.broadcast"


@reader("vector.extractelement", "vector.insertelement")
def element_syntax(op: Statement, cursor: Cursor) -> None:
    names = cursor.values()
    position, _, position_type = cursor.group("[").partition(":")
    vector = _vector_type(op, cursor)
    element = _element(op, vector)
    inserts = op.name == "vector.insertelement"
    op.set_operands(names, [element, vector] if inserts else [vector])
    op.result_types = [vector if inserts else element]
    if position.strip():
        op.operands.append(Value(position.strip(), position_type.strip()))


@before_22
@drift("vector.extractelement", "vector.insertelement")
def element_access(op: Statement) -> str:
    op.name = op.name.removesuffix("element")
    has_position = len(op.operands) > (2 if op.name == "vector.insert" else 1)
    if has_position and op.source.expand(op.operands[-1].type) != "index":
        op.operands[-1] = op.emit("arith.index_castui", op.operands[-1:], "index")
    op.attributes["static_position"] = integer_array([_DYNAMIC] * has_position)
    return f"it is now {op.name}"


def _vector_type(op: Statement, cursor: Cursor) -> str:
    op.attributes = cursor.dictionary()
    cursor.expect(":")
    return cursor.type()


def _element(op: Statement, vector: str) -> str:
    return str(op.shaped(vector).element_type)
