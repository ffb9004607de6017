"""Edits of StableHLO's branches and loops whose course follows from constants."""

from __future__ import annotations

from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Effect, Operation, Value
from eqopt.rules.control.walking import blocks_of, inline, literal_of, made_by, replace, steps_of


def number_in(value: Value) -> int | None:
    """That of a constant tensor of one integer."""
    literal = literal_of(value)
    if literal is None or value.type.shape != () or not value.type.is_int:
        return None
    return literal.unsigned if value.type.is_unsigned else int(literal.scalar)


@edit("stablehlo.if", "stablehlo.case")
def constant_case(op: Operation) -> bool:
    """A constant leaves one branch, and so does a lone case. One out of range takes the last."""
    number, last = number_in(op.operands[0]), len(op.regions) - 1
    if op.has_tags or (number is None and last):
        return False
    if op.name == "stablehlo.if":
        number = 0 if number else 1
    return inline(op, op.regions[number if number in range(last) else last])


def trips_of(loop: Operation) -> int | None:
    """Of a loop that counts up to a limit, as `scan` and `fori_loop` do, or that never starts."""
    test, body = blocks_of(loop)
    (holds,), steps = test.terminator.operands, steps_of(test)
    if not steps and number_in(holds) == 0:
        return 0
    comparison = made_by(holds, "stablehlo.compare")
    if (
        comparison is None
        or steps != [comparison]
        or comparison.attrs["direction"] not in ("LT", "LE")
    ):
        return None
    counter, limit = comparison.operands
    if counter not in test.arguments or counter.type.width < 2:
        return None
    start, stop = number_in(loop.operands[counter.position]), number_in(limit)
    if start is None or stop is None:
        return None
    stop += comparison.attrs["direction"] == "LE"
    if stop <= start:
        return 0
    step = _step(body.arguments[counter.position], body.terminator.operands[counter.position])
    if step is None or step <= 0:
        return None
    trips = -((start - stop) // step)
    wraps = start + trips * step >= 2 ** (counter.type.width - (not counter.type.is_unsigned))
    return None if wraps else trips


def _step(counter: Value, following: Value) -> int | None:
    total = made_by(following, "stablehlo.add")
    if total is None or counter not in total.operands:
        return None
    return number_in(total.operands[total.operands[0] == counter])


@edit("stablehlo.while")
def short_while(loop: Operation) -> bool:
    """A loop of no trips gives what it was given, and one of one trip is its body."""
    trips = None if loop.has_tags else trips_of(loop)
    if trips == 0:
        return replace(loop, loop.operands)
    return trips == 1 and inline(loop, loop.regions[1], loop.operands)


@edit("stablehlo.while")
def unused_while(loop: Operation) -> bool:
    """A loop that is known to end, and has no effects, matters only through its results."""
    if any(result.is_used for result in loop.results) or trips_of(loop) is None:
        return False
    is_pure = all(op.effect is Effect.NONE for op in steps_of(loop.regions[1][0]))
    return is_pure and replace(loop, loop.operands)
