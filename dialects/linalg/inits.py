"""Each result of a linalg op has an init, whose shape it takes and into which it may be written."""

from __future__ import annotations

from dataclasses import replace

from eqopt.dialects import tensor
from eqopt.dialects.linalg import named
from eqopt.dialects.linalg.drafts import Draft
from eqopt.dialects.linalg.nests import is_structured, nest_of, structured_ops
from eqopt.dialects.linalg.normalising import softmax
from eqopt.dialects.linalg.tiling import pack, unpack
from eqopt.egraph.terms.destinations import redirects
from eqopt.egraph.terms.nodes import Node, with_args
from eqopt.egraph.terms.ops import RESULT

WHOLE_WRITERS = (pack, unpack, softmax)
"""The ops that are no nests. Each overwrites all of its second operand."""


def _result(value: Node) -> tuple[Node, int]:
    return (value.args[0], value.attrs["index"]) if value.op is RESULT else (value, 0)


def init_of(value: Node) -> Node | None:
    """None for the results of other ops, and where the init is implied."""
    source, at = _result(value)
    if source.op in WHOLE_WRITERS:
        return source.args[1]
    if not is_structured(source.op) or not (nest := nest_of(source.head)).has_inits:
        return None
    return source.args[nest.inputs + at]


def ignores_init(value: Node) -> bool:
    """Whether a value that has an init owes it only its shape."""
    source, at = _result(value)
    return source.op in WHOLE_WRITERS or (nest := nest_of(source.head)).overwrites(nest.inputs + at)


@redirects(*structured_ops())
def _into_init_of(old: Node, new: Node) -> Node:
    """A nest that would write into a blank tensor writes where the old one did."""
    if old.type.parts or not is_structured(new.op) or not (init := init_of(old)):
        return new
    draft = Draft.of(new)
    (output,) = draft.outputs
    if output.value.op is not tensor.empty or not (ignores_init(old) and ignores_init(new)):
        return new
    if new.op is named.transpose:
        return with_args(new, (new.args[0], init))
    return replace(draft, outputs=(output._replace(value=init),)).closed_like(new.head)
