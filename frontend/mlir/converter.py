"""One MLIR op to a term's node and back, as its record describes it."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from eqopt.egraph.terms.attributes import LITERAL, REQUIRED
from eqopt.egraph.terms.bodies import close, outer
from eqopt.egraph.terms.nodes import Head, Node, leaf, make, postorder
from eqopt.egraph.terms.ops import OPAQUE, RESULT, Attrs, Block, Op, OpState
from eqopt.egraph.terms.own_ops import OwnOp
from eqopt.egraph.terms.types import Type, Unfit, results_of
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.attributes import Pairs, attributes_of, create_op, is_inherent
from eqopt.frontend.mlir.literals import Literals, is_elided
from eqopt.frontend.mlir.own_ops import OwnOps, left_alone
from eqopt.frontend.mlir.types import Types

_DEEPEST_BODY = 4  # bodies are read, priced and evaluated by recursion


class Converter:
    """Converts the ops of one context."""

    def __init__(self, context: Any, records: Mapping[str, Op]) -> None:
        self.context, self.records = context, records
        self.types = Types(context)
        self.literals = Literals(self.types)
        self._own = OwnOps(self.literals)
        self._tags: dict[Pairs, int] = {(): 0}
        self._tag_list: list[Pairs] = [()]
        self._decoded: dict[tuple[Op, Pairs], tuple[Attrs, int] | None] = {}
        self._depth = 0
        self._parsed: dict[str, Any] = {}
        self._valid: dict[Head, bool] = {}
        self.heads: dict[tuple[Any, ...], Head] = {}
        """For the lifter: the heads that follow from an op's name, attributes and types alone."""

    def read(
        self,
        op: Any,
        operands: Sequence[Node],
        node_of: Callable[[Any], Node | None] = lambda value: None,
    ) -> Node | None:
        """The op's node, or None if it fits no record.

        `operands` stand for its operands. Those that are constants must be constant nodes, for
        the record to absorb. `node_of` gives the node of an outside value that its body yields.
        """
        node = self._read_in_body(op, operands, node_of)
        return None if node is None or "contextual" in node.op.traits else node

    def _read_in_body(
        self, op: Any, operands: Sequence[Node], node_of: Callable[[Any], Node | None]
    ) -> Node | None:
        record = self.records.get(op.name) if len(op.results) else None
        while record is not None:
            if node := self._read_as(record, op, operands, node_of):
                return node
            record = record.fallback
        return None

    def _read_as(
        self, record: Op, op: Any, operands: Sequence[Node], node_of: Callable[[Any], Node | None]
    ) -> Node | None:
        try:
            attrs, tags = self._decode(record, op)
            state: OpState | None = OpState(tuple(operands), attrs, self.result_type(op))
            if record.regions:
                state = self._with_bodies(record, op, operands, attrs, node_of)
            elif len(op.regions):
                if record.read is None:
                    return None
                state = OpState(
                    tuple(operands), attrs, self.result_type(op), self._body(op, node_of)
                )
            if state and record.read:
                state = record.read(state)
        except Unfit:
            return None
        if state is None:
            return None
        head = _head(record, state.operands, state.attrs, state.type, tags)
        if head not in self._valid:
            self._valid[head] = head.is_valid
            if isinstance(record, OwnOp) and not self._valid[head]:
                left_alone(record, f"its declaration does not take {head.inputs} to {head.type}")
        return Node(head, state.operands) if self._valid[head] else None

    def read_opaque(self, op: Any, operands: Sequence[Node], place: int) -> Node:
        """The node of a pure op that fits no record.

        One without operands may read its surroundings, as `linalg.index` does, so it is the
        same value only in the same `place`.
        """
        attributes = attributes_of(op)
        attrs = {"name": op.name, "place": 0 if operands else place}
        if any(is_elided(attribute) for _, attribute in attributes):
            attrs["unknown"] = self._tag((("unknown", op),))
        if not operands and op.name.endswith((".const", ".constant")):
            attrs["static"] = True
        head = _head(OPAQUE, operands, attrs, self.result_type(op), self._tag(attributes))
        return Node(head, tuple(operands))

    def result_type(self, op: Any) -> Type:
        types = [self.types.read(type_) for type_ in op.results.types]
        return types[0] if len(types) == 1 else results_of(types)

    def _tag(self, pairs: Pairs) -> int:
        if pairs not in self._tags:
            self._tags[pairs] = len(self._tag_list)
            self._tag_list.append(pairs)
        return self._tags[pairs]

    def _decode(self, record: Op, op: Any) -> tuple[Attrs, int]:
        pairs = attributes_of(op)
        if isinstance(record, OwnOp):
            attrs, annotations = self._own.decode(record, op, pairs)
            return attrs, self._tag(annotations)
        key = record, pairs
        decoded = self._decoded.get(key)
        if key not in self._decoded:
            with suppress(Unfit, ValueError, IndexError):
                decoded = self._decode_anew(record, op, dict(pairs))
            if not any(is_elided(attribute) for _, attribute in pairs):  # each is a new value
                self._decoded[key] = decoded
        if decoded is None:
            raise Unfit("the attributes are not the record's")
        return dict(decoded[0]), decoded[1]

    def _decode_anew(self, record: Op, op: Any, given: dict[str, Any]) -> tuple[Attrs, int]:
        attrs = {}
        for name, codec in record.attrs.items():
            attribute = given.pop(codec.mlir_name or name, None)
            if attribute is None:
                if codec.default is REQUIRED:
                    raise Unfit(name)
                attrs[name] = codec.default
            elif codec.read is LITERAL.read:
                attrs[name] = self.literals.read(attribute)
            else:
                attrs[name] = codec.read(str(attribute))
                if codec.write(attrs[name]) != str(attribute):
                    raise Unfit(name)
        if any(is_inherent(op, name) for name in given):
            raise Unfit("an attribute that the record does not know")
        return attrs, self._tag(tuple(given.items()))

    def _with_bodies(
        self,
        record: Op,
        op: Any,
        operands: Sequence[Node],
        attrs: Attrs,
        node_of: Callable[[Any], Node | None],
    ) -> OpState:
        if len(op.regions) != len(record.regions):
            raise Unfit("the regions are not the record's")
        if self._depth == _DEEPEST_BODY:
            raise Unfit("regions nest too deeply")
        self._depth += 1
        try:
            bodies, captured = close([self._terms_of(region, node_of) for region in op.regions])
        finally:
            self._depth -= 1
        attrs = {**attrs, **dict(zip(record.regions, bodies))}
        return OpState((*operands, *captured), attrs, self.result_type(op))

    def _terms_of(self, region: Any, node_of: Callable[[Any], Node | None]) -> Block:
        """A region as terms. Outer values stand as `outer` nodes, but for small constants."""
        if len(region.blocks) != 1:
            raise Unfit("a region of several blocks, or of none")
        block = region.blocks[0]
        args = tuple(leaf(self.types.read(arg.type)) for arg in block.arguments)
        nodes = dict(zip(block.arguments, args))

        def inner_node(value: Any) -> Node:
            if value not in nodes:
                found = node_of(value)
                if found is None:
                    raise Unfit("an outer value that is no term")
                nodes[value] = found if found.literal and found.literal.is_small else outer(found)
            return nodes[value]

        *steps, terminator = [view.operation for view in block.operations]
        for step in steps:
            operands = [inner_node(value) for value in step.operands]
            node = self._read_in_body(step, operands, inner_node)
            if node is None:
                raise Unfit(f"{step.name} is no term")
            for index, value in enumerate(step.results):
                nodes[value] = make(RESULT, (node,), index=index) if node.type.parts else node
        if attributes_of(terminator) or len(terminator.regions):
            raise Unfit("a terminator that says more than its operands")
        return Block(args, tuple(map(inner_node, terminator.operands)), terminator.name)

    def _body(self, op: Any, node_of: Callable[[Any], Node | None]) -> Block | None:
        """The op's region, if all that it does is yield arguments, constants or outside values."""
        if len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
            return None
        block = op.regions[0].blocks[0]
        *constants, terminator = block.operations
        args = tuple(leaf(self.types.read(arg.type)) for arg in block.arguments)
        inside = dict(zip(block.arguments, args))
        for constant in constants:
            node = None if len(constant.operands) else self.read(constant.operation, ())
            if node is None or node.literal is None:
                return None
            inside[constant.results[0]] = node
        results = [inside.get(value) or node_of(value) for value in terminator.operands]
        if None in results:
            return None
        return Block(args, tuple(node for node in results if node), terminator.operation.name)

    def create(
        self, node: Node, values: Mapping[Node, Any], insert: Callable[[Any], None], location: Any
    ) -> Any:
        """Make the ops for `node`, and give its value (the op, if it has several results).

        `values` has those of the nodes that exist already; the rest under `node` are made too.
        `insert` puts each new op in place, operands first.
        """
        values = dict(values)
        for part in postorder([node], known=values):
            if part.op is RESULT:
                values[part] = values[part.args[0]].results[part.attrs["index"]]
                continue
            state = OpState(part.args, dict(part.attrs), part.type)
            if part.op.write:
                state = part.op.write(state)
            for operand in state.operands:
                if operand not in values:
                    values[operand] = self.create(operand, values, insert, location)
            op = self._create_op(part.head, state, values, location)
            insert(op)
            values[part] = op if part.type.parts else op.results[0]
        return values[node]

    def _create_op(
        self, head: Head, state: OpState, values: Mapping[Node, Any], location: Any
    ) -> Any:
        attributes = dict(self._tag_list[head.tags])
        results = [self.types.write(part) for part in state.type.parts or [state.type]]
        if isinstance(head.op, OwnOp):
            inputs = [values[operand] for operand in state.operands]
            return self._own.create(head, inputs, results, attributes, location)
        for name, codec in head.op.attrs.items():
            value = state.attrs.get(name, codec.default)
            if codec.default is REQUIRED or value != codec.default:
                attributes[codec.mlir_name or name] = (
                    self.literals.write(value)
                    if codec.read is LITERAL.read
                    else self._attribute(codec.write(value))
                )
        operands, blocks = state.operands, [state.body] if state.body else []
        if bodies := [state.attrs[name] for name in head.op.regions]:
            own = len(operands) - len(bodies[0].captures)
            operands, blocks = operands[:own], [body.opened(operands[own:]) for body in bodies]
        op = create_op(
            head.name,
            results,
            [values[operand] for operand in operands],
            attributes,
            regions=len(blocks),
            loc=location,
        )
        for region, block in zip(op.regions, blocks):
            self._fill(region, block, dict(values), location)
        return op

    def _fill(self, region: Any, body: Block, values: dict[Node, Any], location: Any) -> None:
        types = [self.types.write(arg.type) for arg in body.args]
        with location:
            block = ir.Block.create_at_start(region, types, [location] * len(types))
        values.update(zip(body.args, block.arguments))
        for node in postorder(body.results, known=values):
            values[node] = self.create(node, values, block.append, location)
        results = [values[node] for node in body.results]
        block.append(ir.Operation.create(body.terminator, operands=results, loc=location, ip=False))

    def _attribute(self, text: str) -> Any:
        if text not in self._parsed:
            self._parsed[text] = ir.Attribute.parse(text, self.context)
        return self._parsed[text]


def _head(op: Op, operands: Sequence[Node], attrs: Attrs, type_: Type, tags: int) -> Head:
    inputs = tuple([operand.head.type for operand in operands])
    statics = tuple([operand.head.static for operand in operands])
    return Head.of(op, inputs, attrs, type_, statics, tags)
