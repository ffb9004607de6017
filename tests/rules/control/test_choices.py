"""A pure `scf.if` as a term, and what the e-graph knows of loops' counters."""

import pytest
from support import function, op_names, optimised

T = "tensor<1024xi32>"


def pure_if(name, condition="%c"):
    return f"""{name} = scf.if {condition} -> i32 {{
      %s = arith.divsi %x, %y : i32\n scf.yield %s : i32 }} else {{ scf.yield %x : i32 }}"""


def ops(body, arguments="%c: i1, %x: i32, %y: i32", results="i32", **options):
    result = optimised(function(arguments, body, results), check=True, **options)
    assert result.check == "refines"
    return op_names(result.ir)


def test_equal_ifs_merge_in_the_egraph():
    body = f"{pure_if('%p')}\n{pure_if('%q')}\n%r = arith.muli %p, %q : i32"
    assert ops(body, rules="if_as_value") == ["scf.if", "arith.divsi", "arith.muli"]


def test_a_constant_takes_one_branch_and_an_unknown_keeps_the_guard():
    constant = f"%no = arith.constant false\n{pure_if('%r', '%no')}"
    assert ops(constant, rules="if_as_value") == []
    assert ops(pure_if("%r")) == ["scf.if", "arith.divsi"]


def test_laws_see_into_a_branch_from_outside():
    body = """%sum = arith.addi %x, %y : i32
    %r = scf.if %c -> i32 { %s = arith.subi %sum, %y : i32\n scf.yield %s : i32 }
    else { scf.yield %x : i32 }"""
    assert ops(body) == []


def test_a_branch_reuses_what_is_computed_before_it():
    body = f"%q = arith.divsi %x, %y : i32\n{pure_if('%p')}\n%r = arith.muli %p, %q : i32"
    assert ops(body) == ["arith.divsi", "arith.select", "arith.muli"]


@pytest.mark.parametrize(("size", "branches"), [("%size", True), ("%n", False)])
def test_a_select_of_dear_tensors_branches_unless_its_condition_may_be_poison(size, branches):
    body = f"""%c0 = arith.constant 0 : index
    %size = tensor.dim %d, %c0 : tensor<?xi32>
    %c = arith.cmpi eq, {size}, %c0 : index
    %p = arith.muli %a, %b : {T}\n%q = arith.xori %a, %b : {T}\n%r = arith.select %c, %p, %q : {T}"""
    assert ("scf.if" in ops(body, f"%a: {T}, %b: {T}, %d: tensor<?xi32>, %n: index", T)) == branches


def test_deeply_nested_ifs_need_no_deep_recursion():
    opening = "".join(f"%r{i} = scf.if %c{i % 2} -> i32 {{\n" for i in range(200))
    closing = "".join(
        f"%s{i} = arith.divsi %r{i + 1}, %x : i32\n scf.yield %s{i} : i32 }} else {{ scf.yield %x : i32 }}\n"
        for i in reversed(range(200))
    )
    body = f"{opening}%r200 = arith.muli %x, %x : i32\n{closing}return %r0 : i32"
    text = function("%c0: i1, %c1: i1, %x: i32", body, "i32")
    assert op_names(optimised(text, rules="if_as_value").ir).count("scf.if") == 200


@pytest.mark.parametrize(
    ("loop", "stays"),
    [
        ("affine.for %i = 0 to 8 step 4", False),
        ("scf.for %i = %c0 to %c8 step %c4", False),
        ("scf.forall (%i) = (0) to (8) step (4)", False),
        ("scf.for %i = %c0 to %n step %c4", True),
        ("affine.for %i = 0 to 9 step 4", True),
    ],
)
def test_a_map_of_a_counter_folds_by_its_bounds(loop, stays):
    constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in (0, 4, 8))
    body = f"""{constants}\n{loop} {{
      %k = affine.apply affine_map<(i) -> (i floordiv 8 + i mod 4)>(%i)
      memref.store %i, %m[%k] : memref<4xindex> }}\nreturn %n : index"""
    assert ("affine.apply" in ops(body, "%m: memref<4xindex>, %n: index", "index")) == stays
