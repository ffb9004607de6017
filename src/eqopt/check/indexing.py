"""Positions in arrays: affine maps on numpy arrays, and strided slices."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from eqopt.check.program import Step
from eqopt.dialects.affine.maps import AffineMap, Sum
from eqopt.egraph.terms.values import Undefined, Value

_DYNAMIC = -(2**63)


@lru_cache(maxsize=1024)
def _parsed(text: str) -> AffineMap:
    return AffineMap.parse(text)


def map_of(attribute: Any) -> AffineMap:
    return _parsed(str(attribute))


def applied(expression: Sum, variables: Mapping[str, Any]) -> Any:
    """An affine expression on integers or arrays of them."""
    total = expression.constant
    for atom, factor in expression.terms:
        if isinstance(atom, str):
            value = variables[atom]
        else:
            left, right = applied(atom.left, variables), applied(atom.right, variables)
            if atom.operator == "*":
                value = left * right
            elif np.any(right <= 0):
                raise Undefined("an affine division by a number that is not positive")
            elif atom.operator == "mod":
                value = left % right
            else:
                value = left // right if atom.operator == "floordiv" else -(-left // right)
        total = total + value * factor
    return total


def within(position: Sequence[Any], shape: Sequence[int]) -> tuple[Any, ...]:
    """A numpy index, from integers or arrays of them that must all be in bounds."""
    for index, extent in zip(position, shape, strict=True):
        if np.any(index < 0) or np.any(index >= extent):
            raise Undefined(f"an access outside the shape {list(shape)}")
    return tuple(position)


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
