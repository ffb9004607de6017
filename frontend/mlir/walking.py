"""Going through MLIR's ops without recursion."""

from __future__ import annotations

from typing import Any

from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.blocks import has_fixed_body
from eqopt.frontend.mlir.effects import is_isolated

_ORDERED = ("affine.", "func.", "linalg.", "memref.", "scf.", "stablehlo.", "tensor.", "tosa.")


def within(root: Any) -> list[Any]:
    """The op and all within it, in program order."""
    found, stack = [], [root]
    while stack:
        found.append(op := stack.pop())
        stack += reversed([o.operation for region in op.regions for block in region for o in block])
    return found


def sound_blocks(op: Any, is_root: bool) -> list[Any]:
    """The blocks in which ops may be edited, and no value is defined by way of itself.

    A function inside the root has an editor of its own.
    """
    if not len(op.regions) or has_fixed_body(op.name):
        return []
    if not is_root and op.parent.name.endswith("module") and _is_function(op):
        return []
    blocks = [block for region in op.regions for block in _reachable(list(region))]
    return blocks if op.name.startswith(_ORDERED) else list(filter(_is_ordered, blocks))


def _is_function(op: Any) -> bool:
    stands_alone = not len(op.operands) and not len(op.results)
    return stands_alone and op.context.is_registered_operation(op.name) and is_isolated(op)


def _reachable(blocks: list[Any]) -> list[Any]:
    found = blocks[:1]
    seen = set(found)
    for block in found if len(blocks) > 1 else ():
        for target in block.operations[-1].successors if len(block.operations) else ():
            if target not in seen:
                seen.add(target)
                found.append(target)
    return [block for block in blocks if block in seen]


def _is_ordered(block: ir.Block) -> bool:
    """Whether each result is defined before its uses, which a graph region does not demand."""
    for op in block:
        for user in [use.owner.operation for result in op.results for use in result.uses]:
            while user.parent is not None and user.block != block:
                user = user.parent
            if user.parent is not None and not op.operation.is_before_in_block(user):
                return False
    return True


def verifies(op: Any) -> bool:
    try:
        return bool(op.verify())
    except ir.MLIRError:
        return False
