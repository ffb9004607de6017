"""Spelling tensors with labels, in the dialect of the program and as cheaply as its cost allows."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.elementwise import conversion
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.types import I1, Type, Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.rules.contraction.planner.products import Labels, Mode

Work = Callable[[Head], int]


class Tensor(NamedTuple):
    """The node's shape is any that holds the labels' elements in order."""

    node: Node
    labels: Labels
    extents: tuple[int, ...]
    mode: Mode = Mode.PLAIN

    @property
    def size(self) -> int:
        return math.prod(self.extents)

    @property
    def axes(self) -> dict[int, int]:
        return dict(zip(self.labels, self.extents))


def labelled(node: Node, labels: Iterable[int], axes: dict[int, int]) -> Tensor:
    labels = tuple(labels)
    return Tensor(node, labels, tuple([axes[label] for label in labels]))


class Writer:
    """Builds each node once, from the `known` ones."""

    def __init__(self, like: Head, element: Type, work: Work, known: Iterable[Node]) -> None:
        self.like, self.element, self.work = like, element, work
        self.known = dict.fromkeys(known)
        self._nodes: dict[tuple[Head, tuple[Node, ...]], Node] = {}
        self._spelled: dict[tuple[roles.Role, tuple[Node, ...]], Node] = {}
        self._costs: dict[Head, int] = {}

    def reuse(self, nodes: Iterable[Node]) -> None:
        self._nodes.update({(node.head, node.args): node for node in nodes if node.args})

    def spell(self, role: roles.Role, *operands: Node) -> Node:
        node = self._spelled.get((role, operands))
        if node is None:
            built = roles.spell(role, self.like, *operands)
            merged = {operand: operand for operand in operands}
            for new in postorder([built], operands):
                args = tuple([merged[arg] for arg in new.args])
                same = new if args == new.args else Node(new.head, args)
                merged[new] = new if new in self.known else self._merged(same)
            node = self._spelled[role, operands] = merged[built]
        return node

    def _merged(self, node: Node) -> Node:
        return self._nodes.setdefault((node.head, node.args), node)

    def cost(self, node: Node) -> int:
        head = node.head
        if head not in self._costs:
            self._costs[head] = 0 if head.static or not head.inputs else self.work(head)
        return self._costs[head]

    def price(self, nodes: Iterable[Node], given: Iterable[Node]) -> tuple[int, int]:
        """The work, and then the number of ops, that make `nodes` from those `given`."""
        steps = postorder(nodes, given)
        return sum(map(self.cost, steps)), len(steps)

    def cheapest(self, options: list[Tensor], given: Iterable[Tensor]) -> list[Tensor]:
        """The cheapest in each layout, in order of price."""
        if not options:
            raise Unfit("the dialect cannot spell this step")
        if len(options) > 1:
            nodes = [tensor.node for tensor in given]
            options = sorted(options, key=lambda tensor: self.price([tensor.node], nodes))
        layouts: dict[Labels, Tensor] = {}
        for tensor in options:
            layouts.setdefault(tensor.labels, tensor)
        return list(layouts.values())

    def reshaped(self, node: Node, shape: Sequence[int]) -> Node:
        shape = tuple(shape)
        while node.type.dims != shape and node not in self.known:
            if not roles.role_of(node.head, roles.Reshape):
                break
            node = node.args[0]
        return node if node.type.dims == shape else self.spell(roles.Reshape(shape), node)

    def shaped(self, x: Tensor) -> Node:
        """With one axis for each label."""
        return self.reshaped(x.node, x.extents)

    def arranged(self, x: Tensor, labels: Labels, axes: dict[int, int] | None = None) -> Tensor:
        """Transposed, and broadcast along the labels that it lacks, whose extents `axes` has."""
        if x.labels == labels:
            return x
        order = tuple([label for label in labels if label in x.labels])
        node, axes = self.shaped(x), axes or x.axes
        if order != x.labels:
            node = self.spell(roles.Transpose(tuple(map(x.labels.index, order))), node)
        if order != labels:
            shape = tuple([axes[label] for label in labels])
            node = self.spell(roles.Broadcast(tuple(map(labels.index, order)), shape), node)
        return labelled(node, labels, axes)._replace(mode=x.mode)

    def splat(self, type_: Type, number: float) -> Node:
        if type_.is_float and not abs(number) < 1e308:
            raise Unfit(f"{number} is out of range")
        literal = Literal.of(type_, number)
        if type_.is_float and number and not 0.99 < literal.scalar / number < 1.01:
            raise Unfit(f"{type_} cannot hold {number}")
        return self.spell(roles.Constant(literal))

    def lanewise(self, operator: str, *operands: Node) -> Node:
        """`operator` lacks the `f` or `i` that the element type gives it."""
        return self.spell(roles.Elementwise(operator + "if"[self.element.is_float]), *operands)

    def combined(self, operator: str, a: Tensor, b: Tensor, labels: Labels) -> Tensor:
        axes = {**a.axes, **b.axes}
        pair = [self.shaped(self.arranged(x, labels, axes)) for x in (a, b)]
        return labelled(self.lanewise(operator, *pair), labels, axes)

    def summed(self, x: Tensor, kept: Labels) -> Tensor:
        axes = tuple([axis for axis, label in enumerate(x.labels) if label not in kept])
        role = roles.Reduce("addf" if self.element.is_float else "addi", axes)
        return labelled(self.spell(role, self.shaped(x)), kept, x.axes)

    def scaled(self, x: Tensor, coefficient: float) -> Tensor:
        if coefficient == 1:
            return x
        scale = self.splat(x.node.type, coefficient)
        return x._replace(node=self.lanewise("mul", x.node, scale))

    def as_numbers(self, booleans: Node) -> Node:
        widening = conversion(I1, self.element)
        assert widening is not None
        return self.spell(widening, booleans)

    def zeroed(self, x: Tensor, keep: Tensor) -> Tensor:
        """Zero wherever `keep` is false; or true, if that is a negated guard."""
        node, condition = self.shaped(x), self.shaped(self.arranged(keep, x.labels, x.axes))
        choices = [node, self.splat(node.type, 0)][:: -1 if keep.mode is Mode.NEGATED_GUARD else 1]
        return x._replace(node=self.spell(roles.Elementwise("select"), condition, *choices))

    def sliced(self, x: Tensor, label: int, start: int, extent: int) -> Tensor:
        starts = tuple([start if own == label else 0 for own in x.labels])
        shape = tuple([extent if own == label else n for own, n in zip(x.labels, x.extents)])
        node = self.spell(roles.Slice(starts, (1,) * len(shape), shape), self.shaped(x))
        return x._replace(node=node, extents=shape)

    def without_repeats(self, x: Tensor) -> Tensor:
        """A diagonal is every (n + 1)th element of its two axes, merged."""
        while len(x.axes) < len(x.labels):
            label = next(label for label in x.labels if x.labels.count(label) > 1)
            first = x.labels.index(label)
            second, extent = x.labels.index(label, first + 1), x.extents[first]
            rest = [axis for axis in range(len(x.labels)) if axis != second]
            apart = x._replace(labels=tuple(range(len(x.labels))))
            node = self.arranged(apart, (*rest[: first + 1], second, *rest[first + 1 :])).node
            shape = tuple([x.extents[axis] for axis in rest])
            node = self.reshaped(node, (*shape[:first], extent * extent, *shape[first + 1 :]))
            strides = tuple([extent + 1 if axis == first else 1 for axis in rest])
            node = self.spell(roles.Slice((0,) * len(rest), strides, shape), node)
            x = Tensor(node, tuple([x.labels[axis] for axis in rest]), shape, x.mode)
        return x
