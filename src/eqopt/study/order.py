"""One program under many drivers: our rules greedily, MLIR's canonicalizer, and saturation."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from eqopt.egraph.extract.cost import Cost, CostModel
from eqopt.egraph.language.laws import AnyRule
from eqopt.egraph.terms.errors import EqoptError
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.ops import LEAF, RESULT
from eqopt.frontend.mlir.lift import Function
from eqopt.options import Options
from eqopt.passes.canonicalizer import canonicalized
from eqopt.pipeline import Optimiser
from eqopt.study.draft import Draft
from eqopt.study.effects import DISABLES, Effect, fire_and_watch
from eqopt.study.greedy import Greedy, Order
from eqopt.study.progress import counted
from eqopt.study.subject import Subject, functions_of


@dataclass
class Outcome:
    cost: Cost
    ops: list[str]
    """The names of the pure ops that are left, constants apart."""
    drivers: list[str]
    firings: list[str] = field(default_factory=list)
    cut_off: list[tuple[str, str]] = field(default_factory=list)
    """A firing, and a rule that matched before it, did not after, and never fired."""
    loops: list[tuple[str, ...]] = field(default_factory=list)
    remark: str = ""

    @property
    def op_count(self) -> int:
        return self.cost.ops + self.cost.constant_ops


def _names(roots: Sequence[Node]) -> list[str]:
    nodes = postorder(roots)
    return [n.head.name for n in nodes if n.op not in (LEAF, RESULT) and (n.args or not n.static)]


def _outcome_of(module: Any, driver: str, costs: CostModel) -> Outcome:
    functions = functions_of(module)
    placed = sum((function.placed_heads() for function in functions), Counter[Any]())
    ops = [name for function in functions for name in _names(function.roots)]
    return Outcome(costs.total(placed.items()), ops, [driver])


def greedy_outcome(
    functions: Sequence[Function], greedy: Greedy, order: Order, costs: CostModel, watch: bool
) -> tuple[Outcome, Any]:
    """Also gives a key that is equal for outcomes that are the same program."""
    outcome, totals, outlines = Outcome(Cost(), [], [order.name]), [Cost()], []
    for function in functions:
        draft, lost = Draft(function), dict[tuple[str, str], None]()

        def note(effect: Effect, _: object, lost: dict[tuple[str, str], None] = lost) -> None:
            if effect.kind == DISABLES:
                lost[effect.cause.name, effect.target.name] = None

        def fire(match: Any, draft: Draft = draft) -> list[Node]:
            return fire_and_watch(greedy, draft, match, note)

        run = greedy.run(draft, order, fire if watch else None)
        outcome.firings += run.firings
        outcome.cut_off += [pair for pair in lost if pair[1] not in run.firings]
        outcome.loops += sorted(run.loops)
        outcome.ops += _names(draft.roots)
        if not run.finished:
            outcome.remark = "stopped at the step limit"
        totals += [draft.cost(costs), costs.total(function.pinned_heads.items())]
        outlines.append(draft.outline())
    outcome.cost = Cost(*map(sum, zip(*totals)))
    return outcome, tuple(outlines)


@dataclass
class Comparison:
    input: Outcome
    greedy: list[Outcome]
    """The distinct outcomes, cheapest first."""
    canonicalizer: list[Outcome]
    saturation: Outcome

    @property
    def depends_on_order(self) -> bool:
        return len(self.greedy) > 1 or len(self.canonicalizer) > 1


def compare(
    subject: Subject,
    rules: Sequence[AnyRule],
    orders: Sequence[Order],
    costs: CostModel,
    options: Options,
    watch: bool = True,
) -> Comparison:
    """`watch` finds which firing cuts off which, at several times the cost."""
    module, greedy = subject.module(), Greedy(rules)
    functions = functions_of(module)
    distinct: dict[Any, Outcome] = {}
    for order in counted(orders, "orders"):
        outcome, key = greedy_outcome(functions, greedy, order, costs, watch)
        if distinct.setdefault(key, outcome) is not outcome:
            distinct[key].drivers += outcome.drivers

    theirs: dict[str, Outcome] = {}
    for driver, top_down in (("top-down", True), ("bottom-up", False)):
        try:
            result = canonicalized(module, top_down=top_down)
            key, outcome = str(result), _outcome_of(result, driver, costs)
        except EqoptError as error:
            key, outcome = str(error), _outcome_of(module, driver, costs)
            outcome.remark = key
        if theirs.setdefault(key, outcome) is not outcome:
            theirs[key].drivers.append(driver)

    optimised = subject.module()
    progress = Optimiser(rules, costs, options).run(optimised)
    saturation = _outcome_of(optimised, progress.stop_reason, costs)
    return Comparison(
        _outcome_of(module, "input", costs),
        sorted(distinct.values(), key=lambda outcome: outcome.cost),
        list(theirs.values()),
        saturation,
    )
