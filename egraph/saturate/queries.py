"""The structure of a pattern, spelled out for the ops at hand: what egglog is asked to find.

A pattern may name a class of ops, take any number of operands, or commute. Each concrete
reading is a `Query`. Rules whose patterns read the same share one egglog query.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from eqopt.egraph.language.binding import may_swap, run_lengths
from eqopt.egraph.language.patterns import CONSTANT, Call, Each, OpClass, Pattern, Star, Var, key_of
from eqopt.egraph.terms.builder import NUMBER
from eqopt.egraph.terms.ops import Op, never
from eqopt.egraph.terms.types import Unfit

# egglog plans a query in time that grows fast with its width.
_LONGEST_EACH = 32
_MOST_SPLITS = 32

Table = tuple[Op, int]
"""An op with an operand count."""

Row = tuple[Op, tuple[int, ...]]
"""An op with its operands."""

Link = Table | tuple[Table, int, Table]
"""A table that has a row; or one whose operand at a position has a row in another."""


class Query(NamedTuple):
    """Ops with operands first. An operand is an earlier op's index, or ~n for the nth variable."""

    ops: tuple[Row, ...]
    roots: tuple[int, ...]

    def links(self) -> frozenset[Link]:
        """What an e-graph must hold for the query to occur in it."""
        tables = [(op, len(operands)) for op, operands in self.ops]
        pairs = [
            (table, position, tables[operand])
            for table, (_, operands) in zip(tables, self.ops)
            for position, operand in enumerate(operands)
            if operand >= 0
        ]
        return frozenset([*tables, *pairs])


Numbers = frozenset[tuple[Query, Any]]
"""The numbers that a pattern names, each with the query that finds the constants in its place."""


class _Tree(NamedTuple):
    op: Op
    operands: tuple[_Tree | str, ...]
    number: Any = None


_Choices = dict[str, Any]  # the op that each class stands for, and the length of each run
Arities = Mapping[Op, Sequence[int]]
Members = Callable[[OpClass], Arities]
"""The ops of a class that are at hand, each with the operand counts at which it is a member."""


def queries_of(
    sources: Sequence[Pattern], arities: Arities, members: Members, guards: Sequence[Any] = ()
) -> Iterator[tuple[Query, Numbers]]:
    """Every reading of the patterns that uses only the given ops and operand counts.

    A guard that speaks of the classes' ops alone rules readings out here, before any search.
    """
    early = [guard for guard in guards if isinstance(guard, Call) and _reads_only_ops(guard)]

    @cache
    def may_hold(choices: tuple[tuple[str, Any], ...]) -> bool:
        try:
            return all(_decide(guard, dict(choices)) for guard in early)
        except Unfit:
            return False

    for trees, choices in _Reader(arities, members).operands(sources, len(sources), {}, {}):
        if not early or may_hold(tuple(choices.items())):
            yield _flatten(trees), frozenset(_numbers(trees))


def _reads_only_ops(item: Any) -> bool:
    if not isinstance(item, Call):
        return isinstance(item, (Op, int, str))
    if item._spelling == "{}.op" and isinstance(item._args[0], OpClass):
        return True
    return not item._kwargs and all(map(_reads_only_ops, item._args))


def _decide(item: Any, choices: _Choices) -> Any:
    if not isinstance(item, Call):
        return item
    if item._args and isinstance(item._args[0], OpClass):
        if key_of(item._args[0]) not in choices:  # it stands in an `each` without operands
            raise Unfit(item._args[0].name)
        return choices[key_of(item._args[0])]
    return item._function(*(_decide(arg, choices) for arg in item._args))


class _Reader:
    def __init__(self, arities: Arities, members: Members) -> None:
        self.arities, self.members = arities, members

    def term(
        self, pattern: Any, choices: _Choices, renamed: Mapping[str, str]
    ) -> Iterator[tuple[_Tree | str, _Choices]]:
        if isinstance(pattern, Var):
            yield renamed.get(pattern._name, pattern._name), choices
        elif not isinstance(pattern, Pattern) or pattern.op is CONSTANT:
            if CONSTANT in self.arities:
                value = pattern.attrs["value"] if isinstance(pattern, Pattern) else pattern
                yield _Tree(CONSTANT, (), value if isinstance(value, NUMBER) else None), choices
        elif isinstance(pattern.op, OpClass):
            key = key_of(pattern.op)
            for op in [choices[key]] if key in choices else self.members(pattern.op):
                if op in pattern.op:
                    yield from self.op(pattern, op, {**choices, key: op}, renamed)
        elif "constant" in pattern.op.traits:
            yield from self.term(None, choices, renamed)
        else:
            yield from self.op(pattern, pattern.op, choices, renamed)

    def op(
        self, pattern: Pattern, op: Op, choices: _Choices, renamed: Mapping[str, str]
    ) -> Iterator[tuple[_Tree, _Choices]]:
        ops = pattern.op if isinstance(pattern.op, OpClass) else None
        commutes = ops.may_commute(op) if ops else op.commutes is not never
        swaps = commutes and may_swap(pattern) and not renamed
        for arity in (self.members(ops) if ops else self.arities).get(op, ()):
            carried = ops.spare(pattern, op, arity) if ops else ()
            count = arity - len(carried)
            for found, chosen in self.operands(pattern.operands, count, choices, renamed):
                yield _Tree(op, found + carried), chosen
                if swaps:
                    yield _Tree(op, (found[1], found[0], *found[2:], *carried)), chosen

    def operands(
        self, patterns: Sequence[Any], count: int, choices: _Choices, renamed: Mapping[str, str]
    ) -> Iterator[tuple[tuple[_Tree | str, ...], _Choices]]:
        if not patterns:
            if count == 0:
                yield (), choices
            return
        first, rest = patterns[0], patterns[1:]
        starts: Any
        if isinstance(first, (Star, Each)):
            lengths = run_lengths(rest, count)[:_MOST_SPLITS]
            starts = (start for length in lengths for start in self.run(first, length, choices))
        else:
            starts = (((tree,), c) for tree, c in self.term(first, choices, renamed) if count)
        for start, chosen in starts:
            for end, final in self.operands(rest, count - len(start), chosen, renamed):
                yield start + end, final

    def run(
        self, run: Star | Each, length: int, choices: _Choices
    ) -> Iterator[tuple[tuple[_Tree | str, ...], _Choices]]:
        names = (run.items._name,) if isinstance(run, Star) else run.names
        if any(choices.get(name, length) != length for name in names):
            return
        choices = {**choices, **dict.fromkeys(names, length)}
        if isinstance(run, Star):
            yield tuple(f"{names[0]}#{i}" for i in range(length)), choices
        elif length <= _LONGEST_EACH:
            partial: list[tuple[tuple[_Tree | str, ...], _Choices]] = [((), choices)]
            for i in range(length):
                renamed = {name: f"{name}#{i}" for name in names}
                partial = [
                    ((*trees, tree), extended)
                    for trees, chosen in partial
                    for tree, extended in self.term(run.pattern, chosen, renamed)
                ]
            yield from partial


def _numbers(trees: Sequence[_Tree | str]) -> Iterator[tuple[Query, Any]]:
    for op, operands, _ in (tree for tree in trees if not isinstance(tree, str)):
        yield from _numbers(operands)
        for position, operand in enumerate(operands):
            if not isinstance(operand, str) and operand.number is not None:
                others = [~i for i in range(len(operands) - 1)]
                user = op, (*others[:position], 0, *others[position:])
                yield Query(((CONSTANT, ()), user), (1,)), operand.number


def _flatten(trees: Sequence[_Tree | str]) -> Query:
    ops: list[tuple[Op, tuple[int, ...]]] = []
    variables: dict[str, int] = {}

    def number(tree: _Tree | str) -> int:
        if isinstance(tree, str):
            return ~variables.setdefault(tree, len(variables))
        ops.append((tree.op, tuple(map(number, tree.operands))))
        return len(ops) - 1

    roots = tuple(map(number, trees))
    return Query(tuple(ops), roots)


def variable(number: int) -> str:
    """The egglog variable for an op or a variable of a query."""
    return f"n{number}" if number >= 0 else f"x{~number}"
