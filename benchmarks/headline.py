"""How much faster the workloads run after eqopt, beside an expert's rewrite and Enzyme-JAX.

    python benchmarks/headline.py [NAME...] [--held-out] [--route xla|iree|linalg] [--plots DIR]

Each figure is a speed-up over the program as first written, on the same route.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import enzyme
import held_out
import workloads
from processes import NATIVE
from suites import Workload
from time_pair import Outcome, speed_ups
from tqdm import tqdm

import eqopt
from eqopt.tuning.stopwatch import SpeedUp
from eqopt.tuning.worker import Untimed

RULES = "default,fast-math,expand-squares"
ROUTES = {"xla": "XLA", "iree": "IREE", "linalg": "IREE, from linalg"}
_TO_LINALG = ("--inline", "--iree-stablehlo-input-transformation-pipeline", *NATIVE[1:])
_MARKS = {"expert": ("|", "black"), "eqopt": ("o", "#0072b2"), "Enzyme-JAX": ("x", "#d55e00")}


class Row(NamedTuple):
    outcomes: dict[str, Outcome]
    own_seconds: float


Table = dict[str, Row]


def lowered(text: str) -> str:
    done = subprocess.run([NATIVE[0], *_TO_LINALG], input=text, capture_output=True, text=True)
    if done.returncode:
        raise Untimed("IREE cannot lower it")
    return done.stdout


def measured(workload: Workload, route: str, seconds: float) -> Row:
    natural, expert = map(workload.text_of, (workload.natural, workload.expert))
    if route == "linalg":
        natural, expert = lowered(natural), lowered(expert)
    back_end = "xla" if route == "xla" else "iree"
    start = time.process_time()
    rivals = {"expert": expert, "eqopt": eqopt.optimize(natural, rules=RULES, cost=back_end).ir}
    own_seconds = time.process_time() - start
    if route == "xla" and enzyme.IS_INSTALLED:
        rivals["Enzyme-JAX"] = enzyme.optimised(natural)
    return Row(speed_ups(back_end, natural, rivals, seconds), own_seconds)


def figure_of(outcome: Outcome) -> float:
    """Whoever gives no program that works is left with the input."""
    return outcome.median if isinstance(outcome, SpeedUp) else 1.0


def print_tables(tables: dict[str, Table], names: Sequence[str]) -> None:
    columns = [
        (route, tool)
        for route, table in tables.items()
        for tool in _MARKS
        if any(tool in row.outcomes for row in table.values())
    ]

    def cell(name: str, route: str, tool: str) -> str:
        outcome = tables[route][name].outcomes[tool] if name in tables[route] else ""
        return f"{outcome.median:.2f}" if isinstance(outcome, SpeedUp) else outcome

    means = [
        statistics.geometric_mean(figure_of(row.outcomes[tool]) for row in tables[route].values())
        for route, tool in columns
    ]
    print("| workload |", " | ".join(f"{ROUTES[route]}: {tool}" for route, tool in columns), "|")
    print("|---|" + "--:|" * len(columns))
    for name in names:
        print(f"| {name} |", " | ".join(cell(name, *column) for column in columns), "|")
    print("| **geometric mean** |", " | ".join(f"**{mean:.2f}**" for mean in means), "|")
    own = [row.own_seconds for table in tables.values() for row in table.values()]
    print(
        f"\neqopt itself took {statistics.median(own):.2f} s as a rule, {max(own):.2f} s at most."
    )


def plot(tables: dict[str, Table], path: Path) -> None:
    import matplotlib.pyplot as plt

    first = next(iter(tables.values()))
    names = sorted(first, key=lambda name: figure_of(first[name].outcomes["expert"]))
    size = (2 + 3 * len(tables), 1.5 + 0.22 * len(names))
    figure, [panels] = plt.subplots(
        1, len(tables), sharex=True, sharey=True, squeeze=False, figsize=size, layout="constrained"
    )
    for panel, (route, table) in zip(panels, tables.items()):
        for tool, (marker, colour) in _MARKS.items():
            points = [
                (outcome.median, names.index(name))
                for name, row in table.items()
                if name in first and isinstance(outcome := row.outcomes.get(tool), SpeedUp)
            ]
            if points:
                panel.scatter(*zip(*points), marker=marker, color=colour, label=tool, zorder=2)
        panel.axvline(1, color="grey", linewidth=0.8)
        panel.set(title=ROUTES[route], xscale="log", xlabel="times faster than the input")
        panel.set_yticks(range(len(names)), names)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.grid(color="#eeeeee")
    panels[0].legend(loc="lower right")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=90)


def write_programs(suite: dict[str, Workload], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, workload in suite.items():
        (folder / f"{name}.mlir").write_text(workload.text_of(workload.natural))
        (folder / f"{name}.best.mlir").write_text(workload.text_of(workload.expert))


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("names", metavar="NAME", nargs="*", help="these workloads alone")
    add("--held-out", action="store_true", help="the ten that nothing was tuned on")
    add("--route", action="append", choices=ROUTES, help="default: all three")
    add("--seconds", type=float, default=1, help="CPU time to measure each pair for")
    add("--plots", metavar="DIR", type=Path, help="draw the plot there")
    add("--write", metavar="DIR", type=Path, help="only write the programs there, as StableHLO")
    arguments = parser.parse_args(argv)
    whole = (held_out if arguments.held_out else workloads).SUITE
    if unknown := set(arguments.names) - whole.keys():
        parser.error(f"unknown workload: {', '.join(sorted(unknown))}")
    suite = {name: whole[name] for name in arguments.names or whole}
    if arguments.write:
        write_programs(suite, arguments.write)
        return 0

    tables: dict[str, Table] = {}
    skipped = [] if enzyme.IS_INSTALLED else ["Enzyme-JAX: `pip install enzyme-ad` (Python 3.11)"]
    jobs = [(route, name) for route in arguments.route or ROUTES for name in suite]
    for route, name in tqdm(jobs, "workloads", disable=None):
        try:
            row = measured(suite[name], route, arguments.seconds)
            tables.setdefault(route, {})[name] = row
        except Untimed as cause:
            skipped.append(f"{name} on {ROUTES[route]}: {cause}")
    if tables:
        print_tables(tables, list(suite))
    for line in skipped:
        print(f"\nSkipped {line}.")
    if tables and arguments.plots:
        plot(tables, arguments.plots / ("held_out.png" if arguments.held_out else "headline.png"))
    ours = [row.outcomes["eqopt"] for table in tables.values() for row in table.values()]
    return 0 if ours and all(isinstance(outcome, SpeedUp) for outcome in ours) else 1


if __name__ == "__main__":
    sys.exit(main())
