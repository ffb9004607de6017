"""Tiles are cut and joined."""

import pytest
from tensor_text import check_rule

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "pack_of_unpack": (
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %u = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [2] into %a : <2x2> -> <4>; %r = linalg.pack %u inner_dims_pos = [0] inner_tiles = [2] into %y : <4> -> <2x2> | <2x2>",
        "",
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %u = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [2] into %b : <2x2> -> <3>; %r = linalg.pack %u padding_value(%v : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
    ),
    "unpack_of_pack": (
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %p = linalg.pack %b padding_value(%v : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2>; %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %b : <2x2> -> <3> | <3>",
        "",
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %p = linalg.pack %d inner_dims_pos = [0] inner_tiles = [2] into %y : <?> -> <2x2>; %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %e : <2x2> -> <?> | <?>",
    ),
    "unpack_to_same_sizes": (
        "%d: <?>, %y: <?x2> | %p = linalg.pack %d inner_dims_pos = [0] inner_tiles = [2] into %y : <?> -> <?x2>; %n = tensor.dim %d, %c0 : <?>; %e = tensor.empty(%n) : <?>; %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %e : <?x2> -> <?> | <?>",
        "",
        "%d: <?>, %y: <?x2>, %n: index | %p = linalg.pack %d inner_dims_pos = [0] inner_tiles = [2] into %y : <?> -> <?x2>; %e = tensor.empty(%n) : <?>; %r = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %e : <?x2> -> <?> | <?>",
    ),
    "needless_padding_value": (
        "%a: <4>, %y: <2x2>, %v: i32 | %w = arith.muli %v, %v : i32; %r = linalg.pack %a padding_value(%w : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <4> -> <2x2> | <2x2>",
        "pack",
        "%a: <3>, %y: <2x2>, %v: i32 | %r = linalg.pack %a padding_value(%v : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
    ),
    "retile_of_splat": (
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = tensor.splat %v : <2x2>; %r = linalg.unpack %s inner_dims_pos = [0] inner_tiles = [2] into %b : <2x2> -> <3> | <3>",
        "fill",
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = tensor.splat %v : <3>; %r = linalg.pack %s padding_value(%w : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
    ),
    "padded_pack_of_splat": (
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = tensor.splat %v : <3>; %r = linalg.pack %s padding_value(%v : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
        "fill",
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = tensor.splat %v : <3>; %r = linalg.pack %s padding_value(%w : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
    ),
    "retile_of_splat_constant": (
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = arith.constant dense<7> : <4>; %r = linalg.pack %s inner_dims_pos = [0] inner_tiles = [2] into %y : <4> -> <2x2> | <2x2>",
        "",
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = arith.constant dense<7> : <3>; %r = linalg.pack %s padding_value(%w : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
    ),
    "padded_pack_of_splat_constant": (
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = arith.constant dense<7> : <3>; %k = arith.constant 7 : i32; %r = linalg.pack %s padding_value(%k : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
        "",
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %s = arith.constant dense<7> : <3>; %k = arith.constant 0 : i32; %r = linalg.pack %s padding_value(%k : i32) inner_dims_pos = [0] inner_tiles = [2] into %y : <3> -> <2x2> | <2x2>",
    ),
    "retile_into_overwritten": (
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %f = linalg.fill ins(%v : i32) outs(%a : <4>) -> <4>; %r = linalg.unpack %x inner_dims_pos = [0] inner_tiles = [2] into %f : <2x2> -> <4> | <4>",
        "unpack",
        "%x: <2x2>, %y: <2x2>, %a: <4>, %b: <3>, %d: <?>, %e: <?>, %v: i32, %w: i32 | %f = linalg.fill ins(%v : i32) outs(%x : <2x2>) -> <2x2>; %r = linalg.unpack %f inner_dims_pos = [0] inner_tiles = [2] into %a : <2x2> -> <4> | <4>",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])
