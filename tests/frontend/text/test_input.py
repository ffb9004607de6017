"""Files as people have them, and files that are wrong."""

import gzip
import tracemalloc

import pytest

from eqopt.cli import main
from eqopt.egraph.terms.errors import EqoptError
from eqopt.frontend.bindings import ir
from eqopt.frontend.text import limits
from eqopt.frontend.text.parse import decode, parse, read_source, split
from eqopt.frontend.text.printing import bytecode, render
from eqopt.frontend.text.reading import MAX_BYTES
from eqopt.frontend.text.resources import make_blob, read_blob

CLEAN = """// Größe
func.func @"größe"(%x: i32) -> i32 attributes {my.doc = "a // b"} {
  %0 = arith.addi %x, %x : i32
  return %0 : i32
}
"""
WEIGHTS = """func.func @f() -> (tensor<2xi8>, tensor<2xi8>) {
  %0 = arith.constant dense_resource<w> : tensor<2xi8>
  %1 = arith.constant dense_resource<__elided__> : tensor<2xi8>
  return %0, %1 : tensor<2xi8>, tensor<2xi8>
}
{-# dialect_resources: { builtin: { w: "0xALIGNMENT0102" } } #-}
"""


def opened(data, **printing):
    return render(parse(decode(data, "in.mlir"), "in.mlir"), **printing)


def refusal(source):
    with pytest.raises(EqoptError) as error:
        parse(source, "in.mlir")
    return str(error.value)


def weights(alignment):
    return WEIGHTS.replace("ALIGNMENT", alignment.to_bytes(4, "little").hex().upper())


SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "tabs": CLEAN.replace("  ", "\t\t").encode(),
    "PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "no final newline": CLEAN.rstrip().encode(),
    "Latin-1 comment": CLEAN.encode().replace("Größe".encode(), "Größe".encode("latin-1")),
    "colours": CLEAN.replace("return", "\x1b[1;31mreturn\x1b[0m").encode(),
    "no-break spaces": CLEAN.replace("  ", "\u00a0\u202f").replace("%0 =", "%0\u00a0=").encode(),
    "a zero-width space": CLEAN.replace("}\n", "}\u200b\n").encode(),
    "a Markdown fence": f"```mlir{CLEAN[CLEAN.index(chr(10)) :]}```\n".encode(),
    "joined files": CLEAN.replace("func.func", "\ufefffunc.func").encode(),
}


@pytest.mark.parametrize("data", SAVED.values(), ids=SAVED)
def test_however_it_was_saved(data):
    assert opened(data, debuginfo=True) == opened(CLEAN.encode(), debuginfo=True)


def test_bytes_in_strings_are_kept():
    for raw, printed in (
        (b"caf\xe9", r"caf\E9"),
        ("a\u00a0b\u200b".encode(), r"a\C2\A0b\E2\80\8B"),
        (b"\x1b[1mbold", r"\1B[1mbold"),
    ):
        assert f'"{printed}"' in opened(b'module attributes {my.name = "%s"} {}' % raw)


def test_generic_form_and_bytecode():
    module = parse(CLEAN, "in.mlir")
    assert opened(render(module, generic=True).encode()) == render(module)
    assert opened(bytecode(module), debuginfo=True) == render(module, debuginfo=True)


@pytest.mark.parametrize(
    "text",
    [
        "func.func @f(%x: i32) { return }\n#m = affine_map<(i)\n -> (i)> // one\nfunc.func private @g() attributes {m = #m}",
        "module @named attributes {my.flag} {\n  module { func.func private @g() }\n}",
        "module {}\nmodule {}",
        '#l = loc("a.py":1:2)\nfunc.func private @g() loc(#l)\nfunc.func private @h() loc(#k)\n#k = loc("b")',
        "  // nothing\n",
        weights(4),
    ],
)
def test_locations_are_mlirs_own_with_the_files_name(text):
    plain = render(ir.Module.parse(text, ir.Context()), debuginfo=True)
    assert render(parse(text, "in.mlir"), debuginfo=True) == plain.replace('"-":', '"in.mlir":')


def test_chunks_know_their_lines():
    banner = "// -----// IR Dump After CSE (cse) //----- //\n"
    text = f'{banner}module {{}}\n{banner}module attributes {{a.b = "// -----"}} {{}}\n// -----\n\noops'
    _, first, second, third = split(text)
    assert parse(first.text, "a") and "// -----" in render(parse(second.text, "a"))
    with pytest.raises(EqoptError, match=r"^a:7:1: error"):
        parse(third.text, "a", first_line=third.first_line)


@pytest.mark.parametrize("alignment", [1, 16, 64, 4096])
def test_resources_survive_any_number_of_runs(alignment):
    first, again = (parse(weights(alignment), "in.mlir") for _ in range(2))
    assert render(first) == render(again) == opened(bytecode(first))
    assert weights(alignment).split('"')[1] in render(first)
    kept, elided, _ = first.body.operations[0].regions[0].blocks[0]
    assert read_blob(kept.attributes["value"]) == b"\x01\x02"
    assert read_blob(elided.attributes["value"]) is None
    assert read_blob(make_blob(b"ab", "w", kept.result.type, alignment)) == b"ab"


WRONG = {
    "typo": (CLEAN.replace("%x, %x", "%x, %y"), "in.mlir:3:23: error: use of undeclared SSA value"),
    "cut short": (CLEAN[:-3], "cut short"),
    "typographic quotes": (CLEAN.replace('"a // b"', "\u201ca\u201d"), 'in place of "'),
    "a byte of Latin-1": (CLEAN.encode().replace(b"%x:", b"%x\xe9:"), "0xE9 is not UTF-8"),
    "UTF-16, cut short": (CLEAN.encode("utf-16")[:-1], "this text in UTF-16-LE is cut short"),
    "zeros": (bytes(64), "neither MLIR text nor MLIR bytecode"),
    "metadata of macOS": (b"\0\5\26\7\0\2\0\0Mac OS X        \0\2", "'._' file"),
    "Git LFS": (
        "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n",
        "git lfs pull",
    ),
    "HLO": ("HloModule jit_f\n\nENTRY main.1 {\n  ROOT x.1 = f32[] parameter(0)\n}", "HLO text"),
    "a jaxpr": ("{ lambda ; a:f32[4]. let b:f32[4] = tanh a in (b,) }", "a jaxpr"),
    "LLVM IR": ("define i32 @f(i32 %x) {\n  ret i32 %x\n}", "LLVM IR"),
    "Markdown with prose": (f"Try this:\n```mlir\n{CLEAN}```\n", "this is Markdown"),
    "a web page": ("<!DOCTYPE html>\n<html></html>", "a web page"),
    "a repr": (repr(CLEAN), "quoted string"),
    "line numbers": ("1 module {\n2 }", "start with their numbers"),
    "a prompt": (f"$ mlir-opt a.mlir\n{CLEAN}", "a prompt"),
    "a merge conflict": (f"<<<<<<< HEAD\n{CLEAN}=======\n>>>>>>> b\n", "merge conflict"),
    "an abridged line": (CLEAN.replace("%x, %x", "..."), "left out"),
    "a dump of one function": ("func.func @f() { call @g() : () -> () return }", "module-scope"),
    "several dumps": (
        f"{CLEAN}// -----// IR Dump After X //----- //\n{CLEAN}",
        "--split-input-file",
    ),
    "op that crashes MLIR's parser": (
        "func.func @f(%t: tensor<4xf32>, %i: tensor<4xi32>) {\n%0 = linalg.elementwise <add> ins(%t, %i : tensor<4xf32>, tensor<4xi32>) outs(%t : tensor<4xf32>) -> tensor<4xf32> return }",
        "in.mlir:2:6: error: 'linalg.elementwise' op cannot add",
    ),
    "a part of HLO": ("add {\n  ROOT b = f32[] add(a, a)\n}", "HLO text"),
    "a PyTorch graph": ("graph(%x : Tensor):\n  return (%x)", "PyTorch graph"),
    "a quote in a mail": ("> module {\n> }", "marks of a quote"),
    "a log": ("2025-01-01T00:00:00Z module {}", "times of a log"),
    "HTML's escapes": ("func.func private @f(tensor&lt;f32&gt;)", "escaped for HTML"),
    "cut in a signature": ("func.func @f(%x: i32", "cut short"),
    "bytecode through PowerShell": ("ML\u2229R\rMLIR\0".encode("utf-16"), "saved as text"),
    "an op without its dialect": ("func @f() { return }", "starts with its dialect"),
    "YAML": ("name: x\n", "does not look like MLIR"),
    "foreign dialect": ('"my.op"() : () -> ()', "--allow-unregistered-dialect"),
    "archive": (gzip.compress(CLEAN.encode(), mtime=0), "a compressed file"),
    "damaged bytecode": (bytecode(parse(CLEAN, "a"))[:60], "this is bytecode by MLIR"),
}


@pytest.mark.parametrize("source, cause", WRONG.values(), ids=WRONG)
def test_the_message_names_the_cause(source, cause):
    message = refusal(source)
    assert cause in message
    assert "another MLIR version" not in message or source is WRONG["damaged bytecode"][0]


def test_a_mistake_in_an_older_file_is_not_blamed_on_its_version():
    older = "func.func @f(%s: f32) { %0 = vector.splat %t : vector<4xf32> return }"
    assert "undeclared" in refusal(older) and "version" not in refusal(older)


@pytest.mark.parametrize("generic", [False, True])
def test_a_dump_of_one_function_gets_what_it_refers_to(generic):
    module = parse(
        """memref.global "private" @w : memref<2xf32>
        func.func private @"a g"(i32, f32) -> (i32, i32)
        func.func @f(%x: i32, %y: f32) {
          %0:2 = call @"a g"(%x, %y) {my.doc = "call @h() : () -> ()"} : (i32, f32) -> (i32, i32)
          %1 = memref.get_global @w : memref<2xf32>
          call @f(%0#1, %y) : (i32, f32) -> ()
          return
        }""",
        "a",
    )
    dump = module.body.operations[2].get_asm(print_generic_op_form=generic, use_local_scope=True)
    _, chunk = split(f"// -----// IR Dump After CSE (cse) //----- //\n{dump}")
    assert sorted(map(str, parse(chunk.text, "a").body)) == sorted(map(str, module.body))


@pytest.mark.parametrize("generic", [False, True])
def test_so_does_a_dump_of_any_dialects_function(generic):
    module = parse(
        """llvm.func @l(i32) -> i32
        llvm.mlir.global @g(1 : i32) : i32
        util.global private @w = 1 : i32
        func.func private @f(f32) -> f32
        llvm.func @a(%x: i32) {
          %0 = llvm.call @l(%x) : (i32) -> i32
          %1 = llvm.mlir.addressof @g : !llvm.ptr
          llvm.return
        }
        util.func @b() {
          %0 = util.global.load immutable @w : i32
          %1 = func.constant @f : (f32) -> f32
          util.return
        }""",
        "a",
    )
    for function in list(module.body)[-2:]:
        dump = function.get_asm(print_generic_op_form=generic, use_local_scope=True)
        _, chunk = split(f"// -----// IR Dump After CSE (cse) //----- //\n{dump}")
        assert len(parse(chunk.text, "a").body.operations) == 3


def test_unreadable_and_oversized_files(tmp_path):
    with pytest.raises(EqoptError, match="No such file"):
        read_source(tmp_path / "missing")
    with pytest.raises(EqoptError, match="Is a directory"):
        read_source(tmp_path)
    with open(tmp_path / "sparse", "wb") as file:
        file.truncate(MAX_BYTES + 1)
    with pytest.raises(EqoptError, match="larger than the limit"):
        read_source(tmp_path / "sparse")


def chain(first, step, count):
    return "\n".join([first, *(step.format(n + 1, n) for n in range(count))])


DEEP = 10_000
BEYOND = {
    "regions": "module {\n" * DEEP + "}" * DEEP,
    "regions never closed": "module {" * DEEP,
    "closers in comments and strings": 'module attributes {a.b = "}\\"}"} { // }}\n' * DEEP,
    "types": f"func.func private @f({'tuple<' * DEEP}{'>' * DEEP})",
    "function types": f"func.func private @f({'tuple<() -> ' * DEEP}i1{'>' * DEEP})",
    "arrays": f"module attributes {{a.b = {'[' * DEEP}{']' * DEEP}}} {{}}",
    "aliases": chain("!t0 = i1", "!t{} = tuple<!t{}>", DEEP),
    "locations": chain("#l0 = loc(unknown)", '#l{} = loc("n"(#l{}))', DEEP),
    "doubling aliases": chain("#a0 = [1]", "#a{0} = [#a{1}, #a{1}]", 60),
    "affine sum": f"#m = affine_map<(i, j) -> (i{' + j mod 3' * 100_000})>",
    "affine sum on many lines": "#m = affine_map<(i)[s] -> (i" + " floordiv s\n" * 100_000 + ")>",
    "after a string that never ends": '"' + '\\"' * 100_000 + "\n" + "(" * DEEP,
    "affine negation": f"#m = affine_map<(i) -> ({'- ' * 100_000}i)>",
}


@pytest.mark.parametrize("text", BEYOND.values(), ids=BEYOND)
def test_beyond_the_limits(text):
    message = refusal(text)
    assert message.startswith("in.mlir:") and "the limit of" in message


def test_many_lines_take_little_memory():
    text = b"//\n" * (limits.MAX_LINES + 1)
    tracemalloc.start()
    try:
        assert "limit of 5,000,000 lines" in refusal(text)
        limits.check_text(text[: len(text) // 20].decode(), "a")
        assert tracemalloc.get_traced_memory()[1] < 3 * len(text)
    finally:
        tracemalloc.stop()


def test_up_to_the_limits():
    depth = limits.MAX_NESTING
    assert render(parse("module {" * depth + "}" * depth, "a")).count("module") == depth
    assert parse(f'// {"{" * DEEP}\nmodule attributes {{a.b = "{"(" * DEEP}"}} {{}}', "a")
    terms = " + j mod 3" * (limits.MAX_AFFINE_OPERATORS // 2 - 1)
    assert render(parse(f"module attributes {{a.b = affine_map<(i, j) -> (i{terms})>}} {{}}", "a"))


def test_deep_bytecode():
    depth = limits.MAX_NESTING + 50
    deep = ir.Module.parse("module {" * depth + "}" * depth, ir.Context())
    assert "nested deeper" in refusal(bytecode(deep))


def test_a_complex_constant_can_be_read():
    module = parse("module attributes {my.z = dense<(1.0, 2.0)> : tensor<complex<f32>>} {}", "a")
    assert module.operation.attributes["my.z"].is_splat


@pytest.mark.parametrize("alignment", [4, 64])
def test_large_bytecode_passes_through_unchanged(alignment, tmp_path, capsysbinary):
    blob = bytes(range(256)).hex() * 8192
    text = (
        weights(alignment).replace("0102", blob).replace("tensor<2x", f"tensor<{len(blob) // 2}x")
    )
    code, path = bytecode(parse(text, "in.mlir")), tmp_path / "in.mlirbc"
    path.write_bytes(code)
    for destination in (["-o", str(path)], []):
        assert main([str(path), "--emit-bytecode", "--rules", "none", *destination]) == 0
    assert path.read_bytes() == capsysbinary.readouterr().out == code
    assert main([str(path), "--emit-bytecode", "--rules", "none", "-o", "/dev/full"]) == 1
