"""Positions in arrays: affine maps on numpy arrays, and strided slices."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from eqopt.check.program import Step
from eqopt.dialects.affine.maps import AffineMap
from eqopt.dialects.linalg.evaluation import applied, within
from eqopt.egraph.terms.values import Undefined, Value

__all__ = ["applied", "map_of", "mixed", "window", "within"]

_DYNAMIC = -(2**63)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> AffineMap:
    return AffineMap.parse(text)


def map_of(attribute: Any) -> AffineMap:
    return _parsed(str(attribute))


def mixed(step: Step, attribute: str, dynamic: Iterator[Value]) -> list[int]:
    """A list that an op holds partly in an attribute and partly in operands."""
    return [next(dynamic).index() if n == _DYNAMIC else n for n in step.attributes[attribute]]


def window(step: Step, dynamic: Sequence[Value], shape: Sequence[int]) -> tuple[Any, ...]:
    """The numpy index of an op's offsets, sizes and strides."""
    operands, slices = iter(dynamic), []
    lists = [mixed(step, f"static_{name}", operands) for name in ("offsets", "sizes", "strides")]
    for offset, size, stride, extent in zip(*lists, shape, strict=True):
        last = offset + (size - 1) * stride
        if size < 0 or (size > 1 and not stride):
            raise Undefined("a slice with a negative size or no stride")
        if size:
            within([offset, last], [extent, extent])
        stop = last + (1 if stride >= 0 else -1)
        slices.append(slice(offset, stop if stop >= 0 else None, stride or 1) if size else slice(0))
    return (*slices, ...)
