"""Stencils: results that lie in parts of one grid are computed over all of it, under masks.

A back end stores each padding and runs an update as a loop of its own, but it fuses selects.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import reduce
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head, postorder
from eqopt.egraph.terms.roles import Axes, role_of, spell
from eqopt.egraph.terms.types import I32, Type, tensor_of
from eqopt.egraph.terms.unfolding import unfolding
from eqopt.rules import Literal, Node, OpClass, Program, Unfit, normal_form
from eqopt.rules import stablehlo as hlo
from eqopt.rules.contraction.planner.masks import number_in
from eqopt.rules.contraction.planner.meanings import is_dense

Proposals = Iterator[tuple[Node, Node]]

_MOST_STEPS = 32  # under one padding
_LEAST_COVER = 0.5  # of the grid

Padding = OpClass("padding", lambda op: roles.may_play(op, roles.Pad))


def _splat(type_: Type, number: float, like: Head) -> Node:
    return spell(roles.Constant(Literal.of(type_, number)), like)


def _inside(start: Axes, part: Axes, grid: Axes, like: Head) -> Node:
    """True in the box of the grid that begins at `start`."""
    type_, tests = tensor_of(grid, I32), []
    for axis, (first, size, extent) in enumerate(zip(start, part, grid)):
        bounds = [("sge", first)] * (first > 0) + [("slt", first + size)] * (first + size < extent)
        for predicate, bound in bounds:
            pair = spell(roles.Iota(type_, axis), like), _splat(type_, bound, like)
            tests.append(spell(roles.Elementwise("cmpi", predicate), like, *pair))
    return reduce(lambda a, b: spell(roles.Elementwise("andi"), like, a, b), tests)


def _covers_most(part: Type, grid: Type) -> bool:
    fits = is_dense(part) and is_dense(grid) and max(grid.dims, default=0) < 2**31
    return fits and _LEAST_COVER * grid.size <= part.size < grid.size


def _padded(x: Node, low: Axes, high: Axes, filler: Node, like: Head) -> Node:
    return spell(roles.Pad(low, high, (0,) * len(low)), like, x, filler)


class _Window(NamedTuple):
    """Where in a tensor the grid begins, which may be outside it."""

    source: Node
    start: Axes


class _Stencil:
    """A padding of elementwise ops. They are on floats, so any lane may be computed."""

    def __init__(self, pad: Node) -> None:
        margins, self.filler = role_of(pad.head, roles.Pad), number_in(pad.args[1])
        if not margins or any(margins.interior) or min((0, *margins.low, *margins.high)) < 0:
            raise Unfit("more than margins")
        if self.filler is None or not _covers_most(pad.args[0].type, pad.type):
            raise Unfit("the margins are not known, or wide")
        self.pad, self.low = pad, margins.low
        self.windows: dict[Node, _Window] = {}
        self.numbers: dict[Node, float] = {}
        queue = [pad.args[0]]
        for node in queue:
            is_step = role_of(node.head, roles.Elementwise) and len(queue) < _MOST_STEPS
            if (number := number_in(node)) is not None:
                self.numbers[node] = number
            elif is_step and node.type.is_float and all(x.type is node.type for x in node.args):
                queue += [arg for arg in dict.fromkeys(node.args) if arg not in queue]
            elif (part := role_of(node.head, roles.Slice)) and set(part.strides) == {1}:
                self.windows[node] = self._window(node.args[0], part.start)
            else:
                self.windows[node] = self._window(node, (0,) * node.type.rank)

    def _window(self, source: Node, start: Axes) -> _Window:
        if not is_dense(source.type):
            raise Unfit("the size is not known")
        return _Window(source, tuple([at - low for at, low in zip(start, self.low)]))

    def over_grid(self, reads: dict[_Window, Node]) -> Node:
        grid, part = self.pad.type, self.pad.args[0]
        like = part.head  # the dialect of a padding may have no arithmetic
        wide = {node: reads[window] for node, window in self.windows.items()}
        wide.update({node: _splat(grid, number, like) for node, number in self.numbers.items()})
        for node in postorder([part], wide):
            step = role_of(node.head, roles.Elementwise)
            assert step is not None
            wide[node] = spell(step, node.head, *map(wide.__getitem__, node.args))
        mask = _inside(self.low, part.type.dims, grid.dims, like)
        assert self.filler is not None
        filler = _splat(grid, self.filler, like)
        return spell(roles.Elementwise("select"), like, mask, wide[part], filler)


def _reads(source: Node, starts: list[Axes], pad: Node) -> dict[_Window, Node]:
    """Each window on the source, all from one padding of it."""
    shape, grid, like, reads = source.type.dims, pad.type.dims, pad.head, {}
    low = tuple([max(0, -min(along)) for along in zip(*starts)])
    high = tuple([max(0, max(along) + n - own) for along, n, own in zip(zip(*starts), grid, shape)])
    padded = _padded(source, low, high, pad.args[1], like)
    for start in starts:
        at = tuple([first + margin for first, margin in zip(start, low)])
        is_whole = shape == grid and not any(start)
        window = roles.Slice(at, (1,) * len(at), grid)
        reads[_Window(source, start)] = source if is_whole else spell(window, like, padded)
    return reads


_DIFFERENCES = """
!grid = tensor<4xf32>
!part = tensor<3xf32>
func.func @f(%u: !grid) -> !grid {
  %c = stablehlo.constant dense<1.0> : tensor<f32>
  %a = stablehlo.slice %u [1:4] : (!grid) -> !part
  %b = stablehlo.slice %u [0:3] : (!grid) -> !part
  %d = stablehlo.subtract %a, %b : !part
  %p = stablehlo.pad %d, %c, low = [0], high = [1], interior = [0] : (!part, tensor<f32>) -> !grid
  %q = stablehlo.pad %d, %c, low = [1], high = [0], interior = [0] : (!part, tensor<f32>) -> !grid
  %r = stablehlo.multiply %p, %q : !grid
  return %r : !grid
}"""


@normal_form(Padding, example=_DIFFERENCES)
@unfolding
def paddings_as_stencil(program: Program) -> Proposals:
    """Padded results of slices of one tensor are masked results of slices of its one padding."""
    grids: dict[Type, list[_Stencil]] = defaultdict(list)
    for node in program.where(lambda head: head.op in Padding and head.type.is_float):
        with suppress(Unfit):
            if not node.static and role_of(node.args[0].head, roles.Elementwise):
                stencil = _Stencil(node)
                grids[node.type].append(stencil)
    for stencils in grids.values():
        starts: dict[Node, dict[Axes, None]] = defaultdict(dict)
        for stencil in stencils:
            for source, start in stencil.windows.values():
                starts[source][start] = None
        reads: dict[_Window, Node] = {}
        with suppress(Unfit):
            shared = [s for s in stencils if all(len(starts[x]) > 1 for x, _ in s.windows.values())]
            for stencil in shared if len(shared) > 1 else ():
                for window in stencil.windows.values():
                    if window not in reads:
                        found = list(starts[window.source])
                        reads.update(_reads(window.source, found, stencil.pad))
                yield stencil.pad, stencil.over_grid(reads)


@normal_form(hlo.dynamic_update_slice)
def wide_update_as_select(program: Program) -> Proposals:
    """An update at a known place is a select of its padding, which pays if it covers most."""
    for node in program.where(lambda head: head.op is hlo.dynamic_update_slice):
        (x, update), start, like = node.args[:2], node.attrs["start"], node.head
        if start is not None and not node.static and _covers_most(update.type, x.type):
            part, grid = update.type.dims, x.type.dims
            high = tuple([extent - at - size for extent, at, size in zip(grid, start, part)])
            with suppress(Unfit):
                zero = _splat(x.type.with_shape(()), 0, like)
                choices = _padded(update, start, high, zero, like), x
                mask = _inside(start, part, grid, like)
                yield node, spell(roles.Elementwise("select"), like, mask, *choices)
