import pytest
from layout_cases import assert_becomes, assert_spares, ids

# fmt: off
FIRES = [
    ("reshape_of_transpose", lambda n: n.input(1, 5, 6).reshape(1, 5, 2, 3).transpose(0, 2, 1, 3).reshape(2, 5, 3), "reshape transpose"),
    ("reshape_of_transpose", lambda n: n.input(-1, 2, 3, 4).transpose(0, 3, 1, 2).reshape(-1, 4, 6).transpose(0, 2, 1), "reshape"),
    ("transpose_of_reshape", lambda n: n.input(2, 3, 4).transpose(1, 0, 2).reshape(6, 4).transpose(1, 0), "transpose reshape"),
    ("transposes_around_reshape", lambda n: n.input(2, 3, 10).transpose(1, 0, 2).reshape(6, 2, 5).transpose(2, 0, 1), "reshape transpose reshape"),
]

SPARED = [
    ("reshape_of_transpose", lambda n: n.input(2, 3).transpose(1, 0).reshape(6)),
    ("reshape_of_transpose", lambda n: n.input(-1, -1, 2).transpose(1, 0, 2).reshape(-1, 2)),
    ("transpose_of_reshape", lambda n: n.input(6).reshape(2, 3).transpose(1, 0)),
    ("transposes_around_reshape", lambda n: n.input(2, 3).transpose(1, 0).reshape(2, 3).transpose(1, 0)),
]
# fmt: on


@pytest.mark.parametrize(("rule", "case", "ops"), FIRES, ids=ids(FIRES))
def test_fires(rule, case, ops):
    assert_becomes(rule, case, ops)


@pytest.mark.parametrize(("rule", "case"), SPARED, ids=ids(SPARED))
def test_does_not_fire(rule, case):
    assert_spares(rule, case)
