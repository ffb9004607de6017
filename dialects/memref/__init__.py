"""Memref types, and the types that views of them have. `None` is an unknown number."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from eqopt.dialects.affine.maps import AffineMap
from eqopt.egraph.terms.types import Type, scalar

Numbers = tuple[int | None, ...]
Groups = Sequence[Sequence[int]]

_SPELLING = re.compile(r"memref<((?:(?:\d+|\?)x)*)(?!\*)(.*)>", re.DOTALL)
_STRIDED = re.compile(r"strided<\[(.*)\](?:, offset: (.*))?>")


@dataclass(frozen=True)
class MemRef:
    """A ranked memref whose layout is given by strides."""

    sizes: Numbers
    strides: Numbers
    offset: int | None
    element: str
    space: str = ""
    is_packed: bool = False  # it has no layout, so that even unknown strides follow from the sizes

    @property
    def type(self) -> Type:
        offset = "" if self.offset == 0 else f", offset: {_text(self.offset)}"
        layout = f", strided<[{', '.join(map(_text, self.strides))}]{offset}>"
        shape = "".join(f"{_text(size)}x" for size in self.sizes)
        return scalar(
            f"memref<{shape}{self.element}{'' if self.is_packed else layout}{self.space}>"
        )

    @property
    def numbers(self) -> Numbers:
        """In the order of the results of `memref.extract_strided_metadata`."""
        return (self.offset, *self.sizes, *self.strides)

    def packed(self, sizes: Sequence[int | None]) -> MemRef:
        strides = tuple(product(sizes[axis + 1 :]) for axis in range(len(sizes)))
        return MemRef(tuple(sizes), strides, 0, self.element, self.space, is_packed=True)

    def strided(
        self, sizes: Iterable[int | None], strides: Iterable[int | None], offset: int | None
    ) -> MemRef:
        return MemRef(tuple(sizes), tuple(strides), offset, self.element, self.space)

    def axes(self, kept: Sequence[int]) -> MemRef:
        sizes, strides = (tuple(part[axis] for axis in kept) for part in (self.sizes, self.strides))
        return replace(self, sizes=sizes, strides=strides, is_packed=False)

    def sliced(self, offsets: Numbers, sizes: Numbers, steps: Numbers) -> MemRef:
        parts = [self.offset, *map(product, zip(offsets, self.strides))]
        offset = None if None in parts else sum(filter(None, parts))
        return self.strided(sizes, map(product, zip(steps, self.strides)), offset)

    def collapsed(self, groups: Groups) -> MemRef:
        sizes = [product(self.sizes[axis] for axis in group) for group in groups]
        if self.is_packed:
            return self.packed(sizes)
        strides = []
        for group in groups:
            last = max([axis for axis in group if self.sizes[axis] != 1], default=group[0])
            strides.append(self.strides[last] if self.sizes[last] or last == group[0] else None)
        return self.strided(sizes, strides, self.offset)

    def expanded(self, groups: Groups, sizes: Numbers) -> MemRef:
        if self.is_packed:
            return self.packed(sizes)
        strides = [
            product([stride, *sizes[axis + 1 : group[-1] + 1]])
            for group, stride in zip(groups, self.strides)
            for axis in group
        ]
        return self.strided(sizes, strides or [1] * len(sizes), self.offset)


def product(numbers: Iterable[int | None]) -> int | None:
    total: int | None = 1
    for number in numbers:
        if number == 0:
            return 0
        total = None if total is None or number is None else total * number
    return total


def shape_of(type_: Type) -> Numbers | None:
    """None unless the type is a ranked memref."""
    match = _SPELLING.fullmatch(type_.text)
    return None if match is None else _numbers(match[1].split("x"))


@lru_cache(maxsize=4096)
def layout_of(type_: Type) -> MemRef | None:
    """None unless the type is a ranked memref with strides."""
    match = _SPELLING.fullmatch(type_.text)
    if match is None:
        return None
    sizes = _numbers(match[1].split("x"))
    element, *rest = _split(match[2])
    placement = _placement(rest[0]) if rest else None
    space = rest[bool(placement) :]
    if space and not re.match(r'[\d"{]|#(gpu|spirv|nvvm|amdgpu|hal|llvm)\.', space[0]):
        return None  # it may be a layout
    memref = MemRef((), (), 0, element, "".join(f", {part}" for part in space))
    return memref.strided(sizes, *placement) if placement else memref.packed(sizes)


def _placement(layout: str) -> tuple[Numbers, int | None] | None:
    """Strides and offset, if it is spelled with them or as a linear map without symbols."""
    if strided := _STRIDED.fullmatch(layout):
        return _numbers(strided[1].split(", ")), _numbers([strided[2] or "0"])[0]
    map_ = AffineMap.parse(layout) if layout.startswith("affine_map<") else None
    if map_ is None or map_.symbols or len(map_.results) != 1 or map_.steps > 1:
        return None
    factors = dict(map_.results[0].terms)
    return tuple(factors.get(name, 0) for name in map_.variables), map_.results[0].constant


def forgets(source: Type, target: Type) -> bool:
    """Whether a cast tells less of sizes and strides than its source does, and nothing new."""
    old, new = layout_of(source), layout_of(target)
    if old is None or new is None:
        tight, loose = shape_of(source), shape_of(target)
        if tight is None or loose is None:
            return tight is not None
        return tight != loose and all(now in (was, None) for was, now in zip(tight, loose))
    is_weaker = all(now in (was, None) for was, now in zip(old.numbers, new.numbers))
    return is_weaker and (old.is_packed or not new.is_packed or None not in old.strides)


def _split(text: str) -> list[str]:
    """At the commas outside all brackets."""
    parts, depth = [""], 0
    for token in re.findall(r'"[^"]*"|->|, |.', text, re.DOTALL):
        depth += (token in ("<", "(", "[", "{")) - (token in (">", ")", "]", "}"))
        if token == ", " and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def _numbers(texts: Iterable[str]) -> Numbers:
    return tuple(None if text == "?" else int(text) for text in texts if text)


def _text(number: int | None) -> str:
    return "?" if number is None else str(number)
