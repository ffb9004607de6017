"""A user's own ops: named by `--pure`, declared in Python, or supplied by a package."""

import re
import sys

import pytest
from support import ROOT, function, op_names, optimised, rule_file

import eqopt
from eqopt.cli import main
from eqopt.own import files

EXAMPLES = ROOT / "examples" / "own"
ALU = {"load_rules": [EXAMPLES / "alu.py"]}


def test_the_dialect_from_nothing(capsys):
    result = optimised((EXAMPLES / "alu.mlir").read_text(), check=True, **ALU)
    assert op_names(result.ir) == ["alu.mac"] and result.check == "refines"
    assert main(["rules", "verify", "--no-proofs", "--load-rules", str(EXAMPLES / "alu.py")]) == 0
    assert "4 tested" in capsys.readouterr().out


def test_the_rules_on_torch():
    result = eqopt.optimize(EXAMPLES / "torch.mlir", load_rules=[EXAMPLES / "torch_rules.py"])
    assert op_names(result.ir) == ["torch.aten.relu"] and not result.notes


def twice(first, second, type="!a.t"):
    body = f"""%0:2 = "a.f"(%x) {first} : ({type}) -> ({type}, i1)
      %1:2 = "a.f"(%x) {second} : ({type}) -> ({type}, i1)
      %unused = "a.g"(%x) : ({type}) -> i1
      return %0#0, %1#0 : {type}, {type}"""
    return function(f"%x: {type}", body, f"{type}, {type}")


@pytest.mark.parametrize(
    "first, second, left",
    [
        ("<{k = 1}> {j}", "<{k = 1}> {j}", 1),
        ("<{k = 1}>", "<{k = 2}>", 2),
        ("<{k = 1}>", "", 2),
        ("<1>", "<2>", 2),
        ("{k = 1 : i8}", "{k = 1 : i16}", 2),
        ("{k = 0.0}", "{k = -0.0}", 2),
        ("{k = distinct[0]<>}", "{k = distinct[1]<>}", 2),
        ("{k = dense_resource<__elided__> : tensor<9xi8>}",) * 2 + (2,),
        ('({ "a.print"() : () -> () })',) * 2 + (2,),
    ],
)
def test_pure_ops_merge_only_if_all_that_they_say_is_the_same(first, second, left):
    assert op_names(optimised(twice(first, second), pure="a.f,a.?").ir).count("a.f") == left


def test_ops_are_pure_for_one_run_only():
    text = twice("", "")
    assert op_names(optimised(text, pure=["a.*"]).ir) == ["a.f"]
    assert op_names(optimised(text, pure="a.g").ir) == ["a.f", "a.f"]
    assert op_names(optimised(text).ir) == ["a.f", "a.f", "a.g"]
    with pytest.raises(eqopt.UsageError, match=r"did you mean 'a\.\*'"):
        optimised(text, pure="a")


def test_pure_ops_mix_with_the_built_in_rules():
    body = """%zero = arith.constant 0 : i32
      %same = arith.addi %x, %zero : i32
      %0 = "a.f"(%x) <{k = 1}> : (i32) -> i32
      %1 = "a.f"(%same) <{k = 1}> : (i32) -> i32
      %r = arith.subi %0, %1 : i32"""
    assert op_names(optimised(function("%x: i32", body, "i32"), pure="a.f").ir) == []


def applied(op, type, *constants, attributes="", result=None):
    lines = [f"%c{i} = arith.constant {value} : {type}" for i, value in enumerate(constants)]
    names, types = ", ".join(f"%c{i}" for i in range(len(lines))), ", ".join([type] * len(lines))
    lines.append(f'%r = "{op}"({names}) {attributes} : ({types}) -> {result or type}')
    return function("", "\n".join(lines), result or type)


MEANINGS = """
import numpy as np
scale = declare("a.scale", attrs={"by": "i32"}, meaning=lambda x, by: x * by)
halve = declare("a.halve", meaning=lambda x: x // 2)
shift = declare("a.shift", attrs={"by": "f32", "down": "unit"}, meaning=lambda x, by, down: x - by if down else x + by)
less = declare("a.less", role="elementwise", typing=lambda a, b: "i1", meaning=np.less)
total = declare("a.total", attrs={"axes": "[i64]"}, meaning=lambda x, axes: x.sum(axes))
sine = declare("a.sine", role="elementwise", meaning=np.sin, exact=False)
"""


@pytest.mark.parametrize(
    "program, expected",
    [
        (applied("a.scale", "i8", 100, attributes="<{by = 3 : i32}>"), "constant 44 : i8"),
        (applied("a.halve", "i8", -128), "constant -64 : i8"),
        (applied("a.shift", "f32", 1.0, attributes="{by = 0.25 : f32, down}"), "constant 7.500000e-01"),
        (applied("a.less", "tensor<2xi8>", "dense<[-1, 1]>", "dense<0>", result="tensor<2xi1>"), "dense<[true, false]>"),
        (applied("a.total", "tensor<1x2xi8>", "dense<[[3, 4]]>", attributes="{axes = [1]}", result="tensor<1xi8>"), "dense<7>"),
        (applied("a.sine", "f32", 1.0), '"a.sine"'),
    ],
)  # fmt: skip
def test_a_meaning_folds_constants(program, expected, tmp_path):
    result = optimised(program, load_rules=[rule_file(tmp_path, MEANINGS)], check=True)
    assert expected in result.ir and result.check == "refines"


@pytest.mark.parametrize(
    "attributes, cause",
    [
        ("{by = 3 : i32, saturate}", "lacks the attribute 'saturate'"),
        ("<{by = 3 : i64}>", "does not hold 3 : i64"),
        ("", "has no attribute 'by'"),
    ],
)
def test_a_use_that_does_not_fit_its_declaration_stays_and_is_named(attributes, cause, tmp_path):
    program = applied("a.scale", "i8", 100, attributes=attributes)
    result = optimised(program, load_rules=[rule_file(tmp_path, MEANINGS)])
    [note] = result.notes
    assert "a.scale" in result.ir and re.match(rf".*user_rules.py:4: warning: .*{cause}", note)


def chain(op, count, type="tensor<2x2xi32>", attributes=""):
    lines = [f'%{i + 1} = "{op}"(%{i}) {attributes} : ({type}) -> {type}' for i in range(count)]
    return function(f"%0: {type}", "\n".join([*lines, f"return %{count} : {type}"]), type)


def test_a_rule_computes_declared_attributes_and_keeps_them_properties(tmp_path):
    path = rule_file(tmp_path, MEANINGS + """
@rule
def scale_twice(x, j, k):
    return equal(scale(scale(x, by=j), by=k), scale(x, by=j * k))
""")  # fmt: skip
    merged = optimised(chain("a.scale", 2, attributes="<{by = 3 : i32}>"), load_rules=[path]).ir
    assert merged.count("a.scale") == 1 and "<{by = 9 : i32}>" in merged
    too_large = chain("a.scale", 2, attributes="{by = 65536 : i32}")
    assert optimised(too_large, load_rules=[path]).ir.count("a.scale") == 2


def test_a_pattern_matches_no_attribute_that_it_does_not_name(tmp_path):
    source = 'f = declare("a.f")\n@rule\ndef twice(x):\n    return improve(f(f(x, {0}), {0}), x)'
    program = chain("a.f", 2, attributes="{axis = 1}")
    result = optimised(program, load_rules=[rule_file(tmp_path, source.format(""))])
    assert "a.f" in result.ir and "does not name the attribute 'axis'" in result.notes[0]
    for named in ("others=ANY", "axis='1 : i64'"):
        assert (
            "a.f"
            not in optimised(program, load_rules=[rule_file(tmp_path, source.format(named))]).ir
        )


def test_algebra_without_a_role_is_not_taken_for_elementwise(tmp_path):
    """A product of matrices associates, but no transpose moves through it."""
    path = rule_file(
        tmp_path, "product = declare('a.product', associates=True, meaning=lambda a, b: a @ b)"
    )
    body = """%0 = tosa.transpose %x perms([1, 0]) : (!T) -> !T
      %1 = "a.product"(%0, %0) : (!T, !T) -> !T
      %2 = tosa.transpose %1 perms([1, 0]) : (!T) -> !T
      %3 = "a.product"(%y, %2) : (!T, !T) -> !T
      %4 = "a.product"(%3, %y) : (!T, !T) -> !T
      %5 = "a.product"(%2, %y) : (!T, !T) -> !T
      %6 = "a.product"(%y, %5) : (!T, !T) -> !T
      return %4, %6 : !T, !T"""
    program = "!T = tensor<2x2xi32>\n" + function("%x: !T, %y: !T", body, "!T, !T")
    result = optimised(program, load_rules=[path], check=True)
    assert result.ir.count("a.product") == 3 and result.ir.count("tosa.transpose") == 2
    assert result.check == "refines"


@pytest.mark.parametrize(
    "columns, more", [(2, ""), (1, ""), (1, "declare('a.view', role='reshape')")]
)
def test_the_role_of_a_matmul_reorders_a_chain_of_matrices(columns, more, tmp_path):
    path = rule_file(tmp_path, f"declare('a.dot', role='matmul')\n{more}")
    body = """%0 = "a.dot"(%m, %m) : (!M, !M) -> !M
      %r = "a.dot"(%0, %v) : (!M, !V) -> !V"""
    program = f"!M = tensor<16x16xi32>\n!V = tensor<16x{columns}xi32>\n" + function(
        "%m: !M, %v: !V", body, "!V"
    )
    result = optimised(program, load_rules=[path], check=True)
    assert op_names(result.ir) == ["a.dot"] * 2 and result.check == "refines"
    assert "-> tensor<16x16xi32>" not in result.ir


def test_a_role_is_forgotten_with_its_declaration(tmp_path):
    body = '%r = "a.both"(%x, %x) : (i32, i32) -> i32'
    for algebra, left in (("idempotent=True", []), ("", ["a.both"]), ("idempotent=True", [])):
        path = rule_file(tmp_path, f"declare('a.both', role='elementwise', operands=2, {algebra})")
        assert op_names(optimised(function("%x: i32", body, "i32"), load_rules=[path]).ir) == left


def test_cost_chooses_between_equal_ops(tmp_path):
    for cost, left in ((1, "a.new"), ("lambda head: 1000", "a.old")):
        path = rule_file(tmp_path, f"""
            old, new = declare("a.old", cost=2), declare("a.new", cost={cost})
            @rule
            def either(x):
                return equal(old(x), new(x))
        """)  # fmt: skip
        assert op_names(optimised(chain("a.old", 1), load_rules=[path]).ir) == [left]


def test_verify_tries_rules_and_claims_by_the_meaning_and_proves_by_the_formula(tmp_path, capsys):
    pytest.importorskip("z3", reason="needs the 'verify' extra")
    path = rule_file(tmp_path, """
        def difference(a, b):
            return a - b
        sub = declare("a.sub", role="elementwise", typing="integer", meaning=difference, smt=difference, commutes=True)
        @rule
        def undone(x, y):
            return improve(sub(x, sub(x, y)), y)
    """)  # fmt: skip
    assert main(["rules", "verify", "--load-rules", str(path)]) == 1
    report = capsys.readouterr().out
    assert re.search(r"a.sub:commutes +FAILED \(counterexample", report), report


def test_a_meaning_is_not_held_to_a_guess_about_poison(tmp_path):
    path = rule_file(
        tmp_path, "declare('a.sum', meaning=lambda a, b: a + b, typing='integer', unit=0)"
    )
    assert main(["rules", "verify", "--load-rules", str(path), "--no-proofs"]) == 0


def test_an_installed_package_supplies_ops_and_rules(tmp_path, monkeypatch):
    (tmp_path / "alu_for_eqopt.py").write_text((EXAMPLES / "alu.py").read_text())
    record = tmp_path / "alu_for_eqopt-1.0.dist-info"
    record.mkdir()
    (record / "METADATA").write_text("Name: alu-for-eqopt\nVersion: 1.0\n")
    (record / "entry_points.txt").write_text("[eqopt.rules]\nalu = alu_for_eqopt\n")
    monkeypatch.syspath_prepend(tmp_path)
    files.installed.cache_clear()
    try:
        assert "multiply_accumulate" in optimised((EXAMPLES / "alu.mlir").read_text()).rules_fired
    finally:
        files.installed.cache_clear()
        del sys.modules["alu_for_eqopt"]


WRONG = {
    "declare('flip')": "no op's name",
    "declare('a.f', role='turn')": "no role; use",
    "declare('a.f', role='transpose')": r"needs 1 attributes \(perm\)",
    "declare('a.f', attrs={'k': 'int'})": "'int' is no type for an attribute",
    "declare('a.f', cost=1); declare('a.f', cost=2)": "declared twice",
    "declare('a.f', cost=1); declare('a.c', role='constant')": "before the other ops",
    "f = declare('a.f')\n@rule\ndef r(x): return improve(f(x, k=1), x)": "rule 'r'.* no declared type",
    "f = declare('a.f', attrs={'key': 'i8'})\n@rule\ndef r(x): return improve(f(x, kye=1), x)": "did you mean 'key'",
}


@pytest.mark.parametrize("source, message", WRONG.items())
def test_a_wrong_declaration_is_refused_with_its_place(source, message, tmp_path):
    with pytest.raises(eqopt.EqoptError, match=rf"user_rules.py:\d: error: .*{message}"):
        eqopt.optimize("", load_rules=[rule_file(tmp_path, source)])
