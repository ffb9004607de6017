"""`eqopt rules verify`: check each rule from its own statement."""

from __future__ import annotations

import argparse
import importlib.util
import multiprocessing
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from eqopt.egraph.language.laws import AnyRule
from eqopt.egraph.terms.errors import missing_extra
from eqopt.flags import add_library_flags
from eqopt.own.library import Library
from eqopt.rules.registry import one_of_each_name
from eqopt.verify.verdicts import Verdict, verify


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eqopt rules verify",
        description="Prove or test each rule from its own statement. Exits with 1 if one fails.",
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="rules or packs (default: those loaded, or all)")
    add_library_flags(parser)
    add("-j", "--jobs", type=_positive, default=1, metavar="N", help="processes to use")
    add("--seed", type=int, default=0, help="another seed tests other instances")
    add("--effort", type=_positive, default=1, metavar="N", help="test N times as many instances")
    add("--no-proofs", action="store_true", help="only test, which needs no z3")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"'{text}' is not a positive whole number")
    return int(text)


def _chosen(options: argparse.Namespace) -> list[AnyRule]:
    """With no names: a user's rules, and the algebra that is declared for the user's ops."""
    library = Library(options.load_rules or (), options.pure or ())
    wanted = [name for names in options.names for name in names.split(",")]
    if wanted or not options.load_rules:
        rules = library.select(wanted or "all")
    else:
        rules = library.select(rule.name for rule in library.own_rules)
        rules += [claim for claim in library.claims if claim.name not in map(str, rules)]
    library.install()
    return one_of_each_name(rules)


@cache
def _chosen_in_worker(argv: tuple[str, ...]) -> list[AnyRule]:
    return _chosen(_parser().parse_args(argv))


def _verdict(options: argparse.Namespace, rule: AnyRule) -> Verdict:
    return verify(rule, options.seed, options.effort, not options.no_proofs)


def _verdict_in_worker(argv: tuple[str, ...], number: int) -> Verdict:
    return _verdict(_parser().parse_args(argv), _chosen_in_worker(argv)[number])


def _verdicts(argv: Sequence[str], rules: Sequence[AnyRule]) -> Iterator[Verdict]:
    options = _parser().parse_args(argv)
    if options.jobs == 1 or len(rules) < 2:
        yield from map(partial(_verdict, options), rules)
        return
    with ProcessPoolExecutor(options.jobs, multiprocessing.get_context("spawn")) as pool:
        yield from pool.map(partial(_verdict_in_worker, tuple(argv)), range(len(rules)))


def main(argv: Sequence[str]) -> int:
    options = _parser().parse_args(argv)
    if not options.no_proofs and importlib.util.find_spec("z3") is None:
        raise missing_extra("proving rules (see --no-proofs)", "verify")
    rules = _chosen(options)
    width = max((len(rule.name) for rule in rules), default=0)
    counts: Counter[str] = Counter()
    for verdict in _verdicts(argv, rules):
        counts[verdict.status] += 1
        print(f"{verdict.rule:{width}}  {verdict.status} ({verdict.note})", flush=True)
        if verdict.could_be_equal:
            print("    it also holds backwards and drops no operand: state it with `equal`")
        if verdict.details:
            print(textwrap.indent(verdict.details, "    "), flush=True)
    summary = f"{counts['proved']} proved, {counts['tested']} tested, {counts['FAILED']} failed"
    print(summary + (f", {counts['unchecked']} unchecked" if counts["unchecked"] else ""))
    return 1 if counts["FAILED"] else 3 if counts["unchecked"] else 0
