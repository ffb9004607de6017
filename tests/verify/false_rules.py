"""Rules that look right and are not. Each docstring says where it goes wrong."""

from eqopt.rules import (
    ANY,
    OpClass,
    arith,
    computed,
    const,
    equal,
    improve,
    math,
    normal_form,
    rule,
    tensor,
    tosa,
    vector,
)


@computed
def log2(literal):
    number = literal.scalar
    return number.bit_length() - 1 if number > 0 and number.bit_count() == 1 else None


@computed
def composed(first, second):
    return tuple(second[axis] for axis in first)


@rule
def add_positive_zero(x):
    """-0.0 + 0.0 is 0.0."""
    return equal(arith.addf(x, 0.0), x)


@rule
def tosa_add_positive_zero(x):
    """The same on tensors."""
    return improve(tosa.add(x, 0.0), x)


@rule
def float_minus_itself(x):
    """Infinity minus infinity is NaN."""
    return improve(arith.subf(x, x), 0.0)


@rule
def float_times_zero_without_nsz(x):
    """`nnan` does not excuse the sign of zero."""
    return improve(arith.mulf(x, 0.0, fastmath=("nnan",)), 0.0)


@rule
def float_reassociation(x, y, z):
    """Sums round."""
    return equal(arith.addf(arith.addf(x, y), z), arith.addf(x, arith.addf(y, z)))


@rule
def float_equals_itself(x):
    """NaN does not."""
    return improve(arith.cmpf(x, x, predicate="oeq"), 1)


@rule
def select_as_maximum(x, y):
    """They differ on NaN and on the two zeros."""
    return improve(arith.select(arith.cmpf(x, y, predicate="ogt"), x, y), arith.maximumf(x, y))


@rule
def fused_without_licence(x, y, z):
    """The product is no longer rounded."""
    return improve(arith.addf(arith.mulf(x, y), z), math.fma(x, y, z))


@rule
def gained_licence(x, y):
    """The source never allowed reassociation."""
    return improve(arith.subf(x, arith.negf(y)), arith.addf(x, y, fastmath=("reassoc",)))


@rule
def sitofp_merged_with_truncf(x):
    """Rounding twice is not rounding once."""
    return equal(arith.truncf(arith.sitofp(x)), arith.sitofp(x), backwards=False)


@rule
def truncf_merged(x):
    """Nor is it here."""
    return improve(arith.truncf(arith.truncf(x)), arith.truncf(x))


@rule
def narrowing_undone(x):
    """The lost bits do not come back."""
    return improve(arith.extf(arith.truncf(x))[x.type], x)


@rule
def divsi_as_shift(x, c):
    """Division rounds towards zero, a shift downwards."""
    return improve(arith.divsi(x, const(c)), arith.shrsi(x, log2(c)))


@rule
def kept_nsw(x, y, z):
    """`y + z` may overflow where the original order does not."""
    nsw = {"overflow": ("nsw",)}
    return improve(
        arith.addi(arith.addi(x, y, **nsw), z, **nsw), arith.addi(x, arith.addi(y, z, **nsw), **nsw)
    )


@rule
def dropped_flag_as_equal(x, y):
    """An `improve` stated as `equal`: only one side is poison on overflow."""
    return equal(arith.addi(x, y, overflow=("nsw",)), arith.addi(x, y), backwards=False)


@rule
def dropped_division_as_equal(x):
    """An `improve` stated as `equal`: only one side is undefined at the least integer."""
    return equal(arith.divsi(x, -1), arith.subi(0, x))


@rule
def doubled_by_shift(x):
    """At i1 a shift by one is poison."""
    return equal(arith.addi(x, x), arith.shli(x, 1))


@rule
def select_as_and(x, y):
    """The select hides a poison `y`."""
    return improve(arith.select(x, y, 0), arith.andi(x, y))


@rule
def successor_is_greater(x):
    """Not at the greatest integer."""
    return improve(arith.cmpi(arith.addi(x, 1), x, predicate="sgt"), 1)


@rule
def speculated_division(c, x, y):
    """The other arm was never a divisor."""
    return improve(arith.divui(x, arith.select(c, y, 1)), arith.select(c, arith.divui(x, y), x))


@rule
def wrong_at_one_number(x):
    """No random test meets 0x12345678."""
    return improve(
        arith.cmpi(arith.xori(x, 0x1234_0000), 0x5678, predicate="eq"), 0, x.type.width > 31
    )


MinMax = OpClass("minmax", arith.minsi, arith.maxsi, arith.minui, arith.maxui)


@rule
def extension_through_any_order(x, y, T):
    """A zero extension keeps only the unsigned order."""
    return improve(MinMax(arith.extui(x)[T], arith.extui(y)), arith.extui(MinMax(x, y))[T])


@rule
def asserting_cast_as_equal(x):
    """The inner cast may assert a size, which a union would leak."""
    return equal(tensor.cast(tensor.cast(x))[x.type], x)


@rule
def wrong_permutation(x, p, q):
    """The permutations are composed in the wrong order."""
    return improve(
        tosa.transpose(tosa.transpose(x, perm=p), perm=q), tosa.transpose(x, perm=composed(p, q))
    )


@rule
def transpose_to_same_type(x):
    """A square matrix is not symmetric."""
    return improve(tosa.transpose(x, perm=ANY)[x.type], x)


@rule
def slice_forgets_inner_start(x, s):
    """The starts add up."""
    return improve(tosa.slice(tosa.slice(x, start=ANY), start=s), tosa.slice(x, start=s))


@rule
def reverse_twice_on_any_axes(x):
    """The axes must be the same."""
    return improve(tosa.reverse(tosa.reverse(x, axis=ANY), axis=ANY), x)


@rule
def extract_any_inserted(v, x, at, where):
    """The positions must be the same."""
    return improve(tensor.extract(tensor.insert(v, x, *at), *where), v)


@rule
def shape_cast_of_broadcast(x):
    """The copies end up along another axis."""
    return improve(vector.shape_cast(vector.broadcast(x)), vector.broadcast(x))


@rule(pack="fast-math")
def wrong_beyond_rounding(x, y, z):
    """No tolerance covers a wrong sign."""
    return improve(arith.subf(x, arith.subf(y, z)), arith.subf(arith.subf(x, y), z))


@normal_form(arith.addi, arith.subi)
def sums_ignore_signs(program):
    """A subtracted difference changes the sign of its second term."""
    for node in program.nodes:
        if node.op is arith.subi and node.args[1].op is arith.subi:
            a, (b, c) = node.args[0], node.args[1].args
            yield node, arith.subi(arith.subi(a, b), c)


@rule
def scalable_size_taken_as_read(c, T):
    """`vector<[2]xi1>` may have more than two lanes."""
    is_full = (T.rank == 1) & (T.dims <= (c.scalar,))
    return improve(vector.create_mask(const(c))[T], vector.constant_mask(bounds=T.dims), is_full)


@rule
def negate_by_product(x):
    """A product may give any NaN, but a negation flips the sign of the one that it got."""
    return improve(arith.negf(x), arith.mulf(x, -1.0))
