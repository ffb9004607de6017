"""Ops that nothing uses, and ops that repeat an earlier one."""

from __future__ import annotations

from collections.abc import Hashable
from itertools import islice

from eqopt.egraph.language.edits import ANY_OP, FUNCTION, edit
from eqopt.egraph.terms.ssa import Block, Effect, Operation, Value
from eqopt.rules.control.walking import blocks_of, dominates, is_droppable, replace

_MOST_SIBLINGS = 8


@edit(ANY_OP)
def unused_op(op: Operation) -> bool:
    """An unused op that at most reads or allocates does nothing."""
    if any(result.is_used for result in op.results) or not is_droppable(op):
        return False
    op.erase()
    return True


def _merge(op: Operation, peers: list[Operation]) -> bool:
    """Replace the op by an equal one that dominates it, or else add it to them."""
    for peer in reversed(peers[-_MOST_SIBLINGS:]):
        if peer.is_alive and dominates(peer, op) and peer.is_equivalent(op):
            return replace(op, peer.results)
    peers.append(op)
    return False


@edit(FUNCTION)
def duplicate_region_op(function: Operation) -> int:
    """Equal pure ops with regions give equal results."""
    seen: dict[Hashable, list[Operation]] = {}
    return sum(
        _merge(op, seen.setdefault(op.fingerprint(), []))
        for op in function.statements()[1:]
        if op.is_alive and op.regions and op.results and op.effect is Effect.NONE
    )


@edit(ANY_OP)
def duplicate_user(op: Operation) -> int:
    """So do the pure ops that a merge has given the same operands, and those in a branch."""
    inside = (
        [inner for block in blocks_of(op) for inner in block.ops] if op.name == "scf.if" else []
    )
    return sum(_merge_with_sibling(one) for one in [*inside, op] if one.is_alive)


def _merge_with_sibling(op: Operation) -> bool:
    if not op.results or op.effect is not Effect.NONE:
        return False
    runs = [list(islice(value.uses, _MOST_SIBLINGS + 1)) for value in op.operands]
    for peer, _ in min(runs, key=len, default=[]):
        if peer is not op and peer.name == op.name and peer.operands == op.operands:
            first, second = (peer, op) if dominates(peer, op) else (op, peer)
            if _merge(second, [first]):
                return True
    return False


@edit(FUNCTION)
def duplicate_read(function: Operation) -> int:
    """Equal reads in one block, with no write between them, give equal results."""
    since_write: dict[Block, dict[Hashable, list[Operation]]] = {}
    count = 0
    for op in function.statements()[1:]:
        if op.is_alive and op.effect & Effect.CHANGE:
            since_write.pop(op.block, None)
        elif op.is_alive and op.effect is Effect.READ and op.results:
            reads = since_write.setdefault(op.block, {})
            count += _merge(op, reads.setdefault(op.fingerprint(), []))
    return count


@edit(FUNCTION)
def repeated_assertion(function: Operation) -> int:
    """An assertion holds if one of the same condition has been passed."""
    passed: dict[Value, Operation] = {}
    count = 0
    for op in function.statements()[1:]:
        if op.name == "cf.assert":
            earlier = passed.get(condition := op.operands[0])
            if earlier is not None and dominates(earlier, op):
                count += replace(op, [])
            else:
                passed[condition] = op
    return count
