"""Sizes that are known move into the types, and travel forwards from op to op."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from eqopt.dialects import builtin, linalg, tensor
from eqopt.dialects.common.extents import (
    Window,
    as_mixed,
    as_shape,
    common_extent,
    filled,
    tightest,
)
from eqopt.dialects.linalg.drafts import Draft
from eqopt.dialects.linalg.nests import is_structured, nest_of
from eqopt.dialects.tensor.moves import collapsed, kept_axes
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.ops import RESULT, Op
from eqopt.egraph.terms.types import erases, results_of
from eqopt.rules import DYNAMIC, Node, OpClass, Program, Type, Unfit, normal_form
from eqopt.rules.shape.casts import Elementwise, as_type, lane_shaped

Inferring = OpClass("inferring", lambda op: op.infer is not None)
_SIZED = (tensor.empty, tensor.splat, tensor.generate)
_WINDOWED = (tensor.extract_slice, tensor.insert_slice)


def reads_values(op: Op) -> bool:
    """Whether the op has a record, and its meaning does not lie in its operands' static types."""
    return op is RESULT or ("." in op.name and op is not builtin.unrealized_conversion_cast)


def _known(entry: int | Node) -> int | Node:
    """A negative number is no size or offset, and stays an operand."""
    if isinstance(entry, Node) and entry.literal and entry.literal.is_splat:
        return entry if entry.literal.scalar < 0 else entry.literal.scalar
    return entry


def parted(lists: Sequence[Sequence[Any]]) -> tuple[list[tuple[int | None, ...]], list[Node]]:
    """The inverse of `filled`."""
    numbers = [tuple(n if isinstance(n, int) else None for n in entries) for entries in lists]
    return numbers, [n for entries in lists for n in entries if not isinstance(n, int)]


def _resized(sizes: Sequence[Any], known: Type) -> list[Any]:
    return [size if extent == DYNAMIC else extent for size, extent in zip(sizes, known.dims)]


def _slice(node: Node, tensors: Sequence[Node], window: Sequence[Any], part: Type) -> Node:
    """The slice on this window, with every size static that `part` or the window knows."""
    old = node.type if node.op is tensor.extract_slice else node.args[0].type
    kept = kept_axes(node.attrs["window"].sizes, old)
    offsets, sizes, strides = map(list, window)
    part = tightest(part, part.with_shape(as_shape(sizes[axis] for axis in kept)))
    for axis, size in zip(kept, _resized([sizes[axis] for axis in kept], part)):
        sizes[axis] = size
    numbers, operands = parted((offsets, sizes, strides))
    if node.op is tensor.extract_slice:
        return make(node.op, (*tensors, *operands), part, window=Window(*numbers))
    inserted = as_type(tensors[0], part)
    return make(node.op, (inserted, tensors[1], *operands), window=Window(*numbers))


def _expansion(node: Node, source: Node, sizes: Sequence[Any]) -> Node:
    """The expansion to these sizes. A group's one unknown size follows from a static source."""
    groups, sizes = node.attrs["groups"], list(sizes)
    for extent, group in zip(source.type.dims, groups):
        unknown = [axis for axis in group if isinstance(sizes[axis], Node)]
        rest = math.prod(sizes[axis] for axis in group if axis not in unknown)
        if extent != DYNAMIC and len(unknown) == 1 and rest and extent % rest == 0:
            sizes[unknown[0]] = extent // rest
    result = node.type.with_shape(as_shape(sizes))
    needed = collapsed(result, groups)
    if needed is node.args[0].type:
        source = node.args[0]
    return make(node.op, (as_type(source, needed), *parted([sizes])[1]), result, groups=groups)


def nest_types(node: Node, args: Sequence[Node], result: Type) -> list[Type]:
    """The types of a nest's inputs and outputs, with all that any of them knows of a loop."""
    nest = nest_of(node.head)
    inits = args[nest.inputs : len(nest.maps)] if nest.has_inits else ()
    outputs = list(result.parts or [result])
    outputs[: len(inits)] = [tightest(init.type, type_) for init, type_ in zip(inits, outputs)]
    types = (*(arg.type for arg in args[: nest.inputs]), *outputs)
    extents = replace(nest, types=types).extents
    return [
        type_.with_shape(extents[s] if isinstance(s, int) else n for s, n in zip(map_, type_.dims))
        if type_.is_tensor and type_.is_plain
        else type_
        for map_, type_ in zip(nest.maps, types)
    ]


def _asserted(value: Node, type_: Type) -> Node:
    """The value in a tighter type. A blank or filled tensor is made anew."""
    if value.type is not type_ and (value.op in _SIZED or value.op is linalg.fill):
        return rebuilt(value, value.args, type_)
    return as_type(
        value.args[0] if value.op is tensor.cast and value.args[0].type is type_ else value, type_
    )


def _nest(node: Node, args: Sequence[Node], result: Type) -> Node:
    types, nest = nest_types(node, args, result), nest_of(node.head)
    if types == list(nest.types) and tuple(args) == node.args:
        return node
    own = len(args) - len(nest.body.captures)
    values = [_asserted(value, type_) for value, type_ in zip(args[:own], types)]
    if node.op is linalg.transpose:
        return make(node.op, values, **node.attrs)
    captured = map(as_type, args[own:], node.head.inputs[own:])
    draft = Draft.of(Node(node.head, (*values, *captured)))
    return draft.closed_like(node.head)


def _retiling(node: Node, args: Sequence[Node], result: Type) -> Node:
    """A pack or unpack, with each tile size and untiled extent that its types know."""
    tiling, packs = node.attrs["tiling"], node.op is linalg.pack
    first = len(args) - tiling.tiles.count(None)
    types = [args[0].type, tightest(args[1].type, result)]
    plain, packed = types if packs else types[::-1]
    given = filled([tiling.tiles], args[first:])[0]
    sizes = _resized(given, packed.with_shape(packed.dims[plain.rank :]))
    outer = [
        extent if axis in tiling.axes else common_extent(extent, plain.dims[axis])
        for axis, extent in zip(tiling.perm, packed.dims)
    ]
    plain = plain.with_shape(
        extent if axis in tiling.axes else outer[tiling.perm.index(axis)]
        for axis, extent in enumerate(plain.dims)
    )
    packed = packed.with_shape((*outer, *as_shape(sizes)))
    (tiles,), operands = parted([sizes])
    tensors = map(_asserted, args, (plain, packed) if packs else (packed, plain))
    return make(node.op, (*tensors, *args[2:first], *operands), tiling=tiling._replace(tiles=tiles))


def rebuilt(node: Node, args: Sequence[Node], result: Type) -> Node:
    """The op on operands of tighter types, with all that is then known in its own type."""
    op = node.op
    if is_structured(op):
        return _nest(node, args, result)
    if op in (linalg.pack, linalg.unpack):
        return _retiling(node, args, result)
    if op is RESULT:
        parts = list(args[0].type.parts)
        at = node.attrs["index"]
        parts[at] = tightest(parts[at], result)
        whole = args[0]
        if parts[at] is not whole.type.parts[at] and is_structured(whole.op):
            whole = rebuilt(whole, whole.args, results_of(parts))
        return make(op, (whole,), index=at)
    if op in _WINDOWED:
        count = 1 if op is tensor.extract_slice else 2
        part = result if op is tensor.extract_slice else args[0].type
        if op is tensor.insert_slice and not erases(args[1].type, result):
            raise Unfit("the destination fixes the type")
        return _slice(node, args[:count], filled(node.attrs["window"], args[count:]), part)
    if op is tensor.expand_shape or op in _SIZED:
        first = len(args) - node.type.dynamic_dims
        sizes = _resized(filled([as_mixed(node.type.dims)], args[first:])[0], result)
        if op is tensor.expand_shape:
            return _expansion(node, args[0], sizes)
        return make(op, (*args[:first], *parted([sizes])[1]), result)
    if result.is_tensor and op.lanes:
        result = lane_shaped(op, args[: op.lanes], result)
    elif result.is_tensor and op.infer is not None:
        with suppress(Unfit):
            result = tightest(result, op.infer(tuple(arg.type for arg in args), node.attrs))
    return make(op, args, result, **node.attrs)


def _tightened(node: Node, tight: dict[Node, Node]) -> Node:
    """The op on as many of its operands' tighter forms as it will take."""
    changed = [at for at, arg in enumerate(node.args) if arg in tight]
    with suppress(Unfit):
        return rebuilt(node, [tight.get(arg, arg) for arg in node.args], node.type)
    best, args = node, list(node.args)
    for at in changed if len(changed) > 1 else ():
        with suppress(Unfit):
            trial = [*args[:at], tight[args[at]], *args[at + 1 :]]
            best, args = rebuilt(node, trial, node.type), trial
    return best


def _through_cast(cast: Node, source: Node) -> Node:
    """What a cast gives, in the tightest type: its source, or that op asserting the size itself."""
    if erases(source.type, cast.type):
        return source
    if erases(cast.type, source.type) and reads_values(source.op):
        with suppress(Unfit):
            return rebuilt(source, source.args, cast.type)
    return cast


@normal_form(tensor.cast, Inferring, Elementwise)
def static_shapes(program: Program) -> Iterator[tuple[Node, Any]]:
    """An op computes the same on an operand whose shape has not been forgotten.

    What it then knows of its own result it passes on, and a cast forgets it again for the rest.
    """
    tight: dict[Node, Node] = {}
    if not program.where(lambda head: head.op is tensor.cast or head.type.dynamic_dims):
        return
    for node in program.nodes:
        if node.op is tensor.cast:
            new = _through_cast(node, tight.get(node.args[0], node.args[0]))
        elif node.type.dynamic_dims or (tight and any(arg in tight for arg in node.args)):
            new = _tightened(node, tight) if reads_values(node.op) else node
        else:
            continue
        if new.head is node.head and new.args == node.args:
            continue
        if new.type is not node.type:
            tight[node] = new
        if not node.type.parts and (node.op is not tensor.cast or new is not node.args[0]):
            yield node, as_type(new, node.type)


def _with_constants(node: Node) -> Node:
    def known(lists: Any, operands: Sequence[Node]) -> list[tuple[Any, ...]]:
        return filled(lists, map(_known, operands))

    op, args = node.op, node.args
    if op is tensor.extract_slice:
        return _slice(node, args[:1], known(node.attrs["window"], args[1:]), node.type)
    if op is tensor.insert_slice:
        return _slice(node, args[:2], known(node.attrs["window"], args[2:]), args[0].type)
    if op is tensor.expand_shape:
        return _expansion(node, args[0], known([as_mixed(node.type.dims)], args[1:])[0])
    (low, high), amounts = parted(known((node.attrs["low"], node.attrs["high"]), args[2:]))
    attrs = {**node.attrs, "low": low, "high": high}
    padded = make(op, (*args[:2], *amounts), **attrs)
    return make(op, padded.args, tightest(node.type, padded.type), **attrs)


@normal_form(*_WINDOWED, tensor.expand_shape, tensor.pad)
def constant_extents(program: Program) -> Iterator[tuple[Node, Any]]:
    """A constant offset, size, stride or padding can be static, if the op then verifies."""
    for node in program.nodes:
        if constant_extents.concerns(node.op) and any(arg.literal for arg in node.args[1:]):
            with suppress(Unfit):
                new = _with_constants(node)
                if len(new.args) < len(node.args):
                    yield node, as_type(new, node.type)
