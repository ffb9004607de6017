"""`check=True`: both programs against a float64 run, on the first data of each signature."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np

from eqopt.check import check_accuracy
from eqopt.check.verdict import COUNTEREXAMPLE, Verdict
from eqopt.egraph.terms.errors import EqoptError
from eqopt.jax.lowering import Rewrite


class Checker:
    """The data exists only when the compiled caller runs, so a callback does the work."""

    def __init__(self, tolerance: float | None) -> None:
        self.tolerance = tolerance
        self._failures: list[str] = []

    def watch(self, rewrite: Rewrite, operands: Sequence[Any]) -> None:
        verdicts: list[Verdict] = []

        def check(*arrays: Any) -> None:
            if not verdicts:
                programs, data = (rewrite.before, rewrite.result.ir), list(map(np.asarray, arrays))
                verdicts.append(check_accuracy(*programs, data, tolerance=self.tolerance))
                if verdicts[0].status == COUNTEREXAMPLE:
                    warnings.warn(f"eqopt: {verdicts[0].report}", stacklevel=1)
                else:
                    print(f"eqopt: {verdicts[0].report}", file=sys.stderr)
            if verdicts[0].status == COUNTEREXAMPLE:
                self._failures[:] = [verdicts[0].report]

        jax.debug.callback(check, *map(_as_numbers, operands))

    def raise_failure(self) -> None:
        jax.effects_barrier()
        if self._failures:
            raise EqoptError(self._failures.pop())


def _as_numbers(operand: Any) -> Any:
    is_key = jax.dtypes.issubdtype(jax.typeof(operand).dtype, jax.dtypes.prng_key)
    return jax.random.key_data(operand) if is_key else operand
