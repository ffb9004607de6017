"""What the vector records share: dimensions that know if they scale, and random types."""

from __future__ import annotations

from collections.abc import Iterable
from random import Random

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import I32, Type, Unfit, vector_of

Extent = tuple[int, bool]
"""A dimension's size, and whether it is a multiple of that."""

UNIT: Extent = (1, False)


def extents(type_: Type) -> tuple[Extent, ...]:
    """The dimensions of a vector. A scalar has none, and a tensor is `Unfit`."""
    if type_.is_tensor or type_.parts:
        raise Unfit(f"{type_} is no vector")
    return tuple(zip(type_.dims, type_.scalable or (False,) * type_.rank))


def vector_with(dims: Iterable[Extent], element: Type) -> Type:
    dims = tuple(dims)
    return vector_of([size for size, _ in dims], element, [scales for _, scales in dims])


def vector_or_scalar(dims: Iterable[Extent], element: Type) -> Type:
    dims = tuple(dims)
    return vector_with(dims, element) if dims else element


def is_fixed(head: Head) -> bool:
    """Whether nothing is scalable. `compute` takes every scale to be 1."""
    return not any(type_.scalable for type_ in (*head.inputs, head.type, *head.type.parts))


def some_extent(rng: Random, scalable: bool = True) -> Extent:
    return rng.choice((1, 1, 2, 2, 3, 4)), scalable and rng.random() < 0.08


def some_element(like: Type) -> Type:
    return like.element if like.is_int or like.is_float else I32


def some_vector(rng: Random, like: Type, ranks: range = range(4), scalable: bool = True) -> Type:
    """`like` if it will do, or else a small vector of its elements."""
    if like.is_vector and like.rank in ranks and (scalable or not like.scalable):
        return like
    dims = [some_extent(rng, scalable) for _ in range(rng.choice(ranks[:4]))]
    return vector_with(dims, some_element(like))
