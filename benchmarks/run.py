"""Rerun every published figure and draw the plots. Each script also runs by itself."""

from __future__ import annotations

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
_LACKS_A_PACKAGE = 3  # the status of a script that has said what it needs


class Part(NamedTuple):
    name: str
    script: str
    arguments: Sequence[str | Path] = ()
    lacks: str = ""
    """What is missing, and how to get it."""


def _unless(path: Path, remedy: str) -> str:
    return "" if path.exists() else f"there is no {path}. {remedy}"


def parts(data: Path, llvm: Path | None, out: Path) -> Iterator[Part]:
    """One at a time, since later parts read the models that an earlier one exports."""
    plots, exported = f"--plots={out}", out.parent / "models"
    yield Part("headline", "headline", [plots])
    yield Part("held-out", "headline", [plots, "--held-out"])
    yield Part("speed", "speed", [plots])
    yield Part("export", "export_models", [exported, "--missing"])

    corpus = data / "corpus"
    models = [folder for folder in (corpus, exported) if any(folder.glob("*.mlir"))]
    no_models = "" if models else "there are no models. The part 'export' says what it needs."
    yield Part("models", "corpus", models, no_models)
    yield Part("models-speed", "speed", [plots, *models], no_models)
    yield Part("run-time", "run_time", [*models, "--tune"], no_models)
    remedy = "Save any JAX program there, as jax.jit(f).lower(...).as_text() prints it."
    hlo = corpus / "stablehlo"
    yield Part("stablehlo", "stablehlo_corpus", [hlo], _unless(hlo, remedy))

    tests = data / "upstream"
    remedy = "Clone https://github.com/llvm/llvm-project, and pass --llvm DIR."
    source = ["--llvm", llvm] if llvm else [tests]
    yield Part("upstream", "upstream", source, "" if llvm else _unless(tests, remedy))
    gains = [*models, *([tests] if tests.exists() else [])]
    yield Part("saturation", "saturation_gain", gains, "" if gains else no_models)

    dialegg = data / "dialegg"
    chains = [*dialegg.glob("*mm.mlir"), *dialegg.glob("kernels/[23]mm.mlir")]
    yield Part("chains", "matmul_chains", sorted(chains, key=lambda path: int(path.stem[:-2])))
    yield Part("both-ways", "both_ways")
    yield Part("bitwidth", "bitwidth")


def run(part: Part) -> tuple[str, bool]:
    """Its report, which is also shown as it comes, and whether it failed."""
    if part.lacks:
        print(report := f"Skipped: {part.lacks}\n", end="")
        return report, False
    command = [sys.executable, "-u", HERE / f"{part.script}.py", *part.arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        assert child.stdout
        lines = []
        for line in child.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    return "".join(lines), child.returncode not in (0, _LACKS_A_PACKAGE)


def main(argv: Sequence[str] | None = None) -> int:
    names = [part.name for part in parts(HERE, None, HERE)]
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", help="compare the tools on these alone")
    add("--only", action="append", choices=names, metavar="PART", help=", ".join(names))
    add("--llvm", type=Path, metavar="DIR", help="a checkout of llvm-project, for MLIR's tests")
    add(
        "--data",
        type=Path,
        default=HERE.parent.parent / "shared",
        help="a folder that holds corpus/, upstream/ or dialegg/ (default: ../shared)",
    )
    add("--out", type=Path, default=Path("build/benchmarks"), help="for results")
    arguments = parser.parse_args(argv)
    if arguments.llvm and not (arguments.llvm / "mlir" / "test").is_dir():
        parser.error(f"--llvm: there is no {arguments.llvm / 'mlir' / 'test'}")
    wanted = ["speed"] if arguments.folders else arguments.only or names
    chosen = parts(arguments.data, arguments.llvm, arguments.out)
    if arguments.folders:
        chosen = iter([Part("speed", "speed", [f"--plots={arguments.out}", *arguments.folders])])

    arguments.out.mkdir(parents=True, exist_ok=True)
    skipped, failed, start = [], [], time.monotonic()
    with (arguments.out / "results.md").open("w") as results:
        for number, part in enumerate((p for p in chosen if p.name in wanted), start=1):
            minutes = (time.monotonic() - start) / 60
            print(f"[{number} of {len(wanted)}, after {minutes:.0f} min]", file=sys.stderr)
            print(f"## {part.name}\n", flush=True)
            report, has_failed = run(part)
            print(flush=True)
            print(f"## {part.name}\n\n{report}", file=results, flush=True)
            skipped += [f"{part.name}: {s}" for s in report.splitlines() if s.startswith("Skipped")]
            failed += [f"{part.name}: failed"] * has_failed
    print(*skipped, *failed, f"The results are in {arguments.out}.", sep="\n", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
