"""The records of users' own ops, which need not list their attributes."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.operators import Operator
from eqopt.egraph.terms.ops import Attrs, Op, OpState

OTHERS = "others"
"""`others=ANY` lets a pattern match an op with attributes that it does not name."""

listener: ContextVar[Callable[[str], None]] = ContextVar("listener", default=warnings.warn)
"""Hears why a user's rule or op is not doing what it seems to say."""


def _as_it_is(state: OpState) -> OpState:
    return state


def _holds_only_text(head: Head) -> bool:
    for name, value in head.attrs.items():
        require_text(head.op, name, value)
    return True


def require_text(op: Op, name: str, value: object) -> None:
    if not isinstance(value, str):
        raise TypeError(
            f"the attribute '{name}' of {op} has no declared type, so it cannot be {value!r}: "
            "write it as MLIR does, such as '1 : i32', or give its type in declare(attrs=...)"
        )


@dataclass(frozen=True, eq=False, repr=False)
class OwnOp(Op):
    """An op that a rule file, a PDL pattern or `--pure` brings in."""

    # With a `read`, each use is read anew: MLIR does not list an unregistered op's properties.
    read: Callable[[OpState], OpState | None] | None = _as_it_is

    takes_any_attribute: bool = False
    """Then `attrs` is empty, and a head holds each attribute as its text in MLIR."""
    is_declared_pure: bool = True
    """If not, a use is a term only where MLIR knows it to have no effects."""
    algebra: Operator | None = None
    place: str = ""
    """The file and line of its declaration."""

    def is_described_by(self, named: Attrs, head: Head) -> bool:
        """Whether a pattern that names these attributes leaves none of `head`'s out."""
        if not self.takes_any_attribute or OTHERS in named:
            return True
        for name in sorted(head.attrs.keys() - named.keys()):
            listener.get()(
                f"note: a pattern on {self} does not name the attribute '{name}', so it does not "
                "match the ops that have it; name it, or add others=ANY"
            )
            return False
        return True


@cache
def bare_record(name: str, is_declared_pure: bool) -> OwnOp:
    """The record of an op of which nothing is known but, perhaps, that it is pure."""
    return OwnOp(
        name,
        check=_holds_only_text,
        traits=frozenset({"static"} if looks_constant(name) else ()),
        takes_any_attribute=True,
        is_declared_pure=is_declared_pure,
    )


def looks_constant(name: str) -> bool:
    return not {"const", "constant"}.isdisjoint(name.split(".")[1:])
