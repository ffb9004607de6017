"""An indexing map can transpose, broadcast and add or drop unit axes, with no copy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from eqopt.dialects import linalg, tensor
from eqopt.dialects.linalg.drafts import Access, Draft, blank
from eqopt.dialects.linalg.nests import FIRST, Map, Nest, composed, identity, is_structured, nest_of
from eqopt.dialects.linalg.roles import plain_nest, require
from eqopt.egraph.terms.nodes import make
from eqopt.egraph.terms.roles import Transpose, role_of
from eqopt.rules import Node, Program, Unfit, normal_form
from eqopt.rules.structured.rewriting import (
    GENERAL,
    Results,
    Structured,
    each_input,
    rewritten,
    with_input,
    written,
)

_MOST_VIEWS = 16  # in a row, in one step
_REGROUPS = (tensor.expand_shape, tensor.collapse_shape)


def axes_of_loops(nest: Nest) -> Map:
    """Where each loop stands, given a position in the one result, which must tell them all."""
    require(nest.is_one_to_one(-1) and not nest.reads_inits)
    out = nest.maps[-1]
    return tuple(out.index(loop) if loop in out else FIRST for loop in range(len(nest.iterators)))


def _unit_map(node: Node) -> Map:
    expands = node.op is tensor.expand_shape
    fine = (node if expands else node.args[0]).type.dims
    long = [
        [axis for axis in group if fine[axis] != 1] or group[:1] for group in node.attrs["groups"]
    ]
    require(all(len(axes) == 1 for axes in long))
    kept = [axes[0] for axes in long]
    return (
        tuple(kept)
        if expands
        else tuple(kept.index(a) if a in kept else FIRST for a in identity(len(fine)))
    )


def viewed(node: Node) -> Map:
    """Which element of its first operand a view has at each position. `Unfit` for other ops."""
    if node.op in _REGROUPS:
        return _unit_map(node)
    require(is_structured(node.op))
    nest = plain_nest(node.head)
    require(nest.inputs == 1 and nest.body.results == nest.body.args[:1])
    require(nest.types[0].is_tensor and nest.is_plain(0))
    return composed(nest.maps[0], axes_of_loops(nest))


def _is_view(node: Node) -> bool:
    try:
        viewed(node)
    except Unfit:
        return False
    return True


def _is_better_beforehand(nest: Nest, view: Node, map_: Map) -> bool:
    """A weight is transposed beforehand, unless a product would sum along its rows as they lie."""
    last = map_[-1] if map_ else None
    sums_rows = bool(nest.factors) and isinstance(last, int) and nest.iterators[last] == "r"
    return bool(view.static and role_of(view.head, Transpose)) and not sums_rows


def _keeps_batch_in_front(nest: Nest, map_: Map) -> bool:
    """Back ends have no quick kernel for a product whose batch is elsewhere."""
    if nest.is_parallel or not nest.factors or nest.inputs < 2:
        return True
    in_batch = [all(s in each for each in nest.maps) for s in map_ if s != FIRST]
    return in_batch == sorted(in_batch, reverse=True)


def _through_views(nest: Nest, most: int, draft: Draft, access: Access) -> Draft:
    value, map_ = access.value, access.map
    for _ in range(most):
        if not _is_view(value):
            break
        further = composed(viewed(value), map_)
        if _is_better_beforehand(nest, value, further):
            break
        value, map_ = value.args[0], further
    require(value is not access.value and _keeps_batch_in_front(nest, map_))
    return with_input(draft, access, Access(value, map_, access.element))


@normal_form(Structured, *_REGROUPS)
def views_into_maps(program: Program) -> Iterator[tuple[Node, Node]]:
    """A nest can read the elements of a transpose, a broadcast or a copy where they come from."""

    def rewrite(node: Node) -> Results:
        nest = nest_of(node.head)
        require(any(map(_is_view, node.args[: nest.inputs])))
        all_views, one_view = (partial(_through_views, nest, most) for most in (_MOST_VIEWS, 1))
        return each_input(node, all_views) or each_input(node, one_view)

    return rewritten(program, rewrite)


def _in_place_of(view: Node, producer: Node) -> Node:
    map_, nest = viewed(view), plain_nest(producer.head)
    require(view.type.nominal_size == producer.type.nominal_size)
    out = identity(view.type.rank)
    draft = Draft.of(producer).in_loops("p" * len(out), composed(axes_of_loops(nest), map_))
    if view.op not in _REGROUPS:
        init = Draft.of(view).outputs[0].value
    elif view.op is tensor.expand_shape or view.type.is_static:
        init = make(tensor.empty, view.args[1:], view.type)
    else:
        init = blank(view.type.element, out, draft.inputs)
    result = Draft(draft.iterators, draft.inputs, (Access.of(init, out),), draft.results)
    return written(result, producer.head)


@normal_form(*GENERAL, linalg.transpose, *_REGROUPS)
def views_into_results(program: Program) -> Iterator[tuple[Node, Node]]:
    """A nest that computes each element by itself can write it where a transpose would put it."""
    for node in program.nodes:
        if node.args and node.args[0].head.op in GENERAL and program.uses[node.args[0]] == 1:
            with suppress(Unfit):
                yield node, _in_place_of(node, node.args[0])
