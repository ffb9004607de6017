"""Shardy's ops, which JAX prints and our MLIR lacks. They pass through in the generic syntax."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from eqopt.frontend.text import syntax
from eqopt.frontend.text.syntax import Cursor, Mismatch

Splice = tuple[int, int, str]
"""A stretch of the text, and what replaces it."""

_MENTION = re.compile(r"""(?:^|[\s"#])sdy[.<]|#mhlo[.<]""")
_OP = re.compile(r"(?<![\w.#\"])sdy\.(\w+)\b(?!\s*=)")
_WITH_REGION = re.compile(r'"sdy\.(?:manual|named)_computation"')

# MLIR finds no callee from within an unknown op that has exactly one region.
_SPARE = "eqopt.spare_region"
_PRINTED_SPARE = re.compile(rf"\}}, \{{\s*\}}\) \{{{re.escape(_SPARE)}(, |\}} )")


def is_mentioned(text: str) -> bool:
    return ("sdy" in text or "#mhlo" in text) and bool(_MENTION.search(text))


def readable(text: str) -> str:
    """The text as our MLIR can parse it, line for line. What is not understood stays."""
    text = _spliced(text, _OP, _generic)
    return _spliced(text, _WITH_REGION, _with_spare_region)


def printable(text: str) -> str:
    """Take out what `readable` added."""
    if _SPARE not in text:
        return text
    return _PRINTED_SPARE.sub(lambda found: "}) {" if found[1] == ", " else "}) ", text)


def _spliced(
    text: str,
    pattern: re.Pattern[str],
    splices_of: Callable[[re.Match[str], Cursor], Iterator[Splice]],
) -> str:
    splices: list[Splice] = []
    for found in pattern.finditer(text):
        if not syntax.is_in_comment_or_string(text, found.start()):
            with suppress(Mismatch):
                splices += list(splices_of(found, Cursor(text, found.end())))
    pieces, done = [], 0
    for start, end, new in sorted(splices):
        pieces += [text[done:start], new, "\n" * text.count("\n", start, end)]
        done = end
    return "".join([*pieces, text[done:]])


def _generic(found: re.Match[str], cursor: Cursor) -> Iterator[Splice]:
    name, operands, results = found[1], cursor.values(), False
    if name == "manual_computation":
        yield from _manual_computation(found.start(), cursor)
        return
    if name == "mesh":
        symbol = cursor.expect(rf"@(?:{syntax.STRING}|[\w$.-]+)")[1:].strip('"')
        cursor.expect("=")
        own = f'mesh = #sdy.mesh<{cursor.group("<")}>, sym_name = "{symbol}"'
    elif name in ("sharding_constraint", "reshard"):
        own, results = f"sharding = #sdy.sharding<{cursor.group('<')}>", True
    elif name == "sharding_group":
        cursor.expect(r"group_id\s*=")
        own = f"group_id = {cursor.expect('-?[0-9]+')} : i64"
    elif name == "return":
        own = ""
    else:
        raise Mismatch
    others = f" {{{cursor.group('{')}}}" if cursor.at("{") else ""
    types = ", ".join(cursor.expect("[:,]") and cursor.type() for _ in operands)
    head = f'"sdy.{name}"({", ".join(operands)}){f" <{{{own}}}>" * bool(own)}'
    yield found.start(), cursor.position, f"{head}{others} : ({types}) -> ({types * results})"


def _manual_computation(start: int, cursor: Cursor) -> Iterator[Splice]:
    operands, own = cursor.group("("), []
    for name in ("in_shardings", "out_shardings"):
        cursor.expect(rf"{name}\s*=")
        own.append(f"{name} = #sdy.sharding_per_value<[{cursor.group('[')}]>")
    cursor.expect(r"manual_axes\s*=")
    own.append(f"manual_axes = #sdy<manual_axes{{{cursor.group('{')}}}>")
    arguments, body = cursor.group("("), cursor.skip_group("{")
    head = f'"sdy.manual_computation"({operands}) <{{{", ".join(own)}}}>'
    yield start, body + 1, f"{head} ({{ ^entry({arguments}):"
    yield cursor.position, cursor.position, ")"


def _with_spare_region(_: re.Match[str], cursor: Cursor) -> Iterator[Splice]:
    cursor.skip_group("(")
    if cursor.at("<"):
        cursor.skip_group("<")
    start = cursor.skip_group("(")
    end = cursor.position
    if "@" in cursor.text[start:end] and _SPARE not in cursor.text[end : end + 80]:
        has_others = cursor.accept(r"\{(?!\s*\})")
        yield end - 1, cursor.position, f", {{}}) {{{_SPARE}{', ' if has_others else '}'}"
