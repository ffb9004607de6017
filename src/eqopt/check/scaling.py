"""The evaluator takes a scalable dimension to be as long as it reads. This doubles it."""

from __future__ import annotations

import re
from typing import Any

from eqopt.frontend.bindings import ir

VSCALE = 2

_DIMS = re.compile(r"vector<((?:\[?\d+\]?x)+)")
_VSCALE = re.compile(r'"vector\.vscale"\(\)')
# The attributes that hold an extent for each dimension of the op's result.
_EXTENTS = re.compile(
    r'("vector\.constant_mask".*?array<i64: |"vector\.extract_strided_slice".*?sizes = \[)'
    r"([\d, ]+)(.*-> vector<((?:\[?\d+\]?x)+))"
)


def at_larger_scale(module: Any) -> Any | None:
    """The module as it runs where `vscale` is `VSCALE`; None if some op cannot be scaled."""
    text = module.operation.get_asm(print_generic_op_form=True, enable_debug_info=True)
    text = _EXTENTS.sub(_stretched_extents, text)
    text = _DIMS.sub(lambda dims: re.sub(r"(?<=\[)\d+", _stretched, dims[0]), text)
    text = _VSCALE.sub(f'"arith.constant"() <{{value = {VSCALE} : index}}>', text)
    try:
        return ir.Module.parse(text, module.context)
    except ir.MLIRError:
        return None


def _stretched(number: re.Match[str]) -> str:
    return str(int(number[0]) * VSCALE)


def _stretched_extents(match: re.Match[str]) -> str:
    start, extents, end, dims = match.groups()
    pairs = zip(extents.split(","), dims.split("x"))
    return start + ", ".join(str(int(n) * (VSCALE if "[" in dim else 1)) for n, dim in pairs) + end
