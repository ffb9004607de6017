"""PDL and PDLL patterns as rules, beside MLIR's own interpreter of them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import function, op_names, optimised

import eqopt
from eqopt.cli import main
from eqopt.frontend.text.parse import parse

CASES = Path(__file__).parent / "cases"
GRID = {"pure": "grid.flip,grid.blur,grid.*scale*", "load_rules": [CASES / "grid.pdl"]}
GRID_FLAGS = ["--allow-unregistered-dialect", "--pure", GRID["pure"], "--load-rules"]

needs_pdll = pytest.mark.skipif(not shutil.which("mlir-pdll"), reason="needs mlir-pdll")
needs_mlir_opt = pytest.mark.skipif(not shutil.which("mlir-opt"), reason="needs mlir-opt")


def saved(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def ops(*lines):
    """`r = a.f x y {by = 1}` is an op on values of `!a.t`. `r:2` has two results."""
    text = ""
    for line in lines:
        result, name, operands, rest = re.fullmatch(r"(\S+) = (\S+)([^{<]*)(.*)", line).groups()
        inputs = [f"%{operand}" for operand in operands.split()]
        count = int(result.partition(":")[2] or 1)
        types = [", ".join(["!a.t"] * n) for n in (len(inputs), count)]
        text += f'%{result} = "{name}"({", ".join(inputs)}) {rest} : ({types[0]}) -> ({types[1]})\n'
    return function("%x: !a.t, %y: !a.t", text, "!a.t")


def on_integers(body):
    return function("%x: i32, %y: i32", body, "i32")


def outline(text):
    """What the function returns, as a tree. Ops that nothing reads do not show."""

    def tree(value):
        if not hasattr(value, "result_number"):
            return f"arg{value.arg_number}"
        op = value.owner.operation
        attributes = sorted(f"{name}={attribute}" for name, attribute in op.attributes.items())
        return op.name, value.result_number, str(value.type), attributes, [*map(tree, op.operands)]

    module = parse(text, "<test>", allow_unregistered=True)
    while module.body.operations[0].operation.name == "builtin.module":
        module = module.body.operations[0]
    return [tree(value) for value in [*module.body.operations[0].entry_block][-1].operands]


TWO = "%c = arith.constant 2 : i32\n"
# Each has its patterns, a program that they change, and one that they must not.
PATTERNS = {
    "one value twice": (
        "Pattern => replace op<a.f>(x: Value, x) with x;",
        ops("r = a.f x x"),
        ops("r = a.f x y"),
    ),
    "one op twice": (
        "Pattern { let g = op<a.g>(x: Value); replace op<a.f>(g.0, g.0) with x; }",
        ops("g = a.g x {k = 1}", "r = a.f g g"),
        ops("g = a.g x {k = 1}", "h = a.g x {k = 2}", "r = a.f g h"),
    ),
    "a matched op is used again": (
        "Pattern { let g = op<a.g>(x: Value); replace op<a.f>(g) with g; }",
        ops("g = a.g x {k = 1}", "r = a.f g"),
        ops("g = a.g x y", "r = a.f g"),
    ),
    "attributes that are not named": (
        'Pattern => replace op<a.f>(x: Value) {k = attr<"1 : i32">} with x;',
        ops("r = a.f x {k = 1 : i32, other}"),
        ops("r = a.f x {k = 1 : i64}"),
    ),
    "the type of an attribute": (
        'Pattern => replace op<a.f>(x: Value) {k = _: Attr<type<"f32">>} with x;',
        ops("r = a.f x {k = 1.0 : f32}"),
        ops("r = a.f x {k = 1.0 : f64}"),
    ),
    "a range of operands": (
        "Pattern => replace op<a.f>(op<a.g>(x: Value).0, rest: ValueRange) with op<a.h>(rest, x);",
        ops("g = a.g x", "r = a.f g y x y"),
        ops("g = a.g x", "r = a.f y g"),
    ),
    "the second result": (
        "Pattern { let s = op<a.split>(x: Value); replace op<a.f>(s.1) with x; }",
        ops("s:2 = a.split x", "r = a.f s#1"),
        ops("s:2 = a.split x", "r = a.f s#0"),
    ),
    "the first of one or several results": (
        "Pattern { let s = op<a.split>(x: Value); replace op<a.f>(s.0) with x; }",
        ops("s:2 = a.split x", "t = a.f s#0", "u = a.split t", "r = a.f u"),
        ops("s:2 = a.split x", "r = a.f s#1"),
    ),
    "both results, of one op": (
        "Pattern { let s = op<a.split>(x: Value); replace op<a.join>(s.0, s.1) with x; }",
        ops("s:2 = a.split x", "r = a.join s#0 s#1"),
        ops("s:2 = a.split x {k}", "t:2 = a.split x", "r = a.join s#0 t#1"),
    ),
    "several results are replaced": (
        "Pattern => replace op<a.split>(op<a.join>(x: Value, y: Value)) with (x, y);",
        ops("j = a.join x y", "s:2 = a.split j", "r = a.f s#1 s#0"),
        ops("j = a.join x y x", "s:2 = a.split j", "r = a.f s#1 s#0"),
    ),
    "an op with several results replaces another": (
        "Pattern => replace op<a.split>(op<a.g>(x: Value)) with op<a.cut>(x);",
        ops("g = a.g x", "s:2 = a.split g", "r = a.f s#1 s#0"),
        ops("s:2 = a.split x", "r = a.f s#1 s#0"),
    ),
    "new ops inside others": (
        "Pattern => replace op<a.f>(op<a.f>(op<a.f>(x: Value) -> (t: Type))) with op<a.g>(op<a.h>(x) -> (t));",
        ops("p = a.f x", "q = a.f p", "r = a.f q"),
        ops("p = a.f x", "r = a.f p"),
    ),
    "an op without a name": (
        "Pattern => replace op<a.f>(op<>(x: Value) {same}) with x;",
        ops("g = a.g x {same}", "r = a.f g"),
        ops("g = a.g x", "r = a.f g"),
    ),
    "a type": (
        'Pattern => replace op<a.f>(x: Value<type<"i32">>) with x;',
        on_integers('%r = "a.f"(%x) : (i32) -> i32'),
        ops("r = a.f x"),
    ),
    "a built-in op, whatever its flags": (
        "Pattern => replace op<arith.subi>(op<arith.addi>(x: Value, y: Value).0, y) with x;",
        on_integers("%s = arith.addi %x, %y overflow<nsw> : i32\n%r = arith.subi %s, %y : i32"),
        on_integers("%s = arith.addi %x, %x : i32\n%r = arith.subi %s, %y : i32"),
    ),
    "a constant becomes an attribute": (
        "Pattern => replace op<arith.muli>(x: Value, op<arith.constant> {value = k: Attr}) with op<a.times>(x) {by = k};",
        on_integers(TWO + "%r = arith.muli %x, %c : i32"),
        on_integers("%r = arith.muli %x, %y : i32"),
    ),
    "an attribute becomes a constant": (
        "Pattern => replace op<a.g>(op<a.times>(x: Value<t: Type>) {by = k: Attr}) with op<arith.addi>(x, op<arith.constant> {value = k} -> (t));",
        on_integers('%t = "a.times"(%x) {by = 2 : i32} : (i32) -> i32 %r = "a.g"(%t) : (i32) -> i32'),
        on_integers('%t = "a.times"(%x) : (i32) -> i32 %r = "a.g"(%t) : (i32) -> i32'),
    ),
    "a predicate": (
        'Pattern => replace op<arith.select>(op<arith.cmpi>(x: Value, y: Value) {predicate = attr<"2">}.0, x, y) with op<arith.minsi>(x, y);',
        on_integers("%c = arith.cmpi slt, %x, %y : i32\n%r = arith.select %c, %x, %y : i32"),
        on_integers("%c = arith.cmpi ult, %x, %y : i32\n%r = arith.select %c, %x, %y : i32"),
    ),
    "a registered op without a record, which MLIR knows to be pure": (
        "Pattern => replace op<llvm.intr.bswap>(op<llvm.intr.bswap>(x: Value)) with x;",
        on_integers("%s = llvm.intr.bswap(%x) : (i32) -> i32\n%r = llvm.intr.bswap(%s) : (i32) -> i32"),
        on_integers("%r = llvm.intr.bswap(%x) : (i32) -> i32"),
    ),
}  # fmt: skip


def by_mlir(patterns, program):
    pdl = subprocess.run(["mlir-pdll", "-x=mlir", patterns], capture_output=True, check=True).stdout
    text = pdl.decode().replace("module {", "module @patterns {", 1) + f"module @ir {{ {program} }}"
    command = ["mlir-opt", "--allow-unregistered-dialect", "--test-pdl-bytecode-pass"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return done.stdout[done.stdout.index("  func.func") : done.stdout.rindex("  }\n}")]


def only_patterns(path, program, **options):
    names = re.sub(r"\W", "", path.stem) + "_1"
    return optimised(program, load_rules=[path], pure="a.*", rules=names, **options).ir


@needs_pdll
@needs_mlir_opt
@pytest.mark.parametrize("patterns, changed, unchanged", PATTERNS.values(), ids=PATTERNS)
def test_a_pattern_does_what_mlirs_interpreter_does(patterns, changed, unchanged, tmp_path):
    path = saved(tmp_path, "p.pdll", patterns)
    assert outline(only_patterns(path, changed)) == outline(by_mlir(path, changed))
    assert outline(only_patterns(path, changed)) != outline(changed)
    assert outline(only_patterns(path, unchanged)) == outline(unchanged)
    assert outline(by_mlir(path, unchanged)) == outline(unchanged)


@pytest.mark.parametrize("name", ["grid.pdl", pytest.param("grid.pdll", marks=needs_pdll)])
def test_saturation_finds_what_a_greedy_driver_hides(name, capsys):
    assert main([str(CASES / "grid.mlir"), *GRID_FLAGS, str(CASES / name)]) == 0
    printed = capsys.readouterr()
    assert not printed.err
    command = [sys.executable, "-m", "filecheck", CASES / "grid.mlir"]
    assert subprocess.run(command, input=printed.out, text=True).returncode == 0


@pytest.mark.parametrize(
    "command, expected",
    [
        ("explain", r"1\. CancelScale \(forward\)"),
        ("order", "FuseScale cut off CancelScale"),
        ("rules interactions", r"FuseScale +disables +CancelScale"),
        ("rules ablate", r"CancelScale .*\| +1 "),
    ],
)
def test_the_studies_take_patterns(command, expected, capsys):
    flags = [*GRID_FLAGS, str(CASES / "grid.pdl"), "--rules", "FlipTwice,CancelScale,FuseScale"]
    assert main([*command.split(), str(CASES / "grid.mlir"), *flags]) == 0
    assert re.search(expected, capsys.readouterr().out)


def test_interactions_are_found_from_the_patterns_alone():
    graph = eqopt.interactions(rules="FlipTwice,CancelScale,FuseScale", **GRID)
    assert graph.has_edge("FuseScale", "CancelScale", "disables")


def test_without_a_meaning_a_pattern_is_not_verified(capsys):
    assert main(["rules", "verify", "FlipTwice", "--load-rules", str(CASES / "grid.pdl")]) == 3
    assert "unchecked (no meaning is declared for grid.flip)" in capsys.readouterr().out


def test_an_op_that_is_not_known_to_be_pure_stays_and_is_named():
    text = (CASES / "grid.mlir").read_text()
    result = optimised(text, load_rules=GRID["load_rules"], pure="grid.blur")
    assert op_names(result.ir) == op_names(text)
    assert re.match(r".*grid.pdl:2: warning: rule 'FlipTwice' .* --pure grid.flip", result.notes[0])
    assert not [note for note in result.notes if "grid.blur" in note]


def pattern(match, rewrite="replace %root with (%x : !pdl.value)", head="benefit(1)", name="P"):
    return f"""pdl.pattern @{name} : {head} {{
      %x = operand
      %t = type
      {match}
      rewrite %root {{ {rewrite} }} }}\n"""


def operation(name, operand="%x", attributes=""):
    return f'operation "{name}"({operand} : !pdl.value) {attributes} -> (%t : !pdl.type)'


def nested(outer, inner):
    return f"%i = {operation(inner)} %v = result 0 of %i %root = {operation(outer, '%v')}"


def test_a_registered_op_with_effects_is_named(tmp_path):
    path = saved(tmp_path, "p.mlir", pattern(f"%root = {operation('llvm.load')}"))
    text = function("%x: !llvm.ptr", "%r = llvm.load %x : !llvm.ptr -> !llvm.ptr", "!llvm.ptr")
    result = optimised(text, load_rules=[path])
    assert "llvm.load" in result.ir and "--pure llvm.load" in result.notes[0]


SWAP = f"%n = {operation('a.f')} %w = result 0 of %n %m = {operation('a.g', '%w')} replace %root with %m"
SWAP_IN_PDLL = """Pattern P => replace op<a.f>(op<a.g>(x: Value<t: Type>) -> (t)) -> (t)
  with op<a.g>(op<a.f>(x) -> (t)) -> (t);"""


@pytest.mark.parametrize(
    "name, plain, marked",
    [
        ("p.pdl", *(pattern(nested("a.f", "a.g"), SWAP, f"benefit(1) {mark}") for mark in ("", "attributes {eqopt.equal}"))),
        pytest.param("p.pdll", SWAP_IN_PDLL, f"// eqopt: equal\n// They commute.\n{SWAP_IN_PDLL}", marks=needs_pdll),
    ],
    ids=["PDL", "PDLL"],
)  # fmt: skip
def test_a_marked_pattern_runs_both_ways(name, plain, marked, tmp_path):
    cancel = saved(tmp_path, "q.pdl", pattern(nested("a.g", "a.h"), name="Q"))
    for text, left in ((plain, ["a.h", "a.f", "a.g"]), (marked, ["a.f"])):
        files = [saved(tmp_path, name, text), cancel]
        program = ops("h = a.h x", "f = a.f h", "r = a.g f")
        assert op_names(optimised(program, load_rules=files, pure="a.*").ir) == left


STEPS = """
Pattern => replace op<a.mul>(x: Value, op<a.two> -> (t: Type)) with op<a.shl>(x, op<a.one> -> (t));
Pattern => replace op<a.div>(op<a.mul>(x: Value, y: Value), z: Value) -> (t: Type)
  with op<a.mul>(x, op<a.div>(y, z) -> (t));
Pattern => replace op<a.div>(x: Value, x) with op<a.one>;
Pattern => replace op<a.mul>(x: Value, op<a.one>) with x;
Pattern => replace op<a.max>(x: Value, y: Value) with op<a.max>(y, x);
Pattern => replace op<a.relu>(op<a.t>(x: Value<t: Type>)) with op<a.t>(op<a.relu>(x) -> (t));
Pattern => replace op<a.t>(op<a.t>(x: Value)) with x;
Pattern => replace op<a.sub>(x: Value<t: Type>, y: Value) with op<a.add>(x, op<a.neg>(y) -> (t));
Pattern => replace op<a.neg>(op<a.neg>(x: Value)) with x;
Pattern => replace op<a.minus>(x: Value, y: Value) with op<arith.subi>(x, y);
"""
RELUS = [f"v{n + 1} = a.relu v{n}" for n in range(20)]
DETOURS = {
    "a tie is taken": (ops("c = a.two", "r = a.mul x c"), ["a.one", "a.shl"]),
    "but hides no gain": (ops("c = a.two", "m = a.mul x c", "r = a.div m c"), []),
    "ties lead to a gain": (ops("v0 = a.t x", *RELUS, "r = a.t v20"), ["a.relu"] * 20),
    "a pattern that loops": (ops("r = a.max x y"), ["a.max"]),
    "a loss that leads to a gain": (ops("n = a.neg y", "r = a.sub x n"), ["a.add"]),
    "a mere loss": (ops("r = a.sub x y"), ["a.sub"]),
    "a built-in rule goes on": (
        on_integers('%d = "a.minus"(%x, %y) : (i32, i32) -> i32\n%r = arith.addi %d, %y : i32'),
        [],
    ),
}


@needs_pdll
@pytest.mark.parametrize("program, left", DETOURS.values(), ids=DETOURS)
def test_a_step_that_gains_nothing_is_followed(program, left, tmp_path):
    result = optimised(program, load_rules=[saved(tmp_path, "p.pdll", STEPS)], pure="a.*")
    kept = re.findall(r'= "(\S+)"', result.ir)
    assert kept == left and "arith" not in result.ir and result.stop_reason == "saturated"


def test_benefits_order_the_greedy_driver_alone(tmp_path, capsys):
    program = saved(tmp_path, "in.mlir", ops("g = a.g x", "r = a.f g"))
    fuse = f"%n = {operation('a.fg')} replace %root with %n"
    for benefit, winner in ((1, "Cancel"), (3, "Fuse")):
        text = pattern(nested("a.f", "a.g"), fuse, f"benefit({benefit})", "Fuse")
        text += pattern(nested("a.f", "a.g"), head="benefit(2)", name="Cancel")
        flags = ["--allow-unregistered-dialect", "--pure", "a.*", "--rules", "Fuse,Cancel"]
        main(["order", str(program), *flags, "--load-rules", str(saved(tmp_path, "p.pdl", text))])
        report = capsys.readouterr().out
        assert re.findall(r"fired: (\w+)", report) == [winner] and "saturation: 0 ops" in report


NATIVES = """
from eqopt.rules import native

@native
def is_even(k):
    return k % 2 == 0

@native("Product")
def product(a, b):
    return a * b
"""
WITH_NATIVES = pattern(
    f"""%a = attribute %b = attribute
    %i = {operation("a.f", "%x", '{"k" = %a}')} %v = result 0 of %i
    %root = {operation("a.f", "%v", '{"k" = %b}')}
    apply_native_constraint "is_even"(%a : !pdl.attribute)
    apply_native_constraint "is_even"(%b : !pdl.attribute) {{isNegated = true}}""",
    f"""%k = apply_native_rewrite "Product"(%a, %b : !pdl.attribute, !pdl.attribute) : !pdl.attribute
    %n = {operation("a.f", "%x", '{"k" = %k}')} replace %root with %n""",
)


def test_native_functions_are_pythons(tmp_path):
    files = [saved(tmp_path, "p.pdl", WITH_NATIVES), saved(tmp_path, "natives.py", NATIVES)]

    def factors(first, second):
        program = ops(f"f = a.f x <{{k = {first} : i8}}>", f"r = a.f f <{{k = {second} : i8}}>")
        return re.findall(
            r"<{k = (\d+) : i8}>", optimised(program, load_rules=files, pure="a.*").ir
        )

    assert factors(2, 3) == ["6"]
    assert factors(3, 5) == ["3", "5"] and factors(2, 4) == ["2", "4"]


def test_an_op_whose_term_absorbs_operands(tmp_path):
    """To eqopt a `tosa.mul` has two operands and a shift. To PDL it has three operands."""
    text = pattern(
        """%y = operand %zero = attribute = dense<0> : tensor<1xi8> %u = type
        %c = operation "tosa.const" {"values" = %zero} -> (%u : !pdl.type) %shift = result 0 of %c
        %i = operation "a.half"(%y : !pdl.value) -> (%t : !pdl.type) %v = result 0 of %i
        %root = operation "tosa.mul"(%x, %v, %shift : !pdl.value, !pdl.value, !pdl.value) -> (%t : !pdl.type)""",
        """%n = operation "tosa.mul"(%x, %y, %shift : !pdl.value, !pdl.value, !pdl.value) -> (%t : !pdl.type)
        replace %root with %n""",
    )
    for shift, left in ((0, ["tosa.mul"]), (1, ["a.half", "tosa.mul"])):
        body = f"""%s = tosa.const values(dense<{shift}> : tensor<1xi8>) : () -> tensor<1xi8>
          %h = "a.half"(%y) : (!T) -> !T
          %r = tosa.mul %x, %h, %s : (!T, !T, tensor<1xi8>) -> !T"""
        program = "!T = tensor<4xi32>\n" + function("%x: !T, %y: !T", body, "!T")
        files = [saved(tmp_path, "p.pdl", text)]
        assert op_names(optimised(program, load_rules=files, pure="a.*", rules="P").ir) == left


REFUSED = {
    "an unbound native": (WITH_NATIVES, r"p.pdl:7:\d+: error: pattern 'P' .*'is_even' is not bound"),
    "only erasing": (pattern(f"%root = {operation('a.f')}", "erase %root"), "it replaces 0 ops"),
    "a second root": (pattern(f"%root = {operation('a.f')} %other = {operation('a.g')}", "replace %root with %other"), "does not feed the root"),
    "a mistyped attribute": (pattern("%a = attribute %root = " + operation("arith.negf", "%x", '{"fastmat" = %a}')), "no attribute 'fastmat' of arith.negf"),
    "an op on the side": (pattern(f"%root = {operation('a.f')}", f"%log = {operation('a.log')} replace %root with (%x : !pdl.value)"), "would be lost"),
    "no pattern": ("func.func private @f()", "holds no pdl.pattern"),
    "bad syntax": ("pdl.pattern {", r"p.pdl:1:\d+: error"),
}  # fmt: skip


@pytest.mark.parametrize("text, message", REFUSED.values(), ids=REFUSED)
def test_what_cannot_be_a_rule_is_refused_with_its_place(text, message, tmp_path):
    with pytest.raises(eqopt.EqoptError, match=message):
        eqopt.optimize("", load_rules=[saved(tmp_path, "p.pdl", text)])


@needs_pdll
def test_the_compiler_of_pdll_is_found_by_its_version_or_missed(tmp_path, monkeypatch):
    compiler, files = shutil.which("mlir-pdll"), [saved(tmp_path, "p.pdll", "\nPattern oops")]
    monkeypatch.setenv("PATH", os.fspath(tmp_path))
    with pytest.raises(eqopt.EqoptError, match=r"p.pdll: error: reading PDLL needs .*mlir-pdll"):
        eqopt.optimize("", load_rules=files)
    (tmp_path / "mlir-pdll-22").symlink_to(compiler)
    with pytest.raises(eqopt.EqoptError, match=r"p.pdll:2:\d+: error: expected"):
        eqopt.optimize("", load_rules=files)
