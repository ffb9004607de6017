"""Transposes: composed, and moved both ways through the ops that treat all axes alike."""

from __future__ import annotations

from eqopt.dialects.common.extents import Window
from eqopt.rules import Law, Type, Var, computed, define, each, equal, rule, tensor, tosa
from eqopt.rules.layout import axes
from eqopt.rules.layout.layouts import (
    Concat,
    Elementwise,
    Pad,
    Reduce,
    Rescale,
    Slice,
    Transpose,
    at_run_time,
    can_move,
    cheap_beside,
    each_transposed,
    in_order,
    inverse,
    moves_data,
    permuted,
    reshaped,
    shape_of,
    thin_axes,
    transposed,
    unpermuted,
)

Inner = Transpose.other("inner_transpose")


@computed
def is_identity(perm: axes.Perm) -> bool:
    return perm == tuple(range(len(perm)))


@computed
def has_one_unknown_at_most(type_: Type) -> bool:
    return type_.dynamic_dims <= 1


@computed
def window_in_order(window: Window, perm: axes.Perm) -> Window:
    return Window(*(axes.permute(numbers, perm) for numbers in window))


@rule
def transpose_identity(x: Var, p: Var) -> Law:
    """The identity permutation moves nothing."""
    return equal(Transpose(x, perm=p)[x.type], x, is_identity(p))


@rule
def transpose_of_transpose(x: Var, p: Var, q: Var) -> Law:
    """Permutations compose."""
    return equal(
        Transpose(Inner(x, perm=p)[permuted(x.type, p)], perm=q),
        transposed(x, in_order(p, q), Transpose),
    )


@rule
def transpose_of_unit_axes(x: Var, p: Var, T: Var) -> Law:
    """Moving only axes of extent 1 leaves the elements in their order."""
    return equal(
        Transpose(x, perm=p)[T],
        reshaped(x, shape_of(T), Transpose),
        permuted(x.type, p) == T,
        ~moves_data(x.type, p),
        has_one_unknown_at_most(T),
    )


@rule
def transpose_there_and_back(x: Var, p: Var, turned: Var) -> Law:
    """A transpose can be undone, so a value can be had from any of its layouts."""
    return equal(
        Transpose(x, perm=p)[permuted(x.type, p)].named(turned),
        Transpose(transposed(turned, inverse(p), Transpose), perm=p),
        at_run_time(x),
        moves_data(x.type, p),
    )


@rule
def transpose_through_elementwise(xs: Var, p: Var, T: Var) -> Law:
    """Lanes are computed one by one, wherever they lie. An axis that stretches still does."""
    return equal(
        Transpose(Elementwise(*xs)[unpermuted(T, p)], perm=p)[T],
        Elementwise(*each(Transpose(xs, perm=p)[permuted(xs.type, p)], xs))[T],
        at_run_time(*xs),
        moves_data(unpermuted(T, p), p),
        can_move(Transpose, T, *xs),
    )


@rule
def transpose_below_elementwise(before: Var, x: Var, after: Var, p: Var, T: Var) -> Law:
    """One operand's transpose moves to the result if the others are transposed back."""
    others = [each_transposed(run, inverse(p), Transpose) for run in (before, after)]
    return equal(
        Elementwise(*before, Transpose(x, perm=p)[permuted(x.type, p)], *after)[T],
        Transpose(Elementwise(*others[0], x, *others[1])[unpermuted(T, p)], perm=p),
        cheap_beside(x, *before, *after),
        moves_data(x.type, p),
        can_move(Transpose, T, *before, x, *after),
        backwards=False,
    )


@rule
def transpose_through_rescale(x: Var, scale: Var, shift: Var, p: Var, T: Var) -> Law:
    """A rescale works lane by lane, but for scales per channel, whose axis must stay last."""
    return equal(
        Transpose(Rescale(x, scale, shift)[unpermuted(T, p)], perm=p)[T],
        Rescale(Transpose(x, perm=p)[permuted(x.type, p)], scale, shift)[T],
        ~Rescale.attrs["per_channel"] | (p[-1] == T.rank - 1),
        at_run_time(x),
        moves_data(x.type, p),
        can_move(Transpose, T, x),
    )


@rule
def transpose_through_concat(xs: Var, a: Var, b: Var, p: Var, T: Var) -> Law:
    """The parts are joined along the same axis, in its new place."""
    return equal(
        Transpose(Concat(*xs, axis=a)[unpermuted(T, p)], perm=p)[T],
        Concat(*each(Transpose(xs, perm=p)[permuted(xs.type, p)], xs), axis=b)[T],
        define(a, p[b]),
        define(b, inverse(p)[a]),
        at_run_time(*xs),
        backwards_if=thin_axes(unpermuted(T, p), *xs) == 0,
    )


@rule
def transpose_below_concat(before: Var, x: Var, after: Var, a: Var, p: Var, T: Var) -> Law:
    """One part's transpose moves to the whole if the other parts are transposed back."""
    others = [each_transposed(run, inverse(p), Transpose) for run in (before, after)]
    return equal(
        Concat(*before, Transpose(x, perm=p)[permuted(x.type, p)], *after, axis=a)[T],
        Transpose(Concat(*others[0], x, *others[1], axis=p[a])[unpermuted(T, p)], perm=p),
        cheap_beside(x, *before, *after),
        moves_data(x.type, p),
        thin_axes(unpermuted(T, p), x) == 0,
        backwards=False,
    )


@rule
def transpose_through_reduce(x: Var, a: Var, b: Var, p: Var, T: Var) -> Law:
    """The same elements are reduced, in the same order, along the axis in its new place.

    The unit axis that is left could stand anywhere, so a transpose rises only to make it the last.
    """
    return equal(
        Reduce(Transpose(x, perm=p)[permuted(x.type, p)], axis=b)[T],
        Transpose(Reduce(x, axis=a)[unpermuted(T, p)], perm=p)[T],
        define(a, p[b]),
        define(b, inverse(p)[a]),
        at_run_time(x),
        moves_data(x.type, p),
        backwards_if=b == T.rank - 1,
    )


@rule
def transpose_through_slice(x: Var, s: Var, t: Var, p: Var, T: Var) -> Law:
    """Each axis takes its range along."""
    return equal(
        Slice(Transpose(x, perm=p)[permuted(x.type, p)], start=t)[T],
        Transpose(Slice(x, start=s)[unpermuted(T, p)], perm=p)[T],
        define(s, in_order(t, inverse(p))),
        define(t, in_order(s, p)),
        at_run_time(x),
        moves_data(x.type, p),
        backwards_if=thin_axes(x.type, unpermuted(T, p)) == 0,
    )


@rule
def transpose_through_extract_slice(x: Var, v: Var, w: Var, p: Var, T: Var) -> Law:
    """Each axis takes its offset, size and stride along."""
    return equal(
        tensor.extract_slice(Transpose(x, perm=p)[permuted(x.type, p)], window=w)[T],
        Transpose(tensor.extract_slice(x, window=v)[unpermuted(T, p)], perm=p)[T],
        define(v, window_in_order(w, inverse(p))),
        define(w, window_in_order(v, p)),
        at_run_time(x),
        moves_data(x.type, p),
        backwards_if=thin_axes(x.type, unpermuted(T, p)) == 0,
    )


@rule
def transpose_through_pad(
    x: Var, fill: Var, low: Var, high: Var, new_low: Var, new_high: Var, p: Var, T: Var
) -> Law:
    """Each axis takes its margins along."""
    turned = Transpose(x, perm=p)[permuted(x.type, p)]
    return equal(
        Transpose(Pad(x, fill, low=low, high=high)[unpermuted(T, p)], perm=p)[T],
        Pad(turned, fill, low=new_low, high=new_high)[T],
        define(low, in_order(new_low, inverse(p))),
        define(high, in_order(new_high, inverse(p))),
        define(new_low, in_order(low, p)),
        define(new_high, in_order(high, p)),
        at_run_time(x),
        moves_data(unpermuted(T, p), p),
        backwards_if=thin_axes(unpermuted(T, p), x) == 0,
    )


@rule
def transpose_through_tile(x: Var, m: Var, n: Var, p: Var, T: Var) -> Law:
    """Each axis takes its number of copies along."""
    return equal(
        Transpose(tosa.tile(x, multiples=m)[unpermuted(T, p)], perm=p)[T],
        tosa.tile(Transpose(x, perm=p)[permuted(x.type, p)], multiples=n)[T],
        define(m, in_order(n, inverse(p))),
        define(n, in_order(m, p)),
        at_run_time(x),
        moves_data(unpermuted(T, p), p),
        backwards_if=thin_axes(unpermuted(T, p), x) == 0,
    )


@rule
def transpose_through_reverse(x: Var, a: Var, b: Var, p: Var, T: Var) -> Law:
    """The same axis is reversed, in its new place."""
    return equal(
        Transpose(tosa.reverse(x, axis=a)[unpermuted(T, p)], perm=p)[T],
        tosa.reverse(Transpose(x, perm=p)[permuted(x.type, p)], axis=b)[T],
        define(a, p[b]),
        define(b, inverse(p)[a]),
        at_run_time(x),
        moves_data(x.type, p),
    )
