"""Keeping a module with symbolic shapes one that XLA can specialise.

XLA computes its sizes before it compiles, and knows only some ops for that.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from eqopt.dialects import stablehlo as hlo
from eqopt.egraph.terms.nodes import Head, target_accepts

_NOT_FOR_SIZES = {
    *(hlo.abs, hlo.negate, hlo.not_, hlo.power, hlo.xor),
    *(hlo.shift_left, hlo.shift_right_arithmetic, hlo.shift_right_logical),
    *(hlo.dot_general, hlo.dynamic_slice, hlo.dynamic_update_slice, hlo.gather, hlo.pad),
    *(hlo.reduce, hlo.reverse, hlo.transpose),
}
_MOST_SIZES = 32


@contextmanager
def sizes_stay_computable(module: Any) -> Iterator[None]:
    """Within this, no rule builds any other op on what may be a size or a list of them."""
    others = target_accepts.get()

    def accepts(head: Head) -> bool:
        may_be_sizes = head.type.is_int and head.type.nominal_size <= _MOST_SIZES
        return not (may_be_sizes and head.op in _NOT_FOR_SIZES) and (not others or others(head))

    attributes = module.operation.attributes
    name = "jax.uses_shape_polymorphism"
    is_symbolic = name in attributes and str(attributes[name]) == "true"
    token = target_accepts.set(accepts if is_symbolic else others)
    try:
        yield
    finally:
        target_accepts.reset(token)
