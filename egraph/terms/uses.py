"""A use of an elementwise op, as a law over roles sees it: an operator with flags."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from eqopt.egraph.terms.elementwise import (
    is_available,
    is_total,
    lanes_of,
    operators_of,
    role_with_rounding,
)
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.operators import Operator, algebra_of
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.roles import Elementwise, spell
from eqopt.egraph.terms.types import Type, Unfit

FLAGS: Attrs = {
    "overflow": (),
    "exact": False,
    "nneg": False,
    "fastmath": (),
    "rounding": None,
    "nan_mode": "PROPAGATE",
}
"""Every use has all of these. One that its dialect lacks is at its default."""

SHIFTS = ("shli", "shrsi", "shrui")


@dataclass(frozen=True, eq=False, slots=True)
class Use:
    """Reads like the `Head`, but its attributes have the same names in every dialect."""

    head: Head
    role: Elementwise
    operator: str
    algebra: Operator
    attrs: Attrs
    op: Op
    inputs: tuple[Type, ...]
    type: Type
    static: bool
    lanes: int

    def __getitem__(self, name: str) -> Any:
        return self.attrs[name]


def use_of(head: Head) -> Use | None:
    return _use_of(head) if operators_of(head.op) else None


@lru_cache(maxsize=2**14)
def _use_of(head: Head) -> Use | None:
    role = role_with_rounding(head)
    if role is None:
        return None
    attrs = {**FLAGS, **dict(role.settings)}
    if role.predicate is not None:
        attrs["predicate"] = role.predicate
    name, op = role.operator, head.op
    algebra, lanes = algebra_of(name), lanes_of(op, name)
    return Use(head, role, name, algebra, attrs, op, head.inputs, head.type, head.static, lanes)


def perform(
    operator: str,
    like: Head,
    operands: Sequence[Node],
    type_: Type | None = None,
    element: Type | None = None,
    /,
    **attrs: Any,
) -> Node:
    """The operator on the operands, in the dialect of `like`; `Unfit` if that has no such op."""
    predicate = attrs.pop("predicate", None)
    settings = tuple(sorted(item for item in attrs.items() if item not in FLAGS.items()))
    node = spell(Elementwise(operator, predicate, element, settings), like, *operands)
    if not is_available(node.head, like):
        raise Unfit(f"the target may lack this {node.op}")
    if type_ is None or node.type is type_:
        return node
    if node.type.element is not type_.element:
        raise Unfit(f"{operator} gives no {type_}")
    return make(node.op, node.args, type_, **node.attrs)  # a type may know more or less


def has_flags(nodes: Iterable[Node]) -> bool:
    uses = filter(None, [use_of(node.head) for node in nodes])
    return any(use[name] != default for use in uses for name, default in FLAGS.items())


def stretches(op: Op) -> bool:
    """Whether an operand's extent of 1 may stretch to the others', at run time too."""
    return "broadcasts" in op.traits


def is_faithful(use: Use, operands: Sequence[Node]) -> bool:
    """Whether the op has a result exactly where its operator has one.

    StableHLO defines `0 / 0`, so the laws of division hold there only for a divisor that is known.
    """
    if not is_total(use.op):
        return True
    if use.operator in ("fptosi", "fptoui"):
        return False
    return not use.algebra.partial or is_always_defined(use, operands[1], use.type.width)


def is_always_defined(use: Use, second: Node, width: int) -> bool:
    """Whether a shift or a division has a result for every first operand of this width."""
    literal = second.literal
    if literal is None or not literal.is_small:
        return False
    numbers = literal.data
    assert numbers is not None
    if use.operator in SHIFTS:
        return bool(((numbers >= 0) & (numbers < width)).all())
    return bool(((numbers != 0) & ((numbers != -1) | use.operator.endswith("ui"))).all())
