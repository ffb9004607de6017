import signal
import subprocess
import sys
import time

import pytest
from support import ROOT, command, function, op_names, rule_file

import eqopt
from eqopt.cli import main

EXAMPLE = ROOT / "examples" / "splat-select.mlir"
GROWING = '''
    @rule
    def grows(x, y):
        """True, and never done."""
        return equal(arith.divui(x, y), arith.divui(arith.addi(arith.subi(x, y), y), y))
'''
DIVISION = function(
    "%x: i32, %y: i32",
    "%c = arith.constant 0 : i32\n%s = arith.addi %x, %c : i32\n%r = arith.divui %s, %y : i32",
    "i32",
)


def test_reads_standard_input_and_keeps_statistics_off_standard_output():
    run = command("--stats", stdin=EXAMPLE.read_text())
    assert run.returncode == 0
    assert op_names(run.stdout) == ["arith.select"]
    assert "stop reason: saturated" in run.stderr
    assert "select_on_splat" in run.stderr


def test_version():
    assert command("--version").stdout == f"eqopt {eqopt.__version__}\n"


def test_help_loads_neither_mlir_nor_numpy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "eqopt", "--help"],
        capture_output=True,
        text=True,
    )
    assert "--load-rules" in run.stdout
    assert "iree" not in run.stderr and "numpy" not in run.stderr


@pytest.mark.parametrize(
    ("source", "flags", "status", "message"),
    [
        ("func.func @f( {", [], 1, "in.mlir:1:"),
        (function("%x: f32", "%r = arith.addi %x, %x : f32", "f32"), [], 1, "in.mlir:2:"),
        (None, [], 1, "No such file"),
        ("", ["--rules", "select_on_spalt"], 2, "did you mean 'select_on_splat'"),
        ("", ["--cost", "speed"], 2, "unknown cost 'speed'"),
        ("", ["--node-limit", "0"], 2, "--node-limit must be above 0"),
        ("", ["--load-rules", "absent.py"], 1, "absent.py: error"),
        ("// -----\nfunc.func @f( {", ["--split-input-file"], 1, "in.mlir:2:"),
    ],
)
def test_bad_input_gives_one_message_and_spares_the_output(
    source, flags, status, message, tmp_path, capsys
):
    path, output = tmp_path / "in.mlir", tmp_path / "out.mlir"
    if source is not None:
        path.write_text(source)
    output.write_text("precious")
    assert main([str(path), "-o", str(output), *flags]) == status
    error = capsys.readouterr().err
    assert message in error and error.count("error:") == 1
    assert output.read_text() == "precious"


def test_empty_file_gives_an_empty_module(tmp_path, capsys):
    (tmp_path / "empty.mlir").touch()
    assert main([str(tmp_path / "empty.mlir")]) == 0
    assert capsys.readouterr().out.split() == ["module", "{", "}"]


def test_bitwidth_flag_without_a_value_does_not_take_the_file(tmp_path, capsys):
    (tmp_path / "in.mlir").write_text(function("%r: i4", "", "i4"))
    assert main(["--convert-int-bitwidth", str(tmp_path / "in.mlir")]) == 0
    assert "i8" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("source", "line"),
    [
        ("x = (", 2),
        ("\nraise ValueError('no')", 3),
        ("@rule\ndef unbound(x, y):\n    return improve(arith.negf(x), y)", 2),
        (
            "@computed\ndef broken(t):\n    return 1 / 0\n@rule\ndef raises(x, y):\n    return improve(arith.divui(x, y), x, broken(x.type))",
            4,
        ),
    ],
)
def test_an_error_in_a_rule_file_names_its_line(source, line, tmp_path):
    path = rule_file(tmp_path, source)
    with pytest.raises(eqopt.EqoptError, match=f"user_rules.py:{line}: error"):
        eqopt.optimize(DIVISION, load_rules=[path])


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"node_limit": 100}, "node-limit"),
        ({"iteration_limit": 5}, "iteration-limit"),
        ({"timeout": 1e-9}, "timeout"),
    ],
)
def test_a_spent_budget_still_gives_a_program_and_says_so(limit, reason, tmp_path):
    result = eqopt.optimize(DIVISION, load_rules=[rule_file(tmp_path, GROWING)], **limit)
    assert result.stop_reason == reason
    assert reason in result.notes[0]
    assert op_names(result.ir)[-1] == "arith.divui"
    assert result.cost_after < result.cost_before or reason == "timeout"


def test_interrupt_ends_the_process_without_a_traceback(tmp_path):
    started = tmp_path / "started"
    rules = rule_file(tmp_path, f"open({str(started)!r}, 'w').close()\nif True:{GROWING}")
    (tmp_path / "in.mlir").write_text(DIVISION)
    arguments = [
        tmp_path / "in.mlir",
        "--load-rules",
        rules,
        "--iteration-limit",
        "999999999",
        "--node-limit",
        "999999999",
    ]
    process = subprocess.Popen([sys.executable, "-m", "eqopt", *arguments], stderr=subprocess.PIPE)
    while not started.exists() and process.poll() is None:
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1] == b""
    assert process.returncode == -signal.SIGINT
