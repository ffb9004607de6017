"""Running rules in egglog until nothing changes or a budget is spent.

An iteration has two halves. `ask` finds the rules' queries and reports their heads. `apply`
joins the same queries with the answers, and builds the right-hand sides.
"""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from eqopt.egraph.language.patterns import CONSTANT
from eqopt.egraph.saturate.answers import Oracle, Recipe
from eqopt.egraph.saturate.contradictions import Clash
from eqopt.egraph.saturate.database import Database, finding, making, searching
from eqopt.egraph.saturate.proofs import Proofs
from eqopt.egraph.saturate.queries import Query, Row, Table, variable
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.values import Literal

SATURATED = "saturated"
NODE_LIMIT = "node-limit"
ITERATION_LIMIT = "iteration-limit"
TIMEOUT = "timeout"
FALSE_RULE = "false-rule"

_SURVEYS = {8**power for power in range(1, 8)}
_ROWS_PER_QUERY = 100  # reading this many takes as long as asking one query in vain

# Most matches build nothing new, but this many for each node allowed would overrun the budget.
_MATCHES_PER_NODE = 5
# Answers are rows too, and the slowest to make.
_LEAST_ANSWERS = 100_000


@dataclass(frozen=True)
class Budget:
    nodes: int
    iterations: int
    deadline: float  # on the monotonic clock


class Saturation:
    """The rules at work in one e-graph. Each iteration matches only what is new.

    `clash` tells constants that cannot be equal.
    """

    def __init__(
        self,
        oracle: Oracle,
        database: Database,
        clash: Callable[[Literal, Literal], bool],
        fired: Counter[str],
        proofs: Proofs | None = None,
    ) -> None:
        self.oracle, self.database, self.clash = oracle, database, clash
        self.proofs, self.fired = proofs, fired
        self.iterations = 0
        self.size = 0
        self._met: set[Table] = set()
        self._queries: list[Query] = []
        self._asked: dict[Query, int] = {}  # how many directions it had when last declared
        self._waiting: set[Query] = set()  # for a number to turn up
        self._ask_widths: set[int] = set()
        self._answered: dict[str, list[str]] = {}
        self._recipes: dict[tuple[int, Recipe], str] = {}
        self._rule_of: dict[str, str] = {}
        self._due: set[str] = set()  # the relations of answers that have new matches
        self._productive: set[str] = set()
        self._started = self._heads_met = 0
        self._surveyed = self._surveys = False

    def start(self, surveys: bool = True) -> None:
        """Take in what has been loaded. Without `surveys`, only known kinds of match are found."""
        self._measure(self.database.run("(run drop 1) (run load 1) (print-size)")[-1])
        self._started, self._surveys = self.iterations, surveys
        self._survey()

    def step(self, budget: Budget, held_back: Collection[str] = ()) -> str | None:
        """One iteration. The matches of rules that are held back wait for a later one.

        Gives the reason to stop, if there is one.
        """
        if self.size > budget.nodes:
            return NODE_LIMIT
        if self.iterations - self._started >= budget.iterations:
            return ITERATION_LIMIT
        self.iterations += 1
        if reason := self._ask(budget):
            return reason
        changed = self._apply(held_back)
        self._surveyed = self._surveyed and not changed
        # New kinds of neighbour are looked for when it runs dry, and now and then before.
        is_due = not changed or self.iterations - self._started in _SURVEYS
        if (is_due and not self._surveyed) or self.oracle.with_numbers_in_place(self._waiting):
            changed = self._survey() or changed
        if not changed and not self._due:
            return SATURATED
        return TIMEOUT if time.monotonic() > budget.deadline else None

    def _survey(self) -> bool:
        self._surveyed = True
        return self._surveys and self._declare_queries()

    def _ask(self, budget: Budget) -> str | None:
        """Match and answer. Gives a reason if the run must stop before applying the answers."""
        asks = "".join(f"(print-function Ask{w} :mode csv)" for w in sorted(self._ask_widths))
        report, *tables = self.database.run(f"(run ask 1) {asks}")
        for line in (line for table in tables for line in str(table).splitlines()):
            if line in self._answered:
                self._due.update(self._answered[line])
                continue
            number, *key = map(int, line.split(",")[1:-1])
            if number >= 0:
                self._answered[line] = self._answer(number, key)
                self._due.update(self._answered[line])
            else:
                self._answered[line] = []
                first, second = (self.database.heads[head] for head in key[:2])
                if self.clash(first["value"], second["value"]):
                    raise Clash(first, second)
            if len(self._answered) > max(budget.nodes, _LEAST_ANSWERS):
                return NODE_LIMIT
            if time.monotonic() > budget.deadline:
                return TIMEOUT
        matches = report.report.num_matches_per_rule
        pending = sum(matches.get(name, 0) for name in self._productive)
        return NODE_LIMIT if pending > _MATCHES_PER_NODE * budget.nodes else None

    def _apply(self, held_back: Collection[str]) -> bool:
        if self.proofs:
            self.proofs.record()
        due = sorted(name for name in self._due if self._rule_of[name] not in held_back)
        self._due.difference_update(due)
        if not due:
            self.database.run("(run clear 1)")
            return False
        turn = f"turn{self.iterations}"
        self.database.declare(f"(unstable-combined-ruleset {turn} apply{' apply'.join(due)})")
        _, applied, sizes = self.database.run(f"(run clear 1) (run {turn} 1) (print-size)")
        for name, count in applied.report.num_matches_per_rule.items():
            if count:
                self.fired[self._rule_of[name]] += count
        self._measure(sizes)
        if applied.report.updated:
            self.database.hide_loops()
        return bool(applied.report.updated)

    def _measure(self, output: Any) -> None:
        sizes = dict(output.sizes)
        self.size = sum(sizes[name] for name in self.database.tables.values())

    def _declare_queries(self) -> bool:
        """Declare the queries that could now match; tell whether there were any.

        Declaring one takes half a millisecond, and most of them could not match at all.
        """
        new = [table for table in self.database.tables if table not in self._met]
        self._met.update(new)
        self.oracle.meet(new, self.database.heads[self._heads_met :])
        self._heads_met = len(self.database.heads)
        if (CONSTANT, 0) in new:
            constant = self.database.table(CONSTANT, 0)
            self._declare_ask(-1, f"(= c ({constant} h0)) (= c ({constant} h1)) (< h0 h1)", 2)

        named = self.oracle.possible_with(self._met)
        possible = self.oracle.with_numbers_in_place(named)
        self._waiting = named - possible
        if len(possible) - len(self._asked) > self.size // _ROWS_PER_QUERY:
            possible &= self.oracle.possible(self.database.links())
        # A query that has gained a rule is asked again, as a new query.
        fresh = [s for s in possible if self._asked.get(s) != len(self.oracle.queries[s])]
        for query in self.oracle.in_order(fresh):
            self._asked[query] = len(self.oracle.queries[query])
            facts = self._each_row(searching, query.ops)
            self._declare_ask(len(self._queries), facts, len(query.ops), _uses(query))
            self._queries.append(query)
        return bool(fresh)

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

    def _each_row(
        self, spell: Callable[[str, str, str], str], ops: Sequence[Row], start: int = 0
    ) -> str:
        """Op i is `variable(i)`, and its head is `h{i}`."""
        return " ".join(
            spell(
                variable(i),
                self.database.table(op, len(operands)),
                " ".join([f"h{i}", *map(variable, operands)]),
            )
            for i, (op, operands) in enumerate(ops, start)
        )

    def _answer(self, number: int, key: list[int]) -> list[str]:
        """Gives the relations that have got a row."""
        query, database = self._queries[number], self.database
        key = key[: len(query.ops)]
        heads: tuple[Head, ...] = tuple([database.heads[head] for head in key])
        relations = []
        for recipe, built in self.oracle.answer(query, heads):
            relation = self._recipes.get((number, recipe)) or self._declare_apply(number, recipe)
            database.insert(relation, key + [database.number(head) for head in built])
            relations.append(relation)
        return relations

    def _declare_apply(self, number: int, recipe: Recipe) -> str:
        query = self._queries[number]
        name = self._recipes[number, recipe] = f"Answer{len(self._recipes)}"
        self._rule_of[name] = recipe.direction.rule.name
        self._productive.add(f"ask{number}")
        width = len(query.ops) + len(recipe.ops)
        heads = " ".join(f"h{i}" for i in range(width))
        match = f"({name} {heads}) {self._each_row(finding, query.ops)}"
        actions = [
            self._each_row(making, recipe.ops, len(query.ops)),
            *(f"(Dirty {variable(i)})" for i in range(width)),
            f"({'union' if recipe.unions else 'Better'}"
            f" {variable(query.roots[0])} {variable(recipe.result)})",
        ]
        self.database.declare(
            f"(relation {name} ({' '.join(['i64'] * width)})) (ruleset apply{name})\n"
            f'(rule ({match}) ({" ".join(actions)}) :ruleset apply{name} :name "{name}")'
        )
        if self.proofs:
            self.proofs.watch(name, match, query, recipe)
        return name


def _uses(query: Query) -> str:
    """Actions that only read a match's classes. Without them egglog counts distinct heads alone,
    and the count of matches is what tells beforehand that applying them would overrun the budget.
    """
    operands = sorted({operand for _, operands in query.ops for operand in operands})
    root = variable(query.roots[0])
    return " ".join(f"(ordering-max {root} {variable(x)})" for x in operands if x < 0)
