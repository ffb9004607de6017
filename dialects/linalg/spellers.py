"""How linalg spells each role: with a named op where there is one, and else with a generic."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from eqopt.dialects import arith, tensor
from eqopt.dialects.linalg import named, structured
from eqopt.dialects.linalg.drafts import Access, Draft, blank, constant, inside, position
from eqopt.dialects.linalg.nests import FIRST, Map, identity, product_body
from eqopt.dialects.linalg.roles import backwards, require, unit_of
from eqopt.egraph.terms.elementwise import holds_constants
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.roles import (
    Axes,
    Broadcast,
    Contraction,
    Elementwise,
    Iota,
    Reduce,
    Reshape,
    Reverse,
    Take,
    Transpose,
    spell,
    spells,
)
from eqopt.egraph.terms.spelling import dims
from eqopt.egraph.terms.types import DYNAMIC, I32, I64, INDEX, Type, Unfit, tensor_of

_ARITH = constant(INDEX, 0).head

holds_constants(arith.constant, "linalg")


def _shape(x: Node) -> tuple[int, ...]:
    require(x.type.is_tensor)
    return dims(x.type)


def _parallel(inputs: Sequence[Access], init: Node, result: Node) -> Draft:
    rank = init.type.rank
    return Draft("p" * rank, tuple(inputs), (Access.of(init, identity(rank)),), (result,))


@spells(Elementwise, "linalg")
def _elementwise(role: Elementwise, like: Head, *operands: Node) -> Node:
    """Scalars, such as a fill's, are the same in every lane."""
    shapes = [_shape(x) for x in operands if x.type.is_shaped]
    if not shapes:
        return spell(role, _ARITH, *operands)
    require(len(set(map(len, shapes))) == 1)
    is_long = [set(extents) != {1} for extents in zip(*shapes)]
    inputs = [
        Access.of(x, [FIRST if n == 1 and is_long[at] else at for at, n in enumerate(x.type.dims)])
        for x in operands
    ]
    result = spell(role, _ARITH, *(access.element for access in inputs))
    draft = _parallel(inputs, blank(result.type, identity(len(is_long)), inputs), result)
    if like.op in (structured.map_, structured.elementwise):
        with suppress(Unfit):
            return draft.closed_like(like)
    return draft.closed()


@spells(Transpose, "linalg")
def _transpose(role: Transpose, like: Head, x: Node) -> Node:
    return x if role.perm == identity(x.type.rank) else make(named.transpose, (x,), perm=role.perm)


@spells(Broadcast, "linalg")
def _broadcast(role: Broadcast, like: Head, x: Node) -> Node:
    require(DYNAMIC not in role.shape and x.type.is_static and not x.type.is_vector)
    init = make(tensor.empty, (), tensor_of(role.shape, x.type.element))
    if not x.type.is_shaped:
        return make(named.fill, (x, init))
    map_ = [a if n == role.shape[a] else FIRST for a, n in zip(role.axes, _shape(x), strict=True)]
    require(all(n == 1 for n, subscript in zip(x.type.dims, map_) if subscript == FIRST))
    if map_ == sorted(role.axes):
        added = tuple(axis for axis in range(len(role.shape)) if axis not in role.axes)
        return make(named.broadcast, (x, init), dimensions=added) if added else x
    source = Access.of(x, map_)
    return _parallel([source], init, source.element).closed()


@spells(Reverse, "linalg")
def _reverse(role: Reverse, like: Head, x: Node) -> Node:
    shape = _shape(x)
    require(x.type.is_static)
    source = Access.of(x, [backwards(a, n) if a in role.axes else a for a, n in enumerate(shape)])
    return _parallel([source], make(tensor.empty, (), x.type), source.element).closed()


@spells(Iota, "linalg")
def _iota(role: Iota, like: Head) -> Node:
    element, term = role.type.element, position(role.axis)
    if element.is_float:
        wide = I32 if role.type.dims[role.axis] < 2**31 else I64
        term = make(arith.sitofp, (make(arith.index_cast, (term,), wide),), element)
    elif not element.is_index:
        term = make(arith.index_cast, (term,), element)
    return _parallel([], make(tensor.empty, (), role.type), term).closed()


@spells(Take, "linalg")
def _take(role: Take, like: Head, x: Node, positions: Node) -> Node:
    """A position out of range reads the nearest slice."""
    shape, inner, axis = _shape(x), _shape(positions), role.axis
    require(x.type.is_static and positions.type.is_static and shape[axis])
    result = x.type.with_shape((*shape[:axis], *inner, *shape[axis + 1 :]))
    given = Access.of(positions, range(axis, axis + len(inner)))
    at = (
        given.element
        if given.element.type is INDEX
        else make(arith.index_cast, (given.element,), INDEX)
    )
    at = make(arith.maxsi, (at, constant(INDEX, 0)))
    at = make(arith.minsi, (at, constant(INDEX, shape[axis] - 1)))
    where = [*map(position, range(axis)), at, *map(position, range(axis + len(inner), result.rank))]
    term = make(tensor.extract, (inside(x), *where))
    return _parallel([given], make(tensor.empty, (), result), term).closed()


def _started(number: object, element: Type, map_: Map, inputs: Sequence[Access]) -> Access:
    return Access.of(
        make(named.fill, (constant(element, number), blank(element, map_, inputs))), map_
    )


@spells(Reduce, "linalg")
def _reduce(role: Reduce, like: Head, x: Node) -> Node:
    source, element = Access.of(x, identity(len(_shape(x)))), x.type.element
    iterators = "".join("pr"[loop in role.axes] for loop in source.map)
    out = [
        FIRST if n in role.axes else n for n in source.map if role.keeps_axes or n not in role.axes
    ]
    total = _started(unit_of(role.operator, element).data, element, tuple(out), [source])
    step = spell(Elementwise(role.operator), _ARITH, total.element, source.element)
    draft = Draft(iterators, (source,), (total,), (step,))
    stays_named = like.op is structured.reduce and not role.keeps_axes
    return draft.closed(structured.reduce if stays_named else structured.generic)


_NAMED_PRODUCTS: dict[tuple[Map, Map, Map], str] = {
    ((0,), (0,), ()): "dot",
    ((0, 1), (1,), (0,)): "matvec",
    ((1,), (1, 0), (0,)): "vecmat",
    ((0, 2), (2, 1), (0, 1)): "matmul",
    ((0, 1, 2), (0, 2), (0, 1)): "batch_matvec",
    ((0, 2), (0, 2, 1), (0, 1)): "batch_vecmat",
    ((0, 1, 3), (0, 3, 2), (0, 1, 2)): "batch_matmul",
}


def product(role: Contraction, a: Node, b: Node, *rest: Node) -> Node:
    """The contraction as one op."""
    element = a.type.element
    require(b.type.element is element and element.width > 1 and len(rest) == role.accumulates)
    labels = list(dict.fromkeys((*role.result, *role.left, *role.right)))
    left, right, out = (
        tuple(map(labels.index, side)) for side in (role.left, role.right, role.result)
    )
    require(
        len(left) == len(_shape(a)) and len(right) == len(_shape(b)) and out == identity(len(out))
    )
    inputs = (Access.of(a, left), Access.of(b, right))
    if (right, left, out) in _NAMED_PRODUCTS and (left, right, out) not in _NAMED_PRODUCTS:
        inputs = inputs[::-1]
    total = Access.of(rest[0], out) if rest else _started(0, element, out, inputs)
    elements = [access.element for access in (*inputs, total)]
    results = product_body(element, element, element).inlined(*elements)
    draft = Draft("p" * len(out) + "r" * (len(labels) - len(out)), inputs, (total,), results)
    name = _NAMED_PRODUCTS.get((inputs[0].map, inputs[1].map, out))
    if name in ("matmul", "batch_matmul"):
        return make(getattr(named, name), [access.value for access in (*inputs, total)])
    return draft.closed(structured.NAMED[name] if name else structured.generic)


@spells(Contraction, "linalg")
def _contraction(role: Contraction, like: Head, a: Node, b: Node, *rest: Node) -> Node:
    """A named product, between the transposes and reshapes that give it its axes.

    IREE runs a generic whose batch is not in front five times slower.
    """
    whole = product(role, a, b, *rest)
    batch = tuple(n for n in role.result if n in role.left and n in role.right)
    rows = tuple(n for n in role.result if n not in role.right)
    columns = tuple(n for n in role.result if n not in role.left)
    summed = tuple(n for n in role.left if n not in role.result)
    is_regular = all(len(set(side)) == len(side) for side in (role.left, role.right))
    is_regular &= set() < set(summed) == set(role.right) - set(role.result)
    is_static = a.type.is_static and b.type.is_static and 0 not in (*a.type.dims, *b.type.dims)
    if whole.op is not structured.generic or not (is_regular and is_static):
        return whole
    if rows and columns and role.result.index(columns[0]) < role.result.index(rows[0]):
        turned = replace(role, left=role.right, right=role.left)
        return _contraction(turned, like, b, a, *rest)
    extents = dict(zip((*role.left, *role.right), (*a.type.dims, *b.type.dims)))
    groups = (batch, rows, columns, summed)
    sides = [tuple(n for n in side if groups[n]) for side in ((0, 1, 3), (0, 3, 2), (0, 1, 2))]

    def grouped(x: Node, labels: Axes, side: Axes) -> Node:
        perm = tuple(labels.index(label) for n in side for label in groups[n])
        shape = tuple(math.prod(extents[label] for label in groups[n]) for n in side)
        return spell(Reshape(shape), like, _turned(perm, like, x))

    operands = map(grouped, (a, b, *rest), (role.left, role.right, role.result), sides)
    result = product(Contraction(sides[0], sides[1], sides[2], role.accumulates), *operands)
    labels = (*batch, *rows, *columns)
    result = spell(Reshape(tuple(extents[label] for label in labels)), like, result)
    return _turned(tuple(map(labels.index, role.result)), like, result)


def _turned(perm: Axes, like: Head, x: Node) -> Node:
    long = [axis for axis in perm if x.type.dims[axis] != 1]
    if long == sorted(long):
        return spell(Reshape(tuple(x.type.dims[axis] for axis in perm)), like, x)
    return spell(Transpose(perm), like, x)
