"""Taking a tensor apart and putting it together: elements, slices, padding and concatenation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from eqopt.dialects import tensor
from eqopt.dialects.common.extents import Mixed, Window, filled
from eqopt.dialects.tensor.moves import kept_axes
from eqopt.egraph.language.binding import same
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.ops import Op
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
    each,
    equal,
    improve,
    normal_form,
    rule,
)
from eqopt.rules.shape.static_shapes import parted

_MOST_WRITES = 256
"""How far back a read looks, so that long chains take linear time."""

Unary = OpClass("unary", lambda op: op.lanes == 1 and op.name.startswith(("arith.", "math.")))


def _inside(position: Sequence[Literal], type_: Type) -> bool:
    return all(0 <= at.scalar < extent for at, extent in zip(position, type_.dims))


@computed
def element_at(elements: Sequence[Node], position: Sequence[Literal], type_: Type) -> Node | None:
    if not _inside(position, type_):
        return None
    return elements[np.arange(type_.size).reshape(type_.dims)[tuple(p.scalar for p in position)]]


@rule
def tensor_extract_from_elements(elements: Var, position: Var, Whole: Var) -> Law:
    """The elements are listed in row-major order."""
    return improve(
        tensor.extract(tensor.from_elements(*elements)[Whole], *each(const(position), position)),
        element_at(elements, position, Whole),
    )


@rule
def tensor_extract_inserted(v: Var, x: Var, position: Var) -> Law:
    """What was just written is read."""
    return improve(tensor.extract(tensor.insert(v, x, *position), *position), v)


def _reads_past_writes(
    program: Program, read: Op, write: Op, misses: Callable[[Node, Node], bool]
) -> Iterator[tuple[Node, Any]]:
    """Each read, from the tensor before the writes that miss it."""
    for node in program.nodes:
        if node.op is read:
            source = node.args[0]
            for _ in range(_MOST_WRITES):
                if source.op is not write or not misses(source, node):
                    break
                source = source.args[1]
            if source is not node.args[0]:
                yield node, read(source, *node.args[1:], **node.attrs)


def _is_elsewhere(write: Node, read: Node) -> bool:
    pairs = zip(write.args[2:], read.args[1:])
    return any(a.literal and b.literal and a.literal is not b.literal for a, b in pairs)


@normal_form(tensor.extract, tensor.insert)
def tensor_extract_past_insert(program: Program) -> Iterator[tuple[Node, Any]]:
    """Writing one element leaves the others as they were."""
    return _reads_past_writes(program, tensor.extract, tensor.insert, _is_elsewhere)


@rule
def tensor_insert_extracted(x: Var, position: Var) -> Law:
    """The element is put back where it was."""
    return improve(tensor.insert(tensor.extract(x, *position), x, *position), x)


@rule
def tensor_insert_over_insert(v: Var, old: Var, x: Var, position: Var) -> Law:
    """The second write hides the first."""
    return improve(
        tensor.insert(v, tensor.insert(old, x, *position), *position),
        tensor.insert(v, x, *position),
    )


@rule
def tensor_extract_of_unary(x: Var, position: Var) -> Law:
    """One lane of the result needs one lane of the operand."""
    return improve(tensor.extract(Unary(x), *position), Unary(tensor.extract(x, *position)))


@rule
def extract_slice_inserted(part: Var, x: Var, places: Var, w: Var) -> Law:
    """What was just written is read."""
    inserted = tensor.insert_slice(part, x, *places, window=w)
    return improve(tensor.extract_slice(inserted, *places, window=w), part)


def _is_disjoint(write: Node, read: Node) -> bool:
    def ends_before(a: Sequence[Any], b: Sequence[Any]) -> bool:
        return None not in (*a, *b) and min(a[2], b[2]) > 0 and a[0] + (a[1] - 1) * a[2] < b[0]

    axes = zip(zip(*write.attrs["window"]), zip(*read.attrs["window"]))
    return any(ends_before(a, b) or ends_before(b, a) for a, b in axes)


@normal_form(tensor.extract_slice, tensor.insert_slice)
def extract_slice_past_insert(program: Program) -> Iterator[tuple[Node, Any]]:
    """Writing one slice leaves those that it does not meet as they were."""
    return _reads_past_writes(program, tensor.extract_slice, tensor.insert_slice, _is_disjoint)


@rule
def insert_slice_extracted(x: Var, places: Var, w: Var) -> Law:
    """The slice is put back where it was."""
    part = tensor.extract_slice(x, *places, window=w)
    return improve(tensor.insert_slice(part, x, *places, window=w), x)


@rule
def insert_slice_over_insert(part: Var, old: Var, x: Var, places: Var, w: Var) -> Law:
    """The second write hides the first."""
    return improve(
        tensor.insert_slice(
            part, tensor.insert_slice(old, x, *places, window=w), *places, window=w
        ),
        tensor.insert_slice(part, x, *places, window=w),
    )


@computed
def has_no_elements(x: Node) -> bool:
    return 0 in x.type.dims


@rule
def insert_slice_of_nothing(part: Var, x: Var, places: Var) -> Law:
    """No element is written."""
    return improve(tensor.insert_slice(part, x, *places, window=ANY), x, has_no_elements(part))


def _plus(a: Any, b: Any) -> Any:
    """A sum of numbers and operands that needs no new op."""
    if isinstance(a, int) and isinstance(b, int):
        return a + b
    if a != 0 and b != 0:
        raise Unfit("the sum needs an op")
    return b if a == 0 else a


def _times(a: Any, b: Any) -> Any:
    if isinstance(a, int) and isinstance(b, int):
        return a * b
    if 0 in (a, b):
        return 0
    if a != 1 and b != 1:
        raise Unfit("the product needs an op")
    return b if a == 1 else a


def _merged_chains(
    program: Program, op: Op, merge: Callable[[Node, Node], Node]
) -> Iterator[tuple[Node, Any]]:
    """Each op with all those before it. Merging pair by pair would make every run of a chain."""
    merged: dict[Node, Node] = {}
    for node in program.nodes:
        if node.op is op and node.args[0].op is op:
            for inner in filter(None, (merged.get(node.args[0]), node.args[0])):
                with suppress(Unfit):
                    merged[node] = merge(inner, node)
                    yield node, merged[node]
                    break


def _sliced(x: Node, window: Sequence[Sequence[Any]], result: Type) -> Node:
    numbers, operands = parted(window)
    return make(tensor.extract_slice, (x, *operands), result, window=Window(*numbers))


def _one_slice(inner: Node, outer: Node) -> Node:
    window = inner.attrs["window"]
    offsets, sizes, strides = map(list, filled(window, inner.args[1:]))
    within = filled(outer.attrs["window"], outer.args[1:])
    for axis, offset, size, stride in zip(kept_axes(window.sizes, inner.type), *within):
        offsets[axis] = _plus(offsets[axis], _times(offset, strides[axis]))
        sizes[axis], strides[axis] = size, _times(stride, strides[axis])
    return _sliced(inner.args[0], (offsets, sizes, strides), outer.type)


@normal_form(tensor.extract_slice)
def extract_slice_of_slice(program: Program) -> Iterator[tuple[Node, Any]]:
    """Offsets add and strides multiply."""
    return _merged_chains(program, tensor.extract_slice, _one_slice)


def _slice_within(x: Node, start: Mixed, outer: Node) -> Any:
    """The slice as one of `x`, if it lies inside `x` as that is placed at `start`."""
    offsets, sizes, strides = map(list, filled(outer.attrs["window"], outer.args[1:]))
    for axis, (low, extent) in enumerate(zip(start, x.type.dims)):
        if low is None:  # `x` spans the whole axis
            continue
        if not all(isinstance(n[axis], int) for n in (offsets, sizes, strides)):
            return None
        offsets[axis] -= low
        if not 0 <= offsets[axis] <= offsets[axis] + (sizes[axis] - 1) * strides[axis] < extent:
            return None
    return _sliced(x, (offsets, sizes, strides), outer.type)


@computed
def slice_of_part(parts: Sequence[Node], axis: int, outer: Node) -> Any:
    low = 0
    for part in parts:
        start = tuple(low if at == axis else None for at in range(part.type.rank))
        found = _slice_within(part, start, outer)
        if found is not None or part.type.dims[axis] == DYNAMIC:
            return found
        low += part.type.dims[axis]
    return None


@rule
def extract_slice_of_concat(parts: Var, axis: Var, places: Var, outer: Var) -> Law:
    """A slice that lies inside one part needs no other."""
    whole = tensor.concat(*parts, axis=axis)
    return improve(
        tensor.extract_slice(whole, *places, window=ANY).named(outer),
        slice_of_part(parts, axis, outer),
    )


@computed
def slice_inside_padding(x: Node, low: Mixed, high: Mixed, outer: Node) -> Any:
    start = tuple(None if before == after == 0 else before for before, after in zip(low, high))
    return None if None in low else _slice_within(x, start, outer)


@rule
def extract_slice_of_pad(x: Var, rest: Var, low: Var, high: Var, places: Var, outer: Var) -> Law:
    """A slice that misses the padding is a slice of the source."""
    padded = tensor.pad(x, *rest, low=low, high=high)
    return improve(
        tensor.extract_slice(padded, *places, window=ANY).named(outer),
        slice_inside_padding(x, low, high, outer),
    )


@computed
def adds_nothing(source: Type, low: Mixed, high: Mixed, result: Type) -> bool:
    axes = zip(source.dims, low, high, result.dims)
    return all(before == after == 0 or old == new != DYNAMIC for old, before, after, new in axes)


@rule
def tensor_pad_by_nothing(x: Var, rest: Var, low: Var, high: Var, Root: Var) -> Law:
    """No axis grows, and padding is never negative."""
    return improve(
        tensor.pad(x, *rest, low=low, high=high)[Root],
        tensor.cast(x),
        adds_nothing(x.type, low, high, Root),
    )


def _one_pad(inner: Node, outer: Node) -> Node:
    if not same(inner.args[1], outer.args[1]) or inner.attrs["nofold"] or outer.attrs["nofold"]:
        raise Unfit("the borders differ")
    first, second = (filled((n.attrs["low"], n.attrs["high"]), n.args[2:]) for n in (inner, outer))
    (low, high), amounts = parted([list(map(_plus, a, b)) for a, b in zip(first, second)])
    return make(tensor.pad, (*inner.args[:2], *amounts), outer.type, low=low, high=high)


@normal_form(tensor.pad)
def tensor_pad_of_pad(program: Program) -> Iterator[tuple[Node, Any]]:
    """Two borders of one value are one border."""
    return _merged_chains(program, tensor.pad, _one_pad)


@rule
def tensor_concat_of_one(x: Var) -> Law:
    """There is nothing to join."""
    return equal(tensor.concat(x, axis=ANY), tensor.cast(x), backwards=False)
