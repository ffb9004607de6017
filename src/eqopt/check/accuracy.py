"""How far two programs are, on the user's data, from the first one run in double precision."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from eqopt.check.comparison import fault_of
from eqopt.check.evaluate import EXHAUSTED, RETURNED, UNSUPPORTED, evaluate
from eqopt.check.modules import require_tolerance
from eqopt.check.program import Name, Program
from eqopt.check.refinement import Leeway, difference, wrong_lanes
from eqopt.check.user_data import Inputs, arguments_from
from eqopt.check.verdict import COUNTEREXAMPLE, REFINES, UNDECIDED, Verdict
from eqopt.check.widening import cast, wide_type, widen
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.index_width import index_width
from eqopt.egraph.terms.types import Unfit
from eqopt.egraph.terms.values import Value
from eqopt.frontend.mlir.data_layouts import index_width_at
from eqopt.frontend.text.parse import parse

_GROWTH = 10
"""AFTER may be this many times less accurate than BEFORE, or than one rounding."""
_STEPS = 2**40


def check_accuracy(
    before: Any, after: Any, inputs: Inputs, *, tolerance: float | None = None
) -> Verdict:
    """Run `@main` of two modules, or texts, on one array for each argument.

    A float result's error is its largest distance from the yardstick, over the yardstick's
    largest magnitude. AFTER fails if its error is over ten times BEFORE's, and over `tolerance`.
    """
    require_tolerance(tolerance)
    before, after = (
        parse(module, name, allow_unregistered=True) if isinstance(module, str) else module
        for module, name in ((before, "<before>"), (after, "<after>"))
    )
    with index_width(index_width_at(before.operation)):
        return _on_data(before, after, inputs, tolerance)


def _on_data(before: Any, after: Any, inputs: Inputs, tolerance: float | None) -> Verdict:
    old, new, wide = Program(before), Program(after), Program(before)
    name = _entry(old)
    title, signature = f"@{name[-1]}", old.symbols[name].attributes["function_type"]
    if not new.has_body(name) or str(new.symbols[name].attributes["function_type"]) != str(
        signature
    ):
        return Verdict(UNDECIDED, f"{title}: undecided: AFTER does not define it with that type")
    types = [old.contents(type_) for type_ in signature.value.inputs]
    arguments = arguments_from(inputs, types, title)

    was, now = (evaluate(program, name, arguments, _STEPS) for program in (old, new))
    if was.ending != RETURNED:
        return Verdict(UNDECIDED, f"{title}: undecided: on this data BEFORE {was}")
    if now.ending in (EXHAUSTED, UNSUPPORTED):
        return Verdict(UNDECIDED, f"{title}: undecided: on this data AFTER {now}")
    # What is not an output has no yardstick, and is compared with BEFORE's.
    leeway = Leeway(tolerance)
    if fault := fault_of(was, now, lambda label: None if label in was.outputs else leeway):
        return Verdict(COUNTEREXAMPLE, f"{title}: counterexample: on this data {fault}")
    try:
        widen(wide)
    except Unfit as error:
        return Verdict(UNDECIDED, f"{title}: undecided: there is no float64 run: {error}")
    exact = evaluate(wide, name, list(map(cast, arguments, map(wide_type, types))), _STEPS)
    if exact.ending != RETURNED:
        return Verdict(UNDECIDED, f"{title}: undecided: in float64 BEFORE {exact}")

    lines, status = [], REFINES
    for label, value in was.outputs.items():
        other, yardstick = now.outputs.get(label), exact.outputs.get(label)
        if isinstance(value, Value) and isinstance(other, Value) and isinstance(yardstick, Value):
            text, passes = _compared(value, other, yardstick, tolerance or 0)
            lines.append(f"\n  {label}: {text}")
            status = status if passes else COUNTEREXAMPLE
    summary = "AFTER is about as accurate" if status == REFINES else "AFTER is less accurate"
    heading = f"{title}: {status}: on this data {summary}; the errors against BEFORE in float64:"
    return Verdict(status, heading + "".join(lines))


def _entry(program: Program) -> Name:
    names = [name for name in program.symbols if program.has_body(name)]
    public = [name for name in names if not program.is_private(name)]
    found = [name for name in names if name[-1] == "main"] or public
    if len(found) != 1:
        raise EqoptError("error: inputs need one function @main, or only one public function")
    return found[0]


def _compared(old: Value, new: Value, exact: Value, tolerance: float) -> tuple[str, bool]:
    if not old.data.shape == new.data.shape == exact.data.shape:
        text = difference(old, new)
        return f"AFTER's {text}" if text else "the two are the same", not text
    if old.data.dtype.kind in "iO":
        counts = [np.count_nonzero(wrong_lanes(exact, value)) for value in (old, new)]
        passes = bool(counts[1] <= counts[0]) or not wrong_lanes(old, new).any()
        return f"BEFORE {counts[0]}, AFTER {counts[1]} of {old.data.size} elements differ", passes

    import ml_dtypes

    distances = [_distances(value, exact) for value in (old, new)]
    counted = np.isfinite(distances[0]) & ~old.mask
    scale = np.abs(exact.data[np.isfinite(exact.data) & counted]).max(initial=0) or 1.0
    before, after = (float(lanes[counted].max(initial=0) / scale) for lanes in distances)
    rounding = float(ml_dtypes.finfo(old.data.dtype).eps)
    if exact.data.dtype == old.data.dtype:  # the yardstick has BEFORE's own errors
        rounding = math.sqrt(rounding) / _GROWTH
    text = f"BEFORE {before:.2g}, AFTER {after:.2g}"
    if skipped := np.count_nonzero(~counted):
        text += f", but for {skipped} elements that BEFORE already gets wrong"
    passes = after <= max(tolerance, _GROWTH * max(before, rounding))
    return text if passes else f"{text}, which is too large", passes


def _distances(value: Value, exact: Value) -> np.ndarray:
    """Infinite where one is poison or not finite, unless the other is the same."""
    with np.errstate(all="ignore"):
        got, want = value.data.astype(np.promote_types(exact.data.dtype, float)), exact.data
        same = (got == want) | (np.isnan(got) & np.isnan(want))
        apart = np.where(same, 0, np.nan_to_num(abs(got - want), nan=np.inf, posinf=np.inf))
    return np.where(value.mask, np.inf, apart)
