"""Seeded arguments: sizes on which a function is defined, and numbers that break rewrites."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from eqopt.check.state import Token
from eqopt.egraph.terms.types import DYNAMIC, INDEX, Type, Unfit
from eqopt.egraph.terms.values import Value, dtype_of, wrap

PLAIN, POSITIVE, SMALL, EDGES, BITS, POISON = (
    "plain",
    "positive",
    "small",
    "edges",
    "bits",
    "poison",
)
MODERATE = (PLAIN, POSITIVE, SMALL)
"""The styles whose numbers are all of ordinary size."""

_MOST_DYNAMIC_ELEMENTS = 2**20
_PRECISIONS = (8, 11, 24, 53)  # of bf16, f16, f32 and f64


@dataclass(frozen=True)
class Sizes:
    """For each argument its shape, or for an `index` its value: what definedness hangs on."""

    numbers: tuple[tuple[int, ...], ...]


class Inputs:
    """Draws arguments. Told how each run went, it climbs towards sizes that work."""

    def __init__(
        self, types: Sequence[Type], mentioned: Iterable[Type], constants: Iterable[Any], seed: int
    ) -> None:
        self.types = types
        self.rng = np.random.default_rng(seed % 2**64)
        self.constants = list(dict.fromkeys(constants))[:64]
        self.shapes = sorted({t.dims for t in mentioned if t.is_tensor and t.is_ranked})
        extents = {extent for shape in self.shapes for extent in shape}
        extents |= {n + 1 for n in self.constants if isinstance(n, int)} | {16}
        extents |= {n for n in self.constants if isinstance(n, int)}
        self.extents = sorted(extent for extent in extents if 0 < extent <= 4096)
        self.working: list[Sizes] = []
        self.furthest: tuple[int, Sizes] | None = None
        self.draws = 0

    def learn(self, sizes: Sizes, steps: int, is_defined: bool) -> None:
        if is_defined:
            self.working.append(sizes)
        elif self.furthest is None or steps >= self.furthest[0]:
            self.furthest = steps, sizes

    def sizes(self) -> Sizes:
        self.draws += 1
        chance = self.rng.random()
        if self.draws <= 2:  # equal sizes agree with one another, and index 0 is in bounds
            return self._fresh(lambda: 2, lambda: 2 * (self.draws - 1))
        if self.draws % 4 == 3 and (self.draws < 12 or not self.working):
            return self._borrowed()
        if self.working and chance < 0.6:
            sizes = self._pick(self.working)
            return sizes if chance < 0.25 else self._mutated(sizes)
        if self.furthest and not self.working and chance < 0.6:
            return self._mutated(self.furthest[1])
        common = self._extent()
        if chance < 0.8:
            return self._fresh(lambda: common, lambda: self._pick((0, 1, common)))
        return self._fresh(self._extent, lambda: self._pick((0, 1, self._extent())))

    def arguments(self, sizes: Sizes, style: str, floats: str | None = None) -> list[Value | Token]:
        """`floats` is another style for the floats alone."""
        values: list[Value | Token] = []
        for place, (type_, numbers) in enumerate(zip(self.types, sizes.numbers)):
            value: Value | Token
            if not has_values(type_):
                value = Token(f"%arg{place}")
            elif type_ is INDEX and (style in MODERATE or self.rng.random() < 0.4):
                value = Value(wrap(numbers[0], INDEX.width))
            else:
                own = floats if floats and type_.is_float else style
                value = draw(
                    self.rng, type_, () if type_ is INDEX else numbers, own, self.constants
                )
                twins = [v for v, t in zip(values, self.types) if t is type_]
                if twins and own == EDGES and self.rng.random() < 0.1:
                    value = self._pick(twins)
            values.append(value)
        return values

    def _pick(self, options: Sequence[Any]) -> Any:
        return options[int(self.rng.integers(len(options)))]

    def _extent(self) -> int:
        return int(self._pick(self._pick(((1, 2, 3), (0, 1, 2, 3, 4, 5, 6), self.extents))))

    def _fresh(self, extent: Any, index: Any) -> Sizes:
        numbers = []
        for type_ in self.types:
            shape = type_.shape
            if shape is None:
                shape = self._pick([*self.shapes * 3, (DYNAMIC,) * self.rng.integers(4)])
            shape = tuple(extent() if n == DYNAMIC else n for n in shape)
            numbers.append((index(),) if type_ is INDEX else self._bounded(type_, shape))
        return Sizes(tuple(numbers))

    def _borrowed(self) -> Sizes:
        """Unknown extents are taken from shapes of the same rank that the program mentions."""
        sizes = self._fresh(lambda: DYNAMIC, lambda: self._pick((0, 0, self._extent())))
        numbers, common = [], self._pick((1, 2, self._extent()))
        for type_, shape in zip(self.types, sizes.numbers):
            alike = [
                other
                for other in self.shapes
                if len(other) == len(shape) and all(n in (m, DYNAMIC) for n, m in zip(shape, other))
            ]
            if alike and type_ is not INDEX:
                shape = min(self._pick(alike), self._pick(alike), key=lambda s: s.count(DYNAMIC))
            shape = tuple(common if n == DYNAMIC else n for n in shape)
            numbers.append(self._bounded(type_, shape))
        return Sizes(tuple(numbers))

    def _mutated(self, sizes: Sizes) -> Sizes:
        """Change one number, or several that were equal; or swap two."""
        numbers = [list(part) for part in sizes.numbers]
        knobs = [
            (part, axis)
            for type_, part in zip(self.types, numbers)
            for axis in range(len(part))
            if type_ is INDEX or type_.shape is None or type_.shape[axis] == DYNAMIC
        ]
        if not knobs:
            return sizes
        (part, axis), (other, other_axis) = self._pick(knobs), self._pick(knobs)
        old, seen, chance = part[axis], other[other_axis], self.rng.random()
        new = self._pick((self._extent(), self._extent(), 0, 1, seen, seen * self._extent()))
        part[axis] = new = min(new, _MOST_DYNAMIC_ELEMENTS)
        if chance < 0.15:
            part[axis], other[other_axis] = seen, old
        elif chance < 0.55:
            for part, axis in knobs:
                if part[axis] == old and self.rng.random() < 0.6:
                    part[axis] = new
        return Sizes(tuple(self._bounded(t, tuple(p)) for t, p in zip(self.types, numbers)))

    @staticmethod
    def _bounded(type_: Type, shape: tuple[int, ...]) -> tuple[int, ...]:
        if type_.is_static or math.prod(max(n, 1) for n in shape) <= _MOST_DYNAMIC_ELEMENTS:
            return shape
        declared = type_.shape or (DYNAMIC,) * len(shape)
        return tuple(min(n, 2) if d == DYNAMIC else n for n, d in zip(shape, declared))


def has_values(type_: Type) -> bool:
    try:
        dtype_of(type_)
    except Unfit:
        return False
    return True


def stand_in(rng: np.random.Generator, type_: Type, origin: str) -> Value | Token:
    """A result of code that is not there to be run."""
    if not has_values(type_):
        return Token(origin)
    shape = tuple(4 if n == DYNAMIC else n for n in (type_.dims if type_.is_ranked else (4,)))
    return draw(rng, type_, shape, SMALL if type_.is_int else PLAIN)


def draw(
    rng: np.random.Generator,
    type_: Type,
    shape: tuple[int, ...],
    style: str,
    constants: Sequence[Any] = (),
) -> Value:
    """`constants` are numbers of the program, near which its behaviour may change."""
    size = math.prod(shape)
    if type_.is_complex:
        real, imaginary = (draw(rng, type_.real, shape, style, constants) for _ in range(2))
        pairs = np.stack([real.data, imaginary.data], -1).view(dtype_of(type_))
        return Value(pairs.reshape(shape), real.poison)
    with np.errstate(all="ignore"):
        data = (_integers if type_.is_int else _floats)(rng, type_.element, size, style, constants)
    poison = None
    if style == POISON and not type_.is_tensor and rng.random() < 0.4:
        poison = (rng.random(size) < 0.6).reshape(shape)
    return Value(data.reshape(shape), poison)


def _integers(
    rng: np.random.Generator, type_: Type, size: int, style: str, constants: Sequence[Any]
) -> np.ndarray:
    width = type_.width
    if style in MODERATE:
        low, high = {PLAIN: (-128, 128), POSITIVE: (1, 9), SMALL: (0, rng.choice((2, 4)))}[style]
        return wrap(rng.integers(low, high, size), width)
    if style == BITS:
        data = rng.integers(-(2**63), 2**63, size)
        for _ in range((width - 1) // 64):
            data = (data.astype(object) << 64) + rng.integers(0, 2**63, size).astype(object)
        return wrap(data, width) >> (int(rng.integers(width)) if rng.random() < 0.3 else 0)
    own = [n for n in constants if isinstance(n, int)]
    near = [n + d for n in own for d in (0, 1, -1)]
    near += [-n for n in near] + [2 ** (width - 1) - n for n in near]
    return _mixture(
        rng, size, [wrap(list(g), width) for g in (*_integer_edges(width), own, near) if g]
    )


@cache
def _integer_edges(width: int) -> tuple[list[int], ...]:
    top = 1 << (width - 1)
    powers = [1 << n for n in (3, 4, 7, 8, 15, 16, 24, 31, 32, 53, width // 2) if n < width]
    # Just above a tie of a float format: rounding twice lands on the other side.
    ties = [(top >> 1) + (top >> 1 >> bits) + 1 for bits in _PRECISIONS if bits < width - 2]
    return (
        [0, 1, -1, top, top - 1],
        [0, 1, -1, 2, -2, 3, -3, top + 1, top - 2, width - 1, width],
        [sign * (power + d) for power in powers for d in (-1, 0, 1) for sign in (1, -1)],
        [sign * tie for tie in ties for sign in (1, -1)],
    )


def _floats(
    rng: np.random.Generator, type_: Type, size: int, style: str, constants: Sequence[Any]
) -> np.ndarray:
    dtype = dtype_of(type_)
    if style == PLAIN:
        return rng.standard_normal(size).astype(dtype)
    if style == POSITIVE:
        return rng.uniform(0.25, 4, size).astype(dtype)
    if style == SMALL:
        return rng.choice((-3, -2, -1, -0.5, 0.5, 1, 2, 3), size).astype(dtype)
    if style == BITS:
        if rng.random() < 0.5:
            return (rng.standard_normal(size) * 2.0 ** rng.integers(-12, 34, size)).astype(dtype)
        return np.frombuffer(rng.bytes(size * dtype.itemsize), dtype)
    near = np.array([n for n in constants if isinstance(n, float)], dtype)
    neighbours = [np.nextafter(near, np.array(side, dtype)) for side in (-np.inf, np.inf)]
    groups = [*_float_edges(dtype), np.concatenate([near, near, -near, *neighbours])]
    return _mixture(rng, size, [group for group in groups if len(group)])


@cache
def _float_edges(dtype: np.dtype) -> tuple[np.ndarray, ...]:
    import ml_dtypes

    info = ml_dtypes.finfo(dtype)
    extremes = [float(n) for n in (info.max, info.smallest_normal, info.smallest_subnormal)]
    ties = [1 + 2.0**-bits + float(info.eps) for bits in _PRECISIONS]
    rounded = [1, 0.5, 1.5, 2.5, 0.1, 127.5, 128, 255.5, 2**15, 2**24, 2**31, 2**63]
    groups = [0.0, 0.0, math.inf, math.nan], extremes + ties, rounded
    return tuple(np.array([*group, *(-n for n in group)], float).astype(dtype) for group in groups)


def _mixture(rng: np.random.Generator, size: int, groups: list[np.ndarray]) -> np.ndarray:
    """Each group is as likely as the next, however many numbers it has."""
    lengths = np.array([len(group) for group in groups])
    chosen = rng.integers(len(groups), size=size)
    return np.concatenate(groups)[
        (lengths.cumsum() - lengths)[chosen] + rng.integers(lengths[chosen])
    ]
