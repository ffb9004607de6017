import pytest
from architectures import layer_norm
from layout_cases import assert_becomes, assert_spares, text_of
from support import function, optimised

RULE = "narrow_f64_to_f32"


def wide(net):
    return net.input(2, 3).cast("f64")


SCALARS = function(
    "%x: f32",
    """%w = arith.extf %x : f32 to f64
    %third = arith.constant 0.3333 : f64
    %p = arith.mulf %w, %third : f64
    %r = arith.truncf %p : f64 to f32""",
    "f32",
)


@pytest.mark.parametrize(
    ("case", "ops"),
    [
        (lambda n: layer_norm(n.input(2, 7)), "reduce_sum mul sub mul reduce_sum mul add rsqrt mul mul add"),
        (SCALARS, "mulf"),
    ],
    ids=["layer norm shares its mean", "scalars"],
)  # fmt: skip
def test_fires_only_in_the_pack(case, ops):
    assert_becomes(RULE, case, ops, rules="default,narrow-f64", tolerance=1e-5)
    assert RULE not in optimised(text_of(case)).rules_fired


@pytest.mark.parametrize(
    "case",
    [
        lambda n: wide(n).reduce(1),
        lambda n: (wide(n) + n.input(2, 3, element="f64")).cast("f32"),
        lambda n: (wide(n) * 1e-60).cast("f32"),
        lambda n: (wide(n) * 1e60).cast("f32"),
    ],
    ids=["stays f64", "f64 input", "constant underflows", "constant overflows"],
)
def test_does_not_fire(case):
    assert_spares(RULE, case)
