import pytest
from layout_cases import assert_becomes, assert_spares, ids
from support import function


def joined(net):
    return net.input(2, 3).concat(1, net.input(2, 4), net.input(2, 2))


def rejoined(net, start):
    x = net.input(2, 8)
    return x.slice(1, 0, 3).concat(1, x.slice(1, start, start + 4))


VECTORS = function(
    "%v: vector<4x6xi32>",
    """%s = vector.extract_strided_slice %v offsets = [1, 1], sizes = [3, 4], strides = [1, 1] : vector<4x6xi32> to vector<3x4xi32>
    %r = vector.extract_strided_slice %s offsets = [1], sizes = [2], strides = [1] : vector<3x4xi32> to vector<2x4xi32>""",
    "vector<2x4xi32>",
)

# fmt: off
FIRES = [
    ("slice_identity", lambda n: n.input(-1, 3).slice(1, 0, 3), ""),
    ("slice_of_slice", lambda n: n.input(4, 5).slice(0, 1, 4).slice(1, 2, 4).slice(0, 1, 3), "slice"),
    ("slice_of_slice", VECTORS, "extract_strided_slice"),
    ("slice_of_concat", lambda n: joined(n).slice(1, 3, 7), ""),
    ("slice_of_concat", lambda n: joined(n).slice(1, 4, 6), "slice"),
    ("slice_of_concat", lambda n: joined(n).slice(1, 3, 9), "concat"),
    ("slice_of_pad", lambda n: n.input(2, 3).pad(1, 2, 2, 9).slice(1, 3, 5), "slice"),
    ("slice_of_pad", lambda n: n.input(-1, 3).pad(1, 2, 2, 9).slice(1, 1, 7), "pad"),
    ("slice_of_tile", lambda n: n.input(2, 3).tile(1, 3).slice(1, 4, 6), "slice"),
    ("slice_above_elementwise", lambda n: (joined(n) + n.weights(2, 1)).slice(1, 0, 3), "add"),
    ("slice_above_elementwise", lambda n: joined(n).reduce(0).slice(1, 0, 3), "reduce_sum"),
    ("concat_of_adjacent_slices", lambda n: rejoined(n, 3), "slice"),
]

SPARED = [
    ("slice_identity", lambda n: n.input(2, 3).slice(1, 0, 2)),
    ("slice_of_slice", lambda n: n.input(4, 5).slice(0, 1, 4).exp().slice(0, 1, 3)),
    ("slice_of_concat", lambda n: joined(n).slice(1, 1, 8)),
    ("slice_of_pad", lambda n: n.input(2, 3).pad(1, 2, 2).slice(1, 1, 4)),
    ("slice_of_pad", lambda n: n.input(-1, 3).pad(0, 2, 2).slice(0, 2, 4)),
    ("slice_of_tile", lambda n: n.input(2, 3).tile(1, 3).slice(1, 2, 4)),
    ("slice_above_elementwise", lambda n: (n.input(-1, 3) + n.input(4, 3)).slice(0, 1, 2)),
    ("slice_above_elementwise", lambda n: n.weights(2, 3).reduce(0).slice(1, 0, 2)),
    ("concat_of_adjacent_slices", lambda n: rejoined(n, 4)),
]
# fmt: on


@pytest.mark.parametrize(("rule", "case", "ops"), FIRES, ids=ids(FIRES))
def test_fires(rule, case, ops):
    assert_becomes(rule, case, ops)


@pytest.mark.parametrize(("rule", "case"), SPARED, ids=ids(SPARED))
def test_does_not_fire(rule, case):
    assert_spares(rule, case)
