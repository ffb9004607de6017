"""Every proposal of the layout laws, chosen or not, on random programs that are built from roles.

Elements are small whole numbers, so sums are exact. LAYOUT_SEEDS sets the number of programs.
"""

import math
import os
import random
from collections import Counter
from contextlib import suppress

import numpy as np
import pytest

from eqopt.dialects import arith, linalg, records, stablehlo, tensor, tosa
from eqopt.dialects.linalg.drafts import Access, Draft, inside, position
from eqopt.dialects.stablehlo.indexing import Indexing
from eqopt.egraph.language.laws import NormalForm, Program
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import leaf, make, postorder
from eqopt.egraph.terms.roles import spell
from eqopt.egraph.terms.types import F32, I32, INDEX, Unfit, tensor_of
from eqopt.egraph.terms.values import Value
from eqopt.rules.registry import select

SEEDS = int(os.environ.get("LAYOUT_SEEDS", "80"))
DIALECTS = {"stablehlo": stablehlo, "tosa": tosa, "linalg": linalg}


class Maker:
    def __init__(self, dialect, seed):
        self.dialect, self.rng, self.values = dialect, random.Random(seed), {}
        self.like = make(DIALECTS[dialect].transpose, [self.input((2, 3))], perm=(1, 0)).head

    def input(self, shape, element=F32, low=-3, high=3):
        node = leaf(tensor_of(shape, element))
        data = np.reshape([self.rng.randint(low, high) for _ in range(node.type.size)], shape)
        self.values[node] = Value(data.astype(np.float32 if element is F32 else np.int64))
        return node

    def spell(self, role, *operands):
        return spell(role, self.like, *operands)

    def some_axes(self, rank):
        return tuple(sorted(self.rng.sample(range(rank), self.rng.randint(0, rank))))

    # Each of these gives a function, so that the same can be done to several values.

    def lanes(self, shape):
        operator, own = self.rng.choice(("addf", "subf", "maximumf")), self.some_axes(len(shape))
        if self.rng.random() < 0.3:
            return lambda x: self.spell(roles.Elementwise("absf"), x)
        other = self.input([n if a in own else 1 for a, n in enumerate(shape)])
        if self.dialect == "stablehlo" or self.rng.random() < 0.5:
            other = self.spell(roles.Broadcast(tuple(range(len(shape))), shape), other)
        return lambda x: self.spell(roles.Elementwise(operator), x, other)

    def product(self, shape):
        summed = self.rng.randrange(len(shape))
        batch = [a for a in self.some_axes(len(shape)) if a != summed][:1]
        other = self.input([shape[a] for a in (*batch, summed)] + [self.rng.randint(1, 4)], F32, -1, 1)  # fmt: skip
        left = tuple(range(len(shape)))
        result = (*(a for a in left if a != summed), len(shape))
        role = roles.Contraction(left, (*batch, summed, len(shape)), result)
        return lambda x: self.spell(role, x, other)

    def centring(self, shape):
        axis = self.rng.randrange(len(shape))
        kept = tuple(a for a in range(len(shape)) if a != axis)

        def centred(x):
            most = self.spell(roles.Reduce("maximumf", (axis,)), x)
            spread = self.spell(roles.Broadcast(kept, shape), most)
            return self.spell(roles.Elementwise("subf"), x, spread)

        return centred

    def view(self, shape):
        if self.rng.random() < 0.4:
            role = roles.Transpose(tuple(self.rng.sample(range(len(shape)), len(shape))))
        else:
            left, new = math.prod(shape), []
            for _ in range(self.rng.randint(0, 2)):
                new.append(self.rng.choice([n for n in range(1, left + 1) if left % n == 0]))
                left //= new[-1]
            role = roles.Reshape((*new, left))
        return lambda x: self.spell(role, x)

    def repeat(self, shape):
        at, times = self.rng.randint(0, len(shape)), self.rng.randint(2, 3)
        kept = tuple(a for a in range(len(shape) + 1) if a != at)
        role = roles.Broadcast(kept, (*shape[:at], times, *shape[at:]))
        return lambda x: self.spell(role, x)

    def join(self, shape):
        axis = self.rng.randrange(len(shape))
        other = self.input([self.rng.randint(1, 2) if a == axis else n for a, n in enumerate(shape)])  # fmt: skip
        if self.rng.random() < 0.5:
            long = tuple(4 if a == axis else n for a, n in enumerate(shape))
            row = self.cut(other, axis, 0, 1)
            other = self.spell(roles.Broadcast(tuple(range(len(shape))), long), row)
        return lambda x: self.spell(roles.Concat(axis), x, other)

    def cut(self, x, axis, start, count, step=1):
        def along(own, others):
            return tuple(own if a == axis else n for a, n in enumerate(others))

        zeros, ones = [0] * x.type.rank, [1] * x.type.rank
        role = roles.Slice(along(start, zeros), along(step, ones), along(count, x.type.dims))
        return self.spell(role, x)

    def slice(self, shape):
        axis = self.rng.randrange(len(shape))
        step = self.rng.choice((1, 1, self.rng.randint(1, shape[axis])))
        start = self.rng.randrange(min(shape[axis], 3))
        count = self.rng.randint(1, len(range(start, shape[axis], step)))
        return lambda x: self.cut(x, axis, start, count, step)

    def diagonal(self, shape):
        if len(shape) < 2:
            raise Unfit("no matrix")
        role = roles.Reshape((shape[0] * shape[1], *shape[2:]))
        return lambda x: self.cut(self.spell(role, x), 0, 0, min(shape[:2]), shape[1] + 1)

    def gather(self, shape):
        order = self.rng.sample(range(len(shape)), len(shape))
        picked = sorted(order[: self.rng.randint(1, 2)])
        batch = order[len(picked) :][: self.rng.randint(0, 1)]
        counts = [shape[a] for a in batch] + [self.rng.choice((1, 2, 3, 7))]
        return getattr(self, f"{self.dialect}_gather")(shape, picked, batch, counts)

    def stablehlo_gather(self, shape, picked, batch, counts):
        positions = self.input([*counts, len(picked)], I32, -1, 5)
        rank = len(counts) + len(shape) - len(picked) - len(batch)
        within = tuple(sorted(self.rng.sample(range(rank), rank - len(counts))))
        axes = Indexing(within, tuple(picked), tuple(batch), (0,) * len(batch), tuple(picked), len(counts))  # fmt: skip
        sizes = tuple(1 if a in picked + batch else n for a, n in enumerate(shape))
        return lambda x: make(stablehlo.gather, [x, positions], axes=axes, sizes=sizes)

    def tosa_gather(self, shape, picked, batch, counts):
        if len(shape) == 3:
            positions = self.input([shape[0], counts[-1]], I32, 0, shape[1] - 1)
            return lambda x: make(tosa.gather, [x, positions])
        positions = self.input(counts, I32, 0, shape[picked[0]] - 1)
        return lambda x: self.spell(roles.Take(picked[0]), x, positions)

    def linalg_gather(self, shape, picked, batch, counts):
        whole = [a for a in range(len(shape)) if a not in picked + batch]
        extents = counts + [shape[a] for a in whole]
        given = {a: Access.of(self.input(counts, I32, 0, shape[a] - 1), range(len(counts))) for a in picked}  # fmt: skip
        places = {a: make(arith.index_cast, [it.element], INDEX) for a, it in given.items()}
        places |= {a: position(0) for a in batch}
        places |= {a: position(loop) for loop, a in enumerate(whole, len(counts))}
        out = self.rng.sample(range(len(extents)), len(extents))
        init = Access.of(make(tensor.empty, (), tensor_of([extents[n] for n in out], F32)), out)

        def gathered(x):
            term = make(tensor.extract, [inside(x), *map(places.get, range(len(shape)))])
            return Draft("p" * len(out), tuple(given.values()), (init,), (term,)).closed()

        return gathered

    def branches(self, shape):
        """Two selections of one shape, the same ops on both, and then their difference or join."""
        axis = self.rng.randrange(len(shape))

        def selected(x, count):
            start = self.rng.randint(0, shape[axis] - count)
            if count == shape[axis] > 1 and self.rng.random() < 0.5:
                parts = self.cut(x, axis, 1, count - 1), self.cut(x, axis, 0, 1)
                x = self.spell(roles.Concat(axis), *parts)
            x = self.cut(x, axis, start, count)
            return self.spell(roles.Reverse((axis,)), x) if self.rng.random() < 0.3 else x

        def both(x):
            count = self.rng.randint((shape[axis] + 1) // 2, shape[axis])
            pair = [selected(x, count), selected(x, count)]
            for _ in range(2):
                step = self.rng.choice((self.lanes, self.product, self.centring, self.view))
                pair = list(map(step(pair[0].type.dims), pair))
            ways = roles.Elementwise("subf"), roles.Concat(self.rng.randrange(pair[0].type.rank))
            return self.spell(self.rng.choice(ways), *pair)

        return both

    def program(self):
        steps = [self.lanes, self.product, self.view, self.gather] * 2
        steps += [self.centring, self.repeat, self.join, self.slice, self.diagonal, self.branches]
        made = [self.input([self.rng.choice((1, 2, 3, 4, 4)) for _ in range(self.rng.randint(2, 3))])]  # fmt: skip
        for _ in range(8):
            with suppress(Unfit):
                x = self.rng.choice(steps)(made[-1].type.dims)(made[-1])
                made += [x] * (0 < x.type.rank < 5 and x.type.size < 600)
        return Program.of([made[-1], *[self.rng.choice(made)] * (self.rng.random() < 0.2)])

    def value(self, root):
        for node in postorder([root], self.values):
            assert node.head.is_valid and node.head.inputs == tuple(x.type for x in node.args)
            self.values[node] = node.op.compute(node.head, *map(self.values.get, node.args))
        return self.values[root]


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_proposal_keeps_the_value(dialect):
    rules = [it for it in select("all") if ".rules.layout." in it.function.__module__]
    forms = [it.as_run(rules) if hasattr(it, "as_run") else it for it in rules]
    proposed = Counter()
    for seed in range(SEEDS):
        maker = Maker(dialect, seed)
        program = maker.program()
        for form in (it for it in forms if isinstance(it, NormalForm)):
            for node, better in form.propose(program, records()):
                proposed[form.name] += 1
                before, after = maker.value(node), maker.value(better)
                assert not after.mask.any(), (seed, form.name)
                assert np.array_equal(before.data, after.data), (seed, form.name)
    laws = "slice_above_contraction repeat_below_map selection_below_map concat_below_map"
    assert all(proposed[name] for name in laws.split())
