"""The roles that a structured op plays, which follow from its maps and its body."""

from __future__ import annotations

from eqopt.dialects import arith, math, tensor
from eqopt.dialects.affine.maps import Sum
from eqopt.dialects.linalg import named, structured
from eqopt.dialects.linalg.nests import (
    FIRST,
    Nest,
    composed,
    index,
    is_projection,
    loops_in,
    nest_of,
    structured_ops,
)
from eqopt.egraph.terms.axis_roles import InStep, Mapped
from eqopt.egraph.terms.elementwise import operators_of, performs
from eqopt.egraph.terms.lookups import Lookup
from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.operators import algebra_of
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.roles import (
    Axes,
    Broadcast,
    Contraction,
    Elementwise,
    Iota,
    Reduce,
    Reverse,
    Transpose,
    plays,
    role_of,
)
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal

_FREE = (structured.generic, structured.map_, structured.elementwise)
_PRODUCTS = (
    *(structured.generic, named.matmul, named.batch_matmul),
    *(op for name, op in structured.NAMED.items() if "conv" not in name and "pool" not in name),
)
_REDUCERS = (
    *("addf", "mulf", "maximumf", "minimumf", "addi", "muli", "andi", "ori", "xori"),
    *("maxsi", "minsi", "maxui", "minui"),
)


def require(condition: object) -> None:
    if not condition:
        raise Unfit("the nest does something else")


def plain_nest(head: Head) -> Nest:
    """The nest of an op with one result, on tensors whose axes may be moved."""
    nest = nest_of(head)
    require(not head.type.parts and all(type_.is_plain for type_ in nest.types))
    require(nest.is_plain(-1))
    return nest


def result_axes(nest: Nest) -> Axes:
    """The loop along each axis of the result, for a nest that writes each element once."""
    out = nest.maps[-1]
    require(is_projection(out) and len(out) == len(nest.iterators) and not nest.reads_inits)
    return tuple(loop for loop in out if isinstance(loop, int))


def _view(head: Head) -> tuple[Nest, Axes]:
    nest = plain_nest(head)
    require(nest.inputs == 1 and nest.body.results == nest.body.args[:1])
    return nest, result_axes(nest)


@plays(Transpose, named.transpose, *_FREE)
def _transpose(head: Head) -> Transpose:
    nest, out = _view(head)
    source = nest.maps[0]
    require(is_projection(source) and len(source) == len(out) and nest.types[0].is_tensor)
    perm = tuple(map(source.index, out))
    require(tuple(nest.types[0].dims[axis] for axis in perm) == head.type.dims)
    return Transpose(perm)


@plays(Broadcast, named.broadcast, named.fill, *_FREE)
def _broadcast(head: Head) -> Broadcast:
    """The operand of a fill is a scalar."""
    nest, out = _view(head)
    source = nest.maps[0]
    require(nest.is_plain(0) and head.type.is_static and nest.types[0].is_static)
    free = [axis for axis, loop in enumerate(out) if loop not in source]
    require((free or head.op is named.fill) and source.count(FIRST) <= len(free))
    axes: list[int] = []
    for loop in source:
        later = [axis for axis in free if axis > max(axes[-1:], default=-1)]
        axes.append(out.index(loop) if isinstance(loop, int) else (later or free)[0])
        free = [axis for axis in free if axis not in axes]
    return Broadcast(tuple(axes), head.type.dims)


@plays(Reverse, structured.generic)
def _reverse(head: Head) -> Reverse:
    nest, out = _view(head)
    require(nest.types[0] is head.type and head.type.is_static)
    axes = tuple(axis for axis, loop in enumerate(out) if nest.maps[0][axis] != loop)
    require(axes and all(nest.maps[0][a] == backwards(out[a], head.type.dims[a]) for a in axes))
    return Reverse(axes)


def backwards(loop: int, extent: int) -> Sum:
    return Sum(extent - 1) + Sum.of(f"d{loop}").scaled(-1)


def _elementwise(head: Head) -> Elementwise | None:
    nest = plain_nest(head)
    out, body = result_axes(nest), nest.body
    require(len(body.nodes) == 1 and body.results == body.nodes and not body.captures)
    require(nest.inputs and body.nodes[0].args == body.args[: nest.inputs])
    for at in range(nest.inputs):
        require(nest.types[at].is_tensor and nest.is_plain(at) and len(nest.maps[at]) == len(out))
    for axis, (loop, extent) in enumerate(zip(out, head.type.dims)):
        along = {(map_[axis], type_.dims[axis]) for map_, type_ in zip(nest.maps[:-1], nest.types)}
        require(along - {(FIRST, 1)} == {(loop, extent)} or (extent == 1 and along == {(FIRST, 1)}))
    return role_of(body.nodes[0].head, Elementwise)


_SCALAR_OPS = [op for module in (arith, math) for op in vars(module).values() if isinstance(op, Op)]
for _op in _FREE:
    performs(_op, {name for op in _SCALAR_OPS for name in operators_of(op)}, _elementwise)


@plays(Iota, structured.generic, structured.map_)
def _iota(head: Head) -> Iota:
    nest = plain_nest(head)
    out, (term,) = result_axes(nest), nest.body.results
    require(head.type.is_static)
    if term.op is arith.sitofp:
        term = term.args[0]
        require(term.type.width >= 32 and max(head.type.dims, default=0) < 2**31)
    if term.op is arith.index_cast:
        term = term.args[0]
    require(term.op is index)
    return Iota(head.type, out.index(term.attrs["loop"]))


def unit_of(operator: str, element: Type) -> Literal:
    """What a reduction starts from. A sum of floats starts from +0, as it does everywhere."""
    require(operator in _REDUCERS)
    number = 0.0 if operator == "addf" else algebra_of(operator).element("unit", element)
    return Literal.of(element, number)


def reducer(step: Node) -> str:
    role = role_of(step.head, Elementwise)
    if role is None or role.settings or role.operator not in _REDUCERS:
        raise Unfit("no plain reduction")
    return role.operator


@plays(Reduce, structured.generic, structured.reduce)
def _reduce(head: Head) -> Reduce:
    nest = plain_nest(head)
    source, out = nest.maps[0], nest.maps[-1]
    if (
        nest.accumulation is None
        or nest.inputs != 1
        or nest.accumulation[1] is not nest.body.args[0]
    ):
        raise Unfit("no reduction of one tensor")
    operator = reducer(nest.accumulation[0])
    require(head["start"] is unit_of(operator, head.type.element))
    require(is_projection(source) and len(source) == len(nest.iterators))
    axes = tuple(axis for axis, loop in enumerate(source) if loop not in out)
    summed = [source[axis] for axis in axes]
    require(axes and summed == [n for n, kind in enumerate(nest.iterators) if kind == "r"])
    keeps_axes = len(out) == len(source)
    kept = [
        (FIRST, 1) if axis in axes else pair
        for axis, pair in enumerate(zip(source, nest.types[0].dims))
        if keeps_axes or axis not in axes
    ]
    require(list(zip(out, head.type.dims)) == kept)
    return Reduce(operator, axes, keeps_axes)


def is_plain_product(nest: Nest) -> bool:
    """Whether the body adds a product to the total, with no flags and not on booleans."""
    steps = nest.accumulation if nest.factors else None
    return bool(steps and steps[0].type.width > 1) and not any(
        any(step.attrs.values()) for step in steps or ()
    )


@plays(Contraction, *_PRODUCTS)
def _contraction(head: Head) -> Contraction:
    nest = plain_nest(head)
    require(nest.inputs == 2 and is_plain_product(nest))
    require(set(nest.factors) == set(nest.body.args[:2]))
    require(all(map(is_projection, nest.maps)) and all(type_.is_tensor for type_ in nest.types))
    left, right, result = (tuple(n for n in map_ if isinstance(n, int)) for map_ in nest.maps)
    require(set(result) <= {*left, *right})
    from_zero = head.attrs.get("start") is Literal.of(head.type.element, 0)
    return Contraction(left, right, result, not from_zero)


@plays(Lookup, structured.generic)
def _lookup(head: Head) -> Lookup:
    nest = plain_nest(head)
    body, (term,) = nest.body, nest.body.results
    require(result_axes(nest) is not None and term.op is tensor.extract)
    source = term.args[0]
    require(source in body.captures and sum(source in node.args for node in body.nodes) == 1)
    return Lookup(len(head.inputs) - len(body.captures) + body.captures.index(source))


@plays(Mapped, *structured_ops())
def _mapped(head: Head) -> Mapped:
    nest = plain_nest(head)
    maps = nest.maps if nest.has_inits else nest.maps[:-1]
    if not all(map(is_projection, maps)):  # a window of one element does not slide
        kinds = enumerate(zip(nest.iterators, nest.extents))
        loops = [FIRST if kind == ("r", 1) else loop for loop, kind in kinds]
        maps = tuple(composed(map_, loops) for map_ in maps)

    def in_step(loop: object) -> InStep | None:
        if not isinstance(loop, int) or loop in nest.indexed:
            return None
        if any([s for s in map_ if loop in loops_in((s,))] not in ([], [loop]) for map_ in maps):
            return None
        own = [map_.index(loop) if loop in map_ else None for map_ in maps]
        return (*own, *(None for _ in nest.body.captures))

    return Mapped(tuple(map(in_step, nest.maps[-1])))
