"""Composing an affine map with what computes its operands, be those terms or values in place."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Generic, NamedTuple, TypeVar

from eqopt.dialects.affine.maps import AffineMap, Compound, Sum
from eqopt.egraph.terms.types import Unfit
from eqopt.rules.control.affine_algebra import Span, contenders, simplified

V = TypeVar("V", bound=Hashable)

_MOST_TERMS = 24
"""A larger map is not copied into its users: nested divisions would double it at each step."""


class Digit(NamedTuple, Generic[V]):
    """A result of `affine.delinearize_index` by a static basis."""

    whole: V
    extents: tuple[int, ...]  # of all digits but the first
    place: int


class Composer(ABC, Generic[V]):
    """Names each value once, for the expressions of one op."""

    def __init__(self) -> None:
        self.spans: dict[str, Span] = {}
        self._names: dict[V, str] = {}
        self._digits: dict[str, Digit[V]] = {}
        self._symbols: set[V] = set()
        self._under_symbols: set[V] = set()

    @abstractmethod
    def constant(self, value: V) -> int | None: ...

    @abstractmethod
    def definition(self, value: V, name: str) -> tuple[AffineMap, Sequence[V]] | None:
        """If the value is the result of an op of this name: that op's map and operands."""

    @abstractmethod
    def digit(self, value: V) -> Digit[V] | None: ...

    @abstractmethod
    def span(self, value: V) -> Span: ...

    def results(self, map_: AffineMap, operands: Sequence[V]) -> list[Sum]:
        sums = self._substituted(map_, operands, composes=True)
        return [simplified(self._undigited(total), self.spans) for total in sums]

    def extremes(self, map_: AffineMap, operands: Sequence[V], name: str) -> list[Sum]:
        """Of an `affine.min` or `max`. A result that is itself such an op's brings its own."""
        results = self.results(map_, operands)
        values = {Sum.of(variable): value for value, variable in self._names.items()}
        merged: list[Sum] = []
        for result in results:
            inner = self.definition(values[result], name) if result in values else None
            merged += self.results(*inner) if inner and _is_small(inner[0]) else [result]
        return contenders(merged, name == "affine.min", self.spans)

    def _substituted(
        self, map_: AffineMap, operands: Sequence[V], composes: bool, in_symbol: bool = False
    ) -> list[Sum]:
        values = {}
        for variable, value in zip(map_.variables, operands):
            is_symbol = variable.startswith("s")
            inner = self.definition(value, "affine.apply") if composes else None
            if (number := self.constant(value)) is not None:
                values[variable] = Sum(number)
            elif inner and _is_small(inner[0]):
                values[variable] = self._substituted(*inner, False, is_symbol)[0]
            else:
                values[variable] = self._named(value, is_symbol, in_symbol)
        return [result.substituted(values) for result in map_.results]

    def _named(self, value: V, is_symbol: bool, in_symbol: bool) -> Sum:
        if value not in self._names:
            name = self._names[value] = f"v{len(self._names)}"
            self.spans[name] = self.span(value)
            if digit := self.digit(value):
                self._digits[name] = digit
                self.spans[name] = (
                    Span(0, digit.extents[digit.place - 1] - 1) if digit.place else Span()
                )
        self._symbols.update([value] if is_symbol else [])
        self._under_symbols.update([value] if is_symbol or in_symbol else [])
        return Sum.of(self._names[value])

    def _undigited(self, total: Sum) -> Sum:
        """All the digits of an index, each times its weight, add up to that index."""
        if not self._digits:
            return total
        result = Sum(total.constant)
        families: dict[tuple[V, tuple[int, ...]], dict[int, str]] = defaultdict(dict)
        for atom, factor in total.terms:
            if isinstance(atom, Compound):
                value = self._undigited(atom.left).combined(atom.operator, atom.right)
            else:
                value = Sum.of(atom)
                if digit := self._digits.get(atom):
                    families[digit.whole, digit.extents][digit.place] = atom
            result += value.scaled(factor)
        for (whole, extents), names in families.items():
            if len(names) > len(extents):
                parts = [Sum.of(names[i]).scaled(math.prod(extents[i:])) for i in sorted(names)]
                digits, times = sum(parts, Sum()), dict(result.terms).get(names[len(extents)], 0)
                if set(digits.scaled(times).terms) <= set(result.terms):
                    last = next(v for v, name in self._names.items() if name == names[len(extents)])
                    result += (self._named(whole, False, last in self._symbols) - digits).scaled(
                        times
                    )
        return result

    def closed(self, results: Sequence[Sum]) -> tuple[AffineMap, list[V]]:
        """A map with these results, and the operands that they use; `Unfit` if MLIR has none."""
        atoms = {atom for result in results for atom in result.atoms()}
        used = [value for value, name in self._names.items() if name in atoms]
        for symbols in (self._symbols, self._under_symbols):
            operands = sorted(used, key=symbols.__contains__)
            count = len(symbols.intersection(used))
            names = AffineMap(len(used) - count, count, ()).variables
            renamed = {self._names[value]: Sum.of(name) for value, name in zip(operands, names)}
            sums = tuple(result.substituted(renamed) for result in results)
            if (map_ := AffineMap(len(used) - count, count, sums)).can_be_spelled:
                return map_, operands
        raise Unfit("the map is not affine")


def _is_small(map_: AffineMap) -> bool:
    return len(map_.atoms) + len(map_.results) <= _MOST_TERMS
