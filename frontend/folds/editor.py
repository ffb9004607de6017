"""What the folds share: the effects of ops, and edits that only mark what dies."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from eqopt.frontend.bindings import ir
from eqopt.frontend.c_api import address
from eqopt.frontend.folds.walking import (
    is_used,
    redirect,
    within,
)
from eqopt.frontend.mlir.effects import Effect, is_terminator, own_effects

Evaluate = Callable[["ir.Value"], "int | None"]
"""Gives an integer value that is known without running the program, sign-extended."""

# Any other op with a region may loop for ever, which counts as an effect.
_TERMINATING = (
    *("affine.", "linalg.", "tensor.", "vector.mask", "tosa.cond_if", "memref.alloca_scope"),
    *("scf.if", "scf.index_switch", "scf.for", "scf.parallel", "scf.reduce", "scf.execute_region"),
)


Fold = Callable[["Editor", "ir.Operation"], None]
FOLDS: dict[str, list[Fold]] = {}
"""By the name of an op, or by its dialect's."""


def folds(*names: str) -> Callable[[Fold], Fold]:
    """Have `fold(editor, op)` called on the ops of these names or dialects."""

    def register(fold: Fold) -> Fold:
        for name in names:
            FOLDS.setdefault(name, []).append(fold)
        return fold

    return register


class Editor:
    def __init__(self, ops: list[ir.Operation], evaluate: Evaluate) -> None:
        self.evaluate = evaluate
        self.done: Counter[str] = Counter()
        self.effects: dict[int, Effect] = {}  # those of nested ops included
        self.dead: dict[int, ir.Operation] = {}
        self.skipped: set[int] = set()  # dead, or inside a dead op
        self.previous: dict[ir.Block, ir.Operation] = {}
        """The last op that the folds have passed in each block, dead or alive."""
        for op in ops:
            self.note_effects(op)

    def is_alive(self, op: ir.Operation) -> bool:
        return address(op) not in self.skipped

    def note_effects(self, op: ir.Operation) -> None:
        effect = Effect.NONE if op.name == "tensor.parallel_insert_slice" else own_effects(op)
        if len(op.regions) and not (
            op.name.startswith(_TERMINATING) and all(len(r.blocks) < 2 for r in op.regions)
        ):
            effect |= Effect.OTHER
        self.effects.setdefault(address(op), Effect.NONE)
        while op is not None and effect not in (
            known := self.effects.get(address(op), Effect.NONE)
        ):
            self.effects[address(op)] = known | effect
            op = op.parent

    def effect_of(self, op: ir.Operation) -> Effect:
        if address(op) in self.effects:
            return self.effects[address(op)]
        return Effect.OTHER if len(op.regions) else own_effects(op)

    def is_droppable(self, op: ir.Operation) -> bool:
        """Whether the op matters only through its results."""
        has_purpose = bool(len(op.results) or len(op.regions))
        return has_purpose and not Effect.CHANGE & self.effect_of(op) and not is_terminator(op)

    def replace(self, op: ir.Operation, values: Iterable[ir.Value], fold: str) -> None:
        for result, value in zip(op.results, list(values), strict=True):
            redirect(result, value)
        if any(map(is_used, op.results)):  # unreachable code may yield its own result
            return
        self.dead[address(op)] = op
        self.skipped.update(map(address, within(op)))
        self.done[fold] += 1

    def forward(self, old: ir.Value, new: ir.Value, fold: str) -> None:
        if is_used(old) and old != new:
            old.replace_all_uses_with(new)
            self.done[fold] += 1

    def inline(
        self, op: ir.Operation, region: ir.Region, fold: str, arguments: Sequence[ir.Value] = ()
    ) -> None:
        if not len(region.blocks):
            self.replace(op, [], fold)
            return
        block = region.blocks[0]
        for argument, value in zip(block.arguments, arguments, strict=True):
            redirect(argument, value)
        *body, terminator = block.operations
        for inner in body:
            inner.operation.move_before(op)
        self.replace(op, list(terminator.operands)[terminator.name == "scf.condition" :], fold)
