"""Reading bytecode."""

import re
from collections.abc import Callable
from typing import Any

from eqopt.errors import EqoptError
from eqopt.frontend import bindings, printing
from eqopt.frontend.advice import advise_on_bytecode
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import describe_diagnostic
from eqopt.frontend.source import BYTECODE_MAGIC

_LARGEST_ALIGNMENT = 1 << 21
_capsule_names: dict[bytes, bytes] = {}  # a capsule borrows its name


def parse_bytecode(
    data: bytes, name: str, get_context: Callable[[], Any], note: Callable[[str], None]
) -> Any:
    try:
        module = ir.Module.parse(data, get_context())
    except ir.MLIRError:
        module = _parse_aligned(data, name, get_context())

    ours = mlir_version(module.context)
    if _producer(data).startswith("MLIR") and _producer(data)[:6] != ours[:6]:
        note(
            f"{name}: note: this is bytecode by {_producer(data)}, read by {ours}; "
            "text in the generic form is the safer way between versions"
        )
    return module


def mlir_version(context: Any = None) -> str:
    """As in `MLIR22.1.8`. The bindings tell it only in the bytecode that they write."""
    empty = ir.Module.create(ir.Location.unknown(context or bindings.context()))
    return _producer(printing.bytecode(empty))


def _producer(bytecode: bytes) -> str:
    found = re.compile(rb".([ -~]{1,80})\0", re.DOTALL).match(bytecode, len(BYTECODE_MAGIC))
    return found[1].decode() if found else "an unknown tool"


def _parse_aligned(data: bytes, name: str, context: Any) -> Any:
    """Bytecode must lie as aligned in memory as its resources are.

    The bindings take only `bytes`, which are aligned to 16 at best, so this goes to the C
    function behind them.
    """
    import ctypes
    import mmap
    import sys

    class StringRef(ctypes.Structure):
        _fields_ = (("data", ctypes.c_void_p), ("length", ctypes.c_size_t))

    def function(library: Any, symbol: str, result: Any, *arguments: Any) -> Any:
        return ctypes.PYFUNCTYPE(result, *arguments)((symbol, library))

    python, pointer, text = ctypes.pythonapi, ctypes.c_void_p, ctypes.c_char_p
    extension = ctypes.PyDLL(sys.modules[ir.Module.__module__.removesuffix(".ir")].__file__)
    create = function(extension, "mlirModuleCreateParse", pointer, pointer, StringRef)
    name_of = function(python, "PyCapsule_GetName", text, ctypes.py_object)
    unwrap = function(python, "PyCapsule_GetPointer", pointer, ctypes.py_object, text)
    wrap = function(python, "PyCapsule_New", ctypes.py_object, pointer, text, pointer)

    room = mmap.mmap(-1, len(data) + _LARGEST_ALIGNMENT + 1)
    address = ctypes.addressof(ctypes.c_char.from_buffer(room))
    start = -address % _LARGEST_ALIGNMENT
    room[start : start + len(data)] = data

    problems = []

    def collect(diagnostic: Any) -> bool:
        problems.append(describe_diagnostic(diagnostic, "error", name))
        return True

    capsule = context._CAPIPtr
    with context.attach_diagnostic_handler(collect):
        module = create(unwrap(capsule, name_of(capsule)), StringRef(address + start, len(data)))
    if not module:
        problem = "\n".join(problems) or f"{name}: error: the bytecode cannot be read"
        raise EqoptError(advise_on_bytecode(problem, _producer(data))) from None
    capsule_name = name_of(capsule).replace(b".Context.", b".Module.")
    capsule_name = _capsule_names.setdefault(capsule_name, capsule_name)
    return ir.Module._CAPICreate(wrap(module, capsule_name, None))
