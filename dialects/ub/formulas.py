"""One lane of each `ub` op in z3. A test holds these and the records' `compute` together."""

from __future__ import annotations

import numpy as np
import z3

from eqopt.dialects import ub
from eqopt.dialects.common.formulas import Term, Use, term_of
from eqopt.egraph.terms.formulas import formula
from eqopt.egraph.terms.values import dtype_of


@formula(ub.poison)
def _poison(use: Use) -> Term:
    use.poison = [z3.BoolVal(True, use.context)]
    return term_of(np.zeros((), dtype_of(use.head.type)), use.head.type, use.context)
