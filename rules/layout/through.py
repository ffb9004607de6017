"""The names of the laws by which views pass other ops. `passages.py` states each once."""

from __future__ import annotations

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import Tile
from eqopt.rules import Node, OpClass, tensor
from eqopt.rules.layout import passages
from eqopt.rules.layout.layouts import (
    AnyView,
    Concat,
    Pad,
    Reduce,
    Rescale,
    Reshape,
    Reverse,
    Transpose,
    playing,
)
from eqopt.rules.layout.view_laws import passing

Lanewise = OpClass("elementwise", lambda op: op.lanes or roles.may_play(op, roles.Elementwise))
Copies = playing("tile", Tile)
Broadcast = OpClass(
    "broadcast", lambda op: roles.may_play(op, roles.Broadcast) and op not in Copies
)
Slice = playing("slice", roles.Slice)
ExtractSlice = OpClass("slice", tensor.extract_slice)
OtherSlice = OpClass("slice", lambda op: op in Slice and op not in ExtractSlice)


def _parts(op: Node) -> tuple[Node, ...]:
    return op.args[: op.op.lanes or None]


def _reads_only_views(op: Node) -> bool:
    return len(set(_parts(op))) == 1 or all(x.op in AnyView for x in _parts(op))


def _reads_several(op: Node) -> bool:
    return len(set(_parts(op))) > 1


@passing(Transpose, Lanewise, passages.elementwise, sinks=_reads_only_views)
def transpose_through_elementwise() -> None:
    """Lanes are computed one by one, wherever they lie. An axis that stretches still does."""


@passing(Reshape, Lanewise, passages.elementwise, sinks=_reads_only_views)
def reshape_through_elementwise() -> None:
    """Lanes are computed one by one. Axes that stretch are not mixed with those that do not."""


@passing(Transpose, Lanewise, passages.elementwise, rises=False, sinks=_reads_several)
def transpose_below_elementwise() -> None:
    """One operand's transpose moves to the result if the others are transposed back."""


@passing(Reshape, Lanewise, passages.elementwise, rises=False, sinks=_reads_several)
def reshape_below_elementwise() -> None:
    """One operand's reshape moves to the result if the others are reshaped back."""


@passing(Transpose, Rescale, passages.rescale)
def transpose_through_rescale() -> None:
    """A rescale works lane by lane, but for scales per channel, whose axis must stay last."""


@passing(Reshape, Rescale, passages.rescale)
def reshape_through_rescale() -> None:
    """A rescale works lane by lane, but for scales per channel, whose axis must stay last."""


@passing(Transpose, Reduce, passages.reduce)
def transpose_through_reduce() -> None:
    """The same elements are reduced, in the same order, along the axes in their new places."""


@passing(Reshape, Reduce, passages.reduce, rises=False)
def reshape_below_reduce() -> None:
    """The reshape leaves the reduced axes whole, so the same elements meet in the same order."""


@passing(Reshape, Reduce, passages.reduce, sinks=None)
def reshape_above_reduce() -> None:
    """The reshape keeps the place of the reduced axis, so that axis can be whole again."""


@passing(Transpose, Broadcast, passages.broadcast)
def transpose_through_broadcast() -> None:
    """The operand's axes take their new order before they are copied."""


@passing(Reshape, Broadcast, passages.broadcast)
def reshape_through_broadcast() -> None:
    """The operand's axes are not merged with those of the copies."""


@passing(Transpose, OtherSlice, passages.slice_)
def transpose_through_slice() -> None:
    """Each axis takes its range along."""


@passing(Transpose, ExtractSlice, passages.slice_)
def transpose_through_extract_slice() -> None:
    """Each axis takes its offset, size and stride along."""


@passing(Reshape, Slice, passages.slice_)
def reshape_through_slice() -> None:
    """Each axis that is cut starts an axis of the other shape, and the cuts fall between steps."""


@passing(Transpose, Concat, passages.concat, sinks=_reads_only_views)
def transpose_through_concat() -> None:
    """The parts are joined along the same axis, in its new place."""


@passing(Transpose, Concat, passages.concat, rises=False, sinks=_reads_several)
def transpose_below_concat() -> None:
    """One part's transpose moves to the whole if the other parts are transposed back."""


@passing(Reshape, Concat, passages.concat)
def reshape_through_concat() -> None:
    """The joined axis starts an axis of the other shape, and the seams fall between its steps."""


@passing(Transpose, Pad, passages.pad)
def transpose_through_pad() -> None:
    """Each axis takes its margins along."""


@passing(Reshape, Pad, passages.pad)
def reshape_through_pad() -> None:
    """Each padded axis starts an axis of the other shape, and the margins are whole steps."""


@passing(Transpose, Copies, passages.tile)
def transpose_through_tile() -> None:
    """Each axis takes its number of copies along."""


@passing(Reshape, Copies, passages.tile)
def reshape_through_tile() -> None:
    """Each repeated axis starts an axis of the other shape, and a copy is whole steps of it."""


@passing(Transpose, Reverse, passages.reverse)
def transpose_through_reverse() -> None:
    """The same axes are reversed, in their new places."""


@passing(Reshape, Reverse, passages.reverse)
def reshape_through_reverse() -> None:
    """The reshape does not merge a reversed axis with one that is not."""
