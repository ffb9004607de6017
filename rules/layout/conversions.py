"""Spelling a view in a dialect's reshapes and transposes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, Node, leaf, postorder
from eqopt.egraph.terms.roles import Axes, spell
from eqopt.egraph.terms.types import DYNAMIC, Type, Unfit
from eqopt.rules.layout import axes
from eqopt.rules.layout.views import View, as_transpose, inverse, typed

Price = Callable[[Head], int]


class Route(NamedTuple):
    """A reshape to `middle`, a transpose, and a reshape to the view's shape. Any may be idle."""

    middle: Axes
    perm: Axes


def transposing_first(view: View) -> Route:
    return Route(view.source, as_transpose(view))


def transposing_last(view: View) -> Route:
    back = as_transpose(inverse(view))
    return Route(axes.permute(view.shape, back), axes.invert(back))


def transposing_between(view: View) -> Route:
    """With the fewest axes."""
    order = tuple(sorted(range(len(view.runs)), key=lambda run: -view.runs[run][1]))
    return Route(tuple(view.runs[run][0] for run in order), axes.invert(order))


def followed(x: Node, view: View, route: Route | None, likes: Sequence[Head]) -> Node:
    """`x` in the view, by ops in the first of the dialects of `likes` that has them."""
    shape = view.source
    if route is not None:
        x = _reshaped(x, shape, route.middle, likes)
        if route.perm != tuple(sorted(route.perm)):
            x = _spelled(roles.Transpose(route.perm), x, likes)
        shape = axes.permute(route.middle, route.perm)
    return _reshaped(x, shape, view.shape, likes)


def _reshaped(x: Node, source: Axes, shape: Axes, likes: Sequence[Head]) -> Node:
    if source == shape:
        return x
    if typed(shape).count(DYNAMIC) > 1:
        raise Unfit("the extents do not determine each other")
    return _spelled(roles.Reshape(typed(shape)), x, likes)


def _spelled(role: roles.Role, x: Node, likes: Sequence[Head]) -> Node:
    for like in likes:
        with suppress(Unfit):
            return spell(role, like, x)
    raise Unfit(f"no dialect at hand spells {role}")


def _routes(view: View) -> list[tuple[int, Route | None]]:
    """Each with the least number of ops that it takes."""
    found: list[tuple[int, Route | None]] = [] if view.reorders else [(0, None)]
    for way in (transposing_first, transposing_last, transposing_between):
        with suppress(Unfit):
            middle, perm = route = way(view)
            found.append(
                (1 + (middle != view.source) + (axes.permute(middle, perm) != view.shape), route)
            )
    return sorted(found, key=lambda it: it[0])


def converted(x: Node, view: View, *likes: Head) -> Node:
    """By the fewest ops."""
    best, fewest = None, math.inf
    for least, route in _routes(view):
        if fewest > max(least, 1):
            with suppress(Unfit):
                found = followed(x, view, route, likes)
                if (count := len(postorder([found], [x]))) < fewest:
                    best, fewest = found, count
    if best is None:
        raise Unfit("the view cannot be spelled")
    return best


@lru_cache(maxsize=16384)
def spelling(
    type_: Type, static: bool, view: View, likes: tuple[Head, ...]
) -> tuple[Head, ...] | None:
    """The ops that convert a value with the elements of `type_`, in order."""
    with suppress(Unfit):
        x = leaf(type_.with_shape(typed(view.source)), static)
        steps = postorder([converted(x, view, *likes)], [x])
        if all(len(node.args) == 1 for node in steps):
            return tuple(node.head for node in steps)
    return None
