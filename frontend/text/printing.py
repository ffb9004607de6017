"""From a module to text or bytecode. Neither verifies: call `verify` once, first."""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import describe
from eqopt.frontend.hlo import shardy


def verify(module: Any) -> None:
    try:
        module.operation.verify()
    except ir.MLIRError as error:
        raise EqoptError(describe(error)) from None


def render(module: Any, *, generic: bool = False, debuginfo: bool = False) -> str:
    """The text of a verified module, ending in one newline."""
    text: str = module.operation.get_asm(
        print_generic_op_form=generic, enable_debug_info=debuginfo, assume_verified=True
    )
    text = shardy.printable(text)
    return text if text.endswith("\n") else text + "\n"


def bytecode(module: Any) -> bytes:
    pieces: list[bytes] = []
    module.operation.write_bytecode(SimpleNamespace(write=pieces.append))
    return b"".join(pieces)


def stream_bytecode(module: Any, write: Callable[[Any], object]) -> None:
    """Give `write` the bytecode in pieces, without copying weights."""
    from eqopt.frontend import c_api

    if c_api.is_available():
        c_api.stream_bytecode(module, write)
    else:
        module.operation.write_bytecode(SimpleNamespace(write=write))
