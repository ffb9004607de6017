"""`tosa.resize`."""

from __future__ import annotations

from random import Random

import numpy as np

from eqopt.dialects.tosa.common import (
    Draft,
    Types,
    operand,
    record,
    require,
    shape_in,
    shape_operand,
)
from eqopt.egraph.terms.attributes import enum
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, OpState, bytes_written
from eqopt.egraph.terms.types import DYNAMIC, F16, F32, I8, I16, I32, Type, scalar
from eqopt.egraph.terms.values import Value, moved, wrap

_GRID = ("scale", "offset", "border")
_INTERPOLATED = {I8: I32, I16: scalar("i48")}  # integers are not divided by the scale


def _resized(inputs: Types, attrs: Attrs) -> Type:
    (x,), (scale, offset, border) = inputs, (attrs[name] for name in _GRID)
    require(x.rank == 4 and (len(scale), len(offset), len(border)) == (4, 2, 2) and min(scale) > 0)
    image = []
    for axis, extent in enumerate(x.dims[1:3]):
        travel = (extent - 1) * scale[2 * axis] - offset[axis] + border[axis]
        steps, rest = divmod(travel, scale[2 * axis + 1])
        require(extent == DYNAMIC or (extent > 0 and steps >= 0 and not rest), "no whole step")
        image.append(DYNAMIC if extent == DYNAMIC else steps + 1)
    if attrs["mode"] == "BILINEAR" and not x.is_float:
        require(x.element in _INTERPOLATED)
        x = x.with_element(_INTERPOLATED[x.element])
    return x.with_shape((x.dims[0], *image, x.dims[3]))


def _along(head: Head, x: Value, axis: int) -> Value:
    extent, (steps, stride) = x.data.shape[axis], head["scale"][2 * axis - 2 : 2 * axis]
    end = (extent - 1) * steps + head["border"][axis - 1]
    pixel, past = np.divmod(np.arange(head["offset"][axis - 1], end + 1, stride), steps)

    def at(pixels: np.ndarray) -> Value:
        return moved(lambda data: data.take(pixels, axis, mode="clip"), x)

    if head["mode"] == "NEAREST_NEIGHBOR":
        return at(pixel + (2 * past >= steps))
    before, after = at(pixel), at(pixel + 1)
    past = past.reshape(-1, *[1] * (3 - axis))
    if head.type.is_int:
        data = wrap(before.data * (steps - past) + after.data * past, head.type.width)
    else:
        share = (past / steps).astype(x.data.dtype)
        data = before.data * (np.ones_like(share) - share) + after.data * share
    return Value(data, None if x.poison is None else before.mask | after.mask)


def _sample(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (F32, F16, I8), range(4, 5))
    steps, offset, border = rng.choice(((1, 0, 0), (1, 0, 0), (2, 0, 0), (2, -1, 1), (3, 0, 2)))
    mode = rng.choice(("NEAREST_NEIGHBOR", "BILINEAR"))
    grid = (steps, 1) * 2, (offset,) * 2, (border,) * 2
    return (x,), {**dict(zip(_GRID, grid)), "mode": mode}


def _read(state: OpState) -> OpState:
    x, *grid = state.operands
    return OpState((x,), {**state.attrs, **dict(zip(_GRID, map(shape_in, grid)))}, state.type)


def _write(state: OpState) -> OpState:
    grid = [shape_operand(state.attrs[name]) for name in _GRID]
    return OpState((*state.operands, *grid), {"mode": state.attrs["mode"]}, state.type)


resize = record(
    "resize",
    lambda head, x: _along(head, _along(head, x, 2), 1),
    _sample,
    arity=1,
    infer=_resized,
    exact=lambda head: head.type.is_int or head["mode"] == "NEAREST_NEIGHBOR",
    work=lambda head: (8 if head["mode"] == "BILINEAR" else 1) * bytes_written(head),
    attrs={"mode": enum("#tosa.resize_mode<{}>")},
    read=_read,
    write=_write,
)
