"""What StableHLO's records share: its types, its attributes' spelling, constants and samples."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

import numpy as np

from eqopt.egraph.terms import roles
from eqopt.egraph.terms.attributes import LITERAL, Attr, dense_array, integer
from eqopt.egraph.terms.elementwise import holds_constants
from eqopt.egraph.terms.nodes import Head, Node, make
from eqopt.egraph.terms.ops import Attrs, Op, Signature, no_work
from eqopt.egraph.terms.types import (
    BF16,
    DYNAMIC,
    F16,
    F32,
    F64,
    I1,
    I8,
    I16,
    I32,
    I64,
    Type,
    Unfit,
    complex_of,
    erases,
    scalar,
    tensor_of,
)
from eqopt.egraph.terms.values import Literal, Undefined, Value, unsigned

DIALECT = "stablehlo"
RETURN = "stablehlo.return"

Types = tuple[Type, ...]
Axes = tuple[int, ...]
Infer = Callable[[Types, Attrs], Type]
Draft = tuple[Types, Attrs]
"""A sample's operand types and attributes. The result type is inferred."""

INT = integer("i64")
INTS = dense_array("i64")

BOOLEAN, SIGNED, UNSIGNED, FLOAT, COMPLEX = "boolean", "signed", "unsigned", "float", "complex"
EXAMPLES = {
    BOOLEAN: (I1,),
    SIGNED: (I32, I32, I8, I16, I64),
    UNSIGNED: (scalar("ui8"), scalar("ui32")),
    FLOAT: (F32, F32, F32, F16, BF16, F64),
    COMPLEX: (complex_of(F32),),
}
KINDS = tuple(EXAMPLES)
INTEGERS = (SIGNED, UNSIGNED)
NUMBERS = (SIGNED, UNSIGNED, FLOAT, COMPLEX)

roles.spelled_as(DIALECT, "chlo")


def require(condition: object, what: str = "not a valid StableHLO op") -> None:
    if not condition:
        raise Unfit(what)


def kind_of(type_: Type) -> str:
    """The family of a tensor's elements. StableHLO reads a signless integer as signed."""
    element = type_.element
    if element is I1:
        return BOOLEAN
    if re.fullmatch(r"u?i(2|4|8|16|32|64)", element.text):
        return UNSIGNED if element.is_unsigned else SIGNED
    if element.text in ("complex<f32>", "complex<f64>"):
        return COMPLEX
    require(element.is_float and element.text not in ("tf32", "f80", "f128"), "no HLO element")
    return FLOAT


def conforms(type_: Type) -> bool:
    """Whether the records describe the type: ranked, with no bounds and not quantised."""
    if type_.parts:
        return all(map(conforms, type_.parts))
    return type_.is_tensor and type_.is_plain and bool(kind_of(type_))


def agreed(*extents: int) -> int:
    """The extent that all of these describe."""
    known = set(extents) - {DYNAMIC}
    require(len(known) <= 1, "extents differ")
    return known.pop() if known else DYNAMIC


def are_axes(axes: Sequence[int], rank: int) -> bool:
    return len(set(axes)) == len(axes) and all(0 <= axis < rank for axis in axes)


def other_axes(rank: int, *taken: int) -> Axes:
    return tuple(axis for axis in range(rank) if axis not in taken)


def picked(items: Sequence[Any], positions: Iterable[int]) -> tuple[Any, ...]:
    return tuple(items[position] for position in positions)


def scalar_of(type_: Type) -> Type:
    return tensor_of((), type_.element)


def numbers_in(value: Value, type_: Type) -> np.ndarray:
    """The integers that a tensor of positions or sizes holds. Huge unsigned ones stay huge."""
    if value.mask.any():
        raise Undefined("poison used as a size or position")
    if not type_.is_unsigned:
        return value.data
    return np.minimum(unsigned(value.data, type_.width), np.uint64(2**63 - 1)).astype(np.int64)


def structure(mnemonic: str, make_value: Any, *names: str) -> Attr:
    """`#stablehlo.dot<a = [1], b = 2>` as a named tuple whose fields stand for `names`.

    MLIR prints no field that is empty or zero, which are the tuple's defaults.
    """

    def read(text: str) -> Any:
        given = {
            make_value._fields[names.index(name)]: int(number)
            if number
            else tuple(map(int, re.findall(r"-?\d+", numbers)))
            for name, numbers, number in re.findall(r"(\w+) = (?:\[(.*?)]|(-?\d+))", text)
        }
        return make_value(**given)

    def write(value: Any) -> str:
        fields = [
            f"{name} = {list(item) if isinstance(item, tuple) else item}"
            for name, item in zip(names, value)
            if item
        ]
        return f"#stablehlo.{mnemonic}<{', '.join(fields)}>"

    return Attr(read, write)


def record(
    name: str,
    compute: Callable[..., Any],
    sample: Callable[[Random, Type], Draft | Signature] | None,
    *,
    arity: int | None,
    infer: Infer | None = None,
    accepts: Callable[[Head], Any] | None = None,
    converts: bool = False,
    traits: Iterable[str] = (),
    dialect: str = DIALECT,
    **fields: Any,
) -> Op:
    """A StableHLO op. `infer` refuses operands that do not go together, `accepts` checks the rest.

    An op that `converts` may have another element type than the inferred one.
    """

    def check(head: Head) -> bool:
        if arity not in (None, len(head.inputs)):
            return False
        if not all(map(conforms, (*head.inputs, head.type))):
            return False
        if infer is not None:
            tightest = infer(head.inputs, head.attrs)
            if head.type is not (
                tightest.with_element(head.type.element) if converts else tightest
            ):
                return False
        return accepts is None or bool(accepts(head))

    def checked_compute(head: Head, *values: Value) -> Any:
        if infer is not None and not all(type_.is_static for type_ in head.inputs):
            _check_run_time_shapes(head, infer, values)
        with np.errstate(all="ignore"):
            return compute(head, *values)

    def valid_sample(rng: Random, type_: Type) -> Signature | None:
        assert sample is not None
        try:
            inputs, given, *stated = sample(rng, type_)
            attrs = {**op.all_defaults, **given}
            result = stated[0] if stated or infer is None else infer(inputs, attrs)
        except Unfit:
            return None
        return (inputs, attrs, result) if Head.of(op, inputs, attrs, result).is_valid else None

    op = Op(
        f"{dialect}.{name}",
        check=check,
        infer=infer,
        compute=checked_compute,
        sample=valid_sample if sample else None,
        traits=frozenset(traits),
        constant="stablehlo.constant",
        **fields,
    )
    return op


def _check_run_time_shapes(head: Head, infer: Infer, values: Sequence[Value]) -> None:
    bodies = filter(None, map(head.attrs.get, head.op.regions))
    own = len(values) - max((len(body.captures) for body in bodies), default=0)
    known = [t.with_shape(v.data.shape) for t, v in zip(head.inputs[:own], values)]
    inputs = (*known, *head.inputs[own:])  # a body has the types that it was written with
    try:
        require(all(map(erases, inputs, head.inputs)), "an operand is not of its type")
        infer(inputs, head.attrs)
    except Unfit as error:
        raise Undefined(f"{head.op} on {inputs}: {error}") from None


def operand(
    rng: Random,
    wanted: Type,
    kinds: Sequence[str] = KINDS,
    *,
    ranks: range = range(7),
    static: bool = False,
) -> Type:
    """`wanted` if an op on these kinds and ranks can take it, else something like it."""
    try:
        require(kind_of(wanted) in kinds)
        element = wanted.element
    except Unfit:
        element = rng.choice([example for kind in kinds for example in EXAMPLES[kind]])
    shape = wanted.shape if wanted.is_shaped else None
    if shape is None or len(shape) not in ranks:
        shape = tuple(rng.randint(1, 4) for _ in range(rng.choice(ranks[:3])))
    return tensor_of([2 if static and n == DYNAMIC else n for n in shape], element)


def some_axes(rng: Random, rank: int, least: int = 0) -> Axes:
    return tuple(sorted(rng.sample(range(rank), rng.randint(min(least, rank), rank))))


def _sample_constant(rng: Random, wanted: Type) -> Signature:
    type_ = operand(rng, wanted, static=True)
    numbers = np.reshape([rng.randint(-3, 3) for _ in range(type_.size)], type_.dims)
    return (), {"value": Literal.of(type_, numbers)}, type_


constant = Op(
    "stablehlo.constant",
    check=lambda head: head["value"].type is head.type and conforms(head.type),
    infer=lambda _, attrs: attrs["value"].type,
    compute=lambda head: Value(head["value"].array),
    work=no_work,
    attrs={"value": LITERAL},
    traits=frozenset({"constant"}),
    constant="stablehlo.constant",
    sample=_sample_constant,
)


def constant_of(type_: Type, numbers: Any) -> Node:
    return make(constant, value=Literal.of(type_, numbers))


holds_constants(constant, DIALECT)
