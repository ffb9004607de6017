"""Reading and writing at positions that are data.

A slice's start is clamped so that the slice fits. A scattered element that falls outside is lost.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

import numpy as np

from eqopt.dialects.stablehlo.common import (
    DIALECT,
    INTEGERS,
    INTS,
    Axes,
    Draft,
    Types,
    agreed,
    are_axes,
    constant_of,
    kind_of,
    numbers_in,
    operand,
    other_axes,
    picked,
    record,
    require,
    some_axes,
    structure,
)
from eqopt.dialects.stablehlo.elementwise import add
from eqopt.dialects.stablehlo.layout import RANKED, spread
from eqopt.dialects.stablehlo.reductions import in_any_order, operator_in, several
from eqopt.dialects.stablehlo.regions import (
    body_of,
    on_lanes,
    own_operands,
    replacing,
    require_combines,
    taken,
    work_of,
)
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.attributes import BOOL, Attr
from eqopt.egraph.terms.lookups import Lookup, SegmentSum
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Attrs, OpState
from eqopt.egraph.terms.timing import Demand, demands
from eqopt.egraph.terms.types import DYNAMIC, I32, I64, INDEX, Type, Unfit, tensor_of
from eqopt.egraph.terms.values import Undefined, Value, moved

_PROMISE = BOOL.optional()
"""A promise about the positions. A term has True or None."""


def _without_empty_promises(state: OpState) -> OpState:
    promises = {
        name: state.attrs[name] or None for name in state.attrs.keys() & {"sorted", "unique"}
    }
    return replace(state, attrs={**state.attrs, **promises})


def _fits(sizes: Sequence[int], x: Type) -> bool:
    return len(sizes) == x.rank and all(
        size >= 0 and (n == DYNAMIC or size <= n) for size, n in zip(sizes, x.dims)
    )


def _require_starts(starts: Types, x: Type) -> None:
    require(len(starts) == x.rank and len(set(starts)) <= 1)
    require(all(not start.dims and kind_of(start) in INTEGERS for start in starts))


def clamped(starts: Sequence[int], sizes: Axes, shape: Axes) -> Axes:
    return tuple(max(0, min(start, n - size)) for start, size, n in zip(starts, sizes, shape))


def _box(head: Head, starts: Sequence[Value], sizes: Axes, shape: Axes) -> tuple[slice, ...]:
    wanted = head.attrs.get("start") or [int(numbers_in(s, head.inputs[-1])) for s in starts]
    return tuple(slice(at, at + size) for at, size in zip(clamped(wanted, sizes, shape), sizes))


def _sliced(inputs: Types, attrs: Attrs) -> Type:
    require(inputs and _fits(attrs["sizes"], inputs[0]))
    _require_starts(inputs[1:], inputs[0])
    return inputs[0].with_shape(attrs["sizes"])


def _sample_sizes(rng: Random, x: Type) -> Axes:
    return tuple(rng.randint(1, n) if n and rng.random() < 0.6 else n for n in x.dims)


def _sample_positions(rng: Random, shape: Sequence[int] = ()) -> Type:
    element = I32 if rng.random() < 0.7 else operand(rng, INDEX, INTEGERS).element
    return tensor_of(shape, element)


def _sample_dynamic_slice(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED, static=True)
    return (x, *[_sample_positions(rng)] * x.rank), {"sizes": _sample_sizes(rng, x)}


dynamic_slice = record(
    "dynamic_slice",
    lambda head, x, *starts: taken(x, _box(head, starts, head["sizes"], x.data.shape)),
    _sample_dynamic_slice,
    arity=None,
    infer=_sliced,
    work=lambda head: head.type.nominal_bytes + 1,  # more than a slice at a fixed place
    attrs={"sizes": INTS.called("slice_sizes")},
)


# dynamic_update_slice: constant starts are the attribute `start`, clamped already.


def _updated(inputs: Types, attrs: Attrs) -> Type:
    require(len(inputs) >= 2)
    (x, update), start = inputs[:2], attrs["start"]
    require(update.element is x.element and _fits([max(n, 0) for n in update.dims], x))
    if start is None:
        _require_starts(inputs[2:], x)
    else:
        require(len(inputs) == 2 and x.is_static and update.is_static and len(start) == x.rank)
        require(start == clamped(start, update.dims, x.dims))
    return x


def known_numbers(node: Node) -> Axes:
    """The positions or sizes in a small constant."""
    if node.literal is None or not node.literal.is_small:
        raise Unfit("not known")
    return tuple(numbers_in(Value(node.literal.array), node.type).ravel().tolist())


def _read_update(state: OpState) -> OpState:
    x, update, *starts = state.operands
    if not (x.type.is_static and update.type.is_static and all(s.literal for s in starts)):
        return state
    start = clamped([known_numbers(s)[0] for s in starts], update.type.dims, x.type.dims)
    return OpState((x, update), {"start": start}, state.type)


def _write_update(state: OpState) -> OpState:
    type_ = tensor_of((), I32 if max(state.type.dims, default=0) < 2**31 else I64)
    starts = [constant_of(type_, number) for number in state.attrs["start"] or ()]
    return replace(state, operands=(*state.operands, *starts))


def _overwritten(x: Value, where: Any, update: Value) -> Value:
    def write(data: np.ndarray, part: np.ndarray) -> np.ndarray:
        copy = data.copy()
        copy[where] = part
        return copy

    return moved(write, x, update)


def _sample_update(rng: Random, type_: Type) -> Draft:
    (x, *starts), attrs = _sample_dynamic_slice(rng, type_)
    update = x.with_shape(attrs["sizes"])
    if rng.random() < 0.5:
        return (x, update, *starts), {}
    return (x, update), {"start": tuple(rng.randint(0, n - m) for n, m in zip(x.dims, update.dims))}


dynamic_update_slice = record(
    "dynamic_update_slice",
    lambda head, x, update, *starts: _overwritten(
        x, _box(head, starts, update.data.shape, x.data.shape), update
    ),
    _sample_update,
    arity=None,
    infer=_updated,
    work=lambda head: (
        head.inputs[1].nominal_bytes + len(head.inputs) - 1
    ),  # back ends update in place
    defaults={"start": None},
    read=_read_update,
    write=_write_update,
)


class Indexing(NamedTuple):
    """How a gather or scatter ties an operand, its positions, and the tensor of all the slices."""

    within: Axes = ()
    """The axes of the slices' tensor that run within a slice. The others count the slices."""
    collapsed: Axes = ()
    """The operand's axes on which a slice has one element and no axis."""
    batch: Axes = ()
    """The operand's axes that go in step with `positions_batch`."""
    positions_batch: Axes = ()
    indexed: Axes = ()
    """The operand's axis for each number of a position."""
    vector_axis: int = 0
    """The axis of the positions along which those numbers lie; past the last if it is implied."""

    def kept(self, rank: int) -> Axes:
        return other_axes(rank, *self.collapsed, *self.batch)


def _indexing(mnemonic: str, *names: str) -> Attr:
    return structure(mnemonic, Indexing, *names, "index_vector_dim")


def slices_shape(x: Type, positions: Type, axes: Indexing, extents: Sequence[int]) -> Axes:
    """The shape of all the slices together, if each has these extents on the kept axes."""
    require(kind_of(positions) in INTEGERS and 0 <= axes.vector_axis <= positions.rank)
    agreed((*positions.dims, 1)[axes.vector_axis], len(axes.indexed))
    require(are_axes(axes.collapsed + axes.batch, x.rank))
    require(are_axes(axes.indexed + axes.batch, x.rank))
    require(all(list(it) == sorted(it) for it in (axes.within, axes.collapsed, axes.batch)))
    require(are_axes(axes.positions_batch, positions.rank))
    require(axes.vector_axis not in axes.positions_batch)
    require(len(axes.batch) == len(axes.positions_batch))
    for ours, theirs in zip(axes.batch, axes.positions_batch):
        agreed(x.dims[ours], positions.dims[theirs])
    counts = picked(positions.dims, other_axes(positions.rank, axes.vector_axis))
    rank = len(counts) + len(axes.within)
    require(
        are_axes(axes.within, rank) and len(extents) == len(axes.kept(x.rank)) == len(axes.within)
    )
    shape = dict(zip((*axes.within, *other_axes(rank, *axes.within)), (*extents, *counts)))
    return tuple(shape[axis] for axis in range(rank))


def _coordinates(
    axes: Indexing, rank: int, positions: np.ndarray, shape: Axes, latest: Axes | None = None
) -> list[np.ndarray]:
    """Where each element of the slices is in the operand. Starts are clamped up to `latest`."""
    counted = other_axes(len(shape), *axes.within)
    if axes.vector_axis == positions.ndim:
        positions = positions[..., None]
    found = [np.zeros(shape, np.int64) for _ in range(rank)]
    for axis, starts in zip(axes.indexed, np.moveaxis(positions, axes.vector_axis, 0)):
        low, high = (-(2**62), 2**62) if latest is None else (0, latest[axis])
        found[axis] += spread(np.asarray(np.clip(starts, low, high)), counted, shape)
    in_step = [counted[axis - (axis > axes.vector_axis)] for axis in axes.positions_batch]
    for axis, theirs in zip((*axes.batch, *axes.kept(rank)), (*in_step, *axes.within)):
        found[axis] += spread(np.arange(shape[theirs]), (theirs,), shape)
    return found


def _gathered(inputs: Types, attrs: Attrs) -> Type:
    require(len(inputs) == 2)
    (x, positions), axes, sizes = inputs, attrs["axes"], attrs["sizes"]
    shape = slices_shape(x, positions, axes, picked(sizes, axes.kept(len(sizes))))
    require(_fits(sizes, x) and set(picked(sizes, axes.collapsed + axes.batch)) <= {1})
    return x.with_shape(shape)


def _gather(head: Head, x: Value, positions: Value) -> Value:
    axes, sizes = head["axes"], head["sizes"]
    known = [type_.with_shape(v.data.shape) for type_, v in zip(head.inputs, (x, positions))]
    shape = _gathered(tuple(known), head.attrs).dims
    latest = tuple(n - size for n, size in zip(x.data.shape, sizes))
    where = _coordinates(axes, len(sizes), numbers_in(positions, known[1]), shape, latest)
    return moved(lambda data: np.broadcast_to(data[tuple(where)], shape), x)


def _taking(x: Type, axis: int, positions_rank: int) -> Attrs:
    within = (*range(axis), *range(axis + positions_rank, x.rank - 1 + positions_rank))
    return {
        "axes": Indexing(within, (axis,), (), (), (axis,), positions_rank),
        "sizes": (*x.dims[:axis], 1, *x.dims[axis + 1 :]),
    }


def _sample_gather(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, ranks=RANKED, static=True)
    counts = [rng.randint(1, 3) for _ in range(rng.choice((0, 1, 1, 2)))]
    if rng.random() < 0.4:
        return (x, _sample_positions(rng, counts)), _taking(x, rng.randrange(x.rank), len(counts))
    indexed = rng.sample(range(x.rank), rng.randint(1, min(2, x.rank)))
    batch = other_axes(x.rank, *indexed)[: rng.random() < 0.3]
    collapsed = tuple(axis for axis in some_axes(rng, x.rank) if axis not in batch)
    sizes = [1 if i in collapsed + batch else n for i, n in enumerate(_sample_sizes(rng, x))]
    counts = [*picked(x.dims, batch), *counts]
    vector_axis = rng.choice((len(counts), rng.randint(0, len(counts))))
    rank = len(counts) + x.rank - len(collapsed + batch)
    within = tuple(sorted(rng.sample(range(rank), rank - len(counts))))
    positions_batch = (int(vector_axis == 0),) * len(batch)
    axes = Indexing(within, collapsed, batch, positions_batch, tuple(indexed), vector_axis)
    counts.insert(vector_axis, len(indexed))
    return (x, _sample_positions(rng, counts)), {"axes": axes, "sizes": tuple(sizes)}


GATHER_ATTRS = {
    "axes": _indexing(
        "gather",
        "offset_dims",
        "collapsed_slice_dims",
        "operand_batching_dims",
        "start_indices_batching_dims",
        "start_index_map",
    ).called("dimension_numbers"),
    "sorted": _PROMISE.called("indices_are_sorted"),
}

gather = record(
    "gather",
    _gather,
    _sample_gather,
    arity=2,
    infer=_gathered,
    work=lambda head: 2 * head.type.nominal_bytes + 2,
    attrs={**GATHER_ATTRS, "sizes": INTS.called("slice_sizes")},
    read=_without_empty_promises,
)

roles.plays(Lookup, gather, dynamic_slice)(lambda _: Lookup())


@roles.plays(roles.Take, gather)
def _take(head: Head) -> roles.Take | None:
    x, positions = head.inputs
    for axis in head["axes"].indexed[:1]:
        if _taking(x, axis, positions.rank).items() <= head.attrs.items():
            return roles.Take(axis)
    return None


@roles.spells(roles.Take, DIALECT)
def _spell_take(role: roles.Take, like: Head, x: Node, positions: Node) -> Node:
    return make(gather, [x, positions], **_taking(x.type, role.axis, positions.type.rank))


def _scattered(inputs: Types, attrs: Attrs) -> Type:
    require(attrs.get("body"))
    own, axes = own_operands(inputs, attrs["body"]), attrs["axes"]
    count = len(own) // 2
    require(count and len(own) % 2)
    targets, positions, updates = own[:count], own[count], own[count + 1 :]
    require(len({x.dims for x in targets}) == len({x.dims for x in updates}) == 1)
    require(all(x.element is update.element for x, update in zip(targets, updates)))
    require_combines(attrs["body"], targets)
    x, update = targets[0], updates[0]
    require(are_axes(axes.within, update.rank))
    extents = picked(update.dims, axes.within)
    shape = slices_shape(x, positions, axes, extents)
    require(len(shape) == update.rank)
    for ours, theirs in zip(shape, update.dims):
        agreed(ours, theirs)
    require(_fits([max(n, 0) for n in extents], x.with_shape(picked(x.dims, axes.kept(x.rank)))))
    return several(targets)


def _turns(places: np.ndarray) -> list[np.ndarray]:
    """The updates in groups whose places differ, and each place's in their order."""
    order = np.argsort(places, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(places[order], places[order])
    return np.split(order[np.argsort(turn, kind="stable")], np.cumsum(np.bincount(turn))[:-1])


def combined_into(
    body: Any,
    targets: Sequence[Value],
    places: np.ndarray,
    updates: Sequence[Value],
    captured: Sequence[Value],
) -> list[Value]:
    """Combine flat updates with the elements at flat places. A place below zero is none."""
    shape, inside = targets[0].data.shape, np.flatnonzero(places >= 0)
    flat = [Value(x.data.flatten(), x.mask.flatten()) for x in targets]
    for turn in _turns(places[inside]) if len(inside) else ():
        chosen = inside[turn]
        at = places[chosen]
        sides = [*(taken(x, at) for x in flat), *(taken(update, chosen) for update in updates)]
        for x, new in zip(flat, on_lanes(body, sides, captured)):
            assert x.poison is not None
            x.data[at], x.poison[at] = new.data, new.mask
    return [
        Value(x.data.reshape(shape), x.mask.reshape(shape) if x.mask.any() else None) for x in flat
    ]


def _scatter(head: Head, *values: Value) -> Any:
    count = len(head["body"].results)
    targets, updates = values[:count], values[count + 1 : 2 * count + 1]
    shape, slices = targets[0].data.shape, updates[0].data.shape
    try:
        positions = numbers_in(values[count], head.inputs[count])
        where = _coordinates(head["axes"], len(shape), positions, slices)
    except ValueError:
        raise Undefined("the positions and the updates differ in shape") from None
    places, inside = np.zeros(slices, np.int64), np.ones(slices, bool)
    for coordinate, extent in zip(where, shape):
        places = places * extent + coordinate
        inside &= (coordinate >= 0) & (coordinate < extent)
    flat = [moved(np.ravel, update) for update in updates]
    landing = np.where(inside, places, -1).ravel()
    results = combined_into(head["body"], targets, landing, flat, values[2 * count + 1 :])
    return tuple(results) if head.type.parts else results[0]


def _scatters_alike(head: Head) -> bool:
    """Back ends choose the order of updates, and XLA drops all of a slice that sticks out."""
    axes, count = head["axes"], len(head["body"].results)
    x, update = head.inputs[0], head.inputs[count + 1]
    extents = dict(zip(axes.kept(x.rank), picked(update.dims, axes.within)))
    slices = math.prod(picked(update.dims, other_axes(update.rank, *axes.within)))
    if any(extents.get(axis, 1) != 1 for axis in axes.indexed) or not update.is_static:
        return False
    if not all(node.op.exact(node.head) for node in head["body"].nodes):
        return False
    return slices <= 1 or in_any_order(operator_in(head["body"]))


def _sample_scatter(rng: Random, type_: Type) -> Draft:
    (x, positions), attrs = _sample_gather(rng, type_)
    body = replacing(x) if rng.random() < 0.5 else body_of(add, x)
    return (x, positions, _gathered((x, positions), attrs)), {"axes": attrs["axes"], "body": body}


def _scatter_work(head: Head) -> int:
    update = head.inputs[len(head["body"].results) + 1]
    return 4 * update.nominal_bytes + update.nominal_size * work_of(head["body"]) + 2


scatter = record(
    "scatter",
    _scatter,
    _sample_scatter,
    arity=None,
    infer=_scattered,
    exact=_scatters_alike,
    work=_scatter_work,
    attrs={
        "axes": _indexing(
            "scatter",
            "update_window_dims",
            "inserted_window_dims",
            "input_batching_dims",
            "scatter_indices_batching_dims",
            "scatter_dims_to_operand_dims",
        ).called("scatter_dimension_numbers"),
        "sorted": _PROMISE.called("indices_are_sorted"),
        "unique": _PROMISE.called("unique_indices"),
    },
    regions=("body",),
    read=_without_empty_promises,
)


@roles.spells(SegmentSum, DIALECT)
def _spell_segment_sum(role: SegmentSum, like: Head, rows: Node, positions: Node) -> Node:
    counted = positions.type.rank
    zeros = constant_of(rows.type.with_shape((role.count, *rows.type.dims[counted:])), 0)
    axes = Indexing(tuple(range(counted, rows.type.rank)), (0,), (), (), (0,), counted)
    return make(scatter, [zeros, positions, rows], axes=axes, body=body_of(add, rows.type))


@demands(dynamic_slice)
def _slice_demand(head: Head) -> Demand:
    return Demand(lanes=head.type.nominal_size + 1)


@demands(gather)
def _gather_demand(head: Head) -> Demand:
    return Demand(0, head.type.nominal_size, 2 * head.type.nominal_bytes, 1)


@demands(dynamic_update_slice, scatter)
def _update_demand(head: Head) -> Demand:
    """The operand is copied unless it dies here, which a head does not tell: half is charged."""
    update = head.inputs[len(head["body"].results) + 1 if head.op is scatter else 1]
    size, stored = update.nominal_size, update.nominal_bytes + head.type.nominal_bytes
    if head.op is not scatter:
        return Demand(0, 0, stored, 1, updated=size)
    is_one_slice = size == math.prod(picked(update.dims, head["axes"].within))
    return Demand(0, 4 * size, stored, 1, updated=size * is_one_slice)
