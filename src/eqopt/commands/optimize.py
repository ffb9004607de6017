"""The main job: `eqopt FILE`."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING

from eqopt import __version__
from eqopt.commands import SUBCOMMANDS, table_of
from eqopt.files import watch_for_edits, write_output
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
    parser.add_argument("--stats", action="store_true", help="print costs and the rules that fired")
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
    from eqopt.frontend.text.source import open_source

    job, path = Job(options, streams=True), arguments.file or "-"
    is_unedited = watch_for_edits(arguments.file, arguments.output)
    result = job.run(open_source(path), "<stdin>" if path == "-" else path)
    for message in (*result.notes, *result.errors):
        print(message, file=sys.stderr)
    if arguments.stats:
        print(_statistics(result), file=sys.stderr)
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


def _statistics(result: Result) -> str:
    sizes = ", ".join(f"{count} {name}" for name, count in result.statistics.items())
    return "\n".join(
        [
            f"cost before: {result.cost_before}",
            f"cost after:  {result.cost_after}",
            f"stop reason: {result.stop_reason} ({sizes})",
            "rules fired:" + ("" if result.rules_fired else " none"),
            *(f"{count:9} {name}" for name, count in result.rules_fired.items()),
        ]
    )
