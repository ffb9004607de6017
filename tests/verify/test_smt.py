"""The meanings in z3 and the records' `compute` are written apart, and must agree."""

from random import Random

import numpy as np
import pytest

from eqopt.dialects import records
from eqopt.egraph.terms.formulas import formula_of
from eqopt.egraph.terms.nodes import leaf, make
from eqopt.egraph.terms.types import scalar
from eqopt.egraph.terms.values import Unsupported
from eqopt.verify.samples import Sampler, evaluate
from eqopt.verify.workshop import sampled

z3 = pytest.importorskip("z3", reason="needs the 'verify' extra")

from eqopt.verify import smt  # noqa: E402

HINTS = [scalar(name) for name in ("i1", "i8", "i32", "i64", "index", "f16", "bf16", "f32", "f64")]
WITHOUT_FORMULA = ("tosa.table", "stablehlo.remainder")


def is_exact(op):
    """Where libraries round differently, z3 has an unknown function."""
    inputs, attrs, type_ = sampled(Random(0), op, scalar("f32")) or ((), {}, None)
    return type_ is None or op.exact(make(op, map(leaf, inputs), type_, **attrs).head)


OPS = [
    op
    for op in records().values()
    if formula_of(op) or (op.scalar and op.name not in WITHOUT_FORMULA and is_exact(op))
]


def test_each_dialects_formulas_are_found():
    assert {"arith.addi", "index.cmp", "index.castu", "math.fma", "ub.poison"} <= set(
        map(repr, OPS)
    )


@pytest.mark.parametrize("op", OPS, ids=repr)
def test_z3_agrees_with_the_evaluator(op):
    rng, context, compared = Random(op.name), z3.Context(), 0
    for _ in range(12):
        signature = sampled(rng, op, rng.choice(HINTS))
        if signature is None:
            continue
        inputs, attrs, type_ = signature
        node = make(op, map(leaf, inputs), type_, **attrs)
        if any(t.shape is None or set(t.shape) - {1} for t in (*inputs, type_)):
            continue
        translation = smt.Translation(context)
        try:
            undefined = translation.undefined(node)
        except Unsupported:
            continue
        for style in ("tame", "edge", "edge", "edge", "poison"):
            sampler = Sampler(rng, [node], style)
            values = {arg: sampler.value(arg.type) for arg in node.args}
            model = z3.Model(context)
            for arg, value in values.items():
                lane = translation.inputs[arg]
                model.update_value(
                    lane.value, smt.term_of(value.data.reshape(()), arg.type, context)
                )
                model.update_value(lane.poison, z3.BoolVal(bool(value.mask.any()), context))
            case = f"{node.head} on {values}"
            is_undefined = evaluate([node], values) is not None
            assert z3.is_true(model.eval(undefined)) == is_undefined, case
            if is_undefined or (
                op.name in ("arith.bitcast", "math.copysign") and has_nan(node, values)
            ):
                continue
            results = (values[node], translation.lanes[node])
            for part, wanted, lane in (
                zip(type_.parts, *results) if type_.parts else [(type_, *results)]
            ):
                found = smt.value_in(model, lane, part)
                assert found.mask.any() == wanted.mask.any(), case
                assert found.mask.any() or repr(found.data.item()) == repr(wanted.data.item()), case
            compared += 1
    assert compared


def has_nan(node, values):
    """z3 has one NaN, without a sign or a payload."""
    return any(arg.type.is_float and np.isnan(values[arg].data.item()) for arg in node.args)
