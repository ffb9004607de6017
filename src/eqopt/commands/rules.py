"""`eqopt rules` without a known subcommand: say which there are."""

import argparse

from eqopt.commands import RULES_SUBCOMMANDS, table_of


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqopt rules",
        epilog=f"commands:\n{table_of(RULES_SUBCOMMANDS)}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", metavar="COMMAND", nargs="?", choices=RULES_SUBCOMMANDS)
    parser.parse_args(argv)
    parser.print_help()
    return 2
