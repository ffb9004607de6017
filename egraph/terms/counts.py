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
