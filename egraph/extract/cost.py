"""What a program costs."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import LEAF, RESULT
from eqopt.egraph.terms.regions import bodies_of
from eqopt.egraph.terms.timing import Profile
from eqopt.egraph.terms.types import DYNAMIC, Unfit, nominal
from eqopt.egraph.terms.units import GUESSED_TRIPS, NO_LOOPS, Loops

Work = Callable[[Head], int]

_DEEPEST_LOOP = 6
TIER = 64  # bits; only the first field of a cost can be wider


class Cost(NamedTuple):
    """Compared field by field, from the first."""

    work: int = 0
    """Bytes moved and arithmetic done at run time."""
    dynamic_dims: int = 0
    """`?` in the types of ops other than casts."""
    ops: int = 0
    """Ops that depend on run-time values."""
    constant_ops: int = 0
    """Ops on constants alone. Constants themselves are free."""

    def __str__(self) -> str:
        return (
            f"work {self.work}, dynamic dims {self.dynamic_dims}, "
            f"ops {self.ops}, constant ops {self.constant_ops}"
        )


def recorded_work(head: Head) -> int:
    try:
        work = head.op.work(head)
    except Unfit:
        return head.type.nominal_bytes
    walked = head.inputs[0] if "reduce" in head.op.traits else head.type
    if (head.op.lanes or "reduce" in head.op.traits) and DYNAMIC in (walked.shape or ()):
        # A reshape may merge known extents into the `?`, which must not look like a saving.
        return work * nominal(DYNAMIC) // max(1, walked.nominal_size)
    return work


MODELS: dict[str, Work] = {"default": recorded_work, "ops": lambda _: 1}


class CostModel:
    def __init__(self, work: Work = recorded_work) -> None:
        self.work = work
        self._costs: dict[Head, Cost] = {}
        self._prices: dict[tuple[Head, Loops], int] = {}

    def of(self, head: Head) -> Cost:
        cost = self._costs.get(head)
        if cost is None:
            cost = self._costs[head] = self._work_out(head)
        return cost

    def _work_out(self, head: Head) -> Cost:
        if head.op in (LEAF, RESULT) or (head.static and not head.inputs):
            return Cost()
        types = () if "cast" in head.op.traits else (*head.inputs, head.type)
        dynamic = sum(type_.dynamic_dims for type_ in types)
        inner = [self.of(node.head) for body in bodies_of(head) for node in body.nodes]
        ops, constant_ops = sum(c.ops for c in inner), sum(c.constant_ops for c in inner)
        if head.static:
            return Cost(0, dynamic, 0, 1 + ops + constant_ops)
        return Cost(self.work(head), dynamic, 1 + ops, constant_ops)

    def trips(self, loops: Loops) -> int:
        """An estimate of time counts the trips that are known. Other costs weigh loops alike."""
        if isinstance(self.work, Profile):
            return loops.trips
        return GUESSED_TRIPS ** min(loops.depth, _DEEPEST_LOOP)

    def total(self, placed: Iterable[tuple[tuple[Head, Loops], int]]) -> Cost:
        """The cost of ((head, loops around it), count) entries."""
        work = dynamic = ops = constant_ops = 0
        for (head, loops), count in placed:
            cost = self.of(head)
            work += count * cost.work * self.trips(loops)
            dynamic += count * cost.dynamic_dims
            ops += count * cost.ops
            constant_ops += count * cost.constant_ops
        return Cost(work, dynamic, ops, constant_ops)

    def price(self, head: Head, loops: Loops = NO_LOOPS) -> int:
        """A cost as one number that adds and compares like it, for extraction.

        Here no saving outside a loop pays for work inside it. Two fields follow those of `Cost`:
        the number of constants, and a last one, left at zero, for breaking ties.
        """
        price = self._prices.get((head, loops))
        if price is None:
            cost = self.of(head)
            is_constant = head.static and not head.inputs and head.op is not LEAF
            constants = is_constant * (1 if head.literal else 2)  # a literal is the plainest
            price = cost.work * self.trips(loops) << (2 * TIER * min(loops.depth, _DEEPEST_LOOP))
            for field in (*cost[1:], constants, 0):
                price = (price << TIER) + field
            self._prices[head, loops] = price
        return price
