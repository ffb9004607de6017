"""The `math` dialect. Libraries round its transcendental functions differently."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from eqopt.dialects.common import kernels
from eqopt.dialects.common.kernels import Array, Kernel, bits_of, doubles, each_lane, to_float
from eqopt.dialects.common.namesakes import perform_their_names
from eqopt.dialects.common.numeric import (
    FASTMATH,
    FLOATS,
    INTEGERS,
    ROUNDING,
    booleans,
    paired,
    sample_flags,
    uniform,
)
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature, never
from eqopt.egraph.terms.values import Undefined

if TYPE_CHECKING:
    from random import Random

    from eqopt.egraph.terms.types import Type


def _in_doubles(function: Kernel) -> Kernel:
    return lambda head, *arrays: to_float(function(*map(doubles, arrays)), head.type)


def _float(name: str, kernel: Kernel, arity: int = 1, **fields: Any) -> Op:
    return uniform(f"math.{name}", FLOATS, arity, kernel, attrs=FASTMATH, **fields)


def _inexact(name: str, function: Kernel, arity: int = 1, cost: int = 16) -> Op:
    return _float(name, _in_doubles(function), arity, exact=never, cost=cost)


def _test(name: str, function: Kernel) -> Op:
    return _float(name, lambda _, a: function(doubles(a)), result=booleans)


def _round_half_away(x: Array) -> Array:
    whole = np.trunc(x)
    return np.where(abs(x - whole) >= 0.5, whole + np.sign(x), whole)


def _is_normal(head: Head, a: Array) -> Array:
    smallest = float(kernels.float_info(head.inputs[0]).smallest_normal)
    return np.isfinite(doubles(a)) & (abs(doubles(a)) >= smallest)


def _clamp(_: Head, a: Array, low: Array, high: Array) -> tuple[Array, Array]:
    return kernels.maximum(kernels.minimum(a, high), low), doubles(low) > doubles(high)


absf = _float("absf", lambda _, a: kernels.with_sign(a, False))
copysign = _float("copysign", lambda _, a, b: kernels.with_sign(a, bits_of(b) < 0), 2)
ceil = _float("ceil", _in_doubles(np.ceil))
floor = _float("floor", _in_doubles(np.floor))
trunc = _float("trunc", _in_doubles(np.trunc))
round = _float("round", _in_doubles(_round_half_away))
roundeven = _float("roundeven", _in_doubles(np.rint))
sqrt = _float("sqrt", _in_doubles(np.sqrt), cost=8)
# Lowerings differ on whether a NaN passes a clamp.
clampf = _float("clampf", _clamp, 3, exact=never, cost=2)
isnan = _test("isnan", np.isnan)
isinf = _test("isinf", np.isinf)
isfinite = _test("isfinite", np.isfinite)
isnormal = _float("isnormal", _is_normal, result=booleans)

fma = uniform(
    "math.fma",
    FLOATS,
    3,
    lambda head, a, b, c: kernels.fma(head.type, a, b, c, head["rounding"]),
    attrs=FASTMATH | ROUNDING,
    commutes=True,
    cost=3,
)

acos = _inexact("acos", np.arccos)
acosh = _inexact("acosh", np.arccosh)
asin = _inexact("asin", np.arcsin)
asinh = _inexact("asinh", np.arcsinh)
atan = _inexact("atan", np.arctan)
atan2 = _inexact("atan2", np.arctan2, 2)
atanh = _inexact("atanh", np.arctanh)
cbrt = _inexact("cbrt", np.cbrt)
cos = _inexact("cos", np.cos)
cosh = _inexact("cosh", np.cosh)
erf = _inexact("erf", lambda x: each_lane(math.erf, np.float64, x))
erfc = _inexact("erfc", lambda x: each_lane(math.erfc, np.float64, x))
exp = _inexact("exp", np.exp)
exp2 = _inexact("exp2", np.exp2)
expm1 = _inexact("expm1", np.expm1)
log = _inexact("log", np.log)
log10 = _inexact("log10", np.log10)
log1p = _inexact("log1p", np.log1p)
log2 = _inexact("log2", np.log2)
powf = _inexact("powf", np.power, 2, cost=32)
rsqrt = _inexact("rsqrt", lambda x: 1 / np.sqrt(x), cost=8)
sin = _inexact("sin", np.sin)
sinh = _inexact("sinh", np.sinh)
tan = _inexact("tan", np.tan)
tanh = _inexact("tanh", np.tanh)

sincos = paired(
    "math.sincos",
    FLOATS,
    1,
    _in_doubles(np.sin),
    _in_doubles(np.cos),
    attrs=FASTMATH,
    exact=never,
    cost=12,
)


def _check_fpowi(head: Head) -> bool:
    if len(head.inputs) != 2:
        return False
    base, power = head.inputs
    same_shape = power is base.with_element(power.element)
    return head.type is base and FLOATS.accepts(base) and INTEGERS.accepts(power) and same_shape


def _fpowi(head: Head, base: Array, power: Array) -> Array:
    size = np.power(abs(doubles(base)), power.astype(np.float64))
    return to_float(np.where((bits_of(base) < 0) & (power % 2 == 1), -size, size), head.type)


def _sample_fpowi(rng: Random, type_: Type) -> Signature:
    base = FLOATS.pick(rng, type_)
    return (base, INTEGERS.any(rng, base)), sample_flags(rng, FASTMATH), base


fpowi = _float("fpowi", _fpowi, 2, check=_check_fpowi, sample=_sample_fpowi, exact=never, cost=16)


def _bit_count(name: str, count: Kernel) -> Op:
    """`count` takes the unsigned number and its width."""

    def kernel(head: Head, a: Array) -> Array:
        width = head.type.width
        return each_lane(lambda n: count(n % (1 << width), width), np.int64, a)

    return uniform(f"math.{name}", INTEGERS, 1, kernel)


def _ipowi(head: Head, bases: Array, powers: Array) -> Array:
    def power(base: int, exponent: int) -> int:
        if exponent < 0 and base == 0:
            raise Undefined("zero to a negative power")
        if exponent < 0 and abs(base) > 1:
            return 0
        return pow(base, abs(exponent), 1 << head.type.width)

    return each_lane(power, object, bases, powers)


absi = uniform("math.absi", INTEGERS, 1, lambda _, a: abs(a))
ctlz = _bit_count("ctlz", lambda n, width: width - n.bit_length())
cttz = _bit_count("cttz", lambda n, width: (n & -n).bit_length() - 1 if n else width)
ctpop = _bit_count("ctpop", lambda n, _: n.bit_count())
ipowi = uniform("math.ipowi", INTEGERS, 2, _ipowi, cost=16)

perform_their_names(list(globals().values()))
