"""Running rules in egglog until nothing changes or a budget is spent.

An iteration has two halves. `ask` finds the rules' queries and reports their heads. `apply`
joins the same queries with the answers, and builds the right-hand sides.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from eqopt.egraph.language.patterns import CONSTANT
from eqopt.egraph.saturate.answers import Oracle, Recipe
from eqopt.egraph.saturate.database import Database
from eqopt.egraph.saturate.queries import Query, Table
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.values import Literal

SATURATED = "saturated"
NODE_LIMIT = "node-limit"
ITERATION_LIMIT = "iteration-limit"
TIMEOUT = "timeout"
FALSE_RULE = "false-rule"

# Beyond these, what earlier programs left behind slows each iteration by more than it saves.
_LARGEST_REUSED = 2000
_MOST_REUSED_QUERIES = 600

_SURVEYS = {8**power for power in range(1, 8)}
_ROWS_PER_QUERY = 100  # reading this many takes as long as asking one query in vain

# Most matches build nothing new, but this many for each node allowed would overrun the budget.
_MATCHES_PER_NODE = 5
# Answers are rows too, and the slowest to make. A reused e-graph has fewer than this already.
_LEAST_ANSWERS = 100_000

# A parent sees an improved operand through a copy of itself that reads the improvement.
# Copies go up two levels, as deep as patterns look, and further only where one simplifies.
_COPYING = """(relation Copy (Term Term))
(relation Simpler (Term Term))
(relation Spread (Term Term i64))
(rule ((Simpler a b)) ((Spread a b 2)) :ruleset apply)
(rule ((Copy a b) (Simpler b c)) ((Simpler a c) (Better a c)) :ruleset apply)"""
_MOST_COPIED_OPERANDS = 4


@dataclass(frozen=True)
class Budget:
    nodes: int
    iterations: int
    deadline: float  # on the monotonic clock


class Saturation:
    """One e-graph. `copying` lets patterns match through `improve` edges."""

    def __init__(
        self, oracle: Oracle, *, copying: bool = False, database: Database | None = None
    ) -> None:
        self.oracle, self.copying = oracle, copying
        self.database = database or Database()
        self.fired: Counter[str] = Counter()
        self.iterations = 0
        self.size = 0
        self.is_reused = self._saturated = False
        self._met: set[Table] = set()
        self._queries: list[Query] = []
        self._asked: dict[Query, int] = {}  # how many directions it had when last declared
        self._ask_widths: set[int] = set()
        self._answered: set[str] = set()
        self._recipes: dict[tuple[int, Recipe], str] = {}
        self._rule_of: dict[str, str] = {}
        self._productive: set[str] = set()
        if copying:
            self.database.declare(_COPYING)

    @property
    def is_worth_reusing(self) -> bool:
        """Declaring queries is most of the work on a small program, and the next needs the same."""
        heads = self.database.heads
        return (
            self._saturated
            and not self.copying
            and self.size + len(heads) < _LARGEST_REUSED
            and len(self._queries) + len(self._recipes) < _MOST_REUSED_QUERIES
            and all(head.literal is None or head.literal.is_small for head in heads)
        )

    def empty(self) -> None:
        """Make room for another program. Queries and answers stay."""
        self.database.empty()
        self.fired, self.iterations, self.size, self._saturated = Counter(), 0, 0, False
        self.is_reused = True

    def add(self, nodes: Sequence[Node]) -> None:
        self.database.load(nodes)

    def propose(self, name: str, proposals: Sequence[tuple[Node, Node]]) -> None:
        """Record a normal form's improvements."""
        database = self.database
        database.load(postorder([better for _, better in proposals], known=database.ids))
        for node, better in proposals:
            database.insert("LoadBetter", (database.ids[node], database.ids[better]))
        self.fired[name] += len(proposals)

    def run(self, budget: Budget, clash: Callable[[Literal, Literal], bool]) -> str:
        """Saturate, and say why it stopped. `clash` tells constants that cannot be equal."""
        self._measure(self.database.run("(run load 1) (print-size)")[-1])
        self._declare_queries()
        surveyed = True
        while self.size <= budget.nodes:
            if self.iterations >= budget.iterations:
                return ITERATION_LIMIT
            self.iterations += 1
            if reason := self._ask(budget, clash):
                return reason
            changed = self._apply()
            surveyed = surveyed and not changed
            # New kinds of neighbour are looked for when it runs dry, and now and then before.
            if not surveyed and (not changed or self.iterations in _SURVEYS):
                changed, surveyed = self._declare_queries() or changed, True
            if not changed:
                self._saturated = True
                return SATURATED
            if time.monotonic() > budget.deadline:
                return TIMEOUT
        return NODE_LIMIT

    def _ask(self, budget: Budget, clash: Callable[[Literal, Literal], bool]) -> str | None:
        """Match and answer. Gives a reason if the run must stop before applying the answers."""
        asks = "".join(f"(print-function Ask{w} :mode csv)" for w in sorted(self._ask_widths))
        report, *tables = self.database.run(f"(run ask 1) {asks}")
        for line in (line for table in tables for line in str(table).splitlines()):
            if line in self._answered:
                continue
            self._answered.add(line)
            number, *key = map(int, line.split(",")[1:-1])
            if number >= 0:
                self._answer(number, key)
            elif clash(*(self.database.heads[head]["value"] for head in key[:2])):
                return FALSE_RULE
            if len(self._answered) > max(budget.nodes, _LEAST_ANSWERS):
                return NODE_LIMIT
            if time.monotonic() > budget.deadline:
                return TIMEOUT
        matches = report.report.num_matches_per_rule
        pending = sum(matches.get(name, 0) for name in self._productive)
        return NODE_LIMIT if pending > _MATCHES_PER_NODE * budget.nodes else None

    def _apply(self) -> bool:
        _, applied, sizes = self.database.run("(run clear 1) (run apply 1) (print-size)")
        report = applied.report
        for name, count in report.num_matches_per_rule.items():
            if count and name in self._rule_of:
                self.fired[self._rule_of[name]] += count
        self._measure(sizes)
        return bool(report.updated)

    def _measure(self, output: Any) -> None:
        sizes = dict(output.sizes)
        self.size = sum(sizes[name] for name in self.database.tables.values())

    def _declare_queries(self) -> bool:
        """Declare the queries that could now match; tell whether there were any.

        Declaring one takes half a millisecond, and most of them could not match at all.
        """
        new = [table for table in self.database.tables if table not in self._met]
        self._met.update(new)
        self.oracle.meet(new)
        if (CONSTANT, 0) in new:
            constant = self.database.table(CONSTANT, 0)
            self._declare_ask(-1, f"(= c ({constant} h0)) (= c ({constant} h1)) (< h0 h1)", 2)
        for table in new if self.copying else ():
            self._declare_copying(table)

        possible = self.oracle.possible_with(self._met)
        if len(possible) - len(self._asked) > self.size // _ROWS_PER_QUERY:
            possible = self.oracle.possible(self.database.links())
        # A query that has gained a rule is asked again, as a new query.
        fresh = [s for s in possible if self._asked.get(s) != len(self.oracle.queries[s])]
        for query in self.oracle.in_order(fresh):
            self._asked[query] = len(self.oracle.queries[query])
            self._declare_ask(len(self._queries), self._facts(query), len(query.ops), _uses(query))
            self._queries.append(query)
        return bool(fresh or (new and self.copying))

    def _declare_ask(self, number: int, query: str, count: int, more: str = "") -> None:
        width = 4
        while width < count:
            width *= 4
        if width not in self._ask_widths:
            self._ask_widths.add(width)
            row = f"(Ask{width} s {' '.join(f'h{i}' for i in range(width))})"
            self.database.declare(
                f"(relation Ask{width} (i64{' i64' * width}))\n"
                f"(rule ({row}) ((delete {row})) :ruleset clear)"
            )
        heads = " ".join([f"h{i}" for i in range(count)] + ["0"] * (width - count))
        self.database.declare(
            f"(rule ({query}) ((Ask{width} {number} {heads}) {more})"
            f' :ruleset ask :name "ask{number}")'
        )

    def _facts(self, query: Query) -> str:
        return " ".join(
            f"(= {variable(i)} {self._call(op, f'h{i}', operands)})"
            for i, (op, operands) in enumerate(query.ops)
        )

    def _call(self, op: Any, head: str, operands: Sequence[int]) -> str:
        table = self.database.table(op, len(operands))
        return f"({' '.join([table, head, *map(variable, operands)])})"

    def _answer(self, number: int, key: list[int]) -> None:
        query, database = self._queries[number], self.database
        key = key[: len(query.ops)]
        heads: tuple[Head, ...] = tuple([database.heads[head] for head in key])
        for recipe, built in self.oracle.answer(query, heads):
            relation = self._recipes.get((number, recipe)) or self._declare_apply(number, recipe)
            database.insert(relation, key + [database.number(head) for head in built])

    def _declare_apply(self, number: int, recipe: Recipe) -> str:
        query = self._queries[number]
        name = self._recipes[number, recipe] = f"Answer{len(self._recipes)}"
        self._rule_of[name] = recipe.direction.rule.name
        self._productive.add(f"ask{number}")
        width = len(query.ops) + len(recipe.ops)
        heads = " ".join(f"h{i}" for i in range(width))
        actions = " ".join(self.actions(query, recipe))
        self.database.declare(
            f"(relation {name} ({' '.join(['i64'] * width)}))\n"
            f"(rule (({name} {heads}) {self._facts(query)}) ({actions})"
            f' :ruleset apply :name "{name}")'
        )
        return name

    def actions(self, query: Query, recipe: Recipe) -> list[str]:
        """What egglog does on a match. Op i is `variable(i)`, and its head is `h{i}`."""
        actions = [
            f"(let {variable(i)} {self._call(op, f'h{i}', operands)})"
            for i, (op, operands) in enumerate(recipe.ops, start=len(query.ops))
        ]
        pair = f"{variable(query.roots[0])} {variable(recipe.result)}"
        actions.append(f"({'union' if recipe.unions else 'Better'} {pair})")
        builds_ops = any(operands for _, operands in recipe.ops)
        if self.copying and not (recipe.unions and builds_ops):
            actions.append(f"(Simpler {pair})")
        return actions

    def _declare_copying(self, table: Table) -> None:
        op, arity = table
        for position in range(arity if arity <= _MOST_COPIED_OPERANDS else 0):
            operands = [~i for i in range(arity)]
            parent = self._call(op, "h", operands)
            old, new = variable(~position), variable(~arity)
            operands[position] = ~arity
            self.database.declare(
                f"(rule ((Spread {old} {new} levels) (> levels 0) (!= {old} {new}) (= p {parent}))"
                f" ((let q {self._call(op, 'h', operands)}) (Better p q) (Copy p q)"
                " (Spread p q (- levels 1))) :ruleset apply)"
            )


def _uses(query: Query) -> str:
    """Actions that only read a match's classes. Without them egglog counts distinct heads alone,
    and the count of matches is what tells beforehand that applying them would overrun the budget.
    """
    operands = sorted({operand for _, operands in query.ops for operand in operands})
    root = variable(query.roots[0])
    return " ".join(f"(ordering-max {root} {variable(x)})" for x in operands if x < 0)


def variable(number: int) -> str:
    """The egglog variable for an op or a variable of a query."""
    return f"n{number}" if number >= 0 else f"x{~number}"
