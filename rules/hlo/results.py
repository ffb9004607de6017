"""Ops on several tensors at once, of whose results only some are wanted."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from eqopt.dialects.stablehlo.common import RETURN, picked, require
from eqopt.dialects.stablehlo.reductions import in_usual_form
from eqopt.egraph.language.edits import edit
from eqopt.egraph.terms.bodies import Body
from eqopt.egraph.terms.nodes import Head, make, postorder
from eqopt.egraph.terms.ops import RESULT, OpState
from eqopt.egraph.terms.ssa import Operation
from eqopt.rules import Law, Node, OpClass, Var, computed, improve, rule
from eqopt.rules import stablehlo as hlo
from eqopt.rules.control.walking import is_placed, made_by, replace

Sort, Reduce = OpClass("sort", hlo.sort), OpClass("reduce", hlo.reduce)


def _read_by(body: Body, results: Sequence[Node]) -> list[int]:
    """The positions of the arguments that some results depend on."""
    cone = set(postorder(results))
    return [position for position, arg in enumerate(body.args) if arg in cone]


def _result(node: Node, kept: Collection[int], index: int) -> Node:
    position = sorted(kept).index(index)
    parts = node.type.parts
    return make(RESULT, [node], parts[position], index=position) if parts else node


@computed
def _sorted_with_keys(sort: Head, operands: Sequence[Node], index: int) -> Node:
    body, count = sort["body"], len(sort.type.parts)
    kept = sorted({index, *(position // 2 for position in _read_by(body, body.results))})
    require(sort["stable"] and len(kept) < count)
    args = [body.args[2 * position + side] for position in kept for side in (0, 1)]
    attrs = {**sort.attrs, "body": Body.of(args, body.results, RETURN, body.captures)}
    return _result(
        make(sort.op, [*picked(operands, kept), *operands[count:]], **attrs), kept, index
    )


@rule
def sort_fewer_operands(operands: Var, i: Var) -> Law:
    """The order of a stable sort depends only on what its comparison reads."""
    return improve(Sort(*operands).result(i), _sorted_with_keys(Sort, operands, i))


@computed
def _reduced_alone(reduce: Head, operands: Sequence[Node], index: int) -> Node:
    body, count = reduce["body"], len(reduce.type.parts)
    kept = [index]
    for position in kept:
        read = {arg % count for arg in _read_by(body, [body.results[position]])}
        kept += read.difference(kept)
    require(len(kept) < count)
    kept.sort()
    both = [*kept, *(count + position for position in kept)]
    fewer = Body.of(picked(body.args, both), picked(body.results, kept), RETURN, body.captures)
    given = (*picked(operands, both), *operands[2 * count :])
    node = make(reduce.op, given, axes=reduce["axes"], body=fewer)
    usual = in_usual_form(OpState(given, node.attrs, node.type))
    return _result(make(reduce.op, usual.operands, **usual.attrs), kept, index)


@rule
def reduce_fewer_operands(operands: Var, i: Var) -> Law:
    """A result needs only the operands from which the body computes it."""
    return improve(Reduce(*operands).result(i), _reduced_alone(Reduce, operands, i))


@edit("stablehlo.get_tuple_element")
def element_of_tuple(op: Operation) -> bool:
    """An element is what was put in."""
    packing = made_by(op.operands[0], "stablehlo.tuple")
    if packing is None or is_placed(op) or is_placed(packing):
        return False
    element = packing.operands[op.attrs["index"]]
    return element.type is op.result.type and replace(op, [element])
