"""A gather apart from its source, so that it can be made from any tensor with the same axes.

Its *members* are the long axes of the source that it picks from or takes in batches. Axes are
named by labels here: `~i` is the gather's point `i`, and any other is an axis of the tensor.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.axis_roles import InStep
from eqopt.egraph.terms.nodes import Head, Node, leaf, postorder
from eqopt.egraph.terms.picks import Pick, Repick
from eqopt.egraph.terms.roles import Axes, spell
from eqopt.egraph.terms.types import Unfit
from eqopt.rules.layout.along import role
from eqopt.rules.layout.conversions import converted
from eqopt.rules.layout.views import View, strides_of

Follows = Mapping[int, int]
"""For some axes of a tensor, the member that each stands for."""


class Gather(ABC):
    """Two are equal if they take the same positions, whatever their sources."""

    def __init__(self, like: Head, counts: Axes, picked: Axes, batches: Mapping[int, int]) -> None:
        self.like, self.picked, self.batches = like, picked, batches
        self.counts = {~point: count for point, count in enumerate(counts)}
        self.members = tuple(sorted((*picked, *batches)))

    @property
    @abstractmethod
    def key(self) -> tuple[object, ...]: ...

    @abstractmethod
    def repicked(self, x: Node, follows: InStep, points: Axes) -> Node:
        """As `Repick` says."""

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Gather) and self.key == other.key)

    def __hash__(self) -> int:
        return hash(self.members)

    def labels_along(self, member: int) -> list[int]:
        """In place, a batch stays, and the first picked axis holds all the other points."""
        if member in self.batches:
            return [self.batches[member]]
        others = [label for label in self.counts if label not in self.batches.values()]
        return others if member == self.picked[0] else []

    def count_along(self, member: int) -> int:
        return math.prod(self.counts[label] for label in self.labels_along(member))

    def order(self, follows: Follows, labels: Sequence[int]) -> list[int]:
        """The labels of a tensor's axes once the gather has been made in place."""
        places = enumerate(labels)
        parts = [self.labels_along(follows[at]) if at in follows else [it] for at, it in places]
        return [label for part in parts for label in part]

    def in_place(self, x: Node, follows: Follows) -> Node:
        """With the rank of `x`. An axis of extent 1 may stand for a member, and then stretches."""
        shape = [self.count_along(follows[a]) if a in follows else n for a, n in _extents(x)]
        long = {axis: member for axis, member in follows.items() if x.type.dims[axis] != 1}
        return self.taken(x, long, self.order(follows, range(x.type.rank)), shape)

    def taken(self, x: Node, follows: Follows, order: Sequence[int], shape: Sequence[int]) -> Node:
        """The gather from `x`, with its elements in this order. That may leave out unit axes."""
        if not x.type.is_static:
            raise Unfit("an extent is not known")
        own = [axis for axis in range(x.type.rank) if axis in follows or axis in order]
        whole = [axis for axis in own if axis not in follows]
        first = next((at for at, label in enumerate(order) if label < 0), 0)
        full = [*order[:first], *(it for it in self.counts if it not in order), *order[first:]]
        points = tuple(at for at, label in enumerate(full) if label < 0)
        extents = dict(_extents(x))

        def made(axes: Sequence[int], points: Axes) -> Node:
            source = self._rearranged(x, extents, list(extents), axes, [extents[a] for a in axes])
            found = self.repicked(source, tuple(map(follows.get, axes)), points)
            labels, rest = iter(self.counts), iter(whole)
            have = [next(labels if at in points else rest) for at in range(found.type.rank)]
            return self._rearranged(found, extents, have, order, shape)

        with suppress(Unfit):
            return made(own, points)
        leading = sorted(follows, key=follows.__getitem__)  # which every dialect can pick from
        return made([*leading, *whole], tuple(range(len(self.counts))))

    def _rearranged(
        self,
        x: Node,
        extents: Mapping[int, int],
        have: Sequence[int],
        want: Sequence[int],
        shape: Sequence[int],
    ) -> Node:
        sizes = [self.counts[label] if label < 0 else extents[label] for label in have]
        runs = dict(zip(have, zip(sizes, strides_of(sizes))))
        view = View.of(x.type.dims, [runs[label] for label in want if label in runs], shape)
        if not math.prod(shape) == math.prod(n for n, _ in view.runs) == x.type.size:
            raise Unfit("an axis that is left out is long")
        return converted(x, view, self.like)


class GatherOp(Gather):
    """That of an op in the program."""

    def __init__(self, node: Node) -> None:
        self.node, self.pick = node, role(node.head, Pick)
        self.source = node.args[self.pick.source]
        axes, points = self.pick.axes, self.pick.points
        long = [axis for axis, extent in _extents(self.source) if extent != 1]
        super().__init__(
            node.head,
            tuple(node.type.dims[at] for at in points),
            tuple(axis for axis in long if axes[axis] is None),
            {axis: ~points.index(axes[axis]) for axis in long if axes[axis] in points},
        )
        if not (self.picked and node.type.size and self.source.type.size):
            raise Unfit("there is nothing to choose")

    @cached_property
    def key(self) -> tuple[object, ...]:
        others = [arg for at, arg in enumerate(self.node.args) if at != self.pick.source]
        x = leaf(self.source.type.with_shape(self.source.type.dims[a] for a in self.members))
        plainest = self.repicked(x, self.members, tuple(range(len(self.counts))))
        return (self.members, *others, *(node.head for node in postorder([plainest], others)))

    @property
    def is_short(self) -> bool:
        return self.node.type.size < self.source.type.size

    def repicked(self, x: Node, follows: InStep, points: Axes) -> Node:
        operands = list(self.node.args)
        operands[self.pick.source] = x
        return spell(Repick(follows, points), self.like, *operands)

    def as_result(self, part: Node, shape: Axes) -> Node:
        """From what `in_place` makes of the op's own source."""
        have = self.order({axis: axis for axis in self.members}, range(part.type.rank))
        labels = {at: axis for axis, at in enumerate(self.pick.axes)}
        labels.update(zip(self.pick.points, self.counts))
        want = [labels[at] for at in range(len(shape)) if at in labels]
        return self._rearranged(part, dict(_extents(part)), have, want, shape)


class Diagonal(Gather):
    """A range of two merged axes that advances along both."""

    def __init__(self, positions: range, width: int, like: Head) -> None:
        super().__init__(like, (len(positions),), (0, 1), {})
        self.starts, self.steps = divmod(positions.start, width), divmod(positions.step, width)
        if 0 in self.steps or self.starts[1] + (len(positions) - 1) * self.steps[1] >= width:
            raise Unfit("it is no straight line")

    @property
    def key(self) -> tuple[object, ...]:
        return self.starts, self.steps, self.counts[~0]

    def repicked(self, x: Node, follows: InStep, points: Axes) -> Node:
        own = [member for member in follows if member is not None]
        if points != (0,) or list(follows[: len(own)]) != own:
            raise Unfit("the members must come first")
        merged, rest = x.type.dims[: len(own)], x.type.dims[len(own) :]
        start, step = (
            sum(numbers[member] * stride for member, stride in zip(own, strides_of(merged)))
            for numbers in (self.starts, self.steps)
        )
        flat = spell(roles.Reshape((math.prod(merged), *rest)), self.like, x)
        zeros, ones = (0,) * len(rest), (1,) * len(rest)
        line = roles.Slice((start, *zeros), (step, *ones), (self.counts[~0], *rest))
        return spell(line, self.like, flat)


def _extents(x: Node) -> list[tuple[int, int]]:
    return list(enumerate(x.type.dims))
