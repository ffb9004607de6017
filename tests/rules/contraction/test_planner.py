"""Seeded random sums of products: whatever the planner proposes has the value that it replaces.

EQOPT_PLANNER_SEEDS=2000 makes a long run.
"""

import os
import random
import zlib
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pytest

from eqopt.dialects import records
from eqopt.egraph.language.laws import Program
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.elementwise import conversion
from eqopt.egraph.terms.lookups import SegmentSum
from eqopt.egraph.terms.nodes import Head, leaf, postorder
from eqopt.egraph.terms.timing import Profile
from eqopt.egraph.terms.types import F32, I1, I32, Unfit, tensor_of
from eqopt.egraph.terms.values import Literal, Value
from eqopt.rules.contraction import sum_products

SEEDS = int(os.environ.get("EQOPT_PLANNER_SEEDS", "30"))
LIKE = {"stablehlo": "stablehlo.dot_general", "tosa": "tosa.matmul", "linalg": "linalg.matmul"}
EXTENTS = (1, 2, 2, 3, 3, 4, 6)


@dataclass(frozen=True)
class Erratic(Profile):
    """The program's own ops are dear and others cost anything, so that odd plans are proposed."""

    own: frozenset = frozenset()

    def __call__(self, head):
        return 10**6 if head in self.own else zlib.crc32(head.key.encode()) % 1000


class Builder:
    def __init__(self, seed, dialect, element):
        self.rng, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.like = Head.of(records()[LIKE[dialect]], (), {}, element)
        self.element, self.values, self.made = element, {}, []

    def spell(self, role, *operands):
        return roles.spell(role, self.like, *operands)

    def lanes(self, operator, *operands):
        return self.spell(roles.Elementwise(operator + "if"[self.element.is_float]), *operands)

    def splat(self, shape, number, element=None):
        type_ = tensor_of(shape, element or self.element)
        return self.spell(roles.Constant(Literal.of(type_, number)))

    def given(self, shape, choices=(-3, -2, -1, 1, 2, 4), element=None):
        node = leaf(tensor_of(shape, element or self.element))
        self.values[node] = Value(Literal.of(node.type, self.numbers.choice(choices, shape)).array)
        return node

    def shape(self, most=3):
        return tuple(self.rng.choices(EXTENTS, k=self.rng.randint(0, most)))

    def tensor(self, shape, depth):
        shape = tuple(shape)
        earlier = [node for node in self.made if node.type.dims == shape]
        if earlier and self.rng.random() < 0.3:
            return self.rng.choice(earlier)
        node = None
        while node is None and depth > 0 and len(shape) < 5:
            with suppress(Unfit, IndexError):
                node = self.rng.choice(self.WAYS)(self, shape, depth - 1)
        self.made.append(node or self.given(shape))
        return self.made[-1]

    def axis(self, shape):
        return self.rng.choice(range(len(shape)))

    def product(self, shape, depth):
        extents = (*shape, *self.shape(2))
        sides = [self.rng.choice("llrrb") for _ in shape] + ["b"] * (len(extents) - len(shape))
        left, right = ([n for n, side in enumerate(sides) if side != other] for other in "rl")
        self.rng.shuffle(left), self.rng.shuffle(right)
        operands = [self.tensor([extents[n] for n in side], depth) for side in (left, right)]
        role = roles.Contraction(tuple(left), tuple(right), tuple(range(len(shape))))
        return self.spell(role, *operands)

    def arithmetic(self, shape, depth):
        a = self.tensor(shape, depth)
        b = a if self.rng.random() < 0.2 else self.tensor(shape, depth)
        return self.lanes(self.rng.choice(("add", "sub", "mul")), a, b)

    def square(self, shape, depth):
        wide = (*shape, self.rng.choice(EXTENTS))
        x = self.lanes("sub", self.broadcast(wide, depth - 1), self.tensor(wide, depth - 1))
        return self.summed(self.lanes("mul", x, x), len(shape))

    def summed(self, x, axis):
        return self.spell(roles.Reduce("addf" if self.element.is_float else "addi", (axis,)), x)

    def scale(self, shape, depth):
        x = self.tensor(shape, depth)
        if self.element.is_float and self.rng.random() < 0.6:
            return self.lanes("div", x, self.broadcast(shape, None))
        return self.lanes("mul", x, self.splat(shape, self.rng.choice((-1, 2, 3))))

    def broadcast(self, shape, depth):
        axes = tuple(axis for axis in range(len(shape)) if self.rng.random() < 0.6)
        small = [self.rng.choice((1, *[shape[axis]] * 4)) for axis in axes]
        x = self.given(small, (-2, 1, 4)) if depth is None else self.tensor(small, depth)
        return self.spell(roles.Broadcast(axes, shape), x)

    def transpose(self, shape, depth):
        perm = self.rng.sample(range(len(shape)), len(shape))
        x = self.tensor([shape[perm.index(axis)] for axis in range(len(shape))], depth)
        return self.spell(roles.Transpose(tuple(perm)), x)

    def reshape(self, shape, depth):
        size = int(np.prod(shape))
        rows = self.rng.choice([n for n in range(1, size + 1) if size % n == 0])
        return self.spell(roles.Reshape(shape), self.tensor((rows, size // rows), depth))

    def sum(self, shape, depth):
        axis = self.rng.randint(0, len(shape))
        x = self.tensor((*shape[:axis], self.rng.choice(EXTENTS), *shape[axis:]), depth)
        return self.summed(x, axis)

    def concat(self, shape, depth):
        axis = self.axis(shape)
        first = self.rng.choice(range(1, shape[axis]))
        sizes = first, shape[axis] - first
        parts = [self.tensor((*shape[:axis], n, *shape[axis + 1 :]), depth) for n in sizes]
        return self.spell(roles.Concat(axis), *parts)

    def slice(self, shape, depth):
        start = tuple(self.rng.choice((0, 0, 1)) for _ in shape)
        strides = tuple(self.rng.choice((1, 1, 1, 2)) for _ in shape)
        x = self.tensor([at + step * n for at, step, n in zip(start, strides, shape)], depth)
        return self.spell(roles.Slice(start, strides, shape), x)

    def pad(self, shape, depth):
        inner = [self.rng.choice((n, self.rng.randint(1, n))) for n in shape]
        gaps = tuple(int(2 * m <= n and self.rng.random() < 0.3) for m, n in zip(inner, shape))
        spare = [n - m - gap * (m - 1) for n, m, gap in zip(shape, inner, gaps)]
        low = tuple(self.rng.randint(0, n) for n in spare)
        role = roles.Pad(low, tuple(n - m for n, m in zip(spare, low)), gaps)
        return self.spell(
            role, self.tensor(inner, depth), self.splat((), self.rng.choice((0, 0, 1)))
        )

    def condition(self, shape):
        """An identity, a shifted one, a one-hot with positions out of range, or any mask."""
        axis, kind, whole = self.axis(shape), self.rng.random(), tensor_of(shape, I32)
        if kind < 0.5:
            shift = self.splat(shape, self.rng.choice((0, 0, 1, -1, 5)), I32)
            counter = self.spell(roles.Iota(whole, self.axis(shape)))
            other = self.spell(roles.Elementwise("addi"), counter, shift)
        else:
            axes = [n for n in range(len(shape)) if self.rng.random() < (0.2 if n == axis else 0.7)]
            positions = self.given([shape[n] for n in axes], range(-1, shape[axis] + 1), I32)
            other = self.spell(roles.Broadcast(tuple(axes), shape), positions)
        sides = self.rng.sample((self.spell(roles.Iota(whole, axis)), other), 2)
        predicate = self.rng.choice(("eq", "eq", "eq", "ne", "sgt"))
        return self.spell(roles.Elementwise("cmpi", predicate), *sides)

    def mask(self, shape, depth):
        if self.rng.random() < 0.5:
            return self.spell(conversion(I1, self.element), self.condition(shape))
        choices = self.rng.sample((self.tensor(shape, depth), self.splat(shape, 0)), 2)
        return self.spell(roles.Elementwise("select"), self.condition(shape), *choices)

    def scatter(self, shape, depth):
        count = self.rng.choice(EXTENTS)
        positions = self.given((count,), range(-1, shape[0] + 1), I32)
        return self.spell(SegmentSum(shape[0]), self.tensor((count, *shape[1:]), depth), positions)

    def gather(self, shape, depth):
        axis, count = self.axis(shape), self.rng.choice(EXTENTS)
        table = self.tensor((*shape[:axis], count, *shape[axis + 1 :]), depth)
        return self.spell(roles.Take(axis), table, self.given((shape[axis],), range(count), I32))

    WAYS = (
        *(product, product, product, arithmetic, arithmetic, arithmetic, sum, mask, mask),
        *(scale, broadcast, transpose, reshape, concat, slice, pad, gather, scatter, square),
    )

    def value(self, root):
        for node in postorder([root], self.values):
            self.values[node] = node.op.compute(node.head, *map(self.values.get, node.args))
        assert not self.values[root].mask.any()
        return self.values[root].data


def proposals(rule, builder):
    roots = [builder.tensor(builder.shape(), builder.rng.randint(2, 4))]
    roots += builder.rng.sample(builder.made, 1)[: builder.rng.random() < 0.3]
    program = Program.of(roots)
    work = Erratic(own=frozenset(node.head for node in program.nodes))
    return rule.propose(Program(program.nodes, program.uses, work), records())


@pytest.mark.parametrize("dialect", LIKE)
@pytest.mark.parametrize(
    ("name", "element", "tolerance"),
    [
        ("integer_sum_products", I32, 0),
        ("views_into_contractions", F32, 0),
        ("float_sum_products", F32, 1e-5),
        ("expand_squares", F32, 1e-5),
    ],
)
def test_every_proposal_keeps_the_value(dialect, name, element, tolerance):
    compared = 0
    for seed in range(SEEDS):
        builder = Builder(seed, dialect, element)
        for node, better in proposals(getattr(sum_products, name), builder):
            expected, actual = builder.value(node), builder.value(better)
            largest = max(np.abs(builder.values[n].data).max() for n in postorder([node]))
            assert actual.shape == expected.shape, seed
            assert np.abs(actual - expected).max() <= tolerance * largest, seed
            compared += 1
    assert compared
