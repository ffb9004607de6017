"""eqopt's own rules keep up with the canonicalizer on control flow and memory."""

import runpy

import pytest
from support import ROOT, shared

from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "upstream.py"))
KINDS = BENCHMARK["chunks_of"](ROOT / "tests/rules/control/kinds.mlir", "kinds", "")


@pytest.mark.parametrize("dialect", ["affine", "controlflow", "memref", "scf"])
def test_as_few_ops_as_upstream(dialect):
    a_fifth = "[05] @"  # by their first lines; the benchmark takes them all
    path = shared(f"upstream/{dialect}-canonicalize.mlir")
    results = list(BENCHMARK["outcomes"](path, combined=False, only=a_fifth))
    assert any(result.shrunk for result in results)
    assert [fault for result in results for fault in result.faults] == []
    assert [result.name for result in results if result.missed] == []


@pytest.mark.parametrize("name", KINDS, ids=lambda name: name.partition("@")[2])
def test_each_kind_of_rewrite(name):
    result = BENCHMARK["compare"](KINDS[name], name, combined=False)
    assert not result.faults
    assert result.ours <= result.upstream
    before = parse(KINDS[name], name, allow_unregistered=True)
    assert check_modules(before, result.outputs[1], runs=3).status != "counterexample"


def test_a_checkout_is_read_and_what_is_skipped_is_named(tmp_path, capsys):
    folder = tmp_path / "mlir/test/Dialect/Arith"
    folder.mkdir(parents=True)
    (folder / "canonicalize.mlir").write_text("""
func.func @wrong(%x: f32) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = arith.subf %x, %zero downward : f32
  return %r : f32
}
// -----
func.func @right(%x: i8) -> i8 {
  %r = arith.xori %x, %x : i8
  return %r : i8
}
// -----
func.func @unread() { test.own_syntax }
""")
    assert BENCHMARK["main"](["--llvm", str(tmp_path), "--quick"]) == 0
    report = capsys.readouterr().out
    assert "| Dialect/Arith/canonicalize.mlir | 2 | 2 |" in report
    assert "Skipped Dialect/Arith/canonicalize.mlir:12 @unread: " in report
    assert "Skipped Dialect/SCF/canonicalize.mlir: there is no" in report
    assert "git clone" in report
