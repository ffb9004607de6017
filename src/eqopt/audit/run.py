"""An audit from end to end: examine the programs, then reduce and merge what they show."""

from __future__ import annotations

import multiprocessing
import sys
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor
from dataclasses import dataclass, field

from tqdm import tqdm

from eqopt.api import Job
from eqopt.audit import seeds
from eqopt.audit.cuts import Cutter
from eqopt.audit.examiner import Examined, Examiner
from eqopt.audit.findings import KINDS, Finding
from eqopt.audit.optimiser import TRIVIAL
from eqopt.audit.reduction import reduced
from eqopt.egraph.terms.errors import UsageError
from eqopt.options import Options

_WAVE = 32

Program = tuple[str, str]
"""Where it comes from, and its text."""


@dataclass
class Audit:
    programs: int = 0
    skipped: int = 0
    undecided: int = 0
    findings: dict[Hashable, Finding] = field(default_factory=dict)
    occurrences: Counter[Hashable] = field(default_factory=Counter)

    def ranked(self) -> list[Finding]:
        def rank(finding: Finding) -> tuple[int, int, int, str]:
            seen = self.occurrences[finding.key]
            return KINDS.index(finding.kind), -seen, -finding.saving, finding.program

        return sorted(self.findings.values(), key=rank)

    def add(self, finding: Finding) -> None:
        self.findings.setdefault(finding.key, finding)
        self.occurrences[finding.key] += 1


def audit(examiner: Examiner, given: Sequence[Program], count: int, seed: int, jobs: int) -> Audit:
    """With no programs given, `count` seeded ones."""
    result = Audit()
    if examiner.baseline and examiner.baseline.try_out("--baseline").status != 0:
        raise UsageError("error: --baseline: the command fails on a trivial program")
    if examiner.optimiser.try_out("--opt").status != 0:  # then every program would show the same
        given = [("a trivial program", TRIVIAL)]
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(jobs, context, _load_library, (examiner.options,)) as pool:
        if given:
            size = min(seeds.GROUP, -(-len(given) // jobs))
            groups = [given[start : start + size] for start in range(0, len(given), size)]
            tasks = [pool.submit(_examine, examiner, group) for group in groups]
        else:
            numbers = range(-(-count // seeds.GROUP))
            tasks = [pool.submit(_examine_seeded, examiner, count, n, seed) for n in numbers]
        raw: list[Finding] = []
        with tqdm(desc="programs", total=len(given) or count, disable=None, leave=False) as bar:
            for task in tasks:
                for examined in task.result():
                    result.programs += 1
                    result.skipped += examined.is_skipped
                    result.undecided += examined.is_undecided
                    raw += examined.findings
                    if examined.warning:
                        bar.write(examined.warning, sys.stderr)
                    bar.update()
        _merge(raw, result, examiner, pool)
    return result


def _load_library(options: Options) -> None:
    """The evaluator and the seeds need the user's own ops too."""
    Job(options).library.install()


def _examine(examiner: Examiner, programs: Sequence[Program]) -> list[Examined]:
    return list(examiner.examine(programs))


def _examine_seeded(examiner: Examiner, total: int, number: int, seed: int) -> list[Examined]:
    rules = Job(examiner.options).rules
    return _examine(examiner, seeds.programs(rules, total, number, seed))


def _merge(raw: list[Finding], result: Audit, examiner: Examiner, pool: Executor) -> None:
    """Reduce the smallest first, in waves, so that most of the others are known by their turn.

    A program may show several findings. So once one is known, its ops are cut out, and what the
    rest still shows joins the queue.
    """
    with tqdm(desc="reducing", total=len(raw), disable=None, leave=False) as bar:
        while raw:
            raw.sort(key=lambda finding: (len(finding.ops), finding.program))
            wave, rests, raw = _triage(raw, result)
            tasks = [pool.submit(reduced, finding, examiner) for finding in wave]
            for finding, task in zip(wave, tasks):
                if small := task.result():
                    result.add(small)
                    rests += [] if small.rules else [(finding, small)]
                bar.update()
            groups = [
                rests[start : start + seeds.GROUP] for start in range(0, len(rests), seeds.GROUP)
            ]
            for more in pool.map(_remaining, groups, [examiner] * len(groups)):
                raw += more
            bar.total = bar.n + len(raw)


def _triage(
    raw: list[Finding], result: Audit
) -> tuple[list[Finding], list[tuple[Finding, Finding]], list[Finding]]:
    """Those to reduce now; those that are known, each with what it repeats; and those to wait."""
    wave: list[Finding] = []
    known, waiting = [], []
    for finding in raw:
        if twin := _repeated(finding, result.findings.values()):
            result.occurrences[twin.key] += 1
            known += [] if twin.rules else [(finding, twin)]
        elif len(wave) >= _WAVE or _repeated(finding, wave):
            waiting.append(finding)
        else:
            wave.append(finding)
    return wave, known, waiting


def _repeated(finding: Finding, others: Iterable[Finding]) -> Finding | None:
    ops = set(finding.ops)
    for other in others:
        if other.shows(finding) and (finding.rules or ops.issuperset(other.ops)):
            return other
    return None


def _remaining(pairs: list[tuple[Finding, Finding]], examiner: Examiner) -> list[Finding]:
    """What each program shows of its kind without the last op of the finding that it repeats."""
    found = []
    for kind in KINDS:
        rests = [
            (finding.origin, rest)
            for finding, known in pairs
            if finding.kind == kind and len(finding.ops) > len(known.ops) > 0
            if known.ops[-1] in finding.ops
            if (rest := Cutter(finding.program).without(known.ops[-1]))
        ]
        for examined in examiner.examine(rests, [kind]):
            found += [finding for finding in examined.findings if finding.kind == kind]
    return found
