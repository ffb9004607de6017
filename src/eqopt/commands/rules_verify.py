"""`eqopt rules verify`: check each rule from its own statement."""

from __future__ import annotations

import argparse
import importlib.util
import multiprocessing
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from eqopt.egraph.terms.errors import missing_extra
from eqopt.rules.registry import load, select
from eqopt.verify.verdicts import Verdict, verify


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eqopt rules verify",
        description="Prove or test each rule from its own statement. Exits with 1 if one fails.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="rules or packs (default: those loaded, or all)")
    add("--load-rules", action="append", default=[], metavar="FILE", help="a file of your rules")
    add("-j", "--jobs", type=_positive, default=1, metavar="N", help="processes to use")
    add("--seed", type=int, default=0, help="another seed tests other instances")
    add("--effort", type=_positive, default=1, metavar="N", help="test N times as many instances")
    add("--no-proofs", action="store_true", help="only test, which needs no z3")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def _verify_named(options: argparse.Namespace, name: str) -> Verdict:
    rule = next(rule for rule in select("all", options.load_rules) if rule.name == name)
    return verify(rule, options.seed, options.effort, not options.no_proofs)


def _verdicts(options: argparse.Namespace, names: Sequence[str]) -> Iterator[Verdict]:
    job = partial(_verify_named, options)
    if options.jobs == 1 or len(names) < 2:
        yield from map(job, names)
        return
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(job, names)


def main(argv: Sequence[str]) -> int:
    options = _parser().parse_args(argv)
    if not options.no_proofs and importlib.util.find_spec("z3") is None:
        raise missing_extra("proving rules (see --no-proofs)", "verify")
    wanted = [name for names in options.names for name in names.split(",")]
    wanted = wanted or [rule.name for path in options.load_rules for rule in load(path)]
    names = [rule.name for rule in select(wanted or "all", options.load_rules)]
    width = max(map(len, names), default=0)
    counts: Counter[str] = Counter()
    for verdict in _verdicts(options, names):
        counts[verdict.status] += 1
        print(f"{verdict.rule:{width}}  {verdict.status} ({verdict.note})", flush=True)
        if verdict.details:
            print(textwrap.indent(verdict.details, "    "), flush=True)
    print(f"{counts['proved']} proved, {counts['tested']} tested, {counts['FAILED']} failed")
    return 1 if counts["FAILED"] else 0
