"""`eqopt rules export --pdl NAME...`."""

import argparse
import sys

from eqopt.files import write_output
from eqopt.flags import add_library_flags


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt rules export",
        description="Write rules for another compiler, and say why for each that it cannot state.",
        epilog="exit status: 1 if no rule was written",
    )
    parser.add_argument("names", metavar="NAME", nargs="+", help="a rule or a pack")
    parser.add_argument("--pdl", action="store_true", required=True, help="as MLIR's PDL patterns")
    parser.add_argument("-o", dest="output", metavar="OUT", help="where to write (default: stdout)")
    add_library_flags(parser)
    arguments = parser.parse_intermixed_args(argv)

    from eqopt.own.library import Library
    from eqopt.own.pdl.export import exported
    from eqopt.own.pdl.writer import Unstatable
    from eqopt.rules.registry import one_of_each_name

    library = Library(arguments.load_rules or (), arguments.pure or ())
    wanted = [name for names in arguments.names for name in names.split(",")]
    rules = one_of_each_name(library.select(wanted))
    library.install()
    texts = []
    for rule in rules:
        try:
            texts.append(exported(rule))
        except Unstatable as reason:
            print(f"{rule.name}: not exported: {reason}", file=sys.stderr)
    if not texts:
        return 1
    write_output(arguments.output, "\n".join(texts))
    return 0
