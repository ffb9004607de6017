"""Extensions, truncations, index casts, bitcasts, and conversions between number formats."""

from __future__ import annotations

from typing import Any

from eqopt.dialects.common.kernels import float_info
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import (
    ANY,
    Law,
    Literal,
    Node,
    OpClass,
    Type,
    Var,
    arith,
    computed,
    const,
    equal,
    improve,
    index,
    rule,
)
from eqopt.rules.scalar.comparisons import Extend, ToFloat, converts_exactly
from eqopt.rules.scalar.integers import has

_ZERO_FILLING = (arith.extui, arith.index_castui, index.castu)
Resize = OpClass("resize", arith.extsi, arith.trunci, arith.index_cast, index.casts, *_ZERO_FILLING)


def _resized(x: Node, type_: Type, signed: bool) -> Any:
    if x.type is type_:
        return x
    if x.type.is_index or type_.is_index:
        return (arith.index_cast if signed else arith.index_castui)(x)[type_]
    if type_.width < x.type.width:
        return arith.trunci(x)[type_]
    return (arith.extsi if signed else arith.extui)(x)[type_]


@computed
def one_resize(outer: Head, inner: Head, x: Node) -> Any:
    start, middle, end = x.type.width, inner.type.width, outer.type.width
    inner_signed, outer_signed = (head.op not in _ZERO_FILLING for head in (inner, outer))
    if end <= middle:
        return _resized(x, outer.type, inner_signed)
    if start == middle:
        return _resized(x, outer.type, outer_signed)
    if start < middle:
        # After a zero extension the sign is zero, so any further extension adds zeros.
        fills_alike = outer_signed or not inner_signed
        return _resized(x, outer.type, inner_signed) if fills_alike else None
    lost_nothing = ("nsw" if outer_signed else "nuw") in inner.attrs.get("overflow", ())
    return _resized(x, outer.type, outer_signed) if lost_nothing else None


@rule
def resize_twice(x: Var) -> Law:
    """Two changes of width are one, unless the first loses bits that the second would keep."""
    inner = Resize.other("inner")
    return improve(Resize(inner(x)), one_resize(Resize, inner, x))


@rule
def truncate_and_zero_extend(x: Var, Narrow: Var) -> Law:
    """Going back to the same width only clears the high bits."""
    return improve(
        arith.extui(arith.trunci(x, overflow=ANY)[Narrow], nneg=ANY)[x.type],
        arith.andi(x, (1 << Narrow.width) - 1),
    )


@rule
def logic_before_extension(x: Var, y: Var) -> Law:
    """The added bits are copies of one bit, or zeros, and the unsigned order is kept."""
    op = OpClass("op", arith.andi, arith.ori, arith.xori, arith.minui, arith.maxui)
    return improve(op(Extend(x, nneg=ANY), Extend(y, nneg=ANY)), Extend(op(x, y), nneg=False))


@rule
def min_max_before_sign_extension(x: Var, y: Var) -> Law:
    """Sign extension keeps the signed order."""
    op = OpClass("op", arith.minsi, arith.maxsi)
    return improve(op(arith.extsi(x), arith.extsi(y)), arith.extsi(op(x, y)))


@rule
def mask_after_zero_extension(x: Var, c: Var, Wide: Var, n: Var) -> Law:
    """A mask that keeps all of the narrow bits has nothing to clear."""
    extended = arith.extui(x, nneg=n)[Wide]
    kept = (c.unsigned + 1) % (1 << x.type.width) == 0
    return equal(arith.andi(extended, const(c)), extended, kept, backwards=False)


Modular = OpClass("modular", arith.addi, arith.subi, arith.muli, arith.andi, arith.ori, arith.xori)


@rule
def compute_narrow(x: Var, y: Var) -> Law:
    """The low bits of the result depend on the low bits of the operands alone."""
    wide = Modular(Extend(x), Extend.other("second")(y), overflow=ANY)
    return improve(arith.trunci(wide, overflow=ANY), Modular(x, y, overflow=()))


@rule
def compute_narrow_with_constant(x: Var, c: Var) -> Law:
    """The same, where one operand is a constant."""
    wide = Modular(Extend(x), const(c), overflow=ANY)
    return improve(arith.trunci(wide, overflow=ANY), Modular(x, c.scalar, overflow=()))


@computed
def high_half(extension: Head, x: Node, y: Node, shift: Literal) -> Any:
    if shift.scalar != x.type.width or extension.type.width < 2 * x.type.width:
        return None
    multiply = arith.mulsi_extended if extension.op is arith.extsi else arith.mului_extended
    return multiply(x, y).result(1)


@rule
def high_product(x: Var, y: Var, c: Var) -> Law:
    """The upper half of a double-width product is what the extended multiplication gives."""
    shift = OpClass("shift", arith.shrui, arith.shrsi)
    product = arith.muli(Extend(x), Extend(y), overflow=ANY)
    return improve(arith.trunci(shift(product, const(c)), overflow=ANY), high_half(Extend, x, y, c))


@rule
def bitcast_to_same(x: Var) -> Law:
    """The same bits in the same type."""
    return equal(arith.bitcast(x), x)


@rule
def bitcast_twice(x: Var) -> Law:
    """The bits never change."""
    return equal(arith.bitcast(arith.bitcast(x)), arith.bitcast(x), backwards=False)


@rule
def sign_extend_to_float(x: Var) -> Law:
    """Extending does not change the number."""
    return equal(arith.sitofp(arith.extsi(x)), arith.sitofp(x), backwards=False)


@rule
def zero_extend_to_float(x: Var, n: Var) -> Law:
    """A zero-extended number reads the same as signed and as unsigned."""
    return equal(
        ToFloat(arith.extui(x, nneg=n), nneg=ANY), arith.uitofp(x, nneg=n), backwards=False
    )


Reformat = OpClass("reformat", arith.extf, arith.truncf, arith.convertf)


@computed
def keeps_every_value(conversion: Head) -> bool:
    before, after = float_info(conversion.inputs[0]), float_info(conversion.type)
    return bool(
        before.nmant <= after.nmant
        and float(before.max) <= float(after.max)
        and float(before.smallest_subnormal) >= float(after.smallest_subnormal)
    )


@computed
def reformatted(x: Node, last: Head) -> Any:
    """`x` in the type that `last` gives, rounded as `last` rounds."""
    if x.type is last.type:
        return x
    rounding = last.attrs.get("rounding")
    if x.type.width < last.type.width:
        widened = Head.of(arith.extf, (x.type,), {}, last.type)
        return arith.extf(x) if keeps_every_value(widened) else None
    if x.type.width > last.type.width:
        return arith.truncf(x, rounding=rounding)
    # Tools older than `convertf` can read the output as long as the input had none.
    return arith.convertf(x, rounding=rounding) if last.op is arith.convertf else None


@rule
def convert_after_widening(x: Var) -> Law:
    """A conversion that loses nothing can be skipped."""
    first = Reformat.other("first")
    return improve(Reformat(first(x)), reformatted(x, Reformat), keeps_every_value(first))


@rule
def contract_round_trip(x: Var, f: Var, g: Var) -> Law:
    """`contract` allows a rounding between two ops to be left out."""
    return improve(
        arith.extf(arith.truncf(x, fastmath=f), fastmath=g),
        x,
        has(f, "contract") & has(g, "contract"),
        ~x.static,
    )


@computed
def rounds_once(second: Head, first: Head) -> bool:
    return converts_exactly(first) and second.attrs.get("rounding") in (None, "to_nearest_even")


@rule
def convert_exact_integer(x: Var) -> Law:
    """If the first conversion is exact, the number is rounded only once either way."""
    return improve(Reformat(ToFloat(x)), ToFloat(x), rounds_once(Reformat, ToFloat))


@computed
def same_integer(conversion: Head, x: Node, type_: Type) -> Any:
    return _resized(x, type_, conversion.op is arith.sitofp)


@rule
def integer_through_float(x: Var, Result: Var) -> Law:
    """An exact float holds the same integer. Where it does not fit the result, that is poison."""
    to_integer = OpClass("to_integer", arith.fptosi, arith.fptoui)
    return improve(
        to_integer(ToFloat(x))[Result], same_integer(ToFloat, x, Result), converts_exactly(ToFloat)
    )
