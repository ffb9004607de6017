"""TOSA's matrix product as a contraction."""

from __future__ import annotations

import math

from eqopt.dialects.tosa.common import require
from eqopt.dialects.tosa.convolutions import matmul
from eqopt.dialects.tosa.layout import reshape, transpose
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.roles import Axes, Contraction, plays, spells


def _in_one_arithmetic(head: Head) -> bool:
    return all(type_.element is head.type.element for type_ in head.inputs)


@plays(Contraction, matmul)
def _product(head: Head) -> Contraction:
    require(_in_one_arithmetic(head) and not head["a_zp"] and not head["b_zp"])
    return Contraction((0, 1, 2), (0, 2, 3), (0, 1, 3))


def _shaped(x: Node, shape: Axes) -> Node:
    return x if x.type.dims == shape else make(reshape, (x,), x.type.with_shape(shape))


def _ordered(x: Node, labels: Axes, wanted: Axes) -> Node:
    perm = tuple(labels.index(label) for label in wanted)
    long = [axis for axis in perm if x.type.dims[axis] != 1]
    if long == sorted(long) and x.type.is_static:
        return _shaped(x, tuple(x.type.dims[axis] for axis in perm))
    return x if labels == wanted else make(transpose, (x,), perm=perm)


@spells(Contraction, "tosa")
def _spell_product(role: Contraction, like: Head, *operands: Node) -> Node:
    """One `tosa.matmul`, between the transposes and reshapes that give it three axes."""
    require(not role.accumulates)
    a, b = operands
    require(all(len(set(side)) == len(side) for side in (role.left, role.right, role.result)))
    extents = dict(zip((*role.left, *role.right), (*a.type.dims, *b.type.dims), strict=True))
    batch = tuple(n for n in role.result if n in role.left and n in role.right)
    rows = tuple(n for n in role.result if n not in role.right)
    columns = tuple(n for n in role.result if n not in role.left)
    summed = tuple(n for n in role.left if n not in role.result)
    require(set(summed) == set(role.right) - set(role.result))
    is_direct = len(batch) == len(rows) == len(columns) == len(summed) == 1
    require(is_direct or (a.type.is_static and b.type.is_static))

    def matrices(x: Node, labels: Axes, *groups: Axes) -> Node:
        shape = tuple(math.prod(extents[label] for label in group) for group in groups)
        return _shaped(_ordered(x, labels, sum(groups, ())), shape)

    pair = (
        matrices(a, role.left, batch, rows, summed),
        matrices(b, role.right, batch, summed, columns),
    )
    shape = *pair[0].type.dims[:2], pair[1].type.dims[2]
    product = make(matmul, pair, a.type.with_shape(shape), a_zp=0, b_zp=0)
    labels = (*batch, *rows, *columns)
    if not is_direct:
        product = _shaped(product, tuple(extents[label] for label in labels))
    return _ordered(product, labels, role.result)
