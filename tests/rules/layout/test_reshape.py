import pytest
from layout_cases import assert_becomes, assert_spares, ids
from support import function


def split(net, element="f32"):
    return net.input(6, 4, element=element).reshape(2, 3, 4)


def residual_blocks(net):
    x = net.input(2, 3, 4)
    for _ in range(2):
        x = x + (x.reshape(1, 6, 4) @ net.weights(1, 4, 4)).reshape(2, 3, 4)
    return x


def around(merge, split, flat, fine):
    return function(
        f"%a: {fine}, %b: {fine}",
        f"""%fa = {merge.format("%a")} : {fine} {"to" if "vector" in flat else "into"} {flat}
        %fb = {merge.format("%b")} : {fine} {"to" if "vector" in flat else "into"} {flat}
        %s = arith.muli %fa, %fb : {flat}
        %r = {split} : {flat} {"to" if "vector" in flat else "into"} {fine}""",
        fine,
    )


VECTORS = around("vector.shape_cast {}", "vector.shape_cast %s", "vector<6xi32>", "vector<2x3xi32>")
TENSORS = around(
    "tensor.collapse_shape {} [[0, 1]]",
    "tensor.expand_shape %s [[0, 1]] output_shape [2, 3]",
    "tensor<6xi32>",
    "tensor<2x3xi32>",
)

# fmt: off
FIRES = [
    ("reshape_identity", lambda n: n.input(-1, 3).reshape(-1, 3), ""),
    ("reshape_of_reshape", lambda n: split(n).reshape(24), "reshape"),
    ("reshape_of_reshape", lambda n: n.input(-1, 2, 3).reshape(-1, 3).reshape(-1, 2, 3), ""),
    ("reshape_of_asserting_reshape", lambda n: n.input(-1, 2).reshape(-1, 4).reshape(-1, 2), ""),
    ("reshape_there_and_back", lambda n: split(n).reshape(6, 4), ""),
    ("reshape_through_elementwise", residual_blocks, "reshape matmul add matmul add reshape"),
    ("reshape_through_elementwise", lambda n: (split(n) + n.weights(1, 1, 4)).reshape(6, 4), "add"),
    ("reshape_through_elementwise", lambda n: (n.input(-1, 3, 4).reshape(-1, 4) + n.weights(1, 4)).reshape(-1, 3, 4), "add"),
    ("reshape_through_elementwise", lambda n: n.input(-1, 2, 2).reshape(-1, 4) + n.input(-1, 2, 2).reshape(-1, 4), "add reshape"),
    ("reshape_through_elementwise", VECTORS, "muli"),
    ("reshape_through_elementwise", TENSORS, "muli"),
    ("reshape_below_elementwise", lambda n: (split(n) + n.weights(1, 1, 4)) * split(n), "add mul reshape"),
    ("reshape_through_rescale", lambda n: split(n, "i8").rescale(True).reshape(6, 4), "rescale"),
    ("reshape_below_reduce", lambda n: split(n).reduce(2).reshape(6), "reduce_sum reshape"),
    ("reshape_above_reduce", lambda n: (split(n) + n.input(2, 3, 4)).reduce(2).reshape(6, 1), "reshape add reduce_sum"),
    ("reshape_through_slice", lambda n: n.input(9, 4).reshape(3, 3, 4).slice(0, 1, 3).slice(2, 1, 3).reshape(6, 2), "slice"),
    ("reshape_through_slice", lambda n: n.input(2, 3, 4).reshape(2, 12).slice(1, 4, 12).reshape(2, 2, 4), "slice"),
    ("reshape_through_concat", lambda n: split(n).concat(0, split(n)).reshape(12, 4), "concat"),
    ("reshape_through_pad", lambda n: split(n).pad(0, 1, 2, 5).reshape(15, 4), "pad"),
    ("reshape_through_tile", lambda n: split(n).tile(2, 1, 3).reshape(12, 12), "tile"),
    ("reshape_through_reverse", lambda n: split(n).reverse(2).reshape(6, 4), "reverse"),
]

SPARED = [
    ("reshape_identity", lambda n: n.input(2, 3).reshape(3, 2)),
    ("reshape_of_reshape", lambda n: n.input(-1, 2).reshape(-1, 4).reshape(-1, 2)),
    ("reshape_of_asserting_reshape", lambda n: split(n).reshape(24)),
    ("reshape_there_and_back", lambda n: n.input(-1, 2).reshape(-1, 4)),
    ("reshape_through_elementwise", lambda n: (n.input(2, 3, 4) + n.input(1, 3, 1)).reshape(6, 4)),
    ("reshape_through_elementwise", lambda n: (n.input(-1, 4) + n.input(-1, 4)).reshape(-1, 2)),
    ("reshape_through_elementwise", lambda n: (n.input(-1, 4) + n.input(-1, 4)).reshape(4, -1)),
    ("reshape_through_elementwise", lambda n: n.input(2, 1).reshape(1, 2) + n.input(1, 2).reshape(2, 1)),
    ("reshape_below_elementwise", lambda n: split(n) + n.weights(2, 1, 4)),
    ("reshape_through_rescale", lambda n: n.input(4, 6, element="i8").rescale(True).reshape(6, 4)),
    ("reshape_below_reduce", lambda n: split(n).reduce(1)),
    ("reshape_below_reduce", lambda n: n.input(2, 3).reshape(3, 2).reduce(1)),
    ("reshape_above_reduce", lambda n: n.input(2, 3, 4).reduce(1).reshape(1, 8)),
    ("reshape_through_slice", lambda n: split(n).slice(1, 0, 2)),
    ("reshape_through_slice", lambda n: n.input(2, 12).slice(1, 2, 10).reshape(2, 2, 4)),
    ("reshape_through_slice", lambda n: n.input(3, -1).slice(0, 0, 2).reshape(-1)),
    ("reshape_through_pad", lambda n: n.input(3, -1).pad(0, 1, 0).reshape(-1)),
    ("reshape_through_concat", lambda n: n.input(2, 3).concat(1, n.input(2, 3)).reshape(2, 3, 2)),
    ("reshape_through_pad", lambda n: split(n).pad(1, 1, 0)),
    ("reshape_through_pad", lambda n: n.input(-1, 4).pad(0, 1, 0).reshape(-1, 2)),
    ("reshape_through_tile", lambda n: split(n).tile(1, 2, 1)),
    ("reshape_through_reverse", lambda n: split(n).reverse(0)),
]
# fmt: on


@pytest.mark.parametrize(("rule", "case", "ops"), FIRES, ids=ids(FIRES))
def test_fires(rule, case, ops):
    assert_becomes(rule, case, ops)


@pytest.mark.parametrize(("rule", "case"), SPARED, ids=ids(SPARED))
def test_does_not_fire(rule, case):
    assert_spares(rule, case)
