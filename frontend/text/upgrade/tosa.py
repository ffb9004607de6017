"""TOSA from before 1.0 (LLVM 19 and 20), and its syntax up to LLVM 22."""

import re
from typing import Any

from eqopt.frontend.bindings import ir
from eqopt.frontend.text.syntax import VALUE, Cursor, Mismatch
from eqopt.frontend.text.upgrade.statement import Statement, Unsupported, Value, integer_array
from eqopt.frontend.text.upgrade.table import before_22, drift, reader


def _ops(names: str) -> list[str]:
    return [f"tosa.{name}" for name in names.split()]


_CONVOLUTIONS = _ops("conv2d conv3d depthwise_conv2d transpose_conv2d")
_BROADCASTING = _ops(
    "add arithmetic_right_shift bitwise_and bitwise_or bitwise_xor equal greater greater_equal "
    "intdiv logical_and logical_left_shift logical_or logical_right_shift logical_xor maximum "
    "minimum mul pow select sub"
)
_ENUMS = {"nan_mode": "nan_mode", "rounding_mode": "rounding_mode", "mode": "resize_mode"}
_SHAPE_OPERANDS = {
    "tosa.reshape": ["new_shape"],
    "tosa.resize": ["scale", "offset", "border"],
    "tosa.slice": ["start", "size"],
    "tosa.tile": ["multiples"],
}
# How many operands an op had before, and the zero points that follow them now. Each belongs to an
# operand, or to the result (None).
_ZERO_POINTS: dict[str, tuple[int, dict[str, int | None]]] = {
    **{name: (3, {"input_zp": 0, "weight_zp": 1}) for name in _CONVOLUTIONS},
    "tosa.avg_pool2d": (1, {"input_zp": 0, "output_zp": None}),
    "tosa.matmul": (2, {"a_zp": 0, "b_zp": 1}),
    "tosa.negate": (1, {"input_zp": 0, "output_zp": None}),
}


@reader("tosa.*")
def attributes_in_braces(op: Statement, cursor: Cursor) -> str | None:
    op.read_signature(cursor, cursor.values())
    has_its_own = any("." not in key for key in op.attributes)
    return "attributes are no longer in braces" if has_its_own else None


@before_22
@reader("tosa.cond_if")
def untyped_condition(op: Statement, cursor: Cursor) -> str:
    condition = cursor.expect(VALUE)
    if not cursor.at("->") and not cursor.at("{"):
        raise Mismatch
    op.custom = f"tosa.cond_if {condition} : tensor<i1>"
    return "the condition's type is written out"


@drift("tosa.*")
def enumerations(op: Statement) -> str | None:
    older = {
        key: f"#tosa.{_ENUMS[key]}<{case[1]}>"
        for key, value in op.attributes.items()
        if key in _ENUMS and (case := re.fullmatch(r'"?([A-Z_]+)"?', value))
    }
    op.attributes |= older
    return "modes are enumerations" if older else None


@drift("tosa.*")
def attribute_types(op: Statement) -> str | None:
    before = dict(op.attributes)
    for key in ("dilation", "kernel", "out_pad", "pad", "stride"):
        if before.get(key, "").startswith("["):
            op.attributes[key] = integer_array(op.take_integers(key))
    if re.fullmatch(r"\d+(\s*:\s*i64)?", before.get("axis", "")):
        op.attributes["axis"] = f"{op.take_integers('axis')[0]} : i32"
    return "lists are dense arrays and axes are i32" if op.attributes != before else None


@drift("tosa.*")
def nothing_obsolete_is_left(op: Statement) -> None:
    for key in ("quantization_info", "double_round"):
        if key in op.attributes:
            raise Unsupported(f"it has '{key}' as well as what has replaced it")


@before_22
@drift("tosa.const", "tosa.const_shape")
def constant_values(op: Statement) -> str | None:
    if "value" not in op.attributes or "values" in op.attributes:
        return None
    op.attributes["values"] = op.attributes.pop("value")
    return "'value' is now 'values'"


@drift("tosa.variable")
def variable_symbol(op: Statement) -> str | None:
    if "name" not in op.attributes:
        return None
    op.attributes["sym_name"] = op.attributes.pop("name")
    if "var_shape" not in op.attributes:
        whole = op.shaped(op.attributes["type"])
        op.attributes["type"] = str(whole.element_type)
        op.attributes["var_shape"] = _index_elements(_extents(whole))
    return "'name' and 'type' are now 'sym_name', 'var_shape' and an element type"


@before_22
@drift(*_BROADCASTING)
def equal_ranks(op: Statement) -> str | None:
    lanes = op.operands[: 3 if op.name == "tosa.select" else 2]
    types = [op.shaped(lane.type) for lane in lanes]
    ranks = {type.rank for type in types if type.has_rank}
    if len(ranks) < 2:
        return None
    for index, type in enumerate(types):
        if type.has_rank and type.rank < max(ranks):
            extents = [1] * (max(ranks) - type.rank) + _extents(type)
            op.operands[index] = _reshape(op, lanes[index], extents)
    return "an operand of lower rank is reshaped"


@before_22
@drift("tosa.mul")
def shift_operand(op: Statement) -> str | None:
    if len(op.operands) != 2:
        return None
    given = "shift" in op.attributes
    op.operands.append(_fitting(op, "shift", "i8") if given else _constant(op, [0], "i8"))
    return "'shift' is now an operand" + ("" if given else ", 0 where none was given")


@before_22
@drift(*_SHAPE_OPERANDS)
def shape_operands(op: Statement) -> str | None:
    keys = _SHAPE_OPERANDS[op.name]
    if len(op.operands) != 1:
        return None
    op.operands += [_shape(op, op.take_integers(key)) for key in keys]
    return f"{', '.join(map(repr, keys))} moved to tosa.const_shape"


@before_22
@drift("tosa.transpose")
def permutation_attribute(op: Statement) -> str | None:
    if len(op.operands) != 2:
        return None
    permutation = op.constant_integers(op.operands.pop())
    op.attributes["perms"] = integer_array(permutation, "i32")
    return "the permutation is now the attribute 'perms'"


@before_22
@drift("tosa.pad")
def padding_operands(op: Statement) -> str | None:
    before = list(op.operands)
    if not op.source.expand(op.operands[1].type).startswith("!tosa.shape"):
        op.operands[1] = _shape(op, op.constant_integers(op.operands[1]))
    if len(op.operands) == 2:
        zero_point = _take_zero_points(op).get("input_zp", 0)
        op.operands.append(_zero_point(op, zero_point, op.operands[0].type, as_element=True))
    elif (value := op.shaped(op.operands[2].type)).has_rank and value.rank == 0:
        _take_zero_points(op)  # a given value always went before the zero point
        op.operands[2] = _reshape(op, op.operands[2], [1])
    if op.operands == before:
        return None
    return "the padding is a shape, and the value an operand (the zero point where none was given)"


@before_22
@drift("tosa.clamp")
def typed_bounds(op: Statement) -> str | None:
    if "min_val" in op.attributes:
        return None
    bounds = {key: op.attributes.pop(key) for key in ("min_int", "max_int", "min_fp", "max_fp")}
    element, is_unsigned = _storage(op, op.operands[0].type)
    for end in ("min", "max"):
        if isinstance(element, ir.IntegerType):
            allowed = _range(element.width, is_unsigned)
            bound = _number(op, bounds[f"{end}_int"])
            op.attributes[f"{end}_val"] = f"{min(max(bound, allowed[0]), allowed[-1])} : {element}"
        else:
            bound = _number(op, bounds[f"{end}_fp"])
            op.attributes[f"{end}_val"] = str(ir.FloatAttr.get(element, bound))
    return "the bounds for its element type are 'min_val' and 'max_val'; the other two are dropped"


@before_22
@drift("tosa.fully_connected")
def fully_connected(op: Statement) -> str:
    values, weights, bias = op.operands[:3]
    result = op.shaped(op.result_types[0])
    (batch, inputs), (outputs, _) = (_extents(op.shaped(x.type)) for x in (values, weights))
    image = _reshape(op, values, [batch, 1, 1, inputs])
    kernel = _reshape(op, weights, [outputs, 1, 1, inputs])
    given = _take_zero_points(op)
    convolved = op.emit(
        "tosa.conv2d",
        [
            *(image, kernel, bias),
            _zero_point(op, given.get("input_zp", 0), values.type),
            _zero_point(op, given.get("weight_zp", 0), weights.type),
        ],
        _tensor([batch, 1, 1, outputs], result.element_type),
        pad=integer_array([0, 0, 0, 0]),
        stride=integer_array([1, 1]),
        dilation=integer_array([1, 1]),
        acc_type=_accumulator(op),
    )
    op.name, op.operands = "tosa.reshape", [convolved, _shape(op, [batch, outputs])]
    return "it is now a 1x1 tosa.conv2d between reshapes"


@before_22
@drift("tosa.negate")
def wrapping_negation(op: Statement) -> str | None:
    """Without zero points it wrapped the least integer to itself, which it now clamps."""
    if len(op.operands) != 1 or any(key.endswith(("_zp", "_info")) for key in op.attributes):
        return None
    type = op.shaped(op.operands[0].type)
    if not isinstance(type.element_type, ir.IntegerType):
        return None
    zeros = _tensor([1] * len(_extents(type)), type.element_type)
    op.operands.insert(0, op.emit("tosa.const", [], zeros, values=f"dense<0> : {zeros}"))
    op.name = "tosa.sub"
    return "it is now a tosa.sub from 0, which wraps as it did"


@before_22
@drift(*_ZERO_POINTS)
def zero_point_operands(op: Statement) -> str | None:
    count, owners = _ZERO_POINTS.get(op.name, (0, {}))
    if len(op.operands) != count:
        return None
    given = _take_zero_points(op)
    for key, owner in owners.items():
        type = op.result_types[0] if owner is None else op.operands[owner].type
        op.operands.append(_zero_point(op, given.pop(key, 0), type))
    if given:
        raise Unsupported(f"it has no use for '{next(iter(given))}'")
    return "zero points are operands, 0 where none was given"


@before_22
@drift(*_CONVOLUTIONS, "tosa.avg_pool2d")
def accumulator_type(op: Statement) -> str | None:
    if "acc_type" in op.attributes:
        return None
    op.attributes["acc_type"] = _accumulator(op)
    return f"'acc_type' is required, and set to {op.attributes['acc_type']}"


@drift("tosa.transpose_conv2d")
def output_shape(op: Statement) -> str | None:
    if "out_shape" not in op.attributes:
        return None
    stated = op.take_integers("out_shape")
    for extent, actual in zip(stated, _extents(op.shaped(op.result_types[0])), strict=False):
        if extent >= 0 and extent != actual:
            raise Unsupported(f"its 'out_shape' {stated} is not the shape of its result's type")
    return "'out_shape' is dropped, as the other attributes fix it"


@before_22
@drift("tosa.rescale", "tosa.apply_scale")
def rounding_mode(op: Statement) -> str | None:
    if "double_round" not in op.attributes or "rounding_mode" in op.attributes:
        return None
    mode = "DOUBLE_ROUND" if _number(op, op.attributes.pop("double_round")) else "SINGLE_ROUND"
    op.attributes["rounding_mode"] = f"#tosa.rounding_mode<{mode}>"
    return "'double_round' is now 'rounding_mode'"


@before_22
@drift("tosa.rescale")
def rescale_operands(op: Statement) -> str | None:
    if len(op.operands) == 5:
        return None
    if len(op.operands) == 1:
        multiplier = "i32" if _number(op, op.attributes["scale32"]) else "i16"
        op.operands.append(_fitting(op, "multiplier", multiplier))
        op.operands.append(_fitting(op, "shift", "i8"))
    for side, type in (("input", op.operands[0].type), ("output", op.result_types[0])):
        by_type, stated = _storage(op, type)[1], op.attributes.get(f"{side}_unsigned")
        if by_type and stated and not _number(op, stated):
            raise Unsupported(f"its {side} has an unsigned type, but '{side}_unsigned' is false")
        is_unsigned = by_type or bool(stated and _number(op, stated))
        op.attributes[f"{side}_unsigned"] = str(is_unsigned).lower()
        op.operands.append(_zero_point(op, op.take_integers(f"{side}_zp")[0], type, is_unsigned))
    return "scales and zero points are operands, and signedness is set from the types"


def _number(op: Statement, text: str) -> Any:
    attribute = op.source.attribute(text)
    if not isinstance(attribute, ir.IntegerAttr | ir.FloatAttr | ir.BoolAttr):
        raise Mismatch
    return attribute.value


def _storage(op: Statement, tensor: str) -> tuple[Any, bool]:
    """The type in which a tensor's elements are stored, and whether they are unsigned."""
    element = op.shaped(tensor).element_type
    if quantised := re.match(r"!quant\.\w+<([iu])(\d+)", str(element)):
        element = ir.Type.parse(f"{'ui' if quantised[1] == 'u' else 'i'}{quantised[2]}")
    if not isinstance(element, ir.IntegerType | ir.FloatType):
        raise Mismatch
    return element, isinstance(element, ir.IntegerType) and element.is_unsigned


def _range(width: int, is_unsigned: bool) -> range:
    return range(1 << width) if is_unsigned else range(-(1 << width - 1), 1 << width - 1)


def _accumulator(op: Statement) -> str:
    """Older ops summed in their result's type, where the specification allowed that."""
    element = _storage(op, op.result_types[0])[0]
    if element.width > (64 if isinstance(element, ir.IntegerType) else 32):
        raise Unsupported(f"it sums in {element}, and today's 'acc_type' is narrower")
    if isinstance(element, ir.IntegerType):
        return f"i{max(element.width, 32)}"
    return "f16" if str(element) == "f16" else "f32"


def _take_zero_points(op: Statement) -> dict[str, int]:
    info = op.source.expand(op.attributes.pop("quantization_info", ""))
    given = {key: _number(op, value) for key, value in re.findall(r"(\w+_zp)\s*=\s*(-?\w+)", info)}
    if info and not given:
        raise Unsupported(f"no zero point can be read from {info}")
    for key in [key for key in op.attributes if re.fullmatch(r"\w+_zp", key)]:
        given[key.replace("input1", "input")] = op.take_integers(key)[0]
    return given


def _zero_point(
    op: Statement, value: int, tensor: str, as_unsigned: bool = False, as_element: bool = False
) -> Value:
    """Of the type in which the tensor's elements are stored, or `as_element` of their own."""
    element = _storage(op, tensor)[0]
    if not isinstance(element, ir.IntegerType):
        if value:
            raise Unsupported(f"it has the zero point {value} for elements of {element}")
        return _constant(op, [0.0], str(element))
    if value not in _range(element.width, as_unsigned or element.is_unsigned):
        raise Unsupported(f"its zero point {value} does not fit {element}")
    type = _tensor([1], op.shaped(tensor).element_type if as_element else element)
    return op.emit("tosa.const", [], type, values=f"dense<{value}> : {_tensor([1], element)}")


def _fitting(op: Statement, key: str, element: str) -> Value:
    """An attribute's integers as a constant operand."""
    values = op.take_integers(key)
    for value in values:
        if value not in _range(int(element[1:]), False):
            raise Unsupported(f"its {key} {value} does not fit today's {element}")
    return _constant(op, values, element)


def _constant(op: Statement, values: list[int] | list[float], element: str) -> Value:
    type = f"tensor<{len(values)}x{element}>"
    return op.emit("tosa.const", [], type, values=f"dense<{values}> : {type}")


def _index_elements(values: list[int]) -> str:
    return f"dense<{values or ''}> : tensor<{len(values)}xindex>"


def _shape(op: Statement, extents: list[int]) -> Value:
    type = f"!tosa.shape<{len(extents)}>"
    return op.emit("tosa.const_shape", [], type, values=_index_elements(extents))


def _extents(type: Any) -> list[int]:
    """A ranked type's shape, with TOSA's -1 for a dynamic extent."""
    if not type.has_rank:
        raise Unsupported("a type is unranked")
    return [max(extent, -1) for extent in type.shape]


def _tensor(extents: list[int], element: Any) -> str:
    return f"tensor<{''.join(f'{n}x' if n >= 0 else '?x' for n in extents)}{element}>"


def _reshape(op: Statement, value: Value, extents: list[int]) -> Value:
    if extents.count(-1) > 1:
        raise Unsupported(f"{value.name} needs a tosa.reshape, which allows one dynamic extent")
    type = _tensor(extents, op.shaped(value.type).element_type)
    return op.emit("tosa.reshape", [value, _shape(op, extents)], type)
