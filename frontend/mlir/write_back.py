"""Making a function compute what its terms have become, by editing it in place.

Ops whose nodes are as they were are not touched. Each other node is made at its anchor.
"""

from __future__ import annotations

import math
from collections import defaultdict
from typing import Any

from eqopt.egraph.terms.nodes import Head, Node, leaf
from eqopt.egraph.terms.ops import LEAF, OPAQUE, RESULT
from eqopt.egraph.terms.regions import bodies_of
from eqopt.egraph.terms.revision import Revision
from eqopt.egraph.terms.units import Scope
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter, attributes_of
from eqopt.frontend.mlir.effects import is_pure
from eqopt.frontend.mlir.lift import Function


def write_back(function: Function, revision: Revision, converter: Converter) -> bool:
    """Tell whether an op now reads as another term, as when an operand has become a constant."""
    return _Writer(function, revision, converter).run()


class _Writer:
    def __init__(self, function: Function, revision: Revision, converter: Converter) -> None:
        self.function, self.revision, self.converter = function, revision, converter
        self.lifted = list(function.definitions)
        self.values: dict[Node, Any] = {}
        self.doubtful: list[tuple[float, Any]] = []
        """Ops that go unless something still uses them, each with its place among the anchors."""
        self.constants: list[tuple[float, Any]] = []
        self._locations: dict[Node, Any] = {}
        self._located: set[Node] = set()
        self._last_after: dict[Any, Any] = {}

    def run(self) -> bool:
        function, revision, values = self.function, self.revision, self.values
        for node in revision.nodes():
            if node in revision.remade or node.head.op is RESULT or self._is_untidy(node):
                self._make(node)
            elif node in function.values:  # or else a record made it up, and its op implies it
                values[node] = function.values[node]
        for anchor, node in enumerate(self.lifted):
            op = function.ops.get(node)
            if op is None:
                continue
            if values.get(node) is not function.values[node]:
                self._give_up(node, anchor)
            elif node.args or not _is_known_constant(node.head):
                continue
            if node not in revision.remade and not node.args and _is_known_constant(node.head):
                self.constants.append((anchor, op))
        self._merge_constants()
        reads_otherwise = any(map(self._reads_otherwise, revision.first_args))
        self._erase_unused()
        return reads_otherwise or (revision.edits > 0 and any(map(self._may_lift, function.pinned)))

    def _may_lift(self, op: Any) -> bool:
        """Some ops are terms only with a plain body and captures, which theirs may have become."""
        record = self.converter.records.get(op.name)
        return bool(record and record.read and len(op.regions) and is_pure(op))

    def _is_untidy(self, node: Node) -> bool:
        """Whether the op's regions hold ops that its bodies do without."""
        if not node.head.op.regions or node not in self.function.ops:
            return False
        blocks = [region.blocks[0] for region in self.function.ops[node].regions]
        return any(
            sum(len(op.operands) > 0 for op in list(block.operations)[:-1])
            > sum(bool(inner.args) and inner.op is not RESULT for inner in body.nodes)
            for block, body in zip(blocks, bodies_of(node.head))
        )

    def _give_up(self, node: Node, anchor: int) -> None:
        heir, old = self.revision.current(node), self.function.values[node]
        if not node.type.parts and self.revision.uses[heir]:
            self._make(heir)
            if old != self.values[heir]:
                old.replace_all_uses_with(self.values[heir])
        if not isinstance(old, ir.Value) or len(self.function.ops[node].results) == 1:
            self.doubtful.append((anchor, self.function.ops[node]))

    def _make(self, wanted: Node) -> None:
        """Make a node's value, and those that it still lacks."""
        stack = [wanted]
        while stack:
            if stack[-1] in self.values:
                stack.pop()
            elif missing := [arg for arg in stack[-1].args if arg not in self.values]:
                stack += reversed(missing)
            else:
                node = stack.pop()
                self.values[node] = self._create(node)

    def _create(self, node: Node) -> Any:
        anchor, head, ops = self.revision.anchors[node], node.head, self.function.ops
        while self.lifted[anchor] not in ops:
            anchor += 1
        there = self.lifted[anchor]
        is_part = len(ops[there].results) > 1 and not there.type.parts

        def insert(op: Any) -> None:
            ir.InsertionPoint(ops[there]).insert(op)
            if is_part:  # it may read another result of the same op
                op.move_after(self._last_after.get(ops[there], ops[there]))
                self._last_after[ops[there]] = op
            self.doubtful.append((anchor - 0.5, op))
            if not len(op.operands) and (node.args or _is_known_constant(head)):
                self.constants.append((anchor - 0.5, op))

        args = tuple(leaf(type_, static) for type_, static in zip(head.inputs, head.statics))
        operands = dict(zip(args, [self.values[arg] for arg in node.args]))
        return self.converter.create(Node(head, args), operands, insert, self._location(there))

    def _merge_constants(self) -> None:
        """The e-graph never sees the constants that records absorb, so they are merged here."""
        firsts: dict[Any, dict[Scope, Any]] = defaultdict(dict)
        for place, op in sorted(self.constants, key=lambda entry: entry[0]):
            scope = self.function.definitions[self.lifted[math.ceil(place)]]
            alike = firsts[op.name, attributes_of(op), op.results[0].type]
            home = scope if scope in alike else next(scope.ancestors_among(alike), None)
            if home is None:
                alike[scope] = op.results[0]
            else:
                op.results[0].replace_all_uses_with(alike[home])
                self.doubtful.append((place, op))

    def _reads_otherwise(self, node: Node) -> bool:
        record = self.converter.records.get(node.head.name)
        if node not in self.revision.scopes or node not in self.values or record is None:
            return False
        fresh = set(node.args).difference(self.revision.first_args[node]) | (
            self.revision.remade.intersection(node.args)
        )
        if not (record.read or node.op is OPAQUE) or all(
            arg.args or arg.op is LEAF for arg in fresh
        ):
            return False
        value = self.values[node]
        op = value.owner.operation if isinstance(value, ir.Value) else value
        if op.name != node.head.name:
            return False
        again = self.converter.read(op, [*map(self._shallow, op.operands)], self._shallow)
        return again is not None and (again.op is not node.op or len(again.args) < len(node.args))

    def _shallow(self, value: Any) -> Node:
        owner = value.owner
        if not isinstance(owner, ir.Block) and not len(owner.operands) and not len(owner.regions):
            node = self.converter.read(owner.operation, ())
            if node and not node.type.parts:
                return node
        return leaf(self.converter.types.read(value.type))

    def _erase_unused(self) -> None:
        """Users first: backwards by anchor, and at one anchor backwards as they were made."""
        for op in reversed({op: None for _, op in sorted(self.doubtful, key=lambda e: e[0])}):
            if not any(True for value in op.results for _ in value.uses):
                op.erase()

    def _location(self, replaced: Node) -> Any:
        """The locations of `replaced` and of the ops that go with it."""
        if replaced not in self._locations:
            ops, revision = self.function.ops, self.revision
            locations, stack = [], [replaced]
            while stack:
                node = stack.pop()
                if node in ops:
                    locations.append(ops[node].location)
                for arg in revision.first_args.get(node, node.args):
                    is_gone = not revision.uses[revision.current(arg)]
                    if is_gone and arg not in self._located:
                        self._located.add(arg)
                        stack.append(arg)
            fused = ir.Location.fused(locations, context=self.converter.context)
            self._locations[replaced] = locations[0] if len(locations) == 1 else fused
        return self._locations[replaced]


def _is_known_constant(head: Head) -> bool:
    """Whether ops without operands that look like this one are the same value."""
    if not head.static or head.type.parts or "unknown" in head.attrs:
        return False
    return head.literal is None or head.literal.is_small
