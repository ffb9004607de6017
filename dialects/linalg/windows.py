"""Convolutions and pools: nests that read their first input at `stride * i + dilation * k`."""

from __future__ import annotations

from dataclasses import replace

from eqopt.dialects.linalg.drafts import Draft
from eqopt.dialects.linalg.nests import (
    as_sum,
    composed,
    is_projection,
    loops_in,
    nest_of,
    structured_ops,
)
from eqopt.dialects.linalg.roles import plain_nest, require
from eqopt.egraph.terms.axis_roles import Sliding, Window
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.roles import plays, spells


@plays(Sliding, *structured_ops())
def _sliding(head: Head) -> Sliding | None:
    if is_projection(nest_of(head).maps[0]):
        return None
    nest = plain_nest(head)
    require(nest.is_static and nest.has_inits and nest.inputs >= 2 and not nest.indexed)
    require(head.inputs[2:].count(head.type) == 1)  # the init
    out, windows = nest.maps[-1], dict[object, Window]()
    for axis, subscript in enumerate(nest.maps[0]):
        if isinstance(subscript, int) or subscript.constant:
            continue
        if not all(isinstance(atom, str) and factor > 0 for atom, factor in subscript.terms):
            continue
        factors = {int(str(atom)[1:]): factor for atom, factor in subscript.terms}
        sliding = [loop for loop in factors if loop in out]
        elsewhere = (*nest.maps[0][:axis], *nest.maps[0][axis + 1 :], *sum(nest.maps[1:-1], ()))
        if len(sliding) == 1 and sliding[0] not in loops_in(elsewhere):
            stride = factors.pop(sliding[0])
            extent = 1 + sum(factor * (nest.extents[k] - 1) for k, factor in factors.items())
            windows[sliding[0]] = Window(axis, extent, stride, 0, 0)
    return Sliding(tuple(map(windows.get, out))) if windows else None


@spells(Sliding, "linalg")
def _spell_sliding(role: Sliding, like: Head, *operands: Node) -> Node:
    """With other strides it becomes a generic."""
    old, draft = _sliding(like), Draft.of(Node(like, operands))
    assert old is not None
    if role == old:
        return draft.closed_like(like)
    loops = list(map(as_sum, range(len(draft.iterators))))
    for loop, was, window in zip(draft.outputs[0].map, old.windows, role.windows):
        if was and window and isinstance(loop, int):
            require(not window.low and not window.high)
            loops[loop] = loops[loop].scaled(window.stride // was.stride)
    image, *others = draft.inputs
    strided = [s if isinstance(s, int) else composed((s,), loops)[0] for s in image.map]
    return replace(draft, inputs=(image._replace(map=tuple(strided)), *others)).closed()
