"""Traps and missed chances in StableHLO, and random programs, by the reference interpreter."""

import numpy as np
import pytest
from run_case import Case
from support import ROOT, op_names, optimised

from eqopt.check.program import Program
from eqopt.check.refinement import difference
from eqopt.egraph.terms.values import Value, dtype_of, wrap
from eqopt.frontend.text.parse import parse
from eqopt.hlo.reference import interpret
from eqopt.verify.hlo_fuzz import examine_seed


def value_of(numbers, type_):
    return Value(wrap(numbers, type_.width) if type_.is_int else np.array(numbers, dtype_of(type_)))


@pytest.mark.parametrize("path", sorted(ROOT.glob("tests/cases/hlo/*.mlir")), ids=lambda p: p.stem)
def test_case_holds(path):
    case = Case.read(path)
    output, program = optimised(case.text).ir, Program(parse(case.text, path.name))
    signature = program.symbols["main",].attributes["function_type"].value
    types = list(map(program.contents, signature.inputs))
    for args, gives in zip(case.args, case.gives):
        wanted = list(map(value_of, gives, map(program.contents, signature.results)))
        for text in (case.text, output):
            results = interpret(text, types, list(map(value_of, args, types)))
            assert not any(map(difference, wanted, results)), text
    if case.max_ops is not None:
        assert len([name for name in op_names(output) if "constant" not in name]) <= case.max_ops


@pytest.mark.parametrize("seed", range(12))
def test_random_program(seed):
    outcome = examine_seed(seed)
    assert outcome.kind == "refines", outcome.program + outcome.details
