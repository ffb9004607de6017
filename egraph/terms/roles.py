"""Roles: what an op does, in words that all dialects share. Laws speak of these alone.

A dialect says which role each of its ops plays, with `@plays`, and how it writes a role, with
`@spells`. A law reads its left side with `role_of`, and builds its right side with `spell`, in
the dialect of the left.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from eqopt.egraph.terms.nodes import Head, Node
from eqopt.egraph.terms.ops import Op
from eqopt.egraph.terms.types import Type, Unfit
from eqopt.egraph.terms.values import Literal

Axes = tuple[int, ...]


@dataclass(frozen=True)
class Role:
    """An op plays a role if its result is what the role makes of its leading operands.

    Further operands, such as an init that is only a shape, have no bearing on the elements.
    """


@dataclass(frozen=True)
class Constant(Role):
    value: Literal


@dataclass(frozen=True)
class Iota(Role):
    """Each element is its own position along `axis`."""

    type: Type
    axis: int


@dataclass(frozen=True)
class Elementwise(Role):
    """A scalar operator in each lane. An op that stretches axes of extent 1 does that first.

    `operator` is the name of the `arith` or `math` op with the same meaning, such as `addf`,
    `maxsi` or `exp`. `predicate` is that of `cmpi` or `cmpf`, and `element` is the result's
    element type if the operator converts. `settings` are the op's other attributes that are not
    at their defaults, such as overflow flags: a role that is spelled again keeps them.
    """

    operator: str
    predicate: str | None = None
    element: Type | None = None
    settings: tuple[tuple[str, Any], ...] = ()


@dataclass(frozen=True)
class Transpose(Role):
    """Axis `i` of the result is axis `perm[i]` of the operand."""

    perm: Axes


@dataclass(frozen=True)
class Reshape(Role):
    """The same elements in the same order."""

    shape: Axes


@dataclass(frozen=True)
class Broadcast(Role):
    """Axis `i` of the operand is axis `axes[i]` of the result, and stretches if its extent is 1."""

    axes: Axes
    shape: Axes


@dataclass(frozen=True)
class Slice(Role):
    start: Axes
    strides: Axes
    shape: Axes


@dataclass(frozen=True)
class Reverse(Role):
    axes: Axes


@dataclass(frozen=True)
class Concat(Role):
    axis: int


@dataclass(frozen=True)
class Pad(Role):
    """Its second operand is the one element that fills the margins. A negative margin cuts."""

    low: Axes
    high: Axes
    interior: Axes


@dataclass(frozen=True)
class Take(Role):
    """Slices along `axis`, at the positions in the second operand, whose axes replace `axis`.

    It says nothing of a position that is out of range.
    """

    axis: int


@dataclass(frozen=True)
class Reduce(Role):
    """Combines the elements along `axes`, from the operator's unit and in no fixed order.

    With `keeps_axes` they stay, with extent 1.
    """

    operator: str
    axes: Axes
    keeps_axes: bool = False


@dataclass(frozen=True)
class Contraction(Role):
    """A sum of products of two operands, whose axes are labelled as in `numpy.einsum`.

    Labels that the result lacks are summed, from zero, and all three have one element type.
    With `accumulates`, a third operand takes the place of that zero.
    """

    left: Axes
    right: Axes
    result: Axes
    accumulates: bool = False


R = TypeVar("R", bound=Role)
Reader = TypeVar("Reader", bound=Callable[[Head], Role | None])
Speller = TypeVar("Speller", bound=Callable[..., Node])

_READERS: dict[type[Role], dict[Op, Callable[[Head], Any]]] = defaultdict(dict)
_SPELLERS: dict[tuple[str, type[Role]], list[Callable[..., Node]]] = defaultdict(list)
_SPELLED_AS: dict[str, str] = {}


def plays(kind: type[Role], *ops: Op) -> Callable[[Reader], Reader]:
    """Register `reader(head)`, which gives the role of one use of `ops`, or None."""

    def register(reader: Reader) -> Reader:
        _READERS[kind].update(dict.fromkeys(ops, reader))
        return reader

    return register


def spells(kind: type[Role], dialect: str) -> Callable[[Speller], Speller]:
    """Register `speller(role, like, *operands)`, which builds a node or raises `Unfit`.

    `like` is the head of the op that is being replaced, whose settings it may carry over.
    """

    def register(speller: Speller) -> Speller:
        _SPELLERS[dialect, kind].append(speller)
        return speller

    return register


def spelled_as(dialect: str, *others: str) -> None:
    """Let `others` borrow the spellings that they lack from `dialect`."""
    _SPELLED_AS.update(dict.fromkeys(others, dialect))


def may_play(op: Op, kind: type[Role]) -> bool:
    return op in _READERS[kind]


def role_of(head: Head, kind: type[R]) -> R | None:
    reader = _READERS[kind].get(head.op)
    if reader and kind not in head.roles:
        try:
            head.roles[kind] = reader(head)
        except Unfit:
            head.roles[kind] = None
    return head.roles.get(kind)


def spell(role: Role, like: Head, *operands: Node) -> Node:
    """`role` on `operands`, in the dialect of `like`; `Unfit` if that cannot say it."""
    dialect = like.op.name.partition(".")[0]
    for name in (dialect, _SPELLED_AS.get(dialect, "")):
        for speller in _SPELLERS.get((name, type(role)), ()):
            try:
                return speller(role, like, *operands)
            except Unfit:
                continue
    raise Unfit(f"{dialect} cannot spell {role}")
