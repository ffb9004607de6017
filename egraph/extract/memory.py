"""Keeping a function's estimated peak memory within a factor of the input's."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate

from eqopt.egraph.extract.cost import TIER
from eqopt.egraph.extract.slots import Choice, Slots
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import LEAF, RESULT
from eqopt.egraph.terms.timing import demand_of
from eqopt.egraph.terms.types import Type

_MOST_TRIES = 16
_PENALTY = 1 << 32 * TIER  # above any price


def _bytes(type_: Type) -> int:
    return sum(part.nominal_bytes for part in type_.parts or [type_] if part.is_tensor)


class Ceiling:
    """One function's limit, which is set when extraction first changes a tensor."""

    def __init__(self, factor: float) -> None:
        self.factor = factor
        self._limit: float | None = None
        self._bound = 0  # the peak is at most this
        self._kinds: dict[Head, tuple[bool, bool]] = {}

    def fitting(self, slots: Slots, extract: Callable[[], Choice]) -> Choice:
        """Extract, and while the result is too large, do without its largest new value."""
        revision = slots.revision
        for _ in range(_MOST_TRIES):
            choice = extract()
            new = {s: o for s, o in choice.items() if o.head and o is not slots.own.get(s)}
            touched = [t for o in new.values() if o.head for t in (o.head.type, *o.head.inputs)]
            most_added = sum(map(_bytes, touched))
            if not most_added or self.factor == float("inf"):
                return choice
            if self._limit is None:
                roots = [revision.current(root) for root in revision.unit.roots]
                self._bound, _ = self.peak(revision.nodes(), roots)
                self._limit = self.factor * self._bound
            if self._bound + most_added <= self._limit:
                self._bound += most_added
                return choice
            nodes, roots, made = _spelled(slots, choice)
            peak, held = self.peak(nodes, roots)
            if peak <= self._limit:
                self._bound = peak
                return choice
            culprit = max(new, key=lambda slot: (made[slot] in held, _bytes(made[slot].type)))
            slots.options[culprit] = [
                option._replace(price=option.price + _PENALTY)
                if culprit not in slots.own or option is new[culprit]
                else option
                for option in slots.options[culprit]
            ]
        return slots.needed(slots.own)

    def peak(self, nodes: Sequence[Node], roots: Iterable[Node]) -> tuple[int, set[Node]]:
        """The most bytes that are held at once when the ops run in order, and who holds them.

        Arguments and weights are held throughout. Elementwise ops and views hold nothing unless
        their result is stored: they are fused into their users, and keep their operands alive.
        """
        last = dict.fromkeys(roots, len(nodes))
        stored, spans = set(last), {}
        for position in reversed(range(len(nodes))):
            node = nodes[position]
            writes, reads = self._kind(node.head)
            if node.op is LEAF or (node.literal and not node.literal.is_splat):
                spans[node] = 0, len(nodes)
            elif node.op is not RESULT and (writes or node in stored):
                spans[node] = position, last.get(node, position)
            until = position if node in spans else last.get(node, position)
            for arg in node.args:
                last[arg] = max(last.get(arg, 0), until)
            stored.update(node.args if reads else ())
        steps = [0] * (len(nodes) + 2)
        for node, (start, end) in spans.items():
            steps[start] += _bytes(node.type)
            steps[end + 1] -= _bytes(node.type)
        sizes = list(accumulate(steps))
        when = sizes.index(max(sizes))
        return sizes[when], {node for node, (start, end) in spans.items() if start <= when <= end}

    def _kind(self, head: Head) -> tuple[bool, bool]:
        """Whether the op stores its result, and whether it needs its operands stored."""
        if head not in self._kinds:
            is_kernel = bool(head.inputs and head.op is not RESULT and demand_of(head).kernels)
            self._kinds[head] = is_kernel, is_kernel and not roles.role_of(head, roles.Reduce)
        return self._kinds[head]


def _spelled(slots: Slots, choice: Choice) -> tuple[list[Node], list[Node], dict[int, Node]]:
    """The function as the choice would leave it: its nodes in order, its roots, and each slot's."""
    revision, order = slots.revision, list[Node]()
    copies: dict[Node, Node] = {}
    made: dict[int, Node] = {}

    def copy(head: Head, args: Iterable[Node]) -> Node:
        order.append(Node(head, tuple(args)))
        return order[-1]

    for node in revision.nodes():
        if node not in slots.reach.nodes:
            copies[node] = copy(node.head, map(copies.__getitem__, node.args))
            continue
        stack = [slots.slot_of[node]] if slots.slot_of[node] in choice else []
        while stack:
            _, head, operands = choice[stack[-1]]
            if missing := [operand for operand in operands if operand not in made]:
                stack += reversed(missing)
            elif (slot := stack.pop()) in made:
                continue
            elif given := slots.given.get(slot):
                made[slot] = copies.get(given) or copy(given.head, ())
            else:
                made[slot] = (
                    copy(head, map(made.__getitem__, operands)) if head else made[operands[0]]
                )
        if slots.slot_of[node] in choice:
            copies[node] = made[slots.slot_of[node]]
    return order, [copies[revision.current(root)] for root in revision.unit.roots], made
