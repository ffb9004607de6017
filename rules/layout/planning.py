"""Running the laws of views: layouts spread over the ops, and the best plans are proposed.

In the e-graph, each pair of a value's layouts would be a node. Here each layout is one view.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from eqopt.egraph.language.laws import Program
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.roles import Axes, Transpose, role_of
from eqopt.egraph.terms.types import Unfit
from eqopt.rules.layout import choice
from eqopt.rules.layout.families import NEVER, Family, Layouts, Placement
from eqopt.rules.layout.layouts import AnyView
from eqopt.rules.layout.multiples import known_multiples
from eqopt.rules.layout.passages import RESULT, Moved, Passage, moved, passage_of
from eqopt.rules.layout.views import View, between, composed, view_of

# An op keeps the layouts that reach it first, so that time grows in step with the program.
_MOST_PLACEMENTS = 12
_NEAR = 6  # ops from the view that a layout comes from. Further on, a mere reshape fills up to:
_MOST_FAR_PLACEMENTS = 4

Proposals = dict[str, list[tuple[Node, Node]]]
_Passed = tuple[Axes, Moved, frozenset[str]]
"""The layout of each tensor, the op on them, and the laws that allow it."""


class Move(NamedTuple):
    """What a named law allows: views that reorder elements, or that do not, to pass some ops."""

    name: str
    ops: Collection[Op]
    passage: Callable[[Head], Passage]
    reorders: bool
    rises: bool
    sinks: Callable[[Node], bool] | None


class Laws(NamedTuple):
    moves: tuple[Move, ...]
    names: frozenset[str]
    """Those of all the rules that are on."""


@dataclass(frozen=True)
class _Op:
    """All that decides in which layouts an op can work. The layers of a model share these."""

    head: Head
    tensors: tuple[tuple[Layouts, int], ...]
    """The layouts that its operands and its result have."""
    rising: tuple[Move, ...]
    sinking: tuple[Move, ...]
    _known: dict[tuple[int, int], _Passed | None] = field(default_factory=dict, compare=False)

    def passed(self, tensor: int, layout: int) -> _Passed | None:
        if (tensor, layout) not in self._known:
            self._known[tensor, layout] = None
            with suppress(Unfit):
                self._known[tensor, layout] = self._pass(tensor, layout)
        return self._known[tensor, layout]

    def _pass(self, tensor: int, layout: int) -> _Passed | None:
        layouts, own = self.tensors[tensor]
        view = between(layouts.views[own], layouts.views[layout])
        allowed = self.rising if tensor == RESULT else self.sinking
        moves = [move for move in allowed if move.reorders == view.reorders]
        if not moves or (found := moved(moves[0].passage, self.head, tensor, view)) is None:
            return None
        pairs = zip(self.tensors, found.views)
        numbers = tuple(it.number(composed(it.views[n], further)) for (it, n), further in pairs)
        return numbers, found, frozenset(move.name for move in moves)


def _joining_laws(node: Node) -> tuple[str, ...]:
    """The laws that compose a view op with the one that it reads."""
    chain = (node, node.args[0], node.args[0].args[0])
    outer, inner, first = (
        "transpose" if role_of(it.head, Transpose) else "reshape" for it in chain
    )
    is_around = (outer, inner, first) == ("transpose", "reshape", "transpose")
    return (f"{outer}_of_{inner}", *["transposes_around_reshape"] * is_around)


class Planner:
    def __init__(self, program: Program, laws: Laws) -> None:
        self.program, self.laws = program, laws
        self.price = program.price or (lambda head: 1 + (0 if head.static else head.op.work(head)))
        self.multiples = known_multiples(program.nodes)
        movers = (node.head for node in program.nodes if node.head.op in AnyView and node.args)
        self.likes = list(
            {(head.op, head.type.element): head for head in movers if view_of(head)}.values()
        )
        self.kinds: dict[tuple[object, ...], Layouts] = {}
        self.places: dict[Node, tuple[Family, int]] = {}
        self.joined_by: dict[Node, tuple[str, ...]] = {}
        """For each view op, the laws that compose its chain."""
        self.ops: dict[Family, _Op] = {}
        self.alike: dict[_Op, _Op] = {}
        self.users: dict[Family, list[tuple[Family, int]]] = defaultdict(list)
        self.pending: deque[tuple[Family, int, int]] = deque()
        self.seen: set[tuple[Family, int]] = set()
        self.found: dict[tuple[Family, Axes], Placement] = {}

    def proposals(self) -> Proposals:
        self._read()
        self._spread()
        nodes, places = self.program.nodes, self.places
        families = [places[n][0] for n in nodes if n in places and places[n][0].base is n]
        self._fix()
        builder = _Builder(self)
        for choose in (choice.cheapest, choice.sunk, choice.risen):
            builder.add(families, choose(families))
        return builder.proposals

    def _place(self, node: Node) -> tuple[Family, int]:
        if node not in self.places:
            dialect = node.op.name.partition(".")[0]
            key = node.type, node.static, self.multiples.get(node, 1), dialect
            if key not in self.kinds:
                likes = sorted(self.likes, key=lambda like: not like.op.name.startswith(dialect))
                self.kinds[key] = Layouts(*key[:3], tuple(likes), self.price)
            self.places[node] = Family(node, self.kinds[key]), 0
        return self.places[node]

    def _read(self) -> None:
        moves_of = cache(lambda op: [move for move in self.laws.moves if op in move.ops])
        for node in self.program.nodes:
            head = node.head
            if head.op in AnyView and node.args and (view := view_of(head)):
                with suppress(Unfit):
                    self._read_view(node, view)
            elif not head.static and head.type.is_shaped and (moves := moves_of(head.op)):
                self._read_op(node, moves)

    def _read_view(self, node: Node, view: View) -> None:
        source = node.args[0]
        family, layout = self._place(source)
        laws: tuple[str, ...] = ()
        if source in self.joined_by:
            joining = _joining_laws(node)
            may_lead_to = ["transposes_around_reshape"] * ("reshape_of_transpose" in joining)
            if self.laws.names.isdisjoint((*joining, *may_lead_to)):
                return
            laws = (*self.joined_by[source], *joining)
        layout = family.layouts.number(composed(family.layouts.views[layout], view))
        self.places[node], self.joined_by[node] = (family, layout), tuple(dict.fromkeys(laws))
        family.members.append((node, layout))
        self._reach(family, layout)
        self._reach(family, 0)

    def _read_op(self, node: Node, moves: list[Move]) -> None:
        for passage in dict.fromkeys(move.passage for move in moves):
            with suppress(Unfit):
                operands = passage_of(passage, node.head).operands
                needs = tuple(self._place(node.args[index]) for index in operands)
                family, _ = self._place(node)
                family.operands, family.placements[0].needs = operands, needs
                tensors = tuple((it.layouts, layout) for it, layout in (*needs, (family, 0)))
                self.found[family, tuple(layout for _, layout in tensors)] = family.placements[0]
                own = [move for move in moves if move.passage is passage]
                sinking = [move for move in own if move.sinks and move.sinks(node)]
                op = _Op(node.head, tensors, tuple(it for it in own if it.rises), tuple(sinking))
                self.ops[family] = self.alike.setdefault(op, op)
                for tensor, (above, _) in enumerate(needs):
                    self.users[above].append((family, tensor))
                return

    def _reach(self, family: Family, layout: int, distance: int = 0) -> None:
        if family.is_open and (family, layout) not in self.seen:
            self.seen.add((family, layout))
            self.pending.append((family, layout, distance))

    def _spread(self) -> None:
        while self.pending:
            family, layout, distance = self.pending.popleft()
            if family in self.ops:
                self._try(family, RESULT, layout, distance)
            for user, tensor in self.users.get(family, ()):
                self._try(user, tensor, layout, distance)

    def _try(self, family: Family, tensor: int, layout: int, distance: int) -> None:
        """Add the way to compute a value with one of its op's tensors in another layout."""
        layouts_of, _ = self.ops[family].tensors[tensor]
        is_far = distance >= _NEAR and not layouts_of.views[layout].reorders
        if len(family.placements) >= (_MOST_FAR_PLACEMENTS if is_far else _MOST_PLACEMENTS):
            return
        if (found := self.ops[family].passed(tensor, layout)) is None:
            return
        layouts, term, laws = found
        way = self.found.get((family, layouts))
        if way is None:
            needs = tuple(zip([above for above, _ in family.placements[0].needs], layouts))
            way = self.found[family, layouts] = Placement(layouts[RESULT], needs, 1, term)
            family.placements.append(way)
            for other, number in (*needs, (family, way.layout)):
                self._reach(other, number, distance + 1)
        way.laws |= laws

    def _fix(self) -> None:
        """Tell each family what users without a choice read of it, and price the choices."""
        free: Counter[Node] = Counter(node.args[0] for node in self.joined_by)
        for family in self.ops:
            if len(family.placements) == 1:
                family.placements[0].needs, family.operands = (), ()
            free.update(family.base.args[index] for index in family.operands)
            for way in family.placements if family.operands else ():
                way.price += sum(f.price(0, 1 << n) for f, n in way.needs if not f.is_open)
                if way.moved is not None:
                    extra = postorder(way.moved.term.args, way.moved.stand_ins)
                    way.price += sum(self.price(node.head) for node in extra)
        self.held = {node for node in self.places if self.program.uses[node] > free[node]}
        for node in self.held:
            family, layout = self.places[node]
            family.fixed |= 1 << layout


class _Builder:
    """Turns choices into terms. Whatever a choice leaves as it is stays the program's own node."""

    def __init__(self, planner: Planner) -> None:
        self.planner = planner
        self.nodes = {(node.head, node.args): node for node in planner.joined_by}
        self.proposed: set[tuple[Node, Node]] = set()
        self.proposals: Proposals = defaultdict(list)

    def _node(self, head: Head, args: tuple[Node, ...]) -> Node:
        node = self.nodes.get((head, args))
        if node is None:
            node = self.nodes[head, args] = Node(head, args)
        return node

    def add(self, families: Sequence[Family], chosen: choice.Choice) -> None:
        wanted = {family: family.fixed for family in families}
        read = set(self.planner.held)
        for family in families:
            way = chosen.get(family, family.placements[0])
            for above, layout in way.needs:
                wanted[above] |= 1 << layout
            if way.moved is None:
                read.update(family.base.args[index] for index in family.operands)
        values: dict[tuple[Family, int], Node] = {}
        laws: dict[Family, frozenset[str]] = {}
        for family in families:
            way = chosen.get(family, family.placements[0])
            if way.moved is None or not all(need in values for need in way.needs):
                way, laws[family] = family.placements[0], frozenset()
                values[family, 0] = family.base
            else:
                laws[family] = way.laws.union(*(laws[above] for above, _ in way.needs))
                operands = list(family.base.args)
                for index, need in zip(family.operands, way.needs):
                    operands[index] = values[need]
                values[family, way.layout] = way.moved.on(operands, self._node)
            self._convert(family, way.layout, wanted[family], values)
            for node, layout in family.members:
                if node in read and (better := values.get((family, layout), node)) is not node:
                    self._propose(node, better, laws[family])

    def _convert(
        self, family: Family, have: int, wanted: int, values: dict[tuple[Family, int], Node]
    ) -> None:
        for price, start, end, heads in family.layouts.route(have, wanted)[1]:
            if price < NEVER and (family, start) in values:
                x = values[family, start]
                for head in heads:
                    x = self._node(head, (x,))
                values[family, end] = x

    def _propose(self, node: Node, better: Node, laws: frozenset[str]) -> None:
        if (node, better) not in self.proposed:
            self.proposed.add((node, better))
            for name in sorted({*laws, *self.planner.joined_by.get(node, ())}):
                self.proposals[name].append((node, better))
