"""Finding one's way in MLIR's text without parsing it: strings, comments and brackets.

MLIR's own parser stays the judge of whatever is put together with these.
"""

import re
from collections.abc import Iterator

STRING = r'"(?<!\\")[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"'
COMMENT = r"//[^\n]*"
IDENTIFIER = r"[A-Za-z_][\w$.]*"
VALUE = r"%[\w$.-]+(?:#\d+)?"

_BLANK = re.compile(rf"(?:\s+|{COMMENT})*+")
_PUNCTUATION = re.compile(rf"{STRING}|{COMMENT}|->|[<>]=|[(\[{{<>}}\]),]")
_STRING_OR_COMMENT = re.compile(rf"({STRING})|{COMMENT}")
_OPENERS, _CLOSERS = frozenset("([{<"), frozenset(")]}>")


class Mismatch(Exception):
    """The text is not what the reader expected."""


def group_end(text: str, start: int) -> int:
    """The position after the bracket that closes the one at `start`."""
    depth = 0
    for token in _PUNCTUATION.finditer(text, start):
        depth += (token[0] in _OPENERS) - (token[0] in _CLOSERS)
        if depth == 0:
            return token.end()
    raise Mismatch


def split_items(text: str) -> list[str]:
    """The parts between those commas that are outside all brackets."""
    items, depth, start = [], 0, 0
    for token in _PUNCTUATION.finditer(text):
        depth += (token[0] in _OPENERS) - (token[0] in _CLOSERS)
        if token[0] == "," and depth == 0:
            items.append(text[start : token.start()].strip())
            start = token.end()
    last = text[start:].strip()
    return [*items, last] if last else items


def on_one_line(text: str) -> str:
    if "\n" not in text:
        return text
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "", text).replace("\n", " ")


def is_in_comment_or_string(text: str, position: int) -> bool:
    before = re.sub(STRING, "", text[text.rfind("\n", 0, position) + 1 : position])
    return "//" in before or '"' in before


def line_and_column(text: str, position: int) -> tuple[int, int]:
    return text.count("\n", 0, position) + 1, position - text.rfind("\n", 0, position)


class Cursor:
    """Reads forwards over blanks and comments. What is required and missing raises Mismatch."""

    def __init__(self, text: str, position: int = 0) -> None:
        self.text = text
        self.position = position

    def next_token(self) -> int:
        blank = _BLANK.match(self.text, self.position)
        return blank.end() if blank else self.position

    def at(self, prefix: str) -> bool:
        return self.text.startswith(prefix, self.next_token())

    def accept(self, pattern: str) -> str | None:
        found = re.compile(pattern).match(self.text, self.next_token())
        if not found:
            return None
        self.position = found.end()
        return found[0]

    def expect(self, pattern: str) -> str:
        found = self.accept(pattern)
        if found is None:
            raise Mismatch
        return found

    def group(self, opener: str) -> str:
        """What stands inside the next pair of brackets, on one line."""
        start = self.skip_group(opener)
        return on_one_line(self.text[start + 1 : self.position - 1])

    def skip_group(self, opener: str) -> int:
        """Step over the next pair of brackets, and say where it starts."""
        if not self.at(opener):
            raise Mismatch
        start = self.next_token()
        self.position = group_end(self.text, start)
        return start

    def values(self) -> list[str]:
        """`%a, %b`, or nothing."""
        names = []
        if self.at("%"):
            names.append(self.expect(VALUE))
            while self.accept(","):
                names.append(self.expect(VALUE))
        return names

    def type(self) -> str:
        name = self.expect(f"!?{IDENTIFIER}")
        return f"{name}<{self.group('<')}>" if self.at("<") else name

    def types(self) -> list[str]:
        """`(a, b)` or a single type."""
        return split_items(self.group("(")) if self.at("(") else [self.type()]

    def dictionary(self) -> dict[str, str]:
        """`{name = value, flag}` with the values as text, or nothing. A flag's value is `unit`."""
        entries = {}
        for item in split_items(self.group("{")) if self.at("{") else []:
            entry = re.fullmatch(rf"({STRING}|{IDENTIFIER})\s*(?:=\s*(.+))?", item, re.DOTALL)
            if not entry or entry[1] in entries:
                raise Mismatch
            entries[entry[1]] = entry[2] or "unit"
        return entries


def alias_definitions(text: str) -> Iterator[tuple[str, str, int, int]]:
    """Name, value, start and end of each `#name = ...` and `!name = ...` that starts a line."""
    if "#" not in text and "!" not in text:
        return
    for found in re.finditer(r"\n[ \t]*([#!][\w$.-]+)[ \t]*=([^\n]*)", "\n" + text):
        start, end = found.start(1) - 1, found.end() - 1
        value = found[2]
        if "/" in value or not value.rstrip().endswith((")", ">")) or _is_open(value):
            end = _end_of_alias(text, found.start(2) - 1)
            value = on_one_line(text[found.start(2) - 1 : end] + "\n")
        yield found[1], value.strip(), start, end


def _is_open(line: str) -> bool:
    return (
        line.count("[") > line.count("]")
        or line.count("{") > line.count("}")
        or (line.count("<") > line.count(">") - line.count("->"))
    )


def _end_of_alias(text: str, position: int) -> int:
    """The end of the first line on which all brackets are closed."""
    depth = 0
    tokens = re.compile(rf"{_PUNCTUATION.pattern}|\n")
    for token in tokens.finditer(text, Cursor(text, position).next_token()):
        depth += (token[0] in _OPENERS) - (token[0] in _CLOSERS)
        if token[0] == "\n" and depth <= 0:
            return token.start()
    return len(text)
