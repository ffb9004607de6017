"""Sums of products: the order of elimination, distribution and factoring decide the work."""

from __future__ import annotations

from collections.abc import Iterator

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.elementwise import operators_of
from eqopt.egraph.terms.unfolding import unfolding
from eqopt.rules import Node, OpClass, Program, normal_form
from eqopt.rules.contraction.planner.plans import plans
from eqopt.rules.contraction.planner.stretches import may_sum

_RING = {"addf", "subf", "mulf", "addi", "subi", "muli"}
_VIEWS = roles.Transpose, roles.Reshape, roles.Broadcast

Contracting = OpClass("contraction", lambda op: roles.may_play(op, roles.Contraction))
Summing = OpClass("sum", may_sum)
Viewing = OpClass("view", lambda op: any(roles.may_play(op, kind) for kind in _VIEWS))
Arithmetic = OpClass("arithmetic", lambda op: not _RING.isdisjoint(operators_of(op)))


@normal_form(Contracting, Viewing)
@unfolding
def views_into_contractions(program: Program) -> Iterator[tuple[Node, Node]]:
    """A contraction names its axes, so it can do a transpose, repeat or diagonal next to it."""
    return plans(program, lambda type_: type_.is_float, exact=True)


@normal_form(Contracting, Summing, Viewing, Arithmetic)
@unfolding
def integer_sum_products(program: Program) -> Iterator[tuple[Node, Node]]:
    """Integers of one width form a ring, so products may be reordered, distributed and factored."""
    return plans(program, lambda type_: type_.is_int)


@normal_form(Contracting, Summing, Viewing, Arithmetic, pack="fast-math")
@unfolding
def float_sum_products(program: Program) -> Iterator[tuple[Node, Node]]:
    """Real products may be reordered, distributed and factored. Floats round differently."""
    return plans(program, lambda type_: type_.is_float)


_DISTANCES = """
!all = tensor<32x32x16xf64>
func.func @f(%x: tensor<32x1x16xf64>, %y: tensor<1x32x16xf64>) -> tensor<32x32xf64> {
  %zero = stablehlo.constant dense<0.0> : tensor<f64>
  %a = stablehlo.broadcast_in_dim %x, dims = [0, 1, 2] : (tensor<32x1x16xf64>) -> !all
  %b = stablehlo.broadcast_in_dim %y, dims = [0, 1, 2] : (tensor<1x32x16xf64>) -> !all
  %d = stablehlo.subtract %a, %b : !all
  %s = stablehlo.multiply %d, %d : !all
  %r = stablehlo.reduce(%s init: %zero) applies stablehlo.add across dimensions = [2]
    : (!all, tensor<f64>) -> tensor<32x32xf64>
  return %r : tensor<32x32xf64>
}"""


@normal_form(Contracting, Summing, Arithmetic, pack="expand-squares", example=_DISTANCES)
@unfolding
def expand_squares(program: Program) -> Iterator[tuple[Node, Node]]:
    """A product of real sums may be multiplied out. The terms can cancel, and lose their digits."""
    return plans(program, lambda type_: type_.is_float, squares=True)
