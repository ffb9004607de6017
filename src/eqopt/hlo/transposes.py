"""Keeping XLA from folding a transpose into the product before it.

It would swap the product's operands, which undoes the order that was chosen, and often leaves
them in a layout for which it has no fast kernel. It folds no transpose that has one more axis.
"""

from __future__ import annotations

from typing import Any

from eqopt.frontend.bindings import ir


def keep_transposes_apart(module: Any) -> None:
    found = []

    def visit(op: Any) -> Any:
        if op.name == "stablehlo.transpose" and _would_fold(op):
            found.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit)
    for transpose in found:
        _add_unit_axis(transpose)


def _would_fold(transpose: Any) -> bool:
    x, order = transpose.operands[0], list(transpose.attributes["permutation"])
    is_product = isinstance(x, ir.OpResult) and x.owner.name == "stablehlo.dot_general"
    if not (is_product and order and order[-1] != len(order) - 1):
        return False
    types = x.type, transpose.result.type
    is_plain = all(type_.has_static_shape and type_.encoding is None for type_ in types)
    return is_plain and types[0].element_type == types[1].element_type


def _add_unit_axis(transpose: Any) -> None:
    x, result, order = transpose.operands[0], transpose.result, transpose.attributes["permutation"]

    def made(name: str, operand: Any, shape: list[int], **attributes: Any) -> Any:
        type_ = ir.RankedTensorType.get(shape, x.type.element_type)
        return ir.Operation.create(f"stablehlo.{name}", [type_], [operand], attributes).result

    with ir.InsertionPoint(transpose), transpose.location:
        wide = made("reshape", x, [*x.type.shape, 1])
        permutation = ir.DenseI64ArrayAttr.get([len(order), *order])
        turned = made("transpose", wide, [1, *result.type.shape], permutation=permutation)
        result.replace_all_uses_with(made("reshape", turned, result.type.shape))
    transpose.erase()
