import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import op_names, optimised
from tosa_builder import program

from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse

X, W = np.zeros((4, 6), np.int32), np.zeros((6, 6), np.int32)


def exported(function):
    return jax.jit(function, keep_unused=True).lower(X, W).as_text()


def left(function):
    result = optimised(text := exported(function))
    assert check_modules(parse(text, "<test>"), result.module, runs=8).status == "refines"
    names = [name.partition(".")[2] for name in op_names(result.ir)]
    return [name for name in names if name not in ("constant", "reshape")]


def heads(x, w):
    parts = [x[:, i : i + 2] for i in (0, 2, 4)]
    return jnp.concatenate([(part @ part.T) @ part for part in parts], 1)


# fmt: off
TOGETHER = {
    "copies": (lambda x, w: jnp.stack([x, x, x], 1), "broadcast_in_dim"),
    "columns": (lambda x, w: jnp.stack([x[:, j] for j in range(6)]), "transpose"),
    "every other row": (lambda x, w: jnp.stack([-x[i] for i in (1, 3)]), "slice negate"),
    "products": (lambda x, w: jnp.stack([w @ row for row in x]), "dot_general"),
    "reductions": (lambda x, w: jnp.stack([(row[::-1] ^ w[0]).max() for row in x]), "reverse slice broadcast_in_dim xor reduce maximum"),
}

APART = {
    "out of order": lambda x, w: jnp.stack([-x[i] for i in (0, 1, 3)]),
    "backwards": lambda x, w: jnp.stack([x[i] @ w for i in (2, 1, 0)]),
    "overlapping": lambda x, w: jnp.stack([abs(x[i : i + 2]) for i in range(3)]),
    "with gaps": lambda x, w: jnp.stack([abs(x[:, i : i + 2]) for i in (0, 3)]),
    "diagonal": lambda x, w: jnp.stack([x[i, i] for i in range(3)]),
    "two tensors": lambda x, w: jnp.stack([abs(x[0]), abs((x * x)[1])]),
    "two constants": lambda x, w: jnp.stack([x[0] * 3, x[1] * 5]),
}
# fmt: on


@pytest.mark.parametrize("name", TOGETHER)
def test_made_together(name):
    function, ops = TOGETHER[name]
    assert sorted(left(function)) == sorted(ops.split())


def test_heads_become_a_batch():
    assert left(heads).count("dot_general") == 2


@pytest.mark.parametrize("name", APART)
def test_made_apart(name):
    assert "concatenate" in left(APART[name])


def test_in_tosa():
    def rows(net):
        x, y = net.input(1, 3), net.input(1, 3)
        return (x * y).concat(0, x * y, x * y)

    result = optimised(program(rows), rules="concat_of_twins", check=True)
    assert ("concat_of_twins" in result.rules_fired, result.check) == (True, "refines")
