"""Integer and float comparisons."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

from eqopt.dialects.common.kernels import float_info, limits
from eqopt.egraph.terms.uses import Use
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    Node,
    Operators,
    Type,
    Var,
    arith,
    computed,
    const,
    define,
    equal,
    improve,
    role,
    rule,
)

Compare = Operators("compare", "cmpi", "cmpf")
CompareIntegers = Operators("compare", "cmpi")
Extend = Operators("extend", "extsi", "extui")
ToFloat = Operators("to_float", "sitofp", "uitofp")

# A predicate is the set of outcomes for which it holds.
_ORDERS = {"eq": "=", "ne": "<>", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_ORDER_OF = {frozenset(signs): name for name, signs in _ORDERS.items()}
_FLOAT_PREDICATE_OF = {frozenset(signs): name for name, signs in arith.FLOAT_PREDICATES.items()}
_MIRROR = {"<": ">", ">": "<"}


def _outcomes(predicate: str, type_: Type) -> frozenset[str]:
    if type_.is_float:
        return frozenset(arith.FLOAT_PREDICATES[predicate])
    return frozenset(_ORDERS[predicate[-2:]])


def _predicate(outcomes: frozenset[str], type_: Type, signedness: str = "") -> str:
    if type_.is_float:
        return _FLOAT_PREDICATE_OF[outcomes]
    order = _ORDER_OF[outcomes]
    return order if order in ("eq", "ne") else signedness + order


@computed
def mirrored(predicate: str, type_: Type) -> str:
    outcomes = frozenset(_MIRROR.get(sign, sign) for sign in _outcomes(predicate, type_))
    return _predicate(outcomes, type_, predicate[0])


@computed
def negated(predicate: str, type_: Type) -> str:
    everything = frozenset("<=>?" if type_.is_float else "<=>")
    return _predicate(everything - _outcomes(predicate, type_), type_, predicate[0])


@computed
def is_equality(predicate: str) -> bool:
    return predicate in ("eq", "ne")


@computed
def verdict(predicate: str, type_: Type, possible: str) -> int | None:
    """The result, if it is the same for every possible outcome."""
    results = {sign in _outcomes(predicate, type_) for sign in possible}
    return int(results.pop()) if len(results) == 1 else None


@rule
def mirrored_comparison(x: Var, y: Var, p: Var, q: Var) -> Law:
    """x < y is y > x."""
    return equal(
        Compare(x, y, predicate=p),
        Compare(y, x, predicate=q),
        q == mirrored(p, x.type),
        creates=False,
    )


@rule
def compare_constant_last(x: Var, c: Var, p: Var, q: Var) -> Law:
    """c < x is x > c, which is the order that the other rules know."""
    return equal(
        Compare(const(c), x, predicate=p),
        Compare(x, const(c), predicate=q),
        ~x.static,
        define(q, mirrored(p, x.type)),
        define(p, mirrored(q, x.type)),
    )


@rule
def negated_comparison(x: Var, y: Var, p: Var, q: Var) -> Law:
    """The complement of a predicate is a predicate."""
    return equal(
        role.noti(Compare(x, y, predicate=p)),
        Compare(x, y, predicate=q),
        define(q, negated(p, x.type)),
        backwards="reusing",
    )


@rule
def compare_with_itself(x: Var, p: Var) -> Law:
    """An integer equals itself."""
    return improve(CompareIntegers(x, x, predicate=p), verdict(p, x.type, "="))


def _against_range(predicate: str, type_: Type, low: int, high: int, number: Any) -> int | None:
    possible = "<" * (low < number) + "=" * (low <= number <= high) + ">" * (high > number)
    return verdict(predicate, type_, possible)


@computed
def against_limits(predicate: str, c: Literal) -> int | None:
    signed = predicate[0] != "u"
    number = c.scalar if signed else c.unsigned
    return _against_range(predicate, c.type, *limits(c.type.width, signed), number)


@rule
def compare_with_limit(x: Var, c: Var, p: Var) -> Law:
    """Nothing is below the least integer or above the greatest."""
    return improve(CompareIntegers(x, const(c), predicate=p), against_limits(p, c))


@computed
def of_bit(predicate: str, c: Literal, x: Node) -> Any:
    if x.type.width != 1:
        return None
    holds: Callable[[int, int], bool] = getattr(operator, predicate[-2:])
    sign = 1 if predicate[0] == "u" else -1
    table = [holds(sign * bit, sign * c.unsigned) for bit in (0, 1)]
    return x if table == [False, True] else role.noti(x) if table == [True, False] else None


@rule
def compare_bit(x: Var, c: Var, p: Var) -> Law:
    """A test of one bit against a constant is that bit or its complement."""
    return equal(role.cmpi(x, const(c), predicate=p), of_bit(p, c, x))


@computed
def before_extension(predicate: str, extension: Use) -> str:
    """Zero-extended numbers are not negative, so the signed order is the unsigned one."""
    return predicate.replace("s", "u") if extension.operator == "extui" else predicate


@rule
def compare_extensions(x: Var, y: Var, p: Var, q: Var) -> Law:
    """Extending keeps the order."""
    return equal(
        role.cmpi(Extend(x, nneg=ANY), Extend(y, nneg=ANY), predicate=p),
        role.cmpi(x, y, predicate=q),
        define(q, before_extension(p, Extend)),
        backwards="reusing",
        backwards_if=define(p, q),
        drops_flags=True,
    )


@computed
def narrow_comparison(predicate: str, extension: Use, x: Node, c: Literal) -> Any:
    signed = extension.operator == "extsi"
    low, high = limits(x.type.width, signed)
    if low <= c.scalar <= high:
        return role.cmpi(x, c.scalar, predicate=before_extension(predicate, extension))
    if predicate[0] != "u":
        return _against_range(predicate, x.type, low, high, c.scalar)
    return None if signed else _against_range(predicate, x.type, low, high, c.unsigned)


@rule
def compare_extension_with_constant(x: Var, c: Var, p: Var) -> Law:
    """A constant either fits the narrow type or is beyond all its values."""
    return improve(role.cmpi(Extend(x), const(c), predicate=p), narrow_comparison(p, Extend, x, c))


@rule
def difference_is_zero(x: Var, y: Var, p: Var) -> Law:
    """Two numbers are equal when they do not differ."""
    difference = Operators("difference", "subi", "xori")
    return equal(
        role.cmpi(difference(x, y), 0, predicate=p),
        role.cmpi(x, y, predicate=p),
        is_equality(p),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def equal_after_same_step(x: Var, y: Var, z: Var, p: Var) -> Law:
    """A step that can be undone keeps equal numbers equal and others apart."""
    step = Operators("step", "addi", "subi", "xori")
    return improve(
        role.cmpi(step(x, z), step(y, z), predicate=p),
        role.cmpi(x, y, predicate=p),
        is_equality(p),
    )


@computed
def against_operand(predicate: str, bound: Use) -> int | None:
    signedness, possible = {
        "minsi": ("s", "<="),
        "maxsi": ("s", ">="),
        "minui": ("u", "<="),
        "maxui": ("u", ">="),
        "andi": ("u", "<="),
        "ori": ("u", ">="),
    }[bound.operator]
    return verdict(predicate, bound.type, possible) if predicate[0] == signedness else None


Bound = Operators("bound", "minsi", "maxsi", "minui", "maxui", "andi", "ori")


@rule
def compare_bound_with_operand(x: Var, y: Var, p: Var) -> Law:
    """A minimum is at most each operand, and a maximum at least."""
    return improve(role.cmpi(Bound(x, y), x, predicate=p), against_operand(p, Bound))


@rule
def compare_operand_with_bound(x: Var, y: Var, p: Var) -> Law:
    """Each operand is at least the minimum, and at most the maximum."""
    return improve(
        role.cmpi(x, Bound(x, y), predicate=p), against_operand(mirrored(p, x.type), Bound)
    )


@computed
def combined(logic: Use, p: str, q: str, x: Node, y: Node) -> Any:
    join = {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor}[logic.operator]
    outcomes = join(_outcomes(p, x.type), _outcomes(q, x.type))
    if x.type.is_float:
        return role.cmpf(x, y, predicate=_predicate(outcomes, x.type))
    signedness = {predicate[0] for predicate in (p, q) if not is_equality(predicate)}
    if len(signedness) > 1:
        return None
    if len(outcomes) in (0, 3):
        return int(bool(outcomes))
    return role.cmpi(x, y, predicate=_predicate(outcomes, x.type, "".join(signedness)))


@rule
def merge_comparisons(x: Var, y: Var, p: Var, q: Var) -> Law:
    """Two tests of the same pair are one test: (x < y) | (x == y) is x <= y."""
    logic = Operators("logic", "andi", "ori", "xori")
    return improve(
        logic(Compare(x, y, predicate=p), Compare(x, y, predicate=q)),
        combined(logic, p, q, x, y),
    )


@computed
def float_verdict(compare: Use, c: Literal | None = None, same: bool = False) -> int | None:
    possible = "=?" if same else "<=>?"
    if c is not None and not math.isfinite(c.scalar):
        possible = "?" if math.isnan(c.scalar) else "<=?" if c.scalar > 0 else ">=?"
    if "nnan" in compare["fastmath"] and possible != "?":
        possible = possible.replace("?", "")
    return verdict(compare["predicate"], compare.inputs[0], possible)


CompareFloats = Operators("compare", "cmpf")


@rule
def trivial_float_comparison(x: Var, y: Var) -> Law:
    """`true` and `false` hold or fail whatever is compared, as `ord` and `uno` do without NaNs."""
    return improve(CompareFloats(x, y), float_verdict(CompareFloats))


@rule
def compare_float_with_itself(x: Var) -> Law:
    """A float equals itself or is NaN."""
    return improve(CompareFloats(x, x), float_verdict(CompareFloats, same=True))


@rule
def compare_with_non_finite(x: Var, c: Var) -> Law:
    """NaN is unordered with everything, and nothing lies beyond an infinity."""
    return improve(CompareFloats(x, const(c)), float_verdict(CompareFloats, c))


@computed
def converts_exactly(conversion: Use) -> bool:
    """Whether the float type holds every integer that `sitofp` or `uitofp` may be given."""
    digits = conversion.inputs[0].width - (conversion.operator == "sitofp")
    return digits <= float_info(conversion.type).nmant + 1


@computed
def integer_comparison(predicate: str, conversion: Use, x: Node, c: Literal) -> Any:
    signed, number = conversion.operator == "sitofp", c.scalar
    low, high = limits(x.type.width, signed)
    info = float_info(c.type)
    # Rounding keeps the order, and keeps apart all integers up to the constant's size.
    harmless = abs(number) < 2 ** (info.nmant + 1) and high <= float(info.max)
    if math.isnan(number) or not (harmless or converts_exactly(conversion)):
        return None
    if (known := _against_range(predicate, c.type, low, high, number)) is not None:
        return known
    outcomes = _outcomes(predicate, c.type) - {"?"}
    if number != math.floor(number):
        outcomes = outcomes | {"="} if "<" in outcomes else outcomes - {"="}
    if len(outcomes) in (0, 3):
        return int(bool(outcomes))
    predicate = _predicate(outcomes, x.type, "s" if signed else "u")
    return role.cmpi(x, math.floor(number), predicate=predicate)


@rule
def compare_converted_integer(x: Var, c: Var, p: Var) -> Law:
    """An integer is below 3.2 when it is at most 3."""
    return improve(
        role.cmpf(ToFloat(x), const(c), predicate=p, fastmath=ANY),
        integer_comparison(p, ToFloat, x, c),
    )
