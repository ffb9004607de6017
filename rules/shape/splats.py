"""Tensors that hold one value everywhere, or none: splats, fills and `tensor.empty`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from eqopt.dialects import arith, linalg, tensor
from eqopt.dialects.common.extents import Window, filled
from eqopt.dialects.linalg.drafts import constant
from eqopt.dialects.tensor.moves import kept_axes
from eqopt.egraph.language.binding import same
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import INDEX, erases
from eqopt.rules import (
    ANY,
    DYNAMIC,
    Law,
    Literal,
    Node,
    OpClass,
    Program,
    Type,
    Unfit,
    Var,
    computed,
    const,
    define,
    each,
    equal,
    improve,
    normal_form,
    rule,
)
from eqopt.rules.shape.static_shapes import parted

_MOST_WRITES = 256
"""How far back a write looks, so that long chains take linear time."""

Sized = OpClass("sized", tensor.splat, tensor.empty, tensor.generate)
Splat = OpClass("splat", tensor.splat, tensor.generate, linalg.fill)
Move = OpClass(
    "move",
    tensor.collapse_shape,
    tensor.expand_shape,
    tensor.reshape,
    tensor.extract_slice,
    linalg.transpose,
    linalg.broadcast,
    linalg.copy,
)


def _unknown_axes(type_: Type) -> list[int]:
    return [axis for axis, extent in enumerate(type_.dims) if extent == DYNAMIC]


def _axis_before(later_sizes: Sequence[Node], type_: Type) -> int | None:
    """The axis whose size is the operand that `later_sizes` follow."""
    axes = _unknown_axes(type_)
    return axes[-1 - len(later_sizes)] if len(later_sizes) < len(axes) else None


def _with_extent(type_: Type, axis: int, extent: int) -> Type:
    return type_.with_shape((*type_.dims[:axis], extent, *type_.dims[axis + 1 :]))


@computed
def with_size(loose: Type, size: Literal, later_sizes: Sequence[Node]) -> Type | None:
    axis = _axis_before(later_sizes, loose)
    return None if axis is None or size.scalar < 0 else _with_extent(loose, axis, size.scalar)


@computed
def forgotten_size(tight: Type, loose: Type, later_sizes: Sequence[Node]) -> Literal | None:
    axis = _axis_before(later_sizes, loose)
    return None if axis is None else Literal.of(INDEX, tight.dims[axis])


@rule
def splat_shape_refinement(before: Var, n: Var, after: Var, Tight: Var, Loose: Var) -> Law:
    """A constant size is a static one that has been forgotten."""
    return equal(
        Sized(*before, const(n), *after)[Loose],
        tensor.cast(Sized(*before, *after)[Tight])[Loose],
        define(Tight, with_size(Loose, n, after)),
        define(n, forgotten_size(Tight, Loose, after)),
    )


@computed
def halfway(tight: Type, loose: Type) -> Type | None:
    """`tight` less one of the sizes that `loose` forgets, if it forgets several."""
    forgotten = [axis for axis in _unknown_axes(loose) if tight.dims[axis] != DYNAMIC]
    if len(forgotten) < 2 or not erases(tight, loose):
        return None
    return _with_extent(tight, forgotten[0], DYNAMIC)


@rule
def splat_cast_by_steps(xs: Var, splat: Var, Root: Var) -> Law:
    """Sizes can be forgotten one at a time, which is how the refinement recovers them."""
    return equal(
        tensor.cast(Sized(*xs).named(splat))[Root],
        tensor.cast(tensor.cast(splat)[halfway(splat.type, Root)])[Root],
        backwards=False,
    )


@rule
def select_on_splat(p: Var, rest: Var, a: Var, b: Var) -> Law:
    """Every lane makes the same choice. The mask's size is no longer asserted."""
    return improve(arith.select(Splat(p, *rest), a, b), arith.select(p, a, b))


def _sizes_of(move: Node) -> Sequence[Node] | None:
    """An operand for each `?` of a move's result, if it has them at hand."""
    if move.type.is_static:
        return ()
    if move.op is tensor.expand_shape:
        return move.args[1:]
    if move.op is not tensor.extract_slice:
        return None
    window = move.attrs["window"]
    sizes = filled(window, move.args[1:])[1]
    return [
        sizes[axis] for axis in kept_axes(window.sizes, move.type) if window.sizes[axis] is None
    ]


@computed
def uniform_like(result: Node, op: Op, value: Node) -> Any:
    """What `op` makes of `value`, in the shape of `result`."""
    if result.op in (linalg.broadcast, linalg.copy, linalg.transpose) and result.args[1:]:
        return linalg.fill(value, result.args[1])
    sizes = _sizes_of(result)
    if sizes is None:
        return None
    if op is linalg.fill:
        return linalg.fill(value, tensor.empty(*sizes)[result.type])
    return op(value, *sizes)[result.type]


@rule
def move_of_splat(v: Var, rest: Var, others: Var, move: Var) -> Law:
    """However its elements are picked or arranged, they are all the same."""
    return improve(Move(Splat(v, *rest), *others).named(move), uniform_like(move, Splat.op, v))


@computed
def repeated(splat: Literal, type_: Type) -> Literal:
    return Literal.of(type_, splat.data)


@rule
def move_of_splat_constant(c: Var, others: Var, Root: Var) -> Law:
    """However its elements are picked or arranged, they are all the same."""
    return improve(Move(const(c), *others)[Root], const(repeated(c, Root)), c.is_splat)


@rule
def move_of_empty(sizes: Var, others: Var, move: Var) -> Law:
    """However they are picked or arranged, its elements have no values."""
    return improve(
        Move(tensor.empty(*sizes), *others).named(move),
        tensor.empty(*computed(_sizes_of)(move)),
    )


@rule
def extract_from_splat(v: Var, rest: Var, position: Var) -> Law:
    """Every position holds the same value."""
    return improve(tensor.extract(Splat(v, *rest), *position), v)


@rule
def extract_from_splat_constant(c: Var, position: Var, Root: Var) -> Law:
    """Every position holds the same value."""
    return improve(tensor.extract(const(c), *position)[Root], const(repeated(c, Root)), c.is_splat)


@rule
def insert_into_splat(v: Var, rest: Var, position: Var, splat: Var) -> Law:
    """The value is there already."""
    return improve(tensor.insert(v, Splat(v, *rest).named(splat), *position), splat)


@computed
def repeats(splat: Literal, value: Literal) -> bool:
    return splat.is_splat and repeated(splat, value.type) is value


@rule
def insert_into_splat_constant(v: Var, c: Var, position: Var, splat: Var) -> Law:
    """The value is there already."""
    return improve(tensor.insert(const(v), const(c).named(splat), *position), splat, repeats(c, v))


@rule
def insert_slice_of_splat(v: Var, inner: Var, outer: Var, places: Var, whole: Var) -> Law:
    """The values are there already."""
    part = Splat.other("part")(v, *inner)
    return improve(
        tensor.insert_slice(part, Splat(v, *outer).named(whole), *places, window=ANY), whole
    )


@rule
def pad_of_splat(v: Var, rest: Var, amounts: Var, padded: Var) -> Law:
    """Padding with the value that fills a tensor gives a larger tensor of that value."""
    return improve(
        tensor.pad(Splat(v, *rest), v, *amounts, low=ANY, high=ANY).named(padded),
        uniform_like(padded, Splat.op, v),
    )


def _stays_clear(first: Window, second: Window) -> bool:
    """Whether two windows lie apart along some axis."""

    def hull(offset: int, size: int, stride: int) -> list[int]:
        return sorted((offset, offset + (size - 1) * stride))

    axes: Iterable[tuple[Any, Any]] = zip(zip(*first), zip(*second))
    known = [(a, b) for a, b in axes if None not in (*a, *b)]
    spans = [sorted((hull(*a), hull(*b))) for a, b in known]
    return any(earlier[1] < later[0] for earlier, later in spans)


def _holds_there(whole: Node, window: Window, value: Node) -> bool:
    for _ in range(_MOST_WRITES):
        if whole.op is not tensor.insert_slice or not _stays_clear(whole.attrs["window"], window):
            break
        whole = whole.args[1]
    if whole.literal and value.literal:
        return (
            whole.literal.is_splat and Literal.of(value.type, whole.literal.data) is value.literal
        )
    return whole.op in Splat and same(whole.args[0], value)


def _shifted(offset: int | Node, amount: int | Node) -> int | Node:
    if isinstance(offset, int) and isinstance(amount, int):
        return offset + amount
    terms = [x if isinstance(x, Node) else constant(INDEX, x) for x in (offset, amount) if x != 0]
    return make(arith.addi, terms) if terms[1:] else terms[0]


def _without_padding(node: Node) -> Node:
    padded, whole, *places = node.args
    source, window = padded.args[0], node.attrs["window"]
    offsets, sizes, strides = map(list, filled(window, places))
    low = filled((padded.attrs["low"], padded.attrs["high"]), padded.args[2:])[0]
    for at, axis in enumerate(kept_axes(window.sizes, padded.type)):
        extent = source.type.dims[at]
        offsets[axis] = _shifted(offsets[axis], low[at])
        sizes[axis] = linalg.extent_of(source, at) if extent == DYNAMIC else extent
    numbers, operands = parted((offsets, sizes, strides))
    return make(tensor.insert_slice, (source, whole, *operands), window=Window(*numbers))


@normal_form(tensor.pad, tensor.insert_slice)
def insert_pad_into_splat(program: Program) -> Iterator[tuple[Node, Node]]:
    """The padding is there already, if no write since the splat has met the window."""
    for node in program.where(lambda head: head.op is tensor.insert_slice):
        if (padded := node.args[0]).op is tensor.pad:
            window = node.attrs["window"]
            is_plain = set(window.strides) == {1} and not padded.attrs["nofold"]
            if is_plain and _holds_there(node.args[1], window, padded.args[1]):
                with suppress(Unfit):
                    yield node, _without_padding(node)


@rule
def concat_of_fills(v: Var, inits: Var, axis: Var, Root: Var) -> Law:
    """Filling the parts is filling the whole."""
    return improve(
        tensor.concat(*each(linalg.fill(v, inits), inits), axis=axis)[Root],
        linalg.fill(v, tensor.concat(*inits, axis=axis)[Root]),
    )


@rule
def concat_of_empties(parts: Var, Root: Var) -> Law:
    """No part has values, so the whole has none."""
    return improve(
        tensor.concat(*each(tensor.empty().named(parts), parts), axis=ANY)[Root], tensor.empty()
    )
