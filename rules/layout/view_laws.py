"""Laws about views. Each is a rule like any other, but in a run the layout planner applies it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

from eqopt.egraph.language.laws import AnyRule, Direction, NormalForm, Rule
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import Law, Node, OpClass, Program, Unfit, Var, computed, equal
from eqopt.rules.layout.conversions import converted
from eqopt.rules.layout.layouts import AnyView, at_run_time
from eqopt.rules.layout.passages import RESULT, Passage, moved, passage_of
from eqopt.rules.layout.planning import Laws, Move, Planner, Proposals
from eqopt.rules.layout.views import View, composed, fits, inverse, unchanged, view_of


class ViewLaw(Rule):
    """A law that the planner applies to whole chains of reshapes and transposes."""

    move: Move | None = None

    def as_run(self, rules: Sequence[AnyRule]) -> NormalForm:
        laws = _laws_among(tuple(rules))

        def planned(program: Program) -> Iterator[tuple[Node, Node]]:
            return iter(_proposals(program, laws).get(self.name, ()))

        planned.__name__ = self.name
        return NormalForm(planned, [AnyView], self.pack, False, self.family)


@lru_cache(maxsize=4)
def _laws_among(rules: tuple[AnyRule, ...]) -> Laws:
    moves = [rule.move for rule in rules if isinstance(rule, ViewLaw) and rule.move]
    return Laws(tuple(sorted(moves)), frozenset(rule.name for rule in rules))


def _proposals(program: Program, laws: Laws) -> Proposals:
    """All the laws share one plan."""
    if Planner not in program.memo:
        program.memo[Planner] = Planner(program, laws).proposals()
    proposals: Proposals = program.memo[Planner]
    return proposals


def view(node: Node) -> View:
    if (found := view_of(node.head)) is None or not fits(node.args[0].type.dims, found):
        raise Unfit("it asserts or forgets an extent")
    return found


def _relaid(move: Move, op: Node, tensor: int, layout: View, like: Head) -> tuple[Node, View]:
    """`op` with one of its tensors in another layout, and the layout that its result then has."""
    found = moved(move.passage, op.head, tensor, layout)
    if found is None or layout.reorders != move.reorders:
        raise Unfit("the view does not pass")
    operands = list(op.args)
    for index, wanted in zip(passage_of(move.passage, op.head).operands, found.views):
        x = operands[index]
        if x.args and x.op in AnyView and view_of(x.head):
            x, wanted = x.args[0], composed(view(x), wanted)
        if not fits(x.type.dims, wanted):
            raise Unfit("the operand may not have the layout")
        operands[index] = converted(x, wanted, like)
    return found.on(operands), found.views[RESULT]


class _Passing(ViewLaw):
    """A view of an op's result is the op on views of its operands."""

    def __init__(
        self, function: Callable[..., Law], move: Move, mover: OpClass, **options: Any
    ) -> None:
        self.move, ops = move, move.ops
        assert isinstance(ops, OpClass)
        xs, before, x, after, op, outer = map(Var, ("xs", "before", "x", "after", "op", "outer"))

        @computed
        def on_views(op: Node, outer: Node) -> Node:
            return _relaid(move, op, RESULT, view(outer), outer.head)[0]

        @computed
        def viewed_after(op: Node, before: Sequence[Node]) -> Node | None:
            operands = passage_of(move.passage, op.head).operands
            if len(before) not in operands or not (move.sinks and move.sinks(op)):
                return None
            inner = op.args[len(before)]
            layout, tensor = inverse(view(inner)), operands.index(len(before))
            result, layout = _relaid(move, op, tensor, layout, inner.head)
            if layout == unchanged(op.type.dims) and result.head is op.head:
                return None
            return (
                converted(result, inverse(layout), inner.head)
                if fits(op.type.dims, layout)
                else None
            )

        rising = equal(
            mover(ops(*xs).named(op)).named(outer), on_views(op, outer), at_run_time(*xs)
        )
        sinking = equal(
            ops(*before, mover(x), *after).named(op), viewed_after(op, before), at_run_time(x)
        )
        self._ways = [*[rising] * move.rises, *[sinking] * (move.sinks is not None)]
        super().__init__(lambda: self._ways[0], **options)
        self.function, self.name, self.laws = function, move.name, tuple(self._ways)

    @cached_property
    def whole_law(self) -> tuple[Direction, ...]:
        return tuple(
            replace(direction, rule=self, backward=bool(number))
            for number, law in enumerate(self._ways)
            for direction in Rule(lambda: law).whole_law  # noqa: B023
        )


def passing(
    mover: OpClass,
    ops: OpClass,
    passage: Callable[[Head], Passage],
    *,
    rises: bool = True,
    sinks: Callable[[Node], bool] | None = lambda _: True,
    example: dict[str, Any] | None = None,
) -> Callable[[Callable[..., Any]], Rule]:
    """Name the law by which reshapes, or transposes, pass `ops`. By default it runs both ways."""

    def named(function: Callable[..., Any]) -> Rule:
        move = Move(function.__name__, ops, passage, mover.name == "transpose", rises, sinks)
        return _Passing(function, move, mover, family=mover.name, example=example)

    return named
