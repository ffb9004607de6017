"""Random programs of nests, views and casts keep their values under all the rules together.

EQOPT_NESTS=N tries N programs instead of eight.
"""

import os
from random import Random

import pytest
from support import optimised
from tosa_programs import program

from eqopt.check import check_modules
from eqopt.dialects import linalg, records, tensor
from eqopt.egraph.terms.nodes import postorder
from eqopt.egraph.terms.ops import LEAF
from eqopt.egraph.terms.types import F32, I32, tensor_of
from eqopt.frontend.text.parse import parse
from eqopt.verify.graphs import Grower

OPS = [
    *[linalg.generic] * 8,
    *(linalg.map, linalg.reduce, linalg.matmul, linalg.matmul, linalg.batch_matmul, linalg.fill),
    *(linalg.transpose, linalg.transpose, linalg.broadcast, linalg.broadcast, linalg.copy),
    *(tensor.expand_shape, tensor.collapse_shape, tensor.extract_slice, tensor.extract_slice),
    *(tensor.insert_slice, tensor.concat, tensor.pad, tensor.cast),
]


def random_program(rng):
    grower = Grower(rng, records())
    grower.constants = rng.choice((0, 0.2, 0.5))
    shape = [rng.choice((1, 2, 3, 4, 4)) for _ in range(rng.choice((1, 2, 2, 2, 3)))]
    while not grower.add(rng, rng.choice(OPS), tensor_of(shape, rng.choice((I32, I32, F32)))):
        pass
    for _ in range(rng.randint(2, 9)):
        grower.add(rng, rng.choice(OPS))
    used = {arg for node in grower.shop.nodes for arg in node.args}
    roots = [node for node in grower.values if node.args and node not in used]
    return program(*roots, arguments=[node for node in postorder(roots) if node.op is LEAF])


@pytest.mark.parametrize("seed", range(int(os.environ.get("EQOPT_NESTS", 8))))
def test_values_are_kept(seed):
    text = random_program(Random(seed))
    result = optimised(
        text,
        rules=("default", "default,fuse")[seed % 2],
        cost=("default", "default", "iree")[seed % 3],
    )
    assert result.stop_reason == "saturated" and not result.notes, text
    verdict = check_modules(parse(text, "<before>"), result.module, runs=8)
    assert verdict.status != "counterexample", f"{text}\n{result.ir}\n{verdict.report}"
