"""What linalg's named ops mean, against LLVM's lowering; and scans, against IREE's."""

import numpy as np
import pytest
from executors import run_iree, run_mlir_batch
from support import function, optimised

from eqopt.check.evaluate import evaluate
from eqopt.check.program import Program
from eqopt.egraph.terms.values import Value
from eqopt.frontend.text.parse import parse

TURNED = "indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]"
STEPS = "{strides = dense<2> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}"
USES = [
    ("matmul", "2x3xf32 3x4xf32 2x4xf32"),
    (f"matmul {TURNED}", "3x2xf32 4x3xf32 2x4xf32"),
    ("matmul", "2x3xi8 3x4xi8 2x4xi32"),
    ("matmul", "2x3xi8 3x4xf32 2x4xf32"),
    ("matmul {cast = #linalg.type_fn<cast_unsigned>}", "2x3xi8 3x4xi8 2x4xi32"),
    (f"contract {TURNED}", "3x2xi32 4x3xi32 2x4xi32"),
    ("batch_matmul", "2x2x3xf32 2x3x4xf32 2x2x4xf32"),
    ("batch_reduce_matmul", "2x2x3xf32 2x3x4xf32 2x4xf32"),
    ("vecmat", "3xf32 3x4xf32 4xf32"),
    ("dot", "3xf32 3xf32 f32"),
    ("mmt4d", "2x2x2x3xf32 1x2x4x3xf32 2x1x2x4xf32"),
    (f"conv_2d_nhwc_hwcf {STEPS}", "1x5x7x2xf32 3x2x2x3xf32 1x2x3x3xf32"),
    (f"conv_2d_nchw_fchw {STEPS}", "1x2x5x7xi8 3x2x3x2xi8 1x3x2x3xi32"),
    (f"depthwise_conv_2d_nhwc_hwc {STEPS}", "1x5x7x2xf32 3x2x2xf32 1x2x3x2xf32"),
    (f"pooling_nhwc_max {STEPS}", "1x5x7x2xf32 3x2xf32 1x2x3x2xf32"),
    (f"pooling_nhwc_min_unsigned {STEPS}", "1x5x7x2xi32 3x2xi32 1x2x3x2xi32"),
    (f"pooling_nchw_sum {STEPS}", "1x2x5x7xf32 3x2xf32 1x2x2x3xf32"),
]


def arrays(shapes):
    rng = np.random.default_rng(0)
    for *shape, element in (each.split("x") for each in shapes.split()):
        numbers = np.asarray(rng.normal(0, 30, tuple(map(int, shape))))
        yield numbers.astype("f4") if element == "f32" else numbers.astype("i1").astype("i8")


def program(op, shapes):
    a, b, c = (f"tensor<{shape}>" for shape in shapes.split())
    body = f"%r = linalg.{op} ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}"
    return function(f"%a: {a}, %b: {b}, %c: {c}", body, c)


def evaluated(text, arguments):
    outcome = evaluate(Program(parse(text, "<test>")), ("main",), list(map(Value, arguments)))
    return [value.data for value in outcome.outputs.values()]


def test_named_ops_agree_with_llvm_bit_for_bit():
    cases = [(program(op, shapes), list(arrays(shapes))) for op, shapes in USES]
    answers = run_mlir_batch([(text, [("main", arguments)]) for text, arguments in cases])
    for (text, arguments), [[expected]] in zip(cases, answers, strict=True):
        np.testing.assert_array_equal(evaluated(text, arguments)[0], expected, text)


@pytest.mark.parametrize(("op", "shapes"), USES)
def test_a_named_op_stays_as_it_is(op, shapes):
    text = program(op, shapes)
    assert optimised(text).ir == optimised(text, rules="none").ir


@pytest.mark.parametrize("inclusive", ["true", "false"])
def test_a_scan_agrees_with_iree(inclusive):
    whole, row = "tensor<3x4xi32>", "tensor<3xi32>"
    body = f"""%r, %last = tm_tensor.scan dimension(1) inclusive({inclusive})
        ins(%x : {whole}) outs(%y, %start : {whole}, {row}) {{ ^bb0(%total: i32, %term: i32):
        %s = arith.subi %total, %term : i32\n tm_tensor.yield %s : i32 }} -> {whole}, {row}
        return %r, %last : {whole}, {row}"""
    text = function(f"%x: {whole}, %y: {whole}, %start: {row}", body, f"{whole}, {row}")
    arguments = list(arrays("3x4xi32 3x4xi32 3xi32"))
    [expected] = run_iree(text, [("main", [array.astype("i4") for array in arguments])])
    for ours, theirs in zip(evaluated(text, arguments), expected, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(("cast", "stays"), [("cast_signed", True), ("cast_unsigned", False)])
def test_a_named_op_on_booleans_stays_where_back_ends_disagree(cast, stays):
    truths, numbers = "tensor<2x2xi1>", "tensor<2x2xf32>"
    body = f"""%a = arith.constant dense<[[true, false], [false, true]]> : {truths}
        %b = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : {numbers}
        %r = linalg.matmul {{cast = #linalg.type_fn<{cast}>}} ins(%a, %b : {truths}, {numbers})
            outs(%b : {numbers}) -> {numbers}"""
    result = optimised(function("", body, numbers), rules="default,fast-math")
    assert ("linalg.matmul" in result.ir) == stays


@pytest.mark.parametrize(("operands", "stays"), [("%x, %t", False), ("%t, %x", True)])
def test_a_weight_is_read_as_it_lies_if_the_sum_then_runs_along_its_rows(operands, stays):
    square = "tensor<16x16xf32>"
    body = f"""%w = arith.constant dense_resource<__elided__> : {square}
        %e = tensor.empty() : {square}
        %t = linalg.transpose ins(%w : {square}) outs(%e : {square}) permutation = [1, 0]
        %r = linalg.matmul ins({operands} : {square}, {square}) outs(%x : {square}) -> {square}"""
    assert ("linalg.transpose" in optimised(function(f"%x: {square}", body, square)).ir) == stays
