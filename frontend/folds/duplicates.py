"""Merging equal loads, and equal pure ops with regions."""

from __future__ import annotations

from eqopt.frontend.bindings import ir
from eqopt.frontend.c_api import address
from eqopt.frontend.folds.editor import Editor
from eqopt.frontend.folds.walking import (
    dominates,
    is_in_fixed_body,
    stays,
    users_of,
    within,
)
from eqopt.frontend.mlir.effects import KNOWS_EFFECTS, Effect, is_terminator
from eqopt.frontend.mlir.literals import is_elided

# Bindings that know no effects lack this too.
_ANY_LOCATION = ir.OperationEquivalenceFlags.IGNORE_LOCATIONS if KNOWS_EFFECTS else None


class Duplicates:
    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.pure: dict[int, list[ir.Operation]] = {}  # by structural hash
        self.reads: dict[ir.Block, dict[int, list[ir.Operation]]] = {}  # since the last write
        self.survivors: set[int] = set()

    def note_writes(self, op: ir.Operation) -> None:
        if Effect.CHANGE & self.editor.effect_of(op):
            self.reads.pop(op.block, None)

    def merge_duplicate(self, op: ir.Operation) -> None:
        effect = self.editor.effect_of(op)
        if effect is Effect.READ:
            self.merge(op, self.reads.setdefault(op.block, {}), "duplicate_read")
        elif effect is Effect.NONE and len(op.regions):
            self.merge(op, self.pure, "duplicate_region_op")

    def merge(self, first: ir.Operation, table: dict[int, list[ir.Operation]], fold: str) -> None:
        """Merge with an equal op. Users follow at once: a long chain takes one call."""
        pending = [first]
        while pending:
            op = pending.pop()
            if not self.editor.is_alive(op) or not len(op.results) or is_in_fixed_body(op):
                continue
            peers = table.setdefault(op.structural_hash(_ANY_LOCATION), [])
            pair = next(filter(None, (self.order_equals(peer, op) for peer in peers)), None)
            if op not in peers and (pair is None or pair[0] == op):
                peers.append(op)
            if pair is not None:
                kept, dropped = pair
                users = users_of(dropped) + (
                    [] if address(kept) in self.survivors else users_of(kept)
                )
                self.survivors.add(address(kept))
                self.editor.replace(dropped, kept.results, fold)
                pending += [user for user in users if not stays(user) and not is_terminator(user)]
                table, fold = self.pure, "duplicate_user"

    def order_equals(
        self, a: ir.Operation, b: ir.Operation
    ) -> tuple[ir.Operation, ir.Operation] | None:
        """Two equal ops, the one that dominates first."""
        if (
            a == b
            or not self.editor.is_alive(a)
            or not a.is_structurally_equivalent(b, _ANY_LOCATION)
        ):
            return None
        if _holds_elided_data(a):
            return None
        return (a, b) if dominates(a, b) else (b, a) if dominates(b, a) else None


def _holds_elided_data(op: ir.Operation) -> bool:
    return any(
        is_elided(attribute) for inner in within(op) for attribute in inner.attributes.values()
    )
