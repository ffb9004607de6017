"""What a check concludes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

REFINES, UNDECIDED, COUNTEREXAMPLE = "refines", "undecided", "counterexample"
_EXIT_CODES = {REFINES: 0, UNDECIDED: 3, COUNTEREXAMPLE: 1}  # from best to worst


@dataclass(frozen=True)
class Verdict:
    status: str
    report: str
    function: str = field(default="", compare=False)
    arguments: Sequence[Any] = field(default=(), compare=False, repr=False)
    """With `function`, those of a counterexample."""

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.status]

    @classmethod
    def worst(cls, verdicts: Iterable[Verdict]) -> Verdict:
        """The worst status, with all the reports. Nothing checked is nothing decided."""
        verdicts = list(verdicts) or [cls(UNDECIDED, "undecided: there is no function to run")]
        worst = max(verdicts, key=lambda verdict: list(_EXIT_CODES).index(verdict.status))
        return replace(worst, report="\n".join(verdict.report for verdict in verdicts))
