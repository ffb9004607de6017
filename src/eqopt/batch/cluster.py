"""Running on Dask. Inputs, rules and outputs travel as bytes: no folder is shared."""

from __future__ import annotations

import contextlib
import logging
import os
import time
import warnings
from concurrent.futures import Future
from typing import Any

from eqopt.batch.recipe import Recipe
from eqopt.batch.supervisor import Crew
from eqopt.batch.worker import Outcome
from eqopt.egraph.terms.errors import EqoptError, missing_extra

_PATIENCE = 60.0  # seconds without any worker
_crews: dict[str, Crew] = {}  # in a Dask worker: those of the batches that it serves


class Cluster:
    def __init__(self, address: str, recipe: Recipe, build: str) -> None:
        try:
            import cloudpickle
            from distributed import Client
        except ImportError:
            raise missing_extra("--scheduler", "dask") from None
        self._address = address
        self._ticket = (os.urandom(16).hex(), cloudpickle.dumps(recipe), build)
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise EqoptError(f"{address}: error: cannot reach the scheduler: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self._threads, self._counted_at = 0, 0.0
        self._last_seen = time.monotonic()

    def capacity(self) -> int:
        """How many files to have under way. Workers come and go, so this looks once a second."""
        now = time.monotonic()
        if now > self._counted_at + 1:
            try:
                self._threads, self._counted_at = sum(self._client.nthreads().values()), now
            except Exception as error:  # Dask has no one type for a lost connection
                raise EqoptError(f"{self._address}: error: lost the scheduler: {error}") from None
        if self._threads:
            self._last_seen = now
        elif now > self._last_seen + _PATIENCE:
            raise EqoptError(f"{self._address}: error: the scheduler has no workers")
        return max(1, 4 * self._threads)

    def submit(self, name: str, data: bytes) -> Future[Outcome]:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            future: Future[Outcome] = self._executor.submit(_optimise, *self._ticket, name, data)
        return future

    def close(self) -> None:
        logger = logging.getLogger("distributed")
        level = logger.level
        logger.setLevel(logging.CRITICAL)  # it reports each task that is given up
        try:
            with contextlib.suppress(Exception):  # a worker that is missed stops its crew when idle
                self._executor.shutdown(wait=False)
                self._client.run(_dismiss, self._ticket[0], callback_timeout=5, on_error="ignore")
            self._client.close(timeout=5)
        finally:
            logger.setLevel(level)


def _optimise(batch: str, recipe: Any, build: str, name: str, data: bytes) -> Outcome:
    import cloudpickle

    crew = _crews.get(batch) or _crews.setdefault(batch, Crew(cloudpickle.loads(recipe), build))
    return crew.optimise(name, data)


def _dismiss(batch: str) -> None:
    if crew := _crews.pop(batch, None):
        crew.dismiss()
