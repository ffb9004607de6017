"""How much faster whole models run after eqopt: StableHLO on XLA, and the others on IREE.

    python benchmarks/run_time.py FILE|FOLDER... [--tune] [--seconds S]

A model without its weights gets random ones. One with dynamic inputs is skipped.
"""

from __future__ import annotations

import argparse
import math
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from stablehlo_corpus import specialised
from time_pair import speed_ups
from tqdm import tqdm

import eqopt
from eqopt.tuning.entry import runnable
from eqopt.tuning.stopwatch import SpeedUp
from eqopt.tuning.worker import Untimed

FAST = "default,fast-math,expand-squares"
_WEIGHT = re.compile(
    r"dense_resource<(?P<name>[^>]*)>(?P<type> : tensor<(\d+x)*(?P<kind>[fi])(?P<bits>16|32|64)>)"
)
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


def with_weights(text: str) -> str:
    """Positive and small, so that a variance has a root and no layer overflows."""
    random, blobs = np.random.default_rng(0), []
    present = set(re.findall(r'^ +(\S+): "0x', text, re.MULTILINE))

    def filled(match: re.Match[str]) -> str:
        if match["name"] in present:
            return match[0]
        shape = [int(extent) for extent in re.findall(r"(\d+)x", match["type"])]
        dtype = f"<{match['kind']}{int(match['bits']) // 8}"
        data = (random.random(shape) + 0.5) / math.prod(shape[1:])
        blobs.append(f'w{len(blobs)}: "0x08000000{data.astype(dtype).tobytes().hex()}"')
        return f"dense_resource<w{len(blobs) - 1}>{match['type']}"

    text = _WEIGHT.sub(filled, text)
    section = "{-# dialect_resources: {builtin: {" + ",\n".join(blobs) + "}} #-}"
    return text + section * bool(blobs)


def cells_of(path: Path, tune: bool, seconds: float) -> list[str]:
    back_end = _back_end(path)
    assert back_end

    source = with_weights(eqopt.optimize(path, rules="none", mlir_print_op_generic=True).ir)

    def program(**options: Any) -> str:
        text = runnable(eqopt.optimize(source, **options).module)
        return specialised(text) if back_end == "xla" else text

    before = program(rules="none")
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
            why = str(cause).partition("\n")[0].rpartition("error: ")[2][:80] or "it takes too long"
            skipped.setdefault(why, []).append(path.stem)
        else:
            tqdm.write(f"| {path.stem} | {' | '.join(cells)} |")
            has_failed |= bool({"differs", "fails"} & set(cells))
    for why, names in skipped.items():
        print(f"\nSkipped {', '.join(names)}: {why}.")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main())
