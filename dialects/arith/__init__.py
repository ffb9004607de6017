"""The `arith` dialect. `index` is 64 bits wide, unless a data layout says otherwise.

Flags are `overflow` and `fastmath` (tuples of names), `exact`, `nneg` and `rounding`.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

import numpy as np

from eqopt.dialects.common import integer_kernels as ints
from eqopt.dialects.common import kernels
from eqopt.dialects.common.kernels import Array, Kernel, bits_of, doubles, to_float
from eqopt.dialects.common.namesakes import perform_their_names
from eqopt.dialects.common.numeric import (
    EXACT,
    FASTMATH,
    FIXED_INTEGERS,
    FLOATS,
    I1,
    INTEGERS,
    NNEG,
    OVERFLOW,
    ROUNDING,
    Kind,
    booleans,
    conversion,
    paired,
    uniform,
    work,
)
from eqopt.egraph.terms.attributes import LITERAL, numbered
from eqopt.egraph.terms.elementwise import holds_constants, spell_by_table
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature, no_work
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import Literal, Value, dtype_of

if TYPE_CHECKING:
    from random import Random

_NUMBERS = Kind(
    lambda t: INTEGERS.accepts(t) or FLOATS.accepts(t), INTEGERS.examples + FLOATS.examples
)


def _check_constant(head: Head) -> bool:
    type_, literal = head.type, head["value"]
    if head.inputs or literal.type is not type_ or (type_.scalable and not literal.is_splat):
        return False
    if type_.is_complex:
        return type_.is_shaped
    return type_.is_signless or not type_.is_int


def _sample_constant(rng: Random, type_: Type) -> Signature | None:
    type_ = _NUMBERS.pick(rng, type_)
    if not (type_.is_static or type_.scalable):
        return None
    numbers = (0, 1, -1, 2, 3, -128) if type_.is_int else (0.0, -0.0, 1.0, -1.0, 2.0, 0.3, np.inf)
    data: Any = rng.choice(numbers)
    if type_.is_static and type_.size <= 256 and rng.random() < 0.5:
        data = np.reshape(rng.choices(numbers, k=type_.size), type_.dims)
    return (), {"value": Literal.of(type_, data)}, type_


constant = Op(
    "arith.constant",
    check=_check_constant,
    infer=lambda _, attrs: attrs["value"].type,
    compute=lambda head: Value(head["value"].array),
    work=no_work,
    attrs={"value": LITERAL},
    traits=frozenset({"constant"}),
    sample=_sample_constant,
)

# Integers


def _integer(name: str, kernel: Kernel, **fields: Any) -> Op:
    return uniform(f"arith.{name}", INTEGERS, 2, kernel, **fields)


def _division(name: str, operation: Kernel, **fields: Any) -> Op:
    signed = name.endswith("si")
    compute = ints.division(operation, signed, may_overflow=signed and "div" in name)
    return _integer(name, operation, compute=compute, cost=8, **fields)


addi = _integer("addi", ints.on_bits(operator.add), attrs=OVERFLOW, commutes=True)
subi = _integer("subi", ints.on_bits(operator.sub), attrs=OVERFLOW)
muli = _integer("muli", ints.on_bits(operator.mul), attrs=OVERFLOW, commutes=True, cost=2)
andi = _integer("andi", ints.on_bits(operator.and_), commutes=True)
ori = _integer("ori", ints.on_bits(operator.or_), commutes=True)
xori = _integer("xori", ints.on_bits(operator.xor), commutes=True)
shli = _integer("shli", ints.shift_left, attrs=OVERFLOW)
shrsi = _integer("shrsi", ints.shift_right(signed=True), attrs=EXACT)
shrui = _integer("shrui", ints.shift_right(signed=False), attrs=EXACT)
minsi = _integer("minsi", ints.on_bits(np.minimum), commutes=True)
maxsi = _integer("maxsi", ints.on_bits(np.maximum), commutes=True)
minui = _integer("minui", ints.unsigned_choice(operator.lt), commutes=True)
maxui = _integer("maxui", ints.unsigned_choice(operator.gt), commutes=True)
divsi = _division("divsi", kernels.quotient, attrs=EXACT)
divui = _division("divui", operator.floordiv, attrs=EXACT)
ceildivsi = _division("ceildivsi", ints.ceiling_quotient)
ceildivui = _division("ceildivui", ints.ceiling_quotient)
floordivsi = _division("floordivsi", operator.floordiv)
remsi = _division("remsi", ints.signed_remainder)
remui = _division("remui", operator.mod)

cmpi = _integer(
    "cmpi",
    ints.compare,
    attrs={"predicate": numbered("i64", *ints.PREDICATES)},
    predicates=ints.PREDICATES,
    result=booleans,
)


def _extended(name: str, operation: Kernel, signed: bool, **fields: Any) -> Op:
    """The second result holds the bits that do not fit in the first."""

    def high(head: Head, a: Array, b: Array) -> Array:
        return ints.on_numbers(operation, signed)(head, a, b) >> head.inputs[0].width

    return paired(f"arith.{name}_extended", INTEGERS, 2, ints.on_bits(operation), high, **fields)


addui_extended = _extended("addui", operator.add, False, second_type=booleans, commutes=True)
subui_extended = _extended("subui", operator.sub, False, second_type=booleans)
mulsi_extended = _extended("mulsi", operator.mul, True, commutes=True, cost=2)
mului_extended = _extended("mului", operator.mul, False, commutes=True, cost=2)

# Floats


def _float(name: str, arity: int, operation: Kernel, **fields: Any) -> Op:
    def kernel(_: Head, *arrays: Array) -> Array:
        return operation(*arrays)

    return uniform(f"arith.{name}", FLOATS, arity, kernel, attrs=FASTMATH, **fields)


def _rounded(name: str, operation: Kernel, **fields: Any) -> Op:
    def kernel(head: Head, a: Array, b: Array) -> Array:
        return kernels.arithmetic(operation, head.type, a, b, mode=head["rounding"])

    return uniform(f"arith.{name}", FLOATS, 2, kernel, attrs=FASTMATH | ROUNDING, **fields)


def _flush(head: Head, a: Array) -> Array:
    tiny = abs(doubles(a)) < float(kernels.float_info(head.type).smallest_normal)
    return np.where(tiny, kernels.with_sign(np.zeros_like(a), bits_of(a) < 0), a)


addf = _rounded("addf", operator.add, commutes=True)
subf = _rounded("subf", operator.sub)
mulf = _rounded("mulf", operator.mul, commutes=True, cost=2)
divf = _rounded("divf", operator.truediv, cost=8)
remf = _float("remf", 2, lambda a, b: np.fmod(doubles(a), doubles(b)).astype(a.dtype), cost=16)
negf = _float("negf", 1, lambda a: kernels.with_sign(a, bits_of(a) >= 0))
minimumf = _float("minimumf", 2, kernels.minimum, commutes=True)
maximumf = _float("maximumf", 2, kernels.maximum, commutes=True)
minimumnumf = _float("minimumnumf", 2, kernels.minimum_number, commutes=True)
maximumnumf = _float("maximumnumf", 2, kernels.maximum_number, commutes=True)
# These two may return either of two zeros, so ordering them is one correct choice.
minnumf = _float("minnumf", 2, kernels.minimum_number, commutes=True)
maxnumf = _float("maxnumf", 2, kernels.maximum_number, commutes=True)
flush_denormals = uniform("arith.flush_denormals", FLOATS, 1, _flush, attrs=FASTMATH)

FLOAT_PREDICATES = {
    "false": "",
    **{"oeq": "=", "ogt": ">", "oge": ">=", "olt": "<", "ole": "<=", "one": "<>", "ord": "<>="},
    **{"ueq": "=?", "ugt": ">?", "uge": ">=?", "ult": "<?", "ule": "<=?", "une": "<>?"},
    "uno": "?",
    "true": "<>=?",
}
"""The outcomes for which each predicate holds; `?` is "unordered"."""


def _compare_floats(head: Head, a: Array, b: Array) -> Array:
    x, y = doubles(a), doubles(b)
    outcomes = {"<": x < y, ">": x > y, "=": x == y, "?": np.isnan(x) | np.isnan(y)}
    holds = np.zeros(x.shape, bool)
    for outcome in FLOAT_PREDICATES[head["predicate"]]:
        holds |= outcomes[outcome]
    return holds


cmpf = uniform(
    "arith.cmpf",
    FLOATS,
    2,
    _compare_floats,
    attrs={"predicate": numbered("i64", *FLOAT_PREDICATES), **FASTMATH},
    predicates=tuple(FLOAT_PREDICATES),
    result=booleans,
)

# Conversions


def _widens(before: Type, after: Type) -> bool:
    return before.width < after.width


def _narrows(before: Type, after: Type) -> bool:
    return before.width > after.width


def _any(before: Type, after: Type) -> bool:
    return True


def _one_is_index(before: Type, after: Type) -> bool:
    return before.is_index != after.is_index


def _to_float(head: Head, a: Array) -> Array:
    return to_float(a, head.type, head.attrs.get("rounding"))


def _to_integer(signed: bool) -> Kernel:
    return lambda head, a: kernels.to_integer(a, head.type.width, signed)


def _bitcast(head: Head, a: Array) -> Array:
    bits = a if head.inputs[0].is_int else bits_of(a)
    if head.type.is_int:
        return bits
    dtype = dtype_of(head.type)
    return bits.astype(f"i{dtype.itemsize}").view(dtype)


_INTS = FIXED_INTEGERS
_BITS = Kind(lambda t: _INTS.accepts(t) or FLOATS.accepts(t), _INTS.examples + FLOATS.examples)
_SIGNED, _UNSIGNED = ints.read_as(signed=True), ints.read_as(signed=False)

extsi = conversion("arith.extsi", _INTS, _INTS, _widens, _SIGNED)
extui = conversion("arith.extui", _INTS, _INTS, _widens, _UNSIGNED, NNEG)
trunci = conversion("arith.trunci", _INTS, _INTS, _narrows, ints.on_bits(operator.pos), OVERFLOW)
index_cast = conversion("arith.index_cast", INTEGERS, INTEGERS, _one_is_index, _SIGNED)
index_castui = conversion("arith.index_castui", INTEGERS, INTEGERS, _one_is_index, _UNSIGNED, NNEG)
extf = conversion("arith.extf", FLOATS, FLOATS, _widens, _to_float, FASTMATH)
truncf = conversion("arith.truncf", FLOATS, FLOATS, _narrows, _to_float, FASTMATH | ROUNDING)
convertf = conversion(
    "arith.convertf",
    FLOATS,
    FLOATS,
    lambda before, after: before is not after and before.width == after.width,
    _to_float,
    FASTMATH | ROUNDING,
)
sitofp = conversion("arith.sitofp", _INTS, FLOATS, _any, ints.read_as(True, _to_float))
uitofp = conversion("arith.uitofp", _INTS, FLOATS, _any, ints.read_as(False, _to_float), NNEG)
fptosi = conversion("arith.fptosi", FLOATS, _INTS, _any, _to_integer(signed=True))
fptoui = conversion("arith.fptoui", FLOATS, _INTS, _any, _to_integer(signed=False))
bitcast = conversion("arith.bitcast", _BITS, _BITS, lambda a, b: a.width == b.width, _bitcast)

# Selection


def _check_select(head: Head) -> bool:
    if len(head.inputs) != 3:
        return False
    condition, a, b = head.inputs
    return a is b is head.type and condition in (I1, booleans(a))


def _select(head: Head, condition: Value, a: Value, b: Value) -> Value:
    if head.inputs[0] is I1:
        chosen = a if condition.data else b
        if condition.mask.any():
            return Value(chosen.data, np.ones(chosen.data.shape, bool))
        return chosen
    kernels.result_shape(head, head.type, (condition, a, b))
    first = condition.data != 0
    poison = condition.mask | np.where(first, a.mask, b.mask)
    return Value(np.where(first, a.data, b.data), np.asarray(poison) if poison.any() else None)


def _sample_select(rng: Random, type_: Type) -> Signature:
    return (rng.choice((I1, booleans(type_))), type_, type_), {}, type_


select = Op(
    "arith.select",
    check=_check_select,
    infer=lambda inputs, _: inputs[1],
    compute=_select,
    work=work(1),
    lanes=3,
    sample=_sample_select,
)

perform_their_names(list(globals().values()))
_BORROWERS = ("arith", "math", "index", "vector", "affine")
holds_constants(constant, *_BORROWERS)
for _dialect in _BORROWERS:
    spell_by_table(_dialect, *["index"] * (_dialect == "index"), "arith", "math")
