"""Constant folding."""

import numpy as np
import pytest
from scalar_text import assert_becomes, assert_rule, rules_of, table
from support import function, op_names, ops_after, optimised

# rule | before | after | where it must not fire
ALONE = table("""
fold_constants | ceildivsi(k(-32768, i16), 5) | k(-6553, i16) | divsi(k(1, i32), 0), divsi(k(-128, i8), -1), cos(k(1.0, f32))
fold_paired_constants | tuple(mulsi_extended(k(57, i8), -13)) | k(27, i8), k(-3, i8) | sincos(k(1.0, f32))[0]
fold_constant_chains | muli(addi(k(2, i32), 3), 4), addi(k(127, i8), 1, overflow=nsw) | k(20, i32), poison(i8) | remui(k(1, i32), 0)
fold_inexact_constants | exp(k(0.0, f32)) | k(1.0, f32) | exp(a)
fold_weights | addi(k(2, i32), 3) | k(5, i32) | exp(k(0.0, f32))
fold_inexact_weights | exp(k(0.0, f32)) | k(1.0, f32) | exp(a)
poison_spreads | addf(a, poison(f32)) | poison(f32) | select(c, a, poison(f32))
poison_spreads_to_both | addui_extended(x, poison(i32))[1] | poison(i1) | addui_extended(x, y)[1]
commute | addf(a, b), addf(b, a) | - | subi(x, y), subi(y, x), addf(a, b), addf(b, a, fastmath=nnan)
""")

# before | after
TOGETHER = table("""
addf(k(1.0, f32), 2.0**-30, rounding="upward") | k(1.0000001, f32)
sitofp(k(2**60 + 2**36 + 1, i64), f32) | k(2.0**60 + 2.0**37, f32)
addi(k(2**127 - 1, i128), 1) | k(-2**127, i128)
exp(k(0.0, f32), fastmath=afn) | k(1.0, f32)
cmpf("uno", divf(k(0.0, f32), 0.0), 1.0) | k(1, i1)
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("folding")


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)


def test_a_deep_chain_takes_few_iterations():
    lines, value = ["%v0 = arith.constant 1 : i32", "%k = arith.constant 77 : i32"], 1
    for i in range(1, 2000):
        lines.append(f"%v{i} = arith.{'muli' if i % 2 else 'xori'} %v{i - 1}, %k : i32")
        value = (value * 77 if i % 2 else value ^ 77) % 2**32
    result = optimised(function("", "\n".join([*lines, "return %v1999 : i32"]), "i32"))
    assert f"arith.constant {(value + 2**31) % 2**32 - 2**31} :" in result.ir
    assert result.statistics["iterations"] < 10


def test_a_huge_splat_stays_a_splat():
    wide, tall = "tensor<100000x10000000xi32>", "tensor<10000000x100000xi32>"
    body = f"""%a = arith.constant dense<3> : {wide}
        %b = arith.muli %a, %a : {wide}
        %e = tensor.empty() : {tall}
        %t = linalg.transpose ins(%b : {wide}) outs(%e : {tall}) permutation = [1, 0]
        %r = tensor.collapse_shape %t [[0, 1]] : {tall} into tensor<1000000000000xi32>"""
    result = optimised(function("", body, "tensor<1000000000000xi32>"), rules=FOLDING)
    assert "dense<9> : tensor<1000000000000xi32>" in result.ir
    assert op_names(result.ir) == []


def test_a_huge_splat_is_not_expanded_to_be_reduced():
    body = """%a = arith.constant dense<0.1> : tensor<1000000000000xf32>
        %r = tosa.reduce_max %a {axis = 0 : i32} : (tensor<1000000000000xf32>) -> tensor<1xf32>"""
    assert ops_after(function("", body, "tensor<1xf32>"), rules=FOLDING) == ["tosa.reduce_max"]


def test_a_dynamic_result_is_a_constant_and_a_cast():
    body = """%a = arith.constant dense<[1, -2]> : tensor<2xi32>
        %r = tosa.abs %a : (tensor<2xi32>) -> tensor<?xi32>"""
    result = optimised(function("", body, "tensor<?xi32>"), rules=FOLDING)
    assert "dense<[1, 2]>" in result.ir
    assert op_names(result.ir) == ["tensor.cast"]


def test_a_value_that_is_poison_in_part_is_kept():
    body = """%a = arith.constant dense<[1, 127]> : vector<2xi8>
        %r = arith.addi %a, %a overflow<nsw> : vector<2xi8>"""
    assert ops_after(function("", body, "vector<2xi8>"), rules=FOLDING) == ["arith.addi"]


FOLDING = ["fold_constants", "fold_constant_chains", "fold_weights"]
WIDE, NARROW = "tensor<100xi32>", "tensor<100xi8>"
DENSE = f"dense<{list(range(100))}>"
BLOB = '{-# dialect_resources: {builtin: {w: "0x04000000%s"}} #-}'
BLOB %= np.arange(100, dtype="<i4").tobytes().hex()


@pytest.mark.parametrize(("weight", "ending"), [(DENSE, ""), ("dense_resource<w>", BLOB)])
def test_weights_fold(weight, ending):
    body = f"""%w = arith.constant {weight} : {WIDE}
        %s = arith.addi %w, %w : {WIDE}
        %r = arith.trunci %s : {WIDE} to {NARROW}"""
    result = optimised(function("", body, NARROW) + ending)
    constant, _ = result.module.body.operations[0].regions[0].blocks[0].operations
    assert (np.array(constant.attributes["value"]) == (2 * np.arange(100)).astype(np.int8)).all()


@pytest.mark.parametrize(
    ("body", "results"),
    [
        (f"%w = arith.constant {DENSE} : {NARROW}\n%r = arith.extsi %w : {NARROW} to {WIDE}", WIDE),
        (f"%w = arith.constant {DENSE} : {WIDE}\n%r = arith.muli %w, %w : {WIDE}\nreturn %r, %w : {WIDE}, {WIDE}", f"{WIDE}, {WIDE}"),
        (f"%w = arith.constant dense_resource<__elided__> : {WIDE}\n%r = arith.muli %w, %w : {WIDE}", WIDE),
    ],
    ids=["widened", "duplicated", "elided"],
)  # fmt: skip
def test_weights_that_must_not_fold(body, results):
    assert len(ops_after(function("", body, results))) == 1


def test_a_weight_that_another_function_reads_is_not_duplicated():
    weight = f"%w = arith.constant dense_resource<w> : {WIDE}"
    doubling = function("", f"{weight}\n%r = arith.addi %w, %w : {WIDE}", WIDE)
    other = function("", f"{weight}\nreturn %w : {WIDE}", WIDE).replace("@main", "@other")
    assert ops_after(doubling + BLOB) == []
    assert ops_after(doubling + other + BLOB) == ["arith.addi"]
