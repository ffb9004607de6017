"""What a program leaves open is no fault of its optimiser, and what it fixes must stay fixed."""

import pytest
from support import function

from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse


def verdict(arguments, result, before, after):
    texts = (function(arguments, body, result) for body in (before, after))
    return check_modules(*(parse(text, "f.mlir") for text in texts))


def bits_of(*lines):
    return "\n".join([*lines, "%r = arith.bitcast %v : f32 to i32"])


XY = "%x: f32, %y: f32"
MINUS_ONE = "%k = arith.constant -1.0 : f32"
ZERO = "%k = arith.constant 0.0 : f32"

PERMITTED = {
    "a NaN's sign": (bits_of(MINUS_ONE, "%v = arith.mulf %x, %k : f32"), "arith.negf %x"),
    "a NaN's payload": (bits_of("%v = arith.addf %x, %y : f32"), "arith.addf %y, %x"),
    "a zero's sign": (
        bits_of(ZERO, "%v = arith.addf %x, %k fastmath<nsz> : f32"),
        "math.copysign %x, %x",
    ),
    "the greater of two zeros": (
        bits_of("%v = arith.maxnumf %x, %y : f32"),
        "arith.maxnumf %y, %x",
    ),
}


@pytest.mark.parametrize("name", PERMITTED)
def test_bits_that_were_left_open_may_change(name):
    before, op = PERMITTED[name]
    found = verdict(XY, "i32", before, bits_of(f"%v = {op} : f32"))
    assert found.status != "counterexample", found.report


def test_bits_that_were_fixed_may_not():
    before, negated = PERMITTED["a NaN's sign"]
    assert verdict(XY, "i32", bits_of(f"%v = {negated} : f32"), before).status == "counterexample"


def test_an_open_lane_does_not_hide_a_fault_in_another():
    before, _ = PERMITTED["a NaN's sign"]
    after = bits_of("%v = math.absf %x : f32")
    assert verdict(XY, "i32", before, after).status == "counterexample"


def test_a_rounding_that_a_flag_allows_is_no_silent_pass_either():
    def total(first, second, third):
        return bits_of(
            f"%s = arith.addf {first}, {second} fastmath<reassoc> : f32",
            f"%v = arith.addf %s, {third} fastmath<reassoc> : f32",
        )

    found = verdict(f"{XY}, %z: f32", "i32", total("%x", "%y", "%z"), total("%y", "%z", "%x"))
    assert found.status == "undecided"
    assert "leaves open" in found.report


@pytest.mark.parametrize("flag", ["nsz", "reassoc", "afn"])
def test_a_flag_may_be_dropped_but_not_added(flag):
    plain, flagged = (f"%r = arith.mulf %x, %y {f} : f32" for f in ("", f"fastmath<{flag}>"))
    assert verdict(XY, "f32", flagged, plain).status == "refines"
    assert verdict(XY, "f32", flagged, flagged).status == "refines"
    found = verdict(XY, "f32", plain, flagged)
    assert found.status == "counterexample"
    assert "AFTER's fastmath flags" in found.report


SCALABLE = "vector<[4]xi1>"
ALL = f"%r = vector.constant_mask [4] : {SCALABLE}"


def test_a_scalable_vector_may_be_longer_than_it_reads():
    four = f"%n = arith.constant 4 : index\n%r = vector.create_mask %n : {SCALABLE}"
    found = verdict("", SCALABLE, four, ALL)
    assert found.status == "counterexample"
    assert "vscale = 2" in found.report


def test_a_fold_that_holds_at_every_scale_refines():
    before = f"""%c = arith.constant 4 : index
    %s = vector.vscale
    %n = arith.muli %s, %c : index
    %r = vector.create_mask %n : {SCALABLE}"""
    found = verdict("", SCALABLE, before, ALL)
    assert found.status == "refines"
    assert "vscale = 1 and 2" in found.report
