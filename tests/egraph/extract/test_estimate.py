"""What the estimate of run time knows of a back end's copies."""

import pytest
from support import function, optimised


def estimate(run, is_on_the_right):
    cube, matrix = f"tensor<50x2000x{run}xf32>", "tensor<24x2000xf32>"
    if is_on_the_right:
        operands, types, result = "%w, %x", f"{matrix}, {cube}", f"tensor<24x50x{run}xf32>"
    else:
        operands, types, result = "%x, %w", f"{cube}, {matrix}", f"tensor<50x{run}x24xf32>"
    body = f"%r = stablehlo.dot_general {operands}, contracting_dims = [1] x [1] : ({types}) -> {result}"
    text = function(f"%x: {cube}, %w: {matrix}", body, result)
    return optimised(text, rules="none", cost="xla").cost_before.work


@pytest.mark.parametrize(("run", "is_dearer"), [(3, True), (16, False)])
def test_a_right_operand_is_dear_to_copy_in_short_runs(run, is_dearer):
    assert (estimate(run, True) > estimate(run, False)) == is_dearer
