"""`tensor.cast` changes only what is known of a shape, so it can be moved and merged."""

from __future__ import annotations

from collections.abc import Sequence

from eqopt.dialects import builtin, tensor
from eqopt.dialects.common.extents import common_extent, tightest
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import I32, erases, results_of
from eqopt.rules import (
    DYNAMIC,
    Law,
    Node,
    OpClass,
    Type,
    Var,
    computed,
    define,
    each,
    equal,
    improve,
    rule,
)

Lanewise = OpClass("lanewise", lambda op: op.lanes > 0, lanes=True)
Elementwise = OpClass("elementwise", lambda op: op.lanes > 0)

forgets = computed(erases)
_HALVES = results_of((I32, I32))


def as_type(value: Node, type_: Type) -> Node:
    return value if value.type is type_ else make(tensor.cast, (value,), type_)


def lane_shaped(op: Op, lanes: Sequence[Node], result: Type) -> Type:
    """The result type of an elementwise op, with all that its lanes know of the shape."""
    types = [lane.type for lane in lanes if lane.type.is_tensor]
    if "broadcasts" not in op.traits:
        return tightest(result, *types)
    if not all(type_.is_ranked for type_ in types) or len({t.rank for t in types}) != 1:
        return result
    columns = zip(*(type_.dims for type_ in types))
    shape = [common_extent(*(set(extents) - {1} or {1})) for extents in columns]
    return tightest(result, result.with_shape(shape))


@computed
def tightened(result: Type, op: Op, lanes: Sequence[Node]) -> Type | None:
    tight = lane_shaped(op, lanes, result)
    return None if tight is result else tight


@computed
def loosened(type_: Type, result: Type) -> Type | None:
    """The type, less the sizes that `result` does not know."""
    if not type_.is_tensor or (result.is_ranked and type_.rank != result.rank):
        return None
    shape = result.shape and [
        DYNAMIC if r == DYNAMIC else d for d, r in zip(type_.dims, result.dims)
    ]
    loose = type_.with_shape(shape)
    return None if loose is type_ else loose


@computed
def mixes_shapes(op: Op) -> bool:
    """An op that broadcasts would swamp the e-graph with each mix of its operands' shapes."""
    return "broadcasts" in op.traits


@rule
def cast_through_elementwise(before: Var, xs: Var, after: Var, Tight: Var, Root: Var) -> Law:
    """An op that works lane by lane does not care when a shape is forgotten.

    The other lanes stay as they are: they may broadcast, so nothing is asserted of them.
    """
    return equal(
        Lanewise(*before, *each(tensor.cast(xs)[loosened(xs.type, Root)], xs), *after)[Root],
        tensor.cast(Lanewise(*before, *xs, *after)[Tight])[Root],
        define(Tight, tightened(Root, Lanewise.op, (*before, *xs, *after))),
        xs != (),
        backwards_if=~mixes_shapes(Lanewise.op),
    )


@rule
def cast_into_elementwise(before: Var, x: Var, after: Var, Loose: Var) -> Law:
    """An operand that need not match the others, such as a table, can keep its shape."""
    return equal(
        Elementwise(*before, tensor.cast(x)[Loose], *after),
        Elementwise(*before, x, *after),
        forgets(x.type, Loose),
        backwards_if=~mixes_shapes(Elementwise.op),
    )


@rule
def cast_to_same_type(x: Var) -> Law:
    """Nothing is forgotten and nothing is asserted."""
    return equal(tensor.cast(x)[x.type], x)


@computed
def implied(middle: Type, source: Type, result: Type) -> bool:
    return erases(tightest(source, result), middle)


@rule
def cast_of_cast(x: Var, Middle: Var, Root: Var) -> Law:
    """A type in the middle that knows no more than the two ends asserts nothing of its own."""
    return equal(
        tensor.cast(tensor.cast(x)[Middle])[Root],
        tensor.cast(x)[Root],
        implied(Middle, x.type, Root),
        backwards="reusing",
    )


@rule
def cast_of_asserting_cast(x: Var, Middle: Var, Root: Var) -> Law:
    """A size that is asserted and then forgotten need not be asserted."""
    return improve(
        tensor.cast(tensor.cast(x)[Middle])[Root],
        tensor.cast(x)[Root],
        ~implied(Middle, x.type, Root),
    )


@rule
def tensor_bitcast_to_same_type(x: Var) -> Law:
    """The bits are read as they were."""
    return equal(tensor.bitcast(x)[x.type], x)


@rule
def tensor_bitcast_of_bitcast(x: Var) -> Law:
    """The bits never change, so only the last reading counts."""
    return improve(tensor.bitcast(tensor.bitcast(x)), tensor.bitcast(x))


@rule
def conversion_to_same_type(x: Var) -> Law:
    """There is nothing to convert."""
    return equal(builtin.unrealized_conversion_cast(x)[x.type], x)


@rule
def conversion_round_trip(x: Var) -> Law:
    """A placeholder for a conversion is undone by the one for its inverse."""
    convert = builtin.unrealized_conversion_cast
    return equal(convert(convert(x))[x.type], x)


@computed
def in_order(indices: Sequence[int], pieces: Type) -> bool:
    return list(indices) == list(range(len(pieces.parts)))


@rule(example={"x": "i64", "indices": (0, 1), "Pieces": _HALVES})
def conversion_split_round_trip(x: Var, indices: Var, Pieces: Var) -> Law:
    """A value that is converted to several, and all of those back, is itself."""
    convert = builtin.unrealized_conversion_cast
    return equal(
        convert(*each(convert(x)[Pieces].result(indices), indices))[x.type],
        x,
        in_order(indices, Pieces),
    )


@computed
def types_of(values: Sequence[Node]) -> tuple[Type, ...]:
    return tuple(value.type for value in values)


@rule(example={"xs": ("i32", "i32"), "Pieces": _HALVES})
def conversion_merge_round_trip(xs: Var, i: Var, Pieces: Var) -> Law:
    """Values that are converted to one, and that one back, are themselves."""
    convert = builtin.unrealized_conversion_cast
    return improve(convert(convert(*xs))[Pieces].result(i), xs[i], Pieces.parts == types_of(xs))
