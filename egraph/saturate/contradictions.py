"""Noticing that a false rule has fired, and finding out which."""

from __future__ import annotations

import numpy as np

from eqopt.egraph.saturate.answers import Oracle, Recipe
from eqopt.egraph.saturate.queries import Query
from eqopt.egraph.saturate.saturation import Saturation, variable
from eqopt.egraph.saturate.snapshot import Snapshot
from eqopt.egraph.terms.values import Literal


def find_clash(snapshot: Snapshot, rounding_may_change: bool) -> tuple[int, str] | None:
    """A class that is, or improves from, one constant and is also another; and the two."""
    for number, members in enumerate(snapshot.nodes):
        if len(members) == 1 and number not in snapshot.better:
            continue
        literals = [head.literal for head, _ in members if head.literal]
        if literals:
            improved = [n for c in snapshot.better.get(number, ()) for n in snapshot.nodes[c]]
            literals += [head.literal for head, _ in improved if head.literal]
        for other in literals[1:]:
            if differ(literals[0], other, rounding_may_change):
                return number, f"constants {literals[0]} and {other}"
    return None


def differ(a: Literal, b: Literal, rounding_may_change: bool) -> bool:
    if a is b or not (a.is_small and b.is_small) or a.data is None or b.data is None:
        return False
    if not a.type.is_float:
        return bool(np.any(a.data != b.data))
    bits = f"u{a.data.dtype.itemsize}"
    same = (a.data.view(bits) == b.data.view(bits)) | (np.isnan(a.data) & np.isnan(b.data))
    return not rounding_may_change and not same.all()


class Witnessed(Saturation):
    """A saturation that notes which rule fired on which class."""

    def __init__(self, oracle: Oracle, *, copying: bool = False) -> None:
        super().__init__(oracle, copying=copying)
        self._names: list[str] = []
        self.database.declare("(relation FiredOn (i64 Term))")

    def actions(self, query: Query, recipe: Recipe) -> list[str]:
        self._names.append(recipe.direction.rule.name)
        note = f"(FiredOn {len(self._names) - 1} {variable(query.roots[0])})"
        return [*super().actions(query, recipe), note]

    def rules_behind(self, snapshot: Snapshot, number: int) -> set[str]:
        """The rules that fired on a class, or on what it is computed from."""
        below, stack = {number}, [number]
        while stack:
            fresh = {c for _, operands in snapshot.nodes[stack.pop()] for c in operands} - below
            below |= fresh
            stack += fresh
        egglog = self.database.egglog
        rows = [row.inputs for row in self.database.rows()["FiredOn"].rows]
        return {
            self._names[egglog.value_to_i64(rule)]
            for rule, value in rows
            if snapshot.class_of_value[value] in below
        }
