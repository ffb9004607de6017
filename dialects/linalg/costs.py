"""What a structured op asks of a back end that fuses."""

from __future__ import annotations

from eqopt.dialects import tensor
from eqopt.dialects.linalg.nests import nest_of, structured_ops
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import Contraction, role_of
from eqopt.egraph.terms.timing import Demand, demands, touched_bytes
from eqopt.egraph.terms.types import Unfit

_DEAREST_STEP = 4  # a vectorised exp or division, in additions


def _steps(head: Head) -> float:
    """The body's arithmetic, in additions."""
    total = 0.0
    for node in nest_of(head).body.nodes:
        if node.args:
            widest = max(x.type.element.nominal_bytes for x in (node, *node.args))
            passes = node.op.work(node.head) / widest
            total += min(passes, 1 + passes / 8, _DEAREST_STEP)
    return total


@demands(*structured_ops())
def _demand(head: Head) -> Demand:
    if role_of(head, Contraction):
        raise Unfit("the role decides")
    nest = nest_of(head)
    points = nest.nominal_points
    if nest.is_parallel:
        gathers = any(node.op is tensor.extract for node in nest.body.nodes)
        stretches = all(type_.nominal_size < points for type_ in nest.types[: nest.inputs])
        lanes = points * (_steps(head) or (0.25 if stretches else 1))
        return Demand(0, lanes, 2 * head.type.nominal_bytes, 1) if gathers else Demand(lanes=lanes)
    stored = touched_bytes(head) - head.type.nominal_bytes * nest.has_inits
    if nest.factors and nest.inputs > 1:
        return Demand(2 * points, points * max(0, _steps(head) - 2.25), stored, 1)
    return Demand(0, points * _steps(head), stored, 1)
