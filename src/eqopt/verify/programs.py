"""Seeded random programs: terms over all our ops, among regions, branches, memory and calls."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import Any

from eqopt.dialects import arith, records, tensor
from eqopt.egraph.language.laws import AnyRule
from eqopt.egraph.terms.nodes import Node, leaf, make
from eqopt.egraph.terms.types import DYNAMIC, I1, I8, I32, INDEX, Type, tensor_of
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.bindings import ir
from eqopt.verify.author import Author
from eqopt.verify.workshop import Workshop
from eqopt.verify.writer import Writer, writing

_SEEDS_PER_STOCK = 2000
_DEEPEST = 2


def random_program(seed: int, rules: Sequence[AnyRule]) -> str:
    """A function `@main`, and any that it calls. The same seed and rules give the same text."""
    with writing() as writer:
        _Composer(Random(seed), writer, rules, seed // _SEEDS_PER_STOCK).write(0)
        return writer.text()


class _Composer(Author):
    """Adds the ops that stay out of the e-graph. Each statement starts from a value, its seed."""

    def __init__(self, rng: Random, writer: Writer, rules: Sequence[AnyRule], batch: int) -> None:
        super().__init__(rng, writer, rules, batch)
        self.statements = rng.choice((0.0, 0.12, 0.12, 0.4))
        self.cells: dict[Type, Node] = {}
        self.flag = leaf(I1)

    def write(self, depth: int) -> list[Node]:
        self._steps(self.rng.choice((2, 3) if depth else (2, 3, 5, 8, 12)), depth)
        return self.finish()

    def _steps(self, count: int, depth: int) -> None:
        nesting = (self._if, self._if, self._for, self._for, self._generic, self._generate)
        rarer = (self._switch, self._while, self._branches, self._call)
        for _ in range(count):
            if self.rng.random() >= self.statements or not self.grower.values:
                self.add_term()
            elif depth >= _DEEPEST or self.rng.random() < 0.25:
                self._accesses(self.recent())
            else:
                self.rng.choice((*nesting, *rarer))(self.recent(), depth + 1)

    # Values

    def _twin(self, node: Node) -> Node:
        """A leaf that has the node's value in the made-up run."""
        twin = leaf(node.type)
        self.run[twin] = self.run.get(node) or self.sampler.value(node.type)
        return twin

    def _constant(self, type_: Type, number: int) -> Node:
        return self.grower.shop.constant(Literal.of(type_, number), arith.constant)

    def _scalar(self, type_: Type, numbers: Sequence[int]) -> Node:
        """One of the numbers, or an unknown one from 0 to 3."""
        if self.rng.random() < (0.3 if type_ is I1 else 0.6):
            return self._constant(type_, self.rng.choice(numbers))
        if type_ is not I1:
            return make(arith.andi, [leaf(type_), self._constant(type_, 3)], type_)
        condition = self.rng.choice([self.flag, *(n for n in self.grower.values if n.type is I1)])
        if self.rng.random() < 0.2:
            return make(arith.xori, [condition, self._constant(I1, 1)], I1)
        return condition

    def _with_others(self, seed: Node) -> list[Node]:
        return [seed, *(self.recent() for _ in range(self.rng.choice((0, 0, 1, 2))))]

    def _like(self, nodes: Sequence[Node]) -> list[Node]:
        """A value of each one's type; mostly the newest."""
        pools = [[like, *(n for n in self.grower.values if n.type is like.type)] for like in nodes]
        return [pool[-1] if self.rng.random() < 0.6 else self.rng.choice(pool) for pool in pools]

    # Regions

    @contextmanager
    def _inside(self, block: Any, like: Sequence[Node] = ()) -> Iterator[list[Node]]:
        """Write into a block, and give its arguments."""
        values, arguments = self.grower.values, list(map(self._twin, like))
        outer, cells, self.grower.shop = list(values), dict(self.cells), Workshop(records())
        with self.writer.inside(block, arguments):
            values += arguments
            yield arguments
        values[:], self.cells, self.grower.shop = outer, cells, Workshop(records())

    def _body(
        self, region: Any, arguments: Sequence[Node], like: Sequence[Node], depth: int, end: str
    ) -> None:
        with self._inside(self.writer.new_block(region, arguments), arguments):
            self._steps(self.rng.choice((0, 1, 2, 3)), depth)
            self.writer.op(end, self._like(like))

    @contextmanager
    def _op(
        self, name: str, operands: Sequence[Node], like: Sequence[Node], count: int, **texts: str
    ) -> Iterator[Any]:
        """An op, whose `count` regions the caller fills. Now and then it is written twice."""
        for node in like:
            self.writer.value(node)
        results = list(map(self._twin, like))
        attributes = {key: ir.Attribute.parse(text) for key, text in texts.items()}
        op = self.writer.op(name, operands, results, attributes=attributes, regions=count)
        yield op.regions
        if self.rng.random() < 0.15:
            copies = list(map(self._twin, like))
            copy = op.clone(ip=ir.InsertionPoint(self.writer.block))
            self.writer.values.update(zip(copies, copy.results))
            results += copies
        self.used.update(node for node in results if self.rng.random() < 0.2)
        self.grower.values += results

    def _if(self, seed: Node, depth: int) -> None:
        like = self._with_others(seed)
        with self._op("scf.if", [self._scalar(I1, (0, 1))], like, 2) as regions:
            for region in regions:
                self._body(region, [], like, depth, "scf.yield")

    def _switch(self, seed: Node, depth: int) -> None:
        like, index = self._with_others(seed), self._scalar(INDEX, (-1, 0, 2))
        with self._op("scf.index_switch", [index], like, 3, cases="array<i64: 2, -1>") as regions:
            for region in regions:
                self._body(region, [], like, depth, "scf.yield")

    def _for(self, seed: Node, depth: int) -> None:
        like, type_ = self._with_others(seed), self.rng.choice((INDEX, INDEX, I32, I8))
        start, stop = self._scalar(type_, (0, 0, 0, 1, -1)), self._scalar(type_, (0, 1, 2, 3))
        bounds = [start, stop, self._constant(type_, self.rng.choice((1, 1, 2)))]
        flags = {"unsignedCmp": "unit"} if self.rng.random() < 0.2 else {}
        with self._op("scf.for", [*bounds, *like], like, 1, **flags) as (region,):
            self._body(region, [leaf(type_), *like], like, depth, "scf.yield")

    def _counting(self, count: Node) -> tuple[Node, Node]:
        """Whether a count is left, and the next one."""
        zero, one = self._constant(I32, 0), self._constant(I32, 1)
        is_left = make(arith.cmpi, [count, zero], I1, predicate="sgt")
        return is_left, make(arith.subi, [count, one], I32)

    def _while(self, seed: Node, depth: int) -> None:
        carried = [self._scalar(I32, (0, 1, 2)), seed]
        with self._op("scf.while", carried, carried, 2) as (before, after):
            with self._inside(self.writer.new_block(before, carried), carried) as (count, _):
                self._steps(1, depth)
                is_left, less = self._counting(count)
                is_left = is_left if self.rng.random() < 0.8 else self._constant(I1, 0)
                self.writer.op("scf.condition", [is_left, less, *self._like([seed])])
            with self._inside(self.writer.new_block(after, carried), carried) as (count, _):
                self._steps(2, depth)
                self.writer.op("scf.yield", [count, *self._like([seed])])

    def _branches(self, seed: Node, depth: int) -> None:
        """One block; or an entry that may skip a block, which may loop, on its way to the exit."""
        write, carried = self.writer, [leaf(I32), seed]

        def branch(condition: Node, count: Node) -> None:
            sizes = {"operandSegmentSizes": ir.DenseI32ArrayAttr.get([1, 2, 1])}
            operands = [condition, count, *self._like([seed, seed])]
            write.op("cf.cond_br", operands, successors=[middle, last], attributes=sizes)

        with self._op("scf.execute_region", [], [seed], 1) as (region,):
            if self.rng.random() < 0.25:
                self._body(region, [], [seed], depth, "scf.yield")
                return
            first, middle, last = (write.new_block(region, like) for like in ([], carried, [seed]))
            with self._inside(first):
                self._steps(1, depth)
                branch(self._scalar(I1, (0, 1)), self._scalar(I32, (0, 1, 2)))
                with self._inside(middle, carried) as (count, _):
                    self._steps(2, depth)
                    if self.rng.random() < 0.5:
                        branch(*self._counting(count))
                    else:
                        write.op("cf.br", self._like([seed]), successors=[last])
                with self._inside(last, [seed]):
                    self._steps(2, depth)
                    write.op("scf.yield", self._like([seed]))

    def _generic(self, seed: Node, depth: int) -> None:
        if not (seed.type.is_tensor and seed.type.is_plain and not seed.type.is_unsigned):
            return
        axes = ", ".join(f"d{axis}" for axis in range(seed.type.rank))
        identity = f"affine_map<({axes}) -> ({axes})>"
        iterators = ", ".join(["#linalg.iterator_type<parallel>"] * seed.type.rank)
        texts = {
            "indexing_maps": f"[{identity}, {identity}]",
            "iterator_types": f"[{iterators}]",
            "operandSegmentSizes": "array<i32: 1, 1>",
        }
        lane = leaf(seed.type.element)
        if self.rng.random() < 0.3:
            vague = make(tensor.cast, [seed], seed.type.with_shape([DYNAMIC] * seed.type.rank))
            self.run[vague] = self.run[self._twin(seed)]
            seed = vague
        with self._op("linalg.generic", [seed, seed], [seed], 1, **texts) as (region,):
            self._without_effects(region, [lane, lane], lane, "linalg.yield")

    def _generate(self, seed: Node, depth: int) -> None:
        if not seed.type.is_signless or seed.type.is_shaped:
            return
        type_ = tensor_of((4,), seed.type)
        self.writer.value(seed)
        with self._op("tensor.generate", [], [leaf(type_)], 1) as (region,):
            self._without_effects(region, [leaf(INDEX)], seed, "tensor.yield")
        operands = [self.grower.values[-1], self._scalar(INDEX, (0, 3))]
        element = make(tensor.extract, operands, seed.type)
        self.run[element] = self.sampler.value(seed.type)
        self.used.add(operands[0])
        self.grower.values.append(element)

    def _without_effects(self, region: Any, arguments: list[Node], like: Node, end: str) -> None:
        """The order in which such a body's points run is not specified."""
        statements, self.statements = self.statements, 0.0
        self._body(region, arguments, [like], _DEEPEST, end)
        self.statements = statements

    # Effects

    def _accesses(self, seed: Node) -> None:
        """A few loads and stores, on a buffer that is an argument or else allocated here."""
        type_, write = seed.type, self.writer
        if type_ is I1 and self.rng.random() < 0.3:
            write.op("cf.assert", [seed], attributes={"msg": ir.StringAttr.get("fails")})
        type_ = type_.element if type_.width else INDEX
        if type_ not in self.cells:
            self.cells[type_] = self._buffer(type_, 4)
            if self.rng.random() < 0.4:
                write.op("memref.alloca", [], [self.cells[type_]])
        cell, lane = self.cells[type_], leaf(type_)
        for _ in range(self.rng.choice((1, 2, 3, 4))):
            kind, index = self.rng.random(), self._scalar(INDEX, (0, 0, 1))
            if kind < 0.15:
                view = self._buffer(type_, self.rng.choice((4, ir.ShapedType.get_dynamic_size())))
                write.op("memref.cast", [cell], [view])
                cell = view
            elif kind < 0.25:
                self.grower.values.append(self._twin(leaf(INDEX)))
                write.op("memref.dim", [cell, self._constant(INDEX, 0)], self.grower.values[-1:])
            elif kind < 0.55:
                write.op("memref.store", [*self._like([lane]), cell, index])
            else:
                self.grower.values.append(self._twin(lane))
                write.op("memref.load", [cell, index], self.grower.values[-1:])

    def _buffer(self, element: Type, extent: int) -> Node:
        types = self.writer.converter.types
        return leaf(types.read(ir.MemRefType.get([extent], types.write(element))))

    def _call(self, seed: Node, depth: int) -> None:
        callee = Writer(self.writer.converter, self.writer.module)
        composer = _Composer(self.rng, callee, self.rules, self.batch)
        results = composer.write(depth)
        buffers = {cell.type: cell for cell in self.cells.values()}
        operands = [buffers.get(n.type) or self.stand_in(n, set()) for n in callee.arguments]
        self.run |= composer.run
        twins = [self._twin(node) for node in results]
        name = {"callee": ir.FlatSymbolRefAttr.get(callee.name)}
        self.writer.op("func.call", operands, twins, attributes=name)
        self.grower.values += twins
