"""Reshapes: merged, and moved both ways through ops whose axes they leave recognisable."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction

from eqopt.egraph.terms.nodes import Head
from eqopt.rules import (
    DYNAMIC,
    Law,
    Node,
    Type,
    Unfit,
    Var,
    computed,
    define,
    each,
    equal,
    improve,
    rule,
    tosa,
)
from eqopt.rules.layout import axes
from eqopt.rules.layout.axes import Shape
from eqopt.rules.layout.layouts import (
    Concat,
    Elementwise,
    Pad,
    Reduce,
    Rescale,
    Reshape,
    Slice,
    at_run_time,
    can_move,
    cheap_beside,
    dims,
    reshaped,
    shape_of,
    thin_axes,
)

Inner = Reshape.other("inner_reshape")


@computed
def always_fits(source: Type, target: Type) -> bool:
    return axes.always_fits(dims(source), dims(target))


@computed
def with_shape_of(type_: Type, other: Type) -> Type:
    return type_.with_shape(dims(other))


@computed
def stretched(operands: Sequence[Node], result: Type) -> Type:
    """The result's elements, in the shape to which the operands stretch."""
    shapes = [dims(x.type) for x in operands]
    if len({len(shape) for shape in shapes}) != 1:
        raise Unfit("the ranks differ")
    return result.with_shape(next((e for e in column if e != 1), 1) for column in zip(*shapes))


def _lane_shapes(op: Head, shapes: Sequence[Shape], source: Shape, target: Shape) -> list[Shape]:
    if list(shapes) == [source]:
        return [target]
    # Where two operands have a `?`, either may be 1 at run time and stretch.
    may_stretch = "broadcasts" in op.op.traits and sum(DYNAMIC in shape for shape in shapes) > 1
    carried = [axes.carry(shape, source, target) for shape in shapes]
    if may_stretch and not axes.keeps_dynamic_axis(source, target):
        raise Unfit("an axis that may stretch is split or merged")
    return carried


@computed
def lane_types(op: Head, operands: Sequence[Node], source: Type, target: Type) -> list[Type]:
    """The types that an elementwise op's operands take when its result is reshaped."""
    shapes = _lane_shapes(op, [dims(x.type) for x in operands], dims(source), dims(target))
    return [x.type.with_shape(shape) for x, shape in zip(operands, shapes)]


@computed
def lanes_beside(
    op: Head, before: Sequence[Node], x: Node, after: Sequence[Node], source: Type, like: Head
) -> list[Node]:
    """The operands of an op that worked on the shape `source`, for that of `x` instead."""
    others = [y for y in (*before, *after) if y.type.is_shaped]
    shapes = [dims(source), *(dims(y.type) for y in others)]
    wanted = _lane_shapes(op, shapes, dims(source), dims(x.type))[1:]
    moved = {y: reshaped(y, shape, like) for y, shape in zip(others, wanted)}
    return [*(moved.get(y, y) for y in before), x, *(moved.get(y, y) for y in after)]


def _changes(other: Type, source: Type, target: Type) -> dict[int, tuple[int, Fraction]]:
    """Where a reshape to `target` takes each axis on which `other` differs from `source`."""
    if other.rank != source.rank:
        raise Unfit("the ranks differ")
    changed = [axis for axis, (a, b) in enumerate(zip(dims(other), dims(source))) if a != b]
    places = {axis: axes.follow(axis, dims(source), dims(target)) for axis in changed}
    leads = [lead for lead, _ in places.values()]
    if leads != sorted(set(leads)) or 0 in dims(other):
        raise Unfit("two axes run into each other")
    return places


@computed
def counterpart(other: Type, source: Type, target: Type) -> Type:
    """What `other`, a part or an extension of `source`, becomes when that becomes `target`."""
    shape = list(dims(target))
    for axis, (lead, ratio) in _changes(other, source, target).items():
        shape[lead] = axes.scaled(other.dims[axis], ratio)
    return other.with_shape(shape)


@computed
def rescaled(offsets: Shape, other: Type, source: Type, target: Type) -> Shape:
    """The offsets between `other` and `source`, along the axes of `target`."""
    places, result = _changes(other, source, target), [0] * target.rank
    for axis, offset in enumerate(offsets):
        if axis in places:
            result[places[axis][0]] = axes.scaled(offset, places[axis][1])
        elif offset:
            raise Unfit("an offset along an axis of unknown extent")
    return tuple(result)


@computed
def copies(part: Type, whole: Type) -> Shape:
    if 0 in dims(part):
        raise Unfit("any number of copies is empty")
    return tuple(w // p for p, w in zip(dims(part), dims(whole)))


@computed
def lead(axis: int, source: Type, target: Type) -> int:
    return axes.follow(axis, dims(source), dims(target))[0]


@computed
def same_axis(axis: int, source: Type, target: Type) -> int | None:
    """The place of an axis that the reshape neither splits nor merges."""
    place, ratio = axes.follow(axis, dims(source), dims(target))
    return place if ratio == 1 else None


@computed
def is_new_grouping(first: Type, second: Type) -> bool:
    """Moving the unit axis that a reduction left must not pass for a layout of its operand."""
    one, other = ([extent for extent in dims(type_) if extent != 1] for type_ in (first, second))
    if dims(second)[1:].count(1) > dims(first)[1:].count(1):
        return False
    return one != other and (dims(first)[-1] == 1) == (dims(second)[-1] == 1)


@computed
def joined(parts: Sequence[Node], axis: int) -> Type | None:
    shapes = [dims(part.type) for part in parts]
    rests = {(shape[:axis], shape[axis + 1 :]) for shape in shapes}
    if len(rests) != 1 or any(len(shape) <= axis or shape[axis] < 1 for shape in shapes):
        return None
    before, after = rests.pop()
    return parts[0].type.with_shape((*before, sum(shape[axis] for shape in shapes), *after))


@computed
def part_types(parts: Sequence[Node], source: Type, target: Type) -> list[Type]:
    return [counterpart(part.type, source, target) for part in parts]


@rule
def reshape_identity(x: Var) -> Law:
    """The shape is the one that the value has: one `?` can only take the extent it had."""
    return equal(Reshape(x)[x.type], x, always_fits(x.type, x.type))


@rule
def reshape_of_reshape(x: Var, M: Var, T: Var) -> Law:
    """Neither changes the order of elements, and the shape between them asserts nothing new."""
    return equal(
        Reshape(Inner(x)[M])[T],
        reshaped(x, shape_of(T), Reshape, Inner),
        always_fits(x.type, M) | always_fits(T, M),
        always_fits(T, T),
    )


@rule
def reshape_of_asserting_reshape(x: Var, M: Var, T: Var) -> Law:
    """Neither changes the order of elements. That their number fits `M` is no longer checked."""
    return improve(
        Reshape(Inner(x)[M])[T],
        reshaped(x, shape_of(T), Reshape, Inner),
        ~(always_fits(x.type, M) | always_fits(T, M)),
        always_fits(T, T),
    )


@rule
def reshape_there_and_back(x: Var, T: Var, moved: Var) -> Law:
    """A reshape can be undone, so a value can be had from any of its layouts."""
    return equal(
        Reshape(x)[T].named(moved),
        Reshape(reshaped(moved, shape_of(x.type), Reshape)),
        at_run_time(x),
        always_fits(x.type, T),
        always_fits(x.type, x.type),
    )


@rule
def reshape_through_elementwise(xs: Var, Ts: Var, M: Var, T: Var) -> Law:
    """Lanes are computed one by one. Axes that stretch are not mixed with those that do not."""
    return equal(
        Reshape(Elementwise(*xs)[M])[T],
        Elementwise(*each(Reshape(xs)[Ts], xs, Ts))[T],
        at_run_time(*xs),
        define(M, stretched(xs, T)),
        define(Ts, lane_types(Elementwise, xs, M, T)),
        M != T,
        can_move(Reshape, T, *xs),
    )


@rule
def reshape_below_elementwise(before: Var, x: Var, after: Var, M: Var, T: Var) -> Law:
    """One operand's reshape moves to the result if the others are reshaped back."""
    operands = lanes_beside(Elementwise, before, x, after, M, Reshape)
    return equal(
        Elementwise(*before, Reshape(x)[M], *after)[T],
        Reshape(Elementwise(*operands)[with_shape_of(T, x.type)]),
        cheap_beside(x, *before, *after),
        shape_of(M) == shape_of(T),
        x.type != M,
        can_move(Reshape, T, *before, x, *after),
    )


@rule
def reshape_through_rescale(x: Var, scale: Var, shift: Var, T: Var) -> Law:
    """A rescale works lane by lane, but for scales per channel, whose axis must stay last."""
    return equal(
        Reshape(Rescale(x, scale, shift)[with_shape_of(T, x.type)])[T],
        Rescale(Reshape(x)[with_shape_of(x.type, T)], scale, shift)[T],
        ~Rescale.attrs["per_channel"] | (T.dims[-1:] == x.type.dims[-1:]),
        at_run_time(x),
        can_move(Reshape, T, x),
    )


@rule
def reshape_below_reduce(x: Var, a: Var, W: Var, T: Var) -> Law:
    """The reshape leaves the reduced axis whole, so the same elements meet in the same order."""
    return equal(
        Reduce(Reshape(x)[W], axis=a)[T],
        Reshape(Reduce(x, axis=same_axis(a, W, x.type))[counterpart(T, W, x.type)]),
        at_run_time(x),
        backwards=False,
    )


@rule
def reshape_above_reduce(x: Var, a: Var, M: Var, T: Var) -> Law:
    """The reshape keeps the unit axis that the reduction left, so that axis can be whole again."""
    W = counterpart(x.type, M, T)
    return equal(
        Reshape(Reduce(x, axis=a)[M])[T],
        Reduce(Reshape(x)[W], axis=same_axis(a, M, T)),
        at_run_time(x),
        is_new_grouping(x.type, W),
        backwards=False,
    )


@rule
def reshape_through_slice(x: Var, s: Var, t: Var, M: Var, W: Var, T: Var) -> Law:
    """Each axis that is cut starts an axis of the other shape, and the cuts fall between steps."""
    return equal(
        Slice(Reshape(x)[W], start=t)[T],
        Reshape(Slice(x, start=s)[M])[T],
        at_run_time(x),
        define(W, counterpart(x.type, M, T)),
        define(t, rescaled(s, x.type, M, T)),
        define(M, counterpart(T, W, x.type)),
        define(s, rescaled(t, T, W, x.type)),
        thin_axes(x.type, M) == thin_axes(W, T),
        backwards_if=thin_axes(W, T) == 0,
    )


@rule
def reshape_through_concat(xs: Var, Ts: Var, a: Var, b: Var, M: Var, T: Var) -> Law:
    """The joined axis starts an axis of the other shape, and the seams fall between its steps."""
    return equal(
        Reshape(Concat(*xs, axis=a)[M])[T],
        Concat(*each(Reshape(xs)[Ts], xs, Ts), axis=b)[T],
        at_run_time(*xs),
        define(M, joined(xs, a)),
        define(b, lead(a, M, T)),
        define(Ts, part_types(xs, M, T)),
        define(a, lead(b, Ts[0], xs[0].type)),
        thin_axes(M, *xs) == thin_axes(T, *Ts),
        backwards_if=thin_axes(T, *Ts) == 0,
    )


@rule
def reshape_through_pad(
    x: Var, fill: Var, low: Var, high: Var, new_low: Var, new_high: Var, M: Var, W: Var, T: Var
) -> Law:
    """Each padded axis starts an axis of the other shape, and the margins are whole steps."""
    return equal(
        Reshape(Pad(x, fill, low=low, high=high)[M])[T],
        Pad(Reshape(x)[W], fill, low=new_low, high=new_high)[T],
        at_run_time(x),
        define(W, counterpart(x.type, M, T)),
        define(new_low, rescaled(low, x.type, M, T)),
        define(new_high, rescaled(high, x.type, M, T)),
        define(M, counterpart(T, W, x.type)),
        define(low, rescaled(new_low, T, W, x.type)),
        define(high, rescaled(new_high, T, W, x.type)),
        thin_axes(M, x) == thin_axes(T, W),
        backwards_if=thin_axes(T, W) == 0,
    )


@rule
def reshape_through_tile(x: Var, m: Var, n: Var, M: Var, W: Var, T: Var) -> Law:
    """Each repeated axis starts an axis of the other shape, and a copy is whole steps of it."""
    return equal(
        Reshape(tosa.tile(x, multiples=m)[M])[T],
        tosa.tile(Reshape(x)[W], multiples=n)[T],
        at_run_time(x),
        define(W, counterpart(x.type, M, T)),
        define(M, counterpart(T, W, x.type)),
        define(m, copies(x.type, M)),
        define(n, copies(W, T)),
        thin_axes(M, x) == thin_axes(T, W),
        backwards_if=thin_axes(T, W) == 0,
    )


@rule
def reshape_through_reverse(x: Var, a: Var, b: Var, T: Var) -> Law:
    """The reshape leaves the reversed axis whole."""
    return equal(
        Reshape(tosa.reverse(x, axis=a)[x.type])[T],
        tosa.reverse(Reshape(x)[T], axis=b)[T],
        at_run_time(x),
        define(a, same_axis(b, T, x.type)),
        define(b, same_axis(a, x.type, T)),
    )
