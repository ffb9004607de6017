import pytest
from layout_cases import assert_becomes, assert_spares
from support import function

ARGUMENTS = "%x: tensor<Nx3xf32>, %s: tensor<f32>"
START = "%c = stablehlo.constant dense<{}> : tensor<f32>\n"
REDUCE = "%r = stablehlo.reduce(%x init: %c) applies stablehlo.{} across dimensions = [0] : (tensor<Nx3xf32>, tensor<f32>) -> tensor<3xf32>"

# fmt: off
CASES = {
    "sum": (START.format("0.0") + REDUCE.format("add"), "constant"),
    "maximum": (START.format("0xFF800000") + REDUCE.format("maximum"), "constant"),
    "product": ("%r = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<Nx3xf32>, tensor<Nx3xf32>) -> tensor<3x3xf32>", "constant"),
    "pad": ("%r = stablehlo.pad %x, %s, low = [2, 0], high = [-N, 0], interior = [0, 0] : (tensor<Nx3xf32>, tensor<f32>) -> tensor<2x3xf32>", "broadcast_in_dim"),
    "slice": ("%r = stablehlo.slice %x [0:N, 0:2] : (tensor<Nx3xf32>) -> tensor<Nx2xf32>", "constant"),
}
# fmt: on


@pytest.mark.parametrize("name", CASES)
def test_no_elements(name):
    body, left = CASES[name]
    text = function(ARGUMENTS, body, body.rpartition("-> ")[2])
    assert_becomes("no_elements", text.replace("N", "0"), left)
    assert_spares("no_elements", text.replace("N", "1"))
