"""Factorising, solving and Fourier transforms. All are computed in double precision."""

from __future__ import annotations

import math
from random import Random

import numpy as np

from eqopt.dialects.stablehlo.common import (
    COMPLEX,
    FLOAT,
    INTS,
    Draft,
    Types,
    kind_of,
    operand,
    record,
    require,
)
from eqopt.dialects.stablehlo.layout import RANKED
from eqopt.egraph.terms.attributes import BOOL, enum
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, never
from eqopt.egraph.terms.types import F32, F64, Type, complex_of, nominal
from eqopt.egraph.terms.values import Undefined, Value, dtype_of


def _wide(x: Value, type_: Type) -> np.ndarray:
    if x.mask.any():
        raise Undefined("poison in a matrix or a signal")
    return x.data.astype(np.complex128 if type_.is_complex else np.float64)


def _adjoint(a: np.ndarray) -> np.ndarray:
    return np.conj(a.mT)


def _square(inputs: Types, _: Attrs) -> Type:
    a = inputs[0]
    require(kind_of(a) in (FLOAT, COMPLEX) and a.rank >= 2 and a.dims[-1] == a.dims[-2])
    return a


def _cholesky(head: Head, x: Value) -> Value:
    """A matrix that is not positive definite gives NaN, as in XLA."""
    a = _wide(x, head.type) if head["lower"] else _adjoint(_wide(x, head.type))
    factor = np.zeros_like(a)
    for j in range(a.shape[-1]):
        column = a[..., j:, j] - (factor[..., j:, :] @ _adjoint(factor[..., j : j + 1, :]))[..., 0]
        factor[..., j:, j] = column / np.sqrt(column[..., :1].real)
    factor[np.isnan(factor).any((-2, -1))] = np.nan
    return Value((factor if head["lower"] else _adjoint(factor)).astype(dtype_of(head.type)))


def _cubic_work(head: Head) -> int:
    return head.type.nominal_bytes * (1 + nominal(head.inputs[0].dims[-1]) // 8)


def _sample_square(rng: Random, type_: Type) -> Type:
    x = operand(rng, type_, (FLOAT, COMPLEX), ranks=range(2, 4), static=True)
    return x.with_shape((*x.dims[:-1], x.dims[-2]))


cholesky = record(
    "cholesky",
    _cholesky,
    lambda rng, type_: ((_sample_square(rng, type_),), {"lower": rng.random() < 0.5}),
    arity=1,
    infer=_square,
    exact=never,
    work=_cubic_work,
    attrs={"lower": BOOL.optional()},
)


def _solved(inputs: Types, attrs: Attrs) -> Type:
    a, b = _square(inputs, attrs), inputs[1]
    require(a.element is b.element and a.rank == b.rank and a.dims[:-2] == b.dims[:-2])
    require(b.dims[-2 if attrs["left_side"] else -1] == a.dims[-1])
    require(attrs["transpose_a"] in ("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"))
    return b


def _solve(head: Head, matrix: Value, wanted: Value) -> Value:
    a, x, is_lower = _wide(matrix, head.type), _wide(wanted, head.type), head["lower"]
    if head["transpose_a"] == "ADJOINT":
        a = np.conj(a)
    if (head["transpose_a"] != "NO_TRANSPOSE") == head["left_side"]:
        a, is_lower = a.mT, not is_lower
    rows, count = x if head["left_side"] else x.mT, a.shape[-1]
    for i in range(count) if is_lower else reversed(range(count)):
        done = slice(i) if is_lower else slice(i + 1, count)
        rows[..., i, :] -= (a[..., i : i + 1, done] @ rows[..., done, :])[..., 0, :]
        if not head["unit_diagonal"]:
            rows[..., i, :] /= a[..., i, i : i + 1]
    return Value(x.astype(dtype_of(head.type)))


def _sample_solve(rng: Random, type_: Type) -> Draft:
    a = _sample_square(rng, type_)
    attrs = {name: rng.random() < 0.5 for name in ("left_side", "lower", "unit_diagonal")}
    sides = (a.dims[-1], rng.randint(1, 3))[:: 1 if attrs["left_side"] else -1]
    turned = rng.choice(("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"))
    return (a, a.with_shape((*a.dims[:-2], *sides))), {**attrs, "transpose_a": turned}


triangular_solve = record(
    "triangular_solve",
    _solve,
    _sample_solve,
    arity=2,
    infer=_solved,
    exact=never,
    work=_cubic_work,
    attrs={
        **dict.fromkeys(("left_side", "lower", "unit_diagonal"), BOOL),
        "transpose_a": enum("#stablehlo<transpose {}>"),
    },
)


def _transformed(inputs: Types, attrs: Attrs) -> Type:
    (x,), kind, lengths = inputs, attrs["kind"], attrs["lengths"]
    require(
        1 <= len(lengths) <= min(3, x.rank) and min(lengths) > 0 and x.real.element in (F32, F64)
    )
    require(kind in ("FFT", "IFFT", "RFFT", "IRFFT") and x.is_complex == (kind != "RFFT"))
    batch, halved = x.dims[: -len(lengths)], (*lengths[:-1], lengths[-1] // 2 + 1)
    require(x.dims == (*batch, *(halved if kind == "IRFFT" else lengths)))
    if kind == "RFFT":
        return complex_of(x).with_shape((*batch, *halved))
    return x.real.with_shape((*batch, *lengths)) if kind == "IRFFT" else x


def _fft(head: Head, x: Value) -> Value:
    transform, lengths = getattr(np.fft, f"{head['kind'].lower()}n"), head["lengths"]
    data = transform(_wide(x, head.inputs[0]), lengths, range(-len(lengths), 0))
    return Value(data.astype(dtype_of(head.type)))


def _sample_fft(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (FLOAT, COMPLEX), ranks=RANKED, static=True)
    kind = rng.choice(("FFT", "IFFT", "IRFFT")) if x.is_complex else "RFFT"
    *lengths, last = x.dims[-rng.randint(1, 2) :]
    return (x,), {"kind": kind, "lengths": (*lengths, 2 * last - 1 if kind == "IRFFT" else last)}


fft = record(
    "fft",
    _fft,
    _sample_fft,
    arity=1,
    infer=_transformed,
    exact=never,
    work=lambda head: head.type.nominal_bytes * math.prod(head["lengths"]).bit_length(),
    attrs={
        "kind": enum("#stablehlo<fft_type {}>").called("fft_type"),
        "lengths": INTS.called("fft_length"),
    },
)
