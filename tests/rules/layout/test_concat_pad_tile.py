import pytest
from layout_cases import assert_becomes, assert_spares, ids
from support import ops_after
from tosa_builder import program


def nested(net, count):
    x = net.input(2, 3)
    for _ in range(count):
        x = x.concat(0, net.input(1, 3))
    return x


# fmt: off
FIRES = [
    ("concat_of_one", lambda n: n.input(2, 3).concat(0), ""),
    ("concat_of_concats", lambda n: nested(n, 4), "concat"),
    ("pad_nothing", lambda n: n.input(-1, 3).pad(0, 0, 0), ""),
    ("pad_of_pad", lambda n: n.input(2, 3).pad(0, 1, 0, 4).pad(1, 1, 2, 4), "pad"),
    ("tile_once", lambda n: n.input(2, 3).tile(1, 1), ""),
    ("tile_of_tile", lambda n: n.input(2, 3).tile(2, 1).tile(2, 3), "tile"),
    ("tile_below_elementwise", lambda n: n.input(4, 3) * n.input(1, 3).tile(4, 1), "mul"),
    ("tile_below_elementwise", lambda n: n.input(1, 1).tile(4, 3) - n.input(1, 3), "sub tile"),
]

SPARED = [
    ("concat_of_one", lambda n: nested(n, 1)),
    ("concat_of_concats", lambda n: nested(n, 1).concat(1, n.input(3, 3))),
    ("pad_nothing", lambda n: n.input(-1, 3).pad(0, 1, 0)),
    ("pad_of_pad", lambda n: n.input(2, 3).pad(0, 1, 0, 0.0).pad(1, 1, 2, -0.0)),
    ("tile_once", lambda n: n.input(-1, 3).tile(2, 1)),
    ("tile_of_tile", lambda n: n.input(2, 3).tile(2, 1).reverse(0).tile(2, 3)),
    ("tile_below_elementwise", lambda n: n.input(4, 3) * n.input(2, 3).tile(2, 1)),
    ("tile_below_elementwise", lambda n: n.input(1, 3).tile(4, 1) + n.input(-1, 3)),
]
# fmt: on


@pytest.mark.parametrize(("rule", "case", "ops"), FIRES, ids=ids(FIRES))
def test_fires(rule, case, ops):
    assert_becomes(rule, case, ops)


@pytest.mark.parametrize(("rule", "case"), SPARED, ids=ids(SPARED))
def test_does_not_fire(rule, case):
    assert_spares(rule, case)


def test_a_concat_keeps_to_the_operands_that_tosa_allows():
    assert (
        ops_after(program(lambda n: nested(n, 70)), rules="concat_of_concats")
        == ["tosa.concat"] * 2
    )
