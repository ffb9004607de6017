"""linalg ops that overwrite their init."""

import pytest
from tensor_text import check_rule

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "overwrite_of_overwrite": (
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.fill ins(%v : i32) outs(%y : <2x2>) -> <2x2>; %r = linalg.copy ins(%x : <2x2>) outs(%a : <2x2>) -> <2x2> | <2x2>",
        "copy",
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.fill ins(%v : i32) outs(%z : <2x2>) -> <2x2>; %r = linalg.matmul ins(%x, %y : <2x2>, <2x2>) outs(%a : <2x2>) -> <2x2> | <2x2>",
    ),
    "copy_onto_itself": (
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %r = linalg.copy ins(%x : <2x2>) outs(%x : <2x2>) -> <2x2> | <2x2>",
        "",
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %r = linalg.copy ins(%x : <2x2>) outs(%y : <2x2>) -> <2x2> | <2x2>",
    ),
    "linalg_broadcast_to_same_shape": (
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %r = linalg.broadcast ins(%x : <2x2>) outs(%y : <2x2>) dimensions = [] | <2x2>",
        "",
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %r = linalg.broadcast ins(%u : <2>) outs(%y : <2x2>) dimensions = [0] | <2x2>",
    ),
    "linalg_broadcast_of_broadcast": (
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.broadcast ins(%u : <2>) outs(%y : <2x2>) dimensions = [1]; %r = linalg.broadcast ins(%a : <2x2>) outs(%t : <2x2x2>) dimensions = [0] | <2x2x2>",
        "broadcast",
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.broadcast ins(%x : <2x2>) outs(%t : <2x2x2>) dimensions = [1]; %r = linalg.broadcast ins(%y : <2x2>) outs(%a : <2x2x2>) dimensions = [0] | <2x2x2>",
    ),
    "linalg_transpose_of_broadcast": (
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.broadcast ins(%x : <2x2>) outs(%t : <2x2x2>) dimensions = [1]; %r = linalg.transpose ins(%a : <2x2x2>) outs(%t : <2x2x2>) permutation = [1, 0, 2] | <2x2x2>",
        "broadcast",
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.broadcast ins(%x : <2x2>) outs(%t : <2x2x2>) dimensions = [1]; %r = linalg.transpose ins(%a : <2x2x2>) outs(%t : <2x2x2>) permutation = [2, 0, 1] | <2x2x2>",
    ),
    "transpose_into_same_order": (
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %r = linalg.transpose ins(%x : <2x2>) outs(%y : <2x2>) permutation = [0, 1] | <2x2>",
        "",
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %r = linalg.transpose ins(%x : <2x2>) outs(%y : <2x2>) permutation = [1, 0] | <2x2>",
    ),
    "transpose_of_transpose_into": (
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.transpose ins(%x : <2x2>) outs(%y : <2x2>) permutation = [1, 0]; %r = linalg.transpose ins(%a : <2x2>) outs(%z : <2x2>) permutation = [1, 0] | <2x2>",
        "",
        "%x: <2x2>, %y: <2x2>, %z: <2x2>, %u: <2>, %t: <2x2x2>, %v: i32 | %a = linalg.transpose ins(%x : <2x2>) outs(%y : <2x2>) permutation = [1, 0]; %r = linalg.transpose ins(%z : <2x2>) outs(%a : <2x2>) permutation = [1, 0] | <2x2>",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])
