"""Critical pairs: small terms in which one rule's pattern lies inside another's.

Patterns carry guards written in Python, so they cannot be unified symbolically. Instead each
rule gets a few terms on which it fires, and these are unified two at a time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from random import Random

from eqopt.egraph.laws import Direction, Rule
from eqopt.egraph.ops import LEAF, Op
from eqopt.egraph.terms import Node, leaf, make, postorder
from eqopt.egraph.types import Type, Unfit
from eqopt.egraph.values import Literal
from eqopt.rules.ops import records
from eqopt.verify.search import Search
from eqopt.verify.workshop import MISFITS

_ATTEMPTS, _MOST_ATTEMPTS = 80, 800
_TERMS_PER_OP = 3
_TRIES_PER_PAIR = 12


def examples(direction: Direction, seed: int, effort: int = 1) -> list[Node]:
    """Small terms on which a rule fires, a few for each combination of ops."""
    search = Search(direction, records(), Random(f"{seed} {direction.rule.name}"))
    found: dict[tuple[str, ...], list[Node]] = defaultdict(list)
    while search.attempts < effort * (_ATTEMPTS if found else _MOST_ATTEMPTS):
        for instance in search.step():
            nodes = postorder([instance.before])
            if not any(node.op is LEAF and node.static for node in nodes):  # no MLIR for those
                found[tuple(sorted({node.op.name for node in nodes}))].append(instance.before)
    terms = [sorted(terms, key=_awkwardness)[: _TERMS_PER_OP * effort] for terms in found.values()]
    return sorted((term for some in terms for term in some), key=_awkwardness)


def _awkwardness(term: Node) -> tuple[int, ...]:
    nodes = postorder([term])
    empty = any(0 in (node.type.shape or ()) for node in nodes)
    return empty, len(nodes), sum(len(node.type.text) for node in nodes)


def overlaps(
    terms: dict[Rule, list[Node]], focus: Collection[Rule] = ()
) -> Iterator[tuple[Rule, Rule, Iterator[tuple[Node, Node]]]]:
    """Pairs of an inner and an outer rule, with candidates: the inner node, and the whole term."""
    rooted: dict[Op, dict[Rule, list[Node]]] = defaultdict(lambda: defaultdict(list))
    for rule, some in terms.items():
        for term in some:
            rooted[term.op][rule].append(term)
    for outer, hosts in terms.items():
        sites: dict[Rule, list[tuple[int, Node, Node, Node]]] = defaultdict(list)
        for rank, host in enumerate(hosts):
            for site in postorder([host]):
                for inner, guests in rooted[site.op].items() if site.args else ():
                    if inner is not outer and (not focus or inner in focus or outer in focus):
                        sites[inner] += [
                            (rank + i, host, site, g) for i, g in enumerate(guests[:4])
                        ]
        for inner, tries in sites.items():
            tries.sort(key=lambda entry: entry[0])
            yield inner, outer, _unified([t[1:] for t in tries], 8 if focus else 1)


def _unified(tries: Sequence[tuple[Node, Node, Node]], effort: int) -> Iterator[tuple[Node, Node]]:
    for host, site, guest in tries[: _TRIES_PER_PAIR * effort]:
        try:
            yield _Graft(site, guest).into(host)
        except (*MISFITS, RecursionError):
            continue


class _Graft:
    """Puts `guest` at `site`. Leaves of either take the other's operands; the guest's types win."""

    def __init__(self, site: Node, guest: Node) -> None:
        self.guest = guest
        self.stands_for: dict[Node, Node] = {}
        self.types: dict[Type, Type] = {}
        self.guests = set(postorder([guest]))
        self.built: dict[Node, Node] = {}
        pairs = [(site, guest)]
        while pairs:
            ours, theirs = pairs.pop()
            self.types.setdefault(ours.type, theirs.type)
            if theirs.op is LEAF and ours.op is not LEAF:
                self.stands_for.setdefault(theirs, ours)
                continue
            self.stands_for.setdefault(ours, theirs)
            if ours.op is not LEAF and ours.op is not theirs.op:
                raise Unfit("the patterns differ")
            pairs += zip(ours.args, theirs.args)

    def into(self, host: Node) -> tuple[Node, Node]:
        return self._build(self.guest), self._build(host)

    def _build(self, node: Node) -> Node:
        if node not in self.built:
            other = self.stands_for.get(node)
            self.built[node] = self._build(other) if other else self._rebuild(node)
        return self.built[node]

    def _rebuild(self, node: Node) -> Node:
        type_ = node.type if node in self.guests else self._retyped(node.type)
        if node.op is LEAF:
            return leaf(type_)
        if node.literal:
            same = type_ is node.type
            literal = node.literal if same else Literal.of(type_, node.literal.scalar)
            return make(node.op, (), type_, value=literal)
        args = [self._build(arg) for arg in node.args]
        try:
            return make(node.op, args, type_, **node.attrs)
        except Unfit:
            return make(node.op, args, None, **node.attrs)

    def _retyped(self, type_: Type) -> Type:
        if type_ in self.types:
            return self.types[type_]
        elements = {old.element: new.element for old, new in self.types.items() if old.width > 1}
        element = elements.get(type_.element, type_.element)
        for old, new in self.types.items():
            if (old.kind, old.shape) == (type_.kind, type_.shape) or not (
                old.is_shaped or type_.is_shaped
            ):
                return new.with_element(element)
        return type_.with_element(element)
