"""Folds of the ops that run a body at each point: linalg's, and `tensor.generate`."""

from __future__ import annotations

from eqopt.frontend.bindings import ir
from eqopt.frontend.c_api import address
from eqopt.frontend.folds.editor import Editor, folds
from eqopt.frontend.folds.walking import (
    DYNAMIC,
    create,
    made_by,
    terminator_of,
    users_of,
    verifies,
    within,
)
from eqopt.frontend.mlir.effects import Effect


@folds("linalg.generic")
def _generic(editor: Editor, op: ir.Operation) -> None:
    """A result that copies an input lane for lane, or leaves its init alone, is that value."""
    operands, arguments = list(op.operands), list(op.regions[0].blocks[0].arguments)
    yielded = list(terminator_of(op.regions[0]).operands)
    if len(yielded) != len(op.results):
        return
    inputs = len(operands) - len(yielded)
    for place, (result, value) in enumerate(zip(op.results, yielded), inputs):
        if value not in arguments:
            continue
        source = arguments.index(value)
        maps = [attribute.value for attribute in op.attributes["indexing_maps"]]
        copies = source < inputs and maps[source] == maps[place] and maps[place].is_permutation
        if (copies or source == place) and operands[source].type == result.type:
            editor.forward(result, operands[source], "identity_generic")


@folds("linalg")
def _cast_operands(editor: Editor, op: ir.Operation) -> None:
    """A structured op can do without a cast that forgets sizes. A result is then cast instead."""
    inits = len(op.operands) - len(op.results)
    for place, operand in enumerate(op.operands if len(op.regions) else ()):
        cast = made_by(operand, "tensor.cast")
        if cast is None or not _forgets_sizes(cast.operands[0].type, operand.type):
            continue
        result = op.results[place - inits] if place >= inits else None
        if not _retype(op, place, cast.operands[0], result):
            _retype(op, place, operand, result)
            continue
        if result is not None:
            back = create("tensor.cast", [result], [operand.type], op)
            back.move_after(op)
            result.replace_all_uses_except(back.result, back)
        editor.done["cast_operand"] += 1


def _forgets_sizes(source: ir.Type, target: ir.Type) -> bool:
    if not all(isinstance(type_, ir.RankedTensorType) for type_ in (source, target)):
        return False
    fits = all(new in (old, DYNAMIC) for old, new in zip(source.shape, target.shape))
    return fits and source != target and source.encoding is None and target.encoding is None


def _retype(op: ir.Operation, place: int, operand: ir.Value, result: ir.Value | None) -> bool:
    """Tell whether the op still verifies: sizes that are now known may disagree."""
    op.operands[place] = operand
    if result is not None:
        result.set_type(operand.type)
    return verifies(op)


@folds("tensor.generate")
def _generate(editor: Editor, op: ir.Operation) -> None:
    """If a single element is read, the body need only run for that one."""
    reader, *others = users_of(op) or [op]
    if others or reader.name != "tensor.extract" or not editor.is_alive(reader):
        return
    if reader.block == op.block and editor.effect_of(op) is Effect.NONE:
        editor.dead[address(op)] = op  # before its reader, so that it is erased after it
        editor.inline(reader, op.regions[0], "extract_of_generate", list(reader.operands)[1:])
        editor.skipped.update(map(address, within(op)))
