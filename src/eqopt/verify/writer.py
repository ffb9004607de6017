"""Writing terms, and ops that have no record, as an MLIR module."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from eqopt.dialects import records
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.frontend import bindings
from eqopt.frontend.bindings import ir
from eqopt.frontend.mlir.converter import Converter
from eqopt.frontend.text import printing


class Writer:
    """Writes terms into one function, whose arguments are the leaves that nothing defines."""

    def __init__(self, converter: Converter, module: Any) -> None:
        self.converter, self.module = converter, module
        count = len(module.body.operations)
        self.name, visibility = (f"helper{count}", "private") if count else ("main", "")
        scratch = ir.Module.parse(f"func.func {visibility} @{self.name}() {{ return }}")
        self.function = scratch.body.operations[0].operation.clone(ir.InsertionPoint(module.body))
        self.block = self.entry = self.function.regions[0].blocks[0]
        self.entry.operations[0].erase()
        self.values: dict[Node, Any] = {}
        self.arguments: list[Node] = []

    def value(self, node: Node) -> Any:
        for part in postorder([node], known=self.values):
            if part.op is LEAF:
                self.values[part] = self.entry.add_argument(self.type(part), ir.Location.current)
                self.arguments.append(part)
            else:
                operands = {arg: self.values[arg] for arg in part.args}
                self.values[part] = self.converter.create(
                    part, operands, self.block.append, ir.Location.current
                )
        return self.values[node]

    def type(self, node: Node) -> Any:
        return self.converter.types.write(node.type)

    def op(
        self, name: str, operands: Sequence[Node], results: Sequence[Node] = (), **rest: Any
    ) -> Any:
        """An op without a record. `results` are new leaves, which then stand for its results."""
        values = [self.value(node) for node in operands]
        op = ir.Operation.create(name, list(map(self.type, results)), values, ip=False, **rest)
        self.block.append(op)
        self.values.update(zip(results, op.results))
        return op

    def new_block(self, region: Any, like: Sequence[Node] = ()) -> Any:
        types = list(map(self.type, like))
        return region.blocks.append(*types, arg_locs=[ir.Location.current] * len(types))

    @contextmanager
    def inside(self, block: Any, arguments: Sequence[Node]) -> Iterator[None]:
        """Write into the block for a while. What is made there is forgotten afterwards."""
        outer, known = self.block, set(self.values)
        self.block = block
        self.values.update(zip(arguments, block.arguments))
        yield
        self.block = outer
        self.values = {n: v for n, v in self.values.items() if n in known or n.op is LEAF}

    def finish(self, results: Sequence[Node]) -> None:
        self.op("func.return", results)
        type_ = ir.FunctionType.get(list(self.entry.arguments.types), list(map(self.type, results)))
        self.function.attributes["function_type"] = ir.TypeAttr.get(type_)

    def text(self) -> str:
        printing.verify(self.module)
        return printing.render(self.module)


@contextmanager
def writing() -> Iterator[Writer]:
    with bindings.context() as context, ir.Location.unknown():
        yield Writer(Converter(context, records()), ir.Module.create())
