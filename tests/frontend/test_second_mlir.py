"""A user's own bindings: here LLVM 19's, in the environment that `.ci/second-mlir` builds."""

import os
import subprocess
from pathlib import Path

import pytest

import eqopt
from eqopt.cli import main

PYTHON = os.environ.get("EQOPT_TEST_MLIR_PYTHON")
needs_second_mlir = pytest.mark.skipif(
    not PYTHON, reason="set EQOPT_TEST_MLIR_PYTHON to what .ci/second-mlir prints"
)

# The default MLIR has neither the sparse_tensor dialect nor these spellings.
PROGRAM = """
#sparse = #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>
func.func @f(%x: i32, %s: tensor<4xf32, #sparse>, %t: tensor<4xf32>, %m: memref<i32>) -> (i32, index, tensor<4xf32>, tensor<1x4xf32>, vector<4xi1>, i4, tensor<complex<f32>>) {
  %zero = arith.constant 0 : i32
  %sum = arith.addi %x, %zero : i32
  memref.store %sum, %m[] : memref<i32>
  %entries = sparse_tensor.number_of_entries %s : tensor<4xf32, #sparse>
  %exp = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %row = tosa.reshape %t {new_shape = array<i64: 1, 4>} : (tensor<4xf32>) -> tensor<1x4xf32>
  %two = arith.constant 2 : index
  %mask = vector.create_mask %two : vector<4xi1>
  %narrow = arith.constant -8 : i4
  %complex = arith.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  return %sum, %entries, %exp, %row, %mask, %narrow, %complex : i32, index, tensor<4xf32>, tensor<1x4xf32>, vector<4xi1>, i4, tensor<complex<f32>>
}"""


def run(*arguments, source=b""):
    return subprocess.run(
        [PYTHON, "-m", "eqopt", *map(str, arguments), "--mlir-package", "mlir"],
        input=source,
        capture_output=True,
        env={**os.environ, "PYTHONPATH": str(Path(__file__).resolve().parents[2] / "src")},
    )


@needs_second_mlir
def test_the_users_version_and_dialects_are_kept():
    with pytest.raises(eqopt.EqoptError):
        eqopt.optimize(PROGRAM)
    done = run("--convert-int-bitwidth", "4:8", source=PROGRAM.encode())
    assert (done.returncode, done.stderr) == (0, b"")
    text = done.stdout.decode()
    assert "arith.addi" not in text and "memref.store %arg0" in text and "-8 : i8" in text
    for kept in ("sparse_tensor.number_of_entries", "linalg.exp", "new_shape"):
        assert kept in text


@needs_second_mlir
def test_bytecode_and_batches(tmp_path):
    (tmp_path / "a.mlir").write_text(PROGRAM)
    assert run("batch", tmp_path / "a.mlir", "-o", tmp_path, "--emit-bytecode").returncode == 0
    code = (tmp_path / "a.mlirbc").read_bytes()
    assert b"MLIR19" in code
    assert run(source=code).stdout == run(source=PROGRAM.encode()).stdout != b""
    with pytest.raises(eqopt.EqoptError, match=r"bytecode by MLIR19.*another MLIR version"):
        eqopt.optimize(code)


@needs_second_mlir
def test_a_property_of_a_newer_mlir_is_not_dropped():
    newer = "func.func @f(%x: f32) -> f32 { %r = arith.addf %x, %x downward : f32 return %r : f32 }"
    done = run(source=eqopt.optimize(newer, mlir_print_op_generic=True).ir.encode())
    assert done.returncode == 1
    assert b"'arith.addf' op has no property 'roundingmode'" in done.stderr


def test_a_package_that_is_not_there(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("EQOPT_MLIR_PACKAGE", "")  # to be restored: the flag sets it
    (tmp_path / "a.mlir").touch()
    arguments = ["batch", str(tmp_path), "--in-place", "--mlir-package", "no_such_mlir"]
    assert main(arguments) == 2
    assert "cannot import MLIR's Python bindings as 'no_such_mlir.ir'" in capsys.readouterr().err


@needs_second_mlir
def test_a_rule_is_silent_about_a_form_that_the_version_lacks():
    done = run(
        source=b"""func.func @f(%v: vector<4xf32>) -> f32 {
      %at = arith.constant -1 : index
      %r = vector.extract %v[%at] : f32 from vector<4xf32>
      return %r : f32 }"""
    )
    assert (done.returncode, done.stderr) == (0, b"")
