"""Optimise a folder of exported models and compare with its baseline.csv.

    python benchmarks/corpus.py [FOLDER] [--only TEXT] [--csv OUT]

Exits with 1 if a model does not reach a fixed point or comes out worse than its baseline.
"""

from __future__ import annotations

import argparse
import csv
import math
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple

import eqopt
from eqopt.frontend.bindings import ir

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "corpus"
RULES = {"eqopt": "default", "eqopt_packs": "default,fast-math,narrow-f64"}
HEADLINE = {
    "canon": "`--canonicalize --cse`",
    "tuned": "best hand-tuned upstream pipeline",
    "reach_exact": "a greedy script of exact rewrites",
    "eqopt": "**eqopt, default**",
    "reach_relaxed": "the script with rounding changes",
    "eqopt_packs": "**eqopt, with both packs**",
}

_CONSTANTS = {"arith.constant", "tosa.const", "tosa.const_shape", "ub.poison"}
_STRUCTURE = {
    *("builtin.module", "func.func", "func.return", "tosa.variable", "tensor.empty"),
    *("linalg.yield", "scf.yield", "tensor.yield", "scf.forall.in_parallel"),
}
_MOVES = {
    "builtin": "unrealized_conversion_cast",
    "linalg": "broadcast copy transpose",
    "tensor": "cast collapse_shape concat expand_shape extract_slice insert_slice pad reshape",
    "tosa": "cast concat identity pad reshape reverse slice tile transpose",
    "vector": "bitcast broadcast extract extract_strided_slice from_elements insert "
    "insert_strided_slice shape_cast shuffle to_elements transpose",
}


@dataclass
class Counts:
    """The columns of baseline.csv. Run-time ones leave out the ops on constants alone."""

    ops: int = 0
    runtime_ops: int = 0
    move_ops: int = 0
    transposes: int = 0
    transpose_bytes: int = 0
    runtime_transposes: int = 0
    runtime_transpose_bytes: int = 0

    def is_worse_than(self, other: Counts) -> bool:
        return (
            self.runtime_ops > other.runtime_ops
            or self.runtime_transpose_bytes > other.runtime_transpose_bytes
        )


class Run(NamedTuple):
    counts: Counts
    stop_reason: str
    seconds: float


Table = dict[str, dict[str, Counts]]
"""By file name, then by stage."""


def count(module: Any) -> Counts:
    counts, known = Counts(), set()
    for op in _ops(module.operation):
        dialect, _, name = op.name.partition(".")
        if op.name in _CONSTANTS or (op.name == "tensor.empty" and not len(op.operands)):
            known.update(op.results)
        if op.name in _CONSTANTS or op.name in _STRUCTURE:
            continue
        computes = len(op.operands) and len(op.results) and dialect not in ("scf", "memref")
        at_run_time = not (computes and known.issuperset(op.operands))
        if not at_run_time:
            known.update(op.results)
        counts.ops += 1
        counts.runtime_ops += at_run_time
        counts.move_ops += name in _MOVES.get(dialect, "").split()
        if name == "transpose":
            size = _bytes(op.results[0].type) if len(op.results) else 0
            counts.transposes += 1
            counts.transpose_bytes += size
            counts.runtime_transposes += at_run_time
            counts.runtime_transpose_bytes += size * at_run_time
    return counts


def _ops(parent: Any) -> Iterator[Any]:
    """A structured op counts once, whatever its body holds."""
    for region in parent.regions:
        for block in region.blocks:
            for op in (view.operation for view in block.operations):
                yield op
                if not op.name.startswith(("linalg.", "tensor.", "tm_tensor.")):
                    yield from _ops(op)


def _bytes(type_: Any) -> int:
    shaped = ir.ShapedType(type_)
    extents = (1 if shaped.is_dynamic_dim(axis) else n for axis, n in enumerate(shaped.shape))
    return math.prod(extents) * max(1, getattr(shaped.element_type, "width", 64) // 8)


def read_baseline(folder: Path) -> Table:
    table: Table = {}
    with (folder / "baseline.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            numbers = [int(row[column.name] or 0) for column in fields(Counts)]
            table.setdefault(row["file"], {})[row["stage"]] = Counts(*numbers)
    return table


def is_pytorch_tosa(name: str) -> bool:
    return name.endswith(".tosa.mlir") and not name.startswith("tfl_")


def stage_to_beat(name: str) -> str:
    """The tuned linalg pipelines hide transposes in indexing maps, so their counts say nothing."""
    return "tuned" if name.endswith(".tosa.mlir") else "canon"


def run(path: Path, rules: str) -> Run:
    start = time.process_time()
    result = eqopt.optimize(path, rules=rules)
    return Run(count(result.module), result.stop_reason, time.process_time() - start)


def _print_row(*cells: object) -> None:
    print(
        "|", " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells), "|", flush=True
    )


def _print_head(*titles: str) -> None:
    _print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def _print_headline(table: Table) -> None:
    models = [stages for name, stages in table.items() if is_pytorch_tosa(name)]
    print(f"\nThe {len(models)} PyTorch TOSA files, summed:\n")
    _print_head("", "runtime ops", "runtime transpose bytes")
    for stage, title in HEADLINE.items():
        column = [stages[stage] for stages in models]
        ops = sum(counts.runtime_ops for counts in column)
        _print_row(title, ops, sum(counts.runtime_transpose_bytes for counts in column))


def _write_csv(table: Table, path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["file", "stage", *(f.name for f in fields(Counts))])
        writer.writeheader()
        for name, stages in table.items():
            writer.writerows({"file": name, "stage": s, **asdict(stages[s])} for s in RULES)


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--only", default="", metavar="TEXT", help="files whose name holds TEXT")
    parser.add_argument("--csv", type=Path, metavar="OUT", help="write all of eqopt's columns")
    args = parser.parse_args(argv)
    if not (args.folder / "baseline.csv").is_file():
        parser.error(f"{args.folder} holds no baseline.csv")
    table = {name: rows for name, rows in read_baseline(args.folder).items() if args.only in name}

    problems = []
    print("Runtime ops and transpose bytes. Upstream is `tuned` for TOSA and `canon` otherwise.\n")
    _print_head("file", "upstream", "script", "eqopt", "packs", "upstream B", "eqopt B", "CPU s")
    for name, stages in table.items():
        upstream = stages[stage_to_beat(name)]
        runs = {stage: run(args.folder / name, rules) for stage, rules in RULES.items()}
        for stage, result in runs.items():
            stages[stage] = result.counts
            if result.stop_reason != "saturated":
                problems.append(f"{name}: {stage} stopped at the {result.stop_reason}")
            if result.counts.is_worse_than(upstream):
                problems.append(f"{name}: {stage} is worse than {stage_to_beat(name)}")
        _print_row(
            name.removesuffix(".mlir"),
            upstream.runtime_ops,
            stages["reach_exact"].runtime_ops if "reach_exact" in stages else "",
            *(stages[stage].runtime_ops for stage in RULES),
            upstream.runtime_transpose_bytes,
            stages["eqopt"].runtime_transpose_bytes,
            " / ".join(f"{result.seconds:.1f}" for result in runs.values()),
        )
    if any(map(is_pytorch_tosa, table)):
        _print_headline(table)
    if args.csv:
        _write_csv(table, args.csv)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
