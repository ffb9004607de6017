"""Arithmetic on `!tosa.shape` values, done now so that the ops that use them can be read."""

from __future__ import annotations

from eqopt.dialects import tosa
from eqopt.dialects.tosa.common import shape_operand
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import DYNAMIC, Law, Node, OpClass, Var, computed, equal, improve, rule

Arithmetic = OpClass("arithmetic", lambda op: "shape_arithmetic" in op.traits)


@computed
def folded(head: Head) -> Node:
    assert head.op.compute is not None
    return shape_operand(head.op.compute(head).data.tolist())


@computed
def known(extent: int) -> Node | None:
    return None if extent == DYNAMIC else shape_operand([extent])


@rule
def tosa_fold_shape() -> Law:
    """The operands are constant shapes."""
    return equal(Arithmetic(), folded(Arithmetic))


@rule
def tosa_static_dim(x: Var, axis: Var) -> Law:
    """The type tells the extent."""
    return improve(tosa.dim(x, axis=axis), known(x.type.dims[axis]))
