"""How TOSA's convolutions, pools and look-ups treat each axis."""

from __future__ import annotations

import math

from eqopt.dialects.tosa import convolutions, layout, pools, reductions
from eqopt.dialects.tosa.common import require
from eqopt.dialects.tosa.rescaling import rescale
from eqopt.egraph.terms.axis_roles import InStep, Mapped, Sliding, Window
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.picks import Pick, Repick
from eqopt.egraph.terms.roles import Reshape, plays, spell, spells
from eqopt.egraph.terms.types import DYNAMIC, Unfit

_DENSE = (convolutions.conv2d, convolutions.conv3d)
_POOLS = (pools.max_pool2d, pools.avg_pool2d)
_SLIDING = (*_DENSE, convolutions.depthwise_conv2d, *_POOLS)


@plays(Sliding, *_SLIDING)
def _sliding(head: Head) -> Sliding:
    if head.op in _POOLS:
        sizes = head["kernel"]
    else:
        sizes = head.inputs[1].dims[1:-1] if head.op in _DENSE else head.inputs[1].dims[:2]
    if DYNAMIC in sizes:
        raise Unfit("the window's size is not known")
    dilations, pad = head.attrs.get("dilation", (1, 1)), head["pad"]
    extents = [(size - 1) * dilation + 1 for size, dilation in zip(sizes, dilations)]
    axes = range(1, 1 + len(sizes))
    return Sliding((None, *map(Window, axes, extents, head["stride"], pad[::2], pad[1::2]), None))


@spells(Sliding, "tosa")
def _spell_sliding(role: Sliding, like: Head, *operands: Node) -> Node:
    windows = list(filter(None, role.windows))
    pad = tuple(n for window in windows for n in (window.low, window.high))
    stride = tuple(window.stride for window in windows)
    return make(like.op, operands, **{**like.attrs, "pad": pad, "stride": stride})


@plays(Mapped, *_SLIDING)
def _mapped_image(head: Head) -> Mapped:
    rest = (None,) * (len(head.inputs) - 1)
    windows = filter(None, _sliding(head).windows)
    space = [(w.axis, *rest) if w[1:] == (1, 1, 0, 0) else None for w in windows]
    channels: InStep | None = (3,)
    if head.op in _DENSE:
        channels = (None, 0, 0)
    elif head.op not in _POOLS:
        channels = (3, 2, 0) if head.inputs[1].dims[3] == 1 else None
    return Mapped(((0, *rest), *space, channels))


@plays(Mapped, convolutions.matmul)
def _mapped_product(_: Head) -> Mapped:
    """Also where zero points or a wider result make it no plain contraction."""
    return Mapped(((0, 0), (1, None), (None, 2)))


@plays(Mapped, rescale)
def _mapped_rescale(head: Head) -> Mapped:
    channels = head.type.rank - 1 if head["per_channel"] else None
    axes = range(head.type.rank)
    return Mapped(tuple((a, 0, 0) if a == channels else (a, None, None) for a in axes))


@plays(Mapped, reductions.argmax, reductions.argmin)
def _mapped_position(head: Head) -> Mapped:
    return Mapped(tuple((a,) for a in range(head.inputs[0].rank) if a != head["axis"]))


@plays(Mapped, layout.gather)
def _mapped_gather(_: Head) -> Mapped:
    return Mapped(((0, 0), (None, 1), (2, None)))


@plays(Pick, layout.gather)
def _pick(head: Head) -> Pick:
    require(all(type_.is_static for type_ in (*head.inputs, head.type)))
    return Pick(0, (0, None, 2), (0, 1))


@spells(Repick, "tosa")
def _spell_repick(role: Repick, like: Head, x: Node, positions: Node) -> Node:
    """Only where the batch, if there is one, and the picked axis come first."""
    leading = tuple(axis for axis in role.follows if axis is not None)
    require(role.points == (0, 1) and role.follows[: len(leading)] in ((0, 1), (1,)))
    batch, rest = math.prod(x.type.dims[: len(leading) - 1]), x.type.dims[len(leading) :]
    rows = spell(Reshape((batch, like.inputs[0].dims[1], math.prod(rest))), like, x)
    indices = spell(Reshape((batch, positions.type.size // batch)), like, positions)
    return spell(Reshape((*positions.type.dims, *rest)), like, make(layout.gather, (rows, indices)))
