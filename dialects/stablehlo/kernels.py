"""The arithmetic in which StableHLO differs from `arith` and `math`. None of it gives poison.

Where the specification leaves a result to the implementation, these give XLA's.
"""

from __future__ import annotations

import numpy as np

from eqopt.dialects.common import kernels
from eqopt.dialects.common.integer_kernels import signed_remainder
from eqopt.dialects.common.kernels import Array, Kernel, bits_of, doubles, roomy, to_float
from eqopt.dialects.stablehlo.common import BOOLEAN, COMPLEX, FLOAT, SIGNED, kind_of
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import dtype_of, unsigned, wrap


def in_doubles(function: Kernel) -> Kernel:
    return lambda head, *arrays: to_float(function(*map(doubles, arrays)), head.type)


def on_complex(function: Kernel) -> Kernel:
    """In double precision, rounded to the result's type, which may be real."""

    def kernel(head: Head, *arrays: Array) -> Array:
        return function(*(a.astype(np.complex128) for a in arrays)).astype(dtype_of(head.type))

    return kernel


def as_numbers(data: Array, type_: Type) -> Array:
    """The elements as the numbers that they stand for, in a dtype that orders them."""
    kind = kind_of(type_)
    if kind == FLOAT:
        return data if type_.width >= 32 else doubles(data)
    return data if kind in (SIGNED, COMPLEX) else unsigned(data, type_.width)


def total_order(data: Array) -> Array:
    """Integers that order floats from -NaN over -0.0 and 0.0 to NaN."""
    bits = bits_of(data)
    return np.where(bits < 0, bits ^ np.iinfo(bits.dtype).max, bits)


def converted(data: Array, source: Type, target: Type) -> Array:
    """A float saturates as an integer, and NaN gives 0. Anything but zero is true."""
    before, after = kind_of(source), kind_of(target)
    if source.element is target.element:
        return data
    if before == COMPLEX and after != COMPLEX:
        return converted(data.real, source.real, target)
    if after == COMPLEX:
        real = data if before == COMPLEX else converted(data, source, target.real)
        return real.astype(dtype_of(target))
    numbers = as_numbers(data, source)
    if after == BOOLEAN:
        return wrap(numbers != 0, 1)
    if after == FLOAT:
        return to_float(numbers, target)
    if before != FLOAT:
        return wrap(numbers, target.width)
    whole, misfits = kernels.to_integer(data, target.width, after == SIGNED)
    low, high = (wrap(n, target.width) for n in kernels.limits(target.width, after == SIGNED))
    bound = np.where(numbers > 0, high, np.where(numbers < 0, low, 0))
    return np.where(misfits, bound, wrap(whole, target.width))


def _operands(head: Head, *arrays: Array) -> list[Array]:
    return [roomy(a, head.type.width, kind_of(head.type) == SIGNED) for a in arrays]


def divide(head: Head, a: Array, b: Array) -> Array:
    """By zero, all bits are set."""
    x, y = _operands(head, a, np.where(b == 0, 1, b))
    return np.where(b == 0, -1, kernels.quotient(x, y))


def remainder(head: Head, a: Array, b: Array) -> Array:
    """By zero, the dividend remains."""
    x, y = _operands(head, a, np.where(b == 0, 1, b))
    return np.where(b == 0, x, signed_remainder(x, y))


def power(head: Head, bases: Array, exponents: Array) -> Array:
    def lane(base: int, exponent: int) -> int:
        if exponent < 0 and abs(base) != 1:
            return 0
        return pow(base, abs(exponent), 1 << head.type.width)

    return kernels.each_lane(lane, object, *_operands(head, bases, exponents))


def _amount(head: Head, amount: Array) -> tuple[Array, Array]:
    """A shift's amount is unsigned, and one of the width or more shifts every bit out."""
    too_far = unsigned(amount, head.type.width) >= head.type.width
    return np.where(too_far, head.type.width - 1, amount & 63), too_far


def shift_left(head: Head, a: Array, b: Array) -> Array:
    amount, too_far = _amount(head, b)
    return np.where(too_far, 0, a << amount)


def shift_right_arithmetic(head: Head, a: Array, b: Array) -> Array:
    return a >> _amount(head, b)[0]


def shift_right_logical(head: Head, a: Array, b: Array) -> Array:
    amount, too_far = _amount(head, b)
    shifted = unsigned(a, head.type.width) >> amount.astype(np.uint64)
    return np.where(too_far, 0, shifted.astype(np.int64))


def float_sign(x: Array) -> Array:
    return np.where(x == 0, x, np.sign(x))


def logistic(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def paired(head: Head, real: Array, imaginary: Array) -> Array:
    result = np.empty(real.shape, dtype_of(head.type))
    result.real, result.imag = real, imaginary
    return result


def reduce_precision(head: Head, data: Array) -> Array:
    """Round to even at `mantissa_bits`, then flush what `exponent_bits` cannot hold."""
    info, x = kernels.float_info(head.type), doubles(data)
    if head["mantissa_bits"] < info.nmant:
        exponent = np.maximum(np.frexp(x)[1] - 1, info.minexp) - head["mantissa_bits"]
        units = np.ldexp(x, -exponent)
        rounded = np.rint(units)
        if not head["mantissa_bits"]:  # the last bit that stays is the biased exponent's
            rounded = np.where((abs(units) == 1.5) & (exponent % 2 == 1), np.trunc(units), rounded)
        x = np.ldexp(rounded, exponent)
    if head["exponent_bits"] < info.nexp:
        bias = 2 ** (head["exponent_bits"] - 1) - 1
        x = np.where(abs(x) >= 2.0 ** (bias + 1), np.copysign(np.inf, x), x)
        x = np.where(abs(x) < 2.0 ** (1 - bias), np.copysign(0, x), x)
    if not head["mantissa_bits"]:  # there is no bit left to tell NaN from infinity
        x = np.where(np.isnan(x), np.inf, x)
    return to_float(x, head.type)
