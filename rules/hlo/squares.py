"""CHLO's square, as the product that the other laws know."""

from eqopt.rules import Law, Var, chlo, equal, rule, stablehlo


@rule
def square_is_product(x: Var) -> Law:
    """For complex numbers it is not: CHLO takes more care of overflow."""
    return equal(chlo.square(x), stablehlo.multiply(x, x), x.type.is_float)
