"""Seeded random StableHLO programs of static shapes, with branches, loops and calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any

from eqopt.dialects import records
from eqopt.dialects import stablehlo as hlo
from eqopt.dialects.stablehlo.common import EXAMPLES, constant_of
from eqopt.dialects.stablehlo.dynamic import SIZED
from eqopt.egraph.terms.nodes import Node, leaf, make, postorder, with_args
from eqopt.egraph.terms.ops import LEAF, Op
from eqopt.egraph.terms.types import F32, I1, I32, Type, tensor_of
from eqopt.frontend.bindings import ir
from eqopt.rules.layout.boxes import cut, replaced, whole
from eqopt.verify.graphs import Grower
from eqopt.verify.workshop import Workshop
from eqopt.verify.writer import Writer, writing

_ELEMENTS = (*(element for kind in EXAMPLES.values() for element in kind), F32, F32, I32, I32)
_MOST_ELEMENTS = 256
_COUNT = tensor_of((), I32)

_LAYOUTS = (hlo.transpose, hlo.reshape, hlo.broadcast_in_dim, hlo.slice, hlo.concatenate)
_THEMES: tuple[tuple[Op, ...], ...] = (
    (*_LAYOUTS, hlo.pad, hlo.reverse, hlo.iota),
    (*_LAYOUTS, hlo.dot_general, hlo.dot_general, hlo.reduce, hlo.multiply, hlo.add),
    (hlo.slice, hlo.dynamic_slice, hlo.dynamic_update_slice, hlo.gather, hlo.scatter, hlo.reshape),
    (hlo.convolution, hlo.reduce_window, hlo.pad, hlo.slice, hlo.transpose, hlo.reverse),
    (hlo.add, hlo.subtract, hlo.multiply, hlo.divide, hlo.negate, hlo.remainder, hlo.abs),
    (hlo.compare, hlo.select, hlo.maximum, hlo.minimum, hlo.clamp, hlo.not_, hlo.iota),
    (hlo.and_, hlo.or_, hlo.xor, hlo.not_, hlo.shift_left, hlo.shift_right_logical),
    (hlo.convert, hlo.convert, hlo.bitcast_convert, hlo.compare, hlo.real, hlo.complex),
)
"""Ops that set off one another's rules."""
_ON_ROWS = (hlo.dot_general, hlo.reduce, hlo.add, hlo.multiply, hlo.reshape)


def random_program(rng: Random) -> tuple[str, list[Type]]:
    """The text, and the types of `@main`'s arguments."""
    with writing() as writer:
        _Composer(rng, writer).write(rng.choice((2, 3, 5, 8, 12)))
        return writer.text(), [node.type for node in writer.arguments]


class _Composer:
    def __init__(self, rng: Random, writer: Writer) -> None:
        self.rng, self.writer = rng, writer
        self.grower = Grower(rng, records())
        self.grower.constants *= 0.6
        self.every = [
            op
            for name, op in records().items()
            if name.startswith("stablehlo.") and op not in SIZED
        ]
        themes = [op for _ in range(rng.choice((1, 1, 2))) for op in rng.choice(_THEMES)]
        self.favourites = rng.sample(themes, rng.randint(2, len(themes)))
        self.statements = rng.choice((0.0, 0.0, 0.15, 0.4))
        self.used: set[Node] = set()

    def write(self, count: int) -> list[Node]:
        shape = [
            self.rng.choice((1, 2, 2, 3, 3, 4, 6)) for _ in range(self.rng.choice((1, 2, 2, 3)))
        ]
        self.grower.offer(leaf(tensor_of(shape, self.rng.choice(_ELEMENTS))))
        self._steps(count, 0)
        values = [
            node for node in self.grower.values if node.op is not LEAF or node in self.writer.values
        ]
        results = [
            node for node in values if self.rng.random() < (0.1 if node in self.used else 0.95)
        ]
        results = list(dict.fromkeys(results or self.grower.values[-1:]))
        self.writer.finish(results)
        return results

    def _steps(self, count: int, depth: int) -> None:
        for _ in range(count):
            if depth < 2 and self.rng.random() < self.statements:
                kinds = (self._branch, self._loop, self._scan, self._unrolled, self._call)
                self.rng.choice(kinds)(depth + 1)
            else:
                self._term()

    def _term(self) -> None:
        values, before = self.grower.values, list(self.grower.values)
        op = self.rng.choice(self.every if self.rng.random() < 0.2 else self.favourites)
        node = self.grower.add(self.rng, op)
        if node is None or not all(map(_is_plain, (node.type, *node.head.inputs))):
            values[:] = before
        else:
            self.used.update(node.args)
            self.writer.value(node)

    def _like(self, nodes: Sequence[Node]) -> list[Node]:
        """A value of each one's type; mostly the newest."""
        pools = [[like, *(n for n in self.grower.values if n.type is like.type)] for like in nodes]
        return [pool[-1] if self.rng.random() < 0.6 else self.rng.choice(pool) for pool in pools]

    def _some(self) -> list[Node]:
        nodes = [
            self.grower.values[-1],
            *self.rng.choices(self.grower.values, k=self.rng.randrange(3)),
        ]
        for node in nodes:
            self.writer.value(node)
        return nodes

    @contextmanager
    def _inside(self, region: Any, like: Sequence[Node] = ()) -> Iterator[list[Node]]:
        outer, arguments = list(self.grower.values), [leaf(node.type) for node in like]
        self.grower.shop = Workshop(records())
        with self.writer.inside(self.writer.new_block(region, like), arguments):
            self.grower.values += arguments
            yield arguments
        self.grower.values[:], self.grower.shop = outer, Workshop(records())

    def _branch(self, depth: int) -> None:
        like, is_if = self._some(), self.rng.random() < 0.5
        type_, results = _COUNT.with_element(I1 if is_if else I32), [leaf(n.type) for n in like]
        choice = (
            constant_of(type_, self.rng.randint(-1, 3)) if self.rng.random() < 0.5 else leaf(type_)
        )
        name, count = ("stablehlo.if", 2) if is_if else ("stablehlo.case", self.rng.randint(1, 3))
        for region in self.writer.op(name, [choice], results, regions=count).regions:
            with self._inside(region):
                self._steps(self.rng.randrange(3), depth)
                self.writer.op("stablehlo.return", self._like(like))
        self.grower.values += results

    def _loop(self, depth: int) -> None:
        """It counts, and may read a row of a tensor at each trip, as a `scan` does."""
        rng, like = self.rng, self._some()
        start, step = (
            constant_of(_COUNT, rng.choice(ns)) for ns in ((0, 0, 0, 1, -1), (1, 1, 1, 2))
        )
        trips = (
            like[0].type.dims[0] if like[0].type.dims and rng.random() < 0.6 else rng.randrange(4)
        )
        carried = [start, *like]
        results = [leaf(node.type) for node in carried]
        test, body = self.writer.op("stablehlo.while", carried, results, regions=2).regions
        with self._inside(test, carried) as (count, *_):
            limit = constant_of(_COUNT, trips)
            self.writer.op(
                "stablehlo.return",
                [make(hlo.compare, [count, limit], direction=rng.choice(("LT", "LT", "LE")))],
            )
        with self._inside(body, carried) as (count, x, *others):
            if x.type.dims and rng.random() < 0.7:
                starts = [count, *[constant_of(_COUNT, 0)] * (x.type.rank - 1)]
                self.grower.offer(
                    make(hlo.dynamic_slice, [x, *starts], sizes=(1, *x.type.dims[1:]))
                )
            self._steps(rng.randrange(6), depth)
            passed = [old if rng.random() < 0.5 else self._like([old])[0] for old in (x, *others)]
            self.writer.op("stablehlo.return", [make(hlo.add, [count, step]), *passed])
        self.grower.values += results

    def _on_rows(self, x: Node, rows: Sequence[Node]) -> list[Node]:
        """The same few random ops on each row. They may also read what was made before."""
        grower, outer = self.grower, list(self.grower.values)
        grower.shop = Workshop(records())
        grower.values[:] = [x, rows[0]]
        for _ in range(self.rng.randint(1, 4)):
            before = list(grower.values)
            node = grower.add(self.rng, self.rng.choice((*self.favourites, *_ON_ROWS)))
            if node is None or not all(map(_is_plain, (node.type, *node.head.inputs))):
                grower.values[:] = before
        last, made = grower.values[-1], []
        grower.values[:], grower.shop = outer, Workshop(records())
        for row in rows:
            copies = {rows[0]: row}
            for node in postorder([last], known=[x, rows[0]]):
                if not copies.keys().isdisjoint(node.args):
                    copies[node] = with_args(node, tuple(copies.get(a, a) for a in node.args))
            made.append(copies.get(last, last))
        return made

    def _unrolled(self, depth: int) -> None:
        """A Python loop over rows, whose results are joined."""
        x = self.rng.choice(self.grower.values)
        if x.type.dims:
            axis, like = self.rng.randrange(x.type.rank), constant_of(_COUNT, 0).head
            places = range(self.rng.randrange(2), x.type.dims[axis], self.rng.choice((1, 1, 2)))
            boxes = [replaced(whole(x.type.rank), axis, range(i, i + 1)) for i in places or [0]]
            parts = self._on_rows(x, [cut(x, box, like) for box in boxes])
            if parts[0].type.dims:
                joined = make(hlo.concatenate, parts, axis=self.rng.randrange(parts[0].type.rank))
                self.writer.value(self.grower.offer(joined))

    def _scan(self, depth: int) -> None:
        """Each trip reads one row, forwards or backwards, and writes one of another tensor."""
        rng, x = self.rng, self.rng.choice(self.grower.values)
        if not x.type.dims:
            return
        self.writer.value(x)
        count, zero = x.type.dims[0], constant_of(_COUNT, 0)
        counter = leaf(_COUNT)
        places = (counter, counter, make(hlo.subtract, [constant_of(_COUNT, count - 1), counter]))
        starts = [rng.choice(places), *[zero] * (x.type.rank - 1)]
        (y,) = self._on_rows(
            x, [make(hlo.dynamic_slice, [x, *starts], sizes=(1, *x.type.dims[1:]))]
        )
        carried = [zero, constant_of(y.type.with_shape((count, *y.type.dims)), 1)]
        results, stack = [leaf(node.type) for node in carried], leaf(carried[1].type)
        test, body = self.writer.op("stablehlo.while", carried, results, regions=2).regions
        with self._inside(test, carried) as (number, _):
            limit = constant_of(_COUNT, count + rng.choice((0, 0, 0, 1, -1)))
            self.writer.op("stablehlo.return", [make(hlo.compare, [number, limit], direction="LT")])
        with self.writer.inside(self.writer.new_block(body, carried), [counter, stack]):
            row = make(hlo.reshape, [y], y.type.with_shape((1, *y.type.dims)))
            starts = [rng.choice(places), *[zero] * y.type.rank]
            written = make(hlo.dynamic_update_slice, [stack, row, *starts])
            following = make(hlo.add, [counter, constant_of(_COUNT, 1)])
            self.writer.op("stablehlo.return", [following, written])
        self.grower.values += results[1:]

    def _call(self, depth: int) -> None:
        callee = Writer(self.writer.converter, self.writer.module)
        composer = _Composer(self.rng, callee)
        composer.statements = 0
        results = composer.write(3)
        for _ in range(self.rng.choice((1, 1, 2))):
            copies, operands = (
                [leaf(n.type) for n in results],
                self._like([leaf(n.type) for n in callee.arguments]),
            )
            self.writer.op(
                "func.call",
                operands,
                copies,
                attributes={"callee": ir.FlatSymbolRefAttr.get(callee.name)},
            )
            self.grower.values += copies


def _is_plain(type_: Type) -> bool:
    if type_.parts:
        return all(map(_is_plain, type_.parts))
    return type_.is_static and 0 < type_.size <= _MOST_ELEMENTS and type_.element in _ELEMENTS
