"""The ops that take an index apart into digits of a mixed basis, and put it together again."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import Any, TypeVar

import numpy as np

from eqopt.dialects.common.extents import are_indices, without
from eqopt.egraph.terms.attributes import Attr, dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, OpState, Signature
from eqopt.egraph.terms.types import INDEX, Type, results_of, vector_of
from eqopt.egraph.terms.values import Undefined, Value, wrap

GIVEN = -(2**63)
"""In a list of numbers that an attribute holds: the next operand gives this one."""

T = TypeVar("T")


def filled(numbers: Sequence[int], given: Sequence[T]) -> list[int | T]:
    rest = iter(given)
    return [next(rest) if number == GIVEN else number for number in numbers]


def digit_count(head: Head) -> int:
    if head.op is delinearize_index:
        return len(head.type.parts) or 1
    return len(head.inputs) - head["static_basis"].count(GIVEN)


def _check(head: Head) -> bool:
    basis, count = head["static_basis"], digit_count(head)
    first = len(head.inputs) - basis.count(GIVEN)
    types = {*head.inputs[:first], *(head.type.parts or [head.type])}
    return (
        first == (1 if head.op is delinearize_index else count) > 0
        and len(basis) in (count, count - 1)
        and all(extent == GIVEN or extent > 0 for extent in basis)
        and are_indices(head.inputs[first:], basis.count(GIVEN))
        and len(types) == 1
        and all(type_.is_index and not type_.is_tensor for type_ in types)
    )


def _basis(head: Head, operands: Sequence[Value]) -> tuple[bool, list[int]]:
    """Whether the first digit is promised to be 0, and the extents of the others."""
    static, count = head["static_basis"], digit_count(head)
    given = operands[len(operands) - static.count(GIVEN) :]
    inner = filled(static, given)[len(static) + 1 - count :]
    extents = [extent if isinstance(extent, int) else extent.index() for extent in inner]
    if any(extent <= 0 for extent in extents) or math.prod(extents) >= 1 << INDEX.width - 1:
        raise Undefined("a basis that is not positive, or overflows")
    return len(static) == count and static[0] == 1, extents


def _delinearize(head: Head, *operands: Value) -> Any:
    is_unit, extents = _basis(head, operands)
    rest, digits = operands[0].data, []
    for extent in reversed(extents):
        rest, digit = np.divmod(rest, extent)
        digits.append(digit)
    poison = np.asarray(operands[0].mask | (is_unit & (rest != 0)))
    values = [Value(np.asarray(digit), poison) for digit in (rest, *reversed(digits))]
    return tuple(values) if extents else values[0]


def _linearize(head: Head, *operands: Value) -> Value:
    is_unit, extents = _basis(head, operands)
    total: Any = operands[0].data.astype(object)
    poison = operands[0].mask | ((is_unit and head["disjoint"]) & (operands[0].data != 0))
    for digit, extent in zip(operands[1:], extents):
        total = total * extent + digit.data.astype(object)
        strays = (digit.data < 0) | (digit.data >= extent)
        poison = poison | digit.mask | (head["disjoint"] & strays)
    data = wrap(np.asarray(total, object), INDEX.width)
    return Value(data, np.asarray(poison | np.asarray(data.astype(object) != total, bool)))


def _sample(rng: Random) -> tuple[Type, int, tuple[int, ...], tuple[Type, ...]]:
    count = rng.choice((1, 2, 2, 2, 3, 3))
    basis = tuple(rng.choice((1, 2, 2, 2, 4, GIVEN)) for _ in range(count - rng.randint(0, 1)))
    type_ = vector_of((2,), INDEX) if rng.random() < 0.1 else INDEX
    return type_, count, basis, (INDEX,) * basis.count(GIVEN)


def _sample_delinearize(rng: Random, hint: Type) -> Signature:
    type_, count, basis, given = _sample(rng)
    result = results_of([type_] * count) if count > 1 else type_
    return (type_, *given), {"static_basis": basis}, result


def _sample_linearize(rng: Random, hint: Type) -> Signature:
    type_, count, basis, given = _sample(rng)
    attrs = {"static_basis": basis, "disjoint": rng.random() < 0.5}
    return (*[type_] * count, *given), attrs, type_


def _write_linearize(state: OpState) -> OpState:
    given = state.attrs["static_basis"].count(GIVEN)
    return without(state, operandSegmentSizes=(len(state.operands) - given, given))


def _work(head: Head, per_digit: int) -> int:
    lanes = head.inputs[0].nominal_size
    return lanes * (INDEX.nominal_bytes + per_digit * digit_count(head)) + len(head.inputs)


delinearize_index: Op = Op(
    "affine.delinearize_index",
    check=_check,
    compute=_delinearize,
    work=lambda head: _work(head, 4),
    attrs={"static_basis": dense_array("i64")},
    sample=_sample_delinearize,
)

linearize_index: Op = Op(
    "affine.linearize_index",
    check=_check,
    infer=lambda inputs, attrs: inputs[0],
    compute=_linearize,
    work=lambda head: _work(head, 1),
    attrs={
        "static_basis": dense_array("i64"),
        "disjoint": Attr(lambda text: text != "false", lambda on: "unit" if on else "false", False),
        "operandSegmentSizes": dense_array("i32"),
    },
    read=lambda state: without(state, "operandSegmentSizes"),
    write=_write_linearize,
    sample=_sample_linearize,
)
