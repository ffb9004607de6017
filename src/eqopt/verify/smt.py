"""Terms of elementwise ops as z3 formulas over one lane, with poison and undefined behaviour.

Each dialect states the formulas of its ops. A function that libraries round differently, such
as `exp`, is an unknown function.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import z3

from eqopt.dialects import load_formulas
from eqopt.dialects.common.formulas import Lane, Term, Use, sort_of, term_of
from eqopt.egraph.terms.formulas import Formula, formula_of
from eqopt.egraph.terms.nodes import Node, leaf, postorder
from eqopt.egraph.terms.ops import LEAF, RESULT, Op, never
from eqopt.egraph.terms.types import Type, scalar
from eqopt.egraph.terms.values import Literal, Unsupported, Value, dtype_of, wrap

load_formulas()


def value_in(model: Any, lane: Lane, type_: Type) -> Value:
    """What a model makes of a lane, as a scalar."""
    term = model.eval(lane.value, model_completion=True)
    if type_.is_int:
        data = wrap(term.as_long(), type_.width)
    elif term.isNaN():
        data = np.array(math.nan, dtype_of(type_))
    else:
        bits = z3.simplify(z3.fpToIEEEBV(term, term.ctx)).as_long()
        data = np.array(bits, f"u{type_.width // 8}").view(dtype_of(type_))
    return Value(data, np.array(z3.is_true(model.eval(lane.poison, model_completion=True))))


def any_of(conditions: Sequence[Term], context: Any) -> Term:
    return z3.Or(*conditions, context) if len(conditions) != 1 else conditions[0]


def _unknown(use: Use, *values: Term) -> Term:
    sorts = [value.sort() for value in values]
    return z3.Function(f"{use.head.op} {sorts}", *sorts, use.sort)(*values)


def _meaning(op: Op) -> Formula | None:
    # Of the inexact functions, only `clampf` makes poison of its own.
    is_library_call = op.exact is never and "strict" in op.traits and 0 < op.lanes < 3
    return formula_of(op) or (_unknown if is_library_call else None)


def has_meaning(op: Op) -> bool:
    return bool(_meaning(op) or op.scalar or op in (LEAF, RESULT) or "constant" in op.traits)


class Translation:
    """The lanes of some terms over the same inputs. Raises `Unsupported` for other ops.

    The inputs are the leaves, and the constants whose literal has no data.
    """

    def __init__(self, context: Any) -> None:
        self.context = context
        self.inputs: dict[Node, Lane] = {}
        self.lanes: dict[Node, Any] = {}
        self._undefined: dict[Node, list[Term]] = {}
        self._unknowns: dict[Node | Literal, Lane] = {}

    def undefined(self, root: Node) -> Term:
        """Translate a term, and give the condition under which it has undefined behaviour."""
        return any_of(self._conditions(root), self.context)

    def _conditions(self, root: Node, known: Sequence[Node] = ()) -> list[Term]:
        nodes = postorder([root], known)
        for node in nodes:
            if node not in self.lanes:
                self.lanes[node] = self._translate(node)
        return [condition for node in nodes for condition in self._undefined.get(node, ())]

    def _translate(self, node: Node) -> Any:
        operands, literal = [self.lanes[arg] for arg in node.args], node.literal
        if node.op is LEAF or (literal is not None and literal.data is None):
            return self._input(node)
        if literal is not None and literal.is_splat and literal.data is not None:
            value = term_of(literal.data, node.type, self.context)
            return Lane(value, z3.BoolVal(False, self.context))
        if node.op is RESULT:
            return operands[0][node.attrs["index"]]
        if meaning := _meaning(node.op):
            return self._apply(meaning, node, operands)
        arguments, body = lane_body(node)
        self.lanes.update(zip(arguments, operands))
        self._undefined[node] = self._conditions(body, arguments)
        return self.lanes[body]

    def _input(self, node: Node) -> Lane:
        key = node.literal or node
        if key not in self._unknowns:
            name, context = f"x{len(self._unknowns)}", self.context
            poison = z3.BoolVal(False, context) if node.literal else z3.Bool(f"{name}?", context)
            self._unknowns[key] = Lane(z3.Const(name, sort_of(node.type, context)), poison)
        self.inputs[node] = self._unknowns[key]
        return self.inputs[node]

    def _apply(self, meaning: Formula, node: Node, operands: Sequence[Lane]) -> Any:
        use, values = Use(node.head, operands, self.context), [lane.value for lane in operands]
        result = meaning(use, *values)
        for flag, test in (("nnan", z3.fpIsNaN), ("ninf", z3.fpIsInf)):
            if use.flag(flag):
                use.poison += [test(x, self.context) for x in (result, *values) if z3.is_fp(x)]
        self._undefined[node], poison = use.undefined, any_of(use.poison, self.context)
        return [Lane(part, poison) for part in result] if node.type.parts else Lane(result, poison)


def lane_body(node: Node) -> tuple[list[Node], Node]:
    """The arguments and the result of the scalar body that a record states."""
    if node.op.scalar is None or len(node.args) != node.op.lanes:
        raise Unsupported(f"{node.op} has no meaning in z3")
    types = [scalar(f"i{t.width}") if t.is_int else t.element for t in node.head.inputs]
    arguments = list(map(leaf, types))
    return arguments, node.op.scalar(node.head, *arguments)
