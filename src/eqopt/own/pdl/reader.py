"""The patterns of a PDL file, as rules."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from eqopt.dialects import Records
from eqopt.egraph.language.laws import Rule
from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.diagnostics import position
from eqopt.frontend.text.parse import parse
from eqopt.own.claims import StatedRule
from eqopt.own.pdl.translation import Translation
from eqopt.own.pdll import as_pdl
from eqopt.rules.natives import Native

_MOST_DOUBTS = 4


class PatternRule(StatedRule):
    wins_ties = True
    text: str


def read_patterns(path: str, records: Records, natives: Mapping[str, Native]) -> list[Rule]:
    """Ops that the patterns name, and that have no record, are added to `records`."""
    module = parse(as_pdl(path), path, allow_unregistered=True)
    patterns = list(_patterns_in(module.operation))
    if not patterns:
        raise EqoptError(f"{path}: error: the file holds no pdl.pattern")
    rules: list[Rule] = []
    for number, pattern in enumerate(patterns, start=1):
        attributes = pattern.attributes
        name = attributes["sym_name"].value if "sym_name" in attributes else None
        name = name or f"{Path(path).stem}_{number}"
        file, line, _ = position(pattern.location) or (path, 1, 1)
        first = Translation(pattern, name, path, records, natives, several_results=())
        # Where a pattern does not say if an op has one result or more, there is a rule for each.
        doubts = first.doubts[:_MOST_DOUBTS]
        others = [
            Translation(pattern, name, path, records, natives, several_results=some)
            for count in range(len(doubts))
            for some in itertools.combinations(doubts, count + 1)
        ]
        for translation in (first, *others):
            rule = PatternRule(name, translation.law, f"A PDL pattern in {file}.", file, line)
            rule.benefit = attributes["benefit"].value % 2**16
            rule.text = pattern.get_asm(use_local_scope=True).rstrip()
            rules.append(rule)
    return rules


def _patterns_in(parent: Any) -> Iterator[Any]:
    for op in (view.operation for view in parent.regions[0].blocks[0].operations):
        if op.name == "pdl.pattern":
            yield op
        elif op.name == "builtin.module":
            yield from _patterns_in(op)
