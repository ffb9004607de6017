"""Which of StableHLO's scatters and windows are sums."""

from __future__ import annotations

from eqopt.dialects.stablehlo.common import other_axes, picked, require
from eqopt.dialects.stablehlo.indexing import Indexing, scatter
from eqopt.dialects.stablehlo.reductions import operator_in
from eqopt.dialects.stablehlo.regions import replacing
from eqopt.dialects.stablehlo.windows import Window, reduce_window
from eqopt.egraph.terms.linear_roles import BlockSum
from eqopt.egraph.terms.lookups import ScatterSum
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import plays

_SUMS = ("addf", "addi")


@plays(BlockSum, reduce_window)
def _block_sum(head: Head) -> BlockSum:
    require(len(head.inputs) == 2 and operator_in(head["body"]) in _SUMS and head.type.is_static)
    window, shape = Window.of(head.attrs, head["sizes"]), head.inputs[0].dims
    require({*window.spacing, *window.dilations} <= {1} and not any(map(any, window.padding)))
    for size, stride, count, extent in zip(window.sizes, window.strides, head.type.dims, shape):
        require(size * count == extent and (count == 1 or stride == size))
    return BlockSum(window.sizes, starts=True)


@plays(ScatterSum, scatter)
def _scatter_sum(head: Head) -> ScatterSum:
    require(len(head.inputs) == 3 and all(type_.is_static for type_ in head.inputs))
    (x, positions, updates), replaces = head.inputs, head["body"] is replacing(head.type)
    require(x is head.type and (replaces or operator_in(head["body"]) in _SUMS))
    axes: Indexing = head["axes"]
    counts = other_axes(updates.rank, *axes.within)
    counted = dict(zip(other_axes(positions.rank, axes.vector_axis), counts))
    along = dict(zip(axes.kept(x.rank), axes.within))
    along.update(zip(axes.batch, [counted[axis] for axis in axes.positions_batch]))
    for axis in along.keys() & axes.indexed:
        require(updates.dims[along.pop(axis)] == 1)
    require(picked(x.dims, tuple(along)) == picked(updates.dims, tuple(along.values())))
    require(all(n == 1 or a in (*along, *axes.indexed) for a, n in enumerate(x.dims)))
    return ScatterSum(
        tuple(map(along.get, range(x.rank))),
        axes.indexed,
        tuple(map(counted.get, range(positions.rank))),
        replaces,
    )
