"""Selects. One hides poison in the branch not taken, so it is never a plain `and` or `or`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from eqopt.egraph.terms.uses import Use, stretches
from eqopt.rules import (
    Law,
    Node,
    Operators,
    Program,
    Var,
    computed,
    const,
    equal,
    improve,
    normal_form,
    role,
    rule,
    ub,
)
from eqopt.rules.scalar.trees import operator_of


@rule
def select_same(c: Var, x: Var) -> Law:
    """There is nothing to choose."""
    return improve(role.select(c, x, x), x)


@rule
def select_true(x: Var, y: Var) -> Law:
    """The condition is known."""
    return improve(role.select(1, x, y), x)


@rule
def select_false(x: Var, y: Var) -> Law:
    """The condition is known."""
    return improve(role.select(0, x, y), y)


@rule
def select_on_poison(x: Var, y: Var) -> Law:
    """A poison condition gives poison."""
    return improve(role.select(ub.poison(), x, y), ub.poison())


@rule
def select_poison_or(c: Var, x: Var) -> Law:
    """Any value may stand in for poison."""
    return improve(role.select(c, ub.poison(), x), x)


@rule
def select_or_poison(c: Var, x: Var) -> Law:
    """Any value may stand in for poison."""
    return improve(role.select(c, x, ub.poison()), x)


@rule
def select_on_negation(c: Var, x: Var, y: Var) -> Law:
    """Negating the condition swaps the branches."""
    return equal(role.select(role.noti(c), x, y), role.select(c, y, x), backwards="reusing")


@normal_form(role.select)
def select_again(program: Program) -> Iterator[tuple[Node, Any]]:
    """Inside a branch, the condition is known. Pairwise, a chain would take quadratic time."""
    branches: dict[Node, tuple[Node, ...]] = {}
    for node in program.nodes:
        if operator_of(node.head) == "select":
            condition, *own = node.args[:3]
            branches[node] = tuple(
                branches[x][side] if x in branches and x.args[0] is condition else x
                for side, x in enumerate(own)
            )
            if branches[node] != tuple(own):
                yield node, role.select(condition, *branches[node])


@computed
def is_beyond_chains(select: Use) -> bool:
    """`select_again` leaves out the ops whose operands may stretch one another."""
    return stretches(select.op)


@rule
def select_again_if_true(c: Var, x: Var, y: Var, z: Var) -> Law:
    """Where the outer condition holds, so does the inner one."""
    nested = role.select(c, role.select(c, x, y), z)
    return improve(nested, role.select(c, x, z), is_beyond_chains(role.select))


@rule
def select_again_if_false(c: Var, x: Var, y: Var, z: Var) -> Law:
    """Where the outer condition fails, so does the inner one."""
    nested = role.select(c, x, role.select(c, y, z))
    return improve(nested, role.select(c, x, z), is_beyond_chains(role.select))


@rule
def select_the_condition(c: Var) -> Law:
    """True if it is true, and false if it is false."""
    return equal(role.select(c, 1, 0), c)


def _choice(c: Var, if_true: int, if_false: int, T: Var) -> Any:
    return role.select(c, const(if_true)[T], const(if_false)[T])[T]


@rule
def select_the_negation(c: Var) -> Law:
    """False if it is true, and true if it is false."""
    return equal(role.select(c, 0, 1), role.noti(c))


@rule
def select_one_or_zero(c: Var, T: Var) -> Law:
    """That is the condition, extended by zeros."""
    return equal(_choice(c, 1, 0, T), role.extui(c)[T], c.type.width == 1)


@rule
def select_all_ones_or_zero(c: Var, T: Var) -> Law:
    """That is the condition, extended by its sign."""
    return equal(_choice(c, -1, 0, T), role.extsi(c)[T], c.type.width == 1)


@computed
def chooser(predicate: str, swapped: bool) -> Any:
    """What picks the first of two integers if the predicate holds, or the second if `swapped`."""
    if predicate in ("eq", "ne"):
        return None
    return role(("min" if (predicate[1] == "l") != swapped else "max") + predicate[0] + "i")


@rule
def select_to_min_max(x: Var, y: Var, p: Var) -> Law:
    """Choosing one of two integers by their order is a minimum or a maximum."""
    return equal(role.select(role.cmpi(x, y, predicate=p), x, y), chooser(p, False)(x, y))


@rule
def select_to_max_min(x: Var, y: Var, p: Var) -> Law:
    """The same, with the branches the other way round."""
    return equal(role.select(role.cmpi(x, y, predicate=p), y, x), chooser(p, True)(x, y))


@computed
def either_way(predicate: str, if_true: object, if_false: object) -> object:
    return {"eq": if_false, "ne": if_true}.get(predicate)


@rule
def select_between_equals(x: Var, y: Var, p: Var) -> Law:
    """Where two integers are equal, either will do."""
    return improve(role.select(role.cmpi(x, y, predicate=p), x, y), either_way(p, x, y))


@rule
def select_between_equals_swapped(x: Var, y: Var, p: Var) -> Law:
    """The same, with the branches the other way round."""
    return improve(role.select(role.cmpi(x, y, predicate=p), y, x), either_way(p, y, x))


# Division is left out: a poison condition would make its divisor poison, which is undefined.
Total = Operators(
    "total",
    *("addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxsi", "minui", "maxui"),
    *("shli", "shrsi", "shrui", "addf", "subf", "mulf", "divf"),
)
Unary = Operators("unary", lambda algebra: True, total=True)
_BREEDS = "up to 3 times the nodes on `select(c, x, x) % 4`, and no cheaper program"


@rule
def select_first_operand(c: Var, x: Var, y: Var, z: Var) -> Law:
    """Where both branches do the same, choose the operand in which they differ."""
    return equal(
        role.select(c, Total(x, z), Total(y, z)),
        Total(role.select(c, x, y), z),
        swamps=_BREEDS,
    )


@rule
def select_second_operand(c: Var, x: Var, y: Var, z: Var) -> Law:
    """Where both branches do the same, choose the operand in which they differ."""
    return equal(
        role.select(c, Total(z, x), Total(z, y)),
        Total(z, role.select(c, x, y)),
        swamps=_BREEDS,
    )


@rule
def select_only_operand(c: Var, x: Var, y: Var, T: Var) -> Law:
    """Where both branches do the same, choose first."""
    return equal(
        role.select(c, Unary(x)[T], Unary(y)[T]), Unary(role.select(c, x, y)), backwards="reusing"
    )
