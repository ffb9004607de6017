"""Folds of `vector.mask` and of vector accesses to memory."""

import pytest
from edit_cases import simplify
from support import op_names

from eqopt.frontend.text.parse import parse

V, M = "vector<4xf32>", "vector<4xi1>"
PACKED, STRIDED = "memref<8xf32>", "memref<8xf32, strided<[2]>>"


def folded(body, memref=PACKED):
    text = f"""
    func.func @main(%b: {memref}, %i: index, %v: {V}, %p: f32, %some: {M}) -> {V} {{
      %c4 = arith.constant 4 : index
      %c5 = arith.constant 5 : index
      %all = arith.constant dense<true> : {M}
      %none = arith.constant dense<false> : {M}
      %run = arith.constant dense<[0, 1, 2, 3]> : vector<4xi32>
      %late = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
      {body.replace("MEMREF", memref)}
      return {"%r" if "%r =" in body else "%v"} : {V}
    }}"""
    module = parse(text, "<test>")
    simplify(module)
    assert module.operation.verify()
    return str(module)


def load(mask, op="maskedload"):
    return f"%r = vector.{op} %b[%i], {mask}, %v : MEMREF, {M}, {V} into {V}"


def store(mask, op="maskedstore"):
    return f"vector.{op} %b[%i], {mask}, %v : MEMREF, {M}, {V}"


def gather(offsets, mask):
    return f"%r = vector.gather %b[%i][{offsets}], {mask}, %v : MEMREF, vector<4xi32>, {M}, {V} into {V}"


def scatter(offsets, mask):
    return f"vector.scatter %b[%i][{offsets}], {mask}, %v : MEMREF, vector<4xi32>, {M}, {V}"


def masked_read(mask):
    return (
        f"%r = vector.mask {mask} {{ vector.transfer_read %b[%i], %p : MEMREF, {V} }} : {M} -> {V}"
    )


def boxed(bound):
    return f"%box = vector.constant_mask [{bound}] : {M}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (load("%all"), "load"),
        (load("%none"), ""),
        (load("%some"), "maskedload"),
        (load("%all", "expandload"), "load"),
        (store("%all"), "store"),
        (store("%none", "compressstore"), ""),
        (boxed(4) + store("%box"), "store"),
        (boxed(3) + store("%box"), "constant_mask maskedstore"),
        (gather("%run", "%some"), "maskedload"),
        (gather("%run", "%all"), "load"),
        (gather("%late", "%all"), "gather"),
        (gather("%late", "%none"), ""),
        (scatter("%run", "%some"), "maskedstore"),
        (scatter("%late", "%none"), ""),
        (masked_read("%all"), "transfer_read"),
        (masked_read("%some"), "mask transfer_read"),
        (f"%r = vector.mask %some {{ vector.yield %v : {V} }} : {M} -> {V}", ""),
        (f"%r = vector.mask %some, %v {{ vector.yield %v : {V} }} : {M} -> {V}", "arith.select"),
        (f"%r = vector.transfer_read %b[%i], %p, %none : MEMREF, {V}", "broadcast"),
        (f"vector.transfer_write %v, %b[%i], %none : {V}, MEMREF", ""),
    ],
)
def test_folds(body, expected):
    assert [name.removeprefix("vector.") for name in op_names(folded(body))] == expected.split()


def test_strided_memory_is_not_contiguous():
    assert op_names(folded(gather("%run", "%all"), STRIDED)) == ["vector.gather"]


def test_a_true_mask_leaves_a_transfer():
    text = folded(f"vector.transfer_write %v, %b[%i], %all : {V}, MEMREF")
    assert "vector.transfer_write %arg2, %arg0[%arg1] :" in text


@pytest.mark.parametrize(("start", "is_inside"), [("%c4", True), ("%c5", False), ("%i", False)])
def test_bounds_are_seen_through_a_cast(start, is_inside):
    text = folded(
        "%d = memref.cast %b : MEMREF to memref<?xf32>\n"
        f"%r = vector.transfer_read %d[{start}], %p : memref<?xf32>, {V}"
    )
    assert "transfer_read %arg0[" in text
    assert ("in_bounds = [true]" in text) == is_inside
