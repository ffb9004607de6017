import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from support import function

import eqopt
from eqopt.check import check_accuracy
from eqopt.commands.check import main

T = "tensor<3xf32>"
ARGUMENTS = f"%a: {T}, %b: {T}"
SQUARE = function(ARGUMENTS, f"%d = arith.subf %a, %b : {T}\n%r = arith.mulf %d, %d : {T}", T)
EXPANDED = function(
    ARGUMENTS,
    f"""%aa = stablehlo.multiply %a, %a : {T} %ab = stablehlo.multiply %a, %b : {T} %bb = stablehlo.multiply %b, %b : {T}
    %p = stablehlo.subtract %aa, %ab : {T} %q = stablehlo.subtract %bb, %ab : {T} %r = stablehlo.add %p, %q : {T}""",
    T,
)
A, B = np.array([0.3, -1.1, 2.7]), np.array([-0.9, 0.7, 0.1])


def test_cancellation_shows_only_on_data_that_has_it():
    assert check_accuracy(SQUARE, EXPANDED, [A, B]).status == "refines"
    far = check_accuracy(SQUARE, EXPANDED, [A + 1000, B + 1000])
    assert far.status == "counterexample"
    assert "which is too large" in far.report
    assert check_accuracy(SQUARE, EXPANDED, [A + 1000, B + 1000], tolerance=0.5).status == "refines"


def test_the_error_is_against_double_precision():
    a, b = (x.astype(np.float32) for x in (A + 1000, B + 1000))
    exact = (a.astype(float) - b) ** 2
    error = abs((a * a - a * b) + (b * b - a * b) - exact).max() / exact.max()
    verdict = check_accuracy(EXPANDED, SQUARE, [a, b])
    assert verdict.status == "refines"
    assert f"BEFORE {error:.2g}, AFTER" in verdict.report


def test_a_new_nan_is_too_large():
    assert check_accuracy(SQUARE, EXPANDED, [A + 1e30, A + 1e30]).status == "counterexample"


def test_bodies_bits_and_lapack_run_in_double_precision():
    def f(a):
        spd = a @ a.T + jnp.eye(3)
        factors = (
            jnp.linalg.cholesky(spd),
            jnp.linalg.inv(spd),
            *jnp.linalg.qr(a),
            jnp.linalg.eigvalsh(spd),
        )
        return *factors, jnp.argmax(a), jnp.sort(a), jnp.signbit(a), jnp.cumsum(a)

    a = np.random.default_rng(0).standard_normal((3, 3)).astype(np.float32)
    lowered = jax.jit(f).lower(a)
    known = jax.jit(lambda _: wanted, keep_unused=True)
    wanted = [np.asarray(result) for result in lowered.compile()(a)]
    verdict = check_accuracy(lowered.as_text(), known.lower(a).as_text(), [a])
    assert verdict.status == "refines", verdict.report


def test_file_of_inputs(tmp_path, capsys):
    path = tmp_path / "data.npz"
    np.savez(path, arg1=np.zeros(3, ml_dtypes.bfloat16), arg0=np.arange(3))
    text = function(
        "%n: tensor<3xi8>, %x: tensor<3xbf16>",
        "%r = stablehlo.abs %n : tensor<3xi8>",
        "tensor<3xi8>",
    )
    result = eqopt.optimize(text, check=True, inputs=path)
    assert result.check == "refines"
    (tmp_path / "a.mlir").write_text(text)
    (tmp_path / "b.mlir").write_text(text.replace("abs", "negate"))
    assert main([str(tmp_path / "a.mlir"), str(tmp_path / "b.mlir"), f"--inputs={path}"]) == 1
    assert "BEFORE 0, AFTER 2 of 3 elements differ" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ([A], "there are 1 arrays, but @main takes 2"),
        ([A, B[:2]], r"array 'arr_1' \(float64, shape \[2\]\) cannot be %arg1"),
        ([A, B * 1j], "no such numbers"),
        ([A, np.array([None] * 3)], "cannot read: Object arrays"),
        (None, "cannot read: File is not a zip file"),
    ],
)
def test_bad_inputs(tmp_path, arrays, message):
    path = tmp_path / "data.npz"
    path.write_text("1, 2, 3") if arrays is None else np.savez(path, *arrays)
    with pytest.raises(eqopt.EqoptError, match=message):
        check_accuracy(SQUARE, SQUARE, path)
