"""Bit-exact arithmetic on numpy arrays, shared by the records of all dialects."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import DYNAMIC, Type
from eqopt.egraph.terms.values import Undefined, Value, dtype_of, wrap

Array = np.ndarray
Kernel = Callable[..., Any]
"""`(head, *arrays) -> data`, or `(data, poison)`."""

NEAREST = "to_nearest_even"
ROUNDING_MODES = (NEAREST, "downward", "upward", "toward_zero", "to_nearest_away")


def lanewise(kernel: Kernel) -> Callable[..., Value]:
    """The `compute` of an elementwise op. A lane is poison if an operand's is or `kernel` says so.

    The kernel gets arrays of one shape and of rank 1 or more, so numpy never hands it a scalar.
    Integer results are wrapped to the result's width; floats must come in the result's dtype.
    """

    def compute(head: Head, *values: Value) -> Value:
        shape = result_shape(head, head.type, values)
        arrays = [value.data for value in values]
        if not shape:
            arrays = [array.reshape(1) for array in arrays]
        elif any(array.shape != shape for array in arrays):
            arrays = [np.broadcast_to(array, shape) for array in arrays]
        with np.errstate(all="ignore"):
            result = kernel(head, *arrays)
        data, poison = result if isinstance(result, tuple) else (result, None)
        if head.type.is_int:
            data = wrap(data, head.type.width)
        if poison is not None:
            poison = np.asarray(poison, bool).reshape(shape) if poison.any() else None
        for value in values:
            if value.poison is not None:
                poison = np.broadcast_to(either(poison, value.poison), shape)
        return Value(data.reshape(shape), poison)

    return compute


def result_shape(head: Head, result: Type, values: tuple[Value, ...]) -> tuple[int, ...]:
    """The run-time shape of an elementwise op; `Undefined` if operands or `result` disagree."""
    shape = values[0].data.shape
    if any(value.data.shape != shape for value in values):
        if "broadcasts" not in head.op.traits:
            raise Undefined(f"the operands of {head.op} differ in shape")
        try:
            shape = np.broadcast_shapes(*(value.data.shape for value in values))
        except ValueError:
            raise Undefined(f"the operands of {head.op} do not broadcast") from None
    stated = result.shape
    if stated is None or stated == shape or result.scalable:
        return shape
    if len(stated) != len(shape) or any(s not in (d, DYNAMIC) for s, d in zip(stated, shape)):
        raise Undefined(f"{head.op} gives shape {shape}, which is no {result}")
    return shape


def either(a: Any, b: Any) -> Any:
    """The union of two poison masks, where None is the empty one."""
    return b if a is None else a if b is None else a | b


def roomy(data: Array, width: int, signed: bool = True) -> Array:
    """Integers, read as signed or unsigned, in a dtype where no product of two overflows."""
    if width > (32 if signed else 31):
        data = data.astype(object)
    return data if signed else data & ((1 << width) - 1)


def limits(width: int, signed: bool = True) -> tuple[int, int]:
    """The least and the greatest integer of a width."""
    return (-(1 << width - 1), (1 << width - 1) - 1) if signed else (0, (1 << width) - 1)


def overflows(numbers: Array, width: int, signed: bool = True) -> Array:
    low, high = limits(width, signed)
    return (numbers < low) | (numbers > high)


def quotient(a: Array, b: Array) -> Array:
    """Integer division that rounds towards zero."""
    return np.where((a < 0) == (b < 0), a // b, -(-a // b))


def each_lane(function: Callable[..., Any], dtype: Any, *arrays: Array) -> Array:
    """Apply a function of Python numbers to arrays of one shape."""
    lanes = map(function, *(array.ravel().tolist() for array in arrays))
    return np.array(list(lanes), dtype).reshape(arrays[0].shape)


@functools.cache
def float_info(type_: Type) -> Any:
    """The `finfo` of a type's elements."""
    dtype = dtype_of(type_)
    if type_.element.text in ("f16", "f32", "f64"):
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


def doubles(data: Array) -> Array:
    """Floats of any format as float64, which holds them all exactly.

    The product quiets a signalling NaN, which libm would treat otherwise: `pow(NaN, 0)` is 1.
    """
    with np.errstate(invalid="ignore"):
        return np.asarray(np.asarray(data, np.float64) * 1.0)


def to_float(data: Array, type_: Type, mode: str | None = None) -> Array:
    """Floats or integers in the format of `type_`, rounded once."""
    dtype, data = dtype_of(type_), np.asarray(data)
    is_integer = data.dtype.kind in "iuO"
    with np.errstate(all="ignore"):
        if mode not in (None, NEAREST) or (is_integer and overflows(data, 54).any()):
            numbers = data if is_integer else doubles(data)
            data = each_lane(lambda n: _round(n, type_, mode), np.float64, numbers)
        if type_.element.text in ("f16", "f32", "f64"):
            return doubles(data).astype(dtype)
        # ml_dtypes goes through float32, which is harmless only if that step rounds to odd.
        wide = doubles(data)
        single = wide.astype(np.float32)
        return _to_odd(single, wide - single).astype(dtype)


def to_integer(data: Array, width: int, signed: bool = True) -> tuple[Array, Array]:
    """Floats rounded towards zero, and the lanes that do not fit, which hold zero."""
    whole = np.trunc(doubles(data))
    bits = width - 1 if signed else width
    bound = 2.0**bits if bits < 1024 else math.inf
    fits = (whole >= (-bound if signed else 0)) & (whole < bound) & np.isfinite(whole)
    whole = np.where(fits, whole, 0)
    return (whole.astype(np.int64) if bits < 64 else each_lane(int, object, whole)), ~fits


def arithmetic(operation: Kernel, type_: Type, *arrays: Array, mode: str | None = None) -> Array:
    """`operator.add`, `sub`, `mul` or `truediv` on floats, correctly rounded."""
    if mode not in (None, NEAREST):
        return _by_fractions(operation, type_, arrays, mode)
    with np.errstate(all="ignore"):
        if type_.width >= 32:
            return np.asarray(operation(*arrays))
        return to_float(operation(*map(doubles, arrays)), type_)


def fma(type_: Type, a: Array, b: Array, c: Array, mode: str | None = None) -> Array:
    """`a * b + c`, rounded once."""
    if type_.width > 32 or mode not in (None, NEAREST):
        return _by_fractions(_multiply_add, type_, (a, b, c), mode)
    with np.errstate(all="ignore"):
        product, addend = doubles(a) * doubles(b), doubles(c)  # both exact
        total = product + addend
        part = total - product
        error = (product - (total - part)) + (addend - part)
        return to_float(_to_odd(np.asarray(total), error), type_)


def minimum(a: Array, b: Array) -> Array:
    """NaN wins, and -0.0 is less than 0.0."""
    x, y = doubles(a), doubles(b)
    return np.where(np.isnan(x) | (x < y) | ((x == y) & np.signbit(x)), a, b)


def maximum(a: Array, b: Array) -> Array:
    """NaN wins, and 0.0 is greater than -0.0."""
    x, y = doubles(a), doubles(b)
    return np.where(np.isnan(x) | (x > y) | ((x == y) & np.signbit(y)), a, b)


def minimum_number(a: Array, b: Array) -> Array:
    """As `minimum`, but NaN loses."""
    return np.where(np.isnan(doubles(a)), b, np.where(np.isnan(doubles(b)), a, minimum(a, b)))


def maximum_number(a: Array, b: Array) -> Array:
    """As `maximum`, but NaN loses."""
    return np.where(np.isnan(doubles(a)), b, np.where(np.isnan(doubles(b)), a, maximum(a, b)))


def bits_of(data: Array) -> Array:
    """The bits of floats, as signed integers of their size."""
    return data.view(f"i{data.dtype.itemsize}")


def with_sign(data: Array, negative: Any) -> Array:
    """Set or clear the sign bit of floats and touch nothing else, not even a NaN's payload."""
    bits = bits_of(data)
    sign = bits.dtype.type(np.iinfo(bits.dtype).min)
    return np.where(negative, bits | sign, bits & ~sign).view(data.dtype)


def _multiply_add(a: Any, b: Any, c: Any) -> Any:
    return a * b + c


def _to_odd(rounded: Array, error: Array) -> Array:
    """Move inexact results to the neighbour with an odd last bit: then rounding again is exact."""
    move = np.isfinite(rounded) & (error != 0) & (bits_of(rounded) & 1 == 0)
    towards = np.copysign(np.inf, error).astype(rounded.dtype)
    return np.where(move, np.nextafter(rounded, towards), rounded)


def _by_fractions(
    operation: Kernel, type_: Type, arrays: tuple[Array, ...], mode: str | None
) -> Array:
    def lane(*numbers: float) -> float:
        if not all(map(math.isfinite, numbers)):
            # Only signs and zeros matter beside an infinity, and a product must not overflow.
            tame = (np.sign(n) if n and math.isfinite(n) else n for n in numbers)
            return operation(*map(np.float64, tame))
        machine = operation(*map(np.float64, numbers))
        try:
            exact = operation(*map(Fraction, numbers))
        except ZeroDivisionError:
            return machine
        if exact:
            return _round(exact, type_, mode)
        # Rounding down, a zero sum is negative unless both of its terms are 0.0.
        if mode == "downward" and operation not in (operator.mul, operator.truediv):
            first, *middle, last = map(np.float64, numbers)
            return -operation(-first, *middle, -last)
        return machine

    with np.errstate(all="ignore"):
        return to_float(
            each_lane(lane, np.float64, *map(doubles, np.broadcast_arrays(*arrays))), type_
        )


def _round(number: Fraction | float, type_: Type, mode: str | None) -> float:
    """The value of the format that a number rounds to."""
    if not number or (isinstance(number, float) and not math.isfinite(number)):
        return float(number)
    info, size = float_info(type_), abs(Fraction(number))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, int(info.minexp)) - int(info.nmant))
    outwards = "upward" if number > 0 else "downward"
    inwards = mode in ("upward", "downward", "toward_zero") and mode != outwards
    if inwards:
        units = math.floor(size / unit)
    elif mode == outwards:
        units = math.ceil(size / unit)
    elif mode == "to_nearest_away":
        units = math.floor(size / unit + Fraction(1, 2))
    else:
        units = round(size / unit)
    largest = float(info.max)
    result = float(units * unit) if units * unit <= largest else largest if inwards else math.inf
    return result if number > 0 else -result
