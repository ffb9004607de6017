"""Noticing that a false rule has fired."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from eqopt.egraph.language.laws import Contradiction
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.snapshot import Snapshot
from eqopt.egraph.terms.values import Literal


class Clash(Contradiction):
    """One constant is equal to another, or improves to it."""

    def __init__(self, first: Head, second: Head) -> None:
        super().__init__(f"constants {first.literal} and {second.literal}")
        self.constants = first, second


def check_constants(snapshot: Snapshot, clash: Callable[[Literal, Literal], bool]) -> None:
    for number, members in enumerate(snapshot.rows):
        if len(members) < 2 and number not in snapshot.better:
            continue
        constants = [head for head, _ in members if head.literal]
        for better in snapshot.better.get(number, ()) if constants else ():
            constants += [head for head, _ in snapshot.members(better) if head.literal]
        for other in constants[1:]:
            if clash(constants[0]["value"], other["value"]):
                raise Clash(constants[0], other)


def differ(a: Literal, b: Literal, rounding_may_change: bool) -> bool:
    if a is b or not (a.is_small and b.is_small) or a.data is None or b.data is None:
        return False
    if not a.type.is_float:
        return bool(np.any(a.data != b.data))
    bits = f"u{a.data.dtype.itemsize}"
    same = (a.data.view(bits) == b.data.view(bits)) | (np.isnan(a.data) & np.isnan(b.data))
    return not rounding_may_change and not same.all()
