"""Seeded random MLIR programs over all our ops, with casts, flags, regions and sharing.

Random ops seldom meet a rule, so about half of a program is instances of the rules' own
patterns, each built on the values before it.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from random import Random
from typing import Any

from eqopt.egraph.laws import AnyRule, Direction, NormalForm, Rule
from eqopt.egraph.ops import LEAF, Op
from eqopt.egraph.terms import Node, leaf, postorder, with_args
from eqopt.egraph.types import I1, INDEX, Type, Unfit
from eqopt.egraph.values import Literal
from eqopt.frontend import bindings, printing
from eqopt.frontend.bindings import ir
from eqopt.frontend.forms import Forms
from eqopt.rules.ops import arith, records, tensor
from eqopt.verify.graphs import Grower
from eqopt.verify.instances import Instantiator
from eqopt.verify.samples import Sampler, Values, evaluate
from eqopt.verify.search import Search, instances_of, leaves_of
from eqopt.verify.tape import Tape
from eqopt.verify.workshop import Workshop, dialect_of

_SEEDS_PER_STOCK = 2000
_MOST_ELEMENTS = 1024
_DEEPEST = 2


def random_program(seed: int, rules: Sequence[AnyRule]) -> str:
    """A function `@main`. The same seed and rules give the same text."""
    rng = Random(seed)
    with writing() as writer:
        _Author(rng, writer, rules, seed // _SEEDS_PER_STOCK).write()
        return writer.text()


class Writer:
    """Writes terms into one function, whose arguments are the leaves that nothing defines."""

    def __init__(self, context: Any) -> None:
        self.forms = Forms(context, records())
        self.module = ir.Module.parse("func.func @main() { return }")
        self.function = self.module.body.operations[0].operation
        self.block = self.entry = self.function.regions[0].blocks[0]
        self.entry.operations[0].erase()
        self.values: dict[Node, Any] = {}

    def value(self, node: Node) -> Any:
        for part in postorder([node], known=self.values):
            if part.op is LEAF:
                self.values[part] = self.entry.add_argument(self.type(part), ir.Location.current)
            else:
                operands = {arg: self.values[arg] for arg in part.args}
                self.values[part] = self.forms.create(
                    part, operands, self.block.append, ir.Location.current
                )
        return self.values[node]

    def type(self, node: Node) -> Any:
        return self.forms.types.write(node.type)

    def op(
        self, name: str, operands: Sequence[Node], results: Sequence[Node] = (), **rest: Any
    ) -> Any:
        """An op without a record. `results` are new leaves, which then stand for its results."""
        values = [self.value(node) for node in operands]
        op = ir.Operation.create(name, list(map(self.type, results)), values, ip=False, **rest)
        self.block.append(op)
        self.values.update(zip(results, op.results))
        return op

    @contextmanager
    def inside(self, region: Any, arguments: Sequence[Node]) -> Iterator[None]:
        outer, known = self.block, set(self.values)
        types = list(map(self.type, arguments))
        self.block = ir.Block.create_at_start(region, types, [ir.Location.current] * len(types))
        self.values.update(zip(arguments, self.block.arguments))
        yield
        self.block = outer
        self.values = {n: v for n, v in self.values.items() if n in known or n.op is LEAF}

    def finish(self, results: Sequence[Node]) -> None:
        self.op("func.return", results)
        type_ = ir.FunctionType.get(list(self.entry.arguments.types), list(map(self.type, results)))
        self.function.attributes["function_type"] = ir.TypeAttr.get(type_)

    def text(self) -> str:
        printing.verify(self.module)
        return printing.render(self.module)


@contextmanager
def writing() -> Iterator[Writer]:
    with bindings.context() as context, ir.Location.unknown():
        yield Writer(context)


@lru_cache(maxsize=4096)
def _stock(rule: AnyRule, batch: int) -> list[Node]:
    """Terms on which the rule fires. Finding them is slow, so many programs share them."""
    found: list[Node] = []
    for subject in rule.directions if isinstance(rule, Rule) else [rule]:
        search, wanted = Search(subject, records(), Random(f"{rule.name} {batch}")), len(found) + 8
        while len(found) < wanted and search.attempts < 200:
            found += [instance.before for instance in search.step()]
    return found


@cache
def _instantiator(direction: Direction) -> Instantiator:
    return Instantiator(direction, records())


def _shows_nan_bits(node: Node) -> bool:
    """Arithmetic may give a NaN of any sign and payload, but the evaluator knows only one."""
    if not node.op.name.endswith((".bitcast", ".copysign")) or not node.args[-1].type.is_float:
        return False
    sources = postorder(node.args[-1:])
    return any(part.op.lanes and not part.op.name.endswith(".bitcast") for part in sources)


class _Author:
    """Decides what to write. One run on made-up inputs keeps it from ops that are undefined."""

    def __init__(self, rng: Random, writer: Writer, rules: Sequence[AnyRule], batch: int) -> None:
        self.rng, self.writer, self.batch = rng, writer, batch
        self.grower = Grower(rng, records())
        self.grower.constants *= 0.6
        self.run: Values = {}
        self.sampler = Sampler(rng, [], "tame")
        self.sampler.size = rng.choice((1, 2, 3))
        self.used: set[Node] = set()
        # Rules of one file are about the same ops, so they set one another off.
        families = [rng.choice(rules).function.__module__ for _ in range(2 if rules else 0)]
        near = [rule for rule in rules if rule.function.__module__ in families]
        self.rules = rng.choice((near, near, near, list(rules)))
        self.ops = [op for op in records().values() if op.sample]
        self.density = rng.choice((0.0, 0.4, 0.7, 0.7, 1.0)) if rules else 0.0

    def write(self) -> None:
        self._steps(self.rng.choice((2, 3, 5, 8, 12)), 0)
        values = [node for node in self.grower.values if node.op is not LEAF or node in self.run]
        wanted = [n for n in values if self.rng.random() < (0.1 if n in self.used else 0.95)]
        self.writer.finish(list(dict.fromkeys(wanted or values[-1:])))

    def _steps(self, count: int, depth: int) -> None:
        for _ in range(count):
            values = self.grower.values
            kept, kind = list(values), self.rng.random()
            if kind < 0.12 and values and depth < _DEEPEST:
                self.rng.choice((self._branch, self._loop, self._generic))(
                    self._recent(), depth + 1
                )
                continue
            node = None
            with suppress(Unfit):
                node = self._instance() if self.rng.random() < self.density else self._random_op()
            values[:] = kept
            if node is not None and self._is_defined(node):
                self._keep(node)

    def _recent(self) -> Node:
        values = self.grower.values
        return values[-1] if self.rng.random() < 0.6 else self.rng.choice(values)

    def _keep(self, node: Node) -> None:
        known = set(self.grower.values)
        for part in postorder([node], known):
            self.used.update(part.args)
            if part is node or not (part.type.parts or part.literal):
                self.grower.offer(part)
        self.writer.value(node)

    def _is_defined(self, node: Node) -> bool:
        nodes = postorder([node], self.run)
        if any(map(_shows_nan_bits, nodes)):
            return False
        for _ in range(4):
            run = dict(self.run)
            try:
                run |= {new: self.sampler.value(new.type) for new in nodes if new.op is LEAF}
                if evaluate(nodes, run):
                    continue
            except Unfit:
                return False
            if any(not n.type.parts and run[n].data.size > _MOST_ELEMENTS for n in nodes):
                return False
            self.run = run
            return True
        return False

    def _random_op(self) -> Node | None:
        dialects = [dialect_of(node.op) for node in self.grower.values[-4:]]
        near = [op for op in self.ops if dialect_of(op) in dialects]
        ops: Sequence[Op] = self.rng.choice((near, near, self.ops)) or self.ops
        if (
            self.grower.values
            and self.grower.values[-1].type.is_tensor
            and self.rng.random() < 0.15
        ):
            ops = [tensor.cast]
        return self.grower.add(self.rng, self.rng.choice(ops))

    def _instance(self) -> Node | None:
        """A term on which a rule fires, or nearly so; if possible on a recent value."""
        rng = self.rng
        for _ in range(12 if self.grower.values and rng.random() < 0.8 else 0):
            rule = rng.choice(self.rules)
            if isinstance(rule, NormalForm):
                continue
            direction, recent = rng.choice(rule.directions), self._recent()
            roots = _instantiator(direction).draw(Tape(rng), recent.type)
            if not roots or all(node.type is not recent.type for node in leaves_of(roots[0])):
                continue
            if instances_of(direction, roots, records()) or rng.random() < 0.2:
                return self._grafted(roots[0])
        stock = _stock(rng.choice(self.rules), self.batch)
        return self._grafted(rng.choice(stock)) if stock else None

    def _grafted(self, term: Node) -> Node:
        """A copy whose leaves are values that exist, constants or new arguments."""
        copies: dict[Node, Node] = {}
        for node in postorder([term]):
            if node.op is LEAF:
                copies[node] = self._stand_in(node, set(copies.values()))
            else:
                copies[node] = with_args(node, tuple(copies[arg] for arg in node.args))
        return copies[term]

    def _stand_in(self, original: Node, taken: set[Node]) -> Node:
        rng, type_, shop = self.rng, original.type, self.grower.shop
        if original.static or rng.random() < 0.1:
            with suppress(Unfit):
                return shop.random_constant(rng, type_, arith.constant)
        for node in reversed(self.grower.values):
            if node not in taken and node.type is type_ and rng.random() < 0.8:
                return node
        for node in reversed(self.grower.values):
            cast = shop.attempt(tensor.cast, [node], {}, [type_]) if type_.is_tensor else None
            if cast and rng.random() < 0.5:
                return cast
        return leaf(type_)

    def _region(
        self, region: Any, arguments: Sequence[Node], like: Node, fill: Callable[[], None], end: str
    ) -> None:
        """Yield the newest value of `like`'s type."""
        values = self.grower.values
        outer, self.grower.shop = list(values), Workshop(records())
        with self.writer.inside(region, arguments):
            values += arguments
            fill()
            self.writer.op(end, [next(n for n in reversed([like, *values]) if n.type is like.type)])
        values[:], self.grower.shop = outer, Workshop(records())

    def _twin(self, node: Node) -> Node:
        """A leaf that has the node's value in the made-up run."""
        twin = leaf(node.type)
        self.run[twin] = self.run.get(node) or self.sampler.value(node.type)
        return twin

    def _scalar(self, type_: Type, numbers: Sequence[int]) -> Node:
        if self.rng.random() < 0.6:
            literal = Literal.of(type_, self.rng.choice(numbers))
            return self.grower.shop.constant(literal, arith.constant)
        computed = [node for node in self.grower.values if node.type is type_ is I1]
        return self.rng.choice(computed) if computed else leaf(type_)

    def _branch(self, seed: Node, depth: int) -> None:
        result = self._twin(seed)
        self.writer.value(seed)
        op = self.writer.op("scf.if", [self._scalar(I1, (0, 1))], [result], regions=2)
        for region in op.regions:
            self._region(region, [], seed, lambda: self._steps(2, depth), "scf.yield")
        self.grower.offer(result)

    def _loop(self, seed: Node, depth: int) -> None:
        result, shop = self._twin(seed), self.grower.shop
        zero, one = (shop.constant(Literal.of(INDEX, n), arith.constant) for n in (0, 1))
        trips = self._scalar(INDEX, (0, 1, 2, 3))
        if trips.op is LEAF:
            three = shop.constant(Literal.of(INDEX, 3), arith.constant)
            trips = shop.attempt(arith.andi, [trips, three], {}, [INDEX]) or three
        op = self.writer.op("scf.for", [zero, trips, one, seed], [result], regions=1)
        arguments = [self._twin(leaf(INDEX)), self._twin(seed)]
        self._region(op.regions[0], arguments, seed, lambda: self._steps(3, depth), "scf.yield")
        self.grower.offer(result)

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
        attributes = {name: ir.Attribute.parse(text) for name, text in texts.items()}
        result = self._twin(seed)
        op = self.writer.op(
            "linalg.generic", [seed, seed], [result], attributes=attributes, regions=1
        )
        lanes = [self._twin(leaf(seed.type.element)) for _ in range(2)]
        self._region(
            op.regions[0], lanes, lanes[0], lambda: self._steps(2, _DEEPEST), "linalg.yield"
        )
        self.grower.offer(result)
