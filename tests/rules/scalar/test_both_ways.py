"""Laws that run backwards, and the reasons of those that do not."""

import pytest
from scalar_text import assert_becomes, program, table
from support import optimised

from eqopt.egraph.language import one_way
from eqopt.rules import ANY, arith, equal, improve, role, rule
from eqopt.rules.registry import builtin
from eqopt.verify.verdicts import verify

# rule | before | after: only the law's way back finds it
BACKWARDS = table("""
unsigned_remainder_by_hand | divui(x, y), remui(x, y) | divui(x, y), subi(x, muli(divui(x, y), y))
negate_scaled | divf(a, 3.0), divf(a, -3.0) | -
""")


@pytest.mark.parametrize(("name", "before", "after"), BACKWARDS)
def test_the_way_back_gives_a_cheaper_program(name, before, after):
    result = optimised(program(before), rules=name, check=True)
    assert result.cost_after < result.cost_before
    assert result.check == "refines"
    if after:
        assert_becomes(before, after, rules=name)


@pytest.mark.parametrize(
    "kept",
    [
        "divui(x, y, exact=True), remui(x, z)",
        "divf(a, 3.0, fastmath=nnan), divf(a, -3.0)",
        "negf(a, fastmath=nnan), subf(b, a)",
    ],
)
def test_no_flag_is_gained_on_the_way_back(kept):
    assert_becomes(kept, kept)


def test_every_one_way_rule_has_a_reason():
    assert [r.name for r in builtin() if one_way.way(r)[0] == one_way.UNEXPLAINED] == []


@pytest.mark.parametrize(
    ("name", "phrase"),
    [
        ("scale_by_minus_one", one_way.REFINES),
        ("select_same", one_way.DROPS),
        ("complement_twice", one_way.ANY_VALUE),
        ("factor_common_operand", one_way.SWAMPS),
        ("add_negated", one_way.REUSING),
        ("transpose_through_elementwise", one_way.BOTH),
    ],
)
def test_reasons(name, phrase):
    assert one_way.way(next(r for r in builtin() if r.name == name))[0] == phrase


def test_verify_reports_an_improve_that_holds_backwards():
    @rule
    def doubling(x):
        return improve(arith.addi(x, x), arith.muli(x, 2))

    @rule
    def dropping_a_flag(x):
        return improve(arith.addi(x, x, overflow=ANY), arith.muli(x, 2))

    @rule
    def dropping_an_operand(x, y):
        return improve(arith.subi(arith.addi(x, y), y), x)

    rules = doubling, dropping_a_flag, dropping_an_operand
    verdicts = [verify(r, effort=0.5, prove=False) for r in rules]
    assert [(v.failed, v.could_be_equal) for v in verdicts] == [
        (False, True),
        *[(False, False)] * 2,
    ]


@pytest.mark.parametrize("drops_flags", [False, True])
def test_an_equal_may_drop_a_flag_only_if_it_says_so(drops_flags):
    @rule
    def doubling(x):
        return equal(role.addi(x, x, overflow=ANY), role.muli(x, 2), drops_flags=drops_flags)

    assert verify(doubling, prove=False).failed != drops_flags


def test_a_select_between_equal_values_breeds_no_more():
    text = program("remui(select(c, x, x), 4), remui(x, 4)")
    assert optimised(text, node_limit=500).stop_reason == "saturated"
