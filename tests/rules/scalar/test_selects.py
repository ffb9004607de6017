"""Selection."""

import pytest
from scalar_text import BEYOND_ARITH, assert_becomes, assert_rule, rules_of, table

# rule | before | after | where it must not fire
ALONE = table("""
select_same | select(c, x, x) | x | select(c, x, y)
select_true | select(k(1, i1), xq, yq) | xq | select(k(0, i1), x, y)
select_false | select(k(0, i1), x, y) | y | select(k(1, i1), x, y)
select_on_poison | select(poison(i1), x, y) | poison(i32) | select(c, poison(i32), y)
select_poison_or | select(c, poison(i32), y) | y | select(c, x, y)
select_or_poison | select(c, x, poison(i32)) | x | select(c, x, y)
select_on_negation | select(xori(c, 1), x, y) | select(c, y, x) | select(xori(c, x1), x, y)
select_again | select(c, select(c, select(c, x, y), y), select(c, y, z)) | select(c, x, z) | select(c, select(x1, x, y), z)
select_the_condition | select(c, 1, 0) | c | select(c, 1, k(0, i32))
select_the_negation | select(c, 0, 1) | - | select(c, 0, k(1, i32))
select_one_or_zero | select(c, 1, k(0, i32)) | extui(c, i32) | select(c, 1, k(0, index)), select(c, 1, k(0, xs.type))
select_all_ones_or_zero | select(c, -1, k(0, i32)) | extsi(c, i32) | select(c, -1, k(1, i32))
select_to_min_max | select(cmpi("ule", x, y), x, y) | minui(x, y) | select(cmpf("olt", a, b), a, b)
select_to_max_min | select(cmpi("slt", x, y), y, x) | maxsi(x, y) | select(cmpi("eq", x, y), y, x)
select_between_equals | select(cmpi("eq", x, y), x, y) | y | select(cmpf("oeq", a, b), a, b)
select_between_equals_swapped | select(cmpi("ne", x, y), y, x) | y | select(cmpi("slt", x, y), y, x)
select_first_operand | select(c, subi(x, z), subi(y, z)) | subi(select(c, x, y), z) | select(c, addi(x, z, overflow=nsw), addi(y, z))
select_second_operand | select(c, shli(z, x), shli(z, y)) | shli(z, select(c, x, y)) | select(c, divui(z, x), divui(z, y))
select_only_operand | select(c, sitofp(x, f32), sitofp(y, f32)) | sitofp(select(c, x, y), f32) | select(c, sitofp(x, f32), sitofp(y8, f32))
""")

# before | after
TOGETHER = table("""
select(c, x1, 0) | select(c, x1, 0)
select(cmpi("sgt", 0, x), 0, x) | maxsi(x, 0)
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("selects") - BEYOND_ARITH


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)
