"""Which of TOSA's convolutions and pools are sums over whole axes."""

from __future__ import annotations

from eqopt.dialects.tosa.common import require
from eqopt.dialects.tosa.convolutions import conv2d, conv3d
from eqopt.dialects.tosa.pools import avg_pool2d
from eqopt.egraph.terms.linear_roles import Biased, BlockSum
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import Contraction, plays


def _require_plain(head: Head) -> None:
    """Floats have no zero points."""
    require(head.type.is_float and head["acc_type"] is head.type.element and not any(head["pad"]))
    require(all(x.is_static and x.element is head.type.element for x in head.inputs))


@plays(Biased, conv2d, conv3d)
def _pointwise(head: Head) -> Biased:
    _require_plain(head)
    require({*head.inputs[1].dims[1:-1], *head["stride"]} == {1})
    rank = head.inputs[0].rank
    *pixel, channel = range(rank)
    weights = (*range(rank, 2 * rank - 1), channel)
    return Biased(Contraction((*pixel, channel), weights, (*pixel, rank)))


@plays(BlockSum, avg_pool2d)
def _block_mean(head: Head) -> BlockSum:
    _require_plain(head)
    spans = zip(head["kernel"], head["stride"], head.type.dims[1:], head.inputs[0].dims[1:])
    for size, stride, count, extent in spans:
        require(size * count == extent and (count == 1 or stride == size))
    return BlockSum((1, *head["kernel"], 1), averages=True)
