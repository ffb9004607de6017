from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, function, op_names

import eqopt

BLOCK = ROOT / "examples" / "residual-block.mlir"
SPLAT_SELECT = ROOT / "examples" / "splat-select.mlir"
DOUBLING = {"load_rules": [ROOT / "examples" / "my_rules.py"], "rules": "doubling_is_a_shift"}
SUM = function("%x: i32", "%r = arith.addi %x, %x : i32", "i32")


def test_rounds_of_steps_end_where_optimize_does():
    graph = eqopt.EGraph(BLOCK)
    assert graph.run() == "saturated"
    while graph.adopt():
        graph.run()
    best = eqopt.optimize(BLOCK)
    assert graph.extract().ir == best.ir
    assert graph.trace[-1].best_cost == best.cost_after < best.cost_before
    assert graph.trace[-1].classes == len(graph.classes())


def test_a_rule_that_is_held_back_applies_later():
    graph = eqopt.EGraph(SPLAT_SELECT)
    assert "select_on_splat" not in graph.step(held_back=["select_on_splat"]).matches
    assert "tensor.splat" in graph.extract().ir
    assert graph.run(lambda trace: ["select_on_splat"] * (len(trace) < 6)) == "saturated"
    assert "select_on_splat" in graph.trace[6].matches
    assert op_names(graph.extract().ir) == ["arith.select"]
    with pytest.raises(eqopt.UsageError, match="no_such_rule"):
        graph.step(["no_such_rule"])


def test_an_extractor_gets_its_way_even_where_it_costs_more():
    def dearest(classes, roots):
        assert {node.op for node in classes[roots[0]]} == {"arith.addi", "arith.shli"}
        return {n: max(nodes, key=lambda node: node.op) for n, nodes in classes.items()}

    graph = eqopt.EGraph(SUM, **DOUBLING)
    graph.run()
    assert op_names(graph.extract(dearest).ir) == ["arith.shli"]
    assert op_names(graph.extract().ir) == ["arith.addi"]
    with pytest.raises(eqopt.UsageError, match="no node of class"):
        graph.extract(lambda classes, roots: {})


def test_a_cyclic_choice_is_refused():
    body = "%a = arith.muli %x, %x : i32\n%z = arith.constant 0 : i32\n%r = arith.addi %a, %z : i32"
    graph = eqopt.EGraph(function("%x: i32", body, "i32"))
    graph.run()
    with pytest.raises(eqopt.UsageError, match="cycle"):
        graph.extract(lambda classes, _: {n: min(classes[n], key=lambda e: e.op) for n in classes})


def test_another_thread_gets_an_error_and_no_panic():
    graph = eqopt.EGraph(SUM)
    with ThreadPoolExecutor(1) as pool, pytest.raises(eqopt.UsageError, match="thread"):
        pool.submit(graph.step).result()
