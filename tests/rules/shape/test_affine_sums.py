"""Affine maps compose, and take in their constants."""

import pytest
from support import optimised
from tensor_text import program

from eqopt.dialects.affine.maps import AffineMap

CASES = [
    ("%r = affine.apply affine_map<(d0) -> (d0 floordiv 4 + d0 mod 4)>(%c-7)", "arith.constant -1"),
    ("%r = affine.apply affine_map<(d0) -> (d0 ceildiv 4)>(%c-7)", "arith.constant -1"),
    ("%r = affine.apply affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%c0]", "return %arg0"),
    ("%r = affine.apply affine_map<(d0, d1) -> (d0 - d1 + 3)>(%i, %i)", "arith.constant 3"),
    ("%a = affine.apply affine_map<(d0) -> (d0 * 2 + 1)>(%i); %r = affine.apply affine_map<(d0, d1) -> (d0 * 3 - d1)>(%a, %j)", "(d0 * 6 - d1 + 3)"),
    ("%r = affine.min affine_map<(d0, d1) -> (d0, 9, d1, d0)>(%i, %c4)", "(d0, 4)"),
    ("%r = affine.max affine_map<(d0) -> (d0, 9)>(%c4)", "arith.constant 9"),
    ("%r = affine.apply affine_map<(d0)[s0] -> (d0 mod s0)>(%i)[%c4]", "(d0 mod 4)"),
    ("%r = affine.apply affine_map<(d0)[s0] -> (d0 * s0)>(%i)[%i]", "(s0 * s0)"),
    ("%a = affine.min affine_map<(d0) -> (d0, 4)>(%i); %r = affine.apply affine_map<(d0) -> (-d0)>(%a)", "affine.min"),
]  # fmt: skip


@pytest.mark.parametrize(("body", "expected"), CASES)
def test_composition(body, expected):
    assert expected in optimised(program(f"%i: index, %j: index | {body} | index"), check=True).ir


def test_a_division_by_zero_is_not_folded():
    body = "%r = affine.apply affine_map<(d0)[s0] -> (d0 floordiv s0)>(%c4)[%c0]"
    assert "floordiv" in optimised(program(f" | {body} | index")).ir


def test_a_map_reads_with_mlir_s_precedence_and_writes_back():
    map_ = AffineMap.parse(
        "affine_map<(d0)[s0] -> (-d0 floordiv 2, -(d0 floordiv 2), d0 - (d0 mod 4) * s0 - 5)>"
    )
    assert map_([7, 3]) == [-4, -3, -7]
    assert AffineMap.parse(repr(map_)) == map_
