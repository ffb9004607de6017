"""Which of a function's nodes an extraction decides. The rest stay as they are."""

from __future__ import annotations

from collections import Counter, defaultdict

from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.snapshot import Snapshot

_SMALL_FUNCTION = 500
_LEVELS_BELOW_AN_OPERAND = 2
_LEVELS_BELOW_A_MATCH = 3
_ALL_LEVELS = 2**62


class Reach:
    """The nodes that have a choice, those that may move up for them, and those that may die.

    With `thorough`, all that may die is counted, except among the scalars of a large function.
    """

    def __init__(self, revision: Revision, snapshot: Snapshot, thorough: bool = True) -> None:
        self.revision, self.snapshot = revision, snapshot
        self._holders: dict[int, list[Node]] = defaultdict(list)
        for node in dict.fromkeys(snapshot.listed.get(revision, ())):
            if node in revision.scopes or node.head.op is LEAF:
                self._holders[snapshot.class_of[node]].append(node)
        self.nodes: dict[Node, int] = {}
        """Each with the number of levels below it that are followed."""
        self._operands: set[int] = set()  # the classes that an alternative reads
        self.inner_uses: Counter[Node] = Counter()
        self._open_choices()
        self._open_dependants(thorough)

    def holders(self, number: int) -> list[Node]:
        """The function's own nodes in a class."""
        if found := self._holders.get(number):
            return found
        node = self.snapshot.alone.get(number)
        return [node] if node and (node in self.revision.scopes or node.head.op is LEAF) else []

    def _open_choices(self) -> None:
        snapshot, anchors = self.snapshot, self.revision.anchors
        contested = []
        for number, holders in self._holders.items():
            has_others = number in snapshot.better or (
                not holders[0].head.literal
                and sum([number not in operands for _, operands in snapshot.rows[number]]) > 1
            )
            ops = [node for node in holders if node in anchors]
            if ops and (has_others or len(holders) > 1):
                is_deep = number in snapshot.proposed or self._counts_all(ops[0])
                levels = _ALL_LEVELS if is_deep else _LEVELS_BELOW_A_MATCH
                self.nodes.update(dict.fromkeys(ops, levels if has_others else 0))
                contested.append((min([anchors[node] for node in ops]), number))
        # A later node may depend on the one that would use it, so it cannot be taken as given.
        passed: set[int] = set()
        for first, start in sorted(contested):
            stack = [start]
            while stack:
                number = stack.pop()
                if number in passed:
                    continue
                passed.add(number)
                holders = self.holders(number)
                if holders and all(anchors.get(node, -1) < first for node in holders):
                    continue
                for node in holders:
                    if node in anchors:
                        self.nodes.setdefault(node, 0)
                own = [snapshot.row(node) for node in holders[:1]]
                others = list(snapshot.better.get(number, ()))
                for member in snapshot.members(number):
                    (stack if member in own else others).extend(member[1])
                self._operands.update(others)
                stack += others

    def _open_dependants(self, thorough: bool) -> None:
        """Follow the nodes that only open ones use. What an alternative reads will hardly die."""
        revision, nodes, inner_uses = self.revision, self.nodes, self.inner_uses
        stack = list(nodes)
        while stack:
            node = stack.pop()
            for arg in node.args:
                inner_uses[arg] += 1
                if arg in nodes or inner_uses[arg] < revision.uses[arg] or arg.head.op is LEAF:
                    continue
                levels = nodes[node] - 1
                if thorough and self._counts_all(arg):
                    levels = _ALL_LEVELS
                elif self.snapshot.class_of.get(arg) in self._operands:
                    levels = _LEVELS_BELOW_AN_OPERAND
                if levels >= 0:
                    nodes[arg] = levels
                    stack.append(arg)

    def _counts_all(self, node: Node) -> bool:
        type_ = node.head.type
        return len(self.revision.scopes) < _SMALL_FUNCTION or type_.is_shaped or bool(type_.parts)
