"""Computing each thing once: repeats, gathers and overlapping slices moved down.

An op that maps an axis gives copies where its operands hold copies along that axis.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import Mapped, Tile
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.picks import Pick
from eqopt.egraph.terms.regions import bodies_of
from eqopt.egraph.terms.roles import role_of
from eqopt.rules import Node, Program, Unfit, normal_form
from eqopt.rules.layout.along import mapped_axes, resized, role
from eqopt.rules.layout.boxes import box_of, replaced
from eqopt.rules.layout.gathers import GatherOp
from eqopt.rules.layout.growths import (
    Copies,
    Gathered,
    Grown,
    Growth,
    Selected,
    gathered,
    plainest,
    regrouped,
    stretched,
)
from eqopt.rules.layout.layouts import dims, playing

_MOST_RANGES = 64  # along one axis

Proposals = Iterator[tuple[Node, Node]]

Repeat = playing("repeat", roles.Broadcast, Pick, roles.Concat, Tile)
Selection = playing("selection", roles.Slice, roles.Reverse, Pick)
AnyReshape = playing("reshape", roles.Reshape)
User = playing("user", roles.Elementwise, roles.Contraction, roles.Reduce, Mapped)


class Growing:
    """One pass down the program, which finds each value's core."""

    def __init__(self) -> None:
        self.grown: dict[Node, Grown] = {}

    def proposals(self, program: Program) -> Proposals:
        for node in program.nodes:
            if (better := self.visit(node)) and not node.static:
                yield node, better

    def visit(self, node: Node) -> Node | None:
        """The node as a growth of the same op on cores, if it computes what is repeated."""
        reads_grown = bool(self.grown) and not self.grown.keys().isdisjoint(node.args)
        if not (reads_grown or node.op in Repeat) or not node.type.is_static or not node.type.size:
            return None
        with suppress(Unfit):
            if found := self._moved(node):
                self.note(node, found)
            elif reads_grown:
                self.note(node, found := self._mapped(node))
                return found.with_growths(found.growths)
        return None

    def note(self, node: Node, found: Grown) -> None:
        if any(found.growths):
            self.grown[node] = found

    def of(self, x: Node, like: Head) -> Grown:
        return self.grown.get(x) or Grown.plain(x, like)

    def _moved(self, node: Node) -> Grown | None:
        head, shape, source = node.head, dims(node.type), node.args[0]
        if role_of(head, roles.Reshape):
            return regrouped(self.of(source, head), dims(source.type), shape, head)
        if broadcast := role_of(head, roles.Broadcast):
            return stretched(self.of(source, head), broadcast, head)
        if role_of(head, Pick):
            gather = GatherOp(node)
            is_long = node.type.size > gather.source.type.size
            return gathered(self.of(gather.source, head), gather) if is_long else None
        if (concat := role_of(head, roles.Concat)) and len(set(node.args)) == 1:
            multiples = replaced((1,) * len(shape), concat.axis, len(node.args))
        elif tile := role_of(head, Tile):
            multiples = tile.multiples
        else:
            return None
        x = self.of(source, head)
        if any(isinstance(growth, Gathered | Selected) for growth in x.growths):
            x = Grown.plain(source, head)
        old = [growth if isinstance(growth, Copies) else Copies(1, 1) for growth in x.growths]
        new = tuple(Copies(it.times * times, it.each) for it, times in zip(old, multiples))
        return Grown(x.source, x.shape, new, head)

    def _mapped(self, node: Node) -> Grown:
        like = next(self.grown[arg].like for arg in node.args if arg in self.grown)
        operands = [self.of(arg, like) for arg in node.args]
        left = [list(x.growths) for x in operands]  # what must be done before the op
        shape, growths = list(dims(node.type)), list[Growth]()
        for axis, in_step in enumerate(mapped_axes(node.head)):
            running = [(i, a) for i, a in enumerate(in_step or ()) if a is not None]
            varied = [(operands[i], a) for i, a in running if not operands[i].is_uniform_along(a)]
            kinds = {(x.shape[a], x.growths[a]) for x, a in varied} or {(1, Copies(shape[axis], 1))}
            if not running or len(kinds) > 1:
                growths.append(None)
                continue
            shape[axis], growth = kinds.pop()
            growths.append(growth)
            for i, a in running:
                left[i][a] = Copies(shape[axis], 1) if operands[i].is_uniform_along(a) else None
        if not any(map(plainest, growths, shape)):
            raise Unfit("nothing is repeated")
        if any(isinstance(it, Gathered | Selected) for it in growths) and not _is_total(node.head):
            raise Unfit("it may be undefined on a row that is never taken")
        smaller = [
            arg if tuple(rest) == x.growths else x.with_growths(tuple(rest))
            for arg, x, rest in zip(node.args, operands, left)
        ]
        return Grown(resized(node.head, smaller, tuple(shape)), tuple(shape), tuple(growths), like)


def _is_total(head: Head) -> bool:
    """Only integers can divide by zero, overflow, or point outside a tensor."""
    others = [type_ for type_ in (head.type, *head.inputs) if not type_.is_float]
    if len(others) > len(head.inputs) or any(type_.width != 1 for type_ in others):
        return False
    steps = [node.head for body in bodies_of(head) for node in body.nodes if node.args]
    return all(map(_is_total, steps))


class _Sharing(Growing):
    """Selections grow from their source too, as far as the same is done to several of them."""

    def __init__(self, program: Program, selections: set[Node]) -> None:
        super().__init__()
        self.selections, self.known = selections, set(program.nodes)
        self.same = {(node.head, node.args): node for node in program.nodes}
        self.alike = _done_alike(program, selections)

    def visit(self, node: Node) -> Node | None:
        selected = [x for x in map(self.grown.get, node.args) if x and _selects(x)]
        if node in self.selections or (selected and node.op in _Rearranging):
            with suppress(Unfit):
                self.note(node, found := self._selected(node))
                return None if any(found.growths) or not selected else found.core
        if selected and not (node in self.alike or all(map(_keeps_all, selected))):
            return None
        better = super().visit(node)
        return better if selected and node in self.alike else None

    def _selected(self, node: Node) -> Grown:
        head = node.head
        if role_of(head, Pick):
            gather = GatherOp(node)
            return gathered(self.of(gather.source, head), gather)
        x, *others = (self.of(arg, head) for arg in node.args)
        if concat := role_of(head, roles.Concat):
            axis = concat.axis
            apart = {(y.source, y.shape, replaced(y.growths, axis, None)) for y in (x, *others)}
            new = {axis: Selected.of(r for y in (x, *others) for r in _along(y, axis).ranges)}
            if len(apart) > 1 or len(new[axis].ranges) > _MOST_RANGES:
                raise Unfit("the parts are not of one value")
        elif reverse := role_of(head, roles.Reverse):
            new = {axis: _along(x, axis).reversed() for axis in reverse.axes}
        else:
            role(head, roles.Slice)
            spans = enumerate(box_of(head))
            new = {a: _along(x, a).sliced(span) for a, span in spans if isinstance(span, range)}
        growths = tuple(new.get(axis, growth) for axis, growth in enumerate(x.growths))
        return Grown(x.source, x.shape, growths, head)

    def _mapped(self, node: Node) -> Grown:
        found = super()._mapped(node)
        return Grown(self._interned(found.source), found.shape, found.growths, found.like)

    def _interned(self, node: Node) -> Node:
        """It recurses only over the few nodes that one op has added."""
        if node not in self.known:
            args = tuple(map(self._interned, node.args))
            node = self.same.setdefault((node.head, args), Node(node.head, args))
            self.known.add(node)
        return node


_Rearranging = playing("rearranging", roles.Slice, roles.Reverse, roles.Concat)


def _along(x: Grown, axis: int) -> Selected:
    growth = x.growths[axis] or Selected((range(x.shape[axis]),))
    if not isinstance(growth, Selected) or x.shape[axis] < 2:
        raise Unfit("the axis has grown in another way")
    return growth


def _selects(x: Grown) -> bool:
    return any(isinstance(growth, Gathered | Selected) for growth in x.growths)


def _keeps_all(x: Grown) -> bool:
    """Whether an op on the core is no more work, as with a reversal or a roll."""
    return all(
        sum(map(len, growth.ranges)) >= extent
        if isinstance(growth, Selected)
        else not isinstance(growth, Gathered)
        for growth, extent in zip(x.growths, x.shape)
    )


def _covering_selections(program: Program) -> set[Node]:
    """Those that read at least all of their source between them, with its other users."""
    by_source: dict[Node, list[Node]] = defaultdict(list)
    for node in program.where(lambda head: head.op in Selection and not head.static):
        if node.type.is_static:
            if pick := role_of(node.head, Pick):
                by_source[node.args[pick.source]].append(node)
            elif role_of(node.head, roles.Slice) or role_of(node.head, roles.Reverse):
                by_source[node.args[0]].append(node)
    return {
        node
        for x, nodes in by_source.items()
        if x.type.is_static
        if program.uses[x] > len(nodes) or sum(it.type.size for it in nodes) >= x.type.size
        for node in nodes
    }


def _done_alike(program: Program, selections: set[Node]) -> set[Node]:
    """The nodes that another resembles but for selections and views. It proves nothing."""
    numbers: dict[object, int] = {}
    kinds: dict[Node, int] = {}
    counted = set()
    for node in program.nodes:
        head, operands = node.head, tuple([kinds[arg] for arg in node.args])
        is_view = role_of(head, roles.Reshape) or role_of(head, roles.Broadcast)
        if node in selections and (pick := role_of(head, Pick)):
            kinds[node] = operands[pick.source]
        elif is_view or (node.op in _Rearranging and len(set(operands)) == 1):
            kinds[node] = operands[0]
        else:
            key = (node.op, operands) if node.args else node.op if node.static else node
            kinds[node] = numbers.setdefault(key, len(numbers))
            counted.add(node)
    counts = Counter(kinds[node] for node in counted)
    return {node for node, kind in kinds.items() if counts[kind] > 1 or node not in counted}


def _repeats(head: Head) -> bool:
    return head.op in Repeat


@normal_form(Repeat, AnyReshape, User)
def repeat_below_map(program: Program) -> Proposals:
    """What an op would compute for each copy, it computes once, and then that is copied."""
    return Growing().proposals(program) if program.where(_repeats) else iter(())


@normal_form(Selection)
def selection_below_map(program: Program) -> Proposals:
    """What is done alike to several slices, gathers or reversals of a value is done to it once."""
    selections = _covering_selections(program)
    return _Sharing(program, selections).proposals(program) if selections else iter(())
