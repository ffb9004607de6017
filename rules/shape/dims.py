"""Where a size comes from: `tensor.dim` need not wait for the tensor."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from eqopt.dialects import arith, tensor, vector
from eqopt.dialects.common.extents import as_mixed, filled
from eqopt.dialects.linalg.inits import init_of
from eqopt.dialects.linalg.nests import is_structured, nest_of
from eqopt.dialects.tensor.moves import kept_axes
from eqopt.egraph.terms.ops import RESULT
from eqopt.egraph.terms.types import INDEX
from eqopt.rules import (
    DYNAMIC,
    Law,
    Node,
    Program,
    Var,
    computed,
    const,
    improve,
    normal_form,
    rule,
)

_SIZED = (tensor.empty, tensor.splat, tensor.generate, tensor.expand_shape)


class Axis(NamedTuple):
    of: Node
    at: int


Size = int | Node | Axis
"""A number, an index value, or the extent of an axis. Equal ones are equal at run time."""


def _may_have(node: Node, axis: int) -> bool:
    return axis >= 0 and (not node.type.is_ranked or axis < node.type.rank)


def _of_index(value: int | Node) -> Size:
    if isinstance(value, int):
        return value
    if value.literal and value.literal.is_splat:
        return int(value.literal.scalar)
    if value.op is tensor.dim:
        source, axis = value.args[0], _of_index(value.args[1])
        if isinstance(axis, int) and _may_have(source, axis):
            return Axis(source, axis)
    return value


def _only(candidates: list[Axis]) -> Axis | None:
    return candidates[0] if len(candidates) == 1 else None


def _of_loop(value: Node, axis: int) -> int | None:
    """What the type of any operand knows of the loop along an axis of a nest's result."""
    source, at = (value.args[0], value.attrs["index"]) if value.op is RESULT else (value, 0)
    if not is_structured(source.op):
        return None
    nest = nest_of(source.head)
    loop = nest.maps[nest.inputs + at][axis]
    return nest.extents[loop] if isinstance(loop, int) and nest.extents[loop] != DYNAMIC else None


def _destination(node: Node) -> Node | None:
    """The operand into which an op writes, and whose shape it therefore keeps."""
    is_update = node.op in (tensor.insert, tensor.insert_slice, vector.transfer_write)
    return node.args[1] if is_update else init_of(node)


def _source(node: Node, axis: int) -> Size | None:
    """One step towards the origin of a size."""
    op, args, attrs = node.op, node.args, node.attrs
    if node.type.is_ranked and node.type.dims[axis] != DYNAMIC:
        return node.type.dims[axis]
    if op in (tensor.cast, tensor.bitcast):
        return Axis(args[0], axis) if _may_have(args[0], axis) else None
    if op in _SIZED:
        sizes = args[len(args) - node.type.dynamic_dims :]
        return _of_index(filled([as_mixed(node.type.dims)], sizes)[0][axis])
    if destination := _destination(node):
        extent = _of_loop(node, axis)
        return Axis(destination, axis) if extent is None else extent
    if op is tensor.extract_slice:
        window = attrs["window"]
        return _of_index(filled(window, args[1:])[1][kept_axes(window.sizes, node.type)[axis]])
    if op is tensor.collapse_shape:
        dims = args[0].type.dims
        return _only([Axis(args[0], at) for at in attrs["groups"][axis] if dims[at] != 1])
    if op is tensor.reshape and args[1].op is tensor.from_elements and args[1].type.is_index:
        return _of_index(args[1].args[axis]) if axis < len(args[1].args) else None

    tensors = [arg for arg in args[: op.lanes or None] if arg.type.is_tensor]
    if not node.type.is_ranked or not all(arg.type.is_ranked for arg in tensors):
        return None
    if op.lanes and all(arg.type.rank == node.type.rank for arg in tensors):
        if "broadcasts" in op.traits:
            return _only([Axis(x, axis) for x in dict.fromkeys(tensors) if x.type.dims[axis] != 1])
        return Axis(tensors[0], axis) if tensors else None
    if "transpose" in op.traits:
        return Axis(args[0], attrs["perm"][axis])
    if op.traits & {"concat", "reduce"} and axis != attrs["axis"]:
        return Axis(args[0], axis)
    if op is tensor.pad and attrs["low"][axis] == attrs["high"][axis] == 0:
        return Axis(args[0], axis)
    return None


class Sizes:
    """Follows sizes to their origins, each step once however long the program is."""

    def __init__(self) -> None:
        self._origins: dict[Axis, Size] = {}

    def origin(self, size: Size) -> Size:
        size = size if isinstance(size, Axis) else _of_index(size)
        path = []
        while isinstance(size, Axis) and size not in self._origins:
            path.append(size)
            source = _source(*size)
            if source is None:
                self._origins[size] = size
            else:
                size = source
        origin = self._origins[size] if isinstance(size, Axis) else size
        self._origins.update(dict.fromkeys(path, origin))
        return origin

    def shape(self, node: Node) -> list[Size]:
        return [self.origin(Axis(node, axis)) for axis in range(node.type.rank)]


@normal_form(tensor.dim)
def dim_of_producer(program: Program) -> Iterator[tuple[Node, Any]]:
    """A size is in the type, or was given to the op that made the tensor, or is its operand's."""
    sizes = Sizes()
    for node in program.nodes:
        if node.op is tensor.dim and isinstance(asked := _of_index(node), Axis):
            origin = sizes.origin(asked)
            if not isinstance(origin, Axis):
                yield node, origin
            elif origin != asked:
                yield node, tensor.dim(origin.of, const(origin.at)[INDEX])
        elif node.op is tensor.dim:
            source, axis = node.args
            while destination := _destination(source):
                source = destination
            if source is not node.args[0]:
                yield node, tensor.dim(source, axis)


@computed
def static_size(x: Node, axis: int) -> int | None:
    known = 0 <= axis < x.type.rank and x.type.dims[axis] != DYNAMIC
    return x.type.dims[axis] if known else None


@rule
def dim_of_static_size(x: Var, axis: Var) -> Law:
    """The type says it."""
    return improve(tensor.dim(x, const(axis)), static_size(x, axis.scalar))


@rule
def dim_of_cast(x: Var, axis: Var) -> Law:
    """A cast changes no size. What it asserts is dropped."""
    return improve(tensor.dim(tensor.cast(x), axis), tensor.dim(x, axis))


@computed
def as_index(sizes: Node, axis: Node) -> Any:
    size = tensor.extract(sizes, axis)
    return size if sizes.type.is_index else arith.index_cast(size)[INDEX]


@rule
def dim_of_reshape(x: Var, sizes: Var, axis: Var) -> Law:
    """The reshape was told its sizes."""
    return improve(tensor.dim(tensor.reshape(x, sizes), axis), as_index(sizes, axis))


@rule
def rank_of_ranked(x: Var) -> Law:
    """The type says it."""
    return improve(tensor.rank(x), x.type.rank)


def _covers(sizes: Sizes, node: Node, whole: Node, operands: tuple[Node, ...]) -> bool:
    offsets, extents, strides = filled(node.attrs["window"], operands)
    plain = set(offsets) <= {0} and set(strides) <= {1}
    return plain and list(map(sizes.origin, extents)) == sizes.shape(whole)


@normal_form(tensor.extract_slice, tensor.insert_slice, tensor.reshape, tensor.expand_shape)
def same_sizes(program: Program) -> Iterator[tuple[Node, Any]]:
    """A slice or reshape to the very sizes that a tensor has moves nothing."""
    sizes = Sizes()
    for node in program.nodes:
        if node.op is tensor.extract_slice:
            source, same = node.args[0], _covers(sizes, node, node.args[0], node.args[1:])
        elif node.op is tensor.insert_slice:
            source, same = node.args[0], _covers(sizes, node, node.args[1], node.args[2:])
        elif node.op in (tensor.reshape, tensor.expand_shape) and node.type.is_ranked:
            source = node.args[0]
            source = source.args[0] if source.op is tensor.collapse_shape else source
            same = source.type.is_ranked and sizes.shape(source) == sizes.shape(node)
        else:
            continue
        if same:
            yield node, source if source.type is node.type else tensor.cast(source)
