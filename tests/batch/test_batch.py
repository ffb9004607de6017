"""Batches, with real worker processes and a real Dask cluster on localhost."""

import json
import os
import pty
import select
import signal
import subprocess
import sys
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

import eqopt
from eqopt.batch.journal import JOURNAL_NAME
from eqopt.batch.recipe import make_recipe
from eqopt.batch.supervisor import Crew
from eqopt.cli import main

# Each multiplier below makes the rule's guard misbehave in its own way.
RULES = '''
import os, signal, time
from pathlib import Path
from eqopt.rules import arith, computed, const, equal, rule

kept = []

@computed
def is_one(c):
    match int(c.scalar):
        case 901:
            os.kill(os.getpid(), signal.SIGSEGV)
        case 902:
            time.sleep(1000)
        case 903:
            kept.append(b"x" * 1_000_000_000)
            time.sleep(1000)
        case 904:
            kept.append(b"x" * 100_000_000)
        case 905 if (gate := Path(os.environ.get("GATE", "."))).name:
            (gate / f"{os.getpid()}.waiting").touch()
            while not (gate / "open").exists():
                time.sleep(0.02)
        case 906:
            Path("in/edited.mlir").write_text("// saved meanwhile")
    print("a rule may print")
    return c.scalar == 1

@rule
def times_one(x, c):
    """One is the unit of multiplication."""
    return equal(arith.muli(x, const(c)), x, is_one(c))
'''


def program(factor):
    return f"""func.func @f(%x: i32) -> i32 {{
      %c = arith.constant {factor} : i32
      %r = arith.muli %x, %c : i32
      return %r : i32
    }}"""


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my_rules.py").write_text(RULES)


OURS = {"rules": "times_one", "load_rules": ["my_rules.py"]}
OUR_FLAGS = ["--rules", "times_one", "--load-rules", "my_rules.py"]


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def tree(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def outcomes(reports):
    return {Path(report.input).stem: report.failure or report.status for report in reports}


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_tree_is_mirrored_and_reported(capfd):
    write({"in/a.mlir": program(1), "in/sub/é b.mlir": program(3), "in/bad.mlir": "oops", "in/x.txt": ""})  # fmt: skip
    arguments = ["batch", "in", "-o", "in/out", "-j", "2", "--check", "--report", "r.jsonl"]
    assert main([*arguments, *OUR_FLAGS]) == 1
    printed = capfd.readouterr()
    assert printed.out == ""
    assert "in/bad.mlir:1:1: error" in printed.err
    assert "2 optimised, 0 skipped, 1 failed" in printed.err

    outputs = tree("in/out")
    assert outputs.keys() == {"a.mlir", "sub/é b.mlir", JOURNAL_NAME}
    assert outputs["a.mlir"].decode() == eqopt.optimize(program(1), **OURS).ir
    a, bad, _ = map(json.loads, Path("r.jsonl").read_text().splitlines())
    assert (a["version"], a["stop_reason"], a["check"]) == (1, "saturated", "refines")
    assert (a["cost_before"]["ops"], a["cost_after"]["ops"]) == (1, 0)
    assert a["rules_fired"] == eqopt.optimize(program(1), **OURS).rules_fired != {}
    assert a["seconds"] > 0
    assert (bad["status"], bad["failure"], bad["output"]) == ("failed", "error", None)

    Path("in/bad.mlir").unlink()
    assert main([*arguments, *OUR_FLAGS]) == 0  # and the outputs are not taken for inputs
    assert "0 optimised, 2 skipped, 0 failed" in capfd.readouterr().err


def test_a_crash_or_a_limit_costs_one_file():
    factors = {"a": 1, "crash": 901, "hang": 902, "hog": 903, "z": 1}
    write({f"in/{name}.mlir": program(factor) for name, factor in factors.items()})
    reports = eqopt.optimize_batch(
        ["in", "in/gone.mlir"], "out", jobs=2, time_limit=8, memory_limit=400, **OURS
    )
    assert outcomes(reports) == {
        "a": "optimised",
        "crash": "crash",
        "gone": "error",
        "hang": "time-limit",
        "hog": "memory-limit",
        "z": "optimised",
    }
    assert "Segmentation fault" in reports[1].messages[0]
    assert tree("out").keys() == {"a.mlir", "z.mlir", JOURNAL_NAME}


def test_what_a_worker_keeps_does_not_add_up():
    # A type of its own for each, or the rule would be asked only once.
    write({f"in/{n}.mlir": program(904).replace("i32", f"i{32 + n}") for n in range(6)})
    seen = []

    def measure(report, total):
        workers = [child for child in psutil.Process().children() if not has_ended(child)]
        seen.extend(w.pid for w in workers if "eqopt.batch.worker" in " ".join(w.cmdline()))

    reports = eqopt.optimize_batch("in", "out", jobs=1, memory_limit=600, progress=measure, **OURS)
    assert set(outcomes(reports).values()) == {"optimised"}
    assert 1 < len(set(seen)) < 6  # warm, but not for ever


def test_a_rerun_skips_only_what_is_unchanged():
    write({f"in/{name}.mlir": program(1) for name in ("same", "edited", "removed", "damaged")})

    def run(**settings):
        return outcomes(eqopt.optimize_batch("in", "out", jobs=1, **OURS, **settings))

    run()
    write({"in/edited.mlir": program(2), "out/damaged.mlir": "oops"})
    Path("out/removed.mlir").unlink()
    with open(f"out/{JOURNAL_NAME}", "a") as journal:
        journal.write('{"version": 1, "outp')
    assert run() == {
        "same": "skipped",
        "edited": "optimised",
        "removed": "optimised",
        "damaged": "optimised",
    }
    Path("my_rules.py").write_text(RULES + "# changed")
    assert run()["same"] == "optimised"
    assert run(mlir_print_op_generic=True)["same"] == "optimised"
    assert run(mlir_print_op_generic=True, force=True)["same"] == "optimised"


def test_in_place_converts_once_and_keeps_bytecode():
    narrow = "func.func private @f(i4)"
    write({"in/text.mlir": narrow, "in/part.mlir": f"{narrow}\n// -----\noops"})
    Path("in/code.mlirbc").write_bytes(eqopt.optimize(narrow, rules="none", emit_bytecode=True).ir)
    for status in ("optimised", "skipped"):
        reports = eqopt.optimize_batch(
            "in", in_place=True, jobs=1, convert_int_bitwidth="4:8,8:16", split_input_file=True
        )
        assert outcomes(reports) == {"code": status, "part": "error", "text": status}
    assert "@f(i8)" in Path("in/text.mlir").read_text()
    assert Path("in/code.mlirbc").read_bytes().startswith(b"ML\xefR")
    assert Path("in/part.mlir").read_text().endswith("oops")


def test_in_place_keeps_an_edit_and_a_rerun_keeps_a_warning():
    write({"in/edited.mlir": program(906), "in/early.mlir": program(1)})
    Path("in/._early.mlir").write_bytes(b"\0\5\26\7\0\2\0\0Mac OS X")
    Path("in/.#early.mlir").symlink_to("someone@somewhere.1")
    settings = {"in_place": True, "jobs": 1, "iteration_limit": 1, **OURS}
    early, edited = eqopt.optimize_batch("in", **settings)
    assert (edited.failure, edited.output) == ("error", None) and "has changed" in edited.messages[
        0
    ]
    assert Path("in/edited.mlir").read_text() == "// saved meanwhile"
    again, _ = eqopt.optimize_batch("in", **settings)
    assert again.status == "skipped" and again.messages == early.messages
    assert "stopped early" in again.messages[0]


def test_patterns_and_a_profile_reach_the_workers_and_their_changes_show():
    cases = Path(__file__).parent.parent / "own" / "cases"
    write({"in/a.mlir": (cases / "grid.mlir").read_text(), "cost.toml": "version = 1"})
    write({"grid.pdl": (cases / "grid.pdl").read_text()})
    options = eqopt.Options(
        load_rules=["grid.pdl"], cost="./cost.toml", pure="grid.*", allow_unregistered_dialect=True
    )
    recipe = make_recipe(options, False, 600, None)
    for name in ("grid.pdl", "cost.toml"):
        key = make_recipe(options, False, 600, None).key("")
        write({name: Path(name).read_text() + "\n"})
        assert make_recipe(options, False, 600, None).key("") != key
    Path("grid.pdl").unlink(), Path("cost.toml").unlink()  # as on another machine
    crew = Crew(recipe)
    try:
        crew.start(1)
        assert "FlipTwice" in crew.optimise("a", Path("in/a.mlir").read_bytes()).report.rules_fired
    finally:
        crew.dismiss()


def test_files_from_several_folders_and_a_cost_function():
    write({"p/x.mlir": program(1), "q/x.mlir": program(2)})
    reports = eqopt.optimize_batch(
        ["p/x.mlir", "q/x.mlir"], "out", jobs=1, cost=lambda head: 7, emit_bytecode=True, **OURS
    )
    assert [report.cost_after["work"] for report in reports] == [0, 7]
    assert tree("out").keys() == {"p/x.mlirbc", "q/x.mlirbc", JOURNAL_NAME}


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ("in", "either a folder"),
        ("in -o out --in-place", "either a folder"),
        ("in -o in", "would overwrite this input"),
        ("in -o link", "would overwrite this input"),
        ("in -o in/sub", "would overwrite this input"),
        ("in/a.mlir in/a.mlirbc -o out", "both in/a.mlir and in/a.mlirbc"),
        ("in -o out --report in/a.mlir", "the report would overwrite"),
        ("in -o out -j 0", "above 0"),
        ("in -o out -j 1 --rules nonsense", "unknown rule"),
        ("in -o out -j 1 --memory-limit 1", "needs to start"),
    ],
)
def test_refusals_touch_nothing(arguments, cause, capsys):
    write({"in/a.mlir": program(1), "in/sub/a.mlir": program(1)})
    Path("link").symlink_to("in")
    before = tree(".")
    assert main(["batch", *arguments.split()]) == 2
    assert cause in capsys.readouterr().err
    assert tree(".") == before


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_an_interrupted_batch_goes_on_where_it_was(how, tmp_path):
    write({"in/first.mlir": program(1) + " " * 99, "in/stuck.mlir": program(905)})
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    with subprocess.Popen(
        [
            sys.executable,
            "-m",
            "eqopt",
            "batch",
            "in",
            "-o",
            "out",
            "-j",
            "1",
            "--report",
            "r.jsonl",
            *OUR_FLAGS,
        ],
        env={**os.environ, "GATE": str(tmp_path)},
        stderr=terminal,
    ) as batch:
        try:
            wait_until(lambda: batch.poll() is not None or list(tmp_path.glob("*.waiting")))
            assert batch.returncode is None, os.read(screen, 1 << 16).decode()
            [waiting] = tmp_path.glob("*.waiting")
            worker = psutil.Process(int(waiting.stem))
            wait_until(Path("out/first.mlir").exists)
            wait_until(
                lambda: select.select([screen], [], [], 0)[0] and b"/2 [" in os.read(screen, 999)
            )  # the bar
            batch.send_signal(how)
            assert batch.wait(60) == (-how if how == signal.SIGKILL else 128 + how)
        finally:
            batch.kill()
    wait_until(lambda: has_ended(worker))
    os.write(terminal, b".")  # so that there is something to read
    shown = os.read(screen, 1 << 16).decode()
    os.close(screen), os.close(terminal)
    assert "Traceback" not in shown
    if how != signal.SIGKILL:
        assert "1 optimised" in shown and "interrupted" in shown
        assert json.loads(Path("r.jsonl").read_text())["output"] == "out/first.mlir"
    reports = eqopt.optimize_batch("in", "out", jobs=1, **OURS)
    assert outcomes(reports) == {"first": "skipped", "stuck": "optimised"}


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers, which run in a folder where no path of the batch exists."""
    distributed = pytest.importorskip("distributed", reason="needs the 'dask' extra")
    elsewhere, processes = tmp_path / "elsewhere", []
    elsewhere.mkdir()

    def dask(*arguments):
        command = [
            sys.executable,
            "-m",
            "dask",
            *arguments,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
        ]
        command += ["--dashboard-address", "127.0.0.1:0", "--scheduler-file", "scheduler.json"]
        environment = {**os.environ, "GATE": str(elsewhere)}
        processes.append(subprocess.Popen(command, cwd=elsewhere, env=environment))

    try:
        dask("scheduler", "--port", "0")
        for _ in range(2):
            dask("worker", "--nthreads", "1", "--no-nanny", "--local-directory", ".")
        with distributed.Client(scheduler_file=elsewhere / "scheduler.json", timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        yield address, elsewhere, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(cluster):
    address, elsewhere, workers = cluster
    factors = [*range(1, 20), 901, 905]
    write({f"in/{n % 3}/{n}.mlir": program(n) for n in factors})
    settings = {**OURS, "mlir_print_debuginfo": True}
    with ThreadPoolExecutor(1) as thread:
        batch = thread.submit(eqopt.optimize_batch, "in", "far", scheduler=address, **settings)
        try:
            [waiting] = wait_until(lambda: list(elsewhere.glob("*.waiting")))
            parent = psutil.Process(int(waiting.stem)).ppid()
            [busy] = [worker for worker in workers if worker.pid == parent]
            busy.kill()
            wait_until(lambda: len(list(elsewhere.glob("*.waiting"))) == 2)  # the other has it now
        finally:
            (elsewhere / "open").touch()
        far = batch.result(120)

    near = eqopt.optimize_batch("in", "near", jobs=1, **settings)
    assert outcomes(far) == outcomes(near)
    assert [report.input for report in far if report.failure] == ["in/1/901.mlir"]
    assert tree("far") == tree("near") and b"muli" not in tree("far")["1/1.mlir"]
    [survivor] = [worker for worker in workers if worker is not busy]
    assert not [
        child
        for child in psutil.Process(survivor.pid).children()
        if not has_ended(child) and "eqopt" in " ".join(child.cmdline())
    ]
