"""The records of the structured ops whose terms hold their `iterators`, `maps` and `body`.

A fourth attribute, `start`, is the constant that fills the one init, where the body reads that.
It lets a head tell a plain sum from one that adds to a tensor.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from eqopt.dialects import arith, tensor
from eqopt.dialects.affine.maps import Sum
from eqopt.dialects.common.extents import SEGMENTS, is_ranked_tensor, without
from eqopt.dialects.linalg import samples
from eqopt.dialects.linalg.evaluation import computed_nest, is_exact
from eqopt.dialects.linalg.nests import (
    YIELD,
    Map,
    Nest,
    as_sum,
    identity,
    is_projection,
    loops_in,
    nest_of,
    nests,
    read_maps,
    written_maps,
)
from eqopt.egraph.terms.attributes import TEXT, Attr, dense_array
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Attrs, Op, OpState
from eqopt.egraph.terms.types import DYNAMIC, I1, Type, Unfit, results_of
from eqopt.egraph.terms.values import Literal

_OPTIONAL = TEXT.optional()
_ITERATORS = {"p": "#linalg.iterator_type<parallel>", "r": "#linalg.iterator_type<reduction>"}
_MAPS = TEXT.called("indexing_maps")
_MEMOIZED_MAPS = TEXT.called("linalg.memoized_indexing_maps")
"""MLIR's verifier leaves this on each named op that has no maps of its own."""

Loops = tuple[str, tuple[Map, ...]]


def uniform_value(init: Node) -> Literal | None:
    """The constant that fills a tensor."""
    source = init.args[0] if "splat" in init.op.traits else init
    literal = source.literal
    if literal is None or not literal.is_splat or not literal.type.width:
        return None
    return Literal.of(literal.type.element, literal.data)


def tidied(state: OpState) -> OpState:
    """The state with empty inits implied, and with its `start`."""
    body, operands = state.attrs["body"], state.operands
    own = len(operands) - len(body.captures)
    inputs = own - len(body.results)
    totals = {*body.args[inputs:]}
    reads = any(
        not totals.isdisjoint(args) for args in (body.results, *(n.args for n in body.nodes))
    )
    inits = operands[inputs:own]
    if inputs and not reads and all(init.op is tensor.empty and not init.args for init in inits):
        operands = (*operands[:inputs], *operands[own:])
    start = uniform_value(inits[0]) if reads and len(inits) == 1 else None
    return replace(without(state, start=start), operands=operands)


def _stays_inside(nest: Nest, map_: Map, type_: Type) -> bool:
    """What MLIR's verifier asks of the first and the last point."""
    corners = [
        {f"d{loop}": Sum(at(extent)) for loop, extent in enumerate(nest.extents)}
        for at in (lambda extent: 0, lambda extent: extent - 1)
    ]
    return all(
        0 <= as_sum(subscript).substituted(corner).constant < extent
        for subscript, extent in zip(map_, type_.dims)
        if not isinstance(subscript, int) and extent > 0
        for corner in corners
    )


def _is_sound(head: Head) -> bool:
    nest = nest_of(head)
    body, loops = nest.body, set(range(len(nest.iterators)))
    captured = head.inputs[len(head.inputs) - len(body.captures) :]
    return (
        body.terminator == YIELD
        and all(is_ranked_tensor(t) or not t.is_shaped for t in nest.types[: nest.inputs])
        and all(map(is_ranked_tensor, nest.types[nest.inputs :]))
        and all(t.kind != "other" or "memref<" not in t.text for t in nest.types)
        and [t.element for t in nest.types] == [arg.type for arg in body.args]
        and body.result_types == tuple(arg.type for arg in body.args[nest.inputs :])
        and captured == tuple(capture.type for capture in body.captures)
        and all(len(m) == t.rank and loops_in(m) <= loops for m, t in zip(nest.maps, nest.types))
        and nest.indexed <= loops
        and (nest.has_inits or (head.type.dynamic_dims == 0 < nest.inputs and not nest.reads_inits))
        and (head["start"] is None or (head["start"].type,) == body.result_types)
        and (
            DYNAMIC in nest.extents
            or all(_stays_inside(nest, *operand) for operand in zip(nest.maps, nest.types))
        )
    )


def _type_of_inits(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    count = len(attrs["body"].results)
    own = len(inputs) - len(attrs["body"].captures)
    if own != len(attrs["maps"]):
        raise Unfit("the inits are implied")
    return inputs[own - 1] if count == 1 else results_of(inputs[own - count : own])


def _work(head: Head) -> int:
    """A product costs what `linalg.matmul` does.

    The last terms break ties: for a name, for few inputs, and for an init that is at hand.
    """
    nest = nest_of(head)
    steps = [node for node in nest.body.nodes if node.args]
    if nest.factors and set(steps) <= {*nest.factors, *(nest.accumulation or ())}:
        work = nest.nominal_points * 2 * head.type.element.nominal_bytes
    else:
        each = sum(node.op.work(node.head) for node in steps)
        work = nest.nominal_points * each + head.type.nominal_bytes
    unnamed = (head.op is generic) * max(0, nest.inputs - 1 + 2 * bool(steps))
    return max(1, work) + unnamed + (not nest.has_inits)


def _record(
    name: str,
    loops: Callable[[OpState], Loops],
    spelled: Callable[[OpState], Attrs],
    attrs: Mapping[str, Attr],
    check: Callable[[Nest], bool] = lambda nest: True,
    **fields: Any,
) -> Op:
    """`loops` reads MLIR's attributes, and `spelled` gives them back. Optional ones are kept."""

    def read(state: OpState) -> OpState:
        iterators, maps = loops(state)
        implied = [key for key in ("segments", "dimensions") if key in attrs]
        return tidied(without(state, *implied, iterators=iterators, maps=maps))

    def write(state: OpState) -> OpState:
        body, operands = state.attrs["body"], state.operands
        count, results = len(state.attrs["maps"]), state.type.parts or (state.type,)
        inputs = count - len(results)
        if len(operands) - len(body.captures) == inputs:
            inits = [make(tensor.empty, (), result) for result in results]
            operands = (*operands[:inputs], *inits, *operands[inputs:])
        written = without(state, segments=(inputs, len(results)), **spelled(state))
        return replace(written, operands=operands)

    op = Op(
        f"linalg.{name}",
        check=lambda head: _is_sound(head) and check(nest_of(head)),
        infer=_type_of_inits,
        compute=computed_nest,
        exact=is_exact,
        work=_work,
        attrs=attrs,
        regions=("body",),
        read=read,
        write=write,
        **fields,
    )
    nests(op)(lambda head: Nest.of(head, head["iterators"], head["maps"], head["body"]))
    return op


def _maps_text(state: OpState) -> Attrs:
    return {"maps": written_maps(len(state.attrs["iterators"]), state.attrs["maps"])}


def _generic_loops(state: OpState) -> Loops:
    iterators = re.findall(r"<(\w)\w+>", state.attrs["iterators"])
    return "".join(iterators), read_maps(state.attrs["maps"])[1]


def _generic_attributes(state: OpState) -> Attrs:
    iterators = ", ".join(_ITERATORS[kind] for kind in state.attrs["iterators"])
    return {**_maps_text(state), "iterators": f"[{iterators}]"}


generic = _record(
    "generic",
    _generic_loops,
    _generic_attributes,
    {
        "maps": _MAPS,
        "iterators": TEXT.called("iterator_types"),
        "segments": SEGMENTS,
        "doc": _OPTIONAL,
    },
    sample=samples.generic,
)


def _mapping_loops(state: OpState) -> Loops:
    return "p" * state.type.rank, (identity(state.type.rank),) * len(state.attrs["body"].args)


def _maps_in_step(nest: Nest) -> bool:
    result = nest.types[-1]
    return (
        len(nest.body.results) == 1
        and nest.is_parallel
        and all(type_.is_tensor and type_.dims == result.dims for type_ in nest.types)
        and set(nest.maps) == {identity(result.rank)}
    )


map_ = _record("map", _mapping_loops, lambda state: {}, {}, _maps_in_step, sample=samples.mapping)


def _reducing_loops(state: OpState) -> Loops:
    rank, count = state.operands[0].type.rank, len(state.attrs["body"].results)
    iterators = "".join("pr"[axis in state.attrs["dimensions"]] for axis in range(rank))
    kept = tuple(loop for loop, kind in enumerate(iterators) if kind == "p")
    return iterators, (identity(rank),) * count + (kept,) * count


def _reduced_loops(state: OpState) -> Attrs:
    return {"dimensions": [n for n, kind in enumerate(state.attrs["iterators"]) if kind == "r"]}


def _reduces_axes(nest: Nest) -> bool:
    count, source = len(nest.body.results), nest.types[0]
    kept = tuple(loop for loop, kind in enumerate(nest.iterators) if kind == "p")
    if nest.maps != (identity(len(nest.iterators)),) * count + (kept,) * count:
        return False
    shapes = [source.dims] * count + [tuple(source.dims[loop] for loop in kept)] * count
    return all(type_.is_tensor for type_ in nest.types) and [t.dims for t in nest.types] == shapes


reduce = _record(
    "reduce",
    _reducing_loops,
    _reduced_loops,
    {"dimensions": dense_array("i64")},
    _reduces_axes,
    sample=samples.reduction,
)


def _named_loops(state: OpState) -> Loops:
    if state.attrs["maps"] is None:
        raise Unfit("the maps are not at hand")
    count, maps = read_maps(state.attrs["maps"])
    return "".join("rp"[loop in loops_in(maps[-1])] for loop in range(count)), maps


def _named(name: str, maps: Attr, check: Callable[[Nest], bool] = lambda nest: True) -> Op:
    """Its name and the attributes that are kept imply its body, which therefore stays as it is."""
    settings = dict.fromkeys(("cast", "kind", "strides", "dilations"), _OPTIONAL)
    attrs = {"maps": maps, "segments": SEGMENTS, **settings}
    return _record(
        name,
        _named_loops,
        _maps_text,
        attrs,
        lambda nest: check(nest) and not _extends_a_truth(nest),
        traits=frozenset({"implied_region"}),
    )


def _extends_a_truth(nest: Nest) -> bool:
    """Back ends disagree on a named op's signed cast of `true`: MLIR has -1, and IREE has 1."""
    signed = (node for node in nest.body.nodes if node.op in (arith.sitofp, arith.extsi))
    return any(node.args[0].type is I1 for node in signed)


def _projects(nest: Nest) -> bool:
    return all(map(is_projection, nest.maps))


def _contracts(nest: Nest) -> bool:
    """Each loop runs along two operands at least, and one is summed."""
    loops = range(len(nest.iterators))
    shared = all(sum(loop in map_ for map_ in nest.maps) > 1 for loop in loops)
    return _projects(nest) and shared and not nest.is_parallel


elementwise = _named("elementwise", _MAPS, _projects)

_WITH_FIXED_MAPS = """
    fill copy dot matvec vecmat batch_matvec batch_vecmat mmt4d batch_mmt4d quantized_matmul
    quantized_batch_matmul conv_1d conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d conv_2d_nchw_fchw
    conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q
    conv_2d_nhwc_fhwc conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc
    conv_2d_nhwgc_gfhwc_q conv_3d conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q
    depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm
    depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q
    depthwise_conv_2d_nhwc_hwcm depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw
    depthwise_conv_3d_ndhwc_dhwc depthwise_conv_3d_ndhwc_dhwcm pooling_nchw_max pooling_nchw_sum
    pooling_ncw_max pooling_ncw_sum pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum
    pooling_nhwc_max pooling_nhwc_max_unsigned pooling_nhwc_min pooling_nhwc_min_unsigned
    pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned pooling_nwc_min
    pooling_nwc_min_unsigned pooling_nwc_sum
"""

NAMED = {
    **{name: _named(name, _MEMOIZED_MAPS) for name in _WITH_FIXED_MAPS.split()},
    **{name: _named(name, _MAPS, _projects) for name in ("matmul", "batch_matmul")},
    "batch_reduce_matmul": _named("batch_reduce_matmul", _MAPS, _projects),
    "contract": _named("contract", _MAPS, _contracts),
}
"""For `fill`, `copy` and the two matmuls, these serve the uses that `named.py` leaves."""
