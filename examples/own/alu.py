"""A dialect that no MLIR build knows. docs/own-dialect.md goes through it."""

import numpy as np

from eqopt.rules import Law, Var, arith, declare, equal, rule

const = declare("alu.const", role="constant")
mul = declare("alu.mul", role=arith.muli)
permute = declare("alu.permute", role="transpose", attrs={"order": "array<i64>"})
add = declare(
    "alu.add",
    role="elementwise",
    typing="integer",
    meaning=np.add,
    commutes=True,
    associates=True,
    unit=0,
)
mac = declare(
    "alu.mac", role="elementwise", typing="integer", meaning=lambda a, b, c: a * b + c, cost=2
)


@rule
def multiply_accumulate(a: Var, b: Var, c: Var) -> Law:
    """The unit multiplies and adds in one step."""
    return equal(add(mul(a, b), c), mac(a, b, c))
