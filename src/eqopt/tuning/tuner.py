"""`--tune`: keep the input, unless another program is measurably faster and agrees with it."""

from __future__ import annotations

import importlib.metadata
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from tqdm import tqdm

from eqopt import __version__
from eqopt.costs import work_function
from eqopt.egraph.terms.errors import EqoptError, missing_extra
from eqopt.egraph.terms.timing import Profile
from eqopt.options import Options
from eqopt.tuning import cache
from eqopt.tuning.back_ends import PACKAGES
from eqopt.tuning.entry import arguments_of, arrays_for, runnable
from eqopt.tuning.leanings import leanings
from eqopt.tuning.stopwatch import SpeedUp
from eqopt.tuning.worker import Untimed, Worker

if TYPE_CHECKING:
    from eqopt.api import Result

_MEASURABLE = 1.03  # two compilations of one program differ by up to this much
_SECONDS_A_RACE = 1.0
_UNCHANGED: dict[str, Any] = {"rules": "none", "canonicalize": False}


def tuned(options: Options, optimise: Callable[[Options], Result], name: str) -> Result:
    """`optimise` runs on the program afresh, with the options that it is given."""
    return _Tuner(options, optimise, name).result()


class _Tuner:
    def __init__(self, options: Options, optimise: Callable[[Options], Result], name: str) -> None:
        assert options.tune
        self.back_end, self.optimise, self.name = options.tune, optimise, name
        self.runner = _runner(self.back_end)
        self.deadline = time.monotonic() + options.tune_budget
        cost = self.back_end if options.cost == "default" else options.cost
        self.asked = options
        self.options = replace(options, tune=None, cost=cost, check=False, inputs=None)
        own, usual = work_function(cost), work_function(self.back_end)
        assert isinstance(usual, Profile)
        self.costs = (
            leanings(own) if isinstance(own, Profile) else {"your cost": cost} | leanings(usual)
        )
        self.input = optimise(replace(self.options, **_UNCHANGED))

    def result(self) -> Result:
        try:
            text = runnable(module := self.input.module)
            given = self.asked.inputs
            inputs = arguments_of(module) if given is None else arrays_for(module, given)
            key = self._key(text, inputs)
            winner, report = self._recalled(key) or self._measured(text, inputs, key)
        except Untimed as cause:
            winner, report = self.input, [f"warning: not tuned, so the input is kept: {cause}"]
        notes = (*winner.notes, *(f"{self.name}: {line}" for line in report))
        return replace(winner, notes=notes)

    def _key(self, text: str, inputs: Sequence[Any]) -> str:
        estimate = str(self.costs.get("the estimate"))
        options = replace(self.options, cost=estimate, tune_budget=1, stats=False)
        files = [Path(file).read_bytes() for file in options.load_rules]
        own = [runnable(self._candidate("your cost").module)] if "your cost" in self.costs else []
        about = (__version__, self.runner, cache.machine(), repr(options))
        data = [entry.tobytes() for entry in inputs if isinstance(entry, np.ndarray)]
        return cache.digest_of(text, *about, *files, *own, *data)

    def _candidate(self, title: str) -> Result:
        return self.optimise(replace(self.options, cost=self.costs[title]))

    def _finished(self, title: str | None, found: Result) -> Result:
        """Checked if that was asked for, and priced by the user's cost, not by a leaning."""
        if self.asked.check:
            choice = {"cost": self.costs[title]} if title else _UNCHANGED
            found = self.optimise(replace(self.asked, tune=None, **choice))
        from eqopt.api import optimize

        plain = Options(rules="none", cost=self.options.cost, allow_unregistered_dialect=True)
        cost = optimize(found.module, plain).cost_before
        return replace(found, cost_before=self.input.cost_before, cost_after=cost)

    def _recalled(self, key: str) -> tuple[Result, list[str]] | None:
        choice = cache.recall(key)
        if choice is None or choice.winner not in (None, *self.costs):
            return None
        found = self._candidate(choice.winner) if choice.winner else self.input
        if cache.digest_of(runnable(found.module)) != choice.digest:
            return None
        return self._finished(choice.winner, found), [
            *choice.report,
            "note: that is from the cache",
        ]

    def _measured(self, text: str, inputs: Sequence[Any], key: str) -> tuple[Result, list[str]]:
        title, best, fastest = None, self.input, _MEASURABLE
        report, is_whole = [], False
        with suppress(TimeoutError):
            for candidate, found, outcome in self._races(text, inputs):
                report.append(f"note: {candidate}: {outcome}")
                if not isinstance(outcome, SpeedUp):
                    continue
                if outcome.low > _MEASURABLE and outcome.median > fastest:
                    title, best, fastest = candidate, found, outcome.median
            is_whole = True
        verdict = f"{fastest:.2f} times faster, by {title}" if title else "the input is kept"
        report.append(f"note: tuned on {self.back_end}: {verdict}")
        if not is_whole:  # and it is not cached, so that a larger budget helps
            report.append("warning: --tune-budget ran out before every candidate was timed")
        else:
            try:
                digest = cache.digest_of(runnable(best.module))
                cache.remember(key, cache.Choice(title, digest, report))
            except (OSError, EqoptError) as error:
                report.append(f"warning: the result is not cached: {error}")
        return self._finished(title, best), report

    def _races(
        self, text: str, inputs: Sequence[Any]
    ) -> Iterator[tuple[str, Result, SpeedUp | str]]:
        seen, worker = {text}, None
        with tqdm(self.costs, "tuning", unit="program", disable=None, leave=False) as titles:
            try:
                for title in titles:
                    if time.monotonic() > self.deadline:
                        raise TimeoutError
                    found = self._candidate(title)
                    if found.errors:
                        raise EqoptError("\n".join(found.errors))
                    if (rival := runnable(found.module)) in seen:
                        continue
                    seen.add(rival)
                    if worker is None or not worker.is_alive:
                        worker = Worker(self.back_end, self.deadline)
                        worker.start(text, inputs)
                    yield title, found, self._race(worker, rival)
            finally:
                if worker:
                    worker.close()

    def _race(self, worker: Worker, rival: str) -> SpeedUp | str:
        seconds = min(_SECONDS_A_RACE, (self.deadline - time.monotonic()) / len(self.costs))
        try:
            return worker.run(rival, seconds, self.options.tolerance) or "its results differ"
        except Untimed as cause:
            return f"it does not run: {cause}"


def _runner(back_end: str) -> str:
    package, extra = PACKAGES[back_end]
    try:
        return f"{package} {importlib.metadata.version(package)}"
    except importlib.metadata.PackageNotFoundError:
        raise missing_extra(f"--tune {back_end}", extra) from None
