"""Following a user's `improve` that gains nothing by itself, since the next rule may.

Matching sees an improvement only once it is taken. Built-in rules are written for that: a step
that gains nothing is an `equal`. Patterns written for a greedy driver are not.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.language.laws import AnyRule, Direction, Records, Rule
from eqopt.egraph.terms.nodes import Node, with_args
from eqopt.egraph.terms.ops import LEAF, Op
from eqopt.egraph.terms.revision import Revision

_LEVELS_ABOVE = 2  # from which a pattern may still look at a detour
_TERMS_FOR_A_NODE = 16
_TERMS_FOR_A_ROUND = 4000
_MOST_SWEEPS = 64


class Step(NamedTuple):
    rule: Rule
    result: Node


class Detours:
    def __init__(self, rules: Iterable[AnyRule], records: Records, costs: CostModel) -> None:
        own = [r for r in rules if isinstance(r, Rule) and not r.builtin and r.verb == "improve"]
        self._directions = [way for rule in own for way in rule.forward if len(way.sources) == 1]
        self._records, self._costs = records, costs
        self._by_op: dict[Op, list[Direction]] = {}
        self.swept: dict[Revision, set[int]] = defaultdict(set)
        """Fingerprints of the programs from which ties were taken, since patterns may loop."""

    def proposals(self, revision: Revision) -> list[tuple[str, list[tuple[Node, Node]]]]:
        """What a few steps make of the nodes at and just above a detour, a step to each pair."""
        if not self._directions:
            return []
        search, levels = _Search(self._steps), dict[Node, int]()
        for node in revision.nodes():
            if any(self._change(revision, node, step) >= 0 for step in search.steps(node)):
                levels[node] = 0
            elif below := [levels[arg] + 1 for arg in node.args if arg in levels]:
                levels.update({node: min(below)} if min(below) <= _LEVELS_ABOVE else {})
            if node in levels and search.found < _TERMS_FOR_A_ROUND:
                search.explore(node)
        return [(name, pairs) for (_, name), pairs in sorted(search.pairs.items())]

    def take_ties(self, revision: Revision, tell: Callable[[str, Node, Node], None]) -> bool:
        """Apply the rules that win ties wherever the cost stays the same. Say if any did."""
        if not any(way.rule.wins_ties for way in self._directions):
            return False
        edits, swept = revision.edits, self.swept[revision]
        while len(swept) < _MOST_SWEEPS and (program := _fingerprint(revision)) not in swept:
            swept.add(program)
            for node in revision.nodes():
                if node in revision.scopes and (step := self._tie(revision, node)):
                    tell(step.rule.name, node, step.result)
                    _replace(revision, node, step.result)
        return revision.edits > edits

    def _tie(self, revision: Revision, node: Node) -> Step | None:
        """None next to a gain, which a tie could hide before extraction has seen it."""
        ties = (
            step
            for step in self._steps(node)
            if step.rule.wins_ties and self._change(revision, node, step) == 0
            if _outline(step.result) != _outline(node)
        )
        tie = next(ties, None)
        for near in (node, *node.args, *revision.users(node)) if tie else ():
            if any(self._change(revision, near, step) < 0 for step in self._steps(near)):
                return None
        return tie

    def _steps(self, node: Node) -> list[Step]:
        op = node.op
        if op not in self._by_op:
            roots = ((way, way.sources[0].op) for way in self._directions if op is not LEAF)
            self._by_op[op] = [way for way, at in roots if at is op or not isinstance(at, Op)]
        ways = self._by_op[op]
        return [Step(w.rule, result) for w in ways for result in w.apply([node], self._records)]

    def _change(self, revision: Revision, node: Node, step: Step) -> int:
        """The sign of what the step does to the cost."""
        built = _built(revision, step.result)
        added = self._total(built)
        uses = Counter([step.result, *(arg for new in built for arg in new.args)])
        dead = [] if uses[node] else [node]
        for count, gone in enumerate(dead, start=1):
            if self._total(dead[:count]) > added:
                return -1
            for arg in gone.args:
                uses[arg] -= 1
                if revision.uses[arg] + uses[arg] == 0:
                    dead.append(arg)
        return int(added > self._total(dead))

    def _total(self, nodes: Iterable[Node]) -> Cost:
        return Cost(*map(sum, zip(*[self._costs.of(node.head) for node in nodes])))


class _Search:
    """Breadth first, from each node in turn."""

    def __init__(self, steps: Callable[[Node], list[Step]]) -> None:
        self.steps = cache(steps)
        self.found = 0
        self.pairs: dict[tuple[int, str], list[tuple[Node, Node]]] = defaultdict(list)
        """By the number of steps before it, so that a term is proposed before it is improved."""

    def explore(self, start: Node) -> None:
        queue, seen = [(start, 0)], {_outline(start)}
        for term, taken in queue:
            for rule, result in self._moves(term, _LEVELS_ABOVE + bool(taken)):
                if len(queue) > _TERMS_FOR_A_NODE:
                    return
                if (outline := _outline(result)) not in seen:
                    seen.add(outline)
                    self.found += 1
                    queue.append((result, taken + 1))
                    self.pairs[taken, rule.name].append((term, result))

    def _moves(self, term: Node, levels: int) -> Iterator[Step]:
        """Steps at the term, and at most `levels` below it."""
        yield from self.steps(term)
        for old in dict.fromkeys(term.args) if levels else ():
            for rule, new in self._moves(old, levels - 1):
                args = tuple([new if arg is old else arg for arg in term.args])
                yield Step(rule, with_args(term, args))


def _outline(node: Node, levels: int = _LEVELS_ABOVE + 2) -> object:
    """Equal for terms that differ only in which copy of an op they hold."""
    if node.op is LEAF or not levels:
        return node
    return node.head, *[_outline(arg, levels - 1) for arg in node.args]


def _built(revision: Revision, result: Node) -> list[Node]:
    """The nodes of a rule's result that the function lacks, operands first."""
    if result in revision.scopes or result.op is LEAF:
        return []
    return [*dict.fromkeys(new for arg in result.args for new in _built(revision, arg)), result]


def _replace(revision: Revision, node: Node, result: Node) -> None:
    made: dict[Node, Node] = {}
    for new in _built(revision, result):
        args = tuple([made.get(arg, arg) for arg in new.args])
        made[new] = revision.insert(new.head, args, revision.scopes[node], revision.anchors[node])
    revision.replace({node: made.get(result, result)}, {node})
    revision.sweep()


def _fingerprint(revision: Revision) -> int:
    numbers = {node: number for number, node in enumerate(revision.nodes())}
    return hash(tuple([(node.head, *[numbers[arg] for arg in node.args]) for node in numbers]))
