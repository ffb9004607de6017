"""Each record against StableHLO's reference interpreter, and where that is no judge against XLA."""

from random import Random

import jax
import numpy as np
import pytest
from jax.extend import backend
from support import shared

from eqopt.check import inputs
from eqopt.check.refinement import EXACT, Leeway, difference
from eqopt.dialects import records
from eqopt.dialects import stablehlo as hlo
from eqopt.dialects.stablehlo.dynamic import SIZED
from eqopt.dialects.stablehlo.indexing import Indexing
from eqopt.dialects.stablehlo.regions import comparing
from eqopt.dialects.stablehlo.windows import Layouts
from eqopt.egraph.terms.nodes import leaf, make
from eqopt.egraph.terms.ops import OPAQUE, RESULT
from eqopt.egraph.terms.types import DYNAMIC, F32, I32, scalar, tensor_of
from eqopt.egraph.terms.values import Undefined, Value, wrap
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.lift import lift
from eqopt.frontend.text.parse import parse
from eqopt.hlo.reference import can_interpret, interpret
from eqopt.verify.writer import writing

OPS = {name: op for name, op in records().items() if "hlo." in name and op not in SIZED}
ELEMENTS = ["f32", "i32", "ui8", "i1", "complex<f32>", "bf16"]
SHAPES = [(2, 3, 4), (4, 3), (2, 4, 3, 2), (5,), (3, 3)]
ROWS = Indexing(within=(1,), collapsed=(0,), indexed=(0,), vector_axis=1)
FILTER = {"layouts": Layouts(*[(0, 1, 2)] * 3), "groups": 1, "batch_groups": 1}
POSITIVE = (
    "chlo.top_k",
    "chlo.zeta",
    "chlo.polygamma",
    "chlo.lgamma",
    "chlo.digamma",
    "stablehlo.batch_norm",
)


def program(node):
    with writing() as writer:
        for arg in node.args:
            writer.value(arg)
        writer.finish(
            [make(RESULT, [node], index=i) for i in range(len(node.type.parts))] or [node]
        )
        return writer.text()


def computed(node, values):
    result = node.op.compute(node.head, *values)
    return result if isinstance(result, tuple) else (result,)


def in_xla(text, types, values):
    client = backend.get_backend("cpu")
    options = backend.get_compile_options(num_replicas=1, num_partitions=1)
    given = [
        v.data.astype(t.element.text.replace("i", "int")) if t.is_int else v.data
        for t, v in zip(types, values)
    ]
    results = client.compile_and_load(text, client.devices()[:1], options).execute(
        list(map(jax.device_put, given))
    )
    return [
        Value(wrap(np.asarray(r), 32) if r.dtype.kind in "iu" else np.asarray(r)) for r in results
    ]


def trials(op, rng):
    bits = np.random.default_rng(0)
    for element in ELEMENTS:
        if sample := op.sample(rng, tensor_of(rng.choice(SHAPES), scalar(element))):
            types, attrs, result = sample
            node = make(op, map(leaf, types), result, **attrs)
            is_complex = any(type_.is_complex for type_ in types)
            is_hardy = op.exact(node.head) or (op.lanes and not is_complex)
            style = "positive" if op.name.startswith(POSITIVE) else "edges" if is_hardy else "small"
            yield node, [inputs.draw(bits, type_, type_.dims, style) for type_ in types]


def assert_agrees(node, values, oracle):
    wanted = oracle(program(node), node.head.inputs, values)
    leeway = EXACT if node.op.exact(node.head) else Leeway(0.05 if node.type.width == 16 else 1e-4)
    assert [difference(*pair, leeway) for pair in zip(wanted, computed(node, values))] == [
        None
    ] * len(wanted)


LACKING = [
    "broadcast",
    "dot",
    "fft",
    "triangular_solve",
    "batch_norm_grad",
    "batch_norm_inference",
    "batch_norm_training",
]


@pytest.mark.parametrize(
    "name", sorted(OPS.keys() - {f"stablehlo.{n}" for n in (*LACKING, "cholesky")})
)
def test_meaning_is_the_interpreters(name):
    rng, count = Random(name), 0
    for _ in range(40):
        for node, values in trials(OPS[name], rng):
            if can_interpret(node.head, values):
                assert_agrees(node, values, interpret)
                count += 1
        if count >= 3:
            return
    pytest.fail("too few samples")


@pytest.mark.parametrize("name", [*LACKING, "convolution"])
def test_meaning_is_xlas(name):
    rng = Random(name)
    found = [
        t
        for _ in range(4)
        for t in trials(getattr(hlo, name), rng)
        if t[0].head.inputs[0].real.element is F32
    ]
    assert len(found) >= 2
    for node, values in found[:2]:
        assert_agrees(node, values, in_xla)


@pytest.mark.parametrize(
    ("op", "operands", "attrs"),
    [
        (hlo.divide, [[7, -7, -(2**31)], [0, 2, -1]], {}),
        (hlo.remainder, [[7, -7, -(2**31)], [0, 2, -1]], {}),
        (hlo.convert, [[np.nan, 3e9, -np.inf, -2.5]], {}),
        (hlo.cholesky, [[[4.0, 2.0], [2.0, 10.0]]], {"lower": True}),
    ],
    ids=str,
)
def test_what_the_interpreter_lacks_is_xlas(op, operands, attrs):
    arrays = [np.array(numbers) for numbers in operands]
    values = [Value(a.astype(np.float32) if a.dtype.kind == "f" else a) for a in arrays]
    args = [leaf(tensor_of(a.shape, F32 if a.dtype.kind == "f" else I32)) for a in arrays]
    result = args[0].type.with_element(I32) if op is hlo.convert else None
    assert_agrees(make(op, args, result, **attrs), values, in_xla)


def test_total_order_parts_zeros_and_nans():
    x = leaf(tensor_of([3], F32))
    node = make(hlo.compare, [x, x], direction="LT", total_order=True)
    sides = [
        Value(np.array(side, np.float32))
        for side in ([-0.0, np.inf, -np.nan], [0.0, np.nan, -np.inf])
    ]
    assert computed(node, sides)[0].data.all()


@pytest.mark.parametrize(
    ("op", "data", "lists", "attrs", "shape"),
    [
        (hlo.dynamic_broadcast_in_dim, [(2, 3)], [[2, 4, 3]], {"axes": (0, 2)}, (2, 4, 3)),
        (hlo.dynamic_reshape, [(2, 3)], [[3, 2]], {}, (3, 2)),
        (hlo.dynamic_iota, [], [[3, 2]], {"axis": 1}, (3, 2)),
        (hlo.dynamic_pad, [(2, 3), ()], [[1, -1], [0, 2], [0, 1]], {}, (3, 6)),
        (hlo.dynamic_gather, [(4, 3), (2, 1)], [[1, 2]], {"axes": ROWS}, (2, 2)),
        (hlo.dynamic_conv, [(1, 2, 4), (2, 1, 3)], [[[2, -1]]], FILTER, (1, 1, 3)),
        (hlo.real_dynamic_slice, [(2, 3)], [[1, 0], [2, 3], [1, 2]], {}, (1, 2)),
    ],
    ids=str,
)
def test_sizes_as_operands(op, data, lists, attrs, shape):
    arrays = [np.arange(np.prod(dims, dtype=int)).reshape(dims) * 5 - 1 for dims in data]
    values = [Value(np.array(numbers)) for numbers in (*arrays, *lists)]
    args = [leaf(tensor_of(value.data.shape, I32)) for value in values]
    node = make(op, args, tensor_of(shape, I32), **attrs)
    if op is hlo.real_dynamic_slice:  # it is not in the specification
        assert np.array_equal(computed(node, values)[0].data, arrays[0][1:, ::2])
    else:
        assert_agrees(node, values, interpret)
    with pytest.raises(Undefined):
        computed(node, [*values[:-1], Value(values[-1].data + 1)])


def test_operands_of_a_body_must_agree_at_run_time():
    x = leaf(tensor_of([DYNAMIC], I32))
    node = make(hlo.sort, [x, x], body=comparing("LT", [x.type] * 2))
    with pytest.raises(Undefined):
        computed(node, [Value(np.arange(count)) for count in (3, 1)])


def test_every_pure_op_of_the_corpus_is_a_term():
    others = set()
    for path in shared("corpus/stablehlo").glob("[elsw]*.mlir"):
        module = parse(path.read_text(), path.name)
        with module.context:
            for function in lift(module, Converter(module.context, records())):
                others.update(op.name for op in function.pinned)
                others.update(node.head.name for node in function.definitions if node.op is OPAQUE)
    stays = {f"stablehlo.{name}" for name in ("while", "return", "custom_call")}
    assert others == {*stays, "func.call", "func.return"}
