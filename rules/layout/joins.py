"""Concatenations moved down, where one part holds repeats that the whole would hide."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import accumulate
from typing import NamedTuple

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.roles import role_of, spell
from eqopt.rules import Node, Program, Unfit, normal_form
from eqopt.rules.layout import axes
from eqopt.rules.layout.along import mapped_axes, resized
from eqopt.rules.layout.boxes import cut, replaced, span_of, whole
from eqopt.rules.layout.growths import Copies, Gathered, Grown
from eqopt.rules.layout.layouts import Concat
from eqopt.rules.layout.repeats import Growing, Proposals

_MOST_PARTS = 8
_LEAST_SAVING = 0.25  # of the whole. Each part needs ops of its own.


class _Joined(NamedTuple):
    axis: int
    parts: tuple[Node, ...]
    like: Head

    @property
    def extents(self) -> list[int]:
        return [part.type.dims[self.axis] for part in self.parts]


class _Parting:
    """Follows each such concatenation through the ops that map its axis, part by part."""

    def __init__(self) -> None:
        self.growing = Growing()
        self.joined: dict[Node, _Joined] = {}

    def proposals(self, program: Program, sums: bool) -> Proposals:
        for node in program.nodes:
            self.growing.visit(node)
            if node.static or not node.type.is_static:
                continue
            with suppress(Unfit):
                if concat := role_of(node.head, roles.Concat):
                    self._note(node, _Joined(concat.axis, node.args, node.head))
                elif not self.joined.keys().isdisjoint(node.args):
                    if sums and (total := self._summed(node)):
                        yield node, total
                    elif self._note(node, found := self._mapped(node)) and not sums:
                        yield node, spell(roles.Concat(found.axis), found.like, *found.parts)

    def _note(self, node: Node, found: _Joined) -> bool:
        grown = [(x, self.growing.grown[x]) for x in found.parts if x in self.growing.grown]
        saved = sum(x.type.size - x.type.with_shape(it.shape).size for x, it in grown)
        if len(found.parts) <= _MOST_PARTS and saved >= _LEAST_SAVING * node.type.size > 0:
            self.joined[node] = found
        return node in self.joined

    def _sunk(self, node: Node) -> Node:
        """A new node with its repeats moved below it."""
        for start in (arg for arg in node.args if arg.static and arg.args):
            self.growing.visit(start)  # such as the zeros that a sum starts from
        better = self.growing.visit(node) or node
        if node in self.growing.grown:
            self.growing.note(better, self.growing.grown[node])
        return better

    def _parts(self, x: Node, axis: int, model: _Joined) -> tuple[Node, ...]:
        """`x` cut along an axis as `model` is along its own."""
        own, grown = self.joined.get(x), self.growing.of(x, model.like)
        if own and (own.axis, own.extents) == (axis, model.extents):
            return own.parts
        parts = []
        for count, end in zip(model.extents, accumulate(model.extents)):
            if grown.is_uniform_along(axis):
                growths = replaced(grown.growths, axis, Copies(count, 1))
                parts.append(grown.with_growths(growths))
                self.growing.note(parts[-1], Grown(grown.source, grown.shape, growths, grown.like))
            else:
                span = span_of(range(end - count, end), x.type.dims[axis])
                parts.append(cut(x, replaced(whole(x.type.rank), axis, span), model.like))
        return tuple(parts)

    def _mapped(self, node: Node) -> _Joined:
        at, model = next((i, self.joined[x]) for i, x in enumerate(node.args) if x in self.joined)
        shape, reshapes = node.type.dims, role_of(node.head, roles.Reshape)
        in_steps: dict[int, tuple[int | None, ...]]
        if reshapes:
            kept = axes.kept_axes(node.args[0].type.dims, shape)
            in_steps = {axis: (old,) for axis, old in kept.items()}
        else:
            in_steps = {axis: it for axis, it in enumerate(mapped_axes(node.head)) if it}
        axis = next((axis for axis, it in in_steps.items() if it[at] == model.axis), None)
        if axis is None:
            raise Unfit("the op mixes the parts")
        columns = [
            [x] * len(model.parts) if own is None else self._parts(x, own, model)
            for x, own in zip(node.args, in_steps[axis])
        ]
        parts = []
        for count, *operands in zip(model.extents, *columns):
            own_shape = replaced(shape, axis, count)
            if reshapes:
                parts.append(spell(roles.Reshape(own_shape), node.head, operands[0]))
            else:
                parts.append(resized(node.head, operands, own_shape))
        return _Joined(axis, tuple(map(self._sunk, parts)), model.like)

    def _summed(self, node: Node) -> Node | None:
        """A product that sums along the joined axis. The planner has those without gathers."""
        head, product = node.head, role_of(node.head, roles.Contraction)
        if product is None:
            return None
        sides = product.left, product.right
        for x, labels in zip(node.args, sides):
            model = self.joined.get(x)
            if model is None or not any(map(self._is_gathered, model.parts)):
                continue
            label = labels[model.axis]
            if label in product.result or any(side.count(label) != 1 for side in sides):
                continue
            columns = [self._parts(y, it.index(label), model) for y, it in zip(node.args, sides)]
            plain = replace(product, accumulates=False)
            terms = [self._sunk(spell(plain, head, *pair)) for pair in zip(*columns)]
            add = roles.Elementwise("addf" if node.type.is_float else "addi")
            starts = node.args[2:3] if product.accumulates else ()
            return reduce(lambda a, b: spell(add, head, a, b), (*starts, *terms))
        return None

    def _is_gathered(self, x: Node) -> bool:
        growths = self.growing.grown[x].growths if x in self.growing.grown else ()
        return any(isinstance(growth, Gathered) for growth in growths)


@normal_form(Concat)
def concat_below_map(program: Program) -> Proposals:
    """An op that maps the joined axis works on each part alone, and once on what a part repeats."""
    return _Parting().proposals(program, sums=False)


_EDGE_FEATURES = """
!part = tensor<16x4xf64>
func.func @f(%t: tensor<2x4xf64>, %i: tensor<16x1xi32>, %e: !part, %w: tensor<8x4xf64>) -> !part {
  %g = "stablehlo.gather"(%t, %i) <{slice_sizes = array<i64: 1, 4>,
    dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                          start_index_map = [0], index_vector_dim = 1>
  }> : (tensor<2x4xf64>, tensor<16x1xi32>) -> !part
  %c = stablehlo.concatenate %g, %e, dim = 1 : (!part, !part) -> tensor<16x8xf64>
  %r = stablehlo.dot_general %c, %w, contracting_dims = [1] x [0]
    : (tensor<16x8xf64>, tensor<8x4xf64>) -> !part
  return %r : !part
}"""


@normal_form(Concat, pack="fast-math", example=_EDGE_FEATURES)
def product_of_gathered_parts(program: Program) -> Proposals:
    """A sum along the joined axis is the sum of the parts' sums, which round differently."""
    return _Parting().proposals(program, sums=True)
