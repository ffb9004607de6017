"""Where a run's time goes."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from eqopt.egraph.observer import Observer


class Stopwatch:
    """CPU seconds by stage. A stage within another counts only for itself."""

    def __init__(self, observer: Observer) -> None:
        self.observer = observer
        self.seconds: dict[str, float] = defaultdict(float)
        self.detail = ""
        self._stages: list[str] = []
        self._since = 0.0

    @contextmanager
    def __call__(self, stage: str) -> Iterator[None]:
        self._charge()
        self._stages.append(stage)
        try:
            yield
        finally:
            self._charge()
            self._stages.pop()

    @property
    def status(self) -> str:
        """What is going on. Another thread may ask."""
        return ", ".join(filter(None, [*self._stages[-1:], self.detail]))

    def _charge(self) -> None:
        now = time.process_time()
        if self._stages:
            self.seconds[self._stages[-1]] += now - self._since
        self._since = now
