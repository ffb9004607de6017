"""`eqopt prove A B`."""

from __future__ import annotations

import argparse

from eqopt.egraph.terms.errors import UsageError
from eqopt.files import write_output
from eqopt.flags import add_input_flags, add_rule_flags, add_search_flags, options_from

_STATUSES = {"equals": 0, "refines": 0, "counterexample": 1, "undecided": 3}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt prove",
        description="Say whether B equals or refines A: by the rules, or else by z3 or an input.",
        epilog="exit status: 0 if proved, 1 for a counterexample or bad input, 3 if undecided",
        allow_abbrev=False,
    )
    parser.add_argument("a", metavar="A")
    parser.add_argument("b", metavar="B")
    parser.add_argument("-o", dest="output", metavar="OUT", help="write a counterexample there")
    parser.add_argument("--tolerance", metavar="T", type=float, help="as for eqopt check")
    add_input_flags(parser)
    add_rule_flags(parser)
    add_search_flags(parser)
    arguments = parser.parse_args(argv)
    options = options_from(arguments)
    if options.split_input_file or arguments.a == arguments.b == "-":
        raise UsageError("error: A and B are one module each, and only one can come from stdin")

    from eqopt.api import Job
    from eqopt.prove.judgement import judged
    from eqopt.study.subject import subjects

    job, found = Job(options), list(subjects([arguments.a, arguments.b], options))
    if len(found) != 2:
        raise UsageError("error: A and B must be files")
    job.library.install()
    judgement = judged(found[0].module(), found[1].module(), job)
    print(judgement.report)
    if judgement.reproducer and arguments.output:
        write_output(arguments.output, judgement.reproducer)
    elif judgement.reproducer:
        print(
            f"As MLIR, where @main returns A's results and then B's:\n{judgement.reproducer}",
            end="",
        )
    return _STATUSES[judgement.status]
