"""Scalar constants of the `llvm` dialect, which partly lowered vector code is built from."""

from __future__ import annotations

from dataclasses import replace
from random import Random

from eqopt.dialects.common.kernels import bits_of
from eqopt.egraph.terms.attributes import LITERAL
from eqopt.egraph.terms.nodes import Head
from eqopt.egraph.terms.ops import Op, OpState, Signature, no_work
from eqopt.egraph.terms.types import I32, Type
from eqopt.egraph.terms.values import Literal, Value

_SAMPLED = ("i1", "i8", "i64", "f16", "f32", "f64")


def _read(state: OpState) -> OpState | None:
    """An integer may be given as the float that has its bits."""
    literal, type_ = state.attrs["value"], state.type
    if literal.type is type_:
        return state
    if literal.type.is_shaped or not literal.type.is_float or literal.type.width != type_.width:
        return None
    if not type_.is_int or not literal.is_splat:
        return None
    return replace(state, attrs={"value": Literal.of(type_, bits_of(literal.array))})


def _check(head: Head) -> bool:
    type_ = head.type
    number = type_.text in ("f16", "bf16", "f32", "f64") or (
        type_.kind == "int" and type_.is_signless
    )
    return number and not head.inputs and head["value"].type is type_


def _sample(rng: Random, type_: Type) -> Signature:
    type_ = type_.element if type_.element.text in _SAMPLED else I32
    return (), {"value": Literal.of(type_, rng.choice((0, 1, -1, 3)))}, type_


constant = Op(
    "llvm.mlir.constant",
    check=_check,
    compute=lambda head: Value(head["value"].array),
    work=no_work,
    attrs={"value": LITERAL},
    traits=frozenset({"constant"}),
    constant="llvm.mlir.constant",
    read=_read,
    write=lambda state: state,
    sample=_sample,
)
