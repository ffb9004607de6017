"""The roles of `arith`, `math` and `index`, whose ops each perform one operator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from eqopt.egraph.terms.elementwise import performs, settings
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.roles import Elementwise


def perform_as(op: Op, operator: str) -> None:
    def reader(head: Head) -> Elementwise | None:
        if head.attrs.get("rounding") is not None:  # none of the operator's algebra need hold
            return None
        element = head.type.element if op.infer is None else None
        predicate = head.attrs.get("predicate")
        return Elementwise(operator, predicate, element, settings(head, "predicate"))

    performs(op, [operator], reader, attributes=_predicate)


def _predicate(role: Elementwise) -> Attrs:
    return {} if role.predicate is None else {"predicate": role.predicate}


def perform_their_names(items: Iterable[Any]) -> None:
    """For each elementwise record among the items."""
    for op in items:
        if isinstance(op, Op) and op.lanes:
            perform_as(op, op.name.partition(".")[2])
