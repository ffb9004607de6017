"""Conversions."""

import pytest
from scalar_text import BEYOND_ARITH, assert_becomes, assert_rule, rules_of, table

# rule | before | after | where it must not fire
ALONE = table("""
resize_twice | extsi(extui(x8, i16), i64), trunci(extsi(x8, i64), i16), index_cast(index_cast(x, index), i32) | extui(x8, i64), extsi(x8, i16), x | extui(extsi(x8, i16), i64), index_cast(index_cast(n, i16), index), extui(trunci(x, i8, overflow=nsw), i32)
truncate_and_zero_extend | extui(trunci(x, i8), i32) | andi(x, 255) | extui(trunci(x, i8), i64)
logic_before_extension | andi(extui(x8, i32, nneg=True), extui(y8, i32)) | extui(andi(x8, y8), i32) | andi(extui(x8, i32), extsi(y8, i32))
min_max_before_sign_extension | minsi(extsi(x8, i32), extsi(y8, i32)) | extsi(minsi(x8, y8), i32) | minsi(extui(x8, i32), extui(y8, i32))
mask_after_zero_extension | andi(extui(x8, i32), 511) | extui(x8, i32) | andi(extui(x8, i32), 127)
compute_narrow | trunci(muli(extsi(x8, i32), extui(y8, i32), overflow=nsw), i8) | muli(x8, y8) | trunci(muli(extsi(x8, i32), extui(y8, i32)), i16)
compute_narrow_with_constant | trunci(addi(extsi(x8, i32), 257), i8) | addi(x8, 1) | trunci(divsi(extsi(x8, i32), 257), i8)
high_product | trunci(shrui(muli(extsi(x8, i16), extsi(y8, i16)), 8), i8) | mulsi_extended(x8, y8)[1] | trunci(shrui(muli(extsi(x8, i12), extsi(y8, i12)), 8), i8)
bitcast_to_same | bitcast(a, f32) | a | bitcast(a, i32)
integer_after_widening | fptosi(extf(a, f64), i32) | fptosi(a, i32) | fptosi(truncf(a, f16), i32)
integer_through_float_in_range | fptosi(sitofp(x8, f32), i32) | extsi(x8, i32) | fptoui(sitofp(x8, f32), i32)
bitcast_twice | bitcast(bitcast(x16, bf16), f16) | bitcast(x16, f16) | bitcast(negf(a), i32)
sign_extend_to_float | sitofp(extsi(x8, i32), f32) | sitofp(x8, f32) | uitofp(extsi(x8, i32), f32)
zero_extend_to_float | sitofp(extui(x8, i32), f32) | uitofp(x8, f32) | sitofp(extsi(x8, i32), f32)
convert_after_widening | truncf(extf(a, f64), f16, rounding="upward"), truncf(extf(a, f64), f32) | truncf(a, f16, rounding="upward"), a | truncf(truncf(a64, f32), f16), convertf(convertf(a16, bf16), f16)
contract_round_trip | extf(truncf(a, f16, fastmath=contract), f32, fastmath=contract) | a | extf(truncf(a, f16), f32, fastmath=contract)
convert_exact_integer | truncf(sitofp(x, f64), f32) | sitofp(x, f32) | truncf(sitofp(x64, f64), f32), truncf(sitofp(x, f64), f32, rounding="upward")
integer_through_float | fptosi(uitofp(x8, f32), i32) | extui(x8, i32) | fptosi(sitofp(x, f32), i32)
""")

# before | after
TOGETHER = table("""
bitcast(bitcast(bitcast(x16, f16), bf16), i16) | x16
extsi(trunci(x, i8, overflow=nsw), i32) | x
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("conversions") - BEYOND_ARITH


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)
