"""Expansions, collapses and reshapes merge."""

import pytest
from tensor_text import check_rule

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "regroup_of_regroup": (
        "%x: <4x?x3x2>, %n: index | %a = tensor.collapse_shape %x [[0, 1, 2, 3]] : <4x?x3x2> into <?>; %r = tensor.expand_shape %a [[0, 1, 2]] output_shape [4, %n, 6] : <?> into <4x?x6> | <4x?x6>",
        "collapse_shape",
        "%x: <?x?>, %m: index, %n: index | %a = tensor.collapse_shape %x [[0, 1]] : <?x?> into <?>; %r = tensor.expand_shape %a [[0, 1]] output_shape [%m, %n] : <?> into <?x?> | <?x?>",
    ),
    "collapse_nothing": (
        "%x: <?x2> | %r = tensor.collapse_shape %x [[0], [1]] : <?x2> into <?x2> | <?x2>",
        "",
        "%x: <?x1> | %r = tensor.collapse_shape %x [[0, 1]] : <?x1> into <?> | <?>",
    ),
    "expand_nothing": (
        "%x: <?>, %n: index | %r = tensor.expand_shape %x [[0]] output_shape [%n] : <?> into <?> | <?>",
        "",
        "%x: <2> | %r = tensor.expand_shape %x [[0, 1]] output_shape [1, 2] : <2> into <1x2> | <1x2>",
    ),
    "tensor_reshape_of_reshape": (
        "%x: <?>, %s: tensor<2xindex>, %t: tensor<2xindex> | %a = tensor.reshape %x(%s) : (<?>, tensor<2xindex>) -> <?x?>; %r = tensor.reshape %a(%t) : (<?x?>, tensor<2xindex>) -> <?x?> | <?x?>",
        "reshape",
        "%x: <6>, %s: tensor<2xindex>, %t: tensor<2xindex> | %a = tensor.reshape %x(%s) : (<6>, tensor<2xindex>) -> <?x?>; %r = tensor.reshape %a(%t) : (<?x?>, tensor<2xindex>) -> <2x2> | <2x2>",
    ),
    "tensor_reshape_to_same_shape": (
        "%x: <?x2>, %s: tensor<2xindex> | %r = tensor.reshape %x(%s) : (<?x2>, tensor<2xindex>) -> <?x2> | <?x2>",
        "",
        "%x: <?x0>, %s: tensor<2xindex> | %r = tensor.reshape %x(%s) : (<?x0>, tensor<2xindex>) -> <?x0> | <?x0>",
    ),
    "reshape_of_from_elements": (
        "%v: i32, %w: i32 | %a = tensor.from_elements %v, %w : <1x2>; %r = tensor.collapse_shape %a [[0, 1]] : <1x2> into <2> | <2>",
        "from_elements",
        "%v: i32, %w: i32, %s: tensor<2xindex> | %a = tensor.from_elements %v, %w : <2>; %r = tensor.reshape %a(%s) : (<2>, tensor<2xindex>) -> <?x?> | <?x?>",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])
