import json

import numpy as np
import pytest

import eqopt
from eqopt.tuning import cache, tuner
from eqopt.tuning.samples import Argument, agree, sample_inputs
from eqopt.tuning.stopwatch import SpeedUp, summary
from eqopt.tuning.worker import Untimed

FAST = {"rules": "default,fast-math"}
CHAIN = """
func.func @chain(%a: tensor<1x200x200xf32>, %b: tensor<1x200x200xf32>, %v: tensor<1x200x1xf32>) -> tensor<1x200x1xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %ab = tosa.matmul %a, %b, %zero, %zero : (tensor<1x200x200xf32>, tensor<1x200x200xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x200x200xf32>
  %r = tosa.matmul %ab, %v, %zero, %zero : (tensor<1x200x200xf32>, tensor<1x200x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x200x1xf32>
  return %r : tensor<1x200x1xf32>
}
"""
TWICE_TRANSPOSED = """
func.func @f(%x: tensor<2x3xf32> {tf.aliasing_output = 0 : i32}) -> tensor<2x3xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %2 = stablehlo.log %1 : tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(tuner, "_SECONDS_A_RACE", 0.05)


@pytest.fixture
def outcomes(monkeypatch):
    """Stands in for the back end, so that no test depends on a time."""

    class Scripted:
        is_alive, outcome, races = True, None, 0

        def __call__(self, *_):
            return self

        def start(self, *_):
            pass

        def run(self, *_):
            self.races += 1
            if isinstance(self.outcome, BaseException):
                raise self.outcome
            return self.outcome

        close = start

    monkeypatch.setattr(tuner, "Worker", scripted := Scripted())
    return scripted


def untouched(text):
    return eqopt.optimize(text, rules="none").ir


def test_a_measurably_faster_program_wins_and_is_remembered(outcomes, tmp_path):
    outcomes.outcome = SpeedUp(3, 2.5, 3.5)
    first = eqopt.optimize(CHAIN, tune="iree", **FAST)
    assert first.ir != untouched(CHAIN) and first.cost_after < first.cost_before
    assert "3.00 times faster" in first.notes[-1]
    races = outcomes.races
    again = eqopt.optimize(CHAIN, tune="iree", **FAST)
    assert (again.ir, outcomes.races) == (first.ir, races) and "cache" in again.notes[-1]
    [entry] = tmp_path.rglob("*.json")
    assert json.loads(entry.read_text())["version"] == 1


@pytest.mark.parametrize("change", ["program", "options", "machine", "damage", "version"])
def test_the_cache_misses(outcomes, tmp_path, monkeypatch, change):
    outcomes.outcome = SpeedUp(3, 2.5, 3.5)
    eqopt.optimize(TWICE_TRANSPOSED, tune="xla")
    races, text, options = outcomes.races, TWICE_TRANSPOSED, {}
    [entry] = tmp_path.rglob("*.json")
    if change == "program":
        text = text.replace("log", "exponential")
    elif change == "options":
        options = FAST
    elif change == "machine":
        monkeypatch.setattr(cache, "machine", lambda: "another")
    elif change == "damage":
        entry.write_text("[")
    else:
        entry.write_text(entry.read_text().replace('"version": 1', '"version": 2'))
    eqopt.optimize(text, tune="xla", **options)
    assert outcomes.races > races


@pytest.mark.parametrize(
    ("outcome", "said"),
    [
        (SpeedUp(1.3, 0.99, 1.6), "1.30 times"),
        (None, "its results differ"),
        (Untimed("the back end crashed"), "crashed"),
        (TimeoutError(), "--tune-budget ran out"),
    ],
)
def test_otherwise_the_input_is_kept(outcomes, outcome, said):
    outcomes.outcome = outcome
    result = eqopt.optimize(TWICE_TRANSPOSED, tune="xla")
    assert result.ir == untouched(TWICE_TRANSPOSED)
    assert any(said in note for note in result.notes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (TWICE_TRANSPOSED.replace("2x3", "?x3").replace("3x2", "3x?"), "no input of type"),
        (TWICE_TRANSPOSED + TWICE_TRANSPOSED.replace("@f", "@g"), "2 public functions"),
        (
            TWICE_TRANSPOSED.replace(
                "  return",
                "  stablehlo.custom_call @note() {has_side_effect = true} : () -> ()\n  return",
            ),
            "effects of the call to note",
        ),
    ],
)
def test_what_cannot_be_timed_says_why(text, cause):
    result = eqopt.optimize(text, tune="xla")
    assert result.ir == untouched(text)
    assert "warning: not tuned" in result.notes[-1] and cause in result.notes[-1]


@pytest.mark.parametrize(("back_end", "module"), [("xla", "jax"), ("iree", "iree.runtime")])
def test_a_real_back_end_compiles_compares_and_times(back_end, module):
    pytest.importorskip(module)
    result = eqopt.optimize(TWICE_TRANSPOSED, tune=back_end, tune_budget=600)
    assert "the estimate: " in result.notes[0] and " times (" in result.notes[0]


def test_a_spent_budget_ends_a_real_back_end():
    result = eqopt.optimize(TWICE_TRANSPOSED, tune="xla", tune_budget=1e-3)
    assert result.ir == untouched(TWICE_TRANSPOSED) and "ran out" in result.notes[-1]


def test_agreement():
    x = np.array([1000, 1, np.inf, np.nan], np.float32)
    assert agree(x, x + np.float32(0.1))
    assert not agree(x, x + np.float32(10))
    assert not agree(x, x + np.float32(0.1), tolerance=1e-6)
    assert not agree(x, np.nan_to_num(x))
    assert not agree(np.array([10**17]), np.array([10**17 + 1]))


def test_the_last_sample_is_positive_definite():
    *_, [matrix] = sample_inputs([Argument((50, 50), np.dtype("f4"))])
    assert np.array_equal(matrix, matrix.T) and np.linalg.eigvalsh(matrix).min() > 0


def test_the_interval_ignores_outliers():
    assert summary([0.1, *[2.0] * 18, 50]) == (2, 2, 2)
    assert summary([0.5, 2.0] * 10).low == 0.5


def test_the_users_own_inputs_are_run(tmp_path):
    pytest.importorskip("jax")
    np.savez(tmp_path / "negative.npz", -np.ones((2, 3), "f4"))
    result = eqopt.optimize(TWICE_TRANSPOSED, tune="xla", inputs=tmp_path / "negative.npz")
    assert "nowhere finite" in result.notes[-1]
