"""Integer arithmetic: units, cancellation, division, shifts and the extended ops."""

from __future__ import annotations

from eqopt.rules import (
    ANY,
    Law,
    Literal,
    OpClass,
    Var,
    arith,
    computed,
    const,
    equal,
    improve,
    index,
    math,
    rule,
)

Add = OpClass("add", arith.addi, index.add)
Subtract = OpClass("subtract", arith.subi, index.sub)
Multiply = OpClass("multiply", arith.muli, index.mul)
Shift = OpClass("shift", arith.shli, arith.shrsi, arith.shrui, index.shl, index.shrs, index.shru)
RightShift = OpClass("right_shift", arith.shrsi, arith.shrui)
SignedDivide = OpClass("signed_divide", arith.divsi, arith.ceildivsi, arith.floordivsi)
UnsignedDivide = OpClass("unsigned_divide", arith.divui, arith.ceildivui)
_INDEX_DIVISIONS = (index.divs, index.divu, index.ceildivs, index.ceildivu, index.floordivs)
Divide = OpClass("divide", *SignedDivide.members, *UnsignedDivide.members, *_INDEX_DIVISIONS)
Remainder = OpClass("remainder", arith.remsi, arith.remui, index.rems, index.remu)


@computed
def has(flags: tuple[str, ...], name: str) -> bool:
    return name in flags


@computed
def log2(c: Literal) -> int | None:
    """The exponent of a power of two, read as unsigned."""
    return c.unsigned.bit_length() - 1 if c.unsigned.bit_count() == 1 else None


# Units and zeros


@rule
def right_zero(x: Var) -> Law:
    """Adding, subtracting, mixing in or shifting by zero changes nothing and cannot overflow."""
    mixing = (arith.ori, arith.xori, arith.maxui, index.or_, index.xor, index.maxu)
    op = OpClass("op", *Add.members, *Subtract.members, *Shift.members, *mixing)
    return equal(op(x, 0), x)


@rule
def right_one(x: Var) -> Law:
    """One is the unit of multiplication and division. In i1 it is also -1, which can overflow."""
    op = OpClass("op", *Multiply.members, *Divide.members)
    return equal(op(x, 1), x, x.type.width > 1)


@rule
def right_one_bit(x: Var) -> Law:
    """In i1 too, once overflow is set aside."""
    op = OpClass("op", *Multiply.members, *Divide.members)
    return improve(op(x, 1), x, x.type.width == 1)


@rule
def left_zero(x: Var) -> Law:
    """Zero stays zero when it is multiplied, divided, masked or shifted."""
    masking = (arith.andi, arith.minui, index.and_, index.minu)
    members = (*Multiply.members, *Divide.members, *Remainder.members, *Shift.members, *masking)
    return improve(OpClass("op", *members)(0, x), 0)


@rule
def cancels_itself(x: Var) -> Law:
    """Nothing is left of `x` after `x - x`, `x ^ x` or `x % x`; nor after `x >> x`, as x < 2**x."""
    members = (*Subtract.members, *Remainder.members, *RightShift.members, arith.xori, index.xor)
    return improve(OpClass("op", *members)(x, x), 0)


# Sums and products. `linear_sums` sees further, but not into what other rules have just made.


@rule
def add_then_subtract(x: Var, y: Var) -> Law:
    """Wrapping arithmetic is a group. A poison `y` no longer shows."""
    return improve(Subtract(Add(x, y), y), x)


@rule
def subtract_then_add(x: Var, y: Var) -> Law:
    """Wrapping arithmetic is a group."""
    return improve(Add(Subtract(x, y), y), x)


@rule
def subtract_difference(x: Var, y: Var) -> Law:
    """x - (x - y) is y, so negating twice changes nothing."""
    return improve(Subtract(x, Subtract.other("inner")(x, y)), y)


@rule
def factor_products(x: Var, y: Var, z: Var) -> Law:
    """Multiplication distributes over sums and differences, modulo 2**width too."""
    op = OpClass("op", arith.addi, arith.subi)
    return improve(
        op(arith.muli(x, y, overflow=ANY), arith.muli(x, z, overflow=ANY), overflow=ANY),
        arith.muli(x, op(y, z, overflow=())),
        # Constant factors are for `linear_sums`: here they would breed new constants for ever.
        ~x.static & ~(y.static & z.static),
    )


@rule
def multiply_negations(x: Var, y: Var) -> Law:
    """Two signs cancel."""
    return improve(
        arith.muli(arith.subi(0, x, overflow=ANY), arith.subi(0, y, overflow=ANY), overflow=ANY),
        arith.muli(x, y),
    )


@rule
def absolute_of_negation(x: Var) -> Law:
    """The sign does not matter. The least integer is its own negation."""
    return improve(math.absi(arith.subi(0, x, overflow=ANY)), math.absi(x))


@rule
def integer_power_zero(x: Var) -> Law:
    """The empty product."""
    return improve(math.ipowi(x, 0), 1)


@rule
def integer_power_one(x: Var) -> Law:
    """A product of one factor."""
    return improve(math.ipowi(x, 1), x)


@rule
def integer_square(x: Var) -> Law:
    """A product of two factors. Below three bits, 2 is not positive."""
    return improve(math.ipowi(x, 2), arith.muli(x, x), x.type.width > 2)


# Division


@rule
def divide_by_itself(x: Var) -> Law:
    """Any number but zero goes once into itself, and zero is undefined."""
    return improve(Divide(x, x), 1)


@rule
def divide_by_minus_one(x: Var) -> Law:
    """The quotient is exact, so it does not matter how it is rounded."""
    return improve(SignedDivide(x, -1), arith.subi(0, x))


@rule
def remainder_by_one(x: Var) -> Law:
    """One divides everything."""
    return improve(Remainder(x, 1), 0)


@rule
def remainder_by_minus_one(x: Var) -> Law:
    """So does minus one."""
    return improve(arith.remsi(x, -1), 0)


@rule
def remainder_twice(x: Var, y: Var) -> Law:
    """A remainder is already smaller than the divisor."""
    return equal(Remainder(Remainder(x, y), y), Remainder(x, y), backwards=False)


@rule
def unsigned_divide_to_shift(x: Var, c: Var, e: Var) -> Law:
    """Both round down. A signed division rounds towards zero, so it is no shift."""
    return equal(arith.divui(x, const(c), exact=e), arith.shrui(x, log2(c), exact=e))


@rule
def unsigned_remainder_to_mask(x: Var, c: Var) -> Law:
    """The remainder by a power of two is the bits below it."""
    return equal(arith.remui(x, const(c)), arith.andi(x, c.unsigned - 1), log2(c) >= 0)


@rule
def signed_divide_product(x: Var, y: Var, o: Var) -> Law:
    """A product that did not overflow is a true multiple."""
    return improve(SignedDivide(arith.muli(x, y, overflow=o), y), x, has(o, "nsw"))


@rule
def unsigned_divide_product(x: Var, y: Var, o: Var) -> Law:
    """A product that did not wrap is a true multiple."""
    return improve(UnsignedDivide(arith.muli(x, y, overflow=o), y), x, has(o, "nuw"))


@rule
def signed_remainder_of_product(x: Var, y: Var, o: Var) -> Law:
    """A true multiple leaves nothing over."""
    return improve(arith.remsi(arith.muli(x, y, overflow=o), y), 0, has(o, "nsw"))


@rule
def unsigned_remainder_of_product(x: Var, y: Var, o: Var) -> Law:
    """A true multiple leaves nothing over."""
    return improve(arith.remui(arith.muli(x, y, overflow=o), y), 0, has(o, "nuw"))


@rule
def multiply_exact_quotient(x: Var, y: Var) -> Law:
    """An exact division lost nothing."""
    divide = OpClass("divide", arith.divsi, arith.divui)
    return improve(Multiply(divide(x, y, exact=True), y), x)


@rule
def signed_quotient_and_remainder(x: Var, y: Var) -> Law:
    """This is what defines the remainder."""
    return improve(Add(Multiply(arith.divsi(x, y, exact=ANY), y), arith.remsi(x, y)), x)


@rule
def unsigned_quotient_and_remainder(x: Var, y: Var) -> Law:
    """This is what defines the remainder."""
    return improve(Add(Multiply(arith.divui(x, y, exact=ANY), y), arith.remui(x, y)), x)


@rule
def signed_remainder_by_hand(x: Var, y: Var) -> Law:
    """The remainder is what the quotient leaves."""
    return improve(Subtract(x, Multiply(arith.divsi(x, y, exact=ANY), y)), arith.remsi(x, y))


@rule
def unsigned_remainder_by_hand(x: Var, y: Var) -> Law:
    """The remainder is what the quotient leaves."""
    return improve(Subtract(x, Multiply(arith.divui(x, y, exact=ANY), y)), arith.remui(x, y))


# Shifts


@rule
def shift_all_ones(x: Var) -> Law:
    """An arithmetic shift fills with the sign."""
    return improve(arith.shrsi(-1, x, exact=ANY), -1)


@rule
def signed_shift_back(x: Var, y: Var, o: Var) -> Law:
    """Only copies of the sign were shifted out."""
    return improve(arith.shrsi(arith.shli(x, y, overflow=o), y, exact=ANY), x, has(o, "nsw"))


@rule
def unsigned_shift_back(x: Var, y: Var, o: Var) -> Law:
    """Only zeros were shifted out."""
    return improve(arith.shrui(arith.shli(x, y, overflow=o), y, exact=ANY), x, has(o, "nuw"))


@rule
def exact_shift_back(x: Var, y: Var) -> Law:
    """Only zeros were shifted out."""
    return improve(arith.shli(RightShift(x, y, exact=True), y, overflow=ANY), x)


@rule
def shifts_clear_low_bits(x: Var, c: Var) -> Law:
    """Shifting right and back is a mask."""
    return improve(
        arith.shli(RightShift(x, const(c)), const(c), overflow=ANY),
        arith.andi(x, -1 << c.unsigned),
        c.unsigned < x.type.width,
    )


@rule
def shifts_clear_high_bits(x: Var, c: Var) -> Law:
    """Shifting left and back is a mask."""
    return improve(
        arith.shrui(arith.shli(x, const(c), overflow=ANY), const(c), exact=ANY),
        arith.andi(x, (1 << x.type.width - c.unsigned) - 1),
        c.unsigned < x.type.width,
    )


@rule
def right_shift_twice(x: Var, a: Var, b: Var) -> Law:
    """The distances add up."""
    distance = a.unsigned + b.unsigned
    return improve(
        RightShift(RightShift(x, const(a), exact=ANY), const(b), exact=ANY),
        RightShift(x, distance, exact=False),
        distance < x.type.width,
    )


@rule
def shift_everything_out(x: Var, a: Var, b: Var) -> Law:
    """Two logical shifts that add up to the width leave no bit."""
    return improve(
        arith.shrui(arith.shrui(x, const(a), exact=ANY), const(b), exact=ANY),
        0,
        a.unsigned + b.unsigned >= x.type.width,
    )


# Extended ops

ExtendedMultiply = OpClass("extended_multiply", arith.mulsi_extended, arith.mului_extended)


@rule
def low_sum(x: Var, y: Var) -> Law:
    """The first result is the wrapping sum."""
    return equal(arith.addui_extended(x, y).result(0), arith.addi(x, y), backwards=False)


@rule
def low_difference(x: Var, y: Var) -> Law:
    """The first result is the wrapping difference."""
    return equal(arith.subui_extended(x, y).result(0), arith.subi(x, y), backwards=False)


@rule
def low_product(x: Var, y: Var) -> Law:
    """The low half of a product is the same for signed and unsigned factors."""
    return equal(ExtendedMultiply(x, y).result(0), arith.muli(x, y), backwards=False)


@rule
def borrow_is_comparison(x: Var, y: Var) -> Law:
    """A subtraction borrows when the first operand is the smaller."""
    borrow = arith.subui_extended(x, y).result(1)
    return equal(borrow, arith.cmpi(x, y, predicate="ult"), backwards=False)


@rule
def no_carry_from_zero(x: Var) -> Law:
    """With zero, the result always fits."""
    op = OpClass("op", arith.addui_extended, *ExtendedMultiply.members)
    return improve(op(x, 0).result(1), 0)


@rule
def unsigned_high_of_one(x: Var) -> Law:
    """The product is `x`, which fits."""
    return improve(arith.mului_extended(x, 1).result(1), 0)


@rule
def signed_high_of_one(x: Var) -> Law:
    """The product is `x`, extended by its sign."""
    high = arith.mulsi_extended(x, 1).result(1)
    return improve(high, arith.shrsi(x, x.type.width - 1), x.type.width > 1)
