"""Bringing the text of older MLIR releases up to date. Every op stays on its line."""

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import place
from eqopt.frontend.text import printing
from eqopt.frontend.text.syntax import COMMENT, STRING, Cursor, Mismatch, line_and_column
from eqopt.frontend.text.upgrade import assumptions, atomics, linalg, memory, tosa, vector  # noqa: F401
from eqopt.frontend.text.upgrade.statement import Edit, Source, Statement, Unsupported, dictionary
from eqopt.frontend.text.upgrade.table import BEFORE_22, DRIFTS, READERS, RENAMED

_NAME = r"[a-z_]\w*\.[\w.]+"
_OP = re.compile(rf'"({_NAME})"(?=\s*\()|{STRING}|{COMMENT}|(?<![\w.#!@%^$-])({_NAME})(?!\s*=)\b')
_REFUSED_IN_BRACES = re.compile(r"custom op '(\S+)' inherent attribute '(\w+)' cannot be parsed")


class Upgrade:
    """The upgrade of one text."""

    def __init__(self, text: str, name: str) -> None:
        self.text = text
        self._name = name
        self._lines: dict[tuple[str, str], list[int]] = {}  # by op and what was done to it
        self._doubts: list[str] = []
        self._is_before_22 = False

    def run(self, parse: Callable[[str], Any], refusal: str) -> Any | None:
        """The module, or None if no known drift is in the text. `refusal` is MLIR's, if any."""
        context = bindings.context(allow_unregistered=True)
        if context.is_registered_operation("linalg.exp"):
            return None  # the user's own MLIR is itself one of the older ones
        with context, ir.Location.unknown():
            self._apply(list(self._edits_from_table()))
            self._apply(list(self._renumbered_kinds()))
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
        if assumptions.PREFIX in self.text:
            assumptions.settle(module, self._name)
            printing.verify(module)
        return module

    def notes(self) -> list[str]:
        """A line for each kind of change, at its first place."""
        by_change: dict[str, tuple[list[str], list[int]]] = {}
        for (op, change), lines in self._lines.items():
            ops, all_lines = by_change.setdefault(change, ([], []))
            ops.append(op)
            all_lines += lines
        return self._doubts + [
            f"{self._name}:{min(lines)}: note: upgraded older syntax of {', '.join(ops)}"
            f"{f' ({len(lines)} ops)' if len(lines) > 1 else ''}: {change}"
            for change, (ops, lines) in by_change.items()
        ]

    def _ops(self, pattern: re.Pattern[str] = _OP) -> Iterator[tuple[re.Match[str], str, int]]:
        """Each mention of an op, its name and its line."""
        line, position = 1, 0
        for found in pattern.finditer(self.text):
            if found.lastindex:
                line += self.text.count("\n", position, found.start())
                position = found.start()
                yield found, found[found.lastindex], line

    def _edits_from_table(self) -> Iterator[Edit]:
        source = Source(self.text)
        for found, name, line in self._ops():
            statement = Statement(source, RENAMED.get(name, name), found.start())
            try:
                changes, rows = _bring_up_to_date(statement, found)
                self._is_before_22 |= not BEFORE_22.isdisjoint(rows)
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
                self._is_before_22 |= not name.startswith("tosa.variable")
                changes.insert(0, f"it is now {RENAMED[name]}")
            for change in changes:
                self._lines.setdefault((name, change), []).append(line)

    def _renumbered_kinds(self) -> Iterator[Edit]:
        """Only the other drifts, and the types that the kinds act on, tell the file's version."""
        if not any(f'"{name}"' in self.text for name in atomics.ATTRIBUTES):
            return
        source, ops = Source(self.text), []
        for found, name, line in self._ops():
            if found[1] and name in atomics.ATTRIBUTES:
                op, cursor = Statement(source, name, found.start()), Cursor(self.text, found.end())
                with contextlib.suppress(Mismatch, LookupError):
                    op.read_generic(cursor)
                    op.end = cursor.position
                    ops.append((op, line, list(atomics.uses_in(op))))
        uses = [use for _, _, some in ops for use in some]
        is_older = self._is_before_22 or any(use.older and not use.newer for use in uses)
        is_newer = any(use.newer and not use.older for use in uses)
        for op, line, some in ops:
            use = next((use for use in some if use.older != use.newer), None)
            if use and is_older and is_newer:
                raise EqoptError(
                    f"{self._name}:{line}:1: error: cannot upgrade '{op.name}': LLVM 22 numbered "
                    "its kinds anew, and the file has parts from before and after"
                )
            if use and is_older:
                atomics.renumber(op)
                yield from op.edits()
                self._lines.setdefault((op.name, "its kinds are numbered anew"), []).append(line)
            elif use and not is_newer and not self._doubts:
                self._doubts.append(
                    f"{self._name}:{line}: warning: the kind of this {op.name} is read as "
                    f"'{use.newer}', but LLVM 21 and before mean '{use.older}' by its number; "
                    "a file from those must have this op in its custom form"
                )

    def _disguise(self, op: str, key: str) -> Iterator[Edit]:
        """Many ops no longer take their own attributes in braces, and each has its new syntax.

        Under another name the attribute passes as an annotation, and is put right afterwards.
        """
        dialect, _, bare = map(re.escape, op.partition("."))  # a region may imply the dialect
        mention = rf"{STRING}|{COMMENT}|(?<![\w.#!@%^$-])((?:{dialect}\.)?{bare})(?![\w.]|\s*=)"
        for found, _, line in self._ops(re.compile(mention)):
            cursor = Cursor(self.text, found.end())
            try:
                while not cursor.at("{"):
                    _skip_token(cursor)
                start, attributes = cursor.next_token(), cursor.dictionary()
            except Mismatch:
                continue
            if key in attributes:
                attributes[assumptions.INHERENT + key] = attributes.pop(key)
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


def _bring_up_to_date(statement: Statement, found: re.Match[str]) -> tuple[list[str], list[Any]]:
    """What was done, and the rows of the table that did it."""
    whole_dialect = statement.name.partition(".")[0] + ".*"
    drifts = DRIFTS.get(statement.name, []) + DRIFTS.get(whole_dialect, [])
    read = READERS.get(statement.name) or READERS.get(whole_dialect)
    cursor = Cursor(statement.source.text, found.end())
    changes: dict[Any, str | None] = {}
    if found[1] and drifts:
        statement.read_generic(cursor)
    elif found[2] and read:
        changes[read] = read(statement, cursor)
    else:
        return [], []
    statement.end = cursor.position
    if statement.custom is None:
        changes |= {drift: drift(statement) for drift in drifts}
    done = {row: change for row, change in changes.items() if change}
    return list(done.values()), list(done)


def _skip_token(cursor: Cursor) -> None:
    """Step on within one op; at the next op, raise Mismatch."""
    for opener in "([<":
        if cursor.at(opener):
            cursor.skip_group(opener)
            return
    if cursor.accept(rf'{_NAME}|"{_NAME}"\(|%[\w$.-]+(:\d+)?\s*='):
        raise Mismatch
    cursor.expect(rf"{STRING}|[%@#!^]?[\w$.]+|->|[^}}]")


def refuse_older_kinds(module: Any, name: str, producer: str) -> None:
    """For bytecode from before LLVM 22, which is not upgraded."""
    for op in assumptions.ops_of(module):
        if op.name in atomics.ATTRIBUTES:
            numbers = re.findall(r"(?<!\w)\d+", str(op.attributes[atomics.ATTRIBUTES[op.name]]))
            if any(atomics.OLDER.get(int(n)) != atomics.NEWER.get(int(n)) for n in numbers):
                raise EqoptError(
                    f"{place(op.location, name)}: error: {producer} numbers the kinds of "
                    f"'{op.name}' in another way; print the file as text with its own mlir-opt"
                )
