"""And, or, xor, min and max: the laws of lattices and of Boolean algebra."""

from __future__ import annotations

from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op
from eqopt.rules import (
    Law,
    Literal,
    Node,
    OpClass,
    Var,
    arith,
    computed,
    const,
    equal,
    improve,
    index,
    rule,
)

_PAIRS = (
    (arith.andi, arith.ori),
    (arith.minsi, arith.maxsi),
    (arith.minui, arith.maxui),
    (index.and_, index.or_),
    (index.mins, index.maxs),
    (index.minu, index.maxu),
)
_DUAL = {op: other for pair in _PAIRS for op, other in (pair, pair[::-1])}

Lattice = OpClass("lattice", *_DUAL)
Dual = Lattice.other("dual")


@computed
def dual(op: Op) -> Op:
    return _DUAL[op]


@computed
def least(x: Literal) -> int:
    return -1 << x.type.width - 1


@rule
def idempotent(x: Var) -> Law:
    """The meet or join of a value with itself is that value."""
    return equal(Lattice(x, x), x)


@rule
def repeated_operand(x: Var, y: Var) -> Law:
    """An operand that is already in a meet or join adds nothing."""
    return equal(Lattice(Lattice(x, y), y), Lattice(x, y), backwards=False)


@rule
def absorption(x: Var, y: Var) -> Law:
    """min(x, max(x, y)) is x, and so for every pair of a meet and a join."""
    return improve(Lattice(x, Dual(x, y)), x, dual(Lattice.op) == Dual.op)


@rule
def all_ones_unit(x: Var) -> Law:
    """All ones is the greatest mask and the greatest unsigned number."""
    return equal(OpClass("op", arith.andi, arith.minui, index.and_, index.minu)(x, -1), x)


@rule
def all_ones_absorbs(x: Var) -> Law:
    """Nothing is greater than all ones."""
    return improve(OpClass("op", arith.ori, arith.maxui, index.or_, index.maxu)(x, -1), -1)


@rule
def max_with_least(x: Var, c: Var) -> Law:
    """Nothing is less than the least integer."""
    return equal(arith.maxsi(x, const(c)), x, c.scalar == least(c))


@rule
def min_with_least(x: Var, c: Var) -> Law:
    """Nothing is less than the least integer."""
    return improve(arith.minsi(x, const(c)), const(c), c.scalar == least(c))


@rule
def min_with_greatest(x: Var, c: Var) -> Law:
    """Nothing is greater than the greatest integer."""
    return equal(arith.minsi(x, const(c)), x, c.scalar == -1 - least(c))


@rule
def max_with_greatest(x: Var, c: Var) -> Law:
    """Nothing is greater than the greatest integer."""
    return improve(arith.maxsi(x, const(c)), const(c), c.scalar == -1 - least(c))


@computed
def prevails(head: Head, b: Literal, a: Literal) -> bool:
    """Whether the op gives `b` for `a` and `b`."""
    return {
        arith.andi: a.unsigned & b.unsigned == b.unsigned,
        arith.ori: a.unsigned | b.unsigned == b.unsigned,
        arith.minsi: b.scalar <= a.scalar,
        arith.maxsi: b.scalar >= a.scalar,
        arith.minui: b.unsigned <= a.unsigned,
        arith.maxui: b.unsigned >= a.unsigned,
    }.get(head.op, False)


@rule
def empty_range(x: Var, a: Var, b: Var) -> Law:
    """What is at least `a` is above any `b` below `a`, so their minimum is `b`. Likewise dually."""
    return improve(
        Lattice(Dual(x, const(a)), const(b)),
        const(b),
        dual(Lattice.op) == Dual.op,
        prevails(Lattice, b, a),
    )


@computed
def varies(x: Node, y: Node, z: Node) -> bool:
    """Factoring an op on constants alone would breed new constants for ever."""
    return not (x.static and (y.static or z.static))


@rule
def factor_lattice(x: Var, y: Var, z: Var) -> Law:
    """Meets and joins distribute over each other."""
    return improve(
        Lattice(Dual(x, y), Dual(x, z)),
        Dual(x, Lattice(y, z)),
        dual(Lattice.op) == Dual.op,
        varies(x, y, z),
    )


@rule
def factor_mask(x: Var, y: Var, z: Var) -> Law:
    """`and` distributes over `xor`."""
    return improve(
        arith.xori(arith.andi(x, y), arith.andi(x, z)),
        arith.andi(x, arith.xori(y, z)),
        varies(x, y, z),
    )


@rule
def xor_twice(x: Var, y: Var) -> Law:
    """Flipping the same bits twice restores them."""
    return improve(arith.xori(arith.xori(x, y), y), x)


@rule
def and_complement(x: Var) -> Law:
    """No bit is both set and clear."""
    return improve(arith.andi(x, arith.xori(x, -1)), 0)


@rule
def or_complement(x: Var) -> Law:
    """Every bit is set in exactly one of the two."""
    return improve(OpClass("op", arith.ori, arith.addi)(x, arith.xori(x, -1)), -1)


@rule
def de_morgan(x: Var, y: Var) -> Law:
    """Neither is not either, and dually."""
    op = OpClass("op", arith.andi, arith.ori)
    return improve(op(arith.xori(x, -1), arith.xori(y, -1)), arith.xori(dual(op.op)(x, y), -1))


@rule
def either_but_not_both(x: Var, y: Var) -> Law:
    """The bits of `or`, less those of `and`, are those of `xor`."""
    op = OpClass("op", arith.xori, arith.subi)
    return improve(op(arith.ori(x, y), arith.andi(x, y)), arith.xori(x, y))


@rule
def one_or_both(x: Var, y: Var) -> Law:
    """The bits of `xor` and those of `and` are apart, and make up `or`."""
    op = OpClass("op", arith.ori, arith.xori, arith.addi)
    return improve(op(arith.xori(x, y), arith.andi(x, y)), arith.ori(x, y))
