"""What a check concludes."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

REFINES, UNDECIDED, COUNTEREXAMPLE = "refines", "undecided", "counterexample"
_EXIT_CODES = {REFINES: 0, UNDECIDED: 3, COUNTEREXAMPLE: 1}  # from best to worst


@dataclass(frozen=True)
class Verdict:
    status: str
    report: str

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.status]

    @classmethod
    def worst(cls, verdicts: Iterable[Verdict]) -> Verdict:
        """The worst status, with all the reports. Nothing checked is nothing decided."""
        verdicts = list(verdicts) or [cls(UNDECIDED, "undecided: there is no function to run")]
        status = max((verdict.status for verdict in verdicts), key=list(_EXIT_CODES).index)
        return cls(status, "\n".join(verdict.report for verdict in verdicts))
