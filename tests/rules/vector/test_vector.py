"""Each vector rule alone: a program that it improves, and a near miss that it must leave."""

import re

import pytest
from support import op_names, optimised

from eqopt.rules.registry import builtin, select


def program(text):
    """`arguments | op; op; ... | result types`, with `<` for `vector<` and `.op` for `vector.op`."""
    text = re.sub(r"(?<![\w>])<(?=[\[\d]|[fi]\d)", "vector<", text).replace("= .", "= vector.")
    arguments, body, results = text.split("|")
    names = [f"%c{n} = arith.constant {n} : index" for n in range(9) if f"%c{n}" in body]
    ops = [*names, *body.split(";")] + ([] if "return" in body else [f"return %r : {results}"])
    return f"func.func @main({arguments}) -> ({results}) {{\n" + "\n".join(ops) + "\n}\n"


def body_of(text):
    """The ops without their types, as `program` takes them."""
    lines = [line.split(" : ")[0].strip() for line in text.splitlines()]
    kept = [line for line in lines if not line.startswith(("module", "func.func", "}"))]
    return "; ".join(filter(None, kept)).replace("vector.", ".").replace("%arg", "%a")


IN = "{in_bounds = [true]}"
TENSOR = "%t: tensor<8xf32>, %v: <4xf32>, %p: f32, %i: index, %j: index, %m: <4xi1>"
READ = ": tensor<8xf32>, <4xf32>"
WRITE = ": <4xf32>, tensor<8xf32>"
LANES = ": tensor<8xf32>, <4xi32>, <4xi1>, <4xf32>"

# rule: (a program, what the rule makes of it, and an edit after which it must not fire)
CASES = {
    "shape_cast_under_to_elements": (
        "%v: <2xf32> | %s = .shape_cast %v : <2xf32> to <2x1xf32>;"
        "%e:2 = .to_elements %s : <2x1xf32>; return %e#1 : f32 | f32",
        "%0:2 = .to_elements %a0; return %0#1",
        ("<2xf32>", "<1x2xf32>", ".shape_cast %v", ".transpose %v, [1, 0]"),
    ),
    "shape_cast_over_from_elements": (
        "%a: f32, %b: f32 | %v = .from_elements %a, %b : <1x2xf32>;"
        "%r = .shape_cast %v : <1x2xf32> to <2x1xf32> | <2x1xf32>",
        "%0 = .from_elements %a0, %a1; return %0",
        (".shape_cast %v", ".transpose %v, [1, 0]"),
    ),
    "interleave_of_halves": (
        "%v: <[4]xi8> | %a, %b = .deinterleave %v : <[4]xi8> -> <[2]xi8>;"
        "%r = .interleave %a, %b : <[2]xi8> -> <[4]xi8> | <[4]xi8>",
        "return %a0",
        (".interleave %a, %b", ".interleave %b, %a"),
    ),
    "half_of_interleave": (
        "%x: <[2]xi8>, %y: <[2]xi8>, %z: <[4]xi8> | %v = .interleave %x, %y : <[2]xi8> -> <[4]xi8>;"
        "%a, %r = .deinterleave %v : <[4]xi8> -> <[2]xi8> | <[2]xi8>",
        "return %a1",
        (".deinterleave %v", ".deinterleave %z"),
    ),
    "vector_bitcast_to_same_type": (
        "%v: <2xi32> | %r = .bitcast %v : <2xi32> to  <2xi32> |  <2xi32>",
        "return %a0",
        ("  <2xi32>", " <2xf32>"),
    ),
    "vector_bitcast_of_bitcast": (
        "%v: <2xi32>, %w: <1xi64> | %b = .bitcast %v : <2xi32> to <1xi64>;"
        "%r = .bitcast %b : <1xi64> to <4xf16> | <4xf16>",
        "%0 = .bitcast %a0; return %0",
        (".bitcast %b", ".bitcast %w"),
    ),
    "vector_bitcast_of_splat": (
        "| %k = arith.constant dense<257> : <[2]xi16>;"
        "%r = .bitcast %k : <[2]xi16> to <[4]xi8> | <[4]xi8>",
        "%cst = arith.constant dense<1>; return %cst",
        ("257", "258"),  # its bytes differ, so their order would matter
    ),
    "vector_broadcast_to_same_type": (
        "%v: <1xi8> | %r = .broadcast %v : <1xi8> to  <1xi8> |  <1xi8>",
        "return %a0",
        ("  <1xi8>", " <[1]xi8>"),
    ),
    "vector_broadcast_of_broadcast": (
        "%x: i8, %v: <[2]xi8> | %b = .broadcast %x : i8 to <[2]xi8>;"
        "%r = .broadcast %b : <[2]xi8> to <3x[2]xi8> | <3x[2]xi8>",
        "%0 = .broadcast %a0; return %0",
        ("%b = .broadcast %x : i8 to <[2]xi8>", "%b = arith.muli %v, %v : <[2]xi8>"),
    ),
    "broadcast_as_shape_cast": (
        "%v: <[2]xi8> | %r = .broadcast %v : <[2]xi8> to <1x[2]xi8> | <1x[2]xi8>",
        "%0 = .shape_cast %a0; return %0",
        ("<1x[2]", "<[1]x[2]"),
    ),
    "broadcast_of_shape_cast": (
        "%v: <2xi8> | %s = .shape_cast %v : <2xi8> to <1x2xi8>;"
        "%r = .broadcast %s : <1x2xi8> to <2x2xi8> | <2x2xi8>",
        "%0 = .broadcast %a0; return %0",
        ("<1x2x", "<2x1x"),
    ),
    "shape_cast_of_broadcast": (
        "%v: <3x1xi8> | %b = .broadcast %v : <3x1xi8> to <1x3x3x1xi8>;"
        "%r = .shape_cast %b : <1x3x3x1xi8> to <3x3x1xi8> | <3x3x1xi8>",
        "%0 = .broadcast %a0; return %0",
        ("<1x3x3x1x", "<3x3x"),
    ),
    "vector_transpose_of_broadcast": (
        "%v: <2xi8> | %b = .broadcast %v : <2xi8> to <2x2x2xi8>;"
        "%r = .transpose %b, [1, 0, 2] : <2x2x2xi8> to <2x2x2xi8> | <2x2x2xi8>",
        "%0 = .broadcast %a0; return %0",
        ("[1, 0, 2]", "[0, 2, 1]"),
    ),
    "vector_slice_of_broadcast": (
        "%v: <4xi8>, %w: <[2]x4xi8> | %b = .broadcast %v : <4xi8> to <[2]x4xi8>;"
        "%r = .extract_strided_slice %b offsets = [0, 1], sizes = [2, 2], strides = [1, 1]"
        ": <[2]x4xi8> to <[2]x2xi8> | <[2]x2xi8>",
        "%0 = .extract_strided_slice %a0 offsets = [1], sizes = [2], strides = [1]; "
        "%1 = .broadcast %0; return %1",
        ("slice %b", "slice %w"),
    ),
    "vector_extract_of_broadcast": (
        "%v: <2x1xi8>, %i: index, %j: index, %w: <3x2x4xi8> |"
        "%b = .broadcast %v : <2x1xi8> to <3x2x4xi8>;"
        "%r = .extract %b[%i, %j, 3] : i8 from <3x2x4xi8> | i8",
        "%0 = .extract %a0[%a2, 0]; return %0",
        (".extract %b", ".extract %w"),
    ),
    "select_on_broadcast": (
        "%p: i1, %x: <4xi8>, %y: <4xi8> | %m = .broadcast %p : i1 to <4xi1>;"
        "%r = arith.select %m, %x, %y : <4xi1>, <4xi8> | <4xi8>",
        "%0 = arith.select %a0, %a1, %a2; return %0",
        (": i1", ": <1xi1>"),
    ),
    "broadcast_below_elementwise": (
        "%x: i8 | %b = .broadcast %x : i8 to <2xi8>; %k = arith.constant dense<3> : <2xi8>;"
        "%r = arith.muli %b, %k : <2xi8> | <2xi8>",
        "%c3_i8 = arith.constant 3; %0 = arith.muli %a0, %c3_i8; %1 = .broadcast %0; return %1",
        ("dense<3>", "dense<[3, 4]>"),
    ),
    "known_positions": (
        "%v: <1x4xi8>, %i: index | %r = .extract %v[%i, %c3] : i8 from <1x4xi8> | i8",
        "%0 = .extract %a0[0, 3]; return %0",
        ("<1x4x", "<[1]x3x"),
    ),
    "poison_position": (
        "%x: i8, %v: <[4]xi8> | %r = .insert %x, %v[-1] : i8 into <[4]xi8> | <[4]xi8>",
        "%0 = ub.poison; return %0",
        ("[-1]", "[1]"),
    ),
    "rearrange_poison": (
        "%i: index, %v: <[4]xi8> | %u = ub.poison : <[4]xi8>;"
        "%r = .extract %u[%i] : i8 from <[4]xi8> | i8",
        "%0 = ub.poison; return %0",
        ("%u[", "%v["),
    ),
    "rearrange_splat": (
        "%i: index | %k = arith.constant dense<7> : <2xi8>;"
        "%r = .extract %k[%i] : i8 from <2xi8> | i8",
        "%c7_i8 = arith.constant 7; return %c7_i8",
        ("dense<7>", "dense<[7, 8]>"),
    ),
    "vector_insert_poison": (
        "%x: i8, %v: <4xi8>, %i: index | %u = ub.poison : i8; %w = ub.poison : <4xi8>;"
        "%r = .insert %u, %v[%i] : i8 into <4xi8> | <4xi8>",
        "return %a1",
        ("%u, %v", "%x, %w"),
    ),
    "vector_extract_whole": (
        "%v: <1xi8> | %r = .extract %v[] :  <1xi8> from <1xi8> |  <1xi8>",
        "return %a0",
        ("  <1xi8>", " i8", "<1xi8>", "<i8>"),
    ),
    "vector_insert_whole": (
        "%x: <2xi8>, %v: <1x2xi8> | %r = .insert %x, %v[0] : <2xi8> into <1x2xi8> | <1x2xi8>",
        "%0 = .broadcast %a0; return %0",
        ("<1x2", "<[1]x2"),
    ),
    "vector_extract_of_extract": (
        "%v: <2x[4]xi8>, %i: index, %w: <[4]xi8> | %a = .extract %v[1] : <[4]xi8> from <2x[4]xi8>;"
        "%r = .extract %a[%i] : i8 from <[4]xi8> | i8",
        "%0 = .extract %a0[1, %a1]; return %0",
        ("%a[", "%w["),
    ),
    "vector_insert_extracted": (
        "%v: <4xi8>, %i: index, %j: index | %x = .extract %v[%i] : i8 from <4xi8>;"
        "%r = .insert %x, %v [%i] : i8 into <4xi8> | <4xi8>",
        "return %a0",
        (" [%i]", " [%j]"),
    ),
    "vector_insert_sliced": (
        "%v: <4xi8> | %s = .extract_strided_slice %v offsets = [1], sizes = [2], strides = [1]"
        ": <4xi8> to <2xi8>; %r = .insert_strided_slice %s, %v offsets = [1], strides = [1]"
        ": <2xi8> into <4xi8> | <4xi8>",
        "return %a0",
        ("[1], sizes", "[2], sizes"),
    ),
    "vector_slice_inserted": (
        "%x: <2xi8>, %v: <4xi8> | %s = .insert_strided_slice %x, %v offsets = [1], strides = [1]"
        ": <2xi8> into <4xi8>; %r = .extract_strided_slice %s offsets = [1], sizes = [2],"
        "strides = [1] : <4xi8> to <2xi8> | <2xi8>",
        "return %a0",
        ("[1], sizes", "[2], sizes"),
    ),
    "vector_extract_inserted": (
        "%x: <4xi8>, %y: i8, %v: <2x4xi8>, %i: index, %j: index |"
        "%a = .insert %x, %v[0] : <4xi8> into <2x4xi8>;"
        "%b = .insert %y, %a[1, %j] : i8 into <2x4xi8>;"
        "%r = .extract %b[0, %i] : i8 from <2x4xi8> | i8",
        "%0 = .extract %a0[%a3]; return %0",
        ("[1, %j]", "[0, %j]"),
    ),
    "vector_insert_overwritten": (
        "%x: i8, %y: i8, %v: <4xi8>, %i: index | %a = .insert %x, %v[%i] : i8 into <4xi8>;"
        "%b = .insert %x, %a[1] : i8 into <4xi8>; %r = .insert %y, %b[%i] : i8 into <4xi8> | <4xi8>",
        "%0 = .insert %a0, %a2 [1]; %1 = .insert %a1, %0 [%a3]; return %1",
        ("%b[%i]", "%b[2]"),
    ),
    "trace_lanes": (
        "%v: <2x3xi8>, %i: index | %t = .transpose %v, [1, 0] : <2x3xi8> to <3x2xi8>;"
        "%r = .extract %t[2, 1] : i8 from <3x2xi8> | i8",
        "%0 = .extract %a0[1, 2]; return %0",
        ("[2, 1]", "[%i, 1]"),
    ),
    "mask_boxes": (
        "%n: index | %m = .create_mask %c2, %n : <4x[4]xi1>;"
        "%r = .extract %m[1] : <[4]xi1> from <4x[4]xi1> | <[4]xi1>",
        "%0 = .create_mask %a0; return %0",
        ("%m[1]", "%m[%n]", "%c2, %n", "%n, %n"),
    ),
    "scalable_shape_casts": (
        "%v: <2x[4]xi8> | %s = .shape_cast %v : <2x[4]xi8> to <[8]xi8>;"
        "%r = .shape_cast %s : <[8]xi8> to <[4]x2xi8> | <[4]x2xi8>",
        "%0 = .shape_cast %a0; return %0",
        ("[4]", "4", "[8]", "8"),
    ),
    "scalable_transposes": (
        "%v: <2x3x[4]xi8> | %t = .transpose %v, [1, 0, 2] : <2x3x[4]xi8> to <3x2x[4]xi8>;"
        "%r = .transpose %t, [0, 2, 1] : <3x2x[4]xi8> to <3x[4]x2xi8> | <3x[4]x2xi8>",
        "%0 = .transpose %a0, [1, 2, 0]; return %0",
        ("[4]", "4"),
    ),
    "scalable_transpose_of_units": (
        "%v: <1x[4]xi8> | %r = .transpose %v, [1, 0] : <1x[4]xi8> to <[4]x1xi8> | <[4]x1xi8>",
        "%0 = .shape_cast %a0; return %0",
        ("1x", "[1]x"),
    ),
    "scalable_slices": (
        "%v: <4x[4]xi8> | %s = .extract_strided_slice %v offsets = [1], sizes = [3], strides = [1]"
        ": <4x[4]xi8> to <3x[4]xi8>; %r = .extract_strided_slice %s offsets = [1], sizes = [2],"
        "strides = [1] : <3x[4]xi8> to <2x[4]xi8> | <2x[4]xi8>",
        "%0 = .extract_strided_slice %a0 offsets = [2, 0], sizes = [2, 4], strides = [1, 1]; "
        "return %0",
        ("[4]", "4"),
    ),
    "scalable_slice_of_everything": (
        "%v: <2x[4]xi8> | %r = .extract_strided_slice %v offsets = [0], sizes = [2], strides = [1]"
        ": <2x[4]xi8> to  <2x[4]xi8> |  <2x[4]xi8>",
        "return %a0",
        ("  <2x", " <1x", "[2]", "[1]"),
    ),
    "reduce_one_lane": (
        "%v: <1xf32> | %r = .reduction <mul>, %v : <1xf32> into f32 | f32",
        "%0 = .extract %a0[0]; return %0",
        ("<1x", "<[1]x"),
    ),
    "accumulate_one_lane": (
        "%v: <1xi8>, %a: i8 | %r = .reduction <minui>, %v, %a : <1xi8> into i8 | i8",
        "%0 = .extract %a0[0]; %1 = arith.minui %a1, %0; return %1",
        ("<1x", "<2x"),
    ),
    "accumulate_unit_axes": (
        "%v: <1x4xi8>, %a: <4xi8> |"
        "%r = .multi_reduction <xor>, %v, %a [0] : <1x4xi8> to <4xi8> | <4xi8>",
        "%0 = .shape_cast %a0; %1 = arith.xori %a1, %0; return %1",
        ("<1x4", "<[1]x4"),
    ),
    "read_what_was_written": (
        f"{TENSOR} | %w = .transfer_write %v, %t[%i] {IN} {WRITE};"
        f"%r = .transfer_read %w[%i], %p {READ} | <4xf32>",
        "return %a1",
        (IN, ""),
    ),
    "write_what_was_read": (
        f"{TENSOR} | %x = .transfer_read %t[%i], %p {READ};"
        f"%r = .transfer_write %x, %t[%i] {WRITE} | tensor<8xf32>",
        "return %a0",
        ("%p :", "%p, %m :"),
    ),
    "transfer_whole_tensor": (
        "%t: tensor<4xf32>, %u: tensor<4xf32>, %p: f32 |"
        "%x = .transfer_read %t[%c0], %p : tensor<4xf32>, <4xf32>;"
        "%r = .transfer_write %x, %u[%c0] : <4xf32>, tensor<4xf32> | tensor<4xf32>",
        "return %a0",
        ("tensor<4x", "tensor<?x"),
    ),
    "transfer_read_of_cast": (
        f"{TENSOR} | %u = tensor.cast %t : tensor<8xf32> to tensor<?xf32>;"
        "%r = .transfer_read %u[%i], %p : tensor<?xf32>, <4xf32> | <4xf32>",
        "%0 = .transfer_read %a0[%a3], %a2; return %0",
        ("<8x", "<*x"),
    ),
    "transfer_write_into_cast": (
        f"{TENSOR} | %u = tensor.cast %t : tensor<8xf32> to tensor<?xf32>;"
        "%r = .transfer_write %v, %u[%i] : <4xf32>, tensor<?xf32> | tensor<?xf32>",
        "%0 = .transfer_write %a1, %a0[%a3]; %cast = tensor.cast %0; return %cast",
        ("<8x", "<*x"),
    ),
    "transfer_every_lane": (
        f"{TENSOR} | %k = arith.constant dense<true> : <4xi1>;"
        f"%r = .transfer_read %t[%i], %p, %k {READ} | <4xf32>",
        "%0 = .transfer_read %a0[%a3], %a2; return %0",
        ("true", "[true, true, false, true]"),
    ),
    "read_no_lane": (
        f"{TENSOR} | %k = arith.constant dense<false> : <4xi1>;"
        f"%r = .transfer_read %t[%i], %p, %k {READ} | <4xf32>",
        "%0 = .broadcast %a2; return %0",
        ("false", "true"),
    ),
    "write_no_lane": (
        f"{TENSOR} | %k = arith.constant dense<false> : <4xi1>;"
        f"%r = .transfer_write %v, %t[%i], %k {WRITE} | tensor<8xf32>",
        "return %a0",
        ("%t[%i], %k", "%t[%c0]"),
    ),
    "gather_no_lane": (
        f"{TENSOR}, %o: <4xi32> | %k = arith.constant dense<false> : <4xi1>;"
        f"%r = .gather %t[%i][%o], %k, %v {LANES} into <4xf32> | <4xf32>",
        "return %a1",
        ("false", "true"),
    ),
    "scatter_no_lane": (
        f"{TENSOR}, %o: <4xi32> | %k = arith.constant dense<false> : <4xi1>;"
        f"%r = .scatter %t[%i][%o], %k, %v {LANES} -> tensor<8xf32> | tensor<8xf32>",
        "return %a0",
        ("false", "true"),
    ),
    "transfers_in_bounds": (
        f"{TENSOR} | %r = .transfer_read %t[%c4], %p {READ} | <4xf32>",
        f"%c4 = arith.constant 4; %0 = .transfer_read %a0[%c4], %a2 {IN}; return %0",
        ("%c4", "%c5"),
    ),
    "unrelated_writes": (
        f"{TENSOR} | %k = arith.addi %i, %c4 : index; %w = .transfer_write %v, %t[%k] {WRITE};"
        f"%r = .transfer_read %w[%i], %p {READ} | <4xf32>",
        "%0 = .transfer_read %a0[%a3], %a2; return %0",
        ("%c4", "%c3"),
    ),
}


def test_every_vector_rule_has_a_case():
    rules = [rule for rule in builtin() if ".vector_" in rule.function.__module__]
    assert {rule.name for rule in rules} == set(CASES)


@pytest.mark.parametrize("rule", CASES)
def test_rule_fires(rule):
    text, expected, _ = CASES[rule]
    assert body_of(optimised(program(text), rules=rule).ir) == expected


@pytest.mark.parametrize("rule", CASES)
def test_rule_leaves_a_near_miss(rule):
    text, _, edits = CASES[rule]
    for old, new in zip(edits[::2], edits[1::2]):
        assert old in text
        text = text.replace(old, new)
    result = optimised(program(text), rules=rule)
    if any(
        direction.backward for it in select(rule) for direction in getattr(it, "directions", ())
    ):
        # Backwards, it may find the term itself.
        assert body_of(result.ir) == body_of(optimised(program(text), rules="none").ir)
    else:
        assert rule not in result.rules_fired


def scalars(count):
    return ", ".join(f"%s{n}: f32" for n in range(count))


def chain(count, first="%v"):
    wholes = [first, *(f"%w{n}" for n in range(count - 1)), "%r"]
    return ";".join(
        f"{wholes[n + 1]} = .insert %s{n}, {wholes[n]}[{n}] : f32 into <{count}xf32>"
        for n in range(count)
    )


TOGETHER = {
    "a long chain of insertions": (
        f"{scalars(200)}, %v: <200xf32> | {chain(200)} | <200xf32>",
        f"%0 = .from_elements {', '.join(f'%a{n}' for n in range(200))}; return %0",
    ),
    "one element everywhere": (
        "%x: i8 | %r = .from_elements %x, %x, %x : <3xi8> | <3xi8>",
        "%0 = .broadcast %a0; return %0",
    ),
    "elements put back in another order": (
        "%v: <3xi8> | %e:3 = .to_elements %v : <3xi8>;"
        "%r = .from_elements %e#2, %e#0, %e#1 : <3xi8> | <3xi8>",
        "%0 = .shuffle %a0, %a0 [2, 0, 1]; return %0",
    ),
    "elements put back transposed": (
        "%v: <2x2xi8> | %e:4 = .to_elements %v : <2x2xi8>;"
        "%r = .from_elements %e#0, %e#2, %e#1, %e#3 : <2x2xi8> | <2x2xi8>",
        "%0 = .transpose %a0, [1, 0]; return %0",
    ),
    "a shuffle of a shuffle": (
        "%v: <2xi8>, %w: <2xi8> | %s = .shuffle %v, %w [3, 2, 1, 0] : <2xi8>, <2xi8>;"
        "%r = .shuffle %s, %s [3, 1, 2, 4] : <4xi8>, <4xi8> | <4xi8>",
        "%0 = .interleave %a0, %a1; return %0",
    ),
    "a shuffle with poison lanes": (
        "%v: <3xi8>, %w: <3xi8> | %r = .shuffle %v, %w [3, -1, 5] : <3xi8>, <3xi8> | <3xi8>",
        "return %a1",
    ),
    "a column made by way of a transpose": (
        "%v: <8xi8> | %b = .broadcast %v : <8xi8> to <8x8xi8>;"
        "%r = .transpose %b, [1, 0] : <8x8xi8> to <8x8xi8> | <8x8xi8>",
        "%0 = .shape_cast %a0; %1 = .broadcast %0; return %1",
    ),
    "a slice with a short list of offsets": (
        "%v: <3x2x3xi8> | %s = .extract_strided_slice %v offsets = [2, 1], sizes = [1, 1],"
        "strides = [1, 1] : <3x2x3xi8> to <1x1x3xi8>;"
        "%r = .shape_cast %s : <1x1x3xi8> to <3xi8> | <3xi8>",
        "%0 = .extract %a0[2, 1]; return %0",
    ),
    "an element of an inserted slice of lower rank": (
        "%x: <4xi8>, %v: <4x8xi8> | %s = .insert_strided_slice %x, %v offsets = [2, 3],"
        "strides = [1] : <4xi8> into <4x8xi8>; %r = .extract %s[2, 4] : i8 from <4x8xi8> | i8",
        "%0 = .extract %a0[1]; return %0",
    ),
    "an insertion between transposes": (
        "%x: i8, %v: <2x3xi8> | %t = .transpose %v, [1, 0] : <2x3xi8> to <3x2xi8>;"
        "%w = .insert %x, %t[2, 0] : i8 into <3x2xi8>;"
        "%r = .transpose %w, [1, 0] : <3x2xi8> to <2x3xi8> | <2x3xi8>",
        "%0 = .insert %a0, %a1 [0, 2]; return %0",
    ),
    "a scalar of a rank-0 vector": (
        "%v: <f32> | %b = .broadcast %v : <f32> to <3xf32>;"
        "%r = .extract %b[2] : f32 from <3xf32> | f32",
        "%0 = .extract %a0[]; return %0",
    ),
    "a constant bound on a scalable mask": (
        "| %r = .create_mask %c8 : <[4]xi1> | <[4]xi1>",
        "%c8 = arith.constant 8; %0 = .create_mask %c8; return %0",
    ),
    "a mask as long as its scalable vector": (
        "| %s = .vscale; %n = arith.muli %s, %c4 : index; %r = .create_mask %n : <[4]xi1> | <[4]xi1>",
        "%cst = arith.constant dense<true>; return %cst",
    ),
    "a constant mask that is all false": (
        "| %r = .constant_mask [0, 0] : <2x[4]xi1> | <2x[4]xi1>",
        "%cst = arith.constant dense<false>; return %cst",
    ),
    "the sum of a scalable splat": (
        "| %k = arith.constant dense<1> : <[4]xi8>; %r = .reduction <add>, %k : <[4]xi8> into i8 | i8",
        "%cst = arith.constant dense<1>; %0 = .reduction <add>, %cst; return %0",
    ),
    "scalable transposes that undo each other": (
        "%v: <2x[4]xi8> | %t = .transpose %v, [1, 0] : <2x[4]xi8> to <[4]x2xi8>;"
        "%r = .transpose %t, [1, 0] : <[4]x2xi8> to <2x[4]xi8> | <2x[4]xi8>",
        "return %a0",
    ),
    "scalable shape casts that undo each other": (
        "%v: <2x[4]xi8> | %s = .shape_cast %v : <2x[4]xi8> to <[8]xi8>;"
        "%r = .shape_cast %s : <[8]xi8> to <2x[4]xi8> | <2x[4]xi8>",
        "return %a0",
    ),
    "a scalable dimension of size 1 is no unit": (
        "%v: <[1]x4xi8> | %r = .transpose %v, [1, 0] : <[1]x4xi8> to <4x[1]xi8> | <4x[1]xi8>",
        "%0 = .transpose %a0, [1, 0]; return %0",
    ),
    "a masked op stays in its region": (
        "%v: <1xi8>, %m: <1xi1> |"
        "%r = .mask %m { vector.reduction <add>, %v : <1xi8> into i8 } : <1xi1> -> i8 | i8",
        "%0 = .mask %a1 { .reduction <add>, %a0; return %0",
    ),
    "a write that a later one hides": (
        f"{TENSOR} | %a = .transfer_write %v, %t[%i] {WRITE}; %b = .transfer_write %v, %a[%j] {WRITE};"
        f"%r = .transfer_write %v, %b[%i] {WRITE} | tensor<8xf32>",
        "%0 = .transfer_write %a1, %a0[%a4]; %1 = .transfer_write %a1, %0[%a3]; return %1",
    ),
    "the size of a tensor that was written to": (
        "%t: tensor<?xf32>, %v: <4xf32>, %i: index |"
        "%w = .transfer_write %v, %t[%i] : <4xf32>, tensor<?xf32>;"
        "%r = tensor.dim %w, %c0 : tensor<?xf32> | index",
        "%c0 = arith.constant 0; %dim = tensor.dim %a0, %c0; return %dim",
    ),
    "floats that spell integers in the llvm dialect": (
        "| %k = llvm.mlir.constant(-2.0 : f16) : i16; %r = .from_elements %k : <1xi16> | <1xi16>",
        "%cst = arith.constant dense<-16384>; return %cst",
    ),
}


@pytest.mark.parametrize("name", TOGETHER)
def test_all_rules_together(name):
    text, expected = TOGETHER[name]
    assert body_of(optimised(program(text)).ir) == expected


def test_a_shape_cast_is_drawn_from_the_function():
    """Both founding laws, read backwards."""
    built = program(
        "%a: i8, %b: i8 | %x = .from_elements %a, %b : <2xi8>; %y = .from_elements %a, %b : <2x1xi8>;"
        "return %x, %y : <2xi8>, <2x1xi8> | <2xi8>, <2x1xi8>"
    )
    result = optimised(built, rules="shape_cast_over_from_elements")
    assert op_names(result.ir) == ["vector.from_elements", "vector.shape_cast"]
    rules = [rule for rule in builtin() if re.match("shape_cast_.*_elements", rule.name)]
    assert [len(rule.directions) for rule in rules] == [2, 2]
