"""Reads and writes at positions that are operands, which StableHLO alone clamps.

A start is known if it is a constant, or if the slice is so long that it can only be 0.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import numpy as np

from eqopt.dialects.stablehlo.common import Axes, constant_of, numbers_in, picked, require
from eqopt.dialects.stablehlo.indexing import Indexing, clamped, known_numbers
from eqopt.dialects.stablehlo.regions import replacing, sole_step
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.roles import Concat, Pad, Reshape, Reverse, Slice, Take, role_of, spell
from eqopt.egraph.terms.values import Undefined, Value
from eqopt.rules import Law, Node, OpClass, Program, Unfit, Var, computed, equal, normal_form, rule
from eqopt.rules import stablehlo as hlo
from eqopt.rules.layout.along import role
from eqopt.rules.layout.boxes import cut, replaced, span_of, whole
from eqopt.rules.scalar.facts import Facts
from eqopt.rules.scalar.ranges import analyse

Proposals = Iterator[tuple[Node, Node]]

_LONGEST_WALK = 64  # ops, in one round
_MOST_POSITIONS = 2**16

Gather = OpClass("gather", hlo.gather)


def _take(gather: Head, x: Node, positions: Node) -> Node:
    axes: Indexing = gather["axes"]
    shape = list(positions.type.dims)
    require(axes.vector_axis < len(shape) and shape.pop(axes.vector_axis) == 1)
    flat = spell(Reshape(tuple(shape)), gather, positions)
    attrs = {**gather.attrs, "axes": axes._replace(vector_axis=len(shape))}
    node = make(hlo.gather, [x, flat], **attrs)
    require(role_of(node.head, Take))
    return node


@rule(example={"x": "tensor<3xf32>", "positions": "tensor<2x1xi32>"})
def gather_by_numbers(x: Var, positions: Var) -> Law:
    """A position of one number needs no axis of its own. Without it, the gather is a `Take`."""
    return equal(Gather(x, positions), computed(_take)(Gather, x, positions))


def _each(program: Program, op: Op, better: Callable[[Node], Node]) -> Proposals:
    for node in program.nodes:
        if node.op is op and node.type.is_static:
            with suppress(Unfit):
                yield node, better(node)


def _box(x: Node, start: Sequence[int], shape: Sequence[int], like: Head) -> Node:
    return spell(Slice(tuple(start), (1,) * len(shape), tuple(shape)), like, x)


@dataclass(frozen=True)
class Place:
    """Where a slice lies in a tensor. Each start is a number, clamped already, or a node."""

    starts: tuple[int | Node, ...]
    shape: Axes

    @classmethod
    def of(cls, node: Node) -> Place:
        """That of a `dynamic_slice` or `dynamic_update_slice`."""
        x, reads = node.args[0].type, node.op is hlo.dynamic_slice
        part = node.type if reads else node.args[1].type
        require(x.is_static and part.is_static and part.size)
        if node.attrs.get("start") is not None:
            return cls(node.attrs["start"], part.dims)
        spans = zip(node.args[1 if reads else 2 :], part.dims, x.dims)
        return cls(tuple(_start(*span) for span in spans), part.dims)

    @property
    def known(self) -> Axes:
        numbers = tuple(start for start in self.starts if isinstance(start, int))
        require(len(numbers) == len(self.starts))
        return numbers

    def misses(self, other: Place) -> bool:
        return any(
            isinstance(a, int) and isinstance(b, int) and (a + n <= b or b + m <= a)
            for a, n, b, m in zip(self.starts, self.shape, other.starts, other.shape)
        )

    def _operands(self, x: Node) -> list[Node]:
        """The starts as operands; none if all are known."""
        type_ = next((start.type for start in self.starts if isinstance(start, Node)), None)
        if type_ is None:
            return []
        require(max(x.type.dims) < 2 ** (type_.width - 1))
        return [s if isinstance(s, Node) else constant_of(type_, s) for s in self.starts]

    def read(self, x: Node, like: Head) -> Node:
        if starts := self._operands(x):
            return make(hlo.dynamic_slice, [x, *starts], sizes=self.shape)
        return _box(x, self.known, self.shape, like)

    def updated(self, x: Node, update: Node) -> Node:
        if x.type is update.type:
            return update
        starts = self._operands(x)
        known = None if starts else self.known
        return make(hlo.dynamic_update_slice, [x, update, *starts], start=known)


def _start(node: Node, size: int, extent: int) -> int | Node:
    if size == extent:
        return 0
    return clamped(known_numbers(node), (size,), (extent,))[0] if node.literal else node


def _only_start(axes: Indexing, positions: Node, rank: int) -> list[int]:
    """Of a gather that has one slice, at a constant position."""
    numbers = known_numbers(positions)
    require(len(numbers) == len(axes.indexed) > 0 and not axes.batch)
    given = dict(zip(axes.indexed, numbers))
    return [given.get(axis, 0) for axis in range(rank)]


@normal_form(hlo.dynamic_slice, hlo.gather)
def read_at_known_position(program: Program) -> Proposals:
    """One slice at a known position is a plain slice, once its start is clamped."""

    def sliced(node: Node) -> Node:
        return _box(node.args[0], Place.of(node).known, node.type.dims, node.head)

    def gathered(node: Node) -> Node:
        (x, positions), sizes = node.args, node.attrs["sizes"]
        require(x.type.is_static)
        start = clamped(_only_start(node.attrs["axes"], positions, len(sizes)), sizes, x.type.dims)
        return spell(Reshape(node.type.dims), node.head, _box(x, start, sizes, node.head))

    yield from _each(program, hlo.dynamic_slice, sliced)
    yield from _each(program, hlo.gather, gathered)


def _computed_numbers(positions: Node) -> np.ndarray:
    """Of positions that come from constants and iotas by a few exact ops."""
    values: dict[Node, Value] = {}
    pending = [positions]
    while pending:
        node = pending[-1]
        require(node.op.compute and node.op.exact(node.head) and not node.type.parts)
        require(node.type.is_static and node.type.size <= _MOST_POSITIONS)
        require(len(values) + len(pending) < _LONGEST_WALK)
        require(node.literal is None or node.literal.data is not None)
        if missing := [arg for arg in node.args if arg not in values]:
            pending.append(missing[0])
            continue
        assert node.op.compute is not None
        try:
            values[pending.pop()] = node.op.compute(node.head, *map(values.get, node.args))
        except Undefined as error:
            raise Unfit(str(error)) from None
    require(not values[positions].mask.any())
    return numbers_in(values[positions], positions.type).ravel()


@normal_form(hlo.gather)
def gather_at_even_steps(program: Program) -> Proposals:
    """Positions that are evenly spaced, once they are clamped, make a slice."""

    def sliced(gather: Node) -> Node:
        (x, positions), like = gather.args, gather.head
        take = role_of(like, Take) or role(_take(like, x, positions).head, Take)
        require(x.type.is_static and gather.type.size)
        numbers = np.clip(_computed_numbers(positions), 0, x.type.dims[take.axis] - 1)
        steps = set(np.diff(numbers).tolist()) or {1}
        require(len(steps) == 1 and (step := steps.pop()))
        span = span_of(range(numbers.min(), numbers.max() + 1, abs(step)), x.type.dims[take.axis])
        part = cut(x, replaced(whole(x.type.rank), take.axis, span), like)
        ordered = spell(Reverse((take.axis,) * (step < 0)), like, part)
        return spell(Reshape(gather.type.dims), like, ordered)

    yield from _each(program, hlo.gather, sliced)


@normal_form(hlo.scatter)
def scatter_at_known_position(program: Program) -> Proposals:
    """One slice that is sure to be scattered within bounds is an update in place."""
    ranges = cache(lambda: analyse(program))

    def updated(node: Node) -> Node:
        require(len(node.args) == 3 and node.args[2].type.is_static)
        (x, positions, update), axes, body = node.args, node.attrs["axes"], node.attrs["body"]
        require(positions.type.is_static and positions.type.size == len(axes.indexed) > 0)
        require(not axes.batch and update.type.size)
        extents = dict(zip(axes.kept(x.type.rank), picked(update.type.dims, axes.within)))
        shape = tuple(extents.get(axis, 1) for axis in range(x.type.rank))
        given = dict(zip(axes.indexed, _numbers_of(positions, node.head)))
        for axis, start in given.items():
            span = (start, start) if isinstance(start, int) else _span(start, positions, ranges())
            require(span[0] >= 0 and span[1] <= x.type.dims[axis] - shape[axis])
        place = Place(tuple(given.get(axis, 0) for axis in range(len(shape))), shape)
        new = spell(Reshape(shape), node.head, update)
        if body is not replacing(x.type):
            step = sole_step(body)
            if step is None or not step.op.lanes:
                raise Unfit("no elementwise op")
            sides = dict(zip(body.args, (place.read(x, node.head), new)))
            new = make(step.op, [sides[arg] for arg in step.args], **step.attrs)
        return place.updated(x, new)

    yield from _each(program, hlo.scatter, updated)


def _numbers_of(position: Node, like: Head) -> Sequence[int | Node]:
    """JAX concatenates the numbers of a position."""
    parts = position.args if position.op is hlo.concatenate else [position]
    return [
        number
        for part in parts
        for number in (known_numbers(part) if part.literal else [spell(Reshape(()), like, part)])
    ]


def _span(start: Node, position: Node, ranges: Mapping[Node, Facts]) -> tuple[int, int]:
    known = ranges.get(start) or ranges.get(start.args[0] if start.op is hlo.reshape else position)
    if known is None:
        raise Unfit("it may be anywhere")
    return known.low, known.high


def _before_others(x: Node, place: Place) -> Node:
    """`x` without its last updates that miss the place."""
    for _ in range(_LONGEST_WALK):
        if x.op is not hlo.dynamic_update_slice or not place.misses(Place.of(x)):
            break
        x = x.args[0]
    return x


def _slice_of_update(x: Node, wanted: Place, like: Head) -> Node:
    """The slice must take all of an axis along which the update's start is not known."""
    written, inner, outer, shape = Place.of(x), [], [], []
    spans = zip(wanted.known, wanted.shape, written.starts, written.shape, x.type.dims)
    for start, size, theirs, length, extent in spans:
        at = theirs if isinstance(theirs, int) else 0
        require(isinstance(theirs, int) or size == extent)
        first = max(start, at)
        inner.append(first - at)
        outer.append(first - start if isinstance(theirs, int) else theirs)
        shape.append(min(start + size, at + length) - first)
    require(min(shape, default=1) > 0)
    return Place(tuple(outer), tuple(shape)).updated(
        _box(x.args[0], wanted.known, wanted.shape, like), _box(x.args[1], inner, shape, like)
    )


@normal_form(hlo.slice, hlo.dynamic_slice, hlo.dynamic_update_slice)
def read_through_updates(program: Program) -> Proposals:
    """A slice sees nothing of an update that misses it, and nothing else if one covers it."""

    def source(node: Node, place: Place) -> Node:
        require(node.args[0].op is hlo.dynamic_update_slice)
        return _before_others(node.args[0], place)

    def sliced(node: Node) -> Node:
        require(set(node.attrs["strides"]) == {1})
        place = Place(node.attrs["start"], node.type.dims)
        x = source(node, place)
        if x is node.args[0]:
            return _slice_of_update(x, place, node.head)
        return _box(x, place.known, place.shape, node.head)

    def sliced_anywhere(node: Node) -> Node:
        x = source(node, place := Place.of(node))
        if x.op is hlo.dynamic_update_slice and Place.of(x) == place:
            return x.args[1]
        require(x is not node.args[0])
        return make(node.op, [x, *node.args[1:]], **node.attrs)

    yield from _each(program, hlo.slice, sliced)
    yield from _each(program, hlo.dynamic_slice, sliced_anywhere)


def _tiles(node: Node) -> Node:
    """The updates that a chain ends in, joined, if they fill one axis side by side."""
    shape, like, parts = node.type.dims, node.head, dict[int, Node]()
    short = [axis for axis, size in enumerate(node.args[1].type.dims) if size != shape[axis]]
    require(len(short) == 1 and shape[short[0]] <= _LONGEST_WALK * node.args[1].type.dims[short[0]])
    (axis,), filled = short, 0
    while filled < shape[axis]:
        require(node.op is hlo.dynamic_update_slice and len(parts) < _LONGEST_WALK)
        place = Place.of(node)
        require(all(size == shape[i] for i, size in enumerate(place.shape) if i != axis))
        require(place.known[axis] not in parts)
        parts[place.known[axis]], node = node.args[1], node.args[0]
        filled += place.shape[axis]
    starts = sorted(parts)
    ends = [start + parts[start].type.dims[axis] for start in starts]
    require([0, *ends] == [*starts, shape[axis]])
    return spell(Concat(axis), like, *map(parts.__getitem__, starts))


@normal_form(hlo.dynamic_update_slice)
def needless_updates(program: Program) -> Proposals:
    """What an update covers need not be there before, and writing back a slice changes nothing.

    So updates that cover all are a concatenation, and one into a repeated constant is a pad.
    """

    def simpler(node: Node) -> Node:
        (x, update), place = node.args[:2], Place.of(node)
        if update.type is x.type:
            return update
        if update.op is hlo.dynamic_slice and update.args[0] is x and Place.of(update) == place:
            return x
        if x.op is hlo.dynamic_update_slice and Place.of(x) == place:
            return place.updated(x.args[0], update)
        if len(node.args) > 2:
            return make(node.op, [x, update], start=place.known)
        if x.literal and x.literal.is_splat:
            high = tuple(
                n - at - size for n, at, size in zip(x.type.dims, place.known, place.shape)
            )
            filler = constant_of(x.type.with_shape(()), x.literal.data)
            return spell(Pad(place.known, high, (0,) * len(high)), node.head, update, filler)
        return _tiles(node)

    yield from _each(program, hlo.dynamic_update_slice, simpler)
