"""`extract` and `insert` where vectors may be scalable or positions dynamic; and poison."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from eqopt.dialects import ub, vector
from eqopt.dialects.vector.moves import POISON_INDEX, Position, window
from eqopt.dialects.vector.types import UNIT, extents
from eqopt.egraph.terms.nodes import make, with_args
from eqopt.egraph.terms.ops import Op
from eqopt.rules import (
    Law,
    Literal,
    Node,
    OpClass,
    Program,
    Type,
    Unfit,
    Var,
    computed,
    const,
    equal,
    improve,
    normal_form,
    rule,
)
from eqopt.rules.vector.vector_lanes import is_traceable

Access = OpClass("access", vector.extract, vector.insert)
Store = OpClass("store", vector.insert, vector.insert_strided_slice)
Rearrange = OpClass(
    "rearrange",
    vector.broadcast,
    vector.shape_cast,
    vector.transpose,
    vector.extract,
    vector.extract_strided_slice,
)

Place = list[int | Node]
"""A position with its index operands filled in."""


def _whole(access: Node) -> Node:
    return access.args[access.op is vector.insert]


def _place(access: Node) -> Place:
    indices = iter(access.args[1 + (access.op is vector.insert) :])
    return [next(indices) if at is None else at for at in access.attrs["position"]]


def _at(op: Op, *operands: Node, place: Place) -> Node:
    indices = [at for at in place if isinstance(at, Node)]
    position = tuple(None if isinstance(at, Node) else at for at in place)
    return make(op, (*operands, *indices), position=position)


def _settled(at: int | Node, size: int, scales: bool) -> int | Node:
    if not isinstance(at, Node):
        return at
    if at.op is ub.poison:
        return POISON_INDEX
    if at.literal is not None and POISON_INDEX <= at.literal.scalar < size:
        return int(at.literal.scalar)
    return 0 if (size, scales) == UNIT and at.literal is None else at


@normal_form(Access)
def known_positions(program: Program) -> Iterator[tuple[Node, Any]]:
    """A constant index is a static position, and a dimension of size 1 has only position 0."""
    for node in program.nodes:
        if node.op in Access and None in node.attrs["position"]:
            old = _place(node)
            new = [_settled(at, *dim) for at, dim in zip(old, extents(_whole(node).type))]
            if new != old:
                values = node.args[: 1 + (node.op is vector.insert)]
                with suppress(Unfit):  # an older MLIR has no poison position
                    yield node, _at(node.op, *values, place=new)


@computed
def _has_poison(position: Position) -> bool:
    return POISON_INDEX in position


@rule
def poison_position(xs: Var, p: Var) -> Law:
    """Position -1 makes the result poison."""
    return improve(Access(*xs, position=p), ub.poison(), _has_poison(p))


@rule
def rearrange_poison(indices: Var) -> Law:
    """Whichever lanes are taken, they are poison."""
    return improve(Rearrange(ub.poison(), *indices), ub.poison())


@computed
def _repeated(splat: Literal, type_: Type) -> Literal | None:
    return Literal.of(type_, splat.data) if splat.is_splat else None


@rule
def rearrange_splat(c: Var, indices: Var, T: Var) -> Law:
    """Whichever lanes are taken, they hold the same number."""
    return improve(Rearrange(const(c), *indices)[T], const(_repeated(c, T)))


@rule
def vector_insert_poison(x: Var, indices: Var) -> Law:
    """What was there may stand in for poison."""
    return improve(Store(ub.poison(), x, *indices), x)


@rule
def vector_extract_whole(x: Var) -> Law:
    """An empty position selects everything."""
    return equal(vector.extract(x, position=())[x.type], x)


@computed
def _as_whole(part: Node, whole: Type) -> Any:
    if (UNIT,) * (whole.rank - part.type.rank) + extents(part.type) != extents(whole):
        return None
    return part if part.type is whole else vector.broadcast(part)[whole]


@rule
def vector_insert_whole(x: Var, y: Var, indices: Var) -> Law:
    """A part as large as the whole leaves nothing of it."""
    return improve(Store(x, y, *indices), _as_whole(x, y.type))


@rule
def vector_extract_of_extract(x: Var, outer: Var, inner: Var, p: Var, q: Var) -> Law:
    """A position within a part continues the part's position."""
    return equal(
        vector.extract(vector.extract(x, *outer, position=p), *inner, position=q),
        vector.extract(x, *outer, *inner, position=p + q),
        backwards=False,
    )


@rule
def vector_insert_extracted(x: Var, indices: Var, p: Var) -> Law:
    """The part goes back to where it was read."""
    part = vector.extract(x, *indices, position=p)
    return improve(vector.insert(part, x, *indices, position=p), x)


@rule
def vector_insert_sliced(x: Var, start: Var) -> Law:
    """The slice goes back to where it was cut."""
    part = vector.extract_strided_slice(x, start=start)
    return equal(vector.insert_strided_slice(part, x, start=start), x)


@rule
def vector_slice_inserted(x: Var, y: Var, start: Var) -> Law:
    """The same box holds what was put there."""
    stored = vector.insert_strided_slice(x, y, start=start)
    return improve(vector.extract_strided_slice(stored, start=start)[x.type], x)


def _are_apart(a: Place, b: Place) -> bool:
    return any(isinstance(i, int) and isinstance(j, int) and i != j for i, j in zip(a, b))


_LOOK_BACK = 64


@normal_form(vector.extract, vector.insert)
def vector_extract_inserted(program: Program) -> Iterator[tuple[Node, Any]]:
    """A read sees the last insertion at its position, and none that is elsewhere."""
    for node in program.nodes:
        if node.op is not vector.extract or node.args[0].op is not vector.insert:
            continue
        whole, place = node.args[0], _place(node)
        for _ in range(_LOOK_BACK):
            if whole.op is not vector.insert:
                break
            written = _place(whole)
            if _are_apart(place, written):
                whole = whole.args[1]
            elif place[: len(written)] == written:
                whole, place = whole.args[0], place[len(written) :]
                if not place:
                    break
            else:
                break
        if whole is not node.args[0]:
            done = whole.type is node.type
            yield node, whole if done else _at(vector.extract, whole, place=place)


def _covered(store: Node) -> tuple[Any, ...] | None:
    """The lanes that are written, if that is known."""
    if not is_traceable(store.type):
        return None
    if store.op is vector.insert_strided_slice:
        return window(store.attrs["start"], store.args[0].type)
    position = store.attrs["position"]
    return None if None in position or POISON_INDEX in position else position


def _visible(chain: list[Node]) -> tuple[list[Node], bool]:
    """Of stores listed last first, those that show; and whether they hide all beneath them."""
    written = np.zeros(chain[0].type.dims if is_traceable(chain[0].type) else (), bool)
    places, visible = set(), []
    for store in chain:
        lanes = _covered(store)
        if lanes is not None:
            hidden = written[lanes].all()
            written[lanes] = True
        elif store.op is vector.insert:
            place = tuple(_place(store))
            hidden = place in places or written.all()
            places.add(place)
        else:
            hidden = False
        if not hidden:
            visible.append(store)
    return visible, bool(written.all())


@normal_form(Store)
def vector_insert_overwritten(program: Program) -> Iterator[tuple[Node, Any]]:
    """In a chain of insertions, what later ones cover need not be written."""
    stores = [node for node in program.nodes if node.op in Store]
    links = {node.args[1] for node in stores if program.uses[node.args[1]] == 1}
    for last in stores:
        if last in links:
            continue
        chain = [last]
        while (whole := chain[-1].args[1]).op in Store and whole in links:
            chain.append(whole)
        visible, is_full = _visible(chain)
        if is_full and not whole.static:
            whole = make(ub.poison, (), last.type)
        elif len(visible) == len(chain):
            continue
        for store in reversed(visible):
            whole = with_args(store, (store.args[0], whole, *store.args[2:]))
        yield last, whole
