"""Doing for all rows at once, outside a loop, what it does to one row on each trip."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from eqopt.dialects import stablehlo as hlo
from eqopt.dialects.stablehlo.common import constant_of, require
from eqopt.dialects.stablehlo.contractions import DotAxes
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.nodes import Node, leaf, make, with_args
from eqopt.egraph.terms.roles import Contraction, role_of
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.egraph.terms.types import Unfit
from eqopt.rules.control.trips import trips_of
from eqopt.rules.control.walking import (
    blocks_of,
    forward,
    is_outer,
    is_placed,
    made_by,
    replace,
    set_operands,
    types_of,
)
from eqopt.rules.hlo.loop_rows import AllRows, Row, counter_of, has_room, visits_each_row

T = TypeVar("T")


def _first(change: Callable[[Operation, T], object], loop: Operation, items: Iterable[T]) -> bool:
    """Make the change for the first item that it suits."""
    for item in items:
        with suppress(Unfit):
            change(loop, item)
            return True
    return False


def _starts(position: Node, rank: int) -> list[Node]:
    return [position, *[constant_of(position.type, 0)] * rank]


@edit("stablehlo.while")
def products_of_rows_batched(loop: Operation) -> int:
    """A function of one row is that row of the function mapped over them all.

    Where a loop multiplies each row by the same matrix, and that is larger than the product, its
    time goes into reading the matrix. One product before the loop reads it once.
    """
    products = [op for op in loop.regions[1][0].ops if op.name == "stablehlo.dot_general"]
    return sum(_first(_batch, loop, [product]) for product in products)


def _batch(loop: Operation, product: Operation) -> None:
    type_ = product.result.type
    matrices = [value.type for value in product.operands if is_outer(value, loop)]
    require(len(matrices) == 1 and matrices[0].nominal_bytes > 2 * type_.nominal_bytes)
    mapped = AllRows(product.result, loop)
    require(4 * (trips_of(loop) or 0) >= 3 * mapped.stack.type.dims[0], "rows made in vain")
    require(not is_placed(loop))
    require(has_room(loop, mapped.most_bytes) and mapped.added_work <= 0)
    stack, position = leaf(mapped.stack.type), leaf(mapped.position.type)
    row = make(hlo.dynamic_slice, [stack, *_starts(position, type_.rank)], sizes=(1, *type_.dims))
    read = make(hlo.reshape, [row], type_)
    leaves = {stack: loop.insert_term(mapped.stack, mapped.leaves), position: mapped.position}
    replace(product, [product.insert_term(read, leaves)])


def _sole_user(value: Value) -> tuple[Operation, int]:
    uses = list(value.uses)
    require(len(uses) == 1 and not uses[0][0].has_tags and uses[0][0].block == value.block)
    return uses[0]


def _only_written(loop: Operation, channel: int) -> tuple[Operation, int]:
    """The one use of a carried value whose result matters, but not to the loop's condition."""
    test, body = blocks_of(loop)
    require(loop.results[channel].is_used and not test.arguments[channel].is_used)
    return _sole_user(body.arguments[channel])


@edit("stablehlo.while")
def rows_mapped_at_once(loop: Operation) -> bool:
    """A loop that fills each row of a tensor with a function of other rows is a map."""
    return _first(_map, loop, range(len(loop.results)))


def _map(loop: Operation, channel: int) -> None:
    write, place = _only_written(loop, channel)
    require((write.name, place) == ("stablehlo.dynamic_update_slice", 0))
    require(_sole_user(write.result) == (write.block.terminator, channel))
    whole, update, *starts = write.operands
    row = Row.of(whole.type, update.type, starts)
    require(visits_each_row(row, loop))
    mapped = AllRows(update, loop, row)
    require(
        visits_each_row(
            row._replace(extent=mapped.stack.type.dims[0], position=mapped.position), loop
        )
    )
    written = whole.type.nominal_bytes
    require(has_room(loop, mapped.most_bytes - written) and mapped.added_work <= written)
    counter, _ = counter_of(loop)
    stack = mapped.stack
    if (row.position == counter) != (mapped.position == counter):
        stack = make(hlo.reverse, [stack], axes=(0,))
    perm = (*range(1, row.axis + 1), 0, *range(row.axis + 1, stack.type.rank))
    filled = make(hlo.reshape, [make(hlo.transpose, [stack], perm=perm)], whole.type)
    forward(loop.results[channel], loop.insert_term(filled, mapped.leaves))


@edit("stablehlo.while", pack="fast-math")
def sum_of_products_deferred(loop: Operation) -> bool:
    """A sum of one product for each trip is one product, after the loop, of the factors' stacks.

    That pays where the product is larger than its factors, as in the gradient of a `scan`.
    """
    return _first(_defer, loop, range(len(loop.results)))


def _defer(loop: Operation, channel: int) -> None:
    counter, trips = counter_of(loop)
    first, place = total, _ = _only_written(loop, channel)
    end = counter.block.terminator
    while total is not end:
        require(total.name == "stablehlo.add")
        total, last_place = _sole_user(total.result)
    require(first is not end and last_place == channel)

    steps = _product_and_views(first.operands[1 - place])
    factors = steps[0].operands
    factor_bytes = sum(factor.type.nominal_bytes for factor in factors)
    require(first.result.type.nominal_bytes > 2 * factor_bytes)
    require(has_room(loop, trips * factor_bytes))
    stacks = [leaf(x.type.with_shape((trips, *x.type.dims))) for x in factors]
    rest = leaf(first.result.type)
    summed = make(hlo.add, [rest, _summed_over_trips(steps, stacks)])

    replace(first, [first.operands[place]])
    new = _recording(loop, factors, _position(counter, trips, loop))
    leaves = {rest: new.results[channel], **dict(zip(stacks, new.results[-2:]))}
    results = new.results[:-2]
    results[channel] = loop.insert_term(summed, leaves)
    replace(loop, results)


def _product_and_views(term: Value) -> list[Operation]:
    """The ops that make a value for one user alone, in their order."""
    steps = []
    while op := made_by(term, "stablehlo.dot_general", "stablehlo.reshape", "stablehlo.transpose"):
        _sole_user(term)
        steps.append(op)
        if op.name == "stablehlo.dot_general":
            require(all(x.type.is_static for x in op.operands) and not op.has_tags)
            return steps[::-1]
        term = op.operands[0]
    raise Unfit("it is no product")


def _summed_over_trips(steps: Sequence[Operation], stacks: Sequence[Node]) -> Node:
    product, *views = (op.as_term([leaf(x.type) for x in op.operands]) for op in steps)
    if product is None or not role_of(product.head, Contraction):
        raise Unfit("it is no plain product")
    axes = DotAxes(*(tuple(axis + 1 for axis in group) for group in product.attrs["axes"]))
    axes = axes._replace(left_summed=(0, *axes.left_summed), right_summed=(0, *axes.right_summed))
    node = make(product.op, stacks, **{**product.attrs, "axes": axes})
    for view in views:
        if view is None:
            raise Unfit("it is no term")
        node = with_args(view, (node,))
    return node


def _position(counter: Value, trips: int, loop: Operation) -> Value:
    """A loop that reads its rows backwards writes them so too."""
    results = (user.results for user, _ in counter.uses if user.block == counter.block)
    found = (v for some in results for v in some if visits_each_row(Row(0, trips, v), loop))
    return next(found, counter)


def _recording(loop: Operation, values: Sequence[Value], position: Value) -> Operation:
    """The loop, moved into one that also gives what some values were on each trip."""
    (test, body), (_, trips) = blocks_of(loop), counter_of(loop)
    starts, ends = [], []
    for value in values:
        type_ = value.type.with_shape((trips, *value.type.dims))
        starts.append(loop.insert_term(constant_of(type_, 0), {}))
        test.add_argument(type_)
        leaves = {leaf(it.type): it for it in (body.add_argument(type_), value, position)}
        stack, x, at = leaves
        row = make(hlo.reshape, [x], type_.with_shape((1, *value.type.dims)))
        written = make(hlo.dynamic_update_slice, [stack, row, *_starts(at, x.type.rank)])
        ends.append(body.terminator.insert_term(written, leaves))
    set_operands(body.terminator, [*body.terminator.operands, *ends])
    operands = [*loop.operands, *starts]
    return loop.insert(loop.name, operands, types_of(operands), like=loop, regions=loop.regions)
