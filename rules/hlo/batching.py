"""Doing for all rows at once, before a loop, what it does to one row on each trip."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from eqopt.dialects import records
from eqopt.dialects.stablehlo.contractions import DotAxes
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.rules.control.trips import trips_of
from eqopt.rules.control.walking import (
    brought_out,
    identity_of,
    is_outer,
    made_by,
    number_in,
    replace,
)

_MOST_OPS = 32
"""Between the row and its product."""
_GROWTH = 4
"""All the products may take this many times the room of what they are computed from."""

_VIEWS = {
    "stablehlo.reshape": None,
    "stablehlo.transpose": "perm",
    "stablehlo.broadcast_in_dim": "axes",
}


class Row(NamedTuple):
    """What a `dynamic_slice` takes: one position along one axis, and all of the others."""

    source: Value
    axis: int
    position: Value

    @property
    def count(self) -> int:
        return self.source.type.dims[self.axis]


@edit("stablehlo.while")
def products_of_rows_batched(loop: Operation) -> int:
    """A function of one row is that row of the function mapped over them all.

    Where a loop multiplies each row by the same matrix, and that is larger than the product, its
    time goes into reading the matrix. One product before the loop reads it once.
    """
    trips, count = trips_of(loop) or 0, 0
    for product in loop.regions[1][0].ops if trips > 1 else ():
        if product.name == "stablehlo.dot_general":
            try:
                steps, rows = _cone(product, loop)
            except Unfit:
                continue
            if _pays(product, rows, trips, loop):
                count += _batch(product, steps, rows, loop)
    return count


def _row(value: Value, loop: Operation) -> Row | None:
    op = made_by(value, "stablehlo.dynamic_slice")
    if op is None or not is_outer(source := op.operands[0], loop) or not source.type.is_static:
        return None
    cut = [axis for axis, size in enumerate(value.type.dims) if size != source.type.dims[axis]]
    if len(cut) != 1 or value.type.dims[cut[0]] != 1:
        return None
    position = op.operands[1 + cut[0]]
    return Row(source, cut[0], position) if number_in(position) is None else None


def _can_map(op: Operation, loop: Operation) -> bool:
    record = records().get(op.name)
    if record is None or op.has_tags or not op.name.startswith(("stablehlo.", "chlo.")):
        return False
    if not all(
        v.type.is_static and v.type.is_plain and v.type.width for v in (*op.operands, *op.results)
    ):
        return False
    if op.name == "stablehlo.dot_general":
        axes: DotAxes = op.attrs["axes"]
        return not axes.left_batch and sum(is_outer(value, loop) for value in op.operands) == 1
    is_lanewise = record.lanes and len({v.type.dims for v in (*op.operands, *op.results)}) == 1
    return bool(is_lanewise) or op.name in _VIEWS


def _cone(product: Operation, loop: Operation) -> tuple[list[Operation], dict[Value, Row]]:
    """The ops from rows at one position up to the product, in their order, and those rows."""
    steps, rows, pending = {product}, dict[Value, Row](), [product]
    for op in pending:
        if len(steps) > _MOST_OPS or op.block != product.block or not _can_map(op, loop):
            raise Unfit("it does not depend on rows alone")
        for value in op.operands:
            if row := _row(value, loop):
                rows[value] = row
            elif not is_outer(value, loop) and value.op not in steps:
                if value.op is None:
                    raise Unfit("it is carried")
                steps.add(value.op)
                pending.append(value.op)
    if len({(identity_of(row.position), row.count) for row in rows.values()}) != 1:
        raise Unfit("the rows do not go together")
    return [op for op in product.block.ops if op in steps], rows


def _pays(product: Operation, rows: dict[Value, Row], trips: int, loop: Operation) -> bool:
    matrix = next(value for value in product.operands if is_outer(value, loop)).type.nominal_bytes
    count, one = next(iter(rows.values())).count, product.result.type.nominal_bytes
    held = matrix + sum(row.source.type.nominal_bytes for row in rows.values())
    return trips >= count and matrix > 2 * one and count * one <= _GROWTH * held


def _batch(
    product: Operation, steps: Sequence[Operation], rows: dict[Value, Row], loop: Operation
) -> bool:
    _, _, position = first = next(iter(rows.values()))

    def stacked(type_: Type) -> Type:
        return type_.with_shape((first.count, *type_.dims))

    def before(name: str, x: Value, type_: Type, **attrs: Any) -> Value:
        return loop.insert(f"stablehlo.{name}", [x], [type_], **attrs).result

    def in_front(x: Value, axis: int) -> Value:
        perm = (axis, *(other for other in range(x.type.rank) if other != axis))
        type_ = x.type.with_shape(x.type.dims[i] for i in perm)
        return before("transpose", x, type_, perm=perm) if axis else x

    def mapped(op: Operation) -> Value:
        type_, attrs = stacked(op.result.type), dict[str, Any]()
        operands = [all_of.get(value) or brought_out(value, loop) for value in op.operands]
        if op.name == "stablehlo.dot_general":
            axes, side = op.attrs["axes"], int(op.operands[0] not in all_of)
            name = ("left_summed", "right_summed")[side]
            axes = axes._replace(**{name: tuple(axis + 1 for axis in getattr(axes, name))})
            at, dims = side * (operands[0].type.rank - len(axes.left_summed)), op.result.type.dims
            type_ = type_.with_shape((*dims[:at], first.count, *dims[at:]))
            return in_front(loop.insert(op.name, operands, [type_], like=op, axes=axes).result, at)
        if name := _VIEWS.get(op.name) or "":
            attrs[name] = (0, *(axis + 1 for axis in op.attrs[name]))
        for i, value in enumerate(op.operands):
            if value not in all_of:
                axes = tuple(range(1, value.type.rank + 1))
                operands[i] = before(
                    "broadcast_in_dim", operands[i], stacked(value.type), axes=axes
                )
        return loop.insert(op.name, operands, [type_], like=op, **attrs).result

    all_of = {
        value: before(
            "reshape", in_front(brought_out(row.source, loop), row.axis), stacked(value.type)
        )
        for value, row in rows.items()
    }
    for op in steps:
        all_of[op.result] = mapped(op)

    type_ = product.result.type
    zero = product.insert(
        "stablehlo.constant", [], [position.type], value=Literal.of(position.type, 0)
    )
    operands, sizes = (
        [all_of[product.result], position, *[zero.result] * type_.rank],
        (1, *type_.dims),
    )
    row = product.insert(
        "stablehlo.dynamic_slice", operands, [type_.with_shape(sizes)], sizes=sizes
    )
    return replace(product, product.insert("stablehlo.reshape", row.results, [type_]).results)
