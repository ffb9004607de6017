"""TOSA's records against MLIR's verifier, the specification and real models."""

from math import inf, nan
from random import Random

import numpy as np
import pytest
from support import shared
from tosa_programs import argument, built, outline, program, returned, tensor

from eqopt.dialects import records, tosa
from eqopt.egraph.terms.nodes import leaf, make
from eqopt.egraph.terms.types import F32, I8, I32, Unfit
from eqopt.egraph.terms.values import Literal, Undefined, Value, dtype_of, wrap
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.text.parse import parse

HINTS = [
    "f32",
    "3xi8",
    "2x?xf16",
    "2x1x3xi32",
    "1x4x3x2xf32",
    "?x3x3x1xi8",
    "*xi16",
    "4xi1",
    "2x2xbf16",
    "?x2x4xf32",
]


@pytest.mark.parametrize("name", tosa.__all__)
def test_samples_verify_and_read_back(name):
    op, rng = getattr(tosa, name), Random(name)
    samples = [op.sample(rng, tensor(hint)) for hint in HINTS * 2]
    assert samples.count(None) < len(HINTS)
    for inputs, attrs, type_ in filter(None, samples):
        node = make(op, map(leaf, inputs), type_, **attrs)
        text = program(node, arguments=node.args)
        assert outline(returned(text, node.args)) == outline(node)


def test_every_op_of_the_corpus_fits_its_record():
    misfits, count = set(), 0
    for path in sorted(shared("corpus").glob("*.tosa.mlir")):
        module = parse(path.read_text(), path.name)
        converter, nodes = Converter(module.context, records()), {}

        def visit(op, converter=converter, nodes=nodes):
            if op.name.startswith("tosa.") and not op.name.startswith("tosa.variable"):
                operands = [nodes.get(x) or leaf(converter.types.read(x.type)) for x in op.operands]
                nodes[op.results[0]] = converter.read(op, operands)
                if nodes[op.results[0]] is None:
                    misfits.add(f"{op.name} {op.location}")
            return ir.WalkResult.ADVANCE

        module.operation.walk(visit)
        count += len(nodes)
    assert count > 5000
    assert not misfits


def given(numbers, spelling):
    """An argument, and its value."""
    node = argument(spelling)
    data = wrap(numbers, node.type.width) if node.type.is_int else np.array(numbers)
    return node, Value(data.astype(dtype_of(node.type)))


def computed(op, *operands, to=None, **attrs):
    node = make(op, [node for node, _ in operands], to and tensor(to), **attrs)
    value = op.compute(node.head, *(value for _, value in operands))
    return np.where(value.mask, None, value.data.astype(object)).tolist()


def test_float_to_integer_rounds_to_even_and_saturates():
    x = given([0.5, 1.5, -2.5, 127.5, -1e30, inf, nan], "7xf32")
    assert computed(tosa.cast, x, to="7xi8") == [0, 2, -2, 127, -128, 127, None]
    assert computed(tosa.cast, given([2.0**31, -inf], "2xf32"), to="2xi32") == [2**31 - 1, -(2**31)]


def test_cast_reads_bits_as_told():
    x = given([255], "1xi8")
    assert computed(tosa.cast, x, to="1xi32") == [-1]
    assert computed(tosa.cast, x, to="1xi32", input_unsigned=True) == [255]
    assert computed(tosa.cast, given([255], "1xui8"), to="1xf32") == [255.0]
    assert computed(tosa.cast, given([1], "1xi1"), to="1xi32") == [1]


def test_scaled_product_rounds_half_up():
    x, y = given([3, -3, -(2**31)], "3xi32"), given([1, 1, -(2**31)], "3xi32")
    assert computed(tosa.mul, x, y, shift=1)[:2] == [2, -1]
    assert computed(tosa.mul, x, y, shift=63) == [0, 0, 1]


def test_negation_saturates():
    x = given([-128, 0, 127], "3xi8")
    assert computed(tosa.negate, x) == [127, 0, -127]
    assert computed(tosa.negate, x, input_zp=-5, output_zp=2) == [125, -3, -128]


def test_nan_modes():
    x = given([nan, 1.0], "2xf32")
    limits = {"min_val": Literal.of(F32, 2), "max_val": Literal.of(F32, 3)}
    assert computed(tosa.clamp, x, nan_mode="IGNORE", **limits) == [2.0, 2.0]
    assert computed(tosa.reduce_max, x, axis=0, nan_mode="IGNORE") == [1.0]
    assert np.isnan(computed(tosa.reduce_max, x, axis=0)[0])
    assert computed(tosa.argmax, x, axis=0) == 0
    assert computed(tosa.argmax, x, axis=0, nan_mode="IGNORE") == 1


def test_a_float_sum_starts_from_positive_zero():
    assert not np.signbit(computed(tosa.reduce_sum, given([-0.0], "1xf32"), axis=0)[0])


def test_a_dynamic_extent_of_one_stretches():
    assert computed(tosa.add, given([1], "?xi32"), given([1, 2], "?xi32")) == [2, 3]


@pytest.mark.parametrize(
    ("op", "operands"),
    [
        (tosa.add, [given([1, 2, 3], "?xi32"), given([1, 2], "?xi32")]),
        (tosa.intdiv, [given([1], "1xi32"), given([0], "1xi32")]),
        (tosa.gather, [given([[[1]]], "1x1x1xi32"), given([[1]], "1x1xi32")]),
        (tosa.table, [given([5], "1xi8"), given([1, 2], "2xi8")]),
    ],
)
def test_undefined(op, operands):
    with pytest.raises(Undefined):
        computed(op, *operands)


def test_an_average_does_not_count_padding():
    x = given([[[[2], [5]]]], "1x1x2x1xi8")
    window = {"kernel": (1, 2), "stride": (1, 1), "pad": (0, 0, 1, 0)}
    assert computed(tosa.avg_pool2d, x, acc_type=I32, **window) == [[[[2], [4]]]]


@pytest.mark.parametrize(
    "pattern",
    [
        tosa.add(argument("2xf32"), argument("f32")),
        tosa.abs(argument("0xf32")),
        tosa.abs(argument("2xsi8")),
        tosa.intdiv(argument("2xi8"), argument("2xi8")),
        tosa.negate(argument("2xi16"), input_zp=1),
        tosa.clamp(argument("2xi8"), min_val=Literal.of(I8, 3), max_val=Literal.of(I8, 2)),
        tosa.cast(argument("2xi1"), input_unsigned=True)[tensor("2xi8")],
        tosa.table(argument("?xi8"), argument("256xi8"))[tensor("2xi8")],
        tosa.slice(argument("4xf32"), start=(3,))[tensor("2xf32")],
        tosa.transpose(argument("f32"), perm=()),
        tosa.max_pool2d(argument("1x3x3x1xf32"), kernel=(2, 2), stride=(2, 2), pad=(0, 0, 0, 0)),
    ],
    ids=lambda pattern: pattern.op.name,
)
def test_rules_cannot_build(pattern):
    with pytest.raises(Unfit):
        built(pattern)
