import pytest
from support import command, function, rule_file

import eqopt
from eqopt.cli import main
from eqopt.frontend.text.parse import parse

SELECT = "%p: i1, %a: tensor<?xi32>, %b: tensor<?xi32>"
LOOP = """%c0 = arith.constant 0 : index
%c1 = arith.constant 1 : index
scf.for %i = %c0 to %n step %c1 {
  %v = arith.addi %i, %c0 : index
  memref.store %v, %m[%i] : memref<8xindex>
}
return"""


def integers(*lines):
    constants = [f"%c{n} = arith.constant {n} : i8" for n in (0, 1, 2, 77)]
    return function("%x: i8, %y: i8", "\n".join([*constants, *lines]), "i8")


@pytest.fixture
def prove(tmp_path, capsys):
    def run(a, b, *flags):
        for name, text in (("a", a), ("b", b)):
            (tmp_path / name).write_text(text)
        status = main(["prove", str(tmp_path / "a"), str(tmp_path / "b"), *map(str, flags)])
        return status, capsys.readouterr().out

    return run


def test_an_equality_is_proved_either_way_with_its_chain(prove):
    a = integers("%s = arith.addi %x, %c0 : i8", "%r = arith.muli %s, %y : i8")
    b = integers("%r = arith.muli %x, %y : i8")
    for pair in ((a, b), (b, a)):
        status, said = prove(*pair)
        assert status == 0 and "B equals A, by the rules" in said and "1. " in said


def test_the_founding_example_refines_through_two_rules(prove):
    body = """%n = arith.constant 6 : index
    %mask = tensor.splat %p[%n] : tensor<?xi1>
    %r = arith.select %mask, %a, %b : tensor<?xi1>, tensor<?xi32>"""
    a = function(SELECT, body, "tensor<?xi32>")
    b = function(SELECT, "%r = arith.select %p, %a, %b : tensor<?xi32>", "tensor<?xi32>")
    status, said = prove(a, b)
    assert status == 0 and "B refines A, by the rules" in said and "select_on_splat" in said
    assert prove(b, a)[0] != 0


def test_an_improvement_that_exposes_another_is_followed(prove):
    a = integers(
        "%z = arith.muli %y, %c0 : i8", "%s = arith.addi %x, %z : i8", "%r = arith.xori %s, %x : i8"
    )
    status, said = prove(a, integers("%r = arith.addi %c0, %c0 : i8"))
    assert status == 0 and "B refines A, by the rules" in said


def test_two_programs_with_one_improvement_do_not_refine_each_other(prove):
    a, b = (integers(f"%r = arith.muli {value}, %c0 : i8") for value in ("%x", "%y"))
    status, said = prove(a, b)
    assert status == 1 and "poison" in said


def test_z3_proves_what_the_rules_cannot(prove):
    pytest.importorskip("z3")
    a = integers(
        "%o = arith.ori %x, %y : i8", "%n = arith.andi %x, %y : i8", "%r = arith.addi %o, %n : i8"
    )
    status, said = prove(a, integers("%r = arith.addi %x, %y : i8"), "--rules", "none")
    assert status == 0 and "B equals A, by z3" in said


def test_z3_finds_the_input_that_tests_miss_and_it_runs_as_mlir(prove, tmp_path):
    pytest.importorskip("z3")
    body = """%k = arith.constant 1234567 : i32
    %h = arith.constant 987654321 : i32
    %m = arith.muli %x, %k : i32
    %r = arith.cmpi eq, %m, %h : i32"""
    never = function("%x: i32", "%r = arith.constant false", "i1")
    status, said = prove(function("%x: i32", body, "i1"), never, "-o", tmp_path / "out.mlir")
    assert status == 1 and "counterexample, by z3" in said
    text = (tmp_path / "out.mlir").read_text()
    x = 987654321 * pow(1234567, -1, 2**32) % 2**32
    assert f"arith.constant {x - (x >> 31 << 32)} : i32" in text and "call @main_after" in text


def test_a_counterexample_with_dynamic_sizes_is_valid_mlir(prove):
    a, b = (
        function(SELECT, f"%r = arith.{op} %a, %b : tensor<?xi32>", "tensor<?xi32>")
        for op in ("addi", "subi")
    )
    status, said = prove(a, b)
    module = parse(said.partition("B's:\n")[2], "<out>")
    assert status == 1 and "func.func @main() -> (tensor<?xi32>, tensor<?xi32>)" in str(module)


def test_eqopts_own_output_is_proved_despite_loops_and_memory(prove):
    a = function("%n: index, %m: memref<8xindex>", LOOP, "")
    status, said = prove(a, eqopt.optimize(a).ir)
    assert status == 0 and "what eqopt makes of A" in said
    status, said = prove(eqopt.optimize(a).ir, a)
    assert status == 3 and "On test inputs" in said


def test_a_false_rule_proves_nothing(prove, tmp_path):
    rules = rule_file(
        tmp_path,
        '''
        @rule
        def careless(x, y):
            """False."""
            return equal(arith.subi(x, y), arith.subi(y, x))
        ''',
    )
    a, b = integers("%r = arith.subi %x, %y : i8"), integers("%r = arith.subi %y, %x : i8")
    assert prove(a, b, "--load-rules", rules)[0] == 1
    done = command("rules", "verify", "--no-proofs", "--load-rules", rules)
    assert done.returncode == 1 and "call @main_before" in done.stdout
