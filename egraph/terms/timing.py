"""An estimate of run time after a back end that fuses elementwise ops and views.

Only some values then reach memory: the operands and results of contractions, reductions,
gathers and loops. Roles tell which ops those are, and `@demands` speaks for any other op.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import Unfit, nominal

_PICOSECONDS = 1e12
_DEAREST_LANE = 4  # a vectorised exp or division, in additions
_MOVES = (roles.Transpose, roles.Slice, roles.Reverse, roles.Concat, roles.Pad)


class Demand(NamedTuple):
    """What an op asks of the machine."""

    flops: float = 0
    """Arithmetic inside a contraction, which tuned kernels do."""
    lanes: float = 0
    """Elementwise steps in a fused loop."""
    stored_bytes: float = 0
    kernels: float = 0

    def times(self, trips: float) -> Demand:
        return Demand(*(amount * trips for amount in self))


@dataclass(frozen=True)
class Profile:
    """How quickly one back end meets a demand on one machine."""

    flops_per_second: float = 50e9
    lanes_per_second: float = 8e9
    bytes_per_second: float = 10e9
    seconds_per_kernel: float = 1e-6

    def seconds(self, demand: Demand) -> float:
        return (
            demand.flops / self.flops_per_second
            + demand.lanes / self.lanes_per_second
            + demand.stored_bytes / self.bytes_per_second
            + demand.kernels * self.seconds_per_kernel
        )

    def __call__(self, head: Head) -> int:
        """The op's work, in picoseconds."""
        return math.ceil(self.seconds(demand_of(head)) * _PICOSECONDS)


Reckoner = TypeVar("Reckoner", bound=Callable[[Head], Demand])

_RECKONERS: dict[Op, Callable[[Head], Demand]] = {}


def demands(*ops: Op) -> Callable[[Reckoner], Reckoner]:
    """Register `reckoner(head)`. Where it raises `Unfit`, the op's roles decide."""

    def register(reckoner: Reckoner) -> Reckoner:
        _RECKONERS.update(dict.fromkeys(ops, reckoner))
        return reckoner

    return register


def demand_of(head: Head) -> Demand:
    for reckon in (_RECKONERS.get(head.op), _by_role, _by_work):
        try:
            if reckon:
                return reckon(head)
        except Unfit:
            continue
    return Demand(stored_bytes=touched_bytes(head), kernels=1)


def total_demand(nodes: Iterable[Node]) -> Demand:
    """That of a body's nodes, or of a plan's. Ops on constants alone are done beforehand."""
    each = [demand_of(node.head) for node in nodes if node.args and not node.static]
    return Demand(*map(sum, zip(*each)))


def touched_bytes(head: Head) -> int:
    return sum(type_.nominal_bytes for type_ in (*head.inputs, head.type))


def _by_role(head: Head) -> Demand:
    size, written = head.type.nominal_size, head.type.nominal_bytes
    if product := roles.role_of(head, roles.Contraction):
        left, right = head.inputs[:2]
        extents = dict(zip((*product.left, *product.right), (*left.dims, *right.dims)))
        stored = left.nominal_bytes + right.nominal_bytes + written
        return Demand(2 * math.prod(map(nominal, extents.values())), 0, stored, 1)
    if roles.role_of(head, roles.Reduce):
        source = head.inputs[0]
        return Demand(0, source.nominal_size, source.nominal_bytes + written, 1)
    if roles.role_of(head, roles.Take):
        return Demand(0, size, 2 * written, 1)
    if roles.role_of(head, roles.Reshape):
        return Demand()
    if roles.role_of(head, roles.Broadcast) or roles.role_of(head, roles.Iota):
        return Demand(lanes=size / 4)
    if any(roles.role_of(head, kind) for kind in _MOVES):
        return Demand(lanes=size)
    if head.op.lanes or roles.role_of(head, roles.Elementwise):
        widest = max(type_.nominal_bytes for type_ in (*head.inputs, head.type))
        passes = head.op.work(head) / max(1, widest)
        return Demand(lanes=size * min(passes, 1 + passes / 8, _DEAREST_LANE))
    raise Unfit("no role")


def _by_work(head: Head) -> Demand:
    work = head.op.work(head)
    if not work or not (head.type.is_tensor or head.type.parts):
        return Demand(lanes=work / max(1, head.type.element.nominal_bytes))
    return Demand(0, work / 4, touched_bytes(head), 1)
