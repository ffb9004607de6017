"""Costs that lean one way or another, so that extraction finds different good programs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import Contraction, role_of
from eqopt.egraph.terms.timing import Profile

Preference = Callable[[Head, Contraction], bool]


def _larger_left(head: Head, product: Contraction) -> bool:
    return head.inputs[0].nominal_size >= head.inputs[1].nominal_size


def _larger_right(head: Head, product: Contraction) -> bool:
    return head.inputs[0].nominal_size <= head.inputs[1].nominal_size


def _row_major(head: Head, product: Contraction) -> bool:
    return product.left[-1:] != product.result[-1:] and product.right[-1:] == product.result[-1:]


@dataclass(frozen=True)
class _Leaning(Profile):
    prefers: Preference = _larger_left

    def __call__(self, head: Head) -> int:
        product = role_of(head, Contraction)
        return super().__call__(head) * (2 if product and not self.prefers(head, product) else 1)


def leanings(profile: Profile) -> dict[str, Any]:
    """Each is a value for the `cost` option. The likeliest to win come first."""
    rates = asdict(profile)
    return {
        "the estimate": profile,
        "larger operands on the left": _Leaning(**rates, prefers=_larger_left),
        "larger operands on the right": _Leaning(**rates, prefers=_larger_right),
        "row-major products": _Leaning(**rates, prefers=_row_major),
        "least arithmetic": replace(profile, flops_per_second=profile.flops_per_second / 10),
        "least memory traffic": replace(profile, bytes_per_second=profile.bytes_per_second / 10),
        "the default cost": "default",
    }
