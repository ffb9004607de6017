"""Where a function's terms stand: what extraction needs to know of blocks and dominance."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from eqopt.egraph.terms.nodes import Node

GUESSED_TRIPS = 16
"""How many trips a loop is taken to make, where that is not known."""

_MOST_TRIPS = 2**48


class Loops(NamedTuple):
    """The loops around a block: how many, and how often they run it in all."""

    depth: int = 0
    trips: int = 1

    def within(self, trips: int | None) -> Loops:
        """With one more loop."""
        times = GUESSED_TRIPS if trips is None else max(trips, 1)
        return Loops(self.depth + 1, min(self.trips * times, _MOST_TRIPS))


NO_LOOPS = Loops()


class Scope:
    """A block. It sees the definitions of its ancestors that are numbered below `start`."""

    __slots__ = ("_height", "_leap", "loops", "parent", "start")

    def __init__(
        self, parent: Scope | None = None, start: int = 0, loops: Loops = NO_LOOPS
    ) -> None:
        self.parent = parent  # the block that dominates it; None if it is isolated
        self.start, self.loops = start, loops
        # Myers's skew-binary leaps reach any ancestor in logarithmic time.
        self._height: int = parent._height + 1 if parent else 0
        self._leap: Scope | None = parent
        far = parent and parent._leap
        if parent and far and far._leap:
            is_even = parent._height - far._height == far._height - far._leap._height
            self._leap = far._leap if is_even else parent

    def is_inside(self, outer: Scope) -> bool:
        """Whether `outer` is another block that dominates this one."""
        scope: Scope | None = self.parent
        while scope and scope._height > outer._height:
            leap = scope._leap
            scope = leap if leap and leap._height >= outer._height else scope.parent
        return scope is outer

    def ancestors_among(self, scopes: Collection[Scope]) -> Iterator[Scope]:
        """Quick if the blocks are few, and if this one is shallow."""
        if len(scopes) < self._height:
            yield from filter(self.is_inside, scopes)
            return
        outer = self.parent
        while outer:
            if outer in scopes:
                yield outer
            outer = outer.parent


@dataclass(eq=False)
class Unit:
    """A function's terms."""

    name: str
    definitions: dict[Node, Scope] = field(default_factory=dict)
    """The nodes of the ops in program order, each with its block."""

    roots: list[Node] = field(default_factory=list)
    """The nodes that ops outside the terms use, once for each use."""

    def live_nodes(self) -> list[Node]:
        """What the roots need, operands first and in program order."""
        live = set(self.roots)
        definitions = []
        for node in reversed(self.definitions):
            if node in live:
                definitions.append(node)
                live.update(node.args)
        definitions.reverse()
        used = [*self.roots, *(arg for node in definitions for arg in node.args)]
        return [*dict.fromkeys(n for n in used if n not in self.definitions), *definitions]
