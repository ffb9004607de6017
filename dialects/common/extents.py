"""Shapes and index lists that are part static, part operand, as the tensor ops have them."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

import numpy as np

from eqopt.egraph.terms.attributes import Attr, dense_array
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import OpState
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type, Unfit, erases, tensor_of
from eqopt.egraph.terms.values import TooLarge, Undefined, Unsupported, Value

Mixed = tuple[int | None, ...]
"""Numbers, with None wherever the next operand gives one."""

Groups = tuple[tuple[int, ...], ...]
"""For each collapsed axis, the expanded axes that it is made of."""

_FROM_OPERAND = -(2**63)
_LARGEST_RESULT = 2**28  # elements; a size that comes from data may be anything
_I64S = dense_array("i64")

MIXED = Attr(
    lambda text: tuple(None if n == _FROM_OPERAND else n for n in _I64S.read(text)),
    lambda numbers: _I64S.write([_FROM_OPERAND if n is None else n for n in numbers]),
)
SEGMENTS = dense_array("i32").called("operandSegmentSizes")


class Window(NamedTuple):
    """The part of a tensor that a slice covers."""

    offsets: Mixed
    sizes: Mixed
    strides: Mixed


def filled(lists: Iterable[Mixed], operands: Iterable[Any]) -> list[tuple[Any, ...]]:
    """The lists, with the operands in their places."""
    supply = iter(operands)
    return [tuple([next(supply) if n is None else n for n in numbers]) for numbers in lists]


def as_mixed(shape: Iterable[int]) -> Mixed:
    return tuple(None if extent == DYNAMIC else extent for extent in shape)


def as_shape(sizes: Iterable[Any]) -> tuple[int, ...]:
    return tuple(size if isinstance(size, int) else DYNAMIC for size in sizes)


def without(state: OpState, *names: str, **added: Any) -> OpState:
    kept = {name: value for name, value in state.attrs.items() if name not in names}
    return replace(state, attrs={**kept, **added})


def are_indices(types: Sequence[Type], count: int) -> bool:
    return len(types) == count and all(type_ is INDEX for type_ in types)


def is_ranked_tensor(type_: Type) -> bool:
    return type_.is_tensor and type_.is_ranked


def are_alike(*types: Type) -> bool:
    """Whether all are ranked tensors of one element type and encoding."""
    first = types[0]
    return all(
        is_ranked_tensor(t) and t.element is first.element and t.encoding == first.encoding
        for t in types
    )


def common_extent(*extents: int) -> int:
    """What is known of extents that are equal at run time; `Unfit` if they cannot be."""
    known = set(extents) - {DYNAMIC}
    if len(known) > 1:
        raise Unfit(f"the extents {extents} differ")
    return known.pop() if known else DYNAMIC


def tightest(first: Type, *others: Type) -> Type:
    """`first`, with all that the others know of the same shape; `Unfit` if they disagree."""
    shapes = [type_.shape for type_ in (first, *others) if type_.shape is not None]
    if not shapes:
        return first
    if len(set(map(len, shapes))) > 1:
        raise Unfit("the ranks differ")
    return first.with_shape(common_extent(*extents) for extents in zip(*shapes))


def product(extents: Sequence[int]) -> int:
    return DYNAMIC if DYNAMIC in extents else math.prod(extents)


def checked(head: Head, shape: Sequence[int]) -> tuple[int, ...]:
    """A result's run-time shape, which must be one that its type allows."""
    if head.type.element.is_shaped:
        raise Unsupported("a tensor of vectors")
    if min(shape, default=0) < 0 or not erases(tensor_of(shape, INDEX), head.type):
        raise Undefined(f"a {head.type} cannot have the shape {list(shape)}")
    if math.prod(max(extent, 1) for extent in shape) > _LARGEST_RESULT:
        raise TooLarge(f"a tensor of shape {list(shape)}")
    return tuple(shape)


def sized(head: Head, sizes: Sequence[Value]) -> tuple[int, ...]:
    """The shape of a result that has an operand for each `?`."""
    return checked(head, filled([as_mixed(head.type.dims)], [s.index() for s in sizes])[0])


def fitting(head: Head, value: Value) -> Value:
    checked(head, value.data.shape)
    return value


def spread(shape: Sequence[int]) -> Callable[[np.ndarray], np.ndarray]:
    return lambda data: np.broadcast_to(data, shape)


def random_shape(rng: Random, rank: int | None = None) -> Iterator[int]:
    for _ in range(rng.randint(0, 3) if rank is None else rank):
        yield rng.choice((0, 1, 1, 2, 2, 2, 3, 3, 4, DYNAMIC, DYNAMIC))


def random_tensor(rng: Random, hint: Type, ranks: Sequence[int] = (0, 1, 1, 2, 2, 3)) -> Type:
    """The hint if it will do, or else a tensor of its elements."""
    if is_ranked_tensor(hint) and hint.rank in ranks:
        return hint
    return tensor_of(random_shape(rng, rng.choice(ranks)), hint.element)


def blurred(rng: Random, type_: Type, chance: float = 0.3) -> Type:
    """The type, with some sizes forgotten."""
    return type_.with_shape(DYNAMIC if rng.random() < chance else d for d in type_.dims)


def sharpened(rng: Random, type_: Type, chance: float = 0.3) -> Type:
    """The type, with some sizes asserted."""
    return type_.with_shape(
        rng.randint(1, 3) if d == DYNAMIC and rng.random() < chance else d for d in type_.dims
    )
