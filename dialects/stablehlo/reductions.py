"""`stablehlo.reduce`.

A term has one of two forms. The usual one has a single operand, and its `operator` names the
op that combines elements from its unit on. Any other has MLIR's operands and a `body`.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache
from random import Random
from typing import Any

import numpy as np

from eqopt.dialects.common.kernels import doubles, limits, to_float
from eqopt.dialects.stablehlo import elementwise
from eqopt.dialects.stablehlo.common import (
    DIALECT,
    INTS,
    KINDS,
    RETURN,
    Draft,
    Types,
    agreed,
    are_axes,
    constant_of,
    operand,
    other_axes,
    picked,
    record,
    require,
    scalar_of,
    some_axes,
)
from eqopt.dialects.stablehlo.layout import RANKED, reshape
from eqopt.dialects.stablehlo.regions import (
    body_of,
    on_lanes,
    own_operands,
    require_combines,
    sole_step,
    taken,
    work_of,
)
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Head, Node, leaf, make
from eqopt.egraph.terms.ops import Attrs, OpState
from eqopt.egraph.terms.types import I32, Type, Unfit, results_of, tensor_of
from eqopt.egraph.terms.values import Literal, Value, moved

_UNITS: dict[str, Any] = {
    **{"addf": 0.0, "mulf": 1.0, "maximumf": -math.inf, "minimumf": math.inf},
    **{"addi": 0, "muli": 1, "andi": -1, "ori": 0, "xori": 0, "maxui": 0, "minui": -1},
    **{"maxsi": lambda width: limits(width)[0], "minsi": lambda width: limits(width)[1]},
}


def unit_of(operator: str, type_: Type) -> Literal:
    require(operator in _UNITS)
    unit = _UNITS[operator]
    literal = Literal.of(scalar_of(type_), unit(type_.width) if callable(unit) else unit)
    require(not type_.is_float or literal.scalar == unit, "the format has no infinity")
    return literal


@lru_cache(maxsize=1024)
def combiner(operator: str, type_: Type) -> Body:
    """The body of a reduction by an operator."""
    x = leaf(scalar_of(type_))
    like = Head.of(elementwise.add, (), {}, x.type)
    return body_of(roles.spell(roles.Elementwise(operator), like, x, x).op, type_)


def operator_in(body: Body) -> str | None:
    """The operator of a body that may combine elements in any order."""
    step = sole_step(body)
    role = step and roles.role_of(step.head, roles.Elementwise)
    return role.operator if role and role.operator in _UNITS else None


def several(types: Sequence[Type]) -> Type:
    return types[0] if len(types) == 1 else results_of(types)


def reduced_inputs(inputs: Types, body: Body) -> Types:
    """The tensors that a reduction reads, which the same number of initial values follow."""
    own = own_operands(inputs, body)
    tensors = own[: len(own) // 2]
    require(tensors and own[len(tensors) :] == tuple(map(scalar_of, tensors)))
    require(len({x.rank for x in tensors}) == 1)
    require_combines(body, tensors)
    return tensors


def _reduced(inputs: Types, attrs: Attrs) -> Type:
    if attrs["operator"] is None:
        require(attrs.get("body"))
        tensors = reduced_inputs(inputs, attrs["body"])
    else:
        require(len(inputs) == 1 and "body" not in attrs)
        unit_of(attrs["operator"], inputs[0])
        combiner(attrs["operator"], inputs[0])
        tensors = inputs
    shape = [agreed(*extents) for extents in zip(*(x.dims for x in tensors))]
    require(are_axes(attrs["axes"], len(shape)))
    kept = picked(shape, other_axes(len(shape), *attrs["axes"]))
    return several([tensor_of(kept, x.element) for x in tensors])


def folded(
    body: Body, rows: Sequence[Value], starts: Sequence[Value], captured: Sequence[Value]
) -> list[Value]:
    """Combine along the first axis, keeping the order, from the initial values on.

    Neighbours are paired, as the specification allows, unless the axis is short.
    """
    shape = rows[0].data.shape[1:]
    while (count := len(rows[0].data)) > _IN_SEQUENCE:
        sides = [taken(row, slice(i, count - count % 2, 2)) for i in (0, 1) for row in rows]
        rests = [taken(row, slice(count - count % 2, None)) for row in rows]
        pairs = on_lanes(body, sides, captured)
        rows = [moved(lambda *parts: np.concatenate(parts), *both) for both in zip(pairs, rests)]
    totals = [moved(lambda data: np.broadcast_to(data, shape), start) for start in starts]
    for position in range(count):
        totals = on_lanes(body, [*totals, *(taken(row, position) for row in rows)], captured)
    return totals


_IN_SEQUENCE = 16


def _reduce(head: Head, *values: Value) -> Any:
    if head["operator"] == "addf" and head.type.width < 64 and values[0].poison is None:
        # In double precision, so that the order, which is open, hardly shows.
        return Value(to_float(np.asarray(doubles(values[0].data).sum(head["axes"]) + 0), head.type))
    if operator := head["operator"]:
        body = combiner(operator, head.type)
        values = (*values, Value(unit_of(operator, head.type).array))
    else:
        body = head["body"]
    count, axes, shape = len(body.results), sorted(head["axes"]), values[0].data.shape
    kept = other_axes(len(shape), *axes)
    flat = (math.prod(picked(shape, axes)), *picked(shape, kept))
    rows = [
        moved(lambda data: data.transpose(*axes, *kept).reshape(flat), x) for x in values[:count]
    ]
    totals = folded(body, rows, values[count : 2 * count], values[2 * count :])
    return tuple(totals) if head.type.parts else totals[0]


def in_usual_form(state: OpState) -> OpState:
    """From MLIR's form, where an operator can stand for the body."""
    axes, body = tuple(sorted(state.attrs["axes"])), state.attrs["body"]
    try:
        operator = operator_in(body)
        if operator and state.operands[1].literal is unit_of(operator, state.type):
            return OpState(state.operands[:1], {"axes": axes, "operator": operator}, state.type)
    except Unfit:
        pass
    return OpState(state.operands, {"axes": axes, "body": body}, state.type)


def _write(state: OpState) -> OpState:
    operator = state.attrs["operator"]
    if operator is None:
        return state
    unit = constant_of(scalar_of(state.type), unit_of(operator, state.type).data)
    attrs = {**state.attrs, "body": combiner(operator, state.type)}
    return OpState((*state.operands, unit), attrs, state.type)


def sample_operator(rng: Random, x: Type) -> str:
    ops = (elementwise.add,) * 4 + (elementwise.maximum, elementwise.minimum, elementwise.multiply)
    operator = operator_in(body_of(rng.choice(ops), x))
    assert operator is not None
    return operator


def _sample(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, KINDS[:-1], ranks=RANKED)
    axes = some_axes(rng, x.rank, 1) if rng.random() < 0.4 else (rng.randrange(x.rank),)
    if rng.random() < 0.8:
        return (x,), {"axes": axes, "operator": sample_operator(rng, x)}
    y = x.with_element(I32)
    args = a, b, c, d = [leaf(scalar_of(it)) for it in (x, y, x, y)]
    results = [make(elementwise.maximum, [a, c]), make(elementwise.minimum, [b, d])]
    body = Body.of(args, results, RETURN)
    return (x, y, scalar_of(x), scalar_of(y)), {"axes": axes, "body": body}


def in_any_order(operator: str | None) -> bool:
    """Whether the order of a reduction has no bearing on its bits."""
    return operator not in (None, "addf", "mulf")


def _work(head: Head) -> int:
    x = head.inputs[0]
    return x.nominal_bytes if head["operator"] else x.nominal_size * max(1, work_of(head["body"]))


reduce = record(
    "reduce",
    _reduce,
    _sample,
    arity=None,
    infer=_reduced,
    exact=lambda head: in_any_order(head["operator"]),
    work=_work,
    attrs={"axes": INTS.called("dimensions")},
    defaults={"operator": None},
    regions=("body",),
    read=in_usual_form,
    write=_write,
)


@roles.plays(roles.Reduce, reduce)
def _role(head: Head) -> roles.Reduce | None:
    return roles.Reduce(head["operator"], head["axes"]) if head["operator"] else None


@roles.spells(roles.Reduce, DIALECT)
def _spell(role: roles.Reduce, like: Head, x: Node) -> Node:
    node = make(reduce, [x], axes=tuple(sorted(role.axes)), operator=role.operator)
    if not role.keeps_axes:
        return node
    shape = [1 if axis in role.axes else extent for axis, extent in enumerate(x.type.dims)]
    return make(reshape, [node], x.type.with_shape(shape))
