"""Tensors of one value, or of none."""

import pytest
from support import optimised
from tensor_text import check_rule, program

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "splat_shape_refinement": (
        "%v: i32 | %r = tensor.splat %v[%c6, %c0] : <?x2x?> | <?x2x?>",
        "splat cast",
        "%v: i32 | %r = tensor.splat %v[%c-1] : <?> | <?>",
    ),
    "splat_cast_by_steps": (
        "%p: i1, %a: <?x?>, %b: <?x?> | %s = tensor.splat %p : tensor<2x3xi1>; %m = tensor.cast %s : tensor<2x3xi1> to tensor<?x?xi1>; %r = arith.select %m, %a, %b : tensor<?x?xi1>, <?x?> | <?x?>",
        "select",
        "%v: i32 | %s = tensor.splat %v : <4>; %r = tensor.cast %s : <4> to <?> | <?>",
    ),
    "select_on_splat": (
        "%p: i1, %n: index, %a: <?>, %b: <?> | %m = tensor.splat %p[%n] : tensor<?xi1>; %r = arith.select %m, %a, %b : tensor<?xi1>, <?> | <?>",
        "select",
        "%p: i1, %a: <?>, %b: <?> | %s = tensor.splat %p : tensor<3xi1>; %m = tensor.cast %s : tensor<3xi1> to tensor<?xi1>; %r = arith.select %m, %a, %b : tensor<?xi1>, <?> | <?>",
    ),
    "move_of_splat": (
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %r = tensor.extract_slice %s[%i] [2] [1] : <4> to <2> | <2>",
        "splat",
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v[%i] : <2x?>; %r = tensor.collapse_shape %s [[0, 1]] : <2x?> into <?> | <?>",
    ),
    "move_of_splat_constant": (
        "%v: i32, %w: i32, %i: index | %s = arith.constant dense<7> : <4>; %r = tensor.extract_slice %s[%i] [2] [1] : <4> to <2> | <2>",
        "",
        "%v: i32, %w: i32, %i: index | %s = arith.constant dense<[1, 2, 3, 4]> : <4>; %r = tensor.extract_slice %s[%i] [2] [1] : <4> to <2> | <2>",
    ),
    "move_of_empty": (
        "%v: i32, %w: i32, %i: index | %s = tensor.empty() : <4>; %r = tensor.extract_slice %s[0] [%i] [1] : <4> to <?> | <?>",
        "empty",
        "%x: <4> | %s = tensor.empty() : <4>; %r = linalg.copy ins(%x : <4>) outs(%s : <4>) -> <4> | <4>",
    ),
    "extract_from_splat": (
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %r = tensor.extract %s[%i] : <4> | i32",
        "",
        "%v: i32, %w: i32, %i: index | %s = tensor.from_elements %v, %w : <2>; %r = tensor.extract %s[%i] : <2> | i32",
    ),
    "extract_from_splat_constant": (
        "%v: i32, %w: i32, %i: index | %s = arith.constant dense<7> : <4>; %r = tensor.extract %s[%i] : <4> | i32",
        "",
        "%v: i32, %w: i32, %i: index | %s = arith.constant dense<[1, 2, 3, 4]> : <4>; %r = tensor.extract %s[%i] : <4> | i32",
    ),
    "insert_into_splat": (
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %r = tensor.insert %v into %s[%i] : <4> | <4>",
        "splat",
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %r = tensor.insert %w into %s[%i] : <4> | <4>",
    ),
    "insert_into_splat_constant": (
        "%i: index | %s = arith.constant dense<7> : <4>; %v = arith.constant 7 : i32; %r = tensor.insert %v into %s[%i] : <4> | <4>",
        "",
        "%i: index | %s = arith.constant dense<0.0> : tensor<4xf32>; %v = arith.constant -0.0 : f32; %r = tensor.insert %v into %s[%i] : tensor<4xf32> | tensor<4xf32>",
    ),
    "insert_slice_of_splat": (
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %p = tensor.splat %v : <2>; %r = tensor.insert_slice %p into %s[%i] [2] [1] : <2> into <4> | <4>",
        "splat",
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %p = tensor.splat %w : <2>; %r = tensor.insert_slice %p into %s[%i] [2] [1] : <2> into <4> | <4>",
    ),
    "pad_of_splat": (
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %r = tensor.pad %s low[1] high[2] yielding(1, %v) : <4> to <7> | <7>",
        "splat",
        "%v: i32, %w: i32, %i: index | %s = tensor.splat %v : <4>; %r = tensor.pad %s low[1] high[2] yielding(1, %w) : <4> to <7> | <7>",
    ),
    "insert_pad_into_splat": (
        "%x: <2>, %v: i32, %w: i32 | %s = tensor.splat %v : <8>; %p = tensor.pad %x low[1] high[1] yielding(1, %v) : <2> to <4>; %r = tensor.insert_slice %p into %s[2] [4] [1] : <4> into <8> | <8>",
        "splat insert_slice",
        "%x: <2>, %v: i32, %w: i32 | %s = tensor.splat %v : <8>; %p = tensor.pad %x low[1] high[1] yielding(1, %w) : <2> to <4>; %r = tensor.insert_slice %p into %s[2] [4] [1] : <4> into <8> | <8>",
    ),
    "concat_of_fills": (
        "%v: i32 | %e = tensor.empty() : <2>; %a = linalg.fill ins(%v : i32) outs(%e : <2>) -> <2>; %b = linalg.fill ins(%v : i32) outs(%e : <2>) -> <2>; %r = tensor.concat dim(0) %a, %b : (<2>, <2>) -> <4> | <4>",
        "empty fill",
        "%v: i32, %w: i32, %e: <2> | %a = linalg.fill ins(%v : i32) outs(%e : <2>) -> <2>; %b = linalg.fill ins(%w : i32) outs(%e : <2>) -> <2>; %r = tensor.concat dim(0) %a, %b : (<2>, <2>) -> <4> | <4>",
    ),
    "concat_of_empties": (
        " | %a = tensor.empty() : <2>; %b = tensor.empty() : <2>; %r = tensor.concat dim(0) %a, %b : (<2>, <2>) -> <4> | <4>",
        "empty",
        "%b: <2> | %a = tensor.empty() : <2>; %r = tensor.concat dim(0) %a, %b : (<2>, <2>) -> <4> | <4>",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])


@pytest.mark.parametrize(("column", "goes"), [("4", True), ("3", False), ("%n", False)])
def test_padding_goes_past_writes_that_miss_its_window(column, goes):
    text = program(f"""%x: <2x3>, %y: <8x2>, %v: i32, %n: index |
        %p = tensor.pad %x low[1, 1] high[%n, 0] yielding(2, %v) : <2x3> to <4x4>;
        %e = tensor.empty() : <8x8>; %f = linalg.fill ins(%v : i32) outs(%e : <8x8>) -> <8x8>;
        %w = tensor.insert_slice %y into %f[0, {column}] [8, 2] [1, 1] : <8x2> into <8x8>;
        %r = tensor.insert_slice %p into %w[%n, 0] [4, 4] [1, 1] : <4x4> into <8x8> | <8x8>""")
    assert ("tensor.pad" not in optimised(text, check=True).ir) == goes
