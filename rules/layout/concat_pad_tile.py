"""The ops that make a tensor larger by copying: dropped, merged, or left to broadcasting."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any

from eqopt.egraph.terms.nodes import Head, make
from eqopt.rules import (
    ANY,
    DYNAMIC,
    Law,
    Node,
    Program,
    Var,
    computed,
    equal,
    improve,
    normal_form,
    rule,
    tosa,
)
from eqopt.rules.layout.axes import Shape
from eqopt.rules.layout.layouts import Concat, Elementwise, at_run_time, dims, is_tosa_movable

_MOST_PARTS = 64  # of TOSA's 8K level


@computed
def all_are(numbers: Shape, number: int) -> bool:
    return all(n == number for n in numbers)


@computed
def sums(first: Shape, second: Shape) -> Shape:
    return tuple(map(operator.add, first, second))


@computed
def products(first: Shape, second: Shape) -> Shape:
    return tuple(map(operator.mul, first, second))


@computed
def before_tiling(
    op: Head, operands: Sequence[Node], x: Node, multiples: Shape, others: Sequence[Node]
) -> Node | None:
    """The op on `x` as it is, tiled along the axes that no other operand fills."""
    shapes = [dims(y.type) for y in others]
    if any(len(shape) != len(multiples) for shape in (*shapes, dims(op.type))):
        return None
    if others and "broadcasts" not in op.op.traits:
        return None
    shape, left = list(dims(op.type)), list(multiples)
    for axis, (extent, times) in enumerate(zip(dims(x.type), multiples)):
        beside = {other[axis] for other in shapes} - {1}
        if times == 1:
            continue
        if DYNAMIC in (extent, shape[axis], *beside) or (beside and extent != 1):
            return None
        shape[axis], left[axis] = (shape[axis], 1) if beside else (extent, times)
    inner = make(op.op, operands, op.type.with_shape(shape), **op.attrs)
    if set(left) == {1}:
        return inner
    if op.type.element is not x.type.element and not is_tosa_movable(op.type):
        return None
    return make(tosa.tile, (inner,), op.type, multiples=tuple(left))


@rule
def concat_of_one(x: Var) -> Law:
    """There is nothing to join."""
    return equal(Concat(x, axis=ANY)[x.type], x)


@normal_form(Concat)
def concat_of_concats(program: Program) -> Iterator[tuple[Node, Any]]:
    """Joining along one axis is associative, so a part that nothing else uses need not be made."""
    flattened: dict[Node, list[Node]] = {}
    for node in program.nodes:
        if node.op not in Concat:
            continue
        parts: list[Node] = []
        for index, arg in enumerate(node.args):
            nested = arg.op is node.op and arg.attrs == node.attrs and program.uses[arg] == 1
            room = _MOST_PARTS - len(parts) - len(node.args[index + 1 :])
            parts += flattened[arg] if nested and len(flattened[arg]) <= room else [arg]
        flattened[node] = parts
        if len(parts) > len(node.args):
            yield node, node.op(*parts, **node.attrs)


@rule
def pad_nothing(x: Var, fill: Var, low: Var, high: Var) -> Law:
    """There is no margin to fill."""
    return improve(tosa.pad(x, fill, low=low, high=high)[x.type], x, all_are(low + high, 0))


@rule
def pad_of_pad(x: Var, fill: Var, low: Var, high: Var, inner_low: Var, inner_high: Var) -> Law:
    """Margins of the same value add up."""
    return improve(
        tosa.pad(tosa.pad(x, fill, low=inner_low, high=inner_high), fill, low=low, high=high),
        tosa.pad(x, fill, low=sums(low, inner_low), high=sums(high, inner_high)),
    )


@rule
def tile_once(x: Var, m: Var) -> Law:
    """One copy is the value itself."""
    return equal(tosa.tile(x, multiples=m)[x.type], x, all_are(m, 1))


@rule
def tile_of_tile(x: Var, m: Var, n: Var) -> Law:
    """Copies of copies multiply."""
    return improve(
        tosa.tile(tosa.tile(x, multiples=m), multiples=n), tosa.tile(x, multiples=products(m, n))
    )


@rule
def tile_below_elementwise(before: Var, x: Var, after: Var, m: Var, node: Var) -> Law:
    """Copies give the same results, and a unit axis stretches to another operand's by itself."""
    rest = node.args[Elementwise.op.lanes :]
    return improve(
        Elementwise(*before, tosa.tile(x, multiples=m), *after).named(node),
        before_tiling(Elementwise, (*before, x, *after, *rest), x, m, (*before, *after)),
        at_run_time(*before, x, *after),
    )
