"""An `scf.if` that only computes, as a term. The other ops of scf are in `statements.py`."""

from __future__ import annotations

from random import Random
from typing import Any

from eqopt.dialects import arith
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Head, Node, leaf, make
from eqopt.egraph.terms.ops import BRANCH_WORK, Op, OpState, Signature
from eqopt.egraph.terms.timing import Demand, demands, total_demand
from eqopt.egraph.terms.types import I1, I8, I32, Type, results_of, tensor_of
from eqopt.egraph.terms.values import Undefined, Value

YIELD = "scf.yield"


def branches(head: Head) -> tuple[Body, Body]:
    return head["then"], head["otherwise"]


def _check(head: Head) -> bool:
    return all(
        head.inputs == (I1, *(node.type for node in body.captures))
        and (body.args, body.terminator) == ((), YIELD)
        and body.result_types == (head.type.parts or (head.type,))
        for body in branches(head)
    )


def _compute(head: Head, condition: Value, *captured: Value) -> Any:
    if condition.mask.any():
        raise Undefined("a branch on poison")
    results = branches(head)[not condition.data].compute(*captured)
    return results if head.type.parts else results[0]


def _read(state: OpState) -> OpState | None:
    """A body hides what is known of the values that it captures. So that laws can still see how
    those are computed, an op that captures such a value stays open."""
    captured = state.operands[1:]
    return None if any(node.args or "counts" in node.attrs for node in captured) else state


def _work(head: Head) -> int:
    each = [sum(n.op.work(n.head) for n in body.nodes if not n.static) for body in branches(head)]
    return BRANCH_WORK + head.type.nominal_bytes + (sum(each) + max(each)) // 3


def _sample(rng: Random, hint: Type) -> Signature:
    type_ = hint if hint.is_signless and hint.is_static else rng.choice((I8, tensor_of((2,), I32)))
    captures, count = [leaf(type_), leaf(type_)], rng.choice((1, 1, 2))

    def value() -> Node:
        op = rng.choice((None, None, None, arith.muli, arith.divsi))
        return rng.choice(captures) if op is None else make(op, captures, type_)

    bodies = [Body.of((), [value() for _ in range(count)], YIELD, captures) for _ in range(2)]
    result = type_ if count == 1 else results_of([type_] * count)
    return (I1, type_, type_), dict(zip(if_.regions, bodies)), result


if_: Op = Op(
    "scf.if",
    check=_check,
    compute=_compute,
    exact=lambda head: all(n.op.exact(n.head) for body in branches(head) for n in body.nodes),
    work=_work,
    regions=("then", "otherwise"),
    read=_read,
    sample=_sample,
)


@demands(if_)
def _demand(head: Head) -> Demand:
    inside = total_demand(node for body in branches(head) for node in body.nodes).times(2 / 3)
    return inside._replace(lanes=inside.lanes + BRANCH_WORK)
