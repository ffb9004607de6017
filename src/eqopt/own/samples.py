"""A few valid uses of an op, the same in every run."""

from __future__ import annotations

from functools import cache
from random import Random

from eqopt.egraph.terms.ops import Op, Signature
from eqopt.egraph.terms.types import F32, I8, I32, Unfit, tensor_of, vector_of

_HINTS = (I32, F32, tensor_of((2, 3), F32), tensor_of((1, 2, 2, 1), I8), vector_of((2, 3), F32))


@cache
def samples(record: Op) -> list[Signature]:
    rng, found = Random(0), []
    for hint in _HINTS * 4:
        try:
            found.append(record.sample(rng, hint) if record.sample else None)
        except Unfit:
            continue
    return [signature for signature in found if signature]
