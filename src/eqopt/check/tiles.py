"""`linalg.pack` and `linalg.unpack`, on tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from eqopt.check.indexing import mixed
from eqopt.check.machine import Frame, Handler, Machine
from eqopt.check.program import Step
from eqopt.check.state import Held
from eqopt.egraph.values import Undefined, Unsupported, Value, moved


class _Tiling:
    """A plain shape, padded to whole tiles, split into them, and permuted into the packed one."""

    def __init__(self, step: Step, operands: list[Any], plain: Value, packed: Value) -> None:
        if not isinstance(plain, Value) or not isinstance(packed, Value):
            raise Unsupported("this form of the op")
        count = sum(size < 0 for size in step.attributes["static_inner_tiles"])
        sizes = mixed(step, "static_inner_tiles", iter(operands[len(operands) - count :]))
        self.padding = operands[2] if len(operands) - count > 2 else None
        if min(sizes, default=1) < 1:
            raise Undefined("a tile size is not positive")
        tiles = dict(zip(step.attributes["inner_dims_pos"], sizes))
        self.padded: list[int] = []
        self.split: list[int] = []
        places = []
        for axis, extent in enumerate(plain.data.shape):
            tile = tiles.get(axis, 1)
            places.append(len(self.split))
            self.split += [-(-extent // tile), tile] if axis in tiles else [extent]
            self.padded.append(extent + -extent % tile)
        outer = list(step.attributes.get("outer_dims_perm", ())) or range(len(places))
        self.order = [places[axis] for axis in outer] + [places[axis] + 1 for axis in tiles]
        if [self.split[axis] for axis in self.order] != list(packed.data.shape):
            raise Undefined(
                f"{list(plain.data.shape)} does not pack into {list(packed.data.shape)}"
            )
        self.inside = tuple(map(slice, plain.data.shape))


def _pack(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    source, target = operands[:2]
    tiling = _Tiling(step, operands, source, target)
    if tiling.padding is None and list(source.data.shape) != tiling.padded:
        raise Undefined("a tile is not full, and there is no padding value")

    def pack(data: np.ndarray, padding: Any = 0) -> np.ndarray:
        whole = np.full(tiling.padded, padding, data.dtype)
        whole[tiling.inside] = data
        return whole.reshape(tiling.split).transpose(tiling.order)

    return [moved(pack, source, tiling.padding) if tiling.padding else moved(pack, source)]


def _unpack(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    source, target = operands[:2]
    tiling = _Tiling(step, operands, target, source)
    back = np.argsort(tiling.order)
    return [moved(lambda data: data.transpose(back).reshape(tiling.padded)[tiling.inside], source)]


HANDLERS: dict[str, Handler] = {"linalg.pack": _pack, "linalg.unpack": _unpack}
