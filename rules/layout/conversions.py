"""Spelling a view in a dialect's reshapes and transposes, and what that costs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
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


def _spellings(x: Node, view: View, likes: Sequence[Head]) -> Iterator[Node]:
    if not view.reorders:
        with suppress(Unfit):
            yield followed(x, view, None, likes)
            return
    for route in (transposing_first, transposing_last, transposing_between):
        with suppress(Unfit):
            yield followed(x, view, route(view), likes)


def converted(x: Node, view: View, *likes: Head) -> Node:
    """By the fewest ops."""
    found = min(_spellings(x, view, likes), key=lambda it: len(postorder([it], [x])), default=None)
    if found is None:
        raise Unfit("the view cannot be spelled")
    return found


class Conversion(NamedTuple):
    price: int
    heads: tuple[Head, ...]


class Conversions:
    """The spellings that one program needs, each worked out once."""

    def __init__(self, price: Price) -> None:
        self.price = price
        self._known: dict[tuple[Type, bool, View, tuple[Head, ...]], Conversion | None] = {}

    def of(
        self, type_: Type, static: bool, view: View, likes: tuple[Head, ...]
    ) -> Conversion | None:
        key = type_, static, view, likes
        if key not in self._known:
            self._known[key] = None
            with suppress(Unfit):
                x = leaf(type_.with_shape(typed(view.source)), static)
                steps = postorder([converted(x, view, *likes)], [x])
                if all(len(node.args) == 1 for node in steps):
                    heads = tuple(node.head for node in steps)
                    self._known[key] = Conversion(sum(map(self.price, heads)), heads)
        return self._known[key]
