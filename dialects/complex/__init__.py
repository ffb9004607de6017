"""The `complex` dialect, on scalars.

Moving parts, adding and comparing are exact. How products, quotients and functions round, and what
they give for infinities, is up to the lowering.
"""

from __future__ import annotations

import operator
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from eqopt.dialects import arith
from eqopt.dialects.common.kernels import Array, Kernel, lanewise
from eqopt.dialects.common.namesakes import perform_as
from eqopt.dialects.common.numeric import FASTMATH, Kind, booleans, uniform
from eqopt.egraph.terms.elementwise import holds_constants, spell_by_table
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature, never
from eqopt.egraph.terms.types import F32, F64, Type, complex_of
from eqopt.egraph.terms.values import Literal, Unsupported, dtype_of


class _Scalars(Kind):
    def any(self, rng: Random, type_: Type) -> Type:
        return super().any(rng, type_.element)


_COMPLEX = _Scalars(lambda t: t.is_complex and not t.is_shaped, ("complex<f32>", "complex<f64>"))
_PARTS = _Scalars(lambda t: t.is_float and not t.is_shaped, ("f32", "f64"))


def _sample_constant(rng: Random, type_: Type) -> Signature:
    type_ = _COMPLEX.any(rng, type_)
    number = complex(*rng.choices((0.0, -0.0, 1.0, -2.5, np.inf), k=2))
    return (), {"value": Literal.of(type_, number)}, type_


constant = replace(
    arith.constant,
    name="complex.constant",
    check=lambda head: _COMPLEX.accepts(head.type) and head["value"].type is head.type,
    sample=_sample_constant,
)
holds_constants(constant, "complex")
holds_constants(arith.constant, "complex")
spell_by_table("complex", "complex", "arith", "math")
spell_by_table("arith", "complex")


def _real(type_: Type) -> Type:
    return type_.real


def _op(name: str, operator_: str, arity: int, kernel: Kernel, **fields: Any) -> Op:
    fields = {"kind": _COMPLEX, "attrs": FASTMATH, **fields}
    op = uniform(f"complex.{name}", arity=arity, kernel=kernel, **fields)
    perform_as(op, operator_)
    return op


def _exact(name: str, operator_: str, arity: int, function: Kernel, **fields: Any) -> Op:
    return _op(name, operator_, arity, lambda _, *arrays: function(*arrays), **fields)


def _approximate(name: str, function: Kernel, arity: int = 1, cost: int = 32, **more: Any) -> Op:
    def kernel(head: Head, *arrays: Array) -> Array:
        return function(*(a.astype(np.complex128) for a in arrays)).astype(dtype_of(head.type))

    return _op(name, f"complex.{name}", arity, kernel, cost=cost, exact=never, **more)


def _paired(head: Head, real: Array, imaginary: Array) -> Array:
    result = np.empty(real.shape, dtype_of(head.type))
    result.real, result.imag = real, imaginary
    return result


create = _op("create", "complex", 2, _paired, kind=_PARTS, attrs={}, result=complex_of)
re = _exact("re", "real", 1, np.real, result=_real)
im = _exact("im", "imag", 1, np.imag, result=_real)
neg = _exact("neg", "negc", 1, operator.neg)
conj = _exact("conj", "conj", 1, np.conj)
add = _exact("add", "addc", 2, operator.add, commutes=True)
sub = _exact("sub", "subc", 2, operator.sub)
eq = _exact("eq", "complex.eq", 2, operator.eq, attrs={}, result=booleans, commutes=True)
neq = _exact("neq", "complex.neq", 2, operator.ne, attrs={}, result=booleans, commutes=True)

mul = _approximate("mul", operator.mul, 2, cost=4)
div = _approximate("div", operator.truediv, 2)
pow = _approximate("pow", np.power, 2)
abs = _approximate("abs", np.abs, result=_real)
angle = _approximate("angle", np.angle, result=_real)
sign = _approximate("sign", lambda z: np.where(z == 0, z, z / np.abs(z)))
rsqrt = _approximate("rsqrt", lambda z: 1 / np.sqrt(z))
sqrt, exp, expm1, log, log1p, sin, cos, tan, tanh = (
    _approximate(name, getattr(np, name))
    for name in ("sqrt", "exp", "expm1", "log", "log1p", "sin", "cos", "tan", "tanh")
)


def _check_bitcast(head: Head) -> bool:
    types = (*head.inputs, head.type)
    if len(types) != 2 or any(t.is_shaped or t.is_index or not t.width for t in types):
        return False
    is_one_complex = types[0].is_complex != types[1].is_complex or types[0] is types[1]
    return is_one_complex and types[0].width == types[1].width


def _bitcast(head: Head, data: Array) -> Array:
    """The real part has the low bits."""
    if head.type is head.inputs[0]:
        return data
    if head.type.width != 64:
        raise Unsupported(f"the bits of {head.inputs[0]}")
    return np.ascontiguousarray(data).view(dtype_of(head.type))


def _sample_bitcast(rng: Random, _: Type) -> Signature:
    pair = complex_of(F32)
    source, result = rng.choice(((pair, F64), (F64, pair), (pair, pair)))
    return (source,), {}, result


bitcast = Op(
    "complex.bitcast",
    check=_check_bitcast,
    compute=lanewise(_bitcast),
    traits=frozenset({"strict"}),
    sample=_sample_bitcast,
)
