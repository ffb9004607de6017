"""Exact float identities."""

import pytest
from scalar_text import assert_becomes, assert_rule, rules_of, table

# rule | before | after | where it must not fire
ALONE = table("""
add_float_zero | addf(a, -0.0), subf(a, 0.0), addf(b, 0.0, fastmath=nsz) | a, a, b | addf(a, 0.0), subf(a, -0.0), subf(a, 0.0, rounding="downward")
subtract_from_zero | subf(-0.0, a) | negf(a) | subf(0.0, a), subf(-0.0, a, rounding="downward")
scale_by_one | mulf(1.0, a), divf(a, 1.0) | a, a | divf(1.0, a)
scale_by_minus_one | mulf(a, -1.0) | negf(a) | divf(-1.0, a)
multiply_float_zero | mulf(a, 0.0, fastmath=nnan + nsz) | k(0.0, f32) | mulf(a, 0.0, fastmath=nnan), mulf(a, 0.0, fastmath=nsz)
subtract_float_from_itself | subf(a, a, fastmath=nnan) | k(0.0, f32) | subf(a, a), subf(a, a, fastmath=nnan, rounding="downward")
divide_float_by_itself | divf(a, a, fastmath=nnan) | k(1.0, f32) | divf(a, a, fastmath=ninf)
divide_by_power_of_two | divf(a, -4.0) | mulf(a, -0.25) | divf(a, 3.0), divf(a, 2.0**127), divf(a, 0.0), divf(a, inf)
negate_float_twice | negf(negf(a)) | a | negf(absf(a))
add_negated | addf(negf(a), b, rounding="upward") | subf(b, a, rounding="upward") | addf(absf(a), b)
subtract_negated | subf(a, negf(b)) | addf(a, b) | subf(negf(a), b)
scale_both_negated | divf(negf(a), negf(b)) | divf(a, b) | divf(negf(a), b)
scale_negated_by_constant | mulf(negf(a), 3.0) | mulf(a, -3.0) | addf(negf(a), 3.0)
negate_scaled | negf(divf(a, 3.0)) | divf(a, -3.0) | negf(divf(a, 3.0, rounding="upward"))
sign_does_not_matter | absf(negf(a)) | absf(a) | negf(sqrt(a)), sqrt(negf(a))
square_of_either_sign | mulf(absf(a), absf(a)) | mulf(a, a) | mulf(absf(a), negf(a))
copy_own_sign | copysign(a, a) | a | copysign(a, b)
copy_sign_over_sign | copysign(negf(a), b) | copysign(a, b) | copysign(a, negf(b))
copy_positive_sign | copysign(a, 2.0) | absf(a) | copysign(a, -2.0), copysign(a, -0.0)
min_max_of_itself | maxnumf(a, a) | a | maxnumf(a, b)
min_max_again | minimumf(a, minimumf(a, b)) | minimumf(a, b) | minimumf(a, minnumf(a, b))
min_max_unit | minimumf(a, inf), maxnumf(a, nan) | a, a | minnumf(a, inf), maximumf(a, nan)
min_max_absorbed | minnumf(a, -inf) | k(-inf, f32) | minimumf(a, -inf)
already_whole | floor(ceil(a)) | ceil(a) | floor(absf(a))
applied_twice | flush_denormals(flush_denormals(a)) | flush_denormals(a) | sqrt(sqrt(a))
fma_by_one | fma(1.0, a, b) | addf(a, b) | fma(a, b, 1.0)
fma_with_zero | fma(a, b, -0.0) | mulf(a, b) | fma(a, b, 0.0)
float_power_zero | powf(a, 0.0) | k(1.0, f32) | powf(0.0, a)
float_power_one | fpowi(a, k(1, i32)) | a | fpowi(a, k(1, i1))
""")

# before | after
TOGETHER = table("""
addf(k(-0.0, f32), 0.0, fastmath=nsz) | k(0.0, f32)
addf(addf(a, 1.0), 2.0) | addf(addf(a, 1.0), 2.0)
negf(subf(-0.0, a)) | a
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("floats")


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)
