"""How many bits an `index` has: 64, unless a data layout says otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import USUAL_INDEX, stated_index_width

NARROWEST_INDEX = 32


def is_of_any_width(op: Op) -> bool:
    """Whether a rewrite of the op must be right at 32 bits too, since no layout gives a width."""
    return "any_width" in op.traits and stated_index_width.get() is None


def is_modelled_width(bits: int | None) -> bool:
    """MLIR keeps a constant of type `index` in 64 bits, so it cannot hold a wider result."""
    return bits is None or bits <= USUAL_INDEX


@contextmanager
def index_width(bits: int | None) -> Iterator[None]:
    """Within this, `index` has the width that a layout states, if one does."""
    if not is_modelled_width(bits):
        raise EqoptError(f"error: the data layout gives `index` {bits} bits; at most 64 are known")
    token = stated_index_width.set(bits)
    try:
        yield
    finally:
        stated_index_width.reset(token)
