"""`stablehlo.sort` and `stablehlo.map`: ops that run a body on single elements."""

from __future__ import annotations

from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from eqopt.dialects.stablehlo.common import (
    INT,
    INTS,
    KINDS,
    Draft,
    Types,
    operand,
    record,
    require,
    scalar_of,
)
from eqopt.dialects.stablehlo.layout import RANKED
from eqopt.dialects.stablehlo.reductions import combiner, sample_operator, several
from eqopt.dialects.stablehlo.regions import (
    comparing,
    on_lanes,
    own_operands,
    require_compares,
    work_of,
)
from eqopt.egraph.terms.attributes import BOOL
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, never
from eqopt.egraph.terms.types import I32, Type, nominal
from eqopt.egraph.terms.values import Undefined, Value, moved


def _sorted(inputs: Types, attrs: Attrs) -> Type:
    require(attrs.get("body"))
    tensors = own_operands(inputs, attrs["body"])
    require(len({x.dims for x in tensors}) == 1)
    require(-tensors[0].rank <= sorted_axis(attrs) < tensors[0].rank)
    require_compares(attrs["body"], tensors)
    return several(tensors)


def sorted_axis(attrs: Attrs) -> int:
    return -1 if attrs["axis"] is None else attrs["axis"]


def _stable_order(shape: tuple[int, ...], precedes: Callable[[Any, Any], np.ndarray]) -> np.ndarray:
    """Sort each row's positions by Batcher's network, which compares whole columns at a time."""
    count = shape[-1]
    order = np.broadcast_to(np.arange(count), shape).copy()
    for level in range(max(0, count - 1).bit_length()):
        run = 1 << level
        for gap in (run >> shift for shift in range(level + 1)):
            low = np.arange(gap % run, count - gap)
            low = low[
                ((low - gap % run) // gap % 2 == 0) & (low // (2 * run) == (low + gap) // (2 * run))
            ]
            a, b = order[..., low], order[..., low + gap]
            swaps = np.where(a < b, precedes(b, a), ~precedes(a, b))
            order[..., low], order[..., low + gap] = np.where(swaps, b, a), np.where(swaps, a, b)
    return order


def _sort(head: Head, *values: Value) -> Any:
    body, axis = head["body"], sorted_axis(head.attrs)
    count = len(body.args) // 2
    rows = [moved(lambda data: np.moveaxis(data, axis, -1), x) for x in values[:count]]

    def at(x: Value, positions: np.ndarray) -> Value:
        return moved(lambda data: np.take_along_axis(data, positions, -1), x)

    def precedes(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        (answer,) = on_lanes(body, [at(x, side) for x in rows for side in (a, b)], values[count:])
        if answer.mask.any():
            raise Undefined("poison decides an order")
        return np.asarray(answer.data != 0)

    order = _stable_order(rows[0].data.shape, precedes)
    results = [moved(lambda data: np.moveaxis(data, -1, axis), at(x, order)) for x in rows]
    return tuple(results) if head.type.parts else results[0]


def _sample_sort(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, KINDS[:-1], ranks=RANKED)
    inputs = (x, x.with_element(I32))[: rng.choice((1, 1, 2))]
    body = comparing(rng.choice(("LT", "GT")), inputs, total_order=x.is_float)
    return inputs, {"axis": rng.randrange(x.rank), "stable": True, "body": body}


def _sort_work(head: Head) -> int:
    x = head.inputs[0]
    passes = nominal(x.dims[sorted_axis(head.attrs)]).bit_length()
    return passes * (head.type.nominal_bytes + x.nominal_size * work_of(head["body"]))


sort = record(
    "sort",
    _sort,
    _sample_sort,
    arity=None,
    infer=_sorted,
    exact=never,  # unless the body is a strict order, and ties keep theirs
    work=_sort_work,
    attrs={
        "axis": INT.called("dimension").optional(),
        "stable": BOOL.called("is_stable").optional(),
    },
    regions=("body",),
)


def _mapped(inputs: Types, attrs: Attrs) -> Type:
    require(attrs.get("body"))
    body = attrs["body"]
    tensors = own_operands(inputs, body)
    require(len({x.dims for x in tensors}) == 1 and attrs["axes"] == tuple(range(tensors[0].rank)))
    require(tuple(arg.type for arg in body.args) == tuple(map(scalar_of, tensors)))
    require([result.dims for result in body.result_types] == [()])
    return tensors[0].with_element(body.result_types[0].element)


def _map(head: Head, *values: Value) -> Value:
    count = len(head["body"].args)
    return on_lanes(head["body"], values[:count], values[count:])[0]


def _sample_map(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, KINDS[:-1])
    return (x, x), {"axes": tuple(range(x.rank)), "body": combiner(sample_operator(rng, x), x)}


map_ = record(
    "map",
    _map,
    _sample_map,
    arity=None,
    infer=_mapped,
    exact=lambda head: all(node.op.exact(node.head) for node in head["body"].nodes),
    work=lambda head: head.type.nominal_size * (1 + work_of(head["body"])),
    attrs={"axes": INTS.called("dimensions")},
    regions=("body",),
)
