"""What the layout laws share: their classes of ops, and ways to build a reshape or transpose."""

from __future__ import annotations

from contextlib import suppress

from eqopt.dialects import tosa
from eqopt.egraph.language.patterns import OpClass, computed
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import SliceAt
from eqopt.egraph.terms.nodes import Head, Node, leaf
from eqopt.egraph.terms.roles import may_play, spell
from eqopt.egraph.terms.spelling import dims as dims
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.rules.layout import axes
from eqopt.rules.layout.along import role
from eqopt.rules.layout.axes import Perm, Shape
from eqopt.rules.layout.conversions import converted
from eqopt.rules.layout.views import numbered, transposing


def playing(name: str, *kinds: type[roles.Role]) -> OpClass:
    """The ops that may play one of these roles. A law asks each use whether it does."""
    return OpClass(name, lambda op: any(may_play(op, kind) for kind in kinds))


def _always(name: str, kind: type[roles.Role]) -> OpClass:
    """Without the ops that play the role only where they happen to copy nothing."""
    return OpClass(name, lambda op: may_play(op, kind) and not may_play(op, roles.Broadcast))


Part = playing("part", roles.Slice, roles.Take, SliceAt)
Reshape = _always("reshape", roles.Reshape)
Transpose = _always("transpose", roles.Transpose)
AnyView = playing("view", roles.Reshape, roles.Transpose)
Slice = playing("slice", roles.Slice)
Concat = playing("concat", roles.Concat)
Reduce = playing("reduce", roles.Reduce)
Broadcast = playing("broadcast", roles.Broadcast)
Reverse = playing("reverse", roles.Reverse)
Pad = playing("pad", roles.Pad)
Rescale = OpClass("rescale", tosa.rescale)
Elementwise = OpClass("elementwise", lambda op: op.lanes > 0, lanes=True)


@computed
def reshaped(x: Node, shape: Shape, *likes: Head) -> Node | None:
    """`x` in another shape, by one op of a dialect that the ops `likes` already use."""
    for like in likes:
        with suppress(Unfit):
            result = spell(roles.Reshape(shape), like, x)
            if result is x or result.args[0] is x:
                return result
    return None


@computed
def each_transposed(operands: tuple[Node, ...], perm: Perm, like: Head) -> list[Node]:
    """In the plainest way: as itself, a reshape or a transpose."""
    return [converted(x, transposing(numbered(dims(x.type)), perm), like) for x in operands]


@computed
def can_move(mover: Head, result: Type, x: Node) -> bool:
    """Whether a transpose of `x` is as valid on the result's elements."""
    wider = leaf(x.type.with_element(result.element))
    return bool(spell(role(mover, roles.Transpose), mover, wider))


@computed
def shape_of(type_: Type) -> Shape:
    return dims(type_)


@computed
def permuted(type_: Type, perm: Perm) -> Type:
    return type_.with_shape(axes.permute(dims(type_), perm))


@computed
def at_run_time(*operands: Node) -> bool:
    """Whether an op on these is left for run time. No layout is worth moving through another."""
    return not all(operand.static for operand in operands)
