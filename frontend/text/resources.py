"""The blobs behind `dense_resource` attributes, which the bindings can make but not read."""

from typing import Any

from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir

_ALIGNMENT_DIGITS = 8  # a printed blob starts with its alignment, as four bytes


def read_blob(attribute: Any) -> bytes | None:
    """The payload of a `dense_resource` attribute, or None if it was elided."""
    with attribute.context, ir.Location.unknown():
        scratch = ir.Module.create()
        scratch.operation.attributes["eqopt.blob"] = attribute
    text: str = scratch.operation.get_asm(assume_verified=True)
    start = text.rfind(': "0x')
    if start < 0 or not 0 <= text.find("\n{-#\n") < start:
        return None
    start += len(': "0x') + _ALIGNMENT_DIGITS
    return bytes.fromhex(text[start : text.index('"', start)])


def make_blob(data: bytes, name: str, type: Any, alignment: int) -> Any:
    """A `dense_resource` attribute of shaped `type`. A name that is taken gets a suffix."""
    bindings.retire(type.context)
    # Python aligns its buffers as it likes, and MLIR asserts the alignment that it is promised.
    import numpy as np

    room = np.empty(len(data) + alignment, np.uint8)
    start = -room.ctypes.data % alignment
    aligned = room[start : start + len(data)]
    aligned[:] = np.frombuffer(data, np.uint8)
    return ir.DenseResourceElementsAttr.get_from_buffer(
        aligned, name, type, alignment=alignment, context=type.context
    )
