"""The `stablehlo.while` that steps a counter up to a limit, as `scan` and `fori_loop` do."""

from __future__ import annotations

import math
import re
from typing import Any

from eqopt.egraph.terms.counts import Counting, Counts
from eqopt.frontend.bindings import ir

_INTEGER = re.compile(r"dense<(-?\d+)> : tensor<u?i\d+>")
_COUNTER_TYPE = re.compile(r"tensor<(u?)i(8|16|32|64)>")
_ORDER = re.compile(r"comparison_direction ([LG])([TE])>")


def counting_of(loop: Any) -> Counting | None:
    """None unless the counter is sure to reach its limit without wrapping."""
    test, body = (region.blocks[0] for region in loop.regions)
    comparison = _made_by(_yielded(test)[0], "stablehlo.compare")
    order = comparison and _ORDER.search(str(comparison.attributes["comparison_direction"]))
    if not order:
        return None
    counter, limit = comparison.operands if order[1] == "L" else comparison.operands[::-1]
    type_ = _COUNTER_TYPE.fullmatch(str(counter.type))
    position = next((i for i, value in enumerate(test.arguments) if value == counter), None)
    if position is None or type_ is None or not (step := _step(body, position)) or step < 0:
        return None
    top = 2 ** (int(type_[2]) - (not type_[1])) - 1
    start, stop = _number(loop.operands[position]), _number(limit)
    if stop is None:
        is_fixed = _block_of(limit) != test
        ends = is_fixed and step == 1 and order[2] == "T"
        return Counting(position, start, None, step) if ends else None
    stop += order[2] == "E"
    end = stop - 1 + step if start is None else start + max(0, -((start - stop) // step)) * step
    return Counting(position, start, stop, step) if end <= top else None


def counts_in_body(loop: Any) -> dict[Any, Counts]:
    """Of the counter, and of each value that steps along with it, as `fori_loop`'s index does."""
    counting, body, found = counting_of(loop), loop.regions[1].blocks[0], {}
    for position, argument in enumerate(body.arguments):
        type_, step = _COUNTER_TYPE.fullmatch(str(argument.type)), _step(body, position)
        if not (counting and type_ and step) or (start := _number(loop.operands[position])) is None:
            continue
        top = 2 ** (int(type_[2]) - 1) - 1
        if counting.trips:
            last = start + (counting.trips - 1) * step
        elif position == counting.position and counting.stop is None and not type_[1]:
            last = top - 1
        else:
            continue
        low, high = sorted((start, last))
        if ~top <= low and high <= top:
            found[argument] = Counts(low, high, math.gcd(start, step))
    return found


def _step(body: Any, position: int) -> int | None:
    total = _made_by(_yielded(body)[position], "stablehlo.add")
    for counter, step in (total.operands, total.operands[::-1]) if total else ():
        if counter == body.arguments[position]:
            return _number(step)
    return None


def _yielded(block: Any) -> Any:
    return block.operations[len(block.operations) - 1].operands


def _block_of(value: Any) -> Any:
    owner = value.owner
    return owner if isinstance(owner, ir.Block) else owner.operation.block


def _made_by(value: Any, name: str) -> Any:
    owner = value.owner
    is_wanted = not isinstance(owner, ir.Block) and owner.operation.name == name
    return owner.operation if is_wanted else None


def _number(value: Any) -> int | None:
    op = _made_by(value, "stablehlo.constant")
    found = op and _INTEGER.fullmatch(str(op.attributes["value"]))
    return int(found[1]) if found else None
