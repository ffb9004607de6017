"""Folds of the ops that stay out of the e-graph: control flow, memory and ops with regions.

Nothing is hoisted out of a region. A fold is a function that `editor.folds` registers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from eqopt.frontend.bindings import ir
from eqopt.frontend.folds import bodies, branches, loops, masks, memrefs  # noqa: F401
from eqopt.frontend.folds.duplicates import Duplicates
from eqopt.frontend.folds.editor import FOLDS, Editor, Evaluate
from eqopt.frontend.folds.jumps import simplify_blocks
from eqopt.frontend.folds.unused import erase_unused
from eqopt.frontend.folds.walking import literal_integer, stays, within
from eqopt.frontend.mlir.effects import KNOWS_EFFECTS

# Blocks of other ops may mean more than control flow, or have their address taken.
_WITH_PLAIN_BLOCKS = ("func.func", "scf.execute_region")


def simplify(
    root: ir.Module | ir.Operation,
    ops: Iterable[ir.Operation] | None = None,
    evaluate: Evaluate = literal_integer,
) -> Counter[str]:
    """Fold in place, and count the folds by name. Ops held from before may have been erased.

    `ops` must list every op with a region or an effect, in program order, and may list pure
    ones; by default they are looked for. `evaluate` tells which conditions and sizes are known.
    """
    if not KNOWS_EFFECTS:  # such bindings also lack the means to find and edit an op's block
        return Counter()
    if ops is None:
        ops = [op for op in within(root.operation)[1:] if stays(op) or op.name in FOLDS]
    ops = [op.operation for op in ops]
    with root.context:
        return _fold_blocks([root.operation, *ops], evaluate) or _fold_ops(ops, evaluate)


def _fold_blocks(ops: list[ir.Operation], evaluate: Evaluate) -> Counter[str]:
    """Inner regions first, since an outer one may erase them."""
    done: Counter[str] = Counter()
    for op in reversed(ops):
        if op.name in _WITH_PLAIN_BLOCKS and len(op.regions[0].blocks) > 1:
            done += simplify_blocks(op.regions[0], evaluate)
    return done


def _fold_ops(ops: list[ir.Operation], evaluate: Evaluate) -> Counter[str]:
    """Fold forwards, only marking what dies; then erase backwards."""
    editor = Editor(ops, evaluate)
    duplicates = Duplicates(editor)
    for op in filter(editor.is_alive, ops):
        duplicates.note_writes(op)
        for fold in (*FOLDS.get(op.name, ()), *FOLDS.get(op.name.partition(".")[0], ())):
            if editor.is_alive(op):
                fold(editor, op)
        if editor.is_alive(op):
            duplicates.merge_duplicate(op)
        editor.previous[op.block] = op
    erase_unused(editor, ops)
    return editor.done
