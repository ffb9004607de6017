"""The part of an e-graph that offers a choice, as plain lists: what extraction reads."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.revision import Revision

ENode = tuple[Head, tuple[int, ...]]


@dataclass
class Snapshot:
    """Classes are numbers, the same whatever order the rules ran in.

    A node that it does not list is alone in its class, which gets a number when it is asked for.
    """

    rows: list[list[ENode]] = field(default_factory=list)
    """The ways to compute each listed class."""
    better: dict[int, list[int]] = field(default_factory=dict)
    """The classes that may stand in for a class."""
    class_of: dict[Node, int] = field(default_factory=dict)
    alone: dict[int, Node] = field(default_factory=dict)
    """The node in each class that is not listed."""
    listed: dict[Revision, list[Node]] = field(default_factory=lambda: defaultdict(list))
    """The nodes of each function that may have a choice."""
    proposed: set[int] = field(default_factory=set)
    """The classes for which a normal form has a proposal."""

    def number(self, node: Node) -> int:
        number = self.class_of.get(node)
        if number is None:
            number = self.class_of[node] = len(self.rows)
            self.rows.append([])
            self.alone[number] = node
        return number

    def row(self, node: Node) -> ENode:
        return node.head, tuple([self.number(arg) for arg in node.args])

    def members(self, number: int) -> list[ENode]:
        return self.rows[number] or [self.row(self.alone[number])]

    def propose(self, revision: Revision, node: Node, better: Node) -> None:
        worse, improved = self.number(node), self.number(better)
        self.listed[revision].append(node)
        self.proposed.add(worse)
        if improved != worse and improved not in self.better.setdefault(worse, []):
            self.better[worse].append(improved)
