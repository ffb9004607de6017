"""A function's terms as a graph that is rewritten destructively, as in MLIR's own driver."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.terms.nodes import Head, Node, postorder, with_args
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.units import Scope, Unit


class Draft:
    """Holds copies of the nodes. Common subexpressions merge and dead ones go after each step."""

    def __init__(self, unit: Unit) -> None:
        self.place: dict[Node, tuple[Scope, int]] = {}
        """The block and position of each live node but the leaves."""
        self.users: dict[Node, dict[Node, None]] = defaultdict(dict)
        self.copy_of: dict[Node, Node] = {}
        self.roots: list[Node] = []
        self._root_uses: Counter[Node] = Counter()
        self._alike: dict[tuple[Head, tuple[Node, ...]], list[Node]] = defaultdict(list)
        self._successor: dict[Node, Node] = {}
        positions = {node: position for position, node in enumerate(unit.definitions)}
        for node in unit.live_nodes():
            if node.op is LEAF:
                self.copy_of[node] = node
            else:
                copy = Node(node.head, tuple(self.copy_of[arg] for arg in node.args))
                self.copy_of[node] = self._add(copy, (unit.definitions[node], positions[node]))
        self.roots = [self.copy_of[root] for root in unit.roots]
        self._root_uses.update(self.roots)

    @classmethod
    def of(cls, roots: Sequence[Node]) -> Draft:
        """A function of one block that returns `roots`."""
        scope = Scope()
        nodes = [node for node in postorder(roots) if node.op is not LEAF]
        return cls(Unit("@main", dict.fromkeys(nodes, scope), list(roots)))

    def nodes(self) -> list[Node]:
        """The live ops, in program order."""
        live = [node for node in postorder(self.roots) if node in self.place]
        return sorted(live, key=lambda node: self.place[node][1])

    def now(self, node: Node) -> Node:
        """What has taken a node's place."""
        while node in self._successor:
            node = self._successor[node]
        return node

    def cost(self, costs: CostModel) -> Cost:
        placed = Counter((node.head, scope.loops) for node, (scope, _) in self.place.items())
        return costs.total(placed.items())

    def outline(self) -> tuple[Any, ...]:
        """Equal for two drafts of one function that have become the same program."""
        numbers: dict[Node, Any] = {}
        rows: list[Any] = []
        for node in postorder(self.roots):
            numbers[node] = node if node.op is LEAF else len(rows)
            rows.append((node.head, *[numbers[arg] for arg in node.args]))
        return (*rows, *[numbers[root] for root in self.roots])

    def replace(self, old: Node, new: Node) -> list[Node]:
        """Put a term in `old`'s place. Gives the nodes that are new or have new operands."""
        place, made = self.place[old], dict[Node, Node]()
        touched = []
        stack = [new]
        while stack:
            node = stack[-1]
            current = self.now(node)
            if node.op is LEAF or current in self.place:
                made[stack.pop()] = current
            elif missing := [arg for arg in node.args if arg not in made]:
                stack += missing
            else:
                copy = with_args(node, tuple(made[arg] for arg in node.args))
                made[stack.pop()] = added = self._add(copy, place)
                touched.append(added)
        if old in made.values():  # it would be its own operand
            self._sweep(touched)
            return []
        pending = [(old, made[new])]
        while pending:
            gone, heir = pending.pop()
            heir = self.now(heir)
            if gone in self.place and gone is not heir:
                touched += self._redirect(gone, heir, pending)
        return [node for node in dict.fromkeys([*touched, self.now(old)]) if node in self.place]

    def _redirect(self, gone: Node, heir: Node, merges: list[tuple[Node, Node]]) -> list[Node]:
        self._successor[gone] = heir
        if gone in self._root_uses:
            self._root_uses[heir] += self._root_uses.pop(gone)
            self.roots = [heir if root is gone else root for root in self.roots]
        users = list(self.users.pop(gone, ()))
        for user in users:
            self._alike[user.head, user.args].remove(user)
            changed = with_args(user, tuple(heir if arg is gone else arg for arg in user.args))
            user.head, user.args = changed.head, changed.args
            self.users[heir][user] = None
            if twin := self._twin(user, self.place[user]):
                merges.append((user, twin))
            self._alike[user.head, user.args].append(user)
        self._sweep([gone])
        return users

    def _add(self, node: Node, place: tuple[Scope, int]) -> Node:
        if twin := self._twin(node, place):
            return twin
        self.place[node] = place
        self._alike[node.head, node.args].append(node)
        for arg in node.args:
            self.users[arg][node] = None
        return node

    def _twin(self, node: Node, place: tuple[Scope, int]) -> Node | None:
        """The same op, in the same block or earlier in one that dominates it."""
        scope, position = place
        for twin in self._alike[node.head, node.args]:
            home, earlier = self.place[twin]
            if home is scope or node.literal:
                self.place[twin] = (home, min(earlier, position))
                return twin
            outer = scope.parent
            while outer and outer is not home:
                outer = outer.parent
            if outer and earlier < scope.start:
                return twin
        return None

    def _sweep(self, doubtful: Iterable[Node]) -> None:
        stack = list(doubtful)
        while stack:
            node = stack.pop()
            if node in self.place and not self.users[node] and node not in self._root_uses:
                del self.place[node]
                self._alike[node.head, node.args].remove(node)
                for arg in node.args:
                    self.users[arg].pop(node, None)
                stack += node.args

    def around(self, node: Node, levels: int = 2) -> list[Node]:
        """A node and its users, as far up as patterns see."""
        found = {node: None}
        for _ in range(levels):
            found.update({user: None for below in list(found) for user in self.users[below]})
        return [node for node in found if node in self.place]
