"""The linalg dialect on tensors. Every structured op is a `Nest`: loops, maps and a body."""

from eqopt.dialects.linalg.named import (
    batch_matmul,
    broadcast,
    copy,
    extent_of,
    fill,
    matmul,
    multiplications,
    transpose,
)
from eqopt.dialects.linalg.nests import index
from eqopt.dialects.linalg.normalising import softmax
from eqopt.dialects.linalg.structured import NAMED, elementwise, generic, reduce
from eqopt.dialects.linalg.structured import map_ as map
from eqopt.dialects.linalg.tiling import pack, unpack

__all__ = [
    "batch_matmul", "broadcast", "copy", "elementwise", "extent_of", "fill", "generic", "index",
    "map", "matmul", "multiplications", "pack", "reduce", "softmax", "transpose", "unpack",
]  # fmt: skip

globals().update({name: op for name, op in NAMED.items() if name not in __all__})
