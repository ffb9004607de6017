"""`affine.linearize_index` and `affine.delinearize_index`."""

import pytest
from support import function, op_names, optimised

JOIN, PART = "affine.linearize_index", "affine.delinearize_index"


def joined(flag="disjoint", basis="5, 7"):
    return f"%w = {JOIN} {flag} [%x, %y] by ({basis}) : index\n"


def parted(whole, basis):
    return f"%p, %q = {PART} {whole} into ({basis}) : index, index\n"


def rejoined(basis):
    return f"{parted('%x', '%n')}%w = {JOIN} [%p, %q] by ({basis}) : index\nreturn %w, %w : index, index"


BOTH = "return %p, %q : index, index"
CASES = {
    "disjoint digits come out again": (joined() + parted("%w", "7") + BOTH, []),
    "other digits may carry": (joined("") + parted("%w", "7") + BOTH, [JOIN, PART]),
    "another basis": (joined() + parted("%w", "5") + BOTH, [JOIN, PART]),
    "digits go together again": (rejoined("%n"), []),
    "but not by another basis": (rejoined("%y"), [PART, JOIN]),
    "a digit without room": (parted("%x", "1") + BOTH, []),
    "a sum of all digits": (
        f"{parted('%x', '4')}%s = affine.apply affine_map<(p, q) -> (p * 8 + q * 2)>(%p, %q)\nreturn %s, %s : index, index",
        ["affine.apply"],
    ),
    "a sum with other weights": (
        f"{parted('%x', '4')}%s = affine.apply affine_map<(p, q) -> (p * 8 + q)>(%p, %q)\nreturn %s, %s : index, index",
        [PART, "affine.apply"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_digits(name):
    body, left = CASES[name]
    text = function("%x: index, %y: index, %n: index", body, "index, index")
    assert op_names(optimised(text).ir) == left


def test_a_rebuilt_op_stays_disjoint_and_keeps_its_location():
    body = (
        f'%c = arith.constant 7 : index\n%r = {JOIN} disjoint [%x, %y] by (%c) : index loc("here")'
    )
    text = optimised(function("%x: index, %y: index", body, "index"), mlir_print_debuginfo=True).ir
    assert "disjoint [%arg0, %arg1] by (7)" in text and '"here"' in text


def test_a_composed_map_holds_no_number_wider_than_an_index():
    body = """%q = affine.apply affine_map<(d) -> (d floordiv 65536)>(%i)
    %r = affine.apply affine_map<(d) -> (d floordiv 65536)>(%q)"""
    text = function("%i: index", body, "index")
    narrow = f"module attributes {{dlti.dl_spec = #dlti.dl_spec<index = 32 : i64>}} {{ {text} }}"
    assert "4294967296" in optimised(text).ir
    assert "4294967296" not in optimised(narrow).ir
