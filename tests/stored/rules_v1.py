"""A user's rule file in version 1 of the language. Never edit it: it must load in every release."""

from eqopt.rules import (
    ANY,
    OpClass,
    Unfit,
    arith,
    computed,
    const,
    define,
    each,
    equal,
    improve,
    normal_form,
    rule,
    tensor,
    tosa,
)

MinMax = OpClass("minmax", arith.minsi, arith.maxsi)
Transpose = OpClass("transpose", lambda op: "transpose" in op.traits)
Inner = Transpose.other("inner")


@computed
def inverse(perm):
    return tuple(perm.index(axis) for axis in range(len(perm)))


@computed
def log2(literal):
    if not literal.is_splat or literal.unsigned.bit_count() != 1:
        raise Unfit("no power of two")
    return literal.unsigned.bit_length() - 1


@rule
def stored_unit(x):
    """A number in a pattern, and an attribute that is ignored."""
    return improve(arith.addi(x, 0, overflow=ANY), x)


@rule
def stored_class(x):
    """A class of ops."""
    return equal(MinMax(x, x), x, backwards=False)


@rule(pack="stored", example={"x": "i8", "c": 4})
def stored_computed(x, c):
    """A constant, a computed operand, a pack and an example."""
    return improve(arith.divui(x, const(c)), arith.shrui(x, log2(c)))


@rule
def stored_define(x, p, q, T):
    """Two members of a class, a type, a guard and a definition."""
    return improve(
        Transpose(Inner(x, perm=p), perm=q)[T], x, define(q, inverse(p)), x.type == T, T.rank > 1
    )


@rule
def stored_each(xs, a, T):
    """A run of operands."""
    return improve(
        tosa.concat(*each(tosa.abs(xs), xs), axis=a)[T], tosa.abs(tosa.concat(*xs, axis=a)[T])
    )


@rule
def stored_result(x, y):
    """One result of several."""
    return improve(arith.mului_extended(x, y).result(0), arith.muli(x, y))


@normal_form(tensor.cast)
def stored_form(program):
    """A normal form."""
    for node in program.nodes:
        if node.op is tensor.cast and node.type is node.args[0].type and program.uses[node]:
            yield node, node.args[0]
