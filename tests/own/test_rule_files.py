"""A user's code may print, exit, or say what can never fire."""

import json
import sys

import pytest
from support import function, optimised, rule_file

from eqopt.cli import main
from eqopt.egraph.language.laws import Rule
from eqopt.own.slips import slips
from eqopt.rules.registry import builtin

PROGRAM = function("%x: i32, %y: i32", "%r = arith.muli %x, %y : i32", "i32")
GUARDED = """
import sys
@computed
def guard(width):
    {}
@rule
def mine(x, y):
    return improve(arith.muli(x, y), x, guard(x.type.width))
def cost(op):
    return 1 + bool(guard(1))
"""


@pytest.fixture
def program(tmp_path):
    (tmp_path / "in.mlir").write_text(PROGRAM)
    return str(tmp_path / "in.mlir")


def test_what_it_prints_stays_out_of_the_output(program, tmp_path, capsys):
    path = rule_file(tmp_path, "print('loading')" + GUARDED.format("sys.stdout.write('asked')"))
    flags = ["--load-rules", str(path), "--rules", "mine", "--cost", str(path)]
    assert main([program, *flags]) == 0
    printed = capsys.readouterr()
    assert printed.out == optimised(PROGRAM, rules="none").ir
    assert "loading" in printed.err and "asked" in printed.err
    assert main(["explain", program, *flags, "--egraph-json", "-"]) == 0
    assert json.loads(capsys.readouterr().out)["nodes"]


def test_nor_does_what_its_child_process_prints(program, tmp_path, capfd):
    path = rule_file(tmp_path, "import os" + GUARDED.format("os.system('echo asked')"))
    assert main([program, "--load-rules", str(path), "--rules", "mine"]) == 0
    printed = capfd.readouterr()
    assert printed.out == optimised(PROGRAM, rules="none").ir and "asked" in printed.err


@pytest.mark.parametrize("flag, cause", [("--load-rules", "rule 'mine'"), ("--cost", "cost")])
def test_an_exit_is_an_error(flag, cause, program, tmp_path, capsys):
    assert main([program, flag, str(rule_file(tmp_path, GUARDED.format("sys.exit()")))]) == 1
    printed = capsys.readouterr()
    assert not printed.out and "user_rules.py:" in printed.err and cause in printed.err


def test_an_exit_in_a_meaning_is_an_error(tmp_path, capsys):
    path = rule_file(tmp_path, "import sys\ndeclare('a.f', meaning=lambda x: sys.exit())")
    body = '%c = arith.constant 1 : i32\n%r = "a.f"(%c) : (i32) -> i32'
    (tmp_path / "in.mlir").write_text(function("", body, "i32"))
    flags = ["--load-rules", str(path), "--allow-unregistered-dialect"]
    assert main([str(tmp_path / "in.mlir"), *flags]) == 1
    assert "user_rules.py:3: error: the meaning of a.f called sys.exit()" in capsys.readouterr().err


IDLE = {
    "a class without members": ("OpClass('c', lambda op: op.name == 'alu.add')(x, y), x", "--pure"),
    "a record that is not declared": ("type(arith.muli)('alu.add')(x, y), x", "has no record"),
    "an op that its dialect lacks": ("declare('arith.mult')(x, y), x", "has no such op"),
    "a type that is not known": ("arith.muli(x, y), arith.addi(declare('a.f')(x), y)", "type of the a.f"),
    "too few operands": ("arith.muli(x), x", "arith.muli 1 of its 2 operands"),
    "an integer for a float": ("arith.mulf(x, 1), x", "write 1.0"),
    "MLIR's number for a name": ("arith.select(arith.cmpi(x, y, predicate=2), x, y), x", "cannot be 2"),
    "a missing attribute": ("arith.muli(x, y), arith.extui(arith.cmpi(x, y))", "without its attribute 'predicate'"),
    "a type as text": ("arith.muli(x, y), x, x.type == 'i32'", "never equal to a string"),
}  # fmt: skip


@pytest.mark.parametrize("sides, cause", IDLE.values(), ids=IDLE)
def test_a_rule_that_cannot_fire_says_so_once(sides, cause, tmp_path):
    path = rule_file(tmp_path, f"@rule\ndef idle(x, y):\n    return improve({sides})")
    [note] = optimised(
        f"{PROGRAM}// -----\n{PROGRAM}", load_rules=[path], split_input_file=True
    ).notes
    assert note.startswith(f"{path}:2: warning: rule 'idle'") and cause in note
    assert not optimised(PROGRAM, load_rules=[path], rules="default,-idle").notes


def test_no_built_in_law_is_taken_for_a_slip():
    laws = [rule.law for rule in builtin() if isinstance(rule, Rule)]
    assert [slip for law in laws for slip in slips(law)] == []


def test_it_imports_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "neighbour", raising=False)
    (tmp_path / "neighbour.py").write_text("from eqopt.rules import declare\nf = declare('a.f')")
    source = "from neighbour import f\n@rule\ndef mine(x):\n    return improve(f(x), x)"
    program = function("%x: i32", '%r = "a.f"(%x) : (i32) -> i32', "i32")
    assert "a.f" not in optimised(program, load_rules=[rule_file(tmp_path, source)]).ir
