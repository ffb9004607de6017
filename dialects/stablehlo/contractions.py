"""`stablehlo.dot_general`, and what it shares with a convolution."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np

from eqopt.dialects.common.kernels import Array, doubles, to_float
from eqopt.dialects.stablehlo.common import (
    BOOLEAN,
    COMPLEX,
    DIALECT,
    FLOAT,
    NUMBERS,
    SIGNED,
    UNSIGNED,
    Axes,
    Types,
    agreed,
    are_axes,
    kind_of,
    operand,
    other_axes,
    picked,
    record,
    require,
    structure,
)
from eqopt.dialects.stablehlo.elementwise import add
from eqopt.dialects.stablehlo.kernels import converted
from eqopt.dialects.stablehlo.layout import reshape, transpose
from eqopt.dialects.stablehlo.reductions import reduce
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.attributes import TEXT, Attr
from eqopt.egraph.terms.axis_roles import Mapped
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Attrs, OpState, Signature
from eqopt.egraph.terms.types import BF16, F16, F32, I8, I32, Type, nominal
from eqopt.egraph.terms.values import Value, dtype_of, wrap

PRECISION = Attr(
    lambda text: tuple(re.findall(r"precision (\w+)", text)),
    lambda names: f"[{', '.join(f'#stablehlo<precision {name}>' for name in names)}]",
    default=None,
    mlir_name="precision_config",
)
"""The precision that each operand asks for. A term has None where both take the default."""


def without_default_precision(state: OpState) -> OpState:
    if set(state.attrs["precision"] or ()) <= {"DEFAULT"}:
        return replace(state, attrs={**state.attrs, "precision": None})
    return state


def multiplied(head: Head, product: Callable[[Array, Array], Array], a: Value, b: Value) -> Value:
    """Apply a bilinear function to operands that are first given the result's element type.

    Narrow floats are summed in double precision, so that the order, which is open, hardly shows.
    """
    result, kind = head.type, kind_of(head.type)
    x, y = (converted(v.data, type_, result) for v, type_ in zip((a, b), head.inputs))
    if kind == BOOLEAN:
        data = wrap(product(x, y) != 0, 1)
    elif kind in (SIGNED, UNSIGNED):
        data = wrap(product(x, y), result.width)
    elif kind == FLOAT and result.width < 64:
        data = to_float(product(doubles(x), doubles(y)) + 0, result)
    elif kind == COMPLEX:
        data = np.asarray(product(x.astype(complex), y.astype(complex)) + 0, dtype_of(result))
    else:
        data = np.asarray(product(x, y) + 0, dtype_of(result))  # a sum starts from 0.0
    if a.poison is None and b.poison is None:
        return Value(data)
    # Poison spreads as NaN does: through a zero too, such as one in a convolution's margins.
    return Value(data, np.isnan(product(*(np.where(v.mask, np.nan, 0.0) for v in (a, b)))))


def can_multiply(head: Head) -> bool:
    """Both operands have one element type, and the result is of their kind."""
    left, right = head.inputs
    kinds = {kind_of(left), kind_of(head.type)}
    is_known = len(head["precision"] or "ab") == 2
    return is_known and left.element is right.element and (len(kinds) == 1 or COMPLEX not in kinds)


def sums_exactly(head: Head) -> bool:
    return head.type.is_int and head.inputs[0].is_int


def is_uniform(head: Head) -> bool:
    """Whether the op is a plain sum of products. On booleans it would be an `or` of `and`s."""
    return head.type.element is head.inputs[0].element and kind_of(head.type) != BOOLEAN


class DotAxes(NamedTuple):
    left_batch: Axes = ()
    right_batch: Axes = ()
    left_summed: Axes = ()
    right_summed: Axes = ()

    def free(self, left_rank: int, right_rank: int) -> tuple[Axes, Axes]:
        return (
            other_axes(left_rank, *self.left_batch, *self.left_summed),
            other_axes(right_rank, *self.right_batch, *self.right_summed),
        )


def _contracted(inputs: Types, attrs: Attrs) -> Type:
    require(len(inputs) == 2)
    (left, right), axes = inputs, attrs["axes"]
    require(len(axes.left_batch) == len(axes.right_batch))
    require(len(axes.left_summed) == len(axes.right_summed))
    lefts, rights = axes.left_batch + axes.left_summed, axes.right_batch + axes.right_summed
    require(are_axes(lefts, left.rank) and are_axes(rights, right.rank))
    shared = list(map(agreed, picked(left.dims, lefts), picked(right.dims, rights)))
    rows, columns = axes.free(left.rank, right.rank)
    batch = shared[: len(axes.left_batch)]
    return left.with_shape((*batch, *picked(left.dims, rows), *picked(right.dims, columns)))


_IN_SEQUENCE = 2**16
_DOUBLES_IN_SEQUENCE = 2**28


def matrix_products(head: Head, x: Array, y: Array) -> Array:
    """Of two batches. The order of BLAS depends on the shapes, and shows in a result of f64."""
    is_wide = head.type.is_float and head.type.width == 64
    (batch, rows, depth), columns = x.shape, y.shape[2]
    if not 0 < x.size * columns <= (_DOUBLES_IN_SEQUENCE if is_wide else _IN_SEQUENCE):
        return np.asarray(x @ y)
    if x.size * columns <= 64 * _IN_SEQUENCE and batch * rows * columns < 1024:
        return np.cumsum(x[..., None] * y[:, None], axis=2)[:, :, -1]
    total = x[:, :, 0, None] * y[:, None, 0]
    for step in range(1, depth):
        total += x[:, :, step, None] * y[:, None, step]
    return np.asarray(total)


def _dot(head: Head, a: Value, b: Value) -> Value:
    """An `algorithm` only says how a back end rounds."""
    axes: DotAxes = head["axes"]
    rows, columns = axes.free(a.data.ndim, b.data.ndim)

    def matrices(data: Array, *groups: Axes) -> Array:
        shape = [math.prod(picked(data.shape, group)) for group in groups]
        return data.transpose(sum(groups, ())).reshape(shape)

    def product(x: Array, y: Array) -> Array:
        shape = picked(x.shape, axes.left_batch + rows) + picked(y.shape, columns)
        x = matrices(x, axes.left_batch, rows, axes.left_summed)
        y = matrices(y, axes.right_batch, axes.right_summed, columns)
        return matrix_products(head, x, y).reshape(shape)

    return multiplied(head, product, a, b)


def _work(head: Head) -> int:
    summed = picked(head.inputs[0].dims, head["axes"].left_summed)
    touched = sum(type_.nominal_bytes for type_ in (*head.inputs, head.type))
    return head.type.nominal_size * math.prod(map(nominal, summed)) + touched


_WIDER = {F16: F32, BF16: F32, I8: I32}


def _sample_dot(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, NUMBERS, ranks=range(1, 5))
    shared = rng.sample(range(x.rank), rng.choice((1, 1, 1, 2, 2, 0)) if x.rank > 1 else 1)
    batch = rng.randint(0, max(0, len(shared) - 1))
    rank = len(shared) + rng.choice((1, 1, 1, 0, 2))
    places = rng.sample(range(rank), len(shared))
    extents = dict(zip(places, picked(x.dims, shared)))
    y = x.with_shape(extents.get(axis, rng.randint(1, 4)) for axis in range(rank))
    if rng.random() < 0.5:
        x, y, shared, places = y, x, places, shared
    groups = shared[:batch], places[:batch], shared[batch:], places[batch:]
    attrs = {"axes": DotAxes(*map(tuple, groups))}
    wider = _WIDER.get(x.element) if rng.random() < 0.3 else None
    return (x, y), attrs, _contracted((x, y), attrs).with_element(wider or x.element)


dot_general = record(
    "dot_general",
    _dot,
    _sample_dot,
    arity=2,
    infer=_contracted,
    accepts=can_multiply,
    converts=True,
    exact=sums_exactly,
    work=_work,
    attrs={
        "axes": structure(
            "dot",
            DotAxes,
            "lhs_batching_dimensions",
            "rhs_batching_dimensions",
            "lhs_contracting_dimensions",
            "rhs_contracting_dimensions",
        ).called("dot_dimension_numbers"),
        "precision": PRECISION,
        "algorithm": TEXT.optional(),
    },
    read=without_default_precision,
)


@roles.plays(roles.Contraction, dot_general)
def _role(head: Head) -> roles.Contraction | None:
    if head["algorithm"] or not is_uniform(head):
        return None
    (left, right), axes = head.inputs, head["axes"]
    rows, columns = axes.free(left.rank, right.rank)
    labels = dict(zip(axes.right_batch + axes.right_summed, axes.left_batch + axes.left_summed))
    labels.update({axis: left.rank + i for i, axis in enumerate(columns)})
    return roles.Contraction(
        tuple(range(left.rank)),
        tuple(labels[axis] for axis in range(right.rank)),
        (*axes.left_batch, *rows, *(labels[axis] for axis in columns)),
    )


@roles.plays(Mapped, dot_general)
def _mapped(head: Head) -> Mapped | None:
    """For a product that is no `Contraction`, such as one that sums in a wider type."""
    if _role(head):
        return None
    axes: DotAxes = head["axes"]
    rows, columns = axes.free(*(x.rank for x in head.inputs))
    free = [*((axis, None) for axis in rows), *((None, axis) for axis in columns)]
    return Mapped((*zip(axes.left_batch, axes.right_batch), *free))


def _without_lone_sums(x: Node, labels: Axes, wanted: Axes) -> tuple[Node, Axes]:
    """Sum the axes whose labels are not wanted elsewhere."""
    require(len(set(labels)) == len(labels) == x.type.rank, "a diagonal")
    lone = tuple(axis for axis, label in enumerate(labels) if label not in wanted)
    if lone and set(picked(x.type.dims, lone)) == {1} and x.type.is_static:
        x = make(
            reshape, [x], x.type.with_shape(picked(x.type.dims, other_axes(len(labels), *lone)))
        )
    elif lone:
        x = make(reduce, [x], axes=lone, operator="addf" if x.type.is_float else "addi")
    return x, tuple(label for label in labels if label in wanted)


@roles.spells(roles.Contraction, DIALECT)
def _spell(role: roles.Contraction, like: Head, a: Node, b: Node, *start: Node) -> Node:
    """The operands swap if that spares a transpose.

    Both get the higher precision of `like`, or the highest if that is no contraction.
    """
    a, left = _without_lone_sums(a, role.left, role.right + role.result)
    b, right = _without_lone_sums(b, role.right, role.left + role.result)
    batch = [label for label in role.result if label in left and label in right]
    rows = [label for label in left if label not in right]
    columns = [label for label in right if label not in left]
    require(sorted(batch + rows + columns) == sorted(role.result))
    if list(role.result) == batch + columns + rows != batch + rows + columns:
        a, b, left, right, rows, columns = b, a, right, left, columns, rows
    summed = [label for label in left if label not in role.result]
    groups = (
        tuple(map(side.index, labels)) for labels in (batch, summed) for side in (left, right)
    )
    asked = like.attrs.get("precision", ("HIGHEST",))
    precision = asked and (max(asked, key=lambda name: (name != "DEFAULT", name)),) * 2
    node = make(dot_general, [a, b], axes=DotAxes(*groups), precision=precision)
    require(is_uniform(node.head))
    perm = tuple(map((batch + rows + columns).index, role.result))
    if perm != tuple(sorted(perm)):
        node = make(transpose, [node], perm=perm)
    return make(add, [node, *start]) if role.accumulates else node
