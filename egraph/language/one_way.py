"""Which way each rule runs, and why one does not run backwards."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from eqopt.egraph.language.laws import (
    AnyRule,
    Edit,
    Law,
    NormalForm,
    Rule,
    RuleInstance,
    is_matchable,
    values_in,
)
from eqopt.egraph.language.patterns import CONSTANT, Call, Pattern, Var, pieces

BOTH, REUSING, JOINS = "both", "reusing", "joins"
REFINES, DROPS = "it refines", "it drops an operand"
ANY_VALUE, SWAMPS = "backwards it would match any value", "it was measured to swamp the e-graph"
UNEXPLAINED = "its author has switched the other way off"

ROUNDING_PACKS = frozenset({"fast-math", "expand-squares", "narrow-f64"})
"""The packs whose rules may round differently, and take NaN and infinity for absent."""


def way(rule: AnyRule) -> tuple[str, str]:
    """One of the phrases above, and what more there is to say."""
    if isinstance(rule, NormalForm):
        return ANY_VALUE, "a normal form computes its result, so no pattern describes it"
    if isinstance(rule, Edit):
        return ANY_VALUE, "it edits the program in place, so no pattern describes its result"
    ways = [_way(law) for law in (rule.rules if isinstance(rule, RuleInstance) else [rule])]
    return next((found for found in ways if not runs_both_ways(found[0])), ways[0])


def runs_both_ways(phrase: str) -> bool:
    return phrase in (BOTH, REUSING, JOINS)


def counts(rules: Iterable[AnyRule]) -> dict[str, int]:
    """How many run each way. An instance is not counted beside its law, nor is an edit a law."""
    laws = [r for r in rules if isinstance(r, Rule) and not isinstance(r, RuleInstance)]
    found = Counter(way(rule)[0] for rule in laws)
    return dict(found.most_common())


def _way(rule: Rule) -> tuple[str, str]:
    law = rule.law
    if not law.creates:
        return JOINS, ""
    if any(direction.backward for direction in rule.whole_law):
        return REUSING if law.reuses else BOTH, ""
    if dropped := _dropped(law):
        return DROPS, ", ".join(sorted(dropped))
    if law.verb == "improve" and rule.pack not in ROUNDING_PACKS:
        return REFINES, ""
    if law.swamps:
        return SWAMPS, law.swamps
    right = law.right
    if isinstance(right, Var):
        return ANY_VALUE, "its right side is a variable"
    if right.op is CONSTANT if isinstance(right, Pattern) else not isinstance(right, Call):
        return ANY_VALUE, "its right side is a constant"
    if not is_matchable(right):
        return ANY_VALUE, "its right side is computed, so no pattern describes it"
    if law.verb == "improve":
        return REFINES, "it gives up exactness, and only for the form on its right"
    if rule.ways_back():
        return UNEXPLAINED, ""
    return ANY_VALUE, "its right side does not tell which op, type or attribute the left has"


def _dropped(law: Law) -> set[str]:
    """The operands that the right side does not mention, alone or under a name for their op."""
    mentioned = _names(law.right)
    for part in pieces(law.left, into_calls=False):
        if isinstance(part, Pattern) and part.alias is not None and part.alias._name in mentioned:
            mentioned |= values_in(part)
    return values_in(law.left) - mentioned


def _names(item: Any) -> set[str]:
    return {piece._name for piece in pieces(item) if isinstance(piece, Var)}
