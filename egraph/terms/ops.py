"""The record that says what an op is: its spelling in MLIR, its typing, cost and meaning."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from eqopt.egraph.terms.attributes import REQUIRED, Attr
from eqopt.egraph.terms.types import Type

if TYPE_CHECKING:
    from random import Random

    from eqopt.egraph.terms.nodes import Head, Node

Attrs = Mapping[str, Any]
Signature = tuple[tuple[Type, ...], Attrs, Type]
"""Operand types, attributes and result type."""


@dataclass(frozen=True)
class Block:
    """A region of one block, as terms over its arguments and over values from outside."""

    args: tuple[Node, ...]  # leaves
    results: tuple[Node, ...]
    terminator: str


@dataclass(frozen=True)
class OpState:
    """An op as MLIR has it, or as a term has it: `read` and `write` go between the two."""

    operands: tuple[Node, ...]
    attrs: Attrs
    type: Type
    body: Block | None = None


def always(_: Head) -> bool:
    return True


def never(_: Head) -> bool:
    return False


def no_work(_: Head) -> int:
    return 0


def bytes_written(head: Head) -> int:
    return max(1, head.type.nominal_bytes)


@dataclass(frozen=True, eq=False, repr=False)
class Op:
    """An op without memory effects. Calling a record builds a pattern.

    Any hook may raise `Unfit` for "no".
    """

    name: str
    check: Callable[[Head], bool] = always
    """Whether MLIR would verify this use and the record describes it. Rules build no other."""

    infer: Callable[[tuple[Type, ...], Attrs], Type] | None = None
    """The tightest result type, where operands and attributes fix one."""

    compute: Callable[..., Any] | None = None
    """`(head, *values) -> Value`, or a tuple of them. Raises `Undefined` or `Unsupported`."""

    exact: Callable[[Head], bool] = always
    """Whether every correct implementation gives the bits that `compute` does."""

    work: Callable[[Head], int] = bytes_written
    """Run-time work, in bytes moved or their worth in arithmetic."""

    attrs: Mapping[str, Attr] = field(default_factory=dict)
    """The attributes of the MLIR op, by the names that rules use."""

    lanes: int = 0
    """For an elementwise op, how many leading operands are read lane by lane."""

    scalar: Callable[..., Node] | None = None
    """`(head, *operands) -> Node`: one lane of an elementwise op, in ops on signless scalars.

    Operands that are not lanes are given whole. Raises `Unsupported`.
    """

    commutes: Callable[[Head], bool] = never
    """Whether the first two operands may swap. Patterns then match in both orders."""

    traits: frozenset[str] = frozenset()
    """Names by which an `OpClass` picks its members. The engine reads these:

    `constant` holds a `Literal` in the attribute `value`; `cast` only changes what is known
    of a shape; `static` needs nothing from run time but its operands, even if it has none;
    `contextual` reads the op around it, as `linalg.index` does, and is a term only in a `Body`;
    `implied_region` has a body that follows from its name, and that no rule may change.
    """

    constant: str = "arith.constant"
    """The op that spells a constant made in this op's place."""

    regions: tuple[str, ...] = ()
    """The attributes that hold its regions, each as a `Body`.

    The outer values that they read follow the op's own operands. An op whose regions hold
    anything but pure ops with records is no term.
    """

    read: Callable[[OpState], OpState | None] | None = None
    """From MLIR's state to the term's: absorb constant operands, drop what is implied.

    An op whose region is implied needs one. Its `body` is given if the region only yields.
    """

    write: Callable[[OpState], OpState] | None = None
    """The inverse of `read`. It may make operands (a `tosa.const_shape`) and a body."""

    fallback: Op | None = None
    """A second record of the same MLIR op, for the uses that this one does not describe."""

    defaults: Attrs = field(default_factory=dict)
    """Defaults of the attributes that `read` makes."""

    sample: Callable[[Random, Type], Signature | None] | None = None
    """A small random valid use, with an operand of the given type if it can have one."""

    @cached_property
    def all_defaults(self) -> Attrs:
        declared = {k: a.default for k, a in self.attrs.items() if a.default is not REQUIRED}
        return {**declared, **self.defaults}

    def __call__(self, *operands: Any, **attrs: Any) -> Pattern:
        return Pattern(self, operands, attrs)

    def __repr__(self) -> str:
        return self.name


def _part(inputs: tuple[Type, ...], attrs: Attrs) -> Type:
    return inputs[0].parts[attrs["index"]]


LEAF = Op("leaf", work=no_work)
"""A value that the e-graph cannot see into: an argument, or the result of an op that stays."""

RESULT = Op(
    "result",
    check=lambda head: (
        0 <= head["index"] < len(head.inputs[0].parts)
        and head.type is _part(head.inputs, head.attrs)
    ),
    infer=_part,
    compute=lambda head, values: values[head["index"]],
    work=no_work,
)
"""One result of an op that has several."""

BRANCH_WORK = 16

OPAQUE = Op(
    "opaque",
    check=never,
    work=lambda head: bytes_written(head) + BRANCH_WORK * head.attrs.get("branches", False),
)
"""An op without effects and without a record. Equal ones merge, and unused ones go."""

CONSTANT = Op("const")
"""Stands in patterns for whichever op spells a constant."""


@dataclass(frozen=True, eq=False, repr=False)
class Pattern:
    """An op on operands: matched on one side of a law, built on the other."""

    op: Any  # an `Op`, or in a rule a class of them
    operands: tuple[Any, ...]
    attrs: Mapping[str, Any]
    annotation: Any = None
    alias: Any = None

    __iter__ = None  # `__getitem__` alone would make `*pattern` loop for ever

    def __getitem__(self, type_: Any) -> Pattern:
        return Pattern(self.op, self.operands, self.attrs, type_, self.alias)

    def named(self, alias: Any) -> Pattern:
        return replace(self, alias=alias)

    def result(self, index: Any) -> Pattern:
        return RESULT(self, index=index)

    def __repr__(self) -> str:
        if self.op is CONSTANT:
            text = f"const({self.attrs['value']!r})"
        elif self.op is RESULT:
            text = f"{self.operands[0]!r}.result({self.attrs.get('index')!r})"
        else:
            text = call_text(self.op.name, self.operands, self.attrs)
        text += "" if self.annotation is None else f"[{self.annotation!r}]"
        return text if self.alias is None else f"{text}.named({self.alias!r})"


def const(value: Any) -> Pattern:
    """Any constant, with its `Literal` bound to a variable; or a constant to build."""
    return Pattern(CONSTANT, (), {"value": value})


def call_text(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> str:
    spelled = [*map(repr, args), *(f"{key}={value!r}" for key, value in kwargs.items())]
    return f"{name}({', '.join(spelled)})"
