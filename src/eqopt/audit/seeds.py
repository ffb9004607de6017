"""The seeded programs of an audit: instances of rules, their critical pairs, and random ones."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from random import Random

from eqopt.dialects import arith
from eqopt.egraph.language.laws import AnyRule, Rule
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Node, make, postorder, with_args
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.types import INDEX
from eqopt.egraph.terms.values import Literal
from eqopt.study.overlaps import examples, overlaps
from eqopt.verify.programs import random_program
from eqopt.verify.search import Instance
from eqopt.verify.workshop import MISFITS
from eqopt.verify.writer import writing

GROUP = 50
"""How many programs are made at once, about the same rules."""

_FEWEST_RULES, _MOST_RULES = 4, 22
_SHARE_OF_PAIRS = 0.6  # of what the instances leave


def programs(rules: Sequence[AnyRule], total: int, number: int, seed: int) -> list[tuple[str, str]]:
    """The origins and texts of one group. Together the groups go through the rules in turn."""
    random, count = Random(f"{seed} {number}"), min(GROUP, total - number * GROUP)
    firings = {
        rule: found
        for rule in _share(rules, total, number, seed)
        if (found := examples(rule.directions[0], random.randrange(1 << 30)))
    }
    chosen = list(islice(_written(_instances(firings, random)), count))
    pairs = _written(_pairs(firings, random))
    chosen += islice(pairs, int((count - len(chosen)) * _SHARE_OF_PAIRS))
    near = list(firings) or rules
    while len(chosen) < count:
        with suppress(EqoptError, *MISFITS):
            chosen.append(("a random program", random_program(random.randrange(2000), near)))
    return chosen


def _share(rules: Sequence[AnyRule], total: int, number: int, seed: int) -> list[Rule]:
    """Neighbours, since the rules of one file are about the same ops."""
    stated = [rule for rule in rules if isinstance(rule, Rule)]
    size = max(_FEWEST_RULES, min(_MOST_RULES, -(-len(stated) * GROUP // total)))
    shares = [stated[start : start + size] for start in range(0, len(stated), size)] or [[]]
    Random(seed).shuffle(shares)
    return shares[number % len(shares)]


def _instances(firings: dict[Rule, list[Instance]], random: Random) -> Iterator[tuple[str, Node]]:
    """One of each rule. Known sizes and positions let a folder compete with the rule."""
    for rule, found in firings.items():
        yield f"an instance of {rule.name}", random.choice(found[:4]).before
        for term in islice(filter(None, (_with_known_indices(f.before) for f in found)), 1):
            yield f"an instance of {rule.name}, with constant indices", term


def _with_known_indices(term: Node) -> Node | None:
    nodes, copies = postorder([term]), dict[Node, Node]()
    for node in nodes:
        if node.op is LEAF and node.type is INDEX:
            copies[node] = make(arith.constant, (), INDEX, value=Literal.of(INDEX, 2))
        elif any(arg in copies for arg in node.args):
            copies[node] = with_args(node, tuple(copies.get(arg, arg) for arg in node.args))
    return copies.get(term)


def _pairs(firings: dict[Rule, list[Instance]], random: Random) -> Iterator[tuple[str, Node]]:
    found = list(chain(overlaps(firings, (), "before"), overlaps(firings, (), "after")))
    random.shuffle(found)
    for inner, outer, candidates in found:
        for _, whole in islice(candidates, 1):
            yield f"a critical pair of {inner.name} and {outer.name}", whole


def _written(terms: Iterator[tuple[str, Node]]) -> Iterator[tuple[str, str]]:
    for origin, term in terms:
        try:
            with writing() as writer:
                writer.finish([term])
                text = writer.text()
        except (EqoptError, *MISFITS):
            continue
        yield origin, text
