"""Timing two calls against each other, on a machine that may be busy."""

from __future__ import annotations

import ctypes
import math
import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

_SHORTEST_SAMPLE = 0.004
_FEWEST_ROUNDS = 9
_GLIBC_KEEPS_MEMORY = {-1: 2**31 - 1, -4: 0, -8: 1}  # M_TRIM_THRESHOLD, M_MMAP_MAX, M_ARENA_MAX


class SpeedUp(NamedTuple):
    """The median over the rounds, and its 95% confidence interval."""

    median: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.median:.2f} times ({self.low:.2f} to {self.high:.2f})"


def steady_this_process() -> None:
    """Keep to one core and keep freed memory, or threads and page faults decide the ratio."""
    if sys.platform == "linux":
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            for setting in _GLIBC_KEEPS_MEMORY.items():
                mallopt(*setting)


def speed_up(before: Callable[[], object], after: Callable[[], object], seconds: float) -> SpeedUp:
    """The calls take turns at going first, for about `seconds` of CPU time."""
    old, new = _sampler(before), _sampler(after)
    ratios: list[float] = []
    end = time.process_time() + seconds
    while len(ratios) < _FEWEST_ROUNDS or time.process_time() < end:
        times = {sample: sample() for sample in ((old, new) if len(ratios) % 2 else (new, old))}
        ratios.append(times[old] / times[new])
    return summary(ratios)


def summary(ratios: list[float]) -> SpeedUp:
    """The interval is the sign test's, which assumes nothing about the noise."""
    ordered, count = sorted(ratios), len(ratios)
    rank = max(0, math.floor((count - 1.96 * math.sqrt(count)) / 2))
    return SpeedUp(statistics.median(ordered), ordered[rank], ordered[-1 - rank])


def _sampler(call: Callable[[], object]) -> Callable[[], float]:
    def each(repeats: int) -> float:
        start = time.process_time()
        for _ in range(repeats):
            call()
        return max(time.process_time() - start, 1e-9) / repeats

    repeats = math.ceil(_SHORTEST_SAMPLE / max(min(each(1), each(1)), 1e-6))
    return lambda: each(repeats)
