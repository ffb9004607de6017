"""`eqopt rules show NAME`."""

import argparse


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt rules show", description="Print a rule's statement, reason and directions."
    )
    parser.add_argument("names", metavar="NAME", nargs="+", help="a rule or a pack")
    parser.add_argument(
        "--load-rules", metavar="FILE.py", action="append", help="add the rules of a Python file"
    )
    arguments = parser.parse_args(argv)

    from eqopt.rules.registry import select
    from eqopt.study.reference import describe

    for rule in select(arguments.names, arguments.load_rules or ()):
        print(rule.name)
        for field, text in describe(rule).items():
            print(f"  {field + ':':12}{text}")
    return 0
