"""Compare eqopt with MLIR's `--canonicalize --cse` on folders of split test files.

Counts ops other than constants, nested ones included. Exits with 1 if eqopt fails on a chunk,
or if `eqopt --canonicalize` is ever costlier than upstream's result.
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import eqopt
from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.bindings import ir
from eqopt.frontend.text import parse
from eqopt.passes.canonicalizer import canonicalized

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "upstream"
CONSTANTS = {"arith.constant", "index.constant", "tosa.const", "tosa.const_shape", "ub.poison"}


@dataclass(frozen=True)
class Outcome:
    """One chunk's op counts. Where a tool fails, its count is the input's."""

    name: str
    before: int
    upstream: int
    ours: int
    faults: tuple[str, ...]
    outputs: tuple[Any, Any]  # upstream's module and ours

    @property
    def shrunk(self) -> bool:
        return self.upstream < self.before

    @property
    def missed(self) -> bool:
        return self.shrunk and self.ours > self.upstream


def count_ops(module: Any) -> int:
    names = []

    def visit(op: Any) -> Any:
        names.append(op.name)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    return sum(name not in CONSTANTS for name in names)


def compare(text: str, name: str, combined: bool) -> Outcome:
    module = parse.parse(text, name, allow_unregistered=True)
    try:
        theirs = canonicalized(module)
    except EqoptError:
        theirs = module
    ours, faults = module, []
    try:
        result = eqopt.optimize(module, allow_unregistered_dialect=True)
        ours, faults = result.module, list(result.errors)
        if combined:
            both = eqopt.optimize(module, allow_unregistered_dialect=True, canonicalize=True)
            peer = eqopt.optimize(theirs, allow_unregistered_dialect=True, rules="none")
            if both.cost_after > peer.cost_before:
                faults.append(
                    f"--canonicalize costs {both.cost_after}; upstream {peer.cost_before}"
                )
    except Exception as error:  # one chunk must not cost the whole table
        faults.append(f"{type(error).__name__}: {error}")
    before, upstream, after = map(count_ops, (module, theirs, ours))
    return Outcome(name, before, upstream, after, tuple(faults), (theirs, ours))


def outcomes(path: Path, *, combined: bool = True, only: str = "") -> Iterator[Outcome]:
    for chunk in parse.split(path.read_text()):
        symbol = re.search(r"^[^/\n]*func\S* (?:\w+ )?(@[\w.$-]+)", chunk.text, re.MULTILINE)
        name = f"{path.name}:{chunk.first_line} {symbol[1] if symbol else ''}".strip()
        if re.search(only, name):
            yield compare(chunk.text, name, combined)


def row(name: str, results: Sequence[Outcome]) -> str:
    shrunk = sum(result.shrunk for result in results)
    matched = shrunk - sum(result.missed for result in results)
    share = f"{100 * matched / shrunk:.1f}%" if shrunk else "-"
    better = sum(result.ours < result.upstream for result in results)
    totals = [sum(getattr(r, side) for r in results) for side in ("before", "upstream", "ours")]
    cells = (name, len(results), shrunk, matched, share, better, *totals)
    return f"| {' | '.join(map(str, cells))} |"


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", nargs="?", type=Path, default=DEFAULT_FOLDER, help="folder or file")
    parser.add_argument("--misses", action="store_true", help="list where upstream does better")
    parser.add_argument("--wins", action="store_true", help="list where eqopt does better")
    parser.add_argument("--show", action="store_true", help="print both outputs of what is listed")
    parser.add_argument("--only", default="", metavar="REGEX", help="chunks whose name matches")
    parser.add_argument("--quick", action="store_true", help="skip the check of --canonicalize")
    options = parser.parse_args(argv)
    found = sorted(options.path.rglob("*.mlir"), key=lambda path: (len(path.parts), path))
    files = [path for path in found if "older" not in path.relative_to(options.path).parts]
    if options.path.is_file():
        files = [options.path]
    if not files:
        parser.error(f"no .mlir file in {options.path}")

    print("| file | chunks | upstream shrinks | eqopt matches | share | eqopt does better ", end="")
    print(f"| ops before | ops, upstream | ops, eqopt |\n|---|{'---:|' * 8}")
    everything: list[Outcome] = []
    for path in files:
        results = list(outcomes(path, combined=not options.quick, only=options.only))
        print(row(path.name, results), flush=True)
        everything += results
    print(row("total", everything), end="\n\n")

    for result in everything:
        won = result.ours < result.upstream
        if (options.misses and result.missed) or (options.wins and won):
            counts = f"{result.before} ops, upstream {result.upstream}, eqopt {result.ours}"
            print(f"{'win' if won else 'miss'}: {result.name}: {counts}")
            if options.show:
                print("// upstream\n{}// eqopt\n{}".format(*result.outputs))
    faults = [f"{result.name}: {fault}" for result in everything for fault in result.faults]
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    if not faults and not options.quick:
        print("With --canonicalize, no chunk is costlier than upstream's result.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
