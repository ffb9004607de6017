"""Ranges and known bits."""

from itertools import product
from random import Random

import numpy as np
import pytest
from scalar_text import assert_becomes, assert_rule, table
from support import fires, function, op_names, optimised

from eqopt.dialects import records
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.types import I1, scalar, tensor_of
from eqopt.egraph.terms.uses import use_of
from eqopt.egraph.terms.values import Undefined, Value
from eqopt.rules.scalar.facts import TRANSFERS, either, exactly

# before | after | where it must not fire
ALONE = table("""
cmpi("slt", andi(x, 15), 16) | k(1, i1) | cmpi("slt", andi(x, 31), 16)
cmpi("eq", shli(x, 1), 7) | k(0, i1) | cmpi("eq", shli(x, 1), 6)
cmpi("sge", muli(extui(x8, i32), 3), 0) | k(1, i1) | cmpi("sge", muli(extsi(x8, i32), 3), 0)
andi(shrui(x, 24), 255) | shrui(x, 24) | andi(shrsi(x, 24), 255)
andi(muli(x, 8), 7) | k(0, i32) | andi(muli(x, 12), 7)
remsi(muli(extui(x8, i32), 6), 3) | k(0, i32) | remsi(muli(x, 6), 3)
remui(andi(x, 7), 9) | andi(x, 7) | remui(andi(x, 15), 9)
divsi(shrui(x, 1), 4) | shrsi(shrui(x, 1), 2) | divsi(x, 4)
minsi(remsi(x, 10), 9) | remsi(x, 10) | minui(remsi(x, 10), 9)
extsi(trunci(andi(x, 127), i8), i32) | andi(x, 127) | extsi(trunci(andi(x, 255), i8), i32)
absi(extui(x8, i32)) | extui(x8, i32) | absi(extsi(x8, i32))
""")


@pytest.mark.parametrize("case", ALONE, ids=lambda case: case[0])
def test_rule_alone(case):
    assert_rule("known_ranges", *case)


def test_a_position_comes_apart_into_its_row_and_column():
    position = "addi(muli(extui(x8, i32), 300), extui(y8, i32))"
    assert_becomes(
        f"divsi({position}, 300), remsi({position}, 300)", "extui(x8, i32), extui(y8, i32)"
    )


def in_loop(bounds, body, type_="i1"):
    numbers = "".join(f"%c{n} = arith.constant {n} : index\n" for n in (0, 1, 4, 16, 63, 64, 100))
    return function(
        f"%m: memref<?x{type_}>, %n: index",
        f"{numbers} {bounds} {{\n {body}\n memref.store %v, %m[%i] : memref<?x{type_}>\n}}\nreturn",
        "",
    )


UP_TO_64 = "scf.for %i = %c0 to %c64 step %c4"
SHIFTED = (
    "%j = affine.apply affine_map<(i) -> (i + 36)>(%i)\n%v = arith.cmpi slt, %j, %c100 : index"
)
DIGIT = """%d:2 = affine.delinearize_index %i into (4, 16) : index, index
    %v = arith.cmpi ult, %d#0, %c4 : index"""


@pytest.mark.parametrize(
    ("body", "type_", "loop", "other_loop"),
    [
        ("%v = arith.cmpi slt, %i, %c63 : index", "i1", UP_TO_64, "scf.for %i = %c0 to %c64 step %c1"),
        ("%v = arith.cmpi sge, %i, %c0 : index", "i1", "scf.for %i = %c0 to %n step %c1", "scf.for %i = %n to %c64 step %c1"),
        ("%v = arith.andi %i, %c63 : index", "index", "affine.for %i = 0 to 64", "affine.for %i = 0 to 65"),
        ("%v = arith.remsi %i, %c4 : index", "index", UP_TO_64, "scf.for %i = %n to %c64 step %c4"),
        ("%v = index.divu %i, %c64", "index", "scf.forall (%i) in (64)", "scf.forall (%i) in (65)"),
        (SHIFTED, "i1", "affine.for %i = 0 to 64", "affine.for %i = 0 to 65"),
        (DIGIT, "i1", UP_TO_64, "scf.for %i = %c0 to %c100 step %c4"),
    ],
)  # fmt: skip
def test_counters_of_loops(body, type_, loop, other_loop):
    result = optimised(in_loop(loop, body, type_), check=True)
    assert op_names(result.ir) == [loop.split()[0], "memref.store"]
    assert result.check != "counterexample"
    assert not fires("known_ranges", in_loop(other_loop, body, type_))


def _sets(rng, width):
    """Some numbers, with the sharpest facts that cover them."""
    half = 1 << width - 1
    start, step = rng.randrange(-half, half), rng.choice((1, 1, 2, 3, 4))
    numbers = range(start, half, step)[: rng.randint(1, 5)]
    numbers = rng.sample(range(-half, half), 2) if rng.random() < 0.2 else numbers
    known = exactly(width, numbers[0])
    for number in numbers:
        known = either(known, exactly(width, number))
    return [n for n in range(-half, half) if admits(known, n)], known


def admits(known, n):
    in_range = known.low <= n <= known.high and (n % known.divisor == 0 if known.divisor else not n)
    return in_range and not n & known.zeros and not ~n & known.ones


def _heads(operator):
    op = records().get(f"arith.{operator}") or records().get(f"math.{operator}")
    narrow, usual, wide = (tensor_of([-1], scalar(f"i{width}")) for width in (3, 5, 8))
    if operator == "cmpi":
        names = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
        return [Head.of(op, (usual,) * 2, {"predicate": p}, usual.with_element(I1)) for p in names]
    result = {"extsi": wide, "extui": wide, "trunci": narrow}.get(operator, usual)
    flags = [{}, {"overflow": ("nsw",)}] if op and "overflow" in op.attrs else [{}]
    heads = [Head.of(op, (usual,) * op.lanes, attrs, result) for attrs in flags] if op else []
    return [head for head in heads if head.is_valid]


@pytest.mark.parametrize("operator", [name for name in TRANSFERS if _heads(name)])
def test_facts_hold_of_every_result(operator):
    rng, checked = Random(operator), 0
    for head in _heads(operator) * (300 // len(_heads(operator))):
        numbers, given = zip(*(_sets(rng, type_.width) for type_ in head.inputs))
        known = TRANSFERS[operator](use_of(head), *given)
        try:
            value = head.op.compute(head, *map(Value, np.array(list(product(*numbers))).T))
        except Undefined:
            continue
        for number in value.data[~value.mask].tolist() if known else ():
            assert admits(known, number), (head, given, known, number)
            checked += 1
    assert checked > 30
