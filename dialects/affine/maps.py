"""Affine maps, with each result held as a sum so that equal maps are equal objects."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from eqopt.egraph.terms.types import INDEX, Unfit
from eqopt.egraph.terms.values import Undefined

_DIVISIONS = {
    "floordiv": lambda a, b: a // b,
    "ceildiv": lambda a, b: -(-a // b),
    "mod": lambda a, b: a % b,
}


def is_index(number: int) -> bool:
    return abs(number) < 1 << INDEX.width - 1


@dataclass(frozen=True)
class Compound:
    """A term that is not linear: a division, or a product of two variables."""

    left: Sum
    operator: str
    right: Sum

    @property
    def is_affine(self) -> bool:
        return not self.right.has_dims or (self.operator == "*" and not self.left.has_dims)

    def __repr__(self) -> str:
        return f"(({self.left}) {self.operator} ({self.right}))"


@dataclass(frozen=True)
class Sum:
    """A constant plus multiples of variables (`d0`, `s1`) and compounds; it never wraps."""

    constant: int = 0
    terms: tuple[tuple[str | Compound, int], ...] = ()

    @classmethod
    def of(cls, atom: str | Compound) -> Sum:
        return cls(0, ((atom, 1),))

    def __add__(self, other: Sum) -> Sum:
        factors = dict(self.terms)
        for atom, factor in other.terms:
            factors[atom] = factors.get(atom, 0) + factor
        terms = sorted((term for term in factors.items() if term[1]), key=lambda t: str(t[0]))
        return Sum(self.constant + other.constant, tuple(terms))

    def __sub__(self, other: Sum) -> Sum:
        return self + other.scaled(-1)

    def scaled(self, by: int) -> Sum:
        return Sum() + Sum(self.constant * by, tuple((atom, n * by) for atom, n in self.terms))

    def combined(self, operator: str, other: Sum) -> Sum:
        if operator == "*":
            if not other.terms:
                return self.scaled(other.constant)
            if not self.terms:
                return other.scaled(self.constant)
        elif not other.terms and other.constant > 0:
            if not self.terms:
                return Sum(_DIVISIONS[operator](self.constant, other.constant))
            if other.constant == 1:
                return Sum() if operator == "mod" else self
        return Sum.of(Compound(self, operator, other))

    def substituted(self, values: Mapping[str, Sum]) -> Sum:
        total = Sum(self.constant)
        for atom, factor in self.terms:
            if isinstance(atom, str):
                value = values[atom]
            else:
                left, right = atom.left.substituted(values), atom.right.substituted(values)
                value = left.combined(atom.operator, right)
            total += value.scaled(factor)
        return total

    @property
    def has_dims(self) -> bool:
        return any(isinstance(atom, str) and atom.startswith("d") for atom in self.atoms())

    def atoms(self) -> Iterator[str | Compound]:
        """Every term, those inside compounds too."""
        for atom, _ in self.terms:
            yield atom
            if isinstance(atom, Compound):
                yield from atom.left.atoms()
                yield from atom.right.atoms()

    def __repr__(self) -> str:
        parts = [f"{atom}" if n == 1 else f"{atom} * {n}" for atom, n in self.terms]
        return " + ".join([*parts, str(self.constant)] if self.constant or not parts else parts)


@dataclass(frozen=True)
class AffineMap:
    dims: int
    symbols: int
    results: tuple[Sum, ...]

    @classmethod
    def parse(cls, text: str) -> AffineMap:
        """From the form that MLIR prints."""
        match = re.fullmatch(r"affine_map<(.*) -> \((.*)\)>", text)
        if match is None:
            raise Unfit(f"{text} is no affine map")
        results = [re.findall(r"\w+|\S", part)[::-1] for part in match[2].split(",") if part]
        return cls(match[1].count("d"), match[1].count("s"), tuple(map(_parse_sum, results)))

    @property
    def variables(self) -> list[str]:
        """Their names, in the order of the operands."""
        return [f"d{i}" for i in range(self.dims)] + [f"s{i}" for i in range(self.symbols)]

    @property
    def atoms(self) -> list[str | Compound]:
        return [atom for result in self.results for atom in result.atoms()]

    @property
    def steps(self) -> int:
        """How many results, divisions and products it has."""
        return len(self.results) + sum(isinstance(atom, Compound) for atom in self.atoms)

    @property
    def is_pure(self) -> bool:
        """Whether it multiplies and divides by constants only."""
        return not any(isinstance(atom, Compound) and atom.right.terms for atom in self.atoms)

    @property
    def can_be_spelled(self) -> bool:
        """Its numbers must fit an index, and MLIR multiplies or divides only by symbols."""
        affine = all(isinstance(atom, str) or atom.is_affine for atom in self.atoms)
        return affine and all(map(is_index, map(int, re.findall(r"\d+", repr(self)))))

    def __call__(self, operands: Iterable[int]) -> list[int]:
        values = dict(zip(self.variables, map(Sum, operands)))
        results = [result.substituted(values) for result in self.results]
        if any(result.terms for result in results):
            raise Undefined("an affine division by a number that is not positive")
        return [result.constant for result in results]

    @property
    def heading(self) -> str:
        names = self.variables
        symbols = f"[{', '.join(names[self.dims :])}]" if self.symbols else ""
        return f"({', '.join(names[: self.dims])}){symbols}"

    def __repr__(self) -> str:
        return f"affine_map<{self.heading} -> ({', '.join(map(repr, self.results))})>"


@dataclass(frozen=True)
class IntegerSet:
    """The points at which each of the sides is zero, or if it is no equality, not negative."""

    sides: AffineMap
    equalities: tuple[bool, ...]

    @classmethod
    def parse(cls, text: str) -> IntegerSet:
        heading, constraints = text.removeprefix("affine_set<").split(" : ")
        sides = AffineMap.parse(f"affine_map<{heading} -> {re.sub(' [>=]= 0', '', constraints)}")
        return cls(sides, tuple(sign == "==" for sign in re.findall("[>=]=", constraints)))

    def holds(self, operands: Iterable[int]) -> bool:
        pairs = zip(self.sides(operands), self.equalities)
        return all(number == 0 if is_equality else number >= 0 for number, is_equality in pairs)

    def __repr__(self) -> str:
        pairs = zip(self.sides.results, self.equalities)
        constraints = [f"{side} {'==' if is_equality else '>='} 0" for side, is_equality in pairs]
        return f"affine_set<{self.sides.heading} : ({', '.join(constraints)})>"


def _parse_sum(tokens: list[str]) -> Sum:
    """Reads from the end of `tokens`, as do the two below."""
    total = _parse_term(tokens)
    while tokens and tokens[-1] in "+-":
        sign = 1 if tokens.pop() == "+" else -1
        total += _parse_term(tokens).scaled(sign)
    return total


def _parse_term(tokens: list[str]) -> Sum:
    term = _parse_factor(tokens)
    while tokens and tokens[-1] in ("*", *_DIVISIONS):
        term = term.combined(tokens.pop(), _parse_factor(tokens))
    return term


def _parse_factor(tokens: list[str]) -> Sum:
    token = tokens.pop()
    if token == "-":
        return _parse_factor(tokens).scaled(-1)
    if token == "(":
        inner = _parse_sum(tokens)
        tokens.pop()
        return inner
    return Sum(int(token)) if token.isdigit() else Sum.of(token)
