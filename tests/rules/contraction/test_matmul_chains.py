"""Chains of matrix products are taken in the cheapest order."""

import importlib.util
import random

import pytest
from support import ROOT, op_names, optimised, shared
from tensor_text import program

spec = importlib.util.spec_from_file_location("chains", ROOT / "benchmarks/matmul_chains.py")
chains = importlib.util.module_from_spec(spec)
spec.loader.exec_module(chains)

DIALEGG = [f"kernels/{n}mm" for n in (2, 3, 4, 5, "40sq")] + [
    f"{n}mm" for n in (10, 20, 40, 80, 160)
]
EMPTY = "%z = tensor.empty() : <4x4>"
ZEROS = "%z = arith.constant dense<0> : <4x4>"
FILLED = "%e = tensor.empty() : <4x4>; %o = arith.constant 0 : i32; %z = linalg.fill ins(%o : i32) outs(%e : <4x4>) -> <4x4>"
ONES = "%z = arith.constant dense<1> : <4x4>"


def three(init, rows="4", inner="4"):
    """(a b) c + d, where b c is a single number."""
    first, whole = f"<{rows}x{inner}>", f"<{rows}x1>"
    return program(
        f"%a: {whole}, %b: <1x{inner}>, %c: <{inner}x1>, %d: {whole}, %n: index, %v: i32 | {init};"
        f"%p = linalg.matmul ins(%a, %b : {whole}, <1x{inner}>) outs(%z : {first}) -> {first};"
        f"%r = linalg.matmul ins(%p, %c : {first}, <{inner}x1>) outs(%d : {whole}) -> {whole} | {whole}"
    )


def is_reordered(text, **options):
    output = optimised(text, check=True, **options).ir
    return any("matmul" in line and "%arg1, %arg2" in line for line in output.splitlines())


@pytest.mark.parametrize("name", DIALEGG)
def test_dialegg_chains_reach_the_optimum(name):
    text = shared(f"dialegg/{name}.mlir").read_text()
    assert chains.multiplications(optimised(text).ir) == chains.optimum(chains.sizes_of(text))


@pytest.mark.parametrize("seed", range(6))
def test_random_chains_reach_the_optimum(seed):
    rng = random.Random(seed)
    sizes = [rng.randint(1, 30) for _ in range(rng.randint(4, 14))]
    assert chains.multiplications(optimised(chains.chain(sizes)).ir) == chains.optimum(sizes)


@pytest.mark.parametrize("init", [EMPTY, ZEROS, FILLED])
def test_new_products_get_the_chain_s_kind_of_accumulator(init):
    assert is_reordered(three(init))
    assert op_names(optimised(three(init)).ir).count("linalg.matmul") == 2
    assert (" 0 : i32" in optimised(three(init)).ir or "dense<0>" in optimised(three(init)).ir) == (
        init != EMPTY
    )


@pytest.mark.parametrize("init", [ONES, "%z = tensor.splat %v : <4x4>"])
def test_any_other_accumulator_is_respected(init):
    assert not is_reordered(three(init))


def test_rows_may_be_dynamic_but_an_inner_extent_may_not():
    zeros = "%o = arith.constant 0 : i32; %z = tensor.splat %o[%n] : {}"
    assert is_reordered(three(zeros.format("<?x4>"), rows="?"))
    assert not is_reordered(three(zeros.format("<4x?>"), inner="?"))


def test_floats_need_fast_math():
    text = three(ZEROS).replace("i32", "f32").replace("dense<0>", "dense<0.0>")
    assert not is_reordered(text)
    assert "%arg1, %arg2" in optimised(text, rules="default,fast-math").ir


def test_narrow_factors_are_widened_but_a_narrow_product_has_wrapped():
    assert is_reordered(three(ZEROS).replace("1x4xi32", "1x4xi8"))
    narrow = three(ZEROS).replace("1x4xi32", "1x4xi8").replace("4x4xi32", "4x4xi8")
    narrow = narrow.replace("%a: tensor<4x1xi32>", "%a: tensor<4x1xi8>")
    assert not is_reordered(narrow.replace("%a, %b : tensor<4x1xi32>", "%a, %b : tensor<4x1xi8>"))


@pytest.mark.parametrize("maps", [
    "{cast = #linalg.type_fn<cast_unsigned>}",
    "indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]",
])  # fmt: skip
def test_other_kinds_of_product_are_left_alone(maps):
    assert not is_reordered(
        three(ZEROS).replace("%r = linalg.matmul", f"%r = linalg.matmul {maps}")
    )


def test_a_shared_product_goes_only_if_no_user_needs_it():
    def returning(value, type_):
        second = "%s = linalg.matmul ins(%p, %d : tensor<4x4xi32>, tensor<4x1xi32>) outs(%c : tensor<4x1xi32>) -> tensor<4x1xi32>"
        text = three(ZEROS).replace("-> (tensor<4x1xi32>)", f"-> (tensor<4x1xi32>, {type_})")
        text = text.replace(
            "return %r : tensor<4x1xi32>",
            f"{second}\nreturn %r, {value} : tensor<4x1xi32>, {type_}",
        )
        return (4, 1, 4) in chains.products(optimised(text, check=True).ir)

    assert returning("%p", "tensor<4x4xi32>")
    assert not returning("%s", "tensor<4x1xi32>")


def test_batched_products():
    text = three(ZEROS).replace("tensor<", "tensor<2x").replace("matmul", "batch_matmul")
    assert is_reordered(text)


def test_tosa_products():
    text = program(
        "%a: <2x4x1>, %b: <2x1x4>, %c: <2x4x1> | %z = tosa.const values(dense<0> : <1>) : () -> <1>;"
        "%p = tosa.matmul %a, %b, %z, %z : (<2x4x1>, <2x1x4>, <1>, <1>) -> <2x4x4>;"
        "%r = tosa.matmul %p, %c, %z, %z : (<2x4x4>, <2x4x1>, <1>, <1>) -> <2x4x1> | <2x4x1>"
    )
    assert is_reordered(text)
