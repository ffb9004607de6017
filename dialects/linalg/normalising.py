"""`linalg.softmax`, which is no nest of loops: it needs a whole row before it can write any."""

from __future__ import annotations

from random import Random

import numpy as np

from eqopt.dialects.common.extents import are_alike, blurred, random_tensor
from eqopt.egraph.terms.attributes import integer
from eqopt.egraph.terms.axis_roles import Mapped
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, Signature, never
from eqopt.egraph.terms.roles import plays
from eqopt.egraph.terms.types import F32, Type, compatible, tensor_of
from eqopt.egraph.terms.values import Undefined, Value

_PASSES = 24  # a maximum, a difference, an exponential, a sum and a quotient


def _check(head: Head) -> bool:
    source, init = head.inputs
    return (
        init is head.type
        and init.is_float
        and are_alike(source, init)
        and compatible(source, init)
        and 0 <= head["axis"] < init.rank
    )


def _softmax(head: Head, x: Value, init: Value) -> Value:
    if x.data.shape != init.data.shape:
        raise Undefined(f"the shapes {list(x.data.shape)} and {list(init.data.shape)} differ")
    axis, data = head["axis"], x.data.astype(np.float64)
    with np.errstate(all="ignore"):
        powers = np.exp(data - data.max(axis, keepdims=True, initial=-np.inf))
        result = (powers / powers.sum(axis, keepdims=True)).astype(x.data.dtype)
    poison = np.broadcast_to(x.mask.any(axis, keepdims=True), result.shape)
    return Value(result, poison if poison.any() else None)


def _sample(rng: Random, hint: Type) -> Signature:
    source = tensor_of(random_tensor(rng, hint, (1, 2, 2, 3)).dims, F32)
    result = blurred(rng, source, 0.1)
    return (source, result), {"axis": rng.randrange(source.rank)}, result


softmax = Op(
    "linalg.softmax",
    check=_check,
    infer=lambda inputs, attrs: inputs[1],
    compute=_softmax,
    exact=never,
    work=lambda head: max(1, _PASSES * head.type.nominal_bytes),
    attrs={"axis": integer("i64").called("dimension")},
    sample=_sample,
)


@plays(Mapped, softmax)
def _mapped(head: Head) -> Mapped:
    return Mapped(tuple(None if n == head["axis"] else (n, n) for n in range(head.type.rank)))
