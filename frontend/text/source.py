"""From a file's bytes to text or bytecode, and its parts."""

import codecs
import contextlib
import json
import os
import re
from dataclasses import dataclass

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.text.reading import MAX_BYTES, read_source
from eqopt.frontend.text.syntax import STRING

BYTECODE_MAGIC = b"ML\xefR"

_LARGE = 1 << 20
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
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


def _as_mlir_escapes(error: UnicodeError) -> tuple[str, int]:
    """MLIR's strings are bytes: those that are not UTF-8 keep their value as `\\XX`."""
    if not isinstance(error, UnicodeDecodeError) or not error.encoding.startswith("utf-8"):
        raise error
    return "".join(f"\\{byte:02X}" for byte in error.object[error.start : error.end]), error.end


codecs.register_error("eqopt.mlir_escapes", _as_mlir_escapes)


def decode(data: bytes, name: str) -> str | bytes:
    """Text in UTF-8, -16 or -32 as a string with plain line ends. Bytecode stays as it is."""
    if data.startswith(BYTECODE_MAGIC):
        return data
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding, "eqopt.mlir_escapes")
    except UnicodeError:
        text = "\0"
    if (nul := text.find("\0", 0, 4096)) >= 0:
        line = text.count("\n", 0, nul) + 1
        raise EqoptError(
            f"{name}:{line}: error: binary data: this is neither MLIR text nor MLIR bytecode"
        )
    if "\x1b" in text:  # copied from a terminal
        text = _COLOUR.sub("", text)
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():  # files that were joined keep their byte-order marks
        text = re.sub("(?m)^\ufeff+", "", text)
    return text


def split(text: str) -> list[Chunk]:
    """The parts between `// -----` markers, which include the banners of an IR dump."""
    chunks, start, line = [], 0, 1
    for marker in _SPLIT_MARKER.finditer(text):
        line_start = text.rfind("\n", 0, marker.start()) + 1
        if '"' in re.sub(STRING, "", text[line_start : marker.start()]).partition("//")[0]:
            continue  # inside a string
        chunks.append(Chunk(text[start : marker.start()], line))
        line += chunks[-1].text.count("\n")
        start = marker.end()
    return [*chunks, Chunk(text[start:], line)]
