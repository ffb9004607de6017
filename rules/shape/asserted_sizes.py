"""Sizes travel backwards: what all the users of a tensor assert of it, its producer may know."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress

from eqopt.dialects import tensor
from eqopt.dialects.common.extents import tightest
from eqopt.dialects.linalg.nests import is_structured, nest_of
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.types import results_of
from eqopt.rules import DYNAMIC, Node, Program, Type, Unfit, normal_form
from eqopt.rules.shape.casts import as_type
from eqopt.rules.shape.static_shapes import nest_types, reads_values, rebuilt
from eqopt.rules.structured.rewriting import Structured


def _asserted_of_operands(node: Node, result: Type) -> Sequence[Type]:
    """The types that the leading operands must have, if the node has `result`."""
    if node.op is tensor.cast:
        return [tightest(node.args[0].type, result)]
    if node.op is RESULT:
        parts = list(node.args[0].type.parts)
        parts[node.attrs["index"]] = result
        return [results_of(parts)]
    if is_structured(node.op):
        own = len(node.args) - len(nest_of(node.head).body.captures)
        return nest_types(node, node.args, result)[:own]
    if node.op.lanes and "broadcasts" not in node.op.traits and result.is_tensor:
        return [
            tightest(x.type, result) if x.type.is_tensor else x.type
            for x in node.args[: node.op.lanes]
        ]
    return ()


def _common(types: Sequence[Type]) -> Type:
    """What all of them know."""
    if types[0].parts:
        return results_of(map(_common, zip(*(type_.parts for type_ in types))))
    if len(set(types)) == 1:
        return types[0]
    columns = zip(*(type_.dims for type_ in types), strict=True)
    return types[0].with_shape(
        column[0] if len(set(column)) == 1 else DYNAMIC for column in columns
    )


@normal_form(tensor.cast, Structured)
def asserted_sizes(program: Program) -> Iterator[tuple[Node, Node]]:
    """A size that a cast asserts, or that a nest's other operands fix, holds of the ops before it.

    Those ops are made anew for the one that asserts, so the size is assumed nowhere else.
    """
    claims: dict[Node, list[Type]] = defaultdict(list)
    wanted: dict[Node, Type] = {}
    for node in reversed(program.nodes):
        if node not in claims and not any(type_.dynamic_dims for type_ in node.head.inputs):
            continue
        with suppress(Unfit, ValueError):
            if len(claims.get(node, ())) == program.uses[node]:
                wanted[node] = _common(claims[node])
            for arg, type_ in zip(
                node.args, _asserted_of_operands(node, wanted.get(node, node.type))
            ):
                if type_ is not arg.type:
                    claims[arg].append(type_)

    tight: dict[Node, Node] = {}
    for node in program.nodes if claims else ():
        type_ = wanted.get(node, node.type)
        if type_ is node.type and not any(arg in claims for arg in node.args):
            continue
        with suppress(Unfit):
            if type_ is not node.type and node.args:
                new = _tightened(node, tight, type_)
                tight[node] = new if new.type.parts else as_type(new, type_)
            elif not node.type.parts and _asserted_of_operands(node, type_):
                new = _tightened(node, tight, type_)
                if new.head is not node.head or new.args != node.args:
                    yield node, as_type(new, type_)


def _tightened(node: Node, tight: dict[Node, Node], type_: Type) -> Node:
    claimed = _asserted_of_operands(node, type_)
    args = [tight.get(arg, arg) if at < len(claimed) else arg for at, arg in enumerate(node.args)]
    if node.op is tensor.cast:
        return as_type(args[0], type_)
    if not reads_values(node.op):
        raise Unfit("the op keeps its type")
    return rebuilt(node, args, type_)
