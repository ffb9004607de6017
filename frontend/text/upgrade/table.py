"""The table of drifts between MLIR releases. Each dialect's module adds its rows."""

from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from eqopt.frontend.text.syntax import Cursor
from eqopt.frontend.text.upgrade.statement import Statement

# Brings a statement up to date, and says what it did; None if there was nothing to do.
Drift = Callable[[Statement], str | None]
# Fills a statement from an op's older custom syntax, or raises Mismatch. It says what has changed,
# if the syntax itself has.
Reader = Callable[[Statement, Cursor], str | None]

DRIFTS: dict[str, list[Drift]] = defaultdict(list)
READERS: dict[str, Reader] = {}
BEFORE_22: set[Drift | Reader] = set()
"""The rows whose older syntax LLVM 22 refuses too, and which so tell a file's age."""
RENAMED = {
    "bufferization.to_memref": "bufferization.to_buffer",
    "tensor.pack": "linalg.pack",
    "tensor.unpack": "linalg.unpack",
    "tosa.div": "tosa.intdiv",
    "tosa.int_div": "tosa.intdiv",
    "tosa.reduce_prod": "tosa.reduce_product",
    "tosa.variable.read": "tosa.variable_read",
    "tosa.variable.write": "tosa.variable_write",
    "vector.warp_execute_on_lane_0": "gpu.warp_execute_on_lane_0",
}

_Drift = TypeVar("_Drift", bound=Drift)
_Row = TypeVar("_Row", bound=Drift | Reader)
_Reader = TypeVar("_Reader", bound=Reader)


def drift(*ops: str) -> Callable[[_Drift], _Drift]:
    """Add a row for `ops`, by today's names. `dialect.*` is a whole dialect, and runs last."""

    def add(function: _Drift) -> _Drift:
        for op in ops:
            DRIFTS[op].append(function)
        return function

    return add


def before_22(row: _Row) -> _Row:
    BEFORE_22.add(row)
    return row


def reader(*ops: str) -> Callable[[_Reader], _Reader]:
    def add(function: _Reader) -> _Reader:
        READERS.update(dict.fromkeys(ops, function))
        return function

    return add
