"""`eqopt rules list`."""

import argparse

from eqopt.files import write_output
from eqopt.flags import add_rule_flags


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt rules list", description="Name the rules (by default, those of every pack)."
    )
    parser.add_argument("--markdown", action="store_true", help="print the rule reference")
    parser.add_argument(
        "--count", action="store_true", help="count the laws that run each way, and why"
    )
    add_rule_flags(parser)
    arguments = parser.parse_args(argv)

    from eqopt.egraph.language.one_way import counts
    from eqopt.own.library import Library
    from eqopt.rules.registry import one_of_each_name
    from eqopt.study.reference import describe, markdown

    library = Library(arguments.load_rules or (), arguments.pure or ())
    rules = one_of_each_name(library.select(arguments.rules or "all"))
    library.install()
    if arguments.count:
        write_output(None, "".join(f"{n:4}  {phrase}\n" for phrase, n in counts(rules).items()))
        return 0
    width = max((len(rule.name) for rule in rules), default=0)
    row = "{name:{width}}  {verb:7}  {directions:7}  {pack:10}  {reason}\n"
    table = "".join(row.format(name=rule.name, width=width, **describe(rule)) for rule in rules)
    write_output(None, markdown(rules) if arguments.markdown else table)
    return 0
