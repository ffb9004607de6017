"""Elementwise roles read and spell alike, and the operators' table is true."""

import itertools
from random import Random

import numpy as np
import pytest

from eqopt.dialects import arith, records, tosa
from eqopt.egraph.terms.elementwise import operators_of
from eqopt.egraph.terms.nodes import Head, leaf, make
from eqopt.egraph.terms.operators import OPERATORS
from eqopt.egraph.terms.roles import Elementwise, role_of, spell
from eqopt.egraph.terms.types import F32, I1, I8, I32, Unfit, scalar, tensor_of
from eqopt.egraph.terms.values import Literal, Undefined, Value

SCALAR_DIALECTS = ("arith.", "math.", "index.", "tosa.")


def test_a_role_that_is_spelled_again_is_the_same_role():
    rng, count = Random(0), 0
    for op in records().values():
        if op.name.startswith(SCALAR_DIALECTS) and operators_of(op):
            for element in (F32, I32, I8, I1) * 3:
                inputs, attrs, result = op.sample(rng, tensor_of([2], element)) or ((), {}, I1)
                head = Head.of(op, inputs, attrs, result)
                if inputs and (role := role_of(head, Elementwise)):
                    assert role.operator in operators_of(op)
                    spelled = spell(role, head, *map(leaf, inputs))
                    assert role_of(spelled.head, Elementwise) == role
                    count += 1
    assert count > 1000


def test_tosa_spells_only_what_it_means():
    x, y = leaf(tensor_of([2], I32)), leaf(tensor_of([2], I32))
    like = make(tosa.add, (x, y)).head
    less = spell(Elementwise("cmpi", "slt"), like, x, y)
    assert (less.op, less.args) == (tosa.greater, (y, x))
    for role in (Elementwise("maxui"), Elementwise("cmpi", "ult"), Elementwise("addf")):
        with pytest.raises(Unfit):
            spell(role, like, x, y)


OF_ARITH = {name: operator for name, operator in OPERATORS.items() if "." not in name}


@pytest.mark.parametrize("operator", OF_ARITH.values(), ids=list(OF_ARITH))
def test_the_table_of_operators_is_true(operator):
    is_float = operator.name.endswith("f")
    type_ = F32 if is_float else scalar("i3")
    numbers = (
        [0.0, -0.0, 1.0, -3.0, 0.1, 1e38, np.inf, -np.inf, np.nan] if is_float else range(-4, 4)
    )

    def run(name, a, b):
        head = make(getattr(arith, name), (leaf(type_), leaf(type_))).head
        value = head.op.compute(head, *(Value(Literal.of(type_, n).array) for n in (a, b)))
        if value.mask.any():
            raise Undefined
        return value.data.item()

    def op(a, b):
        return run(operator.name, a, b)

    def special(which):
        return operator.element(which, type_)

    claims = {
        "commutes": lambda x, y, z: (op(x, y), op(y, x)),
        "associates": lambda x, y, z: (op(op(x, y), z), op(x, op(y, z))),
        "idempotent": lambda x, y, z: (op(x, x), x),
        "unit": lambda x, y, z: (op(x, special("unit")), x),
        "absorbing": lambda x, y, z: (op(special("absorbing"), x), special("absorbing")),
        "on_equals": lambda x, y, z: (op(x, x), special("on_equals")),
        "inverse": lambda x, y, z: (run(operator.inverse, op(x, y), y), x),
        "dual": lambda x, y, z: (op(x, run(operator.dual, x, y)), x),
    }
    held = [
        c for name, c in claims.items() if repr(getattr(operator, name)) not in ("None", "False")
    ]
    held += [
        lambda x, y, z, o=other: (op(x, run(o, y, z)), run(o, op(x, y), op(x, z)))
        for other in operator.distributes_over
    ]
    triples = Random(0).sample(list(itertools.product(numbers, repeat=3)), 40)
    for claim, triple in itertools.product(held, triples):
        try:
            a, b = claim(*triple)
        except Undefined:
            assert operator.partial
        else:
            assert repr(Literal.of(type_, a)) == repr(Literal.of(type_, b)), triple
