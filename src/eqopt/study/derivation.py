"""The steps that lead from a function's terms to those that extraction chose."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from eqopt.egraph.extract.slots import Choice, Slots
from eqopt.egraph.saturate.proofs import Firing, Proofs
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.snapshot import Snapshot


class Step(NamedTuple):
    """A rule turns `before` into `after`; or, with no firing, `operands` are rewritten."""

    before: Node
    after: Node
    firing: Firing | None
    operands: tuple[Chain, ...] = ()

    @property
    def is_against_firing(self) -> bool:
        return self.firing is not None and self.firing.result is self.before

    @property
    def direction(self) -> str:
        fired_backward = bool(
            self.firing and self.firing.direction and self.firing.direction.backward
        )
        return "backward" if fired_backward != self.is_against_firing else "forward"


@dataclass(eq=False)
class Chain:
    """Steps from `start` to `end`. Chains are shared, as values are."""

    start: Node
    end: Node
    steps: list[Step] = field(default_factory=list)


class Classes:
    """A snapshot's classes and improvements, in the terms of the proofs."""

    def __init__(self, proofs: Proofs, snapshot: Snapshot) -> None:
        self.proofs, self.snapshot = proofs, snapshot
        self.improvements: dict[tuple[Node, Node], list[Firing]] = defaultdict(list)
        for classes, firing in proofs.improvements_by_class():
            if firing.rule:
                self.improvements[classes].append(firing)
        self._terms = terms = {n: proofs.term_of[node] for node, n in snapshot.class_of.items()}
        for number, members in enumerate(snapshot.rows):  # numbered with operands first
            for head, operands in members:
                if number not in terms and all(operand in terms for operand in operands):
                    terms[number] = proofs.closure.term(head, tuple(terms[c] for c in operands))

    def leader(self, number: int) -> Node:
        term = self._terms.get(number) or self.proofs.term_of[self.snapshot.alone[number]]
        return self.proofs.closure.leader(term)


class Derivation:
    """Chains are filled from a worklist, because they nest as deeply as the program does."""

    def __init__(self, classes: Classes, slots: Slots, choice: Choice) -> None:
        self.classes, self.slots, self.choice = classes, slots, choice
        self.closure, self.term_of = classes.proofs.closure, classes.proofs.term_of
        self._chains: dict[tuple[Node, Node | int], Chain] = {}
        self._unfilled: list[tuple[Chain, int | None]] = []
        classes.proofs.refresh(slots.nodes)
        self.chosen = {slot: self.term_of[node] for slot, node in slots.given.items()}
        self._spell_choice()

    def _spell_choice(self) -> None:
        closure = self.closure
        stack = list(self.choice)
        while stack:
            option = self.choice[stack[-1]]
            if missing := [slot for slot in option.operands if slot not in self.chosen]:
                stack += missing
            elif (slot := stack.pop()) not in self.chosen:
                args = tuple(self.chosen[operand] for operand in option.operands)
                self.chosen[slot] = closure.term(option.head, args) if option.head else args[0]

    def chain_of(self, node: Node) -> Chain:
        """From one of the input's nodes to what stands in its place."""
        chain = self._chain(self.term_of[node], self.slots.slot_of[node])
        while self._unfilled:
            unfilled, slot = self._unfilled.pop()
            if slot is None:
                unfilled.steps += self._equality(unfilled.start, unfilled.end)
            else:
                unfilled.steps += self._to_choice(unfilled.start, slot)
        return chain

    def _chain(self, start: Node, goal: Node | int) -> Chain:
        """To an equal term, or to a slot's choice."""
        end, slot = (self.chosen[goal], goal) if isinstance(goal, int) else (goal, None)
        if (start, goal) not in self._chains:
            chain = self._chains[start, goal] = Chain(start, end)
            if start is not end:
                self._unfilled.append((chain, slot))
        return self._chains[start, goal]

    def _equality(self, start: Node, end: Node) -> Iterator[Step]:
        for before, after, firing in self.closure.path(start, end):
            operands = () if firing else tuple(map(self._chain, before.args, after.args))
            yield Step(before, after, firing, operands)

    def _class(self, slot: int) -> Node:
        return self.classes.leader(self.slots.places[slot][0])

    def _to_choice(self, term: Node, slot: int) -> Iterator[Step]:
        closure = self.closure
        while (option := self.choice[slot]).head is None:
            [slot] = option.operands
            candidates = self.classes.improvements[closure.leader(term), self._class(slot)]
            firing = min(candidates, key=lambda f: len(closure.path(term, f.sources[0])))
            yield from self._equality(term, firing.sources[0])
            yield Step(firing.sources[0], firing.result, firing)
            term = firing.result
        end = self.chosen[slot]
        classes = [self._class(operand) for operand in option.operands]
        alike = [
            member
            for member in closure.members[closure.leader(term)]
            if member.head is end.head and [*map(closure.leader, member.args)] == classes
        ]
        if not end.args or slot in self.slots.given:
            alike = [end]
        elif not alike:
            alike = [closure.term(end.head, tuple(classes))]
        nearest = min(alike, key=lambda member: len(closure.path(term, member)))
        yield from self._equality(term, nearest)
        if nearest is not end:
            yield Step(nearest, end, None, tuple(map(self._chain, nearest.args, option.operands)))


def firings_in(chain: Chain, done: set[Chain]) -> Iterator[Step]:
    """A chain's rule steps in order, without those of chains that are `done`, which it joins."""
    stack: list[Chain | Step] = [chain]
    while stack:
        item = stack.pop()
        if isinstance(item, Chain):
            if item not in done:
                done.add(item)
                stack += reversed(item.steps)
        elif item.firing:
            yield from [item] if item.firing.rule else []
        else:
            stack += reversed(item.operands)
