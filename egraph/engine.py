"""Rounds of proposing, matching and choosing in one e-graph, until nothing changes.

docs/engine.md follows one example through it.
"""

from __future__ import annotations

import time
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from eqopt.egraph.detours import Detours
from eqopt.egraph.extract.adoption import adopt
from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.extract.memory import Ceiling
from eqopt.egraph.extract.patience import patient
from eqopt.egraph.extract.reach import Reach
from eqopt.egraph.extract.search import Solver, extract
from eqopt.egraph.extract.slots import Slots
from eqopt.egraph.language.laws import AnyRule, NormalForm, Records, Rule
from eqopt.egraph.normalise import Normaliser, Proposals
from eqopt.egraph.saturate.answers import Oracle
from eqopt.egraph.saturate.contradictions import check_constants, differ
from eqopt.egraph.saturate.database import Database
from eqopt.egraph.saturate.mirror import Mirror
from eqopt.egraph.saturate.proofs import Proofs
from eqopt.egraph.saturate.saturation import SATURATED, TIMEOUT, Budget, Saturation
from eqopt.egraph.stopwatch import Stopwatch
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.regions import Regions, bodies_of, captures_of
from eqopt.egraph.terms.revision import Revision

_LEAST_NODE_LIMIT = 100_000
_NODES_PER_OP = 10


@dataclass(frozen=True)
class Limits:
    nodes: int | None
    iterations: int
    deadline: float  # on the monotonic clock
    memory_factor: float


class Engine:
    def __init__(
        self,
        rules: Sequence[AnyRule],
        records: Records,
        costs: CostModel,
        limits: Limits,
        stage: Stopwatch,
        solvers: Sequence[Solver] = (),
    ) -> None:
        self.records, self.costs, self.limits, self.solvers = records, costs, limits, solvers
        self.stage, self.observer = stage, stage.observer
        self.stop_reason = SATURATED
        self.rounds = 0
        self.fired: Counter[str] = Counter()
        self.functions: list[Revision] = []
        """All of the module's, since some may share a weight."""

        inexact, fired = {rule.name for rule in rules if rule.pack != "default"}, self.fired
        rules = [rule.as_run(rules) if hasattr(rule, "as_run") else rule for rule in rules]
        forms = [rule for rule in rules if isinstance(rule, NormalForm)]
        self._normaliser = Normaliser(forms, records, costs, self._has_time)
        self._regions: dict[tuple[object, ...], Regions] = {}
        self._ceilings: dict[Revision, Ceiling] = defaultdict(lambda: Ceiling(limits.memory_factor))
        self._detours = Detours(rules, records, costs)
        self.database = Database(self.observer.transcript)
        self.proofs = Proofs(self.database, stage) if self.observer.wants_proofs else None
        self.mirror = Mirror(self.database, self.proofs)
        self.saturation = Saturation(
            Oracle([rule for rule in rules if isinstance(rule, Rule)], records),
            self.database,
            lambda a, b: differ(a, b, rounding_may_change=not inexact.isdisjoint(fired)),
            fired,
            self.proofs,
        )

    def settle(self, revisions: Sequence[Revision]) -> None:
        """Give each function rounds until one leaves it unchanged, or a budget is spent."""
        self.observer.began(self, revisions)
        while revisions and self._may_go_on():
            self.rounds += 1
            proposals = self.prepare(revisions)
            edits = [revision.edits for revision in revisions]
            self.saturate(self.load(revisions, proposals))
            self.conclude(revisions)
            # An improvement may expose a match, and that another, at a cost that is only theirs.
            while (refined := [r for r in revisions if r.refined]) and self._may_go_on():
                self.saturate(self.load(refined, [], everything=False))
                self._choose(refined, everything=False)
            revisions = [
                r for r, before in zip(revisions, edits) if r.edits > before or self._take_ties(r)
            ]

    def renew(self, place: int, revision: Revision) -> None:
        """A function has been lifted again."""
        self._ceilings[revision] = self._ceilings[self.functions[place]]
        self._detours.swept[revision] = self._detours.swept[self.functions[place]]
        self.functions[place] = revision

    def prepare(self, revisions: Sequence[Revision]) -> Proposals:
        self._simplify_regions(revisions)
        proposals = self._propose(revisions)
        return proposals + [(r, *found) for r in revisions for found in self._detours.proposals(r)]

    def load(
        self, revisions: Sequence[Revision], proposals: Proposals, everything: bool = True
    ) -> Budget:
        with self.stage("load"):
            for revision in revisions:
                self.mirror.update(revision)
            for revision, name, pairs in proposals:
                self.mirror.propose(revision, name, pairs)
            earlier = self.saturation.size
            self.saturation.start(surveys=everything)
        ops = sum(len(revision.scopes) for revision in self.functions)
        nodes = self.limits.nodes or max(_LEAST_NODE_LIMIT, _NODES_PER_OP * ops)
        # What earlier saturations have left behind does not count.
        return Budget(nodes + max(0, earlier - ops), self.limits.iterations, self.limits.deadline)

    def saturate(self, budget: Budget) -> None:
        with self.stage("match"):
            while self.stop_reason == SATURATED:
                reason = self.saturation.step(budget)
                self.stage.detail = f"round {self.rounds}, {self.saturation.size:,} nodes"
                self.observer.iterated(self)
                if reason:
                    self.stop_reason = reason
                    return

    def conclude(self, revisions: Sequence[Revision]) -> None:
        """Take the best program, and then what the late normal forms make of it."""
        self._choose(revisions)
        if late := self._propose(revisions, late=True):
            self.load(revisions, late)
            self._choose(revisions)

    def _choose(self, revisions: Sequence[Revision], everything: bool = True) -> None:
        with self.stage("extract"):
            snapshot = self.mirror.read(set(revisions), everything)
            check_constants(snapshot, self.saturation.clash)
            for revision in filter(snapshot.listed.__contains__, revisions):
                if (reach := Reach(revision, snapshot, everything)).nodes:
                    slots = Slots(reach, self.costs)
                    search = partial(extract, slots, self.solvers if everything else ())
                    choice = self._ceilings[revision].fitting(
                        slots, partial(patient, slots, search)
                    )
                    self.observer.chose(self, slots, choice)
                    adopt(slots, choice)

    def _take_ties(self, revision: Revision) -> bool:
        tell = partial(self.observer.took, revision)
        return self._may_go_on() and self._detours.take_ties(revision, tell)

    def _may_go_on(self) -> bool:
        return self.stop_reason == SATURATED and self._has_time()

    def _has_time(self) -> bool:
        if time.monotonic() > self.limits.deadline:
            self.stop_reason = TIMEOUT
        return self.stop_reason != TIMEOUT

    def _simplify_regions(self, revisions: Sequence[Revision]) -> None:
        """Settle each distinct set of bodies once, as functions of their own."""
        users, fresh = [], []
        for revision in revisions:
            for node in revision.nodes():
                if node.head.op.regions and (bodies := bodies_of(node.head)):
                    key = (*bodies, captures := captures_of(node, bodies))
                    if key not in self._regions:
                        self._regions[key] = Regions(bodies, captures)
                        fresh += self._regions[key].revisions
                    users.append((revision, node, self._regions[key]))
        if fresh:
            self.settle(fresh)
        for revision, node, regions in users:
            better = regions.rebuilt(node)
            if better and self.costs.of(better.head) <= self.costs.of(node.head):
                self._take(revision, None, node, better)
        for revision in revisions:
            revision.sweep()

    def _propose(self, revisions: Sequence[Revision], late: bool = False) -> Proposals:
        """What the normal forms say. Ops on constants that they fold need no extraction."""
        proposals: Proposals = []
        with self.stage("normal forms"):
            while revisions:
                found = self._normaliser.propose(revisions, late, self.functions)
                folded = self._take_constants(found, late)
                proposals += [proposal for proposal in found if proposal[0] not in folded]
                revisions = list(folded)
        for _, name, pairs in proposals:
            self.fired[name] += len(pairs)
        return proposals

    def _take_constants(self, proposals: Proposals, late: bool) -> Collection[Revision]:
        """Rules would fold a chain again, one op an iteration. They may still check a lone op."""
        folds = [
            (revision, name, node, better)
            for revision, name, pairs in proposals
            for node, better in pairs
            if better.head.literal and node.head.static and node.args
            if late or any(arg.args for arg in node.args)
        ]
        for revision, name, node, better in folds:
            if node.args:  # the first that folds it has it
                self.fired[name] += 1
                self._take(revision, name, node, better)
        changed = dict.fromkeys(revision for revision, *_ in folds)
        for revision in changed:
            revision.sweep()
        return changed

    def _take(self, revision: Revision, rule: str | None, node: Node, better: Node) -> None:
        self.observer.took(revision, rule, node, better)
        revision.improve(node, better.head, better.args)
