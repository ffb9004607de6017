"""Checking an edit: running it alone on its examples and their variants, and comparing."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

from eqopt.check import check_modules
from eqopt.check.evaluate import EXHAUSTED, evaluate
from eqopt.check.inputs import stand_in
from eqopt.check.program import Program
from eqopt.check.verdict import COUNTEREXAMPLE, REFINES
from eqopt.dialects import records
from eqopt.dialects.statements import STATEMENTS
from eqopt.egraph.language.edits import run_edits
from eqopt.egraph.language.laws import Edit
from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.editing import Editor
from eqopt.frontend.mlir.lift import lift
from eqopt.frontend.text.parse import parse
from eqopt.verify.examples import examples_of, varied

_VARIANTS = 30  # at an effort of 1
_RUNS = 9
_STEPS = 2000
_SECONDS = 20


class _Fault(Exception):
    """What is wrong, and the details."""


def edited(module: Any, edits: Sequence[Edit]) -> Counter[str]:
    """Run edits, and nothing else, on each function."""
    done: Counter[str] = Counter()
    deadline = time.monotonic() + _SECONDS
    with module.context:
        converter = Converter(module.context, records())
        for op in [function.op for function in lift(module, converter)]:
            done += run_edits(edits, Editor(op, converter, STATEMENTS), deadline)
    if time.monotonic() > deadline:
        raise EqoptError(f"error: edits do not come to rest: {dict(done)}")
    return done


def examine_edit(rule: Edit, rng: Random, effort: float) -> tuple[bool, str, str]:
    """Whether the rule passes, a note, and the details of a fault."""
    examples = [e for e in examples_of(rule) if rule.name in (*e.fires, *e.stays)]
    if not any(rule.name in example.fires for example in examples):
        return False, "no instance made it fire; give it an example", ""
    try:
        statuses = []
        for example in examples:
            statuses.append(status := _try(rule, example.text))
            if (status is not None) != (rule.name in example.fires):
                raise _Fault(
                    f"it {'fires' if status else 'does not fire'} on an example", example.text
                )
        weights = [3 if rule.name in example.fires else 1 for example in examples]
        for example in rng.choices(examples, weights, k=round(_VARIANTS * effort)):
            if _ends_soon(text := varied(example.text, rng)):
                statuses.append(_try(rule, text))
    except _Fault as fault:
        return False, fault.args[0], fault.args[1]
    if not (count := statuses.count(REFINES)):
        return False, "no instance could be evaluated", ""
    return True, f"{count} instance{'s' * (count != 1)}", ""


def _ends_soon(text: str) -> bool:
    """Many variants loop for ever, which takes the checker seconds to find."""
    program, rng = Program(parse(text, "<example>")), np.random.default_rng(0)
    types = program.symbols["f",].attributes["function_type"].value.inputs
    arguments = [stand_in(rng, program.contents(type_), "an argument") for type_ in types]
    return evaluate(program, ("f",), arguments, _STEPS).ending != EXHAUSTED


def _try(rule: Edit, text: str) -> str | None:
    """The status of the check, or None if the rule does not fire."""
    after = parse(text, "<example>")
    try:
        if not edited(after, [rule]):
            return None
        after.operation.verify()
    except (EqoptError, ir.MLIRError) as error:
        raise _Fault("error", f"{text}\n{error}") from error
    verdict = check_modules(parse(text, "<example>"), after, runs=_RUNS)
    if verdict.status == COUNTEREXAMPLE:
        raise _Fault("counterexample", f"{text}\nbecame\n{after}\n{verdict.report}")
    return verdict.status
