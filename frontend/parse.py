"""From a user's file to a verified module."""

import codecs
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from eqopt.errors import EqoptError
from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import describe

_BYTECODE_MAGIC = b"ML\xefR"
_SPLIT_MARKER = re.compile(r"// -----(?!0)[^\n]*")


@dataclass(frozen=True)
class Chunk:
    text: str
    first_line: int


def read_source(path: str | PathLike[str]) -> bytes:
    """The bytes of a file, or of standard input for `-`."""
    try:
        return sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    except OSError as error:
        raise EqoptError(f"{path}: error: cannot read: {error.strerror}") from None


def decode(data: bytes, name: str) -> str | bytes:
    """Text as a string; bytecode stays as it is."""
    if data.startswith(_BYTECODE_MAGIC):
        return data
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        return data.decode("utf-16" if wide else "utf-8-sig")
    except UnicodeDecodeError as error:
        raise EqoptError(f"{name}: error: not MLIR text or bytecode: {error}") from None


def split(text: str) -> list[Chunk]:
    """The parts between `// -----` markers."""
    chunks, line = [], 1
    for part in _SPLIT_MARKER.split(text):
        chunks.append(Chunk(part, line))
        line += part.count("\n")
    return chunks


def parse(
    source: str | bytes,
    name: str,
    *,
    allow_unregistered: bool = False,
    first_line: int = 1,
    note: Callable[[str], None] = lambda message: None,
) -> Any:
    """A verified `ir.Module`. Use its own `.context`: modules do not always share one."""
    context = bindings.context(allow_unregistered)
    if isinstance(source, bytes) or "dense_resource" in source:
        bindings.retire(context)
    if isinstance(source, str):
        source = "\n" * (first_line - 1) + source
    try:
        return ir.Module.parse(source, context)
    except ir.MLIRError as error:
        raise EqoptError(re.sub(r"(?m)^-:", lambda _: f"{name}:", describe(error, name))) from None
