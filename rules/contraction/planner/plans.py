"""Plans for a whole program. Stretches that are alike, as a model's layers are, share a search."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from typing import NamedTuple

from eqopt.egraph.language.laws import Program
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.timing import Profile
from eqopt.egraph.terms.types import Type
from eqopt.rules.contraction.matmul_chains import PRODUCTS
from eqopt.rules.contraction.planner.meanings import Kind
from eqopt.rules.contraction.planner.search import Search
from eqopt.rules.contraction.planner.stretches import OPTIONAL, Stretch, Survey, may_sum
from eqopt.rules.contraction.planner.writing import Work

_MOST_REMEMBERED = 4096
_LONGEST_CHAIN = 8
_FOLLOWED = tuple(kind for kind in Kind if kind not in OPTIONAL)


class _Outcome(NamedTuple):
    """A search's result, in the numbers of the stretch's tensors and then of its own ops."""

    ops: list[tuple[Head, list[int]]]
    plans: list[int]
    absorbed: set[int]
    met_square: bool


_OUTCOMES: dict[Hashable, _Outcome] = {}


def _searched(stretch: Stretch, work: Work, exact: bool, squares: bool) -> _Outcome:
    key = stretch.outline(), work, exact, squares
    if key not in _OUTCOMES:
        search = Search(stretch, work, exact, squares)
        plans = search.run()
        new = postorder(plans, stretch.nodes)
        numbers = {node: number for number, node in enumerate((*stretch.nodes, *new))}
        ops = [(node.head, [numbers[arg] for arg in node.args]) for node in new]
        if len(_OUTCOMES) == _MOST_REMEMBERED:
            _OUTCOMES.clear()
        _OUTCOMES[key] = _Outcome(
            ops, [numbers[plan] for plan in plans], search.absorbed, search.met_square
        )
    return _OUTCOMES[key]


def _is_long_chain(stretch: Stretch) -> bool:
    """`matmul_chains.py` finds the best order of these, and far sooner."""
    inside = [stretch.nodes[number] for number in stretch.meanings]
    products = [node for node in inside if not node.static]
    is_plain = all(node.op in PRODUCTS and node.op is stretch.like.op for node in products)
    return (
        len(products) > _LONGEST_CHAIN
        and is_plain
        and not any(not stretch.nodes[number].static for number in stretch.shared)
    )


def plans(
    program: Program, applies: Callable[[Type], bool], *, exact: bool = False, squares: bool = False
) -> Iterator[tuple[Node, Node]]:
    """Values of the types that it `applies` to, each with a cheaper way to compute it.

    With `exact`, a plan is one contraction of the same products. With `squares`, it multiplies
    out a product of sums of floats, which no other plan does.
    """
    if not program.where(lambda head: may_sum(head.op) and applies(head.type)):
        return
    survey, work = Survey(program), program.work or Profile()
    absorbed: set[Node] = set()
    for root in survey.roots((Kind.VIEW,) if exact else _FOLLOWED):
        stretch = (
            survey.stretch(root, exact) if applies(root.type) and root not in absorbed else None
        )
        if stretch is None or _is_long_chain(stretch):
            continue
        outcome = _searched(stretch, work, exact, False)
        absorbed.update([stretch.nodes[number] for number in outcome.absorbed])
        if squares:
            if not outcome.met_square:
                continue
            outcome = _searched(stretch, work, exact, True)
        if all(head.is_valid for head, _ in outcome.ops):
            nodes = list(stretch.nodes)
            for head, operands in outcome.ops:
                nodes.append(Node(head, tuple([nodes[number] for number in operands])))
            yield from ((root, nodes[number]) for number in outcome.plans)
