"""The `ub` dialect."""

from __future__ import annotations

import numpy as np

from eqopt.egraph.terms.attributes import TEXT
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, no_work
from eqopt.egraph.terms.types import DYNAMIC
from eqopt.egraph.terms.values import Unsupported, Value, dtype_of

_WHOLLY = "#ub.poison"  # other dialects may describe values that are poison only in part


def _poison(head: Head) -> Value:
    shape = head.type.shape
    if shape is None or DYNAMIC in shape:
        raise Unsupported("poison of unknown shape")
    zero = np.zeros((), dtype_of(head.type))
    return Value(np.broadcast_to(zero, shape), np.broadcast_to(True, shape))


poison = Op(
    "ub.poison",
    check=lambda head: not head.inputs and not head.type.parts and head["value"] == _WHOLLY,
    compute=_poison,
    work=no_work,
    attrs={"value": TEXT.optional(_WHOLLY)},
    traits=frozenset({"static"}),
    sample=lambda _, type_: ((), {}, type_) if type_.is_static else None,
)
