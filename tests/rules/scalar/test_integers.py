"""Integer arithmetic."""

import pytest
from scalar_text import BEYOND_ARITH, assert_becomes, assert_rule, rules_of, table

# rule | before | after | where it must not fire
ALONE = table("""
right_zero | shli(x, 0, overflow=nsw) | x | subi(0, x)
right_one | divsi(xs, 1) | xs | divsi(1, x)
right_one_bit | muli(c, 1, overflow=nsw) | c | muli(c, 0)
left_zero | muli(x, 0) | k(0, i32) | shli(x, 0)
cancels_itself | subi(x, x) | k(0, i32) | subi(xq, xq)
add_then_subtract | subi(addi(y, x), y) | x | subi(addi(x, y), z)
subtract_then_add | addi(y, subi(x, y)) | x | addi(x, subi(x, y))
subtract_difference | subi(x, subi(x, y)) | y | subi(y, subi(x, y))
factor_products | subi(muli(x, y, overflow=nsw), muli(z, x)) | muli(x, subi(y, z)) | addi(muli(x, y), muli(z, z))
multiply_negations | muli(subi(0, x), subi(0, y), overflow=nsw) | muli(x, y) | muli(subi(0, x), subi(1, y))
absolute_of_negation | absi(subi(0, x)) | absi(x) | absi(subi(1, x))
integer_power_zero | ipowi(x, 0) | k(1, i32) | ipowi(0, x)
integer_power_one | ipowi(x, 1) | x | ipowi(x, -1)
integer_square | ipowi(x, 2) | muli(x, x) | ipowi(x2, 2)
divide_by_itself | floordivsi(x, x) | k(1, i32) | divui(x, y)
divide_by_minus_one | ceildivsi(x, -1) | subi(0, x) | divui(x, -1)
remainder_by_one | remui(x, 1) | k(0, i32) | remui(1, x)
remainder_by_minus_one | remsi(x, -1) | k(0, i32) | remui(x, -1)
remainder_twice | remsi(remsi(x, y), y) | remsi(x, y) | remui(remsi(x, y), y)
unsigned_divide_to_shift | divui(x8, 128) | shrui(x8, 7) | divsi(x, 8), divui(x, 6), divui(x, 0)
unsigned_remainder_to_mask | remui(x, 8) | andi(x, 7) | remsi(x, 8), remui(x, 12)
signed_divide_product | divsi(muli(x, y, overflow=nsw), x) | y | divsi(muli(x, y, overflow=nuw), x)
unsigned_divide_product | divui(muli(x, y, overflow=nuw), y) | x | divui(muli(x, y, overflow=nsw), y)
signed_remainder_of_product | remsi(muli(x, y, overflow=nsw), y) | k(0, i32) | remsi(muli(x, y), y)
unsigned_remainder_of_product | remui(muli(x, y, overflow=nuw), y) | k(0, i32) | remui(muli(x, y), y)
multiply_exact_quotient | muli(divsi(x, y, exact=True), y) | x | muli(divsi(x, y), y)
signed_quotient_and_remainder | addi(muli(divsi(x, y), y), remsi(x, y)) | x | addi(muli(divsi(x, y), y), remui(x, y))
unsigned_quotient_and_remainder | addi(muli(divui(x, y), y), remui(x, y)) | x | addi(muli(divui(x, y), y), remsi(x, y))
signed_remainder_by_hand | subi(x, muli(divsi(x, y), y)) | remsi(x, y) | subi(x, muli(floordivsi(x, y), y))
unsigned_remainder_by_hand | subi(x, muli(divui(x, y), y)) | remui(x, y) | subi(x, muli(ceildivui(x, y), y))
shift_all_ones | shrsi(-1, x) | k(-1, i32) | shrui(-1, x)
signed_shift_back | shrsi(shli(x, y, overflow=nsw), y) | x | shrsi(shli(x, y, overflow=nuw), y)
unsigned_shift_back | shrui(shli(x, y, overflow=nuw), y) | x | shrui(shli(x, y, overflow=nsw), y)
exact_shift_back | shli(shrui(x, y, exact=True), y) | x | shli(shrui(x, y), y)
shifts_clear_low_bits | shli(shrsi(x, 3), 3) | andi(x, -8) | shli(shrsi(x, 3), 2), shli(shrsi(x, -1), -1)
shifts_clear_high_bits | shrui(shli(x, 24), 24) | andi(x, 255) | shrsi(shli(x, 24), 24), shrui(shli(x, -1), -1)
right_shift_twice | shrsi(shrsi(x, 3), 4, exact=True) | shrsi(x, 7) | shrsi(shrsi(x, 16), 16), shrsi(shrui(x, 1), 1)
shift_everything_out | shrui(shrui(x, 16), 16) | k(0, i32) | shrui(shrui(x, 16), 15)
low_sum | addui_extended(x, y)[0] | addi(x, y) | addui_extended(x, y)[1]
low_difference | subui_extended(x, y)[0] | subi(x, y) | subui_extended(x, y)[1]
low_product | mulsi_extended(x, y)[0] | muli(x, y) | mului_extended(x, y)[1]
borrow_is_comparison | subui_extended(x, y)[1] | cmpi("ult", x, y) | addui_extended(x, y)[1]
no_carry_from_zero | addui_extended(0, x)[1] | k(0, i1) | subui_extended(0, x)[1]
unsigned_high_of_one | mului_extended(x, 1)[1] | k(0, i32) | mulsi_extended(x, 1)[1]
signed_high_of_one | mulsi_extended(x, 1)[1] | shrsi(x, 31) | mulsi_extended(c, 1)[1]
""")

# before | after
TOGETHER = table("""
divsi(x, 8) | divsi(x, 8)
tuple(addui_extended(x, y)) | tuple(addui_extended(x, y))
tuple(mului_extended(x, 1)) | x, k(0, i32)
ori(x, xori(addi(z, subi(muli(x, y), muli(y, x))), z)) | x
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("integers") - BEYOND_ARITH - {
        "factor_flagged_products"
    }


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)
