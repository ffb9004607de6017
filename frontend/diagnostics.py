"""MLIR's diagnostics, written as `file:line:col: error: ...`."""

import re
from typing import Any

_FILE_LINE_COLUMN = re.compile(r'"((?:[^"\\]|\\.)*)":(\d+):(\d+)')
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|.)")
_LONGEST_MESSAGE = 600  # MLIR quotes whole ops, weights and all


def position(location: Any) -> tuple[str, int, int] | None:
    """The first file, line and column that a location mentions."""
    found = _FILE_LINE_COLUMN.search(str(location))
    if not found:
        return None
    name = _ESCAPE.sub(
        lambda escape: bytes.fromhex(escape[1].decode()) if len(escape[1]) == 2 else escape[1],
        found[1].encode(),
    )
    return name.decode(errors="replace"), int(found[2]), int(found[3])


def place(location: Any, otherwise: str = "<unknown>") -> str:
    """A location as `file:line:col`. `otherwise` names a file that the location does not."""
    found = position(location)
    if not found:
        return otherwise
    file, line, column = found
    file = otherwise if file == "-" else file
    return f"{file}:{line}:{column}" if line else file


def describe(error: Any, name: str = "<unknown>") -> str:
    """The text of an `ir.MLIRError`; `name` stands in for places that it does not give."""
    lines = []
    for diagnostic in error.error_diagnostics:
        lines.append(describe_diagnostic(diagnostic, "error", name))
        lines += [
            describe_diagnostic(note, "note", name)
            for note in diagnostic.notes
            if not note.message.startswith("see current operation")
        ]
    return "\n".join(lines) or f"{name}: error: {error.message}"


def describe_diagnostic(diagnostic: Any, severity: str, name: str) -> str:
    message = diagnostic.message.strip()
    if len(message) > _LONGEST_MESSAGE:
        message = message[:_LONGEST_MESSAGE] + " ..."
    return f"{place(diagnostic.location, name)}: {severity}: {message}"
