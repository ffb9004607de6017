"""From a file's bytes to text or bytecode, and its parts."""

import codecs
import json
import re
from dataclasses import dataclass

from eqopt.errors import EqoptError

BYTECODE_MAGIC = b"ML\xefR"

_SPLIT_MARKER = re.compile(r"// -----(?!0)[^\n]*")


@dataclass(frozen=True)
class Chunk:
    text: str
    first_line: int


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
    if "\0" in text[:4096].rstrip("\0") or text.startswith("\0"):
        raise EqoptError(f"{name}: error: this is neither MLIR text nor MLIR bytecode")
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
        if text.count('"', line_start, marker.start()) % 2:
            continue  # inside a string
        chunks.append(Chunk(text[start : marker.start()], line))
        line += chunks[-1].text.count("\n")
        start = marker.end()
    return [*chunks, Chunk(text[start:], line)]
