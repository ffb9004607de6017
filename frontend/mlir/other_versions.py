"""Keeping rules from building what the user's own MLIR does not have.

The records describe the default MLIR. Another may lack an op or an attribute, or spell it anew.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from eqopt.egraph.terms.nodes import Head, Node, leaf, target_accepts
from eqopt.egraph.terms.ops import LEAF, OPAQUE, RESULT
from eqopt.egraph.terms.types import Unfit
from eqopt.frontend.bindings import DEFAULT_PACKAGE, PACKAGE, ir
from eqopt.frontend.mlir.converter import Converter, attributes_of
from eqopt.frontend.text.properties import is_property


@contextmanager
def only_ops_of_this_mlir(converter: Converter) -> Iterator[None]:
    """Within this, a head is valid only if MLIR takes an op that is made from it."""
    answers: dict[Any, bool] = {}

    def accepts(head: Head) -> bool:
        key = (head.op, head.type) if head.literal else head
        if key not in answers:
            answers[key] = True  # a record may ask again while it writes the op
            answers[key] = head.op in (LEAF, OPAQUE, RESULT) or _verifies(head, converter)
        return answers[key]

    token = target_accepts.set(None if PACKAGE == DEFAULT_PACKAGE else accepts)
    try:
        yield
    finally:
        target_accepts.reset(token)


def _verifies(head: Head, converter: Converter) -> bool:
    context = converter.context
    location = ir.Location.unknown(context)
    scratch = ir.Module.create(location)
    operands = tuple(leaf(type_) for type_ in head.inputs)
    source = ir.Operation.create(
        "builtin.unrealized_conversion_cast",
        results=[*map(converter.types.write, head.inputs), ir.IndexType.get(context)],
        loc=location,
        ip=ir.InsertionPoint(scratch.body),
    )
    untagged = Head.of(head.op, head.inputs, head.attrs, head.type, head.statics)
    try:
        values = dict(zip(operands, source.results))
        converter.create(Node(untagged, operands), values, scratch.body.append, location)
        scratch.operation.verify()
    except (ir.MLIRError, ValueError, Unfit):
        return False
    # An attribute that this MLIR does not know would verify, as an annotation without meaning.
    return all(
        is_property(op.operation.name, name, context)
        for op in scratch.body
        for name, _ in attributes_of(op)
        if "." not in name
    )
