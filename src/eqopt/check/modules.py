"""Checking one module against another, function by function."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

from eqopt.check.program import Name, Program
from eqopt.check.scaling import VSCALE, at_larger_scale
from eqopt.check.trials import RUNS, Trials
from eqopt.check.verdict import COUNTEREXAMPLE, REFINES, UNDECIDED, Verdict
from eqopt.egraph.terms.errors import UsageError
from eqopt.egraph.terms.index_width import index_width, is_modelled_width
from eqopt.frontend.mlir.data_layouts import have_width_in_force, index_widths_in


def check_modules(
    before: Any, after: Any, *, tolerance: float | None = None, seed: int = 0, runs: int = RUNS
) -> Verdict:
    """Test that each function of `after` refines the one of the same name in `before`."""
    require_tolerance(tolerance)
    if runs < 1:
        raise UsageError(f"error: the number of runs must be at least 1, not {runs}")
    verdicts: list[Verdict] = []
    for width in index_widths_in(before):
        if not is_modelled_width(width):
            verdicts.append(Verdict(UNDECIDED, f"undecided: `index` has {width} bits"))
            continue
        with index_width(width):
            old, new = Program(before, seed), Program(after, seed)
            try:
                verdicts += _verdicts(old, new, tolerance, runs)
            except RecursionError:
                return Verdict(UNDECIDED, "undecided: regions nest too deeply")
    return Verdict.worst(verdicts)


def require_tolerance(tolerance: float | None) -> None:
    if tolerance is not None and not 0 <= tolerance < math.inf:
        raise UsageError(f"error: the tolerance must be a finite number from 0 up, not {tolerance}")


def _verdicts(old: Program, new: Program, tolerance: float | None, runs: int) -> Iterator[Verdict]:
    if strays := sorted({op.name for op in old.strays + new.strays}):
        text = f"undecided: cannot evaluate ops outside a function: {', '.join(strays)}"
        yield Verdict(UNDECIDED, text)
    called = {
        (*step.scope, step.attributes["callee"].value)
        for name in filter(old.has_body, old.symbols)
        if not old.is_private(name)
        for step in old.reachable_steps(name)
        if step.name == "func.call"
    }

    @cache
    def scaled() -> list[Program]:
        modules = (at_larger_scale(program.module) for program in (old, new))
        return [Program(module, old.seed) for module in modules if module is not None]

    for (name, op), fits in zip(old.symbols.items(), have_width_in_force(old.symbols.values())):
        if not fits or not any(len(region.blocks) for region in op.regions):
            continue
        # A private function may be inlined, specialised or dropped: its callers speak for it.
        if old.is_private(name) and (name in called or name not in new.symbols):
            continue
        if op.name != "func.func":
            obstacle = f"cannot evaluate {op.name}"
        elif not new.has_body(name):
            obstacle = "AFTER does not define it"
        elif _signature(old, name) != _signature(new, name):
            obstacle = f"its type changes from {_signature(old, name)} to {_signature(new, name)}"
        elif not all(have_width_in_force([new.symbols[name]])):
            obstacle = "the width of `index` changes"
        else:
            verdict = Trials(old, new, name, tolerance, runs).run()
            if verdict.status == REFINES and (_is_scalable(old, name) or _is_scalable(new, name)):
                verdict = _with_larger_scale(verdict, scaled(), name, tolerance, runs)
            yield verdict
            continue
        yield Verdict(UNDECIDED, f"@{'::@'.join(name)}: undecided: {obstacle}")


def _is_scalable(program: Program, name: Name) -> bool:
    return any(
        step.name == "vector.vscale" or any(n.type.scalable for n in step.operands + step.results)
        for step in program.reachable_steps(name)
    )


def _with_larger_scale(
    verdict: Verdict, scaled: list[Program], name: Name, tolerance: float | None, runs: int
) -> Verdict:
    larger = Trials(scaled[0], scaled[1], name, tolerance, runs).run() if scaled[1:] else None
    if larger and larger.status == COUNTEREXAMPLE:
        note = f"that is with vscale = {VSCALE}, and scalable sizes are shown multiplied"
        return Verdict(COUNTEREXAMPLE, f"{larger.report}\n  note: {note}")
    scales = f"1 and {VSCALE}" if larger and larger.status == REFINES else "1 only"
    return Verdict(REFINES, f"{verdict.report}\n  note: it ran with vscale = {scales}")


def _signature(program: Program, name: Name) -> str:
    return str(program.symbols[name].attributes["function_type"])
