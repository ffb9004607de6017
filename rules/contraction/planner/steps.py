"""From a sum of products to ops, one pair of tensors at a time."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from functools import partial

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Node
from eqopt.egraph.terms.timing import Profile
from eqopt.egraph.terms.types import Type, Unfit, tensor_of
from eqopt.rules.contraction.planner import one_hots
from eqopt.rules.contraction.planner.orders import Operand, Tree, best_order
from eqopt.rules.contraction.planner.products import Factor, Labels, Mode, Product, Sum
from eqopt.rules.contraction.planner.writing import Tensor, Writer, labelled

_LAYOUTS = 2
_BY_BYTES = Profile(2, lanes_per_second=1 / 4, bytes_per_second=1, seconds_per_kernel=0)
"""The default cost, in which a byte is worth a multiplication with its addition."""


def _bits(labels: Collection[int]) -> int:
    return sum([1 << label for label in set(labels)])


class Steps:
    """With `exact`, a contraction stays one, and so sums as it did."""

    def __init__(self, writer: Writer, sources: Sequence[Node], exact: bool = False) -> None:
        self.writer, self.sources, self.exact = writer, sources, exact
        self.profile = writer.work if isinstance(writer.work, Profile) else _BY_BYTES
        # Back ends accumulate a contraction of narrow floats in f32, but not a reduction.
        self.may_reduce = not (exact or (writer.element.is_float and writer.element.width < 32))
        self._products: dict[tuple[Product, float], Tensor] = {}
        self._pairs: dict[tuple[Tensor, Tensor, frozenset[int]], list[Tensor]] = {}

    def tensor(self, factor: Factor, product: Product) -> Tensor:
        extents = tuple([product.extents[label] for label in factor.labels])
        return Tensor(self.sources[factor.source], factor.labels, extents, factor.mode)

    def sum(self, terms: Sum, shape: Sequence[int]) -> Node:
        """Terms that are broadcast alike are added before they are."""
        writer = self.writer
        groups: dict[tuple[Labels, tuple[int, ...]], list[tuple[Node, bool]]] = {}
        for product, coefficient in sorted(terms, key=lambda term: term[1] < 0):
            x = self.product(product, abs(coefficient))
            extents = product.extents[: len(product.result)]
            is_full = x.labels == product.result
            node = writer.reshaped(x.node, shape if is_full else x.extents)
            key = ((), ()) if is_full else (x.labels, extents)
            groups.setdefault(key, []).append((node, coefficient < 0))
        addends = []
        for (labels, extents), group in groups.items():
            node, is_negative = self._added(group)
            if extents:
                axes = dict(enumerate(extents))
                node = writer.arranged(labelled(node, labels, axes), tuple(axes), axes).node
            addends.append((writer.reshaped(node, shape), is_negative))
        if not addends:
            return writer.splat(self._type(shape), 0)
        node, is_negative = self._added(addends)
        return writer.lanewise("sub", writer.splat(node.type, 0), node) if is_negative else node

    def _type(self, shape: Sequence[int]) -> Type:
        return tensor_of(shape, self.writer.element)

    def _added(self, addends: list[tuple[Node, bool]]) -> tuple[Node, bool]:
        (total, sign), *others = sorted(addends, key=lambda addend: addend[1])
        for node, own in others:
            total = self.writer.lanewise("add" if own == sign else "sub", total, node)
        return total, sign

    def product(self, product: Product, coefficient: float) -> Tensor:
        """With those of the result's labels that some factor has, in order."""
        if (product, coefficient) not in self._products:
            self._products[product, coefficient] = self._product(product, coefficient)
        return self._products[product, coefficient]

    def _product(self, product: Product, coefficient: float) -> Tensor:
        if not product.factors:
            return Tensor(self.writer.splat(self._type(()), coefficient), (), ())
        tensors = self._with_one_hots_joined(self._guarded(product), product.result)
        users = Counter([label for x in tensors for label in set(x.labels)])
        result = tuple([label for label in product.result if label in users])
        needed = {*result, *[label for label, count in users.items() if count > 1]}
        tensors = [self._prepared(x, needed, set(result)) for x in tensors]
        operands = [
            Operand(
                _bits(x.labels),
                x.node.static,
                _bits(one_hots.hot_labels(x)) if x.mode >= Mode.ONE_HOT else 0,
                x.mode is Mode.SLICING,
            )
            for x in tensors
        ]
        tree = best_order(tuple(operands), _bits(result), product.extents, self.profile)
        values = dict(self._values(tree, tensors, set(result)))

        def scaling_cost(part: Tree) -> float:
            if isinstance(part, int) and part != tree and tensors[part].mode:
                return float("inf")
            is_free = isinstance(part, int) and tensors[part].node.static
            return 0 if is_free else product.size(values[part])

        scaled = min(reversed(values), key=scaling_cost)

        def built(part: Tree) -> list[Tensor]:
            """The best few layouts of a part, since the next step may read one more easily."""
            if isinstance(part, int):
                found = [tensors[part]]
            else:
                pairs = itertools.product(built(part[0]), built(part[1]))
                found = [x for a, b in pairs for x in self._pair(a, b, frozenset(values[part]))]
            if part == scaled and coefficient != 1:
                found = [self.writer.scaled(self._plain(x), coefficient) for x in found]
            if part is tree:
                found = [self.writer.arranged(self._plain(x), result) for x in found]
            return self.writer.cheapest(found, tensors)[:_LAYOUTS]

        return built(tree)[0]

    def _guarded(self, product: Product) -> list[Tensor]:
        """The factors, with each guard applied to all the hidden ones that vary with it."""
        tensors = [(self.tensor(f, product), f.hidden) for f in product.factors]
        guards = [x for x, _ in tensors if x.mode >= Mode.GUARD]
        tensors = [(x, is_hidden) for x, is_hidden in tensors if x.mode < Mode.GUARD]
        for guard in map(self.writer.without_repeats, guards):
            labels, is_applied = set(guard.labels), False
            for place, (x, is_hidden) in enumerate(tensors):
                if is_hidden and not (labels and labels.isdisjoint(x.labels)):
                    if not labels <= set(x.labels):
                        raise Unfit("a product with zero would not hide a NaN")
                    x = self.writer.without_repeats(self._plain(x))
                    tensors[place], is_applied = (self.writer.zeroed(x, guard), True), True
            if not is_applied:
                tensors.append((self.writer.zeroed(self._ones(guard), guard), False))
        return [x for x, _ in tensors]

    def _with_one_hots_joined(self, tensors: list[Tensor], result: Labels) -> list[Tensor]:
        """Two one-hots that index the same tensor, or both the result, are one lookup."""
        places = [at for at, x in enumerate(tensors) if x.mode is Mode.ONE_HOT]
        for first, second in itertools.combinations(places, 2):
            a, b = tensors[first], tensors[second]
            others = [x for at, x in enumerate(tensors) if at not in (first, second)]
            hot = {*one_hots.hot_labels(a), *one_hots.hot_labels(b)}
            indexed = [it for it in (result, *[x.labels for x in others]) if hot & set(it)]
            if len(indexed) == 1 and hot <= set(indexed[0]):
                a, b = sorted((a, b), key=lambda x: indexed[0].index(x.labels[-1]))
                with suppress(Unfit):
                    joined = one_hots.joined(self.writer, a, b)
                    return self._with_one_hots_joined([*others, joined], result)
        return tensors

    def _ones(self, like: Tensor) -> Tensor:
        return Tensor(self.writer.splat(self._type(like.extents), 1), like.labels, like.extents)

    def _values(
        self, tree: Tree, tensors: Sequence[Tensor], needed: set[int]
    ) -> Iterator[tuple[Tree, set[int]]]:
        """The labels of each part of the tree, operands first."""

        def labels(part: Tree) -> set[int]:
            if isinstance(part, int):
                return set(tensors[part].labels)
            return labels(part[0]) | labels(part[1])

        if not isinstance(tree, int):
            for part, other in (tree, tree[::-1]):
                yield from self._values(part, tensors, needed | labels(other))
        yield tree, labels(tree) & needed

    def _prepared(self, x: Tensor, needed: set[int], result: set[int]) -> Tensor:
        if x.mode >= Mode.ONE_HOT and len(x.axes) < len(x.labels):
            x = self._plain(x)
        if x.mode >= Mode.ONE_HOT and set(one_hots.hot_labels(x)) <= needed - result:
            return x  # it is looked up first, and summed then
        return self._reduced(self.writer.without_repeats(x), needed)

    def _plain(self, x: Tensor) -> Tensor:
        if x.mode >= Mode.ONE_HOT:
            return one_hots.written_out(self.writer, x)
        if x.mode is Mode.PLAIN:
            return x
        try:
            node = self.writer.lanewise("recip", x.node)
        except Unfit:
            node = self.writer.lanewise("div", self.writer.splat(x.node.type, 1), x.node)
        return x._replace(node=node, mode=Mode.PLAIN)

    def _reduced(self, x: Tensor, needed: Collection[int]) -> Tensor:
        """Summed over the labels that are not needed."""
        kept = tuple([label for label in x.labels if label in needed])
        if kept == x.labels:
            return x
        if x.mode >= Mode.ONE_HOT and kept == one_hots.hot_labels(x) and self.may_reduce:
            with suppress(Unfit):
                one = self._ones(Tensor(x.node, (), ()))
                return one_hots.segmented(self.writer, x, one, kept)
        x = self._plain(x)
        if self.may_reduce:
            ways = [self.writer.summed(x, kept)]
            if not kept and len(x.labels) > 1:  # columns are summed side by side
                ways.append(self.writer.summed(self.writer.summed(x, x.labels[-1:]), ()))
            return self.writer.cheapest(ways, [x])[0]
        summed = labelled(x.node, [label for label in x.labels if label not in kept], x.axes)
        return self._contracted(x, self._ones(summed), kept)

    def _pair(self, a: Tensor, b: Tensor, kept: frozenset[int]) -> list[Tensor]:
        """Their product, in each way that the dialect can spell."""
        if (a, b, kept) not in self._pairs:
            found = self._pairs[a, b, kept] = []
            for way in self._ways(a, b, tuple(kept)):
                with suppress(Unfit):
                    found.append(way())
        return self._pairs[a, b, kept]

    def _ways(self, a: Tensor, b: Tensor, kept: Labels) -> list[Callable[[], Tensor]]:
        ways: list[Callable[[], Tensor]] = []
        is_summed = len({*a.labels, *b.labels}) > len(kept)
        # With no free axis, a reduction does as well, and takes in the ops before it.
        contracts = not (self.may_reduce and set(a.labels) == set(b.labels))
        free = set(kept) - set(b.labels), set(kept) - set(a.labels)
        is_matrix_product = is_summed and all(free) and {*a.labels} ^ {*b.labels} <= set(kept)
        for x, y in ((a, b), (b, a)):
            if x.mode >= Mode.ONE_HOT:
                ways.append(partial(self._looked_up, x, y, kept))
            if self.exact or (is_summed and contracts):
                ways.append(partial(self._contracted, x, y, kept))
            if (self.may_reduce and not is_matrix_product) or not (is_summed or self.exact):
                ways.append(partial(self._multiplied, x, y, kept, is_summed))
        return ways

    def _looked_up(self, mask: Tensor, other: Tensor, kept: Labels) -> Tensor:
        other = self._plain(other)
        with suppress(Unfit):
            return self._reduced(one_hots.gathered(self.writer, mask, other, kept), kept)
        return self._reduced(one_hots.segmented(self.writer, mask, other, kept), kept)

    def _contracted(self, a: Tensor, b: Tensor, kept: Labels) -> Tensor:
        a, b = self._plain(a), self._plain(b)
        batch = [label for label in a.labels if label in kept and label in b.labels]
        free = [label for label in (*a.labels, *b.labels) if label in kept and label not in batch]
        role = roles.Contraction(a.labels, b.labels, (*batch, *free))
        node = self.writer.spell(role, self.writer.shaped(a), self.writer.shaped(b))
        return labelled(node, role.result, {**a.axes, **b.axes})

    def _multiplied(self, a: Tensor, b: Tensor, kept: Labels, is_summed: bool) -> Tensor:
        """Laid out as `a` is. A label that only `b` has goes before the one that follows it."""
        labels = list(a.labels)
        for place, label in reversed(list(enumerate(b.labels))):
            if label not in labels:
                following = b.labels[place + 1 : place + 2]
                labels.insert(labels.index(following[0]) if following else len(labels), label)
        if a.mode is b.mode is Mode.INVERSE and not is_summed:
            return self.writer.combined("mul", a, b, tuple(labels))._replace(mode=Mode.INVERSE)
        a, b = sorted((a, b), key=lambda x: x.mode is Mode.INVERSE)
        if b.mode is Mode.INVERSE:
            with suppress(Unfit):
                quotient = self.writer.combined("div", self._plain(a), b, tuple(labels))
                return self._reduced(quotient, kept)
        product = self.writer.combined("mul", self._plain(a), self._plain(b), tuple(labels))
        return self._reduced(product, kept)
