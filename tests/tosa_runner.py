"""Calling many functions of a module in one run of `mlir-runner`."""

import ast
import os
import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from eqopt.egraph.types import I64, Type
from eqopt.egraph.values import dtype_of, wrap

TOOLS = Path(os.environ.get("MLIR_BIN", "/usr/lib/llvm-22/bin"))
PIPELINE = """builtin.module(
    func.func(tosa-to-linalg-named, tosa-to-linalg, tosa-to-arith, tosa-to-tensor),
    one-shot-bufferize{bufferize-function-boundaries
                       function-boundary-type-conversion=identity-layout-map},
    convert-linalg-to-loops, expand-strided-metadata, lower-affine, convert-scf-to-cf,
    convert-math-to-llvm, convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts)"""


class Call(NamedTuple):
    name: str
    arguments: list[tuple[Type, np.ndarray]]
    result: Type


def _mapped(source, target, steps):
    """A function from one tensor to another, by casts of each element."""
    lines, type_ = [], source.element
    for op, to in steps:
        if str(to) != str(type_):
            lines.append(f"%e{len(lines) + 1} = {op} %e{len(lines)} : {type_} to {to}")
            type_ = to
    dynamic = [axis for axis, extent in enumerate(source.dims) if extent < 0]
    sizes = "".join(
        f"%c{a} = arith.constant {a} : index\n%d{a} = tensor.dim %x, %c{a} : {source}\n"
        for a in dynamic
    )
    return f"""(%x: {source}) -> {target} {{
      {sizes}%empty = tensor.empty({", ".join(f"%d{a}" for a in dynamic)}) : {target}
      %r = linalg.map ins(%x : {source}) outs(%empty : {target})
        (%e0: {source.element}, %unused: {target.element}) {{
        {" ".join(lines)} linalg.yield %e{len(lines)} : {target.element}
      }}
      return %r : {target}
    }}"""


def _driver(calls):
    """Numbers go in and come out as the bits in an i64, so that nothing is lost in print."""
    helpers, lines = {}, []

    def convert(value, source, target, steps):
        name = helpers.setdefault(_mapped(source, target, steps), f"convert{len(helpers)}")
        lines.append(f"{value}_ = call @{name}({value}) : ({source}) -> {target}")
        return f"{value}_"

    def reinterpret(type_):
        return "arith.bitcast" if type_.is_float else "builtin.unrealized_conversion_cast"

    for number, (name, arguments, result) in enumerate(calls):
        values = []
        for type_, data in arguments:
            bits = data.view(f"i{data.itemsize}") if type_.is_float else data
            value, wide = f"%v{len(lines)}", type_.with_element(I64)
            static = wide.with_shape(data.shape)
            lines.append(f"{value}c = arith.constant dense<{bits.tolist()}> : {static}")
            lines.append(f"{value} = tensor.cast {value}c : {static} to {wide}")
            steps = ("arith.trunci", f"i{type_.width}"), (reinterpret(type_), type_.element)
            values.append(convert(value, wide, type_, steps))
        types = ", ".join(type_.text for type_, _ in arguments)
        lines.append(f"%r{number} = call @{name}({', '.join(values)}) : ({types}) -> {result}")
        wide = result.with_element(I64)
        steps = (reinterpret(result), f"i{result.width}"), ("arith.extsi", I64)
        value = convert(f"%r{number}", result, wide, steps)
        lines.append(f"%p{number} = tensor.cast {value} : {wide} to tensor<*xi64>")
        lines.append(f"call @printMemrefI64(%p{number}) : (tensor<*xi64>) -> ()")
    functions = [f"func.func private @{name}{text}" for text, name in helpers.items()]
    functions.append("func.func private @printMemrefI64(tensor<*xi64>)")
    return "\n".join([*functions, "func.func @run() {", *lines, "return }"])


def _tool(name, *flags, given):
    if not (TOOLS / name).exists():
        pytest.skip(f"needs {name} (Debian's mlir-22-tools, or $MLIR_BIN)")
    command = [TOOLS / name, *flags]
    done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def execute(module, calls):
    """The result of each call. `module` is in the generic form, which other versions read."""
    whole = module.replace(
        '"builtin.module"() ({\n', f'"builtin.module"() ({{\n{_driver(calls)}\n', 1
    )
    llvm = _tool("mlir-opt", f"--pass-pipeline={PIPELINE}", given=whole)
    libraries = ",".join(
        str(next((TOOLS.parent / "lib").glob(f"libmlir_{name}_utils.so*")))
        for name in ("runner", "c_runner")
    )
    flags = "-e", "run", "--entry-point-result=void", f"--shared-libs={libraries}"
    printed = re.split(
        r"Unranked Memref.*rank = (\d+).*\n", _tool("mlir-runner", *flags, given=llvm)
    )
    results = []
    for call, rank, text in zip(calls, printed[1::2], printed[2::2], strict=True):
        bits = np.array(ast.literal_eval(text.strip()), np.int64)
        bits = bits if int(rank) else bits.reshape(())
        if call.result.is_float:
            results.append(bits.astype(f"i{call.result.width // 8}").view(dtype_of(call.result)))
        else:
            results.append(wrap(bits, call.result.width))
    return results
