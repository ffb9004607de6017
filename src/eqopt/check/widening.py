"""Running a program with all its floats in double precision, as a yardstick for rounding."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from eqopt.check.program import Program
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Head, Node, leaf
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import F64, Type, complex_of, results_of
from eqopt.egraph.terms.values import Literal, Value, dtype_of

_ON_BITS = ("bitcast", "next_after")


def wide_type(type_: Type) -> Type:
    if type_.parts:
        return results_of(map(wide_type, type_.parts))
    if type_.is_complex:
        return type_.with_element(complex_of(F64))
    return type_.with_element(F64) if type_.is_float else type_


def cast(value: Any, type_: Type) -> Any:
    """A float value in the format of `type_`. Any other stays as it is."""
    if isinstance(value, tuple):
        return tuple(map(cast, value, type_.parts))
    if not isinstance(value, Value) or not (type_.is_float or type_.is_complex):
        return value
    with np.errstate(all="ignore"):
        return Value(value.data.astype(dtype_of(type_)), value.poison)


def widen(program: Program) -> None:
    """Change the program's steps in place. Memory that it allocates keeps its format."""
    functions = [program.function(name) for name in program.symbols if program.has_body(name)]
    steps = [step for function in functions for step in function.steps]
    nodes = {node for step in steps if step.node for node in (step.node, *step.implied)}
    for node, head in [(node, _wide_head(program, node.head)) for node in nodes]:
        node.head = head


def _wide_head(program: Program, head: Head) -> Head:
    inputs, type_ = tuple(map(wide_type, head.inputs)), wide_type(head.type)
    attrs = {name: _wide_attribute(program, item) for name, item in head.attrs.items()}
    wide = Head.of(head.op, inputs, attrs, type_)
    if head.literal or (wide.is_valid and not any(word in head.op.name for word in _ON_BITS)):
        return wide
    if "extf" in head.op.name or "truncf" in head.op.name:
        return Head.of(Op(head.op.name, compute=lambda _, x: x), inputs, {}, type_)
    return Head.of(Op(head.op.name, compute=partial(_as_written, head)), inputs, {}, type_)


def _as_written(head: Head, wide: Head, *values: Value) -> Any:
    assert head.op.compute is not None
    return cast(head.op.compute(head, *map(cast, values, head.inputs)), wide.type)


def _wide_attribute(program: Program, item: Any) -> Any:
    if isinstance(item, Literal) and (type_ := wide_type(item.type)) is not item.type:
        data = item.data if item.is_splat else program.constant(item).data
        return Literal.of(type_, np.asarray(data).astype(dtype_of(type_)))
    if not isinstance(item, Body):
        return item
    copies = {node: leaf(wide_type(node.type)) for node in (*item.args, *item.captures)}
    for node in item.nodes:
        copies[node] = Node(_wide_head(program, node.head), tuple(copies[arg] for arg in node.args))
    args, results, captures = (
        [copies[node] for node in nodes] for nodes in (item.args, item.results, item.captures)
    )
    return Body.of(args, results, item.terminator, captures)
