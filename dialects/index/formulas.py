"""Each `index` op has the z3 formula of the `arith` op that it performs."""

from eqopt.dialects import arith, index
from eqopt.dialects.arith import formulas  # noqa: F401
from eqopt.egraph.terms.elementwise import operators_of
from eqopt.egraph.terms.formulas import formula, formula_of
from eqopt.egraph.terms.ops import Op

for _op in vars(index).values():
    for _operator in operators_of(_op) if isinstance(_op, Op) else ():
        if _twin := formula_of(getattr(arith, _operator)):
            formula(_op)(_twin)
