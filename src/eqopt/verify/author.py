"""The terms of a random program.

Random ops seldom meet a rule, so about half are instances of the rules' own patterns, each
built on the values before it.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from random import Random

from eqopt.dialects import arith, records, tensor
from eqopt.egraph.language.laws import AnyRule, Direction, Edit, NormalForm, Rule
from eqopt.egraph.terms.nodes import Node, leaf, postorder, with_args
from eqopt.egraph.terms.ops import LEAF, Op
from eqopt.egraph.terms.types import Unfit
from eqopt.verify.graphs import Grower
from eqopt.verify.instances import Instantiator
from eqopt.verify.samples import Sampler, Values, evaluate
from eqopt.verify.search import Search, instances_of, leaves_of
from eqopt.verify.tape import Tape
from eqopt.verify.workshop import dialect_of
from eqopt.verify.writer import Writer

_MOST_ELEMENTS = 1024


@lru_cache(maxsize=4096)
def _stock(rule: Rule | NormalForm, batch: int) -> list[Node]:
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


class Author:
    """Decides what to write. One run on made-up inputs keeps it from ops that are undefined."""

    def __init__(self, rng: Random, writer: Writer, rules: Sequence[AnyRule], batch: int) -> None:
        self.rng, self.writer, self.batch = rng, writer, batch
        rules = [rule for rule in rules if not isinstance(rule, Edit)]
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

    def add_term(self) -> None:
        values = self.grower.values
        kept, node = list(values), None
        with suppress(Unfit):
            node = self._instance() if self.rng.random() < self.density else self._random_op()
        values[:] = kept
        if node is not None and self._is_defined(node):
            self._keep(node)

    def finish(self) -> list[Node]:
        """Return most of what is unused, and a little of the rest."""
        values = [node for node in self.grower.values if node.op is not LEAF or node in self.run]
        wanted = [n for n in values if self.rng.random() < (0.1 if n in self.used else 0.95)]
        results = list(dict.fromkeys(wanted or values[-1:]))
        self.writer.finish(results)
        return results

    def recent(self) -> Node:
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
            direction, recent = rng.choice(rule.directions), self.recent()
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
                copies[node] = self.stand_in(node, set(copies.values()))
            else:
                copies[node] = with_args(node, tuple(copies[arg] for arg in node.args))
        return copies[term]

    def stand_in(self, original: Node, taken: set[Node]) -> Node:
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
