"""The custom calls that JAX emits and whose meaning is known. LAPACK's run in double precision."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from eqopt.check.machine import is_true
from eqopt.check.program import Step
from eqopt.egraph.terms.values import Undefined, Value

Meaning = TypeVar("Meaning", bound=Callable[..., Sequence[Value]])

TARGETS: dict[re.Pattern[str], Callable[..., Sequence[Value]]] = {}


def _target(pattern: str) -> Callable[[Meaning], Meaning]:
    def register(meaning: Meaning) -> Meaning:
        TARGETS[re.compile(pattern)] = meaning
        return meaning

    return register


@_target("Sharding|LayoutConstraint|annotate_device_placement")
def _annotation(step: Step, x: Value) -> Sequence[Value]:
    return [x]


@_target("shape_assertion")
def _shape_assertion(step: Step, holds: Value, *sizes: Value) -> Sequence[Value]:
    """A module is refused for such shapes before it runs."""
    if not is_true(holds):
        raise Undefined("the shapes are not those that the module was exported for")
    return []


def _setting(step: Step, name: str) -> str:
    """LAPACK's letter, such as `L` for the lower triangle."""
    return chr(step.attributes["mhlo.backend_config"][name].value)


def _for_each_matrix(
    routine: str, run: Callable[..., Any], signature: str, *values: Value
) -> list[Value]:
    """`run(routine, *matrices)` over the batch. Floats come back in the operands' format."""
    import scipy.linalg

    dtype = values[0].data.dtype
    wide = [value.data.astype(np.promote_types(dtype, np.float64)) for value in values]
    library = scipy.linalg.get_blas_funcs if routine == "trsm" else scipy.linalg.get_lapack_funcs
    function = library(routine, wide)
    results = np.vectorize(lambda *matrices: run(function, *matrices), signature=signature)(*wide)
    parts = map(np.asarray, results if isinstance(results, tuple) else [results])
    formats: dict[str, Any] = {"i": np.int64, "f": np.finfo(dtype).dtype, "c": dtype}
    return [Value(part.astype(formats[part.dtype.kind])) for part in parts]


@_target("lapack_[sdcz]getrf_ffi")
def _lu(step: Step, a: Value) -> Sequence[Value]:
    def run(getrf: Any, matrix: np.ndarray) -> Any:
        factors, pivots, info = getrf(matrix)
        return factors, pivots + 1, info

    return _for_each_matrix("getrf", run, "(m,n)->(m,n),(k),()", a)


@_target("lapack_[sdcz]potrf_ffi")
def _cholesky(step: Step, a: Value) -> Sequence[Value]:
    def run(potrf: Any, matrix: np.ndarray) -> Any:
        return potrf(matrix, lower=_setting(step, "uplo") == "L", clean=False)

    return _for_each_matrix("potrf", run, "(n,n)->(n,n),()", a)


@_target("lapack_[sdcz]trsm_ffi")
def _triangular_solve(step: Step, a: Value, b: Value) -> Sequence[Value]:
    settings = {
        "side": _setting(step, "side") == "R",
        "lower": _setting(step, "uplo") == "L",
        "trans_a": "NTC".index(_setting(step, "trans_x")),
        "diag": _setting(step, "diag") == "U",
    }
    return _for_each_matrix(
        "trsm", lambda trsm, *ab: trsm(1, *ab, **settings), "(k,k),(m,n)->(m,n)", a, b
    )


@_target("lapack_[sdcz]geqrf_ffi")
def _reflectors(step: Step, a: Value) -> Sequence[Value]:
    return _for_each_matrix("geqrf", lambda geqrf, matrix: geqrf(matrix)[:2], "(m,n)->(m,n),(k)", a)


@_target("lapack_([sd]or|[cz]un)gqr_ffi")
def _orthogonal_factor(step: Step, a: Value, scales: Value) -> Sequence[Value]:
    return _for_each_matrix(
        "orgqr", lambda orgqr, *parts: orgqr(*parts)[0], "(m,n),(k)->(m,n)", a, scales
    )


@_target("lapack_([sd]sy|[cz]he)evd_ffi")
def _eigenvectors(step: Step, a: Value) -> Sequence[Value]:
    def run(evd: Any, matrix: np.ndarray) -> Any:
        values, vectors, info = evd(matrix, lower=_setting(step, "uplo") == "L")
        return vectors, values, info

    routine = "heevd" if a.data.dtype.kind == "c" else "syevd"
    return _for_each_matrix(routine, run, "(n,n)->(n,n),(n),()", a)


@_target("lapack_[sdcz]gesdd_ffi")
def _singular_values(step: Step, a: Value) -> Sequence[Value]:
    """The first result is scratch space. So are the vectors, unless they are asked for."""

    def run(gesdd: Any, matrix: np.ndarray) -> Any:
        is_full = step.results[2].type.dims[-1] + step.results[3].type.dims[-2] == sum(matrix.shape)
        left, values, right, info = gesdd(matrix, full_matrices=is_full)
        return matrix, values, left, right, info

    return _for_each_matrix("gesdd", run, "(m,n)->(m,n),(k),(m,p),(q,n),()", a)
