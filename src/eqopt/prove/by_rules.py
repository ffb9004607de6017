"""A chain of rules from A's terms to B's.

Both are saturated in one e-graph, and neither is rewritten: an improvement of B would prove
nothing about B. If that is not enough, A is optimised, and each of its stages is tried in turn.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from eqopt.egraph.engine import Engine
from eqopt.egraph.extract.slots import Choice, Slots
from eqopt.egraph.observer import Observer
from eqopt.egraph.saturate.proofs import Firing, Proofs
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.units import Scope, Unit
from eqopt.prove.pairing import Pair, copied
from eqopt.study.explain import Explainer
from eqopt.study.notation import expression

NewEngine = Callable[[Stopwatch], Engine]

_MOST_STAGES = 12


class Link(NamedTuple):
    rule: str
    direction: str
    before: str
    after: str


@dataclass(frozen=True)
class Chain:
    links: list[Link]
    is_equality: bool


def chain_between(pair: Pair, new_engine: NewEngine) -> Chain | None:
    if direct := _in_one_egraph(pair, pair.a, new_engine):
        return direct
    stages = _Stages(pair)
    engine = new_engine(Stopwatch(stages))
    engine.functions = [stages.revision]
    engine.settle(engine.functions)
    stages.note()
    for links, roots in [*stages.reached[1:-1][:_MOST_STAGES], stages.reached[-1]]:
        if links and (rest := _in_one_egraph(pair, roots, new_engine)):
            return Chain([*links, *rest.links], is_equality=False)
    return None


def _revision_of(roots: Sequence[Node]) -> Revision:
    ops = [node for node in postorder(roots) if node.op is not LEAF]
    return Revision(Unit("@main", dict.fromkeys(ops, Scope()), list(roots)))


class _Stages(Explainer):
    """Keeps A as it is before each extraction, with the steps that have led there."""

    def __init__(self, pair: Pair) -> None:
        super().__init__()
        self.names.update(pair.names)
        self.revision = _revision_of(copied(pair.a))
        self.reached: list[tuple[list[Link], list[Node]]] = []

    def chose(self, engine: Engine, slots: Slots, choice: Choice) -> None:
        self.note()
        super().chose(engine, slots, choice)

    def note(self) -> None:
        links = [Link(**step) for change in self.changes for step in change.steps]
        if not self.reached or len(links) > len(self.reached[-1][0]):
            roots = list(map(self.revision.current, self.revision.unit.roots))
            self.reached.append((links, copied(roots)))


class _Witness(Observer):
    wants_proofs = True


def _in_one_egraph(pair: Pair, start: Sequence[Node], new_engine: NewEngine) -> Chain | None:
    engine, roots = new_engine(Stopwatch(_Witness())), copied([*start, *pair.b])
    engine.functions = [_revision_of(roots)]
    budget = engine.load(engine.functions, [])
    assert engine.proofs
    terms = [engine.proofs.term_of[root] for root in roots]
    goals = list(zip(terms, terms[len(start) :]))
    leader = engine.proofs.closure.leader
    while any(leader(a) is not leader(b) for a, b in goals):
        if engine.saturation.step(budget):
            break
    search = _Search(engine.proofs, pair.names)
    if not all(search.refines(a, b) for a, b in goals):
        return None
    links = [link for a, b in goals for link in search.links(a, b)]
    return Chain(links, all(search.refines(b, a) for a, b in goals))


Way = tuple[Node, Node, Firing | None]
"""Two terms: a firing improves the first to the second, or else its operands do."""


class _Search:
    """Refinement is the least relation that has the equalities and improvements, and congruence."""

    def __init__(self, proofs: Proofs, names: dict[Node, str]) -> None:
        self.closure, self.names = proofs.closure, names
        self._improvements: dict[Node, list[Firing]] = defaultdict(list)
        for (worse, _), firing in proofs.improvements_by_class():
            self._improvements[worse].append(firing)
        self._ways: dict[tuple[Node, Node], Way] = {}
        self._told: set[tuple[Node, Node]] = set()

    def refines(self, a: Node, b: Node) -> bool:
        """List the goals that might help, then settle them from the bottom up."""
        waiting: dict[tuple[Node, Node], list[tuple[tuple[Node, Node], Way]]] = defaultdict(list)
        pending, seen, ready = [self._goal(a, b)], set(), []
        while pending:
            goal = pending.pop()
            if goal not in seen and not self._holds(goal):
                seen.add(goal)
                for way in self._options(*goal):
                    ready.append((goal, way))
                    for part in self._parts(goal, way):
                        waiting[part].append((goal, way))
                        pending.append(part)
        for goal, way in ready:
            if not self._holds(goal) and all(map(self._holds, self._parts(goal, way))):
                self._ways[goal] = way
                ready += waiting[goal]
        return self._holds(self._goal(a, b))

    def _goal(self, a: Node, b: Node) -> tuple[Node, Node]:
        return self.closure.leader(a), self.closure.leader(b)

    def _holds(self, goal: tuple[Node, Node]) -> bool:
        return goal[0] is goal[1] or goal in self._ways

    def _options(self, a: Node, b: Node) -> Iterator[Way]:
        yield from ((f.sources[0], f.result, f) for f in self._improvements[a])
        by_head = defaultdict(list)
        for member in self.closure.members[b]:
            by_head[member.head].append(member)
        for member in self.closure.members[a]:
            yield from ((member, other, None) for other in by_head[member.head] if member.args)

    def _parts(self, goal: tuple[Node, Node], way: Way) -> list[tuple[Node, Node]]:
        first, second, firing = way
        if firing:
            return [self._goal(second, goal[1])]
        return list(map(self._goal, first.args, second.args))

    def links(self, a: Node, b: Node) -> Iterator[Link]:
        """Each shared step is told once."""
        stack: list[Link | tuple[Node, Node]] = [(a, b)]
        while stack:
            item = stack.pop()
            if isinstance(item, Link):
                yield item
            elif item[0] is not item[1] and item not in self._told:
                self._told.add(item)
                stack += reversed(list(self._expanded(*item)))

    def _expanded(self, a: Node, b: Node) -> Iterator[Link | tuple[Node, Node]]:
        goal = self._goal(a, b)
        if goal[0] is goal[1]:
            for way in self.closure.path(a, b):
                yield from self._step(*way)
        else:
            way = self._ways[goal]
            yield from ((a, way[0]), *self._step(*way), (way[1], b))

    def _step(self, a: Node, b: Node, firing: Firing | None) -> list[Link | tuple[Node, Node]]:
        if firing is None:
            return list(zip(a.args, b.args))
        backward = bool(firing.direction and firing.direction.backward) != (firing.result is a)
        before, after = (expression(term, self.names.get) for term in (a, b))
        return [Link(firing.rule, "backward" if backward else "forward", before, after)]
