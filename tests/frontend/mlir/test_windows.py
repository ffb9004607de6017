"""Rounds on the part of a large function that has just changed."""

from itertools import pairwise

import pytest
from support import function, op_names, optimised

from eqopt.dialects import records
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.lift import lift
from eqopt.frontend.mlir.windows import window
from eqopt.frontend.text.parse import parse
from eqopt.pipeline import Optimiser
from eqopt.verify.fuzz import PASSES, examine_seed


def divisions(count, start="%x"):
    """A chain that no rule touches, ending in %r."""
    names = [start, *(f"%d{i}" for i in range(count - 1)), "%r"]
    return "\n".join(f"{b} = arith.divf {a}, %y : f32" for a, b in pairwise(names))


def test_a_window_is_cut_at_leaves_and_roots():
    module = parse(function("%x: f32, %y: f32", divisions(100), "f32"), "<test>")
    with module.context:
        _, whole = lift(module, Converter(module.context, records()))
        nodes = list(whole.definitions)
        part = window(whole, {whole.values[nodes[50]]})
    first, *_, last = part.definitions
    assert len(part.definitions) < 20
    assert part.roots == [last]
    assert not first.args[0].args
    assert part.values[first.args[0]] == part.ops[first].operands[0]


def test_windows_reach_what_whole_rounds_do(monkeypatch):
    dependent = """%s = arith.subi %i, %i : i32
    %c = arith.cmpi eq, %s, %zero : i32
    %v = arith.select %c, %x, %y : f32"""
    body = f"%zero = arith.constant 0 : i32\n{dependent}\n{divisions(2500, '%v')}"
    text = function("%x: f32, %y: f32, %i: i32", body, "f32")
    sizes, run = [], Optimiser._round

    def noting(self, functions, **kind):
        sizes.append(sum(len(part.definitions) for part in functions.values()))
        return run(self, functions, **kind)

    monkeypatch.setattr(Optimiser, "_round", noting)
    windowed = optimised(text)
    assert min(sizes) < 50
    assert op_names(windowed.ir) == ["arith.divf"] * 2500
    monkeypatch.setattr(Optimiser, "least_windowed", 10**9)
    assert optimised(text).ir == windowed.ir


@pytest.mark.parametrize("first", [200, 215])
def test_windows_keep_the_meaning_of_random_programs(first, monkeypatch):
    monkeypatch.setattr(Optimiser, "least_windowed", 0)
    for outcome in map(examine_seed, range(first, first + 15)):
        assert outcome.kind in PASSES, outcome.program + outcome.details
