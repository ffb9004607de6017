"""How fast compiled models run, before and after eqopt.

    python benchmarks/run_time.py [FILE|CORPUS...] [--calls N]

Each file is a TOSA model with its weights and a `main` of static f32 inputs. It runs on one
thread, op by op after upstream's lowering (LLVM 22, or $MLIR_BIN), and fused by IREE.
"""

from __future__ import annotations

import argparse
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

import eqopt
from eqopt.frontend.bindings import ir

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"
MODELS = ("resnet_tiny_weights", "llama_blocks_tiny_weights", "tfl_face_detection_short_range")
RULES = {"input": "none", "default": "default", "both packs": "default,fast-math,narrow-f64"}
MLIR_BIN = Path(os.environ.get("MLIR_BIN", "/usr/lib/llvm-22/bin"))

_LOWERING = (
    "builtin.module(func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor),"
    "canonicalize,cse,one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},buffer-deallocation-pipeline,"
    "convert-bufferization-to-memref,convert-linalg-to-loops,expand-strided-metadata,lower-affine,"
    "convert-scf-to-cf,func.func(convert-math-to-llvm),convert-math-to-libm,"
    "convert-vector-to-llvm,convert-to-llvm,reconcile-unrealized-casts)"
)
_IREE_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
)


def _signature(module: Any) -> Any:
    return ir.SymbolTable(module.operation)["main"].attributes["function_type"].value


def _timing_loop(signature: Any, calls: int) -> str:
    """A function that calls `main`, and prints the seconds and a number from each result."""
    names = [f"%input{index}" for index in range(len(signature.inputs))]
    call = f"func.call @main({', '.join(names)}) : {signature}"
    inputs = [f"{n} = arith.constant dense<0.5> : {t}" for n, t in zip(names, signature.inputs)]
    observed = []  # LLVM would delete the work behind a result that nothing reads
    for index, type_ in enumerate(signature.results):
        first = ", ".join(["%c0"] * type_.rank)
        observed.append(f"%first{index} = tensor.extract %results#{index}[{first}] : {type_}")
        observed.append(f"vector.print %first{index} : {type_.element_type}")
    return "\n".join(
        [
            "func.func private @rtclock() -> f64",
            "func.func @timed() {",
            *inputs,
            *(f"%c{n} = arith.constant {n} : index" for n in sorted({0, 1, calls})),
            f"scf.for %call = %c0 to %c{calls} step %c1 {{",
            "%start = func.call @rtclock() : () -> f64",
            f"%results:{len(signature.results)} = {call}",
            "%end = func.call @rtclock() : () -> f64",
            "%seconds = arith.subf %end, %start : f64",
            "vector.print %seconds : f64",
            *observed,
            "}\nreturn\n}\n",
        ]
    )


def _tool(name: str, text: str, *flags: str) -> str:
    done = subprocess.run([MLIR_BIN / name, *flags], input=text, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"error: {name} failed: {done.stderr[:500]}")
    return done.stdout


def op_by_op(module: Any, calls: int) -> float:
    """The median seconds of a call under mlir-runner. `main` is kept from being inlined."""
    generic = module.operation.get_asm(print_generic_op_form=True)
    timing = _timing_loop(_signature(module), calls)
    text = re.sub(r'(?m)^"builtin\.module".*\n', lambda top: top[0] + timing, generic, count=1)
    text = re.sub(r'(?m)^(  "func\.func"\(\) <\{)(?=.*sym_name = "main")', r"\1no_inline, ", text)
    lowered = _tool("mlir-opt", text, f"--pass-pipeline={_LOWERING}")
    library = min((MLIR_BIN.resolve().parent / "lib").glob("libmlir_c_runner_utils.so*"))
    flags = ("-O3", "-e=timed", "--entry-point-result=void", f"--shared-libs={library}")
    printed = _tool("mlir-runner", lowered, *flags).split()
    return statistics.median(map(float, printed[:: len(printed) // calls]))


def fused(module: Any, calls: int) -> tuple[float, int]:
    """The median seconds of a call under IREE, and the number of dispatches that it makes."""
    from iree import runtime
    from iree.compiler import tools

    text = str(module)
    flow = tools.compile_str(text, extra_args=[*_IREE_FLAGS, "--compile-to=flow"]).decode()
    compiled = tools.compile_str(text, extra_args=_IREE_FLAGS)
    main = runtime.load_vm_flatbuffer(compiled, driver="local-sync")["main"]
    inputs = [np.full(type_.shape, 0.5, np.float32) for type_ in _signature(module).inputs]
    seconds = []
    for _ in range(calls):
        start = time.perf_counter()
        main(*inputs)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), flow.count("flow.dispatch @")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE|CORPUS", default=[CORPUS])
    parser.add_argument("--calls", type=int, default=200, metavar="N", help="calls to time")
    args = parser.parse_args(argv)
    files = []
    for path in args.files:
        files += [path / f"{name}.tosa.mlir" for name in MODELS] if path.is_dir() else [path]
    for path in (*files, MLIR_BIN / "mlir-runner"):
        if not path.is_file():
            parser.error(f"there is no {path}")
    if args.calls < 1:
        parser.error("--calls must be at least 1")

    print("| model | rules | mlir-runner, ms | IREE, ms | IREE dispatches |\n|---|---|--:|--:|--:|")
    for path in files:
        for title, rules in RULES.items():
            module = eqopt.optimize(path, rules=rules).module
            alone, (together, dispatches) = op_by_op(module, args.calls), fused(module, args.calls)
            cells = f"{alone * 1e3:.3f} | {together * 1e3:.3f} | {dispatches}"
            print(f"| {path.name.partition('.')[0]} | {title} | {cells} |", flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())
