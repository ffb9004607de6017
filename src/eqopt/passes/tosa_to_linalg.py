"""Lowering TOSA's elementwise ops to `linalg.generic`, by the scalar bodies of their records."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from eqopt.dialects import arith, builtin, records, tensor
from eqopt.dialects.tosa.lanes import signless
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder
from eqopt.egraph.terms.ops import Attrs
from eqopt.egraph.terms.types import DYNAMIC, I1, INDEX, Type, Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import place
from eqopt.frontend.mlir.converter import Converter


def lower(module: Any, note: Callable[[str], None]) -> None:
    """Lower in place. `note` is told of each elementwise op that has to stay."""
    known = records()
    converter = Converter(module.context, known)
    found = []

    def collect(op: Any) -> Any:
        if op.name.startswith("tosa.") and op.name in known and known[op.name].scalar:
            found.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(collect)
    for op in found:
        try:
            with module.context, op.location:
                _Lowering(op, converter).replace()
        except Unfit as reason:
            note(f"{place(op.location)}: warning: {op.name} is not lowered: {reason}")


def _number(type_: Type, number: Any) -> Node:
    return make(arith.constant, value=Literal.of(type_, number))


class _Lowering:
    """One op. All that can refuse it happens in `__init__`, before the IR is touched."""

    def __init__(self, op: Any, converter: Converter) -> None:
        self.op, self.converter = op, converter
        operands = {value: self._node_of(value) for value in op.operands}
        node, head = self._read([operands[value] for value in op.operands])
        self.values = {node: value for value, node in operands.items()}
        self.constants = [value for value, node in operands.items() if node.literal]
        self.node = node

        record = node.op
        assert record.scalar is not None
        assert record.infer is not None
        self.lanes = list(dict.fromkeys(node.args[: record.lanes]))
        self.shape = record.infer(head.inputs, head.attrs).dims
        self.elements = {lane: self._element_of(lane) for lane in self.lanes}
        operands_in_body = [self._signless(self.elements[x]) for x in node.args[: record.lanes]]
        try:
            result = record.scalar(head, *operands_in_body, *node.args[record.lanes :])
        except Unfit as reason:
            raise Unfit(f"TOSA does not define {reason}") from None
        self.result = _shared(_converted(result, head.type.element))

    def _read(self, operands: list[Node]) -> tuple[Node, Head]:
        """The op's node, and a head in which run-time shifts and zero points are nodes."""
        names = list(self.converter.records[self.op.name].defaults)
        first = len(operands) - len(names)
        late = {name: x for name, x in zip(names, operands[first:]) if x.literal is None}
        for position, name in enumerate(names, first):
            if name in late:
                operands[position] = _number(late[name].type, 0)
        node = self.converter.read(self.op, operands)
        if node is None:
            types = ", ".join(str(value.type) for value in self.op.operands)
            raise Unfit(f"no lowering takes ({types})")

        def head_with(attrs: Attrs) -> Head:
            return Head.of(node.op, node.head.inputs, {**node.attrs, **attrs}, node.type)

        # On most types TOSA allows only 0.
        return node, head_with(
            {
                name: make(tensor.extract, [x, _number(INDEX, 0)])
                for name, x in late.items()
                if head_with({name: 1}).is_valid
            }
        )

    def _node_of(self, value: Any) -> Node:
        if isinstance(value, ir.OpResult) and not len(value.owner.operands):
            node = self.converter.read(value.owner.operation, ())
            if node is not None and node.literal is not None:
                return node
        return leaf(self.converter.types.read(value.type))

    @staticmethod
    def _element_of(lane: Node) -> Node:
        """A uniform constant goes into the body, where rules can see it."""
        if lane.literal is not None and lane.literal.is_splat:
            return _number(signless(lane.type), lane.literal.data)
        return leaf(lane.type.element)

    @staticmethod
    def _signless(element: Node) -> Node:
        return _converted(element, signless(element.type))

    def replace(self) -> None:
        result = self._generic()
        if result.type is not self.node.type:
            result = make(tensor.cast, [result], self.node.type)
        self.op.results[0].replace_all_uses_with(self._outside(result))
        self.op.erase()
        for constant in self.constants:
            if next(iter(constant.uses), None) is None:
                constant.owner.operation.erase()

    def _outside(self, node: Node) -> Any:
        """The value of a node, made before the op."""
        return self._emit(node, self.values, ir.InsertionPoint(self.op).insert)

    def _emit(self, root: Node, values: dict[Node, Any], insert: Callable[[Any], None]) -> Any:
        for node in postorder([root], known=values):
            values[node] = self.converter.create(node, values, insert, self.op.location)
        return values[root]

    def _extent(self, axis: int) -> Node:
        """The run-time extent of a dynamic axis: any operand's that is not 1."""
        first, *others = (_dim(x, axis) for x in self.lanes if x.type.dims[axis] == DYNAMIC)
        for other in others:
            is_unit = make(arith.cmpi, [first, _number(INDEX, 1)], I1, predicate="eq")
            first = make(arith.select, [is_unit, other, first])
        return first

    def _may_stretch(self, lane: Node, axis: int) -> bool:
        """Whether only the run can tell if the operand is repeated along the axis."""
        return lane.type.dims[axis] == DYNAMIC and any(
            other is not lane and other.type.dims[axis] != 1 for other in self.lanes
        )

    def _map(self, shape: Sequence[int]) -> Any:
        positions = [
            ir.AffineDimExpr.get(axis) if extent == full else ir.AffineConstantExpr.get(0)
            for axis, (extent, full) in enumerate(zip(shape, self.shape))
        ]
        return ir.AffineMapAttr.get(ir.AffineMap.get(len(shape), 0, positions))

    def _generic(self) -> Node:
        axes = range(len(self.shape))
        varying = [lane for lane in self.lanes if self.elements[lane].literal is None]
        gathered = [x for x in varying if any(self._may_stretch(x, axis) for axis in axes)]
        mapped = [lane for lane in varying if lane not in gathered]

        type_ = self.node.type.with_shape(self.shape)
        extents = [self._extent(axis) for axis in axes if self.shape[axis] == DYNAMIC]
        operands = [*mapped, make(tensor.empty, extents, type_)]
        parallel = ir.Attribute.parse("#linalg.iterator_type<parallel>")
        generic = ir.Operation.create(
            "linalg.generic",
            results=[self.converter.types.write(type_)],
            operands=[self._outside(operand) for operand in operands],
            attributes={
                "indexing_maps": ir.ArrayAttr.get([self._map(x.type.dims) for x in operands]),
                "iterator_types": ir.ArrayAttr.get([parallel] * len(axes)),
                "operandSegmentSizes": ir.DenseI32ArrayAttr.get([len(mapped), 1]),
            },
            regions=1,
            ip=False,
        )
        arguments = [self.converter.types.write(x.type.element) for x in operands]
        block = ir.Block.create_at_start(generic.regions[0], arguments)
        inside = dict(zip([self.elements[lane] for lane in mapped], block.arguments))
        for lane in gathered:
            inside[self.elements[lane]] = self._gather(lane, block)
        result = self._emit(self.result, {**self.values, **inside}, block.append)
        block.append(ir.Operation.create("linalg.yield", operands=[result], ip=False))
        ir.InsertionPoint(self.op).insert(generic)

        node = leaf(type_)
        self.values[node] = generic.results[0]
        return node

    def _gather(self, lane: Node, block: Any) -> Any:
        """No indexing map can say "0 if the extent is 1", so the body reads the operand itself."""
        positions, inside = [], {}
        for axis, extent in enumerate(lane.type.dims):
            position = _number(INDEX, 0)
            if extent != 1:
                position = leaf(INDEX)
                inside[position] = self._loop_index(axis, block)
            if self._may_stretch(lane, axis):
                last = make(arith.subi, [_dim(lane, axis), _number(INDEX, 1)])
                self._outside(last)
                position = make(arith.minui, [position, last])
            positions.append(position)
        element = make(tensor.extract, [lane, *positions])
        return self._emit(element, {**self.values, **inside}, block.append)

    def _loop_index(self, axis: int, block: Any) -> Any:
        op = ir.Operation.create(
            "linalg.index",
            results=[self.converter.types.write(INDEX)],
            attributes={"dim": ir.IntegerAttr.get(ir.IntegerType.get_signless(64), axis)},
            ip=False,
        )
        block.append(op)
        return op.results[0]


def _dim(x: Node, axis: int) -> Node:
    return make(tensor.dim, [x, _number(INDEX, axis)])


def _converted(x: Node, type_: Type) -> Node:
    """Between `ui8` and the `i8` that `arith` needs."""
    return x if x.type is type_ else make(builtin.unrealized_conversion_cast, [x], type_)


def _shared(root: Node) -> Node:
    """The same term, with equal parts made one."""
    first: dict[tuple[Head, tuple[Node, ...]], Node] = {}
    merged: dict[Node, Node] = {}
    for node in postorder([root]):
        args = tuple(merged[arg] for arg in node.args)
        is_given = (not args and node.op is not arith.constant) or node.type.is_shaped
        merged[node] = (
            node if is_given else first.setdefault((node.head, args), Node(node.head, args))
        )
    return merged[root]
