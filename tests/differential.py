"""Run generated programs by `mlir-runner` before and after eqopt, and by eqopt's evaluator.

python tests/differential.py [--count N] [--seed N] [--save DIR]
"""

import argparse
import sys
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
from effectful_programs import effectful_program
from executors import Refused, run_mlir_batch
from iree.compiler.passmanager import PassManager
from tqdm import tqdm

import eqopt
from eqopt.check.evaluate import RETURNED, evaluate
from eqopt.check.program import Program
from eqopt.egraph.terms.values import Value
from eqopt.frontend.mlir.walking import within
from eqopt.frontend.text.parse import parse

_BATCH = 25
_INPUTS = 6
# The runner's MLIR is older, and lacks `scf.parallel unsigned`.
_TO_BLOCKS = (
    "builtin.module(func.func(affine-expand-index-ops),lower-affine,expand-realloc,"
    "one-shot-bufferize{allow-return-allocs-from-loops},convert-scf-to-cf)"
)
_PROMISES = {"arg_attrs", "nonNeg"}  # it crashes on the first, and lacks the second


def for_the_runner(text):
    module = parse(text, "<generated>")
    with module.context:
        PassManager.parse(_TO_BLOCKS).run(module.operation)
    for op in within(module.operation):
        for name in _PROMISES.intersection(op.attributes.keys()):
            del op.attributes[name]
    return str(module)


def calls_for(seed):
    rng = Random(seed)
    numbers = (0, 1, 2, 3, 4, 7, -1, -6, 2**63 - 1, -(2**63))
    return [("f", [np.array(rng.choice(numbers)) for _ in range(3)]) for _ in range(_INPUTS)]


def evaluated(text, calls):
    program = Program(parse(text, "<generated>"))
    outcomes = [evaluate(program, (name,), list(map(Value, given))) for name, given in calls]
    return [
        [int(value.data) for value in outcome.outputs.values()]
        if outcome.ending == RETURNED
        else str(outcome)
        for outcome in outcomes
    ]


def examine(seeds, fired=None, optimize=eqopt.optimize):
    """For each seed "agrees", or the fault."""
    cases = []
    for seed in seeds:
        text = str(parse(effectful_program(seed), "<generated>"))
        cases.append((text, optimize(text), calls_for(seed)))
    runs = iter(
        run_mlir_batch(
            [(for_the_runner(t), calls) for text, result, calls in cases for t in (text, result.ir)]
        )
    )
    verdicts = []
    for (text, result, calls), *sides in zip(cases, runs, runs):
        if fired is not None:
            fired.update(set(result.rules_fired))
        if refusals := [side for side in sides if isinstance(side, Refused)]:
            verdicts.append(f"the runner refuses: {refusals[0]}")
            continue
        before, after = ([list(map(int, values)) for values in side] for side in sides)
        complaints = [m for m in (*result.errors, *result.notes) if "stopped early" not in m]
        faults = {
            f"eqopt fails: {complaints}": complaints,
            "the output gives other values": before != after,
            "the evaluator gives other values": before != evaluated(text, calls),
            "the output costs more": result.cost_after > result.cost_before,
        }
        verdicts.append(next((fault for fault, holds in faults.items() if holds), "agrees"))
    return verdicts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--save", type=Path, help="a folder for the programs that show a fault")
    options = parser.parse_args()
    seeds, tally, fired = range(options.seed, options.seed + options.count), Counter(), Counter()
    for start in tqdm(range(0, len(seeds), _BATCH), unit="batch", disable=None):
        batch = seeds[start : start + _BATCH]
        for seed, verdict in zip(batch, examine(batch, fired)):
            tally[verdict] += 1
            if verdict != "agrees":
                print(f"{seed}: {verdict}", flush=True)
                if options.save:
                    (options.save / f"{seed}.mlir").write_text(effectful_program(seed))
    print(f"{tally['agrees']} of {len(seeds)} programs agree, on {_INPUTS} inputs each")
    print(f"{len(fired)} rules fired: {', '.join(f'{k} {n}' for k, n in fired.most_common())}")
    return int(tally["agrees"] < len(seeds))


if __name__ == "__main__":
    sys.exit(main())
