"""What a `stablehlo.while` computes from one row of its tensors, as a term on all the rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eqopt.dialects import stablehlo as hlo
from eqopt.dialects.stablehlo.common import require
from eqopt.egraph.language.edits import memory_factor
from eqopt.egraph.terms.nodes import Node, leaf, make, postorder
from eqopt.egraph.terms.roles import Broadcast, role_of
from eqopt.egraph.terms.ssa import Operation, Value
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.rules.control.walking import (
    is_outer,
    is_placed,
    literal_of,
    made_by,
    number_in,
    within,
)
from eqopt.rules.layout.stacks import copies, on_stacks

_MOST_OPS = 128


class Row(NamedTuple):
    """One position along one axis of a tensor, and all of the other axes."""

    axis: int
    extent: int
    position: Value

    @classmethod
    def of(cls, whole: Type, part: Type, starts: Sequence[Value]) -> Row:
        require(whole.is_static and part.is_static)
        short = [axis for axis, size in enumerate(part.dims) if size != whole.dims[axis]]
        require(len(short) == 1 and part.dims[short[0]] == 1)
        return cls(short[0], whole.dims[short[0]], starts[short[0]])


def counter_of(loop: Operation) -> tuple[Value, int]:
    """That of a loop that numbers its trips from 0, with their number."""
    counting = loop.counting
    if counting is None or (counting.start, counting.step) != (0, 1) or is_placed(loop):
        raise Unfit("the loop does not number its trips")
    require((trips := counting.trips or 0) > 1)
    return loop.regions[1][0].arguments[counting.position], trips


def visits_each_row(row: Row, loop: Operation) -> bool:
    """Forwards or backwards, once."""
    counter, trips = counter_of(loop)
    back = made_by(row.position, "stablehlo.subtract")
    is_back = back and (number_in(back.operands[0]), back.operands[1]) == (trips - 1, counter)
    return row.extent == trips and bool(row.position == counter or is_back)


def has_room(loop: Operation, extra_bytes: int) -> bool:
    """Beside the tensors that the loop holds as it is."""
    inside = {loop, *within(*loop.regions[1])}
    read = {v for op in inside - {loop} for v in op.operands if v.block.parent not in inside}
    held = sum(value.type.nominal_bytes for value in (*read, *loop.results))
    return extra_bytes <= (memory_factor.get() - 1) * held


class AllRows:
    """`stack` has, along a first axis, what a value is for each position of the rows that it reads.

    It is a term on `leaves`, which stand for values from before the loop. If `numbered` is given,
    the value may also read that row's position, which must stay in bounds.
    """

    def __init__(self, root: Value, loop: Operation, numbered: Row | None = None) -> None:
        self.loop, self.numbered = loop, numbered
        self.leaves: dict[Node, Value] = {}
        self.rows: list[Row] = []
        self._read: list[Value] = []
        self._nodes: dict[Value, Node] = {}
        self._stacks: dict[Node, Node | None] = {}
        pending = [root]
        while pending:
            require(len(self._nodes) + len(pending) <= _MOST_OPS)
            if (missing := self._visit(pending[-1])) is None:
                pending.pop()
            else:
                pending.append(missing)
        self.row = self.rows[0] if self.rows else numbered
        if self.row is None or any(row[1:] != self.row[1:] for row in self.rows):
            raise Unfit("the rows do not go together")
        self.position = self.row.position
        node = self._nodes[root]
        self.stack = self._stacks[node] or copies(node, self.row.extent, _iota(self.row).head)

    @property
    def most_bytes(self) -> int:
        """Of a tensor that is computed. A back end stores no broadcast."""
        stacks = [it for it in self._stacks.values() if it and not role_of(it.head, Broadcast)]
        return max((stack.type.nominal_bytes for stack in stacks), default=0)

    @property
    def added_work(self) -> int:
        """Beyond that of the trips. An operand that all rows share may have to be broadcast."""
        trips = self.stack.type.dims[0]
        read = sum(value.type.nominal_bytes for value in self._read)
        return _work(postorder([self.stack])) - trips * (read + _work(self._nodes.values()))

    def _visit(self, value: Value) -> Value | None:
        """Settle the value, or give one that must be settled first."""
        op, node, stack = value.op, leaf(value.type), None
        if value in self._nodes:
            return None
        if is_outer(value, self.loop) and literal_of(value) is None:
            self.leaves[node] = value
        elif self.numbered and value == self.numbered.position:
            self.rows.append(self.numbered)
            stack = _iota(self.numbered)
        elif op is None or op.has_tags or len(op.results) != 1:
            raise Unfit("it is carried, or more than a term")
        elif op.name == "stablehlo.dynamic_slice" and is_outer(op.operands[0], self.loop):
            source, *starts = op.operands
            if source not in self._nodes:
                return source
            self.rows.append(row := Row.of(source.type, value.type, starts))
            self._read.append(value)
            require(number_in(row.position) is None)
            stack = _in_front(self._nodes[source], row, value.type)
        elif missing := [operand for operand in op.operands if operand not in self._nodes]:
            return missing[0]
        elif term := op.as_term([self._nodes[operand] for operand in op.operands]):
            require(all(type_.is_static for type_ in (term.type, *term.head.inputs)))
            node, stack = term, on_stacks(term, [self._stacks.get(arg) for arg in term.args])
        else:
            raise Unfit("it is no term")
        self._nodes[value], self._stacks[node] = node, stack
        return None


def _work(nodes: Iterable[Node]) -> int:
    return sum(node.op.work(node.head) for node in nodes if node.args and not node.static)


def _iota(row: Row) -> Node:
    return make(hlo.iota, (), row.position.type.with_shape([row.extent]), axis=0)


def _in_front(source: Node, row: Row, part: Type) -> Node:
    perm = (row.axis, *(axis for axis in range(source.type.rank) if axis != row.axis))
    turned = make(hlo.transpose, [source], perm=perm) if row.axis else source
    return make(hlo.reshape, [turned], part.with_shape((row.extent, *part.dims)))
