"""Values for the leaves of a term, and the term's value on them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from eqopt.check import inputs
from eqopt.check.choices import Choices
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, dtype_of, wrap

Values = dict[Node, Any]

_TAME = (inputs.PLAIN, inputs.PLAIN, inputs.POSITIVE, inputs.SMALL)
_WILD = (inputs.EDGES, inputs.EDGES, inputs.EDGES, inputs.BITS)


def evaluate(
    nodes: Sequence[Node], values: Values, choices: Choices | None = None
) -> tuple[Node, Undefined] | None:
    """Add the values of `nodes`, operands first. Stops at undefined behaviour, and returns it."""
    for node in nodes:
        if node not in values:
            if node.op.compute is None:
                raise Unsupported(f"{node.op} has no meaning")
            operands = [values[arg] for arg in node.args]
            try:
                result = node.op.compute(node.head, *operands)
            except Undefined as undefined:
                return node, undefined
            values[node] = choices.vary(node.head, operands, result) if choices else result
    return None


class Sampler:
    """Draws the values of one run. They agree in style, and often in their dynamic sizes."""

    def __init__(self, rng: Random, nodes: Sequence[Node], style: str) -> None:
        """`style` is "tame" (distinct and moderate), "edge", or "poison" (edges, some poison)."""
        self.rng, self.style = rng, style
        self.bits = np.random.default_rng(rng.getrandbits(32))
        self.numbers = rng.choice(_TAME if style == "tame" else _WILD)
        self.shapes = [node.type.shape for node in nodes if node.type.is_shaped and node.type.shape]
        self.extents = [n for shape in self.shapes for n in shape if n != DYNAMIC]
        self.size = rng.choice((0, 1, 1, 2, 2, 3, 3, 4, 6))
        self.nearby = [n.literal.scalar for n in nodes if n.literal and n.literal.is_splat]

    def value(self, type_: Type) -> Value:
        """Raises `Unsupported` for a type that has no values."""
        rng, shape = self.rng, self._shape(type_)
        dtype_of(type_)
        if math.prod(max(extent, 1) for extent in shape) > 2**20:
            raise Unsupported(f"values as large as {type_}")
        if type_ is INDEX and (self.style == "tame" or rng.random() < 0.6):
            data = wrap(rng.choice((0, 0, 1, self._extent(), self._extent())), INDEX.width)
        else:
            data = inputs.draw(self.bits, type_, shape, self.numbers, self.nearby).data
        if self.style == "poison" and rng.random() < 0.5:
            return Value(data, np.asarray(self.bits.random(shape) < 0.5))
        return Value(data)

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
