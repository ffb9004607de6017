"""Extensions, truncations, index casts, bitcasts, and conversions between number formats."""

from __future__ import annotations

from typing import Any

from eqopt.dialects.common.kernels import float_info, limits
from eqopt.egraph.terms.index_width import NARROWEST_INDEX, is_of_any_width
from eqopt.egraph.terms.types import I1, INDEX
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
    equal,
    improve,
    role,
    rule,
)
from eqopt.rules.scalar.comparisons import Extend, ToFloat, converts_exactly
from eqopt.rules.scalar.flags import has

_ZERO_FILLING = ("extui", "index_castui")
Resize = Operators("resize", "extsi", "trunci", "bitcast", "index_cast", *_ZERO_FILLING)


def _resized(x: Node, type_: Type, signed: bool) -> Any:
    if x.type is type_:
        return x
    if x.type.element is type_.element:
        return role.identity(x)
    if x.type.is_index or type_.is_index:
        return (role.index_cast if signed else role.index_castui)(x)[type_]
    if type_.width <= x.type.width:
        return (role.trunci if type_.width < x.type.width else role.bitcast)(x)[type_]
    return (role.extsi if signed else role.extui)(x)[type_]


def _fills(outer: Use, inner: Use, index_width: int) -> set[bool]:
    """Which of a signed and an unsigned change of width do what the two do together."""
    types = inner.inputs[0], inner.type, outer.type
    start, middle, end = (index_width if type_.is_index else type_.width for type_ in types)
    inner_signed, outer_signed = (op.operator not in _ZERO_FILLING for op in (inner, outer))
    if end <= min(start, middle):
        return {False, True}
    if end <= middle:
        return {inner_signed}
    if start == middle:
        return {outer_signed}
    if start < middle:
        # After a zero extension the sign is zero, so any further extension adds zeros.
        return {inner_signed} if outer_signed or not inner_signed else set()
    lost_nothing = ("nsw" if outer_signed else "nuw") in inner["overflow"]
    return {outer_signed} if lost_nothing else set()


@computed
def one_resize(outer: Use, inner: Use, x: Node) -> Any:
    if not (x.type.is_int and inner.type.is_int and outer.type.is_int):
        return None
    fills = _fills(outer, inner, INDEX.width)
    if is_of_any_width(outer.op) or is_of_any_width(inner.op):
        fills &= _fills(outer, inner, NARROWEST_INDEX)
    as_before = inner.operator not in _ZERO_FILLING
    return (
        _resized(x, outer.type, as_before if as_before in fills else not as_before)
        if fills
        else None
    )


@rule
def identity_operator(x: Var) -> Law:
    """It gives its operand, as a conversion to the same type does."""
    return equal(role.identity(x), x)


@rule
def resize_twice(x: Var) -> Law:
    """Two changes of width are one, unless the first loses bits that the second would keep."""
    inner = Resize.other("inner")
    return improve(Resize(inner(x)), one_resize(Resize, inner, x))


@rule
def truncate_and_zero_extend(x: Var, Narrow: Var) -> Law:
    """Going back to the same width only clears the high bits."""
    return equal(
        role.extui(role.trunci(x, overflow=ANY)[Narrow], nneg=ANY)[x.type],
        role.andi(x, (1 << Narrow.width) - 1),
        drops_flags=True,
    )


@rule
def logic_before_extension(x: Var, y: Var) -> Law:
    """The added bits are copies of one bit, or zeros, and the unsigned order is kept."""
    op = Operators("op", "andi", "ori", "xori", "minui", "maxui")
    return equal(
        op(Extend(x, nneg=ANY), Extend(y, nneg=ANY)),
        Extend(op(x, y), nneg=False),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def min_max_before_sign_extension(x: Var, y: Var, T: Var) -> Law:
    """Sign extension keeps the signed order."""
    op = Operators("op", "minsi", "maxsi")
    return equal(
        op(role.extsi(x)[T], role.extsi(y)[T]), role.extsi(op(x, y))[T], backwards="reusing"
    )


@rule
def mask_after_zero_extension(x: Var, c: Var, n: Var, wide: Var) -> Law:
    """A mask that keeps all of the narrow bits has nothing to clear."""
    kept = (c.unsigned + 1) % (1 << x.type.width) == 0
    return equal(role.andi(role.extui(x, nneg=n).named(wide), const(c)), wide, kept)


Modular = Operators("modular", "addi", "subi", "muli", "andi", "ori", "xori")


@rule
def compute_narrow(x: Var, y: Var) -> Law:
    """The low bits of the result depend on the low bits of the operands alone."""
    wide = Modular(Extend(x), Extend.other("second")(y), overflow=ANY)
    return equal(
        role.trunci(wide, overflow=ANY),
        Modular(x, y, overflow=()),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def compute_narrow_with_constant(x: Var, c: Var) -> Law:
    """The same, where one operand is a constant."""
    wide = Modular(Extend(x), const(c), overflow=ANY)
    return improve(role.trunci(wide, overflow=ANY), Modular(x, c.scalar, overflow=()))


@computed
def high_half(extension: Use, x: Node, y: Node, shift: Literal) -> Any:
    if not extension.op.name.startswith("arith."):
        return None
    if shift.scalar != x.type.width or extension.type.width < 2 * x.type.width:
        return None
    multiply = arith.mulsi_extended if extension.operator == "extsi" else arith.mului_extended
    return multiply(x, y).result(1)


@rule
def high_product(x: Var, y: Var, c: Var) -> Law:
    """The upper half of a double-width product is what the extended multiplication gives."""
    shift = Operators("shift", "shrui", "shrsi")
    product = role.muli(Extend(x), Extend(y), overflow=ANY)
    return improve(role.trunci(shift(product, const(c)), overflow=ANY), high_half(Extend, x, y, c))


@rule
def bitcast_to_same(x: Var) -> Law:
    """The same bits in the same type."""
    return equal(role.bitcast(x), x)


@rule
def bitcast_twice(x: Var, Middle: Var, T: Var) -> Law:
    """The bits never change."""
    return equal(role.bitcast(role.bitcast(x)[Middle])[T], role.bitcast(x)[T], Middle != T)


@rule
def sign_extend_to_float(x: Var, Wide: Var) -> Law:
    """Extending does not change the number."""
    return equal(role.sitofp(role.extsi(x)[Wide]), role.sitofp(x), backwards="reusing")


@rule
def zero_extend_to_float(x: Var, n: Var) -> Law:
    """A zero-extended number reads the same as signed and as unsigned."""
    return equal(
        ToFloat(role.extui(x, nneg=n), nneg=ANY), role.uitofp(x, nneg=n), backwards="reusing"
    )


Reformat = Operators("reformat", "extf", "truncf", "convertf")


def _holds_all_of(wide: Type, narrow: Type) -> bool:
    before, after = float_info(narrow), float_info(wide)
    return bool(
        before.nmant <= after.nmant
        and float(before.max) <= float(after.max)
        and float(before.smallest_subnormal) >= float(after.smallest_subnormal)
    )


@computed
def keeps_every_value(conversion: Use) -> bool:
    return _holds_all_of(conversion.type, conversion.inputs[0])


@computed
def reformatted(x: Node, last: Use) -> Any:
    """`x` in the type that `last` gives, rounded as `last` rounds."""
    if x.type is last.type:
        return x
    rounding = last["rounding"]
    if x.type.element is last.type.element:
        return role.identity(x)
    if x.type.width < last.type.width:
        return role.extf(x) if _holds_all_of(last.type, x.type) else None
    if x.type.width > last.type.width:
        return role.truncf(x, rounding=rounding)
    # Tools older than `convertf` can read the output as long as the input had none.
    return role.convertf(x, rounding=rounding) if last.operator == "convertf" else None


@rule
def convert_after_widening(x: Var) -> Law:
    """A conversion that loses nothing can be skipped."""
    first = Reformat.other("first")
    return improve(Reformat(first(x)), reformatted(x, Reformat), keeps_every_value(first))


@rule
def contract_round_trip(x: Var, f: Var, g: Var) -> Law:
    """`contract` allows a rounding between two ops to be left out."""
    return improve(
        role.extf(role.truncf(x, fastmath=f), fastmath=g),
        x,
        has(f, "contract") & has(g, "contract"),
        ~x.static,
    )


@computed
def rounds_once(second: Use, first: Use) -> bool:
    return converts_exactly(first) and second["rounding"] in (None, "to_nearest_even")


@rule
def convert_exact_integer(x: Var) -> Law:
    """If the first conversion is exact, the number is rounded only once either way."""
    return improve(Reformat(ToFloat(x)), ToFloat(x), rounds_once(Reformat, ToFloat))


@computed
def same_integer(conversion: Use, x: Node, type_: Type) -> Any:
    return _resized(x, type_, conversion.operator == "sitofp")


@rule
def integer_through_float(x: Var, Result: Var) -> Law:
    """An exact float holds the same integer. Where it does not fit the result, that is poison."""
    to_integer = Operators("to_integer", "fptosi", "fptoui")
    return improve(
        to_integer(ToFloat(x))[Result], same_integer(ToFloat, x, Result), converts_exactly(ToFloat)
    )


ToInteger = Operators("to_integer", "fptosi", "fptoui", "nearest_int", total=True)


@computed
def fits(conversion: Use, result: Use) -> bool:
    """Whether the integers that are converted are all in the range of the result's type."""
    low, high = limits(conversion.inputs[0].width, conversion.operator == "sitofp")
    is_signed = not (result.type.is_unsigned or result.operator == "fptoui")
    least, most = limits(result.type.width, is_signed)
    return least <= low and high <= most


@rule
def integer_through_float_in_range(x: Var, Result: Var) -> Law:
    """The same for a conversion that saturates or rounds, if it has no cause to."""
    return improve(
        ToInteger(ToFloat(x))[Result],
        same_integer(ToFloat, x, Result),
        converts_exactly(ToFloat),
        fits(ToFloat, ToInteger),
    )


@rule
def integer_after_widening(x: Var) -> Law:
    """A conversion that loses nothing can be skipped."""
    return equal(
        ToInteger(Reformat(x)),
        ToInteger(x),
        keeps_every_value(Reformat),
        backwards="reusing",
        drops_flags=True,
    )


@computed
def tested(conversion: Use, x: Node) -> Any:
    if x.type.is_float and not keeps_every_value(conversion):
        return None
    return x if x.type.element is I1 else role.nonzero(x)


@rule
def nonzero_after_conversion(x: Var) -> Law:
    """These conversions give zero for zero alone."""
    keeping = Operators("keeping", "extsi", "extui", "extf", "sitofp", "uitofp")
    return equal(role.nonzero(keeping(x)), tested(keeping, x))
