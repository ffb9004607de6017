"""Slices: composed, and taken as early as possible, so that less is computed and copied.

These are improvements: an element that is sliced away may have had undefined behaviour.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from eqopt.dialects.common.extents import Window
from eqopt.egraph.terms.nodes import Head, make
from eqopt.rules import (
    DYNAMIC,
    Law,
    Node,
    OpClass,
    Program,
    Unfit,
    Var,
    computed,
    equal,
    improve,
    normal_form,
    rule,
    tensor,
    tosa,
)
from eqopt.rules.layout.axes import Shape
from eqopt.rules.layout.layouts import Concat, Elementwise, Pad, Reduce, can_move, dims

AnySlice = OpClass("slice", tensor.extract_slice, lambda op: "slice" in op.traits)
Other = AnySlice.other("other_slice")


class Span(NamedTuple):
    """The range that a slice takes along one axis. A size of `?` is the whole axis."""

    start: int
    size: int


def spans(slice_: Head) -> list[Span]:
    """The ranges of a slice that keeps its rank and has unit strides."""
    sizes = dims(slice_.type)
    if 0 in sizes:
        raise Unfit("an empty slice")
    if slice_.op is not tensor.extract_slice:
        return list(map(Span, slice_["start"], sizes))
    window = slice_["window"]
    if window.sizes != sizes or None in window.offsets or set(window.strides) - {1}:
        raise Unfit("not a plain slice")
    return list(map(Span, window.offsets, sizes))


def sliced(x: Node, ranges: Sequence[Span], like: Head) -> Node:
    starts, sizes = tuple(r.start for r in ranges), tuple(r.size for r in ranges)
    if sizes == dims(x.type) and not any(starts):
        return x
    result = x.type.with_shape(sizes)
    if like.op is tensor.extract_slice:
        return make(like.op, (x,), result, window=Window(starts, sizes, (1,) * len(sizes)))
    return make(like.op, (x,), result, start=starts)


def _replaced(ranges: Sequence[Span], axis: int, span: Span) -> list[Span]:
    return [*ranges[:axis], span, *ranges[axis + 1 :]]


@computed
def takes_all(slice_: Head) -> bool:
    return not any(span.start for span in spans(slice_))


@computed
def composed(x: Node, inner: Head, outer: Head) -> Node:
    ranges = [Span(a.start + b.start, b.size) for a, b in zip(spans(inner), spans(outer))]
    return sliced(x, ranges, outer)


@computed
def from_parts(parts: Sequence[Node], concat: Head, slice_: Head) -> Node | None:
    axis, ranges = concat["axis"], spans(slice_)
    (start, size), pieces, cut = ranges[axis], [], 0
    for part in parts:
        extent = dims(part.type)[axis]
        if DYNAMIC in (extent, size):
            return None
        low, high = max(start, 0), min(start + size, extent)
        if low < high:
            pieces.append(sliced(part, _replaced(ranges, axis, Span(low, high - low)), slice_))
            cut += pieces[-1] is not part and not part.static
        start -= extent
    if cut > 1 or start + size > 0:  # more ops than before, or out of bounds at run time
        return None
    return pieces[0] if len(pieces) == 1 else make(concat.op, pieces, slice_.type, axis=axis)


@computed
def from_unpadded(x: Node, fill: Node, pad: Head, slice_: Head) -> Node | None:
    """A slice of `x`, or `x` with less padding. A slice and a pad would be no gain."""
    ranges, low, high = [], [], []
    for (start, size), extent, before, after in zip(
        spans(slice_), dims(x.type), pad["low"], pad["high"]
    ):
        if DYNAMIC in (extent, size):
            if before or after:
                return None
            first, last = start, start + size
        else:
            first, last = max(start - before, 0), min(start + size - before, extent)
            if first >= last:
                return None
        ranges.append(Span(first, last - first))
        low.append(first + before - start)
        high.append(size - low[-1] - ranges[-1].size)
    inside = sliced(x, ranges, slice_)
    if not any(low + high):
        return inside
    margins = {**pad.attrs, "low": tuple(low), "high": tuple(high)}
    return make(pad.op, (x, fill), slice_.type, **margins) if inside is x else None


@computed
def from_one_copy(x: Node, multiples: Shape, slice_: Head) -> Node | None:
    ranges = []
    for span, extent, times in zip(spans(slice_), dims(x.type), multiples):
        if times > 1:
            span = Span(span.start % extent, span.size)
            if DYNAMIC in (extent, span.size) or span.start + span.size > extent:
                return None
        ranges.append(span)
    return sliced(x, ranges, slice_)


@computed
def merged(x: Node, axis: int, first: Head, second: Head) -> Node | None:
    """One slice for two that touch along `axis`."""
    ranges = spans(first)
    (start, size), next_size = ranges[axis], spans(second)[axis].size
    touching = _replaced(ranges, axis, Span(start + size, next_size))
    if DYNAMIC in (size, next_size) or spans(second) != touching:
        return None
    return sliced(x, _replaced(ranges, axis, Span(start, size + next_size)), first)


@rule
def slice_identity(x: Var) -> Law:
    """The slice takes everything."""
    return equal(AnySlice(x)[x.type], x, takes_all(AnySlice))


@rule
def slice_of_slice(x: Var) -> Law:
    """The offsets add up."""
    # `extract_slice_of_slice` merges a whole chain of tensor slices at once.
    mixed = (AnySlice.op != tensor.extract_slice) | (Other.op != tensor.extract_slice)
    return improve(AnySlice(Other(x)), composed(x, Other, AnySlice), mixed)


@rule
def slice_of_concat(xs: Var) -> Law:
    """Only the parts that the slice overlaps matter."""
    return improve(AnySlice(Concat(*xs)), from_parts(xs, Concat, AnySlice))


@rule
def slice_of_pad(x: Var, fill: Var) -> Law:
    """Padding that is sliced away need not be added."""
    return improve(AnySlice(Pad(x, fill)), from_unpadded(x, fill, Pad, AnySlice))


@rule
def slice_of_tile(x: Var, m: Var) -> Law:
    """The slice lies within one copy."""
    return improve(AnySlice(tosa.tile(x, multiples=m)), from_one_copy(x, m, AnySlice))


@rule
def concat_of_adjacent_slices(before: Var, x: Var, after: Var, a: Var) -> Law:
    """Two slices that touch are one."""
    return improve(
        Concat(*before, AnySlice(x), Other(x), *after, axis=a),
        Concat(*before, merged(x, a, AnySlice, Other), *after, axis=a),
    )


def _wanted_of_operands(node: Node, ranges: Sequence[Span]) -> dict[int, list[Span]]:
    """The part of each operand that a part of an elementwise op or a reduction is made from."""
    if node.op in Reduce:
        axis = node.attrs["axis"]
        return {0: _replaced(ranges, axis, Span(0, dims(node.args[0].type)[axis]))}
    wanted: dict[int, list[Span]] = {}
    for index, x in enumerate(node.args[: node.op.lanes]):
        if not x.type.is_shaped:
            continue
        if x.type.rank != node.type.rank:
            raise Unfit("the ranks differ")
        wanted[index] = []
        for span, extent, whole in zip(ranges, dims(x.type), dims(node.type)):
            if extent not in (1, whole) or (whole == DYNAMIC and span.size != DYNAMIC):
                raise Unfit("only the run time knows which operand stretches")
            wanted[index].append(span if extent == whole else Span(0, 1))
    return wanted


class _Cut(NamedTuple):
    """All users want the same part of a value."""

    ranges: list[Span]
    operands: dict[int, list[Span]]
    slice_: Head


def _cuts(program: Program) -> dict[Node, _Cut]:
    cuts: dict[Node, _Cut] = {}
    asked: dict[Node, list[tuple[list[Span], Head]]] = defaultdict(list)
    for node in reversed(program.nodes):
        requests = asked.pop(node, None)
        with suppress(Unfit):
            if node.op in AnySlice and len(node.args) == 1:
                asked[node.args[0]].append((spans(node.head), node.head))
            elif requests and len(requests) == program.uses[node] and not node.static:
                ranges, slice_ = requests[0]
                passes = node.op in Elementwise or node.op in Reduce
                agreed = all(other == ranges for other, _ in requests)
                if passes and agreed and can_move(slice_, node.type, *node.args[: node.op.lanes]):
                    cuts[node] = _Cut(ranges, _wanted_of_operands(node, ranges), slice_)
                    for index, part in cuts[node].operands.items():
                        asked[node.args[index]].append((part, slice_))
    return cuts


@normal_form(AnySlice)
def slice_above_elementwise(program: Program) -> Iterator[tuple[Node, Any]]:
    """Lanes and rows that every user slices away need not be computed."""
    cuts, parts = _cuts(program), dict[Node, Node]()
    for node in program.nodes if cuts else ():
        if cut := cuts.get(node):
            with suppress(Unfit):
                operands = list(node.args)
                for index, ranges in cut.operands.items():
                    x = operands[index]
                    operands[index] = parts.get(x) or sliced(x, ranges, cut.slice_)
                result = node.type.with_shape(span.size for span in cut.ranges)
                parts[node] = make(node.op, operands, result, **node.attrs)
        elif node.op in AnySlice and node.args[0] in parts:
            yield node, parts[node.args[0]]
