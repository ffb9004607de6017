"""Paddings and wide updates become masks, with the same values."""

import pytest
from support import fires, function, op_names, optimised

GRID = "tensor<512x{0}>"


def differences(element="f32", op="subtract", interior=0, size=511):
    grid, part = GRID.format(element), f"tensor<{size}x{element}>"
    one = "1.0" if element == "f32" else "1"
    high = 512 - size - interior * (size - 1)
    pad = f"stablehlo.pad %d, %c, low = [{{}}], high = [{{}}], interior = [{interior}] : ({part}, tensor<{element}>) -> {grid}"
    body = f"""%c = stablehlo.constant dense<{one}> : tensor<{element}>
    %a = stablehlo.slice %u [1:{size + 1}] : ({grid}) -> {part}
    %b = stablehlo.slice %u [0:{size}] : ({grid}) -> {part}
    %d = stablehlo.{op} %a, %b : {part}
    %p = {pad.format(0, high)}
    %q = {pad.format(high, 0)}
    %r = stablehlo.multiply %p, %q : {grid}"""
    return function(f"%u: {grid}", body, grid)


def update(size, start="%c"):
    grid, part = "tensor<8192xf32>", f"tensor<{size}xf32>"
    body = f"""%c = stablehlo.constant dense<1> : tensor<i32>
    %r = stablehlo.dynamic_update_slice %u, %v, {start} : ({grid}, {part}, tensor<i32>) -> {grid}"""
    return function(f"%u: {grid}, %v: {part}, %i: tensor<i32>", body, grid)


@pytest.mark.parametrize("op", ["subtract", "divide"])
def test_paddings_of_one_tensor_become_one(op):
    result = optimised(differences(op=op), cost="iree", check=True)
    assert "paddings_as_stencil" in result.rules_fired and result.check == "refines"
    assert op_names(result.ir).count("stablehlo.pad") == 1


@pytest.mark.parametrize(
    "case", [{"element": "i32", "op": "divide"}, {"interior": 1, "size": 256}, {"size": 100}]
)
def test_integers_gaps_and_wide_margins_keep_their_paddings(case):
    assert not fires("paddings_as_stencil", differences(**case))


def test_a_wide_update_is_a_select_where_the_back_end_prefers_it():
    result = optimised(update(8190), cost="xla", check=True)
    assert result.check == "refines" and op_names(result.ir)[-1] == "stablehlo.select"
    assert "dynamic_update_slice" in optimised(update(8190), cost="iree").ir


@pytest.mark.parametrize("text", [update(100), update(8190, "%i")])
def test_a_narrow_update_or_one_at_an_unknown_place_stays(text):
    assert not fires("wide_update_as_select", text)


def test_the_same_holds_of_linalg():
    grid, part = "tensor<256x256xf32>", "tensor<255x256xf32>"

    def padded(low):
        return f"""tensor.pad %d low[{low}, 0] high[{1 - low}, 0] {{
            ^bb0(%i: index, %j: index): tensor.yield %zero : f32 }} : {part} to {grid}"""

    body = f"""%zero = arith.constant 0.0 : f32
        %a = tensor.extract_slice %x[1, 0] [255, 256] [1, 1] : {grid} to {part}
        %b = tensor.extract_slice %x[0, 0] [255, 256] [1, 1] : {grid} to {part}
        %e = tensor.empty() : {part}
        %d = linalg.map {{ arith.subf }} ins(%a, %b : {part}, {part}) outs(%e : {part})
        %p = {padded(0)}
        %q = {padded(1)}
        %r = linalg.map {{ arith.subf }} ins(%p, %q : {grid}, {grid}) outs(%x : {grid})"""
    result = optimised(function(f"%x: {grid}", body, grid), cost="iree", check=True)
    assert result.check == "refines" and op_names(result.ir).count("tensor.pad") == 1
