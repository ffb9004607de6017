from pathlib import Path

import pytest

from eqopt.commands.rules_verify import main
from eqopt.egraph.terms.errors import UsageError
from eqopt.own.files import python_file
from eqopt.rules import ANY, arith, computed, const, equal, improve, rule, tensor, tosa
from eqopt.verify.verdicts import verify

pytest.importorskip("z3", reason="needs the 'verify' extra")

FALSE_RULES = Path(__file__).with_name("false_rules.py")


@pytest.mark.parametrize("false_rule", python_file(FALSE_RULES).rules, ids=repr)
def test_a_false_rule_is_caught(false_rule):
    verdict = verify(false_rule)
    assert (verdict.status, verdict.note) == ("FAILED", "counterexample")


def test_a_proof_covers_flags_and_symbolic_constants():
    @rule
    def products(x, a, b):
        inner = arith.muli(x, const(a), overflow=ANY)
        return improve(
            arith.muli(inner, const(b), overflow=ANY), arith.muli(x, arith.muli(const(a), const(b)))
        )

    verdict = verify(products)
    assert (verdict.status, verdict.note) == ("proved", "i1, i8, i32, i64, index")


def test_a_symbolic_constant_gets_its_own_counterexample():
    @rule
    def never_that_number(c):
        return improve(
            arith.cmpi(arith.muli(const(c), 3), 0x369D0368, predicate="eq"), 0, c.type.width == 32
        )

    assert "305419896" in verify(never_that_number).details


def test_floats_and_tosa_are_proved():
    @rule
    def halving(x):
        return equal(arith.divf(x, 2.0), arith.mulf(x, 0.5))

    @rule
    def abs_twice(x):
        return improve(tosa.abs(tosa.abs(x)), tosa.abs(x))

    assert (verify(halving).status, verify(abs_twice).status) == ("proved", "proved")


def test_a_rule_that_computes_on_a_constant_is_not_called_proved():
    @rule
    def low_bits(x, c):
        is_power = (c.scalar > 0) & (c.scalar & (c.scalar - 1) == 0)
        return improve(arith.remui(x, const(c)), arith.andi(x, c.scalar - 1), is_power)

    verdict = verify(low_bits)
    assert verdict.status == "tested"
    assert "for all inputs in" in verdict.note


def test_a_proof_that_runs_out_of_work_is_not_called_proved():
    @rule
    def exact_quotient(x, y):
        return improve(arith.divui(arith.muli(x, y, overflow=("nuw",)), y), x)

    verdict = verify(exact_quotient)
    assert verdict.status == "tested"
    assert verdict.note.endswith("a proof at i1, i8 only")


def test_rounding_is_allowed_only_by_a_pack_or_a_flag():
    def regrouped(x, y, z, f):
        left = arith.addf(arith.addf(x, y, fastmath=f), z, fastmath=f)
        return improve(left, arith.addf(x, arith.addf(y, z, fastmath=f), fastmath=f))

    def flagged(x, y, z):
        return regrouped(x, y, z, ("reassoc",))

    assert verify(rule(regrouped)).failed
    assert verify(rule(flagged)).note.endswith("up to rounding")
    assert verify(rule(regrouped, pack="fast-math")).note.endswith("up to rounding")


def test_an_equal_that_drops_an_operand_is_checked_one_way():
    @rule
    def times_zero(x):
        return equal(arith.muli(x, 0), 0)

    assert verify(times_zero).status == "proved"


def test_a_rule_that_never_fires_fails_until_it_has_an_example():
    def rare(x):
        return equal(tensor.cast(x)[x.type], x, x.type.shape == (7, 11))

    assert "no instance" in verify(rule(rare), effort=0.1).note
    assert verify(rule(rare, example={"x": "tensor<7x11xf32>"}), effort=0.1).status == "tested"


def test_an_error_in_a_rule_is_reported_with_its_line():
    @computed
    def broken(type_):
        return 1 // 0

    @rule
    def raises(x):
        return equal(arith.addi(x, 0), x, broken(x.type))

    verdict = verify(raises)
    assert verdict.failed
    assert "test_verify.py:" in verdict.details
    assert "ZeroDivisionError" in verdict.details


def test_the_command(capsys):
    assert main(["--load-rules", str(FALSE_RULES), "add_positive_zero"]) == 1
    output = capsys.readouterr().out
    assert "-0.0" in output
    assert output.endswith("0 proved, 0 tested, 1 failed\n")
    assert main(["select_same,xor_twice", "--no-proofs"]) == 0
    alone = capsys.readouterr().out
    assert main(["select_same", "xor_twice", "-j", "2", "--no-proofs"]) == 0
    assert capsys.readouterr().out == alone
    with pytest.raises(UsageError, match="unknown rule"):
        main(["no_such_rule"])
