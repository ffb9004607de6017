"""Checking one module against another, function by function."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from eqopt.check.program import Name, Program
from eqopt.check.trials import RUNS, Trials
from eqopt.check.verdict import UNDECIDED, Verdict
from eqopt.errors import UsageError


def check_modules(
    before: Any, after: Any, *, tolerance: float | None = None, seed: int = 0, runs: int = RUNS
) -> Verdict:
    """Test that each function of `after` refines the one of the same name in `before`."""
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise UsageError(f"error: the tolerance must be a finite number from 0 up, not {tolerance}")
    if runs < 1:
        raise UsageError(f"error: the number of runs must be at least 1, not {runs}")
    old, new = Program(before, seed), Program(after, seed)
    try:
        return Verdict.worst(_verdicts(old, new, tolerance, runs))
    except RecursionError:
        return Verdict(UNDECIDED, "undecided: regions nest too deeply")


def _verdicts(old: Program, new: Program, tolerance: float | None, runs: int) -> Iterator[Verdict]:
    if strays := sorted({op.name for op in old.strays + new.strays}):
        text = f"undecided: cannot evaluate ops outside a function: {', '.join(strays)}"
        yield Verdict(UNDECIDED, text)
    called = {
        (*step.scope, step.attributes["callee"].value)
        for name in filter(old.has_body, old.symbols)
        if not _is_private(old, name)
        for step in old.reachable_steps(name)
        if step.name == "func.call"
    }
    for name, op in old.symbols.items():
        if not any(len(region.blocks) for region in op.regions):
            continue
        # A private function may be inlined, specialised or dropped: its callers speak for it.
        if _is_private(old, name) and (name in called or name not in new.symbols):
            continue
        if op.name != "func.func":
            obstacle = f"cannot evaluate {op.name}"
        elif not new.has_body(name):
            obstacle = "AFTER does not define it"
        elif _signature(old, name) != _signature(new, name):
            obstacle = f"its type changes from {_signature(old, name)} to {_signature(new, name)}"
        else:
            yield Trials(old, new, name, tolerance, runs).run()
            continue
        yield Verdict(UNDECIDED, f"@{'::@'.join(name)}: undecided: {obstacle}")


def _is_private(program: Program, name: Name) -> bool:
    attributes = program.symbols[name].attributes
    return "sym_visibility" in attributes and attributes["sym_visibility"].value == "private"


def _signature(program: Program, name: Name) -> str:
    return str(program.symbols[name].attributes["function_type"])
