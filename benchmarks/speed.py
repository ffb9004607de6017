"""CPU time, peak memory and ops left, beside MLIR's canonicalizer and xDSL, as whole processes.

"native" is the iree-opt binary inside the wheel, with --canonicalize --cse.
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import programs
import scale
from processes import EQOPT, NATIVE, PIP_IREE_OPT, TUNED, XDSL, Command, Usage, measure

import eqopt

ROOT = Path(__file__).resolve().parent.parent
_LARGEST_FOR_XDSL = 10_000
_PATCHED = ("mobilevit", "swin")  # they fold and unfold patches around attention
_LARGE_MODEL = 2_000
_SIZES = {"nested-loops": 25, "sum-arguments": 5_000, "horner": 2_500, "constant": 2_500}


class Point(NamedTuple):
    program: str
    tool: str
    usage: Usage
    ops: int


def ops_in(path: Path) -> int:
    """Ops other than constants and terminators. xDSL and LLVM 22 print older syntax."""
    cost = eqopt.optimize(path, rules="none", allow_unregistered_dialect=True).cost_before
    return cost.ops + cost.constant_ops


def _generic(path: Path, scratch: Path) -> Path:
    """The file in the form that another release of MLIR is likeliest to read."""
    generic = scratch / "generic.mlir"
    subprocess.run([NATIVE[0], path, "--mlir-print-op-generic", "-o", generic], check=True)
    return generic


def compare(files: Sequence[Path], tools: dict[str, Command], scratch: Path) -> list[Point]:
    """Prints a row for each file. The second tool is the one that ratios refer to."""
    _head("program", "ops", *(f"{tool}: s, MB, ops" for tool in tools), f"eqopt / {[*tools][1]}")
    points, output = [], scratch / "output.mlir"
    for path in files:
        size, found = ops_in(path), {}
        for tool, command in tools.items():
            if tool == "xDSL" and size > _LARGEST_FOR_XDSL:
                continue
            repeats = 1 if tool == "xDSL" or size > 20_000 else 2
            source = _generic(path, scratch) if command is TUNED else path
            if usage := measure([*command, source, "-o", output], repeats=repeats):
                found[tool] = Point(path.stem, tool, usage, ops_in(output))
        cells = [
            f"{p.usage.seconds:.2f}, {p.usage.megabytes:.0f}, {p.ops}"
            if (p := found.get(t))
            else "-"
            for t in tools
        ]
        ours, peer = (found.get(tool) for tool in [*tools][:2])
        ratio = f"{ours.usage.seconds / peer.usage.seconds:.1f}" if ours and peer else "-"
        _row(path.stem, size, *cells, ratio)
        points += found.values()
    return points


def generated(scratch: Path) -> list[Point]:
    texts = {
        f"{kind}-{size}": programs.arithmetic(size, chain=kind == "chain")
        for kind in ("dag", "chain")
        for size in (1_000, 10_000, 100_000)
    }
    texts["2000-functions"] = programs.tiny_functions(2000)
    for name, text in texts.items():
        (scratch / f"{name}.mlir").write_text(text)
    files = [scratch / f"{name}.mlir" for name in texts]
    return compare(files, {"eqopt": EQOPT, "native": NATIVE, "xDSL": XDSL}, scratch)


def folder(path: Path, scratch: Path) -> list[Point]:
    tools = {"eqopt": EQOPT, "iree-opt": PIP_IREE_OPT, "tuned mlir-opt": TUNED, "xDSL": XDSL}
    points = compare(sorted(path.glob("*.mlir")), tools, scratch)
    seconds = {(point.program, point.tool): point.usage.seconds for point in points}
    pairs = {
        name: (own, seconds[name, "iree-opt"])
        for (name, tool), own in seconds.items()
        if tool == "eqopt" and (name, "iree-opt") in seconds
    }
    large = {
        name: pair
        for name, pair in pairs.items()
        if name.startswith(_PATCHED) or ops_in(path / f"{name}.mlir") >= _LARGE_MODEL
    }
    for title, some in (("All", pairs), ("MobileViT, Swin and those of 2,000 ops", large)):
        if some:
            ours, peer = map(sum, zip(*some.values()))
            print(
                f"\n{title}: eqopt {ours:.1f} s, pip's iree-opt {peer:.1f} s, {ours / peer:.1f} "
                f"times; at most {max(a / b for a, b in some.values()):.1f} times for one."
            )
    return points


def growth(scratch: Path) -> list[Point]:
    """Time and memory are net of those for an empty program, which would hide any growth."""
    path, output = scratch / "input.mlir", scratch / "output.mlir"

    def usage(text: str, repeats: int) -> Usage:
        path.write_text(text)
        found = measure([*EQOPT, path, "--timeout=300", "-o", output], repeats=repeats)
        assert found, "eqopt failed"
        return found

    empty = usage("", 5)
    _head("kind", "size", "s", "MB", "ten times: s", "MB", "time per op", "memory per op")
    for kind, make in scale.KINDS.items():
        size = _SIZES.get(kind, 500)
        small, large = (
            (max(found.seconds - empty.seconds, 0.01), max(found.megabytes - empty.megabytes, 1))
            for found in (usage(make(size), 2), usage(make(10 * size), 1))
        )
        amounts = [f"{amount:.2f}" for amount in (*small, *large)]
        _row(kind, size, *amounts, *(f"{b / a / 10:.2f}" for a, b in zip(small, large)))
    return []


def warm(_: Path) -> list[Point]:
    _head("calls of optimize after the first", "median ms of CPU time")
    examples = [ROOT / "examples" / f"{name}.mlir" for name in ("splat-select", "residual-block")]
    texts = {path.stem: path.read_text() for path in examples}
    for name, text in {**texts, "20 integer ops": programs.arithmetic(20)}.items():
        call = partial(eqopt.optimize, text)
        seconds = timeit.repeat(call, "gc.enable()", time.process_time, repeat=21, number=1)
        _row(name, f"{statistics.median(seconds[1:]) * 1000:.0f}")
    return []


def studies(scratch: Path) -> list[Point]:
    """The documented commands that take too long for the tests, on the whole rule library."""
    _head("eqopt ...", "s", "MB")
    for words, more in (
        ("rules interactions", ["--html", scratch / "page.html", "--graphml", scratch / "graph"]),
        ("rules interactions", [ROOT / "examples"]),
        ("rules ablate", [ROOT / "examples"]),
    ):
        usage = measure([*EQOPT, *words.split(), *more], timeout=3600)
        assert usage, f"eqopt {words} failed"
        files = " examples" * (len(more) == 1)
        _row(words + files, f"{usage.seconds:.0f}", f"{usage.megabytes:.0f}")
    return []


def founding(scratch: Path) -> list[Point]:
    (scratch / "founding").mkdir()
    for name in ("cast-through-table", "shape-cast", "splat-select", "splat-shape"):
        text = (ROOT / "tests" / "filecheck" / f"{name}.mlir").read_text()
        (scratch / "founding" / f"{name}.mlir").write_text(text)
    return folder(scratch / "founding", scratch)


def batch(scratch: Path, count: int = 1000) -> list[Point]:
    (scratch / "small").mkdir()
    files = [scratch / "small" / f"{seed}.mlir" for seed in range(count)]
    for seed, path in enumerate(files):
        path.write_text(programs.arithmetic(20, seed=seed))
    _head(f"{count} files of 20 ops", "eqopt batch, wall s", "native for each", "eqopt / native")
    seconds = []
    for jobs in (1, 2):
        ours = measure([*EQOPT, "batch", scratch / "small", "-o", scratch / f"{jobs}", f"-j{jobs}"])
        assert ours, "the batch failed"
        start = time.perf_counter()
        with ThreadPoolExecutor(jobs) as pool:
            list(
                pool.map(
                    lambda f: subprocess.run([*NATIVE, f, "-o", f"{f}.out"], check=True), files
                )
            )
        peer = time.perf_counter() - start
        seconds.append(ours.wall_seconds)
        _row(f"-j {jobs}", f"{seconds[-1]:.1f}", f"{peer:.1f}", f"{seconds[-1] / peer:.2f}")
    print(f"\n-j 2 is {seconds[0] / seconds[1]:.2f} times as fast as -j 1.")
    return []


def weights(scratch: Path) -> list[Point]:
    _head("bytecode in and out", "s", "MB")
    seconds = []
    for name, present in (("no weights", False), ("200 MB of weights", True)):
        path = scratch / "model.mlirbc"
        (scratch / "model.mlir").write_text(programs.dense_layers(2500, weights=present))
        subprocess.run(
            [NATIVE[0], scratch / "model.mlir", "--emit-bytecode", "-o", path], check=True
        )
        usage = measure([*EQOPT, path, "--emit-bytecode", "-o", scratch / "out.mlirbc"], repeats=3)
        assert usage, "eqopt failed"
        _row(name, f"{usage.seconds:.2f}", f"{usage.megabytes:.0f}")
        seconds.append(usage.seconds)
    print(f"\nWeights take {seconds[1] / seconds[0]:.2f} times as long.")
    return []


def _row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def _head(*cells: str) -> None:
    _row(*cells)
    print("|---" * len(cells) + "|")


def plot(points: Sequence[Point], path: Path) -> None:
    from matplotlib.figure import Figure

    names = list(dict.fromkeys(point.program for point in points))
    tools = list(dict.fromkeys(point.tool for point in points))
    figure = Figure(figsize=(13, 1.5 + 0.45 * len(names)), layout="constrained")
    measures: dict[str, Callable[[Point], float]] = {
        "ops left": lambda point: point.ops,
        "CPU seconds": lambda point: point.usage.seconds,
        "peak memory, MB": lambda point: point.usage.megabytes,
    }
    for axes, (title, value) in zip(figure.subplots(1, 3, sharey=True), measures.items()):
        for number, tool in enumerate(tools):
            own = [point for point in points if point.tool == tool]
            places = [names.index(point.program) + 0.15 * number for point in own]
            axes.plot([value(point) for point in own], places, "o", label=tool)
        axes.set(xscale="log", title=title, yticks=range(len(names)), yticklabels=names)
        axes.grid(alpha=0.3)
        axes.tick_params(which="minor", labelbottom=False)
    figure.axes[0].invert_yaxis()
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=len(tools))
    figure.savefig(path, dpi=90)


SUITES = {run.__name__: run for run in (generated, growth, warm, founding, batch, weights, studies)}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"{', '.join(SUITES)}, or a folder of .mlir")
    parser.add_argument("--plots", type=Path, metavar="FOLDER", help="where to draw plots")
    arguments = parser.parse_args(argv)
    for name in arguments.suites or SUITES:
        if name not in SUITES and not any(Path(name).glob("*.mlir")):
            parser.error(f"'{name}' is neither a suite nor a folder of .mlir files")
        print(f"\n### {name}\n")
        with tempfile.TemporaryDirectory() as scratch:
            run = SUITES.get(name) or (lambda scratch, name=name: folder(Path(name), scratch))
            points = run(Path(scratch))
        if points and arguments.plots:
            arguments.plots.mkdir(parents=True, exist_ok=True)
            plot(points, arguments.plots / f"{Path(name).resolve().name}.png")
    return 0


if __name__ == "__main__":
    sys.exit(main())
