"""Elements, slices, padding and concatenation."""

import pytest
from support import op_names, optimised
from tensor_text import check_rule, program

# rule: (where it fires, the ops that are left, where it must not)
CASES = {
    "tensor_extract_from_elements": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.from_elements %v, %w : <2>; %r = tensor.extract %a[%c1] : <2> | i32",
        "",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.from_elements %v, %w : <2>; %r = tensor.extract %a[%c-1] : <2> | i32",
    ),
    "tensor_extract_inserted": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.insert %v into %x[%i] : <8>; %r = tensor.extract %a[%i] : <8> | i32",
        "",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.insert %v into %x[%i] : <8>; %r = tensor.extract %a[%j] : <8> | i32",
    ),
    "tensor_extract_past_insert": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.insert %v into %x[%c1] : <8>; %r = tensor.extract %a[%c2] : <8> | i32",
        "extract",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.insert %v into %x[%c1] : <8>; %r = tensor.extract %a[%c1] : <8> | i32",
    ),
    "tensor_insert_extracted": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.extract %x[%i] : <8>; %r = tensor.insert %a into %x[%i] : <8> | <8>",
        "",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.extract %x[%i] : <8>; %r = tensor.insert %a into %x[%j] : <8> | <8>",
    ),
    "tensor_insert_over_insert": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.insert %v into %x[%i] : <8>; %r = tensor.insert %w into %a[%i] : <8> | <8>",
        "insert",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.insert %v into %x[%i] : <8>; %r = tensor.insert %w into %a[%j] : <8> | <8>",
    ),
    "tensor_extract_of_unary": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = math.ctpop %x : <8>; %r = tensor.extract %a[%i] : <8> | i32",
        "extract ctpop",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = arith.muli %x, %x : <8>; %r = tensor.extract %a[%i] : <8> | i32",
    ),
    "extract_slice_inserted": (
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.insert_slice %p into %x[%i] [2] [1] : <2> into <8>; %r = tensor.extract_slice %a[%i] [2] [1] : <8> to <2> | <2>",
        "",
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.insert_slice %p into %x[%i] [2] [1] : <2> into <8>; %r = tensor.extract_slice %a[%j] [2] [1] : <8> to <2> | <2>",
    ),
    "extract_slice_past_insert": (
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.insert_slice %p into %x[0] [2] [2] : <2> into <8>; %r = tensor.extract_slice %a[3] [2] [1] : <8> to <2> | <2>",
        "extract_slice",
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.insert_slice %p into %x[0] [2] [2] : <2> into <8>; %r = tensor.extract_slice %a[2] [2] [1] : <8> to <2> | <2>",
    ),
    "insert_slice_extracted": (
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.extract_slice %x[%i] [2] [1] : <8> to <2>; %r = tensor.insert_slice %a into %x[%i] [2] [1] : <2> into <8> | <8>",
        "",
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.extract_slice %x[%i] [2] [1] : <8> to <2>; %r = tensor.insert_slice %a into %x[%i] [2] [2] : <2> into <8> | <8>",
    ),
    "insert_slice_over_insert": (
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.insert_slice %p into %x[%i] [2] [1] : <2> into <8>; %r = tensor.insert_slice %q into %a[%i] [2] [1] : <2> into <8> | <8>",
        "insert_slice",
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.insert_slice %p into %x[%i] [2] [1] : <2> into <8>; %r = tensor.insert_slice %q into %a[%j] [2] [1] : <2> into <8> | <8>",
    ),
    "insert_slice_of_nothing": (
        "%x: <8>, %p: <0> | %r = tensor.insert_slice %p into %x[3] [0] [1] : <0> into <8> | <8>",
        "",
        "%x: <8>, %p: <1> | %r = tensor.insert_slice %p into %x[3] [1] [1] : <1> into <8> | <8>",
    ),
    "extract_slice_of_slice": (
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.extract_slice %x[1] [3] [2] : <8> to <3>; %r = tensor.extract_slice %a[1] [2] [1] : <3> to <2> | <2>",
        "extract_slice",
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.extract_slice %x[%i] [3] [2] : <8> to <3>; %r = tensor.extract_slice %a[1] [2] [1] : <3> to <2> | <2>",
    ),
    "extract_slice_of_concat": (
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.concat dim(0) %x, %p : (<8>, <2>) -> <10>; %r = tensor.extract_slice %a[8] [2] [1] : <10> to <2> | <2>",
        "",
        "%x: <8>, %p: <2>, %q: <2>, %i: index, %j: index | %a = tensor.concat dim(0) %x, %p : (<8>, <2>) -> <10>; %r = tensor.extract_slice %a[7] [2] [1] : <10> to <2> | <2>",
    ),
    "extract_slice_of_pad": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.pad %x low[2] high[0] yielding(1, %v) : <8> to <10>; %r = tensor.extract_slice %a[2] [2] [1] : <10> to <2> | <2>",
        "extract_slice",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.pad %x low[2] high[0] yielding(1, %v) : <8> to <10>; %r = tensor.extract_slice %a[1] [2] [1] : <10> to <2> | <2>",
    ),
    "tensor_pad_by_nothing": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %r = tensor.pad %x low[%i] high[0] yielding(1, %v) : <8> to <8> | <8>",
        "",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %r = tensor.pad %x nofold low[%i] high[0] yielding(1, %v) : <8> to <8> | <8>",
    ),
    "tensor_pad_of_pad": (
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.pad %x low[1] high[0] yielding(1, %v) : <8> to <9>; %r = tensor.pad %a low[1] high[2] yielding(1, %v) : <9> to <12> | <12>",
        "pad",
        "%x: <8>, %v: i32, %w: i32, %i: index, %j: index | %a = tensor.pad %x low[1] high[0] yielding(1, %v) : <8> to <9>; %r = tensor.pad %a low[1] high[2] yielding(1, %w) : <9> to <12> | <12>",
    ),
    "tensor_concat_of_one": (
        "%x: <?> | %r = tensor.concat dim(0) %x : (<?>) -> <?> | <?>",
        "",
        "%x: <?> | %r = tensor.concat dim(0) %x, %x : (<?>, <?>) -> <?> | <?>",
    ),
    "tensor_concat_of_nothing": (
        "%x: <?>, %y: <0> | %r = tensor.concat dim(0) %y, %x : (<0>, <?>) -> <?> | <?>",
        "",
        "%x: <?>, %y: <?> | %r = tensor.concat dim(0) %y, %x : (<?>, <?>) -> <?> | <?>",
    ),
}


@pytest.mark.parametrize("rule", CASES)
def test_rule(rule):
    check_rule(rule, *CASES[rule])


@pytest.mark.parametrize(
    ("step", "growth"),
    [
        ("tensor.extract_slice {x}[1] [{new}] [1] : <{old}> to <{new}>", -1),
        ("tensor.pad {x} low[1] high[0] yielding(1, %v) : <{old}> to <{new}>", 1),
    ],
)
def test_a_long_chain_merges_in_linear_space(step, growth):
    sizes = [500 + growth * i for i in range(201)]
    steps = [
        f"%x{i + 1} = " + step.format(x=f"%x{i}", old=sizes[i], new=sizes[i + 1])
        for i in range(200)
    ]
    last = f"<{sizes[-1]}>"
    result = optimised(
        program(f"%x0: <500>, %v: i32 | {';'.join(steps)}; return %x200 : {last} | {last}")
    )
    assert len(op_names(result.ir)) == 1
    assert result.statistics["nodes"] < 1000
