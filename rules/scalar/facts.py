"""What is known of an integer: its range, its known bits and a divisor, and how ops pass that on.

A fact holds of every lane that is not poison.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from eqopt.egraph.terms.uses import Use


class Facts(NamedTuple):
    """A multiple of `divisor` from `low` to `high`, read as signed. Make one with `facts`."""

    width: int
    low: int
    high: int
    zeros: int  # the bits that are clear
    ones: int  # the bits that are set
    divisor: int

    @property
    def maybe(self) -> int:
        """The bits that may be set."""
        return ~self.zeros & (1 << self.width) - 1

    @property
    def unsigned(self) -> tuple[int, int]:
        if self.low < 0 <= self.high:
            return self.ones, self.maybe
        return self.low % (1 << self.width), self.high % (1 << self.width)

    @property
    def value(self) -> int | None:
        return self.low if self.low == self.high else None

    def span(self, signed: bool) -> tuple[int, int]:
        return (self.low, self.high) if signed else self.unsigned

    def fits(self, width: int) -> bool:
        return fits(self.low, self.high, width)


def fits(low: int, high: int, width: int) -> bool:
    return -1 << width - 1 <= low and high < 1 << width - 1


def facts(
    width: int,
    span: tuple[int, int] | None = None,
    zeros: int = 0,
    ones: int = 0,
    divisor: int = 1,
) -> Facts:
    """Each kind of knowledge, sharpened by the others. `span` is that of the unwrapped number."""
    mask, sign = (1 << width) - 1, 1 << width - 1
    zeros, ones = (zeros | (divisor & -divisor) - 1) & mask, ones & mask
    if span is not None and sign <= span[0] and span[1] <= mask:
        span, divisor = (span[0] - 2 * sign, span[1] - 2 * sign), 1
    if span is None or not fits(*span, width):
        span, divisor = (-sign, sign - 1), 1
    divisor = math.lcm(divisor or 1, ~zeros & zeros + 1)
    low = max(span[0], (ones & ~sign) - (~zeros & sign))
    high = min(span[1], (~zeros & sign - 1) - (ones & sign))
    low, high = low + -low % divisor, high - high % divisor
    if low > high or zeros & ones:  # no lane is anything but poison
        return Facts(width, -sign, sign - 1, 0, 0, 1)
    if (low < 0) == (high < 0):
        shared = mask & -1 << (low ^ high).bit_length()
        zeros, ones = zeros | shared & ~low, ones | shared & low
    return Facts(width, low, high, zeros, ones, abs(low) if low == high else divisor)


def exactly(width: int, number: int) -> Facts:
    return facts(width, (number, number))


def either(a: Facts, b: Facts) -> Facts:
    span = min(a.low, b.low), max(a.high, b.high)
    return facts(a.width, span, a.zeros & b.zeros, a.ones & b.ones, math.gcd(a.divisor, b.divisor))


def _extremes(function: Callable[..., int], *spans: tuple[int, int]) -> tuple[int, int]:
    """Of a function that is monotonic in each argument."""
    values = [function(*corner) for corner in product(*spans)]
    return min(values), max(values)


def _unwrapped(op: Use, span: tuple[int, int]) -> tuple[int, int]:
    """With `nsw`, a result out of range is poison."""
    half = 1 << op.type.width - 1
    return (max(span[0], -half), min(span[1], half - 1)) if "nsw" in op["overflow"] else span


def _complement(a: Facts) -> Facts:
    return facts(a.width, (~a.high, ~a.low), a.ones, a.zeros)


def _sum(op: Use, a: Facts, b: Facts, subtracts: bool = False) -> Facts:
    """A carry is known where the least and the greatest sum agree on it."""
    other = _complement(b) if subtracts else b
    least, most = a.ones + other.ones + subtracts, a.maybe + other.maybe + subtracts
    carries_agree = ~(least ^ a.ones ^ other.ones ^ most ^ a.maybe ^ other.maybe)
    known = (a.zeros | a.ones) & (other.zeros | other.ones) & carries_agree
    span = a.low + other.low + subtracts, a.high + other.high + subtracts
    divisor = math.gcd(a.divisor, b.divisor)
    return facts(a.width, _unwrapped(op, span), known & ~least, known & least, divisor)


def _product(op: Use, a: Facts, b: Facts) -> Facts:
    span = _extremes(int.__mul__, a.span(True), b.span(True))
    return facts(a.width, _unwrapped(op, span), divisor=a.divisor * b.divisor)


def _shift(op: Use, a: Facts, b: Facts) -> Facts | None:
    width, amounts = a.width, b.unsigned
    if amounts[1] >= width:
        return None
    n, is_fixed = amounts[0], amounts[0] == amounts[1]
    if op.operator == "shli":
        span = _unwrapped(op, _extremes(int.__lshift__, a.span(True), amounts))
        return facts(width, span, is_fixed * a.zeros << n, is_fixed * a.ones << n, a.divisor << n)
    span = _extremes(int.__rshift__, a.span(op.operator == "shrsi"), amounts)
    return facts(width, span, is_fixed * a.zeros >> n, is_fixed * a.ones >> n)


_QUOTIENTS: dict[str, Callable[[int, int], int]] = {
    "divsi": lambda a, b: a // b if a >= 0 else -(-a // b),
    "divui": int.__floordiv__,
    "floordivsi": int.__floordiv__,
    **dict.fromkeys(("ceildivsi", "ceildivui"), lambda a, b: -(-a // b)),
}


def _quotient(op: Use, a: Facts, b: Facts) -> Facts | None:
    if b.low <= 0:
        return None
    dividend = a.span(op.operator.endswith("si"))
    return facts(a.width, _extremes(_QUOTIENTS[op.operator], dividend, b.span(True)))


def _remainder(op: Use, a: Facts, b: Facts) -> Facts | None:
    if b.low <= 0:
        return None
    signed = op.operator == "remsi"
    low, high = a.span(signed)
    divisor = math.gcd(a.divisor, b.divisor)
    if not signed and a.low < 0:
        divisor &= -divisor
    span = max(min(low, 0), 1 - b.high), min(max(high, 0), b.high - 1)
    return facts(a.width, span, divisor=divisor)


def _extremum(op: Use, a: Facts, b: Facts) -> Facts:
    pick, signed = min if op.operator[:3] == "min" else max, op.operator[3] == "s"
    both, span = either(a, b), _extremes(pick, a.span(signed), b.span(signed))
    return facts(a.width, span, both.zeros, both.ones, both.divisor if signed else 1)


def _and(_: Use, a: Facts, b: Facts) -> Facts:
    span = 0, min(a.unsigned[1], b.unsigned[1])
    return facts(a.width, span, a.zeros | b.zeros, a.ones & b.ones)


def _xor(_: Use, a: Facts, b: Facts) -> Facts:
    same, other = a.zeros & b.zeros | a.ones & b.ones, a.zeros & b.ones | a.ones & b.zeros
    return facts(a.width, None, same, other)


def _resize(op: Use, a: Facts) -> Facts | None:
    if not op.type.is_int:
        return None
    signed = op.operator not in ("extui", "index_castui")
    divisor = a.divisor if signed or a.low >= 0 else 1
    return facts(op.type.width, a.span(signed), a.zeros, a.ones, divisor)


def _comparison(op: Use, a: Facts, b: Facts) -> Facts | None:
    predicate = op["predicate"]
    (a_low, a_high), (b_low, b_high) = (x.span(predicate[0] != "u") for x in (a, b))
    differ = a.ones & b.zeros or a.zeros & b.ones or a_high < b_low or b_high < a_low
    differ = differ or any(
        y.value and x.divisor and y.value % x.divisor for x, y in ((a, b), (b, a))
    )
    possible = {"lt": a_low < b_high, "eq": not differ, "gt": a_high > b_low}
    wanted = {"ne": "lt gt", "le": "lt eq", "ge": "gt eq"}.get(predicate[-2:], predicate[-2:])
    results = {outcome in wanted for outcome, may_be in possible.items() if may_be}
    return exactly(1, -results.pop()) if len(results) == 1 else None


def _select(_: Use, condition: Facts, a: Facts, b: Facts) -> Facts:
    return either(a, b) if condition.value is None else a if condition.value else b


def _clamp(op: Use, low: Facts, x: Facts, high: Facts) -> Facts | None:
    spans = [a.span(not op.type.is_unsigned and x.width > 1) for a in (low, x, high)]
    return facts(x.width, _extremes(lambda a, b, c: min(max(a, b), c), *spans))


def _absolute(_: Use, a: Facts) -> Facts:
    return facts(a.width, (max(0, a.low, -a.high), max(a.high, -a.low)), divisor=a.divisor)


TRANSFERS: dict[str, Callable[..., Facts | None]] = {
    "addi": _sum,
    "subi": lambda op, a, b: _sum(op, a, b, subtracts=True),
    "negi": lambda op, a: _sum(op, exactly(a.width, 0), a, subtracts=True),
    "muli": _product,
    "andi": _and,
    "ori": lambda _, a, b: facts(a.width, None, a.zeros & b.zeros, a.ones | b.ones),
    "xori": _xor,
    "noti": lambda _, a: _complement(a),
    "absi": _absolute,
    "cmpi": _comparison,
    "select": _select,
    "clamp": _clamp,
    **dict.fromkeys(("shli", "shrsi", "shrui"), _shift),
    **dict.fromkeys(_QUOTIENTS, _quotient),
    **dict.fromkeys(("remsi", "remui"), _remainder),
    **dict.fromkeys(("minsi", "maxsi", "minui", "maxui"), _extremum),
    **dict.fromkeys(("extsi", "extui", "trunci", "index_cast", "index_castui", "bitcast"), _resize),
    **dict.fromkeys(("ctlz", "cttz", "ctpop"), lambda _, a: facts(a.width, (0, a.width))),
}
"""For each operator, the facts of its result from those of its operands, or None."""
