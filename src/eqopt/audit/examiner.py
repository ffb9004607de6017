"""Judging what a command makes of programs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from eqopt.api import Result, optimize
from eqopt.audit import modules
from eqopt.audit.findings import KINDS, MERGING, Finding, cause_in
from eqopt.audit.optimiser import CRASH, INVALID, OK, SKIPPED, Optimiser, Reply
from eqopt.check import check_modules
from eqopt.check.verdict import COUNTEREXAMPLE, UNDECIDED, Verdict
from eqopt.dialects import records
from eqopt.egraph.extract.cost import Cost
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.ops import never
from eqopt.options import Options

_RUNS = 40
_LIBRARY_TOLERANCE = 1e-5
_NOTHING = Reply(SKIPPED, "")


@dataclass(frozen=True)
class Examined:
    findings: list[Finding]
    is_skipped: bool = False
    is_undecided: bool = False
    warning: str = ""


@dataclass(frozen=True)
class Examiner:
    optimiser: Optimiser
    baseline: Optimiser | None
    options: Options

    def examine(
        self, programs: Sequence[tuple[str, str]], kinds: Collection[str] = KINDS
    ) -> Iterator[Examined]:
        """For each (origin, text). The commands run at once; the judging waits to be asked for."""
        texts = [text for _, text in programs]
        replies = self.optimiser.on_each(texts)
        good = [n for n, reply in enumerate(replies) if reply.status == OK]
        theirs, again = {}, {}
        if self.baseline and "regression" in kinds:
            theirs = dict(zip(good, self.baseline.on_each([texts[n] for n in good])))
        if "unstable" in kinds:
            again = dict(zip(good, self.optimiser.on_each([replies[n].text for n in good])))
        for n, (origin, text) in enumerate(programs):
            others = theirs.get(n, _NOTHING), again.get(n, _NOTHING)
            try:
                examined = self._judge(origin, text, kinds, replies[n], *others)
            except Exception as error:  # a fault of ours must not cost the whole audit
                warning = f"{origin}: warning: eqopt itself failed on it: {error!r}"
                examined = Examined([], is_undecided=True, warning=warning)
            yield examined

    def _judge(
        self,
        origin: str,
        program: str,
        kinds: Collection[str],
        reply: Reply,
        theirs: Reply,
        again: Reply,
    ) -> Examined:
        if reply.status == SKIPPED:
            return Examined([], is_skipped=True)
        module = modules.read(program)
        ops = tuple(op.name for op in modules.working_ops(module))
        found = partial(Finding, program=program, origin=origin, ops=ops)
        if reply.status in (CRASH, INVALID):
            return Examined([_failure(found, reply)])
        findings, output, status = list[Finding](), _tidy(reply.text), None
        if "wrong" in kinds and (verdict := self._check(program, output)):
            status = verdict.status
            if status == COUNTEREXAMPLE:
                summary, came = "the output does not refine the input", f"{output}{verdict.report}"
                return Examined(
                    [found("wrong", summary=summary, expected="the same values", came=came)]
                )
        with suppress(EqoptError):  # what eqopt cannot read or price is no fault of the command
            if theirs.status == OK:
                findings += self._regression(found, program, output, _tidy(theirs.text))
            if "missed" in kinds:
                findings += self._missed(found, output)
        if again.status in (CRASH, INVALID):
            findings.append(replace(_failure(found, again), program=output))
        elif again.status == OK and _differ(output, again.text):
            summary = "a second run changes the output"
            came = f"{_tidy(again.text)}on the second run"
            findings.append(found("unstable", summary=summary, expected=output, came=came))
        return Examined(findings, is_undecided=status == UNDECIDED)

    def _check(self, program: str, output: str) -> Verdict | None:
        if not _differ(program, output):
            return None
        before, after = modules.read(program), modules.read(output)
        tolerance = self.options.tolerance
        if tolerance is None and any(map(_is_library_call, modules.working_ops(before))):
            tolerance = _LIBRARY_TOLERANCE
        return check_modules(before, after, tolerance=tolerance, runs=_RUNS)

    def _regression(
        self, found: partial[Finding], program: str, output: str, theirs: str
    ) -> Iterator[Finding]:
        if not _differ(output, theirs):
            return
        ours, better = self._cost(output), self._cost(theirs)
        verdict = self._check(program, theirs) if better < ours else None
        if better < ours and not (verdict and verdict.status == COUNTEREXAMPLE):
            yield found(
                "regression",
                summary=f"{_count(ours[1])}, where the baseline leaves {better[1]}",
                expected=f"{theirs}as the baseline gives: {better[0]}",
                came=f"{output}{ours[0]}",
                saving=ours[1] - better[1],
            )

    def _missed(self, found: partial[Finding], output: str) -> Iterator[Finding]:
        result = optimize(output, self.options, stats=True)
        if result.errors or result.cost_after >= result.cost_before:
            return
        had, left = (len(modules.working_ops(m)) for m in (modules.read(output), result.module))
        rules = _needed(result)
        for rule in rules:  # each may be a miss of its own
            yield found(
                "missed",
                summary=f"{_count(had)}, where eqopt leaves {left}, by {', '.join(rules)}",
                expected=f"{_tidy(result.ir)}as eqopt gives: {result.cost_after}",
                came=f"{output}{result.cost_before}",
                rules=(rule, *(other for other in rules if other != rule)),
                saving=had - left,
            )

    def _cost(self, text: str) -> tuple[Cost, int]:
        """The count speaks for ops that have no price."""
        cost = optimize(text, self.options, rules="none").cost_before
        return cost, len(modules.working_ops(modules.read(text)))


def _is_library_call(op: Any) -> bool:
    """Whether it is a function such as `asinh` on constants, whose last bits a folder chooses."""
    record = records().get(op.name)
    owners = [getattr(value.owner, "name", "") for value in op.operands]
    is_constant = all(name.endswith(("constant", "const")) for name in owners)
    return bool(record and record.lanes and record.exact is never and is_constant)


def _needed(result: Result) -> list[str]:
    return sorted(result.rules_needed) or [MERGING]


def _failure(found: partial[Finding], reply: Reply) -> Finding:
    cause = cause_in(reply.text)
    return found(reply.status, summary=cause, expected="valid MLIR", came=reply.text, cause=cause)


def _tidy(text: str) -> str:
    module = modules.read(text)
    is_plain = not len(module.operation.attributes) and "dense_resource" not in text
    return modules.text_of(modules.top_ops(module)) if is_plain else text


def _differ(first: str, second: str) -> bool:
    return modules.outline(modules.read(first)) != modules.outline(modules.read(second))


def _count(ops: int) -> str:
    return f"{ops} op{'s' * (ops != 1)}"
