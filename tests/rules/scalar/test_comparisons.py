"""Comparisons."""

import pytest
from scalar_text import assert_becomes, assert_rule, rules_of, table

# rule | before | after | where it must not fire
ALONE = table("""
mirrored_comparison | cmpf("ult", a, b), cmpf("ugt", b, a) | - | cmpf("ult", a, b), cmpf("ogt", b, a)
compare_constant_last | cmpi("slt", 3, x) | - | cmpi("slt", x, y)
negated_comparison | xori(cmpf("olt", a, b), 1) | cmpf("uge", a, b) | xori(cmpi("eq", x, y), 0)
compare_with_itself | cmpi("sle", x, x) | k(1, i1) | cmpf("oeq", a, a), cmpi("eq", xq, xq)
compare_with_limit | cmpi("ult", x, 0), cmpi("sle", x8, 127) | k(0, i1), k(1, i1) | cmpi("slt", x, 0), cmpi("ule", x8, 127)
compare_bit | cmpi("slt", c, 0) | c | cmpi("ne", x, 0)
compare_extensions | cmpi("slt", extui(x8, i32), extui(y8, i32)) | cmpi("ult", x8, y8) | cmpi("eq", extui(x8, i32), extsi(y8, i32)), cmpi("eq", extui(x8, i32), extui(y16, i32))
compare_extension_with_constant | cmpi("sgt", extui(x8, i32), 200), cmpi("eq", extsi(x8, i32), 200) | cmpi("ugt", x8, 200), k(0, i1) | cmpi("ult", extsi(x8, i32), 200)
difference_is_zero | cmpi("ne", subi(x, y), 0) | cmpi("ne", x, y) | cmpi("slt", subi(x, y), 0)
equal_after_same_step | cmpi("eq", addi(z, x), addi(y, z)) | cmpi("eq", x, y) | cmpi("ult", addi(x, z), addi(y, z))
compare_bound_with_operand | cmpi("sle", minsi(x, y), y) | k(1, i1) | cmpi("ule", minsi(x, y), y), cmpi("slt", minsi(x, y), y)
compare_operand_with_bound | cmpi("ugt", x, ori(x, y)) | k(0, i1) | cmpi("sgt", x, ori(x, y))
merge_comparisons | ori(cmpi("slt", x, y), cmpi("eq", x, y)) | cmpi("sle", x, y) | ori(cmpi("slt", x, y), cmpi("ugt", x, y))
trivial_float_comparison | cmpf("ord", a, b, fastmath=nnan) | k(1, i1) | cmpf("ord", a, b)
compare_float_with_itself | cmpf("ueq", a, a) | k(1, i1) | cmpf("oeq", a, a)
compare_with_non_finite | cmpf("ugt", a, nan), cmpf("ogt", a, inf) | k(1, i1), k(0, i1) | cmpf("ole", a, inf)
compare_converted_integer | cmpf("oge", sitofp(x, f32), 3.2) | cmpi("sgt", x, 3) | cmpf("oeq", sitofp(x, f32), 16777216.0)
""")

# before | after
TOGETHER = table("""
cmpi("ugt", 0, x) | k(0, i1)
cmpi("ne", extsi(c, i64), 0) | c
andi(cmpi("slt", x, y), cmpi("sgt", y, x)) | cmpi("slt", x, y)
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("comparisons")


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)
