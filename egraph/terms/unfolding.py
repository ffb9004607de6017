"""Ops that do several things at once, taken apart for the laws into ops with one role each."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import wraps
from typing import Any, TypeVar

from eqopt.egraph.terms.nodes import Head, Node, postorder, with_args
from eqopt.egraph.terms.ops import Op, Pattern
from eqopt.egraph.terms.types import Unfit

Unfolder = TypeVar("Unfolder", bound=Callable[[Node], Node])
Planner = Callable[[Any], Iterator[tuple[Node, Any]]]

_UNFOLDERS: dict[Op, Callable[[Node], Node]] = {}


def unfolds(*ops: Op) -> Callable[[Unfolder], Unfolder]:
    """Register `unfolder(node)`, which gives the same value by simpler ops or raises `Unfit`."""

    def register(unfolder: Unfolder) -> Unfolder:
        _UNFOLDERS.update(dict.fromkeys(ops, unfolder))
        return unfolder

    return register


def may_unfold(op: Op) -> bool:
    return op in _UNFOLDERS


def unfolded(node: Node) -> Node:
    """The node itself if it is as simple as it gets."""
    try:
        return _UNFOLDERS[node.op](node) if node.op in _UNFOLDERS else node
    except Unfit:
        return node


def unfolding(planner: Planner) -> Planner:
    """Let a normal form's function read the program with every op unfolded."""

    @wraps(planner)
    def on_unfolded(program: Any) -> Iterator[tuple[Node, Any]]:
        if not program.where(lambda head: head.op in _UNFOLDERS):
            yield from planner(program)
            return
        if "_unfolded" not in vars(program):  # the normal forms of one round share it
            vars(program)["_unfolded"] = _View(program)
        view = vars(program)["_unfolded"]
        for node, better in planner(view.program):
            yield from view.proposals(node, better)

    return on_unfolded


class _View:
    def __init__(self, program: Any) -> None:
        self.copies: dict[Node, Node] = {}
        self._origins: dict[Node, Node] = {}
        self._stands_for: dict[Node, list[Node]] = defaultdict(list)
        self._part_of: dict[Node, list[Node]] = defaultdict(list)
        self._parts: dict[tuple[Head, tuple[Node, ...]], Node] = {}
        for node in program.nodes:
            args = tuple([self.copies.get(arg, arg) for arg in node.args])
            copy = node if args == node.args else with_args(node, args)
            if (apart := unfolded(copy)) is not copy:
                copy = self._shared(apart, node)
            self.copies[node] = copy
            self._origins.setdefault(copy, node)
            self._stands_for[copy].append(node)
        uses = Counter(program.uses)
        uses.subtract(arg for node in program.nodes for arg in node.args)
        roots = [self.copies[node] for node in uses.elements() if node in self.copies]
        live = program.over(postorder(roots), roots)
        self.program = replace(program, nodes=live.nodes, uses=live.uses)

    def _shared(self, root: Node, whole: Node) -> Node:
        """`root`, made of the parts that other ops have too."""
        same: dict[Node, Node] = {}
        for part in postorder([root], _below(root, self._origins)):
            args = tuple([same.get(arg, arg) for arg in part.args])
            same[part] = self._parts.setdefault((part.head, args), Node(part.head, args))
            if part is not root:
                self._part_of[same[part]].append(whole)
        return same.get(root, root)

    def proposals(self, node: Node, better: Any) -> Iterator[tuple[Node, Any]]:
        for original in self._stands_for.get(node, ()):
            yield original, self._restored(better)
        for whole in self._part_of.get(node, ()) if isinstance(better, Node) else ():
            root = self.copies[whole]
            if better.type is node.type:
                inner = {node: self._restored(better)}
                args = tuple([self._restored(arg, inner) for arg in root.args])
                yield whole, with_args(root, args)

    def _restored(self, item: Any, given: Mapping[Node, Node] | None = None) -> Any:
        """A term on the unfolded program's nodes, as one on the program's own."""
        if isinstance(item, Pattern):
            return replace(item, operands=tuple(map(self._restored, item.operands)))
        if not isinstance(item, Node):
            return item
        known = {node: self._origins[node] for node in _below(item, self._origins)}
        known.update(given or {})
        for node in postorder([item], known):
            args = tuple([known[arg] for arg in node.args])
            known[node] = node if args == node.args else with_args(node, args)
        return known[item]


def _below(root: Node, marked: Mapping[Node, Node]) -> list[Node]:
    """The first marked nodes on each path down from `root`."""
    found, seen, stack = [], {root}, [root]
    while stack:
        node = stack.pop()
        if node in marked:
            found.append(node)
        else:
            fresh = [arg for arg in dict.fromkeys(node.args) if arg not in seen]
            seen.update(fresh)
            stack += fresh
    return found
