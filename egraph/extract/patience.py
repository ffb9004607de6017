"""Of two improvements close together, taking first the one that builds nothing.

It may bring ops next to each other that a rule would cancel, unless the other has rewritten one
of them by then. The other stays in the e-graph, and is taken a step later if it is still best.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable

from eqopt.egraph.extract.slots import Choice, Slots

_LEVELS = 3  # as deep as patterns look


def patient(slots: Slots, extract: Callable[[], Choice]) -> Choice:
    choice = extract()
    shortcuts = _shortcuts(slots, choice)
    building = {
        slot
        for slot, option in choice.items()
        if option.head is None
        and slot not in shortcuts
        and slots.places[slot][0] not in slots.snapshot.proposed  # those last for one extraction
    }
    if not (shortcuts and building):
        return choice
    waiting = building & _below(slots, shortcuts)
    waiting |= {slot for slot in building if not shortcuts.isdisjoint(_below(slots, [slot]))}
    waiting &= slots.own.keys()
    if not waiting:
        return choice
    for slot in waiting:
        slots.options[slot] = [slots.own[slot]]
    first = extract()
    return first if _shortcuts(slots, first) else choice


def _shortcuts(slots: Slots, choice: Choice) -> set[int]:
    """The slots that give way to a value that the function already has."""
    return {s for s, o in choice.items() if o.head is None and o.operands[0] in slots.own}


def _below(slots: Slots, starts: Iterable[int]) -> set[int]:
    found, level = set[int](), set(starts)
    for _ in range(_LEVELS):
        level = {s for slot in level if slot in slots.own for s in slots.own[slot].operands}
        found |= level
    return found
