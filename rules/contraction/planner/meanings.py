"""What an op is as a sum of products of its operands, by its role."""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.linear_roles import Biased, BlockSum
from eqopt.egraph.terms.lookups import Lookup, ScatterSum
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.roles import role_of
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.rules.contraction.planner import masks
from eqopt.rules.contraction.planner.masks import long_axes, number_in
from eqopt.rules.contraction.planner.products import Factor, Mode, Product, Sum, Term, whole

_TRUE_AS = {"uitofp": 1, "extui": 1, "sitofp": -1, "extsi": -1}


class Kind(Enum):
    VIEW = auto()
    MASK = auto()
    """Or a constant. Like a view, it is no work, so it is read anew wherever it is used."""
    PRODUCT = auto()
    REDUCTION = auto()
    CONTRACTION = auto()
    SUM = auto()
    PARTS = auto()
    """A concatenation."""
    SLICE = auto()
    """Or a gather that repeats rows."""
    GUARDED = auto()
    """A select between a tensor and zero."""
    SPREAD = auto()
    """A padding with zeros, or a scatter into them."""


class Part(NamedTuple):
    source: int
    start: int
    extent: int


class Meaning(NamedTuple):
    kind: Kind
    terms: Sum
    sources: tuple[Node, ...] = ()
    """What the factors' numbers refer to."""
    axis: int = 0
    parts: tuple[Part, ...] = ()


def is_dense(type_: Type) -> bool:
    """Whether it is a tensor of known shape, with at least one element."""
    return type_.is_tensor and type_.is_plain and type_.is_static and type_.size > 0


def meaning_of(node: Node) -> Meaning | None:
    type_ = node.type
    if not (is_dense(type_) and (type_.is_float or (type_.is_int and type_.width > 1))):
        return None
    if not all(arg.type.is_static for arg in node.args):
        return None
    try:
        meaning = _meaning(node)
    except Unfit:
        return None
    return meaning if all(is_dense(source.type) for source in meaning.sources) else None


class _Operand(NamedTuple):
    """A tensor with a name for each axis."""

    node: Node
    names: Sequence[int]
    mode: Mode = Mode.PLAIN
    hot: tuple[int, int] | None = None
    """Of a one-hot, the name and the extent of the axis that its positions index."""
    hidden: bool = False


class _Addend(NamedTuple):
    operands: Sequence[_Operand]
    result: Sequence[int] | None = None
    """A name for each axis of the result, which is its number by default."""
    coefficient: float = 1


def _whole(node: Node) -> _Operand:
    return _Operand(node, range(node.type.rank))


def _term(node: Node, addend: _Addend, first: int) -> Term:
    """Unit axes get no label."""
    extents: dict[int, int] = {}

    def labels(x: _Operand) -> tuple[int, ...]:
        if x.hot and x.hot[1] == 1:
            raise Unfit("a one-hot with one place has no label for it")
        axes = [*zip(x.names, x.node.type.dims, strict=True), *filter(None, [x.hot])]
        long = [(name, extent) for name, extent in axes if extent != 1]
        if any(extents.setdefault(name, extent) != extent for name, extent in long):
            raise Unfit("one label has two extents")
        return tuple([list(extents).index(name) for name, _ in long])

    own = labels(_whole(node) if addend.result is None else _Operand(node, addend.result))
    factors = [
        Factor(number, labels(x), x.mode, hidden=x.hidden)
        for number, x in enumerate(addend.operands, first)
    ]
    return Product(tuple(factors), own, tuple(extents.values())), addend.coefficient


def _sum(kind: Kind, node: Node, *addends: _Addend) -> Meaning:
    """It is of this `kind` if one addend is left without the zeros."""
    terms, sources = list[Term](), list[Node]()
    for addend in addends:
        if not (len(addend.operands) == 1 < len(addends) and _is_zero(addend.operands[0])):
            terms.append(_term(node, addend, len(sources)))
            sources += [x.node for x in addend.operands]
    return Meaning(kind if len(terms) == 1 else Kind.SUM, tuple(terms), tuple(sources))


def _is_zero(x: _Operand) -> bool:
    return x.mode is Mode.PLAIN and number_in(x.node) == 0


def _single(
    kind: Kind,
    node: Node,
    *operands: _Operand,
    result: Sequence[int] | None = None,
    coefficient: float = 1,
) -> Meaning:
    return _sum(kind, node, _Addend(operands, result, coefficient))


def _meaning(node: Node) -> Meaning:
    head = node.head
    if (number := number_in(node)) is not None and math.isfinite(number):
        return _single(Kind.MASK, node, coefficient=number)
    if not node.args:
        if pair := masks.identity_in(node):
            return _masked(node, masks.Mask(pair[0], pair[1]))
        raise Unfit("a constant or an argument")
    x = node.args[0]
    if product := role_of(head, roles.Contraction):
        return _contraction(node, product, *map(_whole, node.args[2 : 2 + product.accumulates]))
    if biased := role_of(head, Biased):
        return _contraction(node, biased.product, _Operand(node.args[2], [node.type.rank - 1]))
    if role_of(head, roles.Reshape) or (role_of(head, roles.Slice) and x.type is node.type):
        return _in_order(x)
    if transpose := role_of(head, roles.Transpose):
        return _single(Kind.VIEW, node, _whole(x), result=transpose.perm)
    if broadcast := role_of(head, roles.Broadcast):
        return _single(Kind.VIEW, node, _Operand(x, broadcast.axes))
    if (reduce := role_of(head, roles.Reduce)) and reduce.operator in ("addf", "addi"):
        kept = [n for n in range(x.type.rank) if reduce.keeps_axes or n not in reduce.axes]
        return _single(Kind.REDUCTION, node, _whole(x), result=kept)
    if blocks := role_of(head, BlockSum):
        return _block_sum(node, blocks)
    if elementwise := role_of(head, roles.Elementwise):
        return _elementwise(node, elementwise.operator)
    if slice_ := role_of(head, roles.Slice):
        return _slice(node, slice_)
    if (take := role_of(head, roles.Take)) and x.type.size < node.type.size:
        return _take(node, take.axis)
    if (lookup := role_of(head, Lookup)) and is_dense(node.args[lookup.source].type):
        x, places = node.args[lookup.source], masks.diagonal_read(node, lookup)
        return _single(Kind.VIEW, node, _Operand(x, [places.get(n, 0) for n in range(x.type.rank)]))
    if (pad := role_of(head, roles.Pad)) and number_in(node.args[1]) == 0:
        return _pad(node, pad)
    if scatter := role_of(head, ScatterSum):
        return _scatter(node, scatter)
    if concat := role_of(head, roles.Concat):
        return _parts(node, concat.axis)
    raise Unfit("not multilinear")


def _in_order(x: Node) -> Meaning:
    return Meaning(Kind.VIEW, ((whole(0, x.type.size), 1),), (x,))


def _contraction(node: Node, role: roles.Contraction, *start: _Operand) -> Meaning:
    a, b = node.args[:2]
    if not (a.type.element is b.type.element is node.type.element):
        raise Unfit("it converts its operands")
    product = _Addend([_Operand(a, role.left), _Operand(b, role.right)], role.result)
    return _sum(Kind.CONTRACTION, node, product, *[_Addend([x]) for x in start])


def _block_sum(node: Node, role: BlockSum) -> Meaning:
    if role.starts and number_in(node.args[1]) != 0:
        raise Unfit("it does not start from zero")
    axes = [pair for n, size in zip(node.type.dims, role.sizes) for pair in ((n, 1), (size, 0))]
    long = [(extent, is_kept) for extent, is_kept in axes if extent > 1]
    labels = tuple(range(len(long)))
    kept = tuple([label for label in labels if long[label][1]])
    product = Product((Factor(0, labels),), kept, tuple([extent for extent, _ in long]))
    coefficient = 1 / math.prod(role.sizes) if role.averages else 1
    return Meaning(Kind.REDUCTION, ((product, coefficient),), node.args[:1])


def _elementwise(node: Node, operator: str) -> Meaning:
    lanes = [_Operand(arg, range(node.type.rank)) for arg in node.args]
    if operator == "identity":
        return _single(Kind.VIEW, node, lanes[0])
    if operator in ("negf", "negi"):
        return _single(Kind.PRODUCT, node, lanes[0], coefficient=-1)
    if operator in ("mulf", "muli"):
        return _single(Kind.PRODUCT, node, *lanes[:2])
    if operator in ("powf", "fpowi", "ipowi") and number_in(node.args[1]) == 2:
        return _single(Kind.PRODUCT, node, lanes[0], lanes[0])
    if operator in ("divf", "recipf"):
        *dividend, divisor = lanes[: 2 if operator == "divf" else 1]
        return _single(Kind.PRODUCT, node, *dividend, divisor._replace(mode=Mode.INVERSE))
    if operator in ("addf", "addi", "subf", "subi"):
        sign = 1 if operator.startswith("add") else -1
        return _sum(Kind.PRODUCT, node, _Addend(lanes[:1]), _Addend(lanes[1:2], None, sign))
    if node.args[0].type.width != 1 or not is_dense(node.args[0].type):
        raise Unfit(f"{operator} is not multilinear")
    mask = masks.mask_of(node.args[0]) if node.args[0].type.shape == node.type.shape else None
    if operator == "select":
        return _select(node, mask)
    if mask and operator in _TRUE_AS:
        meaning = _masked(node, mask)
        return meaning._replace(
            terms=tuple([(p, c * _TRUE_AS[operator]) for p, c in meaning.terms])
        )
    if operator in _TRUE_AS and role_of(node.args[0].head, roles.Reshape):
        # A mask shows only in the shape in which it was made, so it is widened there.
        made, widening = node.args[0].args[0], role_of(node.head, roles.Elementwise)
        if widening and is_dense(made.type) and masks.mask_of(made):
            return _in_order(roles.spell(widening, node.head, made))
    raise Unfit(f"{operator} is not multilinear")


def _select(node: Node, mask: masks.Mask | None) -> Meaning:
    condition, *choices = node.args[:3]
    zeros = [number_in(choice) == 0 for choice in choices]
    if not any(zeros):
        raise Unfit("it selects no zeros")
    chosen, negated = choices[zeros[0]], zeros[0]
    if mask and (mask.negated == negated or number_in(chosen) is not None):
        return _masked(node, mask._replace(negated=mask.negated != negated), chosen)
    condition, places = masks.seen_through_views(condition)
    names = [places.get(axis, 0) for axis in range(condition.type.rank)]
    guard = _Operand(condition, names, Mode.NEGATED_GUARD if negated else Mode.GUARD)
    return _single(Kind.GUARDED, node, _whole(chosen)._replace(hidden=True), guard)


def _masked(node: Node, mask: masks.Mask, *chosen: Node) -> Meaning:
    """One, or an element of `chosen`, where the mask holds, and zero elsewhere."""
    names, one_hot = list(range(node.type.rank)), []
    if isinstance(mask.other, int):
        names[mask.other] = mask.axis
    else:
        positions, places = mask.other
        mode = Mode.SELECTING if chosen and number_in(chosen[0]) is None else Mode.ONE_HOT
        hot = mask.axis, node.type.dims[mask.axis]
        own = [places.get(axis, 0) for axis in range(positions.type.rank)]
        one_hot.append(_Operand(positions, own, mode, hot))
    where = _Addend([*[_Operand(x, names) for x in chosen], *one_hot], names)
    if mask.negated:
        everywhere = _Addend([_whole(x) for x in chosen])
        return _sum(Kind.SUM, node, everywhere, where._replace(coefficient=-1))
    return _sum(Kind.PRODUCT if chosen else Kind.MASK, node, where)


def _slice(node: Node, role: roles.Slice) -> Meaning:
    x, names, one_hots = node.args[0], list(range(node.type.rank)), []
    spans = zip(role.start, role.strides, role.shape, x.type.dims, strict=True)
    for axis, (start, stride, size, extent) in enumerate(spans):
        positions = range(start, start + stride * size, stride)
        if not (stride > 0 and 0 <= start <= positions[-1] < extent):
            raise Unfit("out of bounds")
        if size != extent:
            names[axis] += len(names)
            hot = names[axis], extent
            one_hots.append(_Operand(masks.evenly(positions), [axis], Mode.SLICING, hot))
    return _single(Kind.SLICE, node, _Operand(x, names), *one_hots)


def _take(node: Node, axis: int) -> Meaning:
    (x, positions), rank = node.args[:2], node.type.rank
    counted = range(axis, axis + positions.type.rank)
    table = _Operand(x, [*range(axis), rank, *range(counted.stop, rank)])
    one_hot = _Operand(positions, counted, Mode.SLICING, (rank, x.type.dims[axis]))
    return _single(Kind.SLICE, node, table, one_hot)


def _pad(node: Node, role: roles.Pad) -> Meaning:
    x, names, one_hots = node.args[0], list(range(node.type.rank)), []
    if min((0, *role.low, *role.high)) < 0:
        raise Unfit("it cuts")
    spans = zip(role.low, role.interior, x.type.dims, node.type.dims)
    for axis, (low, gap, size, extent) in enumerate(spans):
        if size != extent:
            names[axis] += len(names)
            positions = masks.evenly(range(low, low + (gap + 1) * size, gap + 1))
            one_hots.append(_Operand(positions, [names[axis]], Mode.ONE_HOT, (axis, extent)))
    return _single(Kind.SPREAD, node, _Operand(x, names), *one_hots)


def _scatter(node: Node, role: ScatterSum) -> Meaning:
    """Each number of a position is a one-hot, or only names an axis if it counts along that."""
    base, positions, elements = node.args[:3]
    rank, shape = elements.type.rank, node.type.dims
    names = [rank + axis if own is None else own for axis, own in enumerate(role.along)]
    counted, one_hots = [0 if axis is None else axis for axis in role.counted], []
    for number, axis in enumerate(role.indexed):
        part = positions
        if len(role.indexed) > 1:
            part = _column(positions, role.counted.index(None), number, node)
        along = masks.counted_along(part)
        if along is not None and part.type.dims[along] == shape[axis]:
            names[axis] = counted[along]
        else:
            one_hots.append(_Operand(part, counted, Mode.ONE_HOT, (names[axis], shape[axis])))
    is_once = all(axis in names for axis in long_axes(elements.type))
    if role.replaces and not (is_once and number_in(base) == 0):
        raise Unfit("an element may be overwritten")
    scattered = _Addend([_whole(elements), *one_hots], names)
    return _sum(Kind.SPREAD, node, scattered, _Addend([_whole(base)]))


def _column(x: Node, axis: int, place: int, user: Node) -> Node:
    start = tuple([place if own == axis else 0 for own in range(x.type.rank)])
    shape = tuple([1 if own == axis else extent for own, extent in enumerate(x.type.dims)])
    return roles.spell(roles.Slice(start, (1,) * len(start), shape), user.head, x)


def _parts(node: Node, axis: int) -> Meaning:
    """Its one term is the tensor itself, which gives a product the labels of its axes."""
    parts, start = [], 0
    for number, source in enumerate(node.args):
        parts.append(Part(number, start, source.type.dims[axis]))
        start += parts[-1].extent
    itself = _term(node, _Addend([_whole(node)]), 0)
    return Meaning(Kind.PARTS, (itself,), node.args, axis, tuple(parts))
