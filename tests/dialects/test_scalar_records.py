"""The meanings of `arith` and `math`, against MLIR's own folder and against known answers."""

import operator
from random import Random

import numpy as np
import pytest
from scalar_text import outline, program

from eqopt.dialects.common import kernels
from eqopt.dialects.common.kernels import ROUNDING_MODES
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import scalar, tensor_of
from eqopt.egraph.terms.values import Literal, Undefined, Value, wrap
from eqopt.frontend.bindings import passmanager
from eqopt.frontend.text.parse import parse
from eqopt.rules import arith, math


def run(op, type_, *numbers, to=None, **attrs):
    """The result on scalars; None for poison."""
    inputs = (scalar(type_),) * len(numbers)
    head = Head.of(op, inputs, attrs, scalar(to) if to else op.infer(inputs, attrs))
    assert head.is_valid
    value = op.compute(head, *(Value(Literal.of(inputs[0], n).data) for n in numbers))
    return None if value.mask.any() else Literal.of(head.type, value.data).scalar


def assert_mlir_agrees(cases):
    """Each case is a call on constants and the type and number that we give for it."""
    module = parse(program("".join(f"{call}, " for call, _, _ in cases)), "<test>")
    passmanager().PassManager.parse("builtin.module(canonicalize)", module.context).run(
        module.operation
    )
    ours = outline(program("".join(f"k({number!r}, {type_}), " for _, type_, number in cases)))
    compared = [
        (case, a, b)
        for case, a, b in zip(cases, outline(str(module)), ours)
        if a.startswith("arith.constant")
    ]
    assert len(compared) > len(cases) // 2
    assert [(case, a) for case, a, b in compared if a != b] == []


@pytest.mark.parametrize("width", [1, 7, 32, 33, 64, 130])
def test_integers_agree_with_mlir(width):
    rng, type_, cases = Random(width), f"i{width}", []
    low, high = kernels.limits(width)
    names = "addi subi muli andi ori xori shli shrsi shrui minsi maxsi minui maxui divsi divui ceildivui floordivsi remsi remui"
    for name in names.split() * 12:
        a, b = (rng.choice([0, 1, -1, 3, low, high, rng.randint(low, high)]) for _ in "ab")
        try:
            if (number := run(getattr(arith, name), type_, a, b)) is not None:
                cases.append((f"{name}(k({a}, {type_}), {b})", type_, number))
        except Undefined:
            assert name.startswith(("div", "ceil", "floor", "rem"))
    assert_mlir_agrees(cases)


@pytest.mark.parametrize("type_", ["f16", "bf16", "f32", "f64"])
def test_floats_agree_with_mlir_in_every_rounding_mode(type_):
    rng, cases = Random(0), []
    info = kernels.float_info(scalar(type_))
    edges = [float(info.max), float(info.smallest_subnormal), 1.0, 1 + float(info.eps), 3.0, 0.1]
    for name in ["addf", "subf", "mulf", "divf"] * 10:
        for mode in ROUNDING_MODES:
            a, b = (rng.choice(edges) * rng.choice((1, -1)) for _ in "ab")
            number = run(getattr(arith, name), type_, a, b, rounding=mode)
            cases.append((f"{name}(k({a}, {type_}), {b}, rounding={mode!r})", type_, number))
    assert_mlir_agrees(cases)


@pytest.mark.parametrize(
    ("op", "type_", "numbers", "options", "expected"),
    [
        (arith.addi, "i8", (127, 1), {"overflow": ("nsw",)}, None),
        (arith.addi, "i8", (127, 1), {"overflow": ("nuw",)}, -128),
        (arith.muli, "i64", (2**32, 2**32), {"overflow": ("nuw",)}, None),
        (arith.shli, "i8", (64, 1), {"overflow": ("nsw",)}, None),
        (arith.shli, "i8", (1, 8), {}, None),
        (arith.shrui, "i8", (3, 1), {"exact": True}, None),
        (arith.divsi, "i8", (7, 2), {"exact": True}, None),
        (arith.ceildivsi, "i16", (-32768, -3), {}, 10923),
        (arith.trunci, "i32", (200,), {"to": "i8", "overflow": ("nsw",)}, None),
        (arith.trunci, "i32", (200,), {"to": "i8", "overflow": ("nuw",)}, -56),
        (arith.extui, "i8", (-1,), {"to": "i32", "nneg": True}, None),
        (arith.extui, "i64", (-1,), {"to": "i65"}, 2**64 - 1),
        (arith.cmpi, "i64", (-1, 1), {"predicate": "ugt"}, -1),
        (arith.fptosi, "f32", (2.0**31,), {"to": "i32"}, None),
        (arith.fptoui, "f32", (-0.9,), {"to": "i32"}, 0),
        (arith.fptoui, "f64", (2.0**63,), {"to": "i64"}, -(2**63)),
        (arith.truncf, "f64", (1 + 2**-8 + 2**-40,), {"to": "bf16"}, 1 + 2**-7),
        (arith.uitofp, "i64", (2**63 + 2**55 + 1,), {"to": "bf16"}, 2.0**63 + 2.0**56),
        (arith.addf, "f16", (6e4, 6e4), {"fastmath": ("ninf",)}, None),
        (arith.addf, "f32", (1.0, -1.0), {"rounding": "downward"}, -0.0),
        (arith.minimumf, "f32", (0.0, -0.0), {}, -0.0),
        (arith.maximumf, "f32", (1.0, np.nan), {}, np.nan),
        (arith.maxnumf, "f32", (1.0, np.nan), {}, 1.0),
        (arith.flush_denormals, "f32", (-1e-40,), {}, -0.0),
        (math.fma, "f32", (1 + 2**-12, 1 + 2**-12, 2.0**-80), {}, 1 + 2**-11 + 2**-23),
        (math.fma, "f64", (1e308, 10.0, -np.inf), {}, -np.inf),
        (math.fma, "f64", (1 + 2**-30, 1 - 2**-30, -1.0), {}, -(2.0**-60)),
        (math.round, "f64", (0.49999999999999994,), {}, 0.0),
        (math.round, "f32", (-2.5,), {}, -3.0),
        (math.cttz, "i100", (0,), {}, 100),
        (math.ctlz, "i8", (1,), {}, 7),
        (math.ipowi, "i32", (-1, -3), {}, -1),
    ],
)  # fmt: skip
def test_known_answers(op, type_, numbers, options, expected):
    assert repr(run(op, type_, *numbers, **options)) == repr(expected)


@pytest.mark.parametrize(("op", "a", "b"), [(arith.remui, 1, 0), (arith.floordivsi, -128, -1)])
def test_undefined_divisions(op, a, b):
    with pytest.raises(Undefined):
        run(op, "i8", a, b)


def test_operands_of_different_run_time_sizes_are_undefined():
    type_ = tensor_of([-1], scalar("i32"))
    head = Head.of(arith.addi, (type_, type_), {}, type_)
    with pytest.raises(Undefined):
        arith.addi.compute(head, Value(wrap([1], 32)), Value(wrap([1, 2], 32)))


@pytest.mark.parametrize("type_", ["f16", "bf16", "f32"])
def test_the_fast_kernels_round_as_exact_arithmetic_does(type_):
    type_, rng = scalar(type_), np.random.default_rng(0)
    a, b, c = kernels.to_float(
        rng.normal(size=(3, 300)) * 2.0 ** rng.integers(-14, 6, (3, 300)), type_
    )
    exact = kernels._by_fractions(lambda x, y, z: x * y + z, type_, (a, b, c), None)
    assert kernels.fma(type_, a, b, c).tobytes() == exact.tobytes()
    exact = kernels._by_fractions(operator.mul, type_, (a, b), None)
    assert kernels.arithmetic(operator.mul, type_, a, b).tobytes() == exact.tobytes()
