"""Making a function's terms compute what extraction chose.

A slot's value is made where the first of the function's nodes for it stood, or earlier if its
first user needs it there.
"""

from __future__ import annotations

from eqopt.egraph.extract.slots import Choice, Slots
from eqopt.egraph.terms.nodes import Node


def adopt(slots: Slots, choice: Choice) -> None:
    revision, made = slots.revision, dict(slots.given)
    heirs, improved = {}, set()
    for node, anchor in [(node, revision.anchors[node]) for node in slots.nodes]:
        slot = slots.slot_of[node]
        if slot not in choice:
            continue
        if slot not in made:
            _make(slots, choice, slot, anchor, made)
        if made[slot] is not node:
            heirs[node] = made[slot]
            if choice[slot].head is None:
                improved.add(node)
    revision.replace(heirs, improved)
    revision.sweep()


def _make(slots: Slots, choice: Choice, slot: int, anchor: int, made: dict[int, Node]) -> None:
    revision, stack = slots.revision, [slot]
    while stack:
        option = choice[stack[-1]]
        if missing := [operand for operand in option.operands if operand not in made]:
            stack += reversed(missing)
            continue
        slot = stack.pop()
        if slot in made:
            continue
        args = tuple([made[operand] for operand in option.operands])
        node, scope = slots.original.get(slot), slots.places[slot][1]
        assert scope is not None
        if option.head is None:
            made[slot] = args[0]
            continue
        if node is None:
            node = revision.insert(option.head, args, scope, anchor)
        else:
            revision.move_up(node, anchor)
            if option is not slots.own[slot]:
                revision.redefine(node, option.head, args)
        if any(choice[operand].head is None for operand in option.operands):
            revision.refined[node] = None
        made[slot] = node
