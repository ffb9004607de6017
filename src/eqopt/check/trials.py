"""The search for an input on which one function does not refine another."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from eqopt.check import inputs
from eqopt.check.comparison import spelled
from eqopt.check.evaluate import (
    ABORTED,
    EXHAUSTED,
    RETURNED,
    UNDEFINED,
    UNSUPPORTED,
    Outcome,
    evaluate,
    unknown_steps,
)
from eqopt.check.inputs import BITS, EDGES, MODERATE, PLAIN, POISON, POSITIVE, SMALL
from eqopt.check.judge import Arguments, Judge
from eqopt.check.machine import ELEMENTS_PER_STEP, MOST_ELEMENTS, MOST_STEPS, is_foreign
from eqopt.check.program import Block, Name, Program, Step
from eqopt.check.state import Token
from eqopt.check.verdict import COUNTEREXAMPLE, REFINES, UNDECIDED, Verdict
from eqopt.egraph.terms.values import Value

RUNS = 200
"""How many inputs are compared, unless the program is large."""

_LEAST_RUNS = 3
_ATTEMPTS_PER_RUN = 3
_STEPS_PER_RUN = 300  # on average; a larger program gets fewer runs
_STEPS_OF_A_SHORT_RUN = 5000  # many inputs make a loop endless, so runs start on a short budget
_STEPS_OF_A_LARGE_PROGRAM = 100_000  # after these, one input will do
_LONG_RUNS = 1  # how often the whole budget may be used up
_STYLES = (PLAIN, SMALL, EDGES, POSITIVE, EDGES, BITS, EDGES, EDGES, POISON)


class Trials:
    def __init__(
        self, before: Program, after: Program, name: Name, tolerance: float | None, runs: int
    ) -> None:
        self.before, self.after, self.name, self.runs = before, after, name, runs
        self.title = "::".join(f"@{part}" for part in name)
        signature = before.symbols[name].attributes["function_type"].value
        self.declared = signature.inputs
        self.types = [before.contents(type_) for type_ in signature.inputs]
        self.steps = list(before.reachable_steps(name))
        self.new_steps = list(after.reachable_steps(name))
        self.notes: list[str] = []
        self.judge = Judge(before, after, name, tolerance)
        self.freedom = self.judge.freedom
        self._note_leeway(is_asked_for=tolerance is not None)
        self.spent = self.long_runs = self.longest = self.compared = self.informative = 0
        self.skipped: Counter[str] = Counter()
        self.reasons: dict[str, str] = {}
        self.obstacles: dict[str, None] = {}
        self.stumbles: dict[Step | None, Outcome] = {}  # where BEFORE could not be evaluated
        self.visited: set[Block] = set()

    def run(self) -> Verdict:
        if any(t.is_ranked and math.prod(map(abs, t.dims)) > MOST_ELEMENTS for t in self.types):
            return self._verdict(UNDECIDED, f"an argument has more than {MOST_ELEMENTS} elements")
        nodes = [s.node for s in self.steps + self.new_steps if s.node]
        source = inputs.Inputs(
            self.types,
            [*self.types, *(node.type for step in self.steps for node in step.results)],
            [node.literal.scalar for node in nodes if node.literal and node.literal.is_splat],
            self.before.seed,
        )
        for attempt, style in enumerate(itertools.cycle(_STYLES)):
            if self._is_done(attempt):
                break
            if not source.working and attempt % 4 != 2:  # first find sizes and positions that work
                style = (PLAIN, SMALL, SMALL, POSITIVE)[attempt % 4] if attempt < 8 else SMALL
            sizes = source.sizes()
            # Overflow and cancellation would defeat any tolerance.
            floats = MODERATE[attempt % 3] if self.freedom.is_all_rounded else None
            if style == SMALL and self.skipped[ABORTED] > 1 + 4 * self.compared and attempt % 2:
                floats = POSITIVE  # a model asserts that its variances are
            arguments = source.arguments(sizes, style, floats)
            is_wild = style not in MODERATE
            self.judge.has_wild_floats = is_wild and not floats
            outcome, fault = self._try(arguments, is_wild)
            if fault:
                return self._counterexample(arguments, fault)
            if style in MODERATE:
                source.learn(sizes, outcome.steps, outcome.ending == RETURNED)
            if not source.working and self.skipped[UNDEFINED] == 2:
                self.before.invent_zeros()
                self.after.invent_zeros()
        return self._conclude()

    def _note_leeway(self, is_asked_for: bool) -> None:
        leeway = self.freedom.overall
        why = "" if is_asked_for else "as its fastmath flags allow, "
        if leeway.tolerance:
            limit = f"{leeway.tolerance:g}"
            self.notes.append(f"{why}floats may differ by {limit}, on inputs of ordinary size")
        elif leeway.ignores_zero_sign:
            self.notes.append("as its fastmath flags allow, the sign of a zero may differ")

    def _is_done(self, attempts: int) -> bool:
        if not self.types or self.skipped[EXHAUSTED] > max(2, self.runs // 2):
            return attempts > 0
        if self.skipped[UNSUPPORTED] > 8 + 4 * self.compared:
            return True
        budget = self.runs * _STEPS_PER_RUN
        if self.compared and self.spent > max(_STEPS_OF_A_LARGE_PROGRAM, budget):
            return True
        if self.compared < _LEAST_RUNS:
            is_spent = self.spent > 20 * budget and attempts >= 3 * _LEAST_RUNS
            return is_spent or attempts >= 2 * _ATTEMPTS_PER_RUN * self.runs
        is_enough = self.compared >= self.runs or attempts >= _ATTEMPTS_PER_RUN * self.runs
        return is_enough or self.spent > budget

    def _try(self, arguments: Arguments, is_wild: bool) -> tuple[Outcome, str | None]:
        """How BEFORE ends, and what AFTER does wrong."""
        limit = _STEPS_OF_A_SHORT_RUN + 8 * self.longest
        is_long = self.skipped[EXHAUSTED] >= 2 and not self.longest and not is_wild
        if self.long_runs < _LONG_RUNS and (is_long or not self.types):
            limit = MOST_STEPS
        old = evaluate(self.before, self.name, arguments, min(limit, MOST_STEPS))
        sizes = sum(value.data.size for value in arguments if isinstance(value, Value))
        self.spent += old.steps + sizes // ELEMENTS_PER_STEP
        self.long_runs += limit == MOST_STEPS and old.ending == EXHAUSTED
        if old.ending != RETURNED:
            self.skipped[old.ending] += 1
            if limit == MOST_STEPS or old.ending not in self.reasons:
                self.reasons[old.ending] = old.reason
            if old.ending == UNSUPPORTED:
                self.stumbles[old.culprit] = old
            if old.ending != ABORTED:
                return old, None
        new = evaluate(self.after, self.name, arguments, 20 * (_STEPS_OF_A_SHORT_RUN + old.steps))
        self.spent += new.steps
        if new.ending in (EXHAUSTED, UNSUPPORTED):
            self.skipped[UNSUPPORTED] += 1
            self.obstacles[f"AFTER {new}"] = None
            return old, None
        foreign = [[event.name for event in run.events if not event.is_call] for run in (old, new)]
        if foreign[0] != foreign[1] and new.ending != UNDEFINED:
            self.skipped[UNSUPPORTED] += 1
            self.obstacles["the two run different ops of unregistered dialects"] = None
            return old, None
        if old.ending == RETURNED:
            self.compared += 1
            self.informative += _tells_something(old)
            self.longest = max(self.longest, old.steps)
            self.visited |= old.visited | new.visited
        for label in old.outputs.keys() - new.outputs.keys():
            if label.startswith("@") and new.ending == RETURNED:
                self.obstacles[f"AFTER does not use {label}"] = None
        fault = self.judge.fault(arguments, old, new)
        self.spent, self.judge.spent = self.spent + self.judge.spent, 0
        return old, fault

    def _counterexample(self, arguments: Arguments, fault: str) -> Verdict:
        """Report the fault, on the simplest arguments that still show one."""
        budget = self.spent + 20_000
        for place in range(len(arguments)):
            if self.freedom.overall.tolerance and self.types[place].is_float:
                continue  # zeros would turn the fault into a division by zero
            for lanes in _parts(arguments[place]):
                value = arguments[place]
                if self.spent + 2 * self.longest > budget or not isinstance(value, Value):
                    break
                data, poison = value.data.copy(), value.mask.copy()
                if not poison[lanes].any() and np.all(data[lanes] == 0):
                    continue
                data[lanes], poison[lanes] = 0, False
                trial = list(arguments)
                trial[place] = Value(data, poison if poison.any() else None)
                if simpler := self._try(trial, is_wild=True)[1]:
                    arguments, fault = trial, simpler
        lines = [
            f"  %arg{i}: {self.declared[i]} = {spelled(value, self.types[i].width == 1)}"
            for i, value in enumerate(arguments)
        ]
        report = "\n".join([f"{self.title}: counterexample: {fault}", *lines])
        return Verdict(COUNTEREXAMPLE, report, self.name[-1], arguments)

    def _conclude(self) -> Verdict:
        ran = {step for block in self.visited for step in block.steps}
        for step, outcome in self.stumbles.items():
            if step in ran:
                self.notes.append(f"on some other inputs BEFORE {outcome}")
            else:
                self.obstacles[f"BEFORE {outcome}"] = None
        unknown = unknown_steps(self.before, self.name) + unknown_steps(self.after, self.name)
        gaps = {step.name: str(step) for step in reversed(unknown)}
        for program, steps in ((self.before, self.steps), (self.after, self.new_steps)):
            for step in steps:
                if step.name == "func.call":
                    callee = step.attributes["callee"].value
                    if not program.has_body((*step.scope, callee)):
                        gaps[f"@{callee}"] = f"@{callee}, which has no body"
        causes = [f"cannot evaluate {gap}" for gap in sorted(gaps.values())]
        causes += [text for text in self.obstacles if "no meaning is known" not in text][:4]
        count = f"{self.compared} input{'s' * (self.compared != 1)}"
        if causes or self.obstacles:
            if self.compared:
                stood_in = any(map(is_foreign, unknown)) or any(gap[0] == "@" for gap in gaps)
                how = ", with random values from the unknown code" if stood_in else ""
                self.notes.append(f"the two agree on {count}{how}")
            return self._verdict(UNDECIDED, "\n  ".join(causes or self.obstacles))
        if self.judge.doubt:
            why = "it depends on a NaN's bits, a zero's sign or a rounding that BEFORE leaves open"
            return self._verdict(UNDECIDED, f"on one input {self.judge.doubt}; but {why}")
        if not self.compared:
            ending, _ = self.skipped.most_common(1)[0]
            tried = f"on {self.skipped[ending]} of {self.skipped.total()} inputs"
            return self._verdict(
                UNDECIDED, f"BEFORE never returns; {tried} it {ending}: {self.reasons[ending]}"
            )
        if not self.informative:
            return self._verdict(UNDECIDED, f"BEFORE gives nothing but poison on {count}")
        self._note_limits()
        return self._verdict(REFINES, f"AFTER agrees with BEFORE on {count}")

    def _note_limits(self) -> None:
        if self.skipped[EXHAUSTED]:
            self.notes.append(f"{self.skipped[EXHAUSTED]} more inputs ran out of budget")
        if self.before.invented:
            self.notes.append("weights without data were given random values")
        missed = [step for step in self.steps + self.new_steps if self._has_idle_block(step)]
        if missed:
            more = f", and of {len(missed) - 1} more ops" if missed[1:] else ""
            self.notes.append(f"no input reached all the code of {missed[0]}{more}")

    def _has_idle_block(self, step: Step) -> bool:
        blocks = [*step.successors, *(block for region in step.regions for block in region)]
        return step.name != "scf.forall.in_parallel" and not self.visited.issuperset(blocks)

    def _verdict(self, status: str, text: str) -> Verdict:
        notes = "".join(f"\n  note: {note}" for note in self.notes)
        return Verdict(status, f"{self.title}: {status}: {text}{notes}")


def _tells_something(outcome: Outcome) -> bool:
    """False if the outputs have elements and all are poison: anything would refine that."""
    values = [v for v in outcome.outputs.values() if not isinstance(v, Value) or v.data.size]
    if outcome.events or not values:
        return True
    return any(not isinstance(value, Value) or not value.mask.all() for value in values)


def _parts(value: Value | Token) -> Iterator[Any]:
    """What to try zeroing: all of a value, then each element of a small one."""
    if isinstance(value, Value):
        yield ...
        if 1 < value.data.size <= 24:
            yield from np.ndindex(value.data.shape)
