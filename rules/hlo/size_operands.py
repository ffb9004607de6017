"""StableHLO's ops that take their sizes as operands. Wrong sizes are undefined behaviour."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from eqopt.dialects.stablehlo.common import picked, require
from eqopt.dialects.stablehlo.dynamic import SIZED, data_count, static_twin
from eqopt.dialects.stablehlo.indexing import known_numbers
from eqopt.egraph.terms.nodes import Head, make
from eqopt.egraph.terms.uses import Use
from eqopt.rules import (
    DYNAMIC,
    Law,
    Literal,
    Node,
    OpClass,
    Operators,
    Program,
    Type,
    Unfit,
    Var,
    computed,
    const,
    equal,
    improve,
    normal_form,
    rule,
)
from eqopt.rules import stablehlo as hlo

_BY_SHAPE = (hlo.dynamic_broadcast_in_dim, hlo.dynamic_reshape, hlo.dynamic_iota)

Spread = OpClass("spread", hlo.dynamic_broadcast_in_dim)
Inner = OpClass("inner", hlo.dynamic_broadcast_in_dim, hlo.broadcast_in_dim)
WithUnit = Operators("op", lambda algebra: algebra.unit is not None)
Regroup = OpClass("regroup", hlo.dynamic_reshape, hlo.reshape)


@rule
def static_dimension_size(x: Var, axis: Var) -> Law:
    """The type tells it."""
    extent = x.type.dims[axis]
    return improve(hlo.get_dimension_size(x, axis=axis), const(extent), extent != DYNAMIC)


@normal_form(*SIZED)
def known_size_operands(program: Program) -> Iterator[tuple[Node, Node]]:
    """Sizes that are constants, or that a static result tells, are the attributes of a plain op."""
    for node in program.nodes:
        if node.op in SIZED:
            data, sizes = node.args[: data_count(node.op)], node.args[data_count(node.op) :]
            with suppress(Unfit):
                if node.op in _BY_SHAPE:
                    require(node.type.is_static)
                    lists = [node.type.dims]
                else:
                    lists = list(map(known_numbers, sizes))
                yield node, static_twin(node.head, data, lists)


@computed
def _spread_once(outer: Head, inner: Head, x: Node, shape: Node) -> Node:
    return make(outer.op, [x, shape], outer.type, axes=picked(outer["axes"], inner["axes"]))


@rule
def dynamic_broadcast_of_broadcast(x: Var, inner_shape: Var, shape: Var) -> Law:
    """An axis that may be stretched twice may be stretched at once."""
    return improve(Spread(Inner(x, *inner_shape), shape), _spread_once(Spread, Inner, x, shape))


@rule
def dynamic_reshape_of_reshape(x: Var, inner_shape: Var, shape: Var) -> Law:
    """Neither changes the order of the elements."""
    return improve(
        hlo.dynamic_reshape(Regroup(x, *inner_shape), shape), hlo.dynamic_reshape(x, shape)
    )


@computed
def _spread_unreshaped(outer: Head, x: Node, unit_axes: Type, shape: Node) -> Node:
    """`x` has the axes of the reshaped value, but for some of extent 1."""
    long = [axis for axis, extent in enumerate(unit_axes.dims) if extent != 1]
    require(picked(unit_axes.dims, long) == x.type.dims)
    return make(outer.op, [x, shape], outer.type, axes=picked(outer["axes"], long))


@rule(example={"x": "tensor<3xf32>", "T": "tensor<1x3xf32>"})
def dynamic_broadcast_of_unit_axes(x: Var, T: Var, shape: Var) -> Law:
    """A broadcast adds the axes that it stretches by itself."""
    return equal(Spread(hlo.reshape(x)[T], shape), _spread_unreshaped(Spread, x, T, shape))


@computed
def _is_unit(use: Use, literal: Literal) -> bool:
    return repr(literal.scalar) == repr(use.algebra.element("unit", literal.type))


@rule
def dynamic_broadcast_of_unit(x: Var, c: Var, shape: Var) -> Law:
    """An operator's unit leaves the other operand, whose shape it must have."""
    return improve(WithUnit(x, Spread(const(c), shape)), x, _is_unit(WithUnit, c))
