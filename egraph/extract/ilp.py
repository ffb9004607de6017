"""Exact extraction, as an integer programme for HiGHS with cycles cut as they turn up."""

from __future__ import annotations

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import networkx as nx

from eqopt.egraph.extract.cost import TIER
from eqopt.egraph.extract.cycles import groups_of
from eqopt.egraph.extract.search import Solver
from eqopt.egraph.extract.slots import Choice, Option, Slots
from eqopt.egraph.terms.errors import missing_extra

_FIELDS_BELOW_WORK = 5
# Doubles cannot tell apart amounts of work further apart than this, so they are solved in turn.
_WIDEST_RANGE = 2**30


def solver(seconds: float) -> Solver:
    """A solver that gives the best it has once `seconds` have passed, over all its calls."""
    try:
        import highspy
    except ImportError:
        raise missing_extra("--extract ilp", "ilp") from None
    deadline = time.monotonic() + seconds
    return lambda slots: _Programme(highspy, slots, deadline).solve()


class _Programme:
    def __init__(self, highspy: Any, slots: Slots, deadline: float) -> None:
        self.slots, self.deadline = slots, deadline
        self.infinity, self.optimal = highspy.kHighsInf, highspy.HighsModelStatus.kOptimal
        groups = groups_of(slots)
        self.columns = [
            (s, option) for group in groups for s in group for option in slots.options[s]
        ]
        self.columns_of: dict[int, list[int]] = {}
        for column, (slot, _) in enumerate(self.columns):
            self.columns_of.setdefault(slot, []).append(column)

        count = len(self.columns)
        self.highs = highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("mip_rel_gap", 0.0)
        highs.addVars(count, [0.0] * count, [1.0] * count)
        highs.changeColsIntegrality(count, range(count), [highspy.HighsVarType.kInteger] * count)
        roots = set(slots.roots)
        for slot, columns in self.columns_of.items():
            highs.addRow(float(slot in roots), 1.0, len(columns), columns, [1.0] * len(columns))
            for operand in {s for column in columns for s in self.columns[column][1].operands}:
                users = [c for c in columns if operand in self.columns[c][1].operands]
                self._at_most(users, self.columns_of[operand])
        for group in groups:
            if len(group) > 1:
                self._cut(group)

    def _at_most(self, fewer: Iterable[int], more: Iterable[int]) -> None:
        row = dict.fromkeys(more, 1.0)
        for column in fewer:
            row[column] = row.get(column, 0.0) - 1.0
        self.highs.addRow(0.0, self.infinity, len(row), list(row), list(row.values()))

    def _cut(self, group: Iterable[int]) -> None:
        """If any of these slots is filled, the first to be filled needs none of the others."""
        members = set(group)
        columns = [column for slot in members for column in self.columns_of[slot]]
        entries = [c for c in columns if members.isdisjoint(self.columns[c][1].operands)]
        for slot in members:
            self._at_most(self.columns_of[slot], entries)

    def solve(self) -> Choice:
        best, count = self.slots.own, len(self.columns)
        for objective in _objectives([option for _, option in self.columns]):
            self.highs.changeColsCost(count, range(count), objective)
            choice = self._acyclic_optimum()
            if choice is None:
                break
            best = choice
            # Later fields may not spend what this one has gained.
            optimum = sum(a for a, (s, o) in zip(objective, self.columns) if best.get(s) is o)
            self.highs.addRow(-self.infinity, optimum + 0.5, count, range(count), objective)
        return best

    def _acyclic_optimum(self) -> Choice | None:
        while (left := self.deadline - time.monotonic()) > 0:
            self.highs.setOptionValue("time_limit", left)
            self.highs.run()
            if self.highs.getModelStatus() != self.optimal:
                break
            taken = self.highs.getSolution().col_value
            choice = self.slots.needed(dict(c for c, x in zip(self.columns, taken) if x > 0.5))
            uses = nx.DiGraph(
                [(slot, s) for slot, option in choice.items() for s in option.operands]
            )
            cycles = [part for part in nx.strongly_connected_components(uses) if len(part) > 1]
            if not cycles:
                return choice
            for cycle in cycles:
                self._cut(cycle)
        return None


def _objectives(options: Sequence[Option]) -> Iterator[list[float]]:
    """The fields of the prices, most important first, in numbers that doubles hold."""
    work = [option.price >> (_FIELDS_BELOW_WORK * TIER) for option in options]
    fields = []
    while any(work):
        floor = max(work) // _WIDEST_RANGE
        fields.append([amount if amount > floor else 0 for amount in work])
        work = [0 if amount > floor else amount for amount in work]
    for place in range(_FIELDS_BELOW_WORK - 1, 1, -1):
        fields.append([(option.price >> (place * TIER)) % (1 << TIER) for option in options])
    for field in fields:
        if any(field):
            unit = max(math.gcd(*field), max(field) // _WIDEST_RANGE)
            yield [amount / unit for amount in field]
