"""What a law over roles takes for granted, and some dialects do not grant.

A law speaks of one lane of one width. TOSA's operands stretch one another, and the ops of the
`index` dialect must be right at 32 bits and at 64.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

from eqopt.egraph.terms.index_width import NARROWEST_INDEX, is_of_any_width
from eqopt.egraph.terms.nodes import Node, postorder
from eqopt.egraph.terms.types import DYNAMIC
from eqopt.egraph.terms.uses import SHIFTS, is_always_defined, stretches, use_of


def asserts_sizes(matched: Sequence[Node]) -> bool:
    """Whether the ops' types tell more of a `?`, so that no other term is equal everywhere.

    A select of whole tensors counts too: an op that moves past it meets only the chosen one.
    """
    return _may_stretch_at_run_time(matched) or any(
        type_.shape != node.type.shape and not (type_.is_static and node.type.is_static)
        if type_.is_shaped
        else node.type.is_shaped and not node.type.is_static
        for node in matched
        for type_ in node.head.inputs
    )


def _may_stretch_at_run_time(matched: Sequence[Node]) -> bool:
    return any(stretches(node.op) for node in matched) and not all(
        type_.is_static for node in matched for type_ in (node.type, *node.head.inputs)
    )


def carries_over(matched: Sequence[Node], result: Node) -> bool:
    """Whether a result that is right lane by lane may replace the matched ops."""
    stretching = _may_stretch_at_run_time(matched)
    any_width = any(is_of_any_width(node.op) for node in matched)
    if not stretching and not any_width:
        return True
    operands = {arg for node in matched for arg in node.args} - set(matched)
    built = postorder([result], known=operands)
    kept = {arg for node in built for arg in node.args if arg in operands} | ({result} & operands)
    kept.update(node for node in built if not node.args)
    if stretching and not all(_adds_no_extent(node, kept) for node in operands - kept):
        return False
    return not any_width or all(map(_fits_any_width, {*operands, *built} - set(matched)))


def _adds_no_extent(dropped: Node, kept: Collection[Node]) -> bool:
    """One `?` may stretch another, but no extent that is known to be more than 1."""
    shapes = [node.type.shape for node in kept if node.type.shape is not None]
    if dropped.type.shape is None or any(len(shape) != dropped.type.rank for shape in shapes):
        return False
    return all(
        extent == 1 or any(shape[axis] not in (1, DYNAMIC) for shape in shapes)
        for axis, extent in enumerate(dropped.type.shape)
    )


def _fits_any_width(node: Node) -> bool:
    """Such constants have the same order and the same bits set at both widths."""
    if not node.type.is_index:
        return True
    if node.literal is not None:
        return -(1 << NARROWEST_INDEX - 1) <= node.literal.scalar < 1 << NARROWEST_INDEX - 1
    use = use_of(node.head)
    if use is None or use.operator not in SHIFTS or node.args[1].literal is None:
        return True
    return is_always_defined(use, node.args[1], NARROWEST_INDEX)
