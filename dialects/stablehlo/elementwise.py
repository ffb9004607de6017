"""StableHLO's elementwise ops. Their operands have one shape: nothing stretches.

None gives poison: integer division and shifts have a result for every operand.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import Any

import numpy as np

from eqopt.dialects import arith, math
from eqopt.dialects.common.kernels import Kernel, lanewise
from eqopt.dialects.common.numeric import booleans, same_type, work
from eqopt.dialects.stablehlo import kernels
from eqopt.dialects.stablehlo.common import (
    BOOLEAN,
    COMPLEX,
    DIALECT,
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
from eqopt.dialects.stablehlo.kernels import in_doubles, on_complex
from eqopt.egraph.terms.attributes import TEXT, integer
from eqopt.egraph.terms.elementwise import own_operator, performs, spell_by_table
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Attrs, Op, always
from eqopt.egraph.terms.roles import Elementwise
from eqopt.egraph.terms.types import Type, complex_of, scalar
from eqopt.egraph.terms.values import Unsupported, Value

Meaning = Op | Kernel
"""The scalar op that has the same meaning, or else a kernel."""

spell_by_table(DIALECT)


def in_arith(op: Op, head: Head, operands: Sequence[Node], **attrs: Any) -> Node:
    """One lane of `head`, as an op on signless scalars."""
    result = scalar(f"i{head.type.width}") if head.type.is_int else head.type.element
    return make(op, operands, result, **attrs)


def elementwise(
    name: str,
    lanes: int,
    *,
    bools: Meaning | None = None,
    ints: Meaning | None = None,
    naturals: Meaning | None = None,
    floats: Meaning | None = None,
    complexes: Kernel | None = None,
    operators: Mapping[str, str] = MappingProxyType({}),
    cost: int = 1,
    result: Callable[[Type], Type] = same_type,
    settings: Callable[[Random], Attrs] = lambda rng: {},
    **fields: Any,
) -> Op:
    """An op on the kinds of elements for which it has a meaning.

    It performs the operators of its scalar ops, and for a kernel those in `operators`.
    """
    given = {BOOLEAN: bools, SIGNED: ints, UNSIGNED: naturals, FLOAT: floats, COMPLEX: complexes}
    meanings: Mapping[str, Meaning] = {kind: it for kind, it in given.items() if it is not None}

    def infer(inputs: Types, _: Attrs) -> Type:
        require(len(set(inputs)) == 1 and kind_of(inputs[0]) in meanings)
        return result(inputs[0])

    def compute(head: Head, *values: Value) -> Value:
        meaning = meanings[kind_of(head.inputs[0])]
        if not isinstance(meaning, Op):
            return lanewise(meaning)(head, *values)
        assert meaning.compute is not None
        return meaning.compute(Head.of(meaning, head.inputs, {}, head.type), *values)

    def is_exact(head: Head) -> bool:
        kind = kind_of(head.inputs[0])
        if isinstance(meaning := meanings[kind], Op):
            return meaning.exact(head)
        return kind not in (FLOAT, COMPLEX) or name in _EXACT_ANYWAY

    def sample(rng: Random, type_: Type) -> Draft:
        return (operand(rng, type_, tuple(meanings)),) * lanes, settings(rng)

    def one_lane(head: Head, *operands: Node) -> Node:
        if (twin := twins.get(kind_of(head.inputs[0]))) is None:
            raise Unsupported(f"{head.op} on {head.inputs[0].element}")
        return in_arith(twin, head, operands)

    def role(head: Head) -> Elementwise:
        operator = played.get(kind_of(head.inputs[0]))
        is_plain = not head.attrs.get("result_accuracy")
        return Elementwise(operator) if operator and is_plain else own_operator(head)

    twins = {kind: it for kind, it in meanings.items() if isinstance(it, Op)}
    op = record(
        name,
        compute,
        sample,
        arity=lanes,
        infer=infer,
        work=work(cost),
        lanes=lanes,
        exact=is_exact,
        scalar=one_lane if twins else None,
        **fields,
    )
    played = {kind: twin.name.partition(".")[2] for kind, twin in twins.items()} | dict(operators)
    performs(op, (*played.values(), op.name), role, total=True)
    return op


_EXACT_ANYWAY = ("negate", "real", "imag", "complex", "reduce_precision", "add", "subtract")


def _plain(function: Kernel) -> Kernel:
    return lambda _, *arrays: function(*arrays)


def _on_bits(name: str, lanes: int, meaning: Meaning, **fields: Any) -> Op:
    """An op to which the sign makes no difference."""
    return elementwise(name, lanes, ints=meaning, naturals=meaning, **fields)


def _integers(signed: str, unsigned: str | None = None) -> dict[str, str]:
    return {SIGNED: signed, UNSIGNED: unsigned or signed}


def _dear(name: str, floats: Meaning, complexes: Kernel, lanes: int = 1, cost: int = 16) -> Op:
    attrs = {"result_accuracy": TEXT.optional()}
    return elementwise(
        name, lanes, floats=floats, complexes=on_complex(complexes), cost=cost, attrs=attrs
    )


def _lexical(prefers_first: Kernel) -> Kernel:
    def kernel(_: Head, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        tie = a.real == b.real
        return np.where(
            np.where(tie, prefers_first(a.imag, b.imag), prefers_first(a.real, b.real)), a, b
        )

    return kernel


def _real_type(type_: Type) -> Type:
    return type_.real


# The logical ops come first, so that they spell their operators on booleans.
and_ = _on_bits("and", 2, arith.andi, bools=arith.andi, commutes=always)
or_ = _on_bits("or", 2, arith.ori, bools=arith.ori, commutes=always)
xor = _on_bits("xor", 2, arith.xori, bools=arith.xori, commutes=always)
not_ = _on_bits(
    "not",
    1,
    _plain(operator.invert),
    bools=_plain(operator.invert),
    operators={**_integers("noti"), BOOLEAN: "noti"},
)

add = _on_bits(
    "add",
    2,
    arith.addi,
    bools=arith.ori,
    floats=arith.addf,
    complexes=_plain(operator.add),
    operators={COMPLEX: "addc"},
    commutes=always,
)
subtract = _on_bits(
    "subtract",
    2,
    arith.subi,
    floats=arith.subf,
    complexes=_plain(operator.sub),
    operators={COMPLEX: "subc"},
)
multiply = _on_bits(
    "multiply",
    2,
    arith.muli,
    bools=arith.andi,
    floats=arith.mulf,
    complexes=on_complex(operator.mul),
    cost=2,
    commutes=always,
)
divide = _on_bits(
    "divide",
    2,
    kernels.divide,
    floats=arith.divf,
    complexes=on_complex(operator.truediv),
    operators=_integers("divsi", "divui"),
    cost=8,
)
remainder = _on_bits(
    "remainder",
    2,
    kernels.remainder,
    floats=arith.remf,
    operators=_integers("remsi", "remui"),
    cost=16,
)
power = _on_bits(
    "power", 2, kernels.power, floats=math.powf, complexes=on_complex(np.power), cost=32
)
negate = _on_bits(
    "negate",
    1,
    _plain(operator.neg),
    floats=arith.negf,
    complexes=_plain(operator.neg),
    operators={**_integers("negi"), COMPLEX: "negc"},
)


def _is_ordered(head: Head) -> bool:
    return kind_of(head.type) != COMPLEX


maximum = elementwise(
    "maximum",
    2,
    bools=arith.ori,
    ints=arith.maxsi,
    naturals=arith.maxui,
    floats=arith.maximumf,
    complexes=_lexical(operator.gt),
    commutes=_is_ordered,
)
minimum = elementwise(
    "minimum",
    2,
    bools=arith.andi,
    ints=arith.minsi,
    naturals=arith.minui,
    floats=arith.minimumf,
    complexes=_lexical(operator.lt),
    commutes=_is_ordered,
)
abs = elementwise(
    "abs", 1, ints=math.absi, floats=math.absf, complexes=on_complex(np.abs), result=_real_type
)
sign = elementwise(
    "sign",
    1,
    ints=_plain(np.sign),
    floats=in_doubles(kernels.float_sign),
    complexes=on_complex(lambda z: np.where(z == 0, z, z / np.abs(z))),
)

shift_left = _on_bits("shift_left", 2, kernels.shift_left, operators=_integers("shli"))
shift_right_arithmetic = _on_bits(
    "shift_right_arithmetic", 2, kernels.shift_right_arithmetic, operators=_integers("shrsi")
)
shift_right_logical = _on_bits(
    "shift_right_logical", 2, kernels.shift_right_logical, operators=_integers("shrui")
)
count_leading_zeros = _on_bits("count_leading_zeros", 1, math.ctlz)
popcnt = _on_bits("popcnt", 1, math.ctpop)

ceil = elementwise("ceil", 1, floats=math.ceil)
floor = elementwise("floor", 1, floats=math.floor)
round_nearest_afz = elementwise("round_nearest_afz", 1, floats=math.round)
round_nearest_even = elementwise("round_nearest_even", 1, floats=math.roundeven)
is_finite = elementwise("is_finite", 1, floats=math.isfinite, result=booleans)
reduce_precision = elementwise(
    "reduce_precision",
    1,
    floats=kernels.reduce_precision,
    attrs=dict.fromkeys(("exponent_bits", "mantissa_bits"), integer("i32")),
    accepts=lambda head: head["exponent_bits"] >= 1 and head["mantissa_bits"] >= 0,
    settings=lambda rng: {
        "exponent_bits": rng.choice((2, 5, 8)),
        "mantissa_bits": rng.randrange(9),
    },
)

sqrt = _dear("sqrt", math.sqrt, np.sqrt, cost=8)
rsqrt = _dear("rsqrt", math.rsqrt, lambda z: 1 / np.sqrt(z), cost=8)
cbrt = _dear("cbrt", math.cbrt, lambda z: z ** (1 / 3))
exponential = _dear("exponential", math.exp, np.exp)
exponential_minus_one = _dear("exponential_minus_one", math.expm1, np.expm1)
log = _dear("log", math.log, np.log)
log_plus_one = _dear("log_plus_one", math.log1p, np.log1p)
logistic = _dear("logistic", in_doubles(kernels.logistic), kernels.logistic)
sine = _dear("sine", math.sin, np.sin)
cosine = _dear("cosine", math.cos, np.cos)
tan = _dear("tan", math.tan, np.tan)
tanh = _dear("tanh", math.tanh, np.tanh)
atan2 = _dear(
    "atan2", math.atan2, lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)), lanes=2
)

real = elementwise(
    "real",
    1,
    floats=_plain(np.real),
    complexes=_plain(np.real),
    operators={COMPLEX: "real"},
    result=_real_type,
)
imag = elementwise(
    "imag",
    1,
    floats=_plain(np.zeros_like),
    complexes=_plain(np.imag),
    operators={COMPLEX: "imag"},
    result=_real_type,
)
complex = elementwise(
    "complex", 2, floats=kernels.paired, operators={FLOAT: "complex"}, result=complex_of
)
