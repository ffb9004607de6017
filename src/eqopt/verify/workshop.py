"""What both generators of terms share: making leaves, constants and valid ops."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from eqopt.egraph.language.laws import Records
from eqopt.egraph.terms.nodes import Head, Node, leaf, make
from eqopt.egraph.terms.ops import Attrs, Op, Signature
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.verify.draws import random_literal, random_type

# A record may take for granted what MLIR's parser ensures, which a random attempt does not.
MISFITS = (Unfit, IndexError, KeyError, ValueError, TypeError, ZeroDivisionError)


class Workshop:
    """Makes the nodes of one instance. Equal ones are one object, as in an e-graph."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self.nodes: list[Node] = []
        self._made: dict[tuple[Head, tuple[Node, ...]], Node] = {}

    def leaf(self, type_: Type, static: bool = False) -> Node:
        self.nodes.append(leaf(type_, static))
        return self.nodes[-1]

    def constant(self, literal: Literal, user: Op) -> Node:
        for op in map(self.records.get, (user.constant, "tosa.const", "complex.constant")):
            if op is not None and (
                node := self.attempt(op, (), {"value": literal}, [literal.type])
            ):
                return node
        raise Unfit(f"no constant op holds a {literal.type}")

    def random_constant(self, rng: Random, type_: Type, user: Op) -> Node:
        nearby: list[Any] = []
        for node in self.nodes[-8:]:
            if node.literal is None:
                nearby += [*(node.type.shape or ()), node.type.width]
            elif node.literal.is_splat:
                nearby += [node.literal.scalar] * 4
        return self.constant(random_literal(rng, type_, nearby), user)

    def attempt(
        self, op: Op, args: Sequence[Node], attrs: Attrs, types: Iterable[Type | None]
    ) -> Node | None:
        """The op with the first of the result types that is valid; None is the inferred one."""
        for type_ in types:
            try:
                node = make(op, args, type_, **attrs)
            except MISFITS:
                continue
            known = self._made.setdefault((node.head, node.args), node)
            if known is node:
                self.nodes.append(node)
            return known
        return None

    def echoed(self, rng: Random, attrs: Attrs, chance: float) -> dict[str, Any]:
        """The attributes, with some taken from earlier nodes: guards often ask that two agree."""
        echoed = dict(attrs)
        for name, value in attrs.items():
            if rng.random() < chance:
                earlier = [node.attrs[name] for node in self.nodes[-8:] if name in node.attrs]
                alike = [other for other in earlier if type(other) is type(value)]
                echoed[name] = rng.choice(alike) if alike else value
        return echoed


def sampled(rng: Random, op: Op, hint: Type) -> Signature | None:
    if not (hint.width or hint.is_shaped):  # such as a TOSA shape, which no tensor may hold
        hint = random_type(rng, dialect_of(op))
    try:
        return op.sample(rng, hint) if op.sample else None
    except Unfit:
        return None


def dialect_of(op: Op) -> str:
    return op.name.partition(".")[0]
