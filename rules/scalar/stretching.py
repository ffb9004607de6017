"""Where operands stretch one another, a rule may drop only those that add no extent."""

from __future__ import annotations

from eqopt.rules import DYNAMIC, Literal, Node, computed


@computed
def covers(kept: Node | Literal, *dropped: Node | Literal) -> bool:
    """Whether the operands `dropped` cannot stretch `kept`. One `?` may stretch another."""
    return all(
        other.type.rank == kept.type.rank
        and all(n == 1 or n == m != DYNAMIC for n, m in zip(other.type.dims, kept.type.dims))
        for other in dropped
    )
