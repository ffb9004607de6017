"""`eqopt audit`, on the real canonicalizer and on wrappers with planted faults."""

import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
from support import command, function, op_names

from eqopt.audit import seeds
from eqopt.audit.child import Command
from eqopt.audit.cuts import Cutter
from eqopt.audit.examiner import Examiner
from eqopt.audit.optimiser import Optimiser
from eqopt.audit.reduction import reduced
from eqopt.frontend.bindings import ir
from eqopt.options import Options
from eqopt.rules.registry import select

NATIVE = Path(ir.__file__).parent / "_mlir_libs" / "iree-opt"
needs_native = pytest.mark.skipif(not NATIVE.exists(), reason="needs iree-opt")
needs_sed = pytest.mark.skipif(not shutil.which("sed"), reason="needs sed")

FOUNDING = """
%n = arith.constant 6 : index
%mask = tensor.splat %p[%n] : tensor<?xi1>
%r = arith.select %mask, %a, %b : tensor<?xi1>, tensor<?xi32>
"""


def among_fifty(middle):
    def steps(start):
        kinds = ("muli", "xori", "addi")
        return [
            f"%v{n + 1} = arith.{kinds[n % 3]} %v{n}, %y : i32" for n in range(start, start + 24)
        ]

    body = [*steps(0), middle, *steps(24), "return %r, %v48 : tensor<?xi32>, i32"]
    arguments = "%p: i1, %a: tensor<?xi32>, %b: tensor<?xi32>, %v0: i32, %y: i32"
    return function(arguments, "\n".join(body), "tensor<?xi32>, i32")


PLANTED = among_fifty("%r = arith.maxsi %a, %b : tensor<?xi32>")


def examiner(line, seconds=60):
    optimiser = Optimiser(Command.of(line, "--opt", seconds, 4096))
    return Examiner(optimiser, None, Options(rules="none", allow_unregistered_dialect=True))


def shell(script):
    return shlex.join(["sh", "-c", script])


def on_maxsi(action):
    return shell(f'text=$(cat); case $text in *maxsi*) {action};; esac; printf "%s\\n" "$text"')


@needs_native
def test_the_founding_regression_is_found_among_fifty_ops(tmp_path):
    (source := tmp_path / "in.mlir").write_text(among_fifty(FOUNDING))
    (out := tmp_path / "out").mkdir()
    (out / "report.json").write_text(json.dumps({"findings": [{"file": "crash-1.mlir"}]}))
    for name in ("crash-1.mlir", "crash-2.mlir"):
        (out / name).write_text("")
    opt = f"{shlex.quote(str(NATIVE))} --canonicalize"
    done = command(
        "audit", "--opt", opt, "--baseline", f"{opt}=top-down=false", source, "-o", out, "-j1"
    )
    assert done.returncode == 1, done.stderr
    assert "3 ops, where the baseline leaves 1" in done.stdout.splitlines()[0]
    reproducer = (out / "regression-1.mlir").read_text()
    assert op_names(reproducer) == ["tensor.splat", "arith.select"]
    assert reproducer.startswith(f"// RUN: {opt} < %s")
    report = json.loads((out / "report.json").read_text())
    assert (report["version"], report["counts"]["regression"], report["programs"]) == (1, 1, 1)
    assert any("select_on_splat" in finding["rules"] for finding in report["findings"])
    assert [path.name for path in out.glob("crash*")] == ["crash-2.mlir"]


@needs_sed
@pytest.mark.parametrize(
    ("line", "kind", "came"),
    [
        ("sed s/arith.maxsi/arith.maxui/", "wrong", "counterexample"),
        ("sed s/arith.maxsi/arith.addf/", "invalid", "arith.addf"),
        (on_maxsi("kill -SEGV $$"), "crash", "Segmentation fault"),
        (on_maxsi("exit 3"), "crash", "status 3"),
        (r"sed -E 's/maxsi (%\w+), (%\w+)/maxsi \2, \1/'", "unstable", "second run"),
    ],
)
def test_a_planted_fault_is_found_and_reduced(line, kind, came):
    auditor = examiner(line)
    clean = function("%x: i32", "%r = arith.addi %x, %x : i32", "i32")
    first, second, third = auditor.examine([("", clean), ("", PLANTED), ("", clean)])
    assert not first.findings and not third.findings
    [finding] = second.findings
    small = reduced(finding, auditor)
    assert (small.kind, op_names(small.program)) == (kind, ["arith.maxsi"])
    assert came in small.came


def test_a_child_is_held_to_its_limits():
    assert Command.of(shell("sleep 60"), "", 0.1, 4096)("").ending == "it did not end in time"
    greedy = shlex.join([sys.executable, "-c", "bytearray(400 << 20)"])
    assert "MemoryError" in Command.of(greedy, "", 60, 200)("").diagnostics
    assert Command.of(greedy, "", 60, 800)("").status == 0


@needs_native
@pytest.mark.parametrize(
    ("before", "status"), [("", "invalid"), ("sed s/maxsi/bogus/ |", "skipped")]
)
def test_a_program_that_the_command_cannot_read_is_only_skipped(before, status):
    tool = shlex.quote(str(NATIVE))
    line = shell(f'text=$({before} {tool}) && echo "$text" | sed s/maxsi/addf/ | {tool}')
    assert examiner(line).optimiser.on(PLANTED).status == status


def test_a_command_is_never_given_to_a_shell(tmp_path):
    run = Command.of(f"echo a; touch {tmp_path}/made $HOME", "", 60, 4096)("")
    assert run.output.endswith("$HOME\n") and not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("opt", "said"),
    [
        ("no-such-optimiser", "there is no program"),
        ("cat 'open", "no closing quotation"),
        ("cat --no-such-flag", "fails on a trivial program"),
    ],
)
def test_a_bad_command_is_a_usage_error(tmp_path, opt, said):
    done = command("audit", "--opt", opt, "-o", tmp_path)
    assert done.returncode == 2 and said in done.stderr and "Traceback" not in done.stderr


def test_cuts_reach_into_regions_and_keep_callees():
    text = """
    func.func @main(%c: i1, %x: i32) -> i32 {
      %r = scf.if %c -> i32 {
        %a = func.call @twice(%x) : (i32) -> i32
        %b = arith.muli %a, %x : i32
        scf.yield %b : i32
      } else { scf.yield %x : i32 }
      return %r : i32
    }
    func.func private @twice(%x: i32) -> i32 { %r = arith.addi %x, %x : i32
      return %r : i32 }
    """
    parts = [op_names(part) for cut in Cutter(text).cuts() if (part := cut())]
    for wanted in (["arith.muli"], ["func.call", "arith.addi"], ["scf.if", "arith.muli"]):
        assert wanted in parts


def test_seeded_programs_hold_the_founding_pair_and_repeat():
    rules = select("select_on_splat,splat_shape_refinement", ())
    programs = seeds.programs(rules, 8, 0, 0)
    assert len(programs) == 8 and programs == seeds.programs(rules, 8, 0, 0)
    assert any(
        "select_on_splat, with constant" in origin and "tensor.splat" in text
        for origin, text in programs
    )


def test_a_seeded_instance_repeats_no_operand_needlessly():
    programs = seeds.programs(select("select_on_splat", ()), 2, 0, 0)
    selects = re.findall(r"select %\w+, (%\w+), (%\w+)", programs[1][1])
    assert any(first != second for first, second in selects)


@needs_native
@pytest.mark.parametrize(
    ("body", "result", "kinds"),
    [
        ("%c = arith.constant 0.846660733 : f32\n%r = math.asinh %c : f32", "f32", []),
        (
            "%z = arith.constant 0 : i8\n"
            "%f = linalg.fill ins(%z : i8) outs(%x : tensor<4x1xi8>) -> tensor<4x1xi8>\n"
            "%r = tensor.concat dim(0) %f : (tensor<4x1xi8>) -> tensor<4x?xi8>",
            "tensor<4x?xi8>",
            ["invalid"],
        ),
    ],
)
def test_the_last_bit_of_a_library_is_no_fault_and_a_wrong_type_no_crash(body, result, kinds):
    program = function("%x: tensor<4x1xi8>", body, result)
    [examined] = examiner(f"{NATIVE} --canonicalize").examine([("a test", program)])
    assert [finding.kind for finding in examined.findings] == kinds
