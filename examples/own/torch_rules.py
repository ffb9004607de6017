"""Rules on `torch`, which the default bindings register and eqopt has no records for.

eqopt examples/own/torch.mlir --load-rules examples/own/torch_rules.py

`declare` says that an op is pure, which these are in a program of `!torch.vtensor` values.
"""

from eqopt.rules import Law, Var, declare, equal, improve, rule

integer = declare("torch.constant.int", attrs={"value": "i64"})
transpose = declare("torch.aten.transpose.int")
relu = declare("torch.aten.relu", typing="same")


@rule
def relu_twice(x: Var) -> Law:
    """Nothing is negative after the first."""
    return equal(relu(relu(x)), relu(x))


@rule
def relu_before_transpose(x: Var, i: Var, j: Var) -> Law:
    """It works on each element alone."""
    return equal(relu(transpose(x, i, j)), transpose(relu(x), i, j), backwards=False)


@rule
def transpose_twice(x: Var, i: Var, j: Var) -> Law:
    """Two axes that swap twice are where they were."""
    return improve(transpose(transpose(x, i, j), j, i), x)


@rule
def transpose_in_place(x: Var, i: Var) -> Law:
    """An axis swaps with itself."""
    return improve(transpose(x, integer(value=i), integer(value=i)), x)
