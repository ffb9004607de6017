"""What an elementwise op means to z3, for the proofs of `eqopt rules verify`.

A dialect registers its formulas in a module `formulas.py`, which is imported only for a proof.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from eqopt.egraph.terms.ops import Op

Formula = Callable[..., Any]
"""`(use, *operands)` to one lane of the result, or a tuple of them. All are terms of z3."""

_FORMULAS: dict[Op, Formula] = {}


def formula(*ops: Op) -> Callable[[Formula], Formula]:
    """Register the formula of `ops`. An op with a `scalar` body needs none."""

    def register(function: Formula) -> Formula:
        _FORMULAS.update(dict.fromkeys(ops, function))
        return function

    return register


def formula_of(op: Op) -> Formula | None:
    return _FORMULAS.get(op)
