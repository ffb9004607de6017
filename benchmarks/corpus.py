"""Optimise folders of exported models, beside MLIR's own passes.

    python benchmarks/corpus.py [FOLDER ...] [--only TEXT] [--csv OUT]

The default folder is the one that export_models.py fills. Exits with 1 if a model does not reach a
fixed point, or comes out worse than with MLIR's passes.
"""

from __future__ import annotations

import argparse
import csv
import itertools
import math
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import eqopt
from eqopt.frontend.bindings import ir
from eqopt.passes.canonicalizer import canonicalized

DEFAULT_FOLDER = Path(__file__).resolve().parents[1] / "build" / "models"
MLIR_OPT = Path(os.environ.get("MLIR_BIN", "/usr/lib/llvm-22/bin")) / "mlir-opt"
RULES = {"eqopt": "default", "eqopt_packs": "default,fast-math,narrow-f64"}
STAGES = {
    "exported": "as exported",
    "canon": "`--canonicalize --cse`",
    "tuned": "best hand-tuned upstream pipeline",
    "eqopt": "**eqopt, default**",
    "eqopt_packs": "**eqopt, with both packs**",
}

_CLEAN = ["--canonicalize", "--cse"]
_FOLD = "--tosa-layerwise-constant-fold=aggressive-reduce-constant"
_TUNINGS = (
    [_FOLD, "--tosa-reduce-transposes", *_CLEAN] * 3,
    [*_CLEAN, "--tosa-infer-shapes", *[_FOLD, *_CLEAN, "--tosa-reduce-transposes", *_CLEAN] * 3],
)

_FLOAT_RESOURCE = re.compile(r"dense_resource<[^>]*>(?= : tensor<[\dx]*b?f\d+>)")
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
    """The run-time counts leave out the ops on constants alone."""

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


def _read(source: Path | str) -> Any:
    return eqopt.optimize(source, rules="none", allow_unregistered_dialect=True).module


def _with_stand_in_weights(text: str) -> str:
    """MLIR moves a transpose only into a weight that it can read. Each gets a number of its own."""
    numbers = itertools.count(2)
    return _FLOAT_RESOURCE.sub(lambda _: f"dense<{next(numbers)}.5>", text)


def _tuned(module: Any) -> Counts | None:
    """The best of the pipelines that this `mlir-opt`, an older MLIR, can run on the module."""
    text, found = _with_stand_in_weights(module.operation.get_asm(print_generic_op_form=True)), []
    for passes in _TUNINGS:
        command = [MLIR_OPT, *passes, "--mlir-print-op-generic"]
        run = subprocess.run(command, input=text, capture_output=True, text=True)
        if run.returncode == 0:
            found.append(count(canonicalized(_read(run.stdout))))
    return min(found, key=lambda it: (it.runtime_ops, it.runtime_transpose_bytes), default=None)


def baseline(path: Path) -> dict[str, Counts]:
    """Only TOSA is tuned. The passes for linalg hide transposes in indexing maps."""
    module = _read(path)
    stages = {"exported": count(module), "canon": count(canonicalized(_read(path)))}
    if is_tosa(path.name) and MLIR_OPT.exists() and (tuned := _tuned(module)):
        stages["tuned"] = tuned
    return stages


def is_tosa(name: str) -> bool:
    return name.endswith(".tosa.mlir")


def upstream(stages: dict[str, Counts]) -> Counts:
    return stages.get("tuned", stages["canon"])


def _print_row(*cells: object) -> None:
    print(
        "|", " | ".join(f"{c:,}" if isinstance(c, int) else str(c) for c in cells), "|", flush=True
    )


def _print_head(*titles: str) -> None:
    _print_row(*titles)
    print("|---|" + "--:|" * (len(titles) - 1))


def _print_sums(models: Sequence[dict[str, Counts]]) -> None:
    print(f"\nThe {len(models)} TOSA files, summed:\n")
    _print_head("", "runtime ops", "runtime transpose bytes")
    for stage, title in STAGES.items():
        if all(stage in stages for stages in models):
            column = [stages[stage] for stages in models]
            ops = sum(counts.runtime_ops for counts in column)
            _print_row(title, ops, sum(counts.runtime_transpose_bytes for counts in column))


def _print_skipped(table: Table) -> None:
    untuned = [name for name, stages in table.items() if is_tosa(name) and "tuned" not in stages]
    if untuned and MLIR_OPT.exists():
        print(f"\nSkipped: the tuned pipelines fail on {', '.join(untuned)}.")
    elif untuned:
        print(
            f"\nSkipped: the tuned pipelines, since there is no {MLIR_OPT}. "
            "Install Debian's mlir-22-tools, or set MLIR_BIN."
        )


def _write_csv(table: Table, path: Path) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, ["file", "stage", *(f.name for f in fields(Counts))])
        writer.writeheader()
        for name, stages in table.items():
            writer.writerows({"file": name, "stage": s, **asdict(c)} for s, c in stages.items())


def _measure(path: Path, problems: list[str]) -> dict[str, Counts]:
    """Prints the model's row."""
    stages, seconds = baseline(path), []
    theirs = upstream(stages)
    for stage, rules in RULES.items():
        start = time.process_time()
        result = eqopt.optimize(path, rules=rules, allow_unregistered_dialect=True)
        seconds.append(f"{time.process_time() - start:.1f}")
        stages[stage] = count(result.module)
        if result.stop_reason != "saturated":
            problems.append(f"{path.name}: {stage} stopped at the {result.stop_reason}")
        if stages[stage].is_worse_than(theirs):
            problems.append(f"{path.name}: {stage} is worse than upstream")
    _print_row(
        path.stem,
        *(counts.runtime_ops for counts in (stages["exported"], theirs, *map(stages.get, RULES))),
        theirs.runtime_transpose_bytes,
        stages["eqopt"].runtime_transpose_bytes,
        " / ".join(seconds),
    )
    return stages


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", metavar="FOLDER", nargs="*", type=Path, default=[DEFAULT_FOLDER])
    parser.add_argument("--only", default="", metavar="TEXT", help="files whose name holds TEXT")
    parser.add_argument("--csv", type=Path, metavar="OUT", help="write all counts of all stages")
    args = parser.parse_args(argv)
    paths = [p for at in args.folders for p in sorted(at.glob("*.mlir")) if args.only in p.name]
    if not paths:
        parser.error(
            f"no model in {', '.join(map(str, args.folders))}; "
            "`python benchmarks/export_models.py FOLDER` exports some"
        )

    table: Table = {}
    problems: list[str] = []
    print("Runtime ops, then transpose bytes (B). Upstream is the best of MLIR's passes.\n")
    _print_head("file", "exported", "upstream", "eqopt", "packs", "upstream B", "eqopt B", "CPU s")
    for number, path in enumerate(paths, start=1):
        if not sys.stdout.isatty():  # on a terminal, the rows show the progress
            print(f"[{number}/{len(paths)}] {path.name}", file=sys.stderr, flush=True)
        try:
            table[path.name] = _measure(path, problems)
        except eqopt.EqoptError as error:
            problems.append(str(error))
    if tosa := [stages for name, stages in table.items() if is_tosa(name)]:
        _print_sums(tosa)
    _print_skipped(table)
    if args.csv:
        _write_csv(table, args.csv)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
