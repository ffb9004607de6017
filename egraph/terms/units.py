"""Where a function's terms stand: what extraction needs to know of blocks and dominance."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqopt.egraph.terms.nodes import Node


@dataclass(eq=False, slots=True)
class Scope:
    """A block. It sees the definitions of its ancestors that are numbered below `start`."""

    parent: Scope | None  # the block that dominates it; None if it is isolated
    start: int
    loop_depth: int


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
