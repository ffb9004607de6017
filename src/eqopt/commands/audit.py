"""`eqopt audit --opt CMD -o DIR`."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from eqopt.egraph.terms.errors import EqoptError, UsageError
from eqopt.flags import add_input_flags, add_rule_flags, options_from
from eqopt.options import Options


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eqopt audit",
        description="Find where an optimiser is wrong, crashes, regresses or falls short.",
        epilog="exit status: 1 for a finding that is wrong, crash, invalid or regression, else 0",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("files", metavar="FILE", nargs="*", help="files or folders (default: seeded programs)")
    add("--opt", metavar="CMD", required=True, help="a command that reads MLIR and prints it")
    add("--baseline", metavar="CMD", help="an older build, or another order of patterns")
    add("-o", dest="output", metavar="DIR", type=Path, required=True, help="for the findings")
    add("--programs", metavar="N", type=int, default=2000, help="default: %(default)s")
    add("--seed", metavar="N", type=int, default=0, help="another seed makes other programs")
    add("-j", "--jobs", metavar="N", type=int, help="processes to use (default: all cores)")
    add("--time-limit", metavar="S", type=float, default=10, help="for a command (default: 10)")
    add("--memory-limit", metavar="MB", type=int, default=4096, help="likewise (default: 4096)")
    add("--cost", metavar="NAME", help="what cheaper means, as for eqopt")
    add("--tolerance", metavar="T", type=float, help="the float error that is not wrong")
    add_input_flags(parser)
    add_rule_flags(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    for name in ("programs", "jobs", "time_limit", "memory_limit"):
        if (given := getattr(arguments, name)) is not None and not 0 < given < 1e9:
            raise UsageError(f"error: --{name.replace('_', '-')} must be above 0, not {given}")
    options = options_from(arguments)

    from eqopt.api import Job
    from eqopt.audit.child import Command
    from eqopt.audit.examiner import Examiner
    from eqopt.audit.findings import FAULTS
    from eqopt.audit.optimiser import Optimiser
    from eqopt.audit.report import write_report
    from eqopt.audit.run import audit

    def optimiser(line: str, flag: str) -> Optimiser:
        return Optimiser(Command.of(line, flag, arguments.time_limit, arguments.memory_limit))

    Job(options)  # refuses a bad option before any work is done
    examiner = Examiner(
        optimiser(arguments.opt, "--opt"),
        None if arguments.baseline is None else optimiser(arguments.baseline, "--baseline"),
        replace(options, split_input_file=False, allow_unregistered_dialect=True),
    )
    given = list(_programs(arguments.files, options))
    if arguments.files and not given:
        raise EqoptError(f"{arguments.files[0]}: error: there is no program to audit")
    arguments.output.mkdir(parents=True, exist_ok=True)
    jobs = arguments.jobs or len(os.sched_getaffinity(0))
    result = audit(examiner, given, arguments.programs, arguments.seed, jobs)
    sys.stdout.write(write_report(result, examiner, arguments.output))
    if result.skipped == result.programs:
        print("warning: the command could read none of the programs", file=sys.stderr)
    return int(any(finding.kind in FAULTS for finding in result.findings.values()))


def _programs(paths: Sequence[str], options: Options) -> Iterator[tuple[str, str]]:
    from eqopt.audit import modules
    from eqopt.audit.cuts import Cutter
    from eqopt.frontend.text.printing import render
    from eqopt.study.subject import subjects

    for subject in subjects(paths, options):
        module = subject.module()
        if modules.top_ops(module):
            text = render(module)
            yield from ((subject.place, part) for part in Cutter(text).apart() or [text])
