"""The corpus models that have weights: the evaluator against their recorded outputs and IREE,
and IREE on each model before and after eqopt.

Compiling takes minutes, so IREE runs only with EQOPT_MODELS=all.
"""

import os

import numpy as np
import pytest
from executors import lower_tosa, run_iree
from support import optimised, shared

from eqopt.check import check_modules
from eqopt.check.evaluate import RETURNED, evaluate
from eqopt.check.program import Program
from eqopt.egraph.terms.values import Value, wrap
from eqopt.frontend.text.parse import parse

RECORDED = [
    "bert_tiny_weights",
    "llama_blocks_tiny_weights",
    "llama_tiny_weights",
    "resnet_tiny_weights",
]
FAIL_IREE_VALIDATION = {"bert_tiny_weights", "llama_tiny_weights"}  # they gather from i64
TRAINED = ["tfl_okay_nabu_int8", "tfl_face_detection_short_range"]


class Model:
    def __init__(self, name):
        self.name, self.text = name, shared(f"corpus/{name}.tosa.mlir").read_text()
        self.program = Program(parse(self.text, name))
        (self.entry,) = filter(self.program.has_body, self.program.symbols)
        (type_,) = self.program.symbols[self.entry].attributes["function_type"].value.inputs
        self.type = self.program.contents(type_)
        if name in RECORDED:
            self.recorded = np.load(shared(f"corpus/{name}.io.npz"))
            self.input = self.recorded["input0"]
        else:
            numbers = np.random.default_rng(0).uniform(-1, 1, self.type.dims)
            self.input = (numbers * 127).astype("i1") if self.type.is_int else numbers.astype("f4")

    def evaluated(self):
        data = wrap(self.input, self.type.width) if self.type.is_int else self.input
        outcome = evaluate(self.program, self.entry, [Value(data)])
        assert outcome.ending == RETURNED, outcome
        results = [value for label, value in outcome.outputs.items() if label.startswith("result")]
        assert not any(value.mask.any() for value in results)
        return [value.data for value in results]

    def compiled(self, text):
        """Three calls if it keeps state, as the evaluator makes."""
        calls = [(self.entry[-1], [self.input])] * (3 if "tosa.variable" in text else 1)
        text = lower_tosa(text) if self.name in FAIL_IREE_VALIDATION else text
        return [result for results in run_iree(text, calls) for result in results]


@pytest.mark.parametrize("name", RECORDED)
def test_evaluator_matches_pytorch(name):
    model = Model(name)
    np.testing.assert_allclose(model.evaluated()[0], model.recorded["output0"], rtol=0, atol=1e-5)


@pytest.mark.skipif(os.environ.get("EQOPT_MODELS") != "all", reason="slow: set EQOPT_MODELS=all")
@pytest.mark.parametrize("name", RECORDED + TRAINED)
def test_iree_gives_the_same_outputs(name):
    model = Model(name)
    before, after = model.compiled(model.text), model.compiled(optimised(model.text).ir)
    assert [result.tobytes() for result in after] == [result.tobytes() for result in before]
    for ours, theirs in zip(model.evaluated(), before, strict=True):
        if model.type.is_int and name not in RECORDED:
            np.testing.assert_array_equal(wrap(ours, 8), wrap(theirs, 8))
        else:
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-4)
    if name in RECORDED:
        packed = optimised(model.text, rules="default,fast-math,narrow-f64").ir
        np.testing.assert_allclose(model.compiled(packed)[0], before[0], rtol=0, atol=1e-5)


@pytest.mark.parametrize("name", ["tfl_okay_nabu_int8", "bert_tiny_weights"])
def test_check_passes(name):
    model = Model(name)
    after = parse(optimised(model.text).ir, "<optimised>")
    assert check_modules(model.program.module, after, runs=3).status == "refines"


def test_packs_need_a_tolerance():
    model = Model("resnet_tiny_weights")
    after = parse(optimised(model.text, rules="default,fast-math").ir, "<packed>")
    assert check_modules(model.program.module, after, runs=3).status == "counterexample"
    assert check_modules(model.program.module, after, tolerance=1e-5, runs=3).status == "refines"
