"""The records of the `chlo` ops that JAX emits. Rules build in StableHLO in their place."""

from __future__ import annotations

from random import Random
from typing import Any

import numpy as np

from eqopt.dialects import math
from eqopt.dialects.common.kernels import Array, Kernel
from eqopt.dialects.common.numeric import booleans
from eqopt.dialects.stablehlo.common import INT, KINDS, Draft, Types, operand, record, require
from eqopt.dialects.stablehlo.elementwise import Meaning, elementwise
from eqopt.dialects.stablehlo.kernels import as_numbers, in_doubles, on_complex, total_order
from eqopt.dialects.stablehlo.layout import RANKED
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.types import DYNAMIC, I32, Type, results_of
from eqopt.egraph.terms.values import Undefined, Value


def _op(
    name: str,
    floats: Meaning,
    complexes: Kernel | None = None,
    lanes: int = 1,
    cost: int = 16,
    **fields: Any,
) -> Op:
    on_pairs = complexes and on_complex(complexes)
    return elementwise(
        name, lanes, floats=floats, complexes=on_pairs, cost=cost, dialect="chlo", **fields
    )


def _special(name: str, at_poles: float | None = None) -> Kernel:
    """SciPy's function. With `at_poles`, it has that value at 0, -1, -2 and so on."""

    def function(*arrays: Array) -> Array:
        import scipy.special

        x, y = arrays[-1], np.asarray(getattr(scipy.special, name)(*arrays))
        return y if at_poles is None else np.where((x <= 0) & (x == np.floor(x)), at_poles, y)

    return in_doubles(function)


acos = _op("acos", math.acos, np.arccos)
acosh = _op("acosh", math.acosh, np.arccosh)
asin = _op("asin", math.asin, np.arcsin)
asinh = _op("asinh", math.asinh, np.arcsinh)
atan = _op("atan", math.atan, np.arctan)
atanh = _op("atanh", math.atanh, np.arctanh)
cosh = _op("cosh", math.cosh, np.cosh)
sinh = _op("sinh", math.sinh, np.sinh)
tan = _op("tan", math.tan, np.tan)
erf = _op("erf", math.erf)
erfc = _op("erfc", math.erfc)
erf_inv = _op("erf_inv", _special("erfinv"))
lgamma = _op("lgamma", _special("gammaln", np.inf))
digamma = _op("digamma", _special("digamma", np.nan))
bessel_i1e = _op("bessel_i1e", _special("i1e"))
polygamma = _op("polygamma", _special("polygamma"), lanes=2)
zeta = _op("zeta", _special("zeta"), lanes=2)
next_after = _op("next_after", lambda _, a, b: np.nextafter(a, b), lanes=2)
square = _op("square", in_doubles(np.square), np.square, cost=3)  # dearer than `x * x`
conj = _op("conj", lambda _, x: x, np.conj, cost=1)
is_inf = _op("is_inf", lambda _, x: np.isinf(x), cost=1, result=booleans)
is_pos_inf = _op("is_pos_inf", lambda _, x: x == np.inf, cost=1, result=booleans)
is_neg_inf = _op("is_neg_inf", lambda _, x: x == -np.inf, cost=1, result=booleans)


def _high_half(head: Head, a: Array, b: Array) -> Array:
    x, y = (as_numbers(data, head.type).astype(object) for data in (a, b))
    return np.asarray(x * y >> head.type.width, object)


mulhi = elementwise("mulhi", 2, ints=_high_half, naturals=_high_half, cost=4, dialect="chlo")


def _largest(inputs: Types, attrs: Attrs) -> Type:
    (x,), count = inputs, attrs["k"]
    require(x.rank and not x.is_complex and count >= 0)
    require(x.dims[-1] == DYNAMIC or count <= x.dims[-1])
    values = x.with_shape((*x.dims[:-1], count))
    return results_of([values, values.with_element(I32)])


def _top_k(head: Head, x: Value) -> tuple[Value, Value]:
    """Of equal elements, the earlier comes first."""
    if x.mask.any():
        raise Undefined("poison decides an order")
    type_ = head.inputs[0]
    keys = total_order(x.data) if type_.is_float else as_numbers(x.data, type_)
    order = np.argsort(~keys, stable=True)[..., : head["k"]]
    return Value(np.take_along_axis(x.data, order, -1)), Value(order)


def _sample_top_k(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, KINDS[1:-1], ranks=RANKED, static=True)
    return (x,), {"k": rng.randint(min(1, x.dims[-1]), x.dims[-1])}


top_k = record(
    "top_k",
    _top_k,
    _sample_top_k,
    arity=1,
    infer=_largest,
    work=lambda head: 4 * head.inputs[0].nominal_bytes,
    attrs={"k": INT},
    dialect="chlo",
)
