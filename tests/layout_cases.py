"""How the tables of the layout rules are run. A case is MLIR text, or a function of a `Net`."""

from support import fires, op_names, optimised
from tosa_builder import program


def text_of(case):
    return case if isinstance(case, str) else program(case)


def assert_becomes(rule, case, ops, **options):
    """`rule` fires, the values stay, and `ops` (without their dialects) are left, in any order."""
    result = optimised(text_of(case), check=True, **options)
    assert rule in result.rules_fired
    assert (result.stop_reason, result.check) == ("saturated", "refines")
    assert sorted(name.partition(".")[2] for name in op_names(result.ir)) == sorted(ops.split())


def assert_spares(rule, case):
    assert not fires(rule, text_of(case))


def ids(table):
    return [row[0] for row in table]
