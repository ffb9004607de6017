"""What the counter of a loop can be, where constants tell."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from eqopt.egraph.terms.counts import Counts
from eqopt.egraph.terms.types import INDEX
from eqopt.frontend.bindings import ir
from eqopt.frontend.hlo.counting import counts_in_body
from eqopt.frontend.mlir.attributes import SEGMENTS, attributes_of, is_inherent

_GIVEN = -(2**63)
_FORALL = ("staticLowerBound", "staticUpperBound", "staticStep")
_READ = {*_FORALL, SEGMENTS, "lowerBoundMap", "mapping", "step", "unsignedCmp", "upperBoundMap"}

Bounds = tuple[int | None, int | None, int | None]


def counts_of(loop: Any) -> dict[Any, Counts]:
    """For each counter that the op has."""
    if loop.name == "stablehlo.while":
        return counts_in_body(loop)
    if loop.name not in ("scf.for", "scf.parallel", "scf.forall", "affine.for"):
        return {}
    if any(name not in _READ and is_inherent(loop, name) for name, _ in attributes_of(loop)):
        return {}
    found = {}
    for counter, (start, stop, step) in zip(loop.regions[0].blocks[0].arguments, _bounds(loop)):
        is_index = isinstance(counter.type, ir.IndexType)
        top = 2 ** ((INDEX.width if is_index else counter.type.width) - 1) - 1
        if any(n is not None and not ~top <= n <= top for n in (start, stop, step)):
            continue  # a constant of type `index` may have more bits than its layout
        if "unsignedCmp" in loop.attributes and any(n is None or n < 0 for n in (start, stop)):
            continue
        high = (top if stop is None else stop) - 1
        if not is_index and (step is None or high + step > top):  # it may wrap, and go on
            continue
        if start is None:
            found[counter] = Counts(-top - 1, high, 1)
        elif start <= high:
            stride = step if step and step > 0 else 1
            found[counter] = Counts(start, high - (high - start) % stride, math.gcd(start, stride))
    return found


def _bounds(loop: Any) -> Iterator[Bounds]:
    if loop.name == "affine.for":
        lower, upper = (loop.attributes[f"{e}BoundMap"].value.results for e in ("lower", "upper"))
        starts, stops = (
            [e.value for e in results if isinstance(e, ir.AffineConstantExpr)]
            for results in (lower, upper)
        )
        step = loop.attributes["step"].value if len(lower) == 1 else 1
        yield max(starts, default=None), min(stops, default=None), step
    elif loop.name == "scf.forall":
        yield from zip(*([None if n == _GIVEN else n for n in loop.attributes[k]] for k in _FORALL))
    else:
        rank = 1 if loop.name == "scf.for" else len(loop.regions[0].blocks[0].arguments)
        numbers = [_constant(loop.operands[i]) for i in range(3 * rank)]
        yield from zip(numbers[:rank], numbers[rank : 2 * rank], numbers[2 * rank :])


def _constant(value: Any) -> int | None:
    op = value.owner
    if isinstance(op, ir.Block) or op.operation.name not in ("arith.constant", "index.constant"):
        return None
    number = str(op.attributes["value"]).partition(" ")[0]
    return {"true": -1, "false": 0}.get(number) if number.isalpha() else int(number)
