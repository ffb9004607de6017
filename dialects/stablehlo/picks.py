"""A gather whose slices take one element, or all, of each axis."""

from __future__ import annotations

from eqopt.dialects.stablehlo.common import DIALECT, other_axes, require
from eqopt.dialects.stablehlo.indexing import Indexing, gather
from eqopt.egraph.terms.axis_roles import InStep, Mapped, Resized
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.picks import Pick, Repick
from eqopt.egraph.terms.roles import Concat, Slice, plays, spell, spells


def _counted(head: Head) -> dict[int, int]:
    """For each axis of the positions that counts slices, that of the result."""
    axes: Indexing = head["axes"]
    require(all(type_.is_static for type_ in (*head.inputs, head.type)))
    own = other_axes(head.inputs[1].rank, axes.vector_axis)
    return dict(zip(own, other_axes(head.type.rank, *axes.within)))


def _running(head: Head) -> dict[int, int]:
    """For each axis of the operand that is taken whole or in batches, that of the result."""
    axes, shape, counted = head["axes"], head.inputs[0].dims, _counted(head)
    kept = zip(axes.kept(len(shape)), axes.within)
    whole = {axis: place for axis, place in kept if head["sizes"][axis] == shape[axis]}
    return whole | {axis: counted[own] for axis, own in zip(axes.batch, axes.positions_batch)}


@plays(Pick, gather)
def _pick(head: Head) -> Pick:
    running, shape = _running(head), head.inputs[0].dims
    for axis in other_axes(len(shape), *running):
        require(head["sizes"][axis] == 1 and (axis in head["axes"].indexed or shape[axis] == 1))
    return Pick(0, tuple(map(running.get, range(len(shape)))), tuple(_counted(head).values()))


@plays(Mapped, gather)
def _mapped(head: Head) -> Mapped:
    sides = [{at: axis for axis, at in side.items()} for side in (_running(head), _counted(head))]
    in_steps: list[InStep] = [tuple(s.get(at) for s in sides) for at in range(head.type.rank)]
    return Mapped(tuple(None if it == (None, None) else it for it in in_steps))


@spells(Resized, DIALECT)
def _spell_resized(role: Resized, like: Head, *operands: Node) -> Node:
    require(like.op is gather)
    axes: Indexing = like["axes"]
    kept = dict(zip(axes.kept(len(like["sizes"])), axes.within))
    sizes = [role.shape[kept[a]] if a in kept else n for a, n in enumerate(like["sizes"])]
    return make(gather, operands, axes=axes, sizes=tuple(sizes))


@spells(Repick, DIALECT)
def _spell_repick(role: Repick, like: Head, x: Node, positions: Node) -> Node:
    old: Indexing = like["axes"]
    new = {theirs: ours for ours, theirs in enumerate(role.follows) if theirs is not None}
    used = [number for number, axis in enumerate(old.indexed) if axis in new]
    if len(used) < len(old.indexed):
        parts = [_number(positions, old.vector_axis, number, like) for number in used]
        positions = spell(Concat(old.vector_axis), like, *parts)
    indexed = tuple(new[old.indexed[number]] for number in used)
    batch = sorted((new[a], own) for a, own in zip(old.batch, old.positions_batch) if a in new)
    axes = Indexing(
        other_axes(len(role.points) + role.follows.count(None), *role.points),
        tuple(sorted(indexed)),
        tuple(axis for axis, _ in batch),
        tuple(own for _, own in batch),
        indexed,
        old.vector_axis,
    )
    sizes = tuple(n if theirs is None else 1 for n, theirs in zip(x.type.dims, role.follows))
    return make(gather, [x, positions], axes=axes, sizes=sizes)


def _number(positions: Node, axis: int, number: int, like: Head) -> Node:
    """One of the numbers that make up each position."""
    start = tuple(number * (at == axis) for at in range(positions.type.rank))
    shape = tuple(1 if at == axis else n for at, n in enumerate(positions.type.dims))
    return spell(Slice(start, (1,) * len(start), shape), like, positions)
