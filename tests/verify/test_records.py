"""A record's `check` is all that stands between a rule and invalid IR."""

import os
from random import Random

import pytest

from eqopt.dialects import records
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import leaf, make
from eqopt.egraph.terms.types import F32, I1, I32, INDEX, Unfit
from eqopt.verify.draws import random_type, reworded
from eqopt.verify.workshop import Workshop, dialect_of, sampled
from eqopt.verify.writer import writing

SAMPLES = int(os.environ.get("EQOPT_SAMPLES", 12))


def disturbed(rng, type_, op):
    other = random_type(rng, dialect_of(op))
    if type_.parts or rng.random() < 0.5:
        return type_
    elsewhere = [other, type_.with_element(other.element), other.with_element(type_.element)]
    return rng.choice(
        [reworded(rng, type_)] * 2 + (elsewhere if type_.width and other.width else [])
    )


def complaint(node):
    with writing() as writer:
        writer.value(node)
        writer.finish([])
        try:
            writer.text()
        except EqoptError as error:
            return f"{node.head}: {error}"


@pytest.mark.parametrize("op", [op for op in records().values() if op.sample], ids=repr)
def test_what_a_record_accepts_verifies(op):
    rng, shop, made = Random(op.name), Workshop(records()), 0
    for _ in range(SAMPLES):
        hint = random_type(rng, dialect_of(op))
        if not hint.width or not (signature := sampled(rng, op, hint)):
            continue
        inputs, attrs, result = signature
        node = shop.attempt(op, list(map(leaf, inputs)), attrs, [result])
        assert node, f"the record refuses its own sample {signature}"
        assert not complaint(node)
        made += 1
        for _ in range(4):
            *operands, wished = (disturbed(rng, type_, op) for type_ in (*inputs, result))
            if near := shop.attempt(op, list(map(leaf, operands)), attrs, [wished, None]):
                assert not complaint(near)
    assert made


@pytest.mark.parametrize(
    ("name", "type_", "foreign"),
    [("arith.cmpf", F32, "slt"), ("arith.cmpi", I32, "olt"), ("index.cmp", INDEX, "ole")],
)
def test_a_comparison_takes_only_its_own_predicates(name, type_, foreign):
    op, operands = records()[name], [leaf(type_), leaf(type_)]
    assert make(op, operands, I1, predicate="ult").type is I1
    with pytest.raises(Unfit):
        make(op, operands, I1, predicate=foreign)
