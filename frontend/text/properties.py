"""MLIR drops a property that an op does not have, without a word. This finds such properties."""

import re
from typing import Any

from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.text import syntax

_GENERIC_OP = re.compile(r'"(\w+\.[\w.]+)"\([^()]*\)\s*(?:\[[^\]]*\]\s*)?(?=<\{(.{0,200}?\}>)?)')

_known: dict[tuple[str, str], bool] = {}


def first_unknown_property(text: str, context: Any) -> tuple[int, str, str] | None:
    """Position, op and name of a property in generic `text` that parsing would lose."""
    if "<{" not in text:
        return None
    passed = set()
    for op in _GENERIC_OP.finditer(text):
        if op.groups() in passed:
            continue
        try:
            keys = syntax.Cursor(text, op.end() + 1).dictionary()
        except syntax.Mismatch:
            continue
        for key in keys:
            if not is_property(op[1], key, context) and not syntax.is_in_comment_or_string(
                text, op.start()
            ):
                return op.start(), op[1], key
        if op[2] and "{" not in op[2] and all(_known[op[1], key] for key in keys):
            passed.add(op.groups())  # most ops repeat their properties to the letter
    return None


def is_property(op_name: str, key: str, context: Any) -> bool:
    """Whether the op has such a property. An unregistered op has any."""
    if (op_name, key) not in _known:
        _known[op_name, key] = _is_kept(op_name, key.strip('"'), context)
    return _known[op_name, key]


def _is_kept(op_name: str, key: str, context: Any) -> bool:
    if key in ("operandSegmentSizes", "operand_segment_sizes", "resultSegmentSizes"):
        return True
    with context, ir.Location.unknown():
        if not context.is_registered_operation(op_name):
            return True
        # An op takes in an attribute that is its own, and lists any other as discardable.
        probe = ir.Operation.create(op_name, attributes={key: ir.UnitAttr.get()}, ip=False)
        printed = probe.get_asm(print_generic_op_form=True, assume_verified=True)
    return f" {{{key}}} :" not in printed


def has_dialect(name: str) -> bool:
    try:
        return bool(bindings.context(True).get_dialect_descriptor(name))
    except ValueError:
        return False
