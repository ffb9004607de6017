"""Running programs against the one that they would replace."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from eqopt.tuning.back_ends import BackEnd, Call
from eqopt.tuning.samples import agree, finite_share
from eqopt.tuning.stopwatch import SpeedUp, speed_up


class Race:
    def __init__(self, back_end: BackEnd, text: str, samples: Iterable[list[np.ndarray]]) -> None:
        """It runs on the first sample whose results are finite, or else on the nearest to that."""
        self._back_end, best = back_end, 0.0
        program = back_end.load(text)
        for sample in samples:
            inputs = list(map(back_end.put, sample))
            results = _results(program, inputs)
            if (share := finite_share(results)) > best:
                best, self._inputs, self._expected = share, inputs, results
            if best == 1:
                break
        if not best:
            raise ValueError("a result is nowhere finite, so nothing can be compared")
        self._original = program

    def run(self, text: str, seconds: float, tolerance: float | None = None) -> SpeedUp | None:
        """None if the program's results are not the original's."""
        rival, inputs = self._back_end.load(text), self._inputs
        pairs = zip(self._expected, _results(rival, inputs), strict=True)
        if not all(agree(expected, actual, tolerance) for expected, actual in pairs):
            return None
        return speed_up(lambda: self._original(inputs), lambda: rival(inputs), seconds)


def _results(program: Call, inputs: list[object]) -> list[np.ndarray]:
    return [np.asarray(result).copy() for result in program(inputs)]
