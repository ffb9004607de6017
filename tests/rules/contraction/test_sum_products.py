"""Programs as people write them: what each pack gains, and what it must leave alone.

Each is checked on data against the input in float64.
"""

import numpy as np
import pytest
from support import function, op_names, optimised
from tosa_builder import program

from eqopt.costs import work_function
from eqopt.tuning.leanings import leanings

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax

FAST, SQUARES = "default,fast-math", "default,fast-math,expand-squares"
N = 48
EYE = np.eye(N, dtype=np.float32)


def data(shapes):
    """`4x3` is normal floats, and `i4` is positions, of which some are out of range."""
    rng, arrays = np.random.default_rng(0), []
    for word in shapes.split():
        shape = [int(n) for n in word.lstrip("i").split("x")]
        is_int = word.startswith("i")
        arrays.append(rng.integers(-2, N + 2, shape, "i4") if is_int else rng.normal(size=shape))
    return [a if a.dtype == "i4" else a.astype("f4") for a in arrays]


def run(build, arrays, rules, **options):
    text = jax.jit(build, keep_unused=True).lower(*arrays).as_text()
    result = optimised(text, rules=rules, check=True, inputs=arrays, **options)
    assert (result.stop_reason, result.check) == ("saturated", "refines")
    return result


def gain(result):
    return result.cost_before.work / result.cost_after.work


def conv(x, kernel):
    layouts = "NHWC", "HWIO", "NHWC"
    return lax.conv_general_dilated(x, kernel, (1, 1), "SAME", dimension_numbers=layouts)


def pool(x, start=0.0, combine=lax.add, stride=4):
    return lax.reduce_window(x, start, combine, (1, 4, 4, 1), (1, stride, stride, 1), "VALID")


def distances(x, y):
    return ((x[:, None] - y) ** 2).sum(-1)


def split_attention(q, latent, w):
    keys, values = jnp.split(latent @ w, 2, axis=1)
    return jax.nn.softmax(keys @ q / N) @ values


def layer(w, x):
    return jnp.tanh(x @ w / 8)


def example_norms(w, xs):
    grads = jax.vmap(jax.grad(lambda w, x: layer(w, x).sum()), (None, 0))(w, xs)
    return (grads**2).sum((1, 2))


def ring(*cores):
    total = jnp.eye(16)
    for a, b in zip(cores[::2], cores[1::2]):
        total = total @ jnp.einsum("isk,jsl->ijkl", a, b).reshape(16, 16) / 4
    return jnp.ones(16) @ total


GAINS = {
    "chain": ("48x48 48x48 48", lambda a, b, x: a @ b @ x, 4),
    "low_rank": ("48 48x48 48x2 2x48", lambda x, w, a, b: x @ (w + 0.5 * a @ b), 2),
    "factoring": ("48x48 48x48 48x48", lambda x, a, b: x @ a - 2 * (x @ b), 1.3),
    "reflection": ("48x48 48", lambda a, v: (jnp.eye(N) - 2 * jnp.outer(v, v)) @ a, 2),
    "kronecker": ("8x8 8x8 64", lambda a, b, x: jnp.kron(a, b) @ x, 8),
    "mean": ("48x48 48x48 48", lambda x, w, b: (x @ w + b).mean(0), 6),
    "batched_trace": ("2x48x48 2x48x48", lambda a, b: jnp.trace(a @ b, axis1=1, axis2=2), 3),
    "diagonal": ("48x4 48x4", lambda a, b: jnp.diag(a @ b.T), 6),
    "constant_identity": ("48 48x48", lambda d, x: (EYE * d) @ x, 5),
    "band": ("47 48x48", lambda d, x: jnp.diag(d, 1) @ x, 3),
    "embedding": ("i16 48x48", lambda i, t: jax.nn.one_hot(i, N) @ t, 2),
    "cluster_sums": ("i96 96x16", lambda i, x: jax.nn.one_hot(i, N).T @ x, 2),
    "confusion": ("i96 i96", lambda i, j: jax.nn.one_hot(i, N).T @ jax.nn.one_hot(j, N), 4),
    "segments": ("i256 256x16 16x48", lambda i, x, w: jax.ops.segment_sum(x @ w, i, 8), 3),
    "blocks": ("48x48 48x48 96x48", lambda a, b, x: jax.scipy.linalg.block_diag(a, b) @ x, 1.3),
    "padding": ("8x8 48x48", lambda x, w: jnp.pad(x, ((0, 40), (40, 0))) @ w, 5),
    "split": ("48 96x24 24x96", split_attention, 4),
    "pooled": ("1x8x8x48 1x1x48x48", lambda x, k: pool(conv(x, k)), 3),
    "example_norms": ("48x48 16x48", example_norms, 5),
    "jacobian": ("48x48 48 48", lambda w, x, v: jax.jacfwd(layer, 1)(w, x) @ v, 4),
    "gradient_of_diagonal": (
        "48x8 48x8",
        jax.grad(lambda a, b: jnp.tanh(jnp.diag(a @ b.T)).sum()),
        4,
    ),
    "thirty_tensors": ("4x2x4 " * 30, ring, 3),
}


@pytest.mark.parametrize("name", GAINS)
def test_fast_math_saves_work(name):
    shapes, build, least = GAINS[name]
    result = run(build, data(shapes), FAST)
    assert "float_sum_products" in result.rules_fired
    assert gain(result) > least


@pytest.mark.parametrize("name", ["chain", "factoring", "mean", "constant_identity", "embedding"])
def test_floats_are_not_reordered_by_default(name):
    shapes, build, _ = GAINS[name]
    assert gain(run(build, data(shapes), "default")) < 1.1


def test_distribution_depends_on_the_shapes():
    result = run(GAINS["low_rank"][1], data("512x16 16x16 16x4 4x16"), FAST)
    assert op_names(result.ir).count("stablehlo.dot_general") == 2


def test_integers_are_reordered_by_default_even_if_they_wrap():
    arrays = [array * 77777 for array in data("i48x48 i48x48 i48")]
    result = run(GAINS["chain"][1], arrays, "default")
    assert "integer_sum_products" in result.rules_fired and gain(result) > 4


@pytest.mark.parametrize(("size", "element"), [("8", "i1"), ("?", "i32")])
def test_booleans_and_unknown_sizes_are_not_planned(size, element):
    matrix, vector = f"tensor<{size}x{size}x{element}>", f"tensor<{size}x{element}>"
    dot = "stablehlo.dot_general {}, contracting_dims = [1] x [0] : ({}, {}) -> {}".format
    body = f"%p = {dot('%a, %a', *[matrix] * 3)}\n%r = {dot('%p, %x', matrix, vector, vector)}"
    assert not optimised(function(f"%a: {matrix}, %x: {vector}", body, vector)).rules_fired


def test_a_repeated_operand_is_read_once_by_default():
    def scores(q, k):
        return jnp.einsum("hd,htd->ht", q, jnp.repeat(k, 4, axis=0))

    result = run(scores, data("8x16 2x48x16"), "default")
    assert "views_into_contractions" in result.rules_fired and gain(result) > 3


def test_only_its_own_pack_expands_a_square():
    arrays = data("48x16 48x16")
    assert "dot_general" not in run(distances, arrays, FAST).ir
    assert "dot_general" in run(distances, arrays, SQUARES, tolerance=1e-5).ir


def test_an_expanded_square_is_never_negative():
    x = data("48x16")[0] + 100
    text = run(distances, [x, x], SQUARES, tolerance=1).ir
    assert "dot_general" in text and op_names(text)[-1] == "stablehlo.maximum"


def test_a_select_still_hides_a_nan():
    x, w, keep = data("48x48 48x48 48")
    x[keep <= 0] = np.nan
    result = run(lambda x, w, k: jnp.where(k[:, None] > 0, x @ w, 0).sum(0), [x, w, keep], FAST)
    assert gain(result) > 3


def test_a_slice_still_hides_a_nan():
    x, w, weights = data("48x48 48x48 47")
    x[0] = np.nan
    assert gain(run(lambda x, w, c: c @ (x @ w)[1:], [x, w, weights], FAST)) > 3


@pytest.mark.parametrize(
    "after",
    [
        lambda y: pool(y, -jnp.inf, lax.max),
        lambda y: pool(y, stride=2),
        lambda y: jnp.zeros((4, 48)).at[np.arange(64) % 4].max(y.reshape(64, 48)),
        lambda y: jnp.zeros((4, 48)).at[np.arange(64) % 4].set(y.reshape(64, 48)),
    ],
)
def test_what_is_no_plain_sum_stays_behind_a_convolution(after):
    assert gain(run(lambda x, k: after(conv(x, k)), data("1x8x8x48 1x1x48x48"), FAST)) < 1.2


def test_a_plan_keeps_the_highest_precision():
    result = run(
        lambda a, b, x: jnp.dot(a, b, precision="highest") @ x, data("48x48 48x48 48"), FAST
    )
    assert gain(result) > 4 and result.ir.count("HIGHEST, HIGHEST") == 2


def test_the_order_of_operands_is_a_choice_for_the_tuner():
    costs, arrays = leanings(work_function("xla")), data("8x256 256x256")
    left, right = (
        run(
            lambda x, w: x @ w.T, arrays, "default", cost=costs[f"larger operands on the {side}"]
        ).ir
        for side in ("left", "right")
    )
    assert "dot_general %arg1, %arg0" in left and "dot_general %arg0, %arg1" in right


def test_xla_is_kept_from_swapping_the_operands_back():
    result = run(lambda x, w: jnp.tanh(x @ w.T), data("8x256 256x256"), "default", cost="xla")
    assert "(tensor<256x8x1xf32>) -> tensor<1x8x256xf32>" in result.ir
    assert optimised(result.ir, cost="xla").ir == result.ir


def tosa_pooled(net):
    y = net.input(1, 8, 8, N).conv(net.input(N, 1, 1, N))
    attrs = "kernel([8, 8]) stride([1, 1]) pad([0, 0, 0, 0]) acc_type(f32)"
    zero = net.splat(0, (1,))
    return y.op("avg_pool2d", zero, zero, attrs=attrs, shape=(1, 1, 1, N))


def tosa_low_rank(net):
    return net.input(1, 1, N) @ (net.input(1, N, N) + net.input(1, N, 4) @ net.input(1, 4, N))


TOSA = [
    tosa_pooled,
    tosa_low_rank,
    lambda net: (net.input(2, N, N) @ net.input(2, N, N) + net.input(1, 1, N)).mean(1),
    lambda net: net.input(1, 8, 8, 4).conv(net.input(N, 1, 1, 4)).conv(net.input(4, 1, 1, N)),
    lambda net: net.input(1, N, 4).pad(2, 0, N - 4) @ net.input(1, N, N),
    lambda net: (
        net.input(1, N, 4).concat(2, net.input(1, 1, 92).tile(1, N, 1)) @ net.input(1, 96, N)
    ),
]


@pytest.mark.parametrize("build", TOSA)
def test_tosa_gets_the_same_algebra(build):
    result = optimised(program(build), rules=FAST, check=True, tolerance=1e-4)
    assert result.check == "refines" and gain(result) > 2
