"""The interface of `egraph/terms/ssa.py`, on MLIR's own ops."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, reduce
from operator import or_
from typing import Any

from eqopt.egraph.terms import ssa
from eqopt.egraph.terms.attributes import LITERAL, REQUIRED, Attr
from eqopt.egraph.terms.counts import Counting
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.ops import Attrs
from eqopt.egraph.terms.ssa import Effect
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal
from eqopt.frontend.bindings import ir
from eqopt.frontend.c_api import address
from eqopt.frontend.hlo.counting import counting_of
from eqopt.frontend.mlir import effects
from eqopt.frontend.mlir.attributes import SEGMENTS, attributes_of, create_op, is_modelled
from eqopt.frontend.mlir.blocks import has_fixed_body
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.mlir.known import KnownScalars
from eqopt.frontend.mlir.literals import is_elided
from eqopt.frontend.mlir.walking import sound_blocks, verifies, within


class Editor(ssa.Editor):
    """It must not outlive a change that was made behind its back."""

    def __init__(
        self, function: Any, converter: Converter, statements: Mapping[str, Mapping[str, Attr]]
    ) -> None:
        self.converter, self.statements = converter, statements
        self.known = KnownScalars(converter)
        self.ops: dict[int, _Operation] = {}
        self.touched: dict[_Operation, None] = {}
        self.listed: dict[_Operation, list[ssa.Operation]] = {}
        self.symbol_tables: dict[int, Any] = {}
        self.root: _Operation = self.wrap(function)

    def wrap(self, op: Any) -> _Operation:
        op = op.operation
        key = address(op)
        if key not in self.ops:
            self.ops[key] = _Operation(self, op)
        return self.ops[key]

    def codecs(self, name: str) -> Mapping[str, Attr] | None:
        if name in self.statements:
            return self.statements[name]
        record = self.converter.records.get(name)
        return None if record is None else record.attrs

    def touch(self, ops: Iterable[Any]) -> None:
        self.touched.update(dict.fromkeys(map(self.wrap, ops)))

    def changed_inside(self, parent: _Operation | None) -> None:
        self.listed.clear()
        while parent is not None and parent.known_effect is not None:
            parent.known_effect, parent = None, parent.parent

    def forget(self, doomed: Any) -> None:
        """Before an op is erased: its address, and those of its values, may be used again."""
        inside = within(doomed)
        for op in inside:
            owners = [value.owner for value in op.operands]
            self.touch(owner for owner in owners if not isinstance(owner, ir.Block))
            self.known.forget(*op.results)
            self.known.forget(*(v for region in op.regions for b in region for v in b.arguments))
        for op in inside:
            if (wrapper := self.ops.pop(address(op), None)) is not None:
                wrapper.is_alive = False
                del wrapper.raw

    def take_touched(self) -> list[ssa.Operation]:
        if not self.touched:
            return []
        touched, self.touched = self.touched, {}
        return [op for op in touched if op.is_alive and not (op.parent or op).has_fixed_body]


class _Wrapper:
    __slots__ = ("editor", "raw")

    def __init__(self, editor: Editor, raw: Any) -> None:
        self.editor, self.raw = editor, raw

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and bool(self.raw == _raw(other))

    def __hash__(self) -> int:
        return hash(self.raw)


def _raw(wrapper: Any) -> Any:
    return wrapper.raw


class _Value(_Wrapper, ssa.Value):
    __slots__ = ()

    @property
    def type(self) -> Type:
        return self.editor.converter.types.read(self.raw.type)

    @property
    def op(self) -> _Operation | None:
        owner = self.raw.owner
        return None if isinstance(owner, ir.Block) else self.editor.wrap(owner)

    @property
    def block(self) -> ssa.Block:
        owner = self.raw.owner
        return _Block(self.editor, owner if isinstance(owner, ir.Block) else owner.operation.block)

    @property
    def position(self) -> int:
        if isinstance(self.raw.owner, ir.Block):
            return int(ir.BlockArgument(self.raw).arg_number)
        return int(ir.OpResult(self.raw).result_number)

    @property
    def uses(self) -> Iterator[tuple[ssa.Operation, int]]:
        return ((self.editor.wrap(use.owner), use.operand_number) for use in self.raw.uses)

    @property
    def integer(self) -> int | None:
        return self.editor.known.integer(self.raw)

    def replace_with(self, other: ssa.Value) -> None:
        if other != self:  # MLIR would replace a value by itself for ever
            self.editor.known.forget(self.raw)
            self.editor.touch([use.owner for use in self.raw.uses])
            if op := self.op:
                self.editor.touched[op] = None
            self.raw.replace_all_uses_with(_raw(other))

    def retype(self, type_: Type) -> None:
        self.raw.set_type(self.editor.converter.types.write(type_))


class _Block(_Wrapper, ssa.Block):
    __slots__ = ()

    @property
    def parent(self) -> _Operation:
        return self.editor.wrap(self.raw.owner)

    @property
    def arguments(self) -> list[ssa.Value]:
        return [_Value(self.editor, value) for value in self.raw.arguments]

    @property
    def ops(self) -> list[ssa.Operation]:
        return [self.editor.wrap(op) for op in self.raw.operations]

    @property
    def terminator(self) -> ssa.Operation:
        return self.editor.wrap(self.raw.operations[-1])

    @property
    def predecessors(self) -> Iterator[ssa.Block]:
        return (self.parent.own(block) for block in self.raw.predecessors)

    def add_argument(self, type_: Type) -> ssa.Value:
        theirs = self.editor.converter.types.write(type_)
        return _Value(self.editor, self.raw.add_argument(theirs, self.raw.owner.location))

    def erase_argument(self, position: int) -> None:
        assert not self.arguments[position].is_used
        self.editor.known.forget(self.raw.arguments[position])
        self.raw.erase_argument(position)

    def append(
        self, name: str, operands: Sequence[ssa.Value], to: Sequence[ssa.Block] = ()
    ) -> ssa.Operation:
        end = ir.Operation.create(
            name,
            operands=list(map(_raw, operands)),
            successors=list(map(_raw, to)),
            loc=self.raw.owner.location,
            ip=False,
        )
        self.raw.append(end)
        self.editor.changed_inside(self.parent)
        return self.editor.wrap(end)


class _Operation(ssa.Operation):
    def __init__(self, editor: Editor, raw: Any) -> None:
        self.editor, self.raw, self.is_alive = editor, raw, True
        self.codecs = editor.codecs(raw.name)
        is_known = self.codecs is None or is_modelled(raw, self.codecs)
        self.name = raw.name if is_known else ssa.UNMODELLED
        self.known_effect: Effect | None = None

    def __repr__(self) -> str:
        return f"<{self.name}>"

    @cached_property
    def attrs(self) -> Attrs:
        attrs, given = {}, dict(attributes_of(self.raw))
        for name, codec in (self.codecs or {}).items():
            attribute = given.get(codec.mlir_name or name)
            attrs[name] = None if codec.default is REQUIRED else codec.default
            if attribute is not None and codec.read is not LITERAL.read:
                attrs[name] = codec.read(str(attribute))
            elif attribute is not None:
                with suppress(Unfit):
                    attrs[name] = self.editor.converter.literals.read(attribute)
        return attrs

    @property
    def has_tags(self) -> bool:
        own = {SEGMENTS, *(codec.mlir_name or name for name, codec in (self.codecs or {}).items())}
        return not own.issuperset(self.raw.attributes.keys())

    @property
    def operands(self) -> list[ssa.Value]:
        return [_Value(self.editor, value) for value in self.raw.operands]

    @property
    def groups(self) -> list[list[ssa.Value]]:
        operands = iter(self.operands)
        return [[next(operands) for _ in range(size)] for size in self.raw.attributes[SEGMENTS]]

    @property
    def results(self) -> list[ssa.Value]:
        return [_Value(self.editor, value) for value in self.raw.results]

    @property
    def regions(self) -> list[list[ssa.Block]]:
        return [[_Block(self.editor, block) for block in region] for region in self.raw.regions]

    @property
    def successors(self) -> list[ssa.Block]:
        return [(self.parent or self).own(block) for block in self.raw.successors]

    def own(self, block: Any) -> ssa.Block:
        """The bindings tie a successor to the branch that names it, which may go before it."""
        return _Block(self.editor, block.operations[0].operation.block)

    @property
    def block(self) -> ssa.Block:
        return _Block(self.editor, self.raw.block)

    @property
    def parent(self) -> _Operation | None:
        return None if self is self.editor.root else self.editor.wrap(self.raw.parent)

    @property
    def effect(self) -> Effect:
        stack = [self]
        while self.known_effect is None:
            op = stack[-1]
            inner = [self.editor.wrap(o) for region in op.raw.regions for b in region for o in b]
            if unknown := [o for o in inner if o.known_effect is None]:
                stack += unknown
                continue
            stack.pop().known_effect = reduce(or_, [o.effect for o in inner], op._own_effect())
        return self.known_effect

    def _own_effect(self) -> Effect:
        if self.name == "tensor.parallel_insert_slice":
            return Effect.NONE
        if self.name == ssa.UNMODELLED or (
            len(self.raw.regions) and not effects.always_ends(self.raw)
        ):
            return Effect.OTHER
        return effects.own_effects(self.raw)

    @property
    def counting(self) -> Counting | None:
        return counting_of(self.raw) if self.name == "stablehlo.while" else None

    @property
    def is_terminator(self) -> bool:
        return effects.is_terminator(self.raw)

    @property
    def is_isolated(self) -> bool:
        return effects.is_isolated(self.raw)

    @property
    def has_fixed_body(self) -> bool:
        return has_fixed_body(self.raw.name)

    def statements(self) -> list[ssa.Operation]:
        editor = self.editor
        if self not in editor.listed:
            terms = editor.converter.records.keys() - editor.statements.keys()
            found: list[ssa.Operation] = []
            stack = [self.raw]
            while stack:
                found.append(editor.wrap(op := stack.pop()))
                blocks = sound_blocks(op, is_root=op is self.raw)
                stack += [
                    inner
                    for inner in [view.operation for block in blocks for view in block][::-1]
                    if inner.name not in terms or len(inner.regions) or not len(inner.results)
                ]
            editor.listed[self] = found
        return editor.listed[self]

    def symbol(self, name: str) -> ssa.Operation | None:
        holder, tables = self.raw.parent, self.editor.symbol_tables
        while holder is not None and not holder.name.endswith("module"):
            holder = holder.parent
        if holder is None:
            return None
        if address(holder) not in tables:
            named = [
                op for block in holder.regions[0] for op in block if "sym_name" in op.attributes
            ]
            tables[address(holder)] = {op.attributes["sym_name"].value: op for op in named}
        found = tables[address(holder)].get(ir.Attribute.parse(name).value)
        return None if found is None else self.editor.wrap(found)

    def precedes(self, other: ssa.Operation) -> bool:
        return self is not other and bool(self.raw.is_before_in_block(_raw(other)))

    def fingerprint(self) -> Hashable:
        return int(self.raw.structural_hash(ir.OperationEquivalenceFlags.IGNORE_LOCATIONS))

    def is_equivalent(self, other: ssa.Operation) -> bool:
        flags = ir.OperationEquivalenceFlags.IGNORE_LOCATIONS
        return bool(self.raw.is_structurally_equivalent(_raw(other), flags)) and not any(
            is_elided(attribute) for op in within(self.raw) for attribute in op.attributes.values()
        )

    def verifies(self) -> bool:
        return verifies(self.raw)

    def insert(
        self,
        name: str,
        operands: Sequence[ssa.Value | Sequence[ssa.Value]],
        types: Sequence[Type] = (),
        /,
        *,
        like: ssa.Operation | None = None,
        regions: Sequence[Sequence[ssa.Block]] = (),
        to: Sequence[ssa.Block] = (),
        **attrs: Any,
    ) -> ssa.Operation:
        editor = self.editor
        attributes = {} if like is None else dict(attributes_of(_raw(like)))
        runs = [[item] if isinstance(item, ssa.Value) else item for item in operands]
        attributes.pop(SEGMENTS, None)
        if not all(isinstance(item, ssa.Value) for item in operands):
            attributes[SEGMENTS] = ir.DenseI32ArrayAttr.get(list(map(len, runs)))
        for key, value in attrs.items():
            codec = (editor.codecs(name) or {})[key]
            attributes.pop(codec.mlir_name or key, None)
            if codec.default is REQUIRED or value != codec.default:
                attributes[codec.mlir_name or key] = (
                    editor.converter.literals.write(value)
                    if codec.read is LITERAL.read
                    else ir.Attribute.parse(codec.write(value))
                )
        made = create_op(
            name,
            list(map(editor.converter.types.write, types)),
            [_raw(value) for run in runs for value in run],
            attributes,
            successors=list(map(_raw, to)),
            regions=len(regions),
            loc=_raw(like or self).location,
        )
        ir.InsertionPoint(self.raw).insert(made)
        op = editor.wrap(made)
        for region, blocks in enumerate(regions):
            op.adopt(region, blocks)
        editor.touched[op] = None
        editor.changed_inside(self.parent)
        return op

    def as_term(self, operands: Sequence[Node]) -> Node | None:
        return self.editor.converter.read(self.raw, operands)

    def insert_term(self, node: Node, leaves: Mapping[Node, ssa.Value]) -> ssa.Value:
        def insert(made: Any) -> None:
            ir.InsertionPoint(self.raw).insert(made)
            self.editor.touch([made])

        values = {leaf: _raw(value) for leaf, value in leaves.items()}
        result = self.editor.converter.create(node, values, insert, self.raw.location)
        self.editor.changed_inside(self.parent)
        return _Value(self.editor, result)

    def insert_constant(self, literal: Literal) -> ssa.Value:
        return self.insert("arith.constant", [], [literal.type], value=literal).result

    def set_operand(self, position: int, value: ssa.Value) -> None:
        if former := self.operands[position].op:
            self.editor.touch([_raw(former)])
        self.editor.known.forget(*self.raw.results)
        self.raw.operands[position] = _raw(value)
        self.editor.touched[self] = None

    def add_block(self, region: int, types: Sequence[Type] = ()) -> ssa.Block:
        theirs = list(map(self.editor.converter.types.write, types))
        places = [self.raw.location] * len(theirs)
        return _Block(self.editor, self.raw.regions[region].blocks.append(*theirs, arg_locs=places))

    def adopt(self, region: int, blocks: Sequence[ssa.Block]) -> None:
        for block in blocks:
            self.editor.changed_inside(self.editor.wrap(_raw(block).owner))
            _raw(block).append_to(self.raw.regions[region])
        self.editor.changed_inside(self)

    def erase_blocks(self, blocks: Sequence[ssa.Block]) -> None:
        """The bindings erase only ops."""
        holder = ir.Operation.create("builtin.module", regions=1, loc=self.raw.location, ip=False)
        for block in blocks:
            _raw(block).append_to(holder.regions[0])
        self.editor.changed_inside(self)
        self.editor.forget(holder)
        holder.erase()

    def move_before(self, other: ssa.Operation) -> None:
        self.editor.changed_inside(self.parent)
        self.raw.move_before(_raw(other))
        self.editor.changed_inside(self.parent)

    def move_after(self, other: ssa.Operation) -> None:
        self.editor.changed_inside(self.parent)
        self.raw.move_after(_raw(other))
        self.editor.changed_inside(self.parent)

    def erase(self) -> None:
        assert not any(result.is_used for result in self.results)
        raw = self.raw
        self.editor.changed_inside(self.parent)
        self.editor.forget(raw)
        raw.erase()
