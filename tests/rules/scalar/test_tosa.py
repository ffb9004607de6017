"""Each TOSA rule alone: what it makes of a term, and terms that it must leave as they are."""

from math import inf, nan

import pytest
from support import function, ops_after, optimised
from tosa_programs import (
    argument,
    arguments_of,
    built,
    constant,
    outline,
    program,
    returned,
    tensor,
)

from eqopt.dialects import tosa
from eqopt.dialects.tosa import add, logical_not, maximum, minimum, mul, negate, select, sub
from eqopt.dialects.tosa.common import shape_operand, shape_type
from eqopt.egraph.terms.types import F32, I32
from eqopt.egraph.terms.values import Literal
from eqopt.rules.scalar import released

f, g = argument("4xf32"), argument("4xf32")
i, j, k = (argument("4xi32") for _ in range(3))
p, q = argument("4xi1"), argument("4xi1")
byte, half, one, one_flag = map(argument, ("4xi8", "4xf16", "1xi32", "1xi1"))
some, others, some_flags = map(argument, ("?xi32", "?xi32", "?xi1"))
image, byte_image, pixel = map(argument, ("1x3x3x1xf32", "1x3x3x1xi8", "1x1x1x2xf32"))
row, int_row, grid = map(argument, ("1x4xf32", "1x4xi32", "2x4xi32"))
rows = argument("1x3x2xf32")
IGNORE = {"nan_mode": "IGNORE"}
TRUE, FALSE = constant(1, "1xi1"), constant(0, "1xi1")


def real(number):
    return constant(number, "1xf32")


def whole(number):
    return constant(number, "1xi32")


def clamp(x, low, high, **attrs):
    element = built(x).type.element
    limits = {"min_val": Literal.of(element, low), "max_val": Literal.of(element, high)}
    return tosa.clamp(x, **limits, **attrs)


def cast(x, element, unsigned=False):
    return tosa.cast(x, input_unsigned=unsigned)[tensor(f"4x{element}")]


def padded(x, filler, channels=0):
    filler = constant(filler, f"1x{x.type.element}")
    return tosa.pad(x, filler, low=(0, 1, 0, 0), high=(0, 0, 1, channels))


def pool(op, x, kernel=2, pad=(0, 0, 0, 0), stride=1, **attrs):
    return op(x, kernel=(kernel, kernel), stride=(stride, stride), pad=pad, **attrs)


FILTERS = {F32: argument("1x2x2x1xf32"), I32: argument("1x2x2x1xi8"), 2: argument("1x2x2x2xf32")}
BIASES = {F32: argument("1xf32"), I32: argument("1xi32")}


def conv(x, pad=(0, 0, 0, 0), acc=F32, filters=None, **attrs):
    window = {"pad": pad, "stride": (1, 1), "dilation": (1, 1)}
    return tosa.conv2d(x, FILTERS[filters or acc], BIASES[acc], acc_type=acc, **window, **attrs)


def rescale(multiplier, shift, **attrs):
    flags = dict.fromkeys(("per_channel", "input_unsigned", "output_unsigned"), False)
    scale = whole(multiplier), constant(shift, "1xi8")
    return tosa.rescale(byte, *scale, scale32=True, rounding_mode="SINGLE_ROUND", **flags, **attrs)


def resize(mode, offset=0):
    grid = {"scale": (2, 2, 1, 1), "offset": (offset, 0), "border": (offset, 0)}
    return tosa.resize(image, mode=mode, **grid)


def along(op, x, axis=0):
    return op(x, axis=axis)


# For each rule: pairs of a term and what it becomes, and lone terms, which stay.
CASES = {
    "tosa_min_max_to_clamp": [
        (minimum(maximum(f, real(0)), real(6)), clamp(f, 0, 6)),
        (maximum(real(0), minimum(real(6), f)), clamp(f, 0, 6)),
        (minimum(maximum(f, real(7)), real(6)), clamp(f, 6, 6)),
        (minimum(maximum(f, real(0), **IGNORE), real(6)), clamp(f, 0, 6, **IGNORE)),
        maximum(minimum(f, real(6), **IGNORE), real(0)),  # NaN ends at the upper limit
        minimum(maximum(f, real(nan)), real(6)),
        minimum(maximum(i, whole(0)), whole(6)),  # no profile has a clamp of i32
        minimum(maximum(argument("1xf32"), constant(0, "4xf32")), real(6)),
        minimum(maximum(f, constant([0, 1, 0, 1], "4xf32")), real(6)),
    ],
    "tosa_clamp_of_clamp": [
        (clamp(clamp(f, 2, 9), 1, 5), clamp(f, 2, 5)),
        (clamp(clamp(f, -9, -2), 1, 5), clamp(f, 1, 1)),
        (clamp(clamp(byte, -9, 3), 1, 5), clamp(byte, 1, 3)),
        (clamp(clamp(f, 2, 9, **IGNORE), 1, 5), clamp(f, 2, 5, **IGNORE)),
        (clamp(clamp(f, -0.0, 9), 0.0, 5), clamp(f, 0.0, 5)),
        clamp(clamp(f, 2, 9), 1, 5, **IGNORE),
    ],
    "tosa_clamp_of_min_max": [
        (clamp(maximum(f, real(2)), 1, 5), clamp(f, 2, 5)),
        clamp(minimum(f, real(2), **IGNORE), 1, 5),
    ],
    "tosa_min_max_of_clamp": [
        (minimum(clamp(f, 0, 9), real(6)), clamp(f, 0, 6)),
        minimum(clamp(f, 0, 9), real(6), **IGNORE),
    ],
    "tosa_clamp_to_type_range": [
        (clamp(byte, -128, 127), byte),
        (clamp(f, -inf, inf), f),
        clamp(byte, -127, 127),
        clamp(argument("4xui8"), 0, 127),
        clamp(f, -3.4028234663852886e38, 3.4028234663852886e38),
        clamp(f, -inf, inf, **IGNORE),
    ],
    "tosa_min_max_at_type_range": [
        (maximum(i, whole(-(2**31))), i),
        (minimum(f, real(inf)), f),
        minimum(f, real(inf), **IGNORE),
        minimum(i, whole(-(2**31))),
    ],
    "tosa_clamp_of_widened": [
        (clamp(cast(byte, "i16"), -128, 200), cast(byte, "i16")),
        (clamp(cast(byte, "f32", True), 0, 255), cast(byte, "f32", True)),
        clamp(cast(byte, "i16", True), -128, 200),
        clamp(cast(half, "f32"), -70000, 70000),
        clamp(cast(i, "f8E4M3FN"), 0, 1),
    ],
    "tosa_min_max_of_widened": [
        (maximum(cast(byte, "i32", True), whole(0)), cast(byte, "i32", True)),
        maximum(cast(byte, "i32"), whole(0)),
    ],
    "tosa_clamp_to_point": [(clamp(byte, 3, 3), constant(3, "4xi8")), clamp(f, 3, 3)],
    "tosa_cast_to_same_type": [(cast(i, "i32", True), i), cast(half, "bf16")],
    "tosa_cast_of_cast": [
        (cast(cast(byte, "i16", True), "i32"), cast(byte, "i32", True)),
        (cast(cast(i, "i64"), "i32"), i),
        (cast(cast(half, "f32"), "f16"), half),
        (cast(cast(i, "i16"), "i8"), cast(i, "i8")),
        (cast(cast(byte, "f32"), "f16"), cast(byte, "f16")),
        (cast(cast(p, "i32"), "i1"), p),
        cast(cast(byte, "i16"), "i32", True),
        cast(cast(i, "i8"), "i32"),
        cast(cast(i, "i8"), "i1"),
        cast(cast(i, "f32"), "f16"),  # rounds twice
        cast(cast(f, "f16"), "f32"),
        cast(cast(argument("4xi16"), "f32"), "i8"),  # saturates
        cast(cast(p, "i8"), "f32"),  # no profile casts i1 to a float
        cast(cast(half, "f32"), "bf16"),
    ],
    "tosa_narrowing_ignores_sign": [
        (sub(cast(i, "i8", True), cast(i, "i8")), sub(*[cast(i, "i8", True)] * 2)),
        sub(cast(i, "f16", True), cast(i, "f16")),
    ],
    "tosa_round_integer": [
        (tosa.floor(cast(i, "f32")), cast(i, "f32")),
        tosa.floor(cast(half, "f32")),
    ],
    "tosa_rescale_by_one": [
        (rescale(1 << 30, 30, input_zp=5, output_zp=5), byte),
        rescale(1 << 30, 30, input_zp=5),
        rescale(1 << 30, 31),
    ],
    "tosa_identity": [(tosa.identity(f), f), tosa.identity(some)[i.type]],
    "tosa_unit_operand": [
        (add(whole(0), some), some),
        (add(f, real(-0.0)), f),
        (sub(f, real(0.0)), f),
        (mul(i, whole(8), shift=3), i),
        (tosa.logical_and(p, TRUE), p),
        (tosa.arithmetic_right_shift(i, whole(0), round=True), i),
        add(f, real(0.0)),
        sub(whole(0), i),
        mul(i, whole(1), shift=3),
        add(one, constant(0, "4xi32")),
        add(some, constant(0, "4xi32"))[some.type],
    ],
    "tosa_absorbing_operand": [
        (mul(i, whole(0)), constant(0, "4xi32")),
        (tosa.logical_or(p, TRUE), constant(1, "4xi1")),
        mul(f, real(0)),
        mul(some, whole(0)),
    ],
    "tosa_zero_stays_zero": [
        (tosa.intdiv(whole(0), i), constant(0, "4xi32")),
        tosa.intdiv(i, whole(0)),
    ],
    "tosa_same_operands": [
        (tosa.equal(i, i), constant(1, "4xi1")),
        (tosa.greater(f, f), constant(0, "4xi1")),
        tosa.equal(f, f),
        sub(f, f),
    ],
    "tosa_idempotent": [(maximum(f, f), f), add(i, i)],
    "tosa_repeated_operand": [
        (maximum(f, maximum(f, g)), maximum(f, g)),
        maximum(f, maximum(f, g), **IGNORE),
    ],
    "tosa_absorption": [
        (minimum(i, maximum(i, j)), i),
        (tosa.logical_or(p, tosa.logical_and(q, p)), p),
        minimum(f, maximum(f, g)),
        minimum(some, maximum(some, others)),
    ],
    "tosa_merge_constants": [
        (mul(mul(i, whole(3)), whole(7)), mul(i, mul(whole(3), whole(7)))),
        mul(mul(f, real(3)), real(7)),
        mul(mul(i, whole(1 << 20)), whole(1 << 20))[tensor("4xi64")],
        mul(mul(i, whole(3), shift=1), whole(7), shift=1),
        add(add(grid, constant([[1], [2]], "2x1xi32")), constant([[1, 2, 3, 4]], "1x4xi32")),
    ],
    "tosa_add_then_subtract_constant": [
        (sub(add(i, whole(3)), whole(7)), add(i, sub(whole(3), whole(7)))),
        sub(add(f, real(3)), real(7)),
    ],
    "tosa_subtract_then_add_constant": [
        (add(sub(i, whole(3)), whole(7)), add(i, sub(whole(7), whole(3)))),
        add(sub(f, real(3)), real(7)),
    ],
    "tosa_subtract_two_constants": [
        (sub(sub(i, whole(3)), whole(7)), sub(i, add(whole(3), whole(7)))),
        sub(sub(f, real(3)), real(7)),
    ],
    "tosa_add_then_subtract": [
        (sub(add(one, i), one), i),
        sub(add(f, g), g),
        sub(add(some, others), others),
    ],
    "tosa_subtract_then_add": [(add(j, sub(i, j)), i), add(sub(f, g), g)],
    "tosa_subtract_difference": [(sub(j, sub(j, i)), i), sub(g, sub(g, f))],
    "tosa_negate_twice": [(negate(negate(f)), f), negate(negate(byte)), negate(negate(i))],
    "tosa_add_negated": [(add(negate(g), f), sub(f, g)), add(byte, negate(byte))],
    "tosa_subtract_negated": [(sub(f, negate(g)), add(f, g)), sub(negate(f), g)],
    "tosa_multiply_negated": [
        (mul(negate(f), negate(g)), mul(f, g)),
        mul(negate(i), negate(j))[tensor("4xi64")],
    ],
    "tosa_negate_before_scale": [
        (mul(negate(f), real(2)), mul(f, real(-2))),
        mul(negate(i), whole(3), shift=1),
    ],
    "tosa_negate_after_scale": [
        (negate(mul(f, real(0.0))), mul(f, real(-0.0))),
        negate(mul(byte, constant(3, "1xi8"))),
    ],
    "tosa_multiply_by_minus_one": [
        (mul(f, real(-1)), negate(f)),
        mul(byte, constant(-1, "1xi8")),
    ],
    "tosa_abs_of_abs": [(tosa.abs(tosa.abs(i)), tosa.abs(i)), tosa.abs(negate(i))],
    "tosa_abs_of_negated": [(tosa.abs(negate(f)), tosa.abs(f)), tosa.abs(negate(byte))],
    "tosa_round_twice": [(tosa.ceil(tosa.floor(f)), tosa.floor(f)), tosa.ceil(tosa.abs(f))],
    "tosa_not_twice": [(logical_not(logical_not(p)), p), tosa.bitwise_not(negate(i))],
    "tosa_opposite_operands": [
        (tosa.bitwise_or(tosa.bitwise_not(i), i), constant(-1, "4xi32")),
        tosa.bitwise_or(tosa.bitwise_not(i), j),
    ],
    "tosa_de_morgan": [
        (tosa.logical_and(logical_not(p), logical_not(q)), logical_not(tosa.logical_or(p, q))),
        tosa.logical_and(logical_not(p), q),
    ],
    "tosa_xor_twice": [
        (tosa.bitwise_xor(tosa.bitwise_xor(i, j), i), j),
        tosa.bitwise_xor(tosa.bitwise_xor(some, others), some),
    ],
    "tosa_xor_of_nots": [
        (tosa.logical_xor(logical_not(p), logical_not(q)), tosa.logical_xor(p, q)),
        tosa.logical_xor(logical_not(p), q),
    ],
    "tosa_xor_with_ones": [
        (tosa.logical_xor(p, TRUE), logical_not(p)),
        tosa.bitwise_xor(i, whole(1)),
    ],
    "tosa_not_greater": [
        (logical_not(tosa.greater(i, j)), tosa.greater_equal(j, i)),
        logical_not(tosa.greater(f, g)),
    ],
    "tosa_not_greater_equal": [
        (logical_not(tosa.greater_equal(i, j)), tosa.greater(j, i)),
        logical_not(tosa.greater_equal(f, g)),
    ],
    "tosa_add_float_zero": [(add(f, real(0)), f), add(f, real(1))],
    "tosa_multiply_by_float_zero": [(mul(f, real(0)), constant(0, "4xf32")), mul(f, real(2))],
    "tosa_log_of_exp": [(tosa.log(tosa.exp(f)), f), tosa.log(tosa.log(f))],
    "tosa_exp_of_log": [(tosa.exp(tosa.log(f)), f), tosa.exp(tosa.exp(f))],
    "tosa_reciprocal_twice": [
        (tosa.reciprocal(tosa.reciprocal(f)), f),
        tosa.reciprocal(tosa.rsqrt(f)),
    ],
    "tosa_select_same": [(select(p, f, f), f), select(some_flags, some, some)],
    "tosa_select_true": [(select(TRUE, i, one), i), select(TRUE, some, others)],
    "tosa_select_false": [(select(FALSE, one, i), i), select(FALSE, i, one)],
    "tosa_select_not": [
        (select(logical_not(p), f, g), select(p, g, f)),
        select(p, logical_not(p), q),
    ],
    "tosa_select_condition": [(select(p, TRUE, FALSE), p), select(p, whole(1), whole(0))],
    "tosa_select_opposite": [
        (select(p, FALSE, TRUE), logical_not(p)),
        select(one_flag, constant(0, "4xi1"), TRUE),
    ],
    "tosa_select_again_if_true": [
        (select(p, select(p, i, j), k), select(p, i, k)),
        select(one_flag, select(one_flag, one, some), one),
    ],
    "tosa_select_again_if_false": [
        (select(p, i, select(p, j, k)), select(p, i, k)),
        select(p, i, select(q, j, k)),
    ],
    "tosa_select_if_equal": [(select(tosa.equal(j, i), i, j), j), select(tosa.equal(f, g), f, g)],
    "tosa_select_greater": [
        (select(tosa.greater(i, j), i, j), maximum(i, j)),
        select(tosa.greater(f, g), f, g),
    ],
    "tosa_select_lesser": [
        (select(tosa.greater_equal(i, j), j, i), minimum(i, j)),
        select(tosa.greater(f, g), g, f),
    ],
    "tosa_reduce_unit_axis": [
        (along(tosa.reduce_max, row), row),
        (along(tosa.reduce_sum, int_row), int_row),
        along(tosa.reduce_sum, row),
        along(tosa.reduce_max, some)[some.type],
    ],
    "tosa_sum_unit_axis": [(along(tosa.reduce_sum, row), row), along(tosa.reduce_sum, row, 1)],
    "tosa_unit_sum_before_sum": [
        (along(tosa.reduce_sum, along(tosa.reduce_sum, row), 1), along(tosa.reduce_sum, row, 1)),
        along(tosa.reduce_sum, along(tosa.reduce_sum, grid), 1),
    ],
    "tosa_unit_sum_after_sum": [
        (along(tosa.reduce_sum, along(tosa.reduce_sum, f)), along(tosa.reduce_sum, f)),
        along(tosa.reduce_sum, along(tosa.reduce_sum, grid), 1),
    ],
    "tosa_position_on_unit_axis": [
        (along(tosa.argmax, row), constant(0, "4xi32")),
        along(tosa.argmax, row, 1),
    ],
    "tosa_reverse_unit_axis": [(along(tosa.reverse, row), row), along(tosa.reverse, some)],
    "tosa_reverse_twice": [
        (along(tosa.reverse, along(tosa.reverse, some)), some),
        along(tosa.reverse, along(tosa.reverse, grid), 1),
    ],
    "tosa_reduce_reversed": [
        (along(tosa.reduce_sum, along(tosa.reverse, i)), along(tosa.reduce_sum, i)),
        along(tosa.reduce_sum, along(tosa.reverse, f)),
    ],
    "tosa_gather_single_rows": [
        (tosa.row_gather(rows, int_row), tosa.gather(rows, int_row)),
        tosa.gather(rows, int_row),
    ],
    "tosa_gather_uniform": [
        (tosa.gather(constant(7, "1x3x2xf32"), int_row), constant(7, "1x4x2xf32")),
        tosa.gather(constant([[[1], [2]]], "1x2x1xf32"), int_row),
    ],
    "tosa_fold_shape": [
        (tosa.div_ceil_shape(given=((7, 4), (2, 2)))[shape_type(2)], shape_operand([4, 2])),
        (tosa.slice_shape(given=((7, 4, 3), (1,), (2,)))[shape_type(2)], shape_operand([4, 3])),
        tosa.dim(some, axis=0),
    ],
    "tosa_static_dim": [(tosa.dim(grid, axis=1), shape_operand([4])), tosa.dim(some, axis=0)],
    "tosa_pool_constant_window": [
        (pool(tosa.max_pool2d_adaptive, image, **IGNORE), pool(tosa.max_pool2d, image, **IGNORE)),
        pool(tosa.max_pool2d, image),
    ],
    "tosa_pool_one_element": [
        (pool(tosa.max_pool2d, image, 1), image),
        (pool(tosa.max_pool2d, pixel, 2, (1, 0, 0, 1)), pixel),
        (pool(tosa.avg_pool2d, byte_image, 1, acc_type=I32), byte_image),
        pool(tosa.avg_pool2d, byte_image, 1, acc_type=I32, input_zp=3),
        pool(tosa.avg_pool2d, image, 1, acc_type=F32),
        pool(tosa.max_pool2d, image, 3, (1, 1, 1, 1)),
    ],
    "tosa_average_one_float": [
        (pool(tosa.avg_pool2d, image, 1, acc_type=F32), image),
        pool(tosa.avg_pool2d, image, 1, stride=2, acc_type=F32),
    ],
    "tosa_resize_to_same_size": [
        (resize("NEAREST_NEIGHBOR"), image),
        resize("NEAREST_NEIGHBOR", offset=1),
        resize("BILINEAR"),
    ],
    "tosa_interpolate_to_same_size": [(resize("BILINEAR"), image), resize("BILINEAR", offset=1)],
    "tosa_pad_into_convolution": [
        (conv(padded(image, 0), (1, 0, 0, 0)), conv(image, (2, 0, 0, 1))),
        (
            conv(padded(byte_image, 5), acc=I32, input_zp=5),
            conv(byte_image, (1, 0, 0, 1), acc=I32, input_zp=5),
        ),
        conv(padded(byte_image, 0), acc=I32, input_zp=5),
        conv(padded(image, 0, channels=1), filters=2),
    ],
    "tosa_pad_into_max_pool": [
        (pool(tosa.max_pool2d, padded(image, -inf)), pool(tosa.max_pool2d, image, 2, (1, 0, 0, 1))),
        pool(tosa.max_pool2d, padded(image, 0)),
        pool(tosa.max_pool2d, padded(image, -inf), **IGNORE),
        pool(tosa.max_pool2d, padded(image, -inf), pad=(1, 0, 0, 0)),  # as wide as the kernel
    ],
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    for case in CASES[rule]:
        before, after = map(built, case if isinstance(case, tuple) else (case, case))
        arguments = arguments_of(before)
        result = optimised(program(before), rules=rule)
        assert outline(returned(result.ir, arguments)) == outline(after), case


def test_every_rule_has_a_case_that_fires_and_one_that_does_not():
    assert {name for name in vars(released) if name.startswith("tosa_")} <= set(CASES)
    for cases in CASES.values():
        assert {isinstance(case, tuple) for case in cases} == {True, False}


def test_a_reshape_is_understood_once_its_shape_is_folded():
    body = """
    %rows = tosa.dim %x axis(0) : (tensor<2x3xf32>) -> !tosa.shape<1>
    %columns = tosa.dim %x axis(1) : (tensor<2x3xf32>) -> !tosa.shape<1>
    %size = tosa.mul_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
    %r = tosa.reshape %x, %size : (tensor<2x3xf32>, !tosa.shape<1>) -> tensor<6xf32>"""
    assert ops_after(function("%x: tensor<2x3xf32>", body, "tensor<6xf32>")) == ["tosa.reshape"]


def test_a_shape_divided_by_zero_stays():
    body = """
    %z = tosa.const_shape values(dense<0> : tensor<1xindex>) : () -> !tosa.shape<1>
    %r = tosa.div_floor_shape %z, %z : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>"""
    assert ops_after(function("", body, "!tosa.shape<1>")) == ["tosa.div_floor_shape"]
