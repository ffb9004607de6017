"""StableHLO's portable artifacts, which hold the versioned dialect VHLO. jaxlib converts them."""

from __future__ import annotations

import re
from typing import Any

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.text.reading import read_source
from eqopt.frontend.text.source import BYTECODE_MAGIC, BytecodeFile

_PRODUCER = re.compile(rb".StableHLO_v(\d+\.\d+\.\d+)\0", re.DOTALL)
_AS_TEXT = re.compile(r'^\s*"?vhlo\.func_v\d', re.MULTILINE)


def version_of(source: str | bytes | BytecodeFile) -> str | None:
    """The version of StableHLO that an artifact was written for; None for any other input."""
    if isinstance(source, str):
        return None
    start = source.start if isinstance(source, BytecodeFile) else source
    found = _PRODUCER.match(start, len(BYTECODE_MAGIC))
    return found[1].decode() if found else None


def is_versioned(source: str | bytes | BytecodeFile) -> bool:
    if isinstance(source, str):
        return "vhlo.func_v" in source and bool(_AS_TEXT.search(source))
    return version_of(source) is not None


def as_stablehlo(source: str | bytes | BytecodeFile, name: str) -> str:
    mlir, stablehlo = _jaxlib(name)
    data = read_source(source.path) if isinstance(source, BytecodeFile) else source
    context, problems = mlir.make_ir_context(), list[str]()

    def note(diagnostic: Any) -> bool:
        problems.append(diagnostic.message)
        return True

    try:
        with context.attach_diagnostic_handler(note):
            module = stablehlo.deserialize_portable_artifact(context, data)
    except ValueError as error:
        raise EqoptError(
            f"{name}: error: cannot read the portable artifact: {[*problems, error][0]}\n"
            f"note: it is damaged, or newer than jaxlib's version {stablehlo.get_current_version()}"
        ) from None
    return text_of(module)


def text_of(module: Any) -> str:
    """Of a module of any MLIR's bindings. Text is what passes safely between two of them."""
    return str(module.operation.get_asm(enable_debug_info=True))


def as_artifact(text: str, version: str, name: str) -> bytes:
    mlir, stablehlo = _jaxlib(name)
    try:
        module = mlir.ir.Module.parse(text, mlir.make_ir_context())
        return bytes(stablehlo.serialize_portable_artifact(module, version, True))
    except (ValueError, mlir.ir.MLIRError) as error:
        raise EqoptError(f"{name}: error: cannot write StableHLO {version}: {error}") from None


def _jaxlib(name: str) -> tuple[Any, Any]:
    try:
        from jax.interpreters import mlir
        from jaxlib.mlir.dialects import stablehlo
    except ImportError:
        raise EqoptError(
            f"{name}: error: this is a portable artifact (VHLO), which needs jaxlib: "
            "pip install 'eqopt[jax]'"
        ) from None
    return mlir, stablehlo
