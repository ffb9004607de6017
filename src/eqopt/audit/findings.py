"""What an audit can find, and what makes two findings the same."""

from __future__ import annotations

import re
from collections.abc import Hashable
from dataclasses import dataclass

FAULTS = ("wrong", "crash", "invalid", "regression")
KINDS = (*FAULTS, "missed", "unstable")
"""From worst to mildest."""

MERGING = "cse"
"""Stands for the rules of a miss that needs none, but only that equal ops merge."""


@dataclass(frozen=True)
class Finding:
    kind: str
    program: str
    origin: str
    summary: str
    expected: str
    came: str
    ops: tuple[str, ...] = ()
    """The names of the program's ops, less constants and terminators."""
    rules: tuple[str, ...] = ()
    cause: str = ""
    """The message of a crash or of the verifier, less all that varies."""
    saving: int = 0
    """How many more ops came than were expected."""

    @property
    def key(self) -> Hashable:
        return self.kind, frozenset(self.rules) or (self.cause, frozenset(self.ops))

    def shows(self, other: Finding) -> bool:
        """Whether a smaller program's finding is still the one that is being reduced."""
        same_rules = set(other.rules[:1]) <= set(self.rules)
        return (self.kind, self.cause) == (other.kind, other.cause) and same_rules


def cause_in(trouble: str) -> str:
    lines = trouble.splitlines()
    telling = (line for line in lines if re.search("Assertion|error:|ERROR|UNREACHABLE", line))
    message = next(telling, lines[0]).rpartition("error: ")[2]
    return re.sub(r"\w+<.*>|'[if]\d+'|\b(0x[0-9a-f]+|\d+)\b", "_", message)[:200]
