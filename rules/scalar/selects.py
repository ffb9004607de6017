"""`arith.select`. It hides poison in the branch not taken, so it is never a plain `and` or `or`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from eqopt.egraph.terms.ops import Op
from eqopt.rules import (
    Law,
    Node,
    OpClass,
    Program,
    Var,
    arith,
    computed,
    equal,
    improve,
    normal_form,
    rule,
    ub,
)


@rule
def select_same(c: Var, x: Var) -> Law:
    """There is nothing to choose."""
    return improve(arith.select(c, x, x), x)


@rule
def select_true(x: Var, y: Var) -> Law:
    """The condition is known."""
    return improve(arith.select(1, x, y), x)


@rule
def select_false(x: Var, y: Var) -> Law:
    """The condition is known."""
    return improve(arith.select(0, x, y), y)


@rule
def select_on_poison(x: Var, y: Var) -> Law:
    """A poison condition gives poison."""
    return improve(arith.select(ub.poison(), x, y), ub.poison())


@rule
def select_poison_or(c: Var, x: Var) -> Law:
    """Any value may stand in for poison."""
    return improve(arith.select(c, ub.poison(), x), x)


@rule
def select_or_poison(c: Var, x: Var) -> Law:
    """Any value may stand in for poison."""
    return improve(arith.select(c, x, ub.poison()), x)


@rule
def select_on_negation(c: Var, x: Var, y: Var) -> Law:
    """Negating the condition swaps the branches."""
    return equal(arith.select(arith.xori(c, 1), x, y), arith.select(c, y, x), backwards=False)


@normal_form(arith.select)
def select_again(program: Program) -> Iterator[tuple[Node, Any]]:
    """Inside a branch, the condition is known. Pairwise, a chain would take quadratic time."""
    branches: dict[Node, tuple[Node, ...]] = {}
    for node in program.nodes:
        if node.op is arith.select:
            condition, *own = node.args
            branches[node] = tuple(
                branches[x][side] if x in branches and x.args[0] is condition else x
                for side, x in enumerate(own)
            )
            if branches[node] != node.args[1:]:
                yield node, arith.select(condition, *branches[node])


@rule
def select_the_condition(c: Var) -> Law:
    """True if it is true, and false if it is false."""
    return equal(arith.select(c, 1, 0), c)


@rule
def select_the_negation(c: Var) -> Law:
    """False if it is true, and true if it is false."""
    return equal(arith.select(c, 0, 1), arith.xori(c, 1), backwards=False)


@rule
def select_one_or_zero(c: Var) -> Law:
    """That is the condition, extended by zeros."""
    return equal(arith.select(c, 1, 0), arith.extui(c), backwards=False)


@rule
def select_all_ones_or_zero(c: Var) -> Law:
    """That is the condition, extended by its sign."""
    return equal(arith.select(c, -1, 0), arith.extsi(c), backwards=False)


@computed
def chooser(predicate: str, swapped: bool) -> Op | None:
    """What picks the first of two integers if the predicate holds, or the second if `swapped`."""
    if predicate in ("eq", "ne"):
        return None
    smaller = (predicate[1] == "l") != swapped
    if predicate[0] == "s":
        return arith.minsi if smaller else arith.maxsi
    return arith.minui if smaller else arith.maxui


@rule
def select_to_min_max(x: Var, y: Var, p: Var) -> Law:
    """Choosing one of two integers by their order is a minimum or a maximum."""
    return equal(arith.select(arith.cmpi(x, y, predicate=p), x, y), chooser(p, False)(x, y))


@rule
def select_to_max_min(x: Var, y: Var, p: Var) -> Law:
    """The same, with the branches the other way round."""
    return equal(arith.select(arith.cmpi(x, y, predicate=p), y, x), chooser(p, True)(x, y))


@computed
def either_way(predicate: str, if_true: object, if_false: object) -> object:
    return {"eq": if_false, "ne": if_true}.get(predicate)


@rule
def select_between_equals(x: Var, y: Var, p: Var) -> Law:
    """Where two integers are equal, either will do."""
    return improve(arith.select(arith.cmpi(x, y, predicate=p), x, y), either_way(p, x, y))


@rule
def select_between_equals_swapped(x: Var, y: Var, p: Var) -> Law:
    """The same, with the branches the other way round."""
    return improve(arith.select(arith.cmpi(x, y, predicate=p), y, x), either_way(p, y, x))


# Division is left out: a poison condition would make its divisor poison, which is undefined.
Total = OpClass(
    "total",
    *(arith.addi, arith.subi, arith.muli, arith.andi, arith.ori, arith.xori),
    *(arith.minsi, arith.maxsi, arith.minui, arith.maxui, arith.shli, arith.shrsi, arith.shrui),
    *(arith.addf, arith.subf, arith.mulf, arith.divf),
)
Unary = OpClass("unary", lambda op: "strict" in op.traits and op.lanes == 1)


@rule
def select_first_operand(c: Var, x: Var, y: Var, z: Var) -> Law:
    """Where both branches do the same, choose the operand in which they differ."""
    return improve(arith.select(c, Total(x, z), Total(y, z)), Total(arith.select(c, x, y), z))


@rule
def select_second_operand(c: Var, x: Var, y: Var, z: Var) -> Law:
    """Where both branches do the same, choose the operand in which they differ."""
    return improve(arith.select(c, Total(z, x), Total(z, y)), Total(z, arith.select(c, x, y)))


@rule
def select_only_operand(c: Var, x: Var, y: Var) -> Law:
    """Where both branches do the same, choose first."""
    return improve(arith.select(c, Unary(x), Unary(y)), Unary(arith.select(c, x, y)))
