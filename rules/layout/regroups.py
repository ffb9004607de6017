"""Expansions, collapses and reshapes keep the order of the elements, so they merge."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

from eqopt.dialects import tensor
from eqopt.dialects.common.extents import Groups, as_mixed, filled
from eqopt.rules import (
    ANY,
    DYNAMIC,
    Law,
    Node,
    OpClass,
    Type,
    Unfit,
    Var,
    computed,
    equal,
    improve,
    rule,
)

Regroup = OpClass("regroup", tensor.collapse_shape, tensor.expand_shape)
Reshape = OpClass("reshape", tensor.collapse_shape, tensor.expand_shape, tensor.reshape)

Shape = Sequence[int]


def _static_lengths(fine: Shape, coarse: Shape) -> Iterator[int]:
    """How many of the leading fine axes make each coarse one."""
    for extent in coarse:
        runs = range(1, len(fine) + 1)
        length = next(
            (n for n in runs if DYNAMIC not in fine[:n] and math.prod(fine[:n]) == extent), 0
        )
        if not length or not extent:
            raise Unfit(f"{fine} does not start with a group of {extent}")
        yield length
        fine = fine[length:]


def _lengths(fine: Shape, coarse: Shape) -> list[int]:
    """How many fine axes make each coarse one, given only that both hold the same elements."""
    if len(coarse) == 1 and fine:
        return [len(fine)]
    if not coarse or coarse.count(DYNAMIC) > 1:
        raise Unfit(f"{coarse} does not fix its groups")
    free = coarse.index(DYNAMIC) if DYNAMIC in coarse else len(coarse) - 1
    before = list(_static_lengths(fine, coarse[:free]))
    after = list(_static_lengths(fine[::-1], coarse[:free:-1]))[::-1]
    rest = len(fine) - sum(before) - sum(after)
    if rest < 1:
        raise Unfit(f"{fine} has too few axes for {coarse}")
    return [*before, rest, *after]


def _groups(blocks: Sequence[tuple[Shape, Shape]]) -> Groups:
    if not any(coarse for _, coarse in blocks):
        return ()
    lengths = [length for block in blocks for length in _lengths(*block)]
    return tuple(tuple(range(*ends)) for ends in pairwise(accumulate(lengths, initial=0)))


def _cuts(node: Node) -> list[tuple[int, int]]:
    """Pairs of positions, in the source and the result, that have the same elements before them."""
    pairs = [(group[0], at) for at, group in enumerate(node.attrs["groups"])]
    return pairs if node.op is tensor.collapse_shape else [pair[::-1] for pair in pairs]


def _blocks(inner: Node, outer: Node) -> list[tuple[Shape, Shape]]:
    """Runs of the source's and the result's axes that hold the same elements."""
    source, result = inner.args[0].type, outer.type
    onwards = dict(_cuts(outer))
    cuts = [(at, onwards[middle]) for at, middle in _cuts(inner) if middle in onwards]
    if not cuts or (source.is_static and source.size):
        cuts = [(0, 0)]
    spans = pairwise([*cuts, (source.rank, result.rank)])
    return [(source.dims[a:b], result.dims[c:d]) for (a, c), (b, d) in spans]


def _sizes(inner: Node, outer: Node) -> Sequence[Node]:
    """An operand for each `?` of the result."""
    if outer.op is tensor.expand_shape or outer.type.is_static:
        return outer.args[1:]
    middle = filled([as_mixed(inner.type.dims)], inner.args[1:])[0]
    factors = [[middle[at] for at in group if middle[at] != 1] for group in outer.attrs["groups"]]
    unknown = [sizes for sizes, extent in zip(factors, outer.type.dims) if extent == DYNAMIC]
    if any(len(sizes) > 1 for sizes in unknown):
        raise Unfit("a size would have to be multiplied out")
    return [sizes[0] for sizes in unknown]


@computed
def in_one_step(inner: Node, outer: Node, x: Node) -> Any:
    blocks = _blocks(inner, outer)
    if x.type.rank >= outer.type.rank:
        return tensor.collapse_shape(x, groups=_groups(blocks))
    groups = _groups([block[::-1] for block in blocks])
    return tensor.expand_shape(x, *_sizes(inner, outer), groups=groups)


@rule
def regroup_of_regroup(x: Var, sizes: Var, more: Var, inner: Var, outer: Var) -> Law:
    """Where the types prove that each axis of one end is a run of the other's, one step will do."""
    first = Regroup.other("first")(x, *sizes).named(inner)
    return improve(Regroup(first, *more).named(outer), in_one_step(inner, outer, x))


@rule
def collapse_nothing(x: Var) -> Law:
    """Every group is one axis."""
    return equal(tensor.collapse_shape(x, groups=ANY)[x.type], x)


@rule
def expand_nothing(x: Var, sizes: Var) -> Law:
    """Every group is one axis, whose size is no longer asserted."""
    return improve(tensor.expand_shape(x, *sizes, groups=ANY)[x.type], x)


@rule
def tensor_reshape_of_reshape(x: Var, rest: Var, sizes: Var) -> Law:
    """Only the last shape counts."""
    return improve(tensor.reshape(Reshape(x, *rest), sizes), tensor.reshape(x, sizes))


@computed
def fixes_shape(type_: Type) -> bool:
    """Whether the number of elements leaves only one shape of this type."""
    return type_.is_static or (type_.dynamic_dims == 1 and 0 not in type_.dims)


@rule
def tensor_reshape_to_same_shape(x: Var, sizes: Var) -> Law:
    """The number of elements stays, and that fixes one unknown size."""
    return improve(tensor.reshape(x, sizes)[x.type], x, fixes_shape(x.type))


@rule
def reshape_of_from_elements(elements: Var, rest: Var) -> Law:
    """The elements are listed in the same order for any shape."""
    return equal(Reshape(tensor.from_elements(*elements), *rest), tensor.from_elements(*elements))
