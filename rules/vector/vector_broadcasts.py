"""Broadcasts, and what becomes of them under the ops that move lanes. Scalable ones too."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from eqopt.dialects import arith, vector
from eqopt.dialects.vector.moves import Position
from eqopt.dialects.vector.types import UNIT, extents, vector_or_scalar, vector_with
from eqopt.egraph.terms.nodes import make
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
    equal,
    improve,
    normal_form,
    rule,
)

Elementwise = OpClass(
    "elementwise", lambda op: op.name.startswith(("arith.", "math.", "vector.")), lanes=True
)


def _stretched(x: Any, old: Type, new: Type) -> Any:
    return x if old is new else vector.broadcast(x)[new]


@computed
def _extracted(x: Node, wide: Type, position: Position, indices: tuple[Node, ...], T: Type) -> Any:
    given = iter(indices)
    places = [next(given) if at is None else at for at in position][wide.rank - x.type.rank :]
    places = [0 if dim == UNIT else at for at, dim in zip(places, extents(x.type))]
    if not x.type.is_vector or (T.is_vector and not places):
        return _stretched(x, x.type, T)
    part = vector.extract(
        x,
        *(at for at in places if isinstance(at, Node)),
        position=tuple(None if isinstance(at, Node) else at for at in places),
    )
    return _stretched(part, vector_or_scalar(extents(x.type)[len(places) :], T.element), T)


@computed
def _sliced(x: Node, start: tuple[int, ...], T: Type) -> Any:
    added = T.rank - x.type.rank
    sides = zip(extents(x.type), start[added:], extents(T)[added:])
    box = [(0, UNIT) if old == UNIT else (at, new) for old, at, new in sides]
    part = vector_with([dim for _, dim in box], T.element)
    if not box or part is x.type:
        return _stretched(x, x.type, T)
    return _stretched(
        vector.extract_strided_slice(x, start=tuple(a for a, _ in box))[part], part, T
    )


@computed
def _keeps_places(source: Type, perm: tuple[int, ...]) -> bool:
    """Whether only the axes along which a broadcast of `source` repeats are moved."""
    padded = (UNIT,) * (len(perm) - source.rank) + extents(source)
    return all(old == new or padded[old] == padded[new] == UNIT for new, old in enumerate(perm))


@computed
def _keeps_rows(source: Type, before: Type, after: Type) -> bool:
    """Whether a reshape leaves alone the inner axes along which `source` varies."""
    varying = [axis for axis, dim in enumerate(extents(source)) if dim != UNIT]
    inner = source.rank - varying[0] if varying else 0
    return extents(before)[::-1][:inner] == extents(after)[::-1][:inner]


@rule
def vector_broadcast_to_same_type(x: Var) -> Law:
    """Nothing is repeated."""
    return equal(vector.broadcast(x)[x.type], x)


@rule
def vector_broadcast_of_broadcast(x: Var) -> Law:
    """Copies of copies are copies."""
    return equal(vector.broadcast(vector.broadcast(x)), vector.broadcast(x), backwards="reusing")


@rule
def broadcast_as_shape_cast(x: Var, T: Var) -> Law:
    """Where both ops apply, they only add leading dimensions of size 1."""
    return equal(vector.broadcast(x)[T], vector.shape_cast(x)[T])


@rule
def broadcast_of_shape_cast(x: Var, S: Var) -> Law:
    """A broadcast pads its source with dimensions of size 1, so it may as well start with them."""
    return equal(
        vector.broadcast(vector.shape_cast(x)[S]),
        vector.broadcast(x),
        _keeps_rows(x.type, x.type, S),
        backwards="reusing",
    )


@rule
def shape_cast_of_broadcast(x: Var, S: Var, T: Var) -> Law:
    """The outer dimensions only count copies, however they are grouped."""
    return equal(
        vector.shape_cast(vector.broadcast(x)[S])[T],
        vector.broadcast(x)[T],
        _keeps_rows(x.type, S, T),
        backwards="reusing",
    )


@rule
def vector_transpose_of_broadcast(x: Var, p: Var) -> Law:
    """Axes along which nothing changes may trade places."""
    return equal(
        vector.transpose(vector.broadcast(x), perm=p),
        vector.broadcast(x),
        _keeps_places(x.type, p),
        backwards="reusing",
    )


@rule
def vector_slice_of_broadcast(x: Var, start: Var, T: Var) -> Law:
    """Cut first, and copy only what is wanted."""
    sliced = vector.extract_strided_slice(vector.broadcast(x), start=start)[T]
    return equal(sliced, _sliced(x, start, T))


@rule
def vector_extract_of_broadcast(x: Var, indices: Var, p: Var, S: Var, T: Var) -> Law:
    """Every copy is the same, so the position along a repeated axis does not matter."""
    extracted = vector.extract(vector.broadcast(x)[S], *indices, position=p)[T]
    return improve(extracted, _extracted(x, S, p, indices, T))


@rule
def select_on_broadcast(p: Var, a: Var, b: Var) -> Law:
    """Every lane makes the same choice."""
    chosen = arith.select(vector.broadcast(p), a, b)
    return equal(chosen, arith.select(p, a, b), ~p.type.is_vector, backwards="reusing")


def _before_broadcast(node: Node, narrow: dict[Node, Node]) -> Node:
    like = next(narrow[arg].type for arg in node.args if arg in narrow)

    def operand(arg: Node) -> Node:
        if arg in narrow or not arg.type.is_vector:
            return narrow.get(arg, arg)
        if arg.literal is None or not arg.literal.is_splat:
            raise Unfit("the lanes differ")
        literal = Literal.of(like.with_element(arg.type.element), arg.literal.data)
        return make(arith.constant, (), literal.type, value=literal)

    type_ = like.with_element(node.type.element)
    return make(node.op, map(operand, node.args), type_, **node.attrs)


@normal_form(vector.broadcast, Elementwise)
def broadcast_below_elementwise(program: Program) -> Iterator[tuple[Node, Any]]:
    """Lanes that are copies of each other give the same result, which is worked out once."""
    narrow: dict[Node, Node] = {}
    for node in program.where(lambda head: head.type.is_vector):
        if node.op is vector.broadcast:
            narrow[node] = node.args[0]
        elif node.op in Elementwise and any(arg in narrow for arg in node.args):
            with suppress(Unfit):
                narrow[node] = _before_broadcast(node, narrow)
                yield node, vector.broadcast(narrow[node])
