"""How much faster whole models run after eqopt: StableHLO on XLA, and the others on IREE.

    python benchmarks/run_time.py FILE|FOLDER... [--tune] [--seconds S]

A model is timed if it has its weights, or takes them as arguments.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stablehlo_corpus import specialised
from time_pair import speed_ups
from tqdm import tqdm

import eqopt
from eqopt.tuning.entry import runnable
from eqopt.tuning.stopwatch import SpeedUp
from eqopt.tuning.worker import Untimed

FAST = "default,fast-math,expand-squares"
_LEVELS = {".stablehlo": "xla", ".tosa": "iree", ".linalg": "iree"}


def models_in(paths: Sequence[Path]) -> list[Path]:
    """Those of a folder are named NAME.LEVEL.mlir. `older/` holds copies."""
    found = [
        file
        for path in paths
        for file in (sorted(path.rglob("*.*.mlir")) if path.is_dir() else [path])
    ]
    return [file for file in found if file.parent.name != "older" and _back_end(file)]


def _back_end(path: Path) -> str | None:
    return _LEVELS.get(Path(path.stem).suffix)


def cells_of(path: Path, tune: bool, seconds: float) -> list[str]:
    back_end = _back_end(path)
    assert back_end

    def program(**options: Any) -> str:
        text = runnable(eqopt.optimize(path, **options).module)
        return specialised(text) if back_end == "xla" else text

    before = program(rules="none")
    if "dense_resource<" in before and "dialect_resources" not in before:
        raise Untimed("its weights are elided")
    rivals = {"default": program(), "fast": program(rules=FAST, cost=back_end)}
    if tune:
        rivals["tuned"] = program(rules=FAST, tune=back_end, tune_budget=300)
    outcomes = speed_ups(back_end, before, rivals, seconds).values()
    return [
        back_end.upper(),
        *(f"{o.median:.2f}" if isinstance(o, SpeedUp) else o for o in outcomes),
    ]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("paths", nargs="+", type=Path, metavar="FILE|FOLDER")
    parser.add_argument("--tune", action="store_true", help="add a column for --tune")
    parser.add_argument("--seconds", type=float, default=2, help="CPU time to measure a pair for")
    arguments = parser.parse_args(argv)
    for path in arguments.paths:
        if not path.exists():
            parser.error(f"there is no {path}")

    titles = ["default rules", "fast packs and its cost", *(["tuned"] if arguments.tune else [])]
    print(f"| model | back end | {' | '.join(titles)} |\n|---|---|{'--:|' * len(titles)}")
    skipped: dict[str, list[str]] = {}
    has_failed = False
    for path in tqdm(models_in(arguments.paths), "models", disable=None, leave=False):
        try:
            cells = cells_of(path, arguments.tune, arguments.seconds)
        except (Untimed, TimeoutError) as cause:
            why = str(cause).partition("\n")[0][:80] or "it takes too long"
            skipped.setdefault(why, []).append(path.stem)
        else:
            tqdm.write(f"| {path.stem} | {' | '.join(cells)} |")
            has_failed |= bool({"differs", "fails"} & set(cells))
    for why, names in skipped.items():
        print(f"\nSkipped {', '.join(names)}: {why}.")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
