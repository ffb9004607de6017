"""The arithmetic of shapes behind the layout laws: how axes fare in a reshape or transpose.

A reshape keeps row-major order, so an axis starts where the product of the extents before it
says. Two shapes have a *boundary* in common where these products agree.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate, groupby, pairwise
from operator import mul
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


def plainest(shape: Shape, perm: Perm) -> Perm:
    """The one permutation with the same result that keeps unit axes in their order."""
    units = (axis for axis, extent in enumerate(shape) if extent == 1)
    return tuple(next(units) if shape[axis] == 1 else axis for axis in perm)


def inner_units(shape: Shape) -> int:
    """How many unit axes lie between wider ones."""
    wide = _wide(shape)
    return wide[-1] - wide[0] + 1 - len(wide) if wide else 0


def always_fits(source: Shape, target: Shape) -> bool:
    """Whether whatever has the shape `source` can be reshaped to `target`."""
    if DYNAMIC not in target:
        return DYNAMIC not in source and math.prod(source) == math.prod(target)
    step = _known(target)
    return target.count(DYNAMIC) == 1 and step > 0 and _known(source) % step == 0


def groups(fine: Shape, coarse: Shape) -> tuple[tuple[int, ...], ...]:
    """Which axes of `fine` merge into each axis of `coarse`."""
    fine, coarse = solved(fine, coarse)
    result, axis = [], 0
    for index, extent in enumerate(coarse):
        first, size = axis, 1
        is_last = index == len(coarse) - 1
        while axis < len(fine) and (axis == first or size < extent or is_last):
            size, axis = size * fine[axis], axis + 1
        if size != extent or axis == first:
            raise Unfit(f"{fine} does not collapse to {coarse}")
        result.append(tuple(range(first, axis)))
    return tuple(result)


def keeps_dynamic_axis(source: Shape, target: Shape) -> bool:
    """Whether a reshape neither splits nor merges the `?`."""
    here, there = source.index(DYNAMIC), target.index(DYNAMIC)
    return _known(source) == _known(target) and _known(source[:here]) == _known(target[:there])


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


def follow(axis: int, source: Shape, target: Shape) -> tuple[int, Fraction]:
    """The axis of `target` that starts where `axis` does, and its steps per step of `axis`.

    Slicing, joining, padding or tiling along the two does the same.
    """
    before, after = solved(source, target)
    start = math.prod(before[:axis])
    found = [index for index in range(len(after)) if math.prod(after[:index]) == start]
    units = [index for index in found if after[index] == 1]
    if source[axis] == 1 and units:
        # Of several unit axes in a row, take the one with as many after it.
        later = sum(math.prod(before[: i + 1]) == start for i in range(axis + 1, len(before)))
        found = [units[max(0, len(units) - 1 - later)]]
    if not found or DYNAMIC in (source[axis], target[found[-1]]):
        raise Unfit(f"no axis of {target} starts with axis {axis} of {source}")
    return found[-1], Fraction(target[found[-1]], source[axis])


def scaled(number: int, ratio: Fraction) -> int:
    if number == DYNAMIC or number * ratio.numerator % ratio.denominator:
        raise Unfit("a cut falls inside an axis")
    return int(number * ratio)


def reshape_first(source: Shape, perm: Perm, target: Shape) -> tuple[Shape, Perm]:
    """For a transpose and then a reshape, the shape and permutation of the other order.

    It exists if each axis of `target` is a contiguous range of the index into `source`.
    """
    turned, after = solved(permute(source, perm), target)
    before = permute(turned, invert(perm))
    runs: list[tuple[int, int]] = []  # the stride in `source`, and the extent
    for axis, extent in zip(perm, turned):
        stride = math.prod(before[axis + 1 :])
        if extent != 1:
            follows = bool(runs) and runs[-1][0] == stride * extent
            runs.append((stride, extent * runs.pop()[1] if follows else extent))
    strides = [stride * step if stride else 0 for stride, step in _subdivide(runs, after)]
    order = _with_units(target, sorted(_wide(target), key=lambda axis: -strides[axis]))
    if sorted(before) == sorted(after) and [before[axis] for axis in _wide(source)] == [
        after[axis] for axis in order if after[axis] != 1
    ]:  # moving the unit axes too spares the reshape
        units, others = ([a for a in order if (after[a] == 1) is unit] for unit in (True, False))
        order = tuple((units if extent == 1 else others).pop(0) for extent in source)
    return permute(target, order), invert(order)


def transpose_first(source: Shape, middle: Shape, perm: Perm) -> tuple[Perm, Shape]:
    """For a reshape and then a transpose, the permutation and shape of the other order."""
    shape, back = reshape_first(permute(middle, perm), invert(perm), source)
    return invert(back), shape


def refine(first: Shape, second: Shape) -> Shape:
    """The shape with the boundaries of both, and no unit axis."""
    both = solved(first, second)
    cuts = sorted({1, *(cut for shape in both for cut in accumulate(shape, mul))})
    if any(high % low for low, high in pairwise(cuts)):
        raise Unfit(f"{first} and {second} cut across each other")
    extents = [high // low for low, high in pairwise(cuts)]
    return tuple(extent if extent % _UNKNOWN else DYNAMIC for extent in extents)


def _wide(shape: Shape) -> list[int]:
    return [axis for axis, extent in enumerate(shape) if extent != 1]


def _with_units(shape: Shape, order: Sequence[int]) -> Perm:
    """An order of the wide axes, in which each unit axis stays behind the axis it follows.

    So each order has one place for the unit axes, by whichever steps it is reached.
    """
    ends = dict(pairwise([-1, *_wide(shape), len(shape)]))
    return tuple(axis for first in (-1, *order) for axis in range(max(first, 0), ends[first]))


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
