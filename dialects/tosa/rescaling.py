"""`tosa.rescale`. It has no `lanes`, because a scale per channel ties it to the last axis."""

from __future__ import annotations

from random import Random

import numpy as np

from eqopt.dialects.tosa.common import (
    INTS,
    Types,
    absorbing,
    limits,
    operand,
    record,
    require,
    sample_zero_point,
)
from eqopt.dialects.tosa.lanes import signless
from eqopt.egraph.terms.attributes import BOOL, enum
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Attrs, Signature, bytes_written
from eqopt.egraph.terms.types import DYNAMIC, I8, I16, I32, Type, tensor_of
from eqopt.egraph.terms.values import Value, wrap


def _rescaled(inputs: Types, attrs: Attrs) -> Type:
    x, multiplier, shift = inputs
    require(x.rank > 0 or not attrs["per_channel"])
    channels = x.dims[-1:] if attrs["per_channel"] else (1,)
    require(multiplier is tensor_of(channels, I32 if attrs["scale32"] else I16))
    require(shift is tensor_of(channels, I8))
    return x


def _can_rescale(head: Head) -> bool:
    for side, type_ in (("input", head.inputs[0]), ("output", head.type)):
        zero_point = head[f"{side}_zp"]
        if not type_.is_int or not 8 <= type_.width <= 48:
            return False
        is_centred_u16 = type_.width == 16 and head[f"{side}_unsigned"] and zero_point == -32768
        if zero_point and type_.width != 8 and not is_centred_u16:
            return False
    return head["rounding_mode"] in ("SINGLE_ROUND", "DOUBLE_ROUND", "INEXACT_ROUND")


def _rescale(head: Head, x: Value, multiplier: Value, shift: Value) -> Value:
    """A scale or value outside the range that TOSA requires gives poison."""
    source, target = head.inputs[0], head.type
    from_natural = head["input_unsigned"] or source.is_unsigned
    to_natural = head["output_unsigned"] or target.is_unsigned
    in_mask = (1 << source.width) - 1 if from_natural else -1
    out_mask = (1 << target.width) - 1 if to_natural else -1
    shape = x.data.shape[-1:] if head["per_channel"] else ()
    factor, amount = multiplier.data.reshape(shape), shift.data.reshape(shape)

    value = (x.data & in_mask) - (head["input_zp"] & in_mask)
    poison = x.mask | (multiplier.mask | shift.mask).reshape(shape)
    poison = poison | (factor < 0) | (amount < 2) | (amount > 62)
    amount = np.clip(amount, 2, 62)
    half = np.int64(1) << (amount - 1)
    if head["scale32"]:
        poison = poison | (value < -half) | (value >= half)
    if head["scale32"] and head["rounding_mode"] == "DOUBLE_ROUND":
        half = half + np.where(amount > 31, np.where(value >= 0, 1 << 30, -(1 << 30)), 0)
    scaled = (value * factor + half) >> amount
    poison = np.asarray(poison | (scaled != wrap(scaled, 32)))
    result = np.clip(scaled + (head["output_zp"] & out_mask), *limits(target, to_natural))
    return Value(wrap(result, target.width), poison if poison.any() else None)


def _sample(rng: Random, type_: Type) -> Signature:
    x = operand(rng, type_, INTS, range(1, 7))
    result = x.with_element(rng.choice(INTS))
    per_channel = x.dims[-1] != DYNAMIC and rng.random() < 0.5
    scale32 = rng.random() < 0.7
    channels = x.dims[-1:] if per_channel else (1,)
    natural = (
        rng.choice(("input", "output", "", "")) if I32 not in (x.element, result.element) else ""
    )
    attrs = {
        "scale32": scale32,
        "rounding_mode": "DOUBLE_ROUND" if scale32 and rng.random() < 0.5 else "SINGLE_ROUND",
        "per_channel": per_channel,
        "input_unsigned": natural == "input",
        "output_unsigned": natural == "output",
        "input_zp": sample_zero_point(rng, x),
        "output_zp": sample_zero_point(rng, result),
    }
    scales = tensor_of(channels, I32 if scale32 else I16), tensor_of(channels, I8)
    return (x, *scales), attrs, result


rescale = record(
    "rescale",
    _rescale,
    _sample,
    arity=3,
    infer=_rescaled,
    accepts=_can_rescale,
    converts=True,
    exact=lambda head: head["rounding_mode"] != "INEXACT_ROUND",
    work=lambda head: 4 * bytes_written(head),
    attrs={
        **dict.fromkeys(("scale32", "per_channel", "input_unsigned", "output_unsigned"), BOOL),
        "rounding_mode": enum("#tosa.rounding_mode<{}>"),
    },
    **absorbing(
        3,
        input_zp=lambda state: signless(state.operands[0].type),
        output_zp=lambda state: signless(state.type),
    ),
)
