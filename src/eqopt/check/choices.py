"""What MLIR leaves open about a float: a NaN's bits, a zero's sign, a rounding under a flag.

A record's `compute` takes one choice. A difference is a fault only if the others show it too.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from eqopt.check.refinement import is_float
from eqopt.dialects.common.kernels import bits_of
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.values import Value

ROUNDING_FLAGS = frozenset({"reassoc", "arcp", "contract", "afn", "fast"})
ZERO_FLAGS = frozenset({"nsz", "fast"})

VARIANTS = 12

_KEEP_BITS = (
    *(".select", ".bitcast", ".negf", ".absf", ".copysign", ".identity"),
    *("stablehlo.negate", "stablehlo.abs", "stablehlo.real", "stablehlo.imag"),
)
_ACCUMULATE = (
    *("conv2d", "conv3d", "matmul", "pool2d", "reduc", "outerproduct", "resize"),
    *("stablehlo.dot", "stablehlo.convolution", "stablehlo.dynamic_conv"),
)
_EITHER_ZERO = ("arith.maxnumf", "arith.minnumf")


class Choices:
    """One of `VARIANTS` other ways to run a program. The first few are the likely ones."""

    def __init__(self, variant: int) -> None:
        self.variant = variant
        self.rng = np.random.default_rng(variant)

    def vary(self, head: Head, operands: Sequence[Value], result: Any) -> Any:
        """The result of an op, or its tuple of them."""
        if isinstance(result, tuple):
            return tuple(self.vary(head, operands, part) for part in result)
        if not is_float(result) or not _is_arithmetic(head):
            return result
        data, flags = result.data, frozenset(head.attrs.get("fastmath", ()))
        alike = [
            v.data for v in operands if (v.data.dtype, v.data.shape) == (data.dtype, data.shape)
        ]
        bits, sign = bits_of(data), bits_of(-np.zeros((), data.dtype))
        varied = np.where(self._coins(data), bits ^ sign, bits)
        is_open = np.isnan(data)
        if flags & ZERO_FLAGS:
            is_open = is_open | (data == 0)
        if head.op.name in _EITHER_ZERO:
            is_open = is_open | ((data == 0) & (bits_of(alike[0]) ^ bits_of(alike[1]) == sign))
        bits = np.where(is_open, varied, bits)
        if self.variant % 6:
            bits = np.where(np.isnan(data), self._nan(data, alike, sign), bits)
        if flags & ROUNDING_FLAGS:
            neighbour = np.where(self._coins(data), np.add(bits, 1), np.subtract(bits, 1))
            is_inside = np.isfinite(data) & (data != 0) & np.isfinite(neighbour.view(data.dtype))
            bits = np.where(is_inside & (self.variant % 3 > 0), neighbour, bits)
        return Value(bits.view(data.dtype), result.poison)

    def _coins(self, like: np.ndarray) -> np.ndarray:
        if self.variant < 3:
            return np.asarray(self.variant != 1)
        return np.asarray(self.rng.random(like.shape) < 0.5)

    def _nan(self, data: np.ndarray, operands: list[np.ndarray], sign: np.ndarray) -> np.ndarray:
        """The plain NaN of either sign, or an operand's, or one with another payload."""
        kind = self.variant % 6
        bits = bits_of(np.asarray(np.nan).astype(data.dtype)) & ~sign
        if kind == 5:
            return np.asarray(bits | 1)
        for operand in {3: operands, 4: operands[::-1]}.get(kind, ()):
            bits = np.where(np.isnan(operand), bits_of(operand), bits)
        return np.asarray(bits | sign if kind == 2 else bits)


def _is_arithmetic(head: Head) -> bool:
    if head.op.lanes or "paired" in head.op.traits:
        return not head.op.name.endswith(_KEEP_BITS)
    if head.op.name in ("stablehlo.scatter", "stablehlo.select_and_scatter", "stablehlo.map") or (
        head.op.name.startswith("linalg.") and head.op.regions
    ):
        return any(_is_arithmetic(node.head) for node in head[head.op.regions[-1]].nodes)
    return any(word in head.op.name for word in _ACCUMULATE)
