"""The builtin dialect's one value op."""

from __future__ import annotations

from random import Random

import numpy as np

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature, never, no_work
from eqopt.egraph.terms.types import I32, I64, INDEX, Type, results_of, scalar
from eqopt.egraph.terms.values import Unsupported, Value, wrap


def _convert(head: Head, *values: Value) -> Value | tuple[Value, ...]:
    """The op has no meaning of its own. Between integers, keeping all the bits in order is one."""
    results = head.type.parts or (head.type,)
    source, target = head.inputs[0], results[0]
    alike = source is target or (source.is_int and target.is_int and source.width == target.width)
    if alike and len(values) == len(results) == 1 and source.shape == target.shape:
        return values[0]
    same_bits = sum(t.width for t in head.inputs) == sum(t.width for t in results)
    if not same_bits or not all(t.is_int and not t.is_shaped for t in (*head.inputs, *results)):
        raise Unsupported("an unrealized conversion")
    bits = poison = 0
    for type_, value in zip(head.inputs, values):
        ones = (1 << type_.width) - 1
        bits = bits << type_.width | int(value.data) & ones
        poison = poison << type_.width | (ones if value.mask.any() else 0)
    parts: list[Value] = []
    for type_ in reversed(results):
        poisoned = np.asarray(poison % (1 << type_.width) != 0)
        parts.insert(0, Value(wrap(bits, type_.width), poisoned))
        bits, poison = bits >> type_.width, poison >> type_.width
    return tuple(parts) if head.type.parts else parts[0]


def _sample(rng: Random, hint: Type) -> Signature:
    whole = hint if hint in (I64, INDEX) else I64
    if hint is I32:
        return (I32, I32), {}, whole
    return (whole,), {}, rng.choice((I64, INDEX, scalar("ui64"), results_of((I32, I32))))


unrealized_conversion_cast = Op(
    "builtin.unrealized_conversion_cast",
    check=lambda head: bool(head.inputs),
    compute=_convert,
    exact=never,
    work=no_work,
    sample=_sample,
)
