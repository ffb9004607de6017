"""Judge eqopt by StableHLO's reference interpreter: `python -m eqopt.verify.hlo_fuzz --count N`."""

from __future__ import annotations

import argparse
import sys
import warnings
from collections import Counter
from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np

import eqopt
from eqopt.check import inputs
from eqopt.check.choices import Choices
from eqopt.check.evaluate import RETURNED, evaluate
from eqopt.check.program import Program
from eqopt.check.refinement import EXACT, Leeway, difference, show
from eqopt.egraph.language.laws import RuleWarning
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.values import Unsupported, Value
from eqopt.frontend.text.parse import parse
from eqopt.hlo.reference import can_interpret, interpret
from eqopt.verify.fuzz import Outcome
from eqopt.verify.hlo_programs import random_program

_STYLES = (inputs.SMALL, inputs.EDGES, inputs.EDGES, inputs.PLAIN, inputs.POSITIVE)
_SUMS = ("dot_general", "convolution", "reduce", "reduce_window", "scatter")
_ROUNDED = Leeway(0.05)  # bf16 has 8 bits
_MOST_RUNS = 3


class _Watch(Choices):
    """Changes nothing in a run, but notes what the specification leaves open in it."""

    def __init__(self) -> None:
        self.is_exact, self.has_sums = True, False

    def vary(self, head: Head, operands: Sequence[Value], result: Any) -> Any:
        shows_nan = "bitcast" in head.op.name and any(np.any(v.data != v.data) for v in operands)
        if shows_nan or not can_interpret(head, operands):
            raise Unsupported("the interpreter is no judge of this")
        if not head.op.exact(head):
            self.is_exact = False
            if head.op.name.endswith(_SUMS) and not head.type.is_int:
                self.has_sums = True
                if not all(np.all(abs(v.data) < 100) for v in operands):
                    raise Unsupported("the order of this sum matters")
        return result


Run = tuple[list[Value], list[Value], _Watch]
"""Arguments, and our evaluator's results."""


def _runs(text: str, types: Sequence[Type], rng: Random) -> list[Run]:
    program, runs = Program(parse(text, "<fuzz>")), list[Run]()
    bits = np.random.default_rng(rng.getrandbits(32))
    for style in _STYLES:
        arguments, watch = [inputs.draw(bits, t, t.dims, style) for t in types], _Watch()
        outcome = evaluate(program, ("main",), arguments, choices=watch)
        if outcome.ending == RETURNED and len(runs) < _MOST_RUNS:
            runs.append(
                (arguments, [v for v in outcome.outputs.values() if isinstance(v, Value)], watch)
            )
    return runs


def _difference(wanted: Sequence[Value], given: Sequence[Value], leeway: Leeway) -> str | None:
    texts = [difference(*pair, leeway) for pair in zip(wanted, given, strict=True)]
    return next((f"result {i} {text}" for i, text in enumerate(texts) if text), None)


def examine_seed(seed: int) -> Outcome:
    """The output must give the input's bits, unless a sum of floats may run in another order.

    Where each op is exact, so must our evaluator.
    """
    rng, runs = Random(seed), list[Run]()
    while not runs:
        text, types = random_program(rng)
        runs = _runs(text, types, rng)
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuleWarning)
        result = eqopt.optimize(text)
    fired = tuple(result.rules_fired)
    if result.errors:
        return Outcome("false-rule", "\n".join(result.errors), text, fired)
    for arguments, ours, watch in runs:
        before, after = (interpret(program, types, arguments) for program in (text, result.ir))
        given = "".join(f"\n%arg{i} = {show(value)}" for i, value in enumerate(arguments))
        if watch.is_exact and (fault := _difference(before, ours, EXACT)):
            return Outcome("wrong-meaning", fault + given, text, fired)
        if fault := _difference(before, after, _ROUNDED if watch.has_sums else EXACT):
            return Outcome("wrong-value", f"{fault}{given}\n{fired}\n{result.ir}", text, fired)
    return Outcome("refines", "", text, fired)


def main(argv: Sequence[str]) -> int:
    from tqdm import tqdm

    parser = argparse.ArgumentParser(prog="python -m eqopt.verify.hlo_fuzz", description=__doc__)
    parser.add_argument("--count", type=int, default=5000, help="how many programs")
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    options = parser.parse_args(argv)
    faults, fired = 0, Counter[str]()
    for seed in tqdm(range(options.seed, options.seed + options.count), disable=None):
        outcome = examine_seed(seed)
        fired.update(outcome.rules_fired)
        if outcome.kind != "refines":
            faults += 1
            tqdm.write(f"seed {seed}: {outcome.kind}\n{outcome.program}{outcome.details}")
    print(f"{options.count} programs: {faults} faulty; {len(fired)} rules fired")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
