"""The graph of which rule enables or disables which."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from eqopt.costs import work_function
from eqopt.egraph.cost import CostModel
from eqopt.egraph.laws import Rule
from eqopt.egraph.terms import Node
from eqopt.errors import UsageError
from eqopt.options import Options
from eqopt.rules.registry import select
from eqopt.study.draft import Draft
from eqopt.study.effects import DISABLES, Effect, Excerpt, Witness, fire_and_watch, witness
from eqopt.study.greedy import Greedy, Match, orders
from eqopt.study.overlaps import examples, overlaps
from eqopt.study.reference import describe
from eqopt.study.subject import functions_of, subjects

if TYPE_CHECKING:
    import networkx as nx

_TRIES_FOR_HARM = 3


def interactions(
    files: Iterable[str | PathLike[str]] = (),
    options: Options | None = None,
    *,
    focus: str | None = None,
    seed: int = 0,
    **settings: Any,
) -> nx.MultiDiGraph[str]:
    """Rules as nodes, and edges keyed `enables` or `disables`; docs/study.md lists their data.

    Edges come from greedy runs on `files`, or with none, from overlaps of the rules' patterns.
    """
    options = replace(options or Options(), **settings)
    survey = _Survey(options, focus)
    paths = [files] if isinstance(files, (str, PathLike)) else list(files)
    for subject in subjects(paths, options):
        for function in functions_of(subject.module()):
            for order in orders(2, seed):
                draft = Draft(function)
                survey.loops |= survey.greedy.run(draft, order, survey.watcher(draft)).loops
    if not paths:
        survey.overlap(seed)
    return survey.graph()


class _Survey:
    def __init__(self, options: Options, focus: str | None) -> None:
        self.rules = select(options.rules, options.load_rules)
        self.greedy = Greedy(self.rules)
        self.costs = CostModel(work_function(options.cost))
        self.focus = [r for r in self.rules if r.name == focus and isinstance(r, Rule)]
        if focus is not None and not self.focus:
            raise UsageError(f"error: '{focus}' is not among the selected rules with a pattern")
        self.seen: Counter[Effect] = Counter()
        self.witnesses: dict[Effect, Witness] = {}
        self.loops: set[tuple[str, ...]] = set()

    def watcher(self, draft: Draft) -> Any:
        return lambda match: fire_and_watch(self.greedy, draft, match, self._note)

    def _note(self, effect: Effect, excerpt: Excerpt | None) -> None:
        if self.focus and effect.cause not in self.focus and effect.target not in self.focus:
            return
        self.seen[effect] += 1
        known = self.witnesses.get(effect)
        patience = _TRIES_FOR_HARM * (1 if known and not self.focus else 4)
        if excerpt and not (known and known.harmful) and self.seen[effect] <= patience:
            found = witness(self.greedy, effect, excerpt, self.costs)
            if found and (known is None or found.harmful):
                self.witnesses[effect] = found

    def overlap(self, seed: int) -> None:
        terms = {
            direction.rule: examples(direction, seed, 4 if direction.rule in self.focus else 1)
            for direction in self.greedy.forward
        }
        for rule in self.focus or terms:
            for term in terms[rule][:6]:
                self._fire(rule, term, term)
        for inner, outer, candidates in overlaps(terms, self.focus):
            successes = 0
            for site, whole in candidates:
                successes += self._fire(inner, site, whole, outer)
                if successes == (_TRIES_FOR_HARM if self.focus else 1):
                    break

    def _fire(self, rule: Rule, site: Node, whole: Node, other: Rule | None = None) -> bool:
        """Fire `rule` at `site`, if it matches there and `other` matches the whole."""
        draft = Draft.of([whole])

        def match(wanted: Rule, node: Node) -> Match | None:
            found = self.greedy.matches(draft, draft.copy_of[node], wanted.directions[:1])
            return next(found, None)

        first = match(rule, site) if site in draft.copy_of else None
        if first is None or (other and not match(other, whole)):
            return False
        fire_and_watch(self.greedy, draft, first, self._note)
        if other is None:
            self.loops |= self.greedy.run(draft).loops
        return True

    def graph(self) -> nx.MultiDiGraph[str]:
        import networkx as nx

        names = {rule.name for rule in self.focus}
        loops = sorted(list(loop) for loop in self.loops if not names or names & set(loop))
        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(loops=loops)
        involved = {rule for effect in self.seen for rule in effect[1:]} | set(self.focus)
        for rule in self.rules:
            if not self.focus or rule in involved:
                graph.add_node(rule.name, **describe(rule))
        for effect in sorted(self.seen, key=lambda e: (e.cause.name, e.target.name, e.kind)):
            data: dict[str, Any] = {"kind": effect.kind, "count": self.seen[effect]}
            if effect.kind == DISABLES:
                shown = self.witnesses.get(effect)
                if shown is None:
                    continue
                data |= {
                    "harmful": shown.harmful,
                    "witness": shown.program,
                    "cause_first": shown.cause_first,
                    "cause_first_cost": str(shown.costs[0]),
                    "target_first": shown.target_first,
                    "target_first_cost": str(shown.costs[1]),
                }
            graph.add_edge(effect.cause.name, effect.target.name, key=effect.kind, **data)
        return graph
