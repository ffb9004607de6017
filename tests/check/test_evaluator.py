"""The ops that have no record, against LLVM's lowering."""

import numpy as np
import pytest
from executors import Refused, run_mlir_batch
from support import function

from eqopt.check.evaluate import RETURNED, evaluate
from eqopt.check.program import Program
from eqopt.check.refinement import difference
from eqopt.egraph.terms.values import Value
from eqopt.frontend.text.parse import parse

T, M, ROW = "tensor<3x4xf32>", "memref<3x4xf32>", "tensor<4xf32>"
PRELUDE = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(5))
PRELUDE += "\n%one = arith.constant 1.0 : f32\n"
IN_MEMORY = f"""%m = memref.alloc() : {M}
bufferization.materialize_in_destination %t in writable %m : ({T}, {M}) -> ()
{{}}
%r = bufferization.to_tensor %m restrict : {M} to {T}"""


def in_memory(body):
    return IN_MEMORY.replace("{}", body), T


def generic(maps, kinds, operands, body, result):
    maps = ", ".join(f"affine_map<(i, j) -> ({results})>" for results in maps)
    kinds = ", ".join({"p": '"parallel"', "r": '"reduction"'}[kind] for kind in kinds)
    return (
        f"""%r = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
        {operands} {{ ^bb0(%a: f32, %o: f32): {body}\n linalg.yield %y : f32 }} -> {result}""",
        result,
    )


def as_float(index):
    return f"%k = arith.index_cast {index} : index to i32\n%f = arith.sitofp %k : i32 to f32"


STEP = "%p = arith.mulf %o, %o : f32\n%y = arith.subf %a, %p : f32"  # depends on the order
BOTH = f"ins(%t : {T}) outs(%t : {T})"
PROGRAMS = {
    "reduction": generic(["i, j", "j"], "rp", f"ins(%t : {T}) outs(%v : {ROW})", STEP, ROW),
    "reduction that keeps its axis": generic(["i, j", "1, j"], "rp", BOTH, STEP, T),
    "reversal": generic(["2 - i, j", "i, j"], "pp", BOTH, STEP, T),
    "division in a map": generic(["i floordiv 2, (j + 1) mod 4", "i, j"], "pp", BOTH, STEP, T),
    "transposed output": generic(["i", "j, i"], "pp", f"ins(%v : {ROW}) outs(%t : {T})", STEP, T),
    "gather": generic(
        ["i, j", "i, j"],
        "pp",
        BOTH,
        f"""%i = linalg.index 0 : index\n%j = linalg.index 1 : index
        %at = affine.apply affine_map<(i, j) -> ((i + j) mod 4)>(%i, %j)
        %y = tensor.extract %v[%at] : {ROW}""",
        T,
    ),
    "branch in a body": generic(
        ["i, j", "i, j"],
        "pp",
        BOTH,
        f"""%j = linalg.index 1 : index\n{as_float("%j")}\n%c = arith.cmpf olt, %a, %one : f32
        %y = scf.if %c -> f32 {{ scf.yield %f : f32 }} else {{ scf.yield %a : f32 }}""",
        T,
    ),
    "convolution": (
        f"""%w = tensor.extract_slice %v[1] [2] [1] : {ROW} to tensor<2xf32>
        %z = tensor.splat %one : tensor<3xf32>
        %r = linalg.conv_1d ins(%v, %w : {ROW}, tensor<2xf32>) outs(%z : tensor<3xf32>) -> tensor<3xf32>""",
        "tensor<3xf32>",
    ),
    "linalg.reduce": (
        f"%r = linalg.reduce {{ arith.subf }} ins(%t : {T}) outs(%v : {ROW}) dimensions = [0]",
        ROW,
    ),
    "generate": (
        f"%r = tensor.generate %n {{ ^bb0(%i: index): {as_float('%i')}\ntensor.yield %f : f32 }} : tensor<?xf32>",
        "tensor<?xf32>",
    ),
    "pad": (
        f"""%r = tensor.pad %v low[%n] high[1] {{ ^bb0(%i: index): {as_float("%i")}
        tensor.yield %f : f32 }} : {ROW} to tensor<?xf32>""",
        "tensor<?xf32>",
    ),
    "while": (
        """%r:2 = scf.while (%i = %c0, %a = %c1) : (index, index) -> (index, index) {
          %c = arith.cmpi ult, %i, %n : index\n scf.condition(%c) %a, %i : index, index
        } do { ^bb0(%a: index, %i: index):
          %j = arith.addi %i, %c1 : index\n %b = arith.muli %a, %c3 : index
          scf.yield %j, %b : index, index }\nreturn %r#0 : index""",
        "index",
    ),
    "branches": (
        """%k = arith.index_cast %n : index to i32
        cf.switch %k : i32, [default: ^a(%c1 : index), 2: ^b(%c3, %c4 : index, index)]
        ^a(%x: index): %c = arith.cmpi eq, %n, %c0 : index
          cf.cond_br %c, ^b(%x, %c2 : index, index), ^b(%n, %x : index, index)
        ^b(%p: index, %q: index): %r = arith.subi %p, %q : index""",
        "index",
    ),
    "parallel": (
        """%r = scf.parallel (%i, %j) = (%c0, %c1) to (%n, %c4) step (%c1, %c2) init (%c3) -> index {
          %p = arith.muli %i, %j : index
          scf.reduce(%p : index) { ^bb0(%a: index, %b: index):
            %s = arith.addi %a, %b : index\n scf.reduce.return %s : index } }\nreturn %r : index""",
        "index",
    ),
    "forall": (
        f"""%r = scf.forall (%i) in (%n) shared_outs(%o = %t) -> {T} {{ scf.forall.in_parallel {{
          tensor.parallel_insert_slice %v into %o[%i, 0] [1, 4] [1, 1] : {ROW} into {T} }} }}""",
        T,
    ),
    "affine": in_memory(
        f"""affine.for %i = 1 to 4 step 2 {{ affine.if affine_set<(i)[n] : (i - n >= 0)>(%i)[%n] {{
          %x = affine.load %m[0, %i - 1] : {M}\n affine.store %x, %m[2, %i] : {M} }} }}"""
    ),
    "views": in_memory(
        f"""%s = memref.subview %m[1, 1] [1, 2] [1, 2] : {M} to memref<2xf32, strided<[2], offset: 5>>
        linalg.fill ins(%one : f32) outs(%s : memref<2xf32, strided<[2], offset: 5>>)
        %flat = memref.collapse_shape %m [[0, 1]] : {M} into memref<12xf32>
        %x = memref.load %flat[%n] : memref<12xf32>\n memref.store %x, %m[%c2, %n] : {M}"""
    ),
    "masked accesses": in_memory(
        f"""%k = vector.create_mask %n : vector<3xi1>\n%p = vector.broadcast %one : f32 to vector<3xf32>
        %o = arith.constant dense<[3, 0, 2]> : vector<3xi32>
        %a = vector.gather %m[%c1, %c0] [%o], %k, %p : {M}, vector<3xi32>, vector<3xi1>, vector<3xf32> into vector<3xf32>
        %b = vector.maskedload %m[%c0, %c1], %k, %a : {M}, vector<3xi1>, vector<3xf32> into vector<3xf32>
        %odd = arith.constant dense<[true, false, true]> : vector<3xi1>
        %c = vector.expandload %m[%c2, %c0], %odd, %b : {M}, vector<3xi1>, vector<3xf32> into vector<3xf32>
        vector.compressstore %m[%c0, %c0], %odd, %a : {M}, vector<3xi1>, vector<3xf32>
        vector.maskedstore %m[%c1, %c1], %k, %b : {M}, vector<3xi1>, vector<3xf32>
        vector.scatter %m[%c2, %c0] [%o], %k, %c : {M}, vector<3xi32>, vector<3xi1>, vector<3xf32>"""
    ),
    "vector.mask": in_memory(
        f"""%k = vector.create_mask %n, %c1 : vector<3x2xi1>
        %x = vector.mask %k {{ vector.transfer_read %m[%c0, %c1], %one {{permutation_map = affine_map<(i, j) -> (j, i)>}} : {M}, vector<2x3xf32> }} : vector<3x2xi1> -> vector<2x3xf32>
        vector.transfer_write %x, %m[%c1, %c0] : vector<2x3xf32>, {M}"""
    ),
    "contraction": (
        """%a = arith.constant dense<[[1, 2, 3], [4, 5, -6]]> : vector<2x3xi32>
        %b = arith.constant dense<[[7, 8, 9], [10, 11, 12]]> : vector<2x3xi32>
        %k = arith.index_cast %n : index to i32\n%c = vector.broadcast %k : i32 to vector<2x2xi32>
        %r = vector.contract {iterator_types = ["parallel", "parallel", "reduction"], indexing_maps = [
          affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (j, i)>]}
          %a, %b, %c : vector<2x3xi32>, vector<2x3xi32> into vector<2x2xi32>""",
        "vector<2x2xi32>",
    ),
    "transfers": in_memory(
        f"""%x = vector.transfer_read %m[%n, %c1], %one {{permutation_map = affine_map<(i, j) -> (j, i)>}} : {M}, vector<2x3xf32>
        vector.transfer_write %x, %m[%c0, %n] : vector<2x3xf32>, {M}"""
    ),
}
TEXTS = {
    name: function(f"%t: {T}, %v: {ROW}, %n: index", PRELUDE + body, result)
    for name, (body, result) in PROGRAMS.items()
}
RNG = np.random.default_rng(0)
CALLS = [
    ("main", [RNG.standard_normal((3, 4), "f4"), RNG.standard_normal(4, "f4"), np.array(n)])
    for n in range(4)
]


@pytest.fixture(scope="module")
def answers():
    return dict(zip(TEXTS, run_mlir_batch([(text, CALLS) for text in TEXTS.values()])))


@pytest.mark.parametrize("name", TEXTS)
def test_agrees_with_llvm(name, answers):
    assert not isinstance(answers[name], Refused)
    program = Program(parse(TEXTS[name], name))
    for (_, arguments), (theirs,) in zip(CALLS, answers[name], strict=True):
        outcome = evaluate(program, ("main",), list(map(Value, arguments)))
        assert outcome.ending == RETURNED, outcome
        assert difference(Value(theirs), outcome.outputs["result 0"]) is None


def test_packing():
    text = function(
        "%t: tensor<3x2xi8>, %pad: i8",
        """%e = tensor.empty() : tensor<2x2x2xi8>\n%z = tensor.empty() : tensor<3x2xi8>
        %p = linalg.pack %t padding_value(%pad : i8) outer_dims_perm = [1, 0] inner_dims_pos = [0]
          inner_tiles = [2] into %e : tensor<3x2xi8> -> tensor<2x2x2xi8>
        %u = linalg.unpack %p outer_dims_perm = [1, 0] inner_dims_pos = [0]
          inner_tiles = [2] into %z : tensor<2x2x2xi8> -> tensor<3x2xi8>
        return %p, %u : tensor<2x2x2xi8>, tensor<3x2xi8>""",
        "tensor<2x2x2xi8>, tensor<3x2xi8>",
    )
    plain = [[1, 2], [3, 4], [5, 6]]
    arguments = [Value(np.array(plain)), Value(np.array(9))]
    outputs = evaluate(Program(parse(text, "<test>")), ("main",), arguments).outputs.values()
    assert [value.data.tolist() for value in outputs] == [
        [[[1, 3], [5, 9]], [[2, 4], [6, 9]]],
        plain,
    ]
