"""Views: any chain of reshapes and transposes, as one map from a value to a layout of it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import Axes, role_of
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, Unfit
from eqopt.rules.layout import axes

UNKNOWN = 2**89 - 1
"""Stands for a `?`. No extent is a multiple of this prime, so what divides with it always does."""

Run = tuple[int, int]
"""So many positions, so far apart in the row-major order of a view's source."""


class View(NamedTuple):
    """Loops over `runs`, the last innermost, visit the source in the order of the result.

    Views that `of` makes are equal if they move the same elements to the same places.
    """

    source: Axes
    runs: tuple[Run, ...]
    shape: Axes

    @classmethod
    def of(cls, source: Sequence[int], runs: Iterable[Run], shape: Sequence[int]) -> View:
        joined: list[Run] = []
        for count, stride in runs:
            if count != 1:
                follows = bool(joined) and joined[-1][1] == count * stride
                joined.append((count * joined.pop()[0] if follows else count, stride))
        view = cls(tuple(source), tuple(joined), tuple(shape))
        unknown = [n for n in (*source, *shape, *(n for n, _ in joined)) if n % UNKNOWN == 0]
        return view._scaled(1, math.gcd(*unknown) // UNKNOWN) if unknown else view

    @property
    def reorders(self) -> bool:
        return len(self.runs) > 1

    def _scaled(self, times: int, over: int = 1) -> View:
        """The same, with another number in the place of the `?`."""

        def scaled(numbers: Sequence[int]) -> Axes:
            return tuple(n if n % UNKNOWN else n * times // over for n in numbers)

        runs = tuple((count, stride) for count, stride in map(scaled, self.runs))
        return View(scaled(self.source), runs, scaled(self.shape))


def numbered(shape: Axes) -> Axes:
    if 0 in shape:
        raise Unfit("there is no element to follow")
    return tuple(UNKNOWN if extent == DYNAMIC else extent for extent in shape)


def typed(shape: Sequence[int]) -> Axes:
    return tuple(extent if extent % UNKNOWN else DYNAMIC for extent in shape)


def strides_of(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


@lru_cache(maxsize=4096)
def unchanged(shape: Axes) -> View:
    source = numbered(shape)
    return View.of(source, [(math.prod(source), 1)], source)


def transposing(source: Axes, perm: Axes) -> View:
    runs = axes.permute(list(zip(source, strides_of(source))), perm)
    return View.of(source, runs, axes.permute(source, perm))


@lru_cache(maxsize=4096)
def view_of(head: Head) -> View | None:
    """What a reshape or transpose does, unless it also learns or forgets an extent."""
    try:
        source, shape = dims(head.inputs[0]), dims(head.type)
        if any(x is not head.type for x in head.inputs[1:]):
            return None
        if transpose := role_of(head, roles.Transpose):
            view = transposing(numbered(source), transpose.perm)
            return view if typed(view.shape) == shape else None
        if role_of(head, roles.Reshape):
            before, after = axes.solved(source, shape)
            return View.of(before, [(math.prod(before), 1)], after)
    except Unfit:
        pass
    return None


def split(runs: Sequence[Run], cuts: Iterable[int]) -> list[Run]:
    """The runs, parted wherever they pass one of these distances in the source."""
    ends = sorted({1, *cuts, *(count * stride for count, stride in runs)})
    if any(high % low for low, high in pairwise(ends)):
        raise Unfit("two shapes cut across each other")
    parts = [(high // low, low) for low, high in pairwise(ends)][::-1]
    return [part for count, stride in runs for part in parts if stride <= part[1] < count * stride]


@lru_cache(maxsize=16384)
def composed(first: View, second: View) -> View:
    """`Unfit` in the rare case that no single transpose lies between two reshapes that do it."""
    if first.shape != second.source:
        ours, theirs = math.prod(first.shape), math.prod(second.source)
        common = math.gcd(ours, theirs)
        first, second = first._scaled(theirs // common), second._scaled(ours // common)
    if not first.reorders or not second.reorders:
        return View.of(first.source, (first if first.reorders else second).runs, second.shape)
    steps = list(zip(strides_of([count for count, _ in first.runs]), first.runs))
    runs = [
        next((count, far * (stride // near)) for near, (_, far) in steps if near <= stride)
        for count, stride in split(second.runs, [near for near, _ in steps])
    ]
    return View.of(first.source, runs, second.shape)


@lru_cache(maxsize=16384)
def inverse(view: View) -> View:
    counts = [count for count, _ in view.runs]
    order = sorted(range(len(counts)), key=lambda run: -view.runs[run][1])
    return View.of(
        view.shape, axes.permute(list(zip(counts, strides_of(counts))), tuple(order)), view.source
    )


def between(have: View, want: View) -> View:
    """From one layout of a value to another."""
    return composed(inverse(have), want)


def as_transpose(view: View) -> Axes:
    """The order of the source's own axes that gives the view's order of elements."""
    strides = strides_of(view.source)
    wide = {stride: axis for axis, stride in enumerate(strides) if view.source[axis] != 1}
    runs = split(view.runs, strides)
    if len(runs) != len(wide):
        raise Unfit("an axis is split")
    order = [wide[stride] for _, stride in runs]
    units = [axis for axis, extent in enumerate(view.source) if extent == 1]
    is_all = [view.source[axis] for axis in order] == [n for n in view.shape if n != 1]
    if is_all and len(view.source) == len(view.shape):  # moving unit axes too spares a reshape
        return tuple((units if extent == 1 else order).pop(0) for extent in view.shape)
    return (*units, *order)


def fits(shape: Axes, view: View, multiple: int = 1) -> bool:
    """Whether every value of this shape has the layout, if its `?` is a multiple of `multiple`."""
    if shape.count(DYNAMIC) < 2:
        return all(n % UNKNOWN or multiple * UNKNOWN % n == 0 for n in view.source)
    is_whole = view.source == numbered(shape)
    return is_whole and axes.permute(view.source, as_transpose(view)) == view.shape
