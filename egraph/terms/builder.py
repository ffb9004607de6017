"""Making checked nodes of a pattern, whose bare numbers take their types from their places."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from eqopt.egraph.terms.nodes import Node, make
from eqopt.egraph.terms.ops import CONSTANT, Attrs, Op, Pattern
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal

Spell = Callable[[Literal], Node]
"""Makes the constant op that holds a literal."""

NUMBER = (int, float, np.number, np.bool_)


class TermBuilder:
    """For patterns on nodes and numbers. The rule language adds variables, through the hooks."""

    def __init__(self, spell: Spell) -> None:
        self.spell = spell

    def term(self, item: Any, type_: Type | None = None, *, is_root: bool = False) -> Node:
        """Build a node. `type_` is a bare number's type, and at the root that of any op."""
        item = self._shallow(item)
        if isinstance(item, Node):
            return item
        if not isinstance(item, Pattern):
            return self._constant(item, type_)
        if item.annotation is not None:
            type_ = self.value(item.annotation)
        elif not is_root and item.op is not CONSTANT:
            type_ = None
        if item.op is CONSTANT:
            return self._constant(self.value(item.attrs["value"]), type_)

        op, attrs, operands = self._resolved(
            item.op,
            {name: self.value(value) for name, value in item.attrs.items()},
            [self._shallow(operand) for operand in self._spliced(item.operands)],
        )
        return make(op, self._operands(operands), type_, **attrs)

    def value(self, item: Any) -> Any:
        return self.term(item) if isinstance(item, Pattern) else item

    def _shallow(self, item: Any) -> Any:
        return item

    def _spliced(self, items: Sequence[Any]) -> Iterable[Any]:
        return items

    def _resolved(self, op: Any, attrs: Attrs, operands: list[Any]) -> tuple[Op, Attrs, list[Any]]:
        return op, attrs, operands

    def _operands(self, operands: list[Any]) -> list[Node]:
        built = [None if self._needs_type(item) else self.term(item) for item in operands]
        # The last, because a select's first operand is its condition.
        sibling = next((node.type for node in reversed(built) if node is not None), None)
        return [node or self.term(item, sibling) for node, item in zip(built, operands)]

    def _needs_type(self, item: Any) -> bool:
        if isinstance(item, Pattern) and item.op is CONSTANT and item.annotation is None:
            item = self.value(item.attrs["value"])
        return isinstance(item, (*NUMBER, np.ndarray))

    def _constant(self, value: Any, type_: Type | None) -> Node:
        if isinstance(value, Literal):
            return self.spell(value)
        if not isinstance(value, (*NUMBER, np.ndarray, tuple)):
            raise TypeError(f"{value!r} is not a value")
        if type_ is None:
            raise TypeError(f"the type of the constant {value!r} is not known: write const(...)[T]")
        if isinstance(value, float) and not type_.is_float:
            raise Unfit(f"{value} is no {type_}")
        return self.spell(Literal.of(type_, value))
