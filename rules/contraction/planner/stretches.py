"""The multilinear stretches of a program: for one value, the ops that a plan may replace."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from eqopt.egraph.language.laws import Program
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.linear_roles import Biased, BlockSum
from eqopt.egraph.terms.lookups import Lookup, ScatterSum
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import Op
from eqopt.rules.contraction.planner.masks import number_in, range_in
from eqopt.rules.contraction.planner.meanings import Kind, Meaning, meaning_of
from eqopt.rules.contraction.planner.products import Mode

_MOST_OPS = 160
_LOOKED_AT = 8  # ops, in judging what lies behind or ahead of a shared sum

FREE = (Kind.VIEW, Kind.MASK)
ADDING = (Kind.SUM, Kind.PARTS)
SUMMING = (Kind.CONTRACTION, Kind.REDUCTION)
OPTIONAL = (Kind.PARTS, Kind.SLICE, Kind.GUARDED, Kind.SPREAD)
"""The search tries plans with these taken apart, and plans without."""

_SUMS = (roles.Contraction, roles.Reduce, Biased, BlockSum, ScatterSum)


def may_sum(op: Op) -> bool:
    return any(roles.may_play(op, kind) for kind in _SUMS)


def contracts(head: Head) -> bool:
    return bool(roles.role_of(head, roles.Contraction) or roles.role_of(head, Biased))


def _precision(head: Head) -> str:
    """DEFAULT, HIGH and HIGHEST happen to be in alphabetical order."""
    return max(head.attrs.get("precision") or [""])


@dataclass
class Stretch:
    """Its tensors are numbered from the root, which is 0."""

    like: Head
    """The op whose dialect and precision a plan takes, which is the highest inside."""
    nodes: list[Node]
    meanings: dict[int, Meaning] = field(default_factory=dict)
    """Of the ops inside, with their `sources` in `operands`. The other tensors are given."""
    operands: dict[int, tuple[int, ...]] = field(default_factory=dict)
    shared: set[int] = field(default_factory=set)
    """Used more than once, itself or through views."""
    wanted: set[int] = field(default_factory=set)
    """Used outside too."""
    pinned: set[int] = field(default_factory=set)
    """Used outside by an op that no plan can replace."""

    def outline(self) -> Hashable:
        """All that planning depends on, so that the layers of a model are planned once."""
        numbers = {node: number for number, node in enumerate(self.nodes)}
        inside = [
            (meaning._replace(sources=()), self.operands[number], node.head if args else None, args)
            for number, meaning in self.meanings.items()
            for node in [self.nodes[number]]
            for args in [tuple([numbers[arg] for arg in node.args])]
        ]
        tensors = [(node.type, node.static, number_in(node), range_in(node)) for node in self.nodes]
        flags = map(frozenset, (self.meanings, self.shared, self.wanted, self.pinned))
        return self.like, tuple(tensors), tuple(inside), *flags


class Survey:
    """Who uses what in one program."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._meanings: dict[Node, Meaning | None] = {}
        self.users: dict[Node, list[Node]] = defaultdict(list)
        for node in program.nodes:
            for arg in node.args:
                self.users[arg].append(node)

    def meaning(self, node: Node) -> Meaning | None:
        if node not in self._meanings:
            self._meanings[node] = meaning_of(node)
        return self._meanings[node]

    def kind(self, node: Node) -> Kind | None:
        meaning = self.meaning(node)
        return meaning.kind if meaning else None

    def roots(self, through: tuple[Kind, ...]) -> list[Node]:
        """Sums, contractions, and what ops of these kinds make of them. Users come first."""
        found: dict[Node, None] = {}
        for node in self.program.nodes:
            if node.static:
                continue
            sums = may_sum(node.op) and self.kind(node) in (*SUMMING, Kind.SUM, Kind.SPREAD)
            follows = any(
                arg in found and (self.program.uses[arg] == 1 or roles.may_play(node.op, Lookup))
                for arg in node.args
            )
            if sums or (follows and self.kind(node) in through):
                found[node] = None
        return list(reversed(found))

    def _expands(self, node: Node) -> bool:
        """Whether some of a sum is made of much less: an outer product, a low rank, a mask."""
        queue = [node]
        for node in queue:
            meaning = self.meaning(node)
            if meaning is None or len(queue) > 4 * _LOOKED_AT:
                continue
            if meaning.kind is Kind.MASK and number_in(node) is None:
                return True
            combines = meaning.kind not in (*FREE, Kind.REDUCTION) and not node.static
            if combines and 2 * sum(map(self._stored, meaning.sources)) < node.type.size:
                return True
            if meaning.kind not in SUMMING:
                queue += meaning.sources
        return False

    def _stored(self, node: Node) -> int:
        size = node.type.size
        for _ in range(_LOOKED_AT):
            meaning = self.meaning(node)
            if not (meaning and meaning.kind is Kind.VIEW):
                break
            node = meaning.sources[0]
        return min(size, node.type.size)

    def _ends_in(self, node: Node, kinds: tuple[Kind, ...]) -> bool:
        """Whether all that uses it, through any views, is of these kinds."""
        queue = [node]
        for node in queue:
            users = self.users[node]
            if len(users) < self.program.uses[node] or len(queue) > 4 * _LOOKED_AT:
                return False
            for user in users:
                if self.kind(user) is Kind.VIEW:
                    queue.append(user)
                elif self.kind(user) not in kinds:
                    return False
        return True

    def _is_worth_opening(self, node: Node) -> bool:
        """A sum that others need too, as a residual stream is, seldom goes away."""
        is_own = len(set(self.users[node])) == 1 and self._ends_in(node, tuple(Kind))
        return is_own or self._ends_in(node, SUMMING) or self._expands(node)

    def _is_made_of_products(self, node: Node) -> bool:
        for _ in range(_LOOKED_AT):
            meaning = self.meaning(node)
            if not (meaning and meaning.sources):
                break
            if contracts(node.head) or self._expands(node):
                return True
            node = meaning.sources[0]
        return False

    def stretch(self, root: Node, exact: bool = False) -> Stretch | None:
        """With `exact`, one contraction and the views around it."""
        numbers, like, reduction = {root: 0}, None, None
        stretch = Stretch(root.head, [root])
        queue, met = [(root, False)], {root}
        for node, divides in queue:
            meaning = self.meaning(node)
            if meaning is None or len(stretch.meanings) == _MOST_OPS:
                continue
            kind, is_product = meaning.kind, contracts(node.head)
            if exact and not (kind is Kind.VIEW or (kind is Kind.CONTRACTION and like is None)):
                continue
            if divides and kind not in (*FREE, Kind.PRODUCT):
                continue
            if kind in ADDING and node is not root and not self._is_worth_opening(node):
                continue
            if kind in (Kind.SLICE, Kind.GUARDED) and not self._is_made_of_products(node):
                continue
            if node.static and kind in (*SUMMING, Kind.GUARDED):
                continue
            if is_product and (like is None or _precision(node.head) > _precision(like)):
                like = node.head
            reduction = reduction or (node.head if kind is Kind.REDUCTION else None)
            for operand in (*meaning.sources, *node.args):
                if numbers.setdefault(operand, len(numbers)) == len(stretch.nodes):
                    stretch.nodes.append(operand)
            stretch.meanings[numbers[node]] = meaning
            stretch.operands[numbers[node]] = tuple([numbers[x] for x in meaning.sources])
            modes = {f.source: f.mode for product, _ in meaning.terms for f in product.factors}
            for place, source in enumerate(meaning.sources):
                if source not in met and modes.get(place, Mode.PLAIN) < Mode.ONE_HOT:
                    met.add(source)
                    queue.append((source, divides != (modes.get(place) is Mode.INVERSE)))
        like = like or reduction
        if like is None:
            return None
        stretch.like = like
        self._mark_uses(stretch)
        return stretch

    def _mark_uses(self, stretch: Stretch) -> None:
        nodes, uses = stretch.nodes, self.program.uses
        inside = Counter([arg for number in stretch.meanings for arg in nodes[number].args])
        read = Counter([operand for operands in stretch.operands.values() for operand in operands])
        for number in stretch.meanings:
            node = nodes[number]
            if number and (uses[node] > 1 or read[number] > 1):
                stretch.shared.add(number)
            if number and uses[node] > inside[node]:
                stretch.wanted.add(number)
                if not self._ends_in(node, tuple(Kind)):
                    stretch.pinned.add(number)
            if number in stretch.shared and stretch.meanings[number].kind is Kind.VIEW:
                stretch.shared.update(stretch.operands[number])
