import dataclasses
import inspect
import re

import pytest
from support import ROOT, function, op_names

import eqopt
import eqopt.rules
from eqopt.frontend.text.parse import parse
from eqopt.rules.registry import builtin

EXAMPLE = ROOT / "examples" / "splat-select.mlir"
PUBLIC = [
    "Cost",
    "EGraph",
    "EqoptError",
    "FileReport",
    "Options",
    "Result",
    "UsageError",
    "interactions",
    "optimize",
    "optimize_batch",
]
LANGUAGE = [
    "ANY",
    "DYNAMIC",
    "Law",
    "Literal",
    "Node",
    "OpClass",
    "Operators",
    "Program",
    "Type",
    "Unfit",
    "Var",
    "computed",
    "const",
    "declare",
    "define",
    "each",
    "equal",
    "improve",
    "native",
    "normal_form",
    "role",
    "rule",
]
OPTIONS = [
    "rules",
    "load_rules",
    "pure",
    "cost",
    "extract",
    "canonicalize",
    "node_limit",
    "iteration_limit",
    "timeout",
    "tosa_to_linalg",
    "convert_int_bitwidth",
    "check",
    "inputs",
    "tolerance",
    "allow_unregistered_dialect",
    "split_input_file",
    "mlir_print_op_generic",
    "mlir_print_debuginfo",
    "emit_bytecode",
    "stats",
    "memory_factor",
    "tune",
    "tune_budget",
]
RESULT = [
    "ir",
    "module",
    "cost_before",
    "cost_after",
    "stop_reason",
    "rules_fired",
    "statistics",
    "notes",
    "errors",
    "check",
    "rules_needed",
    "seconds",
]


def test_the_public_surface_is_what_the_docs_list():
    assert sorted(eqopt.__all__) == PUBLIC
    assert eqopt.rules.__all__ == LANGUAGE
    assert [field.name for field in dataclasses.fields(eqopt.Options)] == OPTIONS
    assert [field.name for field in dataclasses.fields(eqopt.Result)] == RESULT
    assert eqopt.Cost._fields == ("work", "dynamic_dims", "ops", "constant_ops")
    assert list(inspect.signature(eqopt.optimize).parameters) == ["source", "options", "settings"]
    assert all(getattr(eqopt, name) for name in PUBLIC)
    listed = set(re.findall(r"`(\w+)", (ROOT / "docs" / "api.md").read_text()))
    assert listed >= {*PUBLIC, *LANGUAGE, *OPTIONS, *RESULT}


def test_the_rule_reference_names_every_rule_and_no_other():
    """Rule names are public: one that leaves this page breaks the programs that select it."""
    documented = re.findall(r"^- \*\*(\w+)\*\*", (ROOT / "docs" / "rules.md").read_text(), re.M)
    assert sorted(documented) == sorted(rule.name for rule in builtin())
    assert [rule.name for rule in builtin() if not rule.reason] == []


def test_every_kind_of_source_gives_the_same_result():
    text = EXAMPLE.read_text()
    module = parse(text, "example")
    printed = str(module)
    bytecode = eqopt.optimize(text, rules="none", emit_bytecode=True).ir
    results = [eqopt.optimize(source) for source in (text, EXAMPLE, str(EXAMPLE), module, bytecode)]
    assert {result.ir for result in results} == {str(results[0].module)}
    assert op_names(results[0].ir) == ["arith.select"]
    assert str(module) == printed


def test_rules_none_changes_nothing_and_a_minus_leaves_one_out():
    assert len(op_names(eqopt.optimize(EXAMPLE, rules="none").ir)) == 2
    assert (
        "select_on_splat"
        not in eqopt.optimize(EXAMPLE, rules="default,-select_on_splat").rules_fired
    )


DOUBLE = function("%x: i32", "%r = arith.addi %x, %x : i32", "i32")
SHIFTS = {"load_rules": [ROOT / "examples" / "my_rules.py"], "rules": "doubling_is_a_shift"}


def test_a_users_cost_function_decides():
    def dear_addition(op):
        return 9 if op.name == "arith.addi" else 1

    assert op_names(eqopt.optimize(DOUBLE, **SHIFTS, cost="ops").ir) == ["arith.addi"]
    assert op_names(eqopt.optimize(DOUBLE, **SHIFTS, cost=dear_addition).ir) == ["arith.shli"]


def test_a_cost_function_from_a_file(tmp_path):
    (tmp_path / "cost.py").write_text(
        "def mine(op):\n    return 2.5 if 'add' in op.name else 1\ndef bad(op):\n    return -1\n"
    )
    assert op_names(eqopt.optimize(DOUBLE, **SHIFTS, cost=f"{tmp_path}/cost.py:mine").ir) == [
        "arith.shli"
    ]
    with pytest.raises(eqopt.EqoptError, match=r"cost.py:3: error: .*negative"):
        eqopt.optimize(DOUBLE, cost=f"{tmp_path}/cost.py:bad")
