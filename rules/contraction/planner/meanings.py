"""What an op is as a sum of products of its operands, by its role."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.lookups import Lookup
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.roles import role_of
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.rules.contraction.planner import masks
from eqopt.rules.contraction.planner.masks import long_axes, number_in
from eqopt.rules.contraction.planner.products import Factor, Mode, Product, Sum, Term


class Kind(Enum):
    VIEW = auto()
    MASK = auto()
    """Or a constant. Like a view, it is no work, so it is read anew wherever it is used."""
    PRODUCT = auto()
    REDUCTION = auto()
    CONTRACTION = auto()
    SUM = auto()
    PARTS = auto()
    """A concatenation, or a padding with zeros."""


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
    try:
        meaning = _meaning(node)
    except Unfit:
        return None
    return meaning if all(is_dense(source.type) for source in meaning.sources) else None


def _term(
    node: Node,
    operands: Iterable[tuple[Node, Sequence[int]]],
    result: Sequence[int] | None = None,
    coefficient: float = 1,
    first: int = 0,
) -> Term:
    """From a name for each axis of each operand and of the result. Unit axes get no label."""
    extents: dict[int, int] = {}

    def labels(tensor: Node, names: Sequence[int]) -> tuple[int, ...]:
        long = [pair for pair in zip(names, tensor.type.dims, strict=True) if pair[1] != 1]
        if any(extents.setdefault(name, extent) != extent for name, extent in long):
            raise Unfit("one label has two extents")
        return tuple([list(extents).index(name) for name, _ in long])

    own = labels(node, range(node.type.rank) if result is None else result)
    factors = [Factor(first + at, labels(*operand)) for at, operand in enumerate(operands)]
    return Product(tuple(factors), own, tuple(extents.values())), coefficient


def _single(
    kind: Kind,
    node: Node,
    *operands: tuple[Node, Sequence[int]],
    result: Sequence[int] | None = None,
    coefficient: float = 1,
) -> Meaning:
    sources = tuple([operand for operand, _ in operands])
    return Meaning(kind, (_term(node, operands, result, coefficient),), sources)


def _with_last_as(mode: Mode, meaning: Meaning, more: tuple[int, ...] = ()) -> Meaning:
    [(product, coefficient)] = meaning.terms
    *others, last = product.factors
    factors = (*others, Factor(last.source, last.labels + more, mode))
    return meaning._replace(terms=((product._replace(factors=factors), coefficient),))


def _meaning(node: Node) -> Meaning:
    head, axes = node.head, range(node.type.rank)
    if (number := number_in(node)) is not None and math.isfinite(number):
        return _single(Kind.MASK, node, coefficient=number)
    if not node.args:
        if pair := masks.identity_in(node):
            return _masked(node, masks.Mask(*pair))
        raise Unfit("a constant or an argument")
    x = node.args[0]
    if product := role_of(head, roles.Contraction):
        return _contraction(node, product)
    if role_of(head, roles.Reshape) or (role_of(head, roles.Slice) and x.type is node.type):
        labels, extents = ((0,), (x.type.size,)) if x.type.size > 1 else ((), ())
        return Meaning(Kind.VIEW, ((Product((Factor(0, labels),), labels, extents), 1),), (x,))
    if transpose := role_of(head, roles.Transpose):
        return _single(Kind.VIEW, node, (x, axes), result=transpose.perm)
    if broadcast := role_of(head, roles.Broadcast):
        return _single(Kind.VIEW, node, (x, broadcast.axes))
    if (reduce := role_of(head, roles.Reduce)) and reduce.operator in ("addf", "addi"):
        kept = [n for n in range(x.type.rank) if reduce.keeps_axes or n not in reduce.axes]
        return _single(Kind.REDUCTION, node, (x, range(x.type.rank)), result=kept)
    if elementwise := role_of(head, roles.Elementwise):
        return _elementwise(node, elementwise.operator)
    if (lookup := role_of(head, Lookup)) and is_dense(node.args[lookup.source].type):
        x, places = node.args[lookup.source], masks.diagonal_read(node, lookup)
        return _single(Kind.VIEW, node, (x, [places.get(n, 0) for n in range(x.type.rank)]))
    return _parts(node)


def _contraction(node: Node, role: roles.Contraction) -> Meaning:
    a, b = node.args[:2]
    if not (a.type.element is b.type.element is node.type.element):
        raise Unfit("it converts its operands")
    product = _single(Kind.CONTRACTION, node, (a, role.left), (b, role.right), result=role.result)
    if not role.accumulates or number_in(node.args[2]) == 0:
        return product
    start = _term(node, [(node.args[2], range(node.type.rank))], first=2)
    return Meaning(Kind.SUM, (*product.terms, start), node.args[:3])


def _elementwise(node: Node, operator: str) -> Meaning:
    lanes = [(arg, range(node.type.rank)) for arg in node.args]
    if operator == "identity":
        return _single(Kind.VIEW, node, lanes[0])
    if operator in ("negf", "negi"):
        return _single(Kind.PRODUCT, node, lanes[0], coefficient=-1)
    if operator in ("mulf", "muli"):
        return _single(Kind.PRODUCT, node, *lanes[:2])
    if operator in ("powf", "fpowi", "ipowi") and number_in(node.args[1]) == 2:
        return _single(Kind.PRODUCT, node, lanes[0], lanes[0])
    if operator in ("divf", "recipf"):
        operands = lanes[: 2 if operator == "divf" else 1]
        return _with_last_as(Mode.INVERSE, _single(Kind.PRODUCT, node, *operands))
    if operator in ("addf", "addi", "subf", "subi"):
        signs = 1, 1 if operator.startswith("add") else -1
        addends = [pair for pair in zip(lanes, signs) if number_in(pair[0][0]) != 0]
        terms = [_term(node, [x], None, sign, at) for at, (x, sign) in enumerate(addends)]
        kind = Kind.SUM if len(terms) != 1 else Kind.PRODUCT
        return Meaning(kind, tuple(terms), tuple([x for (x, _), _ in addends]))
    is_condition = node.args[0].type.width == 1 and node.args[0].type.shape == node.type.shape
    if is_condition and (mask := masks.mask_of(node.args[0])):
        if operator in ("uitofp", "extui"):
            return _masked(node, mask)
        if operator == "select" and number_in(node.args[2]) == 0:
            return _masked(node, mask, node.args[1])
    raise Unfit(f"{operator} is not multilinear")


def _masked(node: Node, mask: masks.Mask, *chosen: Node) -> Meaning:
    """One, or an element of `chosen`, where the mask holds, and zero elsewhere."""
    axes, kind = range(node.type.rank), Kind.PRODUCT if chosen else Kind.MASK
    if isinstance(mask.other, int):
        names = [mask.axis if axis == mask.other else axis for axis in axes]
        return _single(kind, node, *[(x, names) for x in chosen], result=names)
    positions, places = mask.other
    indexed = positions, [places.get(axis, 0) for axis in range(positions.type.rank)]
    meaning = _single(kind, node, *[(x, axes) for x in chosen], indexed)
    mode = Mode.SELECTING if chosen and number_in(chosen[0]) is None else Mode.ONE_HOT
    return _with_last_as(mode, meaning, (long_axes(node.type).index(mask.axis),))


def _parts(node: Node) -> Meaning:
    """Its one term is the tensor itself, which gives a product the labels of its axes."""
    if concat := role_of(node.head, roles.Concat):
        axis, sources, start = concat.axis, node.args, 0
    elif (pad := role_of(node.head, roles.Pad)) and number_in(node.args[1]) == 0:
        padded = [axis for axis, margins in enumerate(zip(pad.low, pad.high)) if any(margins)]
        if len(padded) > 1 or any(pad.interior) or min((0, *pad.low, *pad.high)) < 0:
            raise Unfit("more than margins along one axis")
        if not padded:
            return _single(Kind.VIEW, node, (node.args[0], range(node.type.rank)))
        axis, sources, start = padded[0], node.args[:1], pad.low[padded[0]]
    else:
        raise Unfit("not multilinear")
    parts = []
    for number, source in enumerate(sources):
        parts.append(Part(number, start, source.type.dims[axis]))
        start += parts[-1].extent
    itself = _term(node, [(node, range(node.type.rank))])
    return Meaning(Kind.PARTS, (itself,), sources, axis, tuple(parts))
