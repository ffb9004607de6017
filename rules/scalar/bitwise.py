"""And, or, xor, min and max: what lattices and Boolean algebra add to `algebra.py`."""

from __future__ import annotations

from eqopt.egraph.language.role_patterns import related
from eqopt.egraph.terms.uses import Use
from eqopt.rules import Law, Literal, Operators, Var, computed, const, equal, improve, role, rule
from eqopt.rules.scalar.algebra import Dual, Lattice


@computed
def prevails(op: Use, b: Literal, a: Literal) -> bool:
    """Whether the op gives `b` for `a` and `b`."""
    return {
        "andi": a.unsigned & b.unsigned == b.unsigned,
        "ori": a.unsigned | b.unsigned == b.unsigned,
        "minsi": b.scalar <= a.scalar,
        "maxsi": b.scalar >= a.scalar,
        "minui": b.unsigned <= a.unsigned,
        "maxui": b.unsigned >= a.unsigned,
    }.get(op.operator, False)


@rule
def empty_range(x: Var, a: Var, b: Var) -> Law:
    """What is at least `a` is above any `b` below `a`, so their minimum is `b`. Likewise dually."""
    return improve(
        Lattice(Dual(x, const(a)), const(b)),
        b.scalar,
        *related(Lattice, "dual", Dual),
        prevails(Lattice, b, a),
    )


@rule
def complement_is_xor(x: Var) -> Law:
    """Every bit is flipped."""
    return equal(role.xori(x, -1), role.noti(x))


@rule
def complement_twice(x: Var) -> Law:
    """Each bit is flipped back."""
    return equal(role.noti(role.noti(x)), x)


@rule
def and_complement(x: Var) -> Law:
    """No bit is both set and clear."""
    return improve(role.andi(x, role.noti(x)), 0)


@rule
def or_complement(x: Var) -> Law:
    """Every bit is set in exactly one of the two."""
    return improve(Operators("op", "ori", "xori", "addi")(x, role.noti(x)), -1)


@rule
def neither(x: Var, y: Var) -> Law:
    """De Morgan's law: neither is not either."""
    both_fail = role.andi(role.noti(x), role.noti(y))
    return equal(both_fail, role.noti(role.ori(x, y)), backwards="reusing")


@rule
def not_both(x: Var, y: Var) -> Law:
    """De Morgan's other law."""
    one_fails = role.ori(role.noti(x), role.noti(y))
    return equal(one_fails, role.noti(role.andi(x, y)), backwards="reusing")


@rule
def xor_of_complements(x: Var, y: Var) -> Law:
    """Two bits differ if their opposites do."""
    return equal(role.xori(role.noti(x), role.noti(y)), role.xori(x, y), backwards="reusing")


@rule
def either_but_not_both(x: Var, y: Var) -> Law:
    """The bits of `or`, less those of `and`, are those of `xor`."""
    op = Operators("op", "xori", "subi")
    return equal(op(role.ori(x, y), role.andi(x, y)), role.xori(x, y), backwards="reusing")


@rule
def one_or_both(x: Var, y: Var) -> Law:
    """The bits of `xor` and those of `and` are apart, and make up `or`."""
    op = Operators("op", "ori", "xori", "addi")
    return equal(op(role.xori(x, y), role.andi(x, y)), role.ori(x, y), backwards="reusing")
