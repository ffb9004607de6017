"""And, or, xor, min and max."""

import pytest
from scalar_text import BEYOND_ARITH, assert_becomes, assert_rule, rules_of, table

# rule | before | after | where it must not fire
ALONE = table("""
idempotent | maxui(xq, xq) | xq | xori(x, x)
repeated_operand | minsi(x, minsi(x, y)) | minsi(x, y) | minui(x, minsi(x, y))
absorption | minsi(maxsi(x, y), y) | y | minsi(maxui(x, y), y)
all_ones_unit | minui(x, -1) | x | minsi(x, -1)
all_ones_absorbs | maxui(x, -1) | k(-1, i32) | maxsi(x, -1)
max_with_least | maxsi(x8, -128) | x8 | maxsi(x, -128)
min_with_least | minsi(x8, -128) | k(-128, i8) | minsi(x8, -127)
min_with_greatest | minsi(x8, 127) | x8 | minsi(x, 127)
max_with_greatest | maxsi(x8, 127) | k(127, i8) | maxsi(x8, 126)
empty_range | minsi(maxsi(x, 5), -3) | k(-3, i32) | minui(maxui(x, 5), -3)
factor_lattice | ori(andi(x, y), andi(z, x)) | andi(x, ori(y, z)) | minsi(maxui(x, y), maxui(x, z))
factor_mask | xori(andi(x, y), andi(x, z)) | andi(x, xori(y, z)) | xori(ori(x, y), ori(x, z))
xor_twice | xori(y, xori(y, x)) | x | xori(z, xori(y, x))
and_complement | andi(xori(n, -1), n) | k(0, index) | andi(xori(x, 1), x)
or_complement | ori(xori(c, 1), c) | k(1, i1) | ori(xori(x, 1), x)
complement_twice | xori(xori(x, -1), -1) | x | xori(xori(x, 1), -1)
xor_of_complements | xori(xori(x, -1), xori(y, -1)) | xori(x, y) | xori(xori(x, -1), y)
de_morgan | andi(xori(x, -1), xori(y, -1)) | xori(ori(x, y), -1) | andi(xori(x, -1), xori(y, 1))
either_but_not_both | subi(ori(x, y), andi(x, y)) | xori(x, y) | subi(andi(x, y), ori(x, y))
one_or_both | addi(xori(x, y), andi(y, x)) | ori(x, y) | addi(xori(x, y), andi(y, z))
""")

# before | after
TOGETHER = table("""
minsi(x, maxsi(x, y)), minsi(maxsi(x, y), y) | x, y
ori(andi(x, 12), andi(x, 3)) | andi(x, 15)
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("bitwise") - BEYOND_ARITH - {
        "neither",
        "not_both",
    }


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)
