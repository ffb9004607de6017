"""Bringing the text of older MLIR releases up to date. Every op stays on its line."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import place
from eqopt.frontend.text import printing
from eqopt.frontend.text.syntax import COMMENT, STRING, Cursor, Mismatch, line_and_column
from eqopt.frontend.text.upgrade import linalg, memory, tosa, vector  # noqa: F401
from eqopt.frontend.text.upgrade.statement import Edit, Source, Statement, Unsupported, dictionary
from eqopt.frontend.text.upgrade.table import DRIFTS, READERS, RENAMED

_NAME = r"[a-z_]\w*\.[\w.]+"
_OP = re.compile(rf'"({_NAME})"(?=\s*\()|{STRING}|{COMMENT}|(?<![\w.#!@%^$-])({_NAME})(?!\s*=)\b')
_REFUSED_IN_BRACES = re.compile(r"custom op '(\S+)' inherent attribute '(\w+)' cannot be parsed")
_DISGUISE = "eqopt.inherent."


class Upgrade:
    """The upgrade of one text."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self._name = name
        self._lines: dict[tuple[str, str], list[int]] = {}  # by op and what was done to it

    def run(self, parse: Callable[[str], Any], refusal: str) -> Any | None:
        """The module, or None if no known drift is in the text. `refusal` is MLIR's, if any."""
        context = bindings.context(allow_unregistered=True)
        if context.is_registered_operation("linalg.exp"):
            return None  # the user's own MLIR is itself one of the older ones
        with context, ir.Location.unknown():
            self._apply(list(self._edits_from_table()))
        if not self._lines and not _REFUSED_IN_BRACES.search(refusal):
            return None

        disguised: set[tuple[str, ...]] = set()
        while True:
            try:
                module = parse(self.text)
                break
            except EqoptError as error:
                refused = _REFUSED_IN_BRACES.search(str(error))
                if not refused or refused.groups() in disguised:
                    raise
                disguised.add(refused.groups())
                self._apply(list(self._disguise(*refused.groups())))
        if disguised:
            _undisguise(module, self._name)
        return module

    def notes(self) -> list[str]:
        """A line for each kind of change, at its first place."""
        by_change: dict[str, tuple[list[str], list[int]]] = {}
        for (op, change), lines in self._lines.items():
            ops, all_lines = by_change.setdefault(change, ([], []))
            ops.append(op)
            all_lines += lines
        return [
            f"{self._name}:{min(lines)}: note: upgraded older syntax of {', '.join(ops)}"
            f"{f' ({len(lines)} ops)' if len(lines) > 1 else ''}: {change}"
            for change, (ops, lines) in by_change.items()
        ]

    def _ops(self) -> Iterator[tuple[re.Match[str], str, int]]:
        """Each mention of an op, its name and its line."""
        line, position = 1, 0
        for found in _OP.finditer(self.text):
            if found.lastindex:
                line += self.text.count("\n", position, found.start())
                position = found.start()
                yield found, found[found.lastindex], line

    def _edits_from_table(self) -> Iterator[Edit]:
        source = Source(self.text)
        for found, name, line in self._ops():
            statement = Statement(source, RENAMED.get(name, name), found.start())
            try:
                changes = _bring_up_to_date(statement, found)
            except (Mismatch, LookupError):
                changes = []  # not a form that the table knows: MLIR will say what is wrong
            except Unsupported as reason:
                column = line_and_column(self.text, found.start())[1]
                raise EqoptError(
                    f"{self._name}:{line}:{column}: error: cannot upgrade '{name}': {reason}"
                ) from None
            if changes:
                yield from statement.edits()
            elif name in RENAMED:
                yield Edit(*found.span(found.lastindex or 0), RENAMED[name])
            if name in RENAMED:
                changes.insert(0, f"it is now {RENAMED[name]}")
            for change in changes:
                self._lines.setdefault((name, change), []).append(line)

    def _disguise(self, op: str, key: str) -> Iterator[Edit]:
        """Many ops no longer take their own attributes in braces, and each has its new syntax.

        Under another name the attribute passes as an annotation, and is put right afterwards.
        """
        for found, name, line in self._ops():
            if name != op or found[1]:
                continue
            cursor = Cursor(self.text, found.end())
            try:
                while not cursor.at("{"):
                    _skip_token(cursor)
                start, attributes = cursor.next_token(), cursor.dictionary()
            except Mismatch:
                continue
            if key in attributes:
                attributes[_DISGUISE + key] = attributes.pop(key)
                yield Edit(start, cursor.position, dictionary(attributes))
                self._lines.setdefault((op, f"'{key}' is no longer in braces"), []).append(line)

    def _apply(self, edits: list[Edit]) -> None:
        pieces, position = [], 0
        for start, end, text in sorted(edits):
            if start < position:
                continue  # inside a body that was replaced as a whole
            lost_lines = self.text.count("\n", start, end) - text.count("\n")
            pieces += [self.text[position:start], text, "\n" * lost_lines]
            position = end
        self.text = "".join([*pieces, self.text[position:]])


def _bring_up_to_date(statement: Statement, found: re.Match[str]) -> list[str]:
    whole_dialect = statement.name.partition(".")[0] + ".*"
    drifts = DRIFTS.get(statement.name, []) + DRIFTS.get(whole_dialect, [])
    read = READERS.get(statement.name) or READERS.get(whole_dialect)
    cursor = Cursor(statement.source.text, found.end())
    changes = []
    if found[1] and drifts:
        statement.read_generic(cursor)
    elif found[2] and read:
        changes.append(read(statement, cursor))
    else:
        return []
    statement.end = cursor.position
    if statement.custom is None:
        changes += [drift(statement) for drift in drifts]
    return [change for change in changes if change]


def _skip_token(cursor: Cursor) -> None:
    """Step on within one op; at the next op, raise Mismatch."""
    for opener in "([<":
        if cursor.at(opener):
            cursor.skip_group(opener)
            return
    if cursor.accept(rf'{_NAME}|"{_NAME}"\(|%[\w$.-]+(:\d+)?\s*='):
        raise Mismatch
    cursor.expect(rf"{STRING}|[%@#!^]?[\w$.]+|->|[^}}]")


def _undisguise(module: Any, name: str) -> None:
    pending = [module.operation]
    while pending:
        op = pending.pop()
        pending += [inner for region in op.regions for block in region for inner in block]
        attributes = op.attributes
        for entry in [attributes[index] for index in range(len(attributes))]:
            if entry.name.startswith(_DISGUISE):
                key = entry.name.removeprefix(_DISGUISE)
                del attributes[entry.name]
                attributes[key] = entry.attr
                if key not in attributes or attributes[key] != entry.attr:
                    raise EqoptError(
                        f"{place(op.location, name)}: error: '{op.operation.name}' op "
                        f"attribute '{key}' cannot be {entry.attr}"
                    )
    printing.verify(module)
