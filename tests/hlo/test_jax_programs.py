"""Programs as JAX prints them, through `--check`."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from support import op_names, optimised

from eqopt.check import check_modules
from eqopt.check.evaluate import evaluate
from eqopt.check.program import Program
from eqopt.egraph.terms.values import Value
from eqopt.frontend.text.parse import parse

A = np.array([[4, 1, 0], [1, 5, 2], [0, 2, 6]], np.float32)


def exported(function, *arguments):
    return jax.jit(function).lower(*arguments).as_text()


def status(before, after, **options):
    return check_modules(parse(before, "before"), parse(after, "after"), runs=12, **options).status


def left(function, *arguments):
    result = optimised(text := exported(function, *arguments))
    assert status(text, result.ir) == "refines"
    return [name.partition(".")[2] for name in op_names(result.ir) if "constant" not in name]


def test_invariant_work_leaves_a_loop():
    ops = left(lambda a: lax.fori_loop(0, 5, lambda i, x: jnp.tanh(x + jnp.exp(a @ a)), a), A)
    assert ops[:3] == ["dot_general", "exponential", "while"]


def test_a_counter_is_not_negative():
    assert "select" not in left(lambda a: lax.fori_loop(0, 3, lambda i, x: x * a[i], a[0]), A)
    assert "select" in left(lambda a: lax.fori_loop(-1, 3, lambda i, x: x * a[i], a[0]), A)


def test_an_update_at_the_counter_is_in_place():
    def prefix(end):
        return lambda a: lax.fori_loop(1, end, lambda i, x: x.at[i].add(x[i - 1]), a)

    assert {"select", "scatter"}.isdisjoint(left(prefix(3), A))
    assert "scatter" in left(prefix(4), A)


def test_a_map_over_rows_needs_no_loop():
    assert "while" not in left(lambda a: lax.map(lambda row: jnp.sin(row) / row.max(), a), A)


def test_a_map_that_saves_memory_stays():
    text = exported(lambda a: lax.map(lambda row: jnp.sin(row[:, None] - row).max(), a), np.eye(16))
    assert "stablehlo.while" in optimised(text).ir
    assert "stablehlo.while" not in optimised(text, memory_factor=32).ir


def test_the_gradient_of_a_scan_multiplies_once():
    def loss(w, xs):
        return lax.scan(lambda h, x: (jnp.tanh(w @ h + x), None), xs[0], xs)[0].sum()

    text = exported(jax.grad(loss), np.eye(8), np.eye(8))
    assert "sum_of_products_deferred" not in optimised(text).rules_fired
    result = optimised(text, rules="default,sum_of_products_deferred")
    assert result.rules_fired["sum_of_products_deferred"] == 1
    assert status(text, result.ir, tolerance=1e-3) == "refines"


def test_equal_loops_merge():
    def twice(a, n):
        return [lax.fori_loop(0, n, lambda i, x: x * a, a) for _ in range(2)]

    assert op_names(optimised(exported(twice, A, 3)).ir).count("stablehlo.while") == 1


def test_the_gradient_of_a_branch_branches_once():
    def loss(a, flag):
        return lax.cond(flag, lambda: jnp.sin(a).sum(), a.sum)

    assert left(jax.grad(loss), A, True).count("case") == 1


def test_a_random_key_is_checked():
    def noisy(a, key):
        return a * 1 + jax.random.uniform(key, a.shape)

    assert "sharding_constraint" in left(noisy, A, jax.random.key(0))


@pytest.mark.parametrize(
    ("function", "a"),
    [
        (lambda a: jnp.linalg.solve(a, a.T + 1), A),
        (jnp.linalg.cholesky, A),
        (lambda a: abs(jnp.linalg.qr(a)[0]), A),
        (jnp.linalg.pinv, A[:2]),
        (lambda a: jnp.linalg.svd(a, compute_uv=False), A[:, :2]),
        (jnp.linalg.eigvalsh, A + 1j * (np.triu(A) - np.tril(A))),
    ],
    ids=["lu", "cholesky", "qr", "svd", "singular values", "eigenvalues"],
)
def test_lapack_gives_what_jax_does(function, a):
    outcome = evaluate(Program(parse(exported(function, a), "<test>")), ("main",), [Value(a)])
    np.testing.assert_allclose(outcome.outputs["result 0"].data, jax.jit(function)(a), atol=1e-5)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: jnp.linalg.cholesky(x @ x.T + jnp.eye(x.shape[0])),
        lambda x: lax.conv(x.T[None], jnp.ones((2, 3, 3)), (2,), "SAME"),
    ],
    ids=["lapack", "convolution"],
)
def test_symbolic_shapes_are_checked(function):
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("b, 3"), np.float32)
    before = jax.export.export(jax.jit(function))(shape)
    result = optimised(before.mlir_module_serialized, emit_bytecode=True)
    after = dataclasses.replace(before, mlir_module_serialized=result.ir)
    assert status(before.mlir_module(), after.mlir_module()) == "refines"
    np.testing.assert_allclose(after.call(A), before.call(A), rtol=1e-5)


def test_a_tuple_is_checked_part_by_part():
    text = """func.func @main(%x: tensor<i32>, %y: tensor<i32>) -> tuple<tensor<i32>, tensor<i32>> {
      %r = stablehlo.tuple %x, %y : tuple<tensor<i32>, tensor<i32>>
      return %r : tuple<tensor<i32>, tensor<i32>>
    }"""
    assert status(text, text) == "refines"
    assert status(text, text.replace("%x, %y", "%y, %x")) == "counterexample"
    read = (
        "%e = stablehlo.get_tuple_element %r[0] : (tuple<tensor<i32>, tensor<i32>>) -> tensor<i32>"
    )
    again = f"{read}\n%s = stablehlo.tuple %e, %e : tuple<tensor<i32>, tensor<i32>>\nreturn %s"
    assert op_names(optimised(text.replace("return %r", again)).ir) == ["stablehlo.tuple"]
