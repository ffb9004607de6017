"""How StableHLO's windows, updates and ops with bodies treat single axes."""

from __future__ import annotations

from eqopt.dialects.stablehlo.common import DIALECT, Axes, constant_of, other_axes, picked, require
from eqopt.dialects.stablehlo.indexing import dynamic_slice, dynamic_update_slice
from eqopt.dialects.stablehlo.reductions import reduce
from eqopt.dialects.stablehlo.sorting import sort, sorted_axis
from eqopt.dialects.stablehlo.windows import Window, convolution, reduce_window
from eqopt.egraph.terms import axis_roles
from eqopt.egraph.terms.axis_roles import InStep, Mapped, Resized, SliceAt, Sliding
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.roles import plays, spells


def _mapped(head: Head, leading: dict[int, InStep]) -> Mapped:
    """From the axes of the leading operands. The others are read whole."""
    rest = (None,) * len(head.inputs)
    return Mapped(
        tuple(
            (*leading[axis], *rest[len(leading[axis]) :]) if axis in leading else None
            for axis in range((head.type.parts or (head.type,))[0].rank)
        )
    )


def _is_depthwise(head: Head) -> bool:
    features = head.type.dims[head["layouts"].output[1]]
    return 1 < head["groups"] == features == head.inputs[0].dims[head["layouts"].input[1]]


@plays(Mapped, convolution)
def _convolution(head: Head) -> Mapped:
    x, kernel, result = head["layouts"]
    require(head["batch_groups"] == 1)
    axes: dict[int, InStep] = {result[0]: (x[0], None)}
    if head["groups"] == 1 or _is_depthwise(head):
        axes[result[1]] = (x[1] if _is_depthwise(head) else None, kernel[1])
    for ours, window in enumerate(_sliding(head).windows):
        if window and window[1:] == (1, 1, 0, 0):
            axes[ours] = (window.axis, None)
    return _mapped(head, axes)


@plays(Mapped, reduce_window)
def _pool(head: Head) -> Mapped:
    require(not head.type.parts)
    sizes, strides, padding, spacing, _ = Window.of(head.attrs, head["sizes"])
    plain = [it == (1, 1, (0, 0), 1) for it in zip(sizes, strides, padding, spacing)]
    return _mapped(head, {axis: (axis,) for axis, is_plain in enumerate(plain) if is_plain})


@plays(Mapped, reduce)
def _reduction(head: Head) -> Mapped:
    kept = other_axes(head.inputs[0].rank, *head["axes"])
    count = len(head.type.parts) or 1
    return _mapped(head, {ours: (theirs,) * count for ours, theirs in enumerate(kept)})


@plays(Mapped, sort)
def _sort(head: Head) -> Mapped:
    rank, count = head.inputs[0].rank, len(head.type.parts) or 1
    rows = other_axes(rank, sorted_axis(head.attrs) % rank)
    return _mapped(head, {axis: (axis,) * count for axis in rows})


@plays(Mapped, dynamic_slice, dynamic_update_slice)
def _whole_axes(head: Head) -> Mapped:
    x, count = head.inputs[0], 1 if head.op is dynamic_slice else 2
    part = head.type if head.op is dynamic_slice else head.inputs[1]
    require(x.is_static)
    return _mapped(head, {i: (i,) * count for i, n in enumerate(x.dims) if n == part.dims[i]})


@spells(Resized, DIALECT)
def _spell_resized(role: Resized, like: Head, *operands: Node) -> Node:
    attrs = dict(like.attrs)
    if like.op is dynamic_slice:
        attrs["sizes"] = role.shape
    else:
        require(like.op is convolution and _is_depthwise(like))
        attrs["groups"] = role.shape[like["layouts"].output[1]]
    return make(like.op, operands, like.type.with_shape(role.shape), **attrs)


def _window_axes(head: Head) -> tuple[Axes, Axes, Axes]:
    """The axes along which the window slides, in the operand and in the result, and its sizes."""
    if head.op is convolution:
        x, kernel, result = head["layouts"]
        return x[2:], result[2:], picked(head.inputs[1].dims, kernel[2:])
    require(head.op is reduce_window and not head.type.parts)
    every = other_axes(head.type.rank)
    return every, every, head["sizes"]


@plays(Sliding, convolution, reduce_window)
def _sliding(head: Head) -> Sliding:
    inner, outer, sizes = _window_axes(head)
    window = Window.of(head.attrs, sizes)
    spans = zip(outer, inner, *window)
    windows = {
        ours: axis_roles.Window(theirs, (size - 1) * dilation + 1, stride, *margins)
        for ours, theirs, size, stride, margins, spacing, dilation in spans
        if spacing == 1
    }
    return Sliding(tuple(map(windows.get, range(head.type.rank))))


@spells(Sliding, DIALECT)
def _spell_sliding(role: Sliding, like: Head, *operands: Node) -> Node:
    _, outer, sizes = _window_axes(like)
    before, windows = Window.of(like.attrs, sizes), picked(role.windows, outer)
    padding = tuple((w.low, w.high) if w else old for w, old in zip(windows, before.padding))
    strides = tuple(w.stride if w else old for w, old in zip(windows, before.strides))
    attrs = {**like.attrs, "padding": padding if any(map(any, padding)) else None}
    if strides != before.strides:
        attrs["strides"] = strides
    shape = make(like.op, operands, **attrs).type.dims
    return make(like.op, operands, like.type.with_shape(shape), **attrs)


@plays(SliceAt, dynamic_slice)
def _slice_at(head: Head) -> SliceAt:
    return SliceAt(head["sizes"])


@spells(SliceAt, DIALECT)
def _spell_slice_at(role: SliceAt, like: Head, x: Node, *starts: Node) -> Node:
    spans = zip(starts, role.shape, x.type.dims, strict=True)
    plain = [constant_of(at.type, 0) if size == extent else at for at, size, extent in spans]
    return make(dynamic_slice, [x, *plain], sizes=role.shape)
