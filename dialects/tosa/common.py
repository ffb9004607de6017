"""What TOSA's records share: conformant types, constants, absorbed operands and samples."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from eqopt.egraph.terms.attributes import LITERAL, enum, integer
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Attrs, Op, OpState, Signature, no_work
from eqopt.egraph.terms.types import (
    BF16,
    DYNAMIC,
    F16,
    F32,
    I1,
    I8,
    I16,
    I32,
    INDEX,
    Type,
    Unfit,
    compatible,
    scalar,
    tensor_of,
)
from eqopt.egraph.terms.values import Literal, Undefined, Value

Types = tuple[Type, ...]
Infer = Callable[[Types, Attrs], Type]
Draft = tuple[Types, Attrs]
"""A sample's operand types and attributes. The result type is inferred."""

AXIS = integer("i32")
NAN_MODE = enum("#tosa.nan_mode<{}>").optional("PROPAGATE")
NAN_MODES = ("PROPAGATE", "PROPAGATE", "IGNORE")

FLOATS = (F32, F32, F16, BF16)
INTS = (I32, I32, I16, I8)
NUMBERS = (*FLOATS, *INTS)
ELEMENTS = (*NUMBERS, I1)


def require(condition: object, what: str = "not a valid TOSA op") -> None:
    if not condition:
        raise Unfit(what)


def conforms(type_: Type) -> bool:
    """Whether TOSA takes the type. It has no empty tensors, and no `index` or `si8` elements."""
    if not type_.is_tensor or type_.encoding is not None or 0 in (type_.shape or ()):
        return False
    return type_.element.text.startswith(("!quant.", "f", "bf", "ui")) or (
        type_.is_signless and not type_.is_index
    )


def agreed(*extents: int) -> int:
    """The extent that all of these describe."""
    known = set(extents) - {DYNAMIC}
    require(len(known) <= 1, "extents differ")
    return known.pop() if known else DYNAMIC


def stretched(*extents: int) -> int:
    """The extent that these broadcast to. A `?` may turn out to be 1, and stretch."""
    return agreed(*(n for n in extents if n != 1)) if set(extents) != {1} else 1


def fits(shape: Sequence[int], type_: Type) -> bool:
    return type_.shape is None or (
        len(shape) == type_.rank and all(d in (n, DYNAMIC) for n, d in zip(shape, type_.dims))
    )


def run_time_type(head: Head, values: Sequence[Value]) -> Type:
    """The result type for these operands. Shapes that do not go together are undefined."""
    assert head.op.infer is not None
    inputs = tuple(t.with_shape(v.data.shape) for t, v in zip(head.inputs, values))
    try:
        return head.op.infer(inputs, head.attrs)
    except Unfit as error:
        raise Undefined(f"{head.op} on {inputs}: {error}") from None


def record(
    name: str,
    compute: Callable[..., Value],
    sample: Callable[[Random, Type], Draft | Signature],
    *,
    arity: int | None,
    infer: Infer | None = None,
    accepts: Callable[[Head], Any] | None = None,
    converts: bool = False,
    traits: Sequence[str] = (),
    **fields: Any,
) -> Op:
    """A TOSA op. `infer` refuses operands that do not go together, `accepts` checks the rest.

    An op that `converts` may have another element type than the inferred one.
    """

    def check(head: Head) -> bool:
        if len(head.inputs) != (arity or len(head.inputs) or 1):
            return False
        if not all(map(conforms, (*head.inputs, head.type))):
            return False
        if infer is not None:
            tightest = infer(head.inputs, head.attrs)
            if not compatible(tightest, head.type):
                return False
            if not converts and tightest.element is not head.type.element:
                return False
        return accepts is None or bool(accepts(head))

    def checked_compute(head: Head, *values: Value) -> Value:
        if infer is not None and not all(type_.is_static for type_ in head.inputs):
            run_time_type(head, values)
        with np.errstate(all="ignore"):
            result = compute(head, *values)
        if not fits(result.data.shape, head.type):
            raise Undefined(f"{head.op} gives shape {result.data.shape}, not {head.type}")
        return result

    def valid_sample(rng: Random, type_: Type) -> Signature | None:
        try:
            inputs, given, *stated = sample(rng, type_)
            attrs = {**op.all_defaults, **given}
            result = stated[0] if stated or infer is None else vary(rng, infer(inputs, attrs))
        except Unfit:
            return None
        return (inputs, attrs, result) if Head.of(op, inputs, attrs, result).is_valid else None

    op = Op(
        f"tosa.{name}",
        check=check,
        infer=infer,
        compute=checked_compute,
        sample=valid_sample,
        traits=frozenset(traits),
        constant="tosa.const",
        **fields,
    )
    return op


def operand(
    rng: Random, wanted: Type, elements: Sequence[Type] = ELEMENTS, ranks: range = range(7)
) -> Type:
    """`wanted` if an op with these elements and ranks can take it, else something like it."""
    element = wanted.element if wanted.element in elements else rng.choice(elements)
    shape = wanted.shape
    if shape is None and ranks.start == 0:
        return tensor_of(None, element)
    if shape is None or len(shape) not in ranks:
        shape = tuple(rng.randint(1, 4) for _ in range(rng.choice(ranks[:3])))
    return tensor_of([extent or 1 for extent in shape], element)


def vary(rng: Random, type_: Type) -> Type:
    """Mostly the type itself; now and then one that forgets or asserts an extent."""
    if not type_.shape or rng.random() < 0.9:
        return type_
    shape, axis = list(type_.shape), rng.randrange(type_.rank)
    shape[axis] = rng.randint(1, 3) if shape[axis] == DYNAMIC else DYNAMIC
    return type_.with_shape(shape)


def _sample_const(rng: Random, wanted: Type) -> Signature:
    like = operand(rng, wanted)
    type_ = like.with_shape(2 if n == DYNAMIC else n for n in like.shape or ())
    numbers = np.reshape([rng.randint(-3, 3) for _ in range(type_.size)], type_.dims)
    return (), {"value": Literal.of(type_, numbers)}, type_


def shape_type(rank: int) -> Type:
    return scalar(f"!tosa.shape<{rank}>")


def _holds_shape(head: Head) -> bool:
    held = head["value"].type
    return held.is_index and held.rank == 1 and head.type is shape_type(held.size)


const = Op(
    "tosa.const",
    check=lambda head: head["value"].type is head.type and conforms(head.type),
    infer=lambda _, attrs: attrs["value"].type,
    compute=lambda head: Value(head["value"].array),
    work=no_work,
    attrs={"value": LITERAL.called("values")},
    traits=frozenset({"constant"}),
    constant="tosa.const",
    sample=_sample_const,
)

const_shape = replace(
    const,
    name="tosa.const_shape",
    check=_holds_shape,
    infer=lambda _, attrs: shape_type(attrs["value"].type.size),
    sample=lambda rng, _: ((), shape_operand([rng.randint(1, 4), 2]).attrs, shape_type(2)),
)


def shape_operand(extents: Sequence[int]) -> Node:
    literal = Literal.of(tensor_of([len(extents)], INDEX), np.array(extents, np.int64))
    return make(const_shape, value=literal)


def shape_in(node: Node) -> tuple[int, ...]:
    """The extents that a `tosa.const_shape` holds; `Unfit` for a computed shape."""
    if node.literal is None:
        raise Unfit("the shape is not a constant")
    return tuple(node.literal.array.tolist())


def absorbing(count: int, **element_of: Callable[[OpState], Type]) -> dict[str, Any]:
    """The fields of an op whose operands after the first `count` are one constant number each.

    These shifts and zero points become attributes, which are 0 by default.
    """

    def read(state: OpState) -> OpState | None:
        if len(state.operands) != count + len(element_of):
            return None
        attrs = dict(state.attrs)
        for (name, element), node in zip(element_of.items(), state.operands[count:]):
            if node.literal is None or node.type is not tensor_of([1], element(state)):
                return None
            if node.type.is_float and node.literal.scalar != 0:
                return None
            attrs[name] = int(node.literal.scalar)
        return OpState(state.operands[:count], attrs, state.type)

    def write(state: OpState) -> OpState:
        numbers = [
            make(const, value=Literal.of(tensor_of([1], element(state)), state.attrs.get(name, 0)))
            for name, element in element_of.items()
        ]
        attrs = {name: value for name, value in state.attrs.items() if name not in element_of}
        return OpState((*state.operands, *numbers), attrs, state.type)

    return {"read": read, "write": write, "defaults": dict.fromkeys(element_of, 0)}


def like_first(state: OpState) -> Type:
    return state.operands[0].type.element


def like_second(state: OpState) -> Type:
    return state.operands[1].type.element


def like_result(state: OpState) -> Type:
    return state.type.element


def is_zero_point(number: int, type_: Type) -> bool:
    """Only `i8` may have a zero point other than 0."""
    if type_.element is I8:
        return -128 <= number <= 127
    return number == 0 and (type_.is_int or type_.is_float)


def sample_zero_point(rng: Random, type_: Type) -> int:
    return rng.choice((0, 0, -128, 5)) if type_.element is I8 else 0


def limits(type_: Type, as_unsigned: bool = False) -> tuple[int, int]:
    """The least and the greatest value of an integer type. TOSA's booleans are 0 and 1."""
    if as_unsigned or type_.is_unsigned or type_.width == 1:
        return 0, (1 << type_.width) - 1
    return -(1 << (type_.width - 1)), (1 << (type_.width - 1)) - 1


def number_in(literal: Literal) -> Any:
    """The number that a splat repeats, as TOSA orders it."""
    is_natural = literal.type.is_int and limits(literal.type)[0] == 0
    return literal.unsigned if is_natural else literal.scalar
