"""eqopt's own rules keep up with the canonicalizer on tensor code."""

import runpy

from support import ROOT, shared

MISSED = {
    # MLIR makes up a rank and a size in these.
    "@extract_from_tensor.generate_sideeffects",
    "@out_of_bound_dim_of_collapse_shape",
    # Complex and sparse constants are not read.
    "@fold_extract",
    "@extract_from_elements_complex_i",
    "@extract_from_elements_complex_f",
    "@from_elements_with_vector_element_type",
}


def outcomes(name):
    measure = runpy.run_path(str(ROOT / "benchmarks" / "upstream.py"))["outcomes"]
    results = list(measure(shared(f"upstream/{name}-canonicalize.mlir"), combined=False))
    assert [fault for result in results for fault in result.faults] == []
    return [result for result in results if result.shrunk]


def test_as_few_ops_as_upstream_on_tensors():
    shrunk = outcomes("tensor")
    missed = {result.name.split()[-1] for result in shrunk if result.missed}
    assert missed <= MISSED
    assert len(missed) <= 0.15 * len(shrunk)


def test_as_few_ops_as_upstream_on_linalg():
    missed = {result.name.split()[-1] for result in outcomes("linalg") if result.missed}
    assert missed <= {"@fold_multi_use_generic_op_with_consumer"}  # docs/linalg.md says why
