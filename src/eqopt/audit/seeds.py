"""The seeded programs of an audit: instances of rules, their critical pairs, and random ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from random import Random

from eqopt.dialects import arith, records
from eqopt.egraph.language.laws import AnyRule, Rule
from eqopt.egraph.language.patterns import Star, pieces
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Node, make, postorder, with_args
from eqopt.egraph.terms.ops import LEAF, Op
from eqopt.egraph.terms.types import INDEX
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.bindings import ir
from eqopt.study.overlaps import overlaps
from eqopt.verify.programs import random_program
from eqopt.verify.search import Instance, Search, leaves_of
from eqopt.verify.workshop import MISFITS
from eqopt.verify.writer import writing

GROUP = 50
"""How many programs are made at once, about the same rules."""

_FEWEST_RULES, _MOST_RULES = 4, 22
_SHARE_OF_PAIRS = 0.6  # of what the instances leave
_ATTEMPTS = 120

Terms = tuple[str, list[Node]]
"""An origin, and the results of one function."""


def programs(rules: Sequence[AnyRule], total: int, number: int, seed: int) -> list[tuple[str, str]]:
    """The origins and texts of one group. Together the groups go through the rules in turn."""
    random, count = Random(f"{seed} {number}"), min(GROUP, total - number * GROUP)
    share = _share(rules, total, number, seed)
    firings = {rule: found for rule in share if (found := _firings(rule, random))}
    chosen = list(islice(_written(_instances(firings, random)), count))
    pairs = _written(_pairs(firings, random))
    chosen += islice(pairs, int((count - len(chosen)) * _SHARE_OF_PAIRS))
    near = list(firings) or rules
    while len(chosen) < count:
        with suppress(EqoptError, ir.MLIRError, *MISFITS):
            chosen.append(("a random program", random_program(random.randrange(2000), near)))
    return chosen


def _share(rules: Sequence[AnyRule], total: int, number: int, seed: int) -> list[Rule]:
    """Neighbours, since the rules of one file are about the same ops."""
    stated = [rule for rule in rules if isinstance(rule, Rule)]
    size = max(_FEWEST_RULES, min(_MOST_RULES, -(-len(stated) * GROUP // total)))
    shares = [stated[start : start + size] for start in range(0, len(stated), size)] or [[]]
    Random(seed).shuffle(shares)
    return shares[number % len(shares)]


def _firings(rule: Rule, random: Random) -> list[Instance]:
    """The smallest first. A leaf that is static, or stands for several results, has no MLIR."""
    direction = rule.directions[0]
    search = Search(direction, records(), Random(random.random()))
    # A run of operands is mostly of sizes, and few instances have any.
    has_run = any(isinstance(part, Star) for part in pieces(direction.sources))
    found = [f for _ in range(_ATTEMPTS * (10 if has_run else 1)) for f in search.step()]
    written = [
        f for f in found if not any(leaf.static or leaf.type.parts for leaf in leaves_of(f.before))
    ]
    return sorted(written, key=lambda firing: _awkwardness(firing.before))


def _awkwardness(term: Node) -> tuple[bool, int, int]:
    """A tensor without elements or a repeated operand lets a plainer fold hide the rule."""
    nodes = postorder([term])
    repeats = sum(len(node.args) for node in nodes) + 1 - len(nodes)
    return any(0 in (node.type.shape or ()) for node in nodes), repeats, len(nodes)


def _instances(firings: dict[Rule, list[Instance]], random: Random) -> Iterator[Terms]:
    """One of each rule. Known sizes and positions let a folder compete with the rule."""
    for rule, found in firings.items():
        yield f"an instance of {rule.name}", [random.choice(found[:8]).before]
        by_ops: dict[frozenset[Op], Node] = {}
        for term in filter(None, (_with_known_indices(firing.before) for firing in found)):
            by_ops.setdefault(frozenset(node.op for node in postorder([term])), term)
        if by_ops:
            yield f"instances of {rule.name}, with constant indices", list(by_ops.values())[:4]


def _with_known_indices(term: Node) -> Node | None:
    nodes, copies = postorder([term]), dict[Node, Node]()
    for node in nodes:
        if node.op is LEAF and node.type is INDEX:
            copies[node] = make(arith.constant, (), INDEX, value=Literal.of(INDEX, 2))
        elif any(arg in copies for arg in node.args):
            copies[node] = with_args(node, tuple(copies.get(arg, arg) for arg in node.args))
    return copies.get(term)


def _pairs(firings: dict[Rule, list[Instance]], random: Random) -> Iterator[Terms]:
    few = {rule: found[:6] for rule, found in firings.items()}
    found = [*overlaps(few, (), "before"), *overlaps(few, (), "after")]
    random.shuffle(found)
    for inner, outer, candidates in found:
        for _, whole in islice(candidates, 1):
            yield f"a critical pair of {inner.name} and {outer.name}", [whole]


def _written(entries: Iterator[Terms]) -> Iterator[tuple[str, str]]:
    for origin, terms in entries:
        try:
            with writing() as writer:
                writer.finish(terms)
                text = writer.text()
        except (EqoptError, ir.MLIRError, *MISFITS):
            continue
        yield origin, text
