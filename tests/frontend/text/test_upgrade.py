"""Older syntax must open as the same program that today's syntax describes."""

import pytest
from support import shared

from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.text.parse import parse, split
from eqopt.frontend.text.printing import render

ALIASES = """!F = tensor<4xf32>
!M = tensor<2x3xf32>
!Q = tensor<1x2x2x1xi8>
!V = vector<4xf32>
!U = tensor<2x!quant.uniform<u8:f32, 0.5:128>>
!W = tensor<1x2x2x1xi32>
"""
ARGUMENTS = "%f: !F, %m: !M, %q: !Q, %v: !V, %h: tensor<4xf16>, %b: memref<4xf32>, %s: f32, %n: i32, %i: index, %p: tensor<i1>, %bias: tensor<1xi32>, %sq: tensor<2x2xf32>, %u: !U, %wide: !W, %cell: memref<i32>"


def function(body):
    return f"{ALIASES}func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}"


def const(name, value, type):
    return f"%{name} = tosa.const values(dense<{value}> : tensor<{type}>) : () -> tensor<{type}>\n"


def shape(name, *extents):
    n = len(extents)
    return f"%{name} = tosa.const_shape values(dense<{list(extents)}> : tensor<{n}xindex>) : () -> !tosa.shape<{n}>\n"


MAXIMUM = "%0 = tosa.maximum %f, %f {} : (!F, !F) -> !F"
ADD = "%0 = linalg.elementwise <add> ins(%f, %f : !F, !F) outs(%f : !F) -> !F"
ATOMIC = '%0 = "memref.atomic_rmw"(%n, %cell) <{{kind = {} : i64}}> : (i32, memref<i32>) -> i32\n'
WINDOW = "pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>"

DRIFTS = {
    "bare mode": (MAXIMUM.format("{nan_mode = IGNORE}"), MAXIMUM.format("nan_mode<IGNORE>")),
    "string mode": (MAXIMUM.format('{nan_mode = "IGNORE"}'), MAXIMUM.format("nan_mode<IGNORE>")),
    "annotations stay": (
        '%0 = tosa.reverse %f {axis = 0 : i32, my.tag = "a, {b"} : (!F) -> !F',
        '%0 = tosa.reverse %f axis(0) {my.tag = "a, {b"} : (!F) -> !F',
    ),
    "renamed op": (
        "%0 = tosa.reduce_prod %f {axis = 0} : (!F) -> tensor<1xf32>",
        "%0 = tosa.reduce_product %f axis(0) : (!F) -> tensor<1xf32>",
    ),
    "constant": (
        '%0 = "tosa.const"() <{value = dense<2.0> : !F}> : () -> !F',
        const("0", "2.0", "4xf32"),
    ),
    "shift": (
        "%0 = tosa.mul %bias, %bias {shift = 3 : i8} : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>",
        const("k", 3, "1xi8")
        + "%0 = tosa.mul %bias, %bias, %k : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1xi32>",
    ),
    "slice": (
        "%0 = tosa.slice %f {size = array<i64: 2>, start = array<i64: 1>} : (!F) -> tensor<2xf32>",
        shape("a", 1)
        + shape("z", 2)
        + "%0 = tosa.slice %f, %a, %z : (!F, !tosa.shape<1>, !tosa.shape<1>) -> tensor<2xf32>",
    ),
    "reshape to a scalar": (
        "%0 = tosa.reshape %bias {new_shape = array<i64>} : (tensor<1xi32>) -> tensor<i32>",
        "%e = tosa.const_shape values(dense<> : tensor<0xindex>) : () -> !tosa.shape<0>\n"
        "%0 = tosa.reshape %bias, %e : (tensor<1xi32>, !tosa.shape<0>) -> tensor<i32>",
    ),
    "permutation": (
        "%k = arith.constant dense<[1, 0]> : tensor<2xi32>\n"
        "%0 = tosa.transpose %m, %k : (!M, tensor<2xi32>) -> tensor<3x2xf32>",
        "%k = arith.constant dense<[1, 0]> : tensor<2xi32>\n"
        "%0 = tosa.transpose %m perms([1, 0]) : (!M) -> tensor<3x2xf32>",
    ),
    "a constant with an annotation": (
        "%k = arith.constant {my.order = dense<[0, 1]> : tensor<2xi32>} dense<[1, 0]> : tensor<2xi32>\n"
        "%0 = tosa.transpose %sq, %k : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>",
        "%k = arith.constant {my.order = dense<[0, 1]> : tensor<2xi32>} dense<[1, 0]> : tensor<2xi32>\n"
        "%0 = tosa.transpose %sq perms([1, 0]) : (tensor<2x2xf32>) -> tensor<2x2xf32>",
    ),
    "bounds of unsigned storage": (
        "%0 = tosa.clamp %u {min_int = 128, max_int = 300, min_fp = 0.0 : f32, max_fp = 0.0 : f32} : (!U) -> !U",
        "%0 = tosa.clamp %u min_val(128 : ui8) max_val(255 : ui8) : (!U) -> !U",
    ),
    "zero points of unsigned storage": (
        "%0 = tosa.negate %u {quantization_info = #tosa.unary_quant<input_zp = 128, output_zp = 0xC8>} : (!U) -> !U",
        const("a", 128, "1xui8")
        + const("z", 200, "1xui8")
        + "%0 = tosa.negate %u, %a, %z : (!U, tensor<1xui8>, tensor<1xui8>) -> !U",
    ),
    "a wide sum": (
        f"%0 = tosa.conv2d %wide, %q, %bias {{{WINDOW}, dilation = array<i64: 1, 1>}} : (!W, !Q, tensor<1xi32>) -> tensor<1x1x1x1xi64>",
        const("a", 0, "1xi32")
        + const("z", 0, "1xi8")
        + "%0 = tosa.conv2d %wide, %q, %bias, %a, %z pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(i64) : (!W, !Q, tensor<1xi32>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x1x1x1xi64>",
    ),
    "an atomic kind, beside an op from before LLVM 22": (
        ATOMIC.format(2) + "%1 = vector.splat %s : !V",
        "%0 = memref.atomic_rmw assign %n, %cell[] : (i32, memref<i32>) -> i32 %1 = vector.broadcast %s : f32 to !V",
    ),
    "a reduction whose type tells its age": (
        '%0 = "affine.parallel"() <{lowerBoundsGroups = dense<1> : tensor<1xi32>, lowerBoundsMap = affine_map<() -> (0)>, reductions = [10], steps = [1], upperBoundsGroups = dense<1> : tensor<1xi32>, upperBoundsMap = affine_map<() -> (2)>}> ({\n'
        '^bb0(%j: index): "affine.yield"(%n) : (i32) -> () }) : () -> i32\n'
        + ATOMIC.format(4).replace("%0", "%1"),
        '%0 = affine.parallel (%j) = (0) to (2) reduce ("muli") -> i32 { affine.yield %n : i32 }\n'
        "%1 = memref.atomic_rmw maxs %n, %cell[] : (i32, memref<i32>) -> i32",
    ),
    "padding with the zero point": (
        '%k = "tosa.const"() <{value = dense<[[0, 0], [1, 2], [0, 0], [0, 0]]> : tensor<4x2xi32>}> : () -> tensor<4x2xi32>\n'
        "%0 = tosa.pad %q, %k {quantization_info = #tosa.pad_quant<input_zp = -7>} : (!Q, tensor<4x2xi32>) -> tensor<1x5x2x1xi8>",
        const("k", "[[0, 0], [1, 2], [0, 0], [0, 0]]", "4x2xi32")
        + shape("a", 0, 0, 1, 2, 0, 0, 0, 0)
        + const("z", -7, "1xi8")
        + "%0 = tosa.pad %q, %a, %z : (!Q, !tosa.shape<8>, tensor<1xi8>) -> tensor<1x5x2x1xi8>",
    ),
    "integer bounds saturate": (
        "%0 = tosa.clamp %q {min_int = -5, max_int = 2147483647, min_fp = 0.0 : f32, max_fp = 1.0 : f32} : (!Q) -> !Q",
        "%0 = tosa.clamp %q min_val(-5 : i8) max_val(127 : i8) : (!Q) -> !Q",
    ),
    "float bounds take the element type": (
        "%0 = tosa.clamp %h {min_int = 0, max_int = 1, min_fp = 0.5 : f32, max_fp = 3.40282347E+38 : f32} : (tensor<4xf16>) -> tensor<4xf16>",
        "%0 = tosa.clamp %h min_val(0.5 : f16) max_val(0x7C00 : f16) : (tensor<4xf16>) -> tensor<4xf16>",
    ),
    "zero points": (
        f'%0 = "tosa.conv2d"(%q, %q, %bias) <{{{WINDOW}, dilation = array<i64: 1, 1>, quantization_info = #tosa.conv_quant<input_zp = -128, weight_zp = 3>}}> : (!Q, !Q, tensor<1xi32>) -> tensor<1x1x1x1xi32>',
        const("a", -128, "1xi8")
        + const("w", 3, "1xi8")
        + "%0 = tosa.conv2d %q, %q, %bias, %a, %w pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(i32) : (!Q, !Q, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x1x1x1xi32>",
    ),
    "fully connected": (
        "%e = tensor.empty() : tensor<2xf32>\n"
        "%0 = tosa.fully_connected %m, %m, %e : (!M, !M, tensor<2xf32>) -> tensor<2x2xf32>",
        "%e = tensor.empty() : tensor<2xf32>\n"
        + shape("a", 2, 1, 1, 3)
        + "%x = tosa.reshape %m, %a : (!M, !tosa.shape<4>) -> tensor<2x1x1x3xf32>\n"
        + shape("k", 2, 1, 1, 3)
        + "%w = tosa.reshape %m, %k : (!M, !tosa.shape<4>) -> tensor<2x1x1x3xf32>\n"
        + const("y", 0.0, "1xf32")
        + const("z", 0.0, "1xf32")
        + "%c = tosa.conv2d %x, %w, %e, %y, %z pad([0, 0, 0, 0]) stride([1, 1]) dilation([1, 1]) acc_type(f32) : (tensor<2x1x1x3xf32>, tensor<2x1x1x3xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x1x1x2xf32>\n"
        + shape("r", 2, 2)
        + "%0 = tosa.reshape %c, %r : (tensor<2x1x1x2xf32>, !tosa.shape<2>) -> tensor<2x2xf32>",
    ),
    "rescale": (
        "%0 = tosa.rescale %bias {input_zp = 0 : i32, output_zp = 128 : i32, multiplier = array<i32: 1073741824>, shift = array<i8: 33>, scale32 = true, double_round = true, per_channel = false} : (tensor<1xi32>) -> tensor<1xui8>",
        const("a", 1073741824, "1xi32")
        + const("k", 33, "1xi8")
        + const("y", 0, "1xi32")
        + const("z", 128, "1xui8")
        + "%0 = tosa.rescale %bias, %a, %k, %y, %z scale32(true) rounding_mode<DOUBLE_ROUND> per_channel(false) input_unsigned(false) output_unsigned(true) : (tensor<1xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xui8>) -> tensor<1xui8>",
    ),
    "ranks": (
        "%e = tensor.empty() : tensor<2x4xf32>\n"
        "%0 = tosa.sub %f, %e : (!F, tensor<2x4xf32>) -> tensor<2x4xf32>",
        "%e = tensor.empty() : tensor<2x4xf32>\n"
        + shape("a", 1, 4)
        + "%r = tosa.reshape %f, %a : (!F, !tosa.shape<2>) -> tensor<1x4xf32>\n"
        + "%0 = tosa.sub %r, %e : (tensor<1x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>",
    ),
    "condition, and drifts inside its regions": (
        "%0 = tosa.cond_if %p -> (!F) { %1 = tosa.reverse %f {axis = 0 : i32} : (!F) -> !F tosa.yield %1 : !F } else { tosa.yield %f : !F }",
        "%0 = tosa.cond_if %p : tensor<i1> -> !F { %1 = tosa.reverse %f axis(0) : (!F) -> !F tosa.yield %1 : !F } else { tosa.yield %f : !F }",
    ),
    "named elementwise": ("%0 = linalg.add ins(%f, %f : !F, !F) outs(%f : !F) -> !F", ADD),
    "generic named elementwise": (
        '%0 = "linalg.add"(%f, %f, %f) <{operandSegmentSizes = array<i32: 2, 1>}> ({\n^bb0(%x: f32, %y: f32, %z: f32):\n'
        '%1 = "arith.addf"(%x, %y) : (f32, f32) -> f32\n"linalg.yield"(%1) : (f32) -> ()\n}) : (!F, !F, !F) -> !F',
        ADD,
    ),
    "kind": (ADD.replace("<add>", "kind=#linalg.elementwise_kind<add>"), ADD),
    "function and scalar": (
        "%0 = linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%f, %s : !F, f32) outs(%f : !F) -> !F",
        "%0 = linalg.elementwise <mul> indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>, affine_map<(i) -> (i)>] ins(%f, %s : !F, f32) outs(%f : !F) -> !F",
    ),
    "transposed matmul": (
        "%0 = linalg.matmul_transpose_b ins(%m, %m : !M, !M) outs(%sq : tensor<2x2xf32>) -> tensor<2x2xf32>",
        "%0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>] ins(%m, %m : !M, !M) outs(%sq : tensor<2x2xf32>) -> tensor<2x2xf32>",
    ),
    "converting fill": (
        "%0 = linalg.fill ins(%n : i32) outs(%f : !F) -> !F",
        "%c = arith.sitofp %n : i32 to f32\n%0 = linalg.fill ins(%c : f32) outs(%f : !F) -> !F",
    ),
    "map": (
        "%0 = linalg.map ins(%f : !F) outs(%f : !F) (%x: f32) { linalg.yield %x : f32 }",
        "%0 = linalg.map ins(%f : !F) outs(%f : !F) (%x: f32, %o: f32) { linalg.yield %x : f32 }",
    ),
    "generic map": (
        '%0 = "linalg.map"(%f, %f) ({\n^bb0(%x: f32):\n"linalg.yield"(%x) : (f32) -> ()\n}) : (!F, !F) -> !F',
        "%0 = linalg.map ins(%f : !F) outs(%f : !F) (%x: f32, %o: f32) { linalg.yield %x : f32 }",
    ),
    "unpack": (
        "%0 = tensor.unpack %sq inner_dims_pos = [0] inner_tiles = [2] into %f : tensor<2x2xf32> -> !F",
        "%0 = linalg.unpack %sq inner_dims_pos = [0] inner_tiles = [2] into %f : tensor<2x2xf32> -> !F",
    ),
    "generic unpack": (
        '%0 = "tensor.unpack"(%sq, %f) <{inner_dims_pos = array<i64: 0>, static_inner_tiles = array<i64: 2>}> : (tensor<2x2xf32>, !F) -> !F',
        "%0 = linalg.unpack %sq inner_dims_pos = [0] inner_tiles = [2] into %f : tensor<2x2xf32> -> !F",
    ),
    "strided slice": (
        "%0 = vector.extract_strided_slice %v // {offsets = [0]}\n{offsets = [1], sizes = [2], strides = [1]} : !V to vector<2xf32>",
        "%0 = vector.extract_strided_slice %v offsets = [1], sizes = [2], strides = [1] : !V to vector<2xf32>",
    ),
    "shuffle": (
        '%0 = "vector.shuffle"(%v, %v) <{mask = [7, 0]}> : (!V, !V) -> vector<2xf32>',
        "%0 = vector.shuffle %v, %v [7, 0] : !V, !V",
    ),
    "splat": ("%0 = vector.splat %s : !V", "%0 = vector.broadcast %s : f32 to !V"),
    "elements": (
        "%0 = vector.extractelement %v[%n : i32] : !V\n%1 = vector.insertelement %0, %v[%i : index] : !V",
        "%k = arith.index_castui %n : i32 to index\n%0 = vector.extract %v[%k] : f32 from !V\n%1 = vector.insert %0, %v[%i] : f32 into !V",
    ),
    "any attribute that left the braces": (
        "%0 = memref.alloc() {alignment = 64 : i64, my.tag} : memref<4xf32>\n%1 = math.exp %s {fastmath = #arith.fastmath<fast>} : f32",
        '%0 = "memref.alloc"() <{alignment = 64, operandSegmentSizes = array<i32: 0, 0>}> {my.tag} : () -> memref<4xf32>\n%1 = math.exp %s fastmath<fast> : f32',
    ),
    "bufferization": (
        "%0 = bufferization.to_tensor %b restrict : memref<4xf32>\n%1 = bufferization.to_memref %0 : memref<4xf32>",
        "%0 = bufferization.to_tensor %b restrict : memref<4xf32> to !F\n%1 = bufferization.to_buffer %0 : !F to memref<4xf32>",
    ),
    "output shape": (
        "%0 = tensor.expand_shape %f [[0, 1]] : !F into tensor<1x4xf32>",
        "%0 = tensor.expand_shape %f [[0, 1]] output_shape [1, 4] : !F into tensor<1x4xf32>",
    ),
    "dynamic layout": (
        "%0 = memref.reinterpret_cast %b to offset: [0], sizes: [2], strides: [1] : memref<4xf32> to memref<?xf32>",
        "%k = arith.constant 2 : index\n%0 = memref.reinterpret_cast %b to offset: [0], sizes: [%k], strides: [1] : memref<4xf32> to memref<?xf32>",
    ),
    "llvm constant": (
        "%0 = llvm.mlir.constant(-3 : index) : i64",
        "%0 = llvm.mlir.constant(-3 : i64) : i64",
    ),
    "generic delinearize": (
        '%0:2 = "affine.delinearize_index"(%i, %i, %i) : (index, index, index) -> (index, index)',
        "%0:2 = affine.delinearize_index %i into (%i, %i) : index, index",
    ),
}


@pytest.mark.parametrize("older, current", DRIFTS.values(), ids=DRIFTS)
def test_older_syntax_gives_the_same_program_and_says_so(older, current):
    upgraded, untouched = [], []
    expected = render(parse(function(current), "new.mlir", note=untouched.append))
    assert render(parse(function(older), "old.mlir", note=upgraded.append)) == expected
    assert upgraded and all(note.startswith("old.mlir:") for note in upgraded)
    assert not untouched


def test_a_kind_of_no_known_version_is_read_as_todays_with_a_warning():
    for body, is_in_doubt in (
        (ATOMIC.format(2), True),
        (ATOMIC.format(1), False),
        (ATOMIC.format(2) + ATOMIC.format(15).replace("%0", "%1"), False),
    ):
        notes = []
        text = render(parse(function(body), "a.mlir", note=notes.append))
        assert "atomic_rmw andi" in text or "atomic_rmw addi" in text
        assert ["LLVM 21 and before mean 'assign'" in note for note in notes] == [
            True
        ] * is_in_doubt


def test_globals_and_variables():
    older = """
    memref.global "private" constant @g : memref<2xf32> = dense<[1.0, 2.0]> {alignment = 64 : i64}
    "tosa.variable"() <{name = "v", type = tensor<4xf32>}> : () -> ()
    func.func @f() { %0 = tosa.variable.read @v : tensor<4xf32> return }"""
    text = render(parse(older, "old.mlir"), generic=True)
    assert "<{alignment = 64 : i64, constant," in text
    assert 'sym_name = "v", type = f32, var_shape = dense<4>' in text
    assert '"tosa.variable_read"' in text


def test_an_obsolete_attribute_that_would_parse_is_still_noticed():
    operands = "%x, %x, %c, %c, %c"
    types = "tensor<1x1x1x1xf32>, tensor<1x1x1x1xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>"
    text = f"""func.func @f(%x: tensor<1x1x1x1xf32>, %c: tensor<1xf32>) {{
      %0 = "tosa.transpose_conv2d"({operands}) {{acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, out_shape = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}} : ({types}) -> tensor<1x1x1x1xf32>
      return }}"""
    notes = []
    assert "out_shape" not in render(parse(text, "old.mlir", note=notes.append))
    assert "'out_shape' is dropped" in notes[0]


def test_ops_keep_their_lines():
    older = function(DRIFTS["generic named elementwise"][0] + "\n%9 = arith.negf %s : f32")
    line = older[: older.index("%9")].count("\n") + 1
    module = parse(older, "old.mlir")
    *_, negation, _ = module.body.operations[0].regions[0].blocks[0]
    assert f'"old.mlir":{line}:' in str(negation.location)


def test_strings_and_comments_are_left_alone():
    body = '// vector.splat %s : !V\n%0 = vector.splat %s {my.doc = "vector.splat %s : !V"} : !V'
    notes = []
    assert '"vector.splat %s : !V"' in render(parse(function(body), "old.mlir", note=notes.append))
    assert len(notes) == 1 and "ops)" not in notes[0]


REFUSED = {
    "permutation known at run time only": (
        "%k = tensor.empty() : tensor<2xi32>\n%0 = tosa.transpose %sq, %k : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32>",
        "cannot upgrade 'tosa.transpose': %k must be a constant",
    ),
    "an argument with the name of an earlier constant": (
        "scf.execute_region { %k = arith.constant dense<[1, 0]> : tensor<2xi32> scf.yield }\n"
        '"test.region"() ({ ^bb0(%k : tensor<2xi32>):\n'
        "%0 = tosa.transpose %sq, %k : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32> }) : () -> ()",
        "an operand must be a constant",
    ),
    "a multiplier that would wrap": (
        "%0 = tosa.rescale %q {double_round = false, input_zp = 0 : i32, multiplier = array<i32: 40000>, output_zp = 0 : i32, per_channel = false, scale32 = false, shift = array<i8: 16>} : (!Q) -> !Q",
        "its multiplier 40000 does not fit today's i16",
    ),
    "a sum of doubles": (
        f"%d = tensor.empty() : tensor<1x1x1x1xf64> %0 = tosa.avg_pool2d %d {{{WINDOW}, kernel = array<i64: 1, 1>}} : (tensor<1x1x1x1xf64>) -> tensor<1x1x1x1xf64>",
        "it sums in f64",
    ),
    "a zero point of floats": (
        "%0 = tosa.negate %f {quantization_info = #tosa.unary_quant<input_zp = 1, output_zp = 0>} : (!F) -> !F",
        "the zero point 1 for elements of f32",
    ),
    "a body that its op's name belies": (
        DRIFTS["generic named elementwise"][0].replace("arith.addf", "arith.mulf"),
        "the body is not what the op's name says",
    ),
    "kinds from before and after": (
        ATOMIC.format(4) + ATOMIC.format(15).replace("%0", "%1"),
        "parts from before and after",
    ),
    "implicit conversion": (
        "%0 = linalg.elemwise_binary ins(%h, %f : tensor<4xf16>, !F) outs(%f : !F) -> !F",
        "does not convert between element types",
    ),
    "zero point out of range": (
        "%0 = tosa.negate %q {quantization_info = #tosa.unary_quant<input_zp = 200, output_zp = 0>} : (!Q) -> !Q",
        "zero point 200 does not fit i8",
    ),
    "both zero points": (
        const("z", 0, "1xi8")
        + '%0 = "tosa.negate"(%q, %z, %z) {quantization_info = #tosa.unary_quant<input_zp = 1, output_zp = 0>} : (!Q, tensor<1xi8>, tensor<1xi8>) -> !Q',
        "'quantization_info' as well as",
    ),
    "property that MLIR would drop": (
        '%0 = "arith.addf"(%s, %s) <{precision = 3}> : (f32, f32) -> f32',
        "'arith.addf' op has no property 'precision'",
    ),
    "attribute that MLIR would drop": (
        '%0 = memref.alloc() {alignment = "wide"} : memref<4xf32>',
        "'alignment' cannot be",
    ),
    "op that is gone": ("%0 = vector.reshape %v : !V", "'vector.reshape' is unknown"),
}


@pytest.mark.parametrize("body, cause", REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_upgraded_is_refused(body, cause):
    with pytest.raises(EqoptError, match=r"^old\.mlir:\d+:\d+: error: ") as error:
        parse(function(body), "old.mlir", allow_unregistered=True)
    assert cause in str(error.value)
    assert "another MLIR version" in str(error.value)


def test_a_constant_of_another_function_is_not_taken_for_an_argument():
    text = """func.func @a() { %k = arith.constant dense<[1, 0]> : tensor<2xi32> return }
    func.func @b(%x : tensor<2x2xf32>, %k : tensor<2xi32>) {
      %0 = tosa.transpose %x, %k : (tensor<2x2xf32>, tensor<2xi32>) -> tensor<2x2xf32> return }"""
    with pytest.raises(EqoptError, match="must be a constant"):
        parse(text, "old.mlir")


def test_older_models_open_as_their_twins():
    files = list(shared("corpus/older").glob("*.mlir"))
    assert files
    for older in files:
        twin = shared("corpus") / older.name
        assert render(parse(older.read_text(), "a")) == render(parse(twin.read_text(), "a"))


def test_every_older_chunk_opens():
    files = [*shared("upstream").glob("**/older/*.mlir"), *shared("dialegg").glob("older/*.mlir")]
    modules = [
        parse(chunk.text, file.name, allow_unregistered=True, first_line=chunk.first_line)
        for file in files
        for chunk in split(file.read_text())
    ]
    print(f"{len(modules)} older chunks open")
    assert modules and all(len(module.body.operations) for module in modules)
