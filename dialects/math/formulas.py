"""One lane of each `math` op in z3. A test holds these and the records' `compute` together."""

from __future__ import annotations

import z3

from eqopt.dialects import math
from eqopt.dialects.common.formulas import Term, Use, bit, choose, is_nan, is_negative, rounded
from eqopt.egraph.terms.formulas import Formula, formula


def _zeros(from_top: bool) -> Formula:
    def lane(use: Use, a: Term) -> Term:
        count = z3.BitVecVal(a.size(), a.sort())
        for zeros in reversed(range(a.size())):
            at = a.size() - 1 - zeros if from_top else zeros
            count = choose(z3.Extract(at, at, a) == 1, zeros, count)
        return count

    return lane


def _to_whole(rounding: Formula) -> Formula:
    return lambda use, a: z3.fpRoundToIntegral(rounding(use.context), a, use.context)


def _copysign(use: Use, a: Term, b: Term) -> Term:
    size = z3.fpAbs(a, a.ctx)
    return choose(is_negative(b), z3.fpNeg(size, a.ctx), size)


formula(math.absi)(lambda use, a: choose(a < 0, -a, a))
formula(math.ctlz)(_zeros(from_top=True))
formula(math.cttz)(_zeros(from_top=False))
formula(math.ctpop)(lambda use, a: sum(z3.LShR(a, at) & 1 for at in range(a.size())))
formula(math.fma)(rounded(z3.fpFMA))
formula(math.sqrt)(rounded(z3.fpSqrt))
formula(math.absf)(lambda use, a: z3.fpAbs(a, a.ctx))
formula(math.copysign)(_copysign)
formula(math.ceil)(_to_whole(z3.RTP))
formula(math.floor)(_to_whole(z3.RTN))
formula(math.trunc)(_to_whole(z3.RTZ))
formula(math.round)(_to_whole(z3.RNA))
formula(math.roundeven)(_to_whole(z3.RNE))
formula(math.isnan)(lambda use, a: bit(is_nan(a)))
formula(math.isinf)(lambda use, a: bit(z3.fpIsInf(a, a.ctx)))
formula(math.isfinite)(lambda use, a: bit(~(is_nan(a) | z3.fpIsInf(a, a.ctx))))
formula(math.isnormal)(lambda use, a: bit(z3.fpIsNormal(a, a.ctx)))
