import pytest
from support import function

from eqopt.check import check_modules
from eqopt.cli import main
from eqopt.frontend.text.parse import parse


def judge(before, after, **options):
    modules = (parse(text, "f.mlir", allow_unregistered=True) for text in (before, after))
    return check_modules(*modules, **options)


def pair(arguments, result, before, after):
    return function(arguments, before, result), function(arguments, after, result)


def with_constant(op, number, type_):
    return f"%k = arith.constant {number} : {type_}\n%r = arith.{op} %x, %k : {type_}"


def weight(name):
    return f"%r = arith.constant dense_resource<{name}> : tensor<4x4xf32>"


def module(text, before, after):
    return tuple(text + program for program in (before, after))


MEMORY = "%m: memref<i32>, %x: i32"
STORE = "memref.store %x, %m[] : memref<i32>\n"
DIVIDE = "%q = arith.divsi %x, %y : i32\n"
X = "return %x : i32"
CALL = "func.call @outside(%x) : (i32) -> ()\n"
MATRICES = "%x: tensor<?x?xi8>, %rows: index, %columns: index"
STATE = "tosa.variable @v = dense<0> : tensor<1xi32>\n"
READ, WRITE = (
    "%r = tosa.variable_read @v : tensor<1xi32>\n",
    "tosa.variable_write @v, %x : tensor<1xi32>\n",
)

# The second refines the first, but not the first the second.
ONE_WAY = {
    "flag": pair(
        "%x: i8, %y: i8",
        "i8",
        "%r = arith.addi %x, %y overflow<nsw> : i8",
        "%r = arith.addi %x, %y : i8",
    ),
    "unused division": pair("%x: i32, %y: i32", "i32", DIVIDE + X, X),
    "poison operand": pair(
        "%x: i32, %y: i32", "i32", "%s = arith.addi %x, %y : i32\n%r = arith.subi %s, %y : i32", X
    ),
    "size assertion": pair(
        "%x: tensor<?xf32>",
        "tensor<?xf32>",
        "%s = tensor.cast %x : tensor<?xf32> to tensor<37xf32>\n%r = tensor.cast %s : tensor<37xf32> to tensor<?xf32>",
        "return %x : tensor<?xf32>",
    ),
}
DIFFERENT = {
    "zero sign": pair("%x: f32", "f32", with_constant("addf", 0.0, "f32"), "return %x : f32"),
    "NaN": pair("%x: bf16", "i1", "%r = arith.cmpf oeq, %x, %x : bf16", "%r = arith.constant true"),
    "shift": pair(
        "%x: i128", "i128", with_constant("divsi", 4, "i128"), with_constant("shrsi", 2, "i128")
    ),
    "one value": pair(
        "%x: i32",
        "i1",
        "%k = arith.constant 123456 : i32\n%r = arith.cmpi eq, %x, %k : i32",
        "%r = arith.constant false",
    ),
    "shape": pair(
        MATRICES,
        "tensor<?x?xi8>",
        "%f = tensor.collapse_shape %x [[0, 1]] : tensor<?x?xi8> into tensor<?xi8>\n"
        "%r = tensor.expand_shape %f [[0, 1]] output_shape [%rows, %columns] : tensor<?xi8> into tensor<?x?xi8>",
        "return %x : tensor<?x?xi8>",
    ),
    "store": pair(MEMORY, "i32", STORE + X, X),
    "assertion": pair("%x: i32, %c: i1", "i32", f'cf.assert %c, "no"\n{X}', X),
    "weight": pair("", "tensor<4x4xf32>", weight("a"), weight("b")),
    "call": module("func.func private @outside(i32)\n", *pair("%x: i32", "i32", CALL + X, X)),
    "state": module(STATE, *pair("%x: tensor<1xi32>", "tensor<1xi32>", READ + WRITE, READ)),
}
UNDECIDED = {
    "some.op at f.mlir:2": function("%x: i32", '%r = "some.op"(%x) : (i32) -> i32', "i32"),
    "gpu.thread_id": function("", "%r = gpu.thread_id x", "index"),
    "some.rare": function(
        "%x: i32",
        f'%f = arith.constant false\nscf.if %f {{ "some.rare"() : () -> () }}\n{X}',
        "i32",
    ),
    "@outside, which has no body": "func.func private @outside(i32)\n"
    + function("%x: i32", CALL + X, "i32"),
    "undefined behaviour: arith.divsi": function(
        "%x: i32", with_constant("divsi", 0, "i32"), "i32"
    ),
    "nothing but poison": function("", "%r = tensor.empty() : tensor<2xf32>", "tensor<2xf32>"),
    "budget: tensor.empty": function(
        "", "%r = tensor.empty() : tensor<1000000x1000000xf32>", "tensor<1000000x1000000xf32>"
    ),
    "budget: affine.for": function(
        "%x: i32", f"affine.for %i = 0 to 1000000000000 {{}}\n{X}", "i32"
    ),
    "nest too deeply": function("", "%r = func.call @main() : () -> i32", "i32"),
    "an argument has more than": function("%t: tensor<100000x100000xf32>, %x: i32", X, "i32"),
    "no function": "",
    "outside a function: arith.constant": "%c = arith.constant 1 : i32",
    "llvm.func": "llvm.func @f() { llvm.return }",
}


@pytest.mark.parametrize("name", ONE_WAY)
def test_refinement_has_a_direction(name):
    before, after = ONE_WAY[name]
    assert judge(before, after).status == "refines"
    assert judge(after, before).status == "counterexample"


@pytest.mark.parametrize("name", DIFFERENT)
def test_finds_a_counterexample(name):
    before, after = DIFFERENT[name]
    for seed in range(3):
        assert judge(before, after, seed=seed).status == "counterexample"
    assert judge(before, before, runs=20).status == ("undecided" if name == "call" else "refines")


@pytest.mark.parametrize("cause", UNDECIDED)
def test_names_what_it_cannot_decide(cause):
    verdict = judge(UNDECIDED[cause], UNDECIDED[cause], runs=10)
    assert (verdict.status, verdict.exit_code) == ("undecided", 3)
    assert cause in verdict.report


def test_a_function_that_is_gone_or_changed_is_undecided():
    before = function("%x: i32", X, "i32")
    assert "does not define" in judge(before, "").report
    assert "type changes" in judge(before, function("%x: i32, %y: i1", X, "i32")).report


def test_an_endless_loop_is_no_pass():
    before, after = pair("%x: i32", "i32", X, "cf.br ^a\n^a: cf.br ^a\n^b: " + X)
    assert judge(before, after, runs=1).status == "undecided"


def test_a_helper_may_be_inlined():
    helper = "func.func private @same(%x: i32) -> i32 { return %x : i32 }\n"
    before, after = pair("%x: i32", "i32", "%r = func.call @same(%x) : (i32) -> i32", X)
    assert judge(helper + before, after).status == "refines"


def test_finds_sizes_that_must_all_agree():
    text = function(
        "%a: tensor<?x?xf32>, %b: tensor<?xf32>, %i: index",
        """%p = tensor.cast %a : tensor<?x?xf32> to tensor<7x?xf32>
        %q = tensor.cast %p : tensor<7x?xf32> to tensor<7x5xf32>
        %s = tensor.cast %b : tensor<?xf32> to tensor<11xf32>
        %r = tensor.extract %q[%i, %i] : tensor<7x5xf32>""",
        "f32",
    )
    assert judge(text, text).status == "refines"


def test_tolerance():
    third = pair(
        "%x: f32",
        "f32",
        with_constant("divf", 3.0, "f32"),
        with_constant("mulf", 0.33333334, "f32"),
    )
    assert "--tolerance" in judge(*third).report
    assert judge(*third, tolerance=1e-6).status == "refines"
    assert (
        judge(third[0], third[1].replace("0.33333334", "0.334"), tolerance=1e-6).status
        == "counterexample"
    )
    nan = function("%x: f32", "%r = arith.constant 0x7FC00000 : f32", "f32")
    assert judge(third[0], nan, tolerance=10).status == "counterexample"


def test_fastmath_flags_free_only_what_they_reach():
    before, after = DIFFERENT["zero sign"]
    assert judge(before.replace("%k :", "%k fastmath<nsz> :"), after).status == "refines"
    sums = "%z = arith.constant 0.0 : f32\n%a = arith.addf %x, %z fastmath<fast> : f32\n%b = arith.addf %x, %z : f32\n"
    before, fine = pair(
        "%x: f32", "f32, f32", sums + "return %a, %b : f32, f32", sums + "return %x, %b : f32, f32"
    )
    assert judge(before, fine).status == "refines"
    assert judge(before, fine.replace("return %x, %b", "return %a, %x")).status == "counterexample"


@pytest.fixture
def command(tmp_path, capsys):
    def run(before, after, *flags):
        paths = [tmp_path / "before.mlir", tmp_path / "after.mlir"]
        for path, text in zip(paths, (before, after)):
            path.write_text(text)
        status = main(["check", *map(str, paths), *flags])
        return status, "".join(capsys.readouterr())

    return run


def test_command_prints_a_small_counterexample(command):
    assert command(*DIFFERENT["zero sign"]) == (
        1,
        "@main: counterexample: result 0 is -0.0, should be 0.0\n  %arg0: f32 = -0.0\n",
    )


def test_command_gives_the_worst_status_of_all_parts(command):
    good, unknown, cut = function("%x: i32", X, "i32"), UNDECIDED["gpu.thread_id"], "// -----\n"
    assert command(good + cut + good + cut, good + cut + good + cut, "--split-input-file")[0] == 0
    status, text = command(unknown + cut + good, unknown + cut + good, "--split-input-file")
    assert status == 3 and text.endswith("2 parts: 1 refines, 1 undecided\n")
    before, after = DIFFERENT["shift"]
    assert command(before + cut + unknown, after + cut + unknown, "--split-input-file")[0] == 1
    status, text = command(good + cut + good, good, "--split-input-file")
    assert status == 1 and "error: it has 1 parts" in text


def test_command_refuses_bad_input(command):
    status, text = command("func.func", "")
    assert status == 1 and "before.mlir:1:" in text
    assert command("", "", "--tolerance", "nan")[0] == 2
    assert command("", "", "--runs", "0")[0] == 2


def test_a_shift_may_be_known_only_at_run_time():
    types = "(tensor<2xi32>, tensor<2xi32>, tensor<1xi8>) -> tensor<2xi32>"
    before, after = pair(
        "%x: tensor<2xi32>, %shift: tensor<1xi8>",
        "tensor<2xi32>",
        f"%r = tosa.mul %x, %x, %shift : {types}",
        "%z = tosa.const values(dense<0> : tensor<1xi8>) : () -> tensor<1xi8>\n"
        f"%r = tosa.mul %x, %x, %z : {types}",
    )
    assert judge(before, before, runs=20).status == "refines"
    assert judge(before, after).status == "counterexample"
