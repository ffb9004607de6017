"""Whether one run of AFTER refines one of BEFORE."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import replace

from eqopt.check.evaluate import Outcome
from eqopt.check.refinement import Leeway, difference, show, wrong_lanes
from eqopt.check.state import Token
from eqopt.egraph.terms.values import Value

Leeways = Callable[[str], Leeway | None]
"""For an output's label, how far it may differ; None if it is not to be compared."""


def fault_of(old: Outcome, new: Outcome, leeways: Leeways) -> str | None:
    if old.ending != new.ending:
        return f"BEFORE {old}, but AFTER {new}"
    for i, (was, now) in enumerate(itertools.zip_longest(old.events, new.events), 1):
        if not was or not now or was.name != now.name:
            names = [event.name if event else "missing" for event in (now, was)]
            return f"outside call {i} is {names[0]}, should be {names[1]}"
    seen = _seen(new)
    for key, want in _seen(old).items():
        label, got = key[0], seen.get(key)
        if isinstance(want, Value) and isinstance(got, Value):
            if (leeway := leeways(label)) and (text := difference(want, got, leeway)):
                return f"{label} {text}"
        elif got is not None and (Value in (type(want), type(got)) or want != got):
            return f"{label} is {spelled(got)}, should be {spelled(want)}"
    return None


def without_open_lanes(
    old: Outcome, variants: Iterable[Outcome], leeways: Leeways, like: Outcome | None = None
) -> Outcome | None:
    """`old`, with poison in the lanes that other choices change; None if they change more.

    With `like`, only in the lanes where one of the choices gives what `like` has.
    """
    values, wanted = _seen(old), _seen(like or old)
    for variant in variants:
        theirs = _seen(variant)
        if variant.ending != old.ending or theirs.keys() != values.keys():
            return None
        for key, value in values.items():
            other, target, leeway = theirs[key], wanted.get(key), leeways(key[0])
            if isinstance(value, Value) and isinstance(other, Value) and leeway:
                if not isinstance(target, Value) or other.data.shape != target.data.shape:
                    if like:
                        continue
                    return None
                wrong = wrong_lanes(other, target, leeway)
                is_open = ~wrong if like else wrong | other.mask
                values[key] = Value(value.data, value.mask | is_open)
    return _showing(old, values)


def spelled(value: Value | Token, is_bool: bool = False) -> str:
    return show(value, is_bool) if isinstance(value, Value) else f"the value of {value.origin}"


def _seen(outcome: Outcome) -> dict[tuple[str, int], Value | Token]:
    """What an onlooker sees: by label, and for an operand by the number of its outside call."""
    seen = {
        (f"operand {k} of {event.name}", number): operand
        for number, event in enumerate(outcome.events)
        for k, operand in enumerate(event.operands)
    }
    return seen | {(label, -1): value for label, value in outcome.outputs.items()}


def _showing(outcome: Outcome, seen: dict[tuple[str, int], Value | Token]) -> Outcome:
    events = [
        replace(event, operands=[value for key, value in seen.items() if key[1] == number])
        for number, event in enumerate(outcome.events)
    ]
    outputs = {label: seen[label, -1] for label in outcome.outputs}
    return replace(outcome, events=events, outputs=outputs)
