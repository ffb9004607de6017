"""What one lane of an elementwise op means, as a z3 formula, with poison and undefined behaviour.

It is written apart from the records' `compute`, and a test holds the two together. All NaNs are
one value. A function that libraries round differently, such as `exp`, is an unknown function.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import z3

from eqopt.egraph.terms.nodes import Head, Node, leaf, postorder
from eqopt.egraph.terms.ops import LEAF, RESULT, Op, never
from eqopt.egraph.terms.types import Type, scalar
from eqopt.egraph.terms.values import Literal, Unsupported, Value, dtype_of, wrap

Term = Any  # of z3

_FORMATS = {"f16": (5, 11), "bf16": (8, 8), "f32": (8, 24), "f64": (11, 53)}
_ROUNDINGS = {
    None: z3.RNE,
    "to_nearest_even": z3.RNE,
    "downward": z3.RTN,
    "upward": z3.RTP,
    "toward_zero": z3.RTZ,
    "to_nearest_away": z3.RNA,
}


class Lane(NamedTuple):
    value: Term
    poison: Term


class Use:
    """One op being translated: what a meaning may ask, and where it states its conditions."""

    def __init__(self, head: Head, operands: Sequence[Lane], context: Any) -> None:
        self.head, self.operands, self.context = head, operands, context
        self.poison = [operand.poison for operand in operands]
        self.undefined: list[Term] = []

    @property
    def sort(self) -> Any:
        return sort_of(self.head.type, self.context)

    @property
    def rounding(self) -> Term:
        return _ROUNDINGS[self.head.attrs.get("rounding")](self.context)

    def flag(self, name: str) -> bool:
        attrs = self.head.attrs
        return bool(attrs.get(name)) or name in attrs.get("overflow", ()) + attrs.get(
            "fastmath", ()
        )

    def poison_if(self, flag: str, condition: Callable[[], Term]) -> None:
        if self.flag(flag):
            self.poison.append(condition())


Meaning = Callable[..., Term]
"""`(use, *operand values)` to the result's value, or a tuple of them."""


def sort_of(type_: Type, context: Any) -> Any:
    if type_.is_int and type_.width:
        return z3.BitVecSort(type_.width, context)
    if type_.element.text in _FORMATS:
        return z3.FPSort(*_FORMATS[type_.element.text], context)
    raise Unsupported(f"values of type {type_}")


def term_of(data: np.ndarray, type_: Type, context: Any) -> Term:
    """One number as a z3 value."""
    sort = sort_of(type_, context)
    if type_.is_int:
        return z3.BitVecVal(int(data), sort)
    bits = z3.BitVecVal(int(data.view(f"u{data.itemsize}")), type_.width, context)
    return z3.simplify(z3.fpBVToFP(bits, sort, context))


def value_in(model: Any, lane: Lane, type_: Type) -> Value:
    """What a model makes of a lane, as a scalar."""
    term = model.eval(lane.value, model_completion=True)
    if type_.is_int:
        data = wrap(term.as_long(), type_.width)
    elif term.isNaN():
        data = np.array(math.nan, dtype_of(type_))
    else:
        bits = z3.simplify(z3.fpToIEEEBV(term, term.ctx)).as_long()
        data = np.array(bits, f"u{type_.width // 8}").view(dtype_of(type_))
    return Value(data, np.array(z3.is_true(model.eval(lane.poison, model_completion=True))))


def any_of(conditions: Sequence[Term], context: Any) -> Term:
    return z3.Or(*conditions, context) if len(conditions) != 1 else conditions[0]


def _bit(condition: Term) -> Term:
    return z3.If(condition, z3.BitVecVal(1, 1, condition.ctx), 0, condition.ctx)


def _choose(condition: Term, a: Term, b: Term) -> Term:
    return z3.If(condition, a, b, condition.ctx)


def _resized(a: Term, width: int, signed: bool) -> Term:
    if width <= a.size():
        return z3.Extract(width - 1, 0, a)
    return (z3.SignExt if signed else z3.ZeroExt)(width - a.size(), a)


# Integers


def _wrapping(operation: Meaning, room: Callable[[int], int]) -> Meaning:
    """`room` is a width at which the operation cannot overflow."""

    def meaning(use: Use, a: Term, b: Term) -> Term:
        result, width = operation(a, b), room(a.size())
        for flag, signed in (("nsw", True), ("nuw", False)):
            if use.flag(flag):
                exact = operation(_resized(a, width, signed), _resized(b, width, signed))
                use.poison.append(exact != _resized(result, width, signed))
        return result

    return meaning


def _shift(forth: Meaning, **back: Meaning) -> Meaning:
    """Each flag promises that some shift back restores the operand."""

    def meaning(use: Use, a: Term, b: Term) -> Term:
        result = forth(a, b)
        use.poison.append(z3.UGT(b, a.size() - 1))
        use.poison += [undo(result, b) != a for flag, undo in back.items() if use.flag(flag)]
        return result

    return meaning


def _division(operation: Meaning, remainder: Meaning, may_overflow: bool = False) -> Meaning:
    def meaning(use: Use, a: Term, b: Term) -> Term:
        dividend, divisor = use.operands
        use.undefined += [b == 0, divisor.poison]
        if may_overflow:
            use.undefined.append((dividend.poison | (a == 1 << a.size() - 1)) & (b == -1))
        use.poison_if("exact", lambda: remainder(a, b) != 0)
        return operation(a, b)

    return meaning


def _ceiling(a: Term, b: Term) -> Term:
    return _choose((z3.SRem(a, b) != 0) & ((a < 0) == (b < 0)), a / b + 1, a / b)


def _floor(a: Term, b: Term) -> Term:
    return _choose((z3.SRem(a, b) != 0) & ((a < 0) != (b < 0)), a / b - 1, a / b)


def _unsigned_ceiling(a: Term, b: Term) -> Term:
    return _choose(z3.URem(a, b) != 0, z3.UDiv(a, b) + 1, z3.UDiv(a, b))


_ORDERS = {"ult": z3.ULT, "ule": z3.ULE, "ugt": z3.UGT, "uge": z3.UGE}


def _compare(use: Use, a: Term, b: Term) -> Term:
    predicate = use.head["predicate"]
    return _bit((_ORDERS.get(predicate) or getattr(operator, predicate[-2:]))(a, b))


def _resize(signed: bool) -> Meaning:
    def meaning(use: Use, a: Term) -> Term:
        result = _resized(a, use.head.type.width, signed)
        use.poison_if("nneg", lambda: a < 0)
        use.poison_if("nsw", lambda: _resized(result, a.size(), True) != a)
        use.poison_if("nuw", lambda: _resized(result, a.size(), False) != a)
        return result

    return meaning


def _extended(operation: Meaning, signed: bool) -> Meaning:
    def meaning(use: Use, a: Term, b: Term) -> tuple[Term, Term]:
        width = a.size() + use.head.type.parts[1].width
        whole = operation(_resized(a, width, signed), _resized(b, width, signed))
        return operation(a, b), z3.Extract(width - 1, a.size(), whole)

    return meaning


def _zeros(from_top: bool) -> Meaning:
    def meaning(use: Use, a: Term) -> Term:
        count = z3.BitVecVal(a.size(), a.sort())
        for zeros in reversed(range(a.size())):
            at = a.size() - 1 - zeros if from_top else zeros
            count = _choose(z3.Extract(at, at, a) == 1, zeros, count)
        return count

    return meaning


def _plain(operation: Meaning) -> Meaning:
    return lambda use, *values: operation(*values)


def _picking(first_if: Meaning) -> Meaning:
    return lambda use, a, b: _choose(first_if(a, b), a, b)


def _select(use: Use, condition: Term, a: Term, b: Term) -> Term:
    unsure, first, second = (operand.poison for operand in use.operands)
    use.poison = [unsure, _choose(condition == 1, first, second)]
    return _choose(condition == 1, a, b)


def _poison(use: Use) -> Term:
    use.poison = [z3.BoolVal(True, use.context)]
    return term_of(np.zeros((), dtype_of(use.head.type)), use.head.type, use.context)


# Floats


def _is_nan(a: Term) -> Term:
    return z3.fpIsNaN(a, a.ctx)


def _is_negative(a: Term) -> Term:
    return z3.fpIsNegative(a, a.ctx)


def _rounded(operation: Meaning) -> Meaning:
    return lambda use, *values: operation(use.rounding, *values, use.context)


def _to_whole(rounding: Meaning) -> Meaning:
    return lambda use, a: z3.fpRoundToIntegral(rounding(use.context), a, use.context)


def _extremum(greatest: bool, nan_wins: bool) -> Meaning:
    def meaning(use: Use, a: Term, b: Term) -> Term:
        less = z3.fpLT(a, b, a.ctx) | (_is_negative(a) & ~_is_negative(b))
        ordered = _choose(less, b, a) if greatest else _choose(less, a, b)
        if nan_wins:
            return _choose(_is_nan(a), a, _choose(_is_nan(b), b, ordered))
        return _choose(_is_nan(a), b, _choose(_is_nan(b), a, ordered))

    return meaning


_RELATIONS = {
    **{"eq": z3.fpEQ, "lt": z3.fpLT, "le": z3.fpLEQ},
    **{"ne": z3.fpNEQ, "gt": z3.fpGT, "ge": z3.fpGEQ},
}


def _compare_floats(use: Use, a: Term, b: Term) -> Term:
    predicate, unordered = use.head["predicate"], _is_nan(a) | _is_nan(b)
    if predicate in ("true", "false"):
        return z3.BitVecVal(int(predicate == "true"), 1, a.ctx)
    if predicate in ("ord", "uno"):
        return _bit(unordered if predicate == "uno" else ~unordered)
    holds = _RELATIONS[predicate[1:]](a, b, a.ctx)
    return _bit(unordered | holds if predicate[0] == "u" else ~unordered & holds)


def _convert(use: Use, a: Term) -> Term:
    return z3.fpFPToFP(use.rounding, a, use.sort, use.context)


def _from_integer(convert: Meaning) -> Meaning:
    def meaning(use: Use, a: Term) -> Term:
        use.poison_if("nneg", lambda: a < 0)
        return convert(use.rounding, a, use.sort, use.context)

    return meaning


def _to_integer(signed: bool) -> Meaning:
    def meaning(use: Use, a: Term) -> Term:
        context, down = use.context, z3.RTZ(use.context)
        whole = z3.fpRoundToIntegral(down, a, context)
        bits = use.head.type.width - signed
        power = z3.BitVecVal(1 << bits, bits + 1, context)
        bound = z3.fpUnsignedToFP(z3.RNE(context), power, a.sort(), context)
        least = z3.fpNeg(bound, context) if signed else z3.fpPlusZero(a.sort())
        fits = z3.fpGEQ(whole, least, context) & z3.fpLT(whole, bound, context)
        use.poison += [~fits, z3.fpIsInf(a, context)]
        return (z3.fpToSBV if signed else z3.fpToUBV)(down, a, use.sort, context)

    return meaning


def _bitcast(use: Use, a: Term) -> Term:
    bits = z3.fpToIEEEBV(a, use.context) if z3.is_fp(a) else a
    return bits if use.head.type.is_int else z3.fpBVToFP(bits, use.sort, use.context)


def _copysign(use: Use, a: Term, b: Term) -> Term:
    size = z3.fpAbs(a, a.ctx)
    return _choose(_is_negative(b), z3.fpNeg(size, a.ctx), size)


def _unknown(use: Use, *values: Term) -> Term:
    sorts = [value.sort() for value in values]
    return z3.Function(f"{use.head.op} {sorts}", *sorts, use.sort)(*values)


_BY_NAMES: dict[str, Meaning] = {
    "arith.addi index.add": _wrapping(operator.add, lambda width: width + 1),
    "arith.subi index.sub": _wrapping(operator.sub, lambda width: width + 1),
    "arith.muli index.mul": _wrapping(operator.mul, lambda width: 2 * width),
    "arith.andi index.and": _plain(operator.and_),
    "arith.ori index.or": _plain(operator.or_),
    "arith.xori index.xor": _plain(operator.xor),
    "arith.shli index.shl": _shift(operator.lshift, nsw=operator.rshift, nuw=z3.LShR),
    "arith.shrsi index.shrs": _shift(operator.rshift, exact=operator.lshift),
    "arith.shrui index.shru": _shift(z3.LShR, exact=operator.lshift),
    "arith.minsi index.mins": _picking(operator.lt),
    "arith.maxsi index.maxs": _picking(operator.gt),
    "arith.minui index.minu": _picking(z3.ULT),
    "arith.maxui index.maxu": _picking(z3.UGT),
    "arith.divsi index.divs": _division(operator.truediv, z3.SRem, may_overflow=True),
    "arith.ceildivsi index.ceildivs": _division(_ceiling, z3.SRem, may_overflow=True),
    "arith.floordivsi index.floordivs": _division(_floor, z3.SRem, may_overflow=True),
    "arith.remsi index.rems": _division(z3.SRem, z3.SRem),
    "arith.divui index.divu": _division(z3.UDiv, z3.URem),
    "arith.ceildivui index.ceildivu": _division(_unsigned_ceiling, z3.URem),
    "arith.remui index.remu": _division(z3.URem, z3.URem),
    "arith.cmpi index.cmp": _compare,
    "arith.extsi arith.trunci arith.index_cast index.casts": _resize(signed=True),
    "arith.extui arith.index_castui index.castu": _resize(signed=False),
    "arith.addui_extended": _extended(operator.add, signed=False),
    "arith.subui_extended": _extended(operator.sub, signed=False),
    "arith.mului_extended": _extended(operator.mul, signed=False),
    "arith.mulsi_extended": _extended(operator.mul, signed=True),
    "math.absi": lambda use, a: _choose(a < 0, -a, a),
    "math.ctlz": _zeros(from_top=True),
    "math.cttz": _zeros(from_top=False),
    "math.ctpop": lambda use, a: sum(z3.LShR(a, at) & 1 for at in range(a.size())),
    "arith.select": _select,
    "ub.poison": _poison,
    "arith.addf": _rounded(z3.fpAdd),
    "arith.subf": _rounded(z3.fpSub),
    "arith.mulf": _rounded(z3.fpMul),
    "arith.divf": _rounded(z3.fpDiv),
    "math.fma": _rounded(z3.fpFMA),
    "math.sqrt": _rounded(z3.fpSqrt),
    "arith.negf": lambda use, a: z3.fpNeg(a, a.ctx),
    "math.absf": lambda use, a: z3.fpAbs(a, a.ctx),
    "math.copysign": _copysign,
    "math.ceil": _to_whole(z3.RTP),
    "math.floor": _to_whole(z3.RTN),
    "math.trunc": _to_whole(z3.RTZ),
    "math.round": _to_whole(z3.RNA),
    "math.roundeven": _to_whole(z3.RNE),
    "arith.minimumf": _extremum(greatest=False, nan_wins=True),
    "arith.maximumf": _extremum(greatest=True, nan_wins=True),
    "arith.minnumf arith.minimumnumf": _extremum(greatest=False, nan_wins=False),
    "arith.maxnumf arith.maximumnumf": _extremum(greatest=True, nan_wins=False),
    "arith.cmpf": _compare_floats,
    "math.isnan": lambda use, a: _bit(_is_nan(a)),
    "math.isinf": lambda use, a: _bit(z3.fpIsInf(a, a.ctx)),
    "math.isfinite": lambda use, a: _bit(~(_is_nan(a) | z3.fpIsInf(a, a.ctx))),
    "math.isnormal": lambda use, a: _bit(z3.fpIsNormal(a, a.ctx)),
    "arith.extf arith.truncf arith.convertf": _convert,
    "arith.sitofp": _from_integer(z3.fpSignedToFP),
    "arith.uitofp": _from_integer(z3.fpUnsignedToFP),
    "arith.fptosi": _to_integer(signed=True),
    "arith.fptoui": _to_integer(signed=False),
    "arith.bitcast": _bitcast,
}
MEANINGS = {name: meaning for names, meaning in _BY_NAMES.items() for name in names.split()}


def _meaning(op: Op) -> Meaning | None:
    # Of the inexact functions, only `clampf` makes poison of its own.
    is_library_call = op.exact is never and "strict" in op.traits and 0 < op.lanes < 3
    return MEANINGS.get(op.name, _unknown if is_library_call else None)


def has_meaning(op: Op) -> bool:
    return bool(_meaning(op) or op.scalar or op in (LEAF, RESULT) or "constant" in op.traits)


class Translation:
    """The lanes of some terms over the same inputs. Raises `Unsupported` for other ops.

    The inputs are the leaves, and the constants whose literal has no data.
    """

    def __init__(self, context: Any) -> None:
        self.context = context
        self.inputs: dict[Node, Lane] = {}
        self.lanes: dict[Node, Any] = {}
        self._undefined: dict[Node, list[Term]] = {}
        self._unknowns: dict[Node | Literal, Lane] = {}

    def undefined(self, root: Node) -> Term:
        """Translate a term, and give the condition under which it has undefined behaviour."""
        return any_of(self._conditions(root), self.context)

    def _conditions(self, root: Node, known: Sequence[Node] = ()) -> list[Term]:
        nodes = postorder([root], known)
        for node in nodes:
            if node not in self.lanes:
                self.lanes[node] = self._translate(node)
        return [condition for node in nodes for condition in self._undefined.get(node, ())]

    def _translate(self, node: Node) -> Any:
        operands, literal = [self.lanes[arg] for arg in node.args], node.literal
        if node.op is LEAF or (literal is not None and literal.data is None):
            return self._input(node)
        if literal is not None and literal.is_splat and literal.data is not None:
            value = term_of(literal.data, node.type, self.context)
            return Lane(value, z3.BoolVal(False, self.context))
        if node.op is RESULT:
            return operands[0][node.attrs["index"]]
        if meaning := _meaning(node.op):
            return self._apply(meaning, node, operands)
        arguments, body = lane_body(node)
        self.lanes.update(zip(arguments, operands))
        self._undefined[node] = self._conditions(body, arguments)
        return self.lanes[body]

    def _input(self, node: Node) -> Lane:
        key = node.literal or node
        if key not in self._unknowns:
            name, context = f"x{len(self._unknowns)}", self.context
            poison = z3.BoolVal(False, context) if node.literal else z3.Bool(f"{name}?", context)
            self._unknowns[key] = Lane(z3.Const(name, sort_of(node.type, context)), poison)
        self.inputs[node] = self._unknowns[key]
        return self.inputs[node]

    def _apply(self, meaning: Meaning, node: Node, operands: Sequence[Lane]) -> Any:
        use, values = Use(node.head, operands, self.context), [lane.value for lane in operands]
        result = meaning(use, *values)
        for flag, test in (("nnan", z3.fpIsNaN), ("ninf", z3.fpIsInf)):
            if use.flag(flag):
                use.poison += [test(x, self.context) for x in (result, *values) if z3.is_fp(x)]
        self._undefined[node], poison = use.undefined, any_of(use.poison, self.context)
        return [Lane(part, poison) for part in result] if node.type.parts else Lane(result, poison)


def lane_body(node: Node) -> tuple[list[Node], Node]:
    """The arguments and the result of the scalar body that a record states."""
    if node.op.scalar is None or len(node.args) != node.op.lanes:
        raise Unsupported(f"{node.op} has no meaning in z3")
    types = [scalar(f"i{t.width}") if t.is_int else t.element for t in node.head.inputs]
    arguments = list(map(leaf, types))
    return arguments, node.op.scalar(node.head, *arguments)
