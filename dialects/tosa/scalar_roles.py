"""The scalar operators that TOSA's elementwise ops perform."""

from __future__ import annotations

from dataclasses import replace

from eqopt.dialects.tosa import elementwise as ops
from eqopt.dialects.tosa.common import const, require
from eqopt.dialects.tosa.lanes import reads_unsigned
from eqopt.egraph.terms.elementwise import (
    CONVERSIONS,
    by_element,
    conversion,
    holds_constants,
    own_operator,
    performed,
    performs,
    settings,
    spell_by_table,
)
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.operators import OPERATORS, Operator
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.roles import Elementwise, spells
from eqopt.egraph.terms.types import BF16, F16, F32, F64, I1, I8, I16, I32, Type, Unfit

holds_constants(const, "tosa")
spell_by_table("tosa")

by_element(ops.add, "addf", "addi", "addi")
by_element(ops.sub, "subf", "subi", "subi")
by_element(ops.intdiv, signed="divsi")
by_element(ops.abs, "absf", "absi")
by_element(ops.negate, "negf")  # integers saturate
by_element(ops.reciprocal, "recipf")
by_element(ops.pow, "powf")
by_element(ops.identity, *["identity"] * 4)
by_element(ops.select, *["select"] * 4)
by_element(ops.sigmoid)
for _op in (ops.ceil, ops.floor, ops.cos, ops.erf, ops.exp, ops.log, ops.rsqrt, ops.sin, ops.tanh):
    by_element(_op, _op.name.removeprefix("tosa."))

for _op, _operator in {
    # The logical ops come first, so that they are the ones that spell a role on booleans.
    ops.logical_and: "andi",
    ops.logical_or: "ori",
    ops.logical_xor: "xori",
    ops.logical_not: "noti",
    ops.bitwise_and: "andi",
    ops.bitwise_or: "ori",
    ops.bitwise_xor: "xori",
    ops.bitwise_not: "noti",
    ops.logical_left_shift: "shli",
    ops.logical_right_shift: "shrui",
    ops.clz: "ctlz",
}.items():
    by_element(_op, None, _operator, _operator, _operator)


def _is_number(head: Head) -> bool:
    x = head.inputs[0]
    return x.is_float or (x.is_int and x.width > 1)


def _product(head: Head) -> Elementwise:
    if head["shift"] or head.type.element is not head.inputs[0].element or not _is_number(head):
        return own_operator(head)
    return Elementwise("mulf" if head.type.is_float else "muli")


def _shift(head: Head) -> Elementwise:
    is_plain = _is_number(head) and head.type.is_signless and not head["round"]
    return Elementwise("shrsi") if is_plain else own_operator(head)


performs(ops.mul, ("mulf", "muli", ops.mul.name), _product)
performs(
    ops.arithmetic_right_shift,
    ("shrsi", ops.arithmetic_right_shift.name),
    _shift,
    attributes=lambda role: {"round": False} if role.operator == "shrsi" else {},
)


def _scale(_: Type, shift: int = 0) -> int:
    if shift > 30:
        raise Unfit("no factor undoes the shift")
    return 1 << shift


OPERATORS[ops.mul.name] = Operator(ops.mul.name, commutes=True, unit=_scale, absorbing=0)
OPERATORS[ops.arithmetic_right_shift.name] = replace(
    OPERATORS["shrsi"], name=ops.arithmetic_right_shift.name, on_equals=None
)

performs(
    ops.clamp,
    ["clamp_to"],
    lambda head: Elementwise("clamp_to", settings=settings(head)),
    # The profiles have none for wide integers.
    available=lambda head, like: head.type.is_float or head.type.width <= 16 or like.op is head.op,
)


def _extremum(op: Op, keeps_nan: str, drops_nan: str, signed: str, unsigned: str) -> None:
    def reader(head: Head) -> Elementwise:
        if not _is_number(head):
            return own_operator(head)
        if head.type.is_float:
            return Elementwise(drops_nan if head["nan_mode"] == "IGNORE" else keeps_nan)
        return Elementwise(unsigned if head.type.is_unsigned else signed)

    performs(
        op,
        (keeps_nan, drops_nan, signed, unsigned, op.name),
        reader,
        attributes=lambda role: {"nan_mode": "IGNORE"} if role.operator == drops_nan else {},
    )


_extremum(ops.maximum, "maximumf", "maximumnumf", "maxsi", "maxui")
_extremum(ops.minimum, "minimumf", "minimumnumf", "minsi", "minui")


def _comparison(op: Op, order: str) -> None:
    def reader(head: Head) -> Elementwise:
        x = head.inputs[0]
        if not _is_number(head):
            return own_operator(head)
        if x.is_float:
            return Elementwise("cmpf", f"o{order}")
        return Elementwise("cmpi", order if order == "eq" else "su"[x.is_unsigned] + order)

    performs(op, ("cmpf", "cmpi", op.name), reader)


_comparison(ops.equal, "eq")
_comparison(ops.greater, "gt")
_comparison(ops.greater_equal, "ge")


@spells(Elementwise, "tosa")
def _spell_less(role: Elementwise, _: Head, *operands: Node) -> Node:
    """TOSA has no `<`."""
    predicate = role.predicate or ""
    require(predicate[1:] in ("lt", "le"))
    return performed("tosa", replace(role, predicate=predicate.replace("l", "g")), operands[::-1])


def _cast(head: Head) -> Elementwise:
    role = conversion(head.inputs[0], head.type, reads_unsigned(head))
    if role is None:
        return own_operator(head)
    return replace(role, operator="nearest_int") if role.operator.startswith("fpto") else role


_INTS = (I8, I16, I32)
_IN_PROFILES = {
    frozenset(pair)
    for pair in (
        *((narrow, other) for narrow in _INTS for other in (I1, *_INTS, F16, BF16, F32)),
        (F16, F32),
        (BF16, F32),
    )
}


def _has_cast(head: Head, like: Head) -> bool:
    """Whether whatever profile has `like` has this cast."""
    source, old, target = (type_.element for type_ in (head.inputs[0], like.inputs[0], head.type))
    if F64 in (source, old, target):  # none has
        return True
    needs_integer_profile = source.is_int and target.is_int and old.is_float
    return frozenset((source, target)) in _IN_PROFILES and not needs_integer_profile


_CASTS = [name for name in CONVERSIONS if not name.startswith("fpto")]
performs(ops.cast, (*_CASTS, "nearest_int", ops.cast.name), _cast, available=_has_cast)


@spells(Elementwise, "tosa")
def _spell_unsigned_cast(role: Elementwise, _: Head, *operands: Node) -> Node:
    (x, *others) = operands
    require(not others and role.element is not None and x.type.element is not I1)
    assert role.element is not None
    node = make(ops.cast, operands, x.type.with_element(role.element), input_unsigned=True)
    require(_cast(node.head) == role)
    return node
