"""`index` has the width that a data layout gives. Without one, the `index` dialect has both."""

import re
import subprocess

import pytest
from executors import MLIR_BIN
from support import op_names, optimised

from eqopt.check import check_modules
from eqopt.frontend.text.parse import parse

# The ops, the type of the result, and its value at 32 and at 64 bits.
CASES = [
    ("%r = index.add %most, %one", "index", -(2**31), 2**31),
    ("%s = index.add %most, %one\n %r = index.cmp slt(%s, %one)", "i1", -1, 0),
    ("%r = index.shru %minus, %one", "index", 2**31 - 1, 2**63 - 1),
    ("%r = index.divu %minus, %most", "index", 2, 2**33 + 4),
    ("%r = index.castu %minus : index to i64", "i64", 2**32 - 2, -2),
    ("%n = index.casts %big : i64 to index\n %r = index.casts %n : index to i64", "i64", 5, 2**32 + 5),
    ("%s = arith.muli %most, %most : index\n %r = arith.index_cast %s : index to i64", "i64", 1, (2**31 - 1) ** 2),
    ("%r = arith.index_castui %minus : index to i64", "i64", 2**32 - 2, -2),
    ("%s = arith.addi %most, %one : index\n %c = arith.cmpi slt, %s, %one : index\n"
     "%r = scf.if %c -> i64 { scf.yield %big : i64 } else { %z = arith.constant 0 : i64\n scf.yield %z : i64 }",
     "i64", 2**32 + 5, 0),
]  # fmt: skip


def module(ops, type_, bits, spelling="index = {} : i64", name="f"):
    layout = f"attributes {{dlti.dl_spec = #dlti.dl_spec<{spelling.format(bits)}>}}" if bits else ""
    return f"""module {layout} {{ func.func @{name}(%x: i64) -> {type_} {{
      %one = index.constant 1
      %minus = index.constant -2
      %most = index.constant 2147483647
      %big = arith.constant 4294967301 : i64
      {ops}
      return %r : {type_} }} }}"""


def constants(text):
    found = re.findall(r"\.constant (-?\d+|true|false)", text)
    return [{"true": -1, "false": 0}.get(word) if word.isalpha() else int(word) for word in found]


@pytest.mark.parametrize(("ops", "type_", "narrow", "wide"), CASES)
def test_a_layout_decides(ops, type_, narrow, wide):
    both = module(ops, type_, 32) + module(ops, type_, 64)
    result = optimised(both, check=True)
    assert (constants(result.ir), op_names(result.ir), result.check) == (
        [narrow, wide],
        [],
        "refines",
    )


def test_the_values_at_32_bits_are_those_of_mlirs_lowering():
    if not (MLIR_BIN / "mlir-opt").exists():
        pytest.skip("needs mlir-opt")
    passes = [f"--convert-{name}-to-llvm=index-bitwidth=32" for name in ("index", "arith", "func")]
    for ops, type_, narrow, _ in CASES[:-1]:
        text = module(ops, type_, None).replace("%x: i64", "")
        # The conversions fold first, at 64 bits, so the constants come in through a call.
        for name, value in re.findall(r"%(\w+) = index.constant (\S+)", text):
            text = text.replace(f"index.constant {value}\n", f"func.call @{name}() : () -> index\n")
            given = f"%c = index.constant {value}\n return %c : index"
            text = f"{text[:-1]} func.func @{name}() -> index {{ {given} }} }}"
        text = text.replace(
            "arith.constant 4294967301 : i64", "llvm.mlir.constant(4294967301) : i64"
        )
        wanted = "i64" if type_ == "i64" else "i32"
        if type_ == "i1":
            text = text.replace("-> i1", "-> i32").replace(
                "return %r : i1", "%w = arith.extsi %r : i1 to i32\n return %w : i32"
            )
        run = [MLIR_BIN / "mlir-runner", "-e", "f", f"--entry-point-result={wanted}"]
        for command in ([MLIR_BIN / "mlir-opt", *passes, "--reconcile-unrealized-casts"], run):
            text = subprocess.check_output(command, input=text, text=True)
        assert int(text) == narrow, ops


@pytest.mark.parametrize(("ops", "type_", "narrow", "wide"), CASES[1:4])
def test_without_a_layout_the_index_dialect_folds_only_where_both_agree(ops, type_, narrow, wide):
    assert op_names(optimised(module(ops, type_, None)).ir)


def test_a_sum_agrees_in_its_low_bits():
    assert constants(optimised(module(*CASES[0][:2], None)).ir) == [2**31]


@pytest.mark.parametrize(("bits", "kept"), [(None, 2), (16, 2), (32, 2), (64, 0), (128, 2)])
def test_a_round_trip_through_index(bits, kept):
    ops = "%n = index.casts %x : i64 to index\n %r = index.casts %n : index to i64"
    assert len(op_names(optimised(module(ops, "i64", bits)).ir)) == kept


@pytest.mark.parametrize(
    "spelling", ["#dlti.dl_entry<index, {} : i32>", '"a" = "index = 8", i64 = 64, index = {}']
)
def test_every_spelling_is_read_and_inner_modules_inherit_it(spelling):
    inner = module(*CASES[2][:2], None)
    outer = f"module attributes {{dlti.dl_spec = #dlti.dl_spec<{spelling.format(32)}>}} {{{inner}}}"
    assert constants(optimised(outer).ir) == [2**31 - 1]


@pytest.mark.parametrize(
    ("bits", "status"), [(32, "counterexample"), (64, "refines"), (128, "undecided")]
)
def test_the_checker_runs_at_the_layouts_width(bits, status):
    trip = "%n = arith.index_cast %x : i64 to index\n %r = arith.index_cast %n : index to i64"
    before, after = (
        parse(module(ops, "i64", bits), "<test>", allow_unregistered=True)
        for ops in (trip, "%r = arith.ori %x, %x : i64")
    )
    assert check_modules(before, after).status == status
