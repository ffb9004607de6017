"""eqopt's own rules keep up with the canonicalizer on control flow and memory."""

import runpy

import pytest
from support import ROOT, shared


@pytest.mark.parametrize("dialect", ["affine", "controlflow", "memref", "scf"])
def test_as_few_ops_as_upstream(dialect):
    measure = runpy.run_path(str(ROOT / "benchmarks" / "upstream.py"))["outcomes"]
    a_fifth = "[05] @"  # by their first lines; the benchmark takes them all
    path = shared(f"upstream/{dialect}-canonicalize.mlir")
    results = list(measure(path, combined=False, only=a_fifth))
    assert any(result.shrunk for result in results)
    assert [fault for result in results for fault in result.faults] == []
    assert [result.name for result in results if result.missed] == []
