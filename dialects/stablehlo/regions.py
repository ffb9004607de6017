"""Regions that combine or compare scalars: building them, and running them on whole arrays."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from eqopt.dialects.stablehlo.choices import compare
from eqopt.dialects.stablehlo.common import RETURN, Types, require, scalar_of
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Head, Node, leaf, make
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import I1, Type, tensor_of
from eqopt.egraph.terms.values import Unsupported, Value, moved


def body_of(op: Op, type_: Type) -> Body:
    """The body that applies a binary op to two elements of a tensor."""
    args = [leaf(scalar_of(type_)), leaf(scalar_of(type_))]
    return Body.of(args, [make(op, args)], RETURN)


def replacing(type_: Type) -> Body:
    """The body that gives its second argument."""
    args = [leaf(scalar_of(type_)), leaf(scalar_of(type_))]
    return Body.of(args, args[1:], RETURN)


def comparing(direction: str, inputs: Sequence[Type], total_order: bool = False) -> Body:
    """The body that orders by the first input."""
    args = [leaf(scalar_of(x)) for x in inputs for _ in range(2)]
    return Body.of(
        args, [make(compare, args[:2], direction=direction, total_order=total_order)], RETURN
    )


def sole_step(body: Body) -> Node | None:
    """The one op of a body that only combines its two arguments, in either order."""
    if body.captures or len(body.args) != 2 or len(body.nodes) != 1:
        return None
    (step,) = body.nodes
    is_plain = body.results == (step,) and len(step.args) == 2 and set(step.args) == set(body.args)
    return step if is_plain and not step.head.tags else None


def own_operands(inputs: Types, *bodies: Body) -> Types:
    """The types of the operands that are no captures."""
    count = len(inputs) - len(bodies[0].captures)
    for body in bodies:
        require(body.terminator == RETURN and count >= 0)
        require(inputs[count:] == tuple(capture.type for capture in body.captures))
    return inputs[:count]


def require_combines(body: Body, inputs: Sequence[Type]) -> None:
    """The body takes two elements of each input, all the first ones first, and gives one."""
    scalars = tuple(map(scalar_of, inputs))
    require(tuple(arg.type for arg in body.args) == scalars * 2 and body.result_types == scalars)


def require_compares(body: Body, inputs: Sequence[Type]) -> None:
    """The body takes two elements of each input, pair by pair, and gives a boolean."""
    require([arg.type for arg in body.args] == [scalar_of(x) for x in inputs for _ in range(2)])
    require(body.result_types == (tensor_of((), I1),))


def work_of(body: Body) -> int:
    return sum(node.op.work(node.head) for node in body.nodes if node.args)


def on_lanes(body: Body, arguments: Sequence[Value], captured: Sequence[Value]) -> list[Value]:
    """Run a body of scalars on arrays of one shape, each lane by itself."""
    shape = arguments[0].data.shape
    if not all(node.literal or (node.op.lanes and not node.type.dims) for node in body.nodes):
        return _lane_by_lane(body, arguments, captured)

    def spread(value: Value) -> Value:
        return moved(lambda data: np.broadcast_to(data, shape), value)

    values = dict(zip((*body.args, *body.captures), (*arguments, *map(spread, captured))))
    for node in body.nodes:
        assert node.op.compute is not None
        operands = [values[arg] for arg in node.args]
        if node.literal:
            values[node] = spread(node.op.compute(node.head))
        else:
            values[node] = node.op.compute(_widened(node.head, shape), *operands)
    return [values[result] for result in body.results]


@lru_cache(maxsize=256)
def _widened(head: Head, shape: tuple[int, ...]) -> Head:
    inputs = tuple(type_.with_shape(shape) for type_ in head.inputs)
    return Head.of(head.op, inputs, head.attrs, head.type.with_shape(shape))


_MOST_LANES = 1 << 14


def _lane_by_lane(body: Body, arguments: Sequence[Value], captured: Sequence[Value]) -> list[Value]:
    shape = arguments[0].data.shape
    if not 0 < arguments[0].data.size <= _MOST_LANES:
        raise Unsupported("a body that is not elementwise, on this many elements")
    lanes = [
        body.compute(*[taken(argument, at) for argument in arguments], *captured)
        for at in np.ndindex(*shape)
    ]
    return [moved(lambda *parts: np.stack(parts).reshape(shape), *column) for column in zip(*lanes)]


def taken(value: Value, index: object) -> Value:
    return moved(lambda data: data[index], value)
