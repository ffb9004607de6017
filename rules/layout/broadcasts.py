"""Broadcasts: merged with one another, and with the reshapes and transposes next to them."""

from __future__ import annotations

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import Axes, role_of, spell
from eqopt.rules import DYNAMIC, Law, Node, OpClass, Unfit, Var, computed, equal, rule
from eqopt.rules.layout import axes
from eqopt.rules.layout.along import role
from eqopt.rules.layout.conversions import converted
from eqopt.rules.layout.layouts import Broadcast, Reshape, Transpose, dims
from eqopt.rules.layout.views import view_of

Inner = Broadcast.other("inner_broadcast")
Move = OpClass("move", lambda op: op in Reshape or op in Transpose)

Places = dict[int, int]
"""For each axis of an operand that is longer than 1, its place in the result."""


def _shape(x: Node) -> Axes:
    shape = dims(x.type) if x.type.is_shaped else ()
    if DYNAMIC in shape or 0 in shape:
        raise Unfit("an extent is not known, or there is no element")
    return shape


def _places(x: Node, head: Head) -> Places:
    """Of an op that keeps each such axis whole."""
    shape = _shape(x)
    if broadcast := role_of(head, roles.Broadcast):
        places = broadcast.axes
    elif transpose := role_of(head, roles.Transpose):
        places = axes.invert(transpose.perm)
    else:
        kept = axes.kept_axes(shape, role(head, roles.Reshape).shape)
        if len(kept) < sum(extent != 1 for extent in shape):
            raise Unfit("axes are split or merged")
        return {axis: place for place, axis in kept.items()}
    return {axis: place for axis, place in enumerate(places) if shape[axis] != 1}


def spread(x: Node, places: Places, shape: Axes, like: Head) -> Node:
    """One broadcast of `x`. Its unit axes go wherever there is room, and in order if they can."""
    rank, found = len(_shape(x)), list[int]()
    free = [place for place in range(len(shape)) if place not in places.values()]
    if rank > len(shape) or DYNAMIC in shape:
        raise Unfit("a broadcast drops no axis")
    for axis in range(rank):
        later = [place for place in free if not found or place > found[-1]]
        found.append(places[axis] if axis in places else (later or free)[0])
        free = [place for place in free if place != found[-1]]
    result = spell(roles.Broadcast(tuple(found), shape), like, x)
    if result is not x and x not in result.args:
        raise Unfit("the dialect needs a second op")
    return result


@computed
def repeats_nothing(x: Node, broadcast: Head) -> bool:
    return all(axis == place for axis, place in _places(x, broadcast).items())


@computed
def in_one_broadcast(inner: Node, outer: Head, broadcast: Head) -> Node:
    role(broadcast, roles.Broadcast)
    x = inner.args[0]
    places = {axis: _places(inner, outer)[at] for axis, at in _places(x, inner.head).items()}
    return spread(x, places, dims(outer.type), broadcast)


@computed
def moved_broadcast(inner: Node, move: Head) -> Node:
    """A reshape may split and merge the axes of copies as it likes."""
    if role_of(move, roles.Transpose):
        return in_one_broadcast(inner, move, inner.head)
    role(inner.head, roles.Broadcast)
    x, shape = inner.args[0], role(move, roles.Reshape).shape
    kept = {axis: place for place, axis in axes.kept_axes(_shape(inner), shape).items()}
    old = _places(x, inner.head)
    if not set(old.values()) <= kept.keys():
        raise Unfit("an axis of the operand is split or merged")
    return spread(x, {axis: kept[place] for axis, place in old.items()}, shape, inner.head)


@computed
def converted_plainly(broadcast: Node) -> Node | None:
    (x,), view = broadcast.args, view_of(broadcast.head)
    return converted(x, view, broadcast.head) if view and x.type.is_static else None


@rule
def broadcast_identity(x: Var) -> Law:
    """Nothing is repeated, and nothing moves."""
    return equal(Broadcast(x)[x.type], x, repeats_nothing(x, Broadcast))


@rule
def broadcast_as_view(x: Var, node: Var) -> Law:
    """One that makes no copies only reshapes or transposes."""
    return equal(Broadcast(x).named(node), converted_plainly(node))


@rule
def broadcast_of_broadcast(x: Var, inner: Var) -> Law:
    """Copies of copies are copies."""
    return equal(Broadcast(Inner(x).named(inner)), in_one_broadcast(inner, Broadcast, Broadcast))


@rule
def broadcast_of_move(x: Var, inner: Var) -> Law:
    """A broadcast puts each axis where it is wanted, wherever the axis was."""
    return equal(Broadcast(Move(x).named(inner)), in_one_broadcast(inner, Broadcast, Broadcast))


@rule
def move_of_broadcast(x: Var, inner: Var) -> Law:
    """A broadcast can put each axis in its last place at once."""
    return equal(Move(Broadcast(x).named(inner)), moved_broadcast(inner, Move))
