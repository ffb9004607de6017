"""Normal forms of integer chains."""

import pytest
from scalar_text import assert_becomes, assert_rule, rules_of, table
from support import function, optimised
from tensor_text import check_rule

# rule | before | after | where it must not fire
ALONE = table("""
linear_sums | subi(addi(addi(x, y), muli(z, 3)), addi(shli(z, 1), x)) | addi(y, z) | addi(addi(x, y), z), subi(xq, xq)
merge_constant_operands | addi(addi(x8, 90, overflow=nsw), 70, overflow=nsw) | addi(x8, -96) | minsi(minui(x, 3), 4)
gather_operands | xori(xori(xori(xori(x, 5), y), x), 6) | xori(y, 3) | muli(muli(x, y), x)
""")

# before | after
TOGETHER = table("""
subi(addi(addi(x, 4), 16), addi(x, 4)), addi(x, 4) | k(16, i32), addi(x, 4)
addi(muli(muli(x, -1), -1), 4) | addi(x, 4)
addi(x, muli(y, -1)) | subi(x, y)
addi(xori(x, -1), 1) | subi(0, x)
subi(subi(x, y), x) | subi(0, y)
addi(muli(x, 3), muli(y, 3)) | muli(addi(x, y), 3)
addi(muli(x8, 128), muli(x8, 128)) | k(0, i8)
addi(addi(x, y), z), addi(x, y) | addi(addi(x, y), z), addi(x, y)
subi(addi(xq, yq), xq) | yq
maxsi(maxsi(maxsi(x, 3), y), 7) | maxsi(maxsi(x, y), 7)
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule(*case)


def test_every_rule_has_a_case():
    assert {case[0] for case in ALONE} == rules_of("chains") - {"merge_constants_across_reshape"}


@pytest.mark.parametrize(("before", "after"), TOGETHER)
def test_default_rules(before, after):
    assert_becomes(before, after)


def long_function(lines):
    return function("%x: i32, %y: i32", "\n".join(lines), "i32")


def test_a_long_sum_cancels_in_one_pass():
    count = 1500
    lines = ["%v0 = arith.muli %x, %y : i32", "%s0 = arith.addi %x, %v0 : i32"]
    for i in range(1, count):
        lines += [
            f"%v{i} = arith.muli %v{i - 1}, %y : i32",
            f"%s{i} = arith.addi %s{i - 1}, %v{i} : i32",
        ]
    lines += [
        f"%s{count + i} = arith.subi %s{count + i - 1}, %v{i} : i32" for i in range(count - 1)
    ]
    result = optimised(
        long_function([*lines, f"%r = arith.subi %s{2 * count - 2}, %v{count - 1} : i32"])
    )
    assert "return %arg0" in result.ir
    assert result.statistics["iterations"] < 10
    assert result.statistics["nodes"] < 4 * count


def test_a_long_run_of_constants_makes_few_nodes():
    count = 2000
    lines = ["%k = arith.constant 3 : i32", "%v0 = arith.addi %x, %k : i32"]
    lines += [f"%v{i} = arith.addi %v{i - 1}, %k : i32" for i in range(1, count)]
    result = optimised(long_function([*lines, f"%r = arith.subi %v{count - 1}, %x : i32"]))
    assert f"arith.constant {3 * count} :" in result.ir
    assert result.statistics["nodes"] < 2 * count


def test_merge_constants_across_reshape():
    def scaled(first):
        return (
            f"%x: <2x2> | %k = arith.constant dense<{first}> : <2x2>; %l = arith.constant dense<7> : <4>;"
            "%a = arith.muli %x, %k : <2x2>; %b = tensor.collapse_shape %a [[0, 1]] : <2x2> into <4>;"
            "%r = arith.muli %b, %l : <4> | <4>"
        )

    rule = "merge_constants_across_reshape"
    check_rule(rule, scaled(3), "collapse_shape muli", scaled([[1, 2], [3, 4]]))
