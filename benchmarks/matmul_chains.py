"""Chains of matrix products: multiplications, time to optimise and time to run.

    python benchmarks/matmul_chains.py [FILE.mlir ...]

Each file holds one chain of `linalg.matmul`. Without files, chains are generated. The peers are
MLIR's canonicalizer, and plain associativity rules in egglog, which is DialEgg's method. That
process is spared all MLIR: it is given the sizes, and prints a term.
"""

from __future__ import annotations

import argparse
import functools
import importlib.util
import itertools
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from eqopt.frontend.bindings import ir
from eqopt.frontend.text.parse import parse

EQOPT = [sys.executable, "-m", "eqopt"]
CANONICALIZE = [
    sys.executable,
    "-m",
    "iree.compiler.tools.scripts.iree_opt",
    "--canonicalize",
    "--cse",
]

ASSOCIATIVITY = """
(with-dynamic-cost (datatype Matrix (Input i64 i64 i64 :cost 0) (Product Matrix Matrix :cost 0)))
(function rows (Matrix) i64 :no-merge)
(function columns (Matrix) i64 :no-merge)
(rule ((= x (Input name m n))) ((set (rows x) m) (set (columns x) n)))
(rule ((= x (Product a b)) (= m (rows a)) (= k (columns a)) (= n (columns b)))
      ((set (rows x) m) (set (columns x) n) (set-cost (Product a b) (* m (* k n)))))
(birewrite (Product (Product a b) c) (Product a (Product b c)))
(let $chain {term})
(run-schedule (saturate (run)))
(extract $chain)
"""
EGGLOG = """
import importlib.machinery, importlib.util, sys
# Only the extension module, as eqopt loads it: egglog's Python layer takes long to import.
folders = importlib.util.find_spec("egglog").submodule_search_locations
spec = importlib.machinery.PathFinder.find_spec("egglog.bindings", folders)
bindings = importlib.util.module_from_spec(spec)
spec.loader.exec_module(bindings)
graph = bindings.EGraph()
print(graph.run_program(*graph.parse_program(open(sys.argv[1]).read()))[-1].cost)
"""


def chain(sizes: Sequence[int]) -> str:
    """The product of matrices with these extents, from left to right."""
    types = [f"tensor<{m}x{n}xi32>" for m, n in itertools.pairwise(sizes)]
    lines, value, type_ = [], "%m0", types[0]
    for i, columns in enumerate(sizes[2:], start=1):
        result = f"tensor<{sizes[0]}x{columns}xi32>"
        lines += [
            f"%e{i} = tensor.empty() : {result}",
            f"%p{i} = linalg.matmul ins({value}, %m{i} : {type_}, {types[i]})"
            f" outs(%e{i} : {result}) -> {result}",
        ]
        value, type_ = f"%p{i}", result
    arguments = ", ".join(f"%m{i}: {t}" for i, t in enumerate(types))
    body = "\n  ".join([*lines, f"return {value} : {type_}"])
    return f"func.func @chain({arguments}) -> {type_} {{\n  {body}\n}}\n"


def products(text: str) -> list[tuple[int, int, int]]:
    """The three extents of each `linalg.matmul`, in order."""
    found = re.findall(
        r"linalg\.matmul\s+ins\([^:]*: tensor<(\d+)x(\d+)x\w+>, tensor<\d+x(\d+)x", text
    )
    return [(int(m), int(k), int(n)) for m, k, n in found]


def multiplications(text: str) -> int:
    return sum(m * k * n for m, k, n in products(text))


def sizes_of(text: str) -> list[int]:
    """The extents of a chain that is written from left to right."""
    steps = products(text)
    if not steps or any(a[::2] != b[:2] for a, b in itertools.pairwise(steps)):
        raise ValueError("no chain of linalg.matmul from left to right")
    return [*steps[0][:2], *(n for _, _, n in steps)]


def optimum(sizes: Sequence[int]) -> int:
    """By the textbook's recurrence, apart from eqopt's own."""
    best = {(i, i + 1): 0 for i in range(len(sizes) - 1)}
    for length in range(2, len(sizes)):
        for i, j in zip(range(len(sizes)), range(length, len(sizes))):
            ends = sizes[i] * sizes[j]
            best[i, j] = min(best[i, k] + best[k, j] + ends * sizes[k] for k in range(i + 1, j))
    return best[0, len(sizes) - 1]


def timed(command: Sequence[str], timeout: float) -> tuple[str | None, float]:
    """The output of a process, or None if it ran out of time; and its seconds."""
    start = time.perf_counter()
    try:
        done = subprocess.run(
            command, stdout=subprocess.PIPE, text=True, timeout=timeout, check=True
        )
    except subprocess.TimeoutExpired:
        return None, timeout
    return done.stdout, time.perf_counter() - start


def by_associativity(
    sizes: Sequence[int], folder: Path, timeout: float
) -> tuple[str | None, float]:
    inputs = [f"(Input {i} {m} {n})" for i, (m, n) in enumerate(itertools.pairwise(sizes))]
    term = functools.reduce(lambda a, b: f"(Product {a} {b})", inputs)
    (folder / "chain.egg").write_text(ASSOCIATIVITY.format(term=term))
    return timed([sys.executable, "-c", EGGLOG, str(folder / "chain.egg")], timeout)


def run_with_iree(text: str) -> tuple[np.ndarray, float]:
    """The result on seeded inputs, with accumulators of zero, and the least seconds of 20 calls."""
    import iree.compiler
    import iree.runtime

    zeroed = re.sub(r"tensor\.empty\(\)", "arith.constant dense<0>", text)
    module = parse(zeroed, "<chain>")
    function = module.body.operations[0]
    rng = np.random.default_rng(0)
    types = [ir.RankedTensorType(argument.type) for argument in function.arguments]
    arrays = [rng.integers(-9, 9, t.shape, f"int{str(t.element_type)[1:]}") for t in types]
    flags = ["--iree-llvmcpu-target-cpu=host"]
    binary = iree.compiler.compile_str(zeroed, target_backends=["llvm-cpu"], extra_args=flags)
    call = iree.runtime.load_vm_flatbuffer(binary, driver="local-sync")[function.name.value]
    seconds = []
    for _ in range(20):
        start = time.perf_counter()
        result = call(*arrays)
        seconds.append(time.perf_counter() - start)
    return np.array(result.to_host()), min(seconds)


def row(path: Path, folder: Path, timeout: float, run_up_to: int) -> list[str]:
    text = path.read_text()
    sizes = sizes_of(text)
    canonical, _ = timed([*CANONICALIZE, str(path)], timeout)
    ours, our_seconds = timed([*EQOPT, str(path)], timeout)
    theirs, their_seconds = by_associativity(sizes, folder, timeout)
    counts = [
        multiplications(text),
        optimum(sizes),
        *(output and multiplications(output) for output in (canonical, ours)),
        theirs and int(theirs) - 3 * (len(sizes) - 1),  # each number of an input costs 1 too
    ]
    cells = ["timed out" if count is None else f"{count:,}" for count in counts]
    cells += [f"{our_seconds:.2f}", f"{'' if theirs else '> '}{their_seconds:.2f}"]
    if ours is None or len(sizes) - 2 > run_up_to:
        return [path.stem, *cells, "", ""]
    (expected, before), (found, after) = run_with_iree(text), run_with_iree(ours)
    if not np.array_equal(expected, found):
        raise SystemExit(f"{path}: error: the optimised chain gives other values")
    return [path.stem, *cells, f"{before * 1e3:.2f}", f"{after * 1e3:.2f}"]


def generated(folder: Path) -> list[Path]:
    rng, paths = random.Random(0), []
    for count in (2, 5, 10, 20, 40, 80, 160):
        paths.append(folder / f"{count}mm.mlir")
        paths[-1].write_text(chain([rng.randint(10, 100) for _ in range(count + 2)]))
    return paths


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--timeout", type=float, default=120, help="seconds for each process")
    parser.add_argument("--run-up-to", type=int, default=20, help="longest chain to run with IREE")
    args = parser.parse_args(argv)
    if args.run_up_to and importlib.util.find_spec("iree.runtime") is None:
        parser.error('running needs IREE: pip install ".[bench]", or pass --run-up-to 0')
    header = ["chain", "multiplications", "optimum", "canonicalize", "eqopt", "associativity"]
    header += ["eqopt s", "associativity s", "run before ms", "run after ms"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    with tempfile.TemporaryDirectory() as name:
        for path in args.files or generated(Path(name)):
            try:
                cells = row(path, Path(name), args.timeout, args.run_up_to)
            except (OSError, ValueError, subprocess.CalledProcessError) as error:
                raise SystemExit(f"{path}: error: {error}") from None
            print("|", " | ".join(cells), "|", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
