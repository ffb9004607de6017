"""Critical pairs: small terms in which one rule's pattern lies inside another's.

Patterns carry guards written in Python, so they cannot be unified symbolically. Instead each
rule gets a few terms on which it fires, and these are unified two at a time.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import inf
from random import Random

from eqopt.dialects import records
from eqopt.egraph.language.laws import Direction, Rule
from eqopt.egraph.language.patterns import Pattern, pieces
from eqopt.egraph.terms.nodes import Node, leaf, make, postorder
from eqopt.egraph.terms.ops import LEAF, Op
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.study.greedy import names
from eqopt.verify.search import Instance, Search
from eqopt.verify.workshop import MISFITS

_ATTEMPTS, _MOST_ATTEMPTS = 100, 400
_TERMS_PER_OP = 3
_TRIES_PER_PAIR = 8
# A leaf may come to stand for a term that holds it, and a number may not fit its new type.
_NO_GRAFT = (*MISFITS, RecursionError, OverflowError)


def examples(direction: Direction, seed: int, effort: int = 1) -> list[Instance]:
    """Small firings of a rule, a few for each combination of ops."""
    search = Search(direction, records(), Random(f"{seed} {direction.rule.name}"))
    found: dict[tuple[str, ...], list[Instance]] = defaultdict(list)
    last_news = 0
    while search.attempts < effort * min(last_news + _ATTEMPTS if found else inf, _MOST_ATTEMPTS):
        kinds = len(found)
        for instance in search.step():
            nodes = postorder([instance.before])
            if not any(node.op is LEAF and node.static for node in nodes):  # no MLIR for those
                found[tuple(sorted({node.op.name for node in nodes}))].append(instance)
        last_news = search.attempts if len(found) > kinds else last_news
    best = [sorted(some, key=_awkwardness)[: _TERMS_PER_OP * effort] for some in found.values()]
    return sorted((instance for some in best for instance in some), key=_awkwardness)


def _awkwardness(instance: Instance) -> tuple[int, ...]:
    nodes = postorder([instance.before])
    degenerate = any(0 in (node.type.shape or ()) for node in nodes)
    implied = sum(node.op.write is not None for node in nodes)  # more to read once written out
    return degenerate, len(nodes), implied, sum(len(node.type.text) for node in nodes)


def may_overlap(direction: Direction, firings: Sequence[Instance]) -> bool:
    """Whether a rule's pattern names any op of these firings."""
    nodes = postorder([term for firing in firings for term in (firing.before, firing.after)])
    ops = {node.op for node in nodes if node.args}
    parts = [part for part in pieces(direction.sources[0]) if isinstance(part, Pattern)]
    return any(names(part.op, op) for part in parts for op in ops)


def overlaps(
    firings: dict[Rule, list[Instance]], focus: Collection[Rule], side: str
) -> Iterator[tuple[Rule, Rule, Iterator[tuple[Node, Node]]]]:
    """Pairs of an inner and an outer rule, each with candidates: a node, and the whole term.

    The inner rule can fire at the node. The outer one fits its `side`: "before" or "after".
    """
    rooted: dict[Op, dict[Rule, list[Instance]]] = defaultdict(lambda: defaultdict(list))
    for rule, some in firings.items():
        for firing in some:
            rooted[getattr(firing, side).op][rule].append(firing)
    for outer, hosts in firings.items():
        sites: dict[Rule, list[tuple[int, Node, Node, Instance]]] = defaultdict(list)
        for rank, host in enumerate(firing.before for firing in hosts):
            for site in (node for node in postorder([host]) if node.args):
                for inner, guests in rooted[site.op].items():
                    if inner is not outer and (not focus or inner in focus or outer in focus):
                        sites[inner] += [
                            (rank + i, host, site, g) for i, g in enumerate(guests[:4])
                        ]
        for inner, tries in sites.items():
            tries.sort(key=lambda entry: entry[0])
            yield inner, outer, _unified(tries[: _TRIES_PER_PAIR * (8 if focus else 1)], side)


def _unified(
    tries: Sequence[tuple[int, Node, Node, Instance]], side: str
) -> Iterator[tuple[Node, Node]]:
    for _, host, site, guest in tries:
        for adapts in (False, True)[: 1 + (site.type.element is not guest.before.type.element)]:
            try:
                terms = [getattr(guest, side), guest.before]
                yield _Graft(site, *(_with_elements(terms, site.type) if adapts else terms)).into(
                    host
                )
            except _NO_GRAFT:
                continue


def _with_elements(terms: Sequence[Node], like: Type) -> list[Node]:
    """The terms with the element type of their result changed throughout."""
    old, copies = terms[0].type.element, dict[Node, Node]()
    if old.is_complex:
        raise Unfit("a complex constant has no other element type")
    for node in postorder(terms):
        type_ = node.type.with_element(like.element) if node.type.element is old else node.type
        copies[node] = _remade(node, [copies[arg] for arg in node.args], type_)
    return [copies[term] for term in terms]


def _remade(node: Node, args: Sequence[Node], type_: Type) -> Node:
    if node.op is LEAF:
        return leaf(type_)
    if node.literal:
        literal = node.literal if type_ is node.type else Literal.of(type_, node.literal.scalar)
        return make(node.op, (), type_, value=literal)
    try:
        return make(node.op, args, type_, **node.attrs)
    except Unfit:
        return make(node.op, args, None, **node.attrs)


class _Graft:
    """Unifies `guest` with `site`, and puts `source` there: the guest, or what becomes it.

    The leaves of either term take the other's operands, and the guest's types win.
    """

    def __init__(self, site: Node, guest: Node, source: Node) -> None:
        self.site, self.source = site, source
        self.stands_for: dict[Node, Node] = {}
        self.types: dict[Type, Type] = {}
        self.guests = set(postorder([guest, source]))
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
        self.built[self.site] = inner = self._build(self.source)
        return inner, self._build(host)

    def _build(self, node: Node) -> Node:
        if node not in self.built:
            other = self.stands_for.get(node)
            self.built[node] = self._build(other) if other else self._rebuild(node)
        return self.built[node]

    def _rebuild(self, node: Node) -> Node:
        type_ = node.type if node in self.guests else self._retyped(node.type)
        return _remade(node, [self._build(arg) for arg in node.args], type_)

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
