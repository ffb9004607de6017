"""The arithmetic of shapes behind the layout laws: how axes fare in a reshape or transpose.

A reshape keeps row-major order, so an axis starts where the product of the extents before it
says. Two shapes have a *boundary* in common where these products agree.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from eqopt.egraph.terms.types import DYNAMIC, Unfit

Shape = tuple[int, ...]
Perm = tuple[int, ...]

# No extent is a multiple of this prime, so what divides with it in place of `?` divides always.
_UNKNOWN = 2**89 - 1


def permute(items: Sequence[Any], perm: Perm) -> tuple[Any, ...]:
    if len(items) != len(perm):
        raise Unfit("the ranks differ")
    return tuple(items[axis] for axis in perm)


def invert(perm: Perm) -> Perm:
    return tuple(sorted(range(len(perm)), key=perm.__getitem__))


def moves_data(shape: Shape, perm: Perm) -> bool:
    """Whether a transpose changes the order of elements; moving unit axes does not."""
    order = [axis for axis in perm if shape[axis] != 1]
    return order != sorted(order)


def always_fits(source: Shape, target: Shape) -> bool:
    """Whether whatever has the shape `source` can be reshaped to `target`."""
    if DYNAMIC not in target:
        return DYNAMIC not in source and math.prod(source) == math.prod(target)
    step = _known(target)
    return target.count(DYNAMIC) == 1 and step > 0 and _known(source) % step == 0


def kept_axes(source: Shape, target: Shape) -> dict[int, int]:
    """The wide axes of `target` that a reshape neither splits nor merges, with their old places."""
    before, after = solved(source, target)
    places = {(math.prod(before[:axis]), before[axis]): axis for axis in _wide(before)}
    spans = {axis: (math.prod(after[:axis]), after[axis]) for axis in _wide(after)}
    return {axis: places[span] for axis, span in spans.items() if span in places}


def carry(operand: Shape, source: Shape, target: Shape) -> Shape:
    """The shape that broadcasts to `target` as `operand` does to `source`."""
    if len(operand) != len(source) or any(o not in (s, 1) for o, s in zip(operand, source)):
        raise Unfit(f"{operand} does not stretch to {source}")
    before, after = solved(source, target)
    spans = [(o == 1, extent) for o, extent in zip(operand, before) if extent != 1]
    runs = [
        (stretched, math.prod(extent for _, extent in run))
        for stretched, run in groupby(spans, key=lambda span: span[0])
    ]
    stretched = [flag for flag, _ in _subdivide(runs, after)]
    return tuple(1 if flag else extent for flag, extent in zip(stretched, target))


def _wide(shape: Shape) -> list[int]:
    return [axis for axis, extent in enumerate(shape) if extent != 1]


def _known(shape: Shape) -> int:
    return math.prod(extent for extent in shape if extent != DYNAMIC)


def solved(first: Shape, second: Shape) -> tuple[Shape, Shape]:
    """Both sides of a reshape, with a number in place of each `?` that makes their sizes agree."""
    sizes, unknowns = (_known(first), _known(second)), first.count(DYNAMIC)
    if 0 in sizes or unknowns > 1 or unknowns != second.count(DYNAMIC):
        raise Unfit("the extents do not determine each other")
    if not unknowns and sizes[0] != sizes[1]:
        raise Unfit("the sizes differ")
    total = _UNKNOWN * math.lcm(*sizes)
    return (
        tuple(total // sizes[0] if extent == DYNAMIC else extent for extent in first),
        tuple(total // sizes[1] if extent == DYNAMIC else extent for extent in second),
    )


def _subdivide(runs: Sequence[tuple[Any, int]], shape: Shape) -> list[tuple[Any, int]]:
    """For each axis, the label of the run that it lies in and its stride there; None if a unit."""
    result: list[tuple[Any, int]] = []
    pending, label, left = iter(runs), None, 1
    for extent in shape:
        if extent != 1 and left == 1:
            label, left = next(pending)
        if left % extent:
            raise Unfit("an axis spans two runs")
        left //= extent
        result.append((None if extent == 1 else label, left))
    return result
