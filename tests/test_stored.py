"""What users wrote against a release must go on working. The files in stored/ are never edited."""

import json
import re
from contextlib import closing

import pytest
from support import ROOT, function, ops_after

import eqopt
from eqopt.batch.journal import JOURNAL_NAME, Journal
from eqopt.batch.report import json_lines
from eqopt.cli import main
from eqopt.dialects import records
from eqopt.rules.registry import builtin, select

STORED = ROOT / "tests" / "stored"
SQUARE, WIDE = "tensor<2x2xf32>", "tensor<2x4xf32>"
TURN = f"perms = array<i32: 1, 0>}}> : ({SQUARE}) -> {SQUARE}"

# The rule, a body, its result type, and the ops that are left.
USES = [
    (
        "stored_unit",
        "%k = arith.constant 0 : i8\n%r = arith.addi %x, %k overflow<nsw> : i8",
        "i8",
        [],
    ),
    ("stored_class", "%r = arith.maxsi %x, %x : i8", "i8", []),
    ("stored", "%k = arith.constant 4 : i8\n%r = arith.divui %x, %k : i8", "i8", ["arith.shrui"]),
    (
        "stored_define",
        f'%u = "tosa.transpose"(%t) <{{{TURN}\n%r = "tosa.transpose"(%u) <{{{TURN}',
        SQUARE,
        [],
    ),
    (
        "stored_each",
        f"""%a = tosa.abs %t : ({SQUARE}) -> {SQUARE}\n%b = tosa.abs %s : ({SQUARE}) -> {SQUARE}
        %r = "tosa.concat"(%a, %b) <{{axis = 1 : i32}}> : ({SQUARE}, {SQUARE}) -> {WIDE}""",
        WIDE,
        ["tosa.concat", "tosa.abs"],
    ),
    ("stored_result", "%r, %high = arith.mului_extended %x, %x : i8", "i8", ["arith.muli"]),
    ("stored_form", f"%r = tensor.cast %t : {SQUARE} to {SQUARE}", SQUARE, []),
]


def read(name):
    return (STORED / name).read_text()


@pytest.mark.parametrize(("name", "body", "result", "left"), USES, ids=[use[0] for use in USES])
def test_a_stored_rule_file_still_works(name, body, result, left):
    text = function(f"%x: i8, %t: {SQUARE}, %s: {SQUARE}", body, result)
    assert ops_after(text, rules=name, load_rules=[STORED / "rules_v1.py"]) == left


def test_no_released_rule_has_lost_its_name():
    released = read("rule_names_v1.txt").split()
    assert len(released) == 431
    assert not set(released) - {rule.name for rule in builtin()}


def test_a_released_name_still_selects_its_rewrite():
    uses = re.findall(r"(?s)// ----- (\w+)\n(.*?)\n(?=\n|\Z)", read("rule_uses_v1.mlir"))
    results = {name: eqopt.optimize(program, rules=name) for name, program in uses}
    assert len(results) > 390
    idle = [
        name
        for name, result in results.items()
        if not (result.cost_after < result.cost_before and result.rules_fired.get(name))
    ]
    assert idle == []


def test_a_released_name_can_be_shown_and_left_out(capsys):
    released = read("rule_names_v1.txt").split()
    assert main(["rules", "show", *released]) == 0
    assert set(released) <= set(capsys.readouterr().out.splitlines())
    left = select(["all", *(f"-{name}" for name in released)])
    assert left and set(released).isdisjoint(rule.name for rule in left)


def test_a_released_report_and_journal_open_whole(tmp_path):
    for line in map(json.loads, read("batch_report_v1.jsonl").splitlines()):
        fields = {key: value for key, value in line.items() if key != "version"}
        assert json.loads(json_lines([eqopt.FileReport(**fields)])) == line

    [entry] = map(json.loads, read("batch_journal_v1.jsonl").splitlines())
    (tmp_path / JOURNAL_NAME).write_text(read("batch_journal_v1.jsonl"))
    (output := tmp_path / entry["output"]).write_text(read("batch_output_v1.mlir"))
    with closing(Journal(str(tmp_path))) as journal:
        report = journal.recall("in", str(output), entry["recipe"], entry["input_sha256"])
    assert {key: getattr(report, key) for key in entry["report"]} == entry["report"]


def test_no_released_rule_has_changed_its_family():
    released = dict(map(str.split, read("rule_families_v1.txt").splitlines()))
    assert {rule.name: rule.family for rule in builtin() if rule.name in released} == released


def test_the_vector_records_are_not_hidden_by_the_vector_rules():
    from eqopt.rules import vector

    builtin()
    names = [name for name in records() if name.startswith("vector.")]
    assert [getattr(vector, name.removeprefix("vector.")).name for name in names] == names
