"""Rerun every published figure and draw the plots. Each script also runs by itself."""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="compare the tools on these alone")
    parser.add_argument(
        "--data",
        type=Path,
        default=HERE.parent.parent / "shared",
        help="the folder that holds corpus/, upstream/ and dialegg/ (default: ../shared)",
    )
    parser.add_argument("--out", type=Path, default=Path("build/benchmarks"), help="for results")
    arguments = parser.parse_args(argv)
    corpus, upstream, dialegg = (arguments.data / n for n in ("corpus", "upstream", "dialegg"))
    plots = f"--plots={arguments.out}"
    chains = [*dialegg.glob("*mm.mlir"), *dialegg.glob("kernels/[23]mm.mlir")]
    runs: list[list[str | Path]] = [
        ["speed", plots],
        ["speed", plots, corpus],
        ["corpus", corpus],
        ["upstream", upstream],
        ["matmul_chains", *sorted(chains, key=lambda path: int(path.stem[:-2]))],
        ["saturation_gain", corpus, upstream],
        ["run_time", corpus],
        ["bitwidth"],
    ]
    if arguments.folders:
        runs = [["speed", plots, *arguments.folders]]

    arguments.out.mkdir(parents=True, exist_ok=True)
    failed = False
    with (arguments.out / "results.md").open("w") as results:
        for script, *rest in runs:
            missing = [path for path in rest if isinstance(path, Path) and not path.exists()]
            if missing:
                report = f"Skipped: there is no {missing[0]}.\n"
            else:
                command = [sys.executable, HERE / f"{script}.py", *rest]
                run = subprocess.run(command, stdout=subprocess.PIPE, text=True)
                report, failed = run.stdout, failed or run.returncode != 0
            for stream in (sys.stdout, results):
                print(f"## {script}\n\n{report}", file=stream, flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
