"""Folds of loops that run no trip or one, or that carry a value unchanged."""

from __future__ import annotations

from eqopt.frontend.bindings import ir
from eqopt.frontend.folds.editor import Editor, folds
from eqopt.frontend.folds.walking import (
    DYNAMIC,
    is_made_in,
    terminator_of,
    width_of,
)


def _count_trips(
    editor: Editor, lower: ir.Value, upper: ir.Value, step: ir.Value, is_unsigned: bool = False
) -> int | None:
    if lower == upper:
        return 0
    start, stop, stride = map(editor.evaluate, (lower, upper, step))
    if start is None or stop is None:
        return None
    width = width_of(lower.type)
    if is_unsigned:
        start, stop = start % 2**width, stop % 2**width
    if stop <= start:
        return 0
    if stride is None or stride <= 0:
        return None
    trips = -((start - stop) // stride)
    # If the counter wraps after the last trip, the usual lowering goes round again.
    return trips if start + trips * stride < 2 ** (width - (not is_unsigned)) else None


@folds("scf.for")
def _for(editor: Editor, op: ir.Operation) -> None:
    lower, upper, step, *inits = op.operands
    trips = _count_trips(editor, lower, upper, step, "unsignedCmp" in op.attributes)
    if trips == 0:
        editor.replace(op, inits, "loop_of_no_trips")
    elif trips == 1:
        editor.inline(op, op.regions[0], "loop_of_one_trip", [lower, *inits])
    else:
        carried = list(op.regions[0].blocks[0].arguments)[1:]
        for i, (init, argument, result) in enumerate(zip(inits, carried, op.results)):
            yielded = terminator_of(op.regions[0]).operands[i]
            if yielded in (argument, init):
                editor.forward(argument, init, "loop_passes_through")
                editor.forward(result, init, "loop_passes_through")
            elif trips and not is_made_in(yielded, op):
                editor.forward(result, yielded, "loop_yields_invariant")


@folds("scf.parallel")
def _parallel(editor: Editor, op: ir.Operation) -> None:
    operands, rank = list(op.operands), len(op.regions[0].blocks[0].arguments)
    trips = {_count_trips(editor, *operands[axis : 3 * rank : rank]) for axis in range(rank)}
    if 0 in trips:
        editor.replace(op, operands[3 * rank :], "loop_of_no_trips")
    elif trips == {1} and not len(op.results) and "mapping" not in op.attributes:
        editor.inline(op, op.regions[0], "loop_of_one_trip", operands[:rank])


@folds("scf.forall")
def _forall(editor: Editor, op: ir.Operation) -> None:
    operands = list(op.operands)
    dynamic = iter(operands)
    starts, stops = (
        [editor.evaluate(next(dynamic)) if n == DYNAMIC else n for n in op.attributes[name]]
        for name in ("staticLowerBound", "staticUpperBound")
    )
    if any(a is not None and b is not None and b <= a for a, b in zip(starts, stops)):
        editor.replace(op, operands[len(operands) - len(op.results) :], "loop_of_no_trips")


@folds("affine.for")
def _affine_for(editor: Editor, op: ir.Operation) -> None:
    bounds = [op.attributes[name].value.results for name in ("lowerBoundMap", "upperBoundMap")]
    starts, stops = (
        [e.value for e in results if isinstance(e, ir.AffineConstantExpr)] for results in bounds
    )
    if starts and stops and min(stops) <= max(starts):
        operands = list(op.operands)
        editor.replace(op, operands[len(operands) - len(op.results) :], "loop_of_no_trips")


@folds("scf.while")
def _while(editor: Editor, op: ir.Operation) -> None:
    """If the condition never holds, the first region runs once."""
    end = terminator_of(op.regions[0])
    if editor.evaluate(end.operands[0]) == 0:
        editor.inline(op, op.regions[0], "loop_of_no_trips", list(op.operands))
