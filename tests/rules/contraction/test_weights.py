import pytest
from architectures import batch_norm, conv, depthwise, linear
from layout_cases import assert_becomes, assert_spares, ids, text_of
from support import ops_after, optimised

PRODUCER, CONSUMER = "scale_and_shift_into_producer", "scale_and_shift_into_consumer"


def image(net):
    return net.input(1, 4, 4, 2)


def rows(net):
    return net.input(1, 3, 4)


def affine(x):
    shape = (*[1] * (len(x.shape) - 1), x.shape[-1])
    return x * x.net.scales(*shape) + x.net.scales(*shape)


def twice(x):
    return linear(x, 5), linear(x, 2)


def also_returned(x, use):
    return x, use(x)


# fmt: off
FIRES = [
    (PRODUCER, lambda n: batch_norm(conv(n.input(-1, 2, 4, 4), 3, 3)), "transpose conv2d transpose"),
    (PRODUCER, lambda n: batch_norm(depthwise(n.input(1, 2, 4, 4))), "transpose depthwise_conv2d transpose"),
    (PRODUCER, lambda n: affine(image(n).conv(n.weights(3, 3, 2, 3), 1, "depthwise_conv2d")), "depthwise_conv2d"),
    (PRODUCER, lambda n: affine(linear(rows(n), 5)), "matmul add"),
    (PRODUCER, lambda n: (n.weights(1, 2, 3) @ rows(n)) * n.scales(1, 2, 1), "matmul"),
    (PRODUCER, lambda n: (linear(rows(n), 5) @ n.input(1, 5, 8)) * 0.3, "matmul add matmul"),
    (PRODUCER, lambda n: batch_norm(n.input(1, 2, 4, 4)), "mul add"),
    (CONSUMER, lambda n: twice(affine(rows(n))), "matmul add matmul add"),
    (CONSUMER, lambda n: affine(image(n)).conv(n.weights(3, 2, 2, 2)), "conv2d"),
    (CONSUMER, lambda n: affine(image(n)).conv(n.weights(2, 2, 2, 3), 0, "depthwise_conv2d"), "depthwise_conv2d"),
    (CONSUMER, lambda n: (image(n) * 0.3).conv(n.weights(3, 3, 3, 2), 1), "conv2d"),
    (CONSUMER, lambda n: (rows(n) * (rows(n) * 0.5)) @ n.weights(1, 4, 2), "mul matmul"),
    ("tosa_pow_two", lambda n: rows(n).binary("pow", 2.0), "mul"),
]

SPARED = [
    (PRODUCER, lambda n: also_returned(image(n).conv(n.weights(3, 1, 1, 2)), affine)),
    (PRODUCER, lambda n: image(n).conv(n.weights(4, 1, 1, 2)) * n.scales(1, 1, 4, 1)),
    (PRODUCER, lambda n: image(n).conv(n.input(3, 1, 1, 2)) * 0.3),
    (PRODUCER, lambda n: (rows(n) @ n.weights(1, 4, 3)) * n.scales(1, 3, 1)),
    (PRODUCER, lambda n: rows(n) * n.scales(1, 3, 1) * n.scales(1, 1, 4)),
    (PRODUCER, lambda n: n.input(3, element="i32") * 3 * 5),
    (CONSUMER, lambda n: affine(image(n)).conv(n.weights(3, 3, 3, 2), 1)),
    (CONSUMER, lambda n: also_returned(affine(rows(n)), lambda x: linear(x, 2))),
    (CONSUMER, lambda n: (n.input(1, 4, 4) * n.scales(1, 4, 1)) @ n.weights(1, 4, 2)),
    ("tosa_pow_two", lambda n: rows(n).binary("pow", 3.0)),
    ("tosa_pow_two", lambda n: n.input(-1, 3).binary("pow", n.splat(2, (4, 3)))),
]
# fmt: on


@pytest.mark.parametrize(("rule", "case", "ops"), FIRES, ids=ids(FIRES))
def test_fires_only_in_the_pack(rule, case, ops):
    assert_becomes(rule, case, ops, rules="default,fast-math", tolerance=1e-5)
    assert rule not in optimised(text_of(case)).rules_fired


@pytest.mark.parametrize(("rule", "case"), SPARED, ids=ids(SPARED))
def test_does_not_fire(rule, case):
    assert_spares(rule, case)


def test_weights_need_no_data():
    text = text_of(lambda n: affine(image(n).conv(n.elided(3, 1, 1, 2))))
    assert ops_after(text, rules="default,fast-math") == ["tosa.mul", "tosa.conv2d"]
