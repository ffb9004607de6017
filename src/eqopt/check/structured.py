"""Ops that run a scalar body over a grid: linalg, `tensor.generate` and `tensor.pad`.

A body of elementwise ops runs on all independent points at once. Points that update the same
element run in the order of the loop nest, so sums round as they would in the plain lowering.
"""

from __future__ import annotations

import importlib
import itertools
import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from eqopt.check.handlers import executes
from eqopt.check.indexing import applied, map_of, mixed, within
from eqopt.check.machine import ELEMENTS_PER_STEP, Frame, Machine, numbers
from eqopt.check.program import Step
from eqopt.check.state import Aborted, Buffer, Held
from eqopt.dialects.affine.maps import AffineMap, Sum
from eqopt.dialects.linalg.evaluation import computed_nest, grid_of, looked_up, on_arrays, spread
from eqopt.dialects.linalg.nests import nest_of
from eqopt.egraph.terms.nodes import Head, Node, leaf
from eqopt.egraph.terms.types import DYNAMIC, INDEX
from eqopt.egraph.terms.values import Undefined, Unsupported, Value, all_poison, moved
from eqopt.frontend import bindings

_POINT = leaf(INDEX)
"""Where a frame keeps the loop indices, for `linalg.index`."""


def _is_lanewise(step: Step) -> bool:
    """Whether `_run_lanes` can run an op of a body on arrays."""
    if step.node is None:
        return step.name in ("linalg.index", "cf.assert")
    if step.name == "tensor.extract":  # from a tensor that is the same at every point
        return True
    types = (*step.node.head.inputs, step.node.type)
    is_scalar = not step.implied and all(t.kind in ("int", "index", "float") for t in types)
    return is_scalar and bool(
        step.node.op.lanes or step.node.literal or step.name == "affine.apply"
    )


def _run_lanes(
    machine: Machine, owner: Step, frame: Frame, arguments: Sequence[Value], shape: tuple[int, ...]
) -> list[Value]:
    """Run a body on arrays of `shape`. With no dimensions, any body will do."""
    if not shape:
        return machine.run(owner.regions[0], frame, arguments)
    machine.visited.add(owner.body)
    frame.update(zip(owner.body.arguments, arguments))
    for step in owner.body.steps[:-1]:
        machine.current, node = step, step.node
        values = [numbers(frame[operand]) for operand in (node.args if node else step.operands)]
        if step.name == "cf.assert":
            if values[0].mask.any():
                raise Undefined("a branch on poison")
            if not values[0].data.all():
                raise Aborted(step.attributes["msg"].value)
        elif node is None or not any(value.data.ndim for value in values):
            machine.execute(step, frame)
        elif node.op.lanes:
            machine.spend(1)
            head = on_arrays(node.head, len(shape))
            frame[step.results[0]] = machine.compute(head, [spread(v, shape) for v in values])
        else:
            machine.spend(1 + math.prod(shape) // ELEMENTS_PER_STEP)
            frame[step.results[0]] = _index_lanes(node.head, values)
    return [spread(numbers(frame[node]), shape) for node in owner.body.steps[-1].operands]


def _index_lanes(head: Head, values: list[Value]) -> Value:
    if head.op.name == "affine.apply":
        variables = dict(zip(head["map"].variables, (value.data for value in values)))
        data = np.asarray(applied(head["map"].results[0], variables), np.int64)
        poison = np.asarray(sum(value.mask for value in values), bool)
        return Value(np.broadcast_to(data, poison.shape), poison if poison.any() else None)
    return looked_up(values[0], values[1:])


def _indexing_maps(step: Step) -> list[AffineMap]:
    if step.name == "linalg.generic":
        return [map_of(attribute) for attribute in step.attributes["indexing_maps"]]
    try:
        linalg = importlib.import_module(f"{bindings.PACKAGE}._mlir_libs._mlirDialectsLinalg")
        attributes = linalg.get_indexing_maps(step.op)
    except (ImportError, AttributeError):
        attributes = None
    if attributes is None:
        raise Unsupported("its indexing maps are not known")
    return [map_of(attribute) for attribute in attributes]


def _loop_of(expression: Sum) -> int | None:
    """The loop whose index the expression is."""
    if not expression.constant and len(expression.terms) == 1:
        atom, factor = expression.terms[0]
        if isinstance(atom, str) and factor == 1:
            return int(atom[1:])
    return None


def _extents(maps: Sequence[AffineMap], values: Sequence[Value]) -> tuple[int, ...]:
    extents: dict[int, int] = {}
    for map_, value in zip(maps, values, strict=True):
        for expression, extent in zip(map_.results, value.data.shape):
            loop = _loop_of(expression)
            if loop is not None and extents.setdefault(loop, extent) != extent:
                raise Undefined(f"loop {loop} has both {extents[loop]} and {extent} trips")
    return tuple(extents[loop] for loop in range(maps[0].dims))


def _over_grid(machine: Machine, value: Value, map_: AffineMap, grid: tuple[int, ...]) -> Value:
    """An input's element at each point. With a linear map that is a view, which takes no memory."""
    if not map_.results:
        return spread(value, grid) if not value.data.ndim else value
    if not all(isinstance(atom, str) for atom in map_.atoms):
        machine.reserve(grid)
        indices = dict(zip(map_.variables, np.indices(grid, sparse=True)))
        where = within([applied(result, indices) for result in map_.results], value.data.shape)
        return spread(moved(lambda data: data[where], value), grid)
    slopes = np.array(
        [[dict(r.terms).get(d, 0) for d in map_.variables] for r in map_.results], object
    )
    origin = np.array([result.constant for result in map_.results], object)
    reach = slopes * (np.array(grid, object) - 1)
    for corner in (np.minimum(reach, 0), np.maximum(reach, 0)):
        within(list(origin + corner.sum(1)), value.data.shape)

    def view(data: np.ndarray) -> np.ndarray:
        strides = np.array(data.strides, object) @ (slopes * (np.array(grid) > 1))
        first = data[tuple(slice(start, None) for start in origin)]
        if data.dtype.kind not in "biufO" or data.dtype.itemsize == 1:  # numpy knows no ml_dtypes
            first = first.view(f"u{data.dtype.itemsize}")
        strided = np.lib.stride_tricks.as_strided(first, grid, tuple(strides), writeable=False)
        return strided.view(data.dtype)

    return moved(view, value)


def _at_once(machine: Machine, step: Step, node: Node, frame: Frame) -> Sequence[Held]:
    """A term's record runs reductions on whole arrays too."""
    nest = nest_of(node.head)
    values = [numbers(frame[operand]) for operand in step.operands]
    grid = grid_of(len(nest.iterators), nest.maps, values)
    machine.spend(
        math.prod(grid) * (1 if nest.factors else len(nest.body.nodes)) // ELEMENTS_PER_STEP
    )
    results = computed_nest(node.head, *(numbers(frame[arg]) for arg in node.args))
    if all(grid):
        machine.visited.add(step.body)
    return results if isinstance(results, tuple) else [results]


@executes("linalg.generic")
def _structured(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    if step.nest and not machine.choices:
        with suppress(Unsupported):
            return _at_once(machine, step, step.nest, frame)
    maps = _indexing_maps(step)
    values = [held.read() if isinstance(held, Buffer) else numbers(held) for held in operands]
    if any(not map_.results and value.data.ndim for map_, value in zip(maps, values)):
        raise Unsupported("vectors as elements")
    split = len(operands) - len(step.body.steps[-1].operands)
    outputs = [o if isinstance(o, Buffer) else Buffer.holding(o) for o in operands[split:]]
    memory = [id(held.allocation) for held in operands if isinstance(held, Buffer)]
    for output, map_ in zip(outputs, maps[split:]):
        aliases = [(h, m) for h, m in zip(operands, maps) if isinstance(h, Buffer)]
        if memory.count(id(output.allocation)) > 1 and any(
            np.may_share_memory(held.data, output.data)
            and (held is not output or other != map_ or len(map_.results) < map_.dims)
            for held, other in aliases
        ):
            raise Unsupported("an input that overlaps an output")
    grid = _extents(maps, values)
    if all(grid):
        inputs = [_over_grid(machine, v, m, grid) for v, m in zip(values[:split], maps)]
        _sweep(machine, step, frame, grid, inputs, list(zip(outputs, maps[split:])))
    return [output.read() for output, o in zip(outputs, operands[split:]) if output is not o]


def _sweep(
    machine: Machine,
    step: Step,
    frame: Frame,
    grid: tuple[int, ...],
    inputs: list[Value],
    outputs: list[tuple[Buffer, AffineMap]],
) -> None:
    """Loops that pick an element of their own in every output run at once; the others in turn."""
    written = [[_loop_of(result) for result in map_.results if result.terms] for _, map_ in outputs]
    is_plain = all(None not in loops and len(set(loops)) == len(loops) for loops in written)
    at_once = []
    if is_plain and outputs and all(map(_is_lanewise, step.body.steps[:-1])):
        at_once = [loop for loop in range(len(grid)) if all(loop in loops for loops in written)]
    shape = tuple(grid[loop] for loop in at_once)
    machine.foresee(math.prod(grid) // math.prod(shape))
    lanes = dict(zip(at_once, np.indices(shape, sparse=True)))
    turns = [[slice(None)] if loop in lanes else range(n) for loop, n in enumerate(grid)]
    outer_point = frame.get(_POINT)
    for point in itertools.product(*turns):
        frame[_POINT] = [lanes.get(loop, index) for loop, index in enumerate(point)]
        targets = [_target(buffer, map_, point) for buffer, map_ in outputs]
        arguments = [_at(value, (*point, ...)) for value in inputs]
        arguments += [target.read() for target in targets]
        for target, value in zip(targets, _run_lanes(machine, step, frame, arguments, shape)):
            target.write(value)
    frame[_POINT] = outer_point


def _at(value: Value, where: tuple[Any, ...]) -> Value:
    return Value(value.data[where], None if value.poison is None else value.mask[where])


def _target(buffer: Buffer, map_: AffineMap, point: tuple[Any, ...]) -> Buffer:
    """The elements of an output at a point, whose slices stand for whole loops."""
    if not any(isinstance(index, slice) for index in point):
        position = within(map_(point), buffer.data.shape)
        return buffer.view(lambda data: data[(*position, ...)])
    loops = [_loop_of(result) for result in map_.results]  # None for a constant
    where = tuple(
        within([result.constant], [extent])[0] if loop is None else point[loop]
        for loop, result, extent in zip(loops, map_.results, buffer.data.shape)
    )
    order = np.argsort([loop or 0 for loop, at in zip(loops, where) if isinstance(at, slice)])
    return buffer.view(lambda data: data[where].transpose(order))


@executes("linalg.index")
def _index(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    return [Value(np.asarray(frame[_POINT][step.attributes["dim"].value], np.int64))]


def _fill_in(machine: Machine, step: Step, frame: Frame, result: Buffer, gaps: np.ndarray) -> Value:
    """Run a body that takes a position at each of the `gaps`."""
    type_, shape = step.results[0].type, result.data.shape
    if any(extent not in (actual, DYNAMIC) for extent, actual in zip(type_.dims, shape)):
        raise Undefined(f"the shape {list(shape)} does not fit {type_}")
    points = np.argwhere(gaps)
    if shape and len(points) and all(map(_is_lanewise, step.body.steps[:-1])):
        indices = [Value(axis) for axis in points.T]
        result.write(_run_lanes(machine, step, frame, indices, (len(points),))[0], gaps)
    else:
        machine.foresee(len(points))
        for point in points:
            indices = [Value(np.asarray(index)) for index in point]
            result.write(numbers(machine.run(step.regions[0], frame, indices)[0]), tuple(point))
    return result.read()


@executes("tensor.generate")
def _generate(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    type_, sizes = step.results[0].type, iter(operands)
    shape = tuple(next(sizes).index() if extent == DYNAMIC else extent for extent in type_.dims)
    machine.reserve(shape)
    result = Buffer.holding(all_poison(type_, shape))
    return [_fill_in(machine, step, frame, result, np.ones(shape, bool))]


@executes("tensor.pad")
def _pad(machine: Machine, step: Step, frame: Frame, operands: list[Any]) -> Sequence[Held]:
    source, amounts = numbers(operands[0]), iter(operands[1:])
    low, high = mixed(step, "static_low", amounts), mixed(step, "static_high", amounts)
    if min([*low, *high], default=0) < 0:
        raise Undefined("negative padding")
    shape = tuple(map(sum, zip(low, source.data.shape, high)))
    machine.reserve(shape)
    inside = tuple(slice(start, start + extent) for start, extent in zip(low, source.data.shape))
    result, gaps = Buffer.holding(all_poison(step.results[0].type, shape)), np.ones(shape, bool)
    result.write(source, inside)
    gaps[inside] = False
    return [_fill_in(machine, step, frame, result, gaps)]
