"""Keeping the verifier's demands on the operands of affine ops, whatever the rules do.

A bound or an index must be a symbol or a dimension, which depends on where and by what op it is
defined. Outside all loops anything is a symbol, so only what is defined inside them matters.
"""

from __future__ import annotations

from typing import Any

from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.attributes import attributes_of
from eqopt.frontend.mlir.walking import verifies

_INDICES = tuple(
    f"affine.{name}" for name in ("apply", "delinearize_index", "linearize_index", "max", "min")
)


def affine_ops_in(root: Any) -> list[Any]:
    found = []

    def visit(op: Any) -> Any:
        if op.name.startswith("affine."):
            found.append(op)
        return ir.WalkResult.ADVANCE

    root.walk(visit, ir.WalkOrder.PRE_ORDER)
    return found


def fixed_values(affine_ops: list[Any], function: Any) -> set[Any]:
    """The inner values that a bound or index depends on, and whose ops no rule may exchange.

    The laws of the affine ops that compute an index lead only to others of their kind.
    """
    fixed, seen = set(), set()
    pending = []
    for op in affine_ops:
        if op.name not in (*_INDICES, "affine.yield"):
            first, last = op.name.endswith("store"), len(op.operands)
            pending += list(op.operands)[first : last - len(op.results) * (op.name == "affine.for")]
    while pending:
        value = pending.pop()
        if value in seen or isinstance(value.owner, ir.Block):
            continue
        seen.add(value)
        op = value.owner.operation
        if isinstance(value.type, ir.IndexType) and len(op.operands) and op.parent != function:
            pending += op.operands
            if op.name not in _INDICES:
                fixed.add(value)
    return fixed


def respell_applies(function: Any) -> bool:
    """An `affine.apply` takes no loop's variable as a symbol, but a minimum of one result does."""
    changed = False
    for op in affine_ops_in(function):
        if op.name == "affine.apply" and not verifies(op):
            lone = ir.Operation.create(
                "affine.min",
                [op.result.type],
                list(op.operands),
                dict(attributes_of(op)),
                loc=op.location,
                ip=ir.InsertionPoint(op),
            )
            op.result.replace_all_uses_with(lone.result)
            op.erase()
            changed = True
    return changed
