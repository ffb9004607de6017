"""`--tosa-to-linalg`: the form of its output, and its values when `mlir-runner` executes it."""

import math
from fractions import Fraction
from itertools import product
from random import Random

import numpy as np
import pytest
from executors import run_mlir
from support import function, op_names, optimised, shared
from tosa_programs import argument, built, constant, program, tensor

from eqopt.dialects import tosa
from eqopt.egraph.terms.nodes import leaf, make
from eqopt.egraph.terms.types import DYNAMIC, I8
from eqopt.egraph.terms.values import Literal, Undefined, Value, dtype_of, wrap

INTEGERS = ["i1", "i8", "i16", "i32", "i48", "i64", "ui8", "ui16"]
FLOATS = ["f16", "bf16", "f32", "f64"]
ELEMENTWISE = [op for name in tosa.__all__ if (op := getattr(tosa, name)).scalar]


def lowered(text, rules="none"):
    return optimised(text, rules=rules, tosa_to_linalg=True, mlir_print_op_generic=True).ir


def execute(text, calls):
    return [result for (result,) in run_mlir(text, calls)]


def run_lowered(cases, rules="none"):
    """The result of each (node, arrays), all in one process."""
    text, calls = "", []
    for number, (node, arrays) in enumerate(cases):
        text += program(node, arguments=list(arrays), name=f"f{number}")
        calls.append((f"f{number}", list(arrays.values())))
    result = lowered(text, rules)
    assert "tosa." not in result.replace('"tosa.const"', "")
    return execute(result, calls)


def edges(type_):
    """All 8-bit integers; otherwise the numbers around each place where a cast may go wrong."""
    if type_.is_int and type_.width <= 8:
        return wrap(np.arange(1 << type_.width), type_.width)
    near = [
        s * (2**n + d) for n in (0, 7, 8, 15, 16, 31, 47, 63) for d in (-1, 0, 1) for s in (1, -1)
    ]
    if type_.is_int:
        return wrap(near, type_.width)
    halves = [n + 0.5 for n in (-129, -128, -3, -2, -1, 0, 1, 2, 126, 127, 254, 255, 32767)]
    with np.errstate(over="ignore"):
        numbers = [*map(float, near), *halves, -0.0, 0.3, 1e-7, 1e30, math.inf, -math.inf]
        return np.array(numbers).astype(dtype_of(type_))


def specified_cast(number, source, target, input_unsigned):
    """The specification's words on Python's numbers, to owe nothing to the op's record."""
    if source.is_int and (input_unsigned or source.is_unsigned or source.width == 1):
        number %= 1 << source.width
    if target.is_float:
        with np.errstate(over="ignore"):
            return np.array(float(number)).astype(dtype_of(target))
    if target.width == 1:
        return -(number != 0)
    if source.is_float:
        low = 0 if target.is_unsigned else -(1 << target.width - 1)
        number = round(Fraction(min(max(number, low), low + (1 << target.width) - 1)))
    return wrap(number, target.width)


def assert_same_bits(found, expected, what):
    expected = np.asarray(expected, found.dtype)
    assert found.shape == expected.shape, what
    if found.dtype != np.int64:
        found, expected = found.astype(float), expected.astype(float)
        assert (np.signbit(found) == np.signbit(expected))[~np.isnan(expected)].all(), what
    np.testing.assert_array_equal(found, expected, err_msg=str(what))


@pytest.mark.parametrize("rules", ["none", "default"])
def test_every_cast_follows_the_specification(rules):
    cases = []
    for source, target, flag in product(INTEGERS + FLOATS, INTEGERS + FLOATS, (False, True)):
        if not flag or source in INTEGERS[1:]:
            x = argument(f"?x{source}")
            cast = built(tosa.cast(x, input_unsigned=flag)[tensor(f"?x{target}")])
            cases.append((cast, {x: edges(x.type)}))
    for (cast, arrays), found in zip(cases, run_lowered(cases, rules)):
        ((x, data),) = arrays.items()
        numbers = data.tolist() if x.type.is_int else data.astype(float).tolist()
        flag = cast.attrs["input_unsigned"]
        expected = [specified_cast(number, x.type, cast.type, flag) for number in numbers]
        assert_same_bits(found, expected, cast.head)


def drawn(rng, type_):
    shape = [rng.choice((1, 3)) if extent == DYNAMIC else extent for extent in type_.dims]
    small = [*range(-3, 8), *([math.nan, -0.0, 0.25, 1.5] if type_.is_float else [])]
    pool = rng.choice([small, [*small, *edges(type_)]])
    numbers = [rng.choice(pool) for _ in range(math.prod(shape))]
    if type_.is_int:
        return wrap([int(n) for n in numbers], type_.width).reshape(shape)
    return np.array([float(n) for n in numbers]).astype(dtype_of(type_)).reshape(shape)


@pytest.mark.parametrize("rules", ["none", "default"])
def test_every_op_agrees_with_the_evaluator(rules):
    rng, cases, expected = Random(0), [], []
    hints = ["4x8xf32", "4x8xi8", "4x8xi32", "?x8xi16", "?x?xf32", "i32"]
    for op, hint in product(ELEMENTWISE, hints):
        for _ in range(50):
            inputs, attrs, type_ = op.sample(rng, tensor(hint))
            node = make(op, map(leaf, inputs), type_, **attrs)
            arrays = {x: drawn(rng, x.type) for x in node.args}
            try:
                expected.append(op.compute(node.head, *map(Value, arrays.values())))
            except Undefined:
                continue
            cases.append((node, arrays))
            break
    assert {node.op for node, _ in cases} == set(ELEMENTWISE)
    for (node, _), value, found in zip(cases, expected, run_lowered(cases, rules)):
        assert found.shape == value.data.shape, node.head
        found, data = found[~value.mask], value.data[~value.mask]
        if node.op.exact(node.head):
            assert_same_bits(found, data, node.head)
        else:
            tolerance = 1e-5 if node.type.width >= 32 else 2e-2
            found, data = found.astype(float), data.astype(float)
            np.testing.assert_allclose(found, data, tolerance, 1e-7, err_msg=str(node.head))


def test_a_dynamic_extent_of_one_stretches():
    shapes = [("?x?", "?x?"), ("?x1", "2x?"), ("?x3", "1x?")]
    cases, expected = [], []
    for spellings, sizes in product(shapes, product((1, 2), (1, 3), (1, 2), (1, 3))):
        x, y = (argument(f"{spelling}xi32") for spelling in spellings)
        if all(d in (DYNAMIC, n) for d, n in zip(x.type.dims + y.type.dims, sizes)):
            a, b = (np.arange(math.prod(s)).reshape(s) for s in (sizes[:2], sizes[2:]))
            cases.append((built(tosa.sub(x, y)), {x: 10 * a + 10, y: b}))
            expected.append(10 * a + 10 - b)
    for found, difference in zip(run_lowered(cases), expected):
        assert_same_bits(found, difference, "sub")


@pytest.mark.parametrize("rules", ["none", "default"])
def test_a_whole_model_gives_the_same_outputs(rules):
    text = shared("corpus/llama_blocks_tiny_weights.tosa.mlir").read_text()
    data = np.load(shared("corpus/llama_blocks_tiny_weights.io.npz"))
    call = "main", [data["input0"]]
    after = lowered(text, rules)
    assert not {op.name for op in ELEMENTWISE} & set(op_names(after))
    (found,) = execute(after, [call])
    (before,) = execute(optimised(text, rules="none", mlir_print_op_generic=True).ir, [call])
    assert_same_bits(found, before, "llama")
    np.testing.assert_allclose(found, data["output0"], atol=1e-5)


def test_shifts_and_zero_points_may_come_at_run_time():
    text = """
    func.func @mul(%x: tensor<3xi32>, %shift: tensor<1xi8>) -> tensor<3xi32> {
      %r = tosa.mul %x, %x, %shift : (tensor<3xi32>, tensor<3xi32>, tensor<1xi8>) -> tensor<3xi32>
      return %r : tensor<3xi32>
    }
    func.func @square(%x: tensor<1xf32>, %shift: tensor<1xi8>) -> tensor<1xf32> {
      %r = tosa.mul %x, %x, %shift : (tensor<1xf32>, tensor<1xf32>, tensor<1xi8>) -> tensor<1xf32>
      return %r : tensor<1xf32>
    }
    func.func @negate(%x: tensor<3xi8>, %zp: tensor<1xi8>) -> tensor<3xi8> {
      %r = tosa.negate %x, %zp, %zp : (tensor<3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<3xi8>
      return %r : tensor<3xi8>
    }"""
    cases = [
        ("mul", "3xi32", [3, -5, 65536], 0, [9, 25, 0]),
        ("mul", "3xi32", [3, -5, 65536], 2, [2, 6, 2**30]),
        ("square", "1xf32", [1.5], 0, [2.25]),
        ("negate", "3xi8", [-128, 0, 127], -3, [122, -6, -128]),
    ]
    calls = [
        (name, [np.array(data, dtype_of(x)), np.array([parameter])])
        for name, spelling, data, parameter, _ in cases
        for x in [tensor(spelling)]
    ]
    assert "tosa." not in lowered(text)
    assert [found.tolist() for found in execute(lowered(text), calls)] == [c[-1] for c in cases]


def test_only_an_operand_that_may_stretch_is_gathered():
    x, y = argument("?x4xf32"), argument("1x4xf32")
    assert "tensor.extract" not in op_names(lowered(program(built(tosa.add(x, y)))))
    assert "tensor.extract" not in op_names(lowered(program(built(tosa.mul(x, x)))))
    assert "tensor.extract" in op_names(lowered(program(built(tosa.add(x, argument("?x4xf32"))))))


def test_uniform_constants_move_into_the_body():
    text = program(built(tosa.mul(argument("4xf32"), constant(2, "1xf32"))))
    assert "tosa.const" not in lowered(text)


def test_bodies_are_simplified():
    limits = {"min_val": Literal.of(I8, -128), "max_val": Literal.of(I8, 5)}
    text = program(built(tosa.clamp(argument("4xi8"), **limits)))
    assert op_names(lowered(text))[2:] == ["arith.maxsi", "arith.minsi"]
    assert op_names(lowered(text, "default"))[2:] == ["arith.minsi"]


def test_ops_in_regions_are_lowered_in_place():
    body = """
    %r = scf.if %p -> tensor<2xi32> {
      %q = tosa.intdiv %x, %y : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
      scf.yield %q : tensor<2xi32>
    } else {
      scf.yield %x : tensor<2xi32>
    }"""
    text = function("%p: i1, %x: tensor<2xi32>, %y: tensor<2xi32>", body, "tensor<2xi32>")
    assert op_names(lowered(text)) == ["scf.if", "tensor.empty", "linalg.generic", "arith.divsi"]


@pytest.mark.parametrize(
    ("type_", "op", "cause"),
    [
        ("tensor<*xf32>", "tosa.abs", "has no rank"),
        ("tensor<2xi8>", "tosa.ceil", "tosa.ceil on i8"),
        ("tensor<2x!quant.uniform<i8:f32, 0.5>>", "tosa.abs", "quant.uniform"),
        ('tensor<2xf32, "packed">', "tosa.abs", "no lowering takes"),
    ],
)
def test_what_cannot_be_lowered_stays_with_a_warning(type_, op, cause):
    text = function(f"%x: {type_}", f"%r = {op} %x : ({type_}) -> {type_}", type_)
    result = optimised(text, tosa_to_linalg=True)
    assert op_names(result.ir) == [op]
    (warning,) = result.notes
    assert f":2:6: warning: {op} is not lowered" in warning
    assert cause in warning
