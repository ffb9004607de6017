"""Running the edits without the e-graph."""

from eqopt.egraph.language.laws import Edit
from eqopt.rules.registry import select
from eqopt.verify.edits import edited

EDITS = [rule for rule in select("default") if isinstance(rule, Edit)]


def simplify(module):
    counts = edited(module, EDITS)
    assert module.operation.verify()
    return counts
