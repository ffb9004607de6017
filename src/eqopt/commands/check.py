"""`eqopt check BEFORE AFTER`."""

from __future__ import annotations

import argparse
import sys
from typing import Any

from eqopt.commands.progress import progress_line
from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.flags import add_input_flags, add_library_flags


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt check",
        description="Run two programs on seeded random and edge inputs, "
        "to test that AFTER refines BEFORE.",
        epilog="exit status: 0 if it refines, 1 for a counterexample or bad input, 3 if undecided",
        allow_abbrev=False,
    )
    parser.add_argument("before", metavar="BEFORE", help="text or bytecode; - for stdin")
    parser.add_argument("after", metavar="AFTER", help="the output of eqopt or any other tool")
    parser.add_argument(
        "--tolerance",
        metavar="T",
        type=float,
        help="let a float differ by T times its size, or by T if it is below 1",
    )
    parser.add_argument(
        "--inputs",
        metavar="FILE.npz",
        help="run @main on these arrays instead, and report the errors against BEFORE in float64",
    )
    parser.add_argument("--seed", metavar="N", type=int, default=0, help="choose other inputs")
    parser.add_argument(
        "--runs",
        metavar="N",
        type=int,
        help="inputs for each function (default: 200; fewer for large programs)",
    )
    add_input_flags(parser)
    add_library_flags(parser.add_argument_group("your own ops"))
    arguments = parser.parse_args(argv)
    if arguments.before == arguments.after == "-":
        raise UsageError("error: only one of BEFORE and AFTER can be read from stdin")

    from eqopt.check import Verdict, check_accuracy, check_modules
    from eqopt.check.trials import RUNS
    from eqopt.own.library import Library

    library = Library(arguments.load_rules or (), arguments.pure or ())
    library.select("none")
    library.install()
    before, after = (_parts(path, arguments) for path in (arguments.before, arguments.after))
    if len(before) != len(after):
        raise EqoptError(
            f"{arguments.after}: error: it has {len(after)} parts, "
            f"but {arguments.before} has {len(before)}"
        )
    runs = RUNS if arguments.runs is None else arguments.runs
    tolerance, verdicts = arguments.tolerance, list[Verdict]()
    for old, new in zip(before, after):
        if len(before) > 1 and not len(old.body.operations) and not len(new.body.operations):
            continue  # a part that holds only comments
        with progress_line(lambda: f"checking part {len(verdicts) + 1}", sys.stderr.isatty()):
            if arguments.inputs is None:
                seed = arguments.seed
                verdict = check_modules(old, new, tolerance=tolerance, seed=seed, runs=runs)
            else:
                verdict = check_accuracy(old, new, arguments.inputs, tolerance=tolerance)
        verdicts.append(verdict)
        print(verdicts[-1].report, flush=True)
    overall = Verdict.worst(verdicts)
    if len(before) > 1:
        statuses = [verdict.status for verdict in verdicts]
        counts = [f"{statuses.count(status)} {status}" for status in sorted(set(statuses))]
        print(f"{len(verdicts)} parts: {', '.join(counts)}" if verdicts else overall.report)
    return overall.exit_code


def _parts(path: str, arguments: argparse.Namespace) -> list[Any]:
    from eqopt.frontend.text.parse import decode, parse, read_source, split

    name = "<stdin>" if path == "-" else path
    source = decode(read_source(path), name)
    parts = [(source, 1)]
    if arguments.split_input_file and isinstance(source, str):
        parts = [(chunk.text, chunk.first_line) for chunk in split(source)]
    return [
        parse(
            text,
            name,
            allow_unregistered=arguments.allow_unregistered_dialect,
            first_line=first_line,
            note=lambda message: print(message, file=sys.stderr),
        )
        for text, first_line in parts
    ]
