"""A gather of an op whose operands have only some of the member axes each.

`build(left, shape, *operands)` makes it, where `left` are the operands not yet picked from.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.roles import Axes, role_of, spell
from eqopt.rules.layout.along import is_lanewise, resized, role
from eqopt.rules.layout.gathers import Follows, Gather


def builder(head: Head, gather: Gather, follows: Follows) -> Callable[..., Node] | None:
    def of_lanes(left: Collection[int], shape: Axes, *xs: Node) -> Node:
        operands = [gather.in_place(x, follows) if at in left else x for at, x in enumerate(xs)]
        if head.op.lanes:
            return resized(head, operands, shape)
        # An op that says which axes stretch must say it anew.
        return spell(role(head, roles.Elementwise), head, *operands)

    def of_broadcast(_: Collection[int], shape: Axes, x: Node, *init: Node) -> Node:
        part, labels = _labelled(gather, follows, x, role(head, roles.Broadcast).axes)
        order = gather.order(follows, range(len(shape)))
        fine = tuple(gather.counts[label] if label < 0 else shape[label] for label in order)
        spread = spell(roles.Broadcast(tuple(map(order.index, labels)), fine), head, part)
        return spell(roles.Reshape(shape), head, spread)

    def of_contraction(_: Collection[int], shape: Axes, *xs: Node) -> Node:
        return spell(roles.Reshape(shape), head, _batched(head, gather, follows, xs))

    if not all(type_.is_static and not type_.parts for type_ in (head.type, *head.inputs)):
        return None
    if role_of(head, roles.Contraction):
        return of_contraction
    if role_of(head, roles.Broadcast):
        return of_broadcast
    return of_lanes if is_lanewise(head) else None


def _labelled(
    gather: Gather, members: Mapping[int, int], x: Node, labels: Sequence[int]
) -> tuple[Node, list[int]]:
    """An operand whose axes have these labels, picked along those that `members` has."""
    shape = x.type.dims
    long = [at for at, extent in enumerate(shape) if extent != 1]
    follows = {at: members[labels[at]] for at in long if labels[at] in members}
    if set(follows.values()).isdisjoint(gather.picked):
        names = [gather.batches[follows[at]] if at in follows else labels[at] for at in long]
        return spell(roles.Reshape(tuple(shape[at] for at in long)), gather.like, x), names
    points = {label: count for label, count in gather.counts.items() if count != 1}
    order = {**points, **{at: shape[at] for at in long if at not in follows}}
    names = [label if label < 0 else labels[label] for label in order]
    return gather.taken(x, follows, list(order), list(order.values())), names


def _batched(head: Head, gather: Gather, follows: Follows, xs: Sequence[Node]) -> Node:
    """The points become a batch: each has its own row of one operand and column of the other."""
    product = role(head, roles.Contraction)
    members = {product.result[at]: member for at, member in follows.items()}
    a, left = _labelled(gather, members, xs[0], product.left)
    b, right = _labelled(gather, members, xs[1], product.right)
    extents = dict(zip((*left, *right), (*a.type.dims, *b.type.dims)))
    result = [label for label in gather.order(follows, product.result) if label in extents]
    as_result = roles.Reshape(tuple(extents[label] for label in result))
    starts = xs[2:3] if product.accumulates else ()
    starts = [spell(as_result, head, gather.in_place(x, follows)) for x in starts]
    ours, theirs, both = (tuple(map(list(extents).index, it)) for it in (left, right, result))
    return spell(replace(product, left=ours, right=theirs, result=both), head, a, b, *starts)
