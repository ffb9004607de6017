"""The meanings of the integer ops that `arith` and `index` both have."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from eqopt.dialects.common.kernels import Array, Kernel, either, lanewise, limits, overflows, roomy
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.values import Undefined, Value

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_WRAP_FLAGS = {"nsw": True, "nuw": False}  # whether the flag speaks of signed numbers


def on_bits(operation: Kernel) -> Kernel:
    """An op whose low bits depend on the operands' low bits alone, under its overflow flags."""

    def kernel(head: Head, *arrays: Array) -> tuple[Array, Array | None]:
        poison = None
        for flag in head.attrs.get("overflow", ()):
            signed = _WRAP_FLAGS[flag]
            exact = operation(*(roomy(a, head.inputs[0].width, signed) for a in arrays))
            poison = either(poison, overflows(exact, head.type.width, signed))
        return operation(*arrays), poison

    return kernel


def on_numbers(operation: Kernel, signed: bool) -> Kernel:
    """An op on the numbers that the operands stand for."""
    return lambda head, *arrays: operation(
        *(roomy(a, head.inputs[0].width, signed) for a in arrays)
    )


def unsigned_choice(pick_first: Kernel) -> Kernel:
    return lambda _, a, b: np.where(pick_first(a, b) == ((a < 0) == (b < 0)), a, b)


def compare(head: Head, a: Array, b: Array) -> Array:
    predicate = head["predicate"]
    holds = getattr(operator, predicate[-2:])(a, b)
    # Where the signs differ, the unsigned order is the signed one reversed.
    return holds == ((a < 0) == (b < 0)) if predicate[0] == "u" else holds


def division(operation: Kernel, signed: bool, may_overflow: bool = False) -> Callable[..., Value]:
    """The `compute` of a division. A poison operand counts as the worst that it could be."""

    @lanewise
    def divide(head: Head, a: Array, b: Array) -> tuple[Array, Array | None]:
        a, b = roomy(a, head.type.width, signed), roomy(b, head.type.width, signed)
        return operation(a, b), (a % b != 0 if head.attrs.get("exact") else None)

    def compute(head: Head, a: Value, b: Value) -> Value:
        if np.any(either(b.data == 0, b.poison)):
            raise Undefined("division by zero or by poison")
        if may_overflow and a.data.shape == b.data.shape:
            least = either(a.data == limits(head.type.width)[0], a.poison)
            if np.any(least & (b.data == -1)):
                raise Undefined("signed division overflows")
        return divide(head, a, b)

    return compute


def ceiling_quotient(a: Array, b: Array) -> Array:
    return -(-a // b)


def signed_remainder(a: Array, b: Array) -> Array:
    return np.where(a < 0, -(-a % abs(b)), a % abs(b))


def _shift_amount(amount: Array, width: int) -> tuple[Array, Array]:
    """The amounts, with zero for those that give poison, and which those are."""
    too_far = (amount < 0) | (amount >= width)
    return np.where(too_far, 0, amount), too_far


def shift_left(head: Head, a: Array, b: Array) -> tuple[Array, Array]:
    amount, too_far = _shift_amount(b, head.type.width)
    data, poison = on_bits(operator.lshift)(head, a, amount)
    return data, either(poison, too_far)


def shift_right(signed: bool) -> Kernel:
    def kernel(head: Head, a: Array, b: Array) -> tuple[Array, Array]:
        amount, poison = _shift_amount(b, head.type.width)
        if not signed:
            a = roomy(a, head.type.width, signed=False)
        data = a >> amount
        return data, (poison | (data << amount != a) if head.attrs.get("exact") else poison)

    return kernel


def read_as(signed: bool, finish: Callable[[Head, Array], Any] = lambda _, n: n) -> Kernel:
    """A conversion of the number that an integer stands for, under its `nneg` flag."""

    def kernel(head: Head, a: Array) -> tuple[Array, Array | None]:
        number = a if signed else roomy(a, head.inputs[0].width, signed=False)
        return finish(head, number), (a < 0 if head.attrs.get("nneg") else None)

    return kernel
