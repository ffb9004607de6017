"""What the layout laws share: their classes of ops, and ways to build a reshape or transpose.

The laws are arranged so that a value has finitely many layouts. A layout rises through an op
to all its operands. It sinks only if every operand that is dear to convert has it already.
And it does not pass from a part to the whole along an axis where the part has extent 1: a unit
axis can stand anywhere, and each place would be another order of the whole.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eqopt.dialects import records, tensor, tosa
from eqopt.egraph.language.patterns import OpClass, computed
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import SliceAt
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import DYNAMIC, Type, Unfit
from eqopt.rules.layout import axes
from eqopt.rules.layout.axes import Perm, Shape


def _with_trait(name: str, *synonyms: str) -> OpClass:
    return OpClass(name, lambda op: not op.traits.isdisjoint((name, *synonyms)))


def playing(name: str, *kinds: type[roles.Role]) -> OpClass:
    """The ops that may play one of these roles. A law asks each use whether it does."""
    return OpClass(name, lambda op: any(roles.may_play(op, kind) for kind in kinds))


Part = playing("part", roles.Slice, roles.Take, SliceAt)
Reshape = _with_trait("reshape", "regroup")
Transpose = _with_trait("transpose")
Slice = playing("slice", roles.Slice)
Concat = playing("concat", roles.Concat)
Reduce = playing("reduce", roles.Reduce)
Broadcast = playing("broadcast", roles.Broadcast)
Reverse = playing("reverse", roles.Reverse)
Pad = playing("pad", roles.Pad)
Rescale = OpClass("rescale", tosa.rescale)
Elementwise = OpClass("elementwise", lambda op: op.lanes > 0, lanes=True)


def dims(type_: Type) -> Shape:
    """The shape of a type whose axes may be moved."""
    if not (type_.is_shaped and type_.is_plain):
        raise Unfit(f"{type_} is more than a shape and an element")
    return type_.dims


def is_tosa_movable(type_: Type) -> bool:
    """TOSA casts and rescales more element types than its profiles let it move."""
    return type_.width in (1, 8, 16, 32, 64) and not type_.is_unsigned


def dialect(op: Op) -> str:
    return op.name.partition(".")[0]


def sibling(op: Op, trait: str) -> Op | None:
    """The op of the same dialect that has a trait."""
    if trait in op.traits:
        return op
    related = (other for other in records().values() if dialect(other) == dialect(op))
    return next((other for other in related if trait in other.traits), None)


@computed
def reshaped(x: Node, shape: Shape, *like: Head) -> Node:
    """`x` in another shape, by one op of a dialect that the ops `like` already use."""
    source = dims(x.type)
    if source == shape and shape.count(DYNAMIC) <= 1:
        return x
    result = x.type.with_shape(shape)
    for head in like:
        if op := sibling(head.op, "reshape"):
            return make(op, (x,), result)
    if len(source) > len(shape):
        return make(tensor.collapse_shape, (x,), result, groups=axes.groups(source, shape))
    return make(tensor.expand_shape, (x,), result, groups=axes.groups(shape, source))


@computed
def transposed(x: Node, perm: Perm, like: Head) -> Node:
    """`x` with its axes permuted, in the plainest way: as itself, a reshape or a transpose."""
    source = dims(x.type)
    perm = axes.plainest(source, perm)
    shape = axes.permute(source, perm)
    if perm == tuple(sorted(perm)):
        return x
    if not axes.moves_data(source, perm) and shape.count(DYNAMIC) <= 1:
        try:
            return reshaped(x, shape, like)
        except Unfit:
            pass
    return make(like.op, (x,), x.type.with_shape(shape), perm=perm)


@computed
def each_transposed(operands: tuple[Node, ...], perm: Perm, like: Head) -> list[Node]:
    """The scalar condition of a select needs no transpose."""
    return [transposed(x, perm, like) if x.type.is_shaped else x for x in operands]


@computed
def shape_of(type_: Type) -> Shape:
    return dims(type_)


@computed
def permuted(type_: Type, perm: Perm) -> Type:
    return type_.with_shape(axes.permute(dims(type_), perm))


@computed
def unpermuted(type_: Type, perm: Perm) -> Type:
    return permuted(type_, axes.invert(perm))


@computed
def inverse(perm: Perm) -> Perm:
    return axes.invert(perm)


@computed
def in_order(items: Sequence[Any], perm: Perm) -> tuple[Any, ...]:
    return axes.permute(items, perm)


@computed
def moves_data(type_: Type, perm: Perm) -> bool:
    return axes.moves_data(dims(type_), perm)


@computed
def thin_axes(whole: Type, *parts: Type | Node) -> int:
    """Along how many axes parts have extent 1 where the whole has more."""
    shapes = [dims(part if isinstance(part, Type) else part.type) for part in parts]
    return sum(extent == 1 != full for shape in shapes for extent, full in zip(shape, dims(whole)))


@computed
def at_run_time(*operands: Node) -> bool:
    """Whether an op on these is left for run time. No layout is worth moving through another."""
    return not all(operand.static for operand in operands)


@computed
def cheap_beside(x: Node, *others: Node) -> bool:
    """Whether converting the other operands costs less than converting `x`."""
    size = x.type.nominal_bytes
    return not x.static and all(y.static or y.type.nominal_bytes < size for y in others)


@computed
def can_move(mover: Head, result: Type, *operands: Node) -> bool:
    """Whether `mover` is as valid on the operands' elements as on the result's."""
    elements = {result.element, *(operand.type.element for operand in operands)}
    if len(elements) == 1 or dialect(mover.op) != "tosa":
        return True
    return all(map(is_tosa_movable, elements))
