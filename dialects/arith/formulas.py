"""One lane of each `arith` op in z3. A test holds these and the records' `compute` together."""

from __future__ import annotations

import operator
from collections.abc import Callable

import z3

from eqopt.dialects import arith
from eqopt.dialects.common.formulas import Term, Use, bit, choose, is_nan, is_negative, rounded
from eqopt.egraph.terms.formulas import Formula, formula


def _resized(a: Term, width: int, signed: bool) -> Term:
    if width <= a.size():
        return z3.Extract(width - 1, 0, a)
    return (z3.SignExt if signed else z3.ZeroExt)(width - a.size(), a)


# Integers


def _wrapping(operation: Formula, room: Callable[[int], int]) -> Formula:
    """`room` is a width at which the operation cannot overflow."""

    def lane(use: Use, a: Term, b: Term) -> Term:
        result, width = operation(a, b), room(a.size())
        for flag, signed in (("nsw", True), ("nuw", False)):
            if use.flag(flag):
                exact = operation(_resized(a, width, signed), _resized(b, width, signed))
                use.poison.append(exact != _resized(result, width, signed))
        return result

    return lane


def _shift(forth: Formula, **back: Formula) -> Formula:
    """Each flag promises that some shift back restores the operand."""

    def lane(use: Use, a: Term, b: Term) -> Term:
        result = forth(a, b)
        use.poison.append(z3.UGT(b, a.size() - 1))
        use.poison += [undo(result, b) != a for flag, undo in back.items() if use.flag(flag)]
        return result

    return lane


def _division(operation: Formula, remainder: Formula, may_overflow: bool = False) -> Formula:
    def lane(use: Use, a: Term, b: Term) -> Term:
        dividend, divisor = use.operands
        use.undefined += [b == 0, divisor.poison]
        if may_overflow:
            use.undefined.append((dividend.poison | (a == 1 << a.size() - 1)) & (b == -1))
        use.poison_if("exact", lambda: remainder(a, b) != 0)
        return operation(a, b)

    return lane


def _ceiling(a: Term, b: Term) -> Term:
    return choose((z3.SRem(a, b) != 0) & ((a < 0) == (b < 0)), a / b + 1, a / b)


def _floor(a: Term, b: Term) -> Term:
    return choose((z3.SRem(a, b) != 0) & ((a < 0) != (b < 0)), a / b - 1, a / b)


def _unsigned_ceiling(a: Term, b: Term) -> Term:
    return choose(z3.URem(a, b) != 0, z3.UDiv(a, b) + 1, z3.UDiv(a, b))


_ORDERS = {"ult": z3.ULT, "ule": z3.ULE, "ugt": z3.UGT, "uge": z3.UGE}


def _compare(use: Use, a: Term, b: Term) -> Term:
    predicate = use.head["predicate"]
    return bit((_ORDERS.get(predicate) or getattr(operator, predicate[-2:]))(a, b))


def _resize(signed: bool) -> Formula:
    def lane(use: Use, a: Term) -> Term:
        result = _resized(a, use.head.type.width, signed)
        use.poison_if("nneg", lambda: a < 0)
        use.poison_if("nsw", lambda: _resized(result, a.size(), True) != a)
        use.poison_if("nuw", lambda: _resized(result, a.size(), False) != a)
        return result

    return lane


def _extended(operation: Formula, signed: bool) -> Formula:
    def lane(use: Use, a: Term, b: Term) -> tuple[Term, Term]:
        width = a.size() + use.head.type.parts[1].width
        whole = operation(_resized(a, width, signed), _resized(b, width, signed))
        return operation(a, b), z3.Extract(width - 1, a.size(), whole)

    return lane


def _plain(operation: Formula) -> Formula:
    return lambda use, *values: operation(*values)


def _picking(first_if: Formula) -> Formula:
    return lambda use, a, b: choose(first_if(a, b), a, b)


def _select(use: Use, condition: Term, a: Term, b: Term) -> Term:
    unsure, first, second = (operand.poison for operand in use.operands)
    use.poison = [unsure, choose(condition == 1, first, second)]
    return choose(condition == 1, a, b)


# Floats


def _extremum(greatest: bool, nan_wins: bool) -> Formula:
    def lane(use: Use, a: Term, b: Term) -> Term:
        less = z3.fpLT(a, b, a.ctx) | (is_negative(a) & ~is_negative(b))
        ordered = choose(less, b, a) if greatest else choose(less, a, b)
        if nan_wins:
            return choose(is_nan(a), a, choose(is_nan(b), b, ordered))
        return choose(is_nan(a), b, choose(is_nan(b), a, ordered))

    return lane


_RELATIONS = {
    **{"eq": z3.fpEQ, "lt": z3.fpLT, "le": z3.fpLEQ},
    **{"ne": z3.fpNEQ, "gt": z3.fpGT, "ge": z3.fpGEQ},
}


def _compare_floats(use: Use, a: Term, b: Term) -> Term:
    predicate, unordered = use.head["predicate"], is_nan(a) | is_nan(b)
    if predicate in ("true", "false"):
        return z3.BitVecVal(int(predicate == "true"), 1, a.ctx)
    if predicate in ("ord", "uno"):
        return bit(unordered if predicate == "uno" else ~unordered)
    holds = _RELATIONS[predicate[1:]](a, b, a.ctx)
    return bit(unordered | holds if predicate[0] == "u" else ~unordered & holds)


def _convert(use: Use, a: Term) -> Term:
    return z3.fpFPToFP(use.rounding, a, use.sort, use.context)


def _from_integer(convert: Formula) -> Formula:
    def lane(use: Use, a: Term) -> Term:
        use.poison_if("nneg", lambda: a < 0)
        return convert(use.rounding, a, use.sort, use.context)

    return lane


def _to_integer(signed: bool) -> Formula:
    def lane(use: Use, a: Term) -> Term:
        context, down = use.context, z3.RTZ(use.context)
        whole = z3.fpRoundToIntegral(down, a, context)
        bits = use.head.type.width - signed
        power = z3.BitVecVal(1 << bits, bits + 1, context)
        bound = z3.fpUnsignedToFP(z3.RNE(context), power, a.sort(), context)
        least = z3.fpNeg(bound, context) if signed else z3.fpPlusZero(a.sort())
        fits = z3.fpGEQ(whole, least, context) & z3.fpLT(whole, bound, context)
        use.poison += [~fits, z3.fpIsInf(a, context)]
        return (z3.fpToSBV if signed else z3.fpToUBV)(down, a, use.sort, context)

    return lane


def _bitcast(use: Use, a: Term) -> Term:
    bits = z3.fpToIEEEBV(a, use.context) if z3.is_fp(a) else a
    return bits if use.head.type.is_int else z3.fpBVToFP(bits, use.sort, use.context)


formula(arith.addi)(_wrapping(operator.add, lambda width: width + 1))
formula(arith.subi)(_wrapping(operator.sub, lambda width: width + 1))
formula(arith.muli)(_wrapping(operator.mul, lambda width: 2 * width))
formula(arith.andi)(_plain(operator.and_))
formula(arith.ori)(_plain(operator.or_))
formula(arith.xori)(_plain(operator.xor))
formula(arith.shli)(_shift(operator.lshift, nsw=operator.rshift, nuw=z3.LShR))
formula(arith.shrsi)(_shift(operator.rshift, exact=operator.lshift))
formula(arith.shrui)(_shift(z3.LShR, exact=operator.lshift))
formula(arith.minsi)(_picking(operator.lt))
formula(arith.maxsi)(_picking(operator.gt))
formula(arith.minui)(_picking(z3.ULT))
formula(arith.maxui)(_picking(z3.UGT))
formula(arith.divsi)(_division(operator.truediv, z3.SRem, may_overflow=True))
formula(arith.ceildivsi)(_division(_ceiling, z3.SRem, may_overflow=True))
formula(arith.floordivsi)(_division(_floor, z3.SRem, may_overflow=True))
formula(arith.remsi)(_division(z3.SRem, z3.SRem))
formula(arith.divui)(_division(z3.UDiv, z3.URem))
formula(arith.ceildivui)(_division(_unsigned_ceiling, z3.URem))
formula(arith.remui)(_division(z3.URem, z3.URem))
formula(arith.cmpi)(_compare)
formula(arith.extsi, arith.trunci, arith.index_cast)(_resize(signed=True))
formula(arith.extui, arith.index_castui)(_resize(signed=False))
formula(arith.addui_extended)(_extended(operator.add, signed=False))
formula(arith.subui_extended)(_extended(operator.sub, signed=False))
formula(arith.mului_extended)(_extended(operator.mul, signed=False))
formula(arith.mulsi_extended)(_extended(operator.mul, signed=True))
formula(arith.select)(_select)
formula(arith.addf)(rounded(z3.fpAdd))
formula(arith.subf)(rounded(z3.fpSub))
formula(arith.mulf)(rounded(z3.fpMul))
formula(arith.divf)(rounded(z3.fpDiv))
formula(arith.negf)(lambda use, a: z3.fpNeg(a, a.ctx))
formula(arith.minimumf)(_extremum(greatest=False, nan_wins=True))
formula(arith.maximumf)(_extremum(greatest=True, nan_wins=True))
formula(arith.minnumf, arith.minimumnumf)(_extremum(greatest=False, nan_wins=False))
formula(arith.maxnumf, arith.maximumnumf)(_extremum(greatest=True, nan_wins=False))
formula(arith.cmpf)(_compare_floats)
formula(arith.extf, arith.truncf, arith.convertf)(_convert)
formula(arith.sitofp)(_from_integer(z3.fpSignedToFP))
formula(arith.uitofp)(_from_integer(z3.fpUnsignedToFP))
formula(arith.fptosi)(_to_integer(signed=True))
formula(arith.fptoui)(_to_integer(signed=False))
formula(arith.bitcast)(_bitcast)
