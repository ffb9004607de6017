"""The quick run of `differential.py`."""

from dataclasses import replace

from differential import examine
from effectful_programs import effectful_program

import eqopt
from eqopt.dialects.statements import STATEMENTS
from eqopt.frontend.mlir.attributes import attributes_of
from eqopt.frontend.mlir.walking import within
from eqopt.frontend.text.parse import parse


def test_the_runner_agrees_with_the_output_and_the_evaluator():
    assert examine(range(6)) == ["agrees"] * 6


def test_a_wrong_output_is_noticed():
    def wrongly(text):
        return replace(eqopt.optimize(text, rules="none"), ir=text.replace("(31)", "(33)"))

    assert examine([1], optimize=wrongly) == ["the output gives other values"]


def test_the_programs_hold_every_attribute_of_their_ops():
    seen = {}
    for seed in range(120):
        text = effectful_program(seed)
        if seed >= 40 and "vector." not in text:  # these have the most kinds of op
            continue
        module = parse(text, "<generated>")
        for op in within(module.operation):
            seen.setdefault(op.name, set()).update(dict(attributes_of(op)))
    assert {name: set(STATEMENTS.get(name, ())) - keys for name, keys in seen.items()} == {
        name: set() for name in seen
    }
