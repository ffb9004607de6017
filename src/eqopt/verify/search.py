"""The search for terms on which a rule fires.

Random terms seldom pass a rare guard. So the search watches which lines of the rule's own code
run, keeps each tape that reaches a new one, and mutates those, as a coverage-guided fuzzer does.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from random import Random
from types import FrameType
from typing import Any

import eqopt.rules
from eqopt.egraph.language.binding import bind
from eqopt.egraph.language.laws import AnyRule, Direction, NormalForm, Program, Records
from eqopt.egraph.language.patterns import Call, Define
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.verify.graphs import random_terms, terms_in
from eqopt.verify.instances import Instantiator
from eqopt.verify.tape import Tape, Tracks, mutated

_FAMILIES = frozenset(map(str, Path(eqopt.rules.__file__).parent.rglob("*.py")))


@dataclass(frozen=True)
class Instance:
    """One rewrite that a rule makes. If it `unions`, each side must refine the other."""

    before: Node
    after: Node
    unions: bool

    @property
    def key(self) -> Hashable:
        numbers: dict[Node, int] = {}
        outline = []
        for node in postorder([self.before, self.after]):
            numbers[node] = len(numbers)
            outline.append((node.head, *[numbers[arg] for arg in node.args]))
        return (*outline, numbers[self.after])


def leaves_of(*roots: Node) -> list[Node]:
    return [node for node in postorder(roots) if node.op is LEAF]


def instances_of(direction: Direction, roots: Sequence[Node], records: Records) -> list[Instance]:
    """As the engine does, take an `equal` that drops an operand for an `improve`."""
    results = [result for result in direction.apply(roots, records) if result is not roots[0]]
    operands, is_equal = set(leaves_of(roots[0])), bool(results) and direction.equates(roots[0])
    return [
        Instance(roots[0], result, is_equal and set(leaves_of(result)) == operands)
        for result in results
    ]


class Search:
    """Yields each new instance of one direction, or of a normal form."""

    def __init__(self, subject: Direction | NormalForm, records: Records, rng: Random) -> None:
        self.records, self.rng, self.tape = records, rng, Tape(rng)
        self.attempts = 0
        self.last_news = 0
        self.lines = 0
        """Of the rule's code that have run: a measure of work that is the same on any machine."""
        self._marks: set[Hashable] = set()
        self._counts: Counter[Hashable] = Counter()
        self._tapes: dict[Hashable, Tracks] = {}
        self._seen: set[Hashable] = set()
        self._attempt: Callable[[], list[Instance]]
        if isinstance(subject, NormalForm):
            self.rule: AnyRule = subject
            ops = [op for op in records.values() if subject.concerns(op) and op.sample]
            self._attempt = lambda: self._propose(subject, ops) if ops else []
        else:
            self.rule = subject.rule
            guards = [self._marked(guard, at) for at, guard in enumerate(subject.guards)]
            watched, maker = replace(subject, guards=tuple(guards)), Instantiator(subject, records)
            self._attempt = lambda: self._apply(watched, maker)
        self._files = {self.rule.function.__code__.co_filename, *_FAMILIES}

    def step(self) -> list[Instance]:
        """Make one attempt, from nothing or from a tape that reached something rare."""
        self.attempts += 1
        tracks: Tracks = {}
        if self._tapes and self.rng.random() < 0.65:
            marks = self.rng.choices(list(self._tapes), k=4)
            tracks = mutated(self._tapes[min(marks, key=self._counts.__getitem__)], self.rng)
        self.tape.load(tracks)
        self._marks.clear()
        found = self._attempt()
        for instance in found:
            self._marks.update(_traits(instance))
        # Sorted, because the order of a set of strings differs from one process to the next.
        for mark in sorted(self._marks, key=repr):
            if mark not in self._tapes:
                self.last_news = self.attempts
            if mark not in self._tapes or self.rng.random() < 0.3:
                self._tapes[mark] = self.tape.tracks
            self._counts[mark] += 1
        return self.unseen(found)

    def unseen(self, instances: Sequence[Instance]) -> list[Instance]:
        keyed = {instance.key: instance for instance in instances}
        new = [instance for key, instance in keyed.items() if key not in self._seen]
        self._seen.update(keyed)
        return new

    def _marked(self, guard: Any, position: int) -> Any:
        """The guard, made to leave a mark when it is reached."""

        def reach(value: Any) -> Any:
            self._marks.add(("guard", position, value is True))
            return value

        if isinstance(guard, Define):
            return Define(guard.name, Call(reach, (guard.expression,)))
        return Call(reach, (guard,))

    def _apply(self, direction: Direction, maker: Instantiator) -> list[Instance]:
        roots = maker.draw(self.tape)
        if roots is None:
            return []
        self._marks.add("matched")
        with self._watching():
            return instances_of(direction, roots, self.records)

    def _propose(self, form: NormalForm, ops: Sequence[Any]) -> list[Instance]:
        if form.example and self.attempts == 1:
            program = Program.of(terms_in(form.example, self.records))
        else:
            program = Program.of(random_terms(self.tape, ops, self.records))
        with self._watching():
            proposals = form.propose(program, self.records)
        return [Instance(before, after, False) for before, after in proposals]

    @contextmanager
    def _watching(self) -> Iterator[None]:
        files, marks = self._files, self._marks

        def on_line(frame: FrameType, event: str, result: Any) -> Any:
            self.lines += 1
            outcome = event == "return" and (result is None or result is False)
            marks.add((frame.f_code.co_name, frame.f_lineno, event, outcome))
            return on_line

        def on_call(frame: FrameType, event: str, _: Any) -> Any:
            return on_line if frame.f_code.co_filename in files else None

        earlier = sys.gettrace()
        sys.settrace(on_call)
        try:
            yield
        finally:
            sys.settrace(earlier)


def _traits(instance: Instance) -> Iterator[Hashable]:
    """What makes one firing unlike the others, so that the search spreads over all kinds."""
    nodes = postorder([instance.before])
    # With one lane, or one long axis, most ways to move lanes are the same.
    yield "long axes", *(min(3, sum(n != 1 for n in node.type.shape or ())) for node in nodes[:4])
    for at, node in enumerate(nodes):
        type_ = node.type
        if at < 3 and type_.shape and type_.rank < 4 and max(type_.shape) > 1:
            yield "unit axes", at, *(extent == 1 for extent in type_.shape)
        yield node.op.name
        yield "element", type_.element.text
        yield "shape", type_.kind, type_.shape and min(*type_.shape, 1), bool(type_.scalable)
        for name, value in node.attrs.items():
            if isinstance(value, (str, bool)) or name == "overflow":
                yield name, value
    yield "result", instance.after.op.name


def turned_round(instance: Instance, other: Direction, records: Records) -> list[Instance]:
    """What the opposite direction makes of a result: the surest way to meet its guards."""
    nodes = postorder([instance.before])
    mentions = [[n for n in nodes if next(bind(s, n, {}), None)] for s in other.sources[1:]]
    return [
        found
        for mentioned in product(*mentions)
        for found in instances_of(other, [instance.after, *mentioned], records)
    ]
