"""How often a loop that stays outside the terms runs its body, where constants tell."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from typing import Any

from eqopt.frontend.bindings import ir
from eqopt.frontend.hlo.counting import counting_of

Counting = Callable[[Any], int | None]

_COUNTINGS: dict[str, Counting] = {}
_ONE_INTEGER = re.compile(r"(?:dense<|affine_map<\(\) -> \()?(-?\d+)(?:\)>$|>? : )")


def counts_trips(*names: str) -> Callable[[Counting], Counting]:
    """Register `counting(op)`. It only feeds the cost, so a guess does no harm."""

    def register(counting: Counting) -> Counting:
        _COUNTINGS.update(dict.fromkeys(names, counting))
        return counting

    return register


def trips_of(op: Any) -> int | None:
    counting = _COUNTINGS.get(op.name)
    return counting(op) if counting else None


def _definer(value: Any, name: str) -> Any:
    owner = value.owner
    is_wanted = not isinstance(owner, ir.Block) and owner.operation.name.endswith(name)
    return owner.operation if is_wanted else None


def _number(attribute: Any) -> int | None:
    found = _ONE_INTEGER.match(str(attribute))
    return int(found[1]) if found else None


def _constant(value: Any) -> int | None:
    op = _definer(value, ".constant")
    return _number(op.attributes["value"]) if op and "value" in op.attributes else None


def _steps(start: int | None, end: int | None, step: int | None) -> int | None:
    if start is None or end is None or step is None or step <= 0:
        return None
    return max(0, -((start - end) // step))


@counts_trips("scf.for")
def _for(op: Any) -> int | None:
    return _steps(*[_constant(op.operands[i]) for i in range(3)])


@counts_trips("scf.parallel")
def _parallel(op: Any) -> int | None:
    rank = len(op.regions[0].blocks[0].arguments)
    numbers = [_constant(op.operands[i]) for i in range(3 * rank)]
    each = [_steps(*numbers[axis::rank]) for axis in range(rank)]
    return None if None in each else math.prod(count or 0 for count in each)


@counts_trips("affine.for")
def _affine_for(op: Any) -> int | None:
    names = ("lowerBoundMap", "upperBoundMap", "step")
    return _steps(*[_number(op.attributes[name]) for name in names])


@counts_trips("stablehlo.while")
def _while(op: Any) -> int | None:
    counting = counting_of(op)
    return counting.trips if counting else None
