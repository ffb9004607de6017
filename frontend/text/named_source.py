"""Parsing text so that its ops are located in the user's file.

`Module.parse` calls every source "-". `Operation.parse` takes a name, but only one top-level op.
"""

import contextlib
import re
from collections.abc import Callable
from typing import Any

from eqopt.frontend.bindings import ir
from eqopt.frontend.text import syntax


def parse_named(text: str, name: str, get_context: Callable[[], Any]) -> Any | None:
    """The module, or None if only `Module.parse` can read the text or say what is wrong."""
    aliases = list(syntax.alias_definitions(text))
    cursor = syntax.Cursor(text)
    for _, _, start, end in aliases:
        if cursor.next_token() != start:
            break
        cursor.position = end

    name = name.encode(errors="replace").decode()
    if cursor.accept(r'(builtin\.)?module\b|"builtin\.module"'):
        try:
            parsed = ir.Operation.parse(text, source_name=name, context=get_context()).operation
            return _as_module(parsed, parsed.location)
        except ir.MLIRError as error:
            if "single top-level" not in str(error):
                return None

    prefix = "".join(f"{alias} = {value} " for alias, value, _, _ in aliases) + "module {"
    wrapped = prefix + _closed(_without(text, aliases))
    try:
        parsed = ir.Operation.parse(wrapped, source_name=name, context=get_context()).operation
    except ir.MLIRError:
        return None
    module = _as_module(parsed, ir.Location.file(name, 0, 0, parsed.context))
    with contextlib.suppress(AttributeError):  # older bindings cannot set a location
        _shift_first_line(module.body, name, len(prefix.encode()))
    return module


def _as_module(parsed: Any, location: Any) -> Any:
    module = ir.Module.create(location)
    for index in range(len(parsed.attributes)):
        attribute = parsed.attributes[index]
        module.operation.attributes[attribute.name] = attribute.attr
    body = module.body
    for op in list(parsed.regions[0].blocks[0]):
        body.append(op)
    return module


def _without(text: str, aliases: list[tuple[str, str, int, int]]) -> str:
    """The text with blank lines in place of its alias definitions."""
    kept, position = [], 0
    for _, _, start, end in aliases:
        kept += [text[position:start], "\n" * text.count("\n", start, end)]
        position = end
    return "".join([*kept, text[position:]])


def _closed(text: str) -> str:
    """The text with a closing brace after its ops, which is before its resources."""
    resources = re.search(r"\n[ \t]*\{-#", text) if "{-#" in text else None
    end = resources.start() if resources else len(text)
    return f"{text[:end]}\n}}{text[end:]}"


def _shift_first_line(block: Any, name: str, columns: int) -> None:
    """Take the prefix out of the columns of what stood on the first line."""

    def shifted(location: Any) -> Any | None:
        found = re.fullmatch(r'loc\(".*":1:(\d+)\)', str(location))
        if not found or int(found[1]) <= columns:
            return None
        if location != ir.Location.file(name, 1, int(found[1]), location.context):
            return None
        return ir.Location.file(name, 1, int(found[1]) - columns, location.context)

    for argument in block.arguments:
        if location := shifted(argument.location):
            argument.set_location(location)
    for op in block:
        if not (location := shifted(op.location)):
            return
        op.operation.location = location
        for region in op.regions:
            for inner in region:
                _shift_first_line(inner, name, columns)
