"""Sizes are taken from where they come from."""

import pytest
from tensor_text import check_rule

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "dim_of_producer": (
        "%n: index | %e = tensor.empty(%n) : <2x?>; %t = tosa.transpose %e perms([1, 0]) : (<2x?>) -> <?x2>; %a = arith.muli %t, %t : <?x2>; %r = tensor.dim %a, %c0 : <?x2> | index",
        "",
        "%x: <?>, %y: <?> | %a = tosa.add %x, %y : (<?>, <?>) -> <?>; %r = tensor.dim %a, %c0 : <?> | index",
    ),
    "dim_of_static_size": (
        "%a: <3x?> | %r = tensor.dim %a, %c0 : <3x?> | index",
        "",
        "%a: <?x3> | %r = tensor.dim %a, %c-1 : <?x3> | index",
    ),
    "dim_of_cast": (
        "%x: <?>, %i: index | %a = tensor.cast %x : <?> to <*>; %r = tensor.dim %a, %i : <*> | index",
        "dim",
        "%x: <>, %i: index | %a = tensor.cast %x : <> to <*>; %r = tensor.dim %a, %i : <*> | index",
    ),
    "dim_of_reshape": (
        "%x: <?>, %s: tensor<2xindex> | %a = tensor.reshape %x(%s) : (<?>, tensor<2xindex>) -> <?x?>; %r = tensor.dim %a, %c0 : <?x?> | index",
        "extract",
        "%x: <?x?> | %a = tensor.collapse_shape %x [[0, 1]] : <?x?> into <?>; %r = tensor.dim %a, %c0 : <?> | index",
    ),
    "rank_of_ranked": (
        "%x: <?x2> | %r = tensor.rank %x : <?x2> | index",
        "",
        "%x: <*> | %r = tensor.rank %x : <*> | index",
    ),
    "same_sizes": (
        "%x: <?x2> | %n = tensor.dim %x, %c0 : <?x2>; %r = tensor.extract_slice %x[0, 0] [%n, 2] [1, 1] : <?x2> to <?x2> | <?x2>",
        "",
        "%x: <?x?> | %n = tensor.dim %x, %c0 : <?x?>; %r = tensor.extract_slice %x[0, 0] [%n, %n] [1, 1] : <?x?> to <?x?> | <?x?>",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])
