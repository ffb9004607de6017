"""Simplifying affine expressions, by the laws of division and by what their variables can be."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from eqopt.dialects.affine.maps import Compound, Sum, is_index

Term = tuple[str | Compound, int]


class Span(NamedTuple):
    """A multiple of `divisor` from `low` to `high`. An end that is not known is infinite."""

    low: float = -math.inf
    high: float = math.inf
    divisor: int = 1


Spans = Mapping[str, Span]


def span_of(total: Sum, spans: Spans) -> Span:
    low: float = total.constant
    high, divisor = low, total.constant
    for atom, factor in total.terms:
        span = spans.get(atom, Span()) if isinstance(atom, str) else _span_of(atom, spans)
        ends = sorted([span.low * factor, span.high * factor])
        low, high, divisor = low + ends[0], high + ends[1], math.gcd(divisor, span.divisor * factor)
    return Span(low, high, divisor)


def _span_of(atom: Compound, spans: Spans) -> Span:
    by, left = atom.right.constant, span_of(atom.left, spans)
    if atom.operator == "mod":
        top = span_of(atom.right, spans).high - 1
        return Span(0, max(top, 0), 1 if atom.right.terms else math.gcd(by, left.divisor))
    if atom.right.terms or by <= 0:
        return Span()
    shift = by - 1 if atom.operator == "ceildiv" else 0
    low, high = (end if math.isinf(end) else (end + shift) // by for end in left[:2])
    return Span(low, high)


def simplified(total: Sum, spans: Spans) -> Sum:
    result = Sum(total.constant)
    for atom, factor in total.terms:
        if isinstance(atom, str):
            result += Sum.of(atom).scaled(factor)
        else:
            left, right = simplified(atom.left, spans), simplified(atom.right, spans)
            result += _combined(left, atom.operator, right, spans).scaled(factor)
    return _rejoined(result)


def _rejoined(total: Sum) -> Sum:
    """A quotient times its divisor, plus the remainder, is the dividend."""
    for atom, factor in total.terms:
        if isinstance(atom, Compound) and atom.operator == "mod" and not atom.right.terms:
            quotient = atom.left.combined("floordiv", atom.right).scaled(atom.right.constant)
            if quotient.terms and set(quotient.scaled(factor).terms) <= set(total.terms):
                return _rejoined(total + (atom.left - quotient - Sum.of(atom)).scaled(factor))
    return total


def _combined(left: Sum, operator: str, right: Sum, spans: Spans) -> Sum:
    if operator == "*" or (not right.terms and right.constant <= 0):
        return left.combined(operator, right)
    if operator == "mod":
        left = _without_remainders(left, right)
    whole, rest = _multiples(left, right)
    if rest == Sum():
        part = rest
    elif right.terms:
        part = rest.combined(operator, right)
    else:
        part = _divided(rest, operator, right.constant, spans)
    return part if operator == "mod" else whole + part


def _without_remainders(total: Sum, modulus: Sum) -> Sum:
    """Under a modulus, a remainder by a multiple of it may be its dividend."""
    for atom, factor in total.terms:
        if isinstance(atom, Compound) and atom.operator == "mod":
            _, rest = _multiples(atom.right.scaled(factor), modulus)
            total += (atom.left - Sum.of(atom)).scaled(factor if rest == Sum() else 0)
    return total


def _multiples(total: Sum, divisor: Sum) -> tuple[Sum, Sum]:
    """`whole` and `rest`, such that the total is `whole * divisor + rest`."""
    if not divisor.terms:
        by = divisor.constant
        terms = tuple((atom, n // by) for atom, n in total.terms if n % by == 0)
        whole = Sum(total.constant // by if total.constant % by == 0 else 0, terms)
        return whole, total - whole.scaled(by)
    whole, rest = Sum(), total
    atom, unit = divisor.terms[0]
    times = dict(total.terms).get(atom, 0) // unit
    if times and set(divisor.scaled(times).terms) <= set(total.terms):
        whole, rest = Sum(times), total - divisor.scaled(times)
    for atom, factor in rest.terms:
        if (
            isinstance(atom, Compound)
            and atom.operator == "*"
            and divisor in (atom.left, atom.right)
        ):
            whole += (atom.right if atom.left == divisor else atom.left).scaled(factor)
            rest -= Sum.of(atom).scaled(factor)
    return whole, rest


def _divided(total: Sum, operator: str, by: int, spans: Spans) -> Sum:
    if operator == "mod":
        total = Sum(total.constant, tuple(t for t in total.terms if _divisor(t, spans) % by))
    low, high, _ = span_of(total, spans)
    shift = by - 1 if operator == "ceildiv" else 0
    if math.isfinite(high - low) and (low + shift) // by == (high + shift) // by:
        quotient = int((low + shift) // by)
        return total - Sum(quotient * by) if operator == "mod" else Sum(quotient)
    if operator == "floordiv":
        total = _without_small_terms(total, by, spans)
    common = math.gcd(by, total.constant, *(factor for _, factor in total.terms))
    if common > 1 and operator != "mod":
        total, by = _multiples(total, Sum(common))[0], by // common
    for inner, _ in total.terms if operator != "mod" else ():
        if isinstance(inner, Compound) and inner.operator == operator and total == Sum.of(inner):
            both = 0 if inner.right.terms else inner.right.constant * by
            if both > 0 and is_index(both):
                return inner.left.combined(operator, Sum(both))
    return total.combined(operator, Sum(by))


def _divisor(term: Term, spans: Spans) -> int:
    return span_of(Sum(0, (term,)), spans).divisor


def _without_small_terms(total: Sum, by: int, spans: Spans) -> Sum:
    """What is less than a unit that divides both the rest and the divisor cannot carry."""
    for unit in sorted({math.gcd(by, _divisor(term, spans)) for term in total.terms}, reverse=True):
        large = Sum(0, tuple(term for term in total.terms if _divisor(term, spans) % unit == 0))
        small = span_of(total - large, spans)
        if small.low >= 0 and small.high < unit:
            return large
    return total


def contenders(results: Sequence[Sum], is_min: bool, spans: Spans) -> list[Sum]:
    """The results of a minimum or maximum, without those that another always beats or equals."""

    def beats(a: Sum, b: Sum) -> bool:
        return span_of(b - a if is_min else a - b, spans).low >= 0

    kept: list[Sum] = []
    for result in results:
        if not any(beats(other, result) for other in kept):
            kept = [*(other for other in kept if not beats(result, other)), result]
    return kept
