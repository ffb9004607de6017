"""How much of the gain over MLIR's canonicalizer is more rules, and how much is saturation.

The same rules run greedily (forward only) and saturated. For each program, greedy is credited
with the best of top-down, bottom-up and leaving the input alone.
"""

from __future__ import annotations

import argparse
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from eqopt import Options
from eqopt.egraph.extract.cost import CostModel
from eqopt.rules.registry import select
from eqopt.study.greedy import orders
from eqopt.study.order import compare
from eqopt.study.subject import subjects

SHARED = Path(__file__).resolve().parents[2] / "shared"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", default=[SHARED / "corpus", SHARED / "upstream"])
    options = Options(split_input_file=True, allow_unregistered_dialect=True)
    columns = ["programs", "input", "canonicalizer", "greedy", "saturation", "cheaper", "costlier"]
    print("Run-time ops. The last two columns count programs, saturation against greedy.\n")
    print("| folder |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for folder in parser.parse_args(argv).folders:
        totals: Counter[str] = Counter()
        for subject in subjects([folder], options):
            found = compare(subject, select(), orders(0), CostModel(), options, watch=False)
            greedy, ours = min(found.greedy[0].cost, found.input.cost), found.saturation.cost
            ops = [found.input.cost.ops, found.canonicalizer[0].cost.ops, greedy.ops, ours.ops]
            totals.update(dict(zip(columns, [1, *ops, ours < greedy, ours > greedy])))
        cells = " | ".join(str(int(totals[column])) for column in columns)
        print(f"| {Path(folder).name} | {cells} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
