"""Integer arithmetic: cancellation, division, shifts and the extended ops."""

from __future__ import annotations

from eqopt.rules import (
    ANY,
    Law,
    Literal,
    OpClass,
    Operators,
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
from eqopt.rules.scalar.algebra import can_meet, is_for_sums
from eqopt.rules.scalar.flags import has

Add = Operators("add", "addi")
Subtract = Operators("subtract", "subi")
Multiply = Operators("multiply", "muli")
RightShift = Operators("right_shift", "shrsi", "shrui")
SignedDivide = Operators("signed_divide", "divsi", "ceildivsi", "floordivsi")
UnsignedDivide = Operators("unsigned_divide", "divui", "ceildivui")
Remainder = Operators("remainder", "remsi", "remui")


@computed
def log2(c: Literal) -> Literal | None:
    """The exponent of a power of two, read as unsigned."""
    return Literal.of(c.type, c.unsigned.bit_length() - 1) if c.unsigned.bit_count() == 1 else None


@computed
def exp2(k: Literal) -> Literal | None:
    return Literal.of(k.type, 1 << k.unsigned) if k.unsigned < k.type.width else None


@computed
def bits_below(c: Literal) -> Literal | None:
    return Literal.of(c.type, c.unsigned - 1) if c.unsigned.bit_count() == 1 else None


@computed
def bit_above(mask: Literal) -> Literal:
    return Literal.of(mask.type, mask.unsigned + 1)


# Sums and products. `linear_sums` sees further, but not into what other rules have just made.


@rule
def subtract_difference(x: Var, y: Var) -> Law:
    """x - (x - y) is y, so negating twice changes nothing."""
    return improve(Subtract(x, Subtract.other("inner")(x, y)), y)


@rule
def add_then_subtract_constant(x: Var, c: Var, d: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(
        Subtract(Add(x, const(c)), const(d)),
        role.addi(x, role.subi(const(c), const(d))),
        ~x.static,
        can_meet(Add, c, d),
    )


@rule
def subtract_then_add_constant(x: Var, c: Var, d: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(
        Add(Subtract(x, const(c)), const(d)),
        role.addi(x, role.subi(const(d), const(c))),
        ~x.static,
        can_meet(Add, c, d),
    )


@rule
def subtract_two_constants(x: Var, c: Var, d: Var) -> Law:
    """Wrapping integers are a group."""
    return improve(
        Subtract(Subtract.other("inner")(x, const(c)), const(d)),
        role.subi(x, role.addi(const(c), const(d))),
        ~x.static,
        can_meet(Subtract, c, d),
    )


@rule
def factor_flagged_products(x: Var, y: Var, z: Var, f: Var, g: Var, h: Var) -> Law:
    """Multiplication distributes over sums and differences, once overflow flags are dropped."""
    op = Operators("op", "addi", "subi")
    return improve(
        op(Multiply(x, y, overflow=f), Multiply(x, z, overflow=g), overflow=h),
        role.muli(x, op(y, z, overflow=())),
        f + g + h != (),
        ~is_for_sums(Multiply, x, y, z),
    )


@rule
def negation_is_subtraction(x: Var) -> Law:
    """Both wrap alike."""
    return equal(role.subi(0, x), role.negi(x))


@rule
def multiply_negations(x: Var, y: Var) -> Law:
    """Two signs cancel."""
    return equal(
        role.muli(role.negi(x, overflow=ANY), role.negi(y, overflow=ANY), overflow=ANY),
        role.muli(x, y),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def absolute_of_negation(x: Var) -> Law:
    """The sign does not matter. The least integer is its own negation."""
    return equal(
        role.absi(role.negi(x, overflow=ANY)), role.absi(x), backwards="reusing", drops_flags=True
    )


@rule
def integer_power_zero(x: Var) -> Law:
    """The empty product."""
    return improve(role.ipowi(x, 0), 1)


@rule
def integer_power_one(x: Var) -> Law:
    """A product of one factor."""
    return improve(role.ipowi(x, 1), x)


@rule
def integer_square(x: Var) -> Law:
    """A product of two factors. Below three bits, 2 is not positive."""
    return equal(role.ipowi(x, 2), role.muli(x, x), x.type.width > 2)


# Division


@rule
def divide_by_minus_one(x: Var) -> Law:
    """The quotient is exact, so it does not matter how it is rounded."""
    return improve(SignedDivide(x, -1), role.negi(x))


@rule
def remainder_by_one(x: Var) -> Law:
    """One divides everything."""
    return improve(Remainder(x, 1), 0)


@rule
def remainder_by_minus_one(x: Var) -> Law:
    """So does minus one."""
    return improve(role.remsi(x, -1), 0)


@rule
def remainder_twice(x: Var, y: Var, once: Var) -> Law:
    """A remainder is already smaller than the divisor."""
    return equal(Remainder(Remainder(x, y).named(once), y), once)


@rule
def unsigned_divide_to_shift(x: Var, c: Var, k: Var, e: Var) -> Law:
    """Both round down. A signed division rounds towards zero, so it is no shift."""
    return equal(
        role.divui(x, const(c), exact=e),
        role.shrui(x, const(k), exact=e),
        define(k, log2(c)),
        define(c, exp2(k)),
    )


@rule
def unsigned_remainder_to_mask(x: Var, c: Var, mask: Var) -> Law:
    """The remainder by a power of two is the bits below it."""
    return equal(
        role.remui(x, const(c)),
        role.andi(x, const(mask)),
        define(mask, bits_below(c)),
        define(c, bit_above(mask)),
    )


@rule
def signed_divide_product(x: Var, y: Var, o: Var) -> Law:
    """A product that did not overflow is a true multiple."""
    return improve(SignedDivide(role.muli(x, y, overflow=o), y), x, has(o, "nsw"))


@rule
def unsigned_divide_product(x: Var, y: Var, o: Var) -> Law:
    """A product that did not wrap is a true multiple."""
    return improve(UnsignedDivide(role.muli(x, y, overflow=o), y), x, has(o, "nuw"))


@rule
def signed_remainder_of_product(x: Var, y: Var, o: Var) -> Law:
    """A true multiple leaves nothing over."""
    return improve(role.remsi(role.muli(x, y, overflow=o), y), 0, has(o, "nsw"))


@rule
def unsigned_remainder_of_product(x: Var, y: Var, o: Var) -> Law:
    """A true multiple leaves nothing over."""
    return improve(role.remui(role.muli(x, y, overflow=o), y), 0, has(o, "nuw"))


@rule
def multiply_exact_quotient(x: Var, y: Var) -> Law:
    """An exact division lost nothing."""
    divide = Operators("divide", "divsi", "divui")
    return improve(Multiply(divide(x, y, exact=True), y), x)


@rule
def signed_quotient_and_remainder(x: Var, y: Var) -> Law:
    """This is what defines the remainder."""
    return improve(Add(Multiply(role.divsi(x, y, exact=ANY), y), role.remsi(x, y)), x)


@rule
def unsigned_quotient_and_remainder(x: Var, y: Var) -> Law:
    """This is what defines the remainder."""
    return improve(Add(Multiply(role.divui(x, y, exact=ANY), y), role.remui(x, y)), x)


@rule
def signed_remainder_by_hand(x: Var, y: Var) -> Law:
    """The remainder is what the quotient leaves."""
    return improve(Subtract(x, Multiply(role.divsi(x, y, exact=ANY), y)), role.remsi(x, y))


@rule
def unsigned_remainder_by_hand(x: Var, y: Var) -> Law:
    """The remainder is what the quotient leaves."""
    return equal(
        Subtract(x, Multiply(role.divui(x, y, exact=ANY), y)), role.remui(x, y), drops_flags=True
    )


# Shifts


@rule
def shift_all_ones(x: Var) -> Law:
    """An arithmetic shift fills with the sign."""
    return improve(role.shrsi(-1, x, exact=ANY), -1)


@rule
def signed_shift_back(x: Var, y: Var, o: Var) -> Law:
    """Only copies of the sign were shifted out."""
    return improve(role.shrsi(role.shli(x, y, overflow=o), y, exact=ANY), x, has(o, "nsw"))


@rule
def unsigned_shift_back(x: Var, y: Var, o: Var) -> Law:
    """Only zeros were shifted out."""
    return improve(role.shrui(role.shli(x, y, overflow=o), y, exact=ANY), x, has(o, "nuw"))


@rule
def exact_shift_back(x: Var, y: Var) -> Law:
    """Only zeros were shifted out."""
    return improve(role.shli(RightShift(x, y, exact=True), y, overflow=ANY), x)


@computed
def ones_left(operator: str, k: Literal) -> Literal | None:
    """What a shift leaves of all ones."""
    width = k.type.width
    if k.unsigned >= width:
        return None
    return Literal.of(
        k.type, -1 << k.unsigned if operator == "shli" else ~(-1 << width - k.unsigned)
    )


@rule
def shifts_clear_low_bits(x: Var, c: Var, mask: Var) -> Law:
    """Shifting right and back is a mask."""
    return equal(
        role.shli(RightShift(x, const(c)), const(c), overflow=ANY),
        role.andi(x, const(mask)),
        define(mask, ones_left("shli", c)),
        backwards="reusing",
        drops_flags=True,
    )


@rule
def shifts_clear_high_bits(x: Var, c: Var, mask: Var) -> Law:
    """Shifting left and back is a mask."""
    return equal(
        role.shrui(role.shli(x, const(c), overflow=ANY), const(c), exact=ANY),
        role.andi(x, const(mask)),
        define(mask, ones_left("shrui", c)),
        backwards="reusing",
        drops_flags=True,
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
        role.shrui(role.shrui(x, const(a), exact=ANY), const(b), exact=ANY),
        0,
        a.unsigned + b.unsigned >= x.type.width,
    )


# Extended ops, which only `arith` has

ExtendedMultiply = OpClass("extended_multiply", arith.mulsi_extended, arith.mului_extended)


@rule
def low_sum(x: Var, y: Var) -> Law:
    """The first result is the wrapping sum."""
    return equal(arith.addui_extended(x, y).result(0), arith.addi(x, y), backwards="reusing")


@rule
def low_difference(x: Var, y: Var) -> Law:
    """The first result is the wrapping difference."""
    return equal(arith.subui_extended(x, y).result(0), arith.subi(x, y), backwards="reusing")


@rule
def low_product(x: Var, y: Var) -> Law:
    """The low half of a product is the same for signed and unsigned factors."""
    return equal(ExtendedMultiply(x, y).result(0), arith.muli(x, y), backwards="reusing")


@rule
def borrow_is_comparison(x: Var, y: Var) -> Law:
    """A subtraction borrows when the first operand is the smaller."""
    borrow = arith.subui_extended(x, y).result(1)
    return equal(borrow, arith.cmpi(x, y, predicate="ult"), backwards="reusing")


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
    return equal(high, arith.shrsi(x, x.type.width - 1), x.type.width > 1)
