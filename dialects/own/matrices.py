"""The role "matmul": a `stablehlo.dot_general` that takes matrices and nothing else."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from eqopt.dialects import records
from eqopt.dialects.own.twins import Twin, has_twin
from eqopt.dialects.stablehlo.contractions import DotAxes, dot_general
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.roles import (
    Axes,
    Contraction,
    Reshape,
    Transpose,
    role_of,
    spell,
    spells,
)
from eqopt.egraph.terms.types import Unfit


class MatrixProduct(Twin):
    def __init__(self, attributes: Sequence[str]) -> None:
        super().__init__(dot_general, attributes, axes=DotAxes((), (), (1,), (0,)))

    def fields(self) -> dict[str, Any]:
        fields = super().fields()
        check = fields["check"]
        return fields | {"check": lambda use: all(t.rank == 2 for t in use.inputs) and check(use)}

    def register(self, op: Op) -> None:
        super().register(op)
        dialect = op.name.partition(".")[0]
        spells(Contraction, dialect)(lambda role, like, *pair: _product(op, role, like, *pair))
        spells(Reshape, dialect)(_reshape_of_tensor)


def _product(op: Op, role: Contraction, like: Head, a: Node, b: Node, *rest: Node) -> Node:
    """A vector becomes a matrix of one row or one column."""
    summed = tuple(label for label in role.left if label not in role.result)
    rows, columns = (tuple(n for n in side if n not in summed) for side in (role.left, role.right))
    if rest or len(summed) != 1 or summed[0] not in role.right or rows + columns != role.result:
        raise Unfit(f"{op} multiplies two matrices")
    pair = _matrix(like, a, role.left, rows, summed), _matrix(like, b, role.right, summed, columns)
    shape = pair[0].type.dims[0], pair[1].type.dims[1]
    product = make(op, pair, a.type.with_shape(shape))
    return _reshaped(like, product, shape[: len(rows)] + shape[1 : 1 + len(columns)])


def _matrix(like: Head, x: Node, labels: Axes, rows: Axes, columns: Axes) -> Node:
    if len(rows) > 1 or len(columns) > 1:
        raise Unfit("more axes than a matrix has")
    if len(labels) == 2:
        return x if labels == rows + columns else spell(Transpose((1, 0)), like, x)
    return _reshaped(like, x, (*x.type.dims, 1) if rows else (1, *x.type.dims))


def _reshaped(like: Head, x: Node, shape: Axes) -> Node:
    if role_of(x.head, Reshape) and x.args[0].type.dims == shape:
        return x.args[0]
    return x if x.type.dims == shape else spell(Reshape(shape), like, x)


def _reshape_of_tensor(role: Reshape, like: Head, x: Node) -> Node:
    """For a dialect that has none. A plan drops unit axes, and `_matrix` takes that back."""
    if has_twin(like.op.name.partition(".")[0], "stablehlo.reshape"):
        raise Unfit("the dialect has its own")
    return spell(role, Head.of(records()["tensor.expand_shape"], (), {}, x.type), x)
