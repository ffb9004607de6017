"""The axes of counted loops, and how many trips each makes."""

from __future__ import annotations

import math
from typing import NamedTuple

from eqopt.dialects.affine.maps import AffineMap, Sum, is_index
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.rules.control.walking import Extent, extents, known, made_by

COUNTED = ("scf.for", "scf.parallel", "scf.forall", "affine.for")
FORALL_BOUNDS = ("staticLowerBound", "staticUpperBound", "staticStep")


class Axis(NamedTuple):
    counter: Value
    lower: Extent
    upper: Extent
    step: Extent
    is_unsigned: bool = False
    may_wrap: bool = True  # only of `scf.for` does MLIR say that a wrapping counter is undefined

    @property
    def trips(self) -> int | None:
        lower, upper, step = map(known, (self.lower, self.upper, self.step))
        width = self.counter.type.width
        if lower == upper:
            return 0
        if lower == 0 and upper == step and isinstance(step, Value) and not self.may_wrap:
            return 1  # a step must be positive
        if not (isinstance(lower, int) and isinstance(upper, int)):
            return self._trips_by_distance()
        if self.is_unsigned:
            lower, upper = lower % 2**width, upper % 2**width
        if upper <= lower:
            return 0
        if not isinstance(step, int) or step <= 0:
            return None
        trips = -((lower - upper) // step)
        # If the counter wraps after the last trip, the usual lowering goes round again.
        return trips if lower + trips * step < 2 ** (width - (not self.is_unsigned)) else None

    def _trips_by_distance(self) -> int | None:
        """The upper bound may be the lower one plus a constant, by a sum that does not wrap."""
        total = None if isinstance(self.upper, int) else made_by(self.upper, "arith.addi")
        if total is None or ("nuw" if self.is_unsigned else "nsw") not in total.attrs["overflow"]:
            return None
        step = known(self.step)
        for start, addend in (total.operands, total.operands[::-1]):
            if start == self.lower and (distance := addend.integer) is not None:
                if distance <= 0:
                    return None if distance and self.is_unsigned else 0
                if isinstance(step, int) and step > 0 and not (self.may_wrap and distance % step):
                    return -(-distance // step)
        return None


def axes_of(op: Operation) -> list[Axis]:
    """For the loops of scf."""
    if op.name == "scf.forall":
        bounds = [extents(op.attrs[name], run) for name, run in zip(FORALL_BOUNDS, op.groups)]
        return list(map(Axis, op.body.arguments, *bounds))
    runs = op.groups if op.name == "scf.parallel" else [[value] for value in op.operands]
    rows = zip(op.body.arguments, runs[0], runs[1], runs[2])
    return [Axis(*row, op.attrs["unsignedCmp"], op.name != "scf.for") for row in rows]


def trips_of(op: Operation) -> int | None:
    if op.name not in COUNTED:
        return counting.trips if (counting := op.counting) else None
    if op.name == "affine.for":
        return _affine_trips(op)
    counts = [axis.trips for axis in axes_of(op)]
    return 0 if 0 in counts else None if None in counts else math.prod(filter(None, counts))


def inits_of(op: Operation) -> list[Value]:
    return op.operands[len(op.operands) - len(op.results) :]


def _affine_trips(op: Operation) -> int | None:
    names = {value: Sum.of(f"v{number}") for number, value in enumerate(op.operands)}

    def bounds(map_: AffineMap, operands: list[Value]) -> list[Sum]:
        values = [
            names[value] if value.integer is None else Sum(value.integer) for value in operands
        ]
        return [result.substituted(dict(zip(map_.variables, values))) for result in map_.results]

    lower, upper = map(bounds, (op.attrs["lowerBoundMap"], op.attrs["upperBoundMap"]), op.groups)
    if not all(is_index(bound.constant) for bound in (*lower, *upper, Sum(op.attrs["step"]))):
        return None
    distances = [stop - start for start in lower for stop in upper]
    least = min([distance.constant for distance in distances if not distance.terms], default=1)
    if least <= 0:
        return 0
    return None if any(d.terms for d in distances) else -(-least // op.attrs["step"])
