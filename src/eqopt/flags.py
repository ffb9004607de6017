"""The command-line flags that stand for `Options`, shared by the main job and the subcommands."""

from __future__ import annotations

import argparse
import os
from dataclasses import fields
from typing import Any

from eqopt.options import BACK_ENDS, EXTRACTORS, Options


class _ChoosePackage(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, flag: Any = None) -> None:
        os.environ["EQOPT_MLIR_PACKAGE"] = value  # read when the frontend is first imported


def add_rule_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("rules")
    group.add_argument(
        "--rules",
        metavar="NAMES",
        help="rules and packs, such as default,fast-math,narrow-f64; -NAME leaves one out; "
        "none runs only the passes",
    )
    add_library_flags(group)


def add_library_flags(group: Any) -> None:
    group.add_argument(
        "--load-rules",
        metavar="FILE",
        action="append",
        help="add the rules and ops of a .py file, or the patterns of a .pdl, .mlir or .pdll file",
    )
    group.add_argument(
        "--pure",
        metavar="OPS",
        action="append",
        help="ops that have no effects, by name or glob, such as 'grid.*,alu.add'",
    )


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("input")
    group.add_argument(
        "--split-input-file", action="store_true", help="take each part between '// -----' alone"
    )
    group.add_argument(
        "--allow-unregistered-dialect", action="store_true", help="accept ops of unknown dialects"
    )
    group.add_argument(
        "--mlir-package",
        metavar="NAME",
        action=_ChoosePackage,
        help="use your own MLIR bindings, such as mlir (default: iree.compiler)",
    )


def add_search_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("search")
    group.add_argument(
        "--cost", metavar="NAME", help="default, ops, xla, iree, PROFILE.toml or FILE.py:FUNCTION"
    )
    group.add_argument("--extract", choices=EXTRACTORS, help="ilp is exact, and slower")
    group.add_argument(
        "--memory-factor",
        metavar="F",
        type=float,
        help=f"most that peak memory may grow by (default: {Options.memory_factor:g})",
    )
    group.add_argument(
        "--node-limit",
        metavar="N",
        type=int,
        help="most nodes in the e-graph (default: 10 for each op, at least 100000)",
    )
    group.add_argument(
        "--iteration-limit",
        metavar="N",
        type=int,
        help=f"most iterations of one saturation (default: {Options.iteration_limit})",
    )
    group.add_argument(
        "--timeout",
        metavar="S",
        type=float,
        help=f"stop searching after S seconds (default: {Options.timeout:g})",
    )


def add_option_flags(parser: argparse.ArgumentParser) -> None:
    """A flag for every field of `Options`."""
    add_input_flags(parser)
    add_rule_flags(parser)
    add_search_flags(parser)

    group = parser.add_argument_group("tuning")
    group.add_argument(
        "--tune", choices=BACK_ENDS, help="time the best few programs, and keep the fastest"
    )
    group.add_argument(
        "--tune-budget",
        metavar="S",
        type=float,
        help=f"stop tuning after S seconds (default: {Options.tune_budget:g})",
    )

    group = parser.add_argument_group("passes")
    group.add_argument(
        "--canonicalize",
        action="store_true",
        help="try MLIR's own canonicalizer too, and keep the cheaper result",
    )
    group.add_argument(
        "--tosa-to-linalg", action="store_true", help="lower elementwise TOSA to linalg.generic"
    )
    group.add_argument(
        "--convert-int-bitwidth",
        metavar="SRC:DST,...",
        nargs="?",
        const="4:8,48:64",
        help="change the widths of integer types (with no value: %(const)s)",
    )

    group = parser.add_argument_group("output")
    group.add_argument(
        "--check", action="store_true", help="run input and output on test values and compare"
    )
    group.add_argument(
        "--inputs",
        metavar="FILE.npz",
        help="the arrays for --check and --tune to run on; --check reports errors against float64",
    )
    group.add_argument(
        "--tolerance", metavar="T", type=float, help="the float error that --check allows"
    )
    group.add_argument("--mlir-print-op-generic", action="store_true", help="print generic form")
    group.add_argument("--mlir-print-debuginfo", action="store_true", help="print locations")
    group.add_argument("--emit-bytecode", action="store_true", help="write bytecode")


def options_from(arguments: argparse.Namespace) -> Options:
    given = {field.name: getattr(arguments, field.name, None) for field in fields(Options)}
    return Options(**{name: value for name, value in given.items() if value is not None})
