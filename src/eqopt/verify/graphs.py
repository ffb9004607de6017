"""Random terms over a set of ops, with sharing: what normal forms are tested on."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from random import Random

from eqopt.egraph.language.laws import Records
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import RESULT, Op
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.lift import lift
from eqopt.frontend.text.parse import parse
from eqopt.verify.draws import random_type
from eqopt.verify.tape import Tape
from eqopt.verify.workshop import Workshop, dialect_of, sampled


class Grower:
    """Adds ops on the values made so far. Its habits differ from one term to the next."""

    def __init__(self, rng: Random, records: Records) -> None:
        self.shop = Workshop(records)
        self.values: list[Node] = []
        self.constants = rng.choice((0.0, 0.2, 0.4, 0.7, 1.0))
        self.sharing = rng.choice((0.1, 0.4, 0.8))
        self.plain = rng.choice((0.0, 0.8, 1.0))
        self.echo = rng.choice((0.0, 0.5, 1.0))

    def add(self, rng: Random, op: Op, hint: Type | None = None) -> Node | None:
        """Apply `op` to a recent value if it can take one, or else to new ones."""
        for attempt in range(4):
            lead = None
            if self.values and hint is None and attempt < 3:
                lead = self.values[-1] if rng.random() < 0.6 else rng.choice(self.values)
            type_ = lead.type if lead else hint or random_type(rng, dialect_of(op))
            signature = sampled(rng, op, type_)
            if signature is None or (lead and lead.type not in signature[0]):
                continue
            inputs, attrs, result = signature
            places = [at for at, input_ in enumerate(inputs) if lead and input_ is lead.type]
            place = rng.choice(places) if places else None
            args = [
                lead if lead and at == place else self.operand(rng, input_, op)
                for at, input_ in enumerate(inputs)
            ]
            if rng.random() < self.plain:
                wanted = {**attrs, **op.all_defaults}
            else:
                wanted = self.shop.echoed(rng, attrs, self.echo)
            for choice in (wanted, attrs):
                if node := self.shop.attempt(op, args, choice, [result]):
                    return self.offer(node)
        return None

    def offer(self, node: Node) -> Node:
        """Let later ops use the node, or its results if it has several."""
        for index in range(len(node.type.parts)):
            self.offer(self.shop.attempt(RESULT, [node], {"index": index}, [None]) or node)
        if not node.type.parts:
            self.values.append(node)
        return node

    def operand(self, rng: Random, type_: Type, user: Op) -> Node:
        if rng.random() < self.sharing and (alike := [n for n in self.values if n.type is type_]):
            return rng.choice(alike)
        if rng.random() < self.constants:
            with suppress(Unfit):
                return self.shop.random_constant(rng, type_, user)
        return self.offer(self.new_leaf(rng, type_))

    def new_leaf(self, rng: Random, type_: Type) -> Node:
        return self.shop.leaf(type_, static=rng.random() < 0.1)


def random_terms(tape: Tape, ops: Sequence[Op], records: Records) -> list[Node]:
    """The roots of a term that is mostly of a few of `ops`, now and then of their neighbours."""
    rng = tape.turn_to("habits")
    grower = Grower(rng, records)
    first = rng.choice(ops)
    kindred = [op for op in ops if dialect_of(op) == dialect_of(first)]
    favourites = [first, *(rng.choice(rng.choice((kindred, ops))) for _ in range(rng.randrange(4)))]
    neighbours = [op for op in records.values() if dialect_of(op) == dialect_of(first)]
    for step in range(tape.turn_to("length").choice((1, 2, 2, 3, 3, 4, 5, 6, 9))):
        rng = tape.turn_to(step)
        grower.add(rng, rng.choice(neighbours if rng.random() < 0.1 else favourites))
    used = {arg for node in grower.shop.nodes for arg in node.args}
    return [node for node in grower.values if node.args and node not in used]


def terms_in(text: str, records: Records) -> list[Node]:
    """The roots of the functions of a module."""
    module = parse(text, "<example>", allow_unregistered=True)
    with module.context:
        functions = lift(module, Converter(module.context, records))
    return [root for function in functions for root in function.roots]
