"""A module, read once into steps that the machine can run many times."""

from __future__ import annotations

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from eqopt.dialects import records
from eqopt.dialects.linalg.nests import is_structured
from eqopt.dialects.statements import STATEMENTS
from eqopt.egraph.terms.nodes import Node, leaf, postorder
from eqopt.egraph.terms.types import DYNAMIC, Type, tensor_of
from eqopt.egraph.terms.values import Literal, Unsupported, Value, dtype_of, wrap
from eqopt.frontend.bindings import ir
from eqopt.frontend.diagnostics import place
from eqopt.frontend.mlir.attributes import is_modelled
from eqopt.frontend.mlir.converter import Converter, attributes_of

Name = tuple[str, ...]
"""A symbol, after those of the modules around it."""


@dataclass(eq=False)
class Step:
    """One op. Nodes serve as the names of its operands and results."""

    op: Any
    name: str
    scope: Name
    operands: list[Node]
    results: list[Node]
    node: Node | None = None  # if the op fits its record
    nest: Node | None = None  # for a linalg op with a body, if it is a term
    implied: list[Node] = field(default_factory=list)  # operands that the record made up
    regions: list[list[Block]] = field(default_factory=list)
    successors: list[Block] = field(default_factory=list)
    expired: list[Node] = field(default_factory=list)  # values that no later step reads

    @cached_property
    def attributes(self) -> dict[str, Any]:
        return dict(attributes_of(self.op))

    @property
    def body(self) -> Block:
        return self.regions[0][0]

    def __str__(self) -> str:
        where = place(self.op.location, "")
        return f"{self.name} at {where}" if where else self.name


@dataclass(eq=False)
class Block:
    arguments: list[Node]
    steps: list[Step] = field(default_factory=list)  # the last one ends the block


@dataclass(eq=False)
class Function:
    blocks: list[Block]
    steps: list[Step]  # nested ones included


class Program:
    def __init__(self, module: Any, seed: int = 0) -> None:
        self.module, self.seed = module, seed  # the module owns the ops
        self.converter = Converter(module.context, records())
        self.symbols: dict[Name, Any] = {}
        self.strays: list[Any] = []  # ops outside any function that name no symbol
        self.invented: dict[Literal, Value] = {}
        self._invents_zeros = False
        self._functions: dict[Name, Function] = {}
        pending: list[tuple[Name, Any]] = [((), module.operation)]
        for scope, container in pending:
            for op in (view.operation for view in container.regions[0].blocks[0].operations):
                symbol = dict(attributes_of(op)).get("sym_name")
                name = (*scope, f"module{len(pending)}" if symbol is None else symbol.value)
                if op.name == "builtin.module":
                    pending.append((name, op))
                elif symbol is not None:
                    self.symbols[name] = op
                elif op.name != "sdy.mesh":  # it only names devices
                    self.strays.append(op)

    def has_body(self, name: Name) -> bool:
        op = self.symbols.get(name)
        return op is not None and op.name == "func.func" and len(op.regions[0].blocks) > 0

    def is_private(self, name: Name) -> bool:
        attributes = self.symbols[name].attributes
        return "sym_visibility" in attributes and attributes["sym_visibility"].value == "private"

    def function(self, name: Name) -> Function:
        if name not in self._functions:
            reader = _Reader(self, name[:-1])
            blocks = reader.region(self.symbols[name].regions[0])
            self._functions[name] = Function(blocks, reader.steps)
        return self._functions[name]

    def reachable_steps(self, name: Name) -> Iterator[Step]:
        """Those of a function and of all that it may call."""
        names = [name]
        for caller in names:
            for step in self.function(caller).steps:
                yield step
                if step.name == "func.call":
                    callee = (*step.scope, step.attributes["callee"].value)
                    if callee not in names and self.has_body(callee):
                        names.append(callee)

    def contents(self, type_: Any) -> Type:
        """An MLIR type as ours, with a memref as the tensor that it holds."""
        if isinstance(type_, ir.MemRefType):
            shape = [DYNAMIC if extent < 0 else extent for extent in type_.shape]
            return tensor_of(shape, self.converter.types.read(type_.element_type))
        if isinstance(type_, ir.UnrankedMemRefType):
            return tensor_of(None, self.converter.types.read(type_.element_type))
        return self.converter.types.read(type_)

    def constant(self, literal: Literal) -> Value:
        """A literal's value. A weight without data gets random data that follows from its name."""
        if literal.data is not None:
            return Value(literal.array)
        if literal not in self.invented:
            name = str(literal.handle).partition("> : ")[0]
            if not name.startswith("dense_resource<"):
                raise Unsupported(f"constants of type {literal.type}")
            rng = np.random.default_rng([self.seed % 2**64, zlib.crc32(name.encode())])
            data = _weight(rng, literal.type)
            is_zero = self._invents_zeros and literal.type.is_int
            self.invented[literal] = Value(np.zeros_like(data) if is_zero else data)
        return self.invented[literal]

    def invent_zeros(self) -> None:
        """Integers without data may be positions, and then only 0 is sure to be in bounds."""
        self._invents_zeros = True
        self.invented = {key: value for key, value in self.invented.items() if not key.type.is_int}


def _weight(rng: np.random.Generator, type_: Type) -> np.ndarray:
    """Sized so that a deep model neither overflows nor fades. A vector may be a variance."""
    dtype = dtype_of(type_)
    if type_.is_int:
        return wrap(rng.integers(0, 2 if type_.width > 8 else 16, type_.dims), type_.width)
    uniform = rng.random(type_.dims, np.float32)
    if sum(extent > 1 for extent in type_.dims) < 2:
        return np.asarray(uniform + 0.5, dtype)
    return np.asarray((uniform - 0.5) * (3 * max(type_.size, 1) ** -0.25), dtype)


class _Reader:
    def __init__(self, program: Program, scope: Name) -> None:
        self.converter, self.scope = program.converter, scope
        self.nodes: dict[Any, Node] = {}
        self.steps: list[Step] = []

    def node_of(self, value: Any) -> Node:
        if value not in self.nodes:
            self.nodes[value] = leaf(self.converter.types.read(value.type))
        return self.nodes[value]

    def region(self, region: Any) -> list[Block]:
        blocks = {b: Block([self.node_of(value) for value in b.arguments]) for b in region.blocks}
        for theirs, block in blocks.items():
            last_reader: dict[Node, Step] = {}
            for view in theirs.operations:
                first = len(self.steps)
                step = self.step(view.operation)
                step.successors = [blocks[target] for target in step.op.successors]
                block.steps.append(step)
                for inner in self.steps[first:]:
                    used = [*inner.operands, *(inner.node.args if inner.node else ())]
                    last_reader.update((node, step) for node in used if node in last_reader)
                last_reader.update(dict.fromkeys(step.results, step))
            if len(blocks) == 1:
                for node, step in last_reader.items():
                    step.expired.append(node)
        return list(blocks.values())

    def step(self, op: Any) -> Step:
        operands = [self.node_of(value) for value in op.operands]
        known = list(operands)

        def captured(value: Any) -> Node:
            known.append(self.node_of(value))
            return known[-1]

        node = self.converter.read(op, operands, captured)
        if node and node.literal:  # records absorb constant operands, so these must show
            self.nodes.setdefault(op.results[0], node)
        is_known = op.name not in STATEMENTS or is_modelled(op, STATEMENTS[op.name])
        name = op.name if is_known else f"a variant of {op.name}"
        step = Step(op, name, self.scope, operands, list(map(self.node_of, op.results)))
        self.steps.append(step)
        if node and node.op.regions and is_structured(node.op):
            step.nest, node = node, None  # its handler also varies, and counts, the body's steps
        if node and (node.literal or node.op.compute) and op.name != "scf.if":
            step.node, step.implied = node, postorder(node.args, known)
        else:
            step.regions = [self.region(region) for region in op.regions]
        return step
