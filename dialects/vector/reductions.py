"""Vector ops that combine lanes. Each `kind` means what an op of `arith` does."""

from __future__ import annotations

from functools import reduce
from random import Random

import numpy as np

from eqopt.dialects import arith, math
from eqopt.dialects.common.numeric import FASTMATH, sample_flags
from eqopt.dialects.vector.types import (
    extents,
    is_fixed,
    some_extent,
    some_vector,
    vector_or_scalar,
    vector_with,
)
from eqopt.egraph.terms.attributes import dense_array, enum
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Op, Signature, bytes_written
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Value, moved

_KIND = enum("#vector.kind<{}>")
_OF_INTEGERS = {
    "add": arith.addi,
    "mul": arith.muli,
    "minsi": arith.minsi,
    "minui": arith.minui,
    "maxsi": arith.maxsi,
    "maxui": arith.maxui,
    "and": arith.andi,
    "or": arith.ori,
    "xor": arith.xori,
}
_OF_FLOATS = {
    "add": arith.addf,
    "mul": arith.mulf,
    "minnumf": arith.minnumf,
    "maxnumf": arith.maxnumf,
    "minimumf": arith.minimumf,
    "maximumf": arith.maximumf,
}


def _kinds(type_: Type) -> dict[str, Op]:
    return _OF_FLOATS if type_.is_float else _OF_INTEGERS if type_.is_signless else {}


def combiner(kind: str, type_: Type, fastmath: tuple[str, ...] = ()) -> tuple[Op, Attrs]:
    """The op that combines two lanes, and its attributes."""
    if kind not in _kinds(type_):
        raise Unfit(f"no {kind} of {type_}")
    return _kinds(type_)[kind], {"fastmath": fastmath} if type_.is_float else {}


def _run(op: Op, attrs: Attrs, type_: Type, *values: Value) -> Value:
    assert op.compute is not None
    result: Value = op.compute(Head.of(op, (type_,) * len(values), attrs, type_), *values)
    return result


def _reduce(head: Head, axes: tuple[int, ...], source: Value, *initial: Value) -> Value:
    """Combine from the accumulator on, in order."""
    op, attrs = combiner(head["kind"], head.type, head["fastmath"])
    rows = moved(
        lambda a: np.moveaxis(a, axes, range(len(axes))).reshape(-1, *head.type.dims), source
    )
    terms = [moved(lambda a, at=at: a[at], rows) for at in range(len(rows.data))]
    return reduce(lambda a, b: _run(op, attrs, head.type, a, b), [*initial, *terms])


def _is_order_free(head: Head) -> bool:
    return is_fixed(head) and (head.type.is_int or head["kind"] in ("minimumf", "maximumf"))


def _reducing(head: Head) -> int:
    return 4 * head.inputs[0].nominal_bytes


def _some_attrs(rng: Random, type_: Type) -> Attrs:
    flags = sample_flags(rng, FASTMATH) if type_.is_float else {}
    return {"kind": rng.choice([*_kinds(type_)] or ["add"]), **flags}


def _sample_reduction(rng: Random, like: Type) -> Signature | None:
    source = some_vector(rng, like, range(2))
    inputs = (source, *[source.element] * rng.randrange(2))
    return (inputs, _some_attrs(rng, source), source.element) if _kinds(source) else None


reduction = Op(
    "vector.reduction",
    check=lambda head: (
        len(head.inputs) in (1, 2)
        and head.inputs[0].is_vector
        and head.inputs[0].rank <= 1
        and all(t is head.inputs[0].element for t in (*head.inputs[1:], head.type))
        and head["kind"] in _kinds(head.type)
    ),
    infer=lambda inputs, _: inputs[0].element,
    compute=lambda head, x, *acc: _reduce(head, tuple(range(x.data.ndim)), x, *acc),
    exact=_is_order_free,
    work=_reducing,
    attrs={"kind": _KIND, **FASTMATH},
    sample=_sample_reduction,
)


def _infer_multi_reduction(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    source, axes = inputs[0], attrs["axes"]
    kept = [dim for axis, dim in enumerate(extents(source)) if axis not in axes]
    # Without axes, the documentation keeps the accumulator and MLIR drops it: leave that alone.
    if not source.is_vector or not axes or len(kept) + len(axes) != source.rank:
        raise Unfit(f"{axes} are not axes of {source}")
    return vector_or_scalar(kept, source.element)


def _sample_multi_reduction(rng: Random, like: Type) -> Signature | None:
    source = some_vector(rng, like, range(1, 8))
    axes = tuple(sorted(rng.sample(range(source.rank), rng.randint(1, source.rank))))
    attrs = {**_some_attrs(rng, source), "axes": axes}
    result = _infer_multi_reduction((source,), attrs)
    return ((source, result), attrs, result) if _kinds(source) else None


multi_reduction = Op(
    "vector.multi_reduction",
    check=lambda head: (
        len(head.inputs) == 2
        and head.type is head.inputs[1] is _infer_multi_reduction(head.inputs, head.attrs)
        and head["kind"] in _kinds(head.type)
    ),
    infer=_infer_multi_reduction,
    compute=lambda head, x, acc: _reduce(head, head["axes"], x, acc),
    exact=_is_order_free,
    work=_reducing,
    attrs={"kind": _KIND, "axes": dense_array("i64").called("reduction_dims"), **FASTMATH},
    sample=_sample_multi_reduction,
)


def _infer_outerproduct(inputs: tuple[Type, ...], _: Attrs) -> Type:
    a, b = inputs[:2]
    if not (a.is_vector and a.rank == 1 and b.element is a.element and b.rank == b.is_vector):
        raise Unfit(f"{a} and {b} have no outer product")
    if a.scalable and b.is_vector and not b.scalable:
        raise Unfit("only the second factor may be scalable alone")
    return vector_with(extents(a) + extents(b), a.element)


def _outerproduct(head: Head, a: Value, b: Value, acc: Value | None = None) -> Value:
    type_, shape = head.type, head.type.dims
    rows = moved(lambda x: np.broadcast_to(x, shape[::-1]).T, a)
    columns = moved(lambda x: np.broadcast_to(x, shape), b)
    if acc is not None and type_.is_float and head["kind"] == "add":
        return _run(math.fma, {}, type_, rows, columns, acc)
    product = _run(*combiner("mul", type_), type_, rows, columns)
    return product if acc is None else _run(*combiner(head["kind"], type_), type_, product, acc)


def _sample_outerproduct(rng: Random, like: Type) -> Signature | None:
    a = some_vector(rng, like, range(1, 2))
    b = vector_with([(some_extent(rng)[0], bool(a.scalable))], a.element)
    inputs = (a, b if rng.random() < 0.7 else a.element)
    result = _infer_outerproduct(inputs, {})
    attrs = {"kind": _some_attrs(rng, a)["kind"]}
    return ((*inputs, *[result] * rng.randrange(2)), attrs, result) if _kinds(a) else None


outerproduct = Op(
    "vector.outerproduct",
    check=lambda head: (
        len(head.inputs) in (2, 3)
        and all(t is _infer_outerproduct(head.inputs, {}) for t in (*head.inputs[2:], head.type))
        and head["kind"] in _kinds(head.type)
    ),
    infer=_infer_outerproduct,
    compute=_outerproduct,
    exact=lambda head: is_fixed(head) and (head.type.is_int or head["kind"] in ("add", "mul")),
    work=lambda head: len(head.inputs) * bytes_written(head),
    attrs={"kind": _KIND},
    sample=_sample_outerproduct,
)
