"""What became of each file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field

REPORT_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class FileReport:
    """One file of a batch. Each field is also a key of its line in `--report`."""

    input: str
    output: str | None = None
    """None if nothing was written."""
    status: str = "failed"
    """`optimised`, `skipped` (done by an earlier run) or `failed`."""
    failure: str | None = None
    """`error`, `counterexample`, `crash`, `time-limit` or `memory-limit`."""
    cost_before: Mapping[str, int] | None = None
    cost_after: Mapping[str, int] | None = None
    stop_reason: str | None = None
    seconds: float = 0.0
    rules_fired: Mapping[str, int] = field(default_factory=dict)
    check: str | None = None
    messages: tuple[str, ...] = ()


def failed(name: str, failure: str, message: str) -> FileReport:
    return FileReport(input=name, failure=failure, messages=(message,))


def json_lines(reports: Iterable[FileReport]) -> str:
    lines = (json.dumps({"version": REPORT_VERSION, **asdict(report)}) for report in reports)
    return "".join(f"{line}\n" for line in lines)
