"""Why two terms are in one class.

egglog keeps no reasons. So its firings are logged, and replayed here into a congruence closure
that does (Nieuwenhuis and Oliveras's proof forest). Nothing is matched here.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from eqopt.egraph.language.laws import Direction
from eqopt.egraph.saturate.answers import Oracle, Recipe
from eqopt.egraph.saturate.database import Database
from eqopt.egraph.saturate.queries import Query
from eqopt.egraph.saturate.saturation import Saturation, variable
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.ops import LEAF


class Firing(NamedTuple):
    rule: str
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


class Transcript(Database):
    """A database that keeps the program it has sent, with its rows written out."""

    def __init__(self) -> None:
        super().__init__()
        self.program: list[str] = []

    def send(self, program: str) -> list[Any]:
        self.program.append(program)
        return super().send(program)

    def _insertion(self, relation: str, rows: Any, files: list[Any]) -> str:
        return self.spelled(relation, rows)


class Logged(Saturation):
    """A saturation that mirrors each firing in a `Closure`."""

    def __init__(self, oracle: Oracle, database: Database | None = None) -> None:
        super().__init__(oracle, database=database)
        self.closure = Closure()
        self.term_of: dict[Node, Node] = {}
        self.improvements: list[Firing] = []
        self._logs: dict[str, tuple[Query, Recipe, list[int]]] = {}
        self._term_of_value: dict[Any, Node] = {}
        self.database.declare("(ruleset log) (ruleset unlog)")

    def add(self, nodes: Any) -> None:
        super().add(nodes)
        self._mirror(nodes)

    def propose(self, name: str, proposals: Any) -> None:
        super().propose(name, proposals)
        self._mirror(postorder([better for _, better in proposals], known=self.term_of))
        for node, better in proposals:
            self.improvements.append(
                Firing(name, None, (self.term_of[node],), self.term_of[better])
            )

    def _mirror(self, nodes: Any) -> None:
        for node in nodes:
            args = tuple(self.term_of[arg] for arg in node.args)
            is_leaf = node.op is LEAF
            self.term_of[node] = (
                self.closure.leaf(node) if is_leaf else self.closure.term(node.head, args)
            )

    def _declare_apply(self, number: int, recipe: Recipe) -> str:
        answer, query = super()._declare_apply(number, recipe), self._queries[number]
        variables = sorted({x for _, operands in query.ops for x in operands if x < 0})
        width = len(query.ops) + len(recipe.ops)
        heads = " ".join(f"h{i}" for i in range(width))
        row = f"(Log{answer} {heads} {' '.join(map(variable, variables))})"
        self._logs[f"Log{answer}"] = query, recipe, variables
        self.database.declare(
            f"(relation Log{answer} ({'i64 ' * width}{'Term ' * len(variables)}))\n"
            f"(rule (({answer} {heads}) {self._facts(query)}) ({row}) :ruleset log)\n"
            f"(rule ({row}) ((delete {row})) :ruleset unlog)"
        )
        return answer

    def _apply(self) -> bool:
        """Log the matches first: once they are applied, their classes have merged."""
        self.database.run("(run unlog 1) (run log 1)")
        functions = self.database.rows()
        self._name_classes(functions)
        for name, (query, recipe, variables) in self._logs.items():
            for row in functions[name].rows:
                self._replay(query, recipe, variables, row.inputs)
        return super()._apply()

    def _name_classes(self, functions: Any) -> None:
        """Give each of egglog's classes a term."""
        known, number = self._term_of_value, self.database.egglog.value_to_i64
        if not known:
            loaded = list(self.database.ids)
            for row in functions["Id"].rows:
                known.setdefault(row.output, self.term_of[loaded[number(row.inputs[0])]])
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
