"""Compare eqopt with MLIR's `--canonicalize --cse` on MLIR's own tests of it.

Counts ops other than constants, nested ones included. Exits with 1 if eqopt fails on a chunk,
or if `eqopt --canonicalize` is ever costlier than a result of upstream's that it has not refuted.
"""

import argparse
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

import eqopt
from eqopt.check import check_modules
from eqopt.check.verdict import COUNTEREXAMPLE
from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.mlir.walking import within
from eqopt.frontend.text import parse
from eqopt.passes.canonicalizer import canonicalized

DEFAULT_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "upstream"
CONSTANTS = {"arith.constant", "index.constant", "tosa.const", "tosa.const_shape", "ub.poison"}
DIALECTS = "Affine Arith Complex ControlFlow Linalg Math MemRef SCF Tensor Tosa Vector"
LLVM_TESTS = (
    *(f"Dialect/{dialect}/canonicalize.mlir" for dialect in DIALECTS.split()),
    *(
        "Dialect/Index/index-canonicalize.mlir",
        "Transforms/canonicalize.mlir",
        "Transforms/cse.mlir",
    ),
)
HOW_TO_GET = (
    "To get MLIR's tests, run `git clone --depth 1 https://github.com/llvm/llvm-project`, "
    "and pass `--llvm llvm-project`."
)


@dataclass(frozen=True)
class Outcome:
    """One chunk's op counts. Where a tool fails, its count is the input's."""

    name: str
    before: int
    upstream: int
    ours: int
    faults: tuple[str, ...]
    outputs: tuple[Any, Any]  # upstream's module and ours
    is_refuted: bool = False  # for a miss: whether `eqopt check` shows upstream's result wrong

    @property
    def shrunk(self) -> bool:
        return self.upstream < self.before

    @property
    def missed(self) -> bool:
        return self.shrunk and self.ours > self.upstream


def count_ops(module: Any) -> int:
    return sum(op.name not in CONSTANTS for op in within(module.operation))


def compare(text: str, name: str, combined: bool) -> Outcome:
    """Raises `EqoptError` if this MLIR cannot read the text."""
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
            is_dropped = any("changes a value" in note for note in both.notes)
            if both.cost_after > peer.cost_before and not is_dropped:
                faults.append(
                    f"--canonicalize costs {both.cost_after}; upstream {peer.cost_before}"
                )
    except Exception as error:  # one chunk must not cost the whole table
        faults.append(f"{type(error).__name__}: {error}")
    before, upstream, after = map(count_ops, (module, theirs, ours))
    is_missed = upstream < min(before, after)
    is_refuted = is_missed and check_modules(module, theirs).status == COUNTEREXAMPLE
    return Outcome(name, before, upstream, after, tuple(faults), (theirs, ours), is_refuted)


def chunks_of(path: Path, label: str, only: str) -> dict[str, str]:
    """The text of each, by a name that holds its first line and its first function."""
    found = {}
    for chunk in parse.split(path.read_text(encoding="utf-8")):
        symbol = re.search(r"^[^/\n]*func\S* (?:\w+ )?(@[\w.$-]+)", chunk.text, re.MULTILINE)
        name = f"{label}:{chunk.first_line} {symbol[1] if symbol else ''}".strip()
        if re.search(only, name):
            found[name] = chunk.text
    return found


def outcomes(path: Path, *, combined: bool = True, only: str = "") -> Iterator[Outcome]:
    for name, text in chunks_of(path, path.name, only).items():
        yield compare(text, name, combined)


def row(name: str, results: Sequence[Outcome]) -> str:
    shrunk = sum(result.shrunk for result in results)
    matched = shrunk - sum(result.missed for result in results)
    refuted = sum(result.is_refuted for result in results)
    share = f"{100 * matched / (shrunk - refuted):.1f}%" if shrunk > refuted else "-"
    better = sum(result.ours < result.upstream for result in results)
    totals = [sum(getattr(r, side) for r in results) for side in ("before", "upstream", "ours")]
    cells = (name, len(results), shrunk, refuted, matched, share, better, *totals)
    return f"| {' | '.join(map(str, cells))} |"


def files_in(path: Path) -> dict[str, Path]:
    """Those under `older/` are in a syntax that upstream itself no longer reads."""
    found = sorted(path.rglob("*.mlir"), key=lambda file: (len(file.parts), file))
    current = [file for file in found if "older" not in file.relative_to(path).parts]
    return {str(file.relative_to(path)): file for file in current} or {path.name: path}


def _options(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("path", nargs="?", type=Path, help="a split test file, or a folder of them")
    source.add_argument("--llvm", type=Path, metavar="DIR", help="a checkout of llvm-project")
    parser.add_argument("--misses", action="store_true", help="list where upstream does better")
    parser.add_argument("--wins", action="store_true", help="list where eqopt does better")
    parser.add_argument("--show", action="store_true", help="print both outputs of what is listed")
    parser.add_argument("--only", default="", metavar="REGEX", help="chunks whose name matches")
    parser.add_argument("--quick", action="store_true", help="skip the check of --canonicalize")
    options = parser.parse_args(argv)
    if options.llvm:
        tests = options.llvm / "mlir" / "test"
        if not tests.is_dir():
            parser.error(f"--llvm: there is no {tests}. {HOW_TO_GET}")
        options.files = {name: tests / name for name in LLVM_TESTS}
    else:
        options.files = files_in(options.path or DEFAULT_FOLDER)
        if options.path and not all(map(Path.is_file, options.files.values())):
            parser.error(f"no .mlir file in {options.path}. {HOW_TO_GET}")
    return options


def _measure(chunks: dict[str, dict[str, str]], combined: bool) -> list[Outcome]:
    """Print the table, and then the chunks that had to be left out."""
    print(
        "| file | chunks | upstream shrinks | of those missed, shown wrong | eqopt matches "
        "| share of the rest | eqopt does better | ops before | ops, upstream | ops, eqopt |"
    )
    print(f"|---|{'---:|' * 9}")
    everything, unread = list[Outcome](), []
    with tqdm(total=sum(map(len, chunks.values())), unit="chunk", disable=None, leave=False) as bar:
        for label, texts in chunks.items():
            results = []
            for name, text in texts.items():
                try:
                    results.append(compare(text, name, combined))
                except EqoptError as error:
                    cause = str(error).partition("\n")[0].partition("error: ")[2]
                    unread.append(f"Skipped {name}: {cause}")
                bar.update()
            bar.write(row(label, results))
            sys.stdout.flush()
            everything += results
    print(row("total", everything), end="\n\n")
    if unread:
        print(*unread, sep="\n")
        print(
            f"Skipped {len(unread)} chunks that the installed MLIR does not read. Those of MLIR's "
            "`test` dialect never are; for the rest, check out the LLVM of iree-base-compiler."
        )
    return everything


def main(argv: Sequence[str] | None = None) -> int:
    options, chunks = _options(argv), {}
    for label, path in options.files.items():
        if not path.is_file():
            print(f"Skipped {label}: there is no {path}. {HOW_TO_GET}")
        elif found := chunks_of(path, label, options.only):
            chunks[label] = found
    everything = _measure(chunks, combined=not options.quick) if chunks else []

    for result in everything:
        won = result.ours < result.upstream
        if (options.misses and result.missed) or (options.wins and won):
            counts = f"{result.before} ops, upstream {result.upstream}, eqopt {result.ours}"
            remark = "; upstream's result is wrong" * result.is_refuted
            print(f"{'win' if won else 'miss'}: {result.name}: {counts}{remark}")
            if options.show:
                print("// upstream\n{}// eqopt\n{}".format(*result.outputs))
    faults = [f"{result.name}: {fault}" for result in everything for fault in result.faults]
    for fault in faults:
        print(f"error: {fault}", file=sys.stderr)
    if everything and not faults and not options.quick:
        print("With --canonicalize, no chunk is costlier than a sound result of upstream's.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
