"""Choosing which shared values to compute anew, which sums to distribute and what to factor out."""

from __future__ import annotations

import heapq
import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.linear_roles import Biased
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.timing import total_demand
from eqopt.egraph.terms.types import Unfit
from eqopt.rules.contraction.planner import products
from eqopt.rules.contraction.planner.masks import evenly
from eqopt.rules.contraction.planner.meanings import Kind
from eqopt.rules.contraction.planner.products import (
    Factor,
    Labels,
    Mode,
    Product,
    Sum,
    Term,
    summed_up,
)
from eqopt.rules.contraction.planner.steps import Steps
from eqopt.rules.contraction.planner.stretches import ADDING, FREE, OPTIONAL, Stretch
from eqopt.rules.contraction.planner.writing import Work, Writer

_MOST_FACTORS = 48
_MOST_TERMS = 16
_EFFORT = 400  # factors in all the sums that are tried for one stretch
_PATIENCE = 2  # moves in a row that gain nothing
_MOST_FACTORINGS = 24
_LEAST_GAIN = 0.02  # of the work that a plan replaces
_LEAST_GAIN_OF_A_CONVOLUTION = 0.25  # of the arithmetic


class Plan(NamedTuple):
    hopeful: int
    """The work that is left if other users of shared values do without them too."""
    sure: int
    node: Node
    terms: Sum
    squared: bool
    """Whether a product of sums has been multiplied out."""


def _renamed(labels: Labels, old: int, new: Labels) -> Labels:
    return tuple([name for label in labels for name in (new if label == old else (label,))])


class Search:
    def __init__(self, stretch: Stretch, work: Work, exact: bool, squares: bool) -> None:
        self.stretch, self.exact, self.squares = stretch, exact, squares
        self.root, self.sources = stretch.nodes[0], list(stretch.nodes)
        self.given = [n for number, n in enumerate(stretch.nodes) if number not in stretch.meanings]
        self.writer = Writer(stretch.like, self.root.type.element, work, stretch.nodes)
        self.writer.reuse([stretch.nodes[number] for number in stretch.meanings])
        self.steps = Steps(self.writer, self.sources, exact)
        self.absorbed: set[int] = set()
        """The ops that every plan takes apart, so that they need no plans of their own."""
        self.met_square = False
        self._factorings = _MOST_FACTORINGS

    def _definition(self, number: int) -> list[Term]:
        operands = self.stretch.operands[number]
        return [
            (
                p._replace(
                    factors=tuple([f._replace(source=operands[f.source]) for f in p.factors])
                ),
                c,
            )
            for p, c in self.stretch.meanings[number].terms
        ]

    def _kind(self, factor: Factor) -> Kind | None:
        meaning = self.stretch.meanings.get(factor.source)
        return meaning.kind if meaning and factor.mode < Mode.ONE_HOT else None

    def _opened(self, term: Term, opened: set[int], also: int = 0) -> list[Term]:
        """With its meaning in the place of each factor that only it uses, and of tensor `also`."""
        done, pending = list[Term](), [term]
        while pending:
            term = pending.pop()
            for index, factor in enumerate(term[0].factors):
                kind, number = self._kind(factor), factor.source
                is_own = number not in self.stretch.shared
                if kind is Kind.SUM and is_own:  # adding up is no distribution
                    is_own = len(term[0].factors) == 1 and not term[0].summed
                    is_own = is_own and len(factor.labels) == len(term[0].result)
                wanted = kind in FREE or (is_own and kind not in OPTIONAL) or number == also
                if kind and wanted and len(term[0].factors) < _MOST_FACTORS:
                    with suppress(Unfit):
                        parts = self._substituted(term, index, kind)
                        if len(done) + len(pending) + len(parts) <= _MOST_TERMS:
                            pending += reversed(parts)
                            opened.add(number)
                            break
            else:
                done.append(term)
        return done

    def _substituted(self, term: Term, index: int, kind: Kind) -> list[Term]:
        factor = term[0].factors[index]
        if kind in ADDING and factor.mode is Mode.INVERSE:
            raise Unfit("a division does not distribute over its divisor")
        if kind is Kind.PARTS:
            return list(self._by_parts(term, index))
        if kind is Kind.SUM and self.writer.element.is_float:
            term = self._sealed(term, index)
        return [products.substituted(term, index, part) for part in self._definition(factor.source)]

    def _sealed(self, term: Term, index: int) -> Term:
        """Multiplying out two sums over one axis can cancel, so only one of them is distributed."""
        product, factor = term[0], term[0].factors[index]
        summed = product.summed

        def meets(other: Factor) -> bool:
            labels = {*factor.labels, *other.labels}
            return len(labels) < len(factor.labels) + len(other.labels) or labels <= summed

        others = [f._replace(sealed=f.sealed or meets(f)) for f in product.without(index)]
        if factor.sealed or any(f.sealed and f.source == factor.source for f in others):
            self.met_square = self._squared = True
            if not self.squares:
                raise Unfit("it would expand a square")
        if self.squares:
            return term
        others = [f._replace(sealed=f.sealed and f.source in self.stretch.meanings) for f in others]
        return product._replace(factors=(*others[:index], factor, *others[index:])), term[1]

    def _by_parts(self, term: Term, index: int) -> Iterator[Term]:
        """A product with a concatenation is the sum of those with its parts, each in its place."""
        number = term[0].factors[index].source
        meaning, type_ = self.stretch.meanings[number], self.sources[number].type
        [(itself, _)], stand_in = meaning.terms, len(self.sources)
        itself = itself._replace(factors=(itself.factors[0]._replace(source=stand_in),))
        product, coefficient = products.substituted(term, index, (itself, 1))
        *others, joined = product.factors  # the stand-in has the highest number
        before, place = math.prod(type_.dims[: meaning.axis]), 0
        while product.size(joined.labels[:place]) < before:
            place += 1
        if place == len(joined.labels):
            raise Unfit("the concatenation has one part")
        label, own = joined.labels[place], len(product.extents)
        if product.extents[label] != type_.dims[meaning.axis]:
            raise Unfit("the axis of the concatenation is split")
        cut = [factor for factor in others if label in factor.labels]
        if any(f.labels.count(label) > 1 or f.mode >= Mode.ONE_HOT for f in (joined, *cut)):
            raise Unfit("the factor cannot be sliced")
        for source, start, extent in meaning.parts:
            factors = [joined._replace(source=self.stretch.operands[number][source])]
            for factor in others:
                if factor in cut:
                    x = self.writer.sliced(self.steps.tensor(factor, product), label, start, extent)
                    factor = factor._replace(source=self._numbered(x.node))
                factors.append(factor)
            part = (own,) if extent > 1 else ()
            factors = [f._replace(labels=_renamed(f.labels, label, part)) for f in factors]
            if label in product.result:
                positions = self._numbered(evenly(range(start, start + extent)))
                factors.append(Factor(positions, (*part, label), Mode.ONE_HOT))
            extents = (*product.extents, extent)
            yield products.canonical(factors, product.result, extents), coefficient

    def _numbered(self, node: Node) -> int:
        if node not in self.sources:
            self.sources.append(node)
        return self.sources.index(node)

    def _prices(self, node: Node) -> tuple[int, int]:
        hopeful, sure = (
            self.writer.price([node, *[self.sources[n] for n in sorted(kept)]], self.given)[0]
            for kept in (self.stretch.pinned, self.stretch.wanted)
        )
        return hopeful, sure

    def _flops(self, node: Node) -> float:
        return total_demand(postorder([node], self.given)).flops

    def _plan(self, terms: Sum, squared: bool) -> Plan | None:
        try:
            node = self.steps.sum(terms, self.root.type.dims)
        except Unfit:
            return None
        return Plan(*self._prices(node), node, terms, squared)

    def _moves(self, plan: Plan) -> Iterator[tuple[Sum, bool]]:
        factors = [factor for product, _ in plan.terms for factor in product.factors]
        for number in dict.fromkeys([factor.source for factor in factors if self._kind(factor)]):
            self._squared = plan.squared
            terms = summed_up(t for term in plan.terms for t in self._opened(term, set(), number))
            if len(terms) <= _MOST_TERMS:
                yield terms, self._squared

    def _explored(self, start: Sum) -> list[Plan]:
        """Best first. A sum that the dialect cannot spell may still lead to one that it can."""
        first = self._plan(start, False)
        plans, seen, effort = [first] if first else [], {start}, _EFFORT
        unspelled = Plan(*self._prices(self.root), self.root, start, False)
        queue = [(0, 0, 0, first or unspelled)]
        while queue and effort > 0:
            _, _, idle, parent = heapq.heappop(queue)
            for terms, squared in self._moves(parent):
                if terms in seen or effort <= 0:
                    continue
                seen.add(terms)
                effort -= sum([len(product.factors) + 1 for product, _ in terms])
                if plan := self._plan(terms, squared):
                    gains = plan.hopeful < min([p.hopeful for p in (unspelled, *plans)])
                    plans.append(plan)
                    if gains or idle + 1 < _PATIENCE:
                        waited = 0 if gains else idle + 1
                        heapq.heappush(queue, (plan.hopeful, len(plans), waited, plan))
        return plans

    def _factored(self, terms: Sum, shape: tuple[int, ...]) -> Sum:
        """With the common factors taken out that make it cheaper, the best one first."""

        def price(terms: Sum) -> int:
            return self._prices(self.steps.sum(terms, shape))[0]

        while True:
            options = [(price(terms), terms)]
            for places in products.common_factors(terms):
                if self._factorings <= 0:
                    break
                self._factorings -= 1
                with suppress(Unfit):
                    option = self._with_factor_out(terms, places)
                    options.append((price(option), option))
            best = min(options, key=lambda option: option[0])[1]
            if best is terms:
                return terms
            terms = best

    def _with_factor_out(self, terms: Sum, places: dict[int, int]) -> Sum:
        common, labels, inner = products.divided(terms, places)
        shape = tuple([common.extents[label] for label in labels])
        node = self.steps.sum(self._factored(inner, shape), shape)
        factors = *common.factors, Factor(self._numbered(node), labels)
        joined = products.canonical(factors, common.result, common.extents)
        return summed_up([*(t for at, t in enumerate(terms) if at not in places), (joined, 1)])

    def _with_its_sign(self, node: Node, start: Sum) -> Node:
        """Rounding must not make a sum of squares negative, since its root is often taken."""
        signs = {coefficient > 0 for _, coefficient in start}
        if len(signs) > 1 or not all(products.is_square(product) for product, _ in start):
            return node
        bound = roles.Elementwise("maximumf" if True in signs else "minimumf")
        return self.writer.spell(bound, node, self.writer.splat(node.type, 0))

    def _sums_alike(self, terms: Sum) -> bool:
        """Whether it is one contraction, which sums the same products in the same order."""
        [(product, coefficient)] = terms
        is_pair = coefficient == 1 and len(product.factors) == 2 and len(product.summed) <= 1
        return is_pair and all(product.summed <= set(f.labels) for f in product.factors)

    def run(self) -> list[Node]:
        """The best few plans that look cheaper than the stretch."""
        whole: Product = products.whole(0, self.root.type.size)
        start = summed_up(self._opened((whole, 1), self.absorbed))
        self.absorbed -= self.stretch.shared
        plans = self._explored(start)
        if self.exact:
            plans = [plan for plan in plans if self._sums_alike(plan.terms)]
        plans = [plan for plan in plans if plan.squared == self.squares]
        for plan in sorted(plans, key=lambda plan: plan.hopeful)[:2]:
            self._factorings = _MOST_FACTORINGS
            terms = self._factored(plan.terms, self.root.type.dims)
            if terms is not plan.terms and (factored := self._plan(terms, plan.squared)):
                plans.append(factored)

        if any(roles.role_of(self.sources[n].head, Biased) for n in self.stretch.meanings):
            # A convolution takes in its scales and shifts by other laws, unless it is taken apart.
            most = (1 - _LEAST_GAIN_OF_A_CONVOLUTION) * self._flops(self.root)
            plans = [plan for plan in plans if self._flops(plan.node) < most]

        before, chosen = self._prices(self.root), []
        for which in (0, 1) if plans else ():
            best = min(plans, key=lambda plan: (plan[which], plan[1 - which]))
            kept = self.writer.price([best.node], self.stretch.nodes)[0]
            gain = before[which] - (best.hopeful, best.sure)[which]
            if gain > _LEAST_GAIN * (gain + kept) and best.node not in chosen:
                chosen.append(best.node)
        if self.squares:
            with suppress(Unfit):
                return [self._with_its_sign(node, start) for node in chosen]
        return chosen
