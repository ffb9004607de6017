"""Watching a run, to keep for each value that it changes the rules that it needed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from eqopt.egraph.engine import Engine
from eqopt.egraph.extract.cost import Cost
from eqopt.egraph.extract.slots import Choice, Slots
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.units import Scope
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.lift import Function
from eqopt.study.derivation import Derivation, Step
from eqopt.study.needs import Needs
from eqopt.study.notation import expression
from eqopt.study.trace import Tracer

_MOST_TERMS = 40


@dataclass
class Change:
    """What happened to one value in one extraction."""

    function: str
    round: int
    value: str
    place: str
    old: str
    new: str
    steps: list[dict[str, str]]
    saving: Cost
    nodes: list[Node]
    """The value's own node, and those that go with it."""
    terms: list[Node]
    """Those that its steps pass through."""


class Explainer(Needs):
    def __init__(self, transcript: bool = False, traces: bool = False) -> None:
        super().__init__()
        self.transcript = [] if transcript else None
        self.tracer = Tracer() if traces else None
        self.engine: Engine | None = None
        self.revisions: list[Revision] = []
        self.changes: list[Change] = []
        self.edits: Counter[str] = Counter()
        self.names: dict[Node, str] = {}
        """Values keep the names that MLIR prints for the input. New ones are numbered on."""
        self.first_lines: dict[Revision, dict[Node, str]] = {}
        self._places: dict[Node, str] = {}
        self._made = 0

    def began(self, engine: Engine, revisions: Sequence[Revision]) -> None:
        self.engine = engine
        self.revisions += revisions
        for revision in revisions:
            if isinstance(function := revision.unit, Function):
                state = ir.AsmState(function.op, use_local_scope=True)
                for node, value in function.values.items():
                    named = value.results[0] if node.type.parts else value
                    name = named.get_name(state)
                    self.names[node] = name.partition("#")[0] if node.type.parts else name
                self._places.update({n: _place(op.location) for n, op in function.ops.items()})
            self.first_lines[revision] = {
                n: self.line(n) for n in revision.nodes() if n.op is not LEAF
            }

    def name(self, node: Node) -> str:
        if node not in self.names:
            self._made += 1
            self.names[node] = f"%{'in' if node.op is LEAF else 'new'}{self._made}"
        return self.names[node]

    def line(self, node: Node) -> str:
        spelled = expression(node, self.name, shows_types=False)
        return f"{self.name(node)} = {spelled} : {node.type}"

    def iterated(self, engine: Engine) -> None:
        if self.tracer:
            self.tracer.note(engine, engine.functions)

    def edited(self, counts: Mapping[str, int]) -> None:
        super().edited(counts)
        self.edits.update(counts)

    def took(self, revision: Revision, rule: str | None, node: Node, better: Node) -> None:
        super().took(revision, rule, node, better)
        below = (
            postorder(node.args, known=[n for n in node.args if revision.uses[n] > 1])
            if rule
            else []
        )
        gone = [node, *(part for part in below if part.args)]
        old, new = expression(node, self.name), expression(better, self.name)
        step = {"rule": rule or "the rules, in its regions", "direction": "forward"}
        scope = revision.scopes[node]
        saving = self._saving([(n.head, scope) for n in gone], [(better.head, scope)])
        self._note(
            revision, node, old, new, [step | {"before": old, "after": new}], saving, gone, []
        )

    def chose(self, engine: Engine, slots: Slots, choice: Choice) -> None:
        super().chose(engine, slots, choice)
        first: dict[int, int] = {}
        for node in slots.nodes if self.transcript is not None else ():
            own = engine.mirror.ids[node]
            if (other := first.setdefault(slots.snapshot.class_of[node], own)) != own:
                assert self.transcript is not None
                self.transcript.append(f"(check (= (Id {other}) (Id {own})))")

    def derived(self, derivation: Derivation, steps: Mapping[Node, list[Step]]) -> None:
        slots = derivation.slots
        shown = {
            derivation.term_of[n]: self.name(n)
            for n in (*reversed([*steps]), *slots.given.values())
        }
        for node in steps:
            shown.setdefault(derivation.chosen[slots.slot_of[node]], self.name(node))

        def spelled(term: Node, own_name: str) -> str:
            """Ops that go are spelled out, but not beyond the values that stay."""
            return expression(term, shown.get, depth=int(shown.get(term, own_name) != own_name))

        claimed: set[Node | int] = set()
        for node, own in steps.items():
            if not own:
                continue
            chain, name = derivation.chain_of(node), self.name(node)
            described = [
                {
                    "rule": step.firing.rule,
                    "direction": step.direction,
                    "before": expression(step.before, shown.get),
                    "after": spelled(step.after, name),
                }
                for step in own
                if step.firing
            ]
            gone, made = _exchange(slots, derivation.choice, node, claimed)
            saving = self._saving([(n.head, slots.revision.scopes[n]) for n in gone], made)
            terms = [
                chain.start,
                *(t for step in own for t in (step.before, step.after)),
                chain.end,
            ]
            terms += _within(terms, shown)
            old, new = expression(chain.start, shown.get), spelled(chain.end, name)
            self._note(slots.revision, node, old, new, described, saving, gone, terms)

    def _note(self, revision: Revision, node: Node, *details: Any) -> None:
        assert self.engine
        where = revision.unit.name, self.engine.rounds, self.name(node), self._places.get(node, "")
        self.changes.append(Change(*where, *details))

    def _saving(
        self, gone: Iterable[tuple[Head, Scope]], made: Iterable[tuple[Head, Scope]]
    ) -> Cost:
        assert self.engine
        signed = [(entry, sign) for some, sign in ((gone, 1), (made, -1)) for entry in some]
        return self.engine.costs.total(((head, scope.loops), n) for (head, scope), n in signed)


def _within(terms: Sequence[Node], named: Collection[Node]) -> list[Node]:
    """Some of what lies between terms and the named values that they read."""
    found = list(terms)
    for term in islice(found, _MOST_TERMS):
        found += [arg for arg in term.args if arg not in named and arg not in found]
    return found[len(terms) :]


def _exchange(
    slots: Slots, choice: Choice, node: Node, claimed: set[Node | int]
) -> tuple[list[Node], list[tuple[Head, Scope]]]:
    """The ops that go with a node and those that come, unless an earlier node has claimed them."""
    gone, stack = [], [node]
    while stack:
        gone.append(stack.pop())
        for arg in gone[-1].args:
            if arg in slots.reach.nodes and slots.slot_of[arg] not in choice and arg not in claimed:
                claimed.add(arg)
                stack.append(arg)
    slot = slots.slot_of[node]
    made, pending = [], [slot] if slots.original.get(slot) is node else []
    while pending:
        option, scope = choice[pending[-1]], slots.places[pending.pop()][1]
        made += [(option.head, scope)] if option.head and scope else []
        fresh = {s for s in option.operands if s not in slots.own and s not in claimed}
        claimed.update(fresh)
        pending += fresh
    return gone, made


def _place(location: Any) -> str:
    line = getattr(location, "start_line", None) if "fused" not in str(location) else None
    return f"line {line}" if line else ""
