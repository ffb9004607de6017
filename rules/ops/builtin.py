"""The builtin dialect's one value op."""

from __future__ import annotations

from random import Random

from eqopt.egraph.ops import Op, Signature, never, no_work
from eqopt.egraph.terms import Head
from eqopt.egraph.types import I64, INDEX, Type, results_of, scalar
from eqopt.egraph.values import Unsupported, Value


def _convert(head: Head, *values: Value) -> Value | tuple[Value, ...]:
    """The op has no meaning of its own. Between integers of one width, keeping the bits is one."""
    results = head.type.parts or (head.type,)
    if len(results) != len(values) or not all(
        a.is_int and b.is_int and a.width == b.width and a.with_element(b.element) is b
        for a, b in zip(head.inputs, results)
    ):
        raise Unsupported("an unrealized conversion")
    return values if head.type.parts else values[0]


def _sample(rng: Random, hint: Type) -> Signature:
    source = hint if hint.is_int else INDEX
    kinds = [scalar(f"{kind}{source.width}") for kind in ("i", "ui")]
    result = source.with_element(rng.choice([I64, INDEX] if source.width == 64 else kinds))
    if rng.random() < 0.2:
        return (source, source), {}, results_of((result, result))
    return (source,), {}, result


unrealized_conversion_cast = Op(
    "builtin.unrealized_conversion_cast",
    check=lambda head: bool(head.inputs),
    compute=_convert,
    exact=never,
    work=no_work,
    sample=_sample,
)
