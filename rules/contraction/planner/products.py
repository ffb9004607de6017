"""Sums of products over named axes, and their algebra.

A label is a number, and names an axis of extent 2 or more. A tensor is labelled by a run of labels
that spans its elements in row-major order, whatever its shape, so a reshape changes nothing here.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from eqopt.egraph.terms.types import Unfit

Labels = tuple[int, ...]


class Mode(IntEnum):
    PLAIN = 0
    INVERSE = 1
    ONE_HOT = 2
    """The source holds positions, and the last labels run over what those may be."""
    SELECTING = 3
    """A one-hot that selects, so that it must hide even a NaN at another position."""
    SLICING = 4
    """That of a slice or gather: it may only be looked up, at the nearest positions in range."""
    GUARD = 5
    """The source holds booleans, which select from the hidden factors."""
    NEGATED_GUARD = 6


class Factor(NamedTuple):
    source: int
    """The number of a tensor."""
    labels: Labels
    mode: Mode = Mode.PLAIN
    sealed: bool = False
    """It is a sum that multiplied another, which has been distributed."""
    hidden: bool = False
    """It stood under a select, which may be there to hide a NaN."""


class Product(NamedTuple):
    """As in `numpy.einsum`, labels that the result lacks are summed.

    The result is constant along a label that no factor has, and zero off the diagonal of a label
    that it has twice.
    """

    factors: tuple[Factor, ...]
    result: Labels
    extents: tuple[int, ...]

    def size(self, labels: Iterable[int]) -> int:
        return math.prod([self.extents[label] for label in labels])

    @property
    def summed(self) -> set[int]:
        return {label for factor in self.factors for label in factor.labels} - set(self.result)

    def without(self, index: int) -> tuple[Factor, ...]:
        return self.factors[:index] + self.factors[index + 1 :]


Term = tuple[Product, float]
"""A product and its coefficient, which is an `int` in a sum of integers."""

Sum = tuple[Term, ...]


def summed_up(terms: Iterable[Term]) -> Sum:
    """Like terms are merged, in the order of their first appearance."""
    totals: dict[Product, float] = {}
    for product, coefficient in terms:
        totals[product] = totals.get(product, 0) + coefficient
    return tuple([term for term in totals.items() if term[1]])


def canonical(factors: Iterable[Factor], result: Labels, extents: Sequence[int]) -> Product:
    """Numbers the labels from the result on, so that most equal products compare equal."""
    numbers = {label: number for number, label in enumerate(dict.fromkeys(result))}
    ordered = sorted(factors, key=lambda f: (f.source, [numbers.get(n, -1) for n in f.labels]))
    renamed = [
        Factor(f.source, tuple([numbers.setdefault(n, len(numbers)) for n in f.labels]), *f[2:])
        for f in ordered
    ]
    result = tuple([numbers[label] for label in result])
    return Product(tuple(renamed), result, tuple([extents[label] for label in numbers]))


def whole(source: int, size: int) -> Product:
    """A tensor as it is."""
    labels, extents = ((0,), (size,)) if size > 1 else ((), ())
    return Product((Factor(source, labels),), labels, extents)


class _Alignment:
    """Makes two runs of labels over the same elements equal, by splitting and joining labels."""

    def __init__(self, extents: Iterable[int], first: Labels, second: Labels) -> None:
        self.extents = list(extents)
        self.parts: dict[int, Labels] = {}
        left, right = list(reversed(first)), list(reversed(second))
        while left:
            a, b = self._next(left), self._next(right)
            long, short, stack = (
                (a, b, left) if self.extents[a] > self.extents[b] else (b, a, right)
            )
            times, remainder = divmod(self.extents[long], self.extents[short])
            if remainder:
                raise Unfit("the reshape neither splits nor merges these axes")
            if times > 1:
                stack.append(len(self.extents))
                self.extents.append(times)
                self.parts[long] = short, stack[-1]
            elif a != b:
                self.parts[long] = (short,)

    def _next(self, stack: list[int]) -> int:
        while (label := stack.pop()) in self.parts:
            stack += reversed(self.parts[label])
        return label

    def __call__(self, labels: Labels) -> Labels:
        while not self.parts.keys().isdisjoint(labels):
            labels = tuple([part for label in labels for part in self.parts.get(label, (label,))])
        return labels


def substituted(term: Term, index: int, definition: Term) -> Term:
    """`term` with `definition` in the place of one factor; `Unfit` if that is no product."""
    (outer, coefficient), (inner, scale) = term, definition
    opened, shift = outer.factors[index], len(outer.extents)

    def shifted(labels: Labels) -> Labels:
        return tuple([label + shift for label in labels])

    new = [
        Factor(f.source, shifted(f.labels), f.mode, opened.sealed, opened.hidden or f.hidden)
        for f in inner.factors
    ]
    if opened.mode is Mode.INVERSE:
        is_dense = len(set(inner.result)) == len(inner.result) == len(inner.extents)
        if not (is_dense and scale) or any(factor.mode > Mode.INVERSE for factor in new):
            raise Unfit("it has no inverse, or none that is a product")
        new, scale = [f._replace(mode=Mode(1 - f.mode)) for f in new], 1 / scale
    align = _Alignment(outer.extents + inner.extents, opened.labels, shifted(inner.result))
    factors = [Factor(f.source, align(f.labels), *f[2:]) for f in (*outer.without(index), *new)]
    result = align(outer.result)
    if len(set(result)) < len(result):
        raise Unfit("the result would be a diagonal matrix")
    met = {*result, *align.parts, *[label for factor in factors for label in factor.labels]}
    repeats = math.prod([n for label, n in enumerate(align.extents) if label not in met])
    return canonical(factors, result, align.extents), coefficient * scale * repeats


def common_factors(terms: Sum) -> list[dict[int, int]]:
    """For each factor that several terms have, its place in each of them."""
    places: dict[Product, dict[int, int]] = {}
    for number, (product, _) in enumerate(terms):
        if any(factor.hidden for factor in product.factors):
            continue
        for index, factor in enumerate(product.factors):
            alone = canonical([factor], product.result, product.extents)
            places.setdefault(alone, {}).setdefault(number, index)
    return [found for found in places.values() if len(found) > 1]


def divided(terms: Sum, places: dict[int, int]) -> tuple[Product, Labels, Sum]:
    """A common factor as a product of its own, and the sum that it multiplies, with its labels."""
    rests = []
    for number, index in places.items():
        product, coefficient = terms[number]
        common = canonical([product.factors[index]], product.result, product.extents)
        own = (*product.result, *product.factors[index].labels)
        names = dict(zip((*common.result, *common.factors[0].labels), own))
        rests.append((product.without(index), product.extents, names, coefficient))
    labels = {
        name: None
        for factors, _, names, _ in rests
        for factor in factors
        for label in factor.labels
        for name in names
        if names[name] == label
    }
    inner = summed_up(
        (canonical(factors, tuple([names[name] for name in labels]), extents), coefficient)
        for factors, extents, names, coefficient in rests
    )
    return common, tuple(labels), inner


def is_square(product: Product) -> bool:
    """Whether it sums squares, and so is never negative."""
    factors = [factor[:3] for factor in product.factors]
    return all(factors.count(factor) % 2 == 0 for factor in factors)
