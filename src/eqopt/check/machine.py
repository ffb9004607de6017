"""The interpreter's core: blocks, calls and budgets. Records and handlers say what ops do."""

from __future__ import annotations

import math
import zlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from eqopt.check.choices import Choices
from eqopt.check.inputs import stand_in
from eqopt.check.program import Block, Name, Program, Step
from eqopt.check.state import Buffer, Event, Exhausted, Held, Token, observed
from eqopt.dialects import tosa
from eqopt.egraph.terms.nodes import Head, Node, make, postorder
from eqopt.egraph.terms.types import INDEX, Type
from eqopt.egraph.terms.values import Literal, Undefined, Unsupported, Value, wrap
from eqopt.frontend.bindings import ir

MOST_ELEMENTS = 2**26
"""In one value."""
MOST_STEPS = 4_000_000
MOST_OPS = 400_000
ELEMENTS_PER_STEP = 4096
"""An op on this many elements takes about as long as one more op on scalars."""

Frame = dict[Node, Any]
Handler = Callable[["Machine", Step, Frame, list[Any]], Sequence[Held]]
"""From an op's operands to its results."""

_FLOW = {
    *(f"{dialect}.yield" for dialect in ("affine", "linalg", "scf", "tensor", "tosa", "vector")),
    *("cf.br", "cf.cond_br", "cf.switch", "func.return", "memref.alloca_scope.return"),
    *("scf.condition", "scf.reduce", "scf.reduce.return", "ub.unreachable"),
    *("scf.forall.in_parallel", "tensor.parallel_insert_slice"),
    *("iree_linalg_ext.yield", "tm_tensor.yield"),
}
"""Ops that the block or the op around them acts on."""
_SIZED_BY_OPERANDS = ("tensor.empty", "tensor.splat", "tensor.generate", "tensor.pad")


class Machine:
    """One run of a program, with its memory and its budget."""

    def __init__(
        self,
        program: Program,
        handlers: Mapping[str, Handler],
        limit: int = MOST_STEPS,
        choices: Choices | None = None,
    ) -> None:
        self.program, self.handlers, self.limit, self.choices = program, handlers, limit, choices
        self.steps = self.ops = 0
        self.globals: dict[Name, Buffer] = {}
        self.events: list[Event] = []
        self.escaped: list[Buffer] = []  # memory that code outside the program can reach
        self.visited: set[Block] = set()
        self.current: Step | None = None

    def knows(self, step: Step) -> bool:
        return bool(step.node or step.name in _FLOW or self.handler_of(step))

    def handler_of(self, step: Step) -> Handler | None:
        if step.name.startswith("tosa.") and step.name in self.program.converter.records:
            return _with_known_parameters if step.operands else None
        is_structured = step.name.startswith("linalg.") and step.regions
        return self.handlers.get("linalg.generic" if is_structured else step.name)

    def count(self, step: Step) -> None:
        self.current = step
        self.ops += 1
        self.spend(1)

    def spend(self, steps: int) -> None:
        self.steps += steps
        self.foresee(0)

    def foresee(self, ops: int) -> None:
        """Give up now if the budget will not last for this many more ops."""
        if self.ops + ops > MOST_OPS:
            raise Exhausted(f"more than {MOST_OPS} ops run")
        if self.steps + ops > self.limit:
            raise Exhausted(f"more than {self.limit} steps")

    def reserve(self, shape: Sequence[int]) -> None:
        if any(extent < 0 for extent in shape):
            raise Undefined("a negative size")
        if math.prod(max(extent, 1) for extent in shape) > MOST_ELEMENTS:
            raise Exhausted(f"a value of more than {MOST_ELEMENTS} elements")

    def call(self, name: Name, arguments: Sequence[Held]) -> list[Any]:
        return self.run(self.program.function(name).blocks, {}, arguments)

    def run(self, region: list[Block], frame: Frame, arguments: Sequence[Held] = ()) -> list[Any]:
        """Run a region, and give the operands of the op that leaves it."""
        block = region[0]
        while True:
            self.visited.add(block)
            frame.update(zip(block.arguments, arguments))
            for step in block.steps[:-1]:
                self.execute(step, frame)
                for node in step.expired:
                    frame.pop(node, None)
            self.count(last := block.steps[-1])
            operands = [frame[node] for node in last.operands]
            if last.name == "ub.unreachable":
                raise Undefined("it is reached")
            if not self.knows(last):
                raise Unsupported("no meaning is known")
            if not last.successors:
                return operands
            block, arguments = _branch(self.program, last, operands)

    def execute(self, step: Step, frame: Frame) -> None:
        self.count(step)
        results: Sequence[Held]
        if step.node:
            for node in step.implied:
                frame[node] = self.compute(node.head, [frame[arg] for arg in node.args])
            value = self.compute(step.node.head, [frame[arg] for arg in step.node.args])
            results = value if isinstance(value, tuple) else (value,)
        else:
            operands = [frame[node] for node in step.operands]
            if handler := self.handler_of(step):
                results = handler(self, step, frame, operands)
            elif is_foreign(step):
                attributes = sorted(f"{k} = {v}" for k, v in step.attributes.items())
                results = self.leave(step, f"{step.name} {{{', '.join(attributes)}}}", operands)
            else:
                raise Unsupported("no meaning is known")
        frame.update(zip(step.results, results, strict=True))

    def compute(self, head: Head, values: Sequence[Any]) -> Any:
        if not all(isinstance(value, Value) for value in values):
            raise Unsupported(f"values of type {', '.join(map(str, head.inputs))}")
        if head.type.is_shaped and head.type.shape:
            extents = [extent for extent in head.type.shape if extent > 0]
            if head.op.name in _SIZED_BY_OPERANDS:
                extents += [int(v.data) for v, t in zip(values, head.inputs) if t is INDEX]
            self.reserve([max(extent, 1) for extent in extents])
        if head.literal:
            if head.type.kind == "other" and head.literal.data is None:
                return Token(str(head.literal.handle))
            return self.program.constant(head.literal)
        assert head.op.compute
        result = head.op.compute(head, *values)
        if isinstance(result, Value):
            self.spend(result.data.size // ELEMENTS_PER_STEP)
        return self.choices.vary(head, values, result) if self.choices else result

    def leave(self, step: Step, name: str, operands: list[Held]) -> list[Held]:
        """Stand in for unknown code: it sees, and overwrites, all the memory that it can reach."""
        self.escaped += [held for held in operands if isinstance(held, Buffer)]
        self.spend(len(self.escaped))
        seen = [observed(held) for held in operands]
        self.events.append(Event(name, seen, is_call=not is_foreign(step)))
        origin = f"{name} #{len(self.events)}"
        rng = np.random.default_rng([self.program.seed % 2**64, zlib.crc32(origin.encode())])
        for buffer in self.escaped:
            if not buffer.allocation.is_freed:
                bits = -rng.integers(0, 2, buffer.data.shape)  # 0 and -1 fit every type
                buffer.write(Value(np.asarray(bits).astype(buffer.data.dtype)))
        results: list[Held] = []
        for value in step.op.results:
            type_ = self.program.contents(value.type)
            self.reserve([extent for extent in type_.shape or () if extent > 0])
            results.append(self.adopt(value.type, stand_in(rng, type_, origin)))
        return results

    def adopt(self, type_: Any, value: Value | Token) -> Held:
        """A value that comes from outside. A memref gets memory of its own."""
        if isinstance(value, Value) and isinstance(type_, (ir.MemRefType, ir.UnrankedMemRefType)):
            self.escaped.append(Buffer.holding(value))
            return self.escaped[-1]
        return value


def _with_known_parameters(
    machine: Machine, step: Step, frame: Frame, operands: list[Any]
) -> Sequence[Held]:
    """A record wants zero points and shifts as constants. Now that they are known, they are."""

    def read(data_of: Callable[[Value], Any]) -> tuple[Node | None, Frame]:
        known: Frame = {}
        for node, value in zip(step.operands, operands):
            is_plain = isinstance(value, Value) and node.type.is_tensor and not value.mask.any()
            if is_plain and node.type.is_static and not node.literal:
                node = make(tosa.const, value=Literal.of(node.type, data_of(value)))
            known[Node(node.head)] = value
        return machine.program.converter.read(step.op, list(known)), known

    root, known = read(lambda value: value.data)
    if root is None:
        if read(lambda value: 0)[0]:
            raise Undefined("a shift or zero point is out of range")
        raise Unsupported("this form of the op")
    for part in postorder([root], known):
        known[part] = machine.compute(part.head, [known[arg] for arg in part.args])
    return [known[root]]


def is_foreign(step: Step) -> bool:
    """Whether the op is of an unregistered dialect, and plain enough to stand in for."""
    return not (
        step.regions or step.successors or step.op.context.is_registered_operation(step.name)
    )


def is_true(condition: Value) -> bool:
    if condition.mask.any():
        raise Undefined("a branch on poison")
    return bool(condition.data.reshape(()))


def integer(number: int, type_: Type = INDEX) -> Value:
    return Value(wrap(number, type_.width))


def numbers(held: Any) -> Any:
    """A value or buffer, for an op that has to look inside it."""
    if isinstance(held, Token):
        raise Unsupported("values of this type")
    return held


def _branch(program: Program, step: Step, operands: list[Any]) -> tuple[Block, list[Any]]:
    if step.name == "cf.br":
        return step.successors[0], operands
    flag, *passed = operands
    if step.name == "cf.cond_br":
        taken = 0 if is_true(flag) else 1
    else:
        width = step.operands[0].type.width
        given = step.attributes.get("case_values")
        values = [] if given is None else program.converter.literals.read(given).array.tolist()
        cases = [int(case) % 2**width for case in values]
        number = flag.index() % 2**width
        taken = cases.index(number) + 1 if number in cases else 0
    start = sum(len(block.arguments) for block in step.successors[:taken])
    target = step.successors[taken]
    return target, passed[start : start + len(target.arguments)]
