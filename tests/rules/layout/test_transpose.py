import pytest
from layout_cases import assert_becomes, assert_spares, ids
from support import function

ROTATE, BACK = (1, 2, 0), (2, 0, 1)


def turned(net, *shape, element="f32"):
    return net.input(*(shape or (2, 3, 4)), element=element).transpose(*ROTATE)


def residual_blocks(net):
    x = net.input(1, 2, 3, 3)
    for _ in range(2):
        x = x + x.transpose(0, 2, 3, 1).conv(net.weights(2, 1, 1, 2)).transpose(0, 3, 1, 2)
    return x


def linalg_transpose(result, source, before, after):
    return f"""%{result}_init = tensor.empty() : tensor<{after}xi32>
    %{result} = linalg.transpose ins(%{source} : tensor<{before}xi32>) outs(%{result}_init : tensor<{after}xi32>) permutation = [1, 0]
    """


def linalg_product(permuted):
    return function(
        "%a: tensor<3x2xi32>, %b: tensor<4x3xi32>, %c: tensor<4x2xi32>",
        linalg_transpose("ta", "a", "3x2", "2x3")
        + linalg_transpose("tb", "b", "4x3", "3x4")
        + linalg_transpose("tc", "c", "4x2", "2x4")
        + "%p = linalg.matmul ins(%ta, %tb : tensor<2x3xi32>, tensor<3x4xi32>) outs(%tc : tensor<2x4xi32>) -> tensor<2x4xi32>\n"
        + linalg_transpose("r", "p", "2x4", "4x2").replace("[1, 0]", permuted),
        "tensor<4x2xi32>",
    )


def vector_sum(shape, turned_shape):
    source, result = f"vector<{shape}xi32>", f"vector<{turned_shape}xi32>"
    return function(
        f"%a: {source}, %b: {source}",
        f"""%ta = vector.transpose %a, [1, 0] : {source} to {result}
        %tb = vector.transpose %b, [1, 0] : {source} to {result}
        %r = arith.addi %ta, %tb : {result}""",
        result,
    )


def extract_slice(window, shape):
    return function(
        "%x: tensor<4x6xi32>",
        linalg_transpose("t", "x", "4x6", "6x4")
        + f"%r = tensor.extract_slice %t{window} : tensor<6x4xi32> to tensor<{shape}xi32>",
        f"tensor<{shape}xi32>",
    )


ASSERTS_EXTENT = function(
    "%x: tensor<?x3xf32>",
    """%t = tosa.transpose %x perms([1, 0]) : (tensor<?x3xf32>) -> tensor<3x2xf32>
    %r = tosa.transpose %t perms([1, 0]) : (tensor<3x2xf32>) -> tensor<2x3xf32>""",
    "tensor<2x3xf32>",
)

# fmt: off
FIRES = [
    ("transpose_identity", lambda n: n.input(2, 3).transpose(0, 1), ""),
    ("transpose_of_transpose", lambda n: turned(n).transpose(*BACK), ""),
    ("transpose_of_transpose", lambda n: turned(n, -1, -1, 4).transpose(*ROTATE), "transpose"),
    ("transpose_of_unit_axes", lambda n: turned(n, 1, -1, 4), "reshape"),
    ("transpose_there_and_back", lambda n: turned(n).transpose(*BACK), ""),
    ("transpose_below_elementwise", residual_blocks, "transpose conv2d add conv2d add transpose"),
    ("transpose_through_elementwise", lambda n: (turned(n) * turned(n)).transpose(*BACK), "mul"),
    ("transpose_through_elementwise", lambda n: (turned(n, -1, 3, 4) + n.weights(3, 1, 1)).transpose(*BACK), "add"),
    ("transpose_through_elementwise", vector_sum("2x3", "3x2"), "addi transpose"),
    ("transpose_below_elementwise", lambda n: (turned(n) + n.weights(3, 1, 2)).reduce(0).reduce(1), "add reduce_sum reduce_sum reshape"),
    ("transpose_through_rescale", lambda n: turned(n, element="i8").rescale(False).transpose(*BACK), "rescale"),
    ("transpose_through_rescale", lambda n: n.input(2, 3, 4, element="i8").transpose(1, 0, 2).rescale(True).transpose(1, 0, 2), "rescale"),
    ("transpose_through_concat", lambda n: turned(n).concat(1, turned(n)).transpose(*BACK), "concat"),
    ("transpose_below_concat", lambda n: turned(n).concat(0, n.weights(1, 4, 2)).reduce(1).reduce(0), "concat reduce_sum reduce_sum reshape"),
    ("transpose_through_reduce", lambda n: turned(n).reduce(1, "max").transpose(*BACK), "reduce_max"),
    ("transpose_through_slice", lambda n: turned(n, -1, 3, 4).slice(1, 1, 3).transpose(*BACK), "slice"),
    ("transpose_through_extract_slice", extract_slice("[1, 0] [2, 3] [2, 1]", "2x3"), "extract_slice empty transpose"),
    ("transpose_through_pad", lambda n: turned(n).pad(0, 1, 2, 7).transpose(*BACK), "pad"),
    ("transpose_through_tile", lambda n: turned(n).tile(2, 1, 3).transpose(*BACK), "tile"),
    ("transpose_through_reverse", lambda n: turned(n).reverse(0).transpose(*BACK), "reverse"),
    ("transpose_above_matmul", lambda n: (n.input(2, 3, 4).transpose(0, 2, 1) @ n.weights(2, 3, 5)).transpose(0, 2, 1), "matmul"),
    ("transpose_below_matmul", linalg_product("[1, 0]"), "matmul muli addi"),
]

SPARED = [
    ("transpose_identity", lambda n: n.input(2, 2).transpose(1, 0)),
    ("transpose_of_transpose", ASSERTS_EXTENT),
    ("transpose_of_unit_axes", lambda n: turned(n, -1, 1, 4)),
    ("transpose_of_unit_axes", lambda n: turned(n, 1, -1, -1)),
    ("transpose_there_and_back", lambda n: n.weights(2, 3).transpose(1, 0)),
    ("transpose_through_elementwise", lambda n: n.input(2, 2).transpose(1, 0) + n.input(2, 2)),
    ("transpose_through_elementwise", lambda n: n.weights(2, 3).exp().transpose(1, 0)),
    ("transpose_through_elementwise", lambda n: n.input(2, 3, 4, element="i48").cast("i32").transpose(*ROTATE)),
    ("transpose_below_elementwise", lambda n: turned(n) + n.input(3, 4, 2)),
    ("transpose_through_rescale", lambda n: turned(n, 3, 3, 3, element="i8").rescale(True)),
    ("transpose_through_concat", lambda n: turned(n, 2, 2, 2).concat(0, n.input(2, 2, 2))),
    ("transpose_below_concat", lambda n: turned(n).concat(0, n.input(3, 4, 2))),
    ("transpose_through_reduce", lambda n: n.weights(2, 3).transpose(1, 0).reduce(0)),
    ("transpose_through_slice", lambda n: n.weights(2, 3).transpose(1, 0).slice(0, 0, 1)),
    ("transpose_through_slice", lambda n: n.input(2, 3, 4).slice(1, 0, 1).transpose(*BACK)),
    ("transpose_through_extract_slice", extract_slice("[1, 0] [1, 3] [1, 1]", "3")),
    ("transpose_through_pad", lambda n: n.weights(2, 3).transpose(1, 0).pad(0, 1, 1)),
    ("transpose_through_tile", lambda n: n.weights(2, 3).transpose(1, 0).tile(2, 1)),
    ("transpose_through_reverse", lambda n: n.weights(2, 3).transpose(1, 0).reverse(0)),
    ("transpose_above_matmul", lambda n: (n.input(2, 2, 2) @ n.input(2, 2, 2)).transpose(1, 0, 2)),
    ("transpose_below_matmul", linalg_product("[0, 1]").replace("3x", "2x").replace("4x", "2x").replace("ins(%ta,", "ins(%a,")),
]
# fmt: on


@pytest.mark.parametrize(("rule", "case", "ops"), FIRES, ids=ids(FIRES))
def test_fires(rule, case, ops):
    assert_becomes(rule, case, ops)


@pytest.mark.parametrize(("rule", "case"), SPARED, ids=ids(SPARED))
def test_does_not_fire(rule, case):
    assert_spares(rule, case)
