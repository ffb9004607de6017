"""One op in the text of an older file, read far enough to be written anew."""

import contextlib
import re
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from eqopt.frontend.bindings import ir
from eqopt.frontend.text.syntax import (
    COMMENT,
    STRING,
    Cursor,
    Mismatch,
    alias_definitions,
    split_items,
)
from eqopt.frontend.text.upgrade import assumptions

_RESULTS = re.compile(r"(?:%[\w$.-]+(?::\d+)?\s*,\s*)*%[\w$.-]+(?::\d+)?\s*=\s*\Z")


class Unsupported(Exception):
    """An older form that has no equivalent today. The text says why."""


class Value(NamedTuple):
    name: str
    type: str


class Edit(NamedTuple):
    start: int
    end: int
    text: str


class Source:
    """The whole text, and what statements need to know of it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._aliases: dict[str, str] = {}
        for alias, value, _, _ in alias_definitions(text):
            if not value.startswith(("loc(", "#llvm.di_")):
                self._aliases[alias] = self.expand(value)
        self._prefix = "%upgraded"
        while self._prefix in text:
            self._prefix += "_"
        self._count = 0

    def fresh_name(self) -> str:
        self._count += 1
        return f"{self._prefix}{self._count}"

    def expand(self, text: str) -> str:
        """`text` with its aliases written out."""
        uses = rf"{STRING}|[#!][\w$.-]+"
        return re.sub(uses, lambda use: self._aliases.get(use[0], use[0]), text)

    def type(self, text: str) -> Any:
        try:
            return ir.Type.parse(self.expand(text))
        except ir.MLIRError:
            raise Mismatch from None

    def attribute(self, text: str) -> Any:
        try:
            return ir.Attribute.parse(self.expand(text))
        except ir.MLIRError:
            raise Mismatch from None

    def constant_integers(self, value: Value, before: int) -> list[int]:
        """The elements of the last constant of this name before a place in the text."""
        definition = self._last_before(value.name, before)
        with contextlib.suppress(Mismatch):
            attribute = self.attribute(_constant_attribute(Cursor(self.text, max(definition, 0))))
            if isinstance(attribute, ir.DenseIntElementsAttr):
                return [attribute[index] for index in range(len(attribute))]
        raise Unsupported(f"{value.name} must be a constant in today's form of the op")

    def _last_before(self, name: str, position: int) -> int:
        index = bisect_left(self._definitions[name], position)
        return self._definitions[name][index - 1] if index else -1

    @cached_property
    def _definitions(self) -> dict[str, list[int]]:
        """Where each name is given to the only result of an op."""
        places = defaultdict(list)
        for found in re.finditer(rf"{STRING}|{COMMENT}|(%[\w$.-]+)\s*=", self.text):
            if found[1]:
                places[found[1]].append(found.end())
        return places


def _constant_attribute(cursor: Cursor) -> str:
    if cursor.accept(r"arith\.constant\b"):
        cursor.dictionary()
        alias = cursor.accept(r"#[\w$.-]+")
        return alias or f"{cursor.type()}{cursor.expect(':')}{cursor.type()}"
    cursor.expect(r'"(tosa\.const|arith\.constant)"\s*\(\s*\)|tosa\.const\b')
    cursor.accept("<")
    entries = cursor.dictionary()
    return entries.get("values") or entries.get("value", "")


@dataclass
class Statement:
    source: Source
    name: str
    start: int  # of the op's name
    end: int = 0
    is_generic: bool = False
    operands: list[Value] = field(default_factory=list)
    attributes: dict[str, str] = field(default_factory=dict)
    properties: set[str] = field(default_factory=set)  # the attributes that stood in `<{...}>`
    result_types: list[str] = field(default_factory=list)
    regions: tuple[int, int] | None = None
    custom: str | None = None  # the new text, for an op whose generic form would need a body
    _before: list[str] = field(default_factory=list)
    _inside: list[Edit] = field(default_factory=list)

    def read_generic(self, cursor: Cursor) -> None:
        self.is_generic = True
        names = split_items(cursor.group("("))
        if cursor.accept("<"):
            self.attributes = cursor.dictionary()
            self.properties = set(self.attributes)
            cursor.expect(">")
        if cursor.at("("):
            self.regions = (cursor.skip_group("("), cursor.position)
        self.read_signature(cursor, names)

    def read_signature(self, cursor: Cursor, names: list[str]) -> None:
        """`{attributes} : (types) -> types`."""
        self.attributes |= cursor.dictionary()
        cursor.expect(":")
        self.set_operands(names, split_items(cursor.group("(")))
        cursor.expect("->")
        self.result_types = cursor.types()

    def set_operands(self, names: list[str], types: list[str]) -> None:
        if len(names) != len(types):
            raise Mismatch
        self.operands = [Value(*pair) for pair in zip(names, types)]

    def shaped(self, type_text: str) -> Any:
        found = self.source.type(type_text)
        if not isinstance(found, ir.ShapedType):
            raise Mismatch
        return found

    def take_integers(self, key: str) -> list[int]:
        """Remove an attribute that is one integer or a list of them, and return those."""
        attribute = self.source.attribute(self.attributes.pop(key))
        if isinstance(attribute, ir.IntegerAttr):
            return [attribute.value]
        try:
            return [int(getattr(item, "value", item)) for item in attribute]
        except (TypeError, ValueError):
            raise Mismatch from None

    def constant_integers(self, value: Value) -> list[int]:
        """The elements of an operand that must be a constant."""
        found = self.source.constant_integers(value, self.start)
        expected = {assumptions.INTEGERS: integer_array(found)}
        self.emit("builtin.unrealized_conversion_cast", [value], "none", **expected)
        return found

    def emit(self, name: str, operands: list[Value], result_type: str, **attributes: str) -> Value:
        """A new op, placed before this one."""
        result = Value(self.source.fresh_name(), result_type)
        head, tail = _head(name, operands, {}), _tail(operands, attributes, [result_type])
        self._before.append(f"{result.name} = {head}{tail} ")
        return result

    def replace(self, start: int, end: int, text: str) -> None:
        """Change text in the op's regions."""
        self._inside.append(Edit(start, end, text))

    def edits(self) -> list[Edit]:
        edits = list(self._inside)
        if self._before:
            results = _RESULTS.search(self.source.text, max(0, self.start - 500), self.start)
            first = results.start() if results else self.start
            edits.append(Edit(first, first, "".join(self._before)))
        if self.custom is not None:
            return [*edits, Edit(self.start, self.end, self.custom)]
        properties = {k: v for k, v in self.attributes.items() if k in self.properties}
        others = {k: v for k, v in self.attributes.items() if k not in self.properties}
        head = _head(self.name, self.operands, properties)
        tail = _tail(self.operands, others, self.result_types)
        if self.regions is None:
            return [*edits, Edit(self.start, self.end, head + tail)]
        opening, closing = self.regions
        return [*edits, Edit(self.start, opening, head + " "), Edit(closing, self.end, tail)]


def dictionary(attributes: dict[str, str]) -> str:
    return "{" + ", ".join(f"{key} = {value}" for key, value in attributes.items()) + "}"


def integer_array(values: list[int], element: str = "i64") -> str:
    return f"array<{element}: {', '.join(map(str, values))}>" if values else f"array<{element}>"


def _head(name: str, operands: list[Value], properties: dict[str, str]) -> str:
    names = ", ".join(operand.name for operand in operands)
    return f'"{name}"({names})' + (f" <{dictionary(properties)}>" if properties else "")


def _tail(operands: list[Value], attributes: dict[str, str], result_types: list[str]) -> str:
    types = ", ".join(operand.type for operand in operands)
    return f" {dictionary(attributes)} : ({types}) -> ({', '.join(result_types)})"
