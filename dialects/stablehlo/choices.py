"""Comparing, choosing and converting, lane by lane."""

from __future__ import annotations

import operator
from dataclasses import replace
from random import Random

import numpy as np

from eqopt.dialects import arith
from eqopt.dialects.common.kernels import Array, lanewise
from eqopt.dialects.common.numeric import booleans, work
from eqopt.dialects.stablehlo.common import (
    BOOLEAN,
    COMPLEX,
    FLOAT,
    SIGNED,
    UNSIGNED,
    Draft,
    Types,
    kind_of,
    operand,
    record,
    require,
)
from eqopt.dialects.stablehlo.elementwise import in_arith, maximum, minimum
from eqopt.dialects.stablehlo.kernels import as_numbers, converted, total_order
from eqopt.dialects.stablehlo.layout import broadcast_in_dim
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.attributes import enum
from eqopt.egraph.terms.elementwise import CONVERSIONS, conversion, own_operator, performs
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Attrs, OpState, Signature
from eqopt.egraph.terms.types import I1, INDEX, Type
from eqopt.egraph.terms.values import Unsupported, Value, dtype_of, wrap


def _by_role(head: Head, *operands: Node) -> Node:
    """A float saturates as an integer, which no op of `arith` does."""
    role = roles.role_of(head, roles.Elementwise)
    op = role and not role.operator.startswith("fpto") and getattr(arith, role.operator, None)
    if not role or not op:
        raise Unsupported(f"{head.op} on {head.inputs[0].element}")
    return in_arith(op, head, operands, **({"predicate": role.predicate} if role.predicate else {}))


# compare: `total_order` stands for `compare_type`, which otherwise follows from the elements.

DIRECTIONS = ("EQ", "NE", "LT", "LE", "GT", "GE")
_COMPARE_TYPES = {BOOLEAN: "UNSIGNED", UNSIGNED: "UNSIGNED", SIGNED: "SIGNED"}


def _compare_type(type_: Type, is_total: bool) -> str:
    return "TOTALORDER" if is_total else _COMPARE_TYPES.get(kind_of(type_), "FLOAT")


def _compared(inputs: Types, attrs: Attrs) -> Type:
    require(len(set(inputs)) == 1 and attrs["direction"] in DIRECTIONS)
    kind = kind_of(inputs[0])
    require(kind == FLOAT or not attrs["total_order"])
    require(kind != COMPLEX or attrs["direction"] in ("EQ", "NE"))
    return booleans(inputs[0])


def _compare(head: Head, *arrays: Array) -> Array:
    keys = [
        total_order(a) if head["total_order"] else as_numbers(a, head.inputs[0]) for a in arrays
    ]
    return getattr(operator, head["direction"].lower())(*keys)


def _read_compare(state: OpState) -> OpState:
    stated = state.attrs["compare_type"]
    is_total = stated == "TOTALORDER"
    require(stated in (None, "NOTYPE", _compare_type(state.operands[0].type, is_total)))
    return replace(state, attrs={"direction": state.attrs["direction"], "total_order": is_total})


def _write_compare(state: OpState) -> OpState:
    stated = _compare_type(state.operands[0].type, state.attrs["total_order"])
    return replace(state, attrs={**state.attrs, "compare_type": stated})


def _sample_compare(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_)
    is_total = x.is_float and rng.random() < 0.1
    directions = DIRECTIONS[:2] if kind_of(x) == COMPLEX else DIRECTIONS
    return (x, x), {"direction": rng.choice(directions), "total_order": is_total}


compare = record(
    "compare",
    lanewise(_compare),
    _sample_compare,
    arity=2,
    infer=_compared,
    work=work(1),
    lanes=2,
    scalar=_by_role,
    commutes=lambda head: head["direction"] in ("EQ", "NE"),
    attrs={
        "direction": enum("#stablehlo<comparison_direction {}>").called("comparison_direction"),
        "compare_type": enum("#stablehlo<comparison_type {}>").optional(),
    },
    defaults={"total_order": False},
    read=_read_compare,
    write=_write_compare,
)


def _comparison(head: Head) -> roles.Elementwise:
    kind, relation = kind_of(head.inputs[0]), head["direction"].lower()
    if kind == COMPLEX or head["total_order"]:
        return own_operator(head)
    if kind == FLOAT:
        return roles.Elementwise("cmpf", "une" if relation == "ne" else f"o{relation}")
    sign = "" if relation in ("eq", "ne") else "s" if kind == SIGNED else "u"
    return roles.Elementwise("cmpi", sign + relation)


performs(
    compare,
    ("cmpf", "cmpi", compare.name),
    _comparison,
    attributes=lambda role: {"direction": role.predicate[-2:].upper()} if role.predicate else {},
)


# select and clamp: an operand that is one element for all lanes is read as its broadcast.


def _spread_scalars(state: OpState) -> OpState:
    shape = state.type.dims
    operands = [
        x
        if x.type.dims or not shape
        else make(broadcast_in_dim, [x], x.type.with_shape(shape), axes=())
        for x in state.operands
    ]
    return replace(state, operands=tuple(operands))


def _selected(inputs: Types, _: Attrs) -> Type:
    require(len(inputs) == 3 and inputs[1] is inputs[2] and inputs[0] is booleans(inputs[1]))
    return inputs[1]


def _sample_select(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_)
    if x.element is I1 and rng.random() < 0.7:
        x = operand(rng, x.with_element(INDEX))
    return (booleans(x), x, x), {}


assert arith.select.compute is not None
select = record(
    "select",
    arith.select.compute,
    _sample_select,
    arity=3,
    infer=_selected,
    work=work(1),
    lanes=3,
    scalar=_by_role,
    read=_spread_scalars,
)
performs(select, ["select"], lambda _: roles.Elementwise("select"))


def _clamped(inputs: Types, _: Attrs) -> Type:
    require(len(set(inputs)) == 1)
    return inputs[0]


def _clamp(head: Head, low: Value, x: Value, high: Value) -> Value:
    for op, bound in ((maximum, low), (minimum, high)):
        assert op.compute is not None
        x = op.compute(Head.of(op, head.inputs[:2], {}, head.type), x, bound)
    return x


clamp = record(
    "clamp",
    _clamp,
    lambda rng, type_: ((operand(rng, type_),) * 3, {}),
    arity=3,
    infer=_clamped,
    work=lambda head: work(2)(head) - 1,  # less than its two halves, which it spares a value
    lanes=3,
    read=_spread_scalars,
)
performs(
    clamp,
    ("clamp", clamp.name),
    lambda head: own_operator(head) if head.type.is_complex else roles.Elementwise("clamp"),
)


def _sample_convert(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_)
    return (x,), {}, operand(rng, x.with_element(INDEX))


convert = record(
    "convert",
    lanewise(lambda head, data: converted(data, head.inputs[0], head.type)),
    _sample_convert,
    arity=1,
    accepts=lambda head: head.type.dims == head.inputs[0].dims,
    work=work(1),
    lanes=1,
    scalar=_by_role,
)
performs(
    convert,
    (*CONVERSIONS, convert.name),
    lambda head: conversion(head.inputs[0], head.type) or own_operator(head),
    total=True,
)


def _reinterpreted(source: Type, element: Type) -> Type:
    """A wider element is split along a new last axis, and narrower ones are joined along it."""
    before, after = source.width, element.width
    require(before and after and (kind_of(source) == COMPLEX) == (kind_of(element) == COMPLEX))
    if before > after:
        return source.with_element(element).with_shape((*source.dims, before // after))
    require(before == after or source.dims[-1:] == (after // before,))
    return source.with_element(element).with_shape(source.dims[: None if before == after else -1])


def _bitcast(head: Head, x: Value) -> Value:
    source, target = head.inputs[0], head.type
    if source.width == target.width and source.is_int and target.is_int:
        return x
    if source.width % 8 or target.width % 8:
        raise Unsupported(f"the bytes of {source.element} or {target.element}")
    before, after = (f"<i{t.width // 8}" if t.is_int else dtype_of(t) for t in (source, target))
    shape = _reinterpreted(source.with_shape(x.data.shape), target.element).dims
    data = x.data.astype(before).reshape(-1).view(after).reshape(shape)
    poison = x.poison
    if poison is not None and source.width != target.width:
        poison = x.mask[..., None] if source.width > target.width else np.asarray(x.mask.any(-1))
    return Value(wrap(data, target.width) if target.is_int else data, poison)


def _sample_bitcast(rng: Random, type_: Type) -> Signature:
    kinds = (SIGNED, UNSIGNED, FLOAT)
    x = operand(rng, type_, kinds)
    element = operand(rng, INDEX, kinds).element
    if x.width < element.width:
        x = x.with_shape((*x.dims[:-1], element.width // x.width))
    return (x,), {}, _reinterpreted(x, element)


bitcast_convert = record(
    "bitcast_convert",
    _bitcast,
    _sample_bitcast,
    arity=1,
    accepts=lambda head: head.type is _reinterpreted(head.inputs[0], head.type.element),
    work=work(1),
)
