"""What each rule is worth: the cost that is lost, and the time that is saved, without it."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.language.laws import AnyRule
from eqopt.options import Options
from eqopt.pipeline import Optimiser
from eqopt.study.greedy import TOP_DOWN, Greedy
from eqopt.study.order import greedy_outcome
from eqopt.study.progress import counted
from eqopt.study.subject import Subject, functions_of

_Driver = Callable[[Subject, Sequence[AnyRule]], tuple[Cost, set[str]]]


@dataclass
class Loss:
    """Summed over the programs on which the rule fired."""

    programs: int = 0
    cost_lost: Cost = field(default_factory=Cost)
    seconds_saved: float = 0.0


def ablate(
    subjects: Sequence[Subject], rules: Sequence[AnyRule], costs: CostModel, options: Options
) -> dict[str, dict[str, Loss]]:
    """For each rule, its loss under `greedy` (top-down) and under `saturation`."""

    def greedy(subject: Subject, some: Sequence[AnyRule]) -> tuple[Cost, set[str]]:
        functions = functions_of(subject.module())
        outcome, _ = greedy_outcome(functions, Greedy(some), TOP_DOWN, costs, watch=False)
        return outcome.cost, set(outcome.firings)

    def saturation(subject: Subject, some: Sequence[AnyRule]) -> tuple[Cost, set[str]]:
        optimiser = Optimiser(some, costs, options)
        optimiser.enabled = True  # dead code goes even when the last rule is taken away
        progress = optimiser.run(subject.module())
        return progress.cost_after, set(progress.rules_fired)

    drivers: dict[str, _Driver] = {"greedy": greedy, "saturation": saturation}
    losses = {rule.name: {name: Loss() for name in drivers} for rule in rules}
    for subject in counted(subjects, "programs"):
        for name, drive in drivers.items():
            _, fired = drive(subject, rules)  # also warms the caches
            full, seconds = _timed(drive, subject, rules)
            for rule in counted([r for r in rules if r.name in fired], name):
                cost, fewer = _timed(drive, subject, [r for r in rules if r is not rule])
                loss = losses[rule.name][name]
                loss.programs += 1
                loss.cost_lost = Cost(*(s + a - b for s, a, b in zip(loss.cost_lost, cost, full)))
                loss.seconds_saved += seconds - fewer
    return losses


def _timed(drive: _Driver, subject: Subject, rules: Sequence[AnyRule]) -> tuple[Cost, float]:
    start = time.process_time()
    cost, _ = drive(subject, rules)
    return cost, time.process_time() - start
