"""A race in a process of its own, since a back end may crash, hang or change global settings."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import psutil

from eqopt.tuning.back_ends import BY_NAME
from eqopt.tuning.race import Race
from eqopt.tuning.samples import Argument, sample_inputs
from eqopt.tuning.stopwatch import SpeedUp, steady_this_process

_LONGEST_WAIT = 86_400  # an infinite budget is allowed, but not an infinite timer


class Untimed(Exception):
    """Why a program could not be timed."""


class Worker:
    """A call raises `TimeoutError` at the deadline, and `Untimed` if the back end fails."""

    def __init__(self, back_end: str, deadline: float) -> None:
        self._deadline = min(deadline, time.monotonic() + _LONGEST_WAIT)
        self._pipe, theirs = multiprocessing.Pipe()
        lifetime = int(self._deadline - time.monotonic()) + 2
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-m", __name__, back_end, str(theirs.fileno()), str(lifetime)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def start(self, text: str, inputs: Sequence[Argument] | Sequence[np.ndarray]) -> None:
        """On the arrays, or on samples that the child makes up."""
        self._ask("start", text, inputs)

    def run(self, text: str, seconds: float, tolerance: float | None) -> SpeedUp | None:
        result: SpeedUp | None = self._ask("run", text, seconds, tolerance)
        return result

    def close(self) -> None:
        with contextlib.suppress(psutil.Error):
            for compiler in psutil.Process(self._process.pid).children() if self.is_alive else ():
                compiler.kill()
        self._process.kill()
        self._process.wait()
        self._pipe.close()

    def _ask(self, *request: Any) -> Any:
        try:
            self._pipe.send(request)
            if not self._pipe.poll(max(0, self._deadline - time.monotonic())):
                raise TimeoutError
            failure, answer = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.wait()
            raise Untimed("the back end crashed") from None
        if failure:
            raise Untimed(failure)
        return answer


def _serve(name: str, pipe: Connection) -> None:
    steady_this_process()
    while True:
        verb, text, *rest = pipe.recv()
        try:
            if verb == "start":
                [inputs] = rest
                is_data = any(isinstance(entry, np.ndarray) for entry in inputs)
                samples = [list(inputs)] if is_data else sample_inputs(inputs)
                race, answer = Race(BY_NAME[name](), text, samples), None
            else:
                answer = race.run(text, *rest)
        except Exception as error:  # each back end has exception types of its own
            pipe.send((_cause(error), None))
        else:
            pipe.send((None, answer))


def _cause(error: Exception) -> str:
    lines = str(error).strip().splitlines() or [type(error).__name__]
    return next((line for line in lines if "error:" in line), lines[0])[:300]


if __name__ == "__main__":
    signal.alarm(int(sys.argv[3]))  # in case the parent is killed
    with contextlib.suppress(EOFError, ConnectionError):
        _serve(sys.argv[1], Connection(int(sys.argv[2])))
    os._exit(0)
