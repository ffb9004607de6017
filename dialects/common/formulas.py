"""What the z3 formulas of every dialect are written with.

All NaNs are one value. `egraph/terms/formulas.py` says how a formula is registered.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import z3

from eqopt.egraph.terms.formulas import Formula
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import Unsupported

Term = Any  # of z3

_FORMATS = {"f16": (5, 11), "bf16": (8, 8), "f32": (8, 24), "f64": (11, 53)}
_ROUNDINGS = {
    None: z3.RNE,
    "to_nearest_even": z3.RNE,
    "downward": z3.RTN,
    "upward": z3.RTP,
    "toward_zero": z3.RTZ,
    "to_nearest_away": z3.RNA,
}


class Lane(NamedTuple):
    value: Term
    poison: Term


class Use:
    """One op being translated: what a formula may ask, and where it states its conditions."""

    def __init__(self, head: Head, operands: Sequence[Lane], context: Any) -> None:
        self.head, self.operands, self.context = head, operands, context
        self.poison = [operand.poison for operand in operands]
        self.undefined: list[Term] = []

    @property
    def sort(self) -> Any:
        return sort_of(self.head.type, self.context)

    @property
    def rounding(self) -> Term:
        return _ROUNDINGS[self.head.attrs.get("rounding")](self.context)

    def flag(self, name: str) -> bool:
        attrs = self.head.attrs
        return bool(attrs.get(name)) or name in attrs.get("overflow", ()) + attrs.get(
            "fastmath", ()
        )

    def poison_if(self, flag: str, condition: Callable[[], Term]) -> None:
        if self.flag(flag):
            self.poison.append(condition())


def sort_of(type_: Type, context: Any) -> Any:
    if type_.is_int and type_.width:
        return z3.BitVecSort(type_.width, context)
    if type_.element.text in _FORMATS:
        return z3.FPSort(*_FORMATS[type_.element.text], context)
    raise Unsupported(f"values of type {type_}")


def term_of(data: np.ndarray, type_: Type, context: Any) -> Term:
    """One number as a z3 value."""
    sort = sort_of(type_, context)
    if type_.is_int:
        return z3.BitVecVal(int(data), sort)
    bits = z3.BitVecVal(int(data.view(f"u{data.itemsize}")), type_.width, context)
    return z3.simplify(z3.fpBVToFP(bits, sort, context))


def bit(condition: Term) -> Term:
    return z3.If(condition, z3.BitVecVal(1, 1, condition.ctx), 0, condition.ctx)


def choose(condition: Term, a: Term, b: Term) -> Term:
    return z3.If(condition, a, b, condition.ctx)


def is_nan(a: Term) -> Term:
    return z3.fpIsNaN(a, a.ctx)


def is_negative(a: Term) -> Term:
    return z3.fpIsNegative(a, a.ctx)


def rounded(operation: Formula) -> Formula:
    return lambda use, *values: operation(use.rounding, *values, use.context)
