"""Casts move through elementwise ops, and merge."""

import pytest
from support import optimised
from tensor_text import check_rule, program

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "cast_through_elementwise": (
        "%x: <4>, %y: <4> | %a = tensor.cast %x : <4> to <?>; %b = tensor.cast %y : <4> to <?>; %r = arith.addi %a, %b : <?> | <?>",
        "addi cast",
        "%x: <4>, %y: <?> | %a = tensor.cast %x : <4> to <?>; %r = arith.addi %a, %y : <?> | <?>",
    ),
    "cast_into_elementwise": (
        "%x: <1>, %y: <?> | %a = tensor.cast %x : <1> to <?>; %r = tosa.add %a, %y : (<?>, <?>) -> <?> | <?>",
        "add",
        "%x: <?>, %y: <?> | %a = tensor.cast %x : <?> to <4>; %r = tosa.add %a, %y : (<4>, <?>) -> <4> | <4>",
    ),
    "cast_to_same_type": (
        "%x: <?> | %r = tensor.cast %x : <?> to <?> | <?>",
        "",
        "%x: <?> | %r = tensor.cast %x : <?> to <4> | <4>",
    ),
    "cast_of_cast": (
        "%x: <*> | %a = tensor.cast %x : <*> to <4x?>; %r = tensor.cast %a : <4x?> to <4x8> | <4x8>",
        "cast",
        "%x: <2> | %a = tensor.cast %x : <2> to <?>; %r = tensor.cast %a : <?> to <3> | <3>",
    ),
    "cast_of_asserting_cast": (
        "%x: <?> | %a = tensor.cast %x : <?> to <4>; %r = tensor.cast %a : <4> to <?> | <?>",
        "",
        "%x: <2x?> | %a = tensor.cast %x : <2x?> to <?x4>; %r = tensor.cast %a : <?x4> to <3x?> | <3x?>",
    ),
    "tensor_bitcast_to_same_type": (
        "%x: <4> | %r = tensor.bitcast %x : <4> to <4> | <4>",
        "",
        "%x: tensor<4xf32> | %r = tensor.bitcast %x : tensor<4xf32> to <4> | <4>",
    ),
    "tensor_bitcast_of_bitcast": (
        "%x: <4> | %a = tensor.bitcast %x : <4> to tensor<4xf32>; %r = tensor.bitcast %a : tensor<4xf32> to <4> | <4>",
        "",
        "%x: tensor<4xf32> | %a = arith.negf %x : tensor<4xf32>; %r = tensor.bitcast %a : tensor<4xf32> to <4> | <4>",
    ),
    "conversion_to_same_type": (
        "%x: i64 | %r = builtin.unrealized_conversion_cast %x : i64 to i64 | i64",
        "",
        "%x: index | %r = builtin.unrealized_conversion_cast %x : index to i64 | i64",
    ),
    "conversion_round_trip": (
        "%x: i64 | %a = builtin.unrealized_conversion_cast %x : i64 to index; %r = builtin.unrealized_conversion_cast %a : index to i64 | i64",
        "",
        "%x: i64 | %a = builtin.unrealized_conversion_cast %x : i64 to index; %r = builtin.unrealized_conversion_cast %a : index to ui64 | ui64",
    ),
    "conversion_split_round_trip": (
        "%x: i64 | %a:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32; %r = builtin.unrealized_conversion_cast %a#0, %a#1 : i32, i32 to i64 | i64",
        "",
        "%x: i64 | %a:2 = builtin.unrealized_conversion_cast %x : i64 to i32, i32; %r = builtin.unrealized_conversion_cast %a#1, %a#0 : i32, i32 to i64 | i64",
    ),
    "conversion_merge_round_trip": (
        "%x: i32, %y: i32 | %a = builtin.unrealized_conversion_cast %x, %y : i32, i32 to i64; %b, %r = builtin.unrealized_conversion_cast %a : i64 to i32, i32 | i32",
        "",
        "%x: i32, %y: i32 | %a = builtin.unrealized_conversion_cast %x, %y : i32, i32 to i64; %b, %r = builtin.unrealized_conversion_cast %a : i64 to f32, i32 | i32",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])


@pytest.mark.parametrize(
    ("op", "moves"),
    [("tosa.add %x, %y : (<4>, <1>) -> <4>", False), ("arith.muli %x, %x : <4>", True)],
)
def test_a_cast_also_moves_backwards_unless_the_op_broadcasts(op, moves):
    def dynamic_is_cheaper(head):
        return 100 if head.op.lanes and head.type.is_static else 1

    text = program(f"%x: <4>, %y: <1> | %a = {op}; %r = tensor.cast %a : <4> to <?> | <?>")
    output = optimised(
        text, rules="cast_through_elementwise", cost=dynamic_is_cheaper, check=True
    ).ir
    assert (output.index("tensor.cast") < output.index(op.split()[0])) == moves
