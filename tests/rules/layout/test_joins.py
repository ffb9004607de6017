"""Ops move into the parts of a concatenation where one part holds repeats."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import optimised

TABLE, EDGES, WEIGHTS = (np.zeros(shape, np.float32) for shape in ((4, 8), (64, 8), (16, 8)))


def mapped(joined, _):
    return jnp.tanh(joined)


@pytest.mark.parametrize("is_gathered", [True, False])
@pytest.mark.parametrize(
    ("rule", "use"), [("concat_below_map", mapped), ("product_of_gathered_parts", jnp.matmul)]
)
def test_a_gathered_part_is_computed_on_its_table(rule, use, is_gathered):
    def function(table, positions, edges, weights):
        part = table.at[positions].get(mode="clip") if is_gathered else -edges
        return use(jnp.concatenate([part, edges], 1), weights)

    text = jax.jit(function).lower(TABLE, np.zeros(64, np.int32), EDGES, WEIGHTS).as_text()
    result = optimised(text, rules="default,fast-math", check=True, tolerance=1e-5)
    assert result.check == "refines" and (rule in result.rules_fired) == is_gathered
    assert not is_gathered or result.cost_after.work < 0.9 * result.cost_before.work
