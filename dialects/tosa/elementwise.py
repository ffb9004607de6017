"""TOSA's elementwise ops. Operands have one rank, and an extent of 1 stretches, at run time too."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import Any

from eqopt.dialects import arith, math
from eqopt.dialects.tosa import lanes as bodies
from eqopt.dialects.tosa.common import (
    ELEMENTS,
    FLOATS,
    INTS,
    NAN_MODE,
    NAN_MODES,
    NUMBERS,
    Draft,
    Types,
    absorbing,
    is_zero_point,
    like_first,
    like_result,
    limits,
    number_in,
    operand,
    record,
    require,
    sample_zero_point,
    stretched,
    vary,
)
from eqopt.dialects.tosa.lanes import Recipe, by_kind
from eqopt.egraph.terms.attributes import BOOL, LITERAL
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op, Signature, always, bytes_written, never
from eqopt.egraph.terms.types import F64, I1, I8, I16, I32, I64, Type, compatible, erases, tensor_of
from eqopt.egraph.terms.values import Literal


def broadcast(inputs: Sequence[Type]) -> tuple[int, ...] | None:
    """The shape that operands stretch to; None if one is unranked."""
    ranked = [x.dims for x in inputs if x.is_ranked]
    require(len({len(shape) for shape in ranked}) <= 1, "ranks differ")
    shape = tuple(stretched(*extents) for extents in zip(*ranked))
    return shape if len(ranked) == len(inputs) else None


def _sample_lanes(rng: Random, first: Type, count: int) -> Types:
    lanes = [first]
    for _ in range(count - 1):
        other = first
        if first.shape and rng.random() < 0.5:
            extents = [rng.choice((1, 1, 2)) if n == 1 else rng.choice((n, 1)) for n in first.dims]
            other = first.with_shape(extents)
        lanes.insert(rng.randint(0, len(lanes)), other)
    return tuple(lanes)


def _elementwise(
    name: str,
    lanes: int,
    recipe: Recipe,
    elements: Sequence[Type] = NUMBERS,
    *,
    cost: int = 1,
    gives: Type | None = None,
    accepts: Callable[[Head], Any] = always,
    settings: Callable[[Random, Type], Attrs] = lambda rng, x: {},
    **fields: Any,
) -> Op:
    """`elements` are those that samples have, and `settings` draws a sample's attributes."""
    body = bodies.built(recipe)

    def infer(inputs: Types, _: Attrs) -> Type:
        require(len(inputs) >= lanes)
        element = inputs[lanes - 1].element
        require(all(x.element is element for x in inputs[:lanes][-2:]))
        return tensor_of(broadcast(inputs[:lanes]), gives or element)

    def check(head: Head) -> bool:
        # MLIR holds the result to the ranked operands, whatever an unranked one may add.
        ranked = [x for x in head.inputs[:lanes] if x.is_ranked]
        if 0 < len(ranked) < lanes:
            require(compatible(head.type.with_shape(broadcast(ranked)), head.type))
        return bool(accepts(head))

    def sample(rng: Random, type_: Type) -> Draft:
        x = operand(rng, type_, elements)
        return _sample_lanes(rng, x, lanes), settings(rng, x)

    return record(
        name,
        lambda head, *values: bodies.run(body, lanes, head, values),
        fields.pop("sample", sample),
        arity=fields.pop("arity", lanes),
        infer=infer,
        accepts=check,
        traits=["broadcasts"] if lanes > 1 else [],
        work=lambda head: cost * bytes_written(head),
        lanes=lanes,
        scalar=body,
        **fields,
    )


def _nan_mode(rng: Random, _: Type) -> Attrs:
    return {"nan_mode": rng.choice(NAN_MODES)}


def _on_bits(op: Op) -> Recipe:
    """For an op to which the sign makes no difference."""
    return by_kind(ints=op, naturals=op, bools=op)


def _on_bools(head: Head) -> bool:
    return head.type.element is I1


def _approximate(name: str, recipe: Op | Recipe, lanes: int = 1) -> Op:
    def on_floats(head: Head) -> bool:
        return head.type.is_float

    return _elementwise(
        name, lanes, by_kind(recipe), FLOATS, cost=16, accepts=on_floats, exact=never
    )


def _bitwise(name: str, op: Op) -> Op:
    return _elementwise(name, 2, _on_bits(op), INTS, commutes=always)


def _logical(name: str, op: Op) -> Op:
    return _elementwise(name, 2, _on_bits(op), [I1], accepts=_on_bools, commutes=always)


def _extremum(name: str, floats: Op, ints: Op, naturals: Op) -> Op:
    recipe = by_kind(bodies.extremum(floats), ints, naturals=naturals)
    attrs = {"nan_mode": NAN_MODE}
    return _elementwise(name, 2, recipe, settings=_nan_mode, attrs=attrs, commutes=always)


add = _elementwise("add", 2, by_kind(arith.addf, arith.addi, naturals=arith.addi), commutes=always)
sub = _elementwise("sub", 2, by_kind(arith.subf, arith.subi, naturals=arith.subi))
intdiv = _elementwise(
    "intdiv",
    2,
    by_kind(ints=arith.divsi),
    [I32],
    cost=8,
    accepts=lambda head: head.type.element in (I32, I64),
)
maximum = _extremum("maximum", arith.maximumf, arith.maxsi, arith.maxui)
minimum = _extremum("minimum", arith.minimumf, arith.minsi, arith.minui)

bitwise_and = _bitwise("bitwise_and", arith.andi)
bitwise_or = _bitwise("bitwise_or", arith.ori)
bitwise_xor = _bitwise("bitwise_xor", arith.xori)
bitwise_not = _elementwise("bitwise_not", 1, lambda _, x: arith.xori(x, -1), INTS)
logical_and = _logical("logical_and", arith.andi)
logical_or = _logical("logical_or", arith.ori)
logical_xor = _logical("logical_xor", arith.xori)
logical_not = _elementwise(
    "logical_not", 1, lambda _, x: arith.xori(x, -1), [I1], accepts=_on_bools
)

logical_left_shift = _elementwise("logical_left_shift", 2, _on_bits(arith.shli), INTS)
logical_right_shift = _elementwise("logical_right_shift", 2, _on_bits(arith.shrui), INTS)
arithmetic_right_shift = _elementwise(
    "arithmetic_right_shift",
    2,
    by_kind(ints=bodies.arithmetic_right_shift),
    INTS,
    settings=lambda rng, _: {"round": rng.random() < 0.5},
    attrs={"round": BOOL},
)
clz = _elementwise("clz", 1, _on_bits(math.ctlz), [I32])

equal = _elementwise("equal", 2, bodies.comparison("oeq", "eq", "eq"), gives=I1, commutes=always)
greater = _elementwise("greater", 2, bodies.comparison("ogt", "sgt", "ugt"), gives=I1)
greater_equal = _elementwise("greater_equal", 2, bodies.comparison("oge", "sge", "uge"), gives=I1)

identity = _elementwise("identity", 1, lambda _, x: x, ELEMENTS, cost=0)
abs = _elementwise("abs", 1, by_kind(math.absf, lambda _, x: arith.maxsi(x, arith.subi(0, x))))
ceil = _elementwise("ceil", 1, by_kind(math.ceil), FLOATS)
floor = _elementwise("floor", 1, by_kind(math.floor), FLOATS)
# TOSA allows it an error of one unit in the last place, so the rounded quotient is always right.
reciprocal = _elementwise("reciprocal", 1, by_kind(lambda _, x: arith.divf(1.0, x)), FLOATS, cost=8)

cos = _approximate("cos", math.cos)
erf = _approximate("erf", math.erf)
exp = _approximate("exp", math.exp)
log = _approximate("log", math.log)
pow = _approximate("pow", math.powf, lanes=2)
rsqrt = _approximate("rsqrt", math.rsqrt)
sigmoid = _approximate("sigmoid", bodies.sigmoid)
sin = _approximate("sin", math.sin)
tanh = _approximate("tanh", math.tanh)


def _can_multiply(head: Head) -> bool:
    x, result = head.inputs[0].element, head.type.element
    if head["shift"]:
        return x is result is I32 and 0 < head["shift"] < 64
    return x is result or (x.is_signless and result.is_signless and x.width < result.width)


def _sample_mul(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, NUMBERS)
    lanes = _sample_lanes(rng, x, 2)
    shift = rng.choice((0, 0, 0, 1, 7, 33)) if x.element is I32 else 0
    result = tensor_of(broadcast(lanes), I32 if x.is_int and rng.random() < 0.7 else x.element)
    return lanes, {"shift": shift}, vary(rng, result)


mul = _elementwise(
    "mul",
    2,
    by_kind(arith.mulf, bodies.integer_product, naturals=bodies.integer_product),
    cost=2,
    accepts=_can_multiply,
    converts=True,
    commutes=always,
    sample=_sample_mul,
    **absorbing(2, shift=lambda _: I8),
)

negate = _elementwise(
    "negate",
    1,
    by_kind(arith.negf, bodies.integer_negation),
    accepts=lambda head: all(is_zero_point(head[zp], head.type) for zp in head.attrs),
    settings=lambda rng, x: {zp: sample_zero_point(rng, x) for zp in ("input_zp", "output_zp")},
    **absorbing(1, input_zp=like_first, output_zp=like_result),
)


def _sample_select(rng: Random, type_: Type) -> Draft:
    condition, *choices = _sample_lanes(rng, operand(rng, type_), 3)
    if type_.element is I1 and rng.random() < 0.7:
        element = rng.choice(NUMBERS)
        condition, choices = operand(rng, type_), [x.with_element(element) for x in choices]
    return (condition.with_element(I1), *choices), {}


select = _elementwise(
    "select",
    3,
    lambda _, *operands: arith.select(*operands),
    accepts=lambda head: head.inputs[0].element is I1,
    sample=_sample_select,
)


def _can_clamp(head: Head) -> bool:
    """The limits are scalar literals, in order. So are two zeros, which MLIR does not ask."""
    if not head["min_val"].type is head["max_val"].type is head.type.element:
        return False
    low, high = number_in(head["min_val"]), number_in(head["max_val"])
    return low <= high and (repr(low), repr(high)) != ("0.0", "-0.0")


def _sample_limits(rng: Random, x: Type) -> Attrs:
    least, most = limits(x) if x.is_int else (-float("inf"), float("inf"))
    numbers = [least, least, -2, -0.0 if x.is_float else -1, 0, 1, 6, most, most]
    low, high = (numbers[i] for i in sorted(rng.choices(range(len(numbers)), k=2)))
    bounds = {"min_val": Literal.of(x.element, low), "max_val": Literal.of(x.element, high)}
    return {**bounds, **_nan_mode(rng, x)}


clamp = _elementwise(
    "clamp",
    1,
    bodies.clamp,
    accepts=_can_clamp,
    settings=_sample_limits,
    attrs={"min_val": LITERAL, "max_val": LITERAL, "nan_mode": NAN_MODE},
)


def _can_cast(head: Head) -> bool:
    (x,) = head.inputs
    if not all(type_.is_int or type_.is_float for type_ in (x, head.type)):
        return False
    return not head["input_unsigned"] or (x.is_int and x.width > 1)


def _sample_cast(rng: Random, type_: Type) -> Signature:
    elements = (*ELEMENTS, I64, F64)
    x = operand(rng, type_, elements)
    flag = x.is_int and x.width > 1 and rng.random() < 0.3
    return (x,), {"input_unsigned": flag}, vary(rng, x.with_element(rng.choice(elements)))


cast = _elementwise(
    "cast",
    1,
    bodies.cast,
    accepts=_can_cast,
    converts=True,
    sample=_sample_cast,
    attrs={"input_unsigned": BOOL.optional(False)},
)


def _can_look_up(head: Head) -> bool:
    x, entries = head.inputs
    if x.is_ranked and head.type.is_ranked and not erases(x, head.type):
        return False
    if entries.is_ranked and entries.rank != 1:
        return False
    return not any(type_.is_float for type_ in (x, entries, head.type))


def _sample_table(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, (I8, I8, I8, I16))
    if x.element is I8:
        return (x, tensor_of([256], I8)), {}, x
    return (x, tensor_of([513], I16)), {}, x.with_element(I32)


table = _elementwise(
    "table",
    1,
    bodies.table,
    arity=2,
    cost=2,
    accepts=_can_look_up,
    converts=True,
    sample=_sample_table,
)
