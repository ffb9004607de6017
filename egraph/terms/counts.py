"""What is known of a leaf that counts the trips of a loop."""

from __future__ import annotations

from typing import NamedTuple


class Counts(NamedTuple):
    """A multiple of `divisor` from `low` to `high`, read as signed, and never poison.

    A leaf holds it as its attribute `counts`.
    """

    low: int
    high: int
    divisor: int


class Counting(NamedTuple):
    """A `while` goes on as long as the value that it carries at `position` is below `stop`.

    That value rises by `step`, and does not wrap. A bound is None if only the run time knows it.
    """

    position: int
    start: int | None
    stop: int | None
    step: int

    @property
    def trips(self) -> int | None:
        if self.start is None or self.stop is None:
            return None
        return max(0, -((self.start - self.stop) // self.step))
