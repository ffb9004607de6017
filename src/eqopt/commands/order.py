"""`eqopt order FILE`."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from eqopt.flags import add_input_flags, add_rule_flags, add_search_flags, options_from

if TYPE_CHECKING:
    from eqopt.study.order import Comparison, Outcome

_LONGEST_LIST = 12


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt order",
        description="Apply the rules destructively in many orders, beside MLIR's canonicalizer "
        "and saturation.",
    )
    parser.add_argument("file", metavar="FILE")
    parser.add_argument(
        "--orders", metavar="N", type=int, default=20, help="seeded orders (default: 20)"
    )
    parser.add_argument("--seed", type=int, default=0, help="the first order's seed")
    add_input_flags(parser)
    add_rule_flags(parser)
    add_search_flags(parser)
    arguments = parser.parse_args(argv)
    options = options_from(arguments)

    from eqopt.api import Job
    from eqopt.egraph.extract.cost import CostModel
    from eqopt.study.greedy import orders
    from eqopt.study.order import compare
    from eqopt.study.subject import subjects

    job, tried = Job(options), orders(arguments.orders, arguments.seed)
    job.library.install()
    for subject in subjects([arguments.file], options):
        comparison = compare(subject, job.rules, tried, CostModel(job.work), options)
        print(subject.place, *_report(comparison), sep="\n")
    return 0


def _report(comparison: Comparison) -> Iterator[str]:
    yield from _outcome("input", comparison.input, [])
    for outcome in comparison.greedy:
        yield from _outcome("greedy", outcome, outcome.drivers)
    for outcome in comparison.canonicalizer:
        yield from _outcome("MLIR's canonicalizer", outcome, outcome.drivers)
    yield from _outcome("saturation", comparison.saturation, comparison.saturation.drivers)
    ours, best = comparison.saturation.cost, comparison.greedy[0].cost
    verdict = "beats" if ours < best else "equals" if ours == best else "is worse than"
    depends = "depends" if comparison.depends_on_order else "does not depend"
    yield f"The outcome {depends} on order. Saturation {verdict} the best order."


def _outcome(title: str, outcome: Outcome, drivers: Sequence[str]) -> Iterator[str]:
    count = f"{outcome.op_count} op{'' if outcome.op_count == 1 else 's'}"
    yield f"  {title}: {count} ({outcome.cost})"
    rows = [
        ("by", _listed(drivers)),
        ("leaves", _counted(outcome.ops)),
        ("fired", _counted(outcome.firings)),
        *(("cut off", f"{a} cut off {b}") for a, b in outcome.cut_off[:_LONGEST_LIST]),
        *(("loop", " -> ".join([*loop, loop[0]])) for loop in outcome.loops[:_LONGEST_LIST]),
        ("note", outcome.remark),
    ]
    for label, text in rows:
        if text:
            yield f"      {text}" if label == "cut off" else f"      {label}: {text}"


def _counted(names: Sequence[str]) -> str:
    if len(names) <= _LONGEST_LIST:
        return ", ".join(names)
    return _listed([f"{count} {name}" for name, count in Counter(names).most_common()])


def _listed(items: Sequence[str]) -> str:
    more = len(items) - _LONGEST_LIST
    return ", ".join(items[:_LONGEST_LIST]) + (f" and {more} more" if more > 0 else "")
