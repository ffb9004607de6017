"""Files and modules as JAX makes them."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.interpreters import mlir
from jaxlib.mlir.dialects import stablehlo

import eqopt
from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse

SHARDED = """module {
  sdy.mesh @mesh = <["x"=2]> {stablehlo.mesh = {axes = [{name = "x", size = 2 : i64}]}}
  func.func public @main(%x: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) -> tensor<4xf32> {
    %0 = sdy.sharding_constraint %x <@mesh, [{?}]> : tensor<4xf32> loc("sdy.return in a name")
    sdy.sharding_group %0 group_id=3 : tensor<4xf32>
    %1 = sdy.manual_computation(%0) in_shardings=[<@mesh, [{"x"}]>] out_shardings=[<@mesh, [{"x"}]>] manual_axes={"x"} (%part: tensor<2xf32> loc("part")) {
      %2 = func.call @squash(%part) : (tensor<2xf32>) -> tensor<2xf32>
      %3 = func.call @squash(%part) : (tensor<2xf32>) -> tensor<2xf32>
      %4 = stablehlo.add %2, %3 : tensor<2xf32>
      sdy.return %4 : tensor<2xf32>
    } : (tensor<4xf32>) -> tensor<4xf32>
    return %1 : tensor<4xf32>
  }
  func.func private @squash(%x: tensor<2xf32>) -> tensor<2xf32> {
    %0 = stablehlo.tanh %x : tensor<2xf32>
    return %0 : tensor<2xf32>
  }
}"""


def reprinted(text):
    return str(mlir.ir.Module.parse(text, mlir.make_ir_context()))


def test_shardy_comes_back_as_it_was():
    once = eqopt.optimize(SHARDED, rules="none").ir
    assert reprinted(once) == reprinted(SHARDED)
    assert eqopt.optimize(once, rules="none").ir == once


def test_rules_work_inside_a_manual_computation():
    output = reprinted(eqopt.optimize(SHARDED).ir)
    assert (output.count("tanh"), output.count("call")) == (1, 0)
    assert output.count("sdy.") == reprinted(SHARDED).count("sdy.")


def test_check_runs_a_manual_computation():
    assert eqopt.optimize(SHARDED, check=True).check == "refines"
    before, after = (parse(text, "<test>") for text in (SHARDED, SHARDED.replace("tanh", "sine")))
    assert check_modules(before, after).status == "counterexample"


def test_an_error_keeps_its_line():
    with pytest.raises(eqopt.EqoptError, match=r"<string>:9:\d+: error"):
        eqopt.optimize(SHARDED.replace("%2, %3", "%2, %3, %5 %5"))


def twice(x):
    return jnp.tanh(x) * jnp.tanh(x) + jax.random.key_data(jax.random.key(1))[1]


X = np.arange(3, dtype=np.float32)


def test_a_module_of_jaxlib_keeps_its_locations():
    output = eqopt.optimize(jax.jit(twice).lower(X).compiler_ir(), mlir_print_debuginfo=True).ir
    assert output.count("stablehlo.tanh") == 1
    assert "test_files.py" in output


def test_a_portable_artifact_comes_back_as_one():
    exported = jax.export.export(jax.jit(twice))(X)
    artifact = exported.mlir_module_serialized
    assert eqopt.optimize(artifact).ir.count("stablehlo.tanh") == 1
    output = eqopt.optimize(artifact, emit_bytecode=True).ir
    assert output[:23] == artifact[:23]  # the same version
    again = dataclasses.replace(exported, mlir_module_serialized=output)
    assert again.mlir_module().count("stablehlo.tanh") == 1
    np.testing.assert_allclose(again.call(X), np.tanh(X) ** 2 + 1, rtol=1e-6)


def test_vhlo_as_text_and_damaged():
    artifact = stablehlo.serialize_portable_artifact_str(
        jax.jit(jnp.tanh).lower(X).as_text(), "1.10.0"
    )
    assert "vhlo.tanh" in reprinted(artifact)
    assert "stablehlo.tanh" in eqopt.optimize(reprinted(artifact)).ir
    with pytest.raises(eqopt.EqoptError, match="cannot read the portable artifact"):
        eqopt.optimize(artifact[:60])


def test_symbolic_sizes_stay_computable():
    text = """module attributes {jax.uses_shape_polymorphism = true} {
      func.func @main(%x: tensor<?xf32>) -> tensor<i32> {
        %size = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
        %twice = stablehlo.add %size, %size : tensor<i32>
        %r = stablehlo.subtract %size, %twice : tensor<i32>
        return %r : tensor<i32>
      }
    }"""
    assert "negate" in eqopt.optimize(text.replace("true", "false")).ir
    assert "negate" not in eqopt.optimize(text).ir
