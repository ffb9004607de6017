"""Keeping one e-graph in step with the functions that a run edits, and reading it back.

docs/engine.md argues that every equality in the e-graph stays true through an improvement.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from eqopt.egraph.saturate.database import Database, Report
from eqopt.egraph.saturate.proofs import Proofs
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.snapshot import Snapshot


class Mirror:
    """Each node is a row in the class `(Id n)`, where `n` is its number here."""

    def __init__(self, database: Database, proofs: Proofs | None = None) -> None:
        self.database, self.proofs = database, proofs
        self.ids: dict[Node, int] = {}
        self._nodes: list[Node] = []
        self._owners: list[Revision] = []
        self._heads: list[Head] = []  # as they were loaded
        self._seen: set[int] = set()
        self._proposals: list[tuple[Revision, Node, Node]] = []
        self._proposed: set[Node] = set()

    def update(self, revision: Revision) -> None:
        """Load the nodes that are new, and show the rules what has improved.

        To every fact in the e-graph, a class that no rule has seen is a mere variable, so it may
        change its value. Any other keeps it: the node moves to a new class, and its users follow.
        """
        moved = dict.fromkeys(n for n in revision.added if n in revision.scopes or n.op is LEAF)
        changed: dict[Node, None] = {}
        passed, stack = set(), [node for node in revision.refined if node in revision.scopes]
        while stack:
            node = stack.pop()
            if node in passed:
                continue
            passed.add(node)
            if node in moved or self.ids[node] in self._seen:
                moved[node] = None
                stack += revision.users(node)
            else:
                changed[node] = None
        revision.added, revision.refined = [], {}
        for node in changed:
            self.database.drop(self.ids[node], self._heads[self.ids[node]])
            self._heads[self.ids[node]] = node.head
        self._load(revision, list(moved), list(changed))

    def propose(self, revision: Revision, rule: str, pairs: Sequence[tuple[Node, Node]]) -> None:
        """Load what may replace some nodes. The next read, and no later one, offers it."""
        terms = postorder([better for _, better in pairs], known=revision.scopes)
        fresh = [
            n for n in terms if n not in self.ids or (n.op is not LEAF and n not in self._proposed)
        ]
        self._proposed.update(fresh)
        self._load(revision, fresh)
        self._proposals += [(revision, node, better) for node, better in pairs]
        for node, better in pairs if self.proofs else ():
            assert self.proofs
            self.proofs.propose(rule, node, better)

    def _load(self, revision: Revision, nodes: list[Node], changed: Sequence[Node] = ()) -> None:
        self.ids.update(zip(nodes, range(len(self._nodes), len(self._nodes) + len(nodes))))
        self._nodes += nodes
        self._owners += [revision] * len(nodes)
        self._heads += [node.head for node in nodes]
        self.database.load([*nodes, *changed], self.ids)
        if self.proofs:
            self.proofs.load(nodes, changed)

    def read(self, revisions: Collection[Revision], everything: bool) -> Snapshot:
        """The classes that offer a choice; or only what they have gained since the last read."""
        report = self.database.report(everything)
        snapshot = self.snapshot(report, revisions)
        self._seen.update(report.seen)
        self._proposals, self._proposed = [], set()
        return snapshot

    def snapshot(self, report: Report, revisions: Collection[Revision]) -> Snapshot:
        snapshot = Snapshot()
        numbers: dict[Any, int] = {}
        for identity, value in sorted(report.ids, key=lambda entry: entry[0]):
            node, owner = self._nodes[identity], self._owners[identity]
            is_live = node in owner.scopes or node.head.op is LEAF or node in self._proposed
            if is_live and self.ids[node] == identity and owner in revisions:
                snapshot.class_of[node] = numbers.setdefault(value, len(numbers))
                snapshot.listed[owner].append(node)
        _number_in_waves([row for row in report.rows if row[0] not in numbers], numbers)

        snapshot.rows = [[] for _ in numbers]
        rows = defaultdict(set)
        for node, number in list(snapshot.class_of.items()):
            rows[number].add(snapshot.row(node))
        for value, head, operands in report.rows:
            if value in numbers and all(map(numbers.__contains__, operands)):
                rows[numbers[value]].add((head, tuple([numbers[operand] for operand in operands])))
        for number, members in rows.items():
            ordered = snapshot.rows[number] = list(members)
            if len(ordered) > 1:
                ordered.sort(key=lambda member: (member[1], member[0].key))

        edges = [[numbers.get(value, -1) for value in edge] for edge in report.better]
        for worse, better in sorted(edges):
            if worse != better and min(worse, better) >= 0:
                snapshot.better.setdefault(worse, []).append(better)
        for proposal in self._proposals:
            snapshot.propose(*proposal)
        return snapshot


def _number_in_waves(rows: Iterable[tuple[Any, Head, list[Any]]], numbers: dict[Any, int]) -> None:
    """Number each class by the least of its rows whose operands have numbers, if it has one."""
    waiting = defaultdict(list)
    while rows:
        ready = []
        for row in rows:
            if row[0] in numbers:
                continue
            missing = [operand for operand in row[2] if operand not in numbers]
            if missing:
                waiting[missing[0]].append(row)
            else:
                ready.append(([numbers[operand] for operand in row[2]], row[1].key, row[0]))
        ready.sort(key=lambda entry: entry[:2])
        rows = []
        for _, _, value in ready:
            if value not in numbers:
                numbers[value] = len(numbers)
                rows += waiting.pop(value, ())
