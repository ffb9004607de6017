"""Transposes through matrix products: the transpose of A B is that of B times that of A.

A transpose passes only where it meets another. Otherwise it would turn a whole network on its
side, with every reduction along another axis, where compilers sum in another order.
"""

from __future__ import annotations

from eqopt.egraph.terms.nodes import Head, make
from eqopt.rules import Law, Node, OpClass, Var, computed, equal, linalg, rule, tosa
from eqopt.rules.layout.axes import Perm
from eqopt.rules.layout.layouts import Transpose, at_run_time, can_move, each_transposed, permuted

Matmul = OpClass("matmul", tosa.matmul, linalg.matmul, linalg.batch_matmul)


@computed
def swaps_last_two(perm: Perm) -> bool:
    last = len(perm) - 1
    return last > 0 and perm == (*range(last - 1), last, last - 1)


@computed
def swapped(matmul: Head, perm: Perm, left: Node, right: Node, *init: Node) -> Node:
    """The product with its factors in the other order. Each keeps its zero point."""
    attrs = dict(matmul.attrs)
    if matmul.op is tosa.matmul:
        attrs["a_zp"], attrs["b_zp"] = attrs["b_zp"], attrs["a_zp"]
    return make(matmul.op, (right, left, *init), permuted(matmul.type, perm), **attrs)


@rule
def transpose_above_matmul(before: Var, x: Var, after: Var, p: Var, M: Var) -> Law:
    """The same products are summed in the same order, and one operand's transpose is undone."""
    turned = Transpose(x, perm=p)[permuted(x.type, p)]
    others = [each_transposed(run, p, Transpose) for run in (before, after)]
    return equal(
        Transpose(Matmul(*before, turned, *after)[M], perm=p)[permuted(M, p)],
        swapped(Matmul, p, *others[0], x, *others[1]),
        swaps_last_two(p),
        at_run_time(x),
    )


@rule
def transpose_below_matmul(a: Var, b: Var, init: Var, p: Var, T: Var) -> Law:
    """The same products are summed in the same order, and two transposes become one."""
    turned = [Transpose(x, perm=p)[permuted(x.type, p)] for x in (a, b)]
    return equal(
        Matmul(*turned, *init)[T],
        Transpose(swapped(Matmul, p, a, b, *each_transposed(init, p, Transpose)), perm=p),
        swaps_last_two(p),
        at_run_time(a) & at_run_time(b),
        can_move(Transpose, T, a),
    )
