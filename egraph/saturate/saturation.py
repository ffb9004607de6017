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
from eqopt.egraph.saturate.database import Database
from eqopt.egraph.saturate.proofs import Proofs
from eqopt.egraph.saturate.queries import Query, Table, variable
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

    `clash` tells constants that cannot be equal. With `scheduled`, rules may be held back.
    """

    def __init__(
        self,
        oracle: Oracle,
        database: Database,
        clash: Callable[[Literal, Literal], bool],
        fired: Counter[str],
        proofs: Proofs | None = None,
        scheduled: bool = False,
    ) -> None:
        self.oracle, self.database, self.clash = oracle, database, clash
        self.proofs, self.scheduled = proofs, scheduled
        self.fired = fired
        self.iterations = 0
        self.size = 0
        self._met: set[Table] = set()
        self._queries: list[Query] = []
        self._asked: dict[Query, int] = {}  # how many directions it had when last declared
        self._waiting: set[Query] = set()  # for a number to turn up
        self._ask_widths: set[int] = set()
        self._answered: set[str] = set()
        self._recipes: dict[tuple[int, Recipe], str] = {}
        self._rule_of: dict[str, str] = {}
        self._rulesets: dict[str, str] = {}
        self._productive: set[str] = set()
        self._started = self._heads_met = 0
        self._surveyed = self._surveys = False

    def start(self, surveys: bool = True) -> None:
        """Take in what has been loaded. Without `surveys`, only known kinds of match are found."""
        self._measure(self.database.run("(run drop 1) (run load 1) (print-size)")[-1])
        self._started, self._surveys = self.iterations, surveys
        self._survey()

    def step(self, budget: Budget, held_back: Collection[str] = ()) -> str | None:
        """One iteration. Gives the reason to stop, if there is one."""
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
        if not changed and self._rulesets.keys().isdisjoint(held_back):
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
                continue
            self._answered.add(line)
            number, *key = map(int, line.split(",")[1:-1])
            if number >= 0:
                self._answer(number, key)
            else:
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
        rulesets = [name for rule, name in sorted(self._rulesets.items()) if rule not in held_back]
        runs = "".join(f"(run {name} 1)" for name in ("apply", *rulesets))
        _, *applied, sizes = self.database.run(f"(run clear 1) {runs} (print-size)")
        for output in applied:
            for name, count in output.report.num_matches_per_rule.items():
                if count:
                    self.fired[self._rule_of[name]] += count
        self._measure(sizes)
        return any(output.report.updated for output in applied)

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
            self._declare_ask(len(self._queries), self._facts(query), len(query.ops), _uses(query))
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
        rule = self._rule_of[name] = recipe.direction.rule.name
        if self.scheduled and rule not in self._rulesets:
            self._rulesets[rule] = f"apply{len(self._rulesets)}"
            self.database.declare(f"(ruleset {self._rulesets[rule]})")
        self._productive.add(f"ask{number}")
        width = len(query.ops) + len(recipe.ops)
        match = f"({name} {' '.join(f'h{i}' for i in range(width))}) {self._facts(query)}"
        self.database.declare(
            f"(relation {name} ({' '.join(['i64'] * width)}))\n"
            f"(rule ({match}) ({' '.join(self._actions(query, recipe))})"
            f' :ruleset {self._rulesets.get(rule, "apply")} :name "{name}")'
        )
        if self.proofs:
            self.proofs.watch(name, match, query, recipe)
        return name

    def _actions(self, query: Query, recipe: Recipe) -> list[str]:
        """What egglog does on a match. Op i is `variable(i)`, and its head is `h{i}`."""
        actions = [
            f"(let {variable(i)} {self._call(op, f'h{i}', operands)})"
            for i, (op, operands) in enumerate(recipe.ops, start=len(query.ops))
        ]
        pair = f"{variable(query.roots[0])} {variable(recipe.result)}"
        seen = [f"(Dirty {variable(i)})" for i in range(len(query.ops) + len(recipe.ops))]
        return [*actions, *seen, f"({'union' if recipe.unions else 'Better'} {pair})"]


def _uses(query: Query) -> str:
    """Actions that only read a match's classes. Without them egglog counts distinct heads alone,
    and the count of matches is what tells beforehand that applying them would overrun the budget.
    """
    operands = sorted({operand for _, operands in query.ops for operand in operands})
    root = variable(query.roots[0])
    return " ".join(f"(ordering-max {root} {variable(x)})" for x in operands if x < 0)
