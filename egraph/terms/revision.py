"""A function's terms while a run edits them, between the one lift and the one write-back."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

from eqopt.egraph.terms.nodes import Head, Node, with_args
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.units import Loops, Scope, Unit


class Revision:
    """Edits the unit's own nodes in place, so a node stays one value of the program.

    Each edit takes time in proportion to what it changes.
    """

    def __init__(self, unit: Unit) -> None:
        self.unit = unit
        self.scopes: dict[Node, Scope] = {}
        """The block of each live op."""
        self.anchors: dict[Node, int] = {}
        """The number of the unit's definition at which it stands: never below its operands'."""
        self.uses = Counter(unit.roots)
        self.edits = 0

        self.heirs: dict[Node, Node] = {}
        """What has taken the place of a node."""
        self.remade: set[Node] = set()
        """The nodes that their op in the input no longer computes, or not early enough."""
        self.first_args: dict[Node, tuple[Node, ...]] = {}
        """The operands in the input, of the nodes that now have others."""

        self.added: list[Node] = []
        self.refined: dict[Node, None] = {}
        """Nodes that may now be better than they were. The e-graph empties this and `added`."""

        self._users: dict[Node, list[Node]] = defaultdict(list)  # former ones too
        self._doubtful: list[Node] = []
        self._order: list[Node] | None = unit.live_nodes()
        live, users = set(self._order), self._users
        for anchor, (node, scope) in enumerate(unit.definitions.items()):
            if node in live:
                self.scopes[node], self.anchors[node] = scope, anchor
                for arg in node.args:
                    users[arg].append(node)
        self.uses.update([arg for node in self.scopes for arg in node.args])
        self.added += self._order
        self._leaves = dict.fromkeys(node for node in self._order if node not in self.scopes)

    def nodes(self) -> list[Node]:
        """The live nodes: leaves, and then ops in program order with operands first."""
        if self._order is None:
            self._order = [leaf for leaf in self._leaves if self.uses[leaf]]
            self._order += self.in_order(self.anchors)
        return self._order

    def in_order(self, ops: Collection[Node]) -> list[Node]:
        """In program order. New ops share an anchor, and among those operands come first."""
        done: dict[Node, None] = {}
        for node in sorted(ops, key=self.anchors.__getitem__):
            for arg in node.args:
                if arg not in done and arg in ops:
                    _append_with_operands(node, ops, done)
            done[node] = None
        return list(done)

    def placed_heads(self) -> Counter[tuple[Head, Loops]]:
        return Counter([(node.head, scope.loops) for node, scope in self.scopes.items()])

    def current(self, node: Node) -> Node:
        """What stands for a node now."""
        passed = []
        while node in self.heirs:
            passed.append(node)
            node = self.heirs[node]
        self.heirs.update(dict.fromkeys(passed, node))
        return node

    def users(self, node: Node) -> list[Node]:
        """Some may have read the node only in the past."""
        return [user for user in self._users.get(node, ()) if user in self.scopes]

    def insert(self, head: Head, args: tuple[Node, ...], scope: Scope, anchor: int) -> Node:
        node = Node(head)
        self.scopes[node], self.anchors[node] = scope, anchor
        self.added.append(node)
        self._doubtful.append(node)
        self.redefine(node, head, args)
        return node

    def redefine(self, node: Node, head: Head, args: tuple[Node, ...]) -> None:
        """Compute the same value in another way."""
        self.remade.add(node)
        self._set(node, with_args(Node(head), args).head, args)

    def improve(self, node: Node, head: Head, args: tuple[Node, ...]) -> None:
        """Compute a value that may stand in for the old one."""
        self.redefine(node, head, args)
        self.refined[node] = None

    def move_up(self, node: Node, anchor: int) -> None:
        if anchor < self.anchors[node]:
            self.anchors[node], self._order = anchor, None
            self.remade.add(node)

    def replace(self, heirs: Mapping[Node, Node], improved: Collection[Node]) -> None:
        """Give the users of each node its heir, which is equal to it unless it is `improved`."""
        users = {user: None for node in heirs for user in self.users(node)}
        for user in users:
            args = tuple([heirs.get(arg, arg) for arg in user.args])
            head = with_args(user, args).head
            if head is not user.head or any(arg in improved for arg in user.args):
                self.refined[user] = None
            self._set(user, head, args)
        for node, heir in heirs.items():  # the uses that are left are as a root
            self._use(heir, self.uses.pop(node, 0))
            self._doubtful.append(node)
        self.heirs.update(heirs)

    def sweep(self) -> None:
        """Drop what the edits have left unused."""
        while self._doubtful:
            node = self._doubtful.pop()
            if node in self.scopes and not self.uses[node]:
                del self.scopes[node], self.anchors[node]
                self._release(node.args)

    def _set(self, node: Node, head: Head, args: tuple[Node, ...]) -> None:
        self.first_args.setdefault(node, node.args)
        self._release(node.args)
        for arg in set(args).difference(node.args):
            self._users[arg].append(node)
        for arg in args:
            self._use(arg, 1)
        flipped = [node] if head.static != node.head.static else []
        node.head, node.args = head, args
        while flipped:  # a head says which operands come from constants alone
            for user in self.users(flipped.pop()):
                was_static, user.head = user.head.static, with_args(user, user.args).head
                self.refined[user] = None
                flipped += [user] * (user.head.static != was_static)

    def _use(self, node: Node, count: int) -> None:
        self.uses[node] += count
        if node.head.op is LEAF:
            self._leaves[node] = None

    def _release(self, nodes: Iterable[Node]) -> None:
        self.edits, self._order = self.edits + 1, None
        for node in nodes:
            self.uses[node] -= 1
            self._doubtful.append(node)


def _append_with_operands(node: Node, among: Collection[Node], done: dict[Node, None]) -> None:
    stack = [node]
    while stack:
        if missing := [arg for arg in stack[-1].args if arg not in done and arg in among]:
            stack += reversed(missing)
        else:
            done[stack.pop()] = None
