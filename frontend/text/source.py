"""From a file's bytes to text or bytecode, and its parts."""

import contextlib
import json
import os
import re
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.text import limits
from eqopt.frontend.text.dumps import with_declarations
from eqopt.frontend.text.other_formats import describe_binary
from eqopt.frontend.text.pasted import tidied
from eqopt.frontend.text.reading import MAX_BYTES, read_source
from eqopt.frontend.text.syntax import STRING

BYTECODE_MAGIC = b"ML\xefR"

_LARGE = 1 << 20
_HEAD = 4096
_MLIR_ESCAPES = {0xDC00 + byte: f"\\{byte:02X}" for byte in range(0x80, 0x100)}
"""MLIR's strings are bytes: those that are not UTF-8 keep their value as `\\XX`."""
_SPLIT_MARKER = re.compile(r"// -----(?!0)[^\n]*")


@dataclass(frozen=True)
class Chunk:
    text: str
    first_line: int


@dataclass(frozen=True)
class BytecodeFile:
    """Bytecode that is too large to copy for nothing."""

    path: str
    start: bytes


def open_source(path: str) -> bytes | BytecodeFile:
    """Like `read_source`, but large bytecode stays in its file, which must not change meanwhile."""
    with contextlib.suppress(OSError):
        if path != "-" and os.path.isfile(path) and _LARGE <= os.path.getsize(path) <= MAX_BYTES:
            with open(path, "rb") as file:
                if (start := file.read(128)).startswith(BYTECODE_MAGIC):
                    return BytecodeFile(path, start)
    return read_source(path)


def decode(data: bytes, name: str) -> str | bytes:
    """Text in UTF-8, -16 or -32 as a string with plain line ends. Bytecode stays as it is."""
    if data.startswith(BYTECODE_MAGIC):
        return data
    try:
        text = TextIOWrapper(BytesIO(data), json.detect_encoding(data), "surrogateescape").read()
    except UnicodeDecodeError as error:
        damage = "is cut short" if error.end >= len(error.object) else "is damaged"
        raise _no_text(name, data, f"this text in {error.encoding.upper()} {damage}") from None
    if (nul := text.find("\0", 0, _HEAD)) >= 0:
        cause = "a NUL byte: this is neither MLIR text nor MLIR bytecode, or it is damaged"
        raise _no_text(name, data, cause, line=text.count("\n", 0, nul) + 1)
    limits.check_lines(text, name)
    return tidied(text if text.isascii() else text.translate(_MLIR_ESCAPES))


def _no_text(name: str, data: bytes, otherwise: str, line: int = 1) -> EqoptError:
    kind = describe_binary(data)
    return EqoptError(f"{name}: error: {kind}" if kind else f"{name}:{line}: error: {otherwise}")


def split(text: str) -> list[Chunk]:
    """The parts between `// -----` markers, which include the banners of an IR dump."""
    chunks, start, line, banner = [], 0, 1, ""

    def add(part: str) -> None:
        chunks.append(Chunk(with_declarations(part) if "IR Dump" in banner else part, line))

    for marker in _SPLIT_MARKER.finditer(text):
        line_start = text.rfind("\n", 0, marker.start()) + 1
        if '"' in re.sub(STRING, "", text[line_start : marker.start()]).partition("//")[0]:
            continue  # inside a string
        add(text[start : marker.start()])
        line += text.count("\n", start, marker.start())
        start, banner = marker.end(), marker[0]
    add(text[start:])
    return chunks
