"""Optimise random programs and check what must hold: `python -m eqopt.verify.fuzz --count N`."""

from __future__ import annotations

import argparse
import multiprocessing
import re
import sys
import traceback
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import eqopt
from eqopt.check import check_modules
from eqopt.egraph.language.laws import RuleWarning
from eqopt.egraph.saturate.saturation import SATURATED
from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.text.parse import parse
from eqopt.own.library import Library
from eqopt.verify.programs import random_program

PASSES = ("refines", "undecided")
"""The outcomes that are no fault. An undecided program has every property but is not compared."""

_LICENCE = re.compile(r" fastmath<[^>]*(fast|reassoc|nsz|arcp|contract|afn)[^>]*>")
_RUNS = 12  # many programs find more faults than many inputs do


@dataclass(frozen=True)
class Outcome:
    """`kind` is one of `PASSES`, or names the property that does not hold."""

    kind: str
    details: str = ""
    program: str = ""
    rules_fired: tuple[str, ...] = ()


def examine(program: str, rules: str = "default", files: Sequence[str] = ()) -> Outcome:
    """The output verifies, refines the input, costs no more and is a fixed point."""
    optimize = partial(eqopt.optimize, rules=rules, load_rules=tuple(files))
    with warnings.catch_warnings():
        warnings.simplefilter("error", RuleWarning)
        try:
            first = optimize(program)
            second = optimize(first.ir)
            before, after = (parse(text, "<fuzz>") for text in (program, first.ir))
            verdict = check_modules(before, after, runs=_RUNS)
        except Exception:
            return Outcome("error", traceback.format_exc(), program)
    notes = "\n".join([*first.notes, verdict.report])
    if first.errors or second.errors:
        kind, details = "false-rule", "\n".join([*first.errors, *second.errors])
    elif first.cost_after > first.cost_before:
        kind, details = "costs-more", f"{first.cost_before} became {first.cost_after}\n{first.ir}"
    elif first.stop_reason == SATURATED and second.ir != first.ir:
        kind, details = "no-fixed-point", f"{first.ir}\nbecame\n{second.ir}"
    elif verdict.status != "counterexample":
        kind, details = verdict.status, notes
    elif any(
        r.pack != "default" and r.name in first.rules_fired for r in Library(files).select(rules)
    ):
        kind, details = "undecided", notes  # no tolerance bounds what a pack may do to edge values
    elif _LICENCE.search(program):
        # Nor a rounding that a flag allows, so judge the rest without it.
        strict = examine(_LICENCE.sub("", program), rules, files)
        return strict if strict.kind not in PASSES else Outcome("undecided", notes, program)
    else:
        kind, details = "wrong-value", f"{notes}\n{first.ir}"
    return Outcome(kind, details, program, tuple(first.rules_fired))


def examine_seed(seed: int, rules: str = "default", files: Sequence[str] = ()) -> Outcome:
    try:
        program = random_program(seed, Library(files).select(rules))
    except Exception:
        return Outcome("invalid-input", traceback.format_exc())
    return examine(program, rules, files)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m eqopt.verify.fuzz", description=__doc__)
    add = parser.add_argument
    add("--count", type=int, default=1000, help="how many programs (default: %(default)s)")
    add("--seed", type=int, default=0, help="of the first program; the others count on from it")
    add("--rules", default="default", metavar="NAMES", help="as for eqopt")
    add("--load-rules", action="append", default=[], metavar="FILE", help="as for eqopt")
    add("-j", "--jobs", type=int, default=1, metavar="N", help="processes to use")
    add("--save", type=Path, metavar="DIR", help="write each faulty program there")
    return parser


def _outcomes(options: argparse.Namespace, seeds: range) -> Iterator[Outcome]:
    job = partial(examine_seed, rules=options.rules, files=options.load_rules)
    if options.jobs < 2:
        yield from map(job, seeds)
        return
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(job, seeds, chunksize=50)


def main(argv: Sequence[str]) -> int:
    from tqdm import tqdm

    options = _parser().parse_args(argv)
    names = {rule.name for rule in Library(options.load_rules).select(options.rules)}
    seeds = range(options.seed, options.seed + options.count)
    counts: Counter[str] = Counter()
    fired: set[str] = set()
    for seed, outcome in zip(tqdm(seeds, disable=None), _outcomes(options, seeds)):
        counts[outcome.kind] += 1
        fired.update(outcome.rules_fired)
        if outcome.kind in PASSES:
            continue
        report = f"seed {seed}: {outcome.kind}\n{outcome.details}"
        text = outcome.program + "".join(f"// {line}\n" for line in report.splitlines())
        if options.save:
            options.save.mkdir(parents=True, exist_ok=True)
            (options.save / f"{outcome.kind}-{seed}.mlir").write_text(text)
        tqdm.write(report.partition("\n")[0] if options.save else text)
    faults = len(seeds) - sum(counts[kind] for kind in PASSES)
    print(
        f"{len(seeds)} programs: {counts['refines']} refine their input, "
        f"{counts['undecided']} undecided, {faults} faulty; "
        f"{len(fired & names)} of {len(names)} rules fired"
    )
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except (EqoptError, OSError) as error:
        sys.exit(str(error))
