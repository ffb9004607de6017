"""Making a function compute what extraction chose, by editing it in place.

A slot's value is made where the first of the input's ops for it stood, or, if it is new,
just before its first user. Ops that were chosen again are not touched.
"""

from __future__ import annotations

from typing import Any

from eqopt.egraph.extract.slots import Option, Slots
from eqopt.egraph.terms.nodes import Head, Node, leaf
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.units import Scope
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter, attributes_of
from eqopt.frontend.mlir.lift import Function


def write_back(
    function: Function, slots: Slots, choice: dict[int, Option], converter: Converter
) -> set[Any] | None:
    """None if nothing changed; or else the values that are new, or have other operands or users."""
    return _Writer(function, slots, choice, converter).run()


class _Writer:
    def __init__(
        self, function: Function, slots: Slots, choice: dict[int, Option], converter: Converter
    ) -> None:
        self.function, self.slots, self.choice, self.converter = function, slots, choice, converter
        self.values = {slot: function.values[node] for slot, node in slots.leaves.items()}
        self.replacements: list[tuple[Any, Any]] = []
        self.doubtful: dict[Any, bool] = {}
        """Ops that go unless something still uses them, in program order; True if the input's."""
        self.constants: dict[tuple[Scope, Any], Any] = {}
        self._twins: dict[Any, Any] = {}
        self._located: set[Node] = set()
        self._last_after: dict[Any, Any] = {}

    def run(self) -> set[Any] | None:
        ops, slot_of, own = self.function.ops, self.slots.slot_of, self.slots.own
        for node, scope in self.function.definitions.items():
            op = ops.get(node)
            if op is None:
                continue
            slot = slot_of.get(node, -1)
            option = self.choice.get(slot)
            is_first = option is not None and slot not in self.values
            if is_first and option is own[slot] and self._keep(node, slot, scope):
                continue
            if is_first:
                self._make(slot, node, scope)
            if node.op is not RESULT:
                self.doubtful[op] = True
            if option is None:
                if not node.args and _is_known_constant(node.head):
                    self._merge_constant(op, scope)
            elif not node.type.parts:
                self.replacements.append((self.function.values[node], self.values[slot]))

        return self._clean_up()

    def _clean_up(self) -> set[Any] | None:
        changed, touched = False, set()
        for old, new in self.replacements:
            if old != new:
                touched.update([value for use in old.uses for value in use.owner.results])
                old.replace_all_uses_with(self._twins.get(new, new))
        for op, is_input in reversed(list(self.doubtful.items())):
            if not any(True for value in op.results for _ in value.uses):
                touched.difference_update(op.results)
                touched.update(op.operands)
                op.erase()
                changed = changed or is_input
            elif not is_input:
                touched.update(op.results)
                changed = True
        return touched if changed else None

    def _keep(self, node: Node, slot: int, scope: Scope) -> bool:
        op = self.function.ops[node]
        if node.op is RESULT:
            if self.values.get(self.slots.slot_of[node.args[0]]) is not op:
                return False
        elif not node.args and _is_known_constant(node.head) and self._twin(op, scope) is not None:
            return False
        self.values[slot] = self.function.values[node]
        return True

    def _merge_constant(self, op: Any, scope: Scope) -> None:
        """The e-graph never sees the constants that records absorb, so they are merged here."""
        twin = self._twin(op, scope)
        if twin is not None:
            self.replacements.append((op.results[0], twin))
            self._twins[op.results[0]] = twin

    def _twin(self, op: Any, scope: Scope) -> Any:
        """The value of an earlier constant that is the same; None if this is the first."""
        key = (op.name, attributes_of(op), op.results[0].type)
        outer: Scope | None = scope
        while outer is not None:
            if (outer, key) in self.constants:
                return self.constants[outer, key]
            outer = outer.parent
        self.constants[scope, key] = op.results[0]
        return None

    def _make(self, slot: int, replaced: Node, scope: Scope) -> None:
        """Make a slot's value, and those that it still lacks, in the place of `replaced`."""
        anchor, location = self.function.ops[replaced], None
        stack = [slot]
        while stack:
            option = self.choice[stack[-1]]
            missing = [operand for operand in option.operands if operand not in self.values]
            if missing:
                stack += reversed(missing)
            elif (made := stack.pop()) not in self.values:
                operands = [self.values[operand] for operand in option.operands]
                if option.head is None:
                    self.values[made] = operands[0]
                    continue
                if location is None:
                    location = self._location(replaced)
                after = replaced.op is RESULT  # it may read another result of the same op
                self.values[made] = self._create(
                    option.head, operands, anchor, after, scope, location
                )

    def _create(
        self, head: Head, operands: list[Any], anchor: Any, after: bool, scope: Scope, location: Any
    ) -> Any:
        args = tuple(leaf(type_, static) for type_, static in zip(head.inputs, head.statics))

        def insert(op: Any) -> None:
            ir.InsertionPoint(anchor).insert(op)
            if after:
                op.move_after(self._last_after.get(anchor, anchor))
                self._last_after[anchor] = op
            self.doubtful[op] = False
            if not len(op.operands) and (args or _is_known_constant(head)):
                self._merge_constant(op, scope)

        return self.converter.create(Node(head, args), dict(zip(args, operands)), insert, location)

    def _location(self, replaced: Node) -> Any:
        """The locations of `replaced` and of the ops that go with it."""
        locations, stack = [], [replaced]
        while stack:
            node = stack.pop()
            if node in self.function.ops:
                locations.append(self.function.ops[node].location)
            for arg in node.args:
                if arg not in self._located and self.slots.slot_of[arg] not in self.choice:
                    self._located.add(arg)
                    stack.append(arg)
        if len(locations) == 1:
            return locations[0]
        return ir.Location.fused(locations, context=self.converter.context)


def _is_known_constant(head: Head) -> bool:
    """Whether ops without operands that look like this one are the same value."""
    if not head.static or head.type.parts or "unknown" in head.attrs:
        return False
    return head.literal is None or head.literal.is_small
