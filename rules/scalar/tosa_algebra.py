"""Exact identities of TOSA's arithmetic, bitwise and logical ops.

Any operand may stretch the others, so a rule drops one only if what is left `covers` it.
"""

from __future__ import annotations

from typing import Any

from eqopt.dialects import tosa
from eqopt.dialects.tosa.common import require
from eqopt.egraph.language.binding import is_number
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import (
    Law,
    Literal,
    Node,
    OpClass,
    Type,
    Var,
    computed,
    const,
    improve,
    rule,
)
from eqopt.rules.scalar.stretching import covers

_ANDS = tosa.bitwise_and, tosa.logical_and
_ORS = tosa.bitwise_or, tosa.logical_or
_XORS = tosa.bitwise_xor, tosa.logical_xor
_SHIFTS = tosa.logical_left_shift, tosa.logical_right_shift, tosa.arithmetic_right_shift
_EXTREMA = tosa.maximum, tosa.minimum

_RIGHT_UNITS = {
    tosa.add: (0, -0.0),
    tosa.sub: (0, 0.0),
    tosa.mul: (1, 1.0),
    tosa.intdiv: (1,),
    **dict.fromkeys(_ANDS, (-1,)),
    **dict.fromkeys((*_ORS, *_XORS, *_SHIFTS), (0,)),
}
_ABSORBING = {tosa.mul: 0, **dict.fromkeys(_ANDS, 0), **dict.fromkeys(_ORS, -1)}
_ON_EQUALS = {
    **dict.fromkeys((tosa.sub, tosa.greater, *_XORS), 0),
    **dict.fromkeys((tosa.intdiv, tosa.equal, tosa.greater_equal), 1),
}
_ON_OPPOSITES = {**dict.fromkeys(_ANDS, 0), **dict.fromkeys((*_ORS, *_XORS), -1)}
_DUALS = {a: b for pair in (*zip(_ANDS, _ORS), _EXTREMA) for a, b in (pair, pair[::-1])}

WithUnit = OpClass("with_unit", *_RIGHT_UNITS)
Absorbing = OpClass("absorbing", *_ABSORBING)
Shrinking = OpClass("shrinking", tosa.intdiv, *_SHIFTS)
Cancelling = OpClass("cancelling", *_ON_EQUALS)
Lattice = OpClass("lattice", *_ANDS, *_ORS, *_EXTREMA)
Dual = Lattice.other("dual")
Associative = OpClass("associative", tosa.add, tosa.mul, *_ANDS, *_ORS, *_XORS, *_EXTREMA)
Connective = OpClass("connective", *_ON_OPPOSITES)
AndOr = OpClass("and_or", *_ANDS, *_ORS)
Xor = OpClass("xor", *_XORS)
Not = OpClass("not", tosa.bitwise_not, tosa.logical_not)
Rounding = OpClass("rounding", tosa.floor, tosa.ceil)


@computed
def is_unit(head: Head, constant: Literal) -> bool:
    if shift := head.attrs.get("shift"):
        return shift < 31 and is_number(constant, 1 << shift)
    return any(is_number(constant, unit) for unit in _RIGHT_UNITS[head.op])


@computed
def absorbed(head: Head, constant: Literal) -> int | None:
    return _ABSORBING[head.op] if is_number(constant, _ABSORBING[head.op]) else None


@computed
def on_equals(head: Head) -> int | None:
    """A NaN is unequal to itself, but not greater either."""
    return _ON_EQUALS[head.op] if head.inputs[0].is_int or head.op is tosa.greater else None


@computed
def on_opposites(head: Head) -> int:
    return _ON_OPPOSITES[head.op]


@computed
def dual(head: Head) -> Any:
    return _DUALS[head.op]


@computed
def negated(constant: Literal) -> Literal:
    require(constant.is_small and constant.type.is_float)
    return Literal.of(constant.type, -constant.scalar if constant.is_splat else -constant.array)


@computed
def nested(c: Literal, d: Literal) -> bool:
    """Whether combining two constants makes none that is larger than both."""
    return covers(c, d) or covers(d, c)


@computed
def associates(head: Head, x: Node, result: Type) -> bool:
    """Integers do unless a product widens or rounds, floats only under minimum and maximum."""
    if result.element is not x.type.element or head.attrs.get("shift"):
        return False
    return x.type.is_int or head.op in _EXTREMA


@rule
def tosa_identity(x: Var) -> Law:
    """It gives its operand."""
    return improve(tosa.identity(x), x)


@rule
def tosa_unit_operand(x: Var, c: Var) -> Law:
    """The unit of an op changes nothing. That of float addition is -0.0, not 0.0."""
    return improve(WithUnit(x, const(c)), x, is_unit(WithUnit, c), covers(x, c))


@rule
def tosa_absorbing_operand(x: Var, c: Var) -> Law:
    """An integer 0 decides a product or a conjunction, and all ones a disjunction."""
    return improve(Absorbing(x, const(c)), absorbed(Absorbing, c))


@rule
def tosa_zero_stays_zero(x: Var) -> Law:
    """Zero, divided or shifted, is zero."""
    return improve(Shrinking(0, x), 0)


@rule
def tosa_same_operands(x: Var) -> Law:
    """The difference, quotient or comparison of an integer with itself is known."""
    return improve(Cancelling(x, x), on_equals(Cancelling))


@rule
def tosa_idempotent(x: Var) -> Law:
    """Choosing between a value and itself."""
    return improve(Lattice(x, x), x)


@rule
def tosa_repeated_operand(x: Var, y: Var, once: Var) -> Law:
    """Meeting the same value again changes nothing."""
    return improve(Lattice(Lattice(x, y).named(once), y), once)


@rule
def tosa_absorption(x: Var, y: Var) -> Law:
    """In a lattice, the meet of a value with a join that includes it is that value."""
    return improve(Lattice(x, Dual(x, y)), x, Dual.op == dual(Lattice), x.type.is_int, covers(x, y))


@rule
def tosa_merge_constants(x: Var, c: Var, d: Var, T: Var) -> Law:
    """The op is associative, so its constants can meet first."""
    return improve(
        Associative(Associative(x, const(c)), const(d))[T],
        Associative(x, Associative(const(c), const(d))),
        associates(Associative, x, T),
        nested(c, d),
    )


@rule
def tosa_add_then_subtract_constant(x: Var, c: Var, d: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(
        tosa.sub(tosa.add(x, const(c)), const(d)),
        tosa.add(x, tosa.sub(const(c), const(d))),
        x.type.is_int,
        nested(c, d),
    )


@rule
def tosa_subtract_then_add_constant(x: Var, c: Var, d: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(
        tosa.add(tosa.sub(x, const(c)), const(d)),
        tosa.add(x, tosa.sub(const(d), const(c))),
        x.type.is_int,
        nested(c, d),
    )


@rule
def tosa_subtract_two_constants(x: Var, c: Var, d: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(
        tosa.sub(tosa.sub(x, const(c)), const(d)),
        tosa.sub(x, tosa.add(const(c), const(d))),
        x.type.is_int,
        nested(c, d),
    )


@rule
def tosa_add_then_subtract(x: Var, y: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(tosa.sub(tosa.add(x, y), y), x, x.type.is_int, covers(x, y))


@rule
def tosa_subtract_then_add(x: Var, y: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(tosa.add(tosa.sub(x, y), y), x, x.type.is_int, covers(x, y))


@rule
def tosa_subtract_difference(x: Var, y: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(tosa.sub(y, tosa.sub(y, x)), x, x.type.is_int, covers(x, y))


@rule
def tosa_negate_twice(x: Var) -> Law:
    """The sign flips back. Integers saturate instead, so -128 does not return."""
    return improve(tosa.negate(tosa.negate(x)), x, x.type.is_float)


@rule
def tosa_add_negated(x: Var, y: Var) -> Law:
    """Float subtraction is defined so."""
    return improve(tosa.add(x, tosa.negate(y)), tosa.sub(x, y), y.type.is_float)


@rule
def tosa_subtract_negated(x: Var, y: Var) -> Law:
    """Float subtraction is defined so."""
    return improve(tosa.sub(x, tosa.negate(y)), tosa.add(x, y), y.type.is_float)


@rule
def tosa_multiply_negated(x: Var, y: Var) -> Law:
    """Two signs cancel."""
    return improve(tosa.mul(tosa.negate(x), tosa.negate(y)), tosa.mul(x, y), x.type.is_float)


@rule
def tosa_negate_before_scale(x: Var, c: Var) -> Law:
    """The constant can carry the sign."""
    return improve(tosa.mul(tosa.negate(x), const(c)), tosa.mul(x, const(negated(c))))


@rule
def tosa_negate_after_scale(x: Var, c: Var) -> Law:
    """The constant can carry the sign, as rounding is symmetric."""
    return improve(tosa.negate(tosa.mul(x, const(c))), tosa.mul(x, const(negated(c))))


@rule
def tosa_multiply_by_minus_one(x: Var, c: Var) -> Law:
    """Only the sign changes."""
    return improve(
        tosa.mul(x, const(c)), tosa.negate(x), c.scalar == -1, x.type.is_float, covers(x, c)
    )


@rule
def tosa_abs_of_abs(x: Var, size: Var) -> Law:
    """The sign is gone already. The least integer stays as it is both times."""
    return improve(tosa.abs(tosa.abs(x).named(size)), size)


@rule
def tosa_abs_of_negated(x: Var) -> Law:
    """The sign is dropped anyway."""
    return improve(tosa.abs(tosa.negate(x)), tosa.abs(x), x.type.is_float)


@rule
def tosa_round_twice(x: Var, whole: Var) -> Law:
    """A whole number rounds to itself."""
    return improve(Rounding.other("again")(Rounding(x).named(whole)), whole)


@rule
def tosa_not_twice(x: Var) -> Law:
    """Each bit is flipped back."""
    return improve(Not(Not(x)), x)


@rule
def tosa_opposite_operands(x: Var) -> Law:
    """Of a bit and its opposite, exactly one is set."""
    return improve(Connective(x, Not(x)), on_opposites(Connective))


@rule
def tosa_de_morgan(x: Var, y: Var) -> Law:
    """De Morgan's laws save one negation."""
    return improve(AndOr(Not(x), Not(y)), Not(dual(AndOr)(x, y)))


@rule
def tosa_xor_twice(x: Var, y: Var) -> Law:
    """The same bits are flipped back."""
    return improve(Xor(Xor(x, y), y), x, covers(x, y))


@rule
def tosa_xor_of_nots(x: Var, y: Var) -> Law:
    """Two bits differ if their opposites do."""
    return improve(Xor(Not(x), Not(y)), Xor(x, y))


@computed
def not_like(xor: Head) -> Any:
    return tosa.logical_not if xor.op is tosa.logical_xor else tosa.bitwise_not


@rule
def tosa_xor_with_ones(x: Var, c: Var) -> Law:
    """Every bit is flipped."""
    return improve(Xor(x, const(c)), not_like(Xor)(x), c.scalar == -1, covers(x, c))


@rule
def tosa_not_greater(x: Var, y: Var) -> Law:
    """Integers are totally ordered. Floats are not, because of NaN."""
    return improve(tosa.logical_not(tosa.greater(x, y)), tosa.greater_equal(y, x), x.type.is_int)


@rule
def tosa_not_greater_equal(x: Var, y: Var) -> Law:
    """Integers are totally ordered."""
    return improve(tosa.logical_not(tosa.greater_equal(x, y)), tosa.greater(y, x), x.type.is_int)


@rule(pack="fast-math")
def tosa_add_float_zero(x: Var, c: Var) -> Law:
    """True but for the sign of a zero."""
    Sum = OpClass("sum", tosa.add, tosa.sub)
    return improve(Sum(x, const(c)), x, c.type.is_float, c.scalar == 0, covers(x, c))


@rule(pack="fast-math")
def tosa_multiply_by_float_zero(x: Var) -> Law:
    """True for finite numbers, but for the sign of the zero."""
    return improve(tosa.mul(x, 0.0), 0.0)


@rule(pack="fast-math")
def tosa_log_of_exp(x: Var) -> Law:
    """True but for rounding and overflow."""
    return improve(tosa.log(tosa.exp(x)), x)


@rule(pack="fast-math")
def tosa_exp_of_log(x: Var) -> Law:
    """True but for rounding, wherever the logarithm is a number."""
    return improve(tosa.exp(tosa.log(x)), x)


@rule(pack="fast-math")
def tosa_reciprocal_twice(x: Var) -> Law:
    """True but for rounding and overflow."""
    return improve(tosa.reciprocal(tosa.reciprocal(x)), x)
