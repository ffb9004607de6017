"""Complex constants and ops."""

import re
import subprocess

import pytest
from executors import MLIR_BIN
from scalar_text import rules_of
from support import fires, function, op_names, optimised

C = "complex<f32>"


def program(lines, result=C):
    """Each line is `name = op operands`, on the complex `%z` and `%w` and the floats `%a`, `%b`."""
    body = [
        line if " : " in line else f"{line} : {C}"
        for line in (re.sub(r"= (?=\w+ )", "= complex.", line) for line in lines.split("; "))
    ]
    return function(f"%z: {C}, %w: {C}, %a: f32, %b: f32", "\n".join(body), result)


def number(real, imaginary):
    return f"%c = constant [{real} : f32, {imaginary} : f32] : {C}"


BITS = f"%i = bitcast %z : {C} to i64"

# The rule, the type, where it fires, the ops left, and where it must not fire.
CASES = [
    ("real_part", "f32", "%p = create %a, %b; %r = re %p", 0, "%p = create %a, %b; %r = im %p"),
    ("imaginary_part", "f32", "%p = create %a, %b; %r = im %p", 0, "%p = create %a, %b; %r = re %p"),
    ("parts_make_whole", C, "%x = re %z; %y = im %z; %r = create %x, %y", 0, "%x = re %z; %y = im %z; %r = create %y, %x"),
    ("mirror_complex_twice", C, "%p = conj %z; %r = conj %p", 0, "%p = neg %z; %r = conj %p"),
    ("part_of_negation", "f32", "%p = neg %z; %q = im %p; %r = arith.negf %q : f32", 1, "%p = exp %z; %r = im %p"),
    ("real_part_of_conjugate", "f32", "%p = conj %z; %r = re %p", 1, "%p = conj %z; %r = im %p"),
    ("imaginary_part_of_conjugate", "f32", "%p = conj %z; %q = im %p; %r = arith.negf %q : f32", 1, "%p = conj %z; %r = re %p"),
    ("add_complex_zero", C, f"{number(-0.0, -0.0)}; %r = add %c, %z", 0, f"{number(-0.0, 0.0)}; %r = add %z, %c"),
    ("complex_bitcast_to_same", C, f"%r = bitcast %z : {C} to {C}", 0, f"{BITS}; %r = bitcast %i : i64 to {C}"),
    ("complex_bitcast_twice", C, f"{BITS}; %r = bitcast %i : i64 to {C}", 0, f"%r = bitcast %z : {C} to {C}"),
    ("add_any_complex_zero", C, f"{number(0.0, 0.0)}; %r = add %z, %c", 0, f"{number(0.0, 0.0)}; %r = sub %c, %z"),
    ("scale_complex_by_one", C, f"{number(1.0, 0.0)}; %r = div %z, %c", 0, f"{number(1.0, 1.0)}; %r = div %z, %c"),
    ("add_then_subtract_complex", C, "%p = add %z, %w; %r = sub %p, %w", 0, "%p = add %z, %w; %r = sub %w, %p"),
    ("subtract_then_add_complex", C, "%p = sub %z, %w; %r = add %p, %w", 0, "%p = sub %z, %w; %r = add %p, %z"),
    ("complex_exponential_of_logarithm", C, "%p = log %z; %r = exp %p", 0, "%p = exp %z; %r = log %p"),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda case: case[0])
def test_rule(case):
    rule, type_, before, left, near_miss = case
    assert fires(rule, program(before, type_))
    assert len(op_names(optimised(program(before, type_), rules=f"default,{rule}").ir)) == left
    assert not fires(rule, program(near_miss, type_))


def test_every_rule_has_a_case():
    assert {case[0] for case in CASES} == rules_of("complex_numbers")


def test_an_element_of_a_constant_and_a_constant_of_elements():
    text = function(
        "",
        f"""%i = arith.constant 1 : index
        %t = arith.constant dense<[(1.0, 2.0), (3.0, -0.0)]> : tensor<2x{C}>
        %e = tensor.extract %t[%i] : tensor<2x{C}>
        %r = tensor.from_elements %e, %e : tensor<2x{C}>
        return %e, %r : {C}, tensor<2x{C}>""",
        f"{C}, tensor<2x{C}>",
    )
    output = optimised(text).ir
    assert "complex.constant [3.000000e+00 : f32, -0.000000e+00 : f32]" in output
    assert "dense<(3.000000e+00,-0.000000e+00)>" in output and "tensor." not in output


def test_stablehlo_has_the_same_laws():
    whole, part = f"tensor<3x{C}>", "tensor<3xf32>"
    body = f"""%z = stablehlo.complex %a, %b : {whole}
        %n = stablehlo.negate %z : {whole}
        %m = stablehlo.negate %n : {whole}
        %r = stablehlo.imag %m : ({whole}) -> {part}"""
    assert "return %arg1" in optimised(function(f"%a: {part}, %b: {part}", body, part)).ir


@pytest.mark.parametrize("op", ["add %c, %d", "sub %c, %d", "neg %c", "conj %d"])
def test_folding_gives_the_bits_of_mlirs_lowering(op):
    if not (MLIR_BIN / "mlir-runner").exists():
        pytest.skip("needs mlir-runner")
    lines = f"{number(0.1, -0.0)}; {number(3.5, 0.0).replace('%c', '%d')}; %p = {op}"
    lines += "; %x = re %p; %y = im %p; %u = arith.bitcast %x : f32 to i32"
    lines += "; %v = arith.bitcast %y : f32 to i32; %r = arith.addi %u, %v : i32"
    text = re.sub(r"@main\(.*?\) ->", "@main() ->", program(lines, "i32"))
    folded = re.search(r"arith.constant (-?\d+) : i32", optimised(text).ir)[1]
    lower = [MLIR_BIN / "mlir-opt", "--convert-complex-to-standard", "--convert-to-llvm"]
    for command in (lower, [MLIR_BIN / "mlir-runner", "--entry-point-result=i32"]):
        text = subprocess.check_output(command, input=text, text=True)
    assert text.strip() == folded
