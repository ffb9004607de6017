"""What must be neither merged, dropped nor crossed."""

import pytest
from support import function, op_names, optimised

from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse

T = "tensor<2xi32>"
GROUPS = "replica_groups = dense<[[0]]> : tensor<1x1xi64>"
EFFECTS = {
    "optimization_barrier": f"%v = stablehlo.optimization_barrier %x : {T}",
    "all_gather": f'%v = "stablehlo.all_gather"(%x) {{all_gather_dim = 0 : i64, {GROUPS}}} : ({T}) -> {T}',
    "collective_permute": f'%v = "stablehlo.collective_permute"(%x) {{source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}} : ({T}) -> {T}',
    "all_reduce": f"""%v = "stablehlo.all_reduce"(%x) ({{ ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %c = stablehlo.add %a, %b : tensor<i32> stablehlo.return %c : tensor<i32> }}) {{{GROUPS}}} : ({T}) -> {T}""",
    "custom_call": f"%v = stablehlo.custom_call @log(%x) {{has_side_effect = true}} : ({T}) -> {T}",
    "custom_call with a token": f"%v, %v_t = stablehlo.custom_call @log(%x, %t) : ({T}, !stablehlo.token) -> ({T}, !stablehlo.token)",
    "infeed": f'%v, %v_t = "stablehlo.infeed"(%t) : (!stablehlo.token) -> ({T}, !stablehlo.token)',
    "rng": f"%v = stablehlo.rng %n, %n, %two, distribution = UNIFORM : (tensor<i32>, tensor<i32>, tensor<1xi64>) -> {T}",
    "rng_bit_generator": f"%v_s, %v = stablehlo.rng_bit_generator %s, algorithm = THREE_FRY : (tensor<2xui64>) -> (tensor<2xui64>, {T})",
}


def thrice(line):
    """Two equal ops whose results cancel, and one that is unused."""
    lines = [line.replace("%v", name) for name in ("%p", "%q", "%unused")]
    body = "\n".join(
        [
            "%two = stablehlo.constant dense<2> : tensor<1xi64>",
            *lines,
            f"%r = stablehlo.xor %p, %q : {T}",
            f"return %r : {T}",
        ]
    )
    return function(f"%x: {T}, %n: tensor<i32>, %s: tensor<2xui64>, %t: !stablehlo.token", body, T)


def status(before, after):
    return check_modules(parse(before, "before"), parse(after, "after"), runs=3).status


@pytest.mark.parametrize("kind", EFFECTS)
def test_effects_stay(kind):
    text = thrice(EFFECTS[kind])
    names = op_names(output := optimised(text).ir)
    assert names.count(f"stablehlo.{kind.split()[0]}") == 3
    assert (names[-1], status(text, output)) == ("stablehlo.xor", "refines")


def test_a_custom_call_without_effects_merges():
    result = optimised(thrice(f"%v = stablehlo.custom_call @pure(%x) : ({T}) -> {T}"), check=True)
    assert op_names(result.ir).count("stablehlo.custom_call") <= 1
    assert result.check == "undecided"


def test_check_sees_a_dropped_collective():
    before = thrice(EFFECTS["all_gather"])
    after = "\n".join(line for line in before.splitlines() if "%unused" not in line)
    assert status(before, after) == "counterexample"


@pytest.mark.parametrize(
    "middle",
    [
        f"%n = stablehlo.reverse %x, dims = [0] : {T}\n%m = stablehlo.optimization_barrier %n : {T}",
        f'%m = stablehlo.reverse %x, dims = [0] {{mhlo.sharding = "{{devices=[2]<=[2]}}"}} : {T}',
        f'%m = stablehlo.reverse %x, dims = [0] {{sdy.sharding = #sdy.sharding_per_value<[<@mesh, [{{"x"}}]>]>}} : {T}',
    ],
    ids=["barrier", "mhlo", "sdy"],
)
def test_no_law_crosses(middle):
    text = function(f"%x: {T}", f"{middle}\n%r = stablehlo.reverse %m, dims = [0] : {T}", T)
    assert op_names(optimised(text).ir) == op_names(text)
