import runpy
from itertools import pairwise
from random import Random

import pytest
from support import ROOT, function, op_names, optimised, rule_file, shared

import eqopt
from eqopt.frontend.text.parse import parse, split
from eqopt.passes.canonicalizer import canonicalized
from eqopt.rules.registry import select

SPLAT_SELECT = (ROOT / "tests" / "filecheck" / "splat-select.mlir").read_text()


def test_the_canonicalizer_leaves_three_ops_where_we_leave_one():
    text = split(SPLAT_SELECT)[0].text
    assert len(op_names(str(canonicalized(parse(text, "case"))))) == 3
    assert op_names(optimised(text).ir) == ["arith.select"]


@pytest.mark.parametrize(
    ("text", "orders"),
    [
        (SPLAT_SELECT.replace("// -----", ""), 20),
        ((ROOT / "examples" / "residual-block.mlir").read_text(), 5),
    ],
    ids=["splat-select", "residual-block"],
)
def test_the_output_does_not_depend_on_rule_order_and_is_a_fixed_point(text, orders):
    expected = optimised(text).ir
    names = [rule.name for rule in select()]
    for seed in range(orders):
        Random(seed).shuffle(names)
        assert optimised(text, rules=names).ir == expected
    assert optimised(expected).ir == expected


def chain(length, op, start="%x"):
    values = [start, *(f"%v{i}" for i in range(length - 1)), "%r"]
    return "\n".join(
        f"{after} = {op(i, before)} : i32" for i, (before, after) in enumerate(pairwise(values))
    )


def test_a_chain_of_fifty_thousand_ops_needs_no_recursion():
    body = chain(50_000, lambda i, v: f"arith.{('divui', 'remsi')[i % 2]} {v}, %y")
    body = "%zero = arith.constant 0 : i32\n%x = arith.addi %a, %zero : i32\n" + body
    result = optimised(function("%a: i32, %y: i32", body, "i32"))
    assert (result.stop_reason, result.cost_after.ops) == ("saturated", 50_000)


def test_a_thousand_dependent_refinements_take_a_few_rounds(tmp_path):
    rules = rule_file(
        tmp_path,
        '''
        @rule
        def zero_product(x):
            """Drops poison."""
            return improve(arith.muli(0, x), 0)
        ''',
    )
    body = "%zero = arith.constant 0 : i32\n" + chain(
        1000, lambda _, v: f"arith.muli {v}, %y", "%zero"
    )
    result = optimised(function("%y: i32", body, "i32"), load_rules=[rules], rules="zero_product")
    assert op_names(result.ir) == []
    assert result.statistics["rounds"] <= 6


def test_improve_is_followed_one_way_only(tmp_path):
    rules = rule_file(
        tmp_path,
        '''
        @rule
        def drop_flags(x, y):
            """Drops poison."""
            return improve(arith.addi(x, y, overflow=("nsw",)), arith.addi(x, y))
        ''',
    )
    body = "%a = arith.addi %x, %y overflow<nsw> : i8\n%b = arith.addi %x, %y : i8\nreturn %a, %b : i8, i8"
    result = optimised(
        function("%x: i8, %y: i8", body, "i8, i8"), load_rules=[rules], rules="drop_flags"
    )
    assert op_names(result.ir) == ["arith.addi"]
    assert "nsw" not in result.ir


def test_an_equality_runs_backwards():
    text = function("%x: i32", "%c = arith.constant 1 : i32\n%r = arith.shli %x, %c : i32", "i32")
    result = optimised(
        text, load_rules=[ROOT / "examples" / "my_rules.py"], rules="doubling_is_a_shift"
    )
    assert op_names(result.ir) == ["arith.addi"]


@pytest.mark.parametrize(
    ("law", "clash"),
    [
        ("equal(arith.remui(x, y), arith.divui(x, y))", "constants"),
        ("equal(arith.remui(x, y), arith.extui(arith.divui(x, y))[I64], backwards=False)", "types"),
    ],
)
def test_the_guard_names_a_false_rule_and_spares_its_function(law, clash, tmp_path):
    source = (
        f"from eqopt.egraph.terms.types import I64\n@rule\ndef false_law(x, y):\n    return {law}"
    )
    constants = "%a = arith.constant 9 : i32\n%b = arith.constant 2 : i32\n"
    guilty = function("", constants + "%r = arith.remui %a, %b : i32", "i32")
    innocent = function("", constants + "%r = arith.addi %a, %b : i32", "i32").replace(
        "@main", "@other"
    )
    result = eqopt.optimize(guilty + innocent, load_rules=[rule_file(tmp_path, source)])
    [error] = result.errors
    assert "@main" in error and "false_law" in error and clash in error
    assert result.stop_reason == "false-rule"
    assert op_names(result.ir) == ["arith.remui"]
    assert "arith.constant 11" in result.ir


def test_a_crash_of_the_canonicalizer_costs_only_its_candidate():
    path = shared("cases/reports/invalid-quantised-constant-reshaped.mlir")
    result = eqopt.optimize(path, canonicalize=True)
    assert result.ir == eqopt.optimize(path).ir
    assert "canonicalizer" in result.notes[0]


def test_the_canonicalizers_result_is_taken_where_it_is_cheaper():
    body = "%z = complex.create %x, %x : complex<f32>\n%r = complex.re %z : complex<f32>"
    assert op_names(optimised(function("%x: f32", body, "f32"), canonicalize=True).ir) == []


def test_an_explosion_is_stopped_before_its_matches_are_applied(tmp_path):
    source = """
        @rule
        def regroup(x, y, z):
            return equal(arith.muli(arith.muli(x, y), z), arith.muli(x, arith.muli(y, z)))"""
    body = chain(60, lambda i, v: f"arith.muli {v}, %a{i}")
    arguments = ", ".join(f"%{name}: i32" for name in ["x", *(f"a{i}" for i in range(60))])
    result = optimised(
        function(arguments, body, "i32"),
        load_rules=[rule_file(tmp_path, source)],
        rules="regroup",
        node_limit=2000,
    )
    assert result.stop_reason == "node-limit"
    assert result.statistics["nodes"] < 2000 * 6
    assert result.cost_after.ops == 60


def test_an_improvement_waits_for_what_a_shortcut_nearby_exposes(tmp_path):
    source = """
        @rule
        def shortcut(x, y):
            return improve(arith.shrui(x, y), x)
        @rule
        def fuse(x, y, z):
            return improve(arith.muli(arith.divui(x, y), z), arith.ori(x, z))
        @rule
        def cancel(x, y, z):
            return improve(arith.remui(arith.muli(arith.divui(x, y), z), z), x)"""
    body = "%a = arith.divui %x, %y : i8\n%b = arith.muli %a, %z : i8\n"
    body += "%c = arith.shrui %b, %y : i8\n%r = arith.remui %c, %z : i8"
    text = function("%x: i8, %y: i8, %z: i8", body, "i8")
    result = optimised(text, load_rules=[rule_file(tmp_path, source)], rules="shortcut,fuse,cancel")
    assert op_names(result.ir) == []


def test_small_functions_end_the_same_together_as_apart():
    make = runpy.run_path(str(ROOT / "benchmarks" / "programs.py"))["arithmetic"]
    texts = [make(12, chain=bool(seed % 2), name=f"f{seed}", seed=seed) for seed in range(8)]
    apart = [line for text in texts for line in optimised(text).ir.splitlines()[1:-1]]
    together = optimised("".join(texts))
    assert together.ir.splitlines()[1:-1] == apart
    assert together.cost_after < together.cost_before


def test_a_large_query_waits_for_a_number_that_a_rule_makes(tmp_path):
    source = """
        @rule
        def makes_seven(x, y):
            return equal(arith.divui(x, y), arith.ori(arith.remui(x, y), 7), backwards=False)
        @rule
        def wants_seven(x, y):
            return improve(arith.muli(arith.ori(x, 7), y), y)"""
    body = "%a = arith.divui %x, %y : i8\n%r = arith.muli %a, %x : i8"
    result = optimised(
        function("%x: i8, %y: i8", body, "i8"),
        load_rules=[rule_file(tmp_path, source)],
        rules="makes_seven,wants_seven",
    )
    assert op_names(result.ir) == []


@pytest.mark.parametrize(
    "body",
    [
        "%n = stablehlo.not %x : T; %r = stablehlo.and %n, %n : T",
        "%s = stablehlo.select %c, %x, %x : tensor<2xi1>, T; %a = stablehlo.and %s, %x : T;"
        "%b = stablehlo.or %s, %x : T; %t = stablehlo.select %c, %a, %b : tensor<2xi1>, T;"
        "%r = stablehlo.not %t : T",
    ],
)
def test_a_term_that_equals_its_own_operand_is_not_unrolled(body):
    text = function("%c: tensor<2xi1>, %x: T", body.replace(";", "\n"), "T")
    result = optimised(text.replace("T", "tensor<2xi8>"), check=True)
    assert (result.stop_reason, result.cost_after.ops) == ("saturated", 1)
    assert result.statistics["nodes"] < 30


def test_casts_do_not_multiply_the_shapes_of_an_op_that_broadcasts():
    mask, full, loose = "tensor<2x2x2xi1>", "tensor<2x2x2xf32>", "tensor<?x2x?xf32>"
    body = f"""%a = tosa.select %c, %x, %y : ({mask}, {full}, {full}) -> {full}
        %b = tosa.select %c, %y, %a : ({mask}, {full}, {full}) -> {full}
        %l = tensor.cast %b : {full} to {loose}
        %r = tensor.cast %l : {loose} to tensor<?x?x?xf32>"""
    result = optimised(function(f"%c: {mask}, %x: {full}, %y: {full}", body, "tensor<?x?x?xf32>"))
    assert result.statistics["nodes"] < 30


def test_a_law_does_not_run_backwards_into_an_op_with_another_operand():
    type_ = "tensor<?x?xf32>"
    text = function(f"%x: {type_}", f"%r = tosa.abs %x : ({type_}) -> {type_}", type_)
    result = eqopt.optimize(text, tosa_to_linalg=True, iteration_limit=20)
    assert result.stop_reason == "saturated"


def test_constants_that_have_met_are_not_regrouped_again():
    body = """%one = tosa.const values(dense<1> : T) : () -> T
        %least = tosa.const values(dense<-128> : T) : () -> T
        %a = tosa.add %x, %one : (T, T) -> T
        %b = tosa.sub %a, %one : (T, T) -> T
        %r = tosa.add %b, %least : (T, T) -> tensor<?x2xi8>"""
    text = function("%x: T", body, "tensor<?x2xi8>").replace("T", "tensor<1x2xi8>")
    assert eqopt.optimize(text, iteration_limit=20).stop_reason == "saturated"
