"""An upgraded op must compute what LLVM 19's own lowering of the older op does.

The values here are LLVM 19's. With its `mlir-opt` and `mlir-cpu-runner` in the folder that
EQOPT_TEST_LLVM_19 names, they are computed again.
"""

import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from eqopt.check.evaluate import evaluate
from eqopt.check.program import Program
from eqopt.frontend.text.parse import parse

WINDOW = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"
CONV = f"{WINDOW}, dilation = array<i64: 1, 1>"
PADDED = "pad = array<i64: 0, 0, 1, 0>, stride = array<i64: 1, 1>"
FLOAT_BOUNDS = "min_fp = 0.0 : f32, max_fp = 0.0 : f32"


def tosa(op, attributes, result, *operands):
    """Each operand is its elements and its shape, as in `[1, 2] : 2xi8`."""
    pairs = [operand.split(" : ") for operand in operands]
    lines = [
        f'%{i} = "tosa.const"() <{{value = dense<{data}> : tensor<{type}>}}> : () -> tensor<{type}>'
        for i, (data, type) in enumerate(pairs)
    ]
    names = ", ".join(f"%{i}" for i in range(len(pairs)))
    types = ", ".join(f"tensor<{type}>" for _, type in pairs)
    lines.append(f"%r = tosa.{op} {names} {{{attributes}}} : ({types}) -> tensor<{result}>")
    return "\n".join(lines), result


def linalg(op, result, *operands):
    pairs = [operand.split(" : ") for operand in operands]
    lines = [f"%{i} = arith.constant dense<{d}> : tensor<{t}>" for i, (d, t) in enumerate(pairs)]
    names = ", ".join(f"%{i}" for i in range(len(pairs)))
    types = ", ".join(f"tensor<{type}>" for _, type in pairs)
    zero = "0.0" if "f" in result else "0"
    lines.append(f"%init = arith.constant dense<{zero}> : tensor<{result}>")
    lines.append(
        f"%r = linalg.{op} ins({names} : {types}) outs(%init : tensor<{result}>) -> tensor<{result}>"
    )
    return "\n".join(lines), result


def rescale(multipliers, shifts, *, zp=(0, 0), wide="true", twice="false"):
    return (
        f"multiplier = array<i32: {multipliers}>, shift = array<i8: {shifts}>, scale32 = {wide}, "
        f"input_zp = {zp[0]} : i32, output_zp = {zp[1]} : i32, double_round = {twice}, "
        f"per_channel = {str(',' in multipliers).lower()}"
    )


def quantised(kind, **zero_points):
    fields = ", ".join(f"{name}_zp = {value}" for name, value in zero_points.items())
    return f"quantization_info = #tosa.{kind}_quant<{fields}>"


def fill(value, type, result):
    return (
        f"%v = arith.constant {value} : {type}\n%e = tensor.empty() : tensor<{result}>\n"
        f"%r = linalg.fill ins(%v : {type}) outs(%e : tensor<{result}>) -> tensor<{result}>"
    ), result


EDGES = "[-128, -1, 0, 127] : 4xi8"
IMAGE = "[[[[-128], [127], [5]]]] : 1x1x3x1xi8"
# fmt: off
CASES = {
    "negate wraps": (tosa("negate", "", "4xi8", EDGES), [-128, 1, 0, -127]),
    "negate with zero points clamps": (tosa("negate", quantised("unary", input=3, output="-0x7"), "4xi8", EDGES), [124, -3, -4, -128]),
    "negate with zero points of 0": (tosa("negate", quantised("unary", input=0, output=0), "4xi8", EDGES), [127, 1, 0, -127]),
    "clamp beyond the type": (tosa("clamp", f"min_int = -1000, max_int = 5, {FLOAT_BOUNDS}", "4xi8", EDGES), [-128, -1, 0, 5]),
    "clamp above the type": (tosa("clamp", f"min_int = 200, max_int = 300, {FLOAT_BOUNDS}", "4xi8", EDGES), [127, 127, 127, 127]),
    "clamp of doubles": (tosa("clamp", "min_int = 0, max_int = 0, min_fp = 0.5 : f64, max_fp = 6.0 : f64", "2xf64", "[0.0, 7.0] : 2xf64"), [0.5, 6.0]),
    "shifted product": (tosa("mul", "shift = 3 : i8", "2xi32", "[100, -2000000000] : 2xi32", "[3, 5] : 2xi32"), [38, -1250000000]),
    "widening product": (tosa("mul", "shift = 0 : i8", "4xi32", EDGES, EDGES), [16384, 1, 0, 16129]),
    "division": (tosa("int_div", "", "2xi32", "[-7, 7] : 2xi32", "[2, -2] : 2xi32"), [-3, -3]),
    "ranks": (tosa("sub", "", "2x2xi32", "[1, 2] : 2xi32", "[[10, 20], [30, 40]] : 2x2xi32"), [-9, -18, -29, -38]),
    "rescale": (tosa("rescale", rescale("1073741824", "31", zp=(3, -5)), "4xi8", EDGES), [-70, -7, -6, 57]),
    "rescale, rounding twice": (tosa("rescale", rescale("1073741824", "33", twice="true"), "3xi8", "[3, 11, -4] : 3xi32"), [1, 2, -1]),
    "rescale by channel": (tosa("rescale", rescale("16384, 32767", "15, 14", wide="false"), "2xi16", "[101, -100] : 2xi16"), [51, -200]),
    "pad with the zero point": (tosa("pad", quantised("pad", input=-7), "6xi8", EDGES, "[[1, 1]] : 1x2xi32"), [-7, -128, -1, 0, 127, -7]),
    "pad with a value": (tosa("pad", quantised("pad", input=-7), "5xi8", EDGES, "[[1, 0]] : 1x2xi64", "9 : i8"), [9, -128, -1, 0, 127]),
    "transpose": (tosa("transpose", "", "2x1x2xi8", "[[[1], [2]], [[3], [4]]] : 2x2x1xi8", "[1, 2, 0] : 3xi32"), [1, 3, 2, 4]),
    "tile": (tosa("tile", "multiples = array<i64: 2>", "4xi8", "[1, 2] : 2xi8"), [1, 2, 1, 2]),
    "resize": (tosa("resize", 'scale = array<i64: 1, 1, 2, 1>, offset = array<i64: 0, 0>, border = array<i64: 0, 0>, mode = "BILINEAR"', "1x1x5x1xi32", IMAGE), [-256, -1, 254, 132, 10]),
    "convolution": (tosa("conv2d", f"{PADDED}, dilation = array<i64: 1, 1>, {quantised('conv', input=-128, weight=3)}", "1x1x2x1xi32", IMAGE, IMAGE, "1 : 1xi32"), [511, 31887]),
    "depthwise": (tosa("depthwise_conv2d", f"{CONV}, {quantised('conv', input=5, weight=-1)}", "1x1x3x1xi32", IMAGE, "2 : 1x1x1x1xi8", "1 : 1xi32"), [-398, 367, 1]),
    "transposed convolution": (tosa("transpose_conv2d", f"out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 2>, out_shape = array<i64: 1, 1, 7, 1>, {quantised('conv', input=5, weight=-1)}", "1x1x7x1xi32", IMAGE, IMAGE, "1 : 1xi32"), [16892, -17023, -16291, 15617, 733, 1, 1]),
    "fully connected": (tosa("fully_connected", quantised("conv", input=1, weight=-2), "1x2xi32", "[[-128, 127]] : 1x2xi8", "[[1, 2], [3, 127]] : 2x2xi8", "[5, 6] : 2xi32"), [122, 15615]),
    "matmul": (tosa("matmul", quantised("matmul", a=1, b=-2), "1x1x1xi32", "[[[-128, 127]]] : 1x1x2xi8", "[[[3], [127]]] : 1x2x1xi8"), [15609]),
    "average": (tosa("avg_pool2d", f"{PADDED}, kernel = array<i64: 1, 2>, acc_type = i32, {quantised('unary', input=4, output=-9)}", "1x1x3x1xi8", IMAGE), [-128, -14, 53]),
    "signed maximum": (linalg("max", "4xi8", EDGES, "1 : 4xi8"), [1, 1, 1, 127]),
    "unsigned minimum": (linalg("elemwise_binary {fun = #linalg.binary_fn<min_unsigned>}", "4xi8", EDGES, "1 : i8"), [1, 1, 0, 1]),
    "unsigned division": (linalg("div_unsigned", "4xi8", EDGES, "2 : 4xi8"), [64, 127, 0, 63]),
    "an annotation named fun": (linalg("sub {fun = #linalg.binary_fn<mul>}", "4xi8", EDGES, "2 : 4xi8"), [126, -3, -2, 125]),
    "rounding": (linalg("round", "2xf32", "[2.5, -0.5] : 2xf32"), [3.0, -1.0]),
    "unsigned matmul": (linalg("matmul_transpose_a {cast = #linalg.type_fn<cast_unsigned>}", "1x1xi32", "[[-1], [2]] : 2x1xi8", "[[3], [-4]] : 2x1xi8"), [1269]),
    "batch matmul": (linalg("batch_matmul_transpose_b", "1x1x2xi32", "[[[-1, 2]]] : 1x1x2xi8", "[[[3, 4], [5, 6]]] : 1x2x2xi8"), [5, 7]),
    "fill from a boolean": (fill(1, "i1", "1xi8"), [-1]),
    "fill from a float": (fill(-2.75, "f32", "1xi8"), [-2]),
}
# fmt: on


def function(body, result):
    return f"func.func @f() -> tensor<{result}> {{\n{body}\nreturn %r : tensor<{result}>\n}}\n"


@pytest.mark.parametrize("program, values", CASES.values(), ids=CASES)
def test_the_upgrade_keeps_the_value(program, values):
    notes = []
    module = parse(function(*program), "old.mlir", note=notes.append)
    outcome = evaluate(Program(module), ("f",), [])
    assert notes and outcome.outputs, outcome
    assert outcome.outputs["result 0"].data.ravel().tolist() == pytest.approx(values, abs=1e-6)


PASSES = (
    "builtin.module(func.func(tosa-make-broadcastable, tosa-optional-decompositions, "
    "tosa-to-linalg-named, tosa-to-linalg, tosa-to-arith{include-apply-rescale}, tosa-to-tensor), "
    "one-shot-bufferize{bufferize-function-boundaries}, convert-linalg-to-loops, "
    "convert-vector-to-scf, expand-strided-metadata, lower-affine, convert-scf-to-cf, "
    "convert-vector-to-llvm, convert-to-llvm, reconcile-unrealized-casts)"
)


def by_llvm_19(folder, body, result):
    *shape, element = result.split("x")
    lines = [f"%r = call @f() : () -> tensor<{result}>"]
    lines += [f"%c{n} = arith.constant {n} : index" for n in range(8)]
    for n, at in enumerate(itertools.product(*(range(int(extent)) for extent in shape))):
        lines.append(
            f"%e{n} = tensor.extract %r[{', '.join(f'%c{i}' for i in at)}] : tensor<{result}>"
        )
        lines.append(f"vector.print %e{n} : {element}")
    text = function(body, result) + "func.func @main() {\n" + "\n".join(lines) + "\nreturn }"
    lib = Path(shutil.which("mlir-runner")).resolve().parent.parent / "lib"
    library = min(lib.glob("libmlir_c_runner_utils.so*"))  # not every build of 19 has its own
    for command in (
        [folder / "mlir-opt", f"--pass-pipeline={PASSES}"],
        [folder / "mlir-cpu-runner", "--entry-point-result=void", f"--shared-libs={library}"],
    ):
        text = subprocess.run(
            command, input=text, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    return [float(word) if "f" in element else int(word) for word in text.split()]


@pytest.mark.skipif("EQOPT_TEST_LLVM_19" not in os.environ, reason="needs EQOPT_TEST_LLVM_19")
def test_the_values_are_those_of_llvm_19():
    folder = Path(os.environ["EQOPT_TEST_LLVM_19"])
    for name, (program, values) in CASES.items():
        assert by_llvm_19(folder, *program) == values, name
