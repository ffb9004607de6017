"""`eqopt rules export --pdl`: what it writes must do in MLIR what the rule does here."""

import shutil
import subprocess

import pytest
from support import ROOT, function, op_names, optimised, rule_file

from eqopt.cli import main

RULES = """
from eqopt.rules import role, const

@rule
def cancel(x, y):
    "Wrapping arithmetic is a group."
    return improve(role.subi(role.addi(x, y), y), x)

@rule
def factor(x, y, z):
    return equal(arith.addi(arith.muli(x, y), arith.muli(x, z)), arith.muli(x, arith.addi(y, z)))

@rule
def double(x):
    return improve(arith.muli(x, 2), arith.shli(x, 1), x.type.width > 8)

@rule
def times_one(x):
    return equal(arith.mulf(x, 1.0), x, x.type.width == 32)

@rule
def plus_zero(x):
    "True only while it rounds to the nearest."
    return equal(arith.addf(x, -0.0), x, x.type.width == 32)

@rule
def any_constant(x, c):
    return improve(arith.subi(x, const(c)), arith.addi(x, const(-c.scalar)))

@rule
def ranked(x):
    return improve(tosa.abs(tosa.abs(x)), tosa.abs(x), x.type.rank > 1)
"""
# Each is a rule, the type of `%x` and `%y`, a body, and the ops that are left.
CASES = [
    ("cancel", "vector<2xi8>", "%s = arith.addi %y, %x : !T %r = arith.subi %s, %y : !T", []),
    ("factor", "i32", "%a = arith.muli %y, %x : !T %b = arith.muli %x, %x : !T %r = arith.addi %a, %b : !T", ["arith.addi", "arith.muli"]),
    ("right_zero", "i64", "%c = arith.constant 0 : !T %r = arith.shli %x, %c : !T", []),
    ("double", "i16", "%c = arith.constant 2 : !T %r = arith.muli %x, %c : !T", ["arith.shli"]),
    ("double", "i8", "%c = arith.constant 2 : !T %r = arith.muli %x, %c : !T", ["arith.muli"]),
]  # fmt: skip


def export(capsys, path, *names):
    status = main(["rules", "export", "--pdl", *names, "--load-rules", str(path)])
    return status, *capsys.readouterr()


@pytest.mark.parametrize("name, type, body, left", CASES)
def test_mlir_and_eqopt_both_run_what_is_written(name, type, body, left, tmp_path, capsys):
    status, patterns, errors = export(capsys, rule_file(tmp_path, RULES), name)
    assert (status, errors) == (0, "")
    program = function("%x: !T, %y: !T", body, "!T").replace("!T", type)
    (tmp_path / "p.pdl").write_text(patterns)
    names = [word.strip('@"') for word in patterns.split() if word.startswith("@")]
    assert op_names(optimised(program, load_rules=[tmp_path / "p.pdl"], rules=names).ir) == left
    if not shutil.which("mlir-opt"):
        pytest.skip("needs mlir-opt")
    both = f"module @patterns {{\n{patterns}}}\nmodule @ir {{ {program} }}"
    command = ["mlir-opt", "--test-pdl-bytecode-pass"]
    output = subprocess.run(command, input=both, capture_output=True, text=True, check=True).stdout
    assert op_names(output[output.index("module @ir") : output.rindex("}")]) == left


def test_each_rule_that_pdl_cannot_state_has_its_reason(tmp_path, capsys):
    names = ["times_one", "plus_zero", "any_constant", "ranked", "linear_sums"]
    status, patterns, errors = export(capsys, rule_file(tmp_path, RULES), *names)
    assert status == 0 and '@"times_one"' in patterns and "plus_zero" not in patterns
    assert errors.splitlines() == [
        "plus_zero: not exported: it needs arith.addf to have no rounding mode, which PDL cannot ask",
        "any_constant: not exported: it computes with the value of any constant",
        "ranked: not exported: it has a guard",
        "linear_sums: not exported: it is a program, not a pattern",
    ]
    assert export(capsys, rule_file(tmp_path, RULES), "ranked")[:2] == (1, "")


def test_rules_on_a_users_ops_come_back_as_they_were(tmp_path, capsys):
    examples = ROOT / "examples" / "own"
    names = "relu_twice,relu_before_transpose,transpose_twice,transpose_in_place"
    status, patterns, errors = export(capsys, examples / "torch_rules.py", names)
    assert (status, errors) == (0, "") and "// An axis swaps with itself." in patterns
    (tmp_path / "p.pdl").write_text(patterns)
    result = optimised(
        examples / "torch.mlir", load_rules=[tmp_path / "p.pdl"], pure="torch.aten.*"
    )
    assert op_names(result.ir) == ["torch.aten.relu"]


def test_a_pattern_is_written_as_it_was_read(tmp_path, capsys):
    status, patterns, _ = export(capsys, ROOT / "tests/own/cases/grid.pdl", "FuseScale")
    assert status == 0 and patterns.startswith("pdl.pattern @FuseScale")
    (tmp_path / "p.pdl").write_text(patterns)
    assert export(capsys, tmp_path / "p.pdl", "FuseScale")[1] == patterns
