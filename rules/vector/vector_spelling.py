"""Ways to build a value with few vector ops, given which lane of what each of its lanes copies."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from eqopt.dialects import arith, ub, vector
from eqopt.egraph.terms.nodes import Node, make, postorder
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.types import Type, Unfit, vector_of
from eqopt.egraph.terms.values import SMALL, Literal

Lanes = np.ndarray
POISON = -1


@dataclass(frozen=True)
class Picture:
    """Lane `i` of `node` is lane `places[i]` of `sources[which[i]]`, or poison."""

    node: Node
    sources: list[Node]
    which: Lanes
    places: Lanes


def new_ops(spelling: Node, picture: Picture) -> int:
    made = postorder([spelling], picture.sources)
    return sum(bool(node.args) and node.op is not RESULT for node in made)


def spellings(picture: Picture) -> Iterator[Node]:
    """The plainer ones first."""
    type_, sources = picture.node.type, picture.sources
    with suppress(Unfit):
        if not sources:
            yield make(ub.poison, (), type_)
            return
        if all(source.literal for source in sources):
            yield _constant(picture)
    if len(sources) == 1:
        for places in _without_poison(picture):
            if type_.is_vector:
                yield from _arranged(sources[0], places.reshape(type_.dims))
            else:
                yield _element(sources[0], int(places[0]), picture.node)
    if type_.is_vector:
        for spell in (_interleaved, _shuffled, _inserted, _assembled):
            with suppress(Unfit):
                yield from spell(picture)


def _constant(picture: Picture) -> Node:
    type_ = picture.node.type
    arrays = [source.literal.array.reshape(-1) for source in picture.sources if source.literal]
    starts = np.cumsum([0, *map(len, arrays)])
    lanes = starts[picture.which] + picture.places
    lanes = np.where(picture.which == POISON, lanes[picture.which.argmax()], lanes)
    literal = Literal.of(type_, np.concatenate(arrays)[lanes].reshape(type_.dims))
    if not literal.is_splat and type_.size > max(SMALL, starts[-1]):
        raise Unfit("the constant would grow")
    return make(arith.constant, (), type_, value=literal)


def _without_poison(picture: Picture) -> Iterator[Lanes]:
    """Fill the poison lanes so that the rest become a run, or a splat."""
    known = np.flatnonzero(picture.which != POISON)
    places = picture.places
    if len(known) == len(places):
        yield places
        return
    first = places[known[0]]
    for filled in (np.arange(len(places)) + first - known[0], np.full(len(places), first)):
        inside = filled[0] >= 0 and filled[-1] < picture.sources[0].type.size
        if inside and (filled[known] == places[known]).all():
            yield filled


def _coordinates(place: int, type_: Type) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(place, type_.dims)))


def _element(source: Node, place: int, instead_of: Node | None = None) -> Node:
    """A value that came from a `to_elements` comes from one again, unless that would be larger."""
    if not source.type.is_vector:
        return source
    siblings = instead_of.args[0].type.parts if instead_of and instead_of.op is RESULT else ()
    if source.type.size <= len(siblings):
        return _elements(source)[place]
    return make(vector.extract, [source], position=_coordinates(place, source.type))


def _elements(source: Node) -> list[Node]:
    if not source.type.is_vector:
        return [source]
    if source.type.size == 1:
        return [_element(source, 0)]
    parts = make(vector.to_elements, [source])
    return [make(RESULT, [parts], index=index) for index in range(source.type.size)]


def _reshaped(part: Node, shape: tuple[int, ...]) -> Node:
    type_ = vector_of(shape, part.type.element)
    if part.type is type_:
        return part
    return make(vector.shape_cast if part.type.is_vector else vector.broadcast, [part], type_)


def _boxes(source: Node, places: Lanes) -> Iterator[Node]:
    """The parts of `source` that hold just these lanes, in this order."""
    whole = source.type
    start, last = _coordinates(places[0], whole), _coordinates(places[-1], whole)
    box = np.arange(whole.size).reshape(whole.dims)[tuple(map(slice, start, np.add(last, 1)))]
    if not np.array_equal(box.reshape(-1), places):
        return
    if box.size == whole.size:
        yield source
    for depth in range(1, whole.rank + 1):
        if box.shape == (1,) * depth + whole.dims[depth:]:
            yield make(vector.extract, [source], position=start[:depth])
    if box.size < whole.size:
        yield make(vector.extract_strided_slice, [source], whole.with_shape(box.shape), start=start)


def _arranged(source: Node, places: Lanes) -> Iterator[Node]:
    """A part of `source`, then transposed, then broadcast, each only if need be."""
    shape = places.shape
    if not source.type.is_vector:
        yield _reshaped(source, shape)
        return
    core = places
    for axis in range(len(shape)):
        first = core.take([0], axis)
        core = first if (core == first).all() else core
    if core.size == places.size:
        yield from (_reshaped(box, shape) for box in _boxes(source, places.reshape(-1)))
        yield from _transposed(source, places)
        return
    type_ = vector_of(shape, source.type.element)
    if core.size == 1 < source.type.size:
        yield make(vector.broadcast, [_element(source, int(core.flat[0]))], type_)
        return
    for dropped in range(len(shape) + 1):
        if math.prod(core.shape[:dropped]) == 1:
            for part in _arranged(source, core.reshape(core.shape[dropped:])):
                yield make(vector.broadcast, [part], type_)


def _transposed(source: Node, places: Lanes) -> Iterator[Node]:
    shape = places.shape
    units = [axis for axis, size in enumerate(shape) if size == 1]
    moving = [axis for axis, size in enumerate(shape) if size > 1]
    by_stride = sorted(moving, key=lambda axis: -places.take(1, axis).flat[0])
    if by_stride == moving:
        return
    for box in _boxes(source, places.transpose(units + by_stride).reshape(-1)):
        order = units + by_stride
        if box.type.rank == len(shape) and box.type.dims.count(1) == len(units):
            unit, other = iter(units), iter(by_stride)
            order = [next(unit if size == 1 else other) for size in box.type.dims]
        perm = tuple(order.index(axis) for axis in range(len(shape)))
        yield make(vector.transpose, [_reshaped(box, tuple(shape[a] for a in order))], perm=perm)


def _pair(picture: Picture) -> tuple[Node, Node]:
    sources = picture.sources
    if len(sources) > 2 or not all(source.type.is_vector for source in sources):
        raise Unfit("not two vectors")
    return sources[0], sources[-1]


def _interleaved(picture: Picture) -> Iterator[Node]:
    _pair(picture)
    which, places = picture.which, picture.places
    if len(which) % 2 or POISON in which or (places != np.arange(len(places)) // 2).any():
        return
    if (which.reshape(-1, 2) == which[:2]).all():
        halves = [picture.sources[number] for number in which[:2]]
        yield make(vector.interleave, halves, picture.node.type)


def _shuffled(picture: Picture) -> Iterator[Node]:
    (a, b), type_ = _pair(picture), picture.node.type
    if picture.node.op is vector.shuffle and picture.node.args == (b, a):
        a, b = b, a
    width = math.prod(type_.dims[1:])
    later = picture.which != picture.sources.index(a)
    rows = (picture.places + later * a.type.size).reshape(-1, width)
    poison = (picture.which == POISON).reshape(-1, width)
    whole = (rows == rows[:, :1] // width * width + np.arange(width)) & ~poison
    if (whole.all(1) | poison.all(1)).all():
        mask = np.where(poison.all(1), POISON, rows[:, 0] // width)
        yield make(vector.shuffle, [a, b], type_, mask=tuple(mask.tolist()))


def _inserted(picture: Picture) -> Iterator[Node]:
    """One source stays in place, and a part of the other covers a box of it."""
    type_, everywhere = picture.node.type, np.arange(len(picture.which))
    if len(picture.sources) != 2 or POISON in picture.which:
        return
    for number, (whole, other) in enumerate((picture.sources, picture.sources[::-1])):
        kept = picture.which == number
        if whole.type is not type_ or (picture.places != everywhere)[kept].any():
            continue
        for box in _boxes(whole, everywhere[~kept]):
            places = picture.places[~kept].reshape(box.type.dims)
            parts = _arranged(other, places) if places.ndim else [_element(other, int(places))]
            store = vector.insert if box.op is vector.extract else vector.insert_strided_slice
            yield from (make(store, [part, whole], **box.attrs) for part in parts)


def _assembled(picture: Picture) -> Iterator[Node]:
    """From scalars, and from the elements of vectors that are mostly used."""
    type_ = picture.node.type
    vectors = [s for s in picture.sources if s.type.is_vector and not s.literal]
    if len(vectors) == len(picture.sources) or sum(s.type.size for s in vectors) > type_.size // 2:
        return
    if vectors and type_.size > SMALL:
        return
    elements = {source: _elements(source) for source in vectors}

    def element(number: int, place: int) -> Node:
        source = picture.sources[number]
        if source.literal is None or not source.type.is_vector:
            return elements.get(source, [source])[place]
        literal = Literal.of(type_.element, source.literal.array.flat[place])
        return make(arith.constant, (), type_.element, value=literal)

    known = picture.which != POISON
    # Filling in many lanes that nobody wrote would cost more than the insertions do.
    if 2 * known.sum() >= type_.size:
        lanes = np.where(known, np.arange(type_.size), known.argmax())
        operands = map(element, picture.which[lanes].tolist(), picture.places[lanes].tolist())
        yield make(vector.from_elements, operands, type_)
