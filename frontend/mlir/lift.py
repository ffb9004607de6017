"""From a module to terms. Pure ops become nodes; the rest stay, and their results are leaves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from eqopt.egraph.terms.counts import Counts
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.ops import LEAF, OPAQUE, RESULT
from eqopt.egraph.terms.types import Type
from eqopt.egraph.terms.units import NO_LOOPS, Loops, Scope, Unit
from eqopt.frontend.mlir.affine_scopes import affine_ops_in, fixed_values
from eqopt.frontend.mlir.blocks import has_fixed_body, may_loop, visits_of
from eqopt.frontend.mlir.converter import Converter, attributes_of
from eqopt.frontend.mlir.counters import counts_of
from eqopt.frontend.mlir.effects import is_isolated, is_pure
from eqopt.frontend.mlir.ordered import is_placed
from eqopt.frontend.mlir.trips import trips_of

_EDITED = ("memref.", "scf.", "stablehlo.get_tuple_element")
_SORT = attrgetter("head.type", "head.static")


@dataclass(eq=False)
class Function(Unit):
    """A unit with its ties to MLIR. A module's own ops make one too."""

    op: Any = None
    values: dict[Node, Any] = field(default_factory=dict)
    """Each node's value, or its op if that has several results."""
    ops: dict[Node, Any] = field(default_factory=dict)
    """The op behind a node. A record may make up operands, which have none."""
    absorbed: list[Node] = field(default_factory=list)
    """Operands that records took into attributes."""
    pinned: list[Any] = field(default_factory=list)
    """The ops that stay, in program order."""
    pinned_heads: Counter[tuple[Head, Loops]] = field(default_factory=Counter)

    has_affine_loops: bool = False

    def has_more_than_terms(self) -> bool:
        """Whether an op other than the last has an effect, a region or a memref to work on."""
        heads = {node.head for node in self.definitions}
        return len(self.pinned) > 1 or any(h.name.startswith(_EDITED) for h in heads)

    def placed_heads(self) -> Counter[tuple[Head, Loops]]:
        """What the function is charged for: (head, loops around it) with counts."""
        definitions = self.definitions
        implied = set(postorder(self.absorbed))
        if implied:
            implied.difference_update(self.live_nodes())
        placed = [(n.head, s.loops) for n, s in definitions.items() if n not in implied]
        return Counter(placed) + self.pinned_heads


def lift(module: Any, converter: Converter) -> list[Function]:
    """The module's functions, in order."""
    functions: list[Function] = []
    pending = [module.operation]
    while pending:
        lifter = _Lifter(pending.pop(), converter)
        functions.append(lifter.run())
        pending += reversed(lifter.nested)
    return functions


def lift_again(function: Function, converter: Converter) -> Function:
    return _Lifter(function.op, converter).run()


class _Lifter:
    def __init__(self, op: Any, converter: Converter) -> None:
        symbol = dict(attributes_of(op)).get("sym_name")
        self.function = Function(f"@{symbol.value}" if symbol is not None else op.name, op=op)
        self.converter = converter
        self.nested: list[Any] = []
        self._holds_functions = op.name.endswith("module")
        self._nodes: dict[Any, Node] = {}
        self._strays: set[Any] = set()
        self._fixed: set[Any] = set()
        self._heads = converter.heads
        self._leaf_heads: dict[Type, Head] = {}
        self._scopes: dict[Scope, int] = {}

    def run(self) -> Function:
        stack = [self._regions(self.function.op, None, {}, True)]
        while stack:
            inner = next(stack[-1], None)
            if inner is None:
                stack.pop()
            else:
                stack.append(inner)
        if self._strays:
            self.function.roots += [
                node
                for node, value in self.function.values.items()
                if node.op is not LEAF and not node.type.parts and value in self._strays
            ]
        return self.function

    def _regions(
        self, op: Any, outer: Scope | None, nodes: dict[Any, Node], lifting: bool
    ) -> Iterator[Any]:
        """Lift an op's regions. Yields the walks of nested ops, to be run first: no recursion."""
        name = op.name
        lifting = lifting and not has_fixed_body(name)
        loops = outer.loops if outer else NO_LOOPS
        if outer and may_loop(name):
            loops = loops.within(trips_of(op))
        if outer is None or is_isolated(op):
            outer, nodes = None, {}
        counters = counts_of(op)
        for region in op.regions:
            scopes: list[Scope] = []
            for visit in visits_of(region):
                parent = outer if visit.dominator is None else scopes[visit.dominator]
                around = loops.within(None) if visit.in_cycle else loops
                scope = Scope(parent, len(self.function.definitions), around)
                scopes.append(scope)
                self._scopes[scope] = len(self._scopes)
                self._nodes = nodes
                for argument in visit.block.arguments:
                    self._leaf(argument, counters.get(argument))
                for view in visit.block.operations:
                    inner = view.operation
                    if lifting and visit.reachable and self._lift(inner, scope):
                        continue
                    if self._pin(inner, scope):
                        yield self._regions(inner, scope, nodes, lifting and visit.reachable)
                        self._nodes = nodes

    def _leaf(self, value: Any, counts: Counts | None = None) -> Node:
        type_ = self.converter.types.read(value.type)
        if type_ not in self._leaf_heads:
            self._leaf_heads[type_] = Head.of(LEAF, (), {"static": False}, type_)
        head = self._leaf_heads[type_]
        if counts:
            head = Head.of(LEAF, (), {**head.attrs, "counts": counts}, type_)
        node = self._nodes[value] = Node(head)
        self.function.values[node] = value
        return node

    def _node_of(self, value: Any) -> Node:
        node = self._nodes.get(value)
        if node is None:  # defined later (a graph region), or outside an op that may be isolated
            self._strays.add(value)
            node = self._leaf(value)
        return node

    def _lift(self, op: Any, scope: Scope) -> bool:
        results = op.results
        if not len(results):
            return False
        nodes, result = self._nodes, results[0]
        if self._fixed and any(value in self._fixed for value in results):
            return False
        if self._strays and any(value in self._strays for value in results):
            return False
        given = op.operands  # by index: iteration ends with an exception, which takes as long again
        values = [given[index] for index in range(len(given))]
        operands = tuple([nodes.get(value) or self._node_of(value) for value in values])
        if self._strays and any(value in self._strays for value in results):
            return False

        # Most ops differ from an earlier one only in their operands.
        key = (op.name, attributes_of(op), result.type, *map(_SORT, operands))
        head = self._heads.get(key)
        node = Node(head, operands) if head else self._read(op, operands, scope)
        if node is None:
            return False
        if not head and len(results) == 1 and self._is_typical(op, node):
            self._heads[key] = node.head

        function = self.function
        function.definitions[node], function.ops[node] = scope, op
        if len(results) == 1:
            nodes[result], function.values[node] = node, result
            return True
        function.values[node] = op
        for index, value in enumerate(results):
            type_ = node.type.parts[index]
            head = Head.of(RESULT, (node.type,), {"index": index}, type_, (node.static,))
            part = nodes[value] = Node(head, (node,))
            function.definitions[part], function.ops[part] = scope, op
            function.values[part] = value
        return True

    def _is_typical(self, op: Any, node: Node) -> bool:
        """Whether each op with the same name, attributes and types has the same head."""
        record = self.converter.records.get(op.name)
        if record and (record.read or record.regions):  # it looks at the operands or regions
            return False
        return bool(node.args or (node.literal and node.literal.is_small))

    def _read(self, op: Any, operands: tuple[Node, ...], scope: Scope) -> Node | None:
        if is_placed(op):
            return None
        node = self.converter.read(op, operands, self._node_of)
        if node is None:
            if len(op.regions) or len(op.successors) or not is_pure(op):
                return None
            return self.converter.read_opaque(op, operands, self._scopes[scope])
        if node.args != operands:
            function = self.function
            function.absorbed += [operand for operand in operands if operand not in node.args]
            made_up = [arg for arg in node.args if arg not in function.values]
            for part in postorder(made_up, known=[*operands]):
                if part not in function.values:
                    function.definitions[part] = scope
        return node

    def _pin(self, op: Any, scope: Scope) -> bool:
        """Leave an op where it is; tell whether it has regions to look into."""
        function, has_regions = self.function, len(op.regions) > 0
        operands = [self._node_of(value) for value in op.operands]
        stands_alone = self._holds_functions and not operands and not len(op.results)
        if has_regions and stands_alone and _is_function(op):
            self.nested.append(op)
            return False
        if has_regions and op.parent == function.op and (affine_ops := affine_ops_in(op)):
            function.has_affine_loops = True
            self._fixed |= fixed_values(affine_ops, function.op)
        function.roots += operands
        function.pinned.append(op)
        for value in op.results:
            self._leaf(value)
        # A terminator counts for nothing, or inlining a region would look like a gain by itself.
        if len(op.results) or has_regions or not op.name.endswith(("yield", "return")):
            inputs = tuple(operand.type for operand in operands)
            type_ = self.converter.result_type(op)
            branches = op.name in ("scf.if", "cf.cond_br") and not type_.is_tensor
            head = Head.of(OPAQUE, inputs, {"name": op.name, "branches": branches}, type_)
            function.pinned_heads[head, scope.loops] += 1
        return has_regions


def _is_function(op: Any) -> bool:
    return op.context.is_registered_operation(op.name) and is_isolated(op)
