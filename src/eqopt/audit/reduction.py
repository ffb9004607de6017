"""Shrinking a finding's program for as long as it still shows the finding."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from eqopt.audit import modules
from eqopt.audit.cuts import Cutter
from eqopt.audit.examiner import Examiner
from eqopt.audit.findings import MERGING, Finding

_SECONDS = 120
_LINES_AT_ONCE = 600


def reduced(finding: Finding, examiner: Examiner) -> Finding | None:
    """None if it does not show again, now that its program runs alone."""
    deadline, tried = time.monotonic() + _SECONDS, {finding.program}
    smallest, quick = finding, examiner
    if finding.rules and finding.rules != (MERGING,):
        quick = replace(examiner, options=replace(examiner.options, rules=finding.rules))
    while smaller := _smaller(smallest, quick, tried, deadline):
        smallest = smaller
    alone = _first_to_show(smallest, [smallest.program], examiner)
    return alone or _first_to_show(finding, [finding.program], examiner)


def _smaller(
    finding: Finding, examiner: Examiner, tried: set[str], deadline: float
) -> Finding | None:
    candidates = _candidates(finding.program, tried)
    # One failure costs a whole group its run.
    is_failure = finding.kind in ("crash", "invalid")
    count = 1 if is_failure else max(4, min(40, _LINES_AT_ONCE // finding.program.count("\n")))
    while time.monotonic() < deadline and (group := list(islice(candidates, count))):
        if found := _first_to_show(finding, group, examiner, tried):
            return found
    return None


def _candidates(program: str, tried: set[str]) -> Iterator[str]:
    size, offered = _size(program), set(tried)
    for cut in Cutter(program).cuts():
        text = cut()
        if text and text not in offered and _size(text) < size:
            offered.add(text)
            yield text


def _size(text: str) -> tuple[int, ...]:
    module = modules.read(text)
    everything = sum(1 for _ in modules.ops_in(module.operation))
    return len(modules.working_ops(module)), everything, len(text)


def _first_to_show(
    finding: Finding, programs: list[str], examiner: Examiner, tried: set[str] | None = None
) -> Finding | None:
    examined = examiner.examine([(finding.origin, text) for text in programs], [finding.kind])
    for text, outcome in zip(programs, examined):
        if tried is not None:
            tried.add(text)
        showing = [found for found in outcome.findings if found.shows(finding)]
        if showing:
            return next((f for f in showing if f.rules[:1] == finding.rules[:1]), showing[0])
    return None
