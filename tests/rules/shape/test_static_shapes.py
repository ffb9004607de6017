"""Known sizes move into types, and on from op to op."""

import pytest
from tensor_text import check_rule

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "static_shapes": (
        "%x: <2x3> | %a = tensor.cast %x : <2x3> to <?x?>; %b = tosa.reduce_sum %a axis(1) : (<?x?>) -> <?x1>; %c = tensor.collapse_shape %b [[0, 1]] : <?x1> into <?>; %r = tensor.cast %c : <?> to <2> | <2>",
        "reduce_sum collapse_shape",
        "%x: <2> | %a = tensor.cast %x : <2> to <?>; %r = tensor.extract_slice %a[1] [3] [1] : <?> to <3> | <3>",
    ),
    "constant_extents": (
        "%x: <8> | %a = tensor.extract_slice %x[%c1] [%c4] [%c2] : <8> to <?>; %r = tensor.cast %a : <?> to <4> | <4>",
        "extract_slice",
        "%x: <8> | %r = tensor.extract_slice %x[%c2] [%c4] [%c2] : <8> to <?> | <?>",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])
