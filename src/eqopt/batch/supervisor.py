"""Keeping workers warm, and within their limits. Both this machine and Dask's workers use it."""

from __future__ import annotations

import contextlib
import json
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import psutil

from eqopt.batch.recipe import Recipe
from eqopt.batch.report import failed
from eqopt.batch.worker import Outcome
from eqopt.egraph.terms.errors import EqoptError, UsageError

_MB = 1_000_000
_MOST_GROWTH = 400 * _MB  # since start-up; a worker that keeps more than this is replaced
_WATCH_INTERVAL = 0.05
_LONGEST_START = 300.0
_LONGEST_IDLE = 60.0  # a cluster's workers outlive a client that was killed

_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from eqopt.batch.worker import serve; serve(int(sys.argv[2]))"
)


class _Ended(Exception):
    """The worker's process is no more."""


class Worker:
    """A subprocess: a fork is unsafe among threads, and a spawn reruns the user's script."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._process = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-c",
                _START,
                json.dumps([*map(str, sys.path)]),
                str(os.getpid()),
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            start_new_session=True,  # Ctrl-C is for the supervisor
        )
        self._usage = psutil.Process(self._process.pid)
        self._deadline = time.monotonic() + _LONGEST_START
        self._most_memory = math.inf
        self._memory_at_start = 0
        self._exceeded: str | None = None
        self._is_stopped = False
        self._lock = threading.Lock()
        self.build: str | None = None
        self.is_fresh = True
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def claim(self) -> bool:
        """Keep an idle worker from being stopped for its idleness. False if it is too late."""
        with self._lock:
            self._deadline = time.monotonic() + _LONGEST_IDLE
            return self.is_alive and not self._exceeded

    def prepare(self) -> str:
        """Wait until it is ready, and say which build it runs. A bad recipe raises here."""
        if self.build is None:
            try:
                answer = self._ask(_pickled(self._recipe), _LONGEST_START)
            except _Ended:
                raise EqoptError(f"error: a worker {self._end()} as it started") from None
            if isinstance(answer, EqoptError):
                raise answer
            self.build, self._memory_at_start = answer, self._memory()
            if self._recipe.memory_limit:
                self._most_memory = self._recipe.memory_limit * _MB
            if self._most_memory <= self._memory_at_start:
                raise UsageError(
                    f"error: --memory-limit must be above the {self._memory_at_start // _MB} MB "
                    "that a worker needs to start"
                )
        return str(self.build)

    def optimise(self, name: str, data: bytes) -> Outcome:
        start = time.monotonic()
        try:
            outcome: Outcome = self._ask(pickle.dumps((name, data)), self._recipe.time_limit)
        except _Ended:
            message = f"{name}: error: the worker {self._end()}"
            outcome = Outcome(failed(name, self._exceeded or "crash", message))
        seconds = round(time.monotonic() - start, 4)

        room = min(_MOST_GROWTH, (self._most_memory - self._memory_at_start) / 2)
        if outcome.report.failure == "crash" or self._memory() > self._memory_at_start + room:
            self.stop()
        self.is_fresh = False
        return outcome._replace(report=replace(outcome.report, seconds=seconds))

    def stop(self) -> None:
        with self._lock:
            if not self._is_stopped and hasattr(os, "killpg"):
                with contextlib.suppress(OSError):
                    os.killpg(self._process.pid, signal.SIGKILL)  # with any process it started
            self._is_stopped = True
        self._process.kill()
        self._process.wait()

    def _ask(self, request: bytes, seconds: float) -> Any:
        assert self._process.stdin and self._process.stdout
        self._deadline = time.monotonic() + seconds
        try:
            self._process.stdin.write(request)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(5)  # for its own exit status
            self.stop()
            raise _Ended from None
        finally:
            self._deadline = time.monotonic() + _LONGEST_IDLE

    def _watch(self) -> None:
        while self._process.poll() is None:
            time.sleep(_WATCH_INTERVAL)
            with self._lock:
                if time.monotonic() > self._deadline:
                    self._exceeded = "time-limit"
                elif self._memory() > self._most_memory:
                    self._exceeded = "memory-limit"
                if self._exceeded:
                    break
        self.stop()
        for pipe in filter(None, (self._process.stdin, self._process.stdout)):
            with contextlib.suppress(OSError):
                pipe.close()

    def _memory(self) -> int:
        try:
            return int(self._usage.memory_info().rss)
        except psutil.Error:
            return 0

    def _end(self) -> str:
        if self._exceeded == "time-limit":
            return f"ran past the time limit of {self._recipe.time_limit:g} s"
        if self._exceeded == "memory-limit":
            return f"went over the memory limit of {self._recipe.memory_limit} MB"
        status = self._process.returncode
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return f"crashed ({cause})"


class Crew:
    """The workers for one recipe: as many as there are threads that call `optimise` at once."""

    def __init__(self, recipe: Recipe, build: str | None = None) -> None:
        self._recipe, self._build = recipe, build
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._all: list[Worker] = []
        self._is_dismissed = False

    def start(self, count: int) -> str:
        """Start workers side by side, and say which build they run."""
        self._idle = [self._hire() for _ in range(count)]
        with ThreadPoolExecutor(count) as threads:
            try:
                self._build, *_ = threads.map(Worker.prepare, self._idle)
            except BaseException:
                self.dismiss()
                raise
        return str(self._build)

    def optimise(self, name: str, data: bytes) -> Outcome:
        worker = self._take()
        was_fresh = worker.is_fresh
        outcome = self._optimise_on(worker, name, data)
        if outcome.report.failure == "memory-limit" and not was_fresh:
            worker.stop()  # what earlier files left behind must not count against this one
            outcome = self._optimise_on(self._hire(), name, data)
        return outcome

    def dismiss(self) -> None:
        with self._lock:
            self._is_dismissed = True
        for worker in self._all:
            worker.stop()

    def _optimise_on(self, worker: Worker, name: str, data: bytes) -> Outcome:
        try:
            if (build := worker.prepare()) != self._build:
                raise EqoptError(f"error: the batch runs {self._build}, but a worker has {build}")
        except EqoptError:
            worker.stop()
            raise
        outcome = worker.optimise(name, data)
        with self._lock:
            self._idle.append(worker)
        return outcome

    def _take(self) -> Worker:
        with self._lock:
            while self._idle:
                if (worker := self._idle.pop()).claim():
                    return worker
        return self._hire()

    def _hire(self) -> Worker:
        with self._lock:
            if self._is_dismissed:
                raise EqoptError("error: the batch has ended")
            self._all = [*(worker for worker in self._all if worker.is_alive), Worker(self._recipe)]
            return self._all[-1]


def _pickled(recipe: Recipe) -> bytes:
    if not callable(recipe.options.cost):
        return pickle.dumps(recipe)
    import cloudpickle  # unlike pickle, it takes lambdas and the functions of a script

    try:
        return bytes(cloudpickle.dumps(recipe))
    except (pickle.PicklingError, TypeError) as error:
        raise UsageError(f"error: the cost function cannot be sent to a worker: {error}") from None
