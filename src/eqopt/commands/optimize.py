"""The main job: `eqopt FILE`."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING

from eqopt import __version__
from eqopt.commands import SUBCOMMANDS, table_of
from eqopt.commands.progress import progress_line
from eqopt.files import stdout_kept_clean, watch_for_edits, write_output
from eqopt.flags import add_option_flags, options_from

if TYPE_CHECKING:
    from eqopt.api import Result


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt",
        usage="eqopt [FILE] [-o OUT] [options]\n       eqopt COMMAND ...",
        description="Optimise MLIR by equality saturation.",
        epilog=f"commands (each has its own --help):\n{table_of(SUBCOMMANDS)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("file", metavar="FILE", nargs="?", help="text or bytecode (default: stdin)")
    parser.add_argument("-o", dest="output", metavar="OUT", help="where to write (default: stdout)")
    parser.add_argument(
        "--stats", action="store_true", help="print costs, times and the rules used"
    )
    parser.add_argument("--version", action="version", version=f"eqopt {__version__}")
    add_option_flags(parser)
    arguments = parser.parse_args(argv)
    widths = arguments.convert_int_bitwidth
    if widths and arguments.file is None and _is_file(widths):
        # `--convert-int-bitwidth FILE`: the flag has no value, and took the file for one.
        arguments = parser.parse_args([widths, *(arg for arg in argv if arg != widths)])
    options = options_from(arguments)

    from eqopt.api import Job
    from eqopt.egraph.saturate.saturation import FALSE_RULE
    from eqopt.egraph.terms.timing import Profile
    from eqopt.frontend.text.source import open_source

    with stdout_kept_clean():
        job, path = Job(options, streams=True), arguments.file or "-"
    is_unedited = watch_for_edits(arguments.file, arguments.output)
    source = open_source(path)
    shown = sys.stderr.isatty() and not options.tune
    with stdout_kept_clean(), progress_line(lambda: job.stage.status, shown):
        result = job.run(source, "<stdin>" if path == "-" else path)
    for message in (*result.notes, *result.errors):
        print(message, file=sys.stderr)
    if arguments.stats:
        print(_statistics(result, isinstance(job.work, Profile)), file=sys.stderr)
    if result.check == "counterexample":
        return 1
    lost_a_chunk = result.errors and result.stop_reason != FALSE_RULE
    if lost_a_chunk and arguments.output not in (None, "-") and os.path.isfile(arguments.output):
        print(f"{arguments.output}: note: left as it was, since a chunk failed", file=sys.stderr)
        return 1
    write_output(arguments.output, result.ir, is_unedited)
    return 1 if result.errors else 3 if result.check == "undecided" else 0


def _is_file(word: str) -> bool:
    return word == "-" or word.endswith((".mlir", ".mlirbc")) or os.path.isfile(word)


def _statistics(result: Result, is_timed: bool) -> str:
    sizes = ", ".join(f"{count} {name}" for name, count in result.statistics.items())
    times = ", ".join(f"{stage} {seconds:.2f}" for stage, seconds in result.seconds.items())
    before, after = result.cost_before.work, result.cost_after.work
    lines = [f"cost before: {result.cost_before}", f"cost after:  {result.cost_after}"]
    if is_timed:
        ratio = f"{before / after:.2f}x" if after else "no work is left" if before else "1.00x"
        lines.append(f"predicted speed-up: {ratio} ({before / 1e9:.4g} ms to {after / 1e9:.4g} ms)")
    lines += [f"stop reason: {result.stop_reason} ({sizes})", f"CPU seconds: {times}"]
    for title, counts in (("needed", result.rules_needed), ("fired", result.rules_fired)):
        lines.append(f"rules {title}:" + ("" if counts else " none"))
        lines += [f"{count:9} {name}" for name, count in counts.items()]
    return "\n".join(lines)
