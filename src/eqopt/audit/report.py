"""An audit's folder: a reproducer for each finding, a summary, and the JSON report."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from eqopt.audit.examiner import Examiner
from eqopt.audit.findings import KINDS, Finding
from eqopt.audit.run import Audit
from eqopt.files import write_output

VERSION = 1
_OUR_FILE = re.compile(rf"({'|'.join(KINDS)})-\d+\.mlir")
_MOST_LINES = 60


def write_report(result: Audit, examiner: Examiner, folder: Path) -> str:
    """Gives the summary. The reproducers of an earlier audit go, and no other file does."""
    earlier = _listed_in(folder / "report.json")
    counts: Counter[str] = Counter()
    entries = []
    for finding in result.ranked():
        counts[finding.kind] += 1
        name = f"{finding.kind}-{counts[finding.kind]}.mlir"
        write_output(folder / name, _reproducer(finding, examiner))
        entries.append(
            {
                "kind": finding.kind,
                "file": name,
                "summary": finding.summary,
                "occurrences": result.occurrences[finding.key],
                "origin": finding.origin,
                "ops": finding.ops,
                "rules": sorted(finding.rules),
                "expected": finding.expected,
                "came": finding.came,
            }
        )
    report = {
        "version": VERSION,
        "opt": examiner.optimiser.command.words,
        "baseline": examiner.baseline and examiner.baseline.command.words,
        "programs": result.programs,
        "skipped": result.skipped,
        "undecided": result.undecided,
        "counts": {kind: counts[kind] for kind in KINDS},
        "findings": entries,
    }
    summary = "".join(f"{line}\n" for line in _summary(report))
    write_output(folder / "summary.txt", summary)
    write_output(folder / "report.json", json.dumps(report, indent=2) + "\n")
    for stale in earlier - {entry["file"] for entry in entries}:
        (folder / stale).unlink(missing_ok=True)
    return summary


def _listed_in(report: Path) -> set[Any]:
    with suppress(OSError, ValueError, KeyError, TypeError):
        names = [entry["file"] for entry in json.loads(report.read_bytes())["findings"]]
        return set(filter(_OUR_FILE.fullmatch, names))
    return set()


def _summary(report: dict[str, Any]) -> Iterator[str]:
    for entry in report["findings"]:
        ops = ", ".join(dict.fromkeys(entry["ops"]))
        yield f"{entry['file']:20} {entry['occurrences']:4}x  {entry['summary']} [{ops}]"
    found = ", ".join(f"{count} {kind}" for kind, count in report["counts"].items() if count)
    yield (
        f"{report['programs']} programs ({report['skipped']} skipped, "
        f"{report['undecided']} undecided): {found or 'no findings'}"
    )


def _reproducer(finding: Finding, examiner: Examiner) -> str:
    lines = [f"RUN: {examiner.optimiser.command} < %s"]
    if examiner.baseline and finding.kind == "regression":
        lines.append(f"baseline: {examiner.baseline.command}")
    lines += [f"{finding.kind}: {finding.summary}", f"from: {finding.origin}"]
    for title, text in (("expected", finding.expected), ("came", finding.came)):
        lines += ["", f"{title}:", *(f"  {line}" for line in text.splitlines()[:_MOST_LINES])]
    comments = [part for line in lines for part in line.splitlines() or [""]]
    printable = (re.sub(r"[\x00-\x1f]", " ", comment) for comment in comments)
    return (
        "".join(f"// {comment}".rstrip() + "\n" for comment in printable) + f"\n{finding.program}"
    )
