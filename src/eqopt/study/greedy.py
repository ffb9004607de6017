"""A greedy driver for our own rules: forward only, one firing at a time, each for good."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from random import Random
from typing import NamedTuple

from eqopt.dialects import records
from eqopt.egraph.language.binding import bind
from eqopt.egraph.language.laws import AnyRule, Direction, NormalForm, Program, Rule
from eqopt.egraph.language.patterns import CONSTANT, OpClass
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import Op
from eqopt.study.draft import Draft

_STEPS_PER_OP = 4
_LONGEST_LOOP = 24
_MOST_NEIGHBOURS = 64


class Order(NamedTuple):
    """Which op a driver looks at next, and which rule it tries first."""

    name: str
    bottom_up: bool = False
    seed: int | None = None


TOP_DOWN, BOTTOM_UP = Order("top-down"), Order("bottom-up", bottom_up=True)


def orders(seeded: int, first_seed: int = 0) -> list[Order]:
    seeds = range(first_seed, first_seed + seeded)
    return [TOP_DOWN, BOTTOM_UP, *(Order(f"seed {seed}", seed=seed) for seed in seeds)]


class Match(NamedTuple):
    rule: Rule
    node: Node
    result: Node


class _Origin(NamedTuple):
    """The firing that made a node, and the one before it."""

    rule: str
    term: int
    earlier: _Origin | None
    step: int


@dataclass
class Run:
    firings: list[str] = field(default_factory=list)
    loops: set[tuple[str, ...]] = field(default_factory=set)
    """Rules that brought a term back. The driver broke each loop by not firing again."""
    finished: bool = True


class Greedy:
    def __init__(self, rules: Sequence[AnyRule]) -> None:
        self.forward = [way for rule in rules if isinstance(rule, Rule) for way in rule.forward]
        self.normal_forms = [rule for rule in rules if isinstance(rule, NormalForm)]
        self._rooted: dict[Op, list[Direction]] = {}

    def rooted_at(self, op: Op) -> list[Direction]:
        if op not in self._rooted:
            self._rooted[op] = [d for d in self.forward if names(d.sources[0].op, op)]
        return self._rooted[op]

    def matches(
        self, draft: Draft, node: Node, directions: Sequence[Direction] | None = None
    ) -> Iterator[Match]:
        """What each rule would make of a node."""
        for direction in self.rooted_at(node.op) if directions is None else directions:
            others = [_mentions(draft, node, source) for source in direction.sources[1:]]
            results = (
                result
                for mentioned in product(*others)
                for result in direction.apply([node, *mentioned], records())
                if not _same_term(result, node)
            )
            if result := next(results, None):
                yield Match(direction.rule, node, result)

    def run(
        self,
        draft: Draft,
        order: Order = TOP_DOWN,
        fire: Callable[[Match], list[Node]] | None = None,
    ) -> Run:
        """Rewrite to a fixed point. `fire` does a step in place of `draft.replace`, to watch it."""
        run = Run()
        driver = _Driver(self, draft, order, run, fire)
        limit = 200 + _STEPS_PER_OP * len(draft.place)
        while True:
            before = len(run.firings)
            driver.sweep(limit)
            if len(run.firings) == before:
                driver.normalise()
            if len(run.firings) == before or len(run.firings) >= limit:
                run.finished = len(run.firings) < limit
                return run


class _Driver:
    def __init__(
        self,
        greedy: Greedy,
        draft: Draft,
        order: Order,
        run: Run,
        fire: Callable[[Match], list[Node]] | None,
    ) -> None:
        self.greedy, self.draft, self.order, self.run = greedy, draft, order, run
        self.fire = fire or (lambda match: draft.replace(match.node, match.result))
        self.random = None if order.seed is None else Random(order.seed)
        self.origins: dict[Node, _Origin] = {}
        self.terms: dict[Node, int] = {}
        self.normalised: set[int] = set()

    def sweep(self, limit: int) -> None:
        nodes = self.draft.nodes()
        if self.random:
            self.random.shuffle(nodes)
        worklist = deque(reversed(nodes) if self.order.bottom_up else nodes)
        while worklist and len(self.run.firings) < limit:
            node = worklist.popleft()
            if node in self.draft.place:
                touched = self._visit(node)
                if self.random:
                    for again in touched:
                        worklist.insert(self.random.randint(0, len(worklist)), again)
                else:
                    worklist.extendleft(reversed(touched))

    def _visit(self, node: Node) -> list[Node]:
        directions = self.greedy.rooted_at(node.op)
        if self.random:
            directions = self.random.sample(directions, len(directions))
        directions = sorted(directions, key=lambda direction: -direction.rule.benefit)
        for match in self.greedy.matches(self.draft, node, directions):
            origin = self._origin(match)
            if origin is None:
                continue
            touched = self.fire(match)
            if self.draft.now(node) is node:
                continue
            self.run.firings.append(match.rule.name)
            self.origins.update(dict.fromkeys(touched, origin))
            return touched
        return []

    def _origin(self, match: Match) -> _Origin | None:
        """None if this very firing has led here before."""
        known = [self.origins[n] for n in (match.node, *match.node.args) if n in self.origins]
        latest = max(known, key=lambda origin: origin.step, default=None)
        term, path, earlier = self._term(match.node, 3), list[str](), latest
        while earlier and len(path) < _LONGEST_LOOP:
            path.append(earlier.rule)
            if (earlier.rule, earlier.term) == (match.rule.name, term):
                path.reverse()
                first = path.index(min(path))
                self.run.loops.add((*path[first:], *path[:first]))
                return None
            earlier = earlier.earlier
        return _Origin(match.rule.name, term, latest, len(self.run.firings))

    def _term(self, node: Node, depth: int) -> int:
        """A number for a term's structure. Deep down, it is the one that a node first had.

        Weights beside run-time values do not count: a loop may wrap them anew on each trip.
        """
        if node.literal:
            return hash(node.head)
        if depth == 0 or not node.args:
            return self.terms.get(node, hash(node))
        args = [arg for arg in node.args if node.static or not arg.static or not arg.type.is_shaped]
        term = hash((node.head, *[self._term(arg, depth - 1) for arg in args]))
        self.terms.setdefault(node, term)
        return term

    def normalise(self) -> None:
        """Normal forms read the whole program, so they run when no pattern is left."""
        outline = hash(self.draft.outline())
        if outline in self.normalised:
            return
        self.normalised.add(outline)
        program = Program.of(self.draft.roots)
        for form in sorted(self.greedy.normal_forms, key=lambda form: form.late):
            if not any(form.concerns(op) for op in {node.op for node in program.nodes}):
                continue
            before = len(self.run.firings)
            for node, result in reversed(form.propose(program, records())):
                if node in self.draft.place and self.draft.replace(node, result):
                    self.run.firings.append(form.name)
            if len(self.run.firings) > before:
                return


def names(wanted: Op | OpClass, op: Op) -> bool:
    if isinstance(wanted, OpClass):
        return op in wanted
    return wanted is op or (wanted is CONSTANT and "constant" in op.traits)


def _same_term(a: Node, b: Node) -> bool:
    return a is b or (a.head is b.head and bool(a.args or a.literal) and a.args == b.args)


def _mentions(draft: Draft, node: Node, source: object) -> list[Node]:
    """Earlier ops of the block, on the same values as `node`, that fit a rule's further source."""
    below = dict.fromkeys([*node.args, *(arg for operand in node.args for arg in operand.args)])
    near = {user: None for arg in below if not arg.literal for user in draft.around(arg)}
    scope, position = draft.place[node]
    return [
        other
        for other in list(near)[:_MOST_NEIGHBOURS]
        if other is not node
        and draft.place[other][0] is scope
        and draft.place[other][1] <= position
        and next(bind(source, other, {}), None) is not None
        and node not in postorder([other], known=below)
    ]
