"""The ops that slide a window: `convolution`, `reduce_window` and `select_and_scatter`."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

import numpy as np

from eqopt.dialects.common.kernels import Array
from eqopt.dialects.stablehlo.common import (
    FLOAT,
    INT,
    INTS,
    KINDS,
    SIGNED,
    Axes,
    Draft,
    Types,
    agreed,
    operand,
    picked,
    record,
    require,
    scalar_of,
)
from eqopt.dialects.stablehlo.contractions import (
    PRECISION,
    can_multiply,
    is_uniform,
    matrix_products,
    multiplied,
    sums_exactly,
    without_default_precision,
)
from eqopt.dialects.stablehlo.elementwise import add
from eqopt.dialects.stablehlo.indexing import combined_into
from eqopt.dialects.stablehlo.layout import RANKED, padded, padded_shape
from eqopt.dialects.stablehlo.reductions import (
    combiner,
    reduced_inputs,
    sample_operator,
    several,
)
from eqopt.dialects.stablehlo.regions import (
    body_of,
    comparing,
    on_lanes,
    own_operands,
    require_combines,
    require_compares,
    taken,
    work_of,
)
from eqopt.egraph.terms import roles
from eqopt.egraph.terms.attributes import Attr
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, OpState, never
from eqopt.egraph.terms.timing import Demand, demands, touched_bytes
from eqopt.egraph.terms.types import DYNAMIC, Type, nominal, tensor_of
from eqopt.egraph.terms.values import Value, moved

Margins = tuple[tuple[int, int], ...]


def _read_margins(text: str) -> Margins:
    numbers, _, type_ = text.removeprefix("dense<").partition("> : tensor<")
    pairs = np.broadcast_to(json.loads(numbers or "0"), (int(type_.partition("x")[0]), 2))
    return tuple((low, high) for low, high in pairs.tolist())


def _write_margins(margins: Margins) -> str:
    distinct = {amount for pair in margins for amount in pair}
    numbers = json.dumps(margins) if len(distinct) > 1 else "".join(map(str, distinct))
    return f"dense<{numbers}> : tensor<{len(margins)}x2xi64>"


_MARGINS = Attr(_read_margins, _write_margins, None)
_FLAGS = Attr(
    lambda text: tuple(word == "true" for word in re.findall("true|false", text)),
    lambda flags: f"array<i1{': ' * bool(flags)}{json.dumps(flags)[1:-1]}>",
    None,
)
_STEPS = INTS.optional()


class Window(NamedTuple):
    """Each field has an item for each axis along which the window slides."""

    sizes: Axes
    strides: Axes
    padding: Margins
    spacing: Axes
    """The steps between the operand's elements, which padding fills."""
    dilations: Axes

    @classmethod
    def of(cls, attrs: Attrs, sizes: Axes) -> Window:
        """An absent attribute means steps of 1, or no padding."""
        ones = (1,) * len(sizes)
        steps = [attrs.get(name) or ones for name in ("strides", "spacing", "dilations")]
        window = cls(sizes, steps[0], attrs["padding"] or ((0, 0),) * len(sizes), *steps[1:])
        require(all(len(field) == len(sizes) for field in window))
        require(min(sum(steps, sizes), default=1) > 0)
        return window

    @property
    def margins(self) -> tuple[Axes, Axes, Axes]:
        """As `pad` takes them."""
        low, high = (tuple(pair[side] for pair in self.padding) for side in (0, 1))
        return low, high, tuple(step - 1 for step in self.spacing)

    def counts(self, shape: Axes) -> Axes:
        """How many places it has in an operand of this shape."""
        extents = padded_shape(shape, *self.margins)
        return tuple(
            DYNAMIC if n == DYNAMIC else max(0, (n - (size - 1) * dilation - 1) // stride + 1)
            for n, size, stride, dilation in zip(extents, self.sizes, self.strides, self.dilations)
        )

    def taps(self, shape: Axes) -> Iterator[tuple[Axes, tuple[slice, ...]]]:
        """Each element of the window, with the slice of the padded operand that it passes over."""
        counts = self.counts(shape)
        for tap in np.ndindex(*self.sizes):
            steps = zip(tap, self.dilations, counts, self.strides)
            yield tap, tuple(slice(i * d, i * d + n * stride, stride) for i, d, n, stride in steps)

    @property
    def is_pointwise(self) -> bool:
        return {*self.sizes, *self.strides, *self.spacing} <= {1} and not any(
            map(any, self.padding)
        )


def _without_plain_settings(state: OpState) -> OpState:
    plain = {"strides": 1, "spacing": 1, "dilations": 1, "padding": (0, 0), "reversed": False}
    absent = [name for name, it in plain.items() if set(state.attrs.get(name) or "-") == {it}]
    return replace(state, attrs={**state.attrs, **dict.fromkeys(absent)})


def _sample_window(rng: Random, shape: Axes) -> tuple[Axes, dict[str, Any]]:
    def steps() -> Axes | None:
        return tuple(rng.randint(1, 2) for _ in shape) if rng.random() < 0.25 else None

    margins = tuple((rng.randint(0, 2), rng.choice((0, 1, -1 if n > 1 else 0))) for n in shape)
    attrs: dict[str, Any] = {name: steps() for name in ("strides", "spacing", "dilations")}
    attrs["padding"] = margins if rng.random() < 0.4 else None
    return tuple(rng.choice((1, rng.randint(1, max(1, min(n, 3))))) for n in shape), attrs


class Layouts(NamedTuple):
    """The axes of each tensor of a convolution: two that are not spatial, then those that are."""

    input: Axes
    """Batch, then feature."""
    kernel: Axes
    """Input feature, then output feature."""
    output: Axes


_LETTERS = ("bf", "io", "bf")


def _names(letters: str, rank: int) -> list[str]:
    return [*letters, *map(str, range(rank - 2))]


def _read_layouts(text: str) -> Layouts:
    lists = [found.split(", ") for found in re.findall(r"\[(.*?)]", text)]
    pairs = zip(lists, _LETTERS, strict=True)
    return Layouts(*(tuple(map(it.index, _names(letters, len(it)))) for it, letters in pairs))


def _write_layouts(layouts: Layouts) -> str:
    x, kernel, result = (
        ", ".join(name for _, name in sorted(zip(axes, _names(letters, len(axes)))))
        for axes, letters in zip(layouts, _LETTERS)
    )
    return f"#stablehlo.conv<[{x}]x[{kernel}]->[{result}]>"


def _inverse(perm: Axes) -> Axes:
    return tuple(map(perm.index, range(len(perm))))


def _convolved(inputs: Types, attrs: Attrs) -> Type:
    require(len(inputs) == 2 and inputs[1].is_static)
    (x, kernel), layouts = inputs, attrs["layouts"]
    require(all(sorted(axes) == list(range(x.rank)) for axes in layouts))
    require(kernel.rank == x.rank >= 2)
    batch, features, *space = picked(x.dims, layouts.input)
    taken_in, given_out, *sizes = picked(kernel.dims, layouts.kernel)
    groups, batch_groups = attrs["groups"], attrs["batch_groups"]
    require(min(groups, batch_groups) == 1 and given_out % (groups * batch_groups) == 0)
    require(batch == DYNAMIC or batch % batch_groups == 0)
    require(len(attrs["reversed"] or sizes) == len(sizes))
    agreed(features, taken_in * groups)
    counts = Window.of(attrs, tuple(sizes)).counts(tuple(space))
    shape = (batch if batch == DYNAMIC else batch // batch_groups, given_out, *counts)
    return x.with_shape(picked(shape, _inverse(layouts.output)))


def _convolve(head: Head, a: Value, b: Value) -> Value:
    layouts: Layouts = head["layouts"]
    groups = head["groups"] * head["batch_groups"]

    def along_features(x: Array, weights: Array) -> Array:
        pixels = x.reshape(1, math.prod(x.shape[:-1]), x.shape[-1])
        return matrix_products(head, pixels, weights[None]).reshape(*x.shape[:-1], weights.shape[1])

    def product(x: Array, kernel: Array) -> Array:
        x = np.moveaxis(x.transpose(layouts.input), 1, -1)
        kernel = np.moveaxis(kernel.transpose(layouts.kernel), (0, 1), (-2, -1))
        kernel = np.flip(
            kernel, tuple(axis for axis, it in enumerate(head["reversed"] or ()) if it)
        )
        window, space = Window.of(head.attrs, kernel.shape[:-2]), x.shape[1:-1]
        margins = ((0, *amounts, 0) for amounts in window.margins)
        x = padded(Value(x), Value(np.zeros((), x.dtype)), *margins).data
        parts = np.split(x, groups, 0 if head["batch_groups"] > 1 else -1)
        sums = [
            sum(along_features(part[:, *box], weights[tap]) for tap, box in window.taps(space))
            for part, weights in zip(parts, np.split(kernel, groups, -1))
        ]
        return np.moveaxis(np.concatenate(sums, -1), -1, 1).transpose(_inverse(layouts.output))

    return multiplied(head, product, a, b)


def _products(head: Head) -> int:
    kernel = head.inputs[1]
    return head.type.nominal_size * kernel.size // max(1, kernel.dims[head["layouts"].kernel[1]])


def _sample_convolution(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (SIGNED, FLOAT), ranks=range(3, 5), static=True)
    layouts = Layouts(*(tuple(rng.sample(range(x.rank), x.rank)) for _ in range(3)))
    batch, features, *space = picked(x.dims, layouts.input)
    sizes, attrs = _sample_window(rng, tuple(space))
    if rng.random() < 0.3:
        sizes, attrs = (1,) * len(space), {}
    groups = max(1, features) if rng.random() < 0.2 else 1
    batch_groups = max(1, batch) if groups == 1 and rng.random() < 0.1 else 1
    if rng.random() < 0.15:
        attrs["reversed"] = tuple(rng.random() < 0.5 for _ in space)
    shape = (features // groups, groups * batch_groups * rng.randint(1, 3), *sizes)
    kernel = x.with_shape(picked(shape, _inverse(layouts.kernel)))
    return (x, kernel), {
        **attrs,
        "layouts": layouts,
        "groups": groups,
        "batch_groups": batch_groups,
    }


convolution = record(
    "convolution",
    _convolve,
    _sample_convolution,
    arity=2,
    infer=_convolved,
    accepts=can_multiply,
    converts=True,
    exact=sums_exactly,
    work=lambda head: _products(head) + touched_bytes(head),
    attrs={
        "layouts": Attr(_read_layouts, _write_layouts, mlir_name="dimension_numbers"),
        "strides": _STEPS.called("window_strides"),
        "padding": _MARGINS,
        "spacing": _STEPS.called("lhs_dilation"),
        "dilations": _STEPS.called("rhs_dilation"),
        "reversed": _FLAGS.called("window_reversal"),
        "groups": INT.called("feature_group_count"),
        "batch_groups": INT.called("batch_group_count"),
        "precision": PRECISION,
    },
    read=lambda state: _without_plain_settings(without_default_precision(state)),
)
demands(convolution)(lambda head: Demand(2 * _products(head), 0, touched_bytes(head), 1))


@roles.plays(roles.Contraction, convolution)
def _pointwise(head: Head) -> roles.Contraction | None:
    """The kernel's spatial axes, of extent 1, have labels that nothing else has."""
    layouts, rank = head["layouts"], head.type.rank
    window = Window.of(head.attrs, picked(head.inputs[1].dims, layouts.kernel[2:]))
    if not window.is_pointwise or head["groups"] * head["batch_groups"] > 1 or not is_uniform(head):
        return None
    batch, features, *space = layouts.input
    return roles.Contraction(
        tuple(range(rank)),
        picked((features, *range(rank, 2 * rank - 1)), _inverse(layouts.kernel)),
        picked((batch, rank, *space), _inverse(layouts.output)),
    )


def _pooled(inputs: Types, attrs: Attrs) -> Type:
    require(attrs.get("body"))
    tensors = reduced_inputs(inputs, attrs["body"])
    require(len({x.dims for x in tensors}) == 1)
    counts = Window.of(attrs, attrs["sizes"]).counts(tensors[0].dims)
    return several([tensor_of(counts, x.element) for x in tensors])


def _reduce_window(head: Head, *values: Value) -> Any:
    """The initial values also fill the padding."""
    body, window, shape = head["body"], Window.of(head.attrs, head["sizes"]), values[0].data.shape
    count = len(body.results)
    starts, captured = values[count : 2 * count], values[2 * count :]
    wide = [padded(x, start, *window.margins) for x, start in zip(values, starts)]
    totals = [moved(lambda data: np.broadcast_to(data, window.counts(shape)), x) for x in starts]
    for _, box in window.taps(shape):
        totals = on_lanes(body, [*totals, *(taken(x, box) for x in wide)], captured)
    return tuple(totals) if head.type.parts else totals[0]


def _sample_reduce_window(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, KINDS[:-1], ranks=RANKED, static=True)
    sizes, attrs = _sample_window(rng, x.dims)
    return (x, scalar_of(x)), {
        **attrs,
        "sizes": sizes,
        "body": combiner(sample_operator(rng, x), x),
    }


def _window_work(head: Head) -> int:
    steps = max(1, sum(work_of(head[name]) for name in head.op.regions))
    places = Window.of(head.attrs, head["sizes"]).counts(head.inputs[0].dims)
    return math.prod(map(nominal, places)) * math.prod(head["sizes"]) * steps


_WINDOW_ATTRS = {
    "sizes": INTS.called("window_dimensions"),
    "strides": _STEPS.called("window_strides"),
    "padding": _MARGINS,
}

reduce_window = record(
    "reduce_window",
    _reduce_window,
    _sample_reduce_window,
    arity=None,
    infer=_pooled,
    exact=never,  # a back end may combine the initial value any number of times
    work=_window_work,
    attrs={
        **_WINDOW_ATTRS,
        "spacing": _STEPS.called("base_dilations"),
        "dilations": _STEPS.called("window_dilations"),
    },
    regions=("body",),
    read=_without_plain_settings,
)


def _unpooled(inputs: Types, attrs: Attrs) -> Type:
    require(attrs.get("select") and attrs.get("scatter"))
    own = own_operands(inputs, attrs["select"], attrs["scatter"])
    require(len(own) == 3)
    x, source, start = own
    require(source is x.with_shape(Window.of(attrs, attrs["sizes"]).counts(x.dims)))
    require(start is scalar_of(x))
    require_compares(attrs["select"], [x])
    require_combines(attrs["scatter"], [x])
    return x


def _select_and_scatter(
    head: Head, x: Value, source: Value, start: Value, *captured: Value
) -> Value:
    window, shape = Window.of(head.attrs, head["sizes"]), x.data.shape
    places = Value(np.arange(x.data.size).reshape(shape))
    places = padded(places, Value(np.array(-1)), *window.margins)
    wide = padded(x, start, *window.margins)
    best, chosen = source, np.full(source.data.shape, -1)
    for _, box in window.taps(shape):
        (stays,) = on_lanes(head["select"], [best, taken(wide, box)], captured)
        wins = (places.data[box] >= 0) & ((chosen < 0) | (stays.data == 0))
        best = moved(lambda new, old, wins=wins: np.where(wins, new, old), taken(wide, box), best)
        chosen = np.where(wins, places.data[box], chosen)
    target = moved(lambda data: np.broadcast_to(data, shape), start)
    updates = [moved(np.ravel, source)]
    return combined_into(head["scatter"], [target], chosen.ravel(), updates, captured)[0]


def _sample_select_and_scatter(rng: Random, type_: Type) -> Draft:
    x = operand(rng, type_, (SIGNED, FLOAT), ranks=RANKED, static=True)
    sizes, settings = _sample_window(rng, x.dims)
    attrs = {"sizes": sizes, "strides": settings["strides"], "padding": settings["padding"]}
    source = x.with_shape(Window.of(attrs, sizes).counts(x.dims))
    bodies = {"select": comparing("GE", [x]), "scatter": body_of(add, x)}
    return (x, source, scalar_of(x)), {**attrs, **bodies}


select_and_scatter = record(
    "select_and_scatter",
    _select_and_scatter,
    _sample_select_and_scatter,
    arity=None,
    infer=_unpooled,
    exact=never,
    work=_window_work,
    attrs=_WINDOW_ATTRS,
    regions=("select", "scatter"),
    read=_without_plain_settings,
)
