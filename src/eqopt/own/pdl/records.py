"""How far a record's terms are like MLIR's ops, which is all that PDL sees."""

from __future__ import annotations

from functools import cache

from eqopt.egraph.terms.nodes import leaf
from eqopt.egraph.terms.ops import Op, OpState
from eqopt.egraph.terms.own_ops import OwnOp
from eqopt.own.samples import samples


def is_plain(record: Op) -> bool:
    """Whether a term has the operands and the attributes that MLIR's op has."""
    return isinstance(record, OwnOp) or not (record.read or record.write or record.regions)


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
