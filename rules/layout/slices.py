"""A slice or gather of an op that only moves elements reads them where they come from.

These are improvements: an operand may go, or a size that it asserted.
"""

from __future__ import annotations

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import Tile
from eqopt.egraph.terms.nodes import Head
from eqopt.rules import Law, Node, Unfit, Var, computed, equal, improve, rule, tensor
from eqopt.rules.layout.along import role
from eqopt.rules.layout.boxes import box_of, cut, hull, positions_of, replaced, whole, within
from eqopt.rules.layout.layouts import Concat, Pad, Part, Reverse, Slice, dims, playing
from eqopt.rules.layout.steps import step

Other = Slice.other("other_slice")
Copies = playing("copies", Tile, roles.Broadcast)


@computed
def takes_all(slice_: Head) -> bool:
    return not any(box_of(slice_))


@computed
def read_through(part: Node) -> Node:
    """`part` from the operands of the op that it is a part of, if few of those must be cut."""
    _, wanted, finish = step(part, whole(part.type.rank))
    source = part.args[0]
    made, reads, build = step(source, wanted[0])
    pieces = [cut(source.args[index], box, part.head) for index, box in reads.items()]
    cuts = [piece for piece in pieces if piece not in source.args and not piece.static]
    if not any(made) or len(cuts) > 1:
        raise Unfit("there would be more ops than before")
    rest = cut(build(*pieces), within(wanted[0], made), part.head)
    return finish(rest, *part.args[1 : len(wanted)])


@computed
def unpadded(part: Node) -> Node | None:
    """A slice of the operand, or the operand with less padding. A slice and a pad gain nothing."""
    found = read_through(part)
    return None if found.op in Pad and found.args[0] is not part.args[0].args[0] else found


@computed
def merged(x: Node, concat: Head, first: Head, second: Head) -> Node | None:
    """One slice for two that continue each other along the joined axis."""
    axis, shape = role(concat, roles.Concat).axis, dims(x.type)
    one, other = box_of(first), box_of(second)
    both = hull((one, other), shape)
    if replaced(one, axis, None) != replaced(other, axis, None):
        return None
    start, end, joined = (positions_of(box[axis], shape[axis]) for box in (one, other, both))
    if (joined[: len(start)], joined[len(start) :]) != (start, end):
        return None
    return cut(x, both, first)


@rule
def slice_identity(x: Var) -> Law:
    """The slice takes everything."""
    return equal(Slice(x)[x.type], x, takes_all(Slice))


@rule
def slice_of_slice(x: Var, part: Var) -> Law:
    """Offsets add up and strides multiply."""
    # `extract_slice_of_slice` merges a whole chain of tensor slices at once.
    mixed = (Slice.op != tensor.extract_slice) | (Other.op != tensor.extract_slice)
    return improve(Slice(Other(x)).named(part), read_through(part), mixed)


@rule
def slice_of_concat(xs: Var, part: Var) -> Law:
    """Only the parts that the slice overlaps matter."""
    return improve(Slice(Concat(*xs)).named(part), read_through(part))


@rule
def slice_of_pad(x: Var, fill: Var, part: Var) -> Law:
    """Padding that is sliced away need not be added."""
    return improve(Slice(Pad(x, fill)).named(part), unpadded(part))


@rule
def slice_of_tile(x: Var, positions: Var, part: Var) -> Law:
    """Only the copies that are taken need be made."""
    return improve(Part(Copies(x), *positions).named(part), read_through(part))


@rule
def slice_of_reverse(x: Var, part: Var) -> Law:
    """The slice is taken from the other end, and only it is reversed."""
    return improve(Slice(Reverse(x)).named(part), read_through(part))


@rule
def concat_of_adjacent_slices(before: Var, x: Var, after: Var) -> Law:
    """Two slices that touch are one."""
    return improve(
        Concat(*before, Slice(x), Other(x), *after),
        Concat(*before, merged(x, Concat, Slice, Other), *after),
    )
