"""The vector ops that no record covers: accesses to memory, masking and contraction."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from eqopt.check.handlers import executes
from eqopt.check.indexing import map_of, within
from eqopt.check.machine import Frame, Machine, numbers
from eqopt.check.program import Step
from eqopt.check.state import Buffer, Held
from eqopt.dialects.vector.reductions import combiner
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, all_poison, moved

Lanes = tuple[np.ndarray, tuple[np.ndarray, ...]]
"""Which lanes of a vector touch memory, and where those do."""


def _active(mask: Value) -> np.ndarray:
    if mask.mask.any():
        raise Undefined("a mask is poison")
    return np.asarray(mask.data != 0)


def _tile(
    step: Step, buffer: Buffer, shape: tuple[int, ...], at: Sequence[Value], mask: Value | None
) -> Lanes:
    """The lanes of an access whose dimensions run along those of the memory."""
    rank = buffer.data.ndim
    axes = list(range(rank - len(shape), rank))
    if "permutation_map" in step.attributes:  # -1 for a dimension that is broadcast
        axes = [n - 1 for n in map_of(step.attributes["permutation_map"])(range(1, rank + 1))]
    elif len(shape) > rank:
        raise Unsupported("a vector with more dimensions than its memory")
    active = np.ones(shape, bool)
    if mask:  # its dimensions are in the order of the memory's, without the broadcast ones
        real = [axis for axis in axes if axis >= 0]
        lanes = _active(mask)
        lanes = lanes.transpose([sorted(real).index(a) for a in real]) if real else lanes
        active &= lanes.reshape([n if axis >= 0 else 1 for n, axis in zip(shape, axes)])
    position = [np.full(shape, index.index()) for index in at]
    promised = step.attributes.get("in_bounds", [True] * len(shape))
    for axis, offsets, in_bounds in zip(axes, np.indices(shape), promised):
        if axis >= 0:
            position[axis] = position[axis] + offsets
            if not in_bounds:
                active &= position[axis] < buffer.data.shape[axis]
    return active, within([index[active] for index in position], buffer.data.shape)


def _scattered(buffer: Buffer, at: Sequence[Value], offsets: Value, mask: Value) -> Lanes:
    """The lanes of an access by offsets along the last dimension."""
    active = _active(mask)
    if (offsets.mask & active).any():
        raise Undefined("poison used as a position")
    *outer, last = (np.full(active.sum(), index.index()) for index in at)
    return active, within([*outer, last + offsets.data[active]], buffer.data.shape)


def _lanes(step: Step, buffer: Buffer, shape: tuple[int, ...], operands: list[Value]) -> Lanes:
    """`operands` are the indices, then the offsets and the mask if there are any."""
    at, rest = operands[: buffer.data.ndim], operands[buffer.data.ndim :]
    if step.name in ("vector.gather", "vector.scatter"):
        return _scattered(buffer, at, *rest)
    if step.name in ("vector.expandload", "vector.compressstore"):
        if len(shape) != 1:
            raise Unsupported("more than one dimension")
        return _scattered(buffer, at, Value(_active(rest[0]).cumsum() - 1), rest[0])
    return _tile(step, buffer, shape, at, rest[0] if rest else None)


@executes(
    "vector.load", "vector.maskedload", "vector.expandload", "vector.gather", "vector.transfer_read"
)
def _load(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    source, *rest = map(numbers, operands)
    buffer = source if isinstance(source, Buffer) else Buffer.holding(source)
    type_ = step.results[0].type
    result = Buffer.holding(all_poison(type_, type_.dims))
    if step.name != "vector.load":  # a padding value, or a vector to pass through
        result.write(rest.pop(buffer.data.ndim if step.name == "vector.transfer_read" else -1))
    active, where = _lanes(step, buffer, type_.dims, rest)
    result.write(buffer.read(where), active)
    return [result.read()]


@executes(
    "vector.store",
    "vector.maskedstore",
    "vector.compressstore",
    "vector.scatter",
    "vector.transfer_write",
)
def _store(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    rest = list(map(numbers, operands))
    value = rest.pop(0 if step.name in ("vector.store", "vector.transfer_write") else -1)
    target = rest.pop(0)
    buffer = target if isinstance(target, Buffer) else Buffer.holding(target)
    active, where = _lanes(step, buffer, value.data.shape, rest)
    buffer.write(moved(lambda data: data[active] if where else data.reshape(()), value), where)
    return [buffer.read()] if step.results else []


@executes("vector.contract")
def _contract(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    """Products are rounded, then combined into the accumulator in order."""
    type_ = step.results[0].type
    if any(node.type.element is not type_.element for node in step.operands):
        raise Unsupported("operands that must be widened")
    values = [numbers(operand) for operand in operands]
    loops = [map_(range(map_.dims)) for map_ in map(map_of, step.attributes["indexing_maps"])]
    extents = {i: n for ids, value in zip(loops, values) for i, n in zip(ids, value.data.shape)}
    reduced = sorted(set(extents) - set(loops[2]))
    machine.foresee(math.prod(extents[loop] for loop in reduced))
    kind = str(step.attributes.get("kind", "<add>")).rpartition("<")[2].rstrip(">")

    def apply(how: tuple[Op, Attrs], *arguments: Value) -> Any:
        machine.count(step)
        return machine.compute(Head.of(how[0], (type_, type_), how[1], type_), arguments)

    def factor(ids: list[int], value: Value, indices: dict[int, Any]) -> Value:
        where = tuple(indices[loop] for loop in ids)
        return moved(lambda data: np.broadcast_to(data[where], type_.dims), value)

    total = values[2]
    for point in itertools.product(*(range(extents[loop]) for loop in reduced)):
        indices = dict(zip([*reduced, *loops[2]], [*point, *np.indices(type_.dims)]))
        factors = [factor(ids, value, indices) for ids, value in zip(loops[:2], values)]
        total = apply(combiner(kind, type_), total, apply(combiner("mul", type_), *factors))
    return [total]


@executes("vector.mask")
def _mask(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    mask, *passed = operands
    *body, last = step.body.steps
    if _active(mask).all():
        return machine.run(step.regions[0], frame)
    machine.visited.add(step.body)
    if not body:
        results = [frame[node] for node in last.operands]
    elif body[0].name in ("vector.transfer_read", "vector.transfer_write"):
        access = machine.handlers[body[0].name]
        results = list(
            access(machine, body[0], frame, [*(frame[n] for n in body[0].operands), mask])
        )
    else:
        raise Unsupported(f"a masked {body[0].name}")
    if passed:
        if mask.data.shape != numbers(passed[0]).data.shape:
            raise Unsupported("a mask in another shape than the result")
        return [moved(lambda on, off: np.where(_active(mask), on, off), results[0], passed[0])]
    return results
