"""eqopt's own rules keep up with the canonicalizer on its tests of `arith`."""

import runpy

from support import ROOT, shared


def test_as_few_ops_as_upstream_on_most_chunks():
    outcomes = runpy.run_path(str(ROOT / "benchmarks" / "upstream.py"))["outcomes"]
    results = list(outcomes(shared("upstream/arith-canonicalize.mlir"), combined=False))
    assert [fault for result in results for fault in result.faults] == []
    shrunk = [result for result in results if result.shrunk]
    assert len(shrunk) > 200
    assert sum(not result.missed for result in shrunk) >= 0.95 * len(shrunk)
