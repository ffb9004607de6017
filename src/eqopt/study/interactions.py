"""The graph of which rule enables or disables which."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from os import PathLike
from typing import TYPE_CHECKING, Any

from eqopt.costs import work_function
from eqopt.egraph.extract.cost import CostModel
from eqopt.egraph.language.laws import AnyRule, Rule
from eqopt.egraph.terms.errors import UsageError
from eqopt.egraph.terms.nodes import Node
from eqopt.options import Options
from eqopt.own.library import Library
from eqopt.study.draft import Draft
from eqopt.study.effects import (
    DISABLES,
    ENABLES,
    Effect,
    Excerpt,
    Witness,
    excerpt_of,
    fire_and_watch,
    match_of,
    witness,
)
from eqopt.study.greedy import Greedy, Match, orders
from eqopt.study.overlaps import examples, may_overlap, overlaps
from eqopt.study.progress import counted
from eqopt.study.reference import describe
from eqopt.study.subject import functions_of, subjects
from eqopt.verify.workshop import MISFITS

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
    library = Library(options.load_rules, options.pure)
    rules = library.select(options.rules)
    with library.in_force(warnings.warn):
        return _surveyed(_Survey(rules, options, focus), files, options, seed)


def _surveyed(survey: _Survey, files: Any, options: Options, seed: int) -> nx.MultiDiGraph[str]:
    paths = [files] if isinstance(files, (str, PathLike)) else list(files)
    for subject in counted(list(subjects(paths, options)), "programs"):
        for function in functions_of(subject.module()):
            for order in orders(2, seed):
                draft = Draft(function)
                survey.loops |= survey.greedy.run(draft, order, survey.watcher(draft)).loops
    if not paths:
        survey.overlap(seed)
    if failures := survey.failures:
        cause = f"terms left out of the study: {len(failures)}; the first gave {failures[0]}"
        warnings.warn(f"warning: {cause}", stacklevel=1)
    return survey.graph()


class _Survey:
    def __init__(self, rules: list[AnyRule], options: Options, focus: str | None) -> None:
        self.rules = rules
        self.greedy = Greedy(self.rules)
        self.costs = CostModel(work_function(options.cost))
        self.focus = [r for r in self.rules if r.name == focus and isinstance(r, Rule)]
        if focus is not None and not self.focus:
            raise UsageError(f"error: '{focus}' is not among the selected rules with a pattern")
        self.seen: Counter[Effect] = Counter()
        self.witnesses: dict[Effect, Witness] = {}
        self.loops: set[tuple[str, ...]] = set()
        self.failures: list[str] = []

    def watcher(self, draft: Draft) -> Any:
        return lambda match: fire_and_watch(self.greedy, draft, match, self._note)

    def _note(self, effect: Effect, excerpt: Excerpt | None) -> None:
        if self.focus and effect.cause not in self.focus and effect.target not in self.focus:
            return
        self.seen[effect] += 1
        known = self.witnesses.get(effect)
        patience = _TRIES_FOR_HARM * (1 if known and not self.focus else 4)
        if excerpt and not (known and known.with_all.harmful) and self.seen[effect] <= patience:
            found = None
            with self._sparing_the_study():
                found = witness(self.greedy, effect, excerpt, self.costs)
            if found and (known is None or found.harm[:2] > known.harm[:2]):
                self.witnesses[effect] = found

    def overlap(self, seed: int) -> None:
        firings = {
            rule: [firing for way in rule.forward for firing in examples(way, seed, effort=4)]
            for rule in self.focus
        }
        of_focus = [firing for some in firings.values() for firing in some]
        for direction in counted(self.greedy.forward, "instances"):
            if not firings.get(direction.rule) and (
                not self.focus or may_overlap(direction, of_focus)
            ):
                firings[direction.rule] = examples(direction, seed)
        for rule in counted(self.focus or firings, "loops"):
            for firing in firings[rule][: 12 if self.focus else 3]:
                with self._sparing_the_study():
                    draft = Draft.of([firing.before])
                    if match := self._match(draft, rule, firing.before):
                        self.watcher(draft)(match)
                        self.loops |= self.greedy.run(Draft.of([firing.before])).loops
        for side, kind in (("before", DISABLES), ("after", ENABLES)):
            for inner, outer, candidates in counted(
                list(overlaps(firings, self.focus, side)), f"pairs, {kind}"
            ):
                met = (self._meet(Effect(kind, inner, outer), *found) for found in candidates)
                with self._sparing_the_study():
                    list(islice(filter(None, met), _TRIES_FOR_HARM if self.focus else 1))

    @contextmanager
    def _sparing_the_study(self) -> Iterator[None]:
        """A generated term may be one that no program holds, and no code expects."""
        try:
            yield
        except (*MISFITS, ArithmeticError, RecursionError) as error:
            self.failures.append(f"{type(error).__name__}: {error}")

    def _match(self, draft: Draft, rule: Rule, node: Node) -> Match | None:
        return match_of(self.greedy, draft, rule, draft.copy_of[node])

    def _meet(self, effect: Effect, site: Node, whole: Node) -> bool:
        """Fire the cause at `site`, and note the effect on `whole` if it has it.

        Tells whether the two rules met at all.
        """
        draft = Draft.of([whole])
        first = self._match(draft, effect.cause, site) if site in draft.copy_of else None
        if first is None:
            return False
        before = self._match(draft, effect.target, whole)
        if effect.kind == DISABLES:
            if before:
                self._note(effect, excerpt_of(first, effect.target, before.node))
            return bool(before)
        draft.replace(first.node, first.result)
        if before or not match_of(self.greedy, draft, effect.target, draft.roots[0]):
            return False
        self._note(effect, None)
        return True

    def graph(self) -> nx.MultiDiGraph[str]:
        import networkx as nx

        names = {rule.name for rule in self.focus}
        loops = _merged([loop for loop in self.loops if not names or names & set(loop)])
        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(
            loops=[list(loop) for loop in loops], loop_variants=list(loops.values())
        )
        effects = [e for e in self.seen if e.kind == ENABLES or e in self.witnesses]
        involved = {rule for effect in effects for rule in effect[1:]} | set(self.focus)
        for rule in self.rules:
            if not self.focus or rule in involved:
                graph.add_node(rule.name, **describe(rule))
        effects.sort(key=lambda e: (e.cause.name, e.target.name, e.kind))
        shown = [effect for effect in effects if effect in self.witnesses]
        shown.sort(key=lambda effect: self.witnesses[effect].harm, reverse=True)
        ranks = {effect: rank for rank, effect in enumerate(shown, start=1)}
        for effect in effects:
            data: dict[str, Any] = {"kind": effect.kind, "count": self.seen[effect]}
            if effect in ranks:
                data |= {"rank": ranks[effect], **_fields(self.witnesses[effect])}
            graph.add_edge(effect.cause.name, effect.target.name, key=effect.kind, **data)
        return graph


def _fields(shown: Witness) -> dict[str, Any]:
    """All flat, since GraphML has no nesting."""
    data: dict[str, Any] = {"witness": shown.program}
    for suffix, race in (("", shown.with_all), ("_alone", shown.alone)):
        data[f"harmful{suffix}"] = race.harmful
        for first, cost in zip(("cause_first", "target_first"), race.costs):
            data[first + suffix] = getattr(race, first)
            data[f"{first}{suffix}_cost"] = str(cost)
            data |= {f"{first}{suffix}_{name}": amount for name, amount in cost._asdict().items()}
    return data


def _merged(loops: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], int]:
    """A loop through all the rules of a shorter one is a variant of it. Each with their number."""
    kept: Counter[tuple[str, ...]] = Counter()
    for loop in sorted(loops, key=lambda loop: (len(set(loop)), len(loop), loop)):
        kept[next((known for known in kept if set(known) <= set(loop)), loop)] += 1
    return dict(sorted(kept.items()))
