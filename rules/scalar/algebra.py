"""The laws that follow from an operator's algebra: units, zeros, inverses and distribution.

`egraph/terms/operators.py` says which operator has which. The laws hold of a user's op too.
"""

from __future__ import annotations

import math
from typing import Any

from eqopt.egraph.language.binding import is_number
from eqopt.egraph.language.role_patterns import related
from eqopt.egraph.terms.types import erases
from eqopt.egraph.terms.uses import Use, stretches
from eqopt.rules import Law, Literal, Node, Operators, Var, computed, const, equal, improve, rule
from eqopt.rules.scalar.flags import flagged

WithUnit = Operators("with_unit", lambda algebra: algebra.unit is not None)
Absorbing = Operators("absorbing", lambda algebra: algebra.absorbing is not None)
Cancelling = Operators("cancelling", lambda algebra: algebra.on_equals is not None)
Idempotent = Operators("idempotent", lambda algebra: algebra.idempotent)
Invertible = Operators("invertible", lambda algebra: algebra.inverse)
Associative = Operators("associative", lambda algebra: algebra.associates)
Lattice = Operators("lattice", lambda algebra: algebra.dual)
Dual = Lattice.other("dual")


def special(op: Use, which: str) -> Any:
    return op.algebra.element(which, op.type, **dict(op.role.settings))


def _special_elements(op: Use, which: str) -> list[Any]:
    """A rounding mode may change which zero is the unit, and flags may admit more elements."""
    number = special(op, which)
    if op.operator in ("addf", "subf"):
        zero = -number if op["rounding"] == "downward" else number
        return [zero, -zero] if flagged(op, "nsz") else [zero]
    if op.type.is_float and math.isnan(number) and flagged(op, "nnan"):
        return [number, -special(op, "absorbing" if which == "unit" else "unit")]
    return [number]


@computed
def is_special(op: Use, which: str, c: Literal) -> bool:
    """Whether a constant is the "unit" or the "absorbing" element of the op."""
    return any(is_number(c, number) for number in _special_elements(op, which))


@computed
def loses_nothing(op: Use) -> bool:
    """A float op may have flags and may change a NaN. In i1, the unit 1 is -1 and may overflow."""
    return op.type.is_int and (op.type.width > 1 or op.algebra.unit != 1)


@rule
def unit_operand(x: Var, c: Var) -> Law:
    """The unit of an operator changes nothing, and cannot overflow."""
    return equal(WithUnit(x, const(c)), x, loses_nothing(WithUnit), is_special(WithUnit, "unit", c))


@rule
def unit_operand_refines(x: Var, c: Var) -> Law:
    """The same for floats and single bits. The unit of float addition is -0.0, not 0.0."""
    unit = is_special(WithUnit, "unit", c)
    return improve(WithUnit(x, const(c)), x, ~loses_nothing(WithUnit), unit)


@rule
def absorbing_operand(x: Var, c: Var) -> Law:
    """Zero decides a product, a quotient or a mask, and the end of a range a minimum or maximum."""
    return improve(Absorbing(const(c), x), c.scalar, is_special(Absorbing, "absorbing", c))


@rule
def equal_operands(x: Var) -> Law:
    """The difference, quotient or remainder of an integer and itself is known."""
    return improve(Cancelling(x, x), computed(special)(Cancelling, "on_equals"))


@rule(family="bitwise")
def idempotent(x: Var) -> Law:
    """The meet or join of a value with itself is that value."""
    return equal(Idempotent(x, x), x, x.type.is_int)


@rule(family="floats")
def min_max_of_itself(x: Var) -> Law:
    """There is nothing to choose, NaN or not."""
    return improve(Idempotent(x, x), x, ~x.type.is_int)


@rule(family="bitwise")
def repeated_operand(x: Var, y: Var, once: Var) -> Law:
    """An operand that is already in a meet or join adds nothing."""
    twice = Idempotent(Idempotent(x, y).named(once), y)
    return equal(twice, once, x.type.is_int, Idempotent.algebra.associates)


@rule(family="floats")
def min_max_again(x: Var, y: Var, once: Var, f: Var, g: Var) -> Law:
    """An operand that has been considered once changes nothing."""
    twice = Idempotent(Idempotent(x, y, fastmath=f).named(once), y, fastmath=g)
    return improve(twice, once, ~x.type.is_int, Idempotent.algebra.associates)


@rule(family="bitwise")
def absorption(x: Var, y: Var) -> Law:
    """min(x, max(x, y)) is x, and so for every pair of a meet and a join."""
    return improve(Lattice(x, Dual(x, y)), x, *related(Lattice, "dual", Dual))


@rule
def inverse_operand(x: Var, y: Var) -> Law:
    """An operator's inverse undoes it, as wrapping integers are a group."""
    inverse = Operators("inverse", lambda algebra: True)
    return improve(inverse(Invertible(x, y), y), x, *related(Invertible, "inverse", inverse))


@computed
def varies(x: Node, y: Node, z: Node) -> bool:
    """Factoring an op on constants alone would breed new constants for ever."""
    return not (x.static and (y.static or z.static))


@computed
def is_for_sums(inner: Use, x: Node, y: Node, z: Node) -> bool:
    """Constant factors are left to `linear_sums`."""
    return inner.operator == "muli" and (x.static or (y.static and z.static))


Distributing = Operators("distributing", lambda algebra: algebra.distributes_over)
Over = Operators("over", lambda algebra: True)


@rule
def factor_common_operand(x: Var, y: Var, z: Var) -> Law:
    """Products distribute over sums, masks over `xor`, and meets and joins over each other."""
    return equal(
        Over(Distributing(x, y, overflow=()), Distributing(x, z, overflow=()), overflow=()),
        Distributing(x, Over(y, z, overflow=()), overflow=()),
        *related(Distributing, "distributes_over", Over),
        varies(x, y, z),
        ~is_for_sums(Distributing, x, y, z),
        swamps="43 times the nodes on 3,000 random integer ops; slower even if it only reuses",
    )


@computed
def can_meet(op: Use, c: Literal, d: Literal) -> bool:
    """Whether two constants are beyond the normal forms, and make none that is larger than both."""
    if not stretches(op.op):
        return not (c.is_splat and d.is_splat)
    return any(
        erases(big.type, small.type.with_shape(-1 if n == 1 else n for n in small.type.dims))
        for small, big in ((c, d), (d, c))
    )


@rule
def merge_constant_pair(x: Var, c: Var, d: Var, f: Var, g: Var) -> Law:
    """The operator is associative, so its constants can meet first."""
    return improve(
        Associative(Associative(x, const(c), overflow=f), const(d), overflow=g),
        Associative(x, Associative(const(c), const(d), overflow=()), overflow=()),
        ~x.static,
        can_meet(Associative, c, d),
        Associative.attrs["fastmath"] == (),
    )
