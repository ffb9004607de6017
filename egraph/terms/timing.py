"""An estimate of run time after a back end that fuses elementwise ops and views.

Only some values then reach memory: the operands and results of contractions, reductions,
gathers, paddings and loops. Roles tell which ops those are, and `@demands` speaks for any other op.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.linear_roles import Biased
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import Type, Unfit, nominal

_PICOSECONDS = 1e12
_SHORT_RUN = 8
_DEAREST_LANE = 4  # a vectorised exp or division, in additions
_MOVES = (roles.Slice, roles.Reverse, roles.Concat)


class Demand(NamedTuple):
    """What an op asks of the machine."""

    flops: float = 0
    """Arithmetic inside a contraction, which tuned kernels do."""
    lanes: float = 0
    """Elementwise steps in a fused loop."""
    stored_bytes: float = 0
    kernels: float = 0
    transposed: float = 0
    """Elements that are read across the rows in which they lie."""
    turned_left: float = 0
    """Elements of a matrix product's left operand, if that is not summed along its rows."""
    turned_right: float = 0
    """Elements of its right operand, if that is."""
    turned_matrix: float = 0
    """Elements of a matrix that is turned in either way, and multiplies a vector."""
    serial: float = 0
    """Elements that are reduced to a single number."""
    updated: float = 0
    """Elements that are written into a part of another tensor."""

    def times(self, trips: float) -> Demand:
        return Demand(*(amount * trips for amount in self))


@dataclass(frozen=True)
class Profile:
    """How quickly one back end meets a demand on one machine."""

    flops_per_second: float = 65e9
    lanes_per_second: float = 10e9
    bytes_per_second: float = 20e9
    seconds_per_kernel: float = 1e-6
    transposed_per_second: float = 2e9
    turned_left_per_second: float = 2e9
    turned_right_per_second: float = 10e9
    turned_matrix_per_second: float = 10e9
    serial_per_second: float = 100e9
    updated_per_second: float = 10e9
    folds_transposes: bool = False
    """Whether the back end must be kept from transposing a product by swapping its operands."""

    def seconds(self, demand: Demand) -> float:
        return (
            demand.flops / self.flops_per_second
            + demand.lanes / self.lanes_per_second
            + demand.stored_bytes / self.bytes_per_second
            + demand.kernels * self.seconds_per_kernel
            + demand.transposed / self.transposed_per_second
            + demand.turned_left / self.turned_left_per_second
            + demand.turned_right / self.turned_right_per_second
            + demand.turned_matrix / self.turned_matrix_per_second
            + demand.serial / self.serial_per_second
            + demand.updated / self.updated_per_second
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


def _runs(type_: Type, labels: roles.Axes, other: roles.Axes, role: roles.Contraction) -> str:
    """Its long axes: `b` for a run of batch axes, `f` for free ones, `s` for summed ones."""
    long = [label for label, extent in zip(labels, type_.dims) if extent != 1]
    kinds = ["s" if n not in role.result else "b" if n in other else "f" for n in long]
    return "".join(kind for kind, _ in itertools.groupby(kinds))


def _last_run(type_: Type, labels: roles.Axes, kept: roles.Axes) -> int:
    """How many elements lie together behind the last summed axis."""
    behind = itertools.takewhile(lambda it: it[0] in kept, zip(labels[::-1], type_.dims[::-1]))
    return math.prod(nominal(extent) for _, extent in behind)


def _of_contraction(head: Head, role: roles.Contraction) -> Demand:
    """A kernel takes batches of matrices. Operands that lie otherwise are copied first."""
    left, right = head.inputs[:2]
    extents = dict(zip((*role.left, *role.right), (*left.dims, *right.dims)))
    stored = left.nominal_bytes + right.nominal_bytes + head.type.nominal_bytes
    flops = 2 * math.prod(map(nominal, extents.values()))

    a, b = _runs(left, role.left, role.right, role), _runs(right, role.right, role.left, role)
    if "s" not in a:
        return Demand(flops, 0, stored, 1)
    transposed = 0
    for type_, kinds in ((left, a), (right, b)):
        if kinds.removeprefix("b") not in ("s", "fs", "sf"):
            stored += 2 * type_.nominal_bytes
            transposed += type_.nominal_size * kinds.endswith("b")
    if b.endswith("fsf") and _last_run(right, role.right, role.result) < _SHORT_RUN:
        transposed += 3 * right.nominal_size  # its copy moves a few elements at a time
    demand = Demand(flops, 0, stored, 1, transposed)
    turned_left = left.nominal_size * a.endswith("f")
    turned_right = right.nominal_size * (b.endswith("s") and "f" in b)
    if "f" not in a or "f" not in b:
        serial = left.nominal_size * (head.type.nominal_size == 1)
        return demand._replace(turned_matrix=turned_left + turned_right, serial=serial)
    if turned_left and turned_right:  # no kernel reads both so
        return demand._replace(turned_left=turned_left + turned_right)
    return demand._replace(turned_left=turned_left, turned_right=turned_right)


def _by_role(head: Head) -> Demand:
    size, written = head.type.nominal_size, head.type.nominal_bytes
    if product := roles.role_of(head, roles.Contraction):
        return _of_contraction(head, product)
    if biased := roles.role_of(head, Biased):
        return _of_contraction(head, biased.product)
    if roles.role_of(head, roles.Reduce):
        source = head.inputs[0]
        read, stored = source.nominal_size, source.nominal_bytes + written
        return Demand(0, read / 4, stored, 1, serial=read if size == 1 else 0)
    if roles.role_of(head, roles.Take):
        return Demand(0, size, 2 * written, 1)
    if roles.role_of(head, roles.Reshape):
        return Demand()
    if roles.role_of(head, roles.Broadcast) or roles.role_of(head, roles.Iota):
        return Demand(lanes=size / 4)
    if transpose := roles.role_of(head, roles.Transpose):
        long = [axis for axis in transpose.perm if head.inputs[0].dims[axis] != 1]
        return Demand(lanes=size, transposed=size if long and long[-1] != max(long) else 0)
    if roles.role_of(head, roles.Pad):
        return Demand(0, size, head.inputs[0].nominal_bytes + written, 1)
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
