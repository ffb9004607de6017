"""How an e-graph grows, iteration by iteration."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from eqopt.egraph.engine import Engine
from eqopt.egraph.extract.cost import Cost
from eqopt.egraph.extract.reach import Reach
from eqopt.egraph.extract.search import cost_of, extract
from eqopt.egraph.extract.slots import Slots
from eqopt.egraph.terms.revision import Revision


@dataclass(frozen=True)
class Iteration:
    """The e-graph after one iteration."""

    nodes: int
    classes: int
    best_cost: Cost
    """Of the best program in it. Ops that are no terms do not count."""
    matches: Mapping[str, int]
    """By rule, in this iteration alone."""


class Tracer:
    def __init__(self) -> None:
        self.trace: list[Iteration] = []
        self._fired: Counter[str] = Counter()

    def note(self, engine: Engine, revisions: Sequence[Revision]) -> Iteration:
        """Extracts on trial, which takes longer than the iteration did."""
        contents = engine.database.contents()
        snapshot = engine.mirror.snapshot(contents, set(revisions))
        costs = [Cost()]
        for revision in revisions:
            costs.append(engine.costs.total(revision.placed_heads().items()))
            slots = Slots(Reach(revision, snapshot), engine.costs)
            decided = Counter((n.head, revision.scopes[n].loops) for n in slots.nodes)
            costs += [cost_of(slots, extract(slots))]
            costs += [Cost(*(-amount for amount in engine.costs.total(decided.items())))]
        matches, self._fired = engine.fired - self._fired, engine.fired.copy()
        nodes = len(contents.rows)
        classes = len({*(row[0] for row in contents.rows), *(value for _, value in contents.ids)})
        self.trace.append(Iteration(nodes, classes, Cost(*map(sum, zip(*costs))), dict(matches)))
        return self.trace[-1]
