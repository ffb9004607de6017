"""Reading bytecode."""

import contextlib
import re
from collections.abc import Callable
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import describe, describe_diagnostic
from eqopt.frontend.text import printing
from eqopt.frontend.text.advice import advise_on_bytecode
from eqopt.frontend.text.reading import read_source
from eqopt.frontend.text.source import BYTECODE_MAGIC, BytecodeFile

_KINDS_RENUMBERED = 22


def parse_bytecode(
    source: bytes | BytecodeFile,
    name: str,
    get_context: Callable[[], Any],
    note: Callable[[str], None],
) -> Any:
    if isinstance(source, BytecodeFile):
        module, theirs = _parse_file(source.path, name, get_context), _producer(source.start)
    else:
        module, theirs = _parse_bytes(source, name, get_context), _producer(source)
    ours = mlir_version(module.context)
    if theirs.startswith("MLIR") and theirs.partition(".")[0] != ours.partition(".")[0]:
        note(
            f"{name}: note: this is bytecode by {theirs}, read by {ours}; "
            "text in the generic form is the safer way between versions"
        )
        if _major(theirs) < _KINDS_RENUMBERED <= _major(ours):
            from eqopt.frontend.text.upgrade import refuse_older_kinds

            refuse_older_kinds(module, name, theirs)
    return module


def mlir_version(context: Any = None) -> str:
    """As in `MLIR22.1.8`. The bindings tell it only in the bytecode that they write."""
    empty = ir.Module.create(ir.Location.unknown(context or bindings.context()))
    return _producer(printing.bytecode(empty))


def _major(producer: str) -> int:
    found = re.match(r"MLIR(\d+)", producer)
    return int(found[1]) if found else _KINDS_RENUMBERED


def _producer(bytecode: bytes) -> str:
    found = re.compile(rb".([ -~]{1,80})\0", re.DOTALL).match(bytecode, len(BYTECODE_MAGIC))
    return found[1].decode() if found else "an unknown tool"


def _parse_file(path: str, name: str, get_context: Callable[[], Any]) -> Any:
    """MLIR maps the file, and leaves its resources where they are."""
    with contextlib.suppress(ir.MLIRError, AttributeError, TypeError):  # old bindings, odd names
        return ir.Module.parseFile(path, get_context())
    return _parse_bytes(read_source(path), name, get_context)


def _parse_bytes(data: bytes, name: str, get_context: Callable[[], Any]) -> Any:
    try:
        return ir.Module.parse(data, get_context())
    except ir.MLIRError as error:
        problems = [describe(error, name)]

    from eqopt.frontend import c_api

    def collect(diagnostic: Any) -> bool:
        problems.append(describe_diagnostic(diagnostic, "error", name))
        return True

    if c_api.is_available():
        context = get_context()
        with context.attach_diagnostic_handler(collect):
            if module := c_api.parse_aligned(data, context):
                return module
    problem = "\n".join(problems[1:] or problems)
    raise EqoptError(advise_on_bytecode(problem, _producer(data)))
