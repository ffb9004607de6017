"""Scalars that follow from constants alone, read straight from MLIR."""

from __future__ import annotations

from typing import Any

from eqopt.egraph.terms.nodes import leaf
from eqopt.egraph.terms.types import Unfit
from eqopt.egraph.terms.values import Undefined, Value
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter

_INTEGERS = (ir.IntegerType, ir.IndexType)
_NUMBERS = (*_INTEGERS, ir.FloatType)


class KnownScalars:
    """Remembers its answers, so it must be told of each value that changes or goes."""

    def __init__(self, converter: Converter) -> None:
        self.converter = converter
        self._values: dict[Any, Value | None] = {}

    def integer(self, root: Any) -> int | None:
        """The value, sign-extended; None if it is not known, or is poison or undefined."""
        values = self._values
        stack = [] if root in values else [root]
        while stack:
            value = stack[-1]
            values[value] = None  # also ends a cycle, which a graph region may have
            op = value.owner
            if not isinstance(op, ir.Block) and isinstance(value.type, _NUMBERS):
                unsettled = next((x for x in op.operands if values.get(x) is None), None)
                if unsettled is None:
                    values[value] = self._compute(op.operation)
                elif unsettled not in values:
                    stack.append(unsettled)
                    continue
            stack.pop()
        known = values[root]
        return None if known is None or not isinstance(root.type, _INTEGERS) else int(known.data)

    def forget(self, *changed: Any) -> None:
        """Forget values, and all that was concluded from them."""
        stack = list(changed)
        while stack:
            if (value := stack.pop()) in self._values:
                del self._values[value]
                stack += [result for use in value.uses for result in use.owner.results]

    def _compute(self, op: Any) -> Value | None:
        if len(op.results) != 1 or len(op.regions):
            return None
        operands = [leaf(self.converter.types.read(value.type)) for value in op.operands]
        node = self.converter.read(op, operands)
        if node is None or list(node.args) != operands:
            return None
        try:
            if node.literal:
                return Value(node.literal.array)
            if node.op.compute is None or not node.op.exact(node.head):
                return None
            result: Value = node.op.compute(node.head, *(self._values[x] for x in op.operands))
        except (Unfit, Undefined):
            return None
        return None if result.mask.any() else result
