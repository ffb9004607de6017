"""The order in which the factors of one product are multiplied and their labels summed."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from eqopt.egraph.terms.timing import Demand, Profile

Tree = Any
"""The number of an operand, or a pair of trees."""

_EXHAUSTIVE = 7  # every order of this many operands takes a few milliseconds
_DYNAMIC_PROGRAMME = 12  # opt_einsum's is exponential, unless the network is a chain or a ring
_GREEDY_TRIALS = 24
_BEFOREHAND = 1e-3  # what work on constants alone counts for


class Operand(NamedTuple):
    labels: int
    """One bit for each."""
    static: bool = False
    hot: int = 0
    """Of a one-hot, the label along which it has a single one."""
    only_reads: bool = False
    """It is a one-hot that can only be looked up."""


class Network:
    """Operands and a result, with a rough time for each step between them."""

    def __init__(
        self, operands: Sequence[Operand], result: int, extents: Sequence[int], profile: Profile
    ) -> None:
        self.operands, self.result, self.extents, self.profile = operands, result, extents, profile
        self._sizes: dict[int, float] = {}

    def size(self, labels: int) -> float:
        size = self._sizes.get(labels)
        if size is None:
            size = self._sizes[labels] = math.prod([float(self.extents[n]) for n in _bits(labels)])
        return size

    def seconds(self, a: Operand, b: Operand, kept: int) -> float:
        every, size = a.labels | b.labels, self.size
        for mask, other in ((a, b), (b, a)):
            rows = mask.labels & ~mask.hot
            gathers = mask.hot & other.labels & ~kept
            spreads = mask.hot and not (mask.hot & other.labels or rows & kept or mask.only_reads)
            if (gathers or spreads) and not other.only_reads:
                touched = size(every & ~mask.hot) + size(kept)
                return self.profile.seconds(Demand(0, touched, 4 * touched, 1))
        if a.only_reads or b.only_reads:
            return math.inf
        if every == kept:
            demand = Demand(lanes=size(every))
        else:
            stored = 4 * (size(a.labels) + size(b.labels) + size(kept))
            demand = Demand(2 * size(every), 0, stored, 1)
        return self.profile.seconds(demand) * (_BEFOREHAND if a.static and b.static else 1)

    def best_of_all(self, operands: Sequence[Operand], result: int) -> tuple[float, Tree]:
        """By dynamic programming over the subsets."""
        count, everything = len(operands), (1 << len(operands)) - 1
        labels, static = [0] * (everything + 1), [True] * (everything + 1)
        for subset in range(1, everything + 1):
            first, rest = operands[(subset & -subset).bit_length() - 1], subset & subset - 1
            labels[subset] = labels[rest] | first.labels
            static[subset] = static[rest] and first.static
        best: dict[int, tuple[float, Tree, Operand]] = {
            1 << number: (0.0, number, operands[number]) for number in range(count)
        }
        for subset in range(3, everything + 1):
            if subset in best:
                continue
            kept = labels[subset] & (result | labels[everything ^ subset])
            least, tree, left = math.inf, None, subset
            while (left := left - 1 & subset) > (right := subset ^ left):
                (one, x, a), (other, y, b) = best[right], best[left]
                if tree is None or one + other < least:
                    total = one + other + self.seconds(a, b, kept)
                    if tree is None or total < least:
                        least, tree = total, (x, y)
            best[subset] = least, tree, Operand(kept, static[subset])
        return best[everything][:2]

    def value(self, tree: Tree) -> Operand:
        """What a part of the network comes to."""
        if isinstance(tree, int):
            return self.operands[tree]
        inside, labels, needed = set(_leaves(tree)), 0, self.result
        for number, operand in enumerate(self.operands):
            if number in inside:
                labels |= operand.labels
            else:
                needed |= operand.labels
        return Operand(labels & needed, all(self.operands[number].static for number in inside))

    def total(self, tree: Tree) -> float:
        if isinstance(tree, int):
            return 0.0
        step = self.seconds(self.value(tree[0]), self.value(tree[1]), self.value(tree).labels)
        return step + self.total(tree[0]) + self.total(tree[1])

    def polished(self, tree: Tree) -> Tree:
        """Each step is ordered anew together with the steps just before it."""
        if isinstance(tree, int):
            return tree
        parts = [self.polished(tree[0]), self.polished(tree[1])]
        while len(parts) < _EXHAUSTIVE - 1:
            pairs = [part for part in parts if not isinstance(part, int)]
            if not pairs:
                break
            largest = max(pairs, key=lambda part: self.size(self.value(part).labels))
            parts.remove(largest)
            parts += largest
        _, top = self.best_of_all([self.value(part) for part in parts], self.value(tree).labels)
        return _grafted(top, parts)

    def searched(self) -> Iterator[Tree]:
        from opt_einsum import paths
        from opt_einsum.path_random import thermal_chooser

        inputs = [frozenset(_bits(operand.labels)) for operand in self.operands]
        problem = inputs, frozenset(_bits(self.result)), dict(enumerate(self.extents))
        yield _tree(paths.greedy(*problem), len(inputs))
        users = Counter(label for labels in inputs for label in labels)
        degrees = [sum(users[n] - 1 for n in labels - problem[1]) for labels in inputs]
        if len(inputs) <= _DYNAMIC_PROGRAMME or max(degrees) <= 2:
            yield _tree(paths.dynamic_programming(*problem), len(inputs))
            return
        state = random.getstate()  # opt_einsum draws from the global generator
        random.seed(0)
        try:
            trials = [
                paths.greedy(*problem, choose_fn=thermal_chooser, cost_fn="memory-removed-jitter")
                for _ in range(_GREEDY_TRIALS)
            ]
        finally:
            random.setstate(state)
        yield from (_tree(path, len(inputs)) for path in trials)


def _bits(labels: int) -> list[int]:
    return [label for label in range(labels.bit_length()) if labels >> label & 1]


def _leaves(tree: Tree) -> list[int]:
    return [tree] if isinstance(tree, int) else _leaves(tree[0]) + _leaves(tree[1])


def _grafted(tree: Tree, parts: Sequence[Tree]) -> Tree:
    return parts[tree] if isinstance(tree, int) else tuple([_grafted(t, parts) for t in tree])


def _tree(path: Sequence[Sequence[int]], count: int) -> Tree:
    trees: list[Tree] = list(range(count))
    for step in path:
        joined, *others = [trees.pop(place) for place in sorted(step, reverse=True)]
        for other in others:
            joined = other, joined
        trees.append(joined)
    return trees[0]


@lru_cache(maxsize=4096)
def best_order(
    operands: tuple[Operand, ...], result: int, extents: tuple[int, ...], profile: Profile
) -> Tree:
    network = Network(operands, result, extents, profile)
    if len(operands) <= _EXHAUSTIVE:
        return network.best_of_all(operands, result)[1]
    trees = sorted(dict.fromkeys(network.searched()), key=network.total)[:2]
    return min((network.polished(network.polished(tree)) for tree in trees), key=network.total)
