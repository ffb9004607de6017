"""Running a nest on whole arrays. Sums round at each step, in the order of the loops."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from eqopt.dialects import arith, tensor
from eqopt.dialects.affine.maps import Sum
from eqopt.dialects.linalg.nests import Map, Nest, index, loops_in, nest_of
from eqopt.egraph.terms.nodes import Head, Node, postorder
from eqopt.egraph.terms.operators import algebra_of
from eqopt.egraph.terms.types import DYNAMIC, tensor_of
from eqopt.egraph.terms.values import (
    TooLarge,
    Undefined,
    Unsupported,
    Value,
    all_poison,
    moved,
    wrap,
)

Shape = tuple[int, ...]

_MOST_ELEMENTS = 2**26  # of one value in the body
_MOST_TURNS = 2**16  # of a loop in Python
_BLOCK = 2**15  # elements of a product's result that stay in the cache


def is_exact(head: Head) -> bool:
    """Compilers add and multiply floats in the order that suits them."""
    nest = nest_of(head)
    reorders = not nest.is_parallel and any(type_.is_float for type_ in nest.body.result_types)
    return not reorders and all(node.op.exact(node.head) for node in nest.body.nodes)


def applied(expression: Sum, variables: Mapping[str, Any]) -> Any:
    """An affine expression on integers or arrays of them."""
    total = expression.constant
    for atom, factor in expression.terms:
        if isinstance(atom, str):
            value = variables[atom]
        else:
            left, right = applied(atom.left, variables), applied(atom.right, variables)
            if atom.operator == "*":
                value = left * right
            elif np.any(right <= 0):
                raise Undefined("an affine division by a number that is not positive")
            elif atom.operator == "mod":
                value = left % right
            else:
                value = left // right if atom.operator == "floordiv" else -(-left // right)
        total = total + value * factor
    return total


def within(position: Sequence[Any], shape: Sequence[int]) -> tuple[Any, ...]:
    """A numpy index, from integers or arrays of them that must all be in bounds."""
    for at, extent in zip(position, shape, strict=True):
        if np.any(at < 0) or np.any(at >= extent):
            raise Undefined(f"an access outside the shape {list(shape)}")
    return tuple(position)


def grid_of(loops: int, maps: Sequence[Map], values: Sequence[Value]) -> Shape:
    """The trips of each loop."""
    extents: dict[int, int] = {}
    for map_, value in zip(maps, values, strict=True):
        for loop, extent in zip(map_, value.data.shape):
            if isinstance(loop, int) and extents.setdefault(loop, extent) != extent:
                raise Undefined(f"loop {loop} has both {extents[loop]} and {extent} trips")
    return tuple(extents[loop] for loop in range(loops))


def _reserve(shape: Iterable[int]) -> None:
    if math.prod(shape) > _MOST_ELEMENTS:
        raise TooLarge(f"a value of more than {_MOST_ELEMENTS} elements")


def over_grid(value: Value, map_: Map, grid: Shape) -> Value:
    """An operand's element at each point, with extent 1 along the loops that it does not follow."""
    if value.data.ndim != len(map_):
        raise Unsupported("vectors as elements")
    used = loops_in(map_)
    shape = [extent if loop in used else 1 for loop, extent in enumerate(grid)]
    loops = [subscript for subscript in map_ if isinstance(subscript, int)]
    if len(loops) == len(set(loops)) == len(used):
        fixed = [subscript for subscript in map_ if isinstance(subscript, Sum)]
        if not any(subscript.terms for subscript in fixed):
            where = tuple(
                slice(None) if isinstance(s, int) else within([s.constant], [extent])[0]
                for s, extent in zip(map_, value.data.shape)
            )
            order = np.argsort(loops).tolist()
            return moved(lambda data: data[(*where, ...)].transpose(order).reshape(shape), value)
    _reserve(shape)
    indices = {f"d{loop}": at for loop, at in enumerate(np.indices(shape, sparse=True))}
    position = [indices[f"d{s}"] if isinstance(s, int) else applied(s, indices) for s in map_]
    where = within(position, value.data.shape)
    return moved(lambda data: data[where], value)


def spread(value: Value, shape: Shape) -> Value:
    if value.data.shape == shape:
        return value
    return moved(lambda data: np.broadcast_to(data, shape), value)


@lru_cache(maxsize=1024)
def on_arrays(head: Head, rank: int) -> Head:
    *inputs, result = (tensor_of((DYNAMIC,) * rank, t) for t in (*head.inputs, head.type))
    return Head.of(head.op, tuple(inputs), head.attrs, result)


def looked_up(source: Value, indices: Sequence[Value]) -> Value:
    """`tensor.extract`, at arrays of positions."""
    if any(at.mask.any() for at in indices):
        raise Undefined("poison used as a position")
    where = within([at.data for at in indices], source.data.shape)
    return moved(lambda data: data[where], source)


class _Lanes:
    """The values of a body's nodes. Those in `varying` are arrays over the grid."""

    def __init__(self, grid: Shape) -> None:
        self.grid = grid
        self.values: dict[Node, Any] = {}
        self.varying: set[Node] = set()

    def set(self, node: Node, value: Value) -> None:
        self.values[node] = value
        self.varying.add(node)

    def array(self, node: Node) -> Value:
        value = self.values[node]
        return value if node in self.varying else spread(value, (1,) * len(self.grid))

    def run(self, nodes: Iterable[Node]) -> None:
        for node in nodes:
            if node.op is index:
                self.set(node, Value(np.indices(self.grid, sparse=True)[node.attrs["loop"]]))
            elif node.op.compute is None:
                raise Unsupported(f"{node.op} has no meaning")
            elif self.varying.isdisjoint(node.args):
                self.values[node] = node.op.compute(node.head, *map(self.values.get, node.args))
            else:
                self.set(node, self._in_lanes(node))

    def _in_lanes(self, node: Node) -> Value:
        if node.type.parts or node.type.is_shaped or node.op.compute is None:
            raise Unsupported(f"a {node.type} at each point")
        shapes = [self.values[arg].data.shape for arg in node.args if arg in self.varying]
        shape = np.broadcast_shapes(*shapes)
        _reserve(shape)
        if node.op is tensor.extract:
            return looked_up(self.values[node.args[0]], [self.array(arg) for arg in node.args[1:]])
        if node.op.lanes and not any(arg.type.is_shaped for arg in node.args):
            operands = [spread(self.array(arg), shape) for arg in node.args]
            result: Value = node.op.compute(on_arrays(node.head, len(shape)), *operands)
            return result
        if math.prod(shape) > _MOST_TURNS:
            raise Unsupported(f"{node.op} at so many points")
        full = {
            arg: spread(self.values[arg], shape) for arg in self.varying.intersection(node.args)
        }
        points = [
            node.op.compute(
                node.head,
                *[_at(full[x], (*at, ...)) if x in full else self.values[x] for x in node.args],
            )
            for at in np.ndindex(shape)
        ]
        return moved(lambda *items: np.stack(items).reshape(shape), *points)


def _at(value: Value, where: Any) -> Value:
    return moved(lambda data: data[where], value)


def computed_nest(head: Head, *operands: Value) -> Value | tuple[Value, ...]:
    nest = nest_of(head)
    body, outputs = nest.body, range(nest.inputs, len(nest.maps))
    own = len(operands) - len(body.captures)
    values = list(operands[:own])
    if not nest.has_inits:
        for type_ in nest.types[nest.inputs :]:
            _reserve(type_.dims)
            values.append(all_poison(type_, type_.dims))
    grid = grid_of(len(nest.iterators), nest.maps, values)
    results = values[nest.inputs :]
    if all(grid):
        kept = loops_in(nest.maps[-1])
        if not all(nest.is_plain(at) and loops_in(nest.maps[at]) == kept for at in outputs):
            raise Unsupported("outputs that are written in part, or along different loops")
        lanes = _Lanes(grid)
        lanes.values.update(zip(body.captures, operands[own:]))
        for arg, value, map_ in zip(body.args, values, nest.maps):
            lanes.set(arg, over_grid(value, map_, grid))
        totals = _swept(nest, lanes, [loop for loop in range(len(grid)) if loop not in kept])
        shape = tuple(extent if loop in kept else 1 for loop, extent in enumerate(grid))
        results = [
            _laid_out(spread(total, shape), nest.maps[at], values[at].data.shape)
            for total, at in zip(totals, outputs)
        ]
    return tuple(results) if head.type.parts else results[0]


def _laid_out(value: Value, map_: Map, shape: Shape) -> Value:
    order = [loop for loop in map_ if isinstance(loop, int)]
    order += [loop for loop in range(value.data.ndim) if loop not in order]
    return moved(lambda data: data.transpose(order).reshape(shape), value)


def _swept(nest: Nest, lanes: _Lanes, turns: list[int]) -> list[Value]:
    """The results, once the loops in `turns` have run. The others run all at once."""
    body, grid = nest.body, lanes.grid
    totals = body.args[nest.inputs :]
    if turns and nest.accumulation:
        step, term = nest.accumulation
        if nest.factors and not any((*step.attrs.values(), *term.attrs.values())):
            lanes.run(postorder(nest.factors, known=lanes.values))
            left, right, start = map(lanes.array, (*nest.factors, *totals))
            return [_product(step, left, right, start, grid, turns)]
        if step.op is arith.addf or _regroups(step):
            lanes.run(postorder([term], known=lanes.values))
            return [_combined(step, lanes.array(term), lanes.array(totals[0]), grid, turns)]
    later = set(totals)
    for node in body.nodes:
        if not later.isdisjoint(node.args):
            later.add(node)
    lanes.run(node for node in body.nodes if node not in later)
    if math.prod(grid[loop] for loop in turns) > _MOST_TURNS:
        raise Unsupported("a long reduction, step by step")
    steps = [node for node in body.nodes if node in later]
    read = {*body.results, *(arg for node in steps for arg in node.args)}
    early = {node: lanes.values[node] for node in (read - later) & lanes.varying}
    for point in itertools.product(*(range(grid[loop]) for loop in turns)):
        at = dict(zip(turns, point))
        for node, value in early.items():
            sizes = enumerate(value.data.shape)
            where = [
                slice(at[n], at[n] + 1) if n in at and size > 1 else slice(None)
                for n, size in sizes
            ]
            lanes.values[node] = _at(value, (*where, ...))
        lanes.run(steps)
        lanes.values.update(zip(totals, [lanes.array(result) for result in body.results]))
    return [lanes.values[total] for total in totals]


def _regroups(step: Node) -> bool:
    operator = algebra_of(step.op.name.removeprefix("arith."))
    return operator.associates and not any(step.attrs.values())


def _combined(step: Node, terms: Value, total: Value, grid: Shape, turns: list[int]) -> Value:
    """`step` over the terms: by halves where it associates, and else by numpy's running sum."""
    _reserve(grid)
    order = [*turns, *(loop for loop in range(len(grid)) if loop not in turns)]
    rows = moved(
        lambda first, rest: np.concatenate(
            [first.reshape(1, -1), rest.transpose(order).reshape(-1, first.size)]
        ),
        total,
        spread(terms, grid),
    )
    if step.op is arith.addf:
        if step.attrs["rounding"] or {"nnan", "ninf", "fast"} & set(step.attrs["fastmath"]):
            raise Unsupported("a sum under flags")
        with np.errstate(all="ignore"):
            sums = np.add.accumulate(rows.data, 0, rows.data.dtype)[-1]
        rows = Value(sums, None if rows.poison is None else np.asarray(rows.mask.any(0)))
    else:
        assert step.op.compute is not None
        while (count := len(rows.data)) > 1:
            half = count // 2
            pair = _at(rows, slice(half)), _at(rows, slice(half, 2 * half))
            joined = step.op.compute(on_arrays(step.head, 2), *pair)
            rows = moved(
                lambda *parts: np.concatenate(parts), joined, _at(rows, slice(2 * half, None))
            )
    return moved(lambda data: data.reshape(total.data.shape), rows)


def _product(step: Node, a: Value, b: Value, total: Value, grid: Shape, turns: list[int]) -> Value:
    """A sum of products, as a batch of matrix products."""
    free = [loop for loop in range(len(grid)) if loop not in turns]
    columns = [n for n in free if a.data.shape[n] == 1]
    rows = [n for n in free if n not in columns and b.data.shape[n] == 1]
    batch = [n for n in free if n not in columns and n not in rows]

    def grouped(x: Value, *groups: list[int]) -> Value:
        order = [loop for group in groups for loop in group]
        shape = tuple(extent if loop in order else 1 for loop, extent in enumerate(grid))
        _reserve(shape)
        sizes = [math.prod(grid[loop] for loop in group) for group in groups]
        order += [loop for loop in range(len(grid)) if loop not in order]
        return moved(lambda data: data.transpose(order).reshape(sizes), spread(x, shape))

    if math.prod(grid[n] for n in rows) > math.prod(grid[n] for n in columns):
        a, b, rows, columns = b, a, columns, rows  # numpy is quick along a long last axis
    left, right = grouped(a, turns, batch, rows), grouped(b, turns, batch, columns)
    start = grouped(total, batch, rows, columns)
    with np.errstate(all="ignore"):
        if step.type.is_int:
            data = start.data + left.data.transpose(1, 2, 0) @ right.data.transpose(1, 0, 2)
            data = wrap(data, step.type.width)
        else:
            data = _accumulated(left.data, np.ascontiguousarray(right.data), start.data.copy())
    poison = None
    if any(x.poison is not None for x in (left, right, start)):
        poison = (
            start.mask | np.expand_dims(left.mask.any(0), 2) | np.expand_dims(right.mask.any(0), 1)
        )
    order = [*batch, *rows, *columns, *turns]
    shape = [total.data.shape[loop] for loop in order]
    return moved(lambda x: x.reshape(shape).transpose(np.argsort(order)), Value(data, poison))


def _accumulated(left: np.ndarray, right: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Adds `left[k, b, m] * right[k, b, n]` to `total[b, m, n]`, for one `k` after another."""
    if total.size < 256:
        _reserve((len(left), total.size))
        terms = np.concatenate([total[None], left[..., None] * right[:, :, None]])
        return np.asarray(np.add.accumulate(terms, 0, total.dtype)[-1])
    _, rows, columns = total.shape
    height = max(1, _BLOCK // columns)
    depth = max(1, height // rows)
    for b, m in itertools.product(range(0, len(total), depth), range(0, rows, height)):
        block = total[b : b + depth, m : m + height]
        term = np.empty_like(block)
        for x, y in zip(
            left[:, b : b + depth, m : m + height, None], right[:, b : b + depth, None]
        ):
            np.multiply(x, y, out=term)
            block += term
    return total
