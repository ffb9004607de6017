"""Asking what an op's flags allow."""

from __future__ import annotations

from eqopt.egraph.terms.uses import Use
from eqopt.rules import computed


@computed
def has(flags: tuple[str, ...], name: str) -> bool:
    return name in flags


@computed
def flagged(op: Use, *names: str) -> bool:
    """Whether an op has these flags. One on constants is left to folding, which is exact."""
    return not op.static and all(name in op["fastmath"] for name in names)
