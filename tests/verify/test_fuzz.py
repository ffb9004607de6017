from pathlib import Path

import pytest
from support import function

from eqopt.rules.registry import select
from eqopt.verify.fuzz import PASSES, examine, examine_seed, main
from eqopt.verify.programs import random_program


@pytest.mark.parametrize("first", range(0, 100, 25))
def test_random_programs_keep_their_meaning(first):
    outcomes = [examine_seed(seed) for seed in range(first, first + 25)]
    for outcome in outcomes:
        assert outcome.kind in PASSES, outcome.program + outcome.details
    assert sum(outcome.kind == "refines" for outcome in outcomes) >= 15
    assert sum(bool(outcome.rules_fired) for outcome in outcomes) >= 10


def test_programs_are_seeded_and_varied():
    rules = select("cast_of_cast")
    programs = [random_program(seed, rules) for seed in range(200)]
    assert programs[:10] == [random_program(seed, rules) for seed in range(10)]
    for word in (
        *("scf.if", "scf.for", "scf.while", "scf.index_switch", "cf.cond_br", "linalg.generic"),
        *("memref.store", "call @", "tensor.cast", "tosa.", "vector.", "fastmath"),
    ):
        assert any(word in program for program in programs), word


def test_a_false_rule_is_found_and_its_program_saved(tmp_path):
    false_rules = str(Path(__file__).with_name("false_rules.py"))
    options = ["--load-rules", false_rules, "--rules", "transpose_to_same_type", "--count", "20"]
    assert main([*options, "--save", str(tmp_path)]) == 1
    assert any("tosa.transpose" in path.read_text() for path in tmp_path.glob("wrong-value-*.mlir"))


# Programs that once broke a property, made small.
FOUND = {
    "a_signalling_nan_to_the_power_of_zero": function(
        "%bits: i16",
        """%zero = arith.constant 0 : i8\n%signalling = arith.constant 0x7C01 : i16
        %some = arith.ori %bits, %signalling : i16\n%x = arith.bitcast %some : i16 to f16
        %r = math.fpowi %x, %zero : f16, i8""",
        "f16",
    ),
    "empty_splats_are_one_value": function(
        "%x: tensor<0xi32>",
        """%zero = arith.subi %x, %x : tensor<0xi32>
        %one = arith.divsi %x, %x : tensor<0xi32>
        return %zero, %one, %x : tensor<0xi32>, tensor<0xi32>, tensor<0xi32>""",
        "tensor<0xi32>, tensor<0xi32>, tensor<0xi32>",
    ),
}


@pytest.mark.parametrize("name", FOUND)
def test_a_program_that_was_found(name):
    outcome = examine(FOUND[name])
    assert outcome.kind in PASSES, outcome.details
