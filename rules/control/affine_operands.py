"""Edits of the affine ops that are no terms: loops, conditions and accesses."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from eqopt.dialects.affine.digits import GIVEN
from eqopt.dialects.affine.maps import AffineMap, IntegerSet, Sum
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.egraph.terms.types import INDEX, Unfit
from eqopt.rules.control.affine_algebra import Span, contenders, span_of
from eqopt.rules.control.composition import Composer, Digit
from eqopt.rules.control.walking import inline, made_by, replace, replace_if_valid, types_of

_ACCESSES = tuple(
    f"affine.{name}" for name in ("load", "prefetch", "store", "vector_load", "vector_store")
)


class _Values(Composer[Value]):
    def constant(self, value: Value) -> int | None:
        return value.integer

    def definition(self, value: Value, name: str) -> tuple[AffineMap, Sequence[Value]] | None:
        op = made_by(value, name)
        return None if op is None else (AffineMap.parse(op.attrs["map"]), op.operands)

    def digit(self, value: Value) -> Digit[Value] | None:
        op = made_by(value, "affine.delinearize_index")
        if op is None or len(op.results) == 1:
            return None
        extents = op.attrs["static_basis"][1 - len(op.results) :]
        return None if GIVEN in extents else Digit(op.operands[0], extents, value.position)

    def span(self, value: Value) -> Span:
        loop = value.block.parent
        if value.op is not None or loop.name != "affine.for" or value.position:
            return Span()
        lower, upper = (loop.attrs[f"{end}BoundMap"].results for end in ("lower", "upper"))
        low = max([span_of(start, {}).low for start in lower])
        high = min([span_of(stop, {}).high for stop in upper]) - 1
        step = loop.attrs["step"]
        if len(lower) == 1 and not lower[0].terms and math.isfinite(high):
            high -= (high - low) % step
        divisor = math.gcd(step, *(span_of(start, {}).divisor for start in lower))
        return Span(low, high, divisor) if low <= high else Span()


def _composed(
    map_: AffineMap, operands: Sequence[Value], is_min: bool | None = None
) -> tuple[AffineMap, list[Value]]:
    values = _Values()
    results = values.results(map_, operands)
    try:
        return values.closed(
            results if is_min is None else contenders(results, is_min, values.spans)
        )
    except Unfit:
        return map_, list(operands)


def _size(op: Operation) -> int:
    maps = [getattr(value, "sides", value) for value in op.attrs.values()]
    return sum(len(m.atoms) + m.steps for m in maps if isinstance(m, AffineMap))


def _rebuild(op: Operation, operands: Sequence[Any], **attrs: Any) -> bool:
    """Only for other operands or smaller maps, since MLIR respells a map as it reads it."""
    flat = [v for item in operands for v in (item if isinstance(item, list) else [item])]
    if flat == op.operands and all(op.attrs[name] == value for name, value in attrs.items()):
        return False
    empty: list[list] = [[] for _ in op.regions]
    new = op.insert(op.name, operands, types_of(op.results), like=op, regions=empty, **attrs)
    if set(flat) == set(op.operands) and (len(flat), _size(new)) >= (len(op.operands), _size(op)):
        new.erase()
        return False
    if not op.regions:
        return replace_if_valid(op, new)
    for region, blocks in enumerate(op.regions):
        new.adopt(region, blocks)
    return replace(op, new.results)


@edit(*_ACCESSES, "affine.for", "affine.if", "affine.parallel")
def affine_operands(op: Operation) -> bool:
    """An access, a bound or a condition takes in the maps and constants that give its operands."""
    attrs, operands = op.attrs, op.operands
    if op.name == "affine.if":
        sides, given = _composed(attrs["condition"].sides, operands)
        return _rebuild(op, given, condition=IntegerSet(sides, attrs["condition"].equalities))
    if op.name in _ACCESSES:
        first = len(operands) - len(attrs["map"].variables)
        map_, given = _composed(attrs["map"], operands[first:])
        return _rebuild(op, [*operands[:first], *given], map=map_)
    if op.name == "affine.for":
        lower, starts = _composed(attrs["lowerBoundMap"], op.groups[0], is_min=False)
        upper, stops = _composed(attrs["upperBoundMap"], op.groups[1], is_min=True)
        return _rebuild(op, [starts, stops, op.groups[2]], lowerBoundMap=lower, upperBoundMap=upper)
    first = len(attrs["lowerBoundsMap"].variables)
    lower, starts = _composed(attrs["lowerBoundsMap"], operands[:first])
    upper, stops = _composed(attrs["upperBoundsMap"], operands[first:])
    return _rebuild(op, [*starts, *stops], lowerBoundsMap=lower, upperBoundsMap=upper)


@edit("affine.if")
def constant_affine_if(op: Operation) -> bool:
    """A condition that holds for all that its operands can be, or for none, leaves one branch."""
    values, condition = _Values(), op.attrs["condition"]
    answers = []
    for side, is_equality in zip(
        values.results(condition.sides, op.operands), condition.equalities
    ):
        low, high, _ = span_of(side, values.spans)
        if high < 0 or (is_equality and low > 0):
            return inline(op, op.regions[1])
        answers.append(low == high == 0 if is_equality else low >= 0)
    return all(answers) and inline(op, op.regions[0])


@edit("affine.min", "affine.max")
def lone_extreme(op: Operation) -> bool:
    """The least or greatest of one expression is that expression."""
    map_ = AffineMap.parse(op.attrs["map"])
    if len(map_.results) > 1:
        return False
    dims = {name: Sum.of(f"d{i}") for i, name in enumerate(map_.variables)}
    plain = AffineMap(len(dims), 0, (map_.results[0].substituted(dims),))
    if not plain.can_be_spelled:
        return False
    return replace_if_valid(op, op.insert("affine.apply", op.operands, [INDEX], map=repr(plain)))
