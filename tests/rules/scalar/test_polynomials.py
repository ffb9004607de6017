"""Float algebra that changes rounding."""

import pytest
from scalar_text import assert_becomes, assert_rule, rules_of, table
from support import ops_after, shared

# rule | before | after | where it must not fire
ALONE = table("""
divide_by_reciprocal | divf(a, 5.0, fastmath=arcp) | mulf(a, 0.2, fastmath=arcp) | divf(a, 5.0), divf(a, 0.0, fastmath=arcp)
reassociate_constants | mulf(mulf(a, 3.0, fastmath=reassoc), 5.0, fastmath=reassoc) | mulf(a, 15.0, fastmath=reassoc) | mulf(mulf(a, 3.0), 5.0, fastmath=reassoc), mulf(mulf(a, 1e30, fastmath=fast), 1e30, fastmath=fast)
horner_form | addf(mulf(b, powf(a, 2.0)), mulf(d, a)) | mulf(a, addf(mulf(a, b), d)) | addf(mulf(a, b), d), powf(a, 2.5), mulf(mulf(a, 1e30), 1e30)
power_to_root | powf(a, 0.5) | sqrt(a) | powf(a, 0.25)
power_to_inverse_root | powf(a, -0.5) | rsqrt(a) | powf(a, 0.5)
power_to_reciprocal | powf(a, -1.0) | divf(1.0, a) | powf(a, -1.5)
divide_by_root | divf(a, sqrt(b)) | mulf(a, rsqrt(b)) | divf(sqrt(a), b)
square_of_root | mulf(sqrt(a), sqrt(a)) | a | mulf(sqrt(a), sqrt(b))
root_of_square | sqrt(mulf(a, a)) | absf(a) | sqrt(mulf(a, b))
product_of_exponentials | mulf(exp(a), exp(b)) | exp(addf(a, b)) | mulf(exp(a), exp2(b))
logarithm_of_exponential | log(exp(a)) | a | log(exp2(a))
common_denominator | subf(divf(a, d), divf(b, d)) | divf(subf(a, b), d) | addf(divf(d, a), divf(d, b))
cancel_divisor | divf(mulf(a, b), a) | b | divf(addf(a, b), a)
""")

# before | after
TOGETHER = table("""
powf(a, 2.0) | powf(a, 2.0)
addf(mulf(a, b), mulf(a, d)) | addf(mulf(a, b), mulf(a, d))
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("polynomials")


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("powf(a, 4.0)", "mulf(mulf(a, a), mulf(a, a))"),
        ("subf(addf(mulf(a, 2.0), b), addf(a, a))", "b"),
        ("subf(mulf(a, 3.0), mulf(b, 3.0))", "mulf(subf(a, b), 3.0)"),
        ("divf(mulf(a, 10.0), 5.0)", "mulf(a, 2.0)"),
        ("divf(1.0, sqrt(a))", "rsqrt(a)"),
    ],
)
def test_with_the_pack(before, after):
    assert_becomes(before, after, rules="default,fast-math")


def test_the_cubic_takes_three_multiplications_and_three_additions():
    text = shared("dialegg/kernels/polynomial.mlir").read_text()
    names = ops_after(text, rules="default,fast-math")
    arithmetic = sorted(name for name in names if name.startswith(("arith.", "math.")))
    assert arithmetic == ["arith.addf"] * 3 + ["arith.mulf"] * 3
