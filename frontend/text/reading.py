"""The bytes of an input, up to a limit."""

import os
import sys
from os import PathLike
from typing import BinaryIO

from eqopt.egraph.terms.errors import EqoptError

MAX_BYTES = 2 << 30
_BLOCK = 1 << 20

supplied_files: dict[str, bytes] = {}
"""Contents that stand in for users' files, in a batch worker that may be on another machine."""


def too_large(name: str) -> EqoptError:
    return EqoptError(f"{name}: error: the input is larger than the limit of {MAX_BYTES >> 30} GiB")


def read_file(path: str | PathLike[str]) -> bytes:
    """The bytes of a file that an option names: rules, or a cost."""
    supplied = supplied_files.get(os.path.normpath(path))
    return read_source(path) if supplied is None else supplied


def read_source(path: str | PathLike[str]) -> bytes:
    """The bytes of a file, or of standard input for `-`."""
    name = "<stdin>" if path == "-" else os.fspath(path)
    try:
        if path != "-":
            with open(path, "rb") as file:
                return _read_within_limit(file, os.fstat(file.fileno()).st_size, name)
        if sys.stdin is None:
            raise EqoptError(f"{name}: error: cannot read: it is closed")
        return _read_within_limit(sys.stdin.buffer, 0, name)
    except OSError as error:
        raise EqoptError(f"{name}: error: cannot read: {error.strerror}") from None
    except MemoryError:
        raise EqoptError(f"{name}: error: cannot read: out of memory") from None


def _read_within_limit(stream: BinaryIO, expected: int, name: str) -> bytes:
    blocks: list[bytes] = []
    size = 0
    while max(size, expected) <= MAX_BYTES:
        block = stream.read(max(expected - size, 0) or _BLOCK)
        if not block:
            return b"".join(blocks)
        blocks.append(block)
        size += len(block)
    raise too_large(name)
