"""The roles of `arith`, `math` and `index`, whose ops each perform one operator."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from eqopt.egraph.terms.elementwise import Rounded, performs, settings
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.roles import Elementwise, plays


def perform_as(op: Op, operator: str) -> None:
    def role(head: Head) -> Elementwise:
        element = head.type.element if op.infer is None else None
        predicate = head.attrs.get("predicate")
        return Elementwise(operator, predicate, element, settings(head, "predicate"))

    def unless_rounded(head: Head) -> Elementwise | None:
        return role(head) if head.attrs.get("rounding") is None else None

    performs(op, [operator], unless_rounded, attributes=_predicate)
    plays(Rounded, op)(role)


def _predicate(role: Elementwise) -> Attrs:
    return {} if role.predicate is None else {"predicate": role.predicate}


def perform_their_names(items: Iterable[Any]) -> None:
    """For each elementwise record among the items."""
    for op in items:
        if isinstance(op, Op) and op.lanes:
            perform_as(op, op.name.partition(".")[2])
