"""Any budget may run out at any point, and a run may be made from any thread or process."""

import itertools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import ROOT, function, op_names, optimised, rule_file, shared

import eqopt
from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse
from eqopt.pipeline import Optimiser

MIXED = function(
    "%p: i1, %a: tensor<?xi32>, %b: tensor<?xi32>, %x: i32",
    """
    %n = arith.constant 6 : index
    %zero = arith.constant 0 : i32
    %mask = tensor.splat %p[%n] : tensor<?xi1>
    %s = arith.select %mask, %a, %b : tensor<?xi1>, tensor<?xi32>
    %none = arith.muli %x, %zero : i32
    %q = arith.cmpi eq, %none, %zero : i32
    %y = scf.if %q -> i32 { scf.yield %x : i32 } else { scf.yield %none : i32 }
    %z = arith.subi %y, %x : i32
    return %s, %z : tensor<?xi32>, i32""",
    "tensor<?xi32>, i32",
)


def assert_all_refine(results):
    outputs = {result.ir for result in results}
    assert len(outputs) > 1
    for output in outputs:
        assert check_modules(parse(MIXED, "in"), parse(output, "out")).status == "refines"


def until_saturated(run):
    results = []
    for amount in itertools.count(1):
        results.append(run(amount))
        if results[-1].stop_reason == "saturated":
            assert results[-1].ir == optimised(MIXED).ir
            return results
        assert "stopped early" in results[-1].notes[0]


def test_the_time_may_run_out_at_each_look_at_the_clock(monkeypatch):
    def run(looks):
        ticks = itertools.count()
        with monkeypatch.context() as patch:
            patch.setattr("time.monotonic", lambda: next(ticks))
            return optimised(MIXED, timeout=looks * 3 - 2.5)

    assert_all_refine(until_saturated(run))


@pytest.mark.parametrize("limit", ["node_limit", "iteration_limit"])
def test_a_limit_may_be_reached_at_each_size(limit):
    assert_all_refine(until_saturated(lambda amount: optimised(MIXED, **{limit: amount})))


def test_a_guard_that_never_returns_is_interrupted(tmp_path, monkeypatch):
    monkeypatch.setattr("eqopt.egraph.watchdog._GRACE", 0.02)
    source = """
        @computed
        def forever(width):
            while True:
                pass

        @rule
        def loops(x, y):
            return improve(arith.muli(x, y), x, forever(x.type.width))"""
    text = function("%x: i32", "%r = arith.muli %x, %x : i32", "i32")
    with pytest.raises(eqopt.EqoptError, match=r"rule 'loops'.*timeout"):
        eqopt.optimize(text, load_rules=[rule_file(tmp_path, source)], rules="loops", timeout=0.5)


def test_threads_take_turns():
    with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
        runs = [pool.submit(eqopt.optimize, MIXED) for pool in (first, second, first)]
        assert {run.result().ir for run in runs} == {eqopt.optimize(MIXED).ir}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_optimise():
    block = ROOT / "examples" / "residual-block.mlir"
    eqopt.optimize(block)
    child = multiprocessing.get_context("fork").Process(
        target=eqopt.optimize, args=[block], daemon=True
    )
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_a_function_that_does_not_verify_is_left_as_it_was(monkeypatch):
    def spoiling(function, revision, converter):
        write_back(function, revision, converter)
        if function.name == "@main":
            function.op.regions[0].blocks[0].operations[-1].erase()

    from eqopt.pipeline import write_back

    monkeypatch.setattr("eqopt.pipeline.write_back", spoiling)
    text = function("%x: i32", "%r = arith.andi %x, %x : i32", "i32")
    result = optimised(text + text.replace("@main", "@other").replace("andi", "ori"))
    assert op_names(result.ir) == ["arith.andi"]
    assert "warning: @main is left as it was" in result.notes[0]


def test_the_canonicalizer_is_not_followed_to_a_wrong_value(monkeypatch):
    text = function("%x: i32, %y: i32", "%r = arith.subi %x, %y : i32", "i32")
    wrong = function("%x: i32, %y: i32", "return %x : i32", "i32")
    monkeypatch.setattr(
        "eqopt.passes.canonicalizer.canonicalized", lambda _: parse(wrong, "theirs")
    )
    result = optimised(text, canonicalize=True)
    assert op_names(result.ir) == ["arith.subi"]
    assert "canonicalizer changes a value" in result.notes[0]


def test_the_solver_is_not_followed_to_a_worse_end(monkeypatch):
    def misleading(optimiser, module, spared):
        progress = run(optimiser, module, spared)
        if optimiser.options.extract == "ilp":
            module.body.operations[0].erase()
            progress.cost_after = eqopt.Cost(work=2**99)
        return progress

    pytest.importorskip("highspy")
    run = Optimiser.run
    monkeypatch.setattr(Optimiser, "run", misleading)
    assert optimised(MIXED, extract="ilp").ir == optimised(MIXED).ir


def test_the_solver_does_as_well_as_the_default_on_a_model():
    pytest.importorskip("highspy")
    path = shared("corpus/llama_4l.tosa.mlir")
    assert optimised(path, extract="ilp").cost_after <= optimised(path).cost_after


def test_the_reported_wrong_fold_of_the_canonicalizer_is_dropped():
    path = shared("cases/reports2/wrong-atan2-of-folded-zeros.mlir")
    assert optimised(path, canonicalize=True).ir == optimised(path).ir
