"""`eqopt batch`: many files at once."""

from __future__ import annotations

import argparse
import signal
import sys
import time
from collections import Counter
from typing import Any

from eqopt.batch.report import FileReport
from eqopt.files import handling
from eqopt.flags import add_option_flags, options_from


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="eqopt batch",
        usage="eqopt batch DIR|FILE... (-o OUTDIR | --in-place) [-j N] [options]",
        description="Optimise many files. A rerun skips those that are done.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("paths", metavar="DIR|FILE", nargs="+", help="a folder means its .mlir and .mlirbc files")
    add("-o", dest="output_dir", metavar="OUTDIR", help="the folder that mirrors the inputs")
    add("--in-place", action="store_true", help="replace each input by its output")
    add("-j", "--jobs", metavar="N", type=int, help="how many workers (default: one for each core)")
    add("--report", metavar="FILE", help="write a line of JSON for each file")
    add("--force", action="store_true", help="do again what an earlier run has done")
    add(
        "--time-limit",
        metavar="S",
        type=float,
        help="fail a file after S seconds (default: 5 times --timeout, at least 600)",
    )
    add("--memory-limit", metavar="MB", type=int, help="fail a file whose worker needs more")
    add("--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler")
    add_option_flags(parser)
    return parser


def main(argv: list[str]) -> int:
    arguments = _parser().parse_intermixed_args(argv)
    from eqopt.batch.run import optimize_batch

    display = _Display()
    try:
        with handling(_interrupt):  # no native code runs in this process to delay that
            optimize_batch(
                arguments.paths,
                arguments.output_dir,
                options_from(arguments),
                jobs=arguments.jobs,
                in_place=arguments.in_place,
                report=arguments.report,
                scheduler=arguments.scheduler,
                time_limit=arguments.time_limit,
                memory_limit=arguments.memory_limit,
                force=arguments.force,
                progress=display.add,
            )
    except KeyboardInterrupt as interrupt:
        display.summarise()
        print("interrupted; the same command goes on from here", file=sys.stderr)
        return 128 + int(interrupt.args[0] if interrupt.args else signal.SIGINT)
    finally:
        display.close()
    display.summarise()
    if any(report.failure for report in display.reports):
        return 1
    return 3 if any(report.check == "undecided" for report in display.reports) else 0


def _interrupt(number: int, _: Any) -> None:
    raise KeyboardInterrupt(number)


class _Display:
    """Messages as they come, a bar on a terminal, and the summary."""

    def __init__(self) -> None:
        self.reports: list[FileReport] = []
        self._start = time.monotonic()
        self._bar: Any = None

    def add(self, report: FileReport, total: int) -> None:
        if not self.reports and sys.stderr.isatty():
            from tqdm import tqdm

            self._bar = tqdm(total=total, unit="file", leave=False)
        self.reports.append(report)
        show = print if self._bar is None else self._bar.write
        for message in report.messages:
            has_place = message.startswith(report.input) or ": error: " in message
            show(message if has_place else f"{report.input}: {message}", file=sys.stderr)
        if self._bar is not None:
            self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

    def summarise(self) -> None:
        self.close()
        counts = Counter(report.status for report in self.reports)
        lines = [
            f"{counts['optimised']} optimised, {counts['skipped']} skipped, "
            f"{counts['failed']} failed, in {time.monotonic() - self._start:.1f} s"
        ]
        if done := [report for report in self.reports if not report.failure]:
            before = sum(report.cost_before["ops"] for report in done if report.cost_before)
            after = sum(report.cost_after["ops"] for report in done if report.cost_after)
            lines.append(f"run-time ops: {before:,} before, {after:,} after")
        failures = sorted(
            (report.input, report.failure) for report in self.reports if report.failure
        )
        lines += [f"failed ({failure}): {name}" for name, failure in failures]
        print(*lines, sep="\n", file=sys.stderr)
