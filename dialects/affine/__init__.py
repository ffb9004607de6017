"""The affine ops that compute an index.

MLIR reasons about them as about whole numbers, even as it parses a map, so one that overflows is
poison.
"""

from __future__ import annotations

import builtins
from collections.abc import Callable
from random import Random

from eqopt.dialects.affine.digits import delinearize_index as delinearize_index
from eqopt.dialects.affine.digits import linearize_index as linearize_index
from eqopt.dialects.affine.maps import AffineMap, Compound, Sum
from eqopt.dialects.common.extents import are_indices, without
from eqopt.egraph.terms.attributes import TEXT
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature
from eqopt.egraph.terms.types import INDEX, Type
from eqopt.egraph.terms.values import Undefined, Value, all_poison, wrap


def _random_sum(rng: Random, variables: list[str]) -> Sum:
    total = Sum(rng.choice((0, 0, 1, 4, -3)))
    for name in variables:
        term = Sum.of(name).scaled(rng.choice((0, 1, 1, 1, 2, -1)))
        if rng.random() < 0.2:
            term = term.combined(rng.choice(("floordiv", "ceildiv", "mod")), Sum(rng.randint(2, 4)))
        total += term
    return total


def _record(name: str, choose: Callable[[list[int]], int], single: bool = False) -> Op:
    def check(head: Head) -> bool:
        map_ = head["map"]
        return (
            are_indices((*head.inputs, head.type), len(map_.variables) + 1)
            and (len(map_.results) == 1 if single else bool(map_.results))
            and map_.can_be_spelled
        )

    def compute(head: Head, *operands: Value) -> Value:
        map_ = head["map"]
        results = map_(int(operand.data) for operand in operands)
        poisoned = {name for name, x in zip(map_.variables, operands) if x.mask.any()}
        for atom in map_.atoms:
            divides = isinstance(atom, Compound) and atom.operator != "*"
            if divides and poisoned.intersection(atom.right.atoms()):
                raise Undefined("an affine division by poison")
        half = 1 << INDEX.width - 1
        if poisoned.intersection(map_.atoms) or not all(-half <= n < half for n in results):
            return all_poison(INDEX, ())
        return Value(wrap(choose(results), INDEX.width))

    def sample(rng: Random, hint: Type) -> Signature:
        dims, symbols = rng.randint(0, 2), rng.randint(0, 1)
        names = AffineMap(dims, symbols, ()).variables
        results = tuple(_random_sum(rng, names) for _ in range(1 if single else rng.randint(1, 3)))
        return (INDEX,) * len(names), {"map": AffineMap(dims, symbols, results)}, INDEX

    return Op(
        name,
        check=check,
        infer=lambda inputs, attrs: INDEX,
        compute=compute,
        work=lambda head: INDEX.nominal_bytes + len(head.inputs) + head["map"].steps,
        attrs={"map": TEXT},
        read=lambda state: without(state, map=AffineMap.parse(state.attrs["map"])),
        write=lambda state: without(state, map=repr(state.attrs["map"])),
        sample=sample,
    )


apply = _record("affine.apply", lambda results: results[0], single=True)
min = _record("affine.min", builtins.min)
max = _record("affine.max", builtins.max)
