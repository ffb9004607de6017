"""Values for the leaves of a term, and the term's value on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from eqopt.egraph.terms import Node
from eqopt.egraph.types import DYNAMIC, Type
from eqopt.egraph.values import Undefined, Unsupported, Value, dtype_of, wrap
from eqopt.verify.draws import random_float, random_integer

Values = dict[Node, Any]


def evaluate(nodes: Sequence[Node], values: Values) -> tuple[Node, Undefined] | None:
    """Add the values of `nodes`, operands first. Stops at undefined behaviour, and returns it."""
    for node in nodes:
        if node not in values:
            if node.op.compute is None:
                raise Unsupported(f"{node.op} has no meaning")
            try:
                values[node] = node.op.compute(node.head, *[values[arg] for arg in node.args])
            except Undefined as undefined:
                return node, undefined
    return None


class Sampler:
    """Draws the values of one run. They agree in style, and often in their dynamic sizes."""

    def __init__(self, rng: Random, nodes: Sequence[Node], style: str) -> None:
        """`style` is "tame" (distinct and moderate), "edge", or "poison" (edges, some poison)."""
        self.rng, self.style = rng, style
        self.shapes = [node.type.shape for node in nodes if node.type.is_shaped and node.type.shape]
        self.extents = [n for shape in self.shapes for n in shape if n != DYNAMIC]
        self.size = rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 6))
        self.nearby = [n.literal.scalar for n in nodes if n.literal and n.literal.is_splat]

    def value(self, type_: Type) -> Value:
        dtype, rng = dtype_of(type_), self.rng
        shape = self._shape(type_)
        count = math.prod(shape)
        numbers = [self._number(type_) for _ in range(min(count, 24))]
        if count > len(numbers):
            numbers = rng.choices(numbers, k=count)
        with np.errstate(all="ignore"):
            data = wrap(numbers, type_.width) if type_.is_int else np.array(numbers).astype(dtype)
        poison = None
        if self.style == "poison" and rng.random() < 0.5:
            poison = np.array([rng.random() < 0.5 for _ in range(count)], bool).reshape(shape)
        return Value(data.reshape(shape), poison)

    def _shape(self, type_: Type) -> tuple[int, ...]:
        rng, shape = self.rng, type_.shape
        if shape is None:
            shape = rng.choice([*self.shapes * 3, (DYNAMIC,) * rng.randrange(4)])
        if DYNAMIC not in shape:
            return shape
        model = rng.choice([*(other for other in self.shapes if len(other) == len(shape)), shape])
        return tuple(
            extent if extent != DYNAMIC else like if like != DYNAMIC else self._extent()
            for extent, like in zip(shape, model)
        )

    def _extent(self) -> int:
        rng = self.rng
        return self.size if rng.random() < 0.6 else rng.choice((1, 2, 3, 4, *self.extents))

    def _number(self, type_: Type) -> Any:
        rng = self.rng
        if type_.is_index and not type_.is_shaped and (self.style == "tame" or rng.random() < 0.6):
            return rng.choice((0, 0, 1, self._extent(), self._extent()))
        if self.style == "tame":
            if type_.is_int:
                return rng.randint(1, 3) if self.size < 2 else rng.randint(-100, 100)
            return rng.uniform(0.5, 4) * (1 if self.size % 2 else rng.choice((1, -1)))
        if rng.random() < 0.25:
            if type_.is_int:
                return rng.getrandbits(type_.width)
            return rng.uniform(-2, 2) * 2.0 ** rng.randint(-16, 16)
        if type_.is_int:
            return random_integer(rng, type_.element, self.nearby)
        return random_float(rng, type_, self.nearby)
