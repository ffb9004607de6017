"""`eqopt rules show NAME`."""

import argparse

from eqopt.flags import add_library_flags


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt rules show", description="Print a rule's statement, reason and directions."
    )
    parser.add_argument("names", metavar="NAME", nargs="+", help="a rule or a pack")
    add_library_flags(parser)
    arguments = parser.parse_args(argv)

    from eqopt.own.library import Library
    from eqopt.rules.registry import one_of_each_name
    from eqopt.study.reference import describe

    library = Library(arguments.load_rules or (), arguments.pure or ())
    rules = one_of_each_name(library.select(arguments.names))
    library.install()
    for rule in rules:
        print(rule.name)
        for field, text in describe(rule).items():
            print(f"  {field.replace('_', ' ') + ':':12}{text}")
    return 0
