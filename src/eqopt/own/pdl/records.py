"""How far a record's terms are like MLIR's ops, which is all that PDL sees."""

from __future__ import annotations

from functools import cache
from random import Random

from eqopt.egraph.terms.nodes import leaf
from eqopt.egraph.terms.ops import Op, OpState, Signature
from eqopt.egraph.terms.own_ops import OwnOp
from eqopt.egraph.terms.types import F32, I8, I32, Unfit, tensor_of, vector_of

_HINTS = (I32, F32, tensor_of((2, 3), F32), tensor_of((1, 2, 2, 1), I8), vector_of((2, 3), F32))


def is_plain(record: Op) -> bool:
    """Whether a term has the operands and the attributes that MLIR's op has."""
    return isinstance(record, OwnOp) or not (record.read or record.write or record.regions)


@cache
def samples(record: Op) -> list[Signature]:
    rng, found = Random(0), []
    for hint in _HINTS * 4:
        try:
            found.append(record.sample(rng, hint) if record.sample else None)
        except Unfit:
            continue
    return [signature for signature in found if signature]


@cache
def kept_operands(record: Op) -> int | None:
    """How many of MLIR's first operands each term has. None if it has them all."""
    for inputs, attrs, type_ in samples(record) if record.write else ():
        state = OpState(tuple(map(leaf, inputs)), {**record.all_defaults, **attrs}, type_)
        if record.write and record.write(state).operands != state.operands:
            return min(len(inputs) for inputs, _, _ in samples(record))
    return None


def result_count(record: Op) -> int | None:
    """None if it varies, or is not known."""
    counts = {len(type_.parts) or 1 for _, _, type_ in samples(record)}
    return min(counts) if len(counts) == 1 else None
