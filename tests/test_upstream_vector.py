"""eqopt's own rules keep up with the canonicalizer on vector code."""

import csv
import runpy

import pytest
from support import ROOT, optimised, shared

# MLIR drops an accumulator or a mask in these.
NOT_FOLLOWED = {
    "@vector_multi_reduction_single_parallel",
    "@vector_multi_reduction_no_reduction_dims_nd",
    "@masked_vector_multi_reduction_no_reduction_dims_nd",
    "@masked_reduce_one_element_vector_extract",
}


def test_as_few_ops_as_upstream_wherever_its_fold_is_sound():
    outcomes = runpy.run_path(str(ROOT / "benchmarks" / "upstream.py"))["outcomes"]
    results = list(outcomes(shared("upstream/vector-canonicalize.mlir"), combined=False))
    assert [fault for result in results for fault in result.faults] == []
    assert sum(result.shrunk for result in results) > 120
    assert {result.name.split()[-1] for result in results if result.missed} == NOT_FOLLOWED


@pytest.mark.parametrize("kernel", ["conv2d", "matmul_transposed_b", "softmax"])
def test_kernels_are_no_worse_than_canonicalized(kernel):
    path = shared(f"corpus/vec_{kernel}.vector.mlir")
    rows = csv.DictReader(shared("corpus/baseline.csv").read_text().splitlines())
    canon = next(row for row in rows if (row["file"], row["stage"]) == (path.name, "canon"))
    counts, _ = runpy.run_path(str(shared("corpus/count.py")))["stats"](
        optimised(path.read_text()).ir
    )
    assert counts["ops"] > 0
    assert {name: n for name, n in counts.items() if n > int(canon[name])} == {}
