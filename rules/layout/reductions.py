"""Reductions and reversals: along axes of extent 1, of one another, and of copies."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from eqopt.egraph.language.laws import Rule, RuleInstance
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.operators import algebra_of
from eqopt.egraph.terms.roles import Axes, spell
from eqopt.rules import Law, Node, Var, computed, equal, improve, rule
from eqopt.rules.layout.along import mapped_axes, role
from eqopt.rules.layout.layouts import Broadcast, Concat, Reduce, Reverse, dims

_MOST_PARTS = 8

InnerReduce = Reduce.other("inner_reduce")
InnerReverse = Reverse.other("inner_reverse")


@computed
def sums_floats(reduce: Head) -> bool:
    return role(reduce, roles.Reduce).operator == "addf"


@computed
def ignores_order(reduce: Head) -> bool:
    return role(reduce, roles.Reduce).operator not in ("addf", "mulf")


@computed
def unreduced(x: Node, reduce: Head) -> Node | None:
    if any(dims(x.type)[axis] != 1 for axis in role(reduce, roles.Reduce).axes):
        return None
    return spell(roles.Reshape(dims(reduce.type)), reduce, x) if x.type is not reduce.type else x


@computed
def reduced_once(x: Node, inner: Head, outer: Head) -> Node | None:
    first, second = role(inner, roles.Reduce), role(outer, roles.Reduce)
    if first.operator != second.operator or first.keeps_axes or second.keeps_axes:
        return None
    kept = [axis for axis in range(x.type.rank) if axis not in first.axes]
    axes = sorted((*first.axes, *(kept[axis] for axis in second.axes)))
    return spell(replace(second, axes=tuple(axes)), outer, x)


@computed
def reduced_before_copying(x: Node, broadcast: Head, reduce: Head) -> Node | None:
    """The reduction of `x` itself, stretched along the axes that are left."""
    reducing, shape = role(reduce, roles.Reduce), dims(broadcast.type)
    places = role(broadcast, roles.Broadcast).axes
    if (
        not algebra_of(reducing.operator).idempotent
        or 0 in shape
        or places != tuple(sorted(places))
    ):
        return None
    own = tuple(axis for axis, place in enumerate(places) if place in reducing.axes)
    left = [a for a in range(len(shape)) if reducing.keeps_axes or a not in reducing.axes]
    reduced = spell(replace(reducing, axes=own), reduce, x) if own else x
    axes = tuple(left.index(place) for place in places if place in left)
    return spell(roles.Broadcast(axes, dims(reduce.type)), broadcast, reduced)


@computed
def reduced_apart(parts: Sequence[Node], concat: Head, reduce: Head) -> Node | None:
    reducing = role(reduce, roles.Reduce)
    if role(concat, roles.Concat).axis not in reducing.axes or not 1 < len(parts) <= _MOST_PARTS:
        return None
    if not all(part.type.is_static and part.type.size for part in parts):
        return None
    total, *others = (spell(reducing, reduce, part) for part in parts)
    for other in others:
        total = spell(roles.Elementwise(reducing.operator), reduce, total, other)
    return total


@computed
def is_idempotent(reduce: Head) -> bool:
    return algebra_of(role(reduce, roles.Reduce).operator).idempotent


def _turned(reverse: Head) -> set[int]:
    return {axis for axis in role(reverse, roles.Reverse).axes if dims(reverse.type)[axis] != 1}


def _reversed(x: Node, axes: set[int], like: Head) -> Node:
    return spell(roles.Reverse(tuple(sorted(axes))), like, x) if axes else x


@computed
def turns_nothing(reverse: Head) -> bool:
    return not _turned(reverse)


@computed
def reversed_once(x: Node, inner: Head, outer: Head) -> Node | None:
    result = _reversed(x, _turned(inner) ^ _turned(outer), outer)
    return result if result is x or result.args[0] is x else None


@computed
def reversed_but_along(x: Node, reverse: Head, axes: Axes) -> Node | None:
    turned = _turned(reverse)
    return _reversed(x, turned - set(axes), reverse) if turned & set(axes) else None


@computed
def reduced_axes(reduce: Head) -> Axes:
    return role(reduce, roles.Reduce).axes


@computed
def copied_axes(broadcast: Head) -> Axes:
    role(broadcast, roles.Broadcast)
    return tuple(axis for axis, in_step in enumerate(mapped_axes(broadcast)) if in_step == (None,))


@rule
def reduce_unit_axes(x: Var) -> Law:
    """There is one element to reduce. But a float sum starts from 0.0, which hides a -0.0."""
    return improve(Reduce(x), unreduced(x, Reduce), ~sums_floats(Reduce))


@rule(pack="fast-math")
def sum_unit_axes(x: Var) -> Law:
    """True but for the sign of a zero."""
    return improve(Reduce(x), unreduced(x, Reduce), sums_floats(Reduce))


@rule
def reduce_of_reduce(x: Var) -> Law:
    """The order matters only to the rounding of floats."""
    once = reduced_once(x, InnerReduce, Reduce)
    return equal(Reduce(InnerReduce(x)), once, ignores_order(Reduce))


@rule
def reduce_of_broadcast(x: Var) -> Law:
    """Copies of an element do not change a maximum, a minimum, an `and` or an `or`."""
    return improve(Reduce(Broadcast(x)), reduced_before_copying(x, Broadcast, Reduce))


@rule
def reduce_of_concat(parts: Var) -> Law:
    """The greatest of all is the greatest of the parts' greatest. The planner has the sums."""
    apart = reduced_apart(parts, Concat, Reduce)
    return improve(Reduce(Concat(*parts)), apart, is_idempotent(Reduce))


@rule
def reduce_of_reverse(x: Var) -> Law:
    """The order matters only to the rounding of floats."""
    unturned = reversed_but_along(x, Reverse, reduced_axes(Reduce))
    return equal(Reduce(Reverse(x)), Reduce(unturned), ignores_order(Reduce))


@rule
def reverse_unit_axes(x: Var) -> Law:
    """One element has one order."""
    return equal(Reverse(x)[x.type], x, turns_nothing(Reverse))


@rule
def reverse_of_reverse(x: Var) -> Law:
    """Along an axis that both turn, the order is restored."""
    return equal(Reverse(InnerReverse(x)), reversed_once(x, InnerReverse, Reverse))


@rule
def reverse_of_broadcast(x: Var, copies: Var) -> Law:
    """Copies read the same from both ends."""
    unturned = reversed_but_along(copies, Reverse, copied_axes(Broadcast))
    return equal(Reverse(Broadcast(x).named(copies)), unturned)


def _in_tosa(name: str, general: Rule) -> RuleInstance:
    return RuleInstance(name, "tosa_axes", [general], dialect="tosa")


tosa_reduce_unit_axis = _in_tosa("tosa_reduce_unit_axis", reduce_unit_axes)
tosa_sum_unit_axis = _in_tosa("tosa_sum_unit_axis", sum_unit_axes)
tosa_reduce_reversed = _in_tosa("tosa_reduce_reversed", reduce_of_reverse)
tosa_reverse_unit_axis = _in_tosa("tosa_reverse_unit_axis", reverse_unit_axes)
tosa_reverse_twice = _in_tosa("tosa_reverse_twice", reverse_of_reverse)
