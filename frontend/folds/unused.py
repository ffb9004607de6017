"""Erasing what the folds have marked dead, and what nothing uses."""

from __future__ import annotations

from eqopt.frontend.bindings import ir
from eqopt.frontend.c_api import address
from eqopt.frontend.folds.editor import Editor
from eqopt.frontend.folds.walking import (
    by_address,
    create,
    definer_of,
    is_in_fixed_body,
    is_used,
    terminator_of,
    within,
)


def erase_unused(editor: Editor, ops: list[ir.Operation]) -> None:
    pending = by_address(op for op in ops if editor.is_alive(op)) | editor.dead
    while pending:
        op = pending.popitem()[1]
        if address(op) in editor.dead:
            _erase(editor, op, pending)
        elif not any(map(is_used, op.results)) and editor.is_droppable(op):
            if not is_in_fixed_body(op):
                editor.done["unused_op"] += 1
                _erase(editor, op, pending)
        elif op.name in ("scf.if", "scf.index_switch", "scf.for"):
            _drop_unused_results(editor, op, pending)


def _erase(editor: Editor, op: ir.Operation, pending: dict[int, ir.Operation]) -> None:
    """Erase, and look again at what the op used. No table may keep an erased op."""
    inside = within(op)
    for inner in inside:
        pending.update(by_address(filter(None, map(definer_of, inner.operands))))
    for inner in inside:
        for table in (pending, editor.dead, editor.effects):
            table.pop(address(inner), None)
    op.erase()


def _drop_unused_results(
    editor: Editor, op: ir.Operation, pending: dict[int, ir.Operation]
) -> None:
    unused = [i for i, result in enumerate(op.results) if not is_used(result)]
    operands = list(op.operands)
    if op.name == "scf.for":
        body = op.regions[0].blocks[0]
        unused = [i for i in unused if _feeds_only_itself(editor, body, i)]
        for i in reversed(unused):
            body.arguments[1 + i].replace_all_uses_with(operands.pop(3 + i))
            body.erase_argument(1 + i)
    if not unused:
        return
    kept = [i for i in range(len(op.results)) if i not in unused]
    new = create(op.name, operands, [op.results[i].type for i in kept], op, like=op)
    editor.effects[address(new)] = editor.effect_of(op)
    for region, target in zip(op.regions, new.regions):
        old = terminator_of(region)
        create(old.name, [old.operands[i] for i in kept], [], old, like=old)
        _erase(editor, old, pending)
        region.blocks[0].append_to(target)
    for i, result in zip(kept, new.results):
        op.results[i].replace_all_uses_with(result)
    _erase(editor, op, pending)
    editor.done["unused_result"] += len(unused)


def _feeds_only_itself(editor: Editor, body: ir.Block, position: int) -> bool:
    """Whether a loop-carried value reaches nothing but its own next value."""
    terminator = terminator_of(body.region)
    values, seen = [body.arguments[1 + position]], set()
    while values:
        for use in values.pop().uses:
            user = use.owner.operation
            if user == terminator:
                if use.operand_number != position:
                    return False
            elif not editor.is_droppable(user):
                return False
            elif address(user) not in seen:
                seen.add(address(user))
                values += user.results
    return True
