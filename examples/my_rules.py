from eqopt.rules import Law, Var, arith, equal, rule


@rule
def doubling_is_a_shift(x: Var) -> Law:
    """Adding a number to itself moves its bits up by one, if it has more than one."""
    return equal(arith.addi(x, x), arith.shli(x, 1), x.type.width > 1)
