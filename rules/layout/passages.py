"""How a view passes an op: from a layout of one of its tensors to the layouts of the others.

Each role ties the axes of its operands and its result together. A view may order tied axes
freely, but may split and merge them only where the op treats them alike.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum, auto
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import Tile
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder
from eqopt.egraph.terms.roles import Axes, spell
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, Unfit
from eqopt.egraph.terms.uses import stretches
from eqopt.rules.layout.along import role
from eqopt.rules.layout.views import UNKNOWN, View, numbered, split, strides_of, typed

RESULT = -1
"""The result's place among an op's tensors, after the operands."""


class Kind(Enum):
    FREE = auto()
    """It may be split, and merged with free axes that the same tensors have."""
    TURNED = auto()
    """The same, among reversed axes."""
    CUT = auto()
    """The tensors differ along it. It must start an axis, of which `marks` are whole steps."""
    WHOLE = auto()
    """It stays one axis."""


class Tie(NamedTuple):
    """An axis of each tensor, or None, that run together."""

    axes: tuple[int | None, ...]
    kind: Kind = Kind.FREE
    marks: Axes = ()


class Landing(NamedTuple):
    """What a view makes of an op's ties."""

    views: tuple[View, ...]
    """Of each tensor."""
    ties: tuple[int | None, ...]
    """For each new axis, the tie that it starts with. None for a unit axis that the view adds."""
    ratios: tuple[Fraction, ...]
    """For each new axis, its steps per step of a tie that is cut."""

    @property
    def shape(self) -> Axes:
        return typed(self.views[RESULT].shape)

    def moved(self, numbers: Sequence[int], otherwise: int = 0) -> Axes:
        """Numbers that the op has for each tie, for each new axis."""
        return tuple(otherwise if tie is None else numbers[tie] for tie in self.ties)

    def scaled(self, offsets: Sequence[int]) -> Axes:
        return tuple(int(n * ratio) for n, ratio in zip(self.moved(offsets), self.ratios))


@dataclass(frozen=True)
class Passage:
    head: Head
    operands: tuple[int, ...]
    """Those that a view applies to. The others stay as they are."""
    ties: Sequence[Tie]
    build: Callable[..., Node]
    """`(landing, *operands)`: the op in the new layout."""
    drops: int | None = None
    """The tensor that has no axis, and not one of extent 1, for a tie that it lacks."""

    def land(self, tensor: int, view: View) -> Landing:
        """`Unfit` if the op cannot work on its `tensor` in this layout."""
        types = [*(self.head.inputs[index] for index in self.operands), self.head.type]
        shapes = [list(numbered(dims(type_))) for type_ in types]
        for tie in self.ties:
            for shape, axis in zip(shapes, tie.axes):
                own = tie.axes[tensor]
                if axis is not None and own is not None and shape[axis] == UNKNOWN:
                    shape[axis] *= max(1, view.source[own] // UNKNOWN)
        return _Lander(self, shapes, tensor).land(view)


class Moved(NamedTuple):
    """An op in another layout, on leaves."""

    views: tuple[View, ...]
    stand_ins: tuple[Node, ...]
    term: Node

    def on(self, operands: Sequence[Node], make: Callable[..., Node] = Node) -> Node:
        copies = dict(zip(self.stand_ins, operands, strict=True))
        for node in postorder([self.term], self.stand_ins):
            copies[node] = make(node.head, tuple([copies[arg] for arg in node.args]))
        return copies[self.term]


@lru_cache(maxsize=16384)
def moved(passage: Callable[[Head], Passage], head: Head, tensor: int, view: View) -> Moved | None:
    with suppress(Unfit):
        way = passage_of(passage, head)
        landing, types = way.land(tensor, view), list(head.inputs)
        for index, own in zip(way.operands, landing.views):
            types[index] = types[index].with_shape(typed(own.shape))
        stand_ins = tuple(map(leaf, types, head.statics))
        term = way.build(landing, *stand_ins)
        if term.type is head.type.with_shape(landing.shape):
            return Moved(landing.views, stand_ins, term)
    return None


@lru_cache(maxsize=4096)
def passage_of(passage: Callable[[Head], Passage], head: Head) -> Passage:
    return passage(head)


class _Block(NamedTuple):
    """Ties that are neighbours in every tensor, as one. It has a size and a stride in each."""

    tie: int
    kind: Kind
    sizes: Axes
    strides: Axes
    marks: Axes


class _Piece(NamedTuple):
    """A run of positions within a block."""

    block: _Block
    length: int
    stride: int


class _Lander:
    def __init__(self, passage: Passage, shapes: list[list[int]], tensor: int) -> None:
        self.passage, self.shapes, self.tensor = passage, shapes, tensor
        self.blocks: list[_Block] = []
        self.hidden: list[_Block] = []  # those along which the viewed tensor has one position
        strides = [strides_of(shape) for shape in shapes]
        for number, tie in sorted(enumerate(passage.ties), key=lambda it: it[1].axes[tensor] or 0):
            sizes = tuple(1 if a is None else shape[a] for shape, a in zip(shapes, tie.axes))
            steps = tuple(0 if a is None else own[a] for own, a in zip(strides, tie.axes))
            if set(sizes) != {1} or tie.kind in (Kind.CUT, Kind.WHOLE):
                self._add(_Block(number, tie.kind, sizes, steps, tie.marks))

    def _add(self, new: _Block) -> None:
        if new.sizes[self.tensor] == 1:
            self.hidden.append(new)
        elif self.blocks and _joins(old := self.blocks[-1], new) and _adjoins(old, new):
            size = new.sizes[self.tensor]
            sizes = tuple(a * b for a, b in zip(old.sizes, new.sizes))
            marks = tuple(mark * size for mark in old.marks)
            self.blocks[-1] = _Block(old.tie, old.kind, sizes, new.strides, marks)
        else:
            self.blocks.append(new)

    def land(self, view: View) -> Landing:
        axes = self._new_axes(view)
        for block in self.hidden:
            self._place(block, axes, view)
        ratios = tuple(map(self._ratio, axes))
        views = tuple(self._view(tensor, axes) for tensor in range(len(self.shapes)))
        return Landing(views, tuple(it[0].block.tie if it else None for it in axes), ratios)

    def _new_axes(self, view: View) -> list[list[_Piece]]:
        """The pieces that each axis of the view's result is made of."""
        pieces, at = [], self.tensor
        for count, stride in split(view.runs, [block.strides[at] for block in self.blocks]):
            block = next(block for block in self.blocks if block.strides[at] <= stride)
            pieces.append(_Piece(block, count, stride // block.strides[at]))
        pieces.reverse()
        axes: list[list[_Piece]] = []
        for extent in view.shape:
            axes.append([])
            while extent > 1:
                block, count, stride = pieces.pop()
                if max(count, extent) % min(count, extent):
                    raise Unfit("two shapes cut across each other")
                if count > extent:
                    pieces.append(_Piece(block, count // extent, stride))
                    count, stride = extent, stride * count // extent
                axes[-1].append(_Piece(block, count, stride))
                extent //= count
        return axes

    def _place(self, block: _Block, axes: list[list[_Piece]], view: View) -> None:
        """A result does not tell where a reduced axis goes. A reshape leaves it in its place."""
        reduces = self.tensor == RESULT and block.kind is Kind.WHOLE and len(self.shapes) == 2
        if not reduces or view.reorders or len(self.hidden) > 1 or block.marks:
            raise Unfit("the layout of a part does not tell that of the whole")
        later = [it for it in self.blocks if it.strides[0] < block.strides[0] * block.sizes[0]]
        after = math.prod(it.sizes[RESULT] for it in later)
        places = [at for at in range(len(axes) + 1) if math.prod(view.shape[at:]) == after]
        if len(places) <= (self.passage.drops is None):
            raise Unfit("no axis is left for it")
        piece = _Piece(block, 1, 1)
        if self.passage.drops is None:
            axes[places[-2]] = [piece]
        else:
            axes.insert(places[-1], [piece])

    def _is_outermost(self, piece: _Piece) -> bool:
        return piece.length * piece.stride == piece.block.sizes[self.tensor]

    def _kind(self, piece: _Piece) -> Kind:
        is_inside = piece.block.kind is Kind.CUT and not self._is_outermost(piece)
        return Kind.FREE if is_inside else piece.block.kind

    def _ratio(self, pieces: list[_Piece]) -> Fraction:
        """That of `Landing`, for a new axis that the op can work on."""
        if not pieces:
            return Fraction(0)
        (block, count, stride), kind = pieces[0], self._kind(pieces[0])
        first = block._replace(kind=kind)
        if not all(_joins(first, it.block._replace(kind=self._kind(it))) for it in pieces[1:]):
            raise Unfit("axes that the op treats differently are merged")
        if kind is Kind.WHOLE and count != block.sizes[self.tensor]:
            raise Unfit("an axis that must stay whole is split")
        if kind is not Kind.CUT:
            return Fraction(kind is Kind.WHOLE)
        if any(number % stride for number in (*block.sizes, *block.marks)):
            raise Unfit("a cut falls inside an axis")
        old = self.shapes[self.tensor][self.passage.ties[block.tie].axes[self.tensor] or 0]
        ratio = Fraction(math.prod(piece.length for piece in pieces), old)
        if ratio.numerator % UNKNOWN == 0 or ratio.denominator % UNKNOWN == 0:
            raise Unfit("the steps of a cut would have an unknown size")
        return ratio

    def _view(self, tensor: int, axes: list[list[_Piece]]) -> View:
        runs, shape = list[tuple[int, int]](), []
        for pieces in axes:
            own = [self._run(piece, tensor) for piece in pieces]
            runs += own
            is_lacking = bool(pieces) and self._lacks(tensor, pieces[0].block)
            if not is_lacking:
                shape.append(math.prod(count for count, _ in own))
        return View.of(self.shapes[tensor], runs, shape)

    def _lacks(self, tensor: int, block: _Block) -> bool:
        drops = self.passage.drops
        if drops is None or tensor != drops % len(self.shapes):
            return False
        return self.passage.ties[block.tie].axes[tensor] is None

    def _run(self, piece: _Piece, tensor: int) -> tuple[int, int]:
        size = piece.block.sizes[tensor]
        count = size // piece.stride if self._is_outermost(piece) else piece.length
        return (count if size > 1 else 1), piece.stride * piece.block.strides[tensor]


def _joins(outer: _Block, inner: _Block) -> bool:
    """Whether the op treats the two alike, or the inner as a part of each step of a cut."""
    if outer.kind is Kind.CUT:
        return inner.kind is Kind.FREE
    is_alike = outer.kind is inner.kind is not Kind.WHOLE
    return is_alike and all((a == 1) == (b == 1) for a, b in zip(outer.sizes, inner.sizes))


def _adjoins(outer: _Block, inner: _Block) -> bool:
    spans = zip(outer.strides, inner.sizes, inner.strides)
    return all(size == 1 or far == size * near for far, size, near in spans)


def _alike(head: Head, count: int, kinds: Mapping[int, tuple[Kind, Axes]]) -> list[Tie]:
    """For an op whose first `count` operands have the axes of its result."""
    shapes = [dims(type_) for type_ in (*head.inputs[:count], head.type)]
    if len(set(map(len, shapes))) != 1:
        raise Unfit("the ranks differ")
    ties = []
    for axis, extents in enumerate(zip(*shapes)):
        kind, marks = kinds.get(axis, (Kind.FREE, ()))
        if DYNAMIC in extents and (kind is Kind.CUT or len(set(extents)) > 1):
            kind, marks = Kind.WHOLE, (0,)
        ties.append(Tie((axis,) * len(shapes), kind, marks))
    return ties


def elementwise(head: Head) -> Passage:
    """Lanes are computed one by one. Axes that stretch are not mixed with those that do not."""
    count = head.op.lanes or len(head.inputs)
    lanes = tuple(index for index in range(count) if head.inputs[index].is_shaped)
    shapes = [dims(type_) for type_ in (*(head.inputs[index] for index in lanes), head.type)]
    if len(set(map(len, shapes))) != 1 or not lanes:
        raise Unfit("the ranks differ")
    ties = []
    for axis, extents in enumerate(zip(*shapes)):
        # Where two operands have a `?`, either may be 1 at run time and stretch.
        may_stretch = stretches(head.op) and extents[:-1].count(DYNAMIC) > 1
        is_free = set(extents) <= {1, extents[-1]} and extents[-1] in extents[:-1]
        kind = Kind.FREE if is_free and not may_stretch else Kind.WHOLE
        ties.append(Tie((axis,) * len(shapes), kind, (0,) * (kind is Kind.WHOLE)))

    def build(landing: Landing, *operands: Node) -> Node:
        if head.op.lanes:
            return make(head.op, operands, head.type.with_shape(landing.shape), **head.attrs)
        return spell(role(head, roles.Elementwise), head, *operands)

    return Passage(head, lanes, ties, build)


def rescale(head: Head) -> Passage:
    """A rescale works lane by lane, but for scales per channel, whose axis must stay last."""
    last = head.type.rank - 1

    def build(landing: Landing, *operands: Node) -> Node:
        if head["per_channel"] and landing.ties[-1:] != (last,):
            raise Unfit("the channels are no longer last")
        return make(head.op, operands, head.type.with_shape(landing.shape), **head.attrs)

    kinds = {last: (Kind.WHOLE, (0,))} if head["per_channel"] else {}
    return Passage(head, (0,), _alike(head, 1, kinds), build)


def reduce(head: Head) -> Passage:
    """The reduced axes stay whole and in their order, so the same elements meet in that order."""
    reducing, source = role(head, roles.Reduce), dims(head.inputs[0])
    kept = [a for a in range(len(source)) if reducing.keeps_axes or a not in reducing.axes]
    if dims(head.type) != tuple(1 if a in reducing.axes else source[a] for a in kept):
        raise Unfit("it asserts or forgets an extent")
    ties = [
        Tie(
            (a, kept.index(a) if a in kept else None),
            Kind.WHOLE if a in reducing.axes else Kind.FREE,
        )
        for a in range(len(source))
    ]

    def build(landing: Landing, x: Node, *_: Node) -> Node:
        places = tuple(landing.ties.index(axis) for axis in sorted(reducing.axes))
        if places != tuple(sorted(places)) and reducing.operator in ("addf", "mulf"):
            raise Unfit("the order of a sum would change")
        return spell(replace(reducing, axes=places), head, x)

    return Passage(head, (0,), ties, build, None if reducing.keeps_axes else RESULT)


def broadcast(head: Head) -> Passage:
    """The operand's axes go with the result's, and those of the copies may be any."""
    spreading, source = role(head, roles.Broadcast), dims(head.inputs[0])
    if DYNAMIC in (*source, *spreading.shape):
        raise Unfit("an axis may stretch at run time")
    own = {place: axis for axis, place in enumerate(spreading.axes) if source[axis] != 1}
    ties = [Tie((own.get(place), place)) for place in range(len(spreading.shape))]

    def build(landing: Landing, x: Node, *_: Node) -> Node:
        places = [at for at, tie in enumerate(landing.ties) if tie is None or tie in own]
        return spell(roles.Broadcast(tuple(places), landing.shape), head, x)

    return Passage(head, (0,), ties, build, 0)


def slice_(head: Head) -> Passage:
    """Each axis takes its range along. One that is cut starts an axis of the other shape."""
    taken = role(head, roles.Slice)
    spans = enumerate(zip(taken.start, taken.strides, taken.shape, dims(head.inputs[0])))
    kinds = {
        axis: (Kind.CUT if step == 1 else Kind.WHOLE, (start,))
        for axis, (start, step, size, extent) in spans
        if size != extent or start or step != 1
    }

    def build(landing: Landing, x: Node) -> Node:
        steps = landing.moved(
            [step if a in kinds else 1 for a, step in enumerate(taken.strides)], 1
        )
        return spell(roles.Slice(landing.scaled(taken.start), steps, landing.shape), head, x)

    return Passage(head, (0,), _alike(head, 1, kinds), build)


def concat(head: Head) -> Passage:
    """The joined axis starts an axis of the other shape, and the seams fall between its steps."""
    axis, count = role(head, roles.Concat).axis, len(head.inputs)

    def build(landing: Landing, *parts: Node) -> Node:
        return spell(roles.Concat(_start_of(axis, landing)), head, *parts)

    return Passage(head, tuple(range(count)), _alike(head, count, {axis: (Kind.CUT, ())}), build)


def _start_of(tie: int, landing: Landing) -> int:
    """The new axis along which a tie is cut. Others may hold the inner parts of its steps."""
    return next(a for a, it in enumerate(landing.ties) if it == tie and landing.ratios[a])


def pad(head: Head) -> Passage:
    """Each padded axis starts an axis of the other shape, and the margins are whole steps."""
    margins = role(head, roles.Pad)
    kinds = {
        axis: (Kind.WHOLE if gap else Kind.CUT, (low, high))
        for axis, (low, high, gap) in enumerate(zip(margins.low, margins.high, margins.interior))
        if low or high or gap
    }

    def build(landing: Landing, x: Node, fill: Node) -> Node:
        moved = map(landing.scaled, (margins.low, margins.high, margins.interior))
        return spell(roles.Pad(*moved), head, x, fill)

    return Passage(head, (0,), _alike(head, 1, kinds), build)


def tile(head: Head) -> Passage:
    """Each repeated axis starts an axis of the other shape, and a copy is whole steps of it."""
    multiples = role(head, Tile).multiples
    kinds = {axis: (Kind.CUT, ()) for axis, times in enumerate(multiples) if times != 1}

    def build(landing: Landing, x: Node) -> Node:
        counts = zip(landing.moved(multiples, 1), landing.ratios)
        return spell(Tile(tuple(times if ratio else 1 for times, ratio in counts)), head, x)

    return Passage(head, (0,), _alike(head, 1, kinds), build)


def reverse(head: Head) -> Passage:
    """Reversing an axis reverses all the axes that it is split into."""
    turned = role(head, roles.Reverse).axes

    def build(landing: Landing, x: Node) -> Node:
        places = tuple(at for at, tie in enumerate(landing.ties) if tie in turned)
        return spell(roles.Reverse(places), head, x)

    return Passage(head, (0,), _alike(head, 1, dict.fromkeys(turned, (Kind.TURNED, ()))), build)
