"""What one firing does to the other rules' matches, and a small program that shows it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.language.laws import Rule
from eqopt.egraph.language.patterns import Each, Pattern
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder, with_args
from eqopt.egraph.terms.ops import LEAF, OPAQUE, RESULT
from eqopt.egraph.terms.types import Unfit
from eqopt.frontend.bindings import ir
from eqopt.study.draft import Draft
from eqopt.study.greedy import Greedy, Match, names
from eqopt.study.notation import as_function

ENABLES, DISABLES = "enables", "disables"


class Effect(NamedTuple):
    kind: str
    cause: Rule
    target: Rule


class Race(NamedTuple):
    """What a greedy driver leaves if the disabling rule goes first, and if the other does."""

    cause_first: str
    target_first: str
    costs: tuple[Cost, Cost]

    @property
    def harmful(self) -> bool:
        return self.costs[0] > self.costs[1]


@dataclass(frozen=True)
class Witness:
    """A program in which both rules match, and the second no longer does once the first fires."""

    program: str
    with_all: Race
    alone: Race
    """With the two rules alone: no third one repairs the damage, as none may in another tool."""

    @property
    def harm(self) -> tuple[bool, bool, int, float]:
        """For ranking. Witnesses have types of any size, so work counts as a ratio."""
        worse, better = (self.with_all if self.with_all.harmful else self.alone).costs
        ops = worse.ops + worse.constant_ops - better.ops - better.constant_ops
        return self.with_all.harmful, self.alone.harmful, ops, worse.work / max(better.work, 1)


class Excerpt(NamedTuple):
    """The terms that two matches span, cut off from the rest of their function."""

    cause: Node
    target: Node


def fire_and_watch(
    greedy: Greedy, draft: Draft, match: Match, note: Callable[[Effect, Excerpt | None], None]
) -> list[Node]:
    """Do `draft.replace`, and report the matches nearby that it makes and unmakes."""
    before = _matches(greedy, draft, draft.around(match.node))
    excerpts = {
        (rule, node): excerpt_of(match, rule, node)
        for rule, node in before
        if (rule, node) != (match.rule, match.node)
    }
    touched = draft.replace(match.node, match.result)
    heir = draft.now(match.node)
    if heir is match.node:
        return touched
    near = dict.fromkeys([*touched, *draft.around(heir)])
    near.update(dict.fromkeys(now for _, node in before if (now := draft.now(node)) in draft.place))
    after = _matches(greedy, draft, near)
    for (rule, node), excerpt in excerpts.items():
        # A rule that has only moved on to the new ops is not lost.
        moved = node is match.node and any((rule, new) in after for new in touched)
        if rule is not match.rule and (rule, draft.now(node)) not in after and not moved:
            note(Effect(DISABLES, match.rule, rule), excerpt)
    kept = {(rule, draft.now(node)) for rule, node in before if node is not match.node}
    for rule, node in after:
        if (rule, node) not in kept:
            note(Effect(ENABLES, match.rule, rule), None)
    return touched


def _matches(greedy: Greedy, draft: Draft, nodes: Iterable[Node]) -> dict[tuple[Rule, Node], None]:
    return {(m.rule, m.node): None for node in nodes for m in greedy.matches(draft, node)}


def _depth(pattern: Any) -> int:
    if isinstance(pattern, Each):
        return _depth(pattern.pattern)
    if not isinstance(pattern, Pattern):
        return 0
    return 1 + max(map(_depth, pattern.operands), default=0)


def excerpt_of(match: Match, rule: Rule, node: Node) -> Excerpt:
    inside: set[Node] = set()
    for root, spanning in ((match.node, match.rule), (node, rule)):
        level = [root]
        for _ in range(_depth(spanning.law.left)):
            inside.update(level)
            level = [arg for user in level for arg in user.args]
    return _cut(Excerpt(match.node, node), lambda part: part in inside)


def _cut(excerpt: Excerpt, keeps: Callable[[Node], bool]) -> Excerpt:
    """A copy in which the nodes that are not kept are arguments. Small constants stay."""
    copies: dict[Node, Node] = {}

    def copy(node: Node) -> Node:
        if node not in copies:
            if node.literal and node.literal.is_small:
                copies[node] = Node(node.head)
            elif node.op in (LEAF, OPAQUE) or node.literal or not (keeps(node) or node.type.parts):
                copies[node] = leaf(node.type)
            else:
                copies[node] = with_args(node, tuple(map(copy, node.args)))
                copies[node].head = _untagged(copies[node])
        return copies[node]

    return Excerpt(copy(excerpt.cause), copy(excerpt.target))


def _untagged(node: Node) -> Head:
    head = node.head
    return Head.of(head.op, head.inputs, head.attrs, head.type, head.statics)


def witness(greedy: Greedy, effect: Effect, excerpt: Excerpt, costs: CostModel) -> Witness | None:
    """None if the excerpt does not show the effect by itself."""
    roots = _roots(excerpt)
    inputs = [node for node in postorder(roots) if node.op is LEAF]
    pairs = []
    for driver in (greedy, Greedy([effect.cause, effect.target])):
        firsts = (effect.cause, excerpt.cause), (effect.target, excerpt.target)
        drafts = [Draft.of(roots) for _ in firsts]
        for draft, (first, node) in zip(drafts, firsts):
            match = match_of(greedy, draft, first, draft.copy_of[node])
            if match is None:
                return None
            draft.replace(match.node, match.result)
            target = draft.now(draft.copy_of[excerpt.target])
            if first is effect.cause and match_of(greedy, draft, effect.target, target):
                return None
        for draft in drafts:
            driver.run(draft)
        pairs.append(drafts)
    try:
        with_all, alone = (
            Race(
                as_function(a.roots, inputs),
                as_function(b.roots, inputs),
                (a.cost(costs), b.cost(costs)),
            )
            for a, b in pairs
        )
        return Witness(as_function(roots, inputs), with_all, alone)
    except (EqoptError, Unfit, ir.MLIRError):  # generated terms need not have a spelling in MLIR
        return None


def _roots(excerpt: Excerpt) -> Sequence[Node]:
    tops = [excerpt.target] if excerpt.cause in postorder([excerpt.target]) else list(excerpt)
    results = [[make(RESULT, [top], index=i) for i in range(len(top.type.parts))] for top in tops]
    return [root for top, parts in zip(tops, results) for root in parts or [top]]


def match_of(greedy: Greedy, draft: Draft, rule: Rule, node: Node) -> Match | None:
    if node not in draft.place:
        return None
    fitting = [way for way in rule.forward if names(way.sources[0].op, node.op)]
    return next(greedy.matches(draft, node, fitting), None)
