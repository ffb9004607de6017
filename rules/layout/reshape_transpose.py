"""Reshapes and transposes past each other, as in attention heads, windows and shuffles."""

from __future__ import annotations

from contextlib import suppress

from eqopt.egraph.terms.nodes import Head
from eqopt.rules import Law, Node, Type, Unfit, Var, computed, equal, rule
from eqopt.rules.layout import axes
from eqopt.rules.layout.axes import Perm
from eqopt.rules.layout.layouts import Reshape, Transpose, dims, permuted, reshaped, transposed

Inner = Transpose.other("inner_transpose")

_HIGHEST_RANK = 6  # of TOSA's 8K level


def _forbid_new_inner_units(shape: axes.Shape, *known: Type) -> None:
    """Each place for a unit axis would be one more layout, and none saves a transpose."""
    if axes.inner_units(shape) > max(axes.inner_units(dims(type_)) for type_ in known):
        raise Unfit("a unit axis strays between the others")


@computed
def reshaped_first(x: Node, perm: Perm, result: Type, reshape: Head, transpose: Head) -> Node:
    shape, perm = axes.reshape_first(dims(x.type), perm, dims(result))
    _forbid_new_inner_units(shape, x.type, result)
    return transposed(reshaped(x, shape, reshape), perm, transpose)


@computed
def transposed_first(x: Node, middle: Type, perm: Perm, reshape: Head, transpose: Head) -> Node:
    first, shape = axes.transpose_first(dims(x.type), dims(middle), perm)
    _forbid_new_inner_units(shape, x.type, middle)
    return reshaped(transposed(x, first, transpose), axes.permute(middle.dims, perm), reshape)


@computed
def transposed_once(
    x: Node, first: Perm, middle: Type, second: Perm, reshape: Head, transpose: Head
) -> Node | None:
    """One transpose, of the axes that are left when every boundary of both shapes is cut."""
    source, result = dims(x.type), axes.permute(dims(middle), second)
    turned = axes.permute(source, first)
    with suppress(Unfit):
        axes.reshape_first(source, first, middle.dims)
        return None  # the simpler laws do it, with no new shape
    with suppress(Unfit):
        axes.transpose_first(turned, middle.dims, second)
        return None
    fine = axes.refine(turned, middle.dims)
    if len(fine) > _HIGHEST_RANK:
        return None
    shape, first = axes.reshape_first(source, first, fine)
    second, _ = axes.transpose_first(fine, middle.dims, second)
    moved = transposed(reshaped(x, shape, reshape), axes.permute(first, second), transpose)
    return reshaped(moved, result, reshape)


@rule
def reshape_of_transpose(x: Var, p: Var, T: Var) -> Law:
    """The reshape can come first if it only splits axes or merges those that were neighbours."""
    return equal(
        Reshape(Transpose(x, perm=p)[permuted(x.type, p)])[T],
        reshaped_first(x, p, T, Reshape, Transpose),
    )


@rule
def transpose_of_reshape(x: Var, p: Var, M: Var) -> Law:
    """The transpose can come first if it keeps the parts of each split axis together."""
    return equal(
        Transpose(Reshape(x)[M], perm=p)[permuted(M, p)],
        transposed_first(x, M, p, Reshape, Transpose),
    )


@rule
def transposes_around_reshape(x: Var, p: Var, q: Var, M: Var) -> Law:
    """With each axis split wherever either shape splits it, the two permutations compose."""
    return equal(
        Transpose(Reshape(Inner(x, perm=p)[permuted(x.type, p)])[M], perm=q)[permuted(M, q)],
        transposed_once(x, p, M, q, Reshape, Transpose),
    )
