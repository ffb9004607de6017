"""What the bindings lack of MLIR's C API: weights neither copied nor misplaced, and addresses."""

import ctypes
import mmap
import sys
from collections.abc import Callable
from functools import cache
from typing import Any

from eqopt.frontend.bindings import ir

_LARGEST_ALIGNMENT = 1 << 21
_POINTER = ctypes.c_void_p
_capsule_names: dict[bytes, bytes] = {}  # a capsule borrows its name


class _StringRef(ctypes.Structure):
    _fields_ = (("data", _POINTER), ("length", ctypes.c_size_t))


def parse_aligned(data: bytes, context: Any) -> Any | None:
    """The module; or None, and the context's handlers have been told why.

    Bytecode must lie as aligned in memory as its resources are, and `bytes` are aligned to 16.
    """
    room = mmap.mmap(-1, len(data) + _LARGEST_ALIGNMENT + 1)
    base = ctypes.addressof(ctypes.c_char.from_buffer(room))
    start = -base % _LARGEST_ALIGNMENT
    room[start : start + len(data)] = data

    create = _mlir("mlirModuleCreateParse", _POINTER, _POINTER, _StringRef)
    module = create(address(context), _StringRef(base + start, len(data)))
    if not module:
        return None
    name = _capsule_name(context._CAPIPtr).replace(b".Context.", b".Module.")
    wrap = _python("PyCapsule_New", ctypes.py_object, _POINTER, ctypes.c_char_p, _POINTER)
    return ir.Module._CAPICreate(wrap(module, _capsule_names.setdefault(name, name), None))


def stream_bytecode(module: Any, write: Callable[[Any], object]) -> None:
    """Call `write` on views of MLIR's own buffers, each of which lasts only for that call."""
    failures: list[BaseException] = []

    def receive(piece: _StringRef, _: int) -> None:
        try:
            if piece.length and not failures:
                write((ctypes.c_char * piece.length).from_address(piece.data))
        except BaseException as failure:  # it cannot be raised through C
            failures.append(failure)

    callback = ctypes.PYFUNCTYPE(None, _StringRef, _POINTER)
    write_bytecode = _mlir("mlirOperationWriteBytecode", None, _POINTER, callback, _POINTER)
    write_bytecode(address(module.operation), callback(receive), None)
    if failures:
        raise failures[0]


def is_available() -> bool:
    """Not where the extension hides the symbols of the library behind it, as on Windows."""
    return hasattr(_extension(), "mlirModuleCreateParse")


def _extension() -> Any:
    return ctypes.PyDLL(sys.modules[ir.Module.__module__.removesuffix(".ir")].__file__)


def _mlir(symbol: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((symbol, _extension()))


@cache
def _python(symbol: str, result: Any, *arguments: Any) -> Any:
    return ctypes.PYFUNCTYPE(result, *arguments)((symbol, ctypes.pythonapi))


def _capsule_name(capsule: Any) -> bytes:
    name: bytes = _python("PyCapsule_GetName", ctypes.c_char_p, ctypes.py_object)(capsule)
    return name


def address(wrapper: Any) -> int:
    """Of the C object. An op's own hash will not do as a key: that changes with its operands."""
    capsule = wrapper._CAPIPtr
    unwrap = _python("PyCapsule_GetPointer", _POINTER, ctypes.py_object, ctypes.c_char_p)
    pointer: int = unwrap(capsule, _capsule_name(capsule))
    return pointer
