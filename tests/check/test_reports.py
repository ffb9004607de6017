"""Programs that optimisers have got wrong, broken or missed. `run_case.py` explains the headers."""

import subprocess

import numpy as np
import pytest
import run_case
from executors import MLIR_BIN
from support import ROOT, optimised

from eqopt.check import check_modules
from eqopt.check.evaluate import RETURNED, evaluate
from eqopt.check.program import Program
from eqopt.check.refinement import difference
from eqopt.egraph.terms.values import Value, dtype_of, wrap
from eqopt.frontend.text.parse import parse

FOLDER = ROOT / "tests/cases/reports"
CASES = {path.stem: run_case.Case.read(path) for path in sorted(FOLDER.glob("*.mlir"))}


@pytest.mark.parametrize("name", CASES)
def test_case_holds(name, monkeypatch):
    if not (MLIR_BIN / "mlir-runner").exists():
        pytest.skip("needs mlir-runner from Debian's mlir-22-tools, or in $MLIR_BIN")
    run_tool = run_case.run

    def run(what, *rest, **options):  # in this process, which saves starting eqopt
        return (
            optimised(CASES[name].text).ir
            if what == "optimiser"
            else run_tool(what, *rest, **options)
        )

    monkeypatch.setattr(run_case, "run", run)
    assert run_case.check(CASES[name], ["eqopt"], timeout=60)


def value_of(numbers, type_):
    return Value(wrap(numbers, type_.width) if type_.is_int else np.array(numbers, dtype_of(type_)))


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.args])
def test_evaluator_gives_the_stated_results(name):
    program = Program(parse(CASES[name].text, name))
    signature = program.symbols["main",].attributes["function_type"].value
    for args, gives in zip(CASES[name].args, CASES[name].gives):
        arguments = list(map(value_of, args, map(program.contents, signature.inputs)))
        outcome = evaluate(program, ("main",), arguments)
        assert outcome.ending == RETURNED, outcome
        wanted = map(value_of, gives, map(program.contents, signature.results))
        assert not any(map(difference, wanted, outcome.outputs.values()))


CANONICALIZER_GETS_WRONG = {
    "wrong-int-to-float-double-rounding",
    "wrong-tosa-float-zero-identities",
}


@pytest.mark.parametrize("name", [name for name in CASES if name.startswith("wrong-")])
def test_check_judges_the_canonicalizer(name):
    from iree.compiler.tools.binaries import find_tool

    command = [find_tool("iree-opt"), "--canonicalize", FOLDER / f"{name}.mlir"]
    after = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    verdict = check_modules(parse(CASES[name].text, name), parse(after, "<canonical>"))
    assert verdict.status == ("counterexample" if name in CANONICALIZER_GETS_WRONG else "refines")
