"""`eqopt.jax.optimize` gives what the function does, under each of JAX's transformations."""

import functools
import os
import subprocess
import sys

import numpy as np
import pytest

import eqopt

jax = pytest.importorskip("jax", reason="needs the jax extra")
jnp = jax.numpy

from eqopt.jax import lowering, optimize  # noqa: E402

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
RNG = np.random.default_rng(0)
A, B, V = (RNG.standard_normal(shape, np.float32) for shape in ((48, 48), (48, 48), (48,)))


def chain(a, b, v):
    return jnp.tanh(a @ b @ v / 48)


@pytest.fixture
def texts(monkeypatch):
    """The programs that reach eqopt."""
    seen = []

    def spy(text, options):
        seen.append(text)
        return eqopt.optimize(text, options)

    monkeypatch.setattr(lowering, "optimize", spy)
    return seen


def assert_close(got, expected):
    assert jax.tree.structure(got) == jax.tree.structure(expected)
    for x, y in zip(jax.tree.leaves(got), jax.tree.leaves(expected)):
        np.testing.assert_allclose(x, y, rtol=1e-3, atol=1e-4, strict=True)


TRANSFORMS = {
    "eager": lambda f: f(A, B, V),
    "jit": lambda f: jax.jit(f)(A, B, V),
    "vmap": lambda f: jax.vmap(f, (None, None, 1))(A, B, B),
    "jvp": lambda f: jax.jvp(lambda a: f(a, B, V), (A,), (B,)),
    "grad": lambda f: jax.grad(lambda *xs: f(*xs).sum(), (0, 2))(A, B, V),
    "hessian": lambda f: jax.hessian(lambda v: f(A, B, v).sum())(V),
    "scan": lambda f: jax.lax.scan(lambda v, _: (f(A, B, v), v), V, length=3),
    "grad of scan": lambda f: jax.grad(
        lambda a: jax.lax.scan(lambda v, _: (f(a, B, v), None), V, length=2)[0].sum()
    )(A),
    "checkpoint": lambda f: jax.grad(lambda v: jax.checkpoint(f)(A, B, v).sum())(V),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transformations(name, texts):
    fast = optimize(chain, rules="default,fast-math")
    assert_close(TRANSFORMS[name](fast), TRANSFORMS[name](chain))
    assert texts


def test_it_optimises_once_for_each_signature(texts):
    fast = optimize(lambda x, scale: x * scale + x * scale)
    fast(V, 2.0), fast(V + 1, 3.0), jax.jit(fast)(V, 4.0)
    assert len(texts) == 1
    fast(A, 2.0)
    assert len(texts) == 2


def test_pytrees_keywords_and_static_arguments():
    def layer(params, x, rows, *, mode="relu", flip=False, scale=1.0):
        y = (params["w"] @ x * scale)[:rows]
        y = jnp.maximum(y, 0) if mode == "relu" else jnp.tanh(y)
        return {"y": -y if flip else y, "top": (jnp.argmax(y), None)}

    jitted = jax.jit(layer, static_argnums=2, static_argnames=("mode", "flip"))
    for fast in (optimize(layer), optimize(jitted), optimize(static_argnames="rows")(layer)):
        for rows, settings in ((3, {}), (5, {"mode": "tanh", "flip": True, "scale": 0.5})):
            assert_close(fast({"w": A}, V, rows, **settings), layer({"w": A}, V, rows, **settings))
    assert optimize(layer).__name__ == "layer"


def test_static_values_that_compare_equal_stay_apart():
    fast = optimize(lambda x, k: x * k, static_argnums=1)
    assert not np.signbit(fast(np.float32(1), 0.0))
    assert np.signbit(fast(np.float32(1), -0.0))


@pytest.mark.parametrize("wrap", [lambda f: f, jax.jit, lambda f: jax.jit(jax.jit(f))])
def test_closed_over_weights_stay_out_of_the_text(wrap, texts):
    weights = jnp.asarray(B)
    layer = wrap(lambda v: jax.nn.relu(A @ v) @ weights)
    assert_close(optimize(layer)(V), layer(V))
    assert len(texts[0]) < 2000


def test_a_closure_over_a_tracer_is_differentiated():
    def loss(wrap, a):
        return wrap(lambda v: chain(a, B, v))(V).sum()

    assert_close(*(jax.grad(functools.partial(loss, w))(A) for w in (optimize, jax.jit)))


def test_custom_derivatives_are_kept():
    @jax.custom_vjp
    def rounded(x):
        return jnp.round(x)

    rounded.defvjp(lambda x: (jnp.round(x), None), lambda _, g: (3 * g,))
    fast = optimize(lambda x: (rounded(x).sum(), jnp.argmax(x)))
    assert_close(jax.grad(fast, has_aux=True)(V)[0], np.full_like(V, 3))


@pytest.mark.parametrize("ordered", [False, True])
def test_callbacks_run_once(ordered):
    calls = []

    def noisy(x):
        jax.debug.callback(calls.append, x.sum(), ordered=ordered)
        return (x * x).sum()

    fast = optimize(noisy)
    assert_close(fast(V), (V * V).sum())
    assert_close(jax.grad(fast)(V), 2 * V)
    jax.effects_barrier()
    assert len(calls) == 2


def test_unknown_ops_pass_through():
    def solve(key, a):
        noise = jax.random.normal(key, (48,))
        doubled = jax.pure_callback(lambda x: 2 * np.asarray(x), noise, noise)
        return jnp.linalg.solve(a @ a.T + 48 * jnp.eye(48), jnp.fft.fft(doubled).real)

    assert_close(optimize(solve)(jax.random.key(0), A), solve(jax.random.key(0), A))


def test_a_named_axis_reaches_the_caller():
    def centred(x):
        return x - jax.lax.pmean(x, "rows")

    assert_close(*(jax.vmap(f, axis_name="rows")(A) for f in (optimize(centred), centred)))


def test_bad_options_are_refused_at_once():
    with pytest.raises(eqopt.UsageError, match="did you mean 'fast-math'"):
        optimize(chain, rules="fast-mat")
    with pytest.raises(eqopt.UsageError, match="emit_bytecode"):
        optimize(chain, emit_bytecode=True)


def test_check_reports_both_errors_once(capfd):
    fast = optimize(chain, rules="default,fast-math", check=True)
    assert_close(fast(A, B, V), chain(A, B, V))
    assert_close(
        jax.grad(lambda v: fast(A, B, v).sum())(V), jax.grad(lambda v: chain(A, B, v).sum())(V)
    )
    assert capfd.readouterr().err.count("BEFORE in float64") == 1


@pytest.mark.filterwarnings("default::UserWarning")
def test_check_stops_at_an_inaccurate_rewrite(monkeypatch):
    def careless(text, options):
        return eqopt.optimize(text.replace("stablehlo.tanh", "stablehlo.sine"), options)

    monkeypatch.setattr(lowering, "optimize", careless)
    with pytest.warns(UserWarning), pytest.raises(eqopt.EqoptError, match="less accurate"):
        optimize(chain, check=True)(A, B, V)
    with pytest.warns(UserWarning, match="less accurate"):
        jax.jit(optimize(chain, check=True))(A, B, V).block_until_ready()


def test_a_function_that_spreads_itself_over_devices():
    script = """
import jax, numpy as np
from eqopt.jax import optimize
mesh, rows = jax.sharding.Mesh(jax.devices(), "x"), jax.sharding.PartitionSpec("x")
f = jax.shard_map(lambda x: x + jax.lax.psum(x, "x"), mesh=mesh, in_specs=rows, out_specs=rows)
print(optimize(f)(np.arange(4.0)).tolist())
"""
    two = {**os.environ, "XLA_FLAGS": "--xla_force_host_platform_device_count=2"}
    done = subprocess.run([sys.executable, "-c", script], env=two, capture_output=True, text=True)
    assert done.stdout == "[2.0, 5.0, 4.0, 7.0]\n", done.stderr
