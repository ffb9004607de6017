"""Why two terms are in one class.

egglog keeps no reasons. So its firings are logged, and replayed here into a congruence closure
that does (Nieuwenhuis and Oliveras's proof forest). Nothing is matched here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from eqopt.egraph.language.laws import Direction
from eqopt.egraph.saturate.answers import Recipe
from eqopt.egraph.saturate.database import Database
from eqopt.egraph.saturate.queries import Query, variable
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import LEAF


class Firing(NamedTuple):
    rule: str  # empty where a value has changed with its operands
    direction: Direction | None  # None for a normal form
    sources: tuple[Node, ...]
    result: Node


class Closure:
    """Hash-consed terms in classes, with a tree in each class whose edges are reasons."""

    def __init__(self) -> None:
        self.members: dict[Node, list[Node]] = {}
        self._terms: dict[tuple[Head, tuple[Node, ...]], Node] = {}
        self._leader: dict[Node, Node] = {}
        self._users: dict[Node, list[Node]] = defaultdict(list)
        self._congruent: dict[tuple[Any, ...], Node] = {}
        self._reason: dict[Node, tuple[Node, Firing | None]] = {}

    def leader(self, term: Node) -> Node:
        return self._leader[term]

    def leaf(self, node: Node) -> Node:
        self._leader.setdefault(node, node)
        self.members.setdefault(self._leader[node], [node])
        return node

    def term(self, head: Head, args: tuple[Node, ...]) -> Node:
        if (head, args) not in self._terms:
            term = self._terms[head, args] = self.leaf(Node(head, args))
            for arg in args:
                self._users[self._leader[arg]].append(term)
            self.union(term, self._congruent.setdefault(self._signature(term), term), None)
        return self._terms[head, args]

    def _signature(self, term: Node) -> tuple[Any, ...]:
        return (term.head, *[self._leader[arg] for arg in term.args])

    def union(self, a: Node, b: Node, firing: Firing | None) -> None:
        """A firing of None says that the operands are equal."""
        pending = [(a, b, firing)]
        while pending:
            a, b, firing = pending.pop()
            if len(self.members[self._leader[a]]) > len(self.members[self._leader[b]]):
                a, b = b, a
            small, large = self._leader[a], self._leader[b]
            if small is large:
                continue
            self._hang(a, b, firing)
            for member in self.members[small]:
                self._leader[member] = large
            self.members[large] += self.members.pop(small)
            for user in self._users.pop(small, ()):
                pending.append(
                    (user, self._congruent.setdefault(self._signature(user), user), None)
                )
                self._users[large].append(user)

    def _hang(self, term: Node, parent: Node, firing: Firing | None) -> None:
        """Make `term` the root of its tree, and hang that under `parent`."""
        edge: tuple[Node, Firing | None] = (parent, firing)
        while True:
            above = self._reason.get(term)
            self._reason[term] = edge
            if above is None:
                return
            term, edge = above[0], (term, above[1])

    def path(self, a: Node, b: Node) -> list[tuple[Node, Node, Firing | None]]:
        up, down = self._ancestors(a), self._ancestors(b)
        while len(up) > 1 and len(down) > 1 and up[-2] is down[-2]:
            del up[-1], down[-1]
        assert up[-1] is down[-1]
        return [
            *((x, y, self._reason[x][1]) for x, y in pairwise(up)),
            *((x, y, self._reason[y][1]) for x, y in pairwise(reversed(down))),
        ]

    def _ancestors(self, term: Node) -> list[Node]:
        line = [term]
        while line[-1] in self._reason:
            line.append(self._reason[line[-1]][0])
        return line


class Proofs:
    """Mirrors each load and each firing in a `Closure`. Its terms never change, as nodes do."""

    def __init__(self, database: Database, stage: Stopwatch) -> None:
        self.database, self.stage = database, stage
        self.closure = Closure()
        self.term_of: dict[Node, Node] = {}
        self.improvements: list[Firing] = []
        self._loaded: list[Node] = []  # the term of each `Id`
        self._logs: dict[str, tuple[Query, Recipe, list[int]]] = {}
        self._term_of_value: dict[Any, Node] = {}
        database.declare("(ruleset log) (ruleset unlog)")

    def load(self, nodes: Sequence[Node], changed: Sequence[Node]) -> None:
        """`nodes` get the next `Id`s. Those that have `changed` keep their classes."""
        with self.stage("explain"):
            before = {n: self.term_of[n] for n in (*nodes, *changed) if n in self.term_of}
            self.refresh([*nodes, *changed])
            self._loaded += [self.term_of[node] for node in nodes]
            for node in changed:
                old, new = before.pop(node), self.term_of[node]
                self.closure.union(old, new, Firing("", None, (old,), new))
            for node, old in before.items():
                self.improvements.append(Firing("", None, (old,), self.term_of[node]))

    def refresh(self, nodes: Iterable[Node]) -> None:
        """Give these nodes the terms that they now compute."""
        stale = dict.fromkeys(nodes)
        stack = list(reversed(stale))
        while stack:
            if stack[-1] in stale and (first := [arg for arg in stack[-1].args if arg in stale]):
                stack += first
            elif (node := stack.pop()) in stale:
                del stale[node]
                args = tuple([self.term_of[arg] for arg in node.args])
                is_leaf = node.op is LEAF
                term = self.closure.leaf(node) if is_leaf else self.closure.term(node.head, args)
                self.term_of[node] = term

    def propose(self, rule: str, node: Node, better: Node) -> None:
        self.improvements.append(Firing(rule, None, (self.term_of[node],), self.term_of[better]))

    def watch(self, name: str, match: str, query: Query, recipe: Recipe) -> None:
        variables = sorted({x for _, operands in query.ops for x in operands if x < 0})
        width = len(query.ops) + len(recipe.ops)
        heads = " ".join(f"h{i}" for i in range(width))
        row = f"(Log{name} {heads} {' '.join(map(variable, variables))})"
        self._logs[f"Log{name}"] = query, recipe, variables
        self.database.declare(
            f"(relation Log{name} ({'i64 ' * width}{'Term ' * len(variables)}))\n"
            f"(rule ({match}) ({row}) :ruleset log)\n"
            f"(rule ({row}) ((delete {row})) :ruleset unlog)"
        )

    def record(self) -> None:
        """Log the matches before they are applied: afterwards their classes have merged."""
        with self.stage("explain"):
            self._record()

    def _record(self) -> None:
        self.database.run("(run unlog 1) (run log 1)")
        functions, known = self.database.rows(), self._term_of_value
        for name, (query, recipe, variables) in self._logs.items():
            for row in functions[name].rows:
                columns = row.inputs
                if any(value not in known for value in columns[len(columns) - len(variables) :]):
                    self._name_classes(functions)
                self._replay(query, recipe, variables, columns)

    def _name_classes(self, functions: Any) -> None:
        """Give each of egglog's classes a term."""
        known, number = self._term_of_value, self.database.egglog.value_to_i64
        for row in functions["Id"].rows:
            if row.output not in known:
                known[row.output] = self._loaded[number(row.inputs[0])]
        rows = [
            (row.output, row.inputs)
            for table in self.database.tables.values()
            for row in functions[table].rows
            if row.output not in known
        ]
        while rows := [row for row in rows if row[0] not in known]:
            for value, (head, *operands) in rows:
                if value not in known and all(operand in known for operand in operands):
                    args = tuple(known[operand] for operand in operands)
                    known[value] = self.closure.term(self.database.heads[number(head)], args)

    def _replay(self, query: Query, recipe: Recipe, variables: list[int], row: list[Any]) -> None:
        ops, number = (*query.ops, *recipe.ops), self.database.egglog.value_to_i64
        terms = {x: self._term_of_value[value] for x, value in zip(variables, row[len(ops) :])}
        for index, (_, operands) in enumerate(ops):
            head = self.database.heads[number(row[index])]
            terms[index] = self.closure.term(head, tuple(terms[x] for x in operands))
        direction = recipe.direction
        sources = tuple(terms[root] for root in query.roots)
        firing = Firing(direction.rule.name, direction, sources, terms[recipe.result])
        if recipe.unions:
            self.closure.union(sources[0], firing.result, firing)
        else:
            self.improvements.append(firing)

    def improvements_by_class(self) -> Iterator[tuple[tuple[Node, Node], Firing]]:
        for firing in self.improvements:
            yield (
                (self.closure.leader(firing.sources[0]), self.closure.leader(firing.result)),
                firing,
            )

    def rules_between(self, first: Head, second: Head) -> set[str]:
        """The rules by which one constant equals another, or improves to it."""
        closure = self.closure
        start, end = closure.term(first, ()), closure.term(second, ())
        rules, pairs, classes = {""}, [(start, end)], (closure.leader(start), closure.leader(end))
        if classes[0] is not classes[1]:
            firing = next(f for found, f in self.improvements_by_class() if found == classes)
            rules, pairs = {"", firing.rule}, [(start, firing.sources[0]), (firing.result, end)]
        done = set(pairs)
        while pairs:
            for before, after, reason in closure.path(*pairs.pop()):
                rules.add(reason.rule if reason else "")
                operands = set() if reason else set(zip(before.args, after.args)) - done
                done |= operands
                pairs += operands
        return rules - {""}
